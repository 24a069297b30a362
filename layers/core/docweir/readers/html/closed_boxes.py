"""Judge the boxes that hide their content by having no room for it, and find the content that still gets out."""

from selectolax.lexbor import LexborNode

from docweir.markdown import css, hiding
from docweir.markdown.css import Style
from docweir.readers.html.styles import Styles
from docweir.readers.limits import check_nesting

# An element with one of these holds even the elements with `position: fixed` that are inside it.
HOLDS_FIXED = {"transform", "translate", "scale", "rotate", "filter", "contain", "will-change", "perspective"}

_GIVES_HEIGHT = {"height", "min-height", "aspect-ratio", "contain-intrinsic-size", "position", "flex-grow"}


def has_no_height(node: LexborNode, style: Style, parent: Style) -> bool:
    """Return whether a box that cuts off its content gets no height from that content."""
    if not _GIVES_HEIGHT.isdisjoint(style) or parent.get("display", "block") != "block":
        return False
    has_flat_lines = css.points(style.get("line-height", "")) == 0 and next(node.iter(), None) is None
    if not has_flat_lines and style.get("contain") != "strict":
        return False
    return hiding.hides_element({**style, "height": "0"}, node.tag)


def content_that_stays_inside(box: LexborNode, styles: Styles) -> list[LexborNode]:
    """Return what a closed box hides. That is the box itself, unless a positioned element gets out of it.

    Such an element takes its place from the nearest positioned element around it. Only that one can cut it off.
    """
    return _held(box, {"absolute", "fixed"}, styles, depth=0)


def content_that_stays_indented(node: LexborNode, styles: Styles, depth: int = 0) -> list[LexborNode]:
    """Return what a large `text-indent` hides. That is the element itself, unless one inside sets its own indent."""
    check_nesting(depth)
    held = []
    for child in node.iter(include_text=True):
        if not child.is_element_node:
            held.append(child)
        elif "text-indent" not in hiding.in_effect(styles.of(child), child.tag, styles.of(node)):
            held += content_that_stays_indented(child, styles, depth + 1)
    return _as_one(node, held)


def _as_one(node: LexborNode, held: list[LexborNode]) -> list[LexborNode]:
    """Return the element in place of its children, if `held` is just those."""
    children = [child.mem_id for child in node.iter(include_text=True)]
    return [node] if children == [each.mem_id for each in held] else held


def _held(node: LexborNode, free_positions: set[str], styles: Styles, depth: int) -> list[LexborNode]:
    check_nesting(depth)
    style = styles.of(node)
    if not HOLDS_FIXED.isdisjoint(style) or styles.may_have_unknown_rules(node):
        return [node]
    if style.get("position", "static") != "static":
        free_positions = free_positions - {"absolute"}
    held = []
    for child in node.iter(include_text=True):
        if not child.is_element_node:
            held.append(child)
        elif styles.of(child).get("position") not in free_positions:
            held += _held(child, free_positions, styles, depth + 1)
    return _as_one(node, held)
