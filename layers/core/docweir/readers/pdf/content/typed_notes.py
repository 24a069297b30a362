"""Find out whether a person can see a typed note for which the file stores no appearance."""

import re
from typing import NamedTuple

import pypdfium2
from PIL import Image

from docweir.model.blocks import Box
from docweir.readers.pdf.content.doubts import LEAST_CONTRAST, SMALLEST_READABLE
from docweir.readers.pdf.content.letters import Letters
from docweir.readers.pdf.content.objects import intersection
from docweir.readers.pdf.content.snapshots import Camera, difference, share_above
from docweir.readers.pdf.content.styles import Colour

_NUMBER = r"(?<!\S)(\d{1,9}\.?\d{0,20}|\.\d{1,20})\s+"
_SIZE = re.compile(rf"{_NUMBER}Tf\b")
_COLOUR = re.compile(rf"{_NUMBER}g\b|{_NUMBER * 3}rg\b|{_NUMBER * 4}k\b")
_MODES = {1: "L", 3: "RGB", 4: "CMYK"}  # by the number of a colour's parts


class TypedNote(NamedTuple):
    """Text that a viewer sets in a box. The box is in PDF coordinates."""

    box: Box
    text: str
    operators: str = ""  # they set the font and the colour, as in "/Helv 12 Tf 0 g"
    opacity: float = 1


def is_visible(note: TypedNote, page: pypdfium2.PdfPage, letters: Letters) -> bool:
    """Check that a note lies on the page, is large enough to read, and differs from what is behind it."""
    box = intersection(letters.to_upright.box(note.box), (0, 0, letters.width, letters.height))
    left, top, right, bottom = box
    if min(right - left, bottom - top) < SMALLEST_READABLE:
        return False
    # Size 0 stands for the size that fits the box.
    if any(0 < float(size) < SMALLEST_READABLE for size in _SIZE.findall(note.operators)):
        return False
    background = Camera(page, letters, box).take()
    ink = Image.blend(background, Image.new("RGB", background.size, _colour(note)), min(max(note.opacity, 0), 1))
    return share_above(difference(background, ink), LEAST_CONTRAST) > 0.3


def _colour(note: TypedNote) -> Colour:
    """Return the last colour that a note's operators set, or else black."""
    colours = _COLOUR.findall(note.operators) or [("0",)]
    parts = bytes(round(255 * min(float(part), 1)) for part in colours[-1] if part)
    red, green, blue = Image.frombytes(_MODES[len(parts)], (1, 1), parts).convert("RGB").tobytes()
    return red, green, blue
