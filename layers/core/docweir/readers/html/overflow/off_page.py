"""Find the positioned elements that lie just above the page or to its left, where nobody can scroll."""

from math import inf

from selectolax.lexbor import LexborNode

from docweir.markdown.css import Style
from docweir.readers.html.overflow.frames import PHONE, Frames
from docweir.readers.html.overflow.layout import Layout
from docweir.readers.html.overflow.lettering import PIXEL
from docweir.readers.html.overflow.page import Page

_SCREEN = 800 * PIXEL  # what a percentage counts from


def is_off_the_page(node: LexborNode, frames: Frames) -> bool:
    style = frames.styles.of(node)
    if style.get("position") not in ("absolute", "fixed") or not _points_off_the_page(style):
        return False
    if frames.page.has_script or frames.page.has_unknown_sheet or _has_anchor(node, frames.page):
        return False
    item, width, _ = frames.of(node, PHONE)
    if not item.is_followed or "transform" in item.style or item.lettering.direction != "ltr":
        return False
    layout, box = Layout(item, width), item.box(width)
    if "100%" in (item.style.get("right"), item.style.get("bottom")):
        return min(box.margin) >= 0
    left, top = (item.lettering.length(item.style.get(side, ""), _SCREEN) or 0 for side in ("left", "top"))
    lowest = max((place.bottom for place in layout.places), default=inf)
    is_above = top + box.margin.top + box.border.top + box.padding.top + lowest <= 0
    return layout.is_exact and (is_above or left + item.outer_widths.most <= 0)


def _points_off_the_page(style: Style) -> bool:
    for start, end in (("left", "right"), ("top", "bottom")):
        if (start in style and end in style) or "%" in style.get(f"margin-{start}", ""):
            return False  # both are ways to centre it
    is_negative = style.get("left", "").startswith("-") or style.get("top", "").startswith("-")
    return is_negative or "100%" in (style.get("right"), style.get("bottom"))


def _has_anchor(node: LexborNode, page: Page) -> bool:
    """Return whether the element's offsets count from an element around it, and not from the page."""
    while node.parent and node.parent.is_element_node:
        node = node.parent
        style = page.style(node)
        if style.get("position", "static") != "static" or "transform" in style:
            return True
    return False
