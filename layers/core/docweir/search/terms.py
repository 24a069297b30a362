"""Turns a question and a passage into words that can be compared."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import filterfalse

import regex
import Stemmer  # type: ignore[import-not-found]  # a C extension with no stubs

from docweir.search.identifiers import Identifier, find_identifiers
from docweir.search.stop_words import STOP_WORDS

# These scripts have no spaces between words, so each pair of neighbouring characters counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+)", regex.V1)
# The stop words of Japanese and Chinese: endings, particles and question words.
_GRAMMAR = regex.compile(r"[\p{Hiragana}的了吗呢么哪是]|多少")
_ACCENTS = regex.compile(r"[\u0300-\u036f\u064b-\u065f\u0640\u00ad]")  # also Arabic vowel marks and the soft hyphen
# It is written as a part of the word, and the stemmer gives a word with it another stem than a word without it.
_ARABIC_ARTICLE = regex.compile(r"\b(?:[وبفك]?ال|لل)(?=\w{3})")
_SIGNS_TO_SPACES = str.maketrans({sign: " " for sign in map(chr, range(128)) if not sign.isalnum()})
_QUOTES_AND_DASHES = dict(zip("‘’“”‐‑‒–—−", "''\"\"------", strict=True))


class Terms:
    """What a question is about: its identifiers, and its words without the stop words."""

    def __init__(self, question: str) -> None:
        question = _with_plain_signs(unicodedata.normalize("NFKC", question))
        self.identifiers = find_identifiers(question)
        typed = split(_without(self.identifiers, question).lower())
        language = _language(list(map(fold, typed)))
        self._stemmer = Stemmer.Stemmer(language, 0)  # its cache is slower than stemming a word again
        self._stop_words = _stop_words()[language]
        if not self.identifiers and self._stop_words.issuperset(map(fold, typed)):
            self._stop_words = frozenset()  # as in "to be or not to be"
        words = [word for word in typed if fold(word) not in self._stop_words]
        words = [word for word in words if not _GRAMMAR.search(word)] or words

        self.stems: list[str] = self._stemmer.stemWords(list(map(fold, words)))
        self.all = list(dict.fromkeys([*self.stems, *(identifier.text for identifier in self.identifiers)]))
        # For a store's keyword search, which does its own folding and stemming.
        phrases: list[str] = []
        for identifier in self.identifiers:
            phrases += identifier.keywords
        self.keywords = list(dict.fromkeys([*phrases, *words]))

    def stems_of(self, folded: str) -> list[str]:
        """Return the stems of a text that `fold` has normalized, in order and without stop words.

        The question's language decides both.
        """
        words = list(filterfalse(self._stop_words.__contains__, split(folded)))
        stems: list[str] = self._stemmer.stemWords(words)
        return stems


def fold(text: str) -> str:
    """Remove the differences that a reader ignores: case, accents, widths, and the shapes of quotes and dashes."""
    text = _with_plain_signs(text)
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _ARABIC_ARTICLE.sub("", unicodedata.normalize("NFC", bare)).casefold()


def split(folded: str) -> list[str]:
    """Return the words of a text that `fold` has normalized, in order."""
    if folded.isascii():
        return folded.translate(_SIGNS_TO_SPACES).split()  # the same result, several times faster
    words = []
    for unspaced, word in _WORD.findall(folded):
        if word:
            words.append(word)
        else:
            words += [unspaced[start : start + 2] for start in range(max(len(unspaced) - 1, 1))]
    return words


def _with_plain_signs(text: str) -> str:
    if not text.isascii():
        for sign, plain in _QUOTES_AND_DASHES.items():
            text = text.replace(sign, plain)
    return text


def _without(identifiers: list[Identifier], question: str) -> str:
    """Take the identifiers out of the question. "Section 14.3" does not ask for the words "section", "14" and "3".

    The words inside a name such as max_retries stay, so that a passage about "max retries" is still found.
    """
    for identifier in identifiers:
        parts = [part for part in split(identifier.text) if part.isalpha() and len(part) > 1]
        question = question.replace(identifier.typed, " " if identifier.is_place else f" {' '.join(parts)} ", 1)
    return question


@cache
def _stop_words() -> dict[str, frozenset[str]]:
    return {language: frozenset(map(fold, words)) for language, words in STOP_WORDS.items()}


def _language(words: Sequence[str]) -> str:
    """Return the language whose stop words the question uses most. With none, it is English."""
    lists = _stop_words()
    return max(lists, key=lambda language: len(lists[language].intersection(words)))
