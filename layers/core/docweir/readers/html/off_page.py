"""Find the elements that lie where nobody can scroll: above the page, to its left, or fixed off the screen."""

from math import inf

from selectolax.lexbor import LexborNode

from docweir.markdown import css
from docweir.markdown.css import Style
from docweir.readers.html.closed_boxes import HOLDS_FIXED
from docweir.readers.html.overflow.frames import PHONE, Frames
from docweir.readers.html.overflow.layout import Layout
from docweir.readers.html.overflow.lettering import PIXEL
from docweir.readers.html.overflow.page import Page

_SCREEN = 800 * PIXEL  # what a percentage counts from
_LARGEST_SCREEN = 4000 * PIXEL
_OPPOSITES = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}
_MAY_BRING_IT_BACK = {"transform", "translate", "rotate", "scale", "transition", "animation", "animation-name"}


def is_off_the_page(node: LexborNode, frames: Frames) -> bool:
    style = frames.styles.of(node)
    if style.get("position") not in ("absolute", "fixed"):
        return False
    if _is_a_screen_away(node, style, frames) or _is_fixed_past_the_screen(node, style, frames):
        return True
    return _has_offset_off_the_page(style) and _ends_before_the_page(node, frames)


def _is_a_screen_away(node: LexborNode, style: Style, frames: Frames) -> bool:
    """Return whether an offset, such as `top: 100%`, pushes the element across the whole screen."""
    is_fixed = style["position"] == "fixed"
    # A page grows downwards and to the right to hold an element, unless that is fixed to the screen.
    sides = _OPPOSITES if is_fixed else ("right", "bottom")
    if not any(_pushes_across_the_screen(style, side) for side in sides) or _may_come_back(node, frames):
        return False
    if is_fixed:
        return _is_fixed_to_the_screen(node, frames)
    return not frames.page.has_unknown_sheet and not _has_anchor(node, frames.page)


def _pushes_across_the_screen(style: Style, side: str) -> bool:
    if side not in style or style.get(_OPPOSITES[side], "auto") != "auto" or "-" in style.get(f"margin-{side}", ""):
        return False
    offset = style[side]
    if offset.endswith(("%", "vh" if side in ("top", "bottom") else "vw")):
        return (css.fraction(offset.rstrip("%dvhw")) or 0) >= 100
    return (css.points(offset) or 0) >= _LARGEST_SCREEN


def _is_fixed_past_the_screen(node: LexborNode, style: Style, frames: Frames) -> bool:
    """Return whether a negative `bottom` is larger than the element's height, or a negative `right` than its width."""
    sides = [side for side in ("bottom", "right") if style.get(side, "").startswith("-")]
    sides = [side for side in sides if _OPPOSITES[side] not in style]
    if style["position"] != "fixed" or not sides:
        return False
    if _may_come_back(node, frames) or not _is_fixed_to_the_screen(node, frames):
        return False
    item, width, _ = frames.of(node, PHONE)
    if not item.can_be_placed:
        return False
    layout, box = Layout(item, width), item.box(width)
    height = layout.height + sum(edges.top + edges.bottom for edges in (box.margin, box.border, box.padding))
    sticks_out_above = any(place.top < 0 for place in layout.places)
    sizes = {"bottom": height if layout.is_exact and not sticks_out_above else inf, "right": item.outer_widths.most}
    for side in sides:
        offset = item.lettering.length(style[side].replace("vh", "%").replace("vw", "%"), _SCREEN) or 0
        if offset + sizes[side] <= 0:
            return True
    return False


def _may_come_back(node: LexborNode, frames: Frames) -> bool:
    styles = frames.styles
    if styles.may_have_unknown_rules(node) or styles.changes_at_times(node):
        return True
    return not _MAY_BRING_IT_BACK.isdisjoint(styles.of(node))


def _is_fixed_to_the_screen(node: LexborNode, frames: Frames) -> bool:
    while node.parent and node.parent.is_element_node:
        node = node.parent
        if not HOLDS_FIXED.isdisjoint(frames.styles.of(node)):
            return False
    return True


def _ends_before_the_page(node: LexborNode, frames: Frames) -> bool:
    """Lay the element out, and return whether all of it lies above the page or to its left."""
    if frames.styles.may_be_scripted(node) or frames.page.has_unknown_sheet or _has_anchor(node, frames.page):
        return False
    item, width, _ = frames.of(node, PHONE)
    if not item.can_be_placed or "transform" in item.style or item.lettering.direction != "ltr":
        return False
    layout, box = Layout(item, width), item.box(width)
    if "100%" in (item.style.get("right"), item.style.get("bottom")):
        return min(box.margin) >= 0
    left, top = (item.lettering.length(item.style.get(side, ""), _SCREEN) or 0 for side in ("left", "top"))
    lowest = max((place.bottom for place in layout.places), default=inf)
    is_above = top + box.margin.top + box.border.top + box.padding.top + lowest <= 0
    return layout.is_exact and (is_above or left + item.outer_widths.most <= 0)


def _has_offset_off_the_page(style: Style) -> bool:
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
