"""The five ways to chunk a document."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from docweir.chunking import code, context, headings, outline, tables
from docweir.chunking.cutting import Ruler
from docweir.chunking.naming import Prefix
from docweir.chunking.outline import Heading, Section
from docweir.chunking.packing import Draft, pack, rendered
from docweir.model.blocks import Block, Metadata
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.patterns import Matcher

DEFAULT_TOKENS = 184
STRETCHED_TOKENS = 512  # the limit when the user sets none; Cohere's embedding models take no more
_WHOLE_TOKENS = 8000  # so that the limit on bytes is the one that counts


def ruler_for(settings: ChunkSettings) -> Ruler:
    """Return the usual size and the limit of a chunk under these settings."""
    if settings.max_tokens:
        return Ruler(settings.max_tokens, settings.max_tokens)
    if settings.strategy == "whole":
        return Ruler(_WHOLE_TOKENS, _WHOLE_TOKENS)
    return Ruler(STRETCHED_TOKENS if settings.strategy == "records" else DEFAULT_TOKENS, STRETCHED_TOKENS)


def drafts(blocks: list[Block], settings: ChunkSettings, ruler: Ruler, prefix: Prefix) -> Iterator[Draft]:
    """Yield the document's chunks under the strategy that the settings name."""
    most = ruler.most - prefix.size
    if settings.strategy == "whole":
        return pack([Section((), blocks)], ruler, prefix)
    if settings.strategy == "fixed":
        return _windows(sections(blocks, settings), ruler, min(ruler.aim, most), settings.overlap_percent)
    if settings.record_pattern:
        return pack(records(blocks, settings.record_pattern), ruler, prefix, merge_tiny=False)
    is_source_file = len(blocks) == 1 and blocks[0].kind == "code" and blocks[0].language
    if settings.strategy == "code" or is_source_file:
        return pack(outline.gather(_definitions(blocks, ruler, most)), ruler, prefix)
    return context.added(pack(sections(blocks, settings), ruler, prefix), blocks, ruler, prefix)


def sections(blocks: list[Block], settings: ChunkSettings) -> Iterator[Section]:
    """Yield the sections. Headings that are not marked up are found by the user's patterns, or else by evidence."""
    if settings.heading_patterns:
        return outline.sections(blocks, headings.by_patterns(blocks, settings.heading_patterns))
    return outline.sections(blocks, headings.by_evidence(blocks))


def _definitions(blocks: list[Block], ruler: Ruler, room: int) -> Iterator[tuple[Heading | None, Block]]:
    """Yield the blocks with their headings, where each class or function in the code is a heading too."""
    if blocks and all(block.kind == "paragraph" for block in blocks):  # source code that was read as plain text
        text = "\n\n".join(block.text for block in blocks)
        blocks = [Block("code", text, page=blocks[0].page, page_end=blocks[-1].page_end or blocks[-1].page)]
    for block in blocks:
        if block.kind == "code":
            yield from code.definitions(replace(block, text=block.text.replace("\r\n", "\n")), ruler, room)
        elif block.kind == "heading" and block.text:
            yield Heading(block.level, block.text), block
        else:
            yield None, block


class _Piece(NamedTuple):
    """A block's text, a table's row, or a few words of either."""

    text: str
    cited: Block
    section: Section


def _lines(sections: Iterable[Section]) -> Iterator[_Piece]:
    """Yield each block's text, and for a table its caption and each row. Empty ones are left out."""
    for section in sections:
        for block in section.blocks:
            text = block.text if block.kind == "table" else rendered(block)
            if text:
                yield _Piece(text, tables.citing(block, 0, 0) if block.kind == "table" else block, section)
            for number, row in enumerate(block.rows or ()):
                text = tables.line(row)
                if text:
                    yield _Piece(text, tables.citing(block, number, number), section)


def _windows(sections: Iterator[Section], ruler: Ruler, room: int, overlap_percent: int) -> Iterator[Draft]:
    """Yield the chunks of the `fixed` strategy: overlapping windows of the size `room`, which ignore structure."""
    window: deque[_Piece] = deque()
    sizes: deque[int] = deque()
    used = 0
    overlap = 0  # how many of the window's pieces the window before it also had
    for line in _lines(sections):
        for words in ruler.words(line.text + "\n", room // 10, room):
            size = ruler.size(words)
            if used + size > room:
                yield _window_draft(list(window), overlap)
                while used > min(room * overlap_percent // 100, room - size):
                    window.popleft()
                    used -= sizes.popleft()
                overlap = len(window)
            window.append(_Piece(words, line.cited, line.section))
            sizes.append(size)
            used += size
    if window:
        yield _window_draft(list(window), overlap)


def _window_draft(window: list[_Piece], overlap: int) -> Draft:
    """Return a window as a chunk. It belongs to the section in which its middle lies.

    `overlap` is how many of its first pieces the window before it also has.
    """
    words = [piece.text for piece in window]
    return Draft(
        section=window[len(window) // 2].section,
        body="".join(words).lstrip(),
        cited=[piece.cited for piece in window],
        repeated=len("".join(words[:overlap]).lstrip()),
    )


def records(blocks: list[Block], pattern: str) -> Iterator[Section]:
    """Yield a section for each record, which runs from one match of the pattern to the next.

    The match's named groups become its metadata. Text before the first match is a record without metadata.
    """
    lines = list(_lines(outline.sections(blocks, [])))
    if "#" in pattern:  # the pattern was written for the Markdown, so give the headings their marks back
        lines = list(map(_with_heading_marks, lines))
    text = "\n".join(line.text for line in lines)
    offsets = [0, *accumulate(len(line.text) + 1 for line in lines)]
    matches = list(Matcher().matches(pattern, text))
    starts = [0, *(_with_bullet(text, match.start()) for match in matches), len(text)]
    for match, (start, end) in zip([None, *matches], pairwise(starts), strict=True):
        if start >= end:
            continue
        first_line = bisect_right(offsets, start) - 1
        parts = []
        for at in range(first_line, bisect_right(offsets, end - 1)):
            part = text[max(start, offsets[at]) : min(end, offsets[at + 1])]
            if part.strip():
                parts.append(replace(lines[at].cited, kind="paragraph", rows=None, text=part, speaker=None))
        yield Section(lines[first_line].section.path, parts, _groups(match.groupdict()) if match else None)


def _with_heading_marks(line: _Piece) -> _Piece:
    """Return the line with "#" marks in front if it is a heading."""
    if line.cited.kind != "heading":
        return line
    return line._replace(text=f"{'#' * line.cited.level} {line.text}")


def _with_bullet(text: str, start: int) -> int:
    """Return where a record starts, including the bullet if it starts a list item."""
    return start - 2 if text[max(start - 3, 0) : start] in ("- ", "\n- ") else start


def _groups(groups: dict[str, str | None]) -> Metadata:
    """Return a match's named groups as metadata. Bedrock compares only numbers, so a date is also given as 20240131."""
    metadata: Metadata = {}
    for name, found in groups.items():
        value = " ".join((found or "").split())
        if value:
            metadata[name] = value
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            metadata[f"{name}_number"] = int(value.replace("-", ""))
    return metadata
