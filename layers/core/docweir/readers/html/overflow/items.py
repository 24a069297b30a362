"""The elements and texts that a layout places, and how wide each wants to be."""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from docweir.markdown import hiding
from docweir.markdown.css import Style
from docweir.readers.html.overflow.boxes import Box, box_of
from docweir.readers.html.overflow.lettering import PIECE, SPACES, Lettering
from docweir.readers.html.overflow.page import Page

_TAKE_NO_ROOM = {"script", "style", "template", "rt", "rp", "noscript", "colgroup", "datalist"}
_DRAWN_BY_BROWSER = {
    "img",
    "button",
    "input",
    "select",
    "textarea",
    "svg",
    "math",
    "video",
    "iframe",
    "canvas",
    "object",
}
_DRAWN_BY_BROWSER |= {"details", "marquee"}
_MOVE_UNPREDICTABLY = {"scale", "rotate", "zoom", "animation", "animation-name", "offset-path", "all"}
_DEEPEST = 60  # elements inside the box


class Widths(NamedTuple):
    least: float  # if a line ends wherever it may
    most: float  # if no line wraps. It is infinite if it is not known


@dataclass
class Item:
    page: Page
    node: LexborNode
    style: Style
    lettering: Lettering
    depth: int = 0

    def child(self, node: LexborNode) -> "Item":
        if node.tag == "-text":
            return Item(self.page, node, {}, self.lettering, self.depth + 1)
        style = self.page.style(node)
        return Item(self.page, node, style, self.lettering.inside(node.tag or "", style), self.depth + 1)

    @cached_property
    def children(self) -> list["Item"]:
        nodes = self.node.iter(include_text=True)
        shown = (node for node in nodes if node.tag == "-text" or node.is_element_node)
        return [self.child(node) for node in shown if node.tag not in _TAKE_NO_ROOM]

    @property
    def parts(self) -> list["Item"]:
        """The children that take room in a flex box, a grid or a table."""
        filled = (child for child in self.children if child.text is None or child.text.strip())
        return [child for child in filled if child.can_be_placed and child.is_in_flow]

    @property
    def text(self) -> str | None:
        """The text, or None for an element."""
        return self.node.text_content or "" if self.node.tag == "-text" else None

    @property
    def display(self) -> str:
        return self.style.get("display", "inline")

    @property
    def is_drawn_by_browser(self) -> bool:
        """Whether the browser draws its content in a way of its own, as in a picture or a button."""
        return self.node.tag in _DRAWN_BY_BROWSER

    @property
    def can_be_placed(self) -> bool:
        """Whether the layout can find its place. If not, it takes no room and its text stays."""
        if self.depth > _DEEPEST or self.lettering.is_vertical or " or " in self.style.get("white-space", ""):
            return False
        return _MOVE_UNPREDICTABLY.isdisjoint(self.style) and not hiding.hides_element(self.style, self.node.tag)

    @property
    def is_in_flow(self) -> bool:
        return self.style.get("position", "static") in ("static", "relative", "sticky")

    @property
    def has_unknown_rules(self) -> bool:
        """Whether a sheet that is not fetched may place it, or arrange its children."""
        is_named = self.text is None and not {"class", "id"}.isdisjoint(self.node.attributes)
        return self.page.has_unknown_sheet and is_named

    @property
    def has_limited_height(self) -> bool:
        return "height" in self.style or "max-height" in self.style

    @property
    def overflows(self) -> set[str]:
        return set(" ".join(self.style.get(name, "") for name in ("overflow", "overflow-x", "overflow-y")).split())

    def box(self, room: float | None, outer_height: float | None = None) -> Box:
        return box_of(self.style, self.lettering, room, outer_height)

    @cached_property
    def content_widths(self) -> Widths:
        if self.text is not None:
            return _text_widths(self.text, self.lettering)
        if self.is_drawn_by_browser or self.has_unknown_rules or not self.can_be_placed:
            return Widths(0, inf)
        least = most = line = 0.0
        for child in self.children:
            if not child.is_in_flow or child.display == "none":
                continue
            widths = child.outer_widths
            if child.display.startswith("inline") and child.node.tag != "br":
                line += widths.most
            else:
                most, line = max(most, widths.most), 0
            least, most = max(least, widths.least), max(most, line)
        is_stacked = self.display in ("inline", "block", "list-item", "inline-block", "table-cell", "flow-root")
        return Widths(least, most if is_stacked else inf)

    @cached_property
    def outer_widths(self) -> Widths:
        if self.text is not None:
            return self.content_widths
        box = self.box(None)
        if not box.width.is_known:
            return Widths(0, inf)
        return Widths(*(max(box.width.limited(width) + box.edges_width, 0) for width in self.content_widths))


def _text_widths(text: str, lettering: Lettering) -> Widths:
    least = most = 0.0
    for line in text.split("\n") if lettering.keeps_line_ends else [text]:
        words = [piece for piece in PIECE.findall(line) if piece[0] not in SPACES]
        parts = [width for word in words for width in lettering.part_widths(word)]
        least = max([least, *parts])
        most = max(most, sum(parts) + len(line.split()) * lettering.width(" "))
    return Widths(least if lettering.wraps else most, most)
