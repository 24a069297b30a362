"""Read the tick boxes, the buttons and the labels of an XLSX or an XLSB. Excel saves them in VML, an older markup."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.readers.office.sheets.sheet import Area, Drawing, Sheet

_IS_HIDDEN = re.compile(r"visibility:\s*hidden")
_POINTS_PER_PIXEL = 0.75
_TICKED = ("1", "", "True")  # 2 is a box that is neither on nor off


def add_controls(sheet: Sheet, markup: bytes) -> None:
    # Excel's VML has HTML in it, so it is not always valid XML.
    for shape in LexborHTMLParser(markup.replace(b"<br", b" <br")).css(r"v\:shape:has(x\:anchor)"):
        settings = shape.css_first(r"x\:clientdata")
        kind = settings.attributes.get("objecttype") if settings else None
        if kind == "Pict":
            hidden.mark_unread()  # it can be a whole document, of which the sheet shows a small part
            sheet.unread["embedded object"] += 1
        elif kind != "Note":
            _add_control(sheet, shape, is_tick_box=kind in ("Checkbox", "Radio"))


def _add_control(sheet: Sheet, shape: LexborNode, is_tick_box: bool) -> None:
    label = _text(shape, r"v\:textbox", "")
    is_hidden = _IS_HIDDEN.search(shape.attributes.get("style") or "")
    if is_hidden and (not label or hidden.leave_out("hidden shapes", sheet.place)):
        return
    # Rows and columns count from 0 here, and each is followed by pixels.
    left, left_part, top, top_part, right, _, bottom, bottom_part = map(int, _text(shape, r"x\:anchor", "").split(","))
    if is_tick_box:
        upper = top + 1 + sheet.rows.share(top + 1, top_part * _POINTS_PER_PIXEL)
        lower = bottom + 1 + sheet.rows.share(bottom + 1, bottom_part * _POINTS_PER_PIXEL)
        column = left + 1 + sheet.columns.share(left + 1, left_part * _POINTS_PER_PIXEL)
        sheet.add_tick_box(upper, lower, column, _text(shape, r"x\:checked", "0") in _TICKED, label)
    elif label:
        sheet.drawings.append(Drawing([Block("paragraph", label)], Area(top + 1, left + 1, bottom + 1, right + 1)))


def _text(shape: LexborNode, selector: str, default: str) -> str:
    found = shape.css_first(selector)
    return " ".join(found.text().split()) if found else default
