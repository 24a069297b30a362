"""Tell whether some letters are a word, of English unless another language is given."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker

_ENDINGS = ("s", "d", "ed", "ing", "ly")


def is_listed(word: str, language: str = "en") -> bool:
    """Return whether exactly this word is in the English word list, ignoring case."""
    return word.lower() in _word_list(language)


def is_english(word: str) -> bool:
    """Return whether the word is in the English word list, as it is or without a common ending."""
    return is_listed(word) or any(is_listed(word.removesuffix(ending)) for ending in _ENDINGS)


@cache
def _word_list(language: str) -> "SpellChecker":
    """Load the English word list. That takes as long as reading ten pages, so callers try other checks first."""
    from spellchecker import SpellChecker

    return SpellChecker(language=language)
