"""Turn the sheets of a workbook into blocks: each value as it is displayed, without what the author hid."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, pairwise

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import linked, tidy, unread_notes
from docweir.readers import limits
from docweir.readers.office.colours import UNKNOWN, WHITE, blends
from docweir.readers.office.runs import write_runs
from docweir.readers.office.sheets.area_index import AreaIndex
from docweir.readers.office.sheets.covers import drop_covered_cells
from docweir.readers.office.sheets.no_room import drop_cells_without_room
from docweir.readers.office.sheets.rules import apply_rules
from docweir.readers.office.sheets.sheet import Sheet, column_letters, stretches
from docweir.readers.regions import sheet_blocks
from docweir.readers.tables import Bold, Merged, Row


def read_book(sheets: Iterable[Sheet], unread: Counter[str]) -> Extraction:
    book = Extraction([])
    cells = 0
    for sheet in sheets:
        has_content = sheet.cells or sheet.comments or sheet.tick_boxes or any(each.blocks for each in sheet.drawings)
        if sheet.is_hidden and (not has_content or hidden.leave_out("hidden sheets", sheet.place)):
            continue
        blocks = _blocks(sheet)
        cells += sum(len(block.rows) * len(block.rows[0]) for block in blocks if block.rows)
        limits.check_cells(cells)
        if blocks:
            book.blocks += [Block("heading", tidy(sheet.name), 1), *blocks]
    book.notes += unread_notes(unread)
    return book


def _blocks(sheet: Sheet) -> list[Block]:
    apply_rules(sheet)
    _write_formatted(sheet)
    drop_cells_without_room(sheet)
    _write_tick_boxes(sheet)
    rows, columns = _drop_hidden_lines(sheet)
    drop_covered_cells(sheet)
    for (row, column), address in sheet.links.items():
        if column in sheet.cells.get(row, ()):
            text = sheet.cells[row][column]
            sheet.cells[row][column] = type(text)(linked(text, address))
    blocks = sheet_blocks(_grid(sheet, rows, columns))
    margins = (write_runs(runs, sheet.unread, f"{sheet.place}, header or footer", WHITE) for runs in sheet.margins)
    blocks += [Block("paragraph", text) for text in dict.fromkeys(margins) if text]
    for drawn, area in sheet.drawings:
        is_shrunk = area and (_has_all(rows, area.top, area.bottom) or _has_all(columns, area.left, area.right))
        if not (drawn and is_shrunk and hidden.leave_out("shapes in hidden rows or columns", sheet.place)):
            blocks += drawn
    for (row, column), text in sheet.comments:
        if row not in rows and column not in columns and text.strip():
            blocks.append(Block("paragraph", f"Comment on {column_letters(column)}{row}: {tidy(text)}"))
    return blocks


def _has_all(lines: set[int], first: int, last: int) -> bool:
    return all(line in lines for line in range(first, max(first, last) + 1))


def _write_formatted(sheet: Sheet) -> None:
    painted = AreaIndex([*sheet.painted, *(area for rule in sheet.rules for area in rule.areas)])
    for (row, column), (runs, fill) in sheet.formatted.items():
        background = fill or WHITE
        could_blend = any(blends(run.look.colour, background) for run in runs)
        if could_blend and painted.at(row, column):
            background = UNKNOWN
        text = write_runs(runs, sheet.unread, f"{sheet.place}, cell {column_letters(column)}{row}", background)
        if text:
            sheet.cells[row][column] = Bold(text) if all(run.look.is_bold for run in runs) else text
        else:
            del sheet.cells[row][column]


def _write_tick_boxes(sheet: Sheet) -> None:
    """Put each tick box into the cell under it, so that it is read with its row."""
    merges = AreaIndex(sheet.merges if sheet.tick_boxes else ())
    for (row, column), sign, label in sheet.tick_boxes:
        if merged := merges.at(row, column):
            row, column = merged[0].top, merged[0].left
        cells = sheet.cells.setdefault(row, {})
        own = cells.get(column, "")
        # A box with no label stands before the words of its cell. A box with a label answers them.
        cells[column] = tidy(f"{own} {sign} {label}" if label else f"{sign} {own}")


def _drop_hidden_lines(sheet: Sheet) -> tuple[set[int], set[int]]:
    """Remove from the sheet the rows and the columns that were hidden by hand, report them, and return their numbers.

    Nothing is removed if hidden content is to be indexed.
    """
    if hidden.current_choice() == "index":
        return set(), set()
    rows = {row for row in sheet.rows.hidden_by_hand() if not _is_filtered(sheet, row)}
    columns = sheet.columns.hidden_by_hand()
    _move_merged_values(sheet, rows, columns)
    used_rows = {row for (row, _), _ in sheet.comments} | {row for row, cells in sheet.cells.items() if cells}
    used_columns = {column for (_, column), _ in sheet.comments}
    for row in rows:
        sheet.cells.pop(row, None)
    for cells in sheet.cells.values() if columns else ():
        for column in columns.intersection(cells):
            used_columns.add(column)
            del cells[column]
    for stretch in stretches(rows & used_rows):
        hidden.leave_out("hidden rows", f"{sheet.place}, row {_span(str(stretch[0]), str(stretch[-1]))}")
    for stretch in stretches(columns & used_columns):
        letters = _span(column_letters(stretch[0]), column_letters(stretch[-1]))
        hidden.leave_out("hidden columns", f"{sheet.place}, column {letters}")
    return rows, columns


def _is_filtered(sheet: Sheet, row: int) -> bool:
    """Return whether a filter explains why the row is hidden."""
    cells = sheet.cells.get(row, {})
    for area, wanted in sheet.filters:
        fails = wanted is None or any(cells.get(column, "").lower() not in texts for column, texts in wanted.items())
        if fails and area.top < row <= area.bottom:
            return True
    return False


def _move_merged_values(sheet: Sheet, rows: set[int], columns: set[int]) -> None:
    """Move a merged cell's value to its first visible place, if its top left is in these hidden rows or columns.

    Excel shows the value as long as any part of the merged cell is visible.
    """
    for index, area in enumerate(sheet.merges):
        if (area.top in rows or area.left in columns) and area.left in sheet.cells.get(area.top, ()):
            top = next((row for row in range(area.top, area.bottom + 1) if row not in rows), None)
            left = next((column for column in range(area.left, area.right + 1) if column not in columns), None)
            if top and left:
                sheet.cells.setdefault(top, {})[left] = sheet.cells[area.top].pop(area.left)
                sheet.merges[index] = area._replace(top=top, left=left)


def _grid(sheet: Sheet, hidden_rows: set[int], hidden_columns: set[int]) -> list[Row]:
    """Lay the cells out as the sheet shows them, with no gap where a row or a column is hidden."""
    cells = {row: texts for row, texts in sheet.cells.items() if texts}
    rows = _near(cells, hidden_rows)
    used_columns = set(chain.from_iterable(cells.values()))
    columns = _near(used_columns, hidden_columns)
    limits.check_cells(len(cells) * len(columns))
    blank = [""] * len(columns)
    grid = []
    for row in rows:
        texts = cells.get(row)
        grid.append([texts.get(column, "") for column in columns] if texts else blank)
    for top, left, bottom, right in sheet.merges:
        text = cells.get(top, {}).get(left)
        if text:
            start, end = bisect_left(columns, left), bisect_right(columns, right)
            merged = Merged(text)
            for index in range(bisect_left(rows, top), bisect_right(rows, bottom)):
                if grid[index] is not blank:
                    grid[index][start:end] = [merged] * (end - start)
    return grid


def _near(used: Iterable[int], hidden_lines: set[int]) -> list[int]:
    """Return the numbers of the `used` rows or columns, plus up to two visible ones from each gap between them.

    Two empty ones are enough to show a gap, however large it is.
    """
    ordered = sorted(used)
    lines = ordered[:1]
    for before, line in pairwise(ordered):
        if line > before + 1:
            lines += islice((each for each in range(before + 1, line) if each not in hidden_lines), 2)
        lines.append(line)
    return lines


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
