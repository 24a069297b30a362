"""Find the text that a box of a fixed size cuts off.

The box is laid out for a few very different viewers. A word is cut off if it lies beyond the same edge for all of them.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.markdown import css
from docweir.markdown.shorthands import SIDES
from docweir.readers.html.overflow.items import Item
from docweir.readers.html.overflow.layout import Layout, Place, Word
from docweir.readers.html.overflow.lettering import FAR, PIECE, PIXEL, Lettering, Viewer
from docweir.readers.html.overflow.page import Page
from docweir.readers.html.styles import Styles

# Text takes most room for the first viewer, and least for the others.
_PHONE = Viewer(screen=300 * PIXEL, stretch=1.5, unknown_size=24 * PIXEL, unknown_rem=16 * PIXEL)
_DESKTOPS = (
    Viewer(screen=1920 * PIXEL, stretch=1, unknown_size=8 * PIXEL, unknown_rem=16 * PIXEL),
    Viewer(screen=1920 * PIXEL, stretch=1, unknown_size=24 * PIXEL, unknown_rem=10 * PIXEL),  # for a box sized in em
)
_FRAME_HEIGHT = 400 * PIXEL  # a higher box may be a page's frame, which a script scrolls
_KEEP_THEIR_SIZE = ("block", "inline-block", "list-item", "flow-root", "flex", "inline-flex", "grid", "inline-grid")
_MAY_STICK_OUT = {"white-space", "position", "transform", "flex-shrink", "min-width", "margin-left"}
# These tell the reader that there is more, or let the reader see it.
_INVITING = {"-webkit-line-clamp", "line-clamp", "resize"}
_NAMED_TO_OPEN = re.compile(
    r"more|expand|toggle|truncat|clamp|slid|swiper|carousel|slick|scroll|ticker|marquee", re.IGNORECASE
)
_SAYS_MORE = re.compile(r"\b(?:read|show|see|view) (?:more|all|full)\b", re.IGNORECASE)
_CONTROLS = "button, label, summary, [onclick], [aria-expanded], [role=button], a[href='#'], a[href^='javascript:']"
_LONGEST_CONTROL = 200  # characters. An element with more text is other content, and its buttons are its own


class _Frame(NamedTuple):
    item: Item
    width: float  # of its content, at most
    may_widen: bool  # to fit a long line, as a table does


class Overflow:
    def __init__(self, tree: LexborHTMLParser, styles: Styles) -> None:
        self._tree = tree
        self._styles = styles
        self._measured: dict[tuple[int, Viewer], _Frame] = {}

    @cached_property
    def _page(self) -> Page:
        return Page(self._tree, self._styles)

    def cut_off_texts(self, node: LexborNode) -> list[tuple[LexborNode, str]]:
        """Return each node that the box cuts off, with the part of its text that may still show."""
        if not self._may_cut(node):
            return []
        box = self._measure(node, _PHONE).item
        if not box.is_followed or box.is_whole or not _keeps_its_size(box) or _invites(box):
            return []
        frame = self._measure(node, _PHONE)
        roomy = Layout(frame.item, frame.width)
        cuts = set(_cuts(frame, roomy, roomy.height))
        for viewer in _DESKTOPS if cuts else ():
            frame = self._measure(node, viewer)
            cuts.intersection_update(_cuts(frame, Layout(frame.item, frame.width), roomy.height))
        return _remainders(roomy.places, {word for word, _ in cuts})

    def _may_cut(self, node: LexborNode) -> bool:
        """Rule out most boxes without a layout. Pages also hide overflow to round corners, or to hold floats."""
        style = self._styles.of(node)
        if node.tag in ("html", "body"):
            return False
        if css.clipped_size(style, "height") < inf:
            return True
        if css.clipped_size(style, "width") == inf:
            return css.clips(style, "width") and "white-space" in style and "text-overflow" not in style
        inside = node.css("*")
        return any(inner.tag in ("pre", "nobr") or _MAY_STICK_OUT & self._styles.of(inner).keys() for inner in inside)

    def _measure(self, node: LexborNode, viewer: Viewer) -> _Frame:
        """Return an element with what it inherits, and its width."""
        key = node.mem_id, viewer
        if key not in self._measured:
            if node.parent and node.parent.is_element_node:
                outer = self._measure(node.parent, viewer)
            else:
                lettering = Lettering.under_unknown_sheet(viewer) if self._page.has_unknown_sheet else Lettering(viewer)
                outer = _Frame(Item(self._page, node, {}, lettering), viewer.screen, may_widen=True)
            self._measured[key] = _frame_in(outer, node)
        return self._measured[key]


def _frame_in(outer: _Frame, node: LexborNode) -> _Frame:
    item = replace(outer.item.child(node), depth=0)
    room = outer.width if item.is_in_flow else max(outer.width, item.lettering.viewer.screen)
    if not _keeps_its_size(item):
        return _Frame(item, room, may_widen=True)
    fills_room = item.display == "block" and item.is_in_flow and "float" not in item.style
    has_own_width = item.box(None).width.limited(inf) < inf
    may_widen = not has_own_width and (outer.may_widen or not fills_room)
    return _Frame(item, item.box(room).width_in(room), may_widen)


def _keeps_its_size(item: Item) -> bool:
    """Return whether the element is as large as its style says. A table's cell grows to fit, for example."""
    style = item.style
    if style.get("flex-grow", "0") != "0" or style.get("flex-basis", "auto") != "auto":
        return False
    return item.display in _KEEP_THEIR_SIZE or style.get("float", "none") != "none" or not item.is_in_flow


def _cuts(frame: _Frame, layout: Layout, most_content: float) -> Iterator[tuple[Word, str]]:
    """Yield each word that lies outside the box, with the edge. `most_content` is the height that the text may need."""
    item = frame.item
    width = inf if frame.may_widen else frame.width
    has_script, box = item.page.has_script, item.box(None)
    is_exact = layout.is_exact and not has_script and not item.page.has_unknown_sheet
    height = box.height.limited(most_content if is_exact else inf)
    if not box.height.is_known or (has_script and height > _FRAME_HEIGHT):
        height = inf
    top, right, bottom, left = (_padding(item, side) for side in SIDES)
    clips_down, clips_across = css.clips(item.style, "height"), css.clips(item.style, "width")
    for place in layout.places:
        if clips_down and place.top >= height + bottom:
            yield place.word, "bottom"
        # A script often slides what stands side by side, as in a carousel. It seldom slides a line of text.
        if clips_across and place.left > width + right - PIXEL and not (has_script and place.is_in_a_row):
            yield place.word, "right"
        if is_exact and clips_down and -FAR / 2 < place.bottom <= -top:
            yield place.word, "top"
        if is_exact and clips_across and -FAR / 2 < place.right <= -left:
            yield place.word, "left"


def _padding(item: Item, side: str) -> float:
    """Return the most room that padding adds. A box cuts its content only at the outer edge of that."""
    choices = item.style.get(f"padding-{side}", "0").replace("unset", "0").split(" or ")
    return max(inf if length is None else length for length in map(item.lettering.length, choices))


def _invites(box: Item) -> bool:
    """Return whether the box, or something in it or next to it, offers the reader the rest."""
    if not _INVITING.isdisjoint(box.style) or ("text-overflow" in box.style and not box.lettering.wraps):
        return True
    if "transition" in box.style and box.page.has_script:
        return True
    near = [*box.node.iter(), *_neighbours(box.node)]
    near = [node for node in near if node.is_element_node and len(node.text(strip=True)) < _LONGEST_CONTROL]
    if any(node.css_first(_CONTROLS) or _SAYS_MORE.search(node.text()) for node in near):
        return True
    named = [*near, box.node, box.node.parent or box.node]
    return any(_NAMED_TO_OPEN.search(node.attributes.get("class") or "") for node in named)


def _neighbours(box: LexborNode) -> Iterator[LexborNode]:
    for side in ("prev", "next"):
        node = getattr(box, side)
        while node and not node.is_element_node:
            node = getattr(node, side)
        if node:
            yield node


def _remainders(places: list[Place], cut_off: set[Word]) -> list[tuple[LexborNode, str]]:
    nodes = {place.node.mem_id: place.node for place in places if place.word in cut_off}
    remainders = []
    for key, node in nodes.items():
        pieces = [] if node.is_element_node else PIECE.findall(node.text_content or "")
        shown = [text for number, text in enumerate(pieces) if (key, number) not in cut_off]
        remainders.append((node, "".join(shown)))
    return remainders
