"""Find and read the tables that only the alignment of their text reveals."""

from collections.abc import Sequence
from itertools import pairwise

from docweir.readers.pdf.geometry import CAPTION, CLAUSE, LEADER, MARKER, Page, Rule, Run, bounds, pieces
from docweir.readers.pdf.tables.cells import (
    Row,
    Table,
    close_up,
    count_figures,
    has_data,
    has_merged_cell,
    is_chart,
    is_figure,
    merge_lines,
    phrases,
    spread,
    walls_beside,
)
from docweir.readers.pdf.tables.column_names import header_depth, stack_header
from docweir.readers.pdf.tables.gutters import Column, edges_between, place, split_at_shared_starts
from docweir.readers.pdf.tables.tight import with_tight_rows_cut

_LEAST_TIGHT_ROWS = 4


def find_aligned_tables(lines: list[Run], page: Page) -> list[Run | Table]:
    """Return one column's lines, with each group of lines that makes a table replaced by that table.

    It adds any chart to `page.charts`, and sets `page.has_loose_table` for a table that it cannot read.
    """
    cells = with_tight_rows_cut([_cells_of(line) for line in lines], lines)
    found: list[Run | Table] = []
    done = first = 0
    while first < len(lines):
        if len(cells[first]) < 2:
            first += 1
            continue
        stop = _bottom(lines, cells, first)
        start = _top(lines, cells, first, stop, done)
        box = bounds(lines[start:stop])
        least_lines = 1 if page.number > 1 and stop == 1 else 2  # a page may start with the last row of a table
        if stop - first >= least_lines and not _holds_drawing(box, page):
            table = aligned_table(lines[start:stop], page.across, page.down)
            if table and is_chart(table.rows):
                page.charts.append(box)
            elif table:
                found += [*lines[done:start], table]
                done = stop
            elif _are_rows_of_figures(cells[first:stop]):
                page.has_loose_table = True
        first = stop
    found += lines[done:]
    if _has_tight_table([line for line in found if isinstance(line, Run)]):
        page.has_loose_table = True
    return found


def _has_tight_table(lines: list[Run]) -> bool:
    """Check for rows of numbers whose columns line up but stand no further apart than words do."""
    rows_in_line = 0
    ends_above: list[float] = []
    for line in lines:
        last_words = line.text.rsplit(" ", 2)[1:] if line.text[-1] in "0123456789%)" and not line.mono else []
        has_figures = len(last_words) == 2 and all(is_figure(word) and word[-1] != "," for word in last_words)
        ends = [word.right for word in line.words()[-2:]] if has_figures else []
        shifts = [abs(end - above) for end, above in zip(ends, ends_above, strict=False)]
        rows_in_line = rows_in_line + 1 if shifts and max(shifts) < 0.3 * line.height else 1
        if rows_in_line >= _LEAST_TIGHT_ROWS:
            return True
        ends_above = ends
    return False


def _holds_drawing(box: Run, page: Page) -> bool:
    if any(chart.holds(box) for chart in page.charts):
        return True
    return any(box.holds(shape) and shape.height > 15 and shape.width < box.width for shape in page.drawings)


def _are_rows_of_figures(lines: list[list[Run]]) -> bool:
    return sum(count_figures(line) > 1 for line in lines) > 2


def _cells_of(line: Run) -> list[Run]:
    """Return a line's cells, or just the line if it reads as prose."""
    parts = pieces(line, 0.8)
    if len(parts) == 1 and (line.mono or ".." in line.text) and is_figure(line.text.rpartition(" ")[2]):
        parts = phrases(line.words())
    if len(parts) < 2 or CAPTION.match(line.text):
        return [line]
    is_list_item = len(parts) == 2 and _is_marker(parts[0].text) and not is_figure(parts[1].text)
    if is_list_item or _is_justified(line, parts):
        return [line]
    return parts


def _is_marker(text: str) -> bool:
    """Check for a bullet or an item's number. A bullet from a symbol font can come out as any character."""
    return bool(MARKER.fullmatch(text)) or (len(text) == 1 and text > "\u2e80")


def _is_justified(line: Run, parts: list[Run]) -> bool:
    """Check for prose whose spaces are all stretched alike."""
    if line.mono or any(is_figure(part.text) for part in parts):
        return False
    gaps = sorted(word.left - before.right for before, word in pairwise(line.words()))
    if len(gaps) < 2 or gaps[-1] > 2.5 * line.height:
        return False
    ends_sentences = all(part.text.endswith((".", "?", "!")) and " " in part.text for part in parts[:-1])
    return ends_sentences or gaps[-1] < 1.6 * gaps[len(gaps) // 3]


def _cells_covered(run: Run, cells: Sequence[Run]) -> int:
    return sum(cell.left < run.right and run.left < cell.right for cell in cells)


def _bottom(lines: list[Run], cells: list[list[Run]], start: int) -> int:
    """Return the index after the last line of the table that starts at `start`. `cells` has each line's cells."""
    last_row, widest = lines[start], cells[start]
    stop = start + 1
    for index in range(start + 1, len(lines)):
        line = lines[index]
        gap = (line.top - lines[index - 1].bottom) / line.height
        is_heading = line.size > (1.12 if line.bold and gap > 0.8 else 1.25) * last_row.size
        if gap > 2.8 or is_heading or CAPTION.match(line.text):
            break
        if len(cells[index]) > 1:
            if _starts_next_table(cells[index], widest, gap, rows_so_far=index - start):
                break
            last_row, stop, widest = line, index + 1, max(cells[index], widest, key=len)
            continue
        covered = _cells_covered(line, widest)
        is_beside_labels = line.left > widest[0].right
        table_width = widest[-1].right - min(widest[0].left, last_row.left)
        if covered > 1 and not is_beside_labels and line.width > 0.6 * table_width:
            break
        carries_on = is_beside_labels or gap < -0.3 or line.text[0].islower() or line.left > last_row.left + 2
        if stop == index and gap < 0.5 and covered < 2 and carries_on:
            stop += 1
        elif index - stop > 3:
            break
    return stop


def _starts_next_table(cells: list[Run], widest: list[Run], gap: float, rows_so_far: int) -> bool:
    """Return whether a line's cells are the column names of a new table, such as an invoice's items.

    `widest` is the row with the most cells so far. `gap` is the space above the line, in line heights.
    """
    names_columns = cells[0].left > widest[0].right and not any(is_figure(cell.text) for cell in cells)
    if gap > 1.5 and names_columns and rows_so_far > 3:
        return True
    return gap > 1 and len(cells) > len(widest) + 1 and rows_so_far > 2 and all(cell.bold for cell in cells)


def _top(lines: list[Run], cells: list[list[Run]], first: int, stop: int, limit: int) -> int:
    """Return the index of the table's first line, including any column headings above its rows.

    The rows are `lines[first:stop]`. The result is never less than `limit`.
    """
    widest = max(cells[first:stop], key=len)
    start = first
    while start > max(limit, first - 4):
        line = lines[start - 1]
        gap = (lines[start].top - line.bottom) / line.height
        if gap < -0.3:  # a wrapped cell, on which the others are centred
            start -= 1
            continue
        if gap > 1 or line.size > 1.15 * lines[first].size:
            break
        names = pieces(line, 0.8)
        if start == first and len(names) == len(widest) and all(_cells_covered(name, widest) < 2 for name in names):
            return start - 1  # names that are spaced so evenly that they passed for justified prose
        if line.left < widest[0].right + line.height or CAPTION.match(line.text):
            break
        follows_caption = start - 1 > limit and CAPTION.match(lines[start - 2].text)
        if follows_caption and (_cells_covered(line, widest) > 1 or line.text[0] in "[("):
            break
        start -= 1
    return start


def aligned_table(lines: list[Run], across: list[Rule], down: list[Rule]) -> Table | None:
    """Return the table that these lines make, or None. `across` and `down` are the horizontal and vertical lines."""
    if _is_contents(lines):
        return None
    box = bounds(lines)
    across = [rule for rule in across if box.top < rule.at < box.bottom]
    across = [rule for rule in across if rule.start < box.right and rule.end > box.left]
    cut = with_tight_rows_cut([phrases(line.words(), walls_beside(line, down)) for line in lines], lines)
    cut = split_at_shared_starts([parts for parts in cut if parts])
    columns = _columns(cut)
    if len(columns) < 2:
        return None
    placed = [place(parts, columns) for parts in cut]
    depth, is_guess = header_depth(placed, across, box)
    header = stack_header(placed[:depth], columns, across, down)
    body = merge_lines(placed[depth:], across)
    full = [row for row in body if len(row) > 1]
    straddling = sum(map(has_merged_cell, full))
    data_rows = sum(map(has_data, full))
    least_rows = min(2, len(lines)) if data_rows and len(columns) > 2 else 3
    if len(full) + bool(depth) < least_rows or straddling > 0.4 * len(full):
        return None
    is_code = data_rows < len(full) / 2 and all(line.mono for line in lines) and not across
    if is_code or (not depth and all(map(_is_numbered_clause, full))):
        return None
    rows = header + [spread(row, len(columns), repeat=False) for row in body]
    rows, edges = close_up(rows, len(header), edges_between(columns))
    if not edges:
        return None
    is_irregular = straddling > 0.1 * len(full) or len(header) > 2
    return Table(box, rows, len(header), edges, is_guess, doubtful=len(full) > 2 and len(edges) > 1 and is_irregular)


def _is_numbered_clause(row: Row) -> bool:
    return len(row) == 2 and bool(CLAUSE.fullmatch(row[0].text)) and " " in row[1].text


def _is_contents(lines: list[Run]) -> bool:
    """Return whether the lines are a table of contents: titles with a row of dots that leads to a page number."""
    after_leaders = [LEADER.split(line.text)[1:] for line in lines]
    return 2 * sum(bool(after) and after[-1].strip().isalnum() for after in after_leaders) > len(lines)


def _columns(lines: list[list[Run]]) -> list[Column]:
    """Return the left and right edge of each column, given each line's cells.

    Lines of numbers and lines with the most cells count first. A merged cell widens no column.
    """
    rows = [cells for cells in lines if len(cells) > 1]
    surest = [cells for cells in rows if count_figures(cells[1:]) >= len(cells) / 3]
    if len(surest) <= len(rows) / 3:
        surest = []
    columns: list[Column] = []
    for cells in sorted(surest, key=len, reverse=True) + sorted(rows, key=len, reverse=True):
        may_widen = not surest or cells in surest
        for cell in cells:
            hit = [column for column in columns if column[0] < cell.right and cell.left < column[1]]
            if not hit:
                columns.append([cell.left, cell.right])
            elif len(hit) == 1 and may_widen:
                hit[0][:] = min(hit[0][0], cell.left), max(hit[0][1], cell.right)
    return sorted(columns)
