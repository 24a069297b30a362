"""Decides whether a picture has room for a word."""

_ICON_SIDE = 32  # pixels. A picture that is no larger has no room for a word.
_LETTER_HEIGHT = 8  # nor has one that is thinner than this


def is_too_small_for_a_word(pixels: tuple[int, int]) -> bool:
    return max(pixels) <= _ICON_SIDE or min(pixels) < _LETTER_HEIGHT
