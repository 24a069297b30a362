"""Follow the colour, background and size of text from an element to those inside it, to tell whether it can be seen."""

import re
from functools import lru_cache
from typing import NamedTuple

from docweir.markdown import colours, css, hiding
from docweir.markdown.colours import BLACK, FAINTEST, WHITE, Colour, Paint
from docweir.markdown.css import USUAL_POINTS, Style

_TOLERANCE = 8 / 255  # nobody can read text that differs this little from its background
_SMALLEST_POINTS = 1.5
_SHADOW_LENGTHS = re.compile(r"^(?:-?[\d.]+[a-z]*\s+){2,3}")
_RECOLOURS = re.compile(r"invert|brightness|drop-shadow")


class Ink(NamedTuple):
    """What text inherits that decides whether it can be seen. A paint or a background of None is unknown."""

    paint: Paint | None = Paint(BLACK)
    background: Colour | None = WHITE
    points: float = USUAL_POINTS
    opacity: float = 1  # of all the elements around the text together
    is_invisible: bool = False
    is_dark_scheme: bool = False

    @property
    def can_be_seen(self) -> bool:
        return _can_be_seen(self)

    def with_unknown_colours(self) -> "Ink":
        """Return this ink without its colours. Transparent letters stay so, because few rules would undo that."""
        is_transparent = self.paint is not None and self.paint.opacity < FAINTEST
        return self._replace(paint=self.paint if is_transparent else None, background=None)

    def styled(self, style: Style) -> "Ink":
        """Return the ink inside an element with this style."""
        return _styled(self, tuple(style.items()))


@lru_cache(maxsize=1024)
def _can_be_seen(ink: Ink) -> bool:
    opacity = ink.opacity * (ink.paint.opacity if ink.paint else 1)
    if ink.is_invisible or opacity < FAINTEST or ink.points < _SMALLEST_POINTS:
        return False
    if ink.paint is None or ink.background is None:
        return True
    difference = max(abs(ours - theirs) for ours, theirs in zip(ink.paint.colour, ink.background, strict=True))
    return difference * opacity > _TOLERANCE


@lru_cache(maxsize=4096)
def _styled(ink: Ink, declarations: tuple[tuple[str, str], ...]) -> Ink:
    style = dict(declarations)
    if style.get("visibility", "inherit") not in ("inherit", "unset", "revert"):
        ink = ink._replace(is_invisible=style["visibility"] in ("hidden", "collapse"))
    if style.get("color-scheme") in ("dark", "only dark"):
        ink = ink._replace(is_dark_scheme=True, paint=None, background=None)
    fill = style.get("-webkit-text-fill-color", style.get("color", "inherit"))
    if fill not in ("inherit", "currentcolor", "unset"):
        ink = ink._replace(paint=colours.paint(fill, ink.is_dark_scheme))
    ink = ink._replace(points=_font_points(style, ink), opacity=ink.opacity * _lasting_opacity(style))
    if "text-shadow" in style and not _shadow_shows(style["text-shadow"], ink, _background(style, ink)):
        del style["text-shadow"]
    if _draws_letters_otherwise(style):
        return ink._replace(paint=None, background=None)
    return ink._replace(background=None if "text-shadow" in style else _background(style, ink))


def _font_points(style: Style, outer: Ink) -> float:
    size = style.get("font-size", "inherit")
    if size in ("inherit", "unset"):
        return outer.points
    points = css.points(size, outer.points)
    return USUAL_POINTS if points is None else points


def _lasting_opacity(style: Style) -> float:
    opacity = css.fraction(style.get("opacity", ""))
    # An element that is wholly transparent is judged by `hides_element`. If its text is still here, it can be opened.
    if opacity is None or opacity < FAINTEST or hiding.may_fade_in(style):
        return 1
    return min(opacity, 1)


def _shadow_shows(shadow: str, ink: Ink, background: Colour | None) -> bool:
    colour = _SHADOW_LENGTHS.sub("", shadow).strip()
    paint = colours.paint(colour, ink.is_dark_scheme)
    return shadow != "none" and Ink(paint, background).can_be_seen


def _draws_letters_otherwise(style: Style) -> bool:
    """Return whether letters may show whatever their colour, as by an outline or a shadow."""
    outline = style.get("-webkit-text-stroke-width") or style.get("-webkit-text-stroke", "0")
    has_outline = css.points(outline.partition(" ")[0]) != 0
    if has_outline or style.get("background-clip") == "text":
        return True
    return style.get("text-shadow", "").startswith("0 0 0 ")  # a blurred one is how pages hide an answer


def _background(style: Style, ink: Ink) -> Colour | None:
    if "inset" in style.get("box-shadow", "") or _RECOLOURS.search(style.get("filter", "")):
        return None
    may_lie_over_anything = style.get("position") in ("absolute", "fixed")
    background = None if may_lie_over_anything else ink.background
    for layer in (style.get("background-color", "none"), style.get("background-image", "none")):
        if layer in ("none", "inherit", "initial", "unset"):
            continue
        paint = ink.paint if layer == "currentcolor" else colours.paint(layer, ink.is_dark_scheme)
        may_be_a_stripe = "gradient" in layer and "background-size" in style  # as when it underlines a link
        background = paint.over(background) if paint and not may_be_a_stripe else None
    return background
