"""Write a table as text, in pieces that can each be understood alone."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from string import digits
from typing import NamedTuple

from docweir.chunking.cutting import Ruler
from docweir.model.blocks import Block

_MOST_HEADER_ROWS = 6
# A wide table repeats its column names for every row, until that would fill this many chunks.
_MOST_REPEATED_CHUNKS = 500
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_FIGURE = re.compile(r"[-+($€£ ]*+\d[\d,. ]*+[%) ]*+")


class Piece(NamedTuple):
    repeated: str  # what an earlier piece has too: the caption, the header rows and the label of a group of rows
    new: str
    cited: Block  # a block with the pages of this piece


def line(cells: list[str]) -> str:
    """Return a table row as one line, with " | " between the cells. Empty cells at the end are dropped."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    cells = cells[:end]
    text = " | ".join(cells)
    if "\n" in text or text.count("|") >= len(cells):
        text = " | ".join(cell.replace("|", "\\|").replace("\n", " ") for cell in cells)
    return text.strip()


def whole(table: Block) -> str:
    lines = [line(row) for row in table.rows or () if any(row)]
    return "\n".join(filter(None, [table.text, *lines]))


def pieces(table: Block, ruler: Ruler, room: int, most: int) -> Iterator[Piece]:
    """Cut a table into runs of whole rows. A piece aims for the size `room`, and is never larger than `most`."""
    cutter = _Cutter(table, ruler, room, most)
    return cutter.by_columns() if cutter.is_mostly_header() else cutter.by_rows()


def is_of_figures(text: str) -> bool:
    sample = text[:1000]
    return sum(map(sample.count, digits)) * 12 > len(sample)


def citing(table: Block, first: int, last: int) -> Block:
    """Return a block to cite for the table's rows `first` to `last`. It has the page numbers of those rows."""
    if not table.row_pages:
        return table
    return replace(table, rows=None, row_pages=None, page=table.row_pages[first], page_end=table.row_pages[last])


class _Cutter:
    def __init__(self, table: Block, ruler: Ruler, room: int, most: int, header_rows: int | None = None) -> None:
        self._table, self._ruler, self._room, self._most = table, ruler, room, most
        self._rows = table.rows or []
        self._top = _header_rows(self._rows, table.header_rows) if header_rows is None else header_rows
        self._head = whole(Block("table", table.text, rows=self._rows[: self._top]))
        self._head_size = ruler.size(self._head)
        body = islice(self._rows, self._top, None)
        self._sizes = array("L", (ruler.size(line(row)) + ruler.gap if any(row) else 0 for row in body))

    def is_mostly_header(self) -> bool:
        """Return whether the header is so long that its repeats would fill most of the chunks, as in a wide survey."""
        repeated = self._head_size * len(self._sizes)
        is_wide = self._top > 0 and self._head_size > self._most * 2 // 3
        return is_wide and repeated > max(2 * sum(self._sizes), _MOST_REPEATED_CHUNKS * self._most)

    def by_rows(self, head_is_new: bool = True) -> Iterator[Piece]:
        table, ruler, most = self._table, self._ruler, self._most
        rows, top, head, sizes = self._rows, self._top, self._head, self._sizes
        first_size = next(filter(None, sizes), most + 1)
        if head_is_new and self._head_size + first_size > most:
            yield from self._head_alone()
            head_is_new = False
        # A long header gets more room, or it would be most of each piece.
        room = max(self._room, min(most, self._head_size * 2)) - self._head_size
        names = self._column_names() if sizes and self._head_size + max(sizes) > most else []
        group_starts, group = _group_starts(rows, top), ""
        for run in _runs(sizes, room):
            cited = citing(table, top + run[0], top + run[-1])
            if self._head_size + sizes[run[0]] > most:
                yield from self._by_cells(names, rows[top + run[0]], cited)
                continue
            body = "\n".join([line(rows[top + at]) for at in run])
            if head_is_new:
                yield Piece("", f"{head}\n{body}", cited)
            elif group and run[0] not in group_starts and ruler.size(f"{head}\n{group}\n{body}") <= most:
                yield Piece(f"{head}\n{group}".lstrip(), body, cited)
            else:
                yield Piece(head, body, cited)
            head_is_new = False
            group = next((rows[top + at][0] for at in reversed(run) if at in group_starts), group)

    def by_columns(self) -> Iterator[Piece]:
        """Yield the table as several narrow tables, so that many rows fit under each shorter header.

        Each starts with a column that identifies the row: the table's first column, or else the row's number.
        """
        yield from self._head_alone()
        ruler, most, top = self._ruler, self._most, self._top
        names, body = self._column_names(), self._rows[top:]
        keys = [row[0] for row in body]
        can_be_key = len(set(keys)) * 2 > len(keys) and ruler.size(max(keys, key=len)) <= most // 6
        if not can_be_key:
            keys = [str(number) for number in range(1, len(body) + 1)]
        key_name = ruler.shorten(names[0], most // 10) if can_be_key else "row"
        row_pages = self._table.row_pages and self._table.row_pages[top - 1 :]

        for band in self._bands(names, first=int(can_be_key)):
            rows = [[key_name, *names[band]]]
            for key, row in zip(keys, body, strict=True):
                cells = row[band]
                is_needed = any(cells) or (band.start == 1 and can_be_key)  # a key without values is kept once
                rows.append([key if is_needed else "", *cells])
            narrow = replace(self._table, text=self._caption(), rows=rows, row_pages=row_pages)
            yield from _Cutter(narrow, ruler, most, most, header_rows=1).by_rows(head_is_new=False)

    def _bands(self, names: list[str], first: int) -> Iterator[slice]:
        """Yield groups of adjacent columns, starting at column `first`, whose names fill less than half of a piece."""
        start, used = first, 0
        for at in range(first, len(names)):
            size = self._ruler.size(f"{names[at]} | ")
            if used and used + size > self._most * 2 // 5:
                yield slice(start, at)
                start, used = at, 0
            used += size
        yield slice(start, len(names))

    def _head_alone(self) -> Iterator[Piece]:
        cited = citing(self._table, 0, max(self._top - 1, 0))
        return (Piece("", text, cited) for text in self._ruler.cut(self._head, self._most))

    def _caption(self) -> str:
        return self._ruler.shorten(self._table.text, self._most // 6)

    def _column_names(self) -> list[str]:
        names = []
        for at in range(len(self._rows[0])):
            name = " ".join(row[at] for row in self._rows[: self._top])
            names.append(self._ruler.shorten(name, self._most // 4))
        return names

    def _by_cells(self, names: list[str], row: list[str], cited: Block) -> Iterator[Piece]:
        """Write a row that fits no piece as `column: value` lines. Every piece says which row it is from."""
        ruler, caption = self._ruler, self._caption()
        fields = [f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=True) if cell]
        repeated = f"{caption}\n{ruler.shorten(fields[0], self._most // 6)}".strip()
        room = self._most - ruler.size(repeated) - ruler.gap
        for number, text in enumerate(ruler.cut("\n".join(fields), room)):
            yield Piece(repeated if number else caption, text, cited)


def _group_starts(rows: list[list[str]], top: int) -> set[int]:
    """Return the indexes of the rows that label the rows below them, such as "Current assets".

    `top` is the number of header rows, and the indexes count from the row after them. A row that only lacks its values
    looks like a label. So without a colon, a label must be one of several.
    """
    bare = {at for at, row in enumerate(islice(rows, top, None)) if row[0] and len(row) > 1 and not any(row[1:])}
    has_three_together = any(at + 1 in bare and at + 2 in bare for at in bare)
    if 0 in bare and len(bare) > 1 and not has_three_together:
        return bare
    return {at for at in bare if rows[top + at][0].endswith(":")}


def _runs(sizes: Sequence[int], room: int) -> Iterator[list[int]]:
    """Group the rows, given by their sizes, to fit in `room`. Yield each group's row indexes, without blank rows.

    The groups are of about equal size, so that the last one is not tiny.
    """
    run: list[int] = []
    used = even_share = 0
    left = sum(sizes)
    for at, size in enumerate(sizes):
        if not size:
            continue
        if run and (used + size > room or used >= even_share):
            yield run
            left -= used
            run, used = [], 0
        if not run:
            runs_left = -(-left // max(room, 1))  # rounded up
            even_share = left // runs_left
        run.append(at)
        used += size
    if run:
        yield run


def _header_rows(rows: list[list[str]], marked: int) -> int:
    """Count the header rows: the `marked` ones, and any rows of years or units directly under them."""
    top = min(marked, len(rows))
    while 0 < top < min(_MOST_HEADER_ROWS, len(rows) - 1) and _continues_header(rows[top], rows[top - 1]):
        top += 1
    return top


def _continues_header(row: list[str], above: list[str]) -> bool:
    values = [value for value in row[1:] if value]
    has_figures = any(_FIGURE.fullmatch(value) and not _YEAR.fullmatch(value) for value in values)
    above_is_complete = above[0] and any(above[1:])
    is_unlabelled = not row[0] and not has_figures and not above_is_complete
    names_years = bool(values) and all(map(_YEAR.search, values)) and "" in above[1:]
    return is_unlabelled or names_years
