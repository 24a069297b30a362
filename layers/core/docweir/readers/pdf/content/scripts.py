"""Recognise superscripts and subscripts ("scripts"), so that 10⁵ is not read as 105."""

import re
from bisect import bisect
from collections import defaultdict
from itertools import chain, pairwise

from docweir.model import marks
from docweir.readers.pdf.content.fragments import single_words, words_of
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.styles import Style

# Distances, as shares of the type size.
TOUCHING = 0.09
_WIDEST_GAP = 0.15  # between a word and its script
_WIDEST_SMALL_FIGURE = 0.46
_TALLEST_SMALL_FIGURE = 0.55
_LEAST_RISE, _MOST_RISE = 0.14, 0.75
_LEAST_DROP, _MOST_DROP = 0.07, 0.6
_SMALLEST, _SMALLER = 0.45, 0.9

_LONGEST_SCRIPT = 12  # letters
_NUMBER = re.compile(r"[-+−]?[0-9][0-9.,+−/-]*(?<=[0-9])")


def respell_small_figures(letters: Letters) -> None:
    """Replace the digits that a font draws raised or lowered with characters such as "²", in `letters`.

    Typst and InDesign use such glyphs. They have the size and the baseline of the text, so only their shape shows it.
    """
    respelt = {}
    for number in _NUMBER.finditer(letters.text):
        start, stop = number.span()
        if _is_narrow(stop - 1, letters) or (stop - start > 1 and _is_narrow(start, letters)):
            for index in range(start, stop):
                respelt[index] = _as_drawn(index, letters)
    if respelt:
        letters.respell(respelt)


def _is_narrow(index: int, letters: Letters) -> bool:
    style = letters.style_of.get(letters.objects[index])
    return style is not None and letters.rights[index] - letters.lefts[index] < _WIDEST_SMALL_FIGURE * style.size


def _as_drawn(index: int, letters: Letters) -> str:
    """Return a digit or a sign in its raised, lowered or ordinary form, by where its ink lies."""
    character, style = letters.text[index], letters.style_of.get(letters.objects[index])
    if not style or style.angle or not style.size:
        return character
    _, ink_top, _, ink_bottom = letters.ink_box(index)
    top, bottom = (style.baseline - ink_top) / style.size, (style.baseline - ink_bottom) / style.size
    if not character.isdigit():
        return marks.raised(character) if 0.45 < bottom < 1 else character  # an ordinary minus lies lower
    if not 0.25 < top - bottom < _TALLEST_SMALL_FIGURE:
        return character
    if 0.2 < bottom < _MOST_RISE:
        return marks.raised(character)
    return marks.lowered(character) if bottom < -0.05 and top < 0.36 else character


def is_raised_or_lowered(shift: float, scale: float) -> bool:
    """Check for smaller text at the height of a superscript or a subscript.

    `shift` is its height above the baseline, and `scale` is its size. Both are fractions of the main font size.
    """
    return scale < _SMALLER and (_LEAST_RISE < shift < _MOST_RISE or _LEAST_DROP < -shift < _MOST_DROP)


def is_shifted_from(word: str, text: str, shift: float, scale: float) -> bool:
    """Check for a script that touches a word, but is hardly smaller or hardly shifted.

    Only a number is judged so strictly, because it changes if the two are joined. `shift` and `scale` are as above.
    """
    follows_digit = word[-1].isdigit()
    is_number = text[-1].isdigit() and not any(map(str.isalpha, text))
    if follows_digit and text[0].isdigit():
        least_shift = 0.04 if scale < _SMALLER else 0.1
    elif is_number or (follows_digit and len(text) < 4 and text[0].isalpha()):
        least_shift = 0.2
    else:
        return False
    return scale < 1.02 and least_shift < abs(shift) < 0.6


def with_scripts_in_place(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Return the fragments with each superscript and subscript moved to follow the word that it touches.

    A browser may paint them after all the other text.
    """
    scripts = _scripts_by_place(_strays(fragments), fragments, letters)
    if not scripts:
        return fragments
    ordered: list[Fragment] = []
    moved: set[Fragment] = set(chain.from_iterable(scripts.values()))
    for word in single_words([fragment for fragment in fragments if fragment not in moved], letters):
        ordered += word, *scripts.pop(word.stop, ())
    return ordered + list(chain.from_iterable(scripts.values()))


def each_with_its_script(fragments: list[Fragment]) -> list[list[Fragment]]:
    """Return each fragment by itself, but a number together with the script that follows it."""
    groups: list[list[Fragment]] = []
    for fragment in fragments:
        before = groups[-1][-1] if groups else None
        if before and before.text[-1].isdigit() and _is_script_of(before, fragment):
            groups[-1].append(fragment)
        else:
            groups.append([fragment])
    return groups


def _is_script_of(word: Fragment, fragment: Fragment) -> bool:
    size = word.style.size
    shift = (word.style.baseline - fragment.style.baseline) / size
    return abs(fragment.left - word.right) < _WIDEST_GAP * size and is_raised_or_lowered(
        shift, fragment.style.size / size
    )


def _scripts_by_place(
    strays: list[list[Fragment]], fragments: list[Fragment], letters: Letters
) -> dict[int, list[Fragment]]:
    """Return the small passages in `strays` that are a word's superscript or subscript, by that word's `stop` index."""
    lines: dict[Style, list[Fragment]] = defaultdict(list)
    for fragment in fragments if strays else ():
        lines[fragment.style].append(fragment)
    styles = sorted(lines, key=lambda style: style.baseline)
    baselines = [style.baseline for style in styles]
    scripts: dict[int, list[Fragment]] = {}
    for stray in strays:
        first = stray[0]
        baseline, size = first.style.baseline, first.style.size
        for style in styles[bisect(baselines, baseline - size) : bisect(baselines, baseline + 1.5 * size)]:
            scale = size / style.size
            shift = (style.baseline - baseline) / style.size
            if scale > _SMALLEST and (is_raised_or_lowered(shift, scale) or (scale == 1 and 0.2 < abs(shift) < 0.5)):
                word = _word_that_touches(first, lines[style], letters)
                if word:
                    scripts.setdefault(word.stop, stray)
                    break
    return scripts


def _word_that_touches(script: Fragment, line: list[Fragment], letters: Letters) -> Fragment | None:
    reach = _WIDEST_GAP * line[0].style.size
    for phrase in line:
        if phrase.left < script.left < phrase.right + reach:
            for word in words_of(phrase, letters):
                if abs(script.left - word.right) < reach:
                    return word
    return None


def _strays(fragments: list[Fragment]) -> list[list[Fragment]]:
    """Return the short small passages and the single digits that do not go on from the text before them in the file."""
    small = _SMALLER * max([fragment.style.size for fragment in fragments], default=0)
    strays: list[list[Fragment]] = []
    for before, fragment in pairwise(fragments):
        size = fragment.style.size
        is_digit = len(fragment.text) == 1 and fragment.text.isdigit()
        if (size > small and not is_digit) or len(fragment.text) > _LONGEST_SCRIPT:
            continue
        if not _goes_on_from(before, fragment):
            strays.append([fragment])
        elif strays and strays[-1][-1] is before and size < 1.1 * before.style.size:
            strays[-1].append(fragment)
    return strays


def _goes_on_from(before: Fragment, fragment: Fragment) -> bool:
    size = fragment.style.size
    gap = fragment.left - before.right
    if abs(fragment.style.baseline - before.style.baseline) > 1.5 * size or gap > size / 2:
        return False
    may_be_stacked = before.style.size < 1.1 * size  # an index can stand under a power
    return gap > -size or (may_be_stacked and gap > -8 * size)
