"""Find the regions that a table's drawn lines (rules) mark out, before the page is cut into columns.

Many tables have no grid, only a rule above, a rule below and one under the header. Rules of one length that stand above
each other are a frame, unless prose or empty space lies between them.
"""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from docweir.readers.pdf.geometry import CAPTION, Page, Rule, Run, bounds, is_near, lines_of, pieces
from docweir.readers.pdf.tables.cells import count_figures, is_figure

_SAME_END = 3  # points by which the ends of two rules of one frame may differ
_SHORTEST = 40  # points
_NARROWEST_COLUMN = 40  # points
_TALLEST_HEADER = 60  # points
_SHORTEST_WALL = 25  # points
_LONGEST_HEADER = 4  # lines


def find_frames(page: Page) -> list[Run]:
    """Return the boxes that may hold a table, the widest first."""
    frames: list[Run] = []
    for stack in _stacks([rule for rule in page.across if rule.end - rule.start > _SHORTEST]):
        if len(stack) > 1 or _is_crossed(stack[0], page):
            frames += _frames_of_stack(stack, page)
    frames += _frames_of_walls(page)
    frames.sort(key=lambda frame: -frame.width)
    return [frame for frame in frames if not _has_rows_outside(frame, frames, page)]


def _stacks(rules: list[Rule]) -> list[list[Rule]]:
    """Group the horizontal lines that have the same left and right ends."""
    stacks: list[list[Rule]] = []
    for rule in rules:
        for stack in stacks:
            if abs(stack[0].start - rule.start) < _SAME_END and abs(stack[0].end - rule.end) < _SAME_END:
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    return stacks


def _walls_through(rule: Rule, page: Page) -> list[Rule]:
    walls = [wall for wall in page.down if rule.start - _SAME_END < wall.at < rule.end + _SAME_END]
    return [wall for wall in walls if wall.start - _SAME_END < rule.at < wall.end + _SAME_END]


def _is_crossed(rule: Rule, page: Page) -> bool:
    return any(rule.start + 5 < wall.at < rule.end - 5 for wall in _walls_through(rule, page))


def _frames_of_stack(stack: list[Rule], page: Page) -> Iterator[Run]:
    """Yield a box for each area that holds a table's rows, between these horizontal lines of equal length."""
    left, right = stack[0].start, stack[0].end
    runs = [run for run in page.runs if run.left < right - 1 and left + 1 < run.right]
    bands = [Run(left, top, right, bottom) for top, bottom in pairwise(_levels(stack, page))]
    lines = {band: _lines_in(band, runs) for band in bands}
    for is_table, group in groupby(bands, lambda band: _is_part_of_table(band, lines[band], page)):
        own = list(group)
        for end in (0, -1):
            while own and _is_title_or_note(own[end], lines[own[end]]):
                own.pop(end)
        if not is_table or not own:
            continue
        frame = bounds(own)
        # The rules under a page's header and above its footer are no frame.
        if frame.height < 0.6 * page.height or len(lines[own[0]]) <= _LONGEST_HEADER:
            _fit_to_rows(frame, runs, page.across)
            if not _goes_on(frame, runs, stack):
                yield frame


def _lines_in(band: Run, runs: list[Run]) -> list[Run]:
    return lines_of(run for run in runs if band.top < run.y < band.bottom)


def _levels(stack: list[Rule], page: Page) -> list[float]:
    """Return the y of each horizontal line, and of the ends of vertical lines that reach past the outer ones."""
    levels = [rule.at for rule in stack]
    for wall in _walls_through(stack[0], page) + _walls_through(stack[-1], page):
        for end in (wall.start, wall.end):
            is_outside = not stack[0].at < end < stack[-1].at
            if is_outside and all(abs(end - level) > 5 for level in levels):
                levels.append(end)
    return sorted(levels)


def _is_title_or_note(band: Run, lines: list[Run]) -> bool:
    """Return whether the top or bottom area of a frame is empty, or is a title or a note outside the table.

    A short, centred title over the columns stays in its table.
    """
    if any(len(pieces(line, 0.6)) > 1 for line in lines):
        return False
    return not lines or any(abs(line.x - band.x) > 0.25 * band.width or len(line.text) > 50 for line in lines)


def _is_part_of_table(band: Run, lines: list[Run], page: Page) -> bool:
    """Return whether the area between two horizontal lines holds a table's rows, and not prose or empty space."""
    walls = [wall for wall in page.down if band.left < wall.at < band.right]
    is_walled = any(wall.start < band.top + 6 and band.bottom - 6 < wall.end for wall in walls)
    if not lines:
        return band.height < 6 or is_walled
    if any(line.left < band.left - 4 or line.right > band.right + line.height for line in lines):
        return False
    if is_walled:
        return True
    height = max(line.height for line in lines)
    gaps = [below.top - above.bottom for above, below in pairwise(lines)]
    padding = max(lines[0].top - band.top, band.bottom - lines[-1].bottom)
    if padding > 2.2 * height or max(gaps, default=0) > 2.5 * height:
        return False
    if sum(len(pieces(line)) > 2 for line in lines) > 0.6 * len(lines):
        return True
    whole = [line for line in lines if len(pieces(line)) == 1]
    if any(CAPTION.match(line.text) for line in whole):
        return False
    if len(whole) == len(lines) and (padding > 1.1 * height or lines[-1].text.endswith(".")):
        return False
    prose = [line for line in whole if line.left < band.left + 2 * height and line.width > 0.8 * band.width]
    return len(prose) < 2


def _fit_to_rows(frame: Run, runs: list[Run], rules: list[Rule]) -> None:
    """Resize `frame` in place, to leave out a title, and to include a header above it and further rows below it."""
    inside = lines_of(run for run in runs if frame.holds(run))
    if not inside:
        return
    usual_size = median(line.size for line in inside)
    for line in inside[:-1]:
        if len(pieces(line)) > 1 or not (_is_unit(line) or line.size > 1.15 * usual_size):
            break
        frame.top = line.y + 0.1 * line.height  # the title and the unit are no part of the header
    cells = max((pieces(line, 0.6) for line in inside), key=len)
    gutters = [(before.right + after.left) / 2 for before, after in pairwise(cells)]
    # A line beyond another rule belongs to another table.
    levels = [rule.at for rule in rules if rule.start < frame.x < rule.end]
    ceiling = max([frame.top - _TALLEST_HEADER, *(level for level in levels if level < frame.top - 1)])
    floor = min([math.inf, *(level for level in levels if level > frame.bottom + 1)])
    above = lines_of(run for run in runs if ceiling < run.y < frame.top)
    for line in reversed(above[-2:]):
        if line.y > inside[0].y - 1 or not _is_header(line, gutters, frame):
            break
        frame.top = line.top - 0.1
    for line in lines_of(run for run in runs if frame.bottom < run.y < floor):
        if not _is_row(line, line.top - frame.bottom, gutters, frame):
            break
        frame.bottom = line.bottom + 0.1


def _is_header(line: Run, gutters: list[float], frame: Run) -> bool:
    """Check a line above the frame for column names, or for one heading close over the values."""
    gap = frame.top - line.bottom
    if _is_row(line, gap, gutters, frame):
        return True
    is_over_values = bool(gutters) and line.left > gutters[0] and line.right < frame.right + 4
    return is_over_values and gap < line.height / 2 and not _is_unit(line) and not CAPTION.match(line.text)


def _is_unit(line: Run) -> bool:
    """Check for a line such as "(in millions)"."""
    return line.text[0] in "[(" and line.text[-1] in ")]"


def _goes_on(frame: Run, runs: list[Run], stack: list[Rule]) -> bool:
    """Return whether rows of numbers lie just above or below the frame.

    The frame is then only a part of a table, which is found later by its alignment.
    """
    inside = [run for run in runs if frame.holds(run)]
    is_only_names = count_figures(inside) < len(inside) / 8
    reach = (5 if is_only_names else 2.2) * median([run.height for run in inside] or [0])
    ceiling = max([frame.top - reach, *(rule.at for rule in stack if rule.at < frame.top - 1)])
    floor = min([frame.bottom + reach, *(rule.at for rule in stack if rule.at > frame.bottom + 1)])
    near = [run for run in runs if ceiling < run.y < frame.top or frame.bottom < run.y < floor]
    return any(count_figures(pieces(line)) > 1 for line in lines_of(near))


def _is_row(line: Run, gap: float, gutters: list[float], frame: Run) -> bool:
    cells = pieces(line, 0.8)
    if gap > 1.3 * line.height or len(cells) < max(2, len(gutters) / 2) or CAPTION.match(line.text):
        return False
    crossings = sum(cell.is_crossed_by(gutters) for cell in cells)
    return crossings <= len(cells) / 3 and line.left > frame.left - 4 and line.right < frame.right + 4


def _frames_of_walls(page: Page) -> Iterator[Run]:
    """Yield a box for each table that has lines between its columns and none between its rows."""
    tall = [wall for wall in page.down if wall.end - wall.start > _SHORTEST_WALL]
    tall.sort(key=lambda wall: (round(wall.start), wall.at))
    for top, group in groupby(tall, lambda wall: round(wall.start)):
        walls = list(group)
        left, right, bottom = walls[0].at, walls[-1].at, max(wall.end for wall in walls)
        if len(walls) < 2:
            continue
        if any(top - 4 < rule.at < bottom + 4 and rule.start < right and left < rule.end for rule in page.across):
            continue
        # The first and the last column lie outside the walls.
        reach = 1.5 * max(after.at - before.at for before, after in pairwise(walls))
        level = [run for run in page.runs if top < run.y < bottom]
        runs = [run for run in level if left - reach < run.left and run.right < right + reach]
        if runs and all(run.text.count(" ") < 4 for run in runs):
            yield Run(bounds(runs).left - 1, top, bounds(runs).right + 1, bottom)


def _has_rows_outside(frame: Run, frames: list[Run], page: Page) -> bool:
    """Return whether the rows continue beside the frame, as when only a table's numbers are underlined."""
    level = [run for run in page.runs if frame.top < run.y < frame.bottom]
    inside = [run for run in level if frame.holds(run)]
    figures = [run for run in inside if is_figure(run.text)]
    rows = {round(run.y, 1) for run in (figures if len(figures) > 2 else inside)}
    # A table beside this one has labels and a frame of its own.
    beside = [other for other in frames if other.left > frame.right or other.right < frame.left]
    tables = [other for other in beside if _has_several_columns(other, level)]
    outside = level
    for box in (frame, *tables):
        outside = [run for run in outside if not box.holds(run)]
    outside_levels = [run.y for run in outside]
    has_labels = any(run.left < frame.left + 20 and sum(map(str.isalpha, run.text)) > 2 for run in _body(inside))
    slack = 0.6 if has_labels else 2
    continued = [row for row in rows if is_near(row, outside_levels, slack)]
    return len(continued) > (0.7 if len(figures) > 2 else 0.4) * len(rows)


def _has_several_columns(frame: Run, runs: list[Run]) -> bool:
    starts = {round(run.left / _NARROWEST_COLUMN) for run in runs if frame.holds(run)}
    return len(starts) > 1


def _body(runs: list[Run]) -> list[Run]:
    """Return the runs that are at the same height as a number, or all of them if there is no number."""
    levels = {round(run.y / 4) for run in runs if is_figure(run.text)}
    return [run for run in runs if round(run.y / 4) in levels] or runs
