"""Draw the annotations for which the file stores no appearance, where PDFium would draw nothing.

Other viewers draw them from their points and colours, so they can cover text. Only the document in memory changes.
"""

import ctypes
import io
import re
from contextlib import ExitStack, closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from docweir.readers.pdf.content.objects import Point

_KINDS = (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_POLYLINE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_FREETEXT)
_BORDER_STYLE, _COLOUR, _FILL = "BS", "C", "IC"  # keys of an annotation
_COLOUR_TYPES = {_COLOUR: raw.FPDFANNOT_COLORTYPE_Color, _FILL: raw.FPDFANNOT_COLORTYPE_InteriorColor}
_LABELLED_ENTRY = re.compile(rb"/(BS|C|IC)(<<[^<>]*>>|\[[^\[\]]*\]| *(\d+) 0 R *)/(?:\1)0\((\d{1,9})\)")
_SHORT_OBJECT = re.compile(rb"\n(\d+) 0 obj\s+(<<[^<>]{0,200}>>|\[[^\[\]]{0,200}\])")
_WIDTH = re.compile(r"/W (\d*\.?\d+)")


def let_pdfium_add_appearances(page: pypdfium2.PdfPage) -> None:
    """Make PDFium create the missing appearances that it can, such as those of squares. It does so when it draws."""
    page.render(scale=8 / max(*page.get_size(), 1))


def add_missing_appearances(document: pypdfium2.PdfDocument, index: int, page: pypdfium2.PdfPage) -> None:
    """Give an appearance to each line and polygon that lacks one. Such a typed note gets only its background.

    `page` is the document's open page with this index.
    """
    with ExitStack() as open_annotations:
        bare = []
        for position in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, position)
            open_annotations.callback(raw.FPDFPage_CloseAnnot, annotation)
            if raw.FPDFAnnot_GetSubtype(annotation) in _KINDS and not _has_appearance(annotation):
                bare.append(annotation)
        if not bare:
            return
        for annotation, entries in zip(bare, _stored_entries(bare, document, index), strict=True):
            drawing = _drawing(annotation, entries)
            raw.FPDFAnnot_SetAP(annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL, _wide(drawing))


def _has_appearance(annotation: Any) -> bool:
    kind = raw.FPDFAnnot_GetValueType(annotation, b"AP")
    return kind in (raw.FPDF_OBJECT_DICTIONARY, raw.FPDF_OBJECT_REFERENCE)


def _stored_entries(annotations: list[Any], document: pypdfium2.PdfDocument, index: int) -> list[dict[str, str]]:
    """Return the border style and the colours of each annotation of one page, as the file spells them.

    PDFium has no function for a border's style, and reports "no colour" as black. So they are read from a saved copy
    of the page. It has its keys in sorted order, so the key "BS0" can label the entry "BS" with a number.
    """
    for number, annotation in enumerate(annotations):
        for key in (_BORDER_STYLE, _COLOUR, _FILL):
            raw.FPDFAnnot_SetStringValue(annotation, f"{key}0".encode(), _wide(str(number)))
    saved = io.BytesIO()
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(document, [index])
        copy.save(saved)
    objects = dict(_SHORT_OBJECT.findall(saved.getvalue()))
    entries: dict[int, dict[str, str]] = {}
    for key, value, reference, number in _LABELLED_ENTRY.findall(saved.getvalue()):
        entries.setdefault(int(number), {})[key.decode()] = objects.get(reference, value).decode("latin-1")
    return [entries.get(number, {}) for number in range(len(annotations))]


def _drawing(annotation: Any, entries: dict[str, str]) -> str:
    """Return the operators that draw an annotation."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    colour = _colour(annotation, _COLOUR, entries)
    if kind == raw.FPDF_ANNOT_FREETEXT:
        points, fill, stroke = _corners(annotation), colour, ""
    else:
        fill = _colour(annotation, _FILL, entries) if kind == raw.FPDF_ANNOT_POLYGON else ""
        points, stroke = _points(annotation), colour if _COLOUR in entries else "0 0 0"
    path = " ".join(f"{x:f} {y:f} {'l' if index else 'm'}" for index, (x, y) in enumerate(points))
    operators = ["/GS gs"]  # PDFium keeps the annotation's opacity under this name
    if fill:
        operators.append(f"{fill} rg {path} f")
    if stroke:
        painter = "s" if kind == raw.FPDF_ANNOT_POLYGON else "S"
        operators.append(f"{stroke} RG {_width(annotation, entries):f} w {path} {painter}")
    return " ".join(operators)


def _colour(annotation: Any, key: str, entries: dict[str, str]) -> str:
    """Return the red, green and blue of one of an annotation's colours, or "" if it has none."""
    if not entries.get(key, "").strip("[ ]"):
        return ""
    red, green, blue, alpha = (ctypes.c_uint() for _ in range(4))
    raw.FPDFAnnot_GetColor(annotation, _COLOUR_TYPES[key], red, green, blue, alpha)
    return " ".join(f"{part.value / 255:f}" for part in (red, green, blue))


def _width(annotation: Any, entries: dict[str, str]) -> float:
    """Return the width of an annotation's line."""
    stated = _WIDTH.search(entries.get(_BORDER_STYLE, ""))
    if stated:
        return float(stated[1])
    width = ctypes.c_float(1)
    raw.FPDFAnnot_GetBorder(annotation, ctypes.c_float(), ctypes.c_float(), width)
    return width.value


def _corners(annotation: Any) -> list[Point]:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return [(box.left, box.top), (box.right, box.top), (box.right, box.bottom), (box.left, box.bottom)]


def _points(annotation: Any) -> list[Point]:
    """Return the ends of a line, or the corners of a polygon."""
    start, end = raw.FS_POINTF(), raw.FS_POINTF()
    if raw.FPDFAnnot_GetLine(annotation, start, end):
        return [(start.x, start.y), (end.x, end.y)]
    corners = (raw.FS_POINTF * raw.FPDFAnnot_GetVertices(annotation, None, 0))()
    raw.FPDFAnnot_GetVertices(annotation, corners, len(corners))
    return [(corner.x, corner.y) for corner in corners]


def _wide(text: str) -> Any:
    """Return ASCII text as the string type that PDFium takes."""
    return (raw.FPDF_WCHAR * (len(text) + 1))(*map(ord, text))
