"""Finds the columns and the tables among lines of text, by their gutters: the empty strips between columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from docweir.model.blocks import Block
from docweir.readers.lines.line import Line, as_one_line, enclosing
from docweir.readers.lines.paragraphs import paragraphs

_Row = list[Line]  # lines at the same height, from left to right
_Span = tuple[float, float]  # a column's left and right edge

_MAX_ROW_GAP = 2.5  # in line heights. Rows that are further apart are not in the same table or set of columns.
_PROSE_CHARACTERS = 25  # a shorter line may be a table's cell
_CURRENCY_SIGNS = ("$", "€", "£", "¥")


def arrange(lines: list[Line], line_height: float) -> Iterator[Block]:
    """Yield the lines' blocks in reading order."""
    text: list[Line] = []
    for item in _in_reading_order(_rows(lines), line_height):
        if isinstance(item, Line):
            text.append(item)
        else:
            yield from paragraphs(text, line_height)
            text = []
            yield item
    yield from paragraphs(text, line_height)


def _in_reading_order(rows: list[_Row], line_height: float) -> list[Line | Block]:
    """Return the rows' content in reading order, as lines of text and finished blocks.

    The largest area with gutters is read as columns or as a table. The rows above and below it are handled the same
    way.
    """
    start, end = _area_with_most_gutters(rows, line_height)
    if start == end:
        return [as_one_line(row) for row in rows]
    lines = list(chain.from_iterable(rows[start:end]))
    gutter = _prose_gutter(lines)
    split_rows = [index for index in range(start, end) if len(rows[index]) > 1]
    middle: list[Line | Block]
    if gutter is not None:
        left = [line for line in lines if line.left < gutter]
        right = [line for line in lines if line.left >= gutter]
        middle = [*arrange(left, line_height), *arrange(right, line_height)]
    elif _is_table(split_rows):
        start, end = _whole_table(rows, split_rows[0], split_rows[-1] + 1, line_height)
        middle = [_table(rows[start:end])]
    else:
        middle = [as_one_line(row) for row in rows[start:end]]
    return [*_in_reading_order(rows[:start], line_height), *middle, *_in_reading_order(rows[end:], line_height)]


def _is_table(split_rows: list[int]) -> bool:
    """Return whether most rows of an area have several cells. `split_rows` has the indexes of those that do."""
    return len(split_rows) > 1 and len(split_rows) > (split_rows[-1] + 1 - split_rows[0]) / 2


def _whole_table(rows: list[_Row], start: int, end: int, line_height: float) -> tuple[int, int]:
    """Return the table's range of rows, extended by its headers and totals, whose cells may cross the gutters."""
    while start and len(rows[start - 1]) > 1 and _is_near(rows[start - 1], rows[start], line_height):
        start -= 1
    while end < len(rows) and len(rows[end]) > 1 and _is_near(rows[end - 1], rows[end], line_height):
        end += 1
    return start, end


def _rows(lines: list[Line]) -> list[_Row]:
    rows: list[_Row] = []
    for line in sorted(lines, key=lambda line: line.middle):
        if rows and _is_level(rows[-1][0], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _is_level(higher: Line, lower: Line) -> bool:
    return lower.middle - higher.middle < min(lower.height, higher.height) / 2


def _columns(lines: Iterable[Line], known: Iterable[_Span] = ()) -> list[_Span]:
    """Return the columns that the lines and the known columns fill together, from left to right."""
    edges = [(line.left, line.right) for line in lines]
    spans: list[_Span] = []
    for left, right in sorted([*known, *edges]):
        if spans and left <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], right)
        else:
            spans.append((left, right))
    return spans


def _area_with_most_gutters(rows: list[_Row], line_height: float) -> tuple[int, int]:
    """Return the start and end of the rows with the longest and the most gutters, or (0, 0) if there is no gutter."""
    best_score = 0.0
    best = 0, 0
    for start in range(len(rows)):
        spans = _columns(rows[start])
        for last in range(start + 1, len(rows)):
            had_gutter = len(spans) > 1
            spans = _columns(rows[last], spans)
            gutters = len(spans) - 1
            if (had_gutter and not gutters) or not _is_near(rows[last - 1], rows[last], line_height):
                break
            score = (last + 1 - start) * gutters**0.5
            if score > best_score:
                best_score = score
                best = start, last + 1
    return best


def _is_near(above: _Row, below: _Row, line_height: float) -> bool:
    gap = min(line.top for line in below) - max(line.bottom for line in above)
    return gap < _MAX_ROW_GAP * line_height


def _prose_gutter(lines: list[Line]) -> float | None:
    """Return the x position at which to split the lines into two columns of prose, or None if they are not prose."""
    spans = _columns(lines)
    columns = [_starting_in(span, lines) for span in spans]
    for index, (one, other) in enumerate(pairwise(columns)):
        gutter = spans[index + 1][0]
        width_before = spans[index][1] - spans[0][0]
        width_after = spans[-1][1] - gutter
        is_balanced = 0.4 * width_before <= width_after <= 2.5 * width_before
        if _is_prose(one) and _is_prose(other):
            return gutter
        if is_balanced and (_is_running_text(one) or _is_running_text(other)):
            return gutter
    return None


def _starting_in(span: _Span, lines: list[Line]) -> list[Line]:
    left, right = span
    return [line for line in lines if left <= line.left <= right]


def _is_prose(column: list[Line]) -> bool:
    """Check whether many lines are long and nearly fill the column."""
    width = max(line.right for line in column) - min(line.left for line in column)
    full = sum(line.length >= _PROSE_CHARACTERS and line.right - line.left >= 0.75 * width for line in column)
    return len(column) > 1 and full >= 0.4 * len(column)


def _is_running_text(column: list[Line]) -> bool:
    """Check for prose in which most lines continue a sentence. A column of long cells is not like that."""
    return len(column) >= 5 and _is_prose(column) and sum(line.text[0].islower() for line in column) > len(column) / 2


def _table(rows: list[_Row]) -> Block:
    rows = [_with_currency_signs(row) for row in rows]
    # The fullest rows define the columns. A row is ignored if one of its cells would join two columns.
    spans: list[_Span] = []
    for row in sorted(rows, key=len, reverse=True):
        wider = _columns(row, spans)
        if len(wider) >= len(spans):
            spans = wider
    grid = [_cells(row, spans) for row in rows]
    has_header = len(spans) > 2 or not any(map(str.isdigit, "".join(grid[0])))
    box = enclosing(line.box for line in chain.from_iterable(rows))
    return Block("table", rows=grid, header_rows=int(has_header), box=box)


def _with_currency_signs(row: _Row) -> _Row:
    """Join each currency sign to its amount. Financial statements print it far away, at the cell's left edge."""
    cells: _Row = []
    for line in row:
        if cells and cells[-1].text in _CURRENCY_SIGNS:
            cells[-1] = replace(line, text=cells[-1].text + line.text)
        else:
            cells.append(line)
    return cells


def _cells(row: _Row, spans: list[_Span]) -> list[str]:
    """Return the text of each column. A line goes into the column that it overlaps most."""
    cells: list[list[str]] = [[] for _ in spans]
    for line in row:
        overlaps = [min(right, line.right) - max(left, line.left) for left, right in spans]
        cells[overlaps.index(max(overlaps))].append(line.text)
    return [" ".join(cell) for cell in cells]
