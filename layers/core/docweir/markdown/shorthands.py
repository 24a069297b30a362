"""Write a CSS shorthand as the properties that it sets, so that the later of the two forms wins."""

import re
from collections.abc import Sequence
from typing import TypeVar

SIDES = ("top", "right", "bottom", "left")
# Rules out most properties quickly.
SHORTHAND = re.compile(
    r"(?:margin|padding|inset|font|flex|gap|grid-gap|background)$|border|text-wrap|.*(?:block|inline)"
)

_Value = TypeVar("_Value")

_LOGICAL_SIDES = {"block": ("top", "bottom"), "inline": ("left", "right")}
_SPACING = re.compile(r"(margin|padding)(?:-(block|inline)(?:-(start|end))?)?")
_BORDER = re.compile(r"border(?:-(top|right|bottom|left))?")
_DRAWN_LINES = {"solid", "dashed", "dotted", "double", "groove", "ridge", "inset", "outset"}
_PLACES_A_PICTURE = re.compile(
    r"""url\((?:""|'')?\)|none|(?:no-)?repeat(?:-[xy])?|scroll|fixed|top|right|bottom|left|center|[\d.]+(?:%|px)?"""
)
_FONT_SIZE = re.compile(r"0|[\d.]+[a-z%]+|(?:x+-)?(?:small|large)|medium|smaller|larger|(?:calc|clamp|min|max)\(.*")


def longhands(name: str, parts: Sequence[str]) -> dict[str, str]:
    """Return the properties that a shorthand sets, or {} for another property. `parts` are the words of its value."""
    if not parts:
        return {}
    spacing, border = _SPACING.fullmatch(name), _BORDER.fullmatch(name)
    if spacing and spacing[2]:
        sides = _LOGICAL_SIDES[spacing[2]]
        values = {"start": (sides[0], parts[0]), "end": (sides[1], parts[-1])}
        return {f"{spacing[1]}-{side}": value for end, (side, value) in values.items() if spacing[3] in (end, None)}
    if spacing:
        return _around(name + "-{}", parts)
    if border:
        is_drawn = not _DRAWN_LINES.isdisjoint(parts)
        width = next((part for part in parts if part[0] in ".0123456789"), "1px") if is_drawn else "0"
        return {f"border-{side}-width": width for side in SIDES if border[1] in (side, None)}
    if name == "inset":
        return _around("{}", parts)
    if name == "border-width":
        return _around("border-{}-width", parts)
    if name == "border-style" and _DRAWN_LINES.isdisjoint(parts):
        return _around("border-{}-width", ["0"])
    if name == "background":
        return _background(parts)
    if name == "font":
        return _font(parts)
    if name == "flex":
        return _flex(parts)
    if name in ("text-wrap", "text-wrap-mode") and parts[0] == "nowrap":
        return {"white-space": "nowrap"}
    if name.endswith(("block-size", "inline-size")):
        return {name.replace("block-size", "height").replace("inline-size", "width"): " ".join(parts)}
    if name in ("gap", "grid-gap"):
        return {"row-gap": parts[0], "column-gap": parts[-1]}
    return {}


def on_four_sides(parts: Sequence[_Value]) -> tuple[_Value, _Value, _Value, _Value]:
    """Return the values for the top, right, bottom and left, of which CSS lets the last three be left out."""
    top = parts[0]
    right = parts[1] if len(parts) > 1 else top
    bottom = parts[2] if len(parts) > 2 else top
    left = parts[3] if len(parts) > 3 else right
    return top, right, bottom, left


def _around(pattern: str, parts: Sequence[str]) -> dict[str, str]:
    return {pattern.format(side): value for side, value in zip(SIDES, on_four_sides(parts), strict=True)}


def _background(parts: Sequence[str]) -> dict[str, str]:
    """All that paints counts as the colour. With a picture in it, that colour is unknown."""
    return {"background-color": " ".join(part for part in parts if not _PLACES_A_PICTURE.fullmatch(part)) or "none"}


def _font(parts: Sequence[str]) -> dict[str, str]:
    for index, part in enumerate(parts):
        if _FONT_SIZE.fullmatch(part):
            rest = list(parts[index + 1 :])
            line_height = "normal"
            if len(rest) > 1 and rest[0] == "/":
                line_height, rest = rest[1], rest[2:]
            return {"font-size": part, "line-height": line_height, "font-family": " ".join(rest)}
    return dict.fromkeys(("font-size", "line-height", "font-family"), parts[0])  # such as "inherit"


def _flex(parts: Sequence[str]) -> dict[str, str]:
    parts = {"none": ["0", "0", "auto"], "initial": ["0", "1", "auto"]}.get(parts[0], parts)
    factors = [part for part in parts[:2] if part.replace(".", "").isdigit()]
    basis = parts[-1] if len(parts) > len(factors) else "0"
    grow, shrink = [*factors, "1", "1"][:2]
    return {"flex-grow": grow, "flex-shrink": shrink, "flex-basis": basis}
