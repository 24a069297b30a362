"""Find the text that an opaque box lies over."""

from selectolax.lexbor import LexborNode

from docweir.markdown import colours, css, hiding
from docweir.markdown.css import Style
from docweir.readers.html.styles import Styles

_LIGHTEST_BLACK = 0.15
# With one of these, a box may cover less than its place and its colour suggest.
_CAN_UNCOVER = {"opacity", "visibility", "transform", "translate", "scale", "rotate", "clip-path", "mix-blend-mode"}
_CAN_UNCOVER |= {"animation", "animation-name", "mask", "mask-image", "max-width", "max-height", "background-size"}
_MAY_LIE_ON_TOP = {"position", "z-index", "opacity", "transform", "translate", "scale", "rotate", "filter"}
_OFFSETS = {"top", "right", "bottom", "left", "transform", "translate"}


def covered_children(node: LexborNode, styles: Styles) -> list[LexborNode]:
    """Return what is inside a positioned element, if a box is laid over all of it. The box's own text is on top."""
    style = styles.of(node)
    if style.get("position") not in ("relative", "absolute"):
        return []
    boxes = [child for child in node.iter() if _is_cover(styles.of(child)) and _stays(child, styles)]
    covers = [styles.of(box) for box in boxes] + list(filter(_is_cover, styles.drawn_parts(node)))
    if not covers:
        return []
    may_stick_out = ("height" in style or "max-height" in style) and not hiding.clips(style, "height")
    if may_stick_out and not any(map(_is_black, covers)):
        return []
    box_ids = {box.mem_id for box in boxes}
    below = [child for child in node.iter(include_text=True) if child.mem_id not in box_ids]
    cover_layer = max(map(_layer, covers))
    is_drawn_last = bool(boxes) and list(node.iter())[-1].mem_id in box_ids
    for child in below:
        for inner in child.css("*") if child.is_element_node else ():
            if _may_escape(styles.of(inner), cover_layer, is_drawn_last):
                return []
    return below


def _may_escape(style: Style, cover_layer: float, is_cover_drawn_last: bool) -> bool:
    """Return whether an element may lie in front of the cover, or beside it."""
    if _MAY_LIE_ON_TOP.isdisjoint(style):
        return False
    if style.get("position") != "relative" or not _OFFSETS.isdisjoint(style) or "var" in style.get("z-index", ""):
        return True
    return _layer(style) > cover_layer or (_layer(style) == cover_layer and not is_cover_drawn_last)


def _layer(style: Style) -> float:
    return css.fraction(style.get("z-index", "0")) or 0


def is_behind_its_parent(node: LexborNode, styles: Styles) -> bool:
    """Return whether a negative `z-index` puts an element behind the background of its parent."""
    style, parent = styles.of(node), node.parent
    if style.get("position") != "relative" or not style.get("z-index", "").startswith("-"):
        return False
    if not _OFFSETS.isdisjoint(style) or not parent or parent.tag in ("html", "body"):  # the page is behind everything
        return False
    outer = styles.of(parent)
    # With these, the parent keeps its children in front of its background, or does not reach as far as they do.
    exceptions = _CAN_UNCOVER | {"z-index", "isolation", "filter", "contain", "will-change", "height"}
    if not exceptions.isdisjoint(outer) or outer.get("position") in ("fixed", "sticky"):
        return False
    if hiding.is_inline(outer, parent.tag) or styles.changes_at_times(node):
        return False
    return colours.solid_colour(outer.get("background-color", "")) is not None


def _stays(box: LexborNode, styles: Styles) -> bool:
    """Return whether nothing takes a box away, as a script does with the one that shows while a page loads."""
    if "hidden" in box.attrs or styles.changes_at_times(box):
        return False
    return _is_black(styles.of(box)) or not styles.may_be_scripted(box)


def _is_cover(style: Style) -> bool:
    """Return whether a style paints an opaque box over all of the positioned element around it."""
    if style.get("position") != "absolute" or colours.solid_colour(style.get("background-color", "")) is None:
        return False
    if style.get("z-index", "").startswith(("-", "var")) or not _CAN_UNCOVER.isdisjoint(style):
        return False
    for start, end, size in (("top", "bottom", "height"), ("left", "right", "width")):
        reaches_end = style[size] == "100%" if size in style else _is_at_edge(style.get(end, ""))
        if not _is_at_edge(style.get(start, "")) or not reaches_end:
            return False
        if size in style and css.points(style[start]):  # it is moved, as one that waits to slide in
            return False
    return not hiding.hides_element(style)


def _is_black(cover: Style) -> bool:
    return max(colours.solid_colour(cover["background-color"]) or colours.WHITE) <= _LIGHTEST_BLACK


def _is_at_edge(offset: str) -> bool:
    length = css.points(offset)
    return length is not None and length <= 0
