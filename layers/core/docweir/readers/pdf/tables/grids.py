"""Find and read the tables whose cells are drawn."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from docweir.readers.pdf.geometry import Page, Rule, Run, is_near, lines_of, pieces, wrap
from docweir.readers.pdf.tables.aligned import aligned_table
from docweir.readers.pdf.tables.cells import (
    Cell,
    Row,
    Table,
    count_figures,
    has_data,
    is_bold,
    is_figure,
    merge_lines,
    phrases,
    spread,
)

_REACH = 3.5  # how far a rule may stop short of one that it meets, in points
_SMALLEST_CELL = 5  # points


class Grid(NamedTuple):
    """Horizontal and vertical lines that touch each other, and may draw the cells of a table."""

    across: list[Rule]
    down: list[Rule]  # its walls

    @property
    def box(self) -> Run:
        left, right = min(rule.start for rule in self.across), max(rule.end for rule in self.across)
        return Run(left, min(wall.start for wall in self.down), right, max(wall.end for wall in self.down))


@dataclass(slots=True)
class _Space:
    """One drawn cell. It spans the columns `first` to `last`, in one band: the area between two horizontal lines."""

    first: int
    last: int
    band: int
    lines: list[Run]

    def cell(self) -> Cell:
        return Cell(self.first, self.last, reduce(wrap, (line.text for line in self.lines)), self.lines[0])


def find_grids(page: Page) -> list[Grid]:
    """Return the sets of drawn lines that touch each other, shortest first, since a frame may surround a table."""
    levels = [rule.at for rule in page.across]
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for wall in page.down:
        near = page.across[bisect(levels, wall.start - _REACH) : bisect(levels, wall.end + _REACH)]
        across = {rule for rule in near if rule.start - _REACH < wall.at < rule.end + _REACH}
        if not across:
            continue
        down = [wall]
        for touching in [group for group in groups if not across.isdisjoint(group[0])]:
            groups.remove(touching)
            across |= touching[0]
            down += touching[1]
        groups.append((across, down))
    grids = [Grid(sorted(across), sorted(down)) for across, down in groups if len(across) > 1]
    return sorted(grids, key=lambda grid: grid.across[-1].at - grid.across[0].at)


def read_grid(grid: Grid, runs: list[Run], must_be_complete: bool) -> Table | None:
    """Return the grid's table, or None if it holds none.

    With `must_be_complete`, also None if some lines are not drawn.
    """
    box = grid.box
    xs, ys = _edges(grid.down, box.left, box.right), _band_edges(grid)
    if len(xs) < 3:
        return None
    words: dict[int, list[Run]] = defaultdict(list)
    for run in runs:
        words[bisect(ys, run.y) - 1] += run.words()
    middles = [(top + bottom) / 2 for top, bottom in pairwise(ys)]
    bands = [_spaces(band, words[band], xs, y, grid.down) for band, y in enumerate(middles)]

    # A title or a note inside the frame is prose.
    divided = [band for band, spaces in enumerate(bands) if len(spaces) > 1]
    if not divided:
        return None
    start, stop = divided[0], divided[-1] + 1
    box = Run(box.left, ys[start], box.right, ys[stop])
    bands = bands[start:stop]
    filled = _filled(chain.from_iterable(bands))
    if len({space.first for space in filled}) < 2 or len(filled) < 0.2 * sum(map(len, bands)):
        return None
    if len(bands) < 3 and max(len(space.lines) for space in filled) > 12 and not _has_many_figures(filled):
        return None  # columns of prose in a frame
    lacks_walls = _lacks_walls(filled)
    if must_be_complete and (lacks_walls or any(map(_holds_several_rows, bands))):
        return None
    table = aligned_table(lines_of(filter(box.holds, runs)), grid.across, grid.down) if lacks_walls else None
    if table:
        table.box = box
        return table
    _merge_downwards(bands, xs, ys, grid.across)
    return _table(box, bands, xs)


def _edges(rules: list[Rule], low: float, high: float) -> list[float]:
    return [low, *sorted({rule.at for rule in rules if low + _SMALLEST_CELL < rule.at < high - _SMALLEST_CELL}), high]


def _band_edges(grid: Grid) -> list[float]:
    """Return the y positions between the rows: each horizontal line, and wherever many vertical ones start."""
    ruled = _edges(grid.across, grid.box.top, grid.box.bottom)
    wall_starts = Counter(round(wall.start) for wall in grid.down)
    unruled = [y for y, count in wall_starts.items() if count > 2 and not is_near(y, ruled, _SMALLEST_CELL)]
    return sorted({*ruled, *unruled})


def _spaces(band: int, words: list[Run], xs: list[float], y: float, down: list[Rule]) -> list[_Space]:
    """Divide the words of one row of the grid among its drawn cells.

    `band` is the row's index, and `y` is its middle. `xs` has the columns' edges, and `down` has the vertical lines.
    """
    walls = {wall.at for wall in down if wall.start < y < wall.end}
    column_count = len(xs) - 1
    cuts = [0, *(column for column in range(1, column_count) if xs[column] in walls), column_count]
    spaces = []
    for first, stop in pairwise(cuts):
        low = xs[first] if first else float("-inf")
        high = xs[stop] if stop < column_count else float("inf")
        lines = lines_of(word for word in words if low <= word.x < high)
        spaces += _unwalled_columns(band, lines, xs, first, stop) or [_Space(first, stop - 1, band, lines)]
    return spaces


def _unwalled_columns(band: int, lines: list[Run], xs: list[float], first: int, stop: int) -> list[_Space]:
    """Return one cell for each column from `first` up to `stop`, if the text keeps to these columns without lines.

    Otherwise return [], because it is one merged cell. `xs` has the columns' edges.
    """
    if stop - first < 2:
        return []
    parts = list(chain.from_iterable(phrases(line.words()) for line in lines))
    inner_edges = xs[first + 1 : stop]
    is_crossed = any(part.is_crossed_by(inner_edges, margin=2) for part in parts)
    if len(parts) <= len(lines) or is_crossed:
        return []
    spaces = []
    for offset, column in enumerate(range(first, stop)):
        own = [part for part in parts if bisect(inner_edges, part.x) == offset]
        spaces.append(_Space(column, column, band, lines_of(own)))
    return spaces


def _filled(spaces: Iterable[_Space]) -> list[_Space]:
    return [space for space in spaces if space.lines]


def _has_new_space(band: list[_Space], above: list[_Space]) -> bool:
    return any(space not in above for space in band)


def _all_lines(spaces: list[_Space]) -> list[Run]:
    return list(chain.from_iterable(space.lines for space in spaces))


def _has_many_figures(spaces: list[_Space]) -> bool:
    lines = _all_lines(spaces)
    return 4 * count_figures(lines) > len(lines)


def _lacks_walls(spaces: list[_Space]) -> bool:
    """Return whether some drawn column holds several columns of numbers, so that the grid lacks vertical lines."""
    for _, group in groupby(sorted(spaces, key=lambda space: space.first), lambda space: space.first):
        lines = _all_lines(list(group))
        cut = [phrases(line.parts) for line in lines if len(line.parts) > 1]
        ends = [parts[-1].text for parts in cut if len(parts) > 1]
        figures = sum(is_figure(text) or (text[0].isdigit() and len(text) < 25) for text in ends)
        if figures > max(1, 0.45 * len(lines)):
            return True
    return False


def _holds_several_rows(band: list[_Space]) -> bool:
    """Return whether one drawn row holds several: numbers above each other, beside another cell of several lines."""
    has_stacked_figures = any(count_figures(space.lines) > 1 for space in band)
    return has_stacked_figures and sum(len(space.lines) > 1 for space in band) > 1


def _merge_downwards(bands: list[list[_Space]], xs: list[float], ys: list[float], across: list[Rule]) -> None:
    """Merge the cells that have no line between them and the cell above, in place.

    The same `_Space` then stands in each row that it covers. `xs` and `ys` have the edges of the columns and the rows.
    """
    for depth, (above, below) in enumerate(pairwise(bands)):
        floors = [rule for rule in across if rule.at == ys[below[0].band]]
        uppers = {(space.first, space.last): space for space in above}
        for index, space in enumerate(below):
            upper = uppers.get((space.first, space.last))
            x = (xs[space.first] + xs[space.last + 1]) / 2
            is_ruled = any(rule.start < x < rule.end for rule in floors)
            if upper and not is_ruled and not _starts_new_cell(upper, space, is_in_body=depth > 1):
                upper.lines += space.lines
                below[index] = upper


def _starts_new_cell(upper: _Space, lower: _Space, is_in_body: bool) -> bool:
    if not upper.lines or not lower.lines:
        return False
    last, first = upper.lines[-1], lower.lines[0]
    if is_figure(last.text) and is_figure(first.text):
        return True
    is_far = first.top - last.bottom > 0.6 * first.height
    return is_far or (is_in_body and (first.text[0].isupper() or is_figure(first.text)))


def _table(box: Run, all_bands: list[list[_Space]], xs: list[float]) -> Table | None:
    """Return a table of the grid's cells, given row by row, or None if they hold too little.

    `xs` has the column edges.
    """
    filled = list(map(_filled, all_bands))
    # A band that only continues merged cells is no row.
    bands = [band for above, band in pairwise([[], *filled]) if _has_new_space(band, above)]
    if not bands:
        return None
    rows: list[Row] = []
    header_rows = 1
    for depth, band in enumerate(bands):
        lines = _lines_of_band(band)
        if _has_row_on_each_line(band, lines, depth, len(bands), xs):
            rows += merge_lines(lines, ())
        else:
            rows.append([space.cell() for space in band])
        if depth == header_rows < min(4, len(bands) - 1) and _subdivides(bands[depth - 1], band):
            header_rows += 1
    if len(rows) < 2 and len(rows[0]) < 3:
        return None
    if has_data(rows[0]) and not rows[0][0].first and not is_bold(rows[0]):
        header_rows = 0
    used_columns = sorted({cell.first for cell in chain.from_iterable(rows)})
    texts = []
    for index, row in enumerate(rows):
        cells = spread(row, len(xs) - 1, repeat=index < header_rows or len(row) > 1)
        texts.append([cells[column] for column in used_columns])
    is_guess = not is_bold(rows[0]) and not any(map(has_data, rows[1:]))
    merged = [space for space in chain.from_iterable(bands) if space.last > space.first]
    has_fused_cells = any(len(pieces(line)) > 2 for line in _all_lines(merged))
    edges = [xs[column] for column in used_columns[1:]]
    return Table(box, texts, header_rows, edges, is_guess, doubtful=has_fused_cells)


def _has_row_on_each_line(band: list[_Space], lines: list[Row], depth: int, band_count: int, xs: list[float]) -> bool:
    """Return whether one drawn row holds several rows of text, with no lines between them.

    `depth` is the drawn row's index among `band_count` rows. `xs` has the columns' edges.
    """
    if len(lines) < 2 or any(space.band != band[0].band for space in band):
        return False
    labelled = [line for line in lines if len(line) > 1 and not line[0].first]
    if sum(map(has_data, labelled)) > (1 if depth else 2):
        return True
    if depth and ((band_count < 4 and len(labelled) > 3) or _lists_labels(band[0], lines, xs)):
        return True
    spaced = 0
    for above, line in pairwise(lines):
        is_after_gap = line[0].run.top - above[0].run.bottom > 0.7 * line[0].run.height
        spaced += is_after_gap and len(line) > 1 and not line[0].first
    return spaced > 1


def _lists_labels(labels: _Space, lines: list[Row], xs: list[float]) -> bool:
    """Check whether each line has a label of its own, too short to have been wrapped."""
    if len(lines) != len(labels.lines) or any(len(line) < 2 for line in lines):
        return False
    room = xs[labels.last + 1] - xs[labels.first]
    return all(above.width + line.words()[0].width + 2 * above.height < room for above, line in pairwise(labels.lines))


def _lines_of_band(band: list[_Space]) -> list[Row]:
    """Return the lines of text in one drawn row, each with its cells from all the columns."""
    cells = {}
    for space in band:
        for line in space.lines:
            stand_in = Run(line.left, line.top, line.right, line.bottom, "x")  # so that joining keeps each line whole
            text = " ".join(phrase.text for phrase in phrases(line.words())) or line.text
            cells[stand_in] = Cell(space.first, space.last, text, line)
    rows = []
    for line in lines_of(cells):
        rows.append([cells[part] for part in line.parts or [line]])
    return rows


def _subdivides(above: list[_Space], below: list[_Space]) -> bool:
    """Return whether the row `below` has several cells under one merged cell of the row `above`."""
    for upper in above:
        parts = [space for space in below if upper.first <= space.first <= upper.last]
        if len(parts) > 1:
            return True
    return False
