"""Read the place and the fill of a shape in RTF."""

import re
from collections.abc import Iterator

from docweir.readers.office import binary
from docweir.readers.office.colours import UNKNOWN, shape_fill
from docweir.readers.office.picture_fills import picture_fill
from docweir.readers.office.word.content import Graphic
from docweir.readers.office.word.rtf_syntax import Group, bytes_of, groups_in, words_of

_NO_WRAPPING = 3
_FROM_PAGE, _FROM_TEXT = 1, 2  # what a position is measured from


def shape_options(shape: Group) -> dict[str, str]:
    """Return a shape's properties, by their names."""
    options = {}
    for option in groups_in(shape, "sp"):
        for name, setting in zip(groups_in(option, "sn"), groups_in(option, "sv"), strict=False):
            options[bytes_of(name).strip().decode("latin-1")] = bytes_of(setting).strip().decode("latin-1")
    return options


def graphic_of(shape: Group, options: dict[str, str]) -> Graphic:
    """Return a shape's size, position, fill and layer. `options` has its properties, from `shape_options`."""
    words = words_of(shape)
    numbers = {name: int(text) for name, text in options.items() if text.isdecimal() and len(text) <= 10}
    left, top, right, bottom = ((words.get(f"shp{side}") or 0) / 20 for side in ("left", "top", "right", "bottom"))
    graphic = Graphic("beside", UNKNOWN, numbers.get("shapeType") in binary.RECTANGLES, right - left, bottom - top)
    if numbers.get("shapeType") and "pib" not in options:
        is_filled, pattern = numbers.get("fFilled") != 0, numbers.get("fillType", 0)
        graphic.fill = shape_fill(numbers.get("fillColor"), is_filled, pattern, numbers.get("fillOpacity"))
    if numbers.get("posrelv", _FROM_TEXT) == _FROM_TEXT and "shpbypage" not in words and "shpbymargin" not in words:
        graphic.top = top
    if numbers.get("posrelh") != _FROM_PAGE and "shpbxpage" not in words:
        graphic.left = left
    if numbers.get("posrelv") == _FROM_PAGE or "shpbypage" in words:
        graphic.page_top = top
    if graphic.left is None:
        graphic.page_left = left
    graphic.order = words.get("shpz") or 0
    has_own_layout = any(numbers.get(name) for name in ("fFitShapeToText", "WrapText", "txflTextFlow", "hspNext"))
    graphic.cuts_off_text = graphic.is_rectangle and not has_own_layout
    if "gtextUNICODE" in options:  # a watermark is too pale to carry white text
        return graphic
    if numbers.get("fBehindDocument") or words.get("shpfblwtxt"):
        graphic.layer = "behind"
    elif words.get("shpwr") == _NO_WRAPPING:
        graphic.layer = "front"
        if "pib" in options and "pictureTransparent" not in options:
            graphic.picture_fill = picture_fill(_picture_in(shape))
    return graphic


def word_art(shape: Group) -> Iterator[Group]:
    """Yield the group with the words of a WordArt shape, such as a watermark."""
    for option in groups_in(shape, "sp"):
        if any(bytes_of(name).strip() == b"gtextUNICODE" for name in groups_in(option, "sn")):
            yield from groups_in(option, "sv")


def _picture_in(shape: Group) -> bytes:
    for option in groups_in(shape, "sp"):
        for setting in groups_in(option, "sv"):
            for picture in groups_in(setting, "pict"):
                digits = re.sub(rb"[^0-9a-fA-F]", b"", bytes_of(picture))
                return bytes.fromhex(digits[: len(digits) // 2 * 2].decode())
    return b""
