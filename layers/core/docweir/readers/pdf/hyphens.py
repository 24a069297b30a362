"""Decide whether a hyphen at a line's end belongs to its word, as in "goods-returned", or only breaks it.

Layout leaves a LINE_END mark after each such hyphen. They are decided at the end, when all the words are known.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Literal

from docweir.readers.pdf.geometry import HYPHENS, LINE_END, Run, lines_of
from docweir.readers.pdf.word_lists import is_english, is_listed

_NUMBER_WORDS = {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
_CONJUNCTIONS = {"and", "or", "und", "oder"}
# These words tell a text's language. The lists for German, Spanish and Italian lack too many words to help.
_COMMON_WORDS = {"fr": {"les", "est", "pour"}, "pt": {"não", "uma"}}
_ALWAYS_HYPHENATED = {"non", "self"}
_PREFIXES = {"anti", "co", "de", "inter", "mid", "multi", "non", "post", "pre", "re", "semi", "sub", "un"}
_SHORT_WORDS = {"by", "do", "ex", "go", "in", "no", "of", "on", "so", "to", "up"}
# The word list has these, but after a hyphen they are endings.
_ENDINGS = {"ed", "er", "ers", "es", "ing", "ings", "ion", "ions", "ness", "able", "ally", "ate", "ted", "ting"}
_ADDRESS = re.compile(r"[@_\\=]|://|www\.|\w\.[a-z]{2,4}\b|\d")  # or a file name, or a code
_PATH = re.compile(r"/\S*/\S*-|/\S*-\S*/")  # it starts before the hyphen
_WORD = re.compile(r"[\w-]+")
_BREAK = re.compile(rf"(?<![a-z])([a-z]+)[{HYPHENS}]{LINE_END}(?=([a-z]+))")
_NOT_A_LETTER = re.compile(r"[\W\d_¹²³⁰-⁹]")
_TRUE_HYPHEN = "\u2010"
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_LONG_TEXT = 4000  # letters. Hyphenation would break several words of such a text.
_FEW_BREAKS = 0.2  # a share of all breaks
_WIDEST_USUAL_SPACE = 0.34  # of the type size, as in TeX's fonts
_FULL_LINE = 6  # spaces
_LONG_WORD = 7  # letters. Hyphenation would have broken such a word.


class Vocabulary:
    """The words of one document."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = " ".join(texts).lower()
        tokens = set(self._text.split())
        whole = " ".join([token for token in tokens if LINE_END not in token])
        self._words = set(_WORD.findall(whole.replace(_TRUE_HYPHEN, "-")))
        self._is_english = "the" in self._words
        self._language = next((name for name, common in _COMMON_WORDS.items() if common <= self._words), None)
        self._breaks = set(_BREAK.findall(" ".join([token for token in tokens if LINE_END in token])))
        # A browser adds this character where it breaks a word, and people type the other one.
        at_line_ends = self._text.count(_TRUE_HYPHEN + LINE_END)
        self._adds_true_hyphens = at_line_ends > 0.9 * self._text.count(_TRUE_HYPHEN) and "-" in whole

    @cached_property
    def _compounds(self) -> Counter[str]:
        """How often each two words are written with a hyphen inside a line, and how often a word starts such a pair."""
        counts: Counter[str] = Counter()
        for token, count in self._token_counts.items():
            for first, second in pairwise(token.split("-")):
                counts[f"{first}-{second}"] += count
                counts[f"{first}-"] += count
        return counts

    @cached_property
    def _token_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for token, count in Counter(self._text.replace(_TRUE_HYPHEN, "-").split()).items():
            if LINE_END not in token:
                counts[token.strip(_PUNCTUATION)] += count
        return counts

    @cached_property
    def _is_hyphenated(self) -> bool:
        """Whether the document may have automatic hyphenation. Most of its breaks then lie between mere syllables."""
        if self._adds_true_hyphens:
            return False
        if not self._is_english or (len(self._breaks) < 2 and len(self._text) < _LONG_TEXT):
            return True
        return sum(self._are_syllables(*parts) for parts in self._breaks) > _FEW_BREAKS * len(self._breaks)

    def settle(self, text: str, keeps_words_whole: bool) -> str:
        """Return the text without its LINE_END marks, and without the hyphens that only broke a word.

        `keeps_words_whole` says that the page was set without automatic hyphenation.
        """
        settled, *lines = text.split(LINE_END)
        for line in lines:
            head = settled[:-1].rpartition(" ")[2]
            tail = line.partition(" ")[0]
            if self._adds_true_hyphens and settled.endswith(_TRUE_HYPHEN):
                settled = settled[:-1]
            elif tail in _CONJUNCTIONS and head.lower() + tail not in self._words:  # as in "short- and long-term"
                settled += " "
            elif not self._is_compound(head, tail, keeps_words_whole):
                settled = settled[:-1]
            settled += line
        return settled

    def _is_compound(self, head: str, tail: str, keeps_words_whole: bool) -> bool:
        if _ADDRESS.search(head + tail.rstrip("0123456789")) or _PATH.search(f"{head}-{tail}"):
            return True
        first = _NOT_A_LETTER.split(head.lower())[-1]
        second = _NOT_A_LETTER.split(tail.lower())[0]
        spelling = self._spelling_elsewhere(head, tail, first, second)
        if spelling == "apart":
            return True
        if spelling == "joined":
            return len(self._breaks) > 2 and not self._is_hyphenated and not self._are_syllables(first, second)
        starts_name = head[-1].islower() and tail[0].isupper()  # as in "Smith-Jones"
        is_one_letter = len(first) == 1 and self._is_english  # as in "e-mail". Hyphenation leaves at least two.
        if starts_name or is_one_letter or first in _NUMBER_WORDS or keeps_words_whole:
            return True
        if not self._is_hyphenated and (self._adds_true_hyphens or not self._are_syllables(first, second)):
            return True
        return self._is_compound_by_word_list(head, first, second)

    def _spelling_elsewhere(self, head: str, tail: str, first: str, second: str) -> Literal["apart", "joined"] | None:
        """Return how the document mostly writes a word inside its lines, or None if it never does."""
        apart = self._compounds[f"{first}-{second}"]
        is_joined = first + second in self._words or (head + tail).lower().strip(_PUNCTUATION) in self._words
        if apart and (not is_joined or apart >= self._token_counts[first + second]):
            return "apart"
        return "joined" if is_joined else None

    def _is_compound_by_word_list(self, head: str, first: str, second: str) -> bool:
        if self._is_english and first in _ALWAYS_HYPHENATED and self._is_word(second):
            return True
        if self._is_english and is_english(first + second):
            return False
        if head.isupper() or ("-" in head and (not self._is_english or self._is_word(second))):
            return True
        if self._is_english and first in _PREFIXES:
            return self._is_word(second) and self._compounds[f"{first}-"] > 0  # writers keep to one habit
        may_be_name = head.istitle() and second not in self._words and not second.endswith(("ed", "ing"))
        if self._is_english and not may_be_name:
            return self._are_words(first, second)
        if self._language:
            if is_listed(first + second, self._language):
                return False
            return all(part in self._words or is_listed(part, self._language) for part in (first, second))
        return len(second) > 3 and first in self._words and second in self._words

    def _are_syllables(self, first: str, second: str) -> bool:
        """Check for the parts of a known word that nobody would write with a hyphen."""
        if len(first) == 1:
            return False
        is_compound = self._are_words(first, second) or (first in _PREFIXES and self._is_word(second))
        return not is_compound and (first + second in self._words or is_english(first + second))

    def _are_words(self, first: str, second: str) -> bool:
        return self._is_word(first) and self._is_word(second) and second not in _ENDINGS

    def _is_word(self, letters: str) -> bool:
        if len(letters) == 2:  # the word list has nearly every syllable of two letters
            return letters in _SHORT_WORDS or letters in self._words
        return letters in self._words or is_listed(letters)


def keeps_words_whole(runs: list[Run]) -> bool:
    """Check for a page with hyphens at line ends that was set without hyphenation, so that all of them were typed.

    Such a page has lines that end early, or are stretched, although the start of the next word would have fitted.
    """
    if not any(run.text[-1] in HYPHENS for run in runs):
        return False
    lines = [line for line in lines_of(runs) if line.text.count(" ") >= _FULL_LINE]
    if len(lines) < 3:
        return False
    right_edge = max(line.right for line in lines)
    usual_edge = median(line.right for line in lines)
    is_justified = sum(abs(line.right - usual_edge) < 1.5 for line in lines) > len(lines) / 3
    unbroken = 0
    for line, below in pairwise(lines):
        next_text = below.text.partition(" ")[0]
        is_same_sentence = below.top - line.bottom < line.height and next_text.islower()
        if is_same_sentence and len(next_text) >= _LONG_WORD and line.text[-1] not in HYPHENS:
            room = _stretch(line) if is_justified else right_edge - line.right
            next_width = below.words()[0].width
            unbroken += 0.65 * next_width < room < next_width + line.height
    return unbroken >= max(1, sum(line.text[-1] in HYPHENS for line in lines))


def _stretch(line: Run) -> float:
    """Return by how much a justified line is wider than it would be with usual spaces."""
    gaps = [after.left - word.right for word, after in pairwise(line.words())]
    if not gaps or line.mono or max(gaps) > 1.5 * median(gaps):  # such as a line across two columns
        return 0
    return (median(gaps) - _WIDEST_USUAL_SPACE * line.size) * len(gaps)
