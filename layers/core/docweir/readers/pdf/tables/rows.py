"""Make the rows of a framed table from its lines. A cell can wrap, and a label can be centred beside several rows."""

import math
from bisect import bisect
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from docweir.readers.pdf.geometry import Rule, Run, wrap
from docweir.readers.pdf.tables.cells import Cell, Row, add_line, is_figure, is_ruled_between, is_unfinished
from docweir.readers.pdf.tables.gutters import Column


@dataclass(slots=True)
class _Body:
    lines: list[Row]
    columns: list[Column]
    rules: list[Rule]
    rules_part_rows: bool  # nearly every row has a rule under it


def make_rows(lines: list[Row], columns: list[Column], rules: list[Rule]) -> list[Row]:
    """Join wrapped lines into rows, and give each centred label to all the rows beside it."""
    ruled = sum(is_ruled_between(above[-1].run, below[-1].run, rules) for above, below in pairwise(lines))
    body = _Body(lines, columns, rules, rules_part_rows=ruled >= max(2, len(lines) / 4))
    rows: list[Row] = []
    for index, line in enumerate(lines):
        cells = [replace(cell, top=cell.run.top) for cell in line]
        if rows and _continues(rows[-1], index, body):
            add_line(rows[-1], cells)
        else:
            rows.append(cells)
    for column in range(len(columns)):
        for band in _bands(rows, columns[column], rules):
            _spread_centred_cells(band, column)
    return [row for row in rows if row]


def is_title(line: Row) -> bool:
    """Check for a phrase that stands alone over several columns."""
    return len(line) == 1 and line[0].last > line[0].first


def _continues(row: Row, index: int, body: _Body) -> bool:
    """Check whether a line belongs to the row above it."""
    previous, line = body.lines[index - 1], body.lines[index]
    above = {cell.first: cell for cell in row}
    pairs = [(above[cell.first], cell) for cell in line if cell.first in above]
    if is_title(row) != is_title(line) and (is_title(line) or len(row) == 1):
        return False
    if any(is_ruled_between(upper.run, cell.run, body.rules) for upper, cell in pairs or [(previous[0], line[0])]):
        return False
    if any(cell.first and is_figure(cell.text) and is_figure(upper.text) for upper, cell in pairs):
        return False
    height = line[0].run.height
    step = line[0].run.y - previous[0].run.y
    next_step = body.lines[index + 1][0].run.y - line[0].run.y if index + 1 < len(body.lines) else math.inf
    if not pairs:
        return step < 0.85 * height or (step < 1.3 * height and len(row) == 1 and _is_unfinished(row[0]))
    columns_above = {cell.first for cell in previous}
    if step < 0.85 * height and not any(cell.first in columns_above for _, cell in pairs):
        # The line before this one stands between two lines of these cells, or between two rows.
        if len(previous) > len(line) or any(is_figure(cell.text) for cell in previous if cell.first):
            return True
    elif next_step < min(0.85 * height, 0.8 * step) and not any(cell.text[0].islower() for cell in line):
        return False  # the first line of a cell on which the next line is centred
    if any(cell.run.top - upper.run.bottom > 0.9 * height for upper, cell in pairs):
        return False
    return _is_wrapped(row, line, pairs, body)


def _is_unfinished(cell: Cell) -> bool:
    return is_unfinished(cell.text) and len(cell.text) > 3


def _is_wrapped(row: Row, line: Row, pairs: list[tuple[Cell, Cell]], body: _Body) -> bool:
    """Check whether every cell of a line carries on the text above it."""
    if len(pairs) < len(line) and any(is_figure(cell.text) for cell in line):
        return all(_is_unfinished(upper) or _starts_mid_sentence(upper, cell) for upper, cell in pairs)
    if any(cell.run.bold != upper.run.bold for upper, cell in pairs):
        return False
    has_label = line[0].first <= row[0].first
    is_partial = len(line) < len(row)
    has_sign = any(_is_unfinished(upper) or _starts_mid_sentence(upper, cell) for upper, cell in pairs)
    is_full = all(_is_full(upper, cell, body.columns) or _is_unfinished(upper) for upper, cell in pairs)
    if body.rules_part_rows:
        return is_partial or has_sign
    if has_label:
        return has_sign and (is_full or len(line) == 1)
    is_sentence = all(upper.text.count(" ") > 2 and upper.text[0].isalpha() for upper, _ in pairs)
    return (is_full and (has_sign or is_sentence)) or (len(line) == 1 and has_sign)


def _starts_mid_sentence(upper: Cell, cell: Cell) -> bool:
    starts_lower = cell.text[0].islower() and not upper.text[0].islower() and " " in upper.text
    return starts_lower or (cell.text[0] == "(" and upper.text[0] != "(")


def _is_full(upper: Cell, cell: Cell, columns: list[Column]) -> bool:
    """Check that the first word of a line would not have fitted on the line above."""
    width = columns[upper.last][1] - columns[upper.first][0]
    return upper.run.width + cell.run.words()[0].width + upper.run.height > width


def _bands(rows: list[Row], column: Column, rules: list[Rule]) -> list[list[Row]]:
    """Group the rows that have no horizontal line between them in this column.

    A title row is left out, and ends a group.
    """
    x = sum(column) / 2
    levels = [rule.at for rule in rules if rule.start < x < rule.end]
    bands: list[list[Row]] = []
    previous = None
    for row in filter(None, rows):
        if is_title(row):
            previous = None
            continue
        rules_above = bisect(levels, _middle(row))
        if rules_above != previous:
            bands.append([])
        bands[-1].append(row)
        previous = rules_above
    return bands


def _middle(row: Row) -> float:
    """Return the height on which most of a row's cells are centred. In a tie, the last cell decides."""
    middles = [(cell.top + cell.run.bottom) / 2 for cell in reversed(row)]
    if max(middles) - min(middles) < 2:
        return middles[0]
    return max(middles, key=lambda middle: sum(abs(other - middle) < 2 for other in middles))


def _spread_centred_cells(band: list[Row], column: int) -> None:
    """Put each cell of this column that is centred beside several rows into all of those rows, in place."""
    cells = [cell for cell in chain.from_iterable(band) if cell.first == column]
    others = [_without_column(row, column) for row in band]
    rows = [(row, _middle(rest)) for row, rest in zip(band, others, strict=True) if rest]
    if not cells or len(rows) < 2:
        return
    tolerance = 0.3 * cells[0].run.height
    if abs(cells[0].top + cells[0].run.height / 2 - rows[0][1]) < tolerance and len(cells) > 1:
        return  # the first row has a cell of its own
    middles = [middle for _, middle in rows]
    spans = _centred_spans(cells, middles, tolerance)
    if not spans and len(cells) < len(rows) and not any(is_figure(cell.text) for cell in cells):
        cells = _joined_lines(cells)
        spans = _centred_spans(cells, middles, tolerance)
    if not spans or len(spans) == len(rows) or (column > 1 and len(rows) < len(band)):
        return
    if column > 0 and all(len(span) % 2 for span in spans):
        return  # a value that is level with one row may well be that row's alone
    for row in band:
        row[:] = _without_column(row, column)
    for cell, span in zip(cells, spans, strict=True):
        for index in span:
            rows[index][0].append(cell)
            rows[index][0].sort(key=lambda each: each.first)


def _without_column(row: Row, column: int) -> Row:
    return [cell for cell in row if cell.first != column]


def _centred_spans(cells: list[Cell], middles: list[float], tolerance: float) -> list[range]:
    """Return the range of rows that each cell is centred beside, or [] unless that uses every row.

    `middles` has the y position of each row's middle.
    """
    spans = []
    start = 0
    for cell in cells:
        middle = (cell.top + cell.run.bottom) / 2
        last_middle = 2 * middle - middles[min(start, len(middles) - 1)]  # of the last row that it is centred beside
        ends = [end for end in range(start, len(middles)) if abs(middles[end] - last_middle) < 2 * tolerance]
        if not ends:
            return []
        spans.append(range(start, ends[-1] + 1))
        start = ends[-1] + 1
    return spans if start == len(middles) else []


def _joined_lines(cells: list[Cell]) -> list[Cell]:
    joined = [replace(cells[0])]
    for cell in cells[1:]:
        if cell.top - joined[-1].run.bottom < 0.8 * cell.run.height:
            joined[-1].text, joined[-1].run = wrap(joined[-1].text, cell.text), cell.run
        else:
            joined.append(replace(cell))
    return joined


def lines_by_baseline(runs: list[Run]) -> list[list[Run]]:
    """Group runs into lines, strictly: a label that is centred between two lines makes a line of its own."""
    lines: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.y):
        if lines and run.y - lines[-1][0].y < 0.33 * max(run.height, lines[-1][0].height):
            lines[-1].append(run)
        else:
            lines.append([run])
    return lines
