"""Convert the many ways in which CSS writes a colour to red, green and blue."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from docweir.markdown import css

Colour = tuple[float, ...]  # red, green and blue, from 0 to 1

WHITE: Colour = (1, 1, 1)
BLACK: Colour = (0, 0, 0)
FAINTEST = 0.03  # the lowest opacity at which anything shows

_SYSTEM_COLOURS = {"windowtext": "black", "window": "white", "canvastext": "black", "canvas": "white"}
_SYSTEM_COLOURS |= {"fieldtext": "black", "field": "white"}
_GRADIENTS = ("linear-gradient", "radial-gradient", "conic-gradient")
# The parser converts these colour spaces only as far as XYZ, with one of two kinds of white.
_XYZ_OF_SPACE = {"lab": "xyz-d50", "lch": "xyz-d50", "xyz-d50": "xyz-d50"}
_XYZ_OF_SPACE |= {"oklab": "xyz-d65", "oklch": "xyz-d65", "xyz-d65": "xyz-d65", "xyz": "xyz"}
_D65_TO_LINEAR_RGB = ((3.2410, -1.5374, -0.4986), (-0.9692, 1.8760, 0.0416), (0.0556, -0.2040, 1.0570))
_D50_TO_LINEAR_RGB = ((3.1341, -1.6174, -0.4907), (-0.9788, 1.9163, 0.0334), (0.0720, -0.2290, 1.4054))


class Paint(NamedTuple):
    colour: Colour
    opacity: float = 1

    def over(self, background: Colour | None) -> Colour | None:
        """Return the colour that shows. A background of None is unknown."""
        if self.opacity == 1:
            return self.colour
        return None if background is None else _between(background, self.colour, self.opacity)


@lru_cache(maxsize=1024)
def paint(text: str, is_dark_scheme: bool = False) -> Paint | None:
    """Return what a CSS value paints. Return None if that is unknown, or more than one colour."""
    if not text:
        return None
    with css.failure_as_hold():
        return _paint(css.library().parse_one_component_value(text), is_dark_scheme)


def solid_colour(text: str) -> Colour | None:
    """Return the colour that a CSS value names. Return None if it is unknown or partly transparent."""
    found = paint(text)
    return found.over(None) if found else None


def _paint(token: Any, is_dark_scheme: bool) -> Paint | None:
    name = token.lower_name if token.type == "function" else ""
    if name == "light-dark":
        choices = _arguments(token)
        return _paint(choices[is_dark_scheme][0], is_dark_scheme) if len(choices) == 2 else None
    if name == "color-mix":
        return _mixture(_arguments(token), is_dark_scheme)
    if name.endswith(_GRADIENTS):
        return _even_gradient(_arguments(token), is_dark_scheme)
    arguments = _arguments(token) if name else []
    if arguments and _is_word(arguments[0][0], "from"):
        return _with_other_opacity(arguments[0][1:], is_dark_scheme)
    source = _SYSTEM_COLOURS.get(token.lower_value, token) if token.type == "ident" else token
    if name == "color" and not arguments:  # the parser fails on it
        return None
    found = css.library("tinycss2.color4").parse_color(source)
    if found is None or isinstance(found, str):
        return None
    return Paint(tuple(min(max(channel, 0), 1) for channel in _rgb(found)), found.alpha)


def _rgb(found: Any) -> Sequence[float]:
    if found.space in ("hsl", "hwb"):
        found = found.to("srgb")
    coordinates = [coordinate or 0 for coordinate in found.coordinates]
    if found.space == "srgb-linear":
        return [_with_gamma(channel) for channel in coordinates]
    if found.space not in _XYZ_OF_SPACE:
        return coordinates  # wider spaces, such as display-p3, have the same white and black, and are close between
    space = _XYZ_OF_SPACE[found.space]
    xyz = coordinates if found.space == space else found.to(space).coordinates
    matrix = _D50_TO_LINEAR_RGB if space == "xyz-d50" else _D65_TO_LINEAR_RGB
    return [_with_gamma(sum(weight * part for weight, part in zip(row, xyz, strict=True))) for row in matrix]


def _with_gamma(linear: float) -> float:
    return 12.92 * linear if linear <= 0.0031308 else 1.055 * linear ** (1 / 2.4) - 0.055


def _mixture(arguments: list[list[Any]], is_dark_scheme: bool) -> Paint | None:
    """Mix two colours. The space that they are mixed in changes the result little, so it is ignored."""
    paints: list[Paint] = []
    shares: list[float | None] = []
    for argument in arguments[-2:]:
        found = _first_paint(argument, is_dark_scheme)
        if found:
            paints.append(found)
            shares.append(next((token.value / 100 for token in argument if token.type == "percentage"), None))
    if len(paints) != 2:
        return None
    first, second = shares
    if first is None:
        first = 0.5 if second is None else 1 - second
    if second is None:
        second = 1 - first
    weights = first * paints[0].opacity, second * paints[1].opacity
    if sum(weights) <= 0:
        return Paint(BLACK, 0)
    colour = _between(paints[0].colour, paints[1].colour, weights[1] / sum(weights))
    return Paint(colour, round(sum(weights) / max(first + second, 1), 4))


def _with_other_opacity(tokens: list[Any], is_dark_scheme: bool) -> Paint | None:
    """Read what follows "from" in `rgb(from white r g b / 50%)`. A colour that changes its channels is unknown."""
    channels = "".join(token.serialize() for token in tokens[1:4])
    origin = _paint(tokens[0], is_dark_scheme) if channels in ("rgb", "hsl", "hwb", "lab", "lch") else None
    if not origin or len(tokens) == 4:
        return origin
    opacity = css.fraction(tokens[-1].serialize())
    return None if opacity is None else Paint(origin.colour, min(max(opacity, 0), 1))


def _even_gradient(arguments: list[list[Any]], is_dark_scheme: bool) -> Paint | None:
    """Return the colour of a gradient that has only one."""
    stops = [_first_paint(argument, is_dark_scheme) for argument in arguments]
    if stops and _is_direction(arguments[0][0]):
        stops = stops[1:]
    return stops[0] if len(set(stops)) == 1 else None


def _is_direction(token: Any) -> bool:
    return token.type == "dimension" or _is_word(token, "to", "circle", "ellipse")


def _is_word(token: Any, *words: str) -> bool:
    return token.type == "ident" and token.lower_value in words


def _first_paint(tokens: list[Any], is_dark_scheme: bool) -> Paint | None:
    return next(filter(None, (_paint(token, is_dark_scheme) for token in tokens)), None)


def _arguments(function: Any) -> list[list[Any]]:
    """Return the tokens between the commas of a function."""
    arguments: list[list[Any]] = [[]]
    for token in function.arguments:
        if token == ",":
            arguments.append([])
        elif token.type != "whitespace":
            arguments[-1].append(token)
    return [argument for argument in arguments if argument]


def _between(start: Colour, end: Colour, share: float) -> Colour:
    return tuple(first + (last - first) * share for first, last in zip(start, end, strict=True))
