"""Keep every letter of text that was typed over hidden text.

PDFium drops a letter that repeats one in the same place, because that is how bold type is faked. So where 100 was
covered with white and 200 was typed on top, it reports "100" and "2". Lifting the new text a little prevents that.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from pypdfium2 import raw

from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.doubts import BLENDED, COVERED, Sorted
from docweir.readers.pdf.content.letters import Letters
from docweir.readers.pdf.content.objects import PageObjects, boxes_of, intersection

_REACH = 12  # objects. PDFium compares a letter only with the few before it.
_LIFT = 0.2  # of the text's height


def find_corrections(text: Sorted, letters: Letters, objects: PageObjects) -> set[Address]:
    """Return the text objects that are painted on top of hidden text, soon after it."""
    hidden = {letters.objects[fragment.start] for way, fragment in text.hidden if way in (COVERED, BLENDED)}
    corrections = set()
    for address in hidden:
        start = objects.paint_order[address] + 1
        for later in objects.addresses[start : start + _REACH]:
            if later not in hidden and later in letters.style_of and _overlap(address, later):
                corrections.add(later)
    return corrections


@contextmanager
def lifted(addresses: set[Address]) -> Iterator[None]:
    """Move these text objects up a little inside this context, so that PDFium does not drop them as repeats."""
    boxes = boxes_of(list(addresses))
    lifts = {address: _LIFT * (box[3] - box[1]) for address, box in zip(addresses, boxes, strict=True)}
    for address, lift in lifts.items():
        _move_up(address, lift)
    try:
        yield
    finally:
        for address, lift in lifts.items():
            _move_up(address, -lift)


def _move_up(address: Address, distance: float) -> None:
    raw.FPDFPageObj_Transform(ctypes.cast(address, raw.FPDF_PAGEOBJECT), 1, 0, 0, 1, 0, distance)


def _overlap(address: Address, other: Address) -> bool:
    left, bottom, right, top = intersection(*boxes_of([address, other]))
    return right - left > 1 and top - bottom > 1
