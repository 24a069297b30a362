"""The box of an element: its margins, padding and size.

A value that is not known, or that differs between screens, counts as the one that leaves the content most room.
"""

from math import inf
from typing import NamedTuple

from docweir.markdown.css import Style
from docweir.markdown.shorthands import SIDES
from docweir.readers.html.overflow.lettering import FAR, Lettering


class Edges(NamedTuple):
    top: float
    right: float
    bottom: float
    left: float


class Size(NamedTuple):
    """What a style says about the width or the height of the content, in points."""

    stated: float | None  # None if the content or the room decides
    least: float
    most: float
    is_known: bool

    def limited(self, natural: float) -> float:
        """Return the size of a box that would be `natural` without this style."""
        return max(min(natural if self.stated is None else self.stated, self.most), self.least)

    @property
    def fixed(self) -> float | None:
        return None if self.stated is None or not self.is_known else self.limited(0)


class Box(NamedTuple):
    margin: Edges
    border: Edges
    padding: Edges
    width: Size
    height: Size

    @property
    def edges_width(self) -> float:
        """The width that margins, borders and padding add."""
        return sum(edges.left + edges.right for edges in (self.margin, self.border, self.padding))

    def width_in(self, room: float) -> float:
        """Return the width of the content, if the box fills the room."""
        return self.width.limited(room - self.edges_width) if self.width.is_known else FAR


def box_of(style: Style, lettering: Lettering, room: float | None, outer_height: float | None = None) -> Box:
    """Return an element's box. Percentages refer to the width `room`, and to `outer_height`."""
    margin = Edges(*(_margin(style.get(f"margin-{side}", "0"), lettering) for side in SIDES))
    if style.get("display") == "table-cell":
        margin = Edges(0, 0, 0, 0)
    border = Edges(*(max(lettering.length(style.get(f"border-{side}-width", "0")) or 0, 0) for side in SIDES))
    padding = Edges(*(max(lettering.length(style.get(f"padding-{side}", "0")) or 0, 0) for side in SIDES))
    across = down = 0.0
    if style.get("box-sizing", "content-box") != "content-box" or style.get("display") == "table":
        across = padding.left + padding.right + border.left + border.right
        down = padding.top + padding.bottom + border.top + border.bottom
    width = _size(style, "width", lettering, room, across)
    return Box(margin, border, padding, width, _size(style, "height", lettering, outer_height, down))


def _size(style: Style, name: str, lettering: Lettering, whole: float | None, edges: float) -> Size:
    """`edges` is the part of the stated size that padding and borders take."""
    lengths: list[float | None] = []
    is_known = name == "width" or ("aspect-ratio" not in style and "contain" not in style)
    for prefix in ("", "min-", "max-"):
        text = style.get(prefix + name, "auto")
        length = lettering.length(text, whole)
        lengths.append(None if length is None else max(length - edges, 0))
        if length is None and text not in ("auto", "none", "fit-content", "initial", "unset"):
            is_known = False
    stated, least, most = lengths
    return Size(stated, least or 0, inf if most is None else most, is_known)


def _margin(text: str, lettering: Lettering) -> float:
    length = lettering.length(text)
    if length is None:
        return -FAR if "-" in text else 0
    return length
