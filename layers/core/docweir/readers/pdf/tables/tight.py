"""Find the rows of a table whose column of numbers stands so close to its labels that each line passes for prose."""

from docweir.readers.pdf.geometry import CLAUSE, LEADER, Run, join
from docweir.readers.pdf.tables.cells import is_figure
from docweir.readers.pdf.tables.gutters import is_wider_than_a_space

_WIDEST_GAP = 1  # of a line's height
_IN_LINE = 0.3  # points
_LEAST_ROWS = 3


def with_tight_rows_cut(cells: list[list[Run]], lines: list[Run]) -> list[list[Run]]:
    """Return the cells of each line, with each such row that is still one cell cut in two."""
    rows = tight_rows(lines)
    return [rows.get(index, row) if len(row) == 1 else row for index, row in enumerate(cells)] if rows else cells


def tight_rows(lines: list[Run]) -> dict[int, list[Run]]:
    """Return the label and the value of each such row, and of the header above them, by the line's index."""
    rows: dict[int, list[Run]] = {}
    for first, line in enumerate(lines):
        if len(line.parts) < 2 or first in rows or line.mono:
            continue
        before, value = line.parts[-2:]
        if value.left - before.right > _WIDEST_GAP * line.height or not is_figure(value.text):
            continue
        if LEADER.search(line.text):
            continue
        found = _rows_from(first, -1, lines, value) | _rows_from(first, 1, lines, value)
        if len(found) < _LEAST_ROWS:
            continue
        rows |= found
        above = min(found) - 1
        has_line_above = above >= 0 and _are_neighbours(lines[above], lines[above + 1])
        header = _label_and_value(lines[above]) if has_line_above else []
        if header and header[0].right < value.left and header[1].left < value.right:
            rows[above] = header
    return rows


def _rows_from(index: int, step: int, lines: list[Run], value: Run) -> dict[int, list[Run]]:
    """Return the rows that follow each other upwards (step -1) or downwards, with a number in line with `value`."""
    rows: dict[int, list[Run]] = {}
    while 0 <= index < len(lines) and (not rows or _are_neighbours(lines[index], lines[index - step])):
        row = _label_and_value(lines[index])
        if not row or not is_figure(row[1].text) or " " in row[1].text:
            break
        if min(abs(row[1].left - value.left), abs(row[1].right - value.right)) > _IN_LINE:
            break
        rows[index] = row
        index += step
    return rows


def _are_neighbours(line: Run, other: Run) -> bool:
    return abs(line.y - other.y) < 2.5 * line.height


def _label_and_value(line: Run) -> list[Run]:
    """Cut a line at its last gap that is wider than a space. Return nothing if it has no label before such a gap."""
    words = line.words()
    for index in range(len(words) - 1, 0, -1):
        if is_wider_than_a_space(words[index - 1], words[index]):
            label = join(words[:index])
            # A number before the gap may be another column, which stands even closer.
            is_label = not CLAUSE.fullmatch(label.text) and not is_figure(words[index - 1].text)
            return [label, join(words[index:])] if is_label else []
    return []
