"""Read the part of CSS that decides whether text can be seen. HTML pages and HTML inside Markdown both use it."""

import importlib
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from docweir.errors import Hold
from docweir.markdown.shorthands import SHORTHAND, longhands, on_four_sides
from docweir.model.holds import HoldCode

Style = Mapping[str, str]  # values by property name, all in lower case
Colour = tuple[float, float, float]  # red, green and blue, from 0 to 1

WHITE: Colour = (1, 1, 1)
BLACK: Colour = (0, 0, 0)
USUAL_POINTS = 12.0  # a browser's usual font size

_TOLERANCE = 8 / 255  # nobody can read text that differs this little from its background
_SMALLEST_POINTS = 1.5
_SMALLEST_BOX = 3.1  # points, or four pixels. No letter can be read in so little room
_BEFORE_THE_SCREEN, _PAST_THE_SCREEN = -700, 3700  # points, from the left or the top of the screen
_LENGTH = re.compile(r"([-+]?\d*\.?\d+)([a-z%]*)")
_POINTS_PER_UNIT = {"pt": 1, "px": 0.75, "": 0.75, "rem": USUAL_POINTS, "in": 72, "cm": 28.35, "mm": 2.835, "vw": 10}
_POINTS_PER_UNIT |= {"vh": 8, "pc": 12, "ch": 6, "ex": 6}
# `hides_element` needs one of these properties to be set.
_CAN_HIDE = {"display", "mso-hide", "content-visibility", "opacity", "clip", "clip-path", "transform", "overflow"}
_CAN_HIDE |= {"overflow-x", "overflow-y", "text-indent", "margin-left", "position", "margin-top"}
_CAN_HIDE |= {"translate", "scale", "filter", "zoom", "contain"}
_CAN_UNCOVER = {"opacity", "visibility", "transform", "translate", "scale", "clip-path", "animation", "mix-blend-mode"}
_QUERIES = ("media", "container")
_GROUPING_RULES = (*_QUERIES, "layer", "supports")
_LIGHTEST_BLACK = 0.15
_FAINTEST = 0.03  # opacity
_MOST_BLUR = 3.75  # points, or five pixels
_SYSTEM_COLOURS = {"windowtext": "black", "window": "white", "canvastext": "black", "canvas": "white"}
_FUNCTION = re.compile(r"([a-z3]+)\(([^()]*)\)")  # one without brackets inside it
_NO_AREA = re.compile(r"(?:circle|ellipse)\(0(?:px|%)?[ )]|polygon\([0px%, ]*\)")
_FLATTENED = re.compile(r"rotate[xy]\(-?(?:90|270)deg\)|matrix\(0, ?0,")
_MAY_FADE = re.compile(
    r"opacity|filter|\ball\b|var\(|(?:^|,)\s*[\d.]"
)  # a transition that names no property is for all
_CONTAINS_PAINT = re.compile(r"paint|content|strict")
_RECOLOURS = re.compile(r"invert|brightness|drop-shadow")
_DISPLAY = re.compile(
    r"none$|block|inline|flex|grid|table|flow|list-item|contents|ruby|-webkit-|in[hi]|unset|revert|var"
)
_OTHER_MEDIA = re.compile(
    r"(?:only )?(?:print|speech|aural|braille|handheld|tty|tv|projection|amzn-)|not (?:screen|all)$"
)
_OTHER_NAMES = {f"-webkit-{name}": name for name in ("transform", "clip-path", "opacity", "background-clip")}
_OTHER_NAMES |= {"inset-inline-start": "left", "inset-block-start": "top"}
_GROW_TO_FIT = ("table", "thead", "tbody", "tfoot", "tr", "td", "th")
_VARIABLE = re.compile(r"var\(\s*(?P<name>--[\w-]+)\s*(?:,(?P<fallback>(?:[^()]|\([^()]*\))*+))?\)")
_LONGEST_VARIABLE_CHAIN = 8  # variables may refer to each other in a circle
_LONGEST_VALUE = 1000  # characters: variables that use each other many times can grow without end
_LONGEST_SELECTOR = 100_000  # characters: nested rules multiply their selectors
_ANY_WIDTH = re.compile(r"\(\s*min-width\s*:\s*(?:0[a-z]*|[12]?\d?\dpx)\s*\)")  # no phone is under 300 pixels
_PRODUCT = re.compile(r"calc\(\s*(?:(-?[\d.]+)\s*\*\s*)?([^()*\s]+)(?:\s*\*\s*(-?[\d.]+))?\s*\)")


class Rule(NamedTuple):
    selector: str
    style: Style
    important: frozenset[str]  # the properties that are marked !important
    is_conditional: bool  # it applies only on some screens, such as narrow ones
    is_layered: bool = False  # it stands in a @layer, and so yields to rules that do not


class Ink(NamedTuple):
    """The colour, background, size and visibility of text. An element inherits these. A colour of None is unknown."""

    colour: Colour | None = BLACK
    background: Colour | None = WHITE
    points: float = USUAL_POINTS
    is_invisible: bool = False
    is_transparent: bool = False

    @property
    def can_be_seen(self) -> bool:
        if self.is_invisible or self.is_transparent or self.points < _SMALLEST_POINTS:
            return False
        if self.colour is None or self.background is None:
            return True
        return _differ(self.colour, self.background)

    def styled(self, style: Style) -> "Ink":
        """Return the ink inside an element with this style."""
        return _styled(self, tuple(style.items()))

    def _restyled(self, style: Style) -> "Ink":
        ink = self
        if style.get("visibility", "inherit") != "inherit":
            ink = ink._replace(is_invisible=style["visibility"] in ("hidden", "collapse"))
        size = points(style.get("font-size", ""), self.points)
        if size is not None:
            ink = ink._replace(points=size)
        elif style.get("font-size", "inherit") != "inherit":
            ink = ink._replace(points=USUAL_POINTS)
        fill = style.get("-webkit-text-fill-color", style.get("color", "inherit"))
        if fill not in ("inherit", "currentcolor"):
            colour, opacity = _colour(fill)
            ink = ink._replace(colour=colour, is_transparent=opacity == 0)
        if _draws_letters_otherwise(style):
            return ink._replace(is_transparent=False, background=None)
        return ink._replace(background=_background(style, ink))


@lru_cache(maxsize=4096)
def _styled(ink: Ink, declarations: tuple[tuple[str, str], ...]) -> Ink:
    return ink._restyled(dict(declarations))


@lru_cache(maxsize=4096)
def inline_style(text: str) -> Style:
    """Parse the value of a `style` attribute."""
    if not text:
        return {}
    with _failure_as_hold():
        return _declarations(text)[0]


@lru_cache(maxsize=4096)
def important_properties(text: str) -> frozenset[str]:
    """Return the properties that a `style` attribute marks as !important."""
    with _failure_as_hold():
        return _declarations(text)[1] if "!" in text else frozenset()


def rules(sheet: str, is_conditional: bool = False) -> Iterator[Rule]:
    """Yield the rules of a style sheet that apply on a screen, one for each selector.

    `is_conditional` marks them all as applying only on some screens, as under a media query.
    """
    with _failure_as_hold():
        nodes = _library().parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
        yield from _rules(nodes, is_conditional)


def is_for_no_screen(media: str) -> bool:
    """Return whether a media query is only for printers or other devices."""
    return all(_OTHER_MEDIA.match(query.strip()) for query in media.split(","))


def is_for_some_screens(media: str) -> bool:
    """Return whether a media query has a condition that a screen can fail."""
    return "(" in _ANY_WIDTH.sub("", media)


def hides_element(style: Style, tag: str | None = None) -> bool:
    """Return whether a style hides its element with all that is inside it."""
    return not _CAN_HIDE.isdisjoint(style) and _hides(tuple(style.items()), tag in _GROW_TO_FIT)


@lru_cache(maxsize=4096)  # a page gives the same few styles to most of its elements
def _hides(declarations: tuple[tuple[str, str], ...], is_table_part: bool) -> bool:
    style = dict(declarations)
    if style.get("display") == "none" or style.get("mso-hide") == "all" or style.get("content-visibility") == "hidden":
        return True
    fades_in = "animation" in style or "animation-name" in style or _MAY_FADE.search(style.get("transition", ""))
    opacities = [style.get("opacity", ""), *_arguments(style.get("filter", ""), "opacity")]
    is_faint = any(_is_nearly_zero(opacity) or opacity.startswith("-") for opacity in opacities)
    is_blurred = any((points(radius) or 0) >= _MOST_BLUR for radius in _arguments(style.get("filter", ""), "blur"))
    if (is_faint or is_blurred) and not fades_in:
        return True
    grows_to_fit = style["display"].startswith("table") if "display" in style else is_table_part
    if _is_cut_off(style) and not grows_to_fit:
        return True
    return _is_clipped_away(style) or _is_flattened(style) or _is_off_screen(style)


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


def is_black_cover(style: Style) -> bool:
    """Return whether a style paints a black box over all of the positioned element around it."""
    colour = solid_colour(style.get("background-color", ""))
    if style.get("position") != "absolute" or colour is None or max(colour) > _LIGHTEST_BLACK:
        return False
    if style.get("z-index", "").startswith("-") or not _CAN_UNCOVER.isdisjoint(style) or hides_element(style):
        return False
    for start, end, size in (("top", "bottom", "height"), ("left", "right", "width")):
        reaches_end = style[size] == "100%" if size in style else _is_at_edge(style.get(end, ""))
        if not _is_at_edge(style.get(start, "")) or not reaches_end:
            return False
    return True


def _is_at_edge(offset: str) -> bool:
    length = points(offset)
    return length is not None and length <= 0


def with_variables(style: Style, inherited: Style) -> tuple[Style, Style]:
    """Return an element's style with each `var()` filled in, and the variables that its children inherit."""
    own = {name: value for name, value in style.items() if name.startswith("--")}
    variables = {**inherited, **own} if own else inherited
    return {name: _filled_in(value, variables) for name, value in style.items()}, variables


def is_struck(style: Style) -> bool:
    return "line-through" in style.get("text-decoration", "") or "line-through" in style.get("text-decoration-line", "")


def shift(style: Style) -> str:
    """Return "sup" or "sub" if the style raises or lowers running text, and "" if it does not."""
    align = style.get("vertical-align", "") or style.get("font-variant-position", "")
    if not align and "position" not in style:
        return ""
    if align in ("super", "sub"):
        return align[:3]
    height = points(align) or 0
    if style.get("position") == "relative":  # how Word and financial filings write it
        height += (points(style.get("bottom", "")) or 0) - (points(style.get("top", "")) or 0)
    if align in ("top", "text-top") and style.get("font-size", "").endswith(("%", "em", "smaller")):
        return "sup" if (points(style["font-size"]) or 0) < USUAL_POINTS else ""
    if abs(height) < 2:
        return ""
    return "sup" if height > 0 else "sub"


def solid_colour(text: str) -> Colour | None:
    """Return the colour that a CSS value names. Return None if it is unknown or partly transparent."""
    return _colour(text)[0]


@lru_cache(maxsize=4096)
def points(length: str, font_points: float = USUAL_POINTS) -> float | None:
    """Convert a length such as "1.5em" to points. Return None for anything else."""
    product = _PRODUCT.fullmatch(length)  # frameworks write a negative length as calc(-1 * 9999px)
    found = _LENGTH.fullmatch(product[2] if product else length)
    factor = _LENGTH.fullmatch((product[1] or product[3] or "1") if product else "1")
    if not found or not factor:
        return None
    per_unit = {"em": font_points, "%": font_points / 100}.get(found[2], _POINTS_PER_UNIT.get(found[2]))
    return None if per_unit is None else round(float(found[1]) * float(factor[1]) * per_unit, 2)


@contextmanager
def _failure_as_hold() -> Iterator[None]:
    """Raise Hold if a style cannot be parsed inside this context. It is not ignored, because it may hide text."""
    try:
        yield
    except (ValueError, OverflowError, RecursionError):
        reason = "A style in the file has an endless number, or brackets that are nested too deeply."
        raise Hold(HoldCode.DAMAGED, reason, "Remove that style, and upload the file again.") from None


@lru_cache
def _library(module: str = "tinycss2") -> Any:
    """Import and return a module of the CSS parser. The import is late, so that text without styles is read faster."""
    return importlib.import_module(module)


def _rules(nodes: list[Any], is_conditional: bool, outer: str = "") -> Iterator[Rule]:
    """`outer` lists the selectors of the rule that the nodes are nested in."""
    tinycss2 = _library()
    for node in nodes:
        if node.type == "qualified-rule":
            selectors = [_nested_in(outer, selector) for selector in _selectors(node.prelude)]
            yield from _rules_of_block(node.content, selectors, is_conditional)
        elif node.type == "at-rule" and node.content and node.lower_at_keyword in _GROUPING_RULES:
            prelude = tinycss2.serialize(node.prelude).strip().lower()
            media = prelude if node.lower_at_keyword in _QUERIES else ""
            is_for_old_browsers = node.lower_at_keyword == "supports" and prelude.startswith("not")
            if is_for_no_screen(media) or is_for_old_browsers:
                continue
            is_inner_conditional = is_conditional or is_for_some_screens(media)
            if outer:
                inner = _rules_of_block(node.content, [f":is({outer})"], is_inner_conditional)
            else:
                content = tinycss2.parse_rule_list(node.content, skip_comments=True, skip_whitespace=True)
                inner = _rules(content, is_inner_conditional)
            for rule in inner:
                yield rule._replace(is_layered=True) if node.lower_at_keyword == "layer" else rule


def _rules_of_block(content: list[Any], selectors: list[str], is_conditional: bool) -> Iterator[Rule]:
    style, important = _declarations(content)
    for selector in selectors:
        yield Rule(selector, style, important, is_conditional)
    if any(token.type == "{} block" for token in content):
        nested = _library().parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
        yield from _rules(nested, is_conditional, ", ".join(selectors))


def _selectors(prelude: list[Any]) -> Iterator[str]:
    selector: list[Any] = []
    for token in [*prelude, None]:
        if token is None or (token.type == "literal" and token.value == ","):
            yield _library().serialize(selector).strip()
            selector = []
        else:
            selector.append(token)


def _nested_in(outer: str, selector: str) -> str:
    if not outer:
        return selector
    if len(outer) * (selector.count("&") + 1) > _LONGEST_SELECTOR:
        raise OverflowError
    parent = f":is({outer})" if "," in outer else outer
    return selector.replace("&", parent) if "&" in selector else f"{parent} {selector}"


def _declarations(source: Any) -> tuple[Style, frozenset[str]]:
    tinycss2 = _library()
    style: dict[str, str] = {}
    important = set()
    for node in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if node.type != "declaration":
            continue
        name = _OTHER_NAMES.get(node.lower_name, node.lower_name)
        tokens = [token for token in node.value if token.type != "comment"]
        values = {}
        if SHORTHAND.match(name):
            values = longhands(name, [token.serialize().lower() for token in tokens if token.type != "whitespace"])
        for each, value in (values or {name: tinycss2.serialize(tokens).strip().lower()}).items():
            if not value or (each == "display" and not _DISPLAY.match(value)):
                continue  # a browser ignores it, so the value before it holds
            if node.important or each not in important:
                style[each] = value
            if node.important:
                important.add(each)
    return style, frozenset(important)


@lru_cache(maxsize=1024)
def _colour(text: str) -> tuple[Colour | None, float]:
    """Return a colour and its opacity. The colour is None if it is unknown, or if the background shows through it."""
    parse_color = _library("tinycss2.color4").parse_color
    with _failure_as_hold():
        found = parse_color(_SYSTEM_COLOURS.get(text, text)) if text else None
    if found is None or isinstance(found, str):
        return None, 1
    if found.alpha < _FAINTEST:
        return None, 0
    if found.alpha < 1 or found.space not in ("srgb", "hsl", "hwb"):
        return None, found.alpha
    red, green, blue = (min(max(channel or 0, 0), 1) for channel in found.to("srgb").coordinates)
    return (red, green, blue), 1


@lru_cache(maxsize=1024)
def _differ(colour: Colour, background: Colour) -> bool:
    return any(abs(ours - theirs) > _TOLERANCE for ours, theirs in zip(colour, background, strict=True))


def _draws_letters_otherwise(style: Style) -> bool:
    """Return whether letters may show whatever their colour, as by an outline or a shadow."""
    has_outline = any(style.get(name, "0") != "0" for name in ("-webkit-text-stroke", "-webkit-text-stroke-width"))
    if has_outline or style.get("background-clip") == "text":
        return True
    return style.get("text-shadow", "").startswith("0 0 0 ")  # a blurred one is how pages hide an answer


def _background(style: Style, ink: Ink) -> Colour | None:
    if style.get("background-image", "none") != "none" or style.get("text-shadow", "none") != "none":
        return None
    if "inset" in style.get("box-shadow", "") or _RECOLOURS.search(style.get("filter", "")):
        return None
    if style.get("color-scheme") in ("dark", "only dark") and "background-color" not in style:
        return None
    fill = style.get("background-color", "none")
    if fill == "currentcolor":
        return ink.colour
    if fill not in ("none", "inherit", "initial", "unset"):
        colour, opacity = _colour(fill)
        if opacity:
            return colour
    if style.get("position") in ("absolute", "fixed"):
        return None  # it may lie over anything
    return ink.background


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
    return any(map(_is_nearly_zero, scales[:2])) or _FLATTENED.search(transform) is not None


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


def _is_nearly_zero(amount: str) -> bool:
    found = _LENGTH.fullmatch(amount)
    return found is not None and abs(float(found[1])) / (100 if found[2] == "%" else 1) < _FAINTEST


def _filled_in(value: str, variables: Style) -> str:
    def value_of(use: re.Match[str]) -> str:
        return (variables.get(use["name"]) or use["fallback"] or use[0]).strip()

    for _ in range(_LONGEST_VARIABLE_CHAIN):
        if "var(" not in value or len(value) > _LONGEST_VALUE:
            break
        value = _VARIABLE.sub(value_of, value)
    return value
