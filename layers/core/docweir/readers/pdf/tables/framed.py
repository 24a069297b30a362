"""Read a table whose bounds are known but whose cells are not all drawn."""

from itertools import pairwise

from docweir.readers.pdf.geometry import CLAUSE, UNSPACED, Page, Rule, Run, by_left, join
from docweir.readers.pdf.tables.cells import (
    Cell,
    Row,
    Table,
    close_up,
    has_data,
    has_merged_cell,
    is_figure,
    is_ruled_between,
    phrases,
    spread,
    walls_beside,
)
from docweir.readers.pdf.tables.column_names import header_depth, stack_header
from docweir.readers.pdf.tables.gutters import Column, edges_between, find_columns, place, split_at_shared_starts
from docweir.readers.pdf.tables.rows import is_title, lines_by_baseline, make_rows

_NARROWEST_GUTTER = 0.42  # of a line's height


def read_frame(frame: Run, runs: list[Run], page: Page) -> Table | None:
    """Return the table that these runs make, or None if they are prose."""
    across = [rule for rule in page.across if frame.top + 2 < rule.at < frame.bottom - 2 and _overlaps(rule, frame)]
    across = [rule for rule in across if rule.end - rule.start > 0.9 * frame.width or not _is_underline(rule, runs)]
    down = [wall for wall in page.down if frame.left < wall.at < frame.right]
    down = [wall for wall in down if wall.start < frame.bottom - 2 and frame.top + 2 < wall.end]
    lines = [_phrases_of(line, down) for line in lines_by_baseline(runs)]
    lines = split_at_shared_starts([line for line in lines if line])
    columns = find_columns(lines, [wall.at for wall in down])
    if len(columns) < 2:
        return None
    placed = [place(line, columns) for line in lines]
    full_rules = [rule for rule in across if rule.end - rule.start > 0.9 * frame.width]
    _widen_titles(placed, columns, frame, full_rules)
    if _is_prose(placed):
        return None
    depth, is_guess = _header_depth(placed, across, full_rules, frame)
    header = stack_header(placed[:depth], columns, across, down)
    body = make_rows(placed[depth:], columns, across)
    full = [row for row in body if len(row) > 1]
    if not full or len(full) + len(header) < 2:
        return None
    rows = header + [spread(row, len(columns), repeat=_is_repeated(row)) for row in body]
    rows, edges = close_up(rows, len(header), edges_between(columns))
    is_scattered = not header and sum(map(len, body)) < 0.45 * len(body) * len(columns)  # as a chart's labels are
    if not edges or is_scattered:
        return None
    return Table(frame, rows, len(header), edges, is_guess, doubtful=_is_doubtful(full, header))


def _overlaps(rule: Rule, frame: Run) -> bool:
    return rule.start < frame.right and frame.left < rule.end


def _is_underline(rule: Rule, runs: list[Run]) -> bool:
    """Check for a line that only underlines one word or number, and so does not separate rows."""
    for run in runs:
        if run.y < rule.at < run.bottom + 0.1 * run.height and run.left - 1 < rule.start and rule.end < run.right + 1:
            return True
    return False


def _phrases_of(line: list[Run], down: list[Rule]) -> list[Run]:
    words = sorted(join(line).words(), key=by_left)
    return phrases(words, walls_beside(line[0], down), _NARROWEST_GUTTER)


def _widen_titles(lines: list[Row], columns: list[Column], frame: Run, full_rules: list[Rule]) -> None:
    """Make each title inside the table span all columns, in place.

    A title is alone in its line. It is centred at the top or under a full-width line, or spans columns from the first.
    """
    for above, line in pairwise([[], *lines]):
        cell = line[0]
        starts_band = not above or is_ruled_between(above[0].run, cell.run, full_rules)
        is_centred = abs(cell.run.x - frame.x) < cell.run.height
        reaches_from_left = is_title(line) and not cell.first
        if len(line) == 1 and not is_figure(cell.text) and ((starts_band and is_centred) or reaches_from_left):
            cell.first, cell.last = 0, len(columns) - 1


def _is_prose(lines: list[Row]) -> bool:
    """Return whether these lines are columns of prose, a list, numbered clauses or contents, and not a table."""
    rows = [line for line in lines if len(line) > 1]
    if all(len(row) == 2 and (len(row[0].text) == 1 or CLAUSE.fullmatch(row[0].text)) for row in rows):
        return any(_is_sentence(row[1]) for row in rows)
    if sum(map(has_data, rows)) > len(lines) / 3:
        return False
    labels = [line[0] for line in lines if not line[0].first]
    flowing = sum(_is_sentence(above) and below.text[0].islower() for above, below in pairwise(labels))
    return flowing > max(2, len(labels) / 3) or sum(map(is_title, lines)) > len(lines) / 2


def _is_sentence(cell: Cell) -> bool:
    return cell.text.count(" ") > 3 or len(UNSPACED.findall(cell.text)) > 12


def _header_depth(lines: list[Row], across: list[Rule], full_rules: list[Rule], frame: Run) -> tuple[int, bool]:
    """Return how many lines name the columns, and whether that is a guess. They end at the first full-width line."""
    for depth in range(1, min(len(lines), 7)):
        if not is_ruled_between(lines[depth - 1][0].run, lines[depth][0].run, full_rules):
            continue
        header, following = lines[:depth], lines[depth]
        if all(len(line) < 2 for line in header):
            continue
        if sum(has_data(line) and not line[0].first for line in header) > 1:
            break
        names_parts = len(following) > max(map(len, header)) and not has_data(following) and depth + 2 < len(lines)
        if not names_parts:
            return depth, len(full_rules) > len(lines) / 2 and not any(map(has_data, lines[depth:]))
    return header_depth(lines, across, frame)


def _is_repeated(row: Row) -> bool:
    return len(row) > 1 or row[0].last > row[0].first


def _is_doubtful(full_rows: list[Row], header: list[list[str]]) -> bool:
    straddling = sum(map(has_merged_cell, full_rows))
    return len(header) > 3 or straddling > max(1, 0.25 * len(full_rows))
