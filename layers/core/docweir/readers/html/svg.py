"""Tell whether the text of an SVG drawing in a page can be seen. SVG paints letters with `fill`, not with `color`."""

from selectolax.lexbor import LexborNode

from docweir.markdown import colours, css, hiding
from docweir.markdown.ink import Ink
from docweir.readers.html.styles import Styles

SHOWN_ONLY_IF_USED = ("symbol", "clipPath", "mask", "pattern", "marker")

_TEXT_TAGS = ("text", "tspan", "textPath")
_FAR_OUTSIDE = -700  # points
_SHAPES = "rect, circle, ellipse, path, polygon, polyline, line, image, use, foreignObject"


def has_shapes(drawing: LexborNode) -> bool:
    """Return whether anything may lie behind the drawing's text."""
    return drawing.css_first(_SHAPES) is not None


def has_no_size(drawing: LexborNode, styles: Styles) -> bool:
    style = styles.of(drawing)
    if style.get("overflow", drawing.attributes.get("overflow")) == "visible":
        return False
    sizes = {side: style.get(side) or drawing.attributes.get(side) or "auto" for side in ("width", "height")}
    is_outermost = drawing.parent is not None and drawing.parent.tag not in ("svg", "g")
    return is_outermost and hiding.hides_element({**sizes, "overflow": "hidden"})


def holds_letters(node: LexborNode) -> bool:
    if node.tag == "a":
        return node.parent is not None and node.parent.tag in _TEXT_TAGS
    return node.tag in _TEXT_TAGS or node.tag in ("svg", "g")


def letters_can_be_seen(text: LexborNode, ink: Ink, styles: Styles) -> bool:
    """`ink` is what the element would have as HTML."""
    if text.tag in ("svg", "g"):  # a drawing shows words only in a <text>
        return False
    if css.points(_inherited(text, "font-size", styles)) == 0 or _is_outside(text, styles):
        return False
    ink = ink._replace(points=css.USUAL_POINTS)  # a drawing has its own scale, so any other size may be large enough
    fill = _inherited(text, "fill", styles)
    is_unknown = not fill and styles.has_linked_sheet
    if is_unknown or _inherited(text, "stroke", styles) not in ("", "none"):
        return ink._replace(paint=None).can_be_seen
    if fill != "currentcolor":
        ink = ink._replace(paint=colours.paint("transparent" if fill == "none" else fill or "black"))
    opacity = css.fraction(_inherited(text, "fill-opacity", styles))
    return ink._replace(opacity=ink.opacity * (1 if opacity is None else opacity)).can_be_seen


def _is_outside(text: LexborNode, styles: Styles) -> bool:
    is_far = any((css.points(text.attributes.get(axis) or "") or 0) < _FAR_OUTSIDE for axis in ("x", "y"))
    return is_far and not _inherited(text, "viewBox", styles) and not _inherited(text, "transform", styles)


def _inherited(text: LexborNode, name: str, styles: Styles) -> str:
    """Return the nearest value of a property. SVG also takes it as an attribute, which yields to a style."""
    node: LexborNode | None = text
    while node and node.is_element_node:
        value = styles.of(node).get(name) or (node.attributes.get(name) or "").strip().lower()
        if value and value != "inherit":
            return value
        node = node.parent
    return ""
