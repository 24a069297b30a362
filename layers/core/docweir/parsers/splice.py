"""Puts a parser's blocks in place of ours on some pages, and repairs what crosses those pages' edges. No I/O."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby

from docweir.model.blocks import Block
from docweir.parsers.words import WORD, words_of


@dataclass
class _Remainder:
    """What is left of our reading when the parser's pages are taken out."""

    placed: list[tuple[int, Block]] = field(default_factory=list)  # each block, with the page to sort it by
    # For each of the parser's pages: our blocks that reach into it and stay whole, and the header of our table on it.
    crossing: dict[int, list[Block]] = field(default_factory=lambda: defaultdict(list))
    headers: dict[int, list[list[str]]] = field(default_factory=dict)


def splice(ours: list[Block], theirs: list[Block], taken: set[int], kept: set[int]) -> list[Block]:
    """Return our blocks, with the parser's on the pages in `taken`. On pages in `kept`, it adds only its figures."""
    remainder = _take_out(ours, taken)
    added = []
    page = 0
    for block in cut_tables(list(_fit_headings(ours, theirs, taken)), kept):
        page = block.page or page
        is_wanted = page in taken or not block.page or (page in kept and block.kind == "figure")
        if not is_wanted:
            continue
        for whole in remainder.crossing[page]:
            block = _without_overlap(block, whole)
        if block.rows and not block.header_rows:
            block = _with_header(block, remainder.headers.pop(page, []))
        if block.text or block.rows or block.kind == "figure":
            added.append((page, block))
    # The sort is stable, so on a page that has both, our blocks come first.
    return [block for _, block in sorted(remainder.placed + added, key=lambda entry: entry[0])]


def _take_out(ours: list[Block], taken: set[int]) -> _Remainder:
    remainder = _Remainder()
    page = 0
    for block in cut_tables(ours, taken):
        staying = [number for number in block.pages if number not in taken]
        if staying or not block.pages:
            page = staying[0] if staying else page
            remainder.placed.append((page, block))
            for shared in taken.intersection(block.pages):
                remainder.crossing[shared].append(block)
        elif block.rows and block.row_pages and block.page:
            remainder.headers.setdefault(block.page, block.rows[: block.header_rows])
    return remainder


def cut_tables(blocks: list[Block], pages: set[int]) -> Iterator[Block]:
    """Yield the blocks, with long tables cut so that each of `pages` has a piece of its own, with the header."""
    for block in blocks:
        yield from _pieces(block, pages) or [block]


def _pieces(table: Block, pages: set[int]) -> list[Block]:
    if not (table.rows and table.row_pages and pages.intersection(table.row_pages)):
        return []
    header = table.rows[: table.header_rows]
    body = list(zip(table.rows, table.row_pages, strict=True))[table.header_rows :]
    pieces: list[Block] = []
    for _, group in groupby(body, lambda entry: entry[1] if entry[1] in pages else None):
        rows, row_pages = zip(*group, strict=True)
        first, last = row_pages[0], row_pages[-1]
        piece = replace(
            table,
            text="" if pieces else table.text,
            box=None if pieces else table.box,
            rows=[*header, *rows],
            row_pages=[first] * len(header) + list(row_pages),
            page=first,
            page_end=last if last > first else None,
        )
        pieces.append(piece)
    return pieces


def _with_header(table: Block, header: list[list[str]]) -> Block:
    """Return the parser's table with our header rows, if they fit. The parser may have seen only a later page."""
    rows = table.rows or []
    if not header or len(header[0]) != len(rows[0]) or table.row_pages:
        return table
    if rows[: len(header)] != header:
        rows = header + rows
    return replace(table, rows=rows, header_rows=len(header))


def _without_overlap(block: Block, whole: Block) -> Block:
    """Remove from the parser's block the words of `whole`, our paragraph that crosses the page's edge and stays."""
    if block.kind not in ("paragraph", "list", "code"):
        return block
    found = list(WORD.finditer(block.text))
    own = words_of(whole.text)
    theirs = ["".join(words_of(word[0])) for word in found]
    shortest_run = 2 if len(theirs) >= 2 else 1
    runs = SequenceMatcher(None, own, theirs, autojunk=False).get_matching_blocks()
    runs = [run for run in runs if run.size >= shortest_run]
    if not runs:
        return block
    start, end = runs[0].b, runs[-1].b + runs[-1].size
    length = end - start
    if sum(run.size for run in runs) < 0.8 * length:
        return block

    # One word may differ at either end, because a word can be hyphenated over the page's edge.
    is_their_start, is_their_end = start <= 1, end >= len(theirs) - 1
    is_our_start, is_our_end = runs[0].a == 0, runs[-1].a + runs[-1].size == len(own)
    if is_their_start and is_their_end and (is_our_start or is_our_end or length >= 8):
        return replace(block, text="")
    if is_their_start and is_our_end and length >= 3:
        return replace(block, text=block.text[found[end].start() :])
    if is_their_end and is_our_start and length >= 3:
        return replace(block, text=block.text[: found[start].start()].rstrip())
    return block


def _fit_headings(ours: list[Block], theirs: list[Block], taken: set[int]) -> Iterator[Block]:
    """Yield the parser's blocks, with its headings' levels fitted into our outline.

    A heading that we saw too keeps our level. The others start at the level of our last heading before them.
    """
    headings = [block for block in ours if block.kind == "heading"]
    our_levels = {(block.page, *words_of(block.text)): block.level for block in headings}
    staying = [block for block in headings if block.page not in taken]
    has_one_title = sum(block.level == 1 for block in staying) == 1
    highest_level = 2 if has_one_title else 1
    their_levels = sorted({block.level for block in theirs if block.kind == "heading"})
    for block in theirs:
        if block.kind == "heading" and block.page:
            level_before = next((own.level for own in reversed(staying) if (own.page or 0) < block.page), None)
            level = block.level
            if level_before:
                level = max(level_before, highest_level) + their_levels.index(block.level)
            block = replace(block, level=our_levels.get((block.page, *words_of(block.text)), min(level, 6)))
        yield block
