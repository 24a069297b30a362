"""Find the areas that hold a cell, without looking at every area of the sheet."""

from collections import defaultdict
from collections.abc import Iterable

from docweir.readers.office.sheets.sheet import Area

_FEW_ROWS = 64  # a taller area is not listed under each of its rows


class AreaIndex:
    """A sheet can have thousands of merged cells or rules, and nearly all of them are only a few rows high."""

    def __init__(self, areas: Iterable[Area]) -> None:
        self._by_row: dict[int, list[Area]] = defaultdict(list)
        self._tall: list[Area] = []
        for area in dict.fromkeys(areas):
            if area.bottom - area.top >= _FEW_ROWS:
                self._tall.append(area)
            else:
                for row in range(area.top, area.bottom + 1):
                    self._by_row[row].append(area)

    def at(self, row: int, column: int) -> list[Area]:
        return [area for area in self.in_row(row) if area.left <= column <= area.right]

    def in_row(self, row: int) -> list[Area]:
        return [*self._by_row.get(row, ()), *(area for area in self._tall if area.top <= row <= area.bottom)]
