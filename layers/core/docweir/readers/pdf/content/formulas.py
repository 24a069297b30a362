"""Write fractions and roots on one line, and notice the formulas that cannot be written so.

A PDF has no formulas. A fraction is some text, a short line and more text, which follow each other in the file.
"""

import re
from bisect import bisect
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from docweir.model import marks
from docweir.readers.pdf.content.fragments import single_words
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.styles import Style
from docweir.readers.pdf.content.words import level_runs
from docweir.readers.pdf.geometry import Rule, join

# Distances, as shares of the type size.
_AXIS = 0.27  # how far a fraction's bar lies above the baseline of the text beside it
_LONGEST_BAR = 28
_LONGEST_LONE_BAR = 12  # of a fraction that has no text beside it
_OVERHANG = 0.45  # of a bar, at each end
_TALLEST_PART = 1.7  # a numerator or a denominator
_WIDEST_GAP = 0.9  # between two terms
_TALL_BRACKET = 1.6

_DEEPEST = 4  # fractions and roots inside each other
_MATRIX_REACH = 16  # fragments
_SINGLE_TERM = re.compile(r"√?(?:[\d.,]+|[^\W\d]|[A-Za-z]{3,}|\([^()]*\))[⁰¹²³⁴-⁹⁻₀-₉]*")
_HAS_WORD = re.compile(r"[^\W\d]{3}")
_OPERATORS = "=≈≤≥<>+−×·∙*()"
_BRACKET_PIECES = "⎛⎜⎝⎡⎢⎣⎧⎨⎩\uf8eb\uf8ec\uf8ed\uf8ee\uf8ef\uf8f0\uf8f1\uf8f2\uf8f3"
_OPENERS = {*"([{", *_BRACKET_PIECES}
_SIGNS_WITH_LIMITS = {"∑", "∏", "⋃", "⋂"}
_CLOSERS = {*")]}"}
_TALL_SIGNS = _OPENERS | _CLOSERS | _SIGNS_WITH_LIMITS


class _Formula(NamedTuple):
    """A fraction or a root. It takes the place of the fragments from `start` up to `stop`."""

    start: int
    stop: int
    bar: Rule
    fragment: Fragment


def inline_formulas(
    fragments: list[Fragment], strokes: list[Rule], letters: Letters
) -> tuple[list[Fragment], list[Rule]]:
    """Return the fragments with each fraction and root merged into one, such as "1/2", and the unused strokes.

    `strokes` are the page's horizontal lines. Those that are a formula's bar are not returned.
    """
    strokes = sorted(strokes)
    if "√" in letters.text:
        fragments = single_words(fragments, letters)  # a root may end in the middle of a phrase
    for _ in range(_DEEPEST):
        formulas = _innermost(_find_formulas(fragments, strokes, letters)) if strokes else []
        if not formulas:
            break
        fragments = list(fragments)
        for formula in reversed(formulas):
            fragments[formula.start : formula.stop] = [formula.fragment]
        bars = {formula.bar for formula in formulas}
        strokes = [stroke for stroke in strokes if stroke not in bars]
    return fragments, strokes


def _find_formulas(fragments: list[Fragment], strokes: list[Rule], letters: Letters) -> list[_Formula]:
    """Return the roots and the fractions.

    It looks for a bar after each root sign, and where text steps back and down or up.
    """
    levels = [stroke.at for stroke in strokes]
    found = []
    for index, (before, after) in enumerate(pairwise(fragments), 1):
        if before.text == "√":
            baseline, size = after.style.baseline, before.style.size
            for bar in strokes[bisect(levels, baseline - 3 * size) : bisect(levels, baseline)]:
                found.append(_root(fragments, index, bar, letters))
        elif after.left < before.right and 0 < abs(after.style.baseline - before.style.baseline) < 3 * after.style.size:
            upper, lower = sorted((before.style.baseline, after.style.baseline))
            for bar in strokes[bisect(levels, upper) : bisect(levels, lower)]:
                if _spans(bar, before) and _spans(bar, after):
                    found.append(_fraction(fragments, index, bar, letters))
    return [formula for formula in found if formula]


def _innermost(formulas: list[_Formula]) -> list[_Formula]:
    """Return the formulas that hold no shorter one, in the order of the file."""
    taken: set[int] = set()
    chosen = []
    for formula in sorted(formulas, key=lambda formula: formula.bar.end - formula.bar.start):
        indexes = range(formula.start, formula.stop)
        if taken.isdisjoint(indexes):
            chosen.append(formula)
        taken.update(indexes)
    return sorted(chosen, key=lambda formula: formula.start)


def _spans(bar: Rule, fragment: Fragment) -> bool:
    return bar.start - 1 < fragment.left and fragment.right < bar.end + 1


def _count_terms(fragments: list[Fragment], indexes: range, bar: Rule, side: int) -> int:
    """Count the consecutive fragments, in the order of `indexes`, just above (side -1) or below (side 1) a bar."""
    count = 0
    for index in indexes:
        fragment = fragments[index]
        distance = side * (fragment.style.baseline - bar.at)
        if not _spans(bar, fragment) or not -1 < distance < _TALLEST_PART * max(fragment.style.size, 7):
            break
        count += 1
    return count


def _root(fragments: list[Fragment], index: int, bar: Rule, letters: Letters) -> _Formula | None:
    """Return the root whose sign is the fragment before this index, or None if `bar` is not that root's bar."""
    sign = fragments[index - 1]
    if abs(bar.start - sign.right) > _OVERHANG * sign.style.size:
        return None
    first = index + 1 if _is_degree(fragments[index], sign, bar) else index
    stop = first + _count_terms(fragments, range(first, len(fragments)), bar, side=1)
    terms = fragments[first:stop]
    if not terms:
        return None
    # The small 3 of a cube root can come before the sign, after it, or after the terms.
    near = [at for at in (index - 2, index, stop) if 0 <= at < len(fragments)]
    degrees = [at for at in near if _is_degree(fragments[at], sign, bar)]
    start, stop = min([index - 1, *degrees]), max([stop - 1, *degrees]) + 1
    text = "".join(marks.raised(fragments[at].text) for at in degrees) + "√" + _bracketed(terms, letters)
    span = fragments[start].start, fragments[stop - 1].stop
    return _Formula(start, stop, bar, Fragment(*span, text, sign.left, bar.end, _main_style(terms), is_formula=True))


def _is_degree(fragment: Fragment, sign: Fragment, bar: Rule) -> bool:
    """Check for small text in the hook of a root's sign."""
    size = sign.style.size
    is_in_hook = sign.left + 0.1 * size < fragment.right < sign.right and abs(fragment.style.baseline - bar.at) < size
    return is_in_hook and fragment.style.size < 0.8 * size


def _fraction(fragments: list[Fragment], index: int, bar: Rule, letters: Letters) -> _Formula | None:
    """Return the fraction with this bar whose second part starts at this index, or None if it is no fraction.

    Most programs draw the numerator first, but some start with the denominator.
    """
    if bar.end - bar.start > _LONGEST_BAR * fragments[index].style.size:
        return None
    side = 1 if fragments[index].style.baseline > fragments[index - 1].style.baseline else -1
    start = index - _count_terms(fragments, range(index - 1, -1, -1), bar, -side)
    stop = index + _count_terms(fragments, range(index, len(fragments)), bar, side)
    first, second = fragments[start:index], fragments[index:stop]
    above, below = (first, second) if side > 0 else (second, first)
    if not above or not below:
        return None
    neighbours = fragments[max(start - 1, 0) : start] + fragments[stop : stop + 1]
    beside = [fragment for fragment in neighbours if _is_beside(fragment, bar)]
    if not _is_centred_on(bar, above, below, _WIDEST_GAP if beside else _OVERHANG):
        return None
    if _HAS_WORD.search(above[0].text) and _HAS_WORD.search(below[0].text) and not _has_operator(beside, bar):
        return None  # such as a name over its caption
    if beside:
        style = _main_style(beside)
    elif _stands_alone(bar, above, below, neighbours):
        style = _main_style(above)
        style = replace(style, baseline=bar.at + _AXIS * style.size)
    else:
        return None
    text = f"{_bracketed(above, letters)}/{_bracketed(below, letters)}"
    # The gaps keep the fraction apart from the terms beside it, as in "3 1/4" and "1/2 x".
    left, right = min(above[0].left, below[0].left), max(above[-1].right, below[-1].right)
    gap = min(0.25 * style.size, 0.49 * (right - left))
    is_before_mark = stop < len(fragments) and fragments[stop].text[0] in ".,;:)]"
    right = bar.end if is_before_mark else right - gap
    fragment = Fragment(first[0].start, second[-1].stop, text, left + gap, right, style, is_formula=True)
    fragment.is_struck = above[0].is_struck
    return _Formula(start, stop, bar, fragment)


def _main_style(fragments: list[Fragment]) -> Style:
    return max((fragment.style for fragment in reversed(fragments)), key=lambda style: style.size)


def _is_centred_on(bar: Rule, above: list[Fragment], below: list[Fragment], overhang: float) -> bool:
    """Check that the text above and below a bar is centred on it, has no wide gaps, and that one part fills the bar.

    The bar may be longer than that part by `overhang` at each end.
    """
    size = _main_style(above + below).size
    margins = []
    for part in (above, below):
        left_margin = min(fragment.left for fragment in part) - bar.start
        right_margin = bar.end - max(fragment.right for fragment in part)
        has_cells = any(after.left - before.right > _WIDEST_GAP * size for before, after in pairwise(part))
        if has_cells or abs(left_margin - right_margin) > _OVERHANG * size:
            return False
        margins.append(left_margin)
    return min(margins) < overhang * size


def _is_beside(fragment: Fragment, bar: Rule) -> bool:
    """Check for text that leads up to a bar or goes on after it, at the height of the bar."""
    size = fragment.style.size
    gap = max(bar.start - fragment.right, fragment.left - bar.end)
    return -1 < gap < _WIDEST_GAP * size and -0.1 < (fragment.style.baseline - bar.at) / size < 0.6


def _has_operator(beside: list[Fragment], bar: Rule) -> bool:
    return any(fragment.text[-1 if fragment.left < bar.start else 0] in _OPERATORS for fragment in beside)


def _stands_alone(bar: Rule, above: list[Fragment], below: list[Fragment], neighbours: list[Fragment]) -> bool:
    """Return whether a bar with no text beside it is a fraction's bar.

    It could also be an underline, the line above a total, or the line under a column's name.
    """
    upper, lower = _main_style(above), _main_style(below)
    if bar.end - bar.start > _LONGEST_LONE_BAR * upper.size or (upper.size, upper.bold) != (lower.size, lower.bold):
        return False
    if bar.at - upper.baseline < 0.19 * upper.size:  # an underline lies closer
        return False
    for fragment in neighbours:
        baseline = fragment.style.baseline
        is_in_row = min(abs(baseline - upper.baseline), abs(baseline - lower.baseline)) < 0.1 * upper.size
        is_in_column = _spans(bar, fragment) and abs(baseline - bar.at) < 3 * upper.size
        if is_in_row or is_in_column:
            return False
    return True


def _bracketed(terms: list[Fragment], letters: Letters) -> str:
    text = join(level_runs(terms, letters)).text
    return text if _SINGLE_TERM.fullmatch(text) else f"({text})"


def has_tall_formula(fragments: list[Fragment], letters: Letters) -> bool:
    """Check for a matrix, cases, a sum with limits or a tall bracket's power. Their parts are read out of order."""
    for index, sign in enumerate(fragments):
        if sign.text not in _TALL_SIGNS:
            continue
        near = fragments[max(index - 3, 0) : index + 4]
        following = fragments[index + 1 : index + _MATRIX_REACH]
        if sign.text in _SIGNS_WITH_LIMITS and any(_is_limit(other, sign) for other in near):
            return True
        if sign.text in _OPENERS and _holds_rows(sign, following, letters):
            return True
        if sign.text in _CLOSERS and any(_is_power_of(sign, after, letters) for after in following[:1]):
            return True
    return False


def _is_power_of(bracket: Fragment, fragment: Fragment, letters: Letters) -> bool:
    """Check for small text at the top of a tall bracket."""
    size = fragment.style.size
    if size > 0.9 * bracket.style.size or abs(fragment.left - bracket.right) > 0.4 * size:
        return False
    _, top, _, bottom = letters.ink_box(bracket.start)
    return bottom - top > 2 * _TALL_BRACKET * size and top < fragment.style.baseline < top + 1.5 * size


def _is_limit(fragment: Fragment, sign: Fragment) -> bool:
    """Check for small text right over or under a sign."""
    is_near = abs(fragment.style.baseline - sign.style.baseline) < 2.5 * sign.style.size
    is_small = fragment.style.size < 0.9 * sign.style.size
    return is_small and is_near and sign.left < (fragment.left + fragment.right) / 2 < sign.right


def _holds_rows(bracket: Fragment, following: list[Fragment], letters: Letters) -> bool:
    """Check for a tall bracket with two rows of text after it, as in a matrix."""
    terms = [fragment for fragment in following if fragment.text not in _OPENERS]
    if not terms:
        return False
    first, size = terms[0], terms[0].style.size
    _, top, _, bottom = letters.ink_box(bracket.start)
    if bracket.text in _BRACKET_PIECES:
        bottom += 3 * size  # the other pieces
    if bottom - top < _TALL_BRACKET * size or not -1 < first.left - bracket.right < 2 * size:
        return False
    for other in terms[1:]:
        is_lower = first.style.baseline + 0.8 * size < other.style.baseline < bottom + _AXIS * size
        if is_lower and bracket.right - 1 < other.left < first.right + size:
            return True
    return False
