"""What all kinds of table share: cutting a line into cells, and making rows of lines."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from docweir.readers.pdf.geometry import BULLET, LEADER, Rule, Run, join, wrap

_FIGURE = re.compile(
    r"[-−–+±<>≤≥~∼≈△▲↑↓√$€£¥(\[ ]*[.,]?\d"  # signs and the first digit
    r"(?:[-−–+\d.,%()\[\]/:*∗†‡±×↑↓°⁰¹²³⁴-⁹⁺⁻⁽⁾₀-₉^_ ]|[eE][-−+]?\d)*(?:[a-zA-Z]|[kMGmµ]?(?:Hz|[WVABgms]))?\)?"
    r"|[$€£¥ ]*[-−–—†‡*#]{1,3}|n/?a|N/?A|[✓✔✗✘×]"  # what stands in place of a figure
)
_YEARS = re.compile(r"\(?(?:19|20)\d\d(?:[-–/]\d{2,4})?\)?(?: ?\(?\d\)?|[⁰¹²³⁴-⁹⁽⁾ ]+)?")
_OPENER = re.compile(rf"[$€£¥(]|US\$|(?![-–—*✓●]){BULLET}")
_CLOSER = re.compile(r"\)?%\)?|\)")
_TYPED_RULE = re.compile(r"[-_=]{5,}|\.{2,}")
_UNFINISHED = re.compile(r"(?:[,&/-]|\b(?:and|or|of|for|the|in|to|by|with|from|on))$")
_AXIS_TICK = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass(slots=True)
class Cell:
    """Some text in one or more columns of a table."""

    first: int  # its first column
    last: int
    text: str
    run: Run  # its latest line
    top: float = 0  # of its first line, once it is a part of a row


Row = list[Cell]


@dataclass(slots=True)
class Table:
    """A table that has been read: its place on the page, and its rows of text."""

    box: Run
    rows: list[list[str]]
    header_rows: int
    edges: list[float]  # between the columns
    header_is_guess: bool = False
    doubtful: bool = False


def is_figure(text: str) -> bool:
    """Check for a number with any sign or unit, or for what stands in place of one, such as a dash."""
    return bool(_FIGURE.fullmatch(text))


def count_figures(runs: Iterable[Run]) -> int:
    """Count the runs that are numbers, as `is_figure` defines them."""
    return sum(is_figure(run.text) for run in runs)


def has_merged_cell(row: Row) -> bool:
    """Check for a cell that lies over several columns."""
    return any(cell.last > cell.first for cell in row)


def has_data(row: Row) -> bool:
    """Return whether at least a third of the cells after the row's label are numbers. Years do not count."""
    values = [cell.text for cell in row if cell.first]
    figures = sum(is_figure(text) and not _YEARS.fullmatch(text) for text in values)
    return figures > 0 and 3 * figures >= len(values)


def is_bold(row: Row) -> bool:
    """Check whether every cell of a row is bold."""
    return all(cell.run.bold for cell in row)


def is_unfinished(text: str) -> bool:
    """Return whether a line's ending shows that its text continues on the next line."""
    return bool(_UNFINISHED.search(text))


def is_ruled_between(above: Run, below: Run, rules: Sequence[Rule]) -> bool:
    """Check for a horizontal line between two runs. The `rules` must be sorted from the top down."""
    between = rules[bisect(rules, (above.y,)) : bisect(rules, (below.y,))]
    return any(rule.start < below.x < rule.end for rule in between)


def is_chart(rows: list[list[str]]) -> bool:
    """Return whether these rows are really a chart: scattered labels, beside an axis whose numbers fall to zero."""
    cells = list(chain.from_iterable(rows))
    if cells.count("") <= 0.3 * len(cells):
        return False
    downwards = [" ".join(column).split() for column in list(zip(*rows, strict=True))[:2]]
    leftwards = [" ".join(row).split()[::-1] for row in rows[-3:]]
    return any(map(_falls_to_zero, downwards)) or any(map(_falls_evenly, leftwards))


def _ticks(words: list[str]) -> list[float]:
    """Return the numbers among the words, up to the first zero, as on a chart's axis. Return [] if there is no zero."""
    figures = [word.rstrip("%") for word in dict.fromkeys(words)]
    ticks = [float(word.replace(",", "")) for word in figures if _AXIS_TICK.fullmatch(word)]
    return ticks[: ticks.index(0) + 1] if 0 in ticks else []


def _falls_to_zero(words: list[str]) -> bool:
    ticks = _ticks(words)
    return len(ticks) > 3 and all(higher > lower for higher, lower in pairwise(ticks))


def _falls_evenly(words: list[str]) -> bool:
    ticks = _ticks(words)
    return len(ticks) > 4 and len({round(higher - lower, 6) for higher, lower in pairwise(ticks)}) == 1


def walls_beside(line: Run, walls: Sequence[Rule]) -> list[float]:
    """Return the x positions of the vertical lines, among `walls`, that reach the height of this line of text."""
    return [wall.at for wall in walls if wall.start < line.y < wall.end]


def phrases(words: Sequence[Run], walls: Sequence[float] = (), narrowest: float = 0.62) -> list[Run]:
    """Group a line's words into phrases that could be a table's cells. A sign such as "$" stays with its number.

    It splits at the x positions in `walls`, and at gaps over `narrowest` line heights. Rows of dots or dashes are
    dropped.
    """
    groups: list[list[Run]] = []
    words = [word for word in words if not _TYPED_RULE.fullmatch(word.text)]
    for index, word in enumerate(words):
        if word.text == "." and _is_leader_dot(words, index):
            if groups and groups[-1][-1] is words[index - 1]:  # the first dot of a leader can touch the label
                groups[-1][-1].text = groups[-1][-1].text.rstrip(".") or "."
            continue
        if not groups or _are_apart(groups[-1][-1], word, walls, narrowest):
            groups.append([])
        groups[-1].append(word)
    found = [join(group) for group in groups]
    for phrase in found:
        if ".." in phrase.text or "…" in phrase.text:
            phrase.text = LEADER.sub("", phrase.text) or phrase.text
    return found


def _is_leader_dot(words: Sequence[Run], index: int) -> bool:
    neighbours = (*words[max(index - 1, 0) : index], *words[index + 1 : index + 2])
    return any(word.text.endswith(".") if word.left < words[index].left else word.text == "." for word in neighbours)


def _are_apart(before: Run, word: Run, walls: Sequence[float], narrowest: float) -> bool:
    """Check whether two words that follow each other lie in different cells."""
    if walls and any(before.x < wall < word.x and before.right - 2 < wall < word.left + 2 for wall in walls):
        return True
    gap = (word.left - before.right) / max(word.height, before.height)
    if gap < 0.33 or (_OPENER.fullmatch(before.text) and not _OPENER.fullmatch(word.text)):
        return False
    if _CLOSER.fullmatch(word.text) and before.text[-1].isdigit() and gap < 1.5:
        return False
    if word.mono and before.mono:
        return gap > 0.9
    return gap > narrowest or (is_figure(before.text) and (is_figure(word.text) or word.text == "$"))


def merge_lines(lines: list[Row], rules: Sequence[Rule]) -> list[Row]:
    """Return a table's rows. A line that only continues the cells above it is merged into their row, in place."""
    ruled = [is_ruled_between(above[0].run, below[0].run, rules) for above, below in pairwise(lines)]
    gaps = [below[0].run.top - _bottom_of(above) for above, below in pairwise(lines)]
    rules_part_rows = sum(ruled) >= max(2, len(lines) / 4)
    rows = lines[:1]
    for line, is_ruled, gap in zip(lines[1:], ruled, gaps, strict=True):
        is_close = gap < 0.6 * line[0].run.height
        if is_close and not is_ruled and _carries_on(rows[-1], line, gap, rules_part_rows):
            add_line(rows[-1], line)
        else:
            rows.append(line)
    return rows


def _bottom_of(line: Row) -> float:
    return max(cell.run.bottom for cell in line)


def add_line(row: Row, line: Row) -> None:
    """Add a line's cells to the row above it."""
    above = {cell.first: cell for cell in row}
    for cell in line:
        if cell.first in above:
            above[cell.first].text = wrap(above[cell.first].text, cell.text)
            above[cell.first].run = cell.run
        else:
            row.append(cell)
    row.sort(key=lambda cell: cell.first)


def _carries_on(row: Row, line: Row, gap: float, rules_part_rows: bool) -> bool:
    """Return whether `line` continues the cells of `row`, and is not a new row.

    `gap` is the space between them. `rules_part_rows` says that this table has drawn lines between its rows.
    """
    filled = {cell.first for cell in row}
    if has_data(row) and any(cell.first and cell.first in filled and is_figure(cell.text) for cell in line):
        return False
    label, label_above = line[0], row[0]
    if label.first or gap < -0.25 * label.run.height:
        return True
    if label_above.first:  # cells that are centred on a label further down
        return not has_data(row) and not any(cell.first in filled and cell.text[0].isupper() for cell in line)
    if label_above.text.endswith(":") or label.run.bold != label_above.run.bold:
        return False
    if is_unfinished(label_above.text) or (label.text[0].islower() and not label_above.text[0].islower()):
        return len(row) == 1 or len(line) == 1 or not has_data(line)
    if len(row) == 1:
        return False
    if len(line) == 1:
        hangs = label.run.left > label_above.run.left + 2 and label_above.run.width > label.run.width
        return hangs or label.text[0] == "(" or (rules_part_rows and not has_data(row))
    if has_data(line) or not all(cell.text[0].islower() for cell in line[1:]):
        return False
    return rules_part_rows or not any(cell.text[0].islower() for cell in row)


def spread(row: Row, columns: int, repeat: bool) -> list[str]:
    """Return a row as one string for each column. With `repeat`, a merged cell fills its whole span."""
    texts = [""] * columns
    for cell in row:
        last = cell.last if repeat else cell.first
        for column in range(cell.first, last + 1):
            texts[column] = wrap(texts[column], cell.text)
    return texts


def close_up(rows: list[list[str]], depth: int, edges: list[float]) -> tuple[list[list[str]], list[float]]:
    """Merge two adjacent columns where one has the name and the other the values. `depth` counts the header rows.

    This happens when a name is not right above its values. `rows` and `edges` are changed in place, and returned.
    """
    for index in reversed(range(len(edges))):
        lefts, rights = [row[index] for row in rows], [row[index + 1] for row in rows]
        pairs = list(zip(lefts, rights, strict=True))
        body = [(left, right) for left, right in pairs[depth:] if left != right]
        is_one_empty = not any(left for left, _ in body) or not any(right for _, right in body)
        is_one_empty = is_one_empty and (bool(body) or not any(lefts[depth:]))
        is_one_nameless = not any(lefts[:depth]) or not any(rights[:depth])
        has_conflict = any(left and right and not (left == right and is_one_empty) for left, right in pairs)
        if (is_one_empty or is_one_nameless) and not has_conflict:
            for row, (left, right) in zip(rows, pairs, strict=True):
                row[index : index + 2] = [left or right]
            del edges[index]
    return rows, edges
