"""Read a page's letters with their places and styles."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from operator import sub

import pypdfium2
from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.objects import Matrix, PageObjects
from docweir.readers.pdf.content.styles import Font, Style, read_styles
from docweir.readers.pdf.geometry import RIGHT_TO_LEFT

ASCENT, DESCENT = 0.9, 0.22  # how far a line reaches above and below its baseline, as shares of the type size
_SMALLEST_TRUE_SIZE = 3  # points
_LEAST_USUAL_GAP, _MOST_USUAL_GAP = -1.2, 0.5  # points, between two letters
_LETTERS_PER_SAMPLE = 10
_KANA_OR_KANJI = re.compile("[\u3041-\u9fff]")

Stretch = tuple[Style, int, int]  # letters in one style: the style, the start and the stop


@dataclass(slots=True, eq=False)
class Fragment:
    """The letters from `start` up to `stop`. They have one style, and are a phrase, a word or a part of one."""

    start: int
    stop: int
    text: str
    left: float
    right: float
    style: Style
    is_struck: bool = False
    is_formula: bool = False  # its text was composed, so it does not line up with the letters

    def is_copy_of(self, other: "Fragment") -> bool:
        """Check for the same text in nearly the same place, as in a shadow."""
        reach = min(0.15 * self.style.size, 0.4 * abs(self.right - self.left))
        is_level = abs(self.style.baseline - other.style.baseline) < 0.15 * self.style.size
        return self.text == other.text and is_level and abs(self.left - other.left) < reach and not self.style.angle


class Letters:
    """The letters in the order of the file. Places are in points from the top left of the upright page."""

    def __init__(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, objects: PageObjects) -> None:
        self._text_page = text_page
        handle = bulk.address_of(text_page.raw)
        count = text_page.count_chars()
        self.text = _text_of(text_page, count)
        self.style_of = read_styles(objects)
        self.objects: list[Address] = _objects_of(handle, self.text, len(self.style_of))
        self._boxes = bulk.structs("FPDFText_GetLooseCharBox", 4, bulk.pointers([handle]) * count, range(count))

        self.stretches = _stretches(list(map(self.style_of.get, self.objects)))
        self._measure_small_fonts()
        if self._is_vertical():
            self.stretches = self._vertical_stretches()
        self.angle = self._main_angle()
        self.to_upright, self.width, self.height = _upright(page.get_bbox(), self.angle)
        self.lefts, self.rights = self._upright_sides()
        for style in {style for style, _, _ in self.stretches}:
            style.angle = (style.angle - self.angle) % 360
            style.baseline = self.to_upright.point(*style.origin)[1]
            style.clip = style.clip and self.to_upright.box(style.clip)

    @cached_property
    def jumps(self) -> list[int]:
        """The index of each letter that the next one does not follow closely. Spaces are left out."""
        text = self.text
        gaps = enumerate(map(sub, self.lefts[1:], self.rights))
        jumps = [index for index, gap in gaps if not _LEAST_USUAL_GAP < gap < _MOST_USUAL_GAP]
        return [index for index in jumps if text[index] > " " and text[index + 1] > " "]

    def gaps(self, start: int, stop: int) -> list[float]:
        """Return the gap between each of these letters and the next."""
        return list(map(sub, self.lefts[start + 1 : stop], self.rights[start:stop]))

    def part(self, fragment: Fragment, start: int, stop: int) -> Fragment:
        left, right = min(self.lefts[start:stop]), max(self.rights[start:stop])
        return replace(fragment, start=start, stop=stop, text=self.text[start:stop], left=left, right=right)

    def split(self, fragment: Fragment, test: Callable[[int], bool]) -> list[tuple[bool, Fragment]]:
        """Cut a fragment wherever the result of a test on its letters changes. Return each part with its result."""
        parts = []
        for result, group in groupby(range(fragment.start, fragment.stop), test):
            indexes = list(group)
            parts.append((result, self.part(fragment, indexes[0], indexes[-1] + 1)))
        return parts

    def middle(self, index: int) -> float:
        return (self.lefts[index] + self.rights[index]) / 2

    def box(self, start: int, stop: int, style: Style) -> Box:
        """Return the box around the letters from `start` to `stop`, which have this style."""
        if not style.angle:
            top, bottom = style.baseline - ASCENT * style.size, style.baseline + DESCENT * style.size
            return min(self.lefts[start:stop]), top, max(self.rights[start:stop]), bottom
        lefts, tops, rights, bottoms = (side[start:stop] for side in self._boxes)
        return self.to_upright.box((min(lefts), min(bottoms), max(rights), max(tops)))

    def respell(self, characters: dict[int, str]) -> None:
        """Replace letters in the page's text. `characters` has the new character for each index."""
        text = list(self.text)
        for index, character in characters.items():
            text[index] = character
        self.text = "".join(text)

    def lacks_text(self, index: int) -> bool:
        """Check whether the font gives no text for a letter. PDFium then reports the letter's code in the font."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._text_page, index) == 1)

    def ink_box(self, index: int) -> Box:
        """Return the bounds of what one letter really draws."""
        return self.to_upright.box(self._text_page.get_charbox(index))

    def has_typed_space(self, before: Fragment, after: Fragment) -> bool:
        """Check that the file has a space between two fragments. PDFium also adds spaces where it sees a gap."""
        return any(
            self.text[index].isspace() and not raw.FPDFText_IsGenerated(self._text_page, index)
            for index in range(before.stop, min(after.start, before.stop + 3))
        )

    def _measure_small_fonts(self) -> None:
        """Correct each style whose stated size is tiny, from its letters' height. A Type 3 font can have any scale."""
        _, tops, _, bottoms = self._boxes
        heights: dict[tuple[Font, float], float] = defaultdict(float)
        small = [stretch for stretch in self.stretches if stretch[0].size < _SMALLEST_TRUE_SIZE]
        for style, start, stop in small:
            if style.angle % 180 == 0:
                key = style.font, style.size
                heights[key] = max(heights[key], max(tops[start:stop]) - min(bottoms[start:stop]))
        for style in {style for style, _, _ in small}:
            height = heights[style.font, style.size]
            if height > 2 * style.size:
                style.size = height

    def _is_vertical(self) -> bool:
        """Check for Chinese or Japanese writing whose upright letters run down the page."""
        if self.text.isascii():
            return False
        lefts, tops, _, _ = self._boxes
        letters = [found.start() for found in _KANA_OR_KANJI.finditer(self.text)]
        if len(letters) < max(8, len(self.text) / 8) or any(style.angle for style, _, _ in self.stretches[:3]):
            return False
        steps_down = sum(tops[a] - tops[b] > 3 * abs(lefts[a] - lefts[b]) + 1 for a, b in pairwise(letters))
        return steps_down > 0.7 * len(letters)

    def _vertical_stretches(self) -> list[Stretch]:
        """Return the stretches of one style, with vertical writing marked as rotated, to be read like any line."""
        lefts, tops, rights, _ = self._boxes
        styles = list(map(self.style_of.get, self.objects))
        current = None
        for index, style in enumerate(styles):
            if style is None or style.angle or self.text[index].isspace():
                continue
            x = (lefts[index] + rights[index]) / 2 - (ASCENT - DESCENT) / 2 * style.size
            is_alike = current and (current.size, current.colour) == (style.size, style.colour)
            if not current or not is_alike or abs(current.origin[0] - x) > 0.6 * style.size:
                current = replace(style, angle=270, origin=(x, tops[index]))
            styles[index] = current
        return _stretches(styles)

    def _main_angle(self) -> int:
        letters_by_angle: Counter[int] = Counter()
        for style, start, stop in self.stretches:
            letters_by_angle[style.angle] += stop - start
        return max((0, 90, 180, 270), key=letters_by_angle.__getitem__)

    def _upright_sides(self) -> tuple[Sequence[float], Sequence[float]]:
        lefts, tops, rights, bottoms = self._boxes
        sides = {0: (lefts, rights), 90: (bottoms, tops), 180: (rights, lefts), 270: (tops, bottoms)}[self.angle]
        sign, shift = self.to_upright.a + self.to_upright.c, self.to_upright.e
        if (sign, shift) == (1, 0):
            return sides
        return [sign * x + shift for x in sides[0]], [sign * x + shift for x in sides[1]]


def _text_of(text_page: pypdfium2.PdfTextPage, count: int) -> str:
    """Return one character for each letter of the page."""
    code_at = partial(bulk.untyped("FPDFText_GetUnicode"), bulk.address_of(text_page.raw))
    text: str = text_page.get_text_range(errors="surrogatepass") if count else ""
    if len(text) == count:
        # U+FFFE stands both for a hyphen at a line's end and for a glyph without text. The code tells which.
        text = re.sub("\ufffe", lambda found: chr(code_at(found.start())), text)
    else:  # control codes were left out, so the text does not line up with the letters' places
        text = "".join(chr(code) if 0 <= code <= sys.maxunicode else "\ufffd" for code in map(code_at, range(count)))
    return text.replace("\2", "-")  # the code of that hyphen


def _objects_of(text_page: Address, text: str, object_count: int) -> list[Address]:
    """Return the text object of each letter.

    The letters of one object follow each other, unless they read from the right. So if objects are long, it is enough
    to ask for every few letters, and for the rest only where the object changes.
    """
    objects_at = partial(bulk.for_each_index, "FPDFText_GetTextObject", text_page)
    step = _LETTERS_PER_SAMPLE
    if len(text) < 3 * step * object_count or RIGHT_TO_LEFT.search(text):
        return objects_at(range(len(text)))
    objects: list[Address] = []
    for address, samples in groupby(objects_at(range(0, len(text), step))):
        stop = min(len(objects) + step * len(list(samples)), len(text))
        if address:  # the spaces and line ends that PDFium adds have none
            objects += [address] * (stop - len(objects) - step)
        objects += objects_at(range(len(objects), stop))
    return objects


def _stretches(styles: list[Style | None]) -> list[Stretch]:
    """Return (style, start, stop) for each series of letters in one style. `styles` has the style of each letter."""
    stretches: list[Stretch] = []
    for start, stop in bulk.equal_spans(styles):
        style = styles[start]
        if style and stretches and stretches[-1][0] is style:
            stretches[-1] = style, stretches[-1][1], stop  # only a space that PDFium added lies between them
        elif style:
            stretches.append((style, start, stop))
    return stretches


def _upright(page_box: Box, angle: int) -> tuple[Matrix, float, float]:
    """Return the matrix that makes text at this angle upright with y running down, and the page's size then."""
    left, bottom, right, top = page_box
    matrix = {
        0: Matrix(1, 0, 0, -1, -left, top),
        90: Matrix(0, 1, 1, 0, -bottom, -left),
        180: Matrix(-1, 0, 0, 1, right, -bottom),
        270: Matrix(0, -1, -1, 0, top, right),
    }[angle]
    _, _, width, height = matrix.box(page_box)
    return matrix, max(width, 1), max(height, 1)
