"""Turn the glyphs of a fragment into the characters that a person would type, in the order of typing."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from docweir.model.marks import TICKED, UNTICKED
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.objects import PageObjects, boxes_of
from docweir.readers.pdf.geometry import RIGHT_TO_LEFT
from docweir.readers.symbols import GREEK

# Scripts of South and Southeast Asia, in which one syllable is drawn as several glyphs.
SYLLABIC = re.compile("[\u0900-\u0eff\u1000-\u109f\u1780-\u17ff]")
LOST = "\ufffd"  # stands for a glyph that has no text

_BLANK = "\ufeff"  # is dropped from the text
_THAI_SYLLABLE_TWICE = re.compile("([ก-ฮ][\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]+)(?=.{1,5}?(\\1))")
_CLUSTERED = re.compile(f"{SYLLABIC.pattern}|[\u05b0-\u05c7\u064b-\u065f]")  # and Hebrew and Arabic vowel marks

# Ligatures, Arabic letter forms, mathematical italics, and radicals that stand in for Chinese characters.
_GLYPH_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ff\u2f00-\u2fdf]+")
_LAM, _ALEFS = "\u0644", "\u0622\u0623\u0625\u0627"
_WORD_OR_MARK = re.compile(r"[.,:;!?()\[\]%]|.*[^.,:;!?()\[\]-]|-")
_SURROGATE = re.compile("[\ud800-\udfff]")
_TEX_FONT = re.compile(r"(?:[A-Z]{6}\+)?(?:CM(?:R|BX|TI|SS|SL)|SF(?:RM|BX|TI|SS)|LM(?:Roman|Sans)|$)")
# TeX's fonts often have no map to Unicode. These are the codes of its two text encodings.
_TEX_LIGATURES = ["ff", "fi", "fl", "ffi", "ffl"]
_TEX_CODES = dict(enumerate(_TEX_LIGATURES, 0x0B)) | dict(enumerate(_TEX_LIGATURES, 0x1B))
_TEX_CODES |= {0x11: "”", 0x15: "–", 0x16: "—", 0x88: "•"}
# The large brackets and operators of TeX's formulas.
_LARGE_SIGNS = dict(zip(b"\0\1\3\x10\x11\x12\x13\x14\x15PXQYRZpqr", "()]()()[]∑∑∏∏∫∫√√√", strict=True))
_LARGE_SIGN_FONT = re.compile("CMEX|LMMathExtension|txex|pxex")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_ACCENTS = dict(zip("´`¨ˆ˜ˇ˚¸", "\u0301\u0300\u0308\u0302\u0303\u030c\u030a\u0327", strict=True))
_LOOSE_ACCENT = re.compile(r"([´`¨ˆ˜ˇ˚¸])([A-Za-zı])")
# A vowel sign that is drawn before its consonants but typed after them.
_EARLY_VOWELS = "\u093f\u09bf\u09c7\u09c8\u0a3f\u0abf\u0bc6-\u0bc8\u0d46-\u0d48"
_STARTS_WITH_VOWEL_SIGN = re.compile(rf"(?:^|\s)[{_EARLY_VOWELS}]\w")
_VOWEL_THEN_CONSONANTS = re.compile(rf"([{_EARLY_VOWELS}])((?:\w\u093c?[\u094d\u09cd\u0a4d\u0acd])*\w\u093c?)")
# Office programs write the signs of symbol fonts as private-use characters from U+F000.
_SYMBOL_FONTS = {
    "wingdings2": {0x4F: "✗", 0x50: "✓", 0x52: TICKED, 0x53: TICKED, 0x54: TICKED, 0xA3: UNTICKED},
    "wingdings": {0xFB: "✗", 0xFC: "✓", 0xFD: TICKED, 0xFE: TICKED, 0x78: TICKED, 0xA8: UNTICKED, 0x6F: UNTICKED},
    "symbol": {
        **{code: chr(code) for code in b"%()+,./0123456789<=>[]"},
        **dict(zip(b"-\xa3\xb0\xb1\xb3\xb4\xb8\xb9\xbb\xae\xa5", "−≤°±≥×÷≠≈→∞", strict=True)),
        **{ord(letter): greek for letter, greek in GREEK.items()},
    },
}
_GREEK_FONT = re.compile(r"(?:Symbol(?:MT)?|OpenSymbol|StandardSym\w*)(?:[,-]\w+)?")
_AS_GREEK = str.maketrans(GREEK)


def spell(fragments: list[Fragment], letters: Letters, objects: PageObjects) -> list[Fragment]:
    """Return the fragments with their text corrected. One that mixes directions is cut where they change."""
    if RIGHT_TO_LEFT.search(letters.text):
        fragments = _in_typing_order(fragments, letters)
    if _CLUSTERED.search(letters.text):
        _complete_syllables(fragments, letters, objects)
    for fragment in fragments:
        if len(fragment.text) < 3 and _LARGE_SIGN_FONT.search(fragment.style.font.name):
            fragment.text = fragment.text.translate(_LARGE_SIGNS)
        if _has_only_greek_letters(fragment.style.font.name):
            fragment.text = fragment.text.translate(_AS_GREEK)
        if not fragment.text.isascii() or not fragment.text.isprintable():
            fragment.text = _plain_characters(fragment, letters)
    return [fragment for fragment in fragments if fragment.text]


@lru_cache(maxsize=1024)
def _has_only_greek_letters(font_name: str) -> bool:
    """Check for the font Symbol or one that stands in for it. Its "5 μg" may be stored as the typed "5 mg"."""
    return _GREEK_FONT.fullmatch(font_name.rpartition("+")[2]) is not None


def _plain_characters(fragment: Fragment, letters: Letters) -> str:
    """Return a fragment's text with accents, ligatures and the signs of special fonts as ordinary characters."""
    text = fragment.text

    def put_accent_on(match: re.Match[str]) -> str:
        """Combine an accent with the letter after it, if it is drawn over that letter, as TeX does."""
        index = fragment.start + match.start()
        if index + 1 >= fragment.stop or letters.middle(index) < letters.lefts[index + 1]:
            return match[0]
        return unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])

    text = _LOOSE_ACCENT.sub(put_accent_on, text)
    if not text.isprintable() and _TEX_FONT.match(fragment.style.font.name):
        index = fragment.start + fragment.text.find("\0")
        if "\0" in text and letters.rights[index] - letters.lefts[index] > 0.75 * fragment.style.size:
            text = text.replace("\0", "ffi")  # the only common glyph of this width that loses its code
        text = text.translate(_TEX_CODES)
    if _SURROGATE.search(text):
        text = text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="ignore")
    text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    if "\uf020" <= max(text, default="") <= "\uf0ff":
        text = text.translate(_signs_of(fragment.style.font.name))
    return _CONTROL.sub(LOST, text.replace("\r", "")).replace("\xad", "-").replace(_BLANK, "")


def _signs_of(font_name: str) -> dict[int, str]:
    name = re.sub(r"[^a-z\d]", "", font_name.lower())
    for font, signs in _SYMBOL_FONTS.items():
        if font in name and "wingdings3" not in name:
            return {0xF000 + code: sign for code, sign in signs.items()}
    return {}


def _in_typing_order(fragments: list[Fragment], letters: Letters) -> list[Fragment]:
    """Return the fragments with right-to-left letters in typing order, split where the direction changes.

    The order comes from the letters' positions, because files store such text in either order.
    """

    ordered = []
    for fragment in fragments:
        if fragment.style.angle or (fragment.text.isascii() and fragment.text.isalnum()):
            ordered.append(fragment)
            continue
        for from_right, part in letters.split(fragment, lambda index: bool(RIGHT_TO_LEFT.match(letters.text[index]))):
            if from_right:
                part.text = _from_the_right(range(part.start, part.stop), letters)
                ordered.append(part)
            else:
                ordered += _without_outer_marks(part, letters)
    return ordered


def _without_outer_marks(fragment: Fragment, letters: Letters) -> list[Fragment]:
    """Cut the punctuation off a number or a Latin word. It follows the direction of the line, not of the word."""
    if not fragment.text.isascii():
        return [fragment]
    indexes = sorted(range(fragment.start, fragment.stop), key=letters.lefts.__getitem__)
    text = "".join(letters.text[index] for index in indexes)
    parts = []
    for found in _WORD_OR_MARK.finditer(text):
        own = indexes[found.start() : found.end()]
        left, right = letters.lefts[own[0]], letters.rights[own[-1]]
        parts.append(replace(fragment, start=min(own), stop=max(own) + 1, text=found[0], left=left, right=right))
    return parts


def _from_the_right(indexes: range, letters: Letters) -> str:
    """Return these letters from right to left, each followed by its vowel marks."""
    marks = [index for index in indexes if unicodedata.combining(letters.text[index])]
    bases = [index for index in indexes if index not in marks] or marks[:1]
    glyphs: dict[float, str] = {}  # by the middle of each glyph
    for _, group in groupby(bases, key=lambda index: (letters.objects[index], round(letters.lefts[index], 1))):
        ligature = list(group)
        text = "".join(letters.text[index] for index in ligature)
        # PDFium reverses right-to-left text, and with it the letters that one glyph stands for.
        is_reversed = len({letters.rights[index] for index in ligature}) == 1
        if (text[-1] == _LAM and text[0] in _ALEFS) or (text[0] == _LAM and text[-1] in _ALEFS):
            is_reversed = text[-1] == _LAM  # in this ligature, the lam always comes first
        middle = letters.middle(ligature[0])
        glyphs[middle] = glyphs.get(middle, "") + (text[::-1] if is_reversed else text)
    for index in marks:
        if index not in bases:
            # A browser writes each letter and its vowel marks as one object, and gives the marks no true place.
            hosts = [base for base in bases if letters.objects[base] == letters.objects[index]]
            x = letters.middle(hosts[0] if len(hosts) == 1 else index)
            distances = {middle: abs(middle - x) for middle in glyphs}
            glyphs[min(distances, key=distances.__getitem__)] += letters.text[index]
    text = "".join(glyphs[middle] for middle in sorted(glyphs, reverse=True))
    return unicodedata.normalize("NFC", text)  # puts two marks on one letter in their standard order


def _complete_syllables(fragments: list[Fragment], letters: Letters, objects: PageObjects) -> None:
    """Correct the fragments of an Indic or similar script, in place: their width, and the order of vowel signs.

    A file may give one text for a syllable of several glyphs. PDFium then reports the place of the first glyph only.
    """
    reported = set(letters.objects)
    is_in_drawn_order = bool(_STARTS_WITH_VOWEL_SIGN.search(letters.text))
    for fragment in fragments:
        if not _CLUSTERED.search(fragment.text):
            continue
        if is_in_drawn_order:
            fragment.text = _VOWEL_THEN_CONSONANTS.sub(r"\2\1", fragment.text)
        fragment.right = max(letters.rights[fragment.start : fragment.stop])
        for address in dict.fromkeys(letters.objects[fragment.start : fragment.stop]):
            _add_unreported_glyphs(fragment, objects.paint_order[address] + 1, reported, letters, objects)


def drop_repeated_syllables(letters: Letters) -> None:
    """Blank the second copy of a Thai syllable. PDFium reports one if the vowel sign is painted late."""
    repeats: dict[int, str] = {}
    for found in _THAI_SYLLABLE_TWICE.finditer("" if letters.text.isascii() else letters.text):
        if letters.lefts[found.start(2)] < letters.rights[found.end(1) - 1] - 0.5:
            repeats |= dict.fromkeys(range(*found.span(2)), _BLANK)
    if repeats:
        letters.respell(repeats)


def _add_unreported_glyphs(
    fragment: Fragment, first: int, reported: set[int], letters: Letters, objects: PageObjects
) -> None:
    """Widen a fragment, in place, to include the glyphs without text that are painted right after it.

    `first` is where to start in the paint order. `reported` has the objects that have text, and the first of them ends
    it.
    """
    size = fragment.style.size
    for order, address in enumerate(objects.addresses[first : first + 6], first):
        if address in reported:
            return
        to_page = objects.containers[order].matrix.then(letters.to_upright)
        left, top, right, _ = to_page.box(boxes_of([address])[0])
        is_glyph = abs(top - fragment.style.baseline) < 1.5 * size and 0.01 < right - left < 2 * size
        if is_glyph and left < fragment.right + 0.3 * size and fragment.left - 0.3 * size < right:
            fragment.left, fragment.right = min(fragment.left, left), max(fragment.right, right)
