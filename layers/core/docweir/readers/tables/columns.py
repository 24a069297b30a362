"""Remove the columns that a table has only for its layout."""

import re

from docweir.readers.tables.cells import Row, is_number, is_same_cell

_PREFIX = re.compile(r"(?:[A-Z]{0,2}[$€£¥₹(] ?){1,2}")
_SUFFIX = re.compile(r"(?:[)%€] ?){1,2}(?:\(\w\))?|\)? ?(?:pts|bps)")


def join_signs(rows: list[Row]) -> None:
    """Move signs such as "$" and ")" into the cells of their numbers, in place.

    Financial tables give these signs columns of their own, to align the digits.
    """
    width = len(rows[0]) if rows else 0
    for column in range(width):
        for sign, figures in ((_PREFIX, column + 1), (_SUFFIX, column - 1)):
            if 0 <= figures < width and _holds_signs(rows, column, figures, sign):
                _move_signs(rows, column, figures, sign)


def _holds_signs(rows: list[Row], column: int, figures: int, sign: re.Pattern[str]) -> bool:
    """Return whether `column` has only this `sign` beside the numbers in the column with the index `figures`."""
    beside = (row for row in rows if row[column] and row[figures] and not _is_shared(row, column))
    if not all(sign.fullmatch(row[column]) for row in beside):
        return False
    return any(sign.fullmatch(row[column]) and row[figures] for row in rows)


def _move_signs(rows: list[Row], column: int, figures: int, sign: re.Pattern[str]) -> None:
    for row in rows:
        figure = row[figures]
        is_column_name = row is rows[0] and not is_number(figure)
        if sign.fullmatch(row[column]) and figure and not is_column_name:
            text = f" {row[column]}" if row[column][0].islower() else row[column]
            joined = type(figure)(text + figure if figures > column else figure + text)
            row[:] = [
                joined if each == figures or is_same_cell(cell, figure) else cell for each, cell in enumerate(row)
            ]
            row[column] = ""
        elif not figure and not _is_shared(row, column):  # a year over the signs, or a dash among them
            row[figures], row[column] = row[column], ""


def without_spacers(rows: list[Row]) -> list[Row]:
    """Return the rows without the columns that are empty, or that only repeat a neighbour's merged cells."""
    width = len(rows[0]) if rows else 0
    kept: list[int] = []
    for column in range(width):
        neighbours = kept[-1:] + ([column + 1] if column + 1 < width else [])
        if any(row[column] and not _is_merged_with(row, column, neighbours) for row in rows):
            kept.append(column)
    return rows if len(kept) == width else [_only(row, kept) for row in rows]


def _only(row: Row, columns: list[int]) -> Row:
    return [row[column] for column in columns]


def _is_shared(row: Row, column: int) -> bool:
    return _is_merged_with(row, column, [each for each in (column - 1, column + 1) if 0 <= each < len(row)])


def _is_merged_with(row: Row, column: int, others: list[int]) -> bool:
    return any(is_same_cell(row[column], row[other]) for other in others)
