"""Find the rows at the top of a table that are its titles and its column names."""

import re
from collections.abc import Sequence
from itertools import pairwise

from docweir.readers.tables.cells import Merged, Row, is_bold, is_labels, is_number, is_same_cell, values

_LOOKAHEAD = 40  # rows in which the column names are sought


def count_titles(rows: Sequence[Row]) -> int:
    """Return how many title rows, which have few values, stand above the column names."""
    top = rows[:_LOOKAHEAD]
    filled = [len(values(row)) for row in top]
    wide = sorted(count for count in filled if count > 1)
    if not wide:
        return 0
    usual = wide[len(wide) // 2]
    first = next(index for index, count in enumerate(filled) if count > 1 and count * 2 > usual)
    after_preamble = (index for index in range(first + 1, len(top)) if _ends_preamble(top, filled, index))
    first = next(after_preamble, first)
    margin = min(map(_first_filled, top[first:]))
    if first and not is_labels(top[first]) and not _is_scale(top[first]):
        # The figures have begun, so the names are in a sparse row above them, if anywhere.
        for index, row in enumerate(top[:first]):
            if len(values(row[margin:])) > 1 or not row[margin]:
                return index
        return first
    while first and _has_groups(top[first - 1][margin:], top[first][margin:]):
        first -= 1
    return first


def count_header_rows(rows: list[Row]) -> int:
    """Return how many rows name the columns. The titles have been taken off."""
    if not _starts_with_names(rows):
        return 0
    count = 1
    while count < len(rows) - 1:
        upper, lower, below = rows[count - 1 : count + 2]
        is_names = is_labels(lower) or _is_scale(lower) or is_same_cell(upper[0], lower[0])
        is_over_figures = all(is_number(figure) for name, figure in zip(lower, below, strict=True) if name)
        is_units = not lower[0] and is_over_figures and len(rows) > count + 2
        if not (is_names and (is_units or _has_groups(upper, lower))):
            break
        count += 1
    return count


def spread_groups(header: list[Row]) -> None:
    """Copy a group's name into the empty header cells over its other columns, in place.

    It skips a row that has merged cells, because those already show the groups.
    """
    for upper, lower in pairwise(header):
        if any(isinstance(cell, Merged) for cell in upper):
            continue
        for column in range(1 if lower[0] else 2, len(upper)):
            if not upper[column] and lower[column] and lower[column - 1]:
                upper[column] = upper[column - 1]


def _starts_with_names(rows: list[Row]) -> bool:
    first = rows[0]
    is_form = len(first) == 2 and first[0].endswith(":")
    if len(rows) == 1 or is_form:
        return False
    figures = [column for column, cell in enumerate(first) if is_number(cell)]
    if not figures or not first[0] or _is_scale(first) or (is_bold(first) and not is_bold(rows[1])):
        return True
    if any(below and is_number(cell) != is_number(below) for cell, below in zip(first, rows[1], strict=True)):
        return True
    body = rows[1:_LOOKAHEAD]
    return len(figures) > 1 and not any(_has_same_shape(first, row, figures) for row in body)


def _has_same_shape(upper: Row, lower: Row, columns: list[int]) -> bool:
    """Return whether the two rows have the same units and decimal points in any of these columns.

    "10%" above "250" differs, so it may be a column's name, and not one more row of numbers.
    """
    return any(re.sub(r"[\d,()-]", "", upper[each]) == re.sub(r"[\d,()-]", "", lower[each]) for each in columns)


def _first_filled(row: Row) -> int:
    return next(column for column, cell in enumerate(row) if cell)


def _is_remark(row: Row) -> bool:
    return values(row)[0].endswith(":") or row[0].startswith("# ")


def _ends_preamble(rows: Sequence[Row], filled: list[int], index: int) -> bool:
    """Return whether `rows[index]` names the columns, with only lines such as "Printed, today" above it.

    `filled` has the number of values in each row.
    """
    names, width = rows[index], filled[index]
    if not is_labels(names) or width < max(filled[index:]) or _is_remark(names) or index + 1 == len(rows):
        return False
    above = [(row, count) for row, count in zip(rows[:index], filled, strict=False) if count > 1]
    are_pairs = all(count == 2 < width for _, count in above)
    has_figures_below = not is_labels(rows[index + 1])
    if is_bold(names) and are_pairs and all(row[0] for row, _ in above):
        return True
    if all(_is_remark(row) and (count < width or has_figures_below) for row, count in above):
        return not any(map(_is_remark, rows[index:]))
    margin = _first_filled(names)
    return has_figures_below and are_pairs and all(row[margin] for row, _ in above)


def _has_groups(upper: Row, lower: Row) -> bool:
    """Return whether the upper row names groups of the lower row's columns, as a year does its quarters."""
    names = values(upper)
    is_one_group = bool(names) and not upper[0] and isinstance(names[0], Merged)
    if len(names) < 2 and not is_one_group:
        return False
    pairs = [column for column in range(len(lower) - 1) if lower[column] and lower[column + 1]]
    for column in pairs:
        if is_same_cell(upper[column], upper[column + 1]) and not is_same_cell(lower[column], lower[column + 1]):
            return True
    # CSV cannot keep a merge, so there a group's name is followed by empty cells.
    has_gaps = any(column and upper[column] and not upper[column + 1] for column in pairs)
    if has_gaps and upper[0] and lower[0]:
        return not upper[1] and all(lower) and is_labels(upper)
    return has_gaps and is_labels(upper)


def _is_scale(row: Row) -> bool:
    """Return whether the row's numbers are column names, such as sizes or weeks: three or more, in even steps."""
    cells = values(row)[1:]
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 7 for cell in cells):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(cells)}
    return len(steps) == 1 and steps.pop() > 0
