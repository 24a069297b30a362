"""Remove the cells over which an author laid a black box, another solid rectangle or a picture."""

from bisect import bisect_left, bisect_right
from math import ceil, floor

from docweir.readers.office.sheets.area_index import AreaIndex
from docweir.readers.office.sheets.sheet import Area, Cover, Sheet

# How much of a cell a shape must cover. A blank box is often only as wide as the words that it hides.
_NEARLY_ALL = 0.9
_OF_HEIGHT_IF_BLANK, _OF_WIDTH_IF_BLANK = 0.5, 0.3


def drop_covered_cells(sheet: Sheet) -> None:
    if not sheet.covers:
        return
    rows = sorted(sheet.cells)
    merges = {(area.top, area.left): area for area in sheet.merges}
    by_row = AreaIndex(sheet.merges)
    for cover in sheet.covers:
        near = by_row.in_row(floor(cover.top))  # these may start above the cover
        for row in rows[bisect_left(rows, floor(cover.top)) : bisect_right(rows, ceil(cover.bottom))]:
            near += [merges.get((row, column)) or Area(row, column, row, column) for column in sheet.cells[row]]
        for cell in near:
            if cell.left in sheet.cells.get(cell.top, ()) and _hides(cover, cell):
                sheet.leave_out(cell.top, cell.left, "text under a box")


def _hides(cover: Cover, cell: Area) -> bool:
    height = min(cover.bottom, cell.bottom + 1) - max(cover.top, cell.top)
    width = min(cover.right, cell.right + 1) - max(cover.left, cell.left)
    cell_height, cell_width = cell.bottom + 1 - cell.top, cell.right + 1 - cell.left
    if not cover.is_blank:
        return height > _NEARLY_ALL * cell_height and width > _NEARLY_ALL * cell_width
    is_mostly_on_cell = width > (cover.right - cover.left) / 2
    return height > _OF_HEIGHT_IF_BLANK and (width > _OF_WIDTH_IF_BLANK or is_mostly_on_cell)
