"""Handle the glyphs for which a font gives no text. Most are ligatures, such as the "ti" of Calibri."""

import re
from collections import defaultdict

from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.spelling import LOST
from docweir.readers.pdf.content.styles import Font
from docweir.readers.pdf.word_lists import is_listed

Glyph = tuple[Font, float]  # its font, and its width as a share of the type size

_LIGATURES = ("ti", "tt", "ft", "tf", "fi", "fl", "ff", "tti", "ffi", "ffl", "th")
_NARROWEST_LIGATURE = 0.42  # of the type size
_ODD_SIGN_IN_WORD = re.compile(r"[!-`{-\uf8ff](?<=[a-z].)(?=[a-z])")
_PRIVATE_USE = "\ue000"
_WORD_WITH_GAP = re.compile(f"[A-Za-z]*{LOST}[A-Za-z{LOST}]*")
# In the scripts of India, a wrong map from glyphs to text shows as Latin signs in the middle of words.
_BROKEN_INDIC_WORD = re.compile("[\u0900-\u0d7f][0-9A-Za-z=@#$&<>\xc0-\u02ff][\u0900-\u0d7f]")


def mark_lost_letters(letters: Letters) -> None:
    """Replace with LOST each glyph in a word that has no text in its font, such as the ";" of "informa;on"."""
    odd_signs = {found[0] for found in _ODD_SIGN_IN_WORD.finditer(letters.text) if _is_lost(found.start(), letters)}
    for sign in odd_signs:
        places = re.finditer(re.escape(sign), letters.text)
        lost = [found.start() for found in places if sign >= _PRIVATE_USE or letters.lacks_text(found.start())]
        letters.respell(dict.fromkeys(lost, LOST))


def _is_lost(index: int, letters: Letters) -> bool:
    """Check that this letter has no text though the one before it has. A font with no map may use the usual codes."""
    return letters.text[index] >= _PRIVATE_USE or (letters.lacks_text(index) and not letters.lacks_text(index - 1))


def restore_ligatures(fragments: list[Fragment], letters: Letters) -> None:
    """Replace each lost glyph in the fragments' text with its ligature, such as "ti", where that is certain.

    It is certain if just one ligature makes an English word there, or in other words with that glyph.
    """
    damaged = [each for each in fragments if LOST in each.text and len(each.text) == each.stop - each.start]
    ligatures_of: dict[Glyph, set[str]] = defaultdict(set)
    for fragment in damaged:
        for word in _WORD_WITH_GAP.finditer(fragment.text):
            glyph = _glyph(fragment, word.start() + word[0].index(LOST), letters)
            fitting = _fitting_ligatures(word[0], glyph)
            if len(fitting) == 1:
                ligatures_of[glyph] |= fitting
    for fragment in damaged:
        characters = list(fragment.text)
        for word in _WORD_WITH_GAP.finditer(fragment.text):
            for gap in re.finditer(LOST, word[0]):
                position = word.start() + gap.start()
                glyph = _glyph(fragment, position, letters)
                known = ligatures_of[glyph]
                # Two ligatures, such as "fi" and "fl", can have the same width.
                fitting = known if len(known) == 1 else known & _fitting_ligatures(word[0], glyph)
                if len(fitting) == 1 and len(word[0]) > 1:
                    [characters[position]] = fitting
        fragment.text = "".join(characters)


def _glyph(fragment: Fragment, position: int, letters: Letters) -> Glyph:
    index = fragment.start + position
    return fragment.style.font, round((letters.rights[index] - letters.lefts[index]) / fragment.style.size, 2)


def _fitting_ligatures(word: str, glyph: Glyph) -> set[str]:
    _, width = glyph
    if len(word) < 4 or word.count(LOST) > 1 or width < _NARROWEST_LIGATURE:
        return set()
    return {ligature for ligature in _LIGATURES if is_listed(word.replace(LOST, ligature))}


def without_lost_letters(fragments: list[Fragment], letters: Letters) -> tuple[list[Fragment], bool]:
    """Remove the glyphs that still have no text from the fragments, in place.

    Return the fragments that are not empty, and whether a word or a number is now wrong.
    """
    is_harmful = not letters.text.isascii() and len(_BROKEN_INDIC_WORD.findall(letters.text)) > 1
    for fragment in fragments:
        if LOST in fragment.text:
            with_neighbours = letters.text[max(fragment.start - 1, 0) : fragment.stop + 1]
            is_harmful = is_harmful or any(map(str.isalnum, with_neighbours))
            fragment.text = fragment.text.replace(LOST, "")
    return [fragment for fragment in fragments if fragment.text], is_harmful
