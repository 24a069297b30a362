"""Cut a page's letters into fragments.

Every later step takes time for each fragment. So a row of ordinary words with ordinary spaces stays one fragment, a
phrase, until a step needs its single words.
"""

import re
from bisect import bisect
from itertools import pairwise
from operator import sub
from statistics import median_low

from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.styles import Style
from docweir.readers.pdf.geometry import RIGHT_TO_LEFT

# Gaps, as shares of the type size.
WIDEST_SPACE = 0.56  # a wider gap starts a new run
LEAST_LETTER_SPACING = 0.04
_NARROWEST_SPACE = 0.1
_WIDEST_GAP_IN_WORD = 0.15

# Control codes are no spaces here, because TeX's fonts keep their ligatures at those codes.
_LETTER = "[^ \t\r\n\xa0\u2000-\u200b\u2028\u2029\u202f\u3000]"
_WORD = re.compile(f"(?:{_LETTER}+|\r(?=[a-z]))+")
# Latin, Greek and Cyrillic letters and common punctuation, which no later step changes.
_ORDINARY = "[!-_a-~\xc0-\u024f\u0370-\u0482\u048a-\u052f‘’“”–—]"
_PHRASE_OR_WORD = re.compile(f"({_ORDINARY}{{2,}}+(?: {_ORDINARY}++)+(?!{_LETTER}|\r[a-z]))|{_WORD.pattern}")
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
    return _cut_at_jumps(fragments, letters)


def words_of(phrase: Fragment, letters: Letters) -> list[Fragment]:
    if " " not in phrase.text:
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


def with_touching_words_apart(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Take the first or last word off a phrase if it may join its neighbour, as it does a footnote's number."""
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
    if position < 0:
        return [phrase]
    head = _word_at(phrase.start, phrase.text[:position], phrase.style, letters)
    tail = _word_at(head.stop + 1, phrase.text[position + 1 :], phrase.style, letters)
    return [head, tail]


def _word_at(start: int, text: str, style: Style, letters: Letters) -> Fragment:
    stop = start + len(text)
    return Fragment(start, stop, text, letters.lefts[start], letters.rights[stop - 1], style)


def _cut_at_odd_spaces(phrase: Fragment, letters: Letters) -> list[Fragment]:
    """Cut at each space that is very wide or very narrow. What may be set with letter spacing is cut into words."""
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
        result += [part] if _starts_tightly(part, letters) else words_of(part, letters)
    return result


def _starts_tightly(fragment: Fragment, letters: Letters) -> bool:
    if fragment.text[1:2] in ("", " "):
        return False
    gap = letters.lefts[fragment.start + 1] - letters.rights[fragment.start]
    return gap < LEAST_LETTER_SPACING * fragment.style.size


def _cut_at_jumps(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Cut words at the gaps that PDFium misses. It joins the digits of two cells if letter spacing parts them."""
    text = letters.text
    gaps = enumerate(map(sub, letters.lefts[1:], letters.rights))
    jumps = [index for index, gap in gaps if not -4.0 < gap < 0.8 and text[index] > " " and text[index + 1] > " "]
    starts = [fragment.start for fragment in fragments]
    positions = set()
    for index in jumps:
        position = bisect(starts, index) - 1
        if position >= 0 and _may_part(fragments[position], index + 1, letters):
            positions.add(position)
    for position in sorted(positions, reverse=True):
        parts = []
        for word in words_of(fragments[position], letters):
            parts += _parts_of(word, letters)
        fragments[position : position + 1] = parts
    return fragments


def _may_part(fragment: Fragment, index: int, letters: Letters) -> bool:
    """Check whether the letter at this index stands far from the one before it, or to its left."""
    if index >= fragment.stop:
        return False
    size = fragment.style.size
    gap = letters.lefts[index] - letters.rights[index - 1]
    return gap > _WIDEST_GAP_IN_WORD * size or letters.lefts[index] < letters.lefts[index - 1] - 0.5 * size


def _parts_of(word: Fragment, letters: Letters) -> list[Fragment]:
    """Cut at a gap, and where the text steps back, as it does when a long value runs into the next cell."""
    has_joined_letters = any(_FIRST_JOINED_SCRIPT <= letter < "\u1e00" for letter in word.text)
    if word.style.angle or has_joined_letters or len(word.text) < 2:
        return [word]
    size = word.style.size
    gaps = letters.gaps(word.start, word.stop)
    letter_spacing = max(median_low(gaps), 0)
    is_square = max(word.text) >= _FIRST_SQUARE_SCRIPT
    widest = 0.6 * size if is_square else min(letter_spacing + _WIDEST_GAP_IN_WORD * size, 0.55 * size)
    cuts = [word.start]
    for index, gap in enumerate(gaps, word.start + 1):
        if gap > widest or letters.lefts[index] < letters.lefts[index - 1] - 0.5 * size:
            cuts.append(index)
    return [letters.part(word, start, stop) for start, stop in pairwise([*cuts, word.stop])]
