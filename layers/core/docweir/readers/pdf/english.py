"""Tell whether some letters are an English word."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker

_ENDINGS = ("s", "d", "ed", "ing", "ly")


def is_listed(word: str) -> bool:
    """Check for exactly this word in the list."""
    return word.lower() in _word_list()


def is_english(word: str) -> bool:
    """Check for this word with or without its ending. The list lacks some forms of its words."""
    return is_listed(word) or any(is_listed(word.removesuffix(ending)) for ending in _ENDINGS)


@cache
def _word_list() -> "SpellChecker":
    """Load the list. That takes as long as reading ten pages, so callers ask it last."""
    from spellchecker import SpellChecker

    return SpellChecker(language="en")
