"""Draw a part of a page, to check what a reader sees there."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pypdfium2
from PIL import Image, ImageChops
from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.letters import Letters
from docweir.readers.pdf.content.objects import PageObjects, intersection

_SCALE = 2  # pixels for each point, at which small print has solid strokes
_LONGEST_SIDE = 2400  # pixels


class Camera:
    """Takes pictures of one region of the upright page."""

    def __init__(self, page: pypdfium2.PdfPage, letters: Letters, region: Box, scale: float = _SCALE) -> None:
        self._page = page
        self._quarter_turns = (letters.angle - page.get_rotation()) % 360 // 90
        left, top, right, bottom = intersection(region, (0, 0, letters.width, letters.height))
        self._scale = min(scale, _LONGEST_SIDE / max(right - left, bottom - top, 1))
        self._page_size = round(letters.width * self._scale), round(letters.height * self._scale)
        self._left, self._top = int(left * self._scale), int(top * self._scale)
        width, height = math.ceil(right * self._scale) - self._left, math.ceil(bottom * self._scale) - self._top
        self._size = max(width, 1), max(height, 1)

    def take(self, without: Collection[Address] = ()) -> Image.Image:
        """Return an RGB picture of the region, drawn without the objects in `without`."""
        bitmap = pypdfium2.PdfBitmap.new_native(*self._size, raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *self._size)
        _switch(without, on=False)
        raw.FPDF_RenderPageBitmap(bitmap, self._page, -self._left, -self._top, *self._page_size, self._quarter_turns, 0)
        _switch(without, on=True)
        picture: Image.Image = bitmap.to_pil()
        return picture

    def take_of(self, addresses: Collection[Address]) -> Image.Image:
        """Return a picture of these objects alone. Call it inside `nothing_drawn`."""
        _switch(addresses, on=True)
        picture = self.take()
        _switch(addresses, on=False)
        return picture

    def crop(self, picture: Image.Image, box: Box) -> Image.Image:
        """Return the part of a picture from `take` that shows this box on the page. It has at least one pixel."""
        left, top, right, bottom = (round(side * self._scale) for side in box)
        left = min(max(left - self._left, 0), picture.width - 1)
        top = min(max(top - self._top, 0), picture.height - 1)
        right = min(max(right - self._left, left + 1), picture.width)
        bottom = min(max(bottom - self._top, top + 1), picture.height)
        return picture.crop((left, top, right, bottom))


@contextmanager
def nothing_drawn(objects: PageObjects) -> Iterator[None]:
    """Switch off all of a page's objects inside this context."""
    bulk.set_each("FPDFPageObj_SetIsActive", objects.pointers, False)
    try:
        yield
    finally:
        bulk.set_each("FPDFPageObj_SetIsActive", objects.pointers, True)


def difference(picture: Image.Image, other: Image.Image) -> Image.Image:
    """Return a grey picture of the greatest difference in any channel."""
    red, green, blue = ImageChops.difference(picture, other).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue)


def share_above(grey: Image.Image, level: int) -> float:
    """Return the share of a grey picture's pixels that are above a level."""
    return sum(grey.histogram()[level + 1 :]) / (grey.width * grey.height)


def _switch(objects: Collection[Address], on: bool) -> None:
    bulk.set_each("FPDFPageObj_SetIsActive", bulk.pointers(objects), on)
