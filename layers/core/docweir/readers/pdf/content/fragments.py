"""Cut a page's letters into fragments: pieces of text in one style.

Every later step takes time for each fragment. So a row of ordinary words with ordinary spaces stays one fragment, a
phrase, until a step needs its single words.
"""

import re
from bisect import bisect
from collections import Counter
from itertools import pairwise
from operator import attrgetter
from statistics import median_low

from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.styles import Style
from docweir.readers.pdf.geometry import RIGHT_TO_LEFT, Rule

# Gaps, as shares of the type size.
WIDEST_SPACE = 0.56  # a wider gap starts a new run
LEAST_LETTER_SPACING = 0.04
_NARROWEST_SPACE = 0.1
_WIDEST_GAP_IN_WORD = 0.15
_WIDEST_GAP_IN_NUMBER = 0.075  # digits are not kerned apart
_WIDEST_GAP_IN_SQUARE_SCRIPT = 0.6
_TIGHT = 0.015  # the least overlap of letters that are set tightly
_NARROWEST_TIGHT_SPACE = 0.06  # between words whose letters overlap
_LEAST_EXTRA_GAP = 0.11  # by which such a space is wider than the gaps between the letters
_CLEAR_GAP = 0.25  # every later step takes this for a space
_STEP_BACK = 0.5
_THINNEST_WALL = 0.4  # points

# Control codes are no spaces here, because TeX's fonts keep their ligatures at those codes.
_LETTER = "[^ \t\r\n\xa0\u2000-\u200b\u2028\u2029\u202f\u3000]"
_WORD = re.compile(f"(?:{_LETTER}+|\r(?=[a-z]))+")
# Latin, Greek and Cyrillic letters and common punctuation, which no later step changes.
_ORDINARY = "[!-_a-~\xc0-\u024f\u0370-\u0482\u048a-\u052f‘’“”–—]"
_PHRASE_OR_WORD = re.compile(f"({_ORDINARY}{{2,}}+(?: {_ORDINARY}++)+(?!{_LETTER}|\r[a-z]))|{_WORD.pattern}")
_SPACED_LETTERS = re.compile(r" \w \w \w\b")
_FIRST_JOINED_SCRIPT, _FIRST_SQUARE_SCRIPT = "\u0590", "\u2e80"


def read_fragments(letters: Letters) -> list[Fragment]:
    """Return the page's phrases, and the words that are in no phrase."""
    text, lefts, rights = letters.text, letters.lefts, letters.rights
    has_right_to_left = RIGHT_TO_LEFT.search(text)
    fragments = []
    for style, start, stop in letters.stretches:
        pattern = _WORD if style.angle or has_right_to_left else _PHRASE_OR_WORD
        for found in pattern.finditer(text, start, stop):
            first, end = found.span()
            fragment = Fragment(first, end, found[0], lefts[first], rights[end - 1], style)
            if found.lastindex:
                fragments += _cut_at_odd_spaces(fragment, letters)
            else:
                fragments.append(fragment)
    return _cut_at_column_starts(_cut_at_jumps(fragments, letters), letters)


def words_of(phrase: Fragment, letters: Letters) -> list[Fragment]:
    """Cut a phrase at its spaces."""
    if " " not in phrase.text or phrase.is_formula:
        return [phrase]
    words = []
    start = phrase.start
    for text in phrase.text.split(" "):
        words.append(_word_at(start, text, phrase.style, letters))
        start += len(text) + 1
    return words


def single_words(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Return the fragments with each phrase replaced by its words."""
    words = []
    for fragment in fragments:
        words += words_of(fragment, letters)
    return words


def has_overlap(fragments: list[Fragment]) -> bool:
    """Check whether the middle of some fragment lies inside another fragment at about the same height."""
    for offset in (0, 2):
        places = sorted([((each.style.baseline + offset) // 4, each.left, each.right) for each in fragments])
        for (band, _, right), (next_band, next_left, next_right) in pairwise(places):
            if band == next_band and next_left + next_right < 2 * right:
                return True
    return False


def with_touching_words_apart(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Return the fragments, with a phrase's first or last word split off if it may join its neighbour.

    For example, a footnote's number must be joined to the word before it.
    """
    result = fragments[:1]
    for before, after in pairwise(fragments):
        has_phrase = " " in before.text or " " in after.text
        if not has_phrase or not _may_join(before, after):
            result.append(after)
            continue
        result[-1:] = _cut_at_space(result[-1], result[-1].text.rfind(" "), letters)
        result += _cut_at_space(after, after.text.find(" "), letters)
    return result


def _may_join(before: Fragment, after: Fragment) -> bool:
    size = max(before.style.size, after.style.size)
    gap = (after.left - before.right) / size
    if not -0.6 < gap < 0.6:
        return False
    is_level = abs(after.style.baseline - before.style.baseline) < 0.03 * size
    return not (is_level and after.start > before.stop and gap > _WIDEST_GAP_IN_WORD)


def _cut_at_space(phrase: Fragment, position: int, letters: Letters) -> list[Fragment]:
    if position < 0 or phrase.is_formula:
        return [phrase]
    head = _word_at(phrase.start, phrase.text[:position], phrase.style, letters)
    tail = _word_at(head.stop + 1, phrase.text[position + 1 :], phrase.style, letters)
    return [head, tail]


def _word_at(start: int, text: str, style: Style, letters: Letters) -> Fragment:
    stop = start + len(text)
    return Fragment(start, stop, text, letters.lefts[start], letters.rights[stop - 1], style)


def _cut_at_odd_spaces(phrase: Fragment, letters: Letters) -> list[Fragment]:
    """Split a phrase at each very wide or very narrow space.

    A part that may have letter spacing is split into words.
    """
    lefts, rights, size = letters.lefts, letters.rights, phrase.style.size
    narrowest, widest = _NARROWEST_SPACE * size, WIDEST_SPACE * size
    parts = []
    start, space = phrase.start, phrase.start - 1
    for word in phrase.text.split(" ")[:-1]:
        space += len(word) + 1
        if not narrowest < lefts[space + 1] - rights[space - 1] <= widest:
            parts.append(_word_at(start, letters.text[start:space], phrase.style, letters))
            start = space + 1
    parts.append(_word_at(start, letters.text[start : phrase.stop], phrase.style, letters) if parts else phrase)
    result = []
    for part in parts:
        is_tight = _starts_tightly(part, letters) and not _SPACED_LETTERS.search(part.text)
        result += [part] if is_tight else words_of(part, letters)
    return result


def _starts_tightly(fragment: Fragment, letters: Letters) -> bool:
    if fragment.text[1:2] in ("", " "):
        return False
    gap = letters.lefts[fragment.start + 1] - letters.rights[fragment.start]
    return gap < LEAST_LETTER_SPACING * fragment.style.size


def _cut_at_jumps(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Split words at the gaps that PDFium misses, as between the digits of two cells.

    It changes and returns the list.
    """
    starts = [fragment.start for fragment in fragments]
    positions = set()
    for index in letters.jumps:
        position = bisect(starts, index) - 1
        if position >= 0 and _may_part(fragments[position], index + 1, letters):
            positions.add(position)
    for position in sorted(positions, reverse=True):
        parts = []
        for word in words_of(fragments[position], letters):
            parts += _parts_of(word, letters)
        fragments[position : position + 1] = parts
    return fragments


def _cut_at_column_starts(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Split words at each small gap after which a new text object starts exactly where those of other lines do.

    A full cell nearly touches the next one there. It changes and returns the list.
    """
    text, objects = letters.text, letters.objects
    cuts = [index + 1 for index in letters.jumps if objects[index] != objects[index + 1]]
    cuts = [cut for cut in cuts if text[cut].isalnum() and letters.lefts[cut] > letters.rights[cut - 1]]
    if not cuts:
        return fragments
    starts_at = Counter([round(fragment.left * 20) for fragment in fragments])
    for cut in reversed([cut for cut in cuts if starts_at[round(letters.lefts[cut] * 20)] > 1]):
        position = bisect(fragments, cut - 1, key=attrgetter("start")) - 1
        if position < 0 or cut >= fragments[position].stop or fragments[position].style.angle:
            continue
        parts = []
        for word in words_of(fragments[position], letters):
            parts += _cut_apart(word, [cut], letters) if _joins_two_cells(word, cut, letters) else [word]
        fragments[position : position + 1] = parts
    return fragments


def _joins_two_cells(word: Fragment, cut: int, letters: Letters) -> bool:
    """Check that a word has one clear gap, before the letter at the index `cut`, and no letter spacing."""
    if not word.start < cut < word.stop - 1 or max(word.text) >= _FIRST_JOINED_SCRIPT:
        return False
    least = LEAST_LETTER_SPACING * word.style.size
    gap, *later_gaps = letters.gaps(cut - 1, word.stop)
    return gap > least and max(later_gaps) < gap / 2


def _may_part(fragment: Fragment, index: int, letters: Letters) -> bool:
    """Check whether the letter at this index stands far from the one before it, or to its left."""
    if index >= fragment.stop:
        return False
    size = fragment.style.size
    gap = letters.lefts[index] - letters.rights[index - 1]
    widest = _WIDEST_GAP_IN_NUMBER if _may_start_number(index, letters) else _WIDEST_GAP_IN_WORD
    if index - 2 >= fragment.start and gap > _NARROWEST_TIGHT_SPACE * size:
        gap -= min(letters.lefts[index - 1] - letters.rights[index - 2], 0)  # the letters may be set tightly
        widest = min(widest, _LEAST_EXTRA_GAP)
    return gap > widest * size or _steps_back(index, size, letters)


def _may_start_number(index: int, letters: Letters) -> bool:
    """Check whether the letter at this index is a digit that follows a digit or a word."""
    return letters.text[index].isdecimal() and letters.text[index - 1].isalnum()


def _steps_back(index: int, size: float, letters: Letters) -> bool:
    return letters.lefts[index] < letters.lefts[index - 1] - _STEP_BACK * size


def _parts_of(word: Fragment, letters: Letters) -> list[Fragment]:
    """Split a word at each wide gap, and where the text steps back, as when a long value runs into the next cell."""
    has_joined_letters = any(_FIRST_JOINED_SCRIPT <= letter < "\u1e00" for letter in word.text)
    if word.style.angle or has_joined_letters or len(word.text) < 2:
        return [word]
    size = word.style.size
    gaps = letters.gaps(word.start, word.stop)
    letter_spacing = median_low(gaps)
    if letter_spacing < -_TIGHT * size and len(gaps) > 3 and max(word.text) < _FIRST_JOINED_SCRIPT:
        # PDFium drops the spaces of tightly set text.
        space = max(letter_spacing + _LEAST_EXTRA_GAP * size, _NARROWEST_TIGHT_SPACE * size)
        spaces = [index for index, gap in enumerate(gaps, word.start + 1) if gap > space]
        if spaces:
            return _cut_apart(word, spaces, letters)
    letter_spacing = max(letter_spacing, 0)
    is_square = max(word.text) >= _FIRST_SQUARE_SCRIPT
    widest = min(letter_spacing + _WIDEST_GAP_IN_WORD * size, 0.55 * size)
    if is_square:
        widest = _WIDEST_GAP_IN_SQUARE_SCRIPT * size
    cuts = [word.start]
    for index, gap in enumerate(gaps, word.start + 1):
        if gap > widest or _steps_back(index, size, letters):
            cuts.append(index)
    parts = []
    for start, stop in pairwise([*cuts, word.stop]):
        parts += _numbers_apart(letters.part(word, start, stop), letters)
    return parts


def _numbers_apart(word: Fragment, letters: Letters) -> list[Fragment]:
    """Split a word before a number that nearly touches the cell before it. A number's own digits have no gaps."""
    size = word.style.size
    cuts = []
    for index, gap in enumerate(letters.gaps(word.start, word.stop), word.start + 1):
        if gap > _WIDEST_GAP_IN_NUMBER * size and _may_start_number(index, letters):
            cuts.append(index)
        elif gap > _WIDEST_GAP_IN_NUMBER * size / 3:
            return [word]  # its letters are spaced, or placed roughly
    has_single_digit = any(stop - start < 2 for start, stop in pairwise([word.start, *cuts, word.stop]))
    return [word] if has_single_digit else _cut_apart(word, cuts, letters)


def _cut_apart(word: Fragment, cuts: list[int], letters: Letters) -> list[Fragment]:
    """Split a word before each letter index in `cuts`, and widen the gaps so that no later step joins the parts."""
    parts = [letters.part(word, start, stop) for start, stop in pairwise([word.start, *cuts, word.stop])]
    for part, following in pairwise(parts):
        part.right = max(following.left - _CLEAR_GAP * word.style.size, part.left + 0.1)
    return parts


def cut_at_walls(fragments: list[Fragment], walls: list[Rule], letters: Letters) -> list[Fragment]:
    """Split each word where one of a table's vertical lines, `walls`, runs between two of its letters.

    The walls must be sorted from left to right.
    """
    if not walls:
        return fragments
    xs = [wall.at for wall in walls]
    result = []
    for fragment in fragments:
        top, bottom = fragment.style.baseline - 0.6 * fragment.style.size, fragment.style.baseline
        within = walls[bisect(xs, fragment.left + 1) : bisect(xs, fragment.right - 1)]
        crossing = [wall.at for wall in within if wall.start < top and bottom < wall.end]
        if not crossing or fragment.style.angle:
            result.append(fragment)
            continue
        for word in words_of(fragment, letters):
            cuts = [index for index in range(word.start + 1, word.stop) if _has_wall_before(index, crossing, letters)]
            result += _cut_apart(word, cuts, letters)
    return result


def _has_wall_before(index: int, walls: list[float], letters: Letters) -> bool:
    """Return whether a vertical line lies in a gap before the letter at this index. `walls` has the lines' x positions.

    A long word that only runs over the line has no gap there.
    """
    left, right = letters.rights[index - 1], letters.lefts[index]
    return right - left > _THINNEST_WALL and any(left - 0.7 < wall < right + 0.7 for wall in walls)
