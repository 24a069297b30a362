"""Read the header of a table that has no full grid: how deep it is, and which columns each heading spans."""

from itertools import chain, pairwise, product

from docweir.readers.pdf.geometry import Rule, Run, wrap
from docweir.readers.pdf.tables.cells import Cell, Row, has_data, is_bold, is_ruled_between
from docweir.readers.pdf.tables.gutters import Column

Span = tuple[int, int]  # first and last column
_DEEPEST = 9  # lines


def header_depth(lines: list[Row], across: list[Rule], box: Run) -> tuple[int, bool]:
    """Return how many lines name the columns, and whether that is only a guess."""
    if len(lines[0]) == 2 and lines[0][0].text.endswith(":"):  # names and values
        return 0, False
    first_data = _first_data_line(lines)
    full_rules = [rule for rule in across if rule.end - rule.start > 0.9 * box.width]
    if first_data != 0 or is_bold(lines[0]) or len(full_rules) < 3:
        deepest = _DEEPEST if first_data is None else min(first_data + 2, _DEEPEST)
        for depth in range(1, min(len(lines), deepest)):
            has_names = any(len(line) > 1 for line in lines[:depth])
            starts_body = not lines[depth][0].first or has_data(lines[depth])
            if has_names and starts_body and is_ruled_between(lines[depth - 1][0].run, lines[depth][0].run, full_rules):
                return depth, False
    if first_data is not None and first_data < _DEEPEST:
        depth = first_data
        while depth and len(lines[depth - 1]) == 1 and not lines[depth - 1][0].first:
            depth -= 1  # the label of the first group of rows
        labelled_rows = sum(not line[0].first and len(line) > 1 for line in lines[:depth])
        if depth < 2 or labelled_rows < 3:
            has_bold_names = is_bold(lines[0]) and not is_bold(lines[-1]) and len(lines) > 2
            return depth or int(has_bold_names), False
    if is_bold(lines[0]):
        return 1, False
    return int(max(map(len, lines)) > 2), True


def _first_data_line(lines: list[Row]) -> int | None:
    """Return the index of the first line that has numbers beside a label, or None."""
    labels = [line[0].run for line in lines[:20] if not line[0].first]
    for index, line in enumerate(lines[:20]):
        run = line[0].run
        has_label = any(label.top < run.bottom - 2 and run.top + 2 < label.bottom for label in labels)
        if has_label and has_data(line):
            # A label of two lines starts above the figures that are centred on it.
            starts_above = index and line[0].first and lines[index - 1][0].run.bottom > run.top + 2
            return index - 1 if starts_above else index
    return None


def stack_header(lines: list[Row], columns: list[Column], across: list[Rule], down: list[Rule]) -> list[list[str]]:
    """Return the header's rows: one for each level of headings over several columns, then each column's own name.

    It changes the cells in `lines`. `across` and `down` are the horizontal and vertical lines.
    """
    stacks: list[list[Cell]] = [[] for _ in columns]
    for index, line in enumerate(lines):
        below = _lines_below(lines, index)
        for cell in line:
            if below and cell.first:
                cell.first, cell.last = (
                    _ruled_span(cell, line, below[0], columns, across, down)
                    or _repeating_span(cell, line, below[-1])
                    or _centred_span(cell, _level_with(cell, lines), len(below), columns)
                )
            above = stacks[cell.first][-1] if stacks[cell.first] else None
            has_same_span = above and (above.first, above.last) == (cell.first, cell.last)
            if above and has_same_span and not is_ruled_between(above.run, cell.run, across):
                above.text, above.run = wrap(above.text, cell.text), cell.run
            else:
                for stack in stacks[cell.first : cell.last + 1]:
                    stack.append(cell)
    rows = []
    for level in range(max(map(len, stacks))):
        rows.append([stack[min(level, len(stack) - 1)].text if stack else "" for stack in stacks])
    return rows


def _lines_below(lines: list[Row], index: int) -> list[Row]:
    """Return the later lines, without the names that are only centred between this line and the next."""
    run = lines[index][0].run
    below = lines[index + 1 :]
    if len(below) > 1 and abs(2 * below[0][0].run.y - run.y - below[1][0].run.y) < run.height:
        taken = {cell.first for cell in lines[index] + below[1]}
        if not any(cell.first in taken for cell in below[0]):
            return below[1:]
    return below


def _level_with(cell: Cell, lines: list[Row]) -> Row:
    """Return the header's cells that are at about the same height as this one."""
    return [other for other in chain.from_iterable(lines) if abs(other.run.y - cell.run.y) < 0.8 * cell.run.height]


def _ruled_span(
    cell: Cell, line: Row, below: Row, columns: list[Column], across: list[Rule], down: list[Rule]
) -> Span | None:
    """Return the first and the last column of a heading, from its underline or the vertical lines on its sides.

    Return None if the drawn lines do not show it. `line` is the heading's own line, and `below` is the next.
    """
    run = cell.run
    rules = [rule for rule in across if run.y < rule.at < below[0].run.y + run.height]
    under = [other for other in below if other.first <= cell.last and cell.first <= other.last]
    if rules and any(other.run.y < rules[0].at for other in under):
        rules = []  # the rule is under a later line
    walls = sorted(rule.at for rule in down if rule.start < run.y < rule.end)
    reaches = [(rule.start, rule.end) for rule in rules]
    for left, right in pairwise([*walls, columns[-1][1]]):
        if abs((left + right) / 2 - run.x) < (right - left) / 8 and (rules or len(below) > len(line)):
            reaches.append((left, right))
    for left, right in reaches:
        spanned = [index for index, column in enumerate(columns) if left < sum(column) / 2 < right]
        is_alone = [other for other in line if left < other.run.x < right] == [cell]
        if spanned and spanned[0] and is_alone:
            return spanned[0], spanned[-1]
    return None


def _repeating_span(cell: Cell, line: Row, names: Row) -> Span | None:
    """Return the first and the last column of a heading, if the `names` below repeat for each heading, or else None.

    For example, "2023" and "2024" may each stand above "Q1" and "Q2".
    """
    headings = [other for other in line if other.first >= max(names[0].first, 1)]
    if len(headings) < 2 or cell not in headings:
        return None
    for period in range(len(names) // len(headings), 1, -1):
        last_names = names[-period * len(headings) :]
        if all(name.text == later.text for name, later in zip(last_names, last_names[period:], strict=False)):
            start = headings.index(cell) * period
            first, last = last_names[start].first, last_names[start + period - 1].last
            return (first, last) if first <= cell.first <= last else None
    return None


def _centred_span(cell: Cell, line: Row, lines_below: int, columns: list[Column]) -> Span:
    """Return the widest (first, last) range of columns that a heading is centred over, short of its neighbours."""
    x = cell.run.x
    left, right = columns[cell.first]
    others = [other for other in line if other is not cell and other.first]
    is_spaced = lines_below == 1 and len(line) > 1 and all(abs(other.first - cell.first) > 1 for other in others)
    if cell.first == cell.last and left < x < right and not is_spaced:
        return cell.first, cell.last
    free = []
    for index, column in enumerate(columns[1:], 1):
        middle = sum(column) / 2
        if all(abs(middle - x) < abs(middle - other.run.x) for other in others):
            free.append(index)
    best = cell.first, cell.last
    for first, last in product(free, free):
        is_centred = abs((columns[first][0] + columns[last][1]) / 2 - x) < 1.5 * cell.run.height
        if is_centred and first <= cell.first and cell.last <= last and last - first > best[1] - best[0]:
            best = first, last
    return best
