"""Remove the cells that have no room to show: those under a merged cell, and those in a very thin row or column."""

from bisect import bisect_left, bisect_right

from docweir.readers.office.sheets.sheet import Lines, Place, Sheet

THIN = 3  # points. An author can drag a row or a column almost shut, and no letter fits into that


def drop_cells_without_room(sheet: Sheet) -> None:
    for row, column in sorted(_under_merged_cells(sheet)):
        sheet.leave_out(row, column, "values under a merged cell")
    gone = set()
    for row, column in _in_thin_lines(sheet):
        sheet.leave_out(row, column, "cells too small to read")
        if column not in sheet.cells[row]:
            gone.add((row, column))
    sheet.comments = [(place, text) for place, text in sheet.comments if place not in gone]


def _under_merged_cells(sheet: Sheet) -> set[Place]:
    """Return the other cells of each merged area, if they differ from its first. Only the first one shows."""
    rows = sorted(sheet.cells) if sheet.merges else []
    found = set()
    for area in sheet.merges:
        shown = sheet.cells.get(area.top, {}).get(area.left)
        for row in rows[bisect_left(rows, area.top) : bisect_right(rows, area.bottom)]:
            cells = sheet.cells[row]
            found |= {(row, column) for column in cells if area.holds(row, column) and cells[column] != shown}
    return found


def _in_thin_lines(sheet: Sheet) -> list[Place]:
    thin_rows = _thin(sheet.rows, set(sheet.cells))
    thin_columns = _thin(sheet.columns, set().union(*sheet.cells.values()))
    if not thin_rows and not thin_columns:
        return []
    taller = {area[:2] for area in sheet.merges if area.bottom > area.top}
    wider = {area[:2] for area in sheet.merges if area.right > area.left}
    numbers = {place for place, value, _ in sheet.stored if place[1] in thin_columns and isinstance(value, float)}
    found = []
    for row, cells in sheet.cells.items():
        for column in cells:
            place = row, column
            # Text runs on into an empty neighbour, and authors use thin columns to indent it. A number does not.
            is_cut_off = column in thin_columns and place not in wider and (place in numbers or column + 1 in cells)
            if is_cut_off or (row in thin_rows and place not in taller):
                found.append(place)
    return found


def _thin(lines: Lines, used: set[int]) -> set[int]:
    return {line for line in used - lines.hidden if lines.sizes.get(line, lines.usual_size) <= THIN}
