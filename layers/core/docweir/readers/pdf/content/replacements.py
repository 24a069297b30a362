"""Find replacement text (/ActualText) that says something else than the glyphs which it stands for.

PDFium reports the replacement. That is right for a ligature or a symbol, but it can also hide any words behind others.
"""

import ctypes
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from operator import eq
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.letters import Letters
from docweir.readers.pdf.content.objects import boxes_of

_KEY = b"ActualText"
_LONGEST_LIGATURE = 3  # letters


class _Replacement(NamedTuple):
    text: str
    mark: Address
    objects: list[Address]  # the text objects that it stands for

    @property
    def handles(self) -> tuple[Any, Any]:
        return ctypes.cast(self.objects[0], raw.FPDF_PAGEOBJECT), ctypes.cast(self.mark, raw.FPDF_PAGEOBJECTMARK)


def remove_false_replacements(
    document: pypdfium2.PdfDocument, read_letters: Callable[[], Letters]
) -> tuple[Letters, list[tuple[Box, str]]]:
    """Remove each false replacement from the open page. Return the page's letters then, and the removed texts.

    `read_letters` reads the letters of the page as it is at that moment.
    """
    letters = read_letters()
    # All letters of a replacement belong to one object, so an object with a single letter needs no look.
    has_several = map(eq, letters.objects[::2], letters.objects[1::2])
    if not _objects_by_mark(set(compress(letters.objects[::2], has_several))):
        return letters, []
    replacements = _worded_replacements(letters)
    if not replacements:
        return letters, []
    for replacement in replacements:
        raw.FPDFPageObjMark_RemoveParam(*replacement.handles, _KEY)
    drawn = _text_by_object(read_letters())
    removed = []
    for replacement in replacements:
        if _contradicts(replacement.text, "".join(drawn[address] for address in replacement.objects)):
            removed.append((boxes_of(replacement.objects)[0], replacement.text))
        else:
            raw.FPDFPageObjMark_SetStringParam(document, *replacement.handles, _KEY, replacement.text.encode())
    return read_letters(), removed


def _objects_by_mark(addresses: Iterable[Address | None]) -> dict[Address, list[Address]]:
    """Return those of the objects that have a replacement, by the mark that holds it."""
    objects = list(filter(None, addresses))
    counts = bulk.for_each("FPDFPageObj_CountMarks", bulk.pointers(objects))
    marked: dict[Address, list[Address]] = defaultdict(list)
    for address, count in zip(objects, counts, strict=True):
        for index in range(count):
            marked[bulk.untyped("FPDFPageObj_GetMark")(address, index)].append(address)
    type_of = bulk.untyped("FPDFPageObjMark_GetParamValueType")
    return {mark: found for mark, found in marked.items() if type_of(mark, _KEY) == raw.FPDF_OBJECT_STRING}


def _worded_replacements(letters: Letters) -> list[_Replacement]:
    """Return the replacements that are plain words or numbers. Other scripts need theirs to put letters in order."""
    reported = _text_by_object(letters)
    found = []
    for mark, objects in _objects_by_mark(letters.style_of).items():
        text = "".join(reported[address] for address in objects)
        if text.isascii() and (len(_bare(text)) > _LONGEST_LIGATURE or any(map(str.isdigit, text))):
            found.append(_Replacement(text, mark, objects))
    return found


def _text_by_object(letters: Letters) -> dict[Address, str]:
    """Return the text of each object, with U+FFFD for a glyph that has none."""
    texts: dict[Address, str] = defaultdict(str)
    for index, address in enumerate(letters.objects):
        texts[address] += "\ufffd" if letters.lacks_text(index) else letters.text[index]
    return texts


def _contradicts(replacement: str, drawn: str) -> bool:
    """Check that the glyphs are readable by themselves, and are other letters than the replacement's."""
    is_readable = drawn.isprintable() and "\ufffd" not in drawn and len(_bare(drawn)) > 1
    return is_readable and _bare(drawn) != _bare(replacement)


def _bare(text: str) -> str:
    """Return only the letters and digits, without case, accents and ligatures."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
