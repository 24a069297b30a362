"""Make paragraphs, list items and code of one column's lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, pairwise

from docweir.model.blocks import Block
from docweir.readers.pdf.geometry import (
    BULLET,
    CAPTION,
    CLAUSE,
    INDEX_ENTRY,
    LEADER,
    MARKER,
    Page,
    Run,
    bounds,
    pieces,
    wrap,
)
from docweir.readers.pdf.tables.cells import Table

SENTENCE_END = re.compile(r"[.!?:;。！？؟।][\"'”’)\]]*[\d⁰¹²³⁴-⁹]{0,2}$")
_STARTS_WITH_BULLET = re.compile(rf"(?:{BULLET}|o) |[•\ue000-\uf8ff]")
_LIST_GOES_ON = (",", ", and", "; and", ", or", "; or")


@dataclass(slots=True)
class Piece:
    """A block, with the facts about its font and position that are needed to join blocks and to find headings."""

    block: Block
    size: float = 0
    bold: bool = False
    starts_bold: bool = False
    lines: int = 1
    opens_column: bool = False
    fills_last_line: bool = False
    indented: bool = False
    table: Table | None = None


def texts_of(block: Block) -> list[str]:
    """Return a table's cells, or the text of any other block."""
    return list(chain.from_iterable(block.rows)) if block.rows else [block.text]


def paragraphs(lines: list[Run], column: Run, page: Page) -> Iterator[Piece]:
    """Group the lines of one column into paragraphs, list items and code blocks, and yield each."""
    list_indents: list[float] = []
    for group in _group_lines(lines, column):
        first, last = group[0], group[-1]
        block = Block("paragraph", page=page.number, box=page.displayed_box(bounds(group)))
        if all(line.mono for line in group):
            block.kind, block.text = "code", _verbatim(group)
        else:
            block.text = _flowing_text(group)
        bullet = _STARTS_WITH_BULLET.match(block.text) if block.kind == "paragraph" else None
        if bullet:
            list_indents = [indent for indent in list_indents if indent < first.left - 4] + [first.left]
            block.kind, block.level = "list", len(list_indents) - 1
            block.text = f"- {block.text[bullet.end() :].lstrip()}"
        else:
            list_indents = []
        yield Piece(
            block,
            size=max(group, key=lambda line: line.width).size,
            bold=all(line.bold for line in group),
            starts_bold=any(part.bold for part in (first.parts or [first])[:2]),
            lines=len(group),
            fills_last_line=last.right > column.right - 0.2 * column.width,
            indented=len(group) > 1 and first.left > group[1].left + 4,
        )


def _group_lines(lines: list[Run], column: Run) -> list[list[Run]]:
    """Return the lines of each block."""
    steps = sorted(line.bottom - above.bottom for above, line in pairwise(lines) if above.width > 0.75 * column.width)
    usual_step = steps[len(steps) // 3] if len(steps) > 2 else 0
    groups: list[list[Run]] = []
    for line in lines:
        if not groups or _starts_block(groups[-1], line, column, usual_step):
            groups.append([])
        groups[-1].append(line)
    return groups


def _flowing_text(lines: list[Run]) -> str:
    text = reduce(wrap, [line.text for line in lines])
    return LEADER.sub(" …", text) if ". ." in text or "...." in text else text


def _starts_block(group: list[Run], line: Run, column: Run, usual_step: float) -> bool:
    """Return whether a line starts a new block, or continues the `group` of lines above it.

    `usual_step` is the usual distance between two lines, or 0 if it is unknown.
    """
    last = group[-1]
    height = max(last.height, line.height)
    step = line.bottom - last.bottom
    if last.mono and line.mono:
        return step > 3.2 * height
    widest_step = max(1.22 * min(usual_step, 2.4 * height), 1.35 * height) if usual_step else 1.7 * height
    is_mid_sentence = line.text[0].islower() and last.right > column.right - height and not last.text.endswith(".")
    if step > (max(widest_step, 2.4 * height) if is_mid_sentence else widest_step):
        return True
    size_leeway = 0.35 if line.text[0].islower() else 0.13
    if abs(line.size - last.size) > size_leeway * line.size:
        return True
    if _STARTS_WITH_BULLET.match(line.text) and not (line.text[0] in "–—" and last.right > column.right - 2 * height):
        return True
    is_contents_entry = ". . ." in last.text or "....." in last.text
    is_index_entry = INDEX_ENTRY.search(last.text) and INDEX_ENTRY.search(line.text) and len(last.text) < 60
    return is_contents_entry or bool(is_index_entry) or _starts_block_by_its_words(group, line, column)


def _starts_block_by_its_words(group: list[Run], line: Run, column: Run) -> bool:
    """Return whether a line starts a new block, though it has the usual spacing and the same size as the one above.

    Numbering, punctuation, bold type, indents and the length of the line above decide.
    """
    last = group[-1]
    height = max(last.height, line.height)
    first_word = line.text.partition(" ")[0]
    right_edge = max(column.right, last.right) if len(group) < 2 else max(group[-2].right, line.right)
    room = right_edge - last.right
    # The line above ended by choice if this line's first word would have fitted on it.
    first_word_width = line.width * min(len(first_word) + 1, 20) / len(line.text)
    is_short = room > first_word_width + 2 * height
    has_ended = bool(SENTENCE_END.search(last.text))
    if first_word in ("☒", "☐") or _has_hanging_number(line):
        return True
    if MARKER.fullmatch(first_word):
        is_next_item = first_word[0] == "(" and last.text.endswith(_LIST_GOES_ON)
        is_outdented = line.left < group[0].left - height and bool(MARKER.fullmatch(group[0].text.partition(" ")[0]))
        if has_ended or is_short or is_next_item or is_outdented or last.bold:
            return True
    is_restyled = not line.bold or abs(line.size - last.size) > 0.06 * line.size
    follows_bold_line = len(group) == 1 and last.bold
    if follows_bold_line and is_restyled and is_short and room > 0.5 * column.width:
        return True
    if line.text[0].islower() and not line.mono and not last.mono:
        return False
    if last.bold and line.bold and not has_ended:
        return len(group) > 2 and is_short
    if is_short:
        return has_ended or last.bold != line.bold or last.mono != line.mono or room > 0.35 * column.width
    if follows_bold_line and not line.bold and last.width < 0.8 * column.width:
        return True
    is_indented = len(group) > 1 and abs(line.left - last.left) > 0.6 * height
    return has_ended and (is_indented or bool(CAPTION.match(line.text)))


def _has_hanging_number(line: Run) -> bool:
    """Check whether a clause number stands apart at the line's start, by more than justified words do."""
    parts = pieces(line, 0.5)
    return 1 < len(parts) < 4 and bool(CLAUSE.fullmatch(parts[0].text))


def _verbatim(lines: list[Run]) -> str:
    """Return monospaced lines with their indents and spacing."""
    edge = min(line.left for line in lines)
    texts = []
    for above, line in pairwise([lines[0], *lines]):
        if line.top - above.bottom > 0.8 * line.height:
            texts.append("")
        words = line.words()
        letter_width = max(words[0].width / len(words[0].text), 1)
        text = ""
        right = edge
        for word in words:
            text += " " * round((word.left - right) / letter_width) + word.text
            right = word.right
        texts.append(text)
    return "\n".join(texts)
