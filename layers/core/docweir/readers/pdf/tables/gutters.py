"""Find a table's columns from the blank space that runs down between its cells, and place phrases in them."""

import math
from bisect import bisect
from itertools import chain, pairwise
from typing import NamedTuple

from docweir.readers.pdf.geometry import Run, by_left, join
from docweir.readers.pdf.tables.cells import Cell, Row, is_figure

Column = list[float]  # left and right

_EXACT = 0.05  # points


class _Strip(NamedTuple):
    """A vertical strip of the table in which no phrase starts or ends."""

    left: float
    right: float
    covered: int  # by this many lines


def find_columns(lines: list[list[Run]], walls: list[float]) -> list[Column]:
    """Return the left and right edge of each column, given each line's phrases and the x of each vertical line.

    A few phrases may span several columns.
    """
    rows = [line for line in lines if len(line) > 1]
    if not rows:
        return []
    gutters = _gutters(rows, walls)
    # A phrase that is alone in its line may be a title over all columns, or a label that makes a column of its own.
    middles = [(gutter.left + gutter.right) / 2 for gutter in gutters]
    labels = [line for line in lines if len(line) == 1 and not line[0].is_crossed_by(middles)]
    left = min(line[0].left for line in rows)
    gutters = _gutters(rows + [line for line in labels if line[0].right < left], walls)
    edges = [min(line[0].left for line in rows + labels)]
    for gutter in gutters:
        edges += gutter.left, gutter.right
    edges.append(max(line[-1].right for line in rows + labels))
    return [[left, right] for left, right in zip(edges[::2], edges[1::2], strict=True)]


def _gutters(lines: list[list[Run]], walls: list[float]) -> list[_Strip]:
    """Return the gaps between the columns.

    A gap is a vertical strip that is emptier than its neighbours, and that separates more lines than cross it.
    """
    strips = _strips(lines)
    gutters: list[_Strip] = []
    for before, strip, after in zip(strips, strips[1:], strips[2:], strict=False):
        if not before.covered > strip.covered < after.covered:
            continue
        x = (strip.left + strip.right) / 2
        parted = sum(line[0].left < x < line[-1].right for line in lines) - strip.covered
        has_wall = any(strip.left <= wall <= strip.right for wall in walls)
        if not has_wall and (parted < 1.5 * strip.covered or _is_inside_walled_column(x, lines, walls)):
            continue
        if gutters and not _has_own_phrases(gutters[-1], strip, lines):
            gutters[-1] = min(gutters[-1], strip, key=lambda each: each.covered)
        else:
            gutters.append(strip)
    return gutters


def _is_inside_walled_column(x: float, lines: list[list[Run]], walls: list[float]) -> bool:
    """Return whether the gap at `x` lies inside one drawn column, between values that are aligned in different ways.

    `walls` has the x positions of the vertical lines.
    """
    left = max((wall for wall in walls if wall < x), default=None)
    if left is None:
        return False
    right = min((wall for wall in walls if wall > x), default=math.inf)
    before = {index for index, line in enumerate(lines) if _has_phrase_between(line, left, x)}
    after = {index for index, line in enumerate(lines) if _has_phrase_between(line, x, right)}
    return bool(before and after) and len(before & after) < 0.3 * len(before | after)


def _has_phrase_between(line: list[Run], left: float, right: float) -> bool:
    return any(left < phrase.x < right for phrase in line)


def _has_own_phrases(gutter: _Strip, next_gutter: _Strip, lines: list[list[Run]]) -> bool:
    """Check that some phrase lies wholly between two gutters. If none does, they are parts of one gutter."""
    return any(gutter.left < phrase.left and phrase.right < next_gutter.right for phrase in chain.from_iterable(lines))


def _strips(lines: list[list[Run]]) -> list[_Strip]:
    """Cut the table into strips at every edge of a phrase, from left to right."""
    changes: dict[float, int] = {}
    for line in lines:
        for phrase in line:
            changes[phrase.left] = changes.get(phrase.left, 0) + 1
            changes[phrase.right] = changes.get(phrase.right, 0) - 1
    strips = []
    covered = 0
    for left, right in pairwise(sorted(x for x, change in changes.items() if change)):
        covered += changes[left]
        strips.append(_Strip(left, right, covered))
    return strips


def split_at_shared_starts(lines: list[list[Run]]) -> list[list[Run]]:
    """Cut each phrase at a word that starts exactly where the cells of other rows start.

    The cell before it is full, or its text was cut off.
    """
    cells = sorted((phrase for line in lines for phrase in line[1:] if not phrase.mono), key=by_left)
    aligned = {round(cell.left): cell for cell, other in pairwise(cells) if other.left - cell.left < _EXACT}
    return [[cell for phrase in line for cell in _split_under(phrase, aligned)] for line in lines]


def _split_under(phrase: Run, aligned: dict[int, Run]) -> list[Run]:
    """Cut a phrase at each word that lines up with a cell of its own kind. `aligned` has them by left edge."""
    groups = [list(phrase.parts[:1])]
    for before, word in pairwise(phrase.parts):
        cell = aligned.get(round(word.left))
        is_in_line = cell and abs(cell.left - word.left) < _EXACT and is_figure(cell.text) == is_figure(word.text)
        if is_in_line and before.text[-1].isalnum():  # a sign such as "$" stays with its number
            groups.append([])
        groups[-1].append(word)
    return [join(group) for group in groups] if len(groups) > 1 else [phrase]


def is_wider_than_a_space(before: Run, word: Run) -> bool:
    """Check whether the gap between two words is wider than an ordinary space."""
    return word.left - before.right > 0.36 * word.height and not word.mono


def edges_between(columns: list[Column]) -> list[float]:
    """Return the middle of each gap between two columns."""
    return [(column[1] + following[0]) / 2 for column, following in pairwise(columns)]


def place(line: list[Run], columns: list[Column]) -> Row:
    """Return a line's phrases as a row of cells, each with the columns that it overlaps."""
    if len(line) > 1 or line[0].mono:
        line = list(chain.from_iterable(_split_at_gutters(phrase, columns) for phrase in line))
    row: Row = []
    for phrase in line:
        hit = _overlapped(phrase, columns) or [bisect(edges_between(columns), phrase.x)]
        first, last = hit[0], hit[-1]
        if row and row[-1].first == first:
            row[-1] = Cell(first, last, f"{row[-1].text} {phrase.text}", join([row[-1].run, phrase]))
            continue
        if row and row[-1].last >= first:
            row[-1].last = max(first - 1, row[-1].first)
        row.append(Cell(first, last, phrase.text, phrase))
    return row


def _overlapped(phrase: Run, columns: list[Column]) -> list[int]:
    return [index for index, (left, right) in enumerate(columns) if left < phrase.right and phrase.left < right]


def _split_at_gutters(phrase: Run, columns: list[Column]) -> list[Run]:
    """Cut a phrase that is really several cells. Cells can stand almost as close as words do."""
    if len(phrase.parts) < 2 or len(_overlapped(phrase, columns)) < 2:
        return [phrase]
    groups = [[phrase.parts[0]]]
    for before, word in pairwise(phrase.parts):
        is_wide = is_wider_than_a_space(before, word)
        may_part = is_wide or (is_figure(word.text) and is_figure(before.text))
        if may_part and any(_is_gutter_between(before, word, *pair) for pair in pairwise(columns)):
            groups.append([])
        groups[-1].append(word)
    return [join(group) for group in groups] if len(groups) > 1 else [phrase]


def _is_gutter_between(before: Run, word: Run, column: Column, following: Column) -> bool:
    ends_in_column = column[0] < before.right < sum(following) / 2 and before.x < following[0]
    return ends_in_column and word.left > column[1] - 2 and word.right > following[0]
