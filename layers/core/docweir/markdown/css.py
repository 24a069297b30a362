"""Read the part of CSS that decides whether text can be seen. HTML pages and HTML inside Markdown both use it."""

import importlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from docweir.errors import Hold
from docweir.model.holds import HoldCode

Style = Mapping[str, str]  # values by property name, all in lower case
Colour = tuple[float, float, float]  # red, green and blue, from 0 to 1

WHITE: Colour = (1, 1, 1)
BLACK: Colour = (0, 0, 0)
USUAL_POINTS = 12.0  # a browser's usual font size

_TOLERANCE = 8 / 255  # nobody can read text that differs this little from its background
_SMALLEST_POINTS = 1.5
_OFF_SCREEN_POINTS = -700
_LENGTH = re.compile(r"([-+]?\d*\.?\d+)([a-z%]*)")
_POINTS_PER_UNIT = {"pt": 1, "px": 0.75, "": 0.75, "rem": USUAL_POINTS, "in": 72, "cm": 28.35, "mm": 2.835, "vw": 10}
# `hides_element` needs one of these properties to be set.
_CAN_HIDE = {"display", "mso-hide", "content-visibility", "opacity", "clip", "clip-path", "transform", "overflow"}
_CAN_HIDE |= {"overflow-x", "overflow-y", "text-indent", "margin-left", "position"}
_FAINTEST = 0.03  # opacity
_FONT_OF_NO_SIZE = re.compile(r"0[a-z]*[ /]")
_SPACE_BETWEEN_NUMBERS = re.compile(r"(?<=[\d%]) +(?=[\d.])")
_TRANSLATION = re.compile(r"translate(?:x|y|3d)?\(\s*([^,)\s]+)")
_NO_AREA = re.compile(
    r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)|scale[xy]?\(0[,0 ]*\)"
)


class Rule(NamedTuple):
    selector: str
    style: Style
    important: frozenset[str]  # the properties that are marked !important
    is_conditional: bool  # it applies only on some screens, such as narrow ones


class Ink(NamedTuple):
    """How text is painted. An element inherits this from its parent. A colour of None is unknown."""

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
        ink = self
        if style.get("visibility", "inherit") != "inherit":
            ink = ink._replace(is_invisible=style["visibility"] in ("hidden", "collapse"))
        size: float | None = 0 if _FONT_OF_NO_SIZE.match(style.get("font", "")) else None
        if "font-size" in style:
            size = points(style["font-size"], self.points)
        if size is not None:
            ink = ink._replace(points=size)
        elif style.get("font-size", "inherit") != "inherit" or "font" in style:
            ink = ink._replace(points=USUAL_POINTS)
        fill = style.get("-webkit-text-fill-color", style.get("color", "inherit"))
        if fill not in ("inherit", "currentcolor"):
            colour, opacity = _colour(fill)
            ink = ink._replace(colour=colour, is_transparent=opacity == 0)
        if "text" in (style.get("background-clip"), style.get("-webkit-background-clip")):
            return ink._replace(is_transparent=False, background=None)  # the background fills the letters
        return ink._replace(background=_background(style, ink))


@lru_cache(maxsize=4096)
def inline_style(text: str) -> Style:
    """Parse the value of a `style` attribute."""
    if not text:
        return {}
    with _failure_as_hold():
        return _declarations(text)[0]


def rules(sheet: str, is_conditional: bool = False) -> Iterator[Rule]:
    """Yield the rules of a style sheet that apply on a screen, one for each selector."""
    with _failure_as_hold():
        nodes = _library().parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True)
        yield from _rules(nodes, is_conditional)


def is_for_print(media: str) -> bool:
    return "print" in media and not re.search(r"\b(?:screen|all|not)\b", media)


def hides_element(style: Style) -> bool:
    """Return whether a style hides its element with all that is inside it."""
    if _CAN_HIDE.isdisjoint(style):
        return False
    if style.get("display") == "none" or style.get("mso-hide") == "all" or style.get("content-visibility") == "hidden":
        return True
    is_animated = "animation" in style or "animation-name" in style or "transition" in style  # it will fade in
    opacity = _LENGTH.fullmatch(style.get("opacity", ""))
    if opacity and float(opacity[1]) < _FAINTEST and not is_animated:
        return True
    if any(_NO_AREA.fullmatch(style.get(name, "")) for name in ("clip", "clip-path", "transform")):
        return True
    return _is_cut_off(style) or _is_off_screen(style)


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
    found = _LENGTH.fullmatch(length)
    if not found:
        return None
    per_unit = {"em": font_points, "%": font_points / 100}.get(found[2], _POINTS_PER_UNIT.get(found[2]))
    return None if per_unit is None else round(float(found[1]) * per_unit, 2)


@contextmanager
def _failure_as_hold() -> Iterator[None]:
    """A style that cannot be read may hide something, so it is not ignored."""
    try:
        yield
    except (ValueError, OverflowError, RecursionError):
        reason = "A style in the file has an endless number, or brackets that are nested too deeply."
        raise Hold(HoldCode.DAMAGED, reason, "Remove that style, and upload the file again.") from None


def _library(module: str = "tinycss2") -> Any:
    """Import the parser late, so that text without styles does not pay for it. It has no types."""
    return importlib.import_module(module)


def _rules(nodes: list[Any], is_conditional: bool) -> Iterator[Rule]:
    tinycss2 = _library()
    for node in nodes:
        if node.type == "qualified-rule":
            style, important = _declarations(node.content)
            selector: list[Any] = []
            for token in [*node.prelude, ","]:
                if token == ",":
                    yield Rule(tinycss2.serialize(selector).strip(), style, important, is_conditional)
                    selector = []
                else:
                    selector.append(token)
        elif node.type == "at-rule" and node.content and node.lower_at_keyword in ("media", "layer", "supports"):
            media = tinycss2.serialize(node.prelude).lower() if node.lower_at_keyword == "media" else ""
            if not is_for_print(media):
                inner = tinycss2.parse_rule_list(node.content, skip_comments=True, skip_whitespace=True)
                yield from _rules(inner, is_conditional or "(" in media)


def _declarations(source: Any) -> tuple[Style, frozenset[str]]:
    tinycss2 = _library()
    style: dict[str, str] = {}
    important = set()
    for node in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if node.type != "declaration" or (node.lower_name in important and not node.important):
            continue
        # The short form counts as the colour, so that the later of the two wins.
        name = "background-color" if node.lower_name == "background" else node.lower_name
        style[name] = tinycss2.serialize(token for token in node.value if token.type != "comment").strip().lower()
        if node.important:
            important.add(name)
    return style, frozenset(important)


@lru_cache(maxsize=1024)
def _colour(text: str) -> tuple[Colour | None, float]:
    """Return a colour and its opacity. The colour is None if it is unknown, or if the background shows through it."""
    parse_color = _library("tinycss2.color3").parse_color
    text = _SPACE_BETWEEN_NUMBERS.sub(",", text)  # the parser knows only the form with commas
    found = parse_color({"windowtext": "black", "window": "white"}.get(text, text)) if text else None
    if found is None or isinstance(found, str):
        return None, 1
    return ((found.red, found.green, found.blue) if found.alpha == 1 else None), found.alpha


@lru_cache(maxsize=1024)
def _differ(colour: Colour, background: Colour) -> bool:
    return any(abs(ours - theirs) > _TOLERANCE for ours, theirs in zip(colour, background, strict=True))


def _background(style: Style, ink: Ink) -> Colour | None:
    if style.get("background-image", "none") != "none" or style.get("text-shadow", "none") != "none":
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
    if not any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-x", "overflow-y")):
        return False
    if any(points(style.get(name, "")) for name in ("padding-top", "padding-bottom")):
        return False  # a box that keeps a video's proportions takes its height from its padding
    sizes = (points(style.get(name, "")) for name in ("height", "max-height", "width", "max-width"))
    return any(size is not None and size < 1 for size in sizes)


def _is_off_screen(style: Style) -> bool:
    translation = _TRANSLATION.match(style.get("transform", ""))
    if translation and (points(translation[1]) or 0) < _OFF_SCREEN_POINTS:
        return True
    names = ["text-indent", "margin-left"]
    if style.get("position") in ("absolute", "fixed", "relative"):
        names += ["left", "top", "right"]
    return any((points(style.get(name, "")) or 0) < _OFF_SCREEN_POINTS for name in names)
