"""Make a page's annotations and form fields a part of its content, so that they are read as they are shown."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.model.marks import TICKED, UNTICKED
from docweir.readers.pdf.content.appearances import add_missing_appearances, let_pdfium_add_appearances
from docweir.readers.pdf.content.objects import box_around
from docweir.readers.pdf.content.typed_notes import TypedNote

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_ICONS = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_FILEATTACHMENT, raw.FPDF_ANNOT_SOUND)
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_VALUE_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX)
_PASSWORD, _COMB = 1 << 13, 1 << 24  # flags of a text field. A comb has a box for each letter.


@dataclass(slots=True)
class Annotations:
    """What a page's annotations say that is lost when they are merged into its content.

    Boxes are in PDF coordinates.
    """

    fields: list[tuple[Box, str]] = field(default_factory=list)  # those that would be misread as they are drawn
    typed: list[TypedNote] = field(default_factory=list)  # text for which the file stores no appearance
    hidden_text: list[tuple[Box, str]] = field(default_factory=list)
    redactions: list[Box] = field(default_factory=list)  # marked, but never applied
    strike_outs: list[Box] = field(default_factory=list)
    has_comments: bool = False
    has_handwriting: bool = False


def open_flattened(document: pypdfium2.PdfDocument, index: int) -> tuple[pypdfium2.PdfPage, Annotations]:
    """Open a page with its annotations merged into its content. Only the document in memory changes."""
    page = document[index]
    found = Annotations()
    count = raw.FPDFPage_GetAnnotCount(page)
    to_remove, to_flatten = [], 0
    for position in range(count):
        annotation = raw.FPDFPage_GetAnnot(page, position)
        if annotation and raw.FPDFAnnot_GetSubtype(annotation) != raw.FPDF_ANNOT_LINK:
            if _read(annotation, document, found):
                to_flatten += 1
            else:
                to_remove.append(position)
        raw.FPDFPage_CloseAnnot(annotation)
    if not to_flatten:
        return page, found
    for position in reversed(to_remove):
        raw.FPDFPage_RemoveAnnot(page, position)
    add_missing_appearances(document, index, page)
    let_pdfium_add_appearances(page)
    box = page.get_bbox()
    raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    page.set_cropbox(*box)  # flattening resets a crop box that the page inherits
    page.close()
    return document[index], found


def _read(annotation: Any, document: pypdfium2.PdfDocument, found: Annotations) -> bool:
    """Record in `found` what one annotation says. Return whether it should be drawn into the page's content."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    contents = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    is_shown = not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN
    if kind == raw.FPDF_ANNOT_WIDGET:
        return _read_field(annotation, document, is_shown, found)
    if not is_shown:
        if contents and kind == raw.FPDF_ANNOT_FREETEXT:
            found.hidden_text.append((_rectangle(annotation), contents))
        return False
    if kind == raw.FPDF_ANNOT_FREETEXT:
        if contents and not _draws_text(annotation):
            found.typed.append(_typed_note(annotation, contents))
        return True
    found.has_comments |= bool(contents) or kind == raw.FPDF_ANNOT_FILEATTACHMENT
    found.has_handwriting |= kind in (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP)
    if kind == raw.FPDF_ANNOT_REDACT:
        found.redactions += _marked_boxes(annotation)
    elif kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.strike_outs += _marked_boxes(annotation)
    return kind not in (*_ICONS, raw.FPDF_ANNOT_REDACT, raw.FPDF_ANNOT_STRIKEOUT)


def _read_field(widget: Any, document: pypdfium2.PdfDocument, is_shown: bool, found: Annotations) -> bool:
    """Record a form field's value in `found`. Return whether the field should be drawn into the page's content."""
    form = document.formenv
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind in _TICK_FIELDS:
        if is_shown:
            found.fields.append((_rectangle(widget), TICKED if raw.FPDFAnnot_IsChecked(form, widget) else UNTICKED))
        return False
    is_list = kind == raw.FPDF_FORMFIELD_LISTBOX
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget) if kind in _VALUE_FIELDS else ""
    if is_list:
        value = _chosen_options(form, widget)
    flags = raw.FPDFAnnot_GetFormFieldFlags(form, widget) if value else 0
    if value and (not is_shown or flags & _PASSWORD):
        found.hidden_text.append((_rectangle(widget), value))
        return False
    # A list would read as if all its options were chosen, and a comb as single letters.
    if value and (is_list or flags & _COMB):
        found.fields.append((_rectangle(widget), value))
        return False
    if value and not raw.FPDFAnnot_HasKey(widget, b"AP"):
        found.typed.append(_typed_note(widget, value))
        return False
    return is_shown


def _typed_note(annotation: Any, text: str) -> TypedNote:
    opacity = ctypes.c_float(1)
    raw.FPDFAnnot_GetNumberValue(annotation, b"CA", opacity)
    operators = _string(raw.FPDFAnnot_GetStringValue, annotation, b"DA")
    return TypedNote(_rectangle(annotation), text, operators, opacity.value)


def _chosen_options(form: Any, widget: Any) -> str:
    indexes = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = [index for index in indexes if raw.FPDFAnnot_IsOptionSelected(form, widget, index)]
    return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen)


def _draws_text(annotation: Any) -> bool:
    objects = (raw.FPDFAnnot_GetObject(annotation, index) for index in range(raw.FPDFAnnot_GetObjectCount(annotation)))
    return any(raw.FPDFPageObj_GetType(each) in (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_FORM) for each in objects)


def _string(function: Callable[..., int], *arguments: object) -> str:
    length = function(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (length // 2))()
    function(*arguments, buffer, ctypes.sizeof(buffer))
    return " ".join(bytes(buffer).decode("utf-16-le", errors="ignore").rstrip("\0").split())


def _rectangle(annotation: Any) -> Box:
    rectangle = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rectangle)
    return box_around([(rectangle.left, rectangle.top), (rectangle.right, rectangle.bottom)])


def _marked_boxes(annotation: Any) -> list[Box]:
    """Return the box of each marked line, or else the annotation's own."""
    boxes: list[Box] = []
    quad = raw.FS_QUADPOINTSF()
    while raw.FPDFAnnot_GetAttachmentPoints(annotation, len(boxes), quad):
        boxes.append(box_around([(quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)]))
    return boxes or [_rectangle(annotation)]
