"""Find crossed-out text. A PDF does not label it: a line is simply drawn through the letters."""

from bisect import bisect
from collections.abc import Callable

from docweir.readers.pdf.content.fragments import single_words
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.geometry import Rule

_LOWEST, _HIGHEST = 0.13, 0.52  # where such a line lies above the baseline, as shares of the type size
_LARGEST_TYPE = 80  # points


def mark_struck(fragments: list[Fragment], strokes: list[Rule], letters: Letters) -> tuple[list[Fragment], list[Rule]]:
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
            return mark_struck(single_words(fragments, letters), strokes, letters)
        if crossed and _ends_with_text(stroke, crossed) and _crosses_a_letter(stroke, crossed, letters):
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
    """Tell such a line from a chart's grid line or a table's rule, which runs on far past the text."""
    slack = 1.5 * crossed[0].style.size
    left, right = min(fragment.left for fragment in crossed), max(fragment.right for fragment in crossed)
    return stroke.start > left - slack and stroke.end < right + slack


def _crosses_a_letter(stroke: Rule, crossed: list[Fragment], letters: Letters) -> bool:
    """Tell such a line from the tick on a chart's axis, which may touch a label's last sign."""
    is_crossed = _crossed_test([stroke], letters)
    for fragment in crossed:
        if any(letters.text[index].isalnum() and is_crossed(index) for index in range(fragment.start, fragment.stop)):
            return True
    return False


def _crossed_test(strokes: list[Rule], letters: Letters) -> Callable[[int], bool]:
    return lambda index: any(stroke.start - 0.5 < letters.middle(index) < stroke.end + 0.5 for stroke in strokes)
