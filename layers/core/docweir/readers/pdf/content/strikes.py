"""Find crossed-out text. A PDF does not label it: a line is simply drawn through the letters."""

import re
from bisect import bisect
from collections.abc import Callable
from itertools import pairwise
from operator import attrgetter

from docweir.readers.pdf.content.fragments import single_words
from docweir.readers.pdf.content.graphics import Graphics, Shape, joined_rules
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.geometry import Rule

_LOWEST, _HIGHEST = 0.13, 0.52  # where such a line lies above the baseline, as shares of the type size
_THICKEST = 0.35  # as a share of the type size
_LARGEST_TYPE = 100  # points
_LARGEST_DOT, _TALLEST_WAVE, _TALLEST_SLASH = 2, 6, 40  # points
_WORD = re.compile(r"[^\W\d]{3}")
_TYPED_STROKE = re.compile(r"X{2,}|x{3,}|/{2,}|-{3,}|[–—]{2,}")


def odd_strokes(shapes: list[Shape]) -> list[Rule]:
    """Return a horizontal line in place of each dotted, wavy or slanted one, since those cross text out too."""
    dots, lines = [], []
    for shape in shapes:
        left, top, right, bottom = shape.box
        width, height = right - left, bottom - top
        middle = Rule((top + bottom) / 2, left, right)
        is_wave = height < _TALLEST_WAVE and width > 3 * height and not shape.is_solid
        is_slash = shape.is_slash and height < min(width, _TALLEST_SLASH)
        if max(width, height) < _LARGEST_DOT:
            dots.append(middle)
        elif is_wave or is_slash:
            lines.append(middle)
    return lines + joined_rules(dots)


def thick_strokes(shapes: list[Shape], letters: Letters) -> list[Rule]:
    """Return a line in place of each bar that is thin beside the text that it crosses, and has its colour."""
    lines = []
    bars = [shape for shape in shapes if shape.is_solid and shape.box[3] - shape.box[1] < _THICKEST * _LARGEST_TYPE]
    styles = sorted({style for style, _, _ in letters.stretches} if bars else (), key=attrgetter("baseline"))
    for bar in bars:
        left, top, right, bottom = bar.box
        nearest = bisect(styles, bottom, key=attrgetter("baseline"))
        for style in styles[nearest : nearest + 3]:
            if style.colour == bar.colour and bottom - top < min(_THICKEST * style.size, (right - left) / 2):
                lines.append(Rule((top + bottom) / 2, left, right))
    return lines


def without_typed_strokes(fragments: list[Fragment], letters: Letters) -> tuple[list[Fragment], list[Rule]]:
    """Return the fragments without each row of X or / that is typed over a word, and a line in place of each row."""
    if not any(signs in letters.text for signs in ("XX", "xxx", "//", "---", "––", "——")):
        return fragments, []
    kept, strokes = fragments[:1], []
    for before, fragment in pairwise(fragments):
        style = fragment.style
        is_level = abs(style.baseline - before.style.baseline) < 0.1 * style.size and not style.angle
        overlap = min(before.right, fragment.right) - max(before.left, fragment.left)
        if is_level and overlap > 0.4 * style.size and _TYPED_STROKE.fullmatch(fragment.text):
            end = min(fragment.right, before.right)
            strokes.append(Rule(style.baseline - (_LOWEST + _HIGHEST) / 2 * style.size, fragment.left, end))
        else:
            kept.append(fragment)
    return kept, strokes


def mark_struck(
    fragments: list[Fragment], strokes: list[Rule], letters: Letters, graphics: Graphics
) -> tuple[list[Fragment], list[Rule]]:
    """Return the fragments with the crossed-out ones marked, and the strokes that cross nothing out."""
    if not strokes:
        return fragments, strokes
    lines: dict[tuple[float, float], list[Fragment]] = {}
    for fragment in fragments:
        if not fragment.style.angle:
            lines.setdefault((fragment.style.baseline, fragment.style.size), []).append(fragment)
    places = sorted(lines)
    reach = _HIGHEST * min(max((size for _, size in places), default=0), _LARGEST_TYPE)
    strokes_through: dict[Fragment, list[Rule]] = {}
    other_strokes = []
    for stroke in strokes:
        crossed = []
        for baseline, size in places[bisect(places, (stroke.at,)) : bisect(places, (stroke.at + reach,))]:
            if _LOWEST * size < baseline - stroke.at < _HIGHEST * size:
                crossed += [each for each in lines[baseline, size] if _overlap(each, stroke) > 0.2 * size]
        if any(" " in fragment.text for fragment in crossed):
            return mark_struck(single_words(fragments, letters), strokes, letters, graphics)
        is_for_text = crossed and (_ends_with_text(stroke, crossed) or _crosses_a_row(stroke, crossed))
        is_covered = is_for_text and graphics.hides(stroke, (crossed[0].left + crossed[0].right) / 2)
        if is_for_text and not is_covered and _crosses_a_letter(stroke, crossed, letters):
            for fragment in crossed:
                strokes_through.setdefault(fragment, []).append(stroke)
        else:
            other_strokes.append(stroke)
    marked = []
    for fragment in fragments:
        if fragment not in strokes_through:
            marked.append(fragment)
            continue
        for is_struck, part in letters.split(fragment, _crossed_test(strokes_through[fragment], letters)):
            part.is_struck = is_struck
            marked.append(part)
    return marked, other_strokes


def _overlap(fragment: Fragment, stroke: Rule) -> float:
    return min(fragment.right, stroke.end) - max(fragment.left, stroke.start)


def _ends_with_text(stroke: Rule, crossed: list[Fragment]) -> bool:
    """Return whether a line ends near the text that it crosses. A chart's or a table's line runs far past the text."""
    slack = 1.5 * crossed[0].style.size
    left, right = min(fragment.left for fragment in crossed), max(fragment.right for fragment in crossed)
    return stroke.start > left - slack and stroke.end < right + slack


def _crosses_a_row(stroke: Rule, crossed: list[Fragment]) -> bool:
    """Return whether a line runs through a table's row, from its label on."""
    label, *others = sorted(crossed, key=attrgetter("left"))
    size = label.style.size
    if not others or abs(label.left - stroke.start) > 2 * size or not _WORD.match(label.text):
        return False
    is_level = all(abs(other.style.baseline - label.style.baseline) < 0.05 * size for other in others)
    has_cells = any(after.left - before.right > size for before, after in pairwise([label, *others]))
    return is_level and has_cells


def _crosses_a_letter(stroke: Rule, crossed: list[Fragment], letters: Letters) -> bool:
    """Return whether a line crosses a letter or a digit.

    A tick on a chart's axis may touch only a label's last sign.
    """
    is_crossed = _crossed_test([stroke], letters)
    for fragment in crossed:
        if any(letters.text[index].isalnum() and is_crossed(index) for index in range(fragment.start, fragment.stop)):
            return True
    return False


def _crossed_test(strokes: list[Rule], letters: Letters) -> Callable[[int], bool]:
    return lambda index: any(stroke.start - 0.5 < letters.middle(index) < stroke.end + 0.5 for stroke in strokes)
