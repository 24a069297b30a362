"""Work out how wide an element can be for a viewer, from the elements around it."""

from dataclasses import replace
from functools import cached_property
from math import inf
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.readers.html.overflow.items import Item
from docweir.readers.html.overflow.lettering import PIXEL, Lettering, Viewer
from docweir.readers.html.overflow.page import Page
from docweir.readers.html.styles import Styles

# Text takes most room for the first viewer, and least for the others.
PHONE = Viewer(screen=300 * PIXEL, stretch=1.5, unknown_size=24 * PIXEL, unknown_rem=16 * PIXEL)
DESKTOPS = (
    Viewer(screen=1920 * PIXEL, stretch=1, unknown_size=8 * PIXEL, unknown_rem=16 * PIXEL),
    Viewer(screen=1920 * PIXEL, stretch=1, unknown_size=24 * PIXEL, unknown_rem=10 * PIXEL),  # for a box sized in em
)
_KEEP_THEIR_SIZE = ("block", "inline-block", "list-item", "flow-root", "flex", "inline-flex", "grid", "inline-grid")


class Frame(NamedTuple):
    item: Item
    width: float  # of its content, at most
    may_widen: bool  # to fit a long line, as a table does


class Frames:
    def __init__(self, tree: LexborHTMLParser, styles: Styles) -> None:
        self.styles = styles
        self._tree = tree
        self._measured: dict[tuple[int, Viewer], Frame] = {}

    @cached_property
    def page(self) -> Page:
        return Page(self._tree, self.styles)

    def of(self, node: LexborNode, viewer: Viewer) -> Frame:
        """Return an element with what it inherits, and its width."""
        key = node.mem_id, viewer
        if key not in self._measured:
            if node.parent and node.parent.is_element_node:
                outer = self.of(node.parent, viewer)
            else:
                lettering = Lettering.under_unknown_sheet(viewer) if self.page.has_unknown_sheet else Lettering(viewer)
                outer = Frame(Item(self.page, node, {}, lettering), viewer.screen, may_widen=True)
            self._measured[key] = _frame_in(outer, node)
        return self._measured[key]


def _frame_in(outer: Frame, node: LexborNode) -> Frame:
    item = replace(outer.item.child(node), depth=0)
    room = outer.width if item.is_in_flow else max(outer.width, item.lettering.viewer.screen)
    if not keeps_its_size(item):
        return Frame(item, room, may_widen=True)
    fills_room = item.display == "block" and item.is_in_flow and "float" not in item.style
    has_own_width = item.box(None).width.limited(inf) < inf
    may_widen = not has_own_width and (outer.may_widen or not fills_room)
    return Frame(item, item.box(room).width_in(room), may_widen)


def keeps_its_size(item: Item) -> bool:
    """Return whether the element is as large as its style says. A table's cell grows to fit, for example."""
    style = item.style
    if style.get("flex-grow", "0") != "0" or style.get("flex-basis", "auto") != "auto":
        return False
    return item.display in _KEEP_THEIR_SIZE or style.get("float", "none") != "none" or not item.is_in_flow
