"""Join fragments into words, and words into runs: the phrases from which layout starts."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docweir.model import marks
from docweir.readers.pdf.content.fragments import (
    WIDEST_SPACE,
    has_overlap,
    single_words,
    with_touching_words_apart,
)
from docweir.readers.pdf.content.letter_spacing import WIDEST_LETTER_SPACING, without_letter_spacing
from docweir.readers.pdf.content.letters import ASCENT, DESCENT, Fragment, Letters
from docweir.readers.pdf.content.scripts import TOUCHING, is_raised_or_lowered, is_shifted_from
from docweir.readers.pdf.content.spelling import SYLLABIC
from docweir.readers.pdf.content.styles import Style
from docweir.readers.pdf.content.word_draft import WordDraft
from docweir.readers.pdf.geometry import DROP_CAPITAL_SCALE, UNSPACED, Run

_FRACTION = re.compile(r"\d+[/⁄]\d")


def without_repeats(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Drop text that is drawn twice in nearly the same place, as a shadow or for a bold look."""
    if not has_overlap(fragments):
        return fragments
    fragments = single_words(fragments, letters)
    copies: set[Fragment] = set()
    # The page is cut into diagonal bands twice, so that a copy across the edge of a band is found too.
    for offset in (0, 2):
        keys = [(each.text, (each.left + each.style.baseline + offset) // 4) for each in fragments]
        first_at = dict(zip(reversed(keys), reversed(fragments), strict=True))
        if len(first_at) < len(fragments):
            firsts = zip(map(first_at.__getitem__, keys), fragments, strict=True)
            copies.update(each for first, each in firsts if first is not each and each.is_copy_of(first))
    return [fragment for fragment in fragments if fragment not in copies] if copies else fragments


def level_runs(fragments: list[Fragment], letters: Letters) -> list[Run]:
    """Join fragments of horizontal text into words, and return the words as runs: phrases in one style."""
    groups: list[list[WordDraft]] = []
    for line in _lines(_words(with_touching_words_apart(fragments, letters), letters)):
        line = without_letter_spacing(line, letters)
        start = 0
        for stop, (before, word) in enumerate(pairwise(line), 1):
            style = word.style
            is_far = word.left - before.right > WIDEST_SPACE * style.size
            if is_far or (style is not before.style and not _look_alike(style, before.style)):
                groups.append(line[start:stop])
                start = stop
        groups.append(line[start:])
    for group, following in pairwise(groups):
        _keep_space(group[-1], following[0])
    for group in groups:
        _keep_space_after_cut(group[-1])
    return [_run(group) for group in groups]


def _keep_space_after_cut(word: WordDraft) -> None:
    """Move the right edge of a word that its cell cuts off to the left, so that it does not touch the next cell."""
    style, letters, stop = word.last.style, word.letters, word.last.stop
    if not style.clip or stop >= len(letters.text):
        return
    left, _, right, _ = style.clip
    goes_on_outside = letters.style_of.get(letters.objects[stop]) is style and letters.middle(stop) > right
    if goes_on_outside and letters.text[stop] > " " and right - left > 2 * style.size:
        word.right = max(min(word.right, right - 0.25 * style.size), word.left + 0.1)


def _keep_space(before: WordDraft, word: WordDraft) -> None:
    """Move the right edge of `before` to the left if the space after it is so narrow that layout would miss it."""
    size = word.style.size
    is_level = abs(word.style.baseline - before.style.baseline) < 0.3 * size
    is_apart = word.first.start > before.last.stop or _ends_its_cell(before, word)
    if (
        is_level
        and is_apart
        and not _is_one_word(before, word)
        and -0.6 * size < word.left - before.right < 0.16 * size
    ):
        before.right = max(word.left - 0.16 * size, before.left + 0.1)


def _is_one_word(before: WordDraft, word: WordDraft) -> bool:
    """Check for the two touching halves of a word, between which the file has other text."""
    is_touching = abs(word.left - before.right) < 0.02 * word.style.size
    if not is_touching or not (before.text[-1].islower() and word.text[0].islower()):
        return False
    has_text_between = bool(word.letters.text[before.last.stop : word.first.start].strip())
    return has_text_between and not word.letters.has_typed_space(before.last, word.first)


def _ends_its_cell(word: WordDraft, following: WordDraft) -> bool:
    """Check for a value that a spreadsheet cut off at its cell's edge. Some programs also clip single letters."""
    clip = word.style.clip
    if not clip or clip == following.style.clip:
        return False
    left, _, right, _ = clip
    return right < word.right and right - left > 2 * word.style.size and len(word.text) > 2


def turned_runs(fragments: list[Fragment], letters: Letters) -> list[Run]:
    """Return the phrases of text that is not upright, such as a stamp or a chart's axis label."""
    runs: list[Run] = []
    for before, fragment in pairwise([None, *fragments]):
        assert fragment
        run = Run(*letters.box(fragment.start, fragment.stop, fragment.style), fragment.text, fragment.style.size)
        if not before or not _follows_turned(before, fragment, letters):
            runs.append(run)
            continue
        phrase = runs[-1]
        phrase.text += run.text if fragment.start == before.stop else f" {run.text}"
        phrase.left, phrase.top = min(phrase.left, run.left), min(phrase.top, run.top)
        phrase.right, phrase.bottom = max(phrase.right, run.right), max(phrase.bottom, run.bottom)
    return runs


def _follows_turned(before: Fragment, fragment: Fragment, letters: Letters) -> bool:
    last = letters.box(before.stop - 1, before.stop, before.style)
    first = letters.box(fragment.start, fragment.start + 1, fragment.style)
    step = abs(first[0] - last[0]) + abs(first[1] - last[1])
    is_on_line = fragment.style is before.style or fragment.start == before.stop or fragment.style.angle % 90 != 0
    return fragment.style.angle == before.style.angle and is_on_line and step < 2.2 * fragment.style.size


def _words(fragments: list[Fragment], letters: Letters) -> list[WordDraft]:
    """Join the fragments into words. A superscript or a subscript becomes a part of the word that it touches."""
    words: list[WordDraft] = []
    is_ascii = letters.text.isascii()
    index = 0
    while index < len(fragments):
        fragment = fragments[index]
        index += 1
        text = marks.struck(fragment.text) if fragment.is_struck else fragment.text
        word = words[-1] if words else None
        is_next_word = (
            word
            and fragment.style is word.style
            and fragment.start > word.last.stop
            and letters.text[word.last.stop] == " "
        )
        if word and not (is_next_word and (is_ascii or text.isascii())):
            shift = _script_shift(fragment, word)
            if shift:
                index = _add_script(word, fragments, index - 1, is_raised=shift > 0)
                continue
            if _is_leading_script(word, fragment):
                is_apart = fragment.left - word.right > 0.12 * fragment.style.size
                word.text, word.style = marks.raised(word.text) + " " * is_apart, fragment.style
                _extend(word, fragment, text)
                continue
            if _continues(word, fragment, letters):
                _extend(word, fragment, f" {text}" if _is_small_fraction(fragment, word) else text)
                continue
        words.append(WordDraft(fragment.left, fragment.right, text, fragment.style, fragment, fragment, letters))
    return words


def _extend(word: WordDraft, fragment: Fragment, text: str) -> None:
    if len(text) > len(word.text):
        word.style = fragment.style
    word.text += text
    word.right = max(word.right, fragment.right)
    word.last = fragment


def _is_small_fraction(fragment: Fragment, word: WordDraft) -> bool:
    """Check for a fraction in smaller type right after a whole number, so that 3 1/2 does not become 31/2."""
    is_smaller = fragment.style.size < 0.9 * word.style.size
    return is_smaller and word.text[-1].isdigit() and bool(_FRACTION.match(fragment.text))


def _continues(word: WordDraft, fragment: Fragment, letters: Letters) -> bool:
    """Check whether a fragment is the next part of a word."""
    style = fragment.style
    gap = (fragment.left - word.right) / style.size
    is_level = abs(style.baseline - word.style.baseline) < 0.3 * style.size
    if not is_level or not -0.5 < gap < 0.5 or style.clip != word.last.style.clip:
        return False
    if _may_be_drop_capital(word, fragment):
        return False  # it belongs to the first of the lines beside it
    if fragment.start == word.last.stop:
        return gap < (0.15 if word.text[-1].isalnum() and fragment.text[0].isalnum() else 0.22)
    if letters.has_typed_space(word.last, fragment):
        return False
    if SYLLABIC.match(word.text[-1]):
        return gap < 0.15
    # PDFium takes some pages for vertical writing, and then ends a line after every letter.
    may_be_one_word = style is not word.last.style or letters.text.startswith("\r", word.last.stop)
    return (may_be_one_word and gap < TOUCHING) or _are_unspaced(word.text, fragment.text)


def _may_be_drop_capital(word: WordDraft, following: Fragment) -> bool:
    return word.style.size > DROP_CAPITAL_SCALE * following.style.size and len(word.text) < 3 and word.text.isupper()


def _are_unspaced(before: str, after: str) -> bool:
    return bool(UNSPACED.match(before[-1]) and UNSPACED.match(after))


def _script_shift(fragment: Fragment, word: WordDraft) -> float:
    """Return how far a fragment is raised (above 0) or lowered after a word, or 0 if it is neither."""
    size = word.style.size
    shift = (word.style.baseline - fragment.style.baseline) / size
    scale = fragment.style.size / size
    is_number = not any(map(str.isalpha, fragment.text))
    gap = (fragment.left - word.right) / size
    # A raised and a lowered part can stand one above the other.
    is_stacked = word.last.style is not word.style and abs(fragment.left - word.script_left) < 0.4 * size
    if not (-0.3 < gap < 0.35 or is_stacked) or scale < (0.3 if is_number else 0.48):
        return 0
    if _may_be_drop_capital(word, fragment) and len(fragment.text) > 2 and fragment.text.isalpha():
        return 0
    if is_raised_or_lowered(shift, scale) or (
        gap < TOUCHING and is_shifted_from(word.text, fragment.text, shift, scale)
    ):
        return shift
    return 0


def _add_script(word: WordDraft, fragments: list[Fragment], start: int, is_raised: bool) -> int:
    """Add the superscript or subscript at `fragments[start]` to a word. Return the index of the fragment after it."""
    first = fragments[start]
    text, size = first.text, first.style.size
    widest_gap = 0.5 if size < 0.9 * word.style.size else TOUCHING  # in full size, the next word is no script
    stop = start + 1
    while stop < len(fragments):
        before, fragment = fragments[stop - 1], fragments[stop]
        gap = (fragment.left - before.right) / size
        if not -0.3 < gap < widest_gap or fragment.style.size > 1.1 * size:
            break
        shift = (first.style.baseline - fragment.style.baseline) / size
        if abs(shift) < 0.1:
            text += fragment.text if gap < 0.2 else f" {fragment.text}"
        elif is_raised_or_lowered(shift, fragment.style.size / size):  # a power of a power
            text += marks.raised(fragment.text) if shift > 0 else marks.lowered(fragment.text)
        else:
            break
        stop += 1
    text = marks.raised(text.replace("◦", "°").replace("∘", "°")) if is_raised else marks.lowered(text)
    if first.left - word.right > 0.2 * word.style.size:
        text = f" {text}"
    word.text += marks.struck(text) if first.is_struck or word.last.is_struck else text
    word.last = fragments[stop - 1]
    word.script_left = first.left
    word.right = max(word.right, word.last.right)
    return stop


def _is_leading_script(word: WordDraft, fragment: Fragment) -> bool:
    """Check for a raised mark that touches the word after it, as in ¹⁴C."""
    size = fragment.style.size
    shift = (fragment.style.baseline - word.style.baseline) / size
    gap = (fragment.left - word.right) / size
    return 0.45 < word.style.size / size < 0.9 and 0.14 < shift < 0.75 and -0.2 < gap < 0.25 and len(word.text) < 6


def _lines(words: list[WordDraft]) -> Iterator[list[WordDraft]]:
    """Yield the words that follow each other closely on one baseline, in the order of the file."""
    line: list[WordDraft] = []
    for word in words:
        if line:
            before, size = line[-1], word.style.size
            is_level = abs(word.style.baseline - before.style.baseline) < 0.15 * size
            are_letters = len(word.text) == 1 and len(before.text) == 1
            widest = 2 * WIDEST_LETTER_SPACING + WIDEST_SPACE if are_letters else 2
            is_close = -0.25 * size < word.left - before.right < widest * size
            if not is_level or not is_close or word.style.clip != before.style.clip:
                yield line
                line = []
        line.append(word)
    if line:
        yield line


def _look_alike(style: Style, other: Style) -> bool:
    return (style.bold, style.font.mono) == (other.bold, other.font.mono) and abs(style.size - other.size) < 0.5


def _run(words: list[WordDraft]) -> Run:
    style = words[0].style
    top, bottom = style.baseline - ASCENT * style.size, style.baseline + DESCENT * style.size
    text = " ".join([word.text for word in words])
    return Run(words[0].left, top, words[-1].right, bottom, text, style.size, style.bold, style.font.mono, words)
