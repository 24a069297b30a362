"""Find tables of wrapped text with a line under each row and none between the columns. They look like prose."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from docweir.readers.pdf.geometry import CLAUSE, Page, Rule, Run, by_left, lines_of
from docweir.readers.pdf.tables.cells import is_figure
from docweir.readers.pdf.tables.grids import Grid

_MOST_LINES = 12  # in one row


class _Band(NamedTuple):
    """The lines between two rules."""

    top: Rule
    floor: Rule
    lines: list[Run]


def implied_grids(page: Page) -> Iterator[Grid]:
    """Yield a grid for each table that has only horizontal lines, with a vertical line added between its columns."""
    stacks: dict[tuple[int, int], list[Rule]] = defaultdict(list)
    for rule in page.across:
        if not any(wall.start - 3 < rule.at < wall.end + 3 and rule.start < wall.at < rule.end for wall in page.down):
            stacks[round(rule.start / 4), round(rule.end / 4)].append(rule)
    for stack in stacks.values():
        if len(stack) > 2:
            yield from _grids_of_stack(stack, page)


def _grids_of_stack(stack: list[Rule], page: Page) -> Iterator[Grid]:
    """Yield a grid for each area between these horizontal lines whose rows have wrapped text in common columns."""
    _, left, right = stack[0]
    runs = [run for run in page.runs if left < run.x < right]
    bands = []
    for top, floor in pairwise(stack):
        bands.append(_Band(top, floor, lines_of(run for run in runs if top.at < run.y < floor.at)))
    for are_rows, group in groupby(bands, _may_be_row):
        rows = list(group)
        lines = list(chain.from_iterable(row.lines for row in rows))
        if not are_rows or len(rows) < 2 or not _have_wrapped_text(rows, _gutters(lines)):
            continue
        first_rule = rows[0].top.at
        first_row = _first_row(lines_of(run for run in runs if run.y < first_rule), first_rule, lines)
        top_edge = first_row[-1].top - 1 if first_row else first_rule
        across = sorted({Rule(top_edge, left, right), rows[0].top, *(row.floor for row in rows)})
        walls = [Rule(x, top_edge, rows[-1].floor.at) for x in (left, *_gutters(lines + first_row), right)]
        yield Grid(across, walls)


def _may_be_row(band: _Band) -> bool:
    return len(band.lines) <= _MOST_LINES and bool(_gutters(band.lines))


def _gutters(lines: list[Run]) -> list[float]:
    """Return the middle of each gap that runs through all of these lines."""
    words = sorted(chain.from_iterable(line.words() for line in lines), key=by_left)
    gutters = []
    reach = words[0].right if words else 0
    for word in words:
        if word.left - reach > 0.4 * word.height:
            gutters.append((reach + word.left) / 2)
        reach = max(reach, word.right)
    return gutters


def _have_wrapped_text(rows: list[_Band], gutters: list[float]) -> bool:
    """Return whether each area between two horizontal lines is one row, and several of the rows have wrapped text.

    `gutters` has the x positions of the gaps between the columns.
    """
    header = rows[0].lines
    if not gutters or (len(header) > 1 and len(_gutters(header)) > len(gutters)):
        return False
    if len(gutters) == 1 and all(CLAUSE.fullmatch(row.lines[0].words()[0].text) for row in rows):
        return False  # numbered clauses
    wrapped = 0
    for row in rows:
        last_words = [line.words()[-1].text for line in row.lines if line.right > gutters[-1]]
        if sum(map(is_figure, last_words)) > 1:
            return False
        wrapped += any(line.text[0].islower() for line in row.lines[1:])
    return wrapped >= max(2, len(rows) / 5)


def _first_row(above: list[Run], first_rule: float, lines: list[Run]) -> list[Run]:
    """Return the text lines, from the bottom up, of a first row that has no drawn line over it, or [].

    `first_rule` is the y of the top drawn line. `above` has the text above it, and `lines` the table's text below it.
    """
    row: list[Run] = []
    for line in reversed(above[-_MOST_LINES:]):
        is_near = row[-1].top - line.bottom < 0.5 * line.height if row else first_rule - line.bottom < line.height
        if not is_near or len(_gutters([*lines, *row, line])) != len(_gutters(lines)):
            break
        row.append(line)
    return row if _gutters(row) else []
