"""Small questions about one HTML element: what a form field shows, what a table is for, and how code reads."""

import re
from itertools import chain

from selectolax.lexbor import LexborNode

from docweir.markdown import css, mathml
from docweir.model.marks import TICKED, UNTICKED
from docweir.readers.html.styles import Styles

Font = tuple[float, bool]  # the size in points, and whether it is bold

_BOLD = ("bold", "bolder", "600", "700", "800", "900")
_LINE_NUMBER = re.compile(r"line-?(?:no|num)|\blnt?\b|gutter|blob-num|hljs-ln-n")
_TASK_LIST = re.compile(r"inline-task-list|\b(?:checklist|todo-list|to-do-list|tasklist)\b", re.IGNORECASE)
_DONE = {"checked", "done", "completed", "is-checked"}
# Empty elements that a style sheet or an icon font draws as a tick, a cross or a box.
_ICONS = {
    TICKED: re.compile(r"checkbox-on|\b(?:check-square|square-check)|\bcheckbox\b.*\bchecked\b"),
    UNTICKED: re.compile(r"checkbox-off|\b(?:fa|bi)-square(?:-o)?(?![\w-])"),
    "✓": re.compile(r"\b(?:fa|bi|glyphicon|icon)-(?:check|ok|tick)\b"),
    "✗": re.compile(r"\b(?:fa|bi|glyphicon|icon)-(?:times|xmark|cross)\b"),
}


def font_inside(node: LexborNode, outer: Font) -> Font:
    """Return the font's size and boldness inside an element. `outer` is the font around it."""
    size, is_bold = outer
    tag, attributes = node.tag, node.attributes
    is_bold |= tag in ("b", "strong")
    steps = re.fullmatch(r"([+-]?)([0-9]+)", attributes.get("size") or "") if tag == "font" else None
    if steps:
        larger = int(steps[0][:2]) - (0 if steps[1] else 3)
        size = round(css.USUAL_POINTS * 1.2 ** min(larger, 4), 1)
    style = css.inline_style(attributes.get("style") or "")
    if "font-weight" in style:
        is_bold = style["font-weight"] in _BOLD
    if "font-size" in style:
        size = round(css.points(style["font-size"], size) or size, 1)
    return size, is_bold


def integer(node: LexborNode, attribute: str, default: int) -> int:
    digits = re.match(r"\s*-?\d{1,9}", node.attributes.get(attribute) or "")
    return int(digits[0]) if digits else default


def field_text(node: LexborNode) -> str:
    """Return what an <input> or a <select> shows."""
    if node.tag == "select":
        chosen = node.css("option[selected]") or node.css("option")[:1]
        return ", ".join(option.text().strip() for option in chosen)
    kind = (node.attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return TICKED if "checked" in node.attributes else UNTICKED
    return "" if kind in ("hidden", "password") else node.attributes.get("value") or ""


def drawn_mark(node: LexborNode) -> str:
    """Return the tick or the box that a style sheet draws at the start of an element, or ""."""
    attributes = node.attributes
    if not attributes and node.tag != "li":
        return ""
    state = attributes.get("aria-checked") or attributes.get("data-checked") or attributes.get("data-task-state")
    classes = attributes.get("class") or ""
    if state or (node.tag == "li" and _is_task(node)):
        if node.css_first("input[type=checkbox]") or node.text().lstrip()[:1] in (TICKED, UNTICKED, "☑"):
            return ""
        is_done = (state or "").lower() in ("true", "done") or not _DONE.isdisjoint(classes.split())
        return TICKED if is_done or attributes.get("data-list") == "checked" else UNTICKED
    if classes and not node.first_child:
        return next((mark for mark, pattern in _ICONS.items() if pattern.search(classes)), "")
    return ""


def _is_task(item: LexborNode) -> bool:
    attributes = item.attributes
    if "data-inline-task-id" in attributes or attributes.get("data-list") in ("checked", "unchecked"):
        return True
    if not {"checked", "unchecked"}.isdisjoint((attributes.get("class") or "").split()):
        return True
    is_in_task_list = item.parent and _TASK_LIST.search(item.parent.attributes.get("class") or "")
    return bool(is_in_task_list and not item.css_first("[class*=checkbox], [aria-checked]"))


def formula_text(node: LexborNode) -> str:
    if node.tag == "-text":
        return " ".join((node.text_content or "").split())
    tag = (node.tag or "").rpartition(":")[2]
    children = [child for child in node.iter(include_text=True) if child.is_element_node or child.tag == "-text"]
    parts = [formula_text(child) for child in children if child.is_element_node or (child.text_content or "").strip()]
    text = mathml.written(tag, parts)
    return f" {text} " if tag == "mtext" else text


def is_line_number(node: LexborNode, styles: Styles) -> bool:
    """Return whether an element only numbers the lines of code."""
    style = styles.of(node)
    cannot_be_copied = "none" in (style.get("user-select"), style.get("-webkit-user-select"))
    if not cannot_be_copied and not _LINE_NUMBER.search((node.attributes.get("class") or "").lower()):
        return False
    return node.tag in ("span", "a", "td", "div") and bool(re.fullmatch(r"\s*\d[\d\s.:|]*", node.text()))


def code_text(node: LexborNode, styles: Styles) -> str:
    """Return the text of a <pre>, without line numbers."""
    pieces = []
    for child in node.iter(include_text=True):
        if child.tag == "-text":
            pieces.append(child.text_content or "")
        elif child.tag == "br":
            pieces.append("\n")
        elif child.is_element_node and child.tag not in ("script", "style") and not is_line_number(child, styles):
            text = code_text(child, styles)
            shift = child.tag if child.tag in ("sup", "sub") else ""
            pieces.append(mathml.written(f"m{shift}", ["", text]) if shift else text)
            if child.tag in ("div", "li", "tr", "p") and not text.endswith("\n"):
                pieces.append("\n")
    return "".join(pieces)


def is_layout(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    """Return whether a table only places things on the page, as in mail and old pages."""
    if table.attributes.get("role") in ("presentation", "none") or all(len(row) < 2 for row in rows):
        return True
    cells = list(chain(*rows))
    is_grid = len(rows) > 2 and len(set(map(len, rows))) == 1
    if any(cell.tag == "th" for cell in cells) or (is_grid and all(map(_is_column_name, rows[0]))):
        return False
    return len(rows) == 1 or any(cell.css_first("table, h1, h2, h3, pre") for cell in cells)


def header_rows(rows: list[list[LexborNode]]) -> int | None:
    """Return how many header rows the table marks, or None if its marks do not tell."""
    if all(map(_is_name_and_value, rows)):
        return 0  # each row has its own name
    for number, row in enumerate(rows[:20]):
        if not all(map(_is_header_cell, row)):
            return number or None
    return None


def _is_name_and_value(row: list[LexborNode]) -> bool:
    return [cell.tag for cell in row] == ["th", "td"]


def _is_column_name(cell: LexborNode) -> bool:
    return 0 < len(cell.text().strip()) < 40 and not cell.css_first("table, h1, h2, h3, a, img")


def _is_header_cell(cell: LexborNode) -> bool:
    is_in_head = cell.parent and cell.parent.parent and cell.parent.parent.tag == "thead"
    return bool(cell.tag == "th" or is_in_head or not cell.text().strip())
