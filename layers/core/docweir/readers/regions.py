"""Finds the tables and the loose text on a sheet. An empty row or column may separate two tables, or be a gap."""

import re
from itertools import groupby, pairwise

from docweir.model.blocks import Block
from docweir.readers.tables import as_paragraphs, table_blocks
from docweir.readers.tables.cells import Row, is_bold, is_labels, is_number, rectangle, values
from docweir.readers.tables.headers import count_titles

_SAMPLE = 40  # rows that show what a column holds
_PROSE = 80  # characters. A longer cell is a sentence, not a value.
_MISSING = ("n/a", "na", "-", "–", "—", "null", "none", "tbd", "#n/a")
_DIGITS = re.compile(r"\d+")


def sheet_blocks(grid: list[Row]) -> list[Block]:
    """Return the sheet's tables and paragraphs, from top to bottom."""
    blocks: list[Block] = []
    table: list[Row] = []
    loose: list[Row] = []  # rows of one cell: a subheading in this table, the next table's title, or footnotes
    gap = 0  # the number of empty rows before the current ones
    for is_filled, group in groupby(rectangle(grid), any):
        rows = list(group)
        if not is_filled:
            gap = len(rows)
        elif all(len(values(row)) == 1 for row in rows):
            loose += rows
        else:
            if table and _starts_table(table, rows, gap):
                blocks += _side_by_side(table)
                table = []
            table += loose + rows
            loose = []
    is_column = not table and len(loose) > 1 and all(max(map(len, row)) < _PROSE for row in loose)
    blocks += _side_by_side(table)
    blocks += table_blocks(loose) if is_column else as_paragraphs(loose)
    return blocks


def _starts_table(table: list[Row], rows: list[Row], gap: int) -> bool:
    """Return whether `rows` begin a new table with column names of their own, `gap` empty rows below `table`."""
    above = [row for row in table[-_SAMPLE:] if len(values(row)) > 1]
    first = rows[count_titles(rows)]
    if len(above) < 2 or not is_labels(first):
        return False
    if is_bold(first) and first is not rows[-1] and not is_bold(rows[-1]):
        return True
    columns = [(cell, _column(above, index)) for index, cell in enumerate(first)]
    if any(_continues(cell, column) for cell, column in columns):
        return False
    has_name_under_numbers = any(cell and _is_mostly_numbers(column) for cell, column in columns)
    if has_name_under_numbers:
        return len(rows) > 1 or not first[min(_used_columns(above))]
    has_new_columns = bool(_used_columns(rows) - _used_columns(table[:_SAMPLE] + above))
    return len(rows) > 1 and (gap > 1 or first == table[0] or has_new_columns)


def _is_mostly_numbers(column: list[str]) -> bool:
    return sum(map(is_number, column)) >= len(column) / 2


def _continues(cell: str, column: list[str]) -> bool:
    """Return whether the cell is one more value: a mark for a missing number, or a date under dates."""
    if cell.lower() in _MISSING:
        return True
    shape = _DIGITS.sub("0", cell)
    is_alike = all(_DIGITS.sub("0", other) == shape and not is_number(other) for other in column[1:])
    return is_alike and bool(_DIGITS.search(cell))


def _side_by_side(rows: list[Row]) -> list[Block]:
    """Return the tables in these rows. An empty column splits them if its two sides cover different rows."""
    blocks: list[Block] = []
    start = 0
    for before, column in pairwise(sorted(_used_columns(rows))):
        if column > before + 1 and _are_apart(rows, start, column):
            blocks += table_blocks([row[start:column] for row in rows])
            start = column
    return blocks + table_blocks([row[start:] for row in rows] if start else rows)


def _are_apart(rows: list[Row], start: int, column: int) -> bool:
    """Return whether a new table begins at this column, beside the one that begins at `start`."""
    left, right = _extent(rows, start, column), _extent(rows, column, len(rows[0]))
    if not left or not right:
        return False
    if abs(left[0] - right[0]) > 1:
        return is_labels(rows[right[0]][column:])
    has_own_labels = is_labels(_column(rows, column)) and all(rows[index][column] for index in right)
    return left[-1] != right[-1] and has_own_labels and len(right) > 2


def _column(rows: list[Row], index: int) -> list[str]:
    return [row[index] for row in rows]


def _used_columns(rows: list[Row]) -> set[int]:
    return {index for index, column in enumerate(zip(*rows, strict=True)) if any(column)}


def _extent(rows: list[Row], start: int, end: int) -> range:
    """Return the rows from the first to the last that has two values in these columns."""

    def has_two_values(index: int) -> bool:
        return len(values(rows[index][start:end])) > 1

    first = next(filter(has_two_values, range(len(rows))), None)
    if first is None:
        return range(0)
    last = next(filter(has_two_values, reversed(range(len(rows)))))
    return range(first, last + 1)
