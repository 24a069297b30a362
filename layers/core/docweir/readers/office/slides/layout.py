"""Estimate where each paragraph of a shape or a table is. Lengths are in points.

The file does not say where its words are. So the text is laid out twice, as tightly and as loosely as usual fonts
allow, and a paragraph's area takes in both results.
"""

import re
from collections.abc import Iterator
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from docweir.readers.office.slides.content import Cell, Line, Shape, Table, TextBox
from docweir.readers.office.slides.geometry import Frame, around


class _Font(NamedTuple):
    is_loose: bool
    letter: float  # the average width, as a share of the size
    capital: float
    line: float
    unknown_size: float


_TIGHT = _Font(is_loose=False, letter=0.4, capital=0.5, line=1.12, unknown_size=8)
_LOOSE = _Font(is_loose=True, letter=0.58, capital=0.75, line=1.22, unknown_size=44)
_LEADING = 0.15  # of the size: the empty strip at the top and at the bottom of a line
_RAGGED = 0.9  # how full the lines of a paragraph are at least
_TAB, _LIST_INDENT = 72, 36
_FULL_WIDTH = re.compile("[\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uff60]")  # Chinese, Japanese and Korean
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


class _Size(NamedTuple):
    """The room that one paragraph takes up."""

    before: float
    height: float
    after: float
    width: float
    font_size: float


def areas(shape: Shape) -> dict[Line, Frame]:
    """Return the area in which each paragraph's words must lie. Paragraphs without words are not in the result."""
    if not shape.frame:
        return {}
    estimates: dict[Line, list[Frame]] = {}
    for font in (_TIGHT, _LOOSE):
        placed = list(_place(shape.lines, shape.box, shape.frame, font))
        if shape.table:
            placed += _place_table(shape.table, shape.frame, font)
        for line, area in placed:
            estimates.setdefault(line, []).append(area)
    return {line: around(frames) for line, frames in estimates.items() if line.raw_text().strip()}


def _place(lines: list[Line], box: TextBox | None, frame: Frame, font: _Font) -> Iterator[tuple[Line, Frame]]:
    if not box:
        yield from ((line, frame) for line in lines)
        return
    left, top, right, bottom = box.margins
    inside = Frame(frame.left + left, frame.top + top, frame.width - left - right, frame.height - top - bottom)
    sizes = _measure(lines, box, inside.width, font)
    scale = 1.0
    if box.shrinks and not font.is_loose:  # PowerPoint shrinks text only when it is edited, and other programs at once
        needed = _height(_measure(lines, box, inside.width, _LOOSE))
        scale = max(inside.height, 0) / needed if needed > max(inside.height, 0) else 1
    position = inside.top + (inside.height - _height(sizes) * scale) * box.anchor
    for line, size in zip(lines, sizes, strict=True):
        position += size.before * scale
        start, end = _sideways(line, box, inside, size.width)
        leading = min(size.font_size * _LEADING, size.height / 2) * scale
        yield line, Frame(start, position, end - start, size.height * scale).grown(0, -leading)
        position += (size.height + size.after) * scale


def _sideways(line: Line, box: TextBox, inside: Frame, width: float) -> tuple[float, float]:
    """Return the left and the right end of a paragraph that is this wide."""
    alignment = line.spacing.alignment
    text = line.raw_text()
    if alignment is None or box.is_shifted or "\t" in text or _RIGHT_TO_LEFT.search(text):
        alignments = [0.0, 1.0]
    else:
        alignments = [alignment] if box.wraps else [alignment, 0.5]  # LibreOffice centres text that does not wrap
    starts = [inside.left + (inside.width - width) * each for each in alignments]
    return min(starts), max(starts) + width


def _measure(lines: list[Line], box: TextBox, room: float, font: _Font) -> list[_Size]:
    sizes = [_size(line, room if box.wraps else None, font) for line in lines]
    if sizes and not font.is_loose:  # programs disagree on the space above the first paragraph and below the last
        sizes[0] = sizes[0]._replace(before=0)
        sizes[-1] = sizes[-1]._replace(after=0)
    return sizes


def _height(sizes: list[_Size]) -> float:
    return sum(size.before + size.height + size.after for size in sizes)


def _size(line: Line, room: float | None, font: _Font) -> _Size:
    """Measure a paragraph. `room` is the width at which it wraps, if it does."""
    spacing = line.spacing
    choose = max if font.is_loose else min
    font_size = max(choose(spacing.sizes, default=font.unknown_size), 1)
    indent = 0.0
    if font.is_loose:
        indent = max(spacing.indent, _LIST_INDENT * (line.level + bool(line.label)))
    widths = [_width(text.rstrip(), font_size, font) for text in line.raw_text().split("\n")]
    count, width = len(widths), indent + max(widths)
    if room is not None:
        length = max(room - indent, font_size)
        filled = length * _RAGGED if font.is_loose else length
        count = sum(ceil(each / filled) if each > length else 1 for each in widths)
        width = min(width, indent + length)
    line_height = spacing.line_height or font_size * font.line * spacing.line_share
    gap_scale = font.line if font.is_loose else 1  # a gap may be given as a share of a line
    return _Size(spacing.before * gap_scale, count * line_height, spacing.after * gap_scale, width, font_size)


def _width(text: str, font_size: float, font: _Font) -> float:
    capitals = sum(map(str.isupper, text))
    full = 0 if text.isascii() else len(_FULL_WIDTH.findall(text))
    letters = (len(text) - capitals - full) * font.letter + capitals * font.capital + full
    return letters * font_size + (text.count("\t") * _TAB if font.is_loose else 0)


def _place_table(table: Table, frame: Frame, font: _Font) -> Iterator[tuple[Line, Frame]]:
    if not all(table.widths):
        return
    lefts = list(accumulate(table.widths, initial=frame.left))
    cells = [cell for cell in table.cells if _fits(cell, table)]
    heights = list(table.heights)
    for cell in cells:
        if cell.box and len(cell.rows) == 1:
            left, top, right, bottom = cell.box.margins
            room = lefts[cell.columns.stop] - lefts[cell.columns.start] - left - right
            needed = top + _height(_measure(cell.lines, cell.box, room, font)) + bottom
            heights[cell.rows.start] = max(heights[cell.rows.start], needed)
    tops = list(accumulate(heights, initial=frame.top))
    for cell in cells:
        left, top = lefts[cell.columns.start], tops[cell.rows.start]
        area = Frame(left, top, lefts[cell.columns.stop] - left, tops[cell.rows.stop] - top)
        yield from _place(cell.lines, cell.box, area, font)


def _fits(cell: Cell, table: Table) -> bool:
    """Return whether the table has the rows and the columns that the cell claims."""
    has_rows = cell.rows.start < cell.rows.stop <= len(table.heights)
    return has_rows and cell.columns.start < cell.columns.stop <= len(table.widths)
