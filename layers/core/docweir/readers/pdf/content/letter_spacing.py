"""Join letters that stand far apart, as in a heading such as "A R R I V A L", into words."""

from itertools import groupby, pairwise
from statistics import median

from docweir.readers.pdf.content.fragments import (
    LEAST_LETTER_SPACING,
)
from docweir.readers.pdf.content.letters import Letters
from docweir.readers.pdf.content.spelling import SYLLABIC
from docweir.readers.pdf.content.word_draft import WordDraft
from docweir.readers.pdf.word_lists import is_english

# Gaps, as shares of the type size.
_USUAL_LETTER_SPACING = 0.8  # letters that stand further apart may be the cells of a table
WIDEST_LETTER_SPACING = 1.3

_FEWEST_SPACED_LETTERS = 4


def without_letter_spacing(line: list[WordDraft], letters: Letters) -> list[WordDraft]:
    """Return the words of a line, with widely spaced letters joined."""
    if len(line) > 1 and _may_be_letter_spaced(line, letters):
        line = _close_letter_spacing(line, letters)
    if len(line) > _FEWEST_SPACED_LETTERS:
        line = _close_spaced_words(line, letters)
    return line


def _may_be_letter_spaced(line: list[WordDraft], letters: Letters) -> bool:
    """Return whether a line may have wide letter spacing: none of its first words starts with letters that touch."""
    if any(" " in word.first.text for word in line):
        return False
    for word in line[:3]:
        start, stop = word.first.start, word.last.stop
        if (
            stop - start > 1
            and letters.lefts[start + 1] - letters.rights[start] < LEAST_LETTER_SPACING * word.style.size
        ):
            return False
    return True


def _close_spaced_words(line: list[WordDraft], letters: Letters) -> list[WordDraft]:
    """Join the letters of widely spaced words that stand among ordinary ones, as they do for emphasis."""
    words = []
    for is_single, group in groupby(
        line, key=lambda word: len(word.text.rstrip(".,;:")) == 1 and word.text[0].isalpha()
    ):
        passage = list(group)
        is_spaced = is_single and len(passage) >= _FEWEST_SPACED_LETTERS
        if is_spaced and not all(letters.has_typed_space(one.last, other.first) for one, other in pairwise(passage)):
            passage = _close_letter_spacing(passage, letters)
        words += passage
    return words


def _close_letter_spacing(line: list[WordDraft], letters: Letters) -> list[WordDraft]:
    """Join the letters of a line with wide letter spacing, such as "A R R I VA L". Return other lines unchanged."""
    size = line[0].style.size
    gaps = [(word.left - before.right) / size for before, word in pairwise(line)]
    inner_gaps = []
    for word in line:
        inner_gaps += [gap / size for gap in letters.gaps(word.first.start, word.last.stop)]
    spacing = median(gaps + inner_gaps)
    typed = [letters.has_typed_space(before.last, word.first) for before, word in pairwise(line)]
    is_typed_apart = sum(typed) > 0.6 * (len(gaps) + len(inner_gaps))
    if not 0.06 < spacing < WIDEST_LETTER_SPACING or not _reads_as_words(line, spacing, is_typed_apart, letters):
        return line
    if spacing > _USUAL_LETTER_SPACING and (is_typed_apart or not _is_evenly_spaced_word(line, gaps, spacing)):
        return line
    words = [line[0]]
    for word, gap, has_space in zip(line[1:], gaps, typed, strict=True):
        if gap > spacing + 0.2 or (has_space and not is_typed_apart):
            # Layout would take the wide gap between two words for the gap between two cells.
            words[-1].right = max(words[-1].right, word.left - 0.3 * word.style.size)
            words.append(word)
        else:
            words[-1].text += word.text
            words[-1].right = word.right
    return words


def _is_evenly_spaced_word(line: list[WordDraft], gaps: list[float], spacing: float) -> bool:
    """Return whether letters that stand as far apart as cells are words all the same.

    The letters of words have equal gaps, though their widths differ. Cells have equal widths. If the letters are all
    as wide as each other, a word list decides.
    """
    inner = [gap for gap in gaps if gap < 1.8 * spacing]
    is_even = sum(abs(gap - spacing) < 0.015 for gap in inner) > 0.6 * len(inner)  # a few pairs may be kerned
    widths = [(word.right - word.left) / word.style.size for word in line]
    text = "".join(word.text for word in line)
    if not is_even or len(set(text)) < _FEWEST_SPACED_LETTERS:
        return False
    return max(widths) - min(widths) > 0.1 or is_english(text.lower())


def _reads_as_words(line: list[WordDraft], spacing: float, is_typed_apart: bool, letters: Letters) -> bool:
    """Return whether widely spaced letters are words, and not a formula, small cells or a sequence such as "A B C D".

    `spacing` is the usual gap as a fraction of the font size. `is_typed_apart` says that the gaps are typed spaces.
    """
    text = "".join(word.text for word in line)
    if len(text) < 3 or SYLLABIC.search(text):
        return False
    if sum(map(str.isalpha, text)) < len(text) / 2:
        # A browser writes each glyph by itself, and types every real space.
        is_glyph_by_glyph = len({letters.objects[word.first.start] for word in line}) == len(line)
        has_one_style = len({word.style for word in line}) == 1
        return is_glyph_by_glyph and has_one_style and not is_typed_apart and spacing < 0.4
    if list(text) == sorted(text) or len(set(text)) < 3:
        return False
    if is_typed_apart or len({word.style.font for word in line}) > 1:
        return text.isupper() and len(text) > 4
    return True
