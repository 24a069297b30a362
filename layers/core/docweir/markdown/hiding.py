"""Tell from an element's style whether it hides the element, with all that is inside it."""

import math
import re
from functools import lru_cache

from docweir.markdown import colours
from docweir.markdown.colours import FAINTEST
from docweir.markdown.css import Style, fraction, points
from docweir.markdown.shorthands import on_four_sides

OVERFLOW = {"overflow", "overflow-x", "overflow-y", "contain"}  # the properties with which a box cuts off its content

_SMALLEST_BOX = 3.1  # points, or four pixels. No letter can be read in so little room
_BEFORE_THE_SCREEN, _PAST_THE_SCREEN = -700, 3700  # points, from the left or the top of the screen
_SMALLEST_SCALE = 0.1  # below it, even a heading is only a few pixels high
_MOST_BLUR = 3.75  # points, or five pixels
# These do nothing to an element that is a part of a line, such as a <span>.
_NEED_A_BOX = {
    *OVERFLOW,
    "content-visibility",
    "transform",
    "translate",
    "scale",
    "rotate",
    "text-indent",
    "margin-top",
}
# `hides_element` needs one of these properties to be set.
_CAN_HIDE = {*_NEED_A_BOX, "display", "mso-hide", "opacity", "clip", "clip-path", "margin-left", "position", "filter"}
_CAN_HIDE |= {"zoom", "mask", "mask-image", "-webkit-text-security"}
_INLINE_TAGS = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd"}
_INLINE_TAGS |= {"label", "mark", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time"}
_INLINE_TAGS |= {"tt", "u", "var"}
_ALWAYS_A_BOX = ("img", "svg", "input", "select", "button", "textarea", "table")
_GIVES_CHILDREN_A_BOX = re.compile(r"flex|grid|box|contents")
_GROW_TO_FIT = ("table", "thead", "tbody", "tfoot", "tr", "td", "th")
_NOT_DISPLAYED = ("none", "table-column", "table-column-group")
_FUNCTION = re.compile(r"([a-z3]+)\(([^()]*)\)")  # one without brackets inside it
_NO_AREA = re.compile(r"(?:circle|ellipse)\(0(?:px|%)?[ )]|polygon\([0px%, ]*\)")
_FLATTENED = re.compile(r"rotate[xy]\(-?(?:90|270)deg\)|matrix\(0, ?0,")
_ON_ITS_EDGE = re.compile(r"[xy] -?(?:90|270)deg")
# A transition that starts with a time names no property, and so it is for all of them.
_MAY_FADE = re.compile(r"opacity|filter|\ball\b|var\(|(?:^|,)\s*[\d.]")
_CONTAINS_PAINT = re.compile(r"paint|content|strict")


def hides_element(style: Style, tag: str | None = None) -> bool:
    """Return whether a style hides its element. `in_effect` first takes out what does not apply to the element."""
    return can_hide(style) and _hides(tuple(style.items()), tag in _GROW_TO_FIT)


def can_hide(style: Style) -> bool:
    """Rule out most styles quickly."""
    return not _CAN_HIDE.isdisjoint(style)


def in_effect(style: Style, tag: str | None, parent: Style) -> Style:
    """Return a style without the ways of hiding that a browser ignores on this element. `parent` is its parent's."""
    if style.get("position") in ("absolute", "fixed"):
        return style
    ignored = {"clip"}
    gets_a_box = style.get("float", "none") != "none" or _GIVES_CHILDREN_A_BOX.search(parent.get("display", ""))
    if is_inline(style, tag) and not gets_a_box:
        ignored |= _NEED_A_BOX
    return without(style, ignored)


def is_inline(style: Style, tag: str | None) -> bool:
    """Return whether an element is a part of a line, with no box of its own."""
    if "display" in style:
        return style["display"] == "inline" and tag not in _ALWAYS_A_BOX
    return tag in _INLINE_TAGS or "-" in (tag or "")  # a name with a hyphen is that of a custom element


def without(style: Style, names: set[str]) -> Style:
    return style if names.isdisjoint(style) else {name: value for name, value in style.items() if name not in names}


def may_fade_in(style: Style) -> bool:
    is_animated = style.get("animation-name", style.get("animation", "none")) != "none"
    return is_animated or _MAY_FADE.search(style.get("transition", "")) is not None


@lru_cache(maxsize=4096)  # a page gives the same few styles to most of its elements
def _hides(declarations: tuple[tuple[str, str], ...], is_table_part: bool) -> bool:
    style = dict(declarations)
    if _is_switched_off(style) or (_is_faded(style) and not may_fade_in(style)):
        return True
    grows_to_fit = style["display"].startswith("table") if "display" in style else is_table_part
    if _is_cut_off(style) and not grows_to_fit:
        return True
    return _is_clipped_away(style) or _is_flattened(style) or _is_off_screen(style)


def _is_switched_off(style: Style) -> bool:
    if style.get("display") in _NOT_DISPLAYED or style.get("content-visibility") == "hidden":
        return True
    shows_only_dots = style.get("-webkit-text-security") in ("disc", "circle", "square")
    return shows_only_dots or style.get("mso-hide") == "all"


def _is_faded(style: Style) -> bool:
    """Return whether the element is transparent, or too blurred to read."""
    filters = style.get("filter", "")
    opacities = [style.get("opacity", ""), *_arguments(filters, "opacity")]
    if any(_is_nearly_zero(opacity) or opacity.startswith("-") for opacity in opacities):
        return True
    mask = colours.paint(style.get("mask-image") or style.get("mask", ""))
    if mask and mask.opacity < FAINTEST:
        return True
    return any((points(radius) or 0) >= _MOST_BLUR for radius in _arguments(filters, "blur"))


def clips(style: Style, side: str) -> bool:
    """Return whether a box cuts off what goes past its "height", or its "width"."""
    if _CONTAINS_PAINT.search(style.get("contain", "")):
        return True
    both = style.get("overflow", "").split() or [""]
    overflow = style.get("overflow-y", both[-1]) if side == "height" else style.get("overflow-x", both[0])
    return overflow in ("hidden", "clip") and " or " not in style.get("overflow", "")


def clipped_size(style: Style, side: str) -> float:
    """Return the "height" or the "width" in points at which a box cuts off its content, or else infinity."""
    if not clips(style, side):
        return math.inf

    def size(name: str, default: float) -> float:
        if style.get(name, "auto") in ("auto", "none"):
            return default
        length = points(style[name])
        is_relative = length and style[name].endswith(("%", "vh", "vw"))
        return math.inf if length is None or is_relative else length

    return max(min(size(side, math.inf), size(f"max-{side}", math.inf)), size(f"min-{side}", 0))


def _is_cut_off(style: Style) -> bool:
    overflows = " ".join(style.get(name, "") for name in ("overflow", "overflow-x", "overflow-y")).split()
    if not {"hidden", "auto", "scroll"}.isdisjoint(overflows):  # nobody can scroll a box that has no room
        if style.get("text-indent") in ("100%", "-100%") and style.get("white-space") == "nowrap":
            return True
        style = {**style, "overflow-x": "hidden", "overflow-y": "hidden"}
    # Padding gives room too. A box that keeps a video's proportions takes all its height from it.
    for side, paddings in (("height", ("padding-top", "padding-bottom")), ("width", ("padding-right",))):
        if clipped_size(style, side) + sum(_most(style.get(name, "0")) for name in paddings) < _SMALLEST_BOX:
            return True
    return False


def _is_clipped_away(style: Style) -> bool:
    path = style.get("clip-path", "")
    insets = [(points(inset, 100) or 0) if inset.endswith("%") else 0 for inset in _arguments(path, "inset")]
    if insets and "round" not in path:
        top, right, bottom, left = on_four_sides(insets)
        return max(top + bottom, left + right) >= 100
    edges = _arguments(style.get("clip", ""), "rect")
    if len(edges) == 4:
        top, left = (points(edge) or 0 for edge in edges[::3])
        return min(_most(edges[2]) - top, _most(edges[1]) - left) < _SMALLEST_BOX
    return _NO_AREA.match(path) is not None


def _is_flattened(style: Style) -> bool:
    transform = style.get("transform", "")
    scales = style.get("scale", "").split() + _arguments(transform, "scale")
    if style.get("zoom", "0") not in ("0", "0%"):  # a zoom of zero counts as none
        scales.insert(0, style["zoom"])
    if _ON_ITS_EDGE.fullmatch(style.get("rotate", "")):
        return True
    return (
        any(_is_nearly_zero(scale, _SMALLEST_SCALE) for scale in scales[:2]) or _FLATTENED.search(transform) is not None
    )


def _most(length: str) -> float:
    size = points(length)
    return math.inf if size is None or (size and length.endswith("%")) else size


def _is_off_screen(style: Style) -> bool:
    """Return whether the element is moved so far that nobody would scroll to it. Far down is still on the page."""
    transform = style.get("transform", "")
    sideways = [style.get("text-indent", ""), style.get("margin-left", ""), *_arguments(transform, "translatex")]
    any_way = [style.get("margin-top", ""), *style.get("translate", "").split(), *_arguments(transform, "translate")]
    any_way += _arguments(transform, "matrix")[4:6]
    if style.get("position") in ("absolute", "fixed", "relative"):
        sideways += [style.get("left", ""), style.get("right", "")]
        any_way.append(style.get("top", ""))
    if any((points(length) or 0) < _BEFORE_THE_SCREEN for length in sideways + any_way):
        return True
    return any((points(length) or 0) > _PAST_THE_SCREEN for length in sideways)


def _arguments(value: str, function: str) -> list[str]:
    """Return the arguments of the CSS functions in `value` whose name starts with `function`.

    So "scale" also finds those of "scalex".
    """
    arguments = []
    for name, inside in _FUNCTION.findall(value):
        if name.startswith(function):
            arguments += inside.replace(",", " ").split()
    return arguments


def _is_nearly_zero(amount: str, limit: float = FAINTEST) -> bool:
    number = fraction(amount)
    return number is not None and abs(number) < limit
