"""A grid of cells, and the questions that are asked about its rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from docweir.readers.limits import check_cells

Row = list[str]

_NUMBER = re.compile(r"[^\w]{0,4}(?:[A-Z]{3} )?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?[^\w]{0,4}(?:[A-Z]{3})?")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Merged(str):
    """A merged cell. The same object stands in each place that it covers."""

    __slots__ = ()


class Bold(str):
    """A sheet's cell in bold type."""

    __slots__ = ()


def lay_out(rows: Sequence[Iterable[tuple[str, int, int]]]) -> list[Row]:
    """Place cells that are given as (text, rows covered, columns covered), the way HTML does."""
    places: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for text, height, width in row:
            height, width = max(height, 1), max(width, 1)
            while left in places[top]:
                left += 1
            check_cells((left + width) * len(rows))
            cell = Merged(text) if height * width > 1 else text
            for covered in places[top : top + height]:
                covered.update(dict.fromkeys(range(left, left + width), cell))
            left += width
    return [_as_row(cells) for cells in places]


def _as_row(cells: dict[int, str]) -> Row:
    return [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def rectangle(rows: list[Row]) -> list[Row]:
    """Return the rows, with the short ones padded with empty cells. Raises Hold if that makes too many cells."""
    width = max(map(len, rows), default=0)
    check_cells(width * len(rows))
    return [row if len(row) == width else row + [""] * (width - len(row)) for row in rows]


def is_same_cell(one: str, other: str) -> bool:
    """Return whether both are places of one merged cell."""
    return one is other and isinstance(one, Merged)


def values(row: Row) -> list[str]:
    """Return the row's texts, a merged cell's only once."""
    return [cell for left, cell in pairwise(["", *row]) if cell and not is_same_cell(left, cell)]


def is_number(cell: str) -> bool:
    """Return whether the cell is a number. Years do not count, because they name columns."""
    return bool(_NUMBER.fullmatch(cell)) and not _YEAR.fullmatch(cell)


def is_labels(row: Row) -> bool:
    """Return whether the row has no number, other than years."""
    return not any(map(is_number, row))


def is_bold(row: Row) -> bool:
    """Return whether the row has several values, all in bold type."""
    return sum(isinstance(cell, Bold) for cell in row) >= max(2, len(values(row)))
