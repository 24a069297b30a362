"""A quick check for letters of any script outside the words that a parser read."""

import math
from collections.abc import Iterable

from PIL import Image, ImageChops, ImageFilter

from docweir.model.blocks import Box

SEARCH_SIDE = 1200  # pixels on a page's longer side. Body text is then about one cell high.
_CELL = 16  # pixels
_CONTRAST = 32  # grey levels between paper and ink
_BUSY = 0.07  # the share of a cell that letters fill with edges, in each direction. An outline has fewer.
_THREE_BUSY_CELLS = b"\1\1\1"


def has_writing_outside(page: Image.Image, words: Iterable[Box]) -> bool:
    """Return whether the page seems to have writing outside the boxes in `words`. A photo or a logo may count too.

    It divides the page into small squares, and looks for three in a line with as many edges as letters have.
    """
    ink = _ink_without_rules(_scaled(page.convert("L")))
    upright_edges = ImageChops.difference(ink, ImageChops.offset(ink, 1, 0))
    level_edges = ImageChops.difference(ink, ImageChops.offset(ink, 0, 1))
    width, height = ink.size
    for left, top, right, bottom in words:
        area = int(left * width) - 3, int(top * height) - 3, int(right * width) + 4, int(bottom * height) + 4
        upright_edges.paste(0, area)
        level_edges.paste(0, area)
    edges_by_cell = ImageChops.darker(upright_edges.reduce(_CELL), level_edges.reduce(_CELL))
    busy = edges_by_cell.point(lambda share: share > 255 * _BUSY)
    sideways = busy.transpose(Image.Transpose.TRANSPOSE)
    return _THREE_BUSY_CELLS in busy.tobytes() or _THREE_BUSY_CELLS in sideways.tobytes()


def _scaled(grey: Image.Image) -> Image.Image:
    side = min(max(grey.size), 1.5 * min(grey.size))  # the print of a long receipt goes by its width
    scale = min(1.5, SEARCH_SIDE / side)
    size = math.ceil(grey.width * scale), math.ceil(grey.height * scale)
    return grey.resize(size, Image.Resampling.BILINEAR)


def _ink_without_rules(grey: Image.Image) -> Image.Image:
    """Return a picture that is white wherever the page has ink, except on long straight lines."""
    paper = grey.filter(ImageFilter.BoxBlur(_CELL))
    ink = ImageChops.difference(grey, paper).point(lambda contrast: 255 * (contrast > _CONTRAST))
    share_across = ink.filter(ImageFilter.BoxBlur((_CELL, 0)))
    share_down = ink.filter(ImageFilter.BoxBlur((0, _CELL)))
    rules = ImageChops.lighter(share_across, share_down).point(lambda share: 255 * (share > 245))
    ink.paste(0, mask=rules)
    return ink
