"""Draw a page with and without the text that may be hidden, to find out which of that text a person can see."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import groupby

import pypdfium2
from PIL import Image, ImageChops, ImageStat

from docweir.model.blocks import Box
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.doubts import (
    BLENDED,
    CLEAR_CONTRAST,
    COVERED,
    INVISIBLE,
    LEAST_CONTRAST,
    Doubt,
    Sorted,
    contains,
    middle_of,
    middle_of_letters,
)
from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.snapshots import Camera, difference, share_above
from docweir.readers.pdf.content.styles import WHITE, Colour, Style
from docweir.readers.pdf.geometry import LARGE

_LEAST_WATERMARK_CONTRAST = 4  # of 255
_LEAST_DARK_CONTRAST = 40  # shades of black look alike, and print's black is 35 on a screen
_DARK = 64
_MOST_MISPLACED_WORDS = 3  # in a row, in an OCR layer
_SEAM = 0.06  # the share of a letter's pixels that can show between two boxes that touch
_MOST_PICTURES = 24  # of one page


class Inspection:
    """Decides from pictures of the page whether each fragment in `doubts` is visible, and adds it to `result`."""

    def __init__(self, page: pypdfium2.PdfPage, letters: Letters, doubts: dict[Fragment, Doubt], result: Sorted):
        self._letters = letters
        self._doubts = doubts
        self._result = result
        lefts, tops, rights, bottoms = zip(*map(self._box, doubts), strict=True)
        self._camera = Camera(page, letters, (min(lefts), min(tops), max(rights), max(bottoms)))

    @cached_property
    def _as_shown(self) -> Image.Image:
        return self._camera.take()

    def run(self) -> None:
        """Add each doubtful fragment to the result, as visible, as hidden or as a part of an OCR layer."""
        first_hidden = len(self._result.hidden)
        for fragments in self._groups():
            if fragments[0].style.is_invisible:
                self._result.hidden += [(INVISIBLE, fragment) for fragment in fragments]
                continue
            background = self._camera.take(without=self._objects_of(fragments))
            plain = [fragment for fragment in fragments if self._depends_on_colour_alone(fragment)]
            self._sort_by_colour(plain, background)
            self._sort_by_effect([each for each in fragments if not self._depends_on_colour_alone(each)], background)
        self._take_out_ocr_layers(first_hidden)

    def _groups(self) -> list[list[Fragment]]:
        """Group the fragments that can be switched off together. Hidden text may lie under other doubtful text."""
        groups: dict[object, list[Fragment]] = defaultdict(list)
        for fragment, doubt in self._doubts.items():
            style = fragment.style
            is_cover_solid = doubt.cover is not None and doubt.cover.is_solid
            key: object = style.layer, style.colour, doubt.cover is None, is_cover_solid, style.angle
            if len(groups) >= _MOST_PICTURES and key not in groups:
                key = "the rest"
            groups["invisible" if style.is_invisible else key].append(fragment)
        return list(groups.values())

    def _box(self, fragment: Fragment) -> Box:
        return self._letters.box(fragment.start, fragment.stop, fragment.style)

    def _objects_of(self, fragments: list[Fragment]) -> set[Address]:
        objects: set[Address] = set()
        for fragment in fragments:
            objects.update(self._letters.objects[fragment.start : fragment.stop], self._doubts[fragment].twins)
        return objects

    def _objects_of_visible_text(self) -> set[Address]:
        return {self._letters.objects[fragment.start] for fragment in self._result.visible}

    def _depends_on_colour_alone(self, fragment: Fragment) -> bool:
        style, cover = fragment.style, self._doubts[fragment].cover
        if self._doubts[fragment].twins:
            return False
        # PDFium draws nothing for a font that is neither in the file nor on this machine.
        may_lack_font = not style.font.is_embedded and max(fragment.text) > "\u2e80"
        if may_lack_font:
            return style.colour is not None and not (cover and cover.is_solid)
        return style.colour is not None and not (cover or style.layer or style.has_shaped_clip)

    def _sort_by_colour(self, fragments: list[Fragment], background: Image.Image) -> None:
        """Add each fragment to the result: as hidden if it blends with its background, or else as visible."""
        contrasts: dict[Colour | None, Image.Image] = {}
        for fragment in fragments:
            colour = fragment.style.colour
            if colour not in contrasts:
                contrasts[colour] = difference(background, Image.new("RGB", background.size, colour))
            if colour == WHITE and self._darkens(fragment, background):
                self._result.visible.append(fragment)
            else:
                self._sort_one_by_colour(fragment, contrasts[colour])

    def _darkens(self, fragment: Fragment, background: Image.Image) -> bool:
        """Check whether text makes the page darker. PDFium reports text that is filled with a gradient as white."""
        middle = middle_of(fragment, self._letters)
        with_text, without = (self._camera.crop(picture, middle) for picture in (self._as_shown, background))
        return share_above(difference(ImageChops.darker(with_text, without), without), CLEAR_CONTRAST) > _SEAM

    def _sort_one_by_colour(self, fragment: Fragment, contrast: Image.Image) -> None:
        def share_in_contrast(start: int, stop: int) -> float:
            core = middle_of_letters(start, stop, fragment.style, self._letters)
            return share_above(self._camera.crop(contrast, core), _least_contrast(fragment.style))

        doubt = self._doubts[fragment]
        # On a photograph, a few pale letters do not hide a word.
        if share_in_contrast(fragment.start, fragment.stop) > (0.1 if doubt.picture else 0.95):
            self._result.visible.append(fragment)
        elif doubt.is_on_shape:
            self._add_parts(fragment, BLENDED, lambda index: share_in_contrast(index, index + 1) > 0.7)
        else:
            self._result.hidden.append((BLENDED, fragment))

    def _sort_by_effect(self, fragments: list[Fragment], background: Image.Image) -> None:
        """Add each fragment to the result: as hidden if the page looks the same without it, or else as visible."""
        if fragments:
            effect = difference(self._as_shown, background)
            for fragment in fragments:
                self._sort_one_by_effect(fragment, effect)

    def _sort_one_by_effect(self, fragment: Fragment, effect: Image.Image) -> None:
        style, doubt = fragment.style, self._doubts[fragment]
        middle = middle_of(fragment, self._letters)

        is_dark = not share_above(self._camera.crop(self._as_shown, middle).convert("L"), _DARK)
        least_contrast = _LEAST_DARK_CONTRAST if is_dark else _least_contrast(style)

        def share_shown(box: Box) -> float:
            return share_above(self._camera.crop(effect, box), least_contrast)

        def shows_letter(index: int) -> bool:
            if self._letters.text[index].isalnum():
                return share_shown(middle_of_letters(index, index + 1, style, self._letters)) > _SEAM
            left, top, right, bottom = self._letters.box(index, index + 1, style)
            margin = 0.2 * (right - left)
            return share_shown((left + margin, top, right - margin, bottom)) > 0

        cover = doubt.cover
        way = COVERED if cover else INVISIBLE
        # A shape over the whole word hides all of it or none. A picture or a compound path may have holes.
        is_uniform = not cover or (cover.is_one_piece and contains(cover.box, middle))
        if not is_uniform or doubt.is_on_shape or not any(map(str.isalnum, fragment.text)):
            self._add_parts(fragment, way, shows_letter)
        elif share_shown(middle) > _SEAM:
            self._result.visible.append(fragment)
        else:
            self._result.hidden.append((way, fragment))

    def _add_parts(self, fragment: Fragment, way: str, is_visible: Callable[[int], bool]) -> None:
        parts = self._letters.split(fragment, is_visible)
        hides_a_letter = any(not shown and any(map(str.isalnum, part.text)) for shown, part in parts)
        if any(shown for shown, _ in parts) and not hides_a_letter:
            parts = [(True, fragment)]  # a thin mark, such as a point, can fall between the pixels
        for shown, part in parts:
            self._doubts[part] = self._doubts[fragment]
            if shown:
                self._result.visible.append(part)
            else:
                self._result.hidden.append((way, part))

    def _take_out_ocr_layers(self, first: int) -> None:
        """Move the text of an OCR layer from the result's `hidden` to its `scanned`, starting at the index `first`.

        Hidden text is an OCR layer if it lies on a picture that has writing in the same places.
        """
        by_picture: dict[Shape, list[Fragment]] = defaultdict(list)
        for way, fragment in self._result.hidden[first:]:
            doubt = self._doubts[fragment]
            if doubt.picture and way != BLENDED and doubt.cover in (None, doubt.picture):
                by_picture[doubt.picture].append(fragment)
        scanned: set[Fragment] = set()
        if not by_picture:
            return
        # Typed text is switched off, so that it does not pass for the picture's writing.
        grey = self._camera.take(without=self._objects_of_visible_text()).convert("L")
        visible_letters = sum(len(fragment.text) for fragment in self._result.visible)
        for fragments in by_picture.values():
            if _is_pasted_over(fragments, self._doubts, visible_letters):
                continue
            patches = {fragment: self._camera.crop(grey, self._box(fragment)) for fragment in fragments}
            if sum(map(_looks_like_writing, patches.values())) > 0.5 * len(fragments):
                scanned.update(_on_writing(patches))
        self._result.scanned = sorted(scanned, key=lambda fragment: fragment.start)
        self._result.hidden = [(way, fragment) for way, fragment in self._result.hidden if fragment not in scanned]


def _is_pasted_over(fragments: list[Fragment], doubts: dict[Fragment, Doubt], visible_letters: int) -> bool:
    """Return whether these fragments are typed text with a picture pasted over it, and not an OCR layer.

    An OCR layer under its scan has more letters than the page's visible text, `visible_letters`.
    """
    is_typed = any(doubts[fragment].cover and not fragment.style.is_invisible for fragment in fragments)
    return is_typed and sum(len(fragment.text) for fragment in fragments) <= visible_letters


def _least_contrast(style: Style) -> int:
    if style.colour and max(style.colour) < _DARK:
        return _LEAST_DARK_CONTRAST
    return _LEAST_WATERMARK_CONTRAST if style.size > LARGE else LEAST_CONTRAST


def _looks_like_writing(patch: Image.Image) -> bool:
    """Check for dark strokes on light, even paper."""
    shades = patch.histogram()
    paper = max(range(256), key=shades.__getitem__)
    pixels = patch.width * patch.height
    ink_share = sum(shades[: max(paper - 50, 0)]) / pixels
    paper_share = sum(shades[max(paper - 25, 0) :]) / pixels
    return paper > 150 and ink_share > 0.03 and paper_share > 0.4


def _on_writing(patches: dict[Fragment, Image.Image]) -> list[Fragment]:
    """Return the words of an OCR layer, without those that are blacked out and any passage on blank paper.

    `patches` has the picture of the page at each word's place.
    """
    found = []
    for is_blank, group in groupby(patches, key=lambda fragment: _is_blank(patches[fragment])):
        passage = list(group)
        if not is_blank or len(passage) <= _MOST_MISPLACED_WORDS:
            found += [fragment for fragment in passage if not _is_blacked_out(patches[fragment])]
    return found


def _is_blank(patch: Image.Image) -> bool:
    darkest, lightest = ImageStat.Stat(patch).extrema[0]
    return bool(lightest - darkest < CLEAR_CONTRAST)


def _is_blacked_out(patch: Image.Image) -> bool:
    return share_above(patch, 80) < 0.3
