"""Find the text that a box of a fixed size cuts off.

The box is laid out for a few very different viewers. A word is cut off if it lies beyond the same edge for all of them.
"""

from collections.abc import Iterator
from math import inf

from selectolax.lexbor import LexborNode

from docweir.markdown import hiding
from docweir.markdown.shorthands import SIDES
from docweir.readers.html.overflow.frames import DESKTOPS, PHONE, Frame, Frames, keeps_its_size
from docweir.readers.html.overflow.items import Item
from docweir.readers.html.overflow.layout import Layout, Place, Word
from docweir.readers.html.overflow.lettering import FAR, PIECE, PIXEL
from docweir.readers.html.overflow.offers import offers_more
from docweir.readers.html.styles import Styles

_FRAME_HEIGHT = 400 * PIXEL  # a higher box may be a page's frame, which a script scrolls
_UNKNOWN_PLACE = -FAR / 2  # the layout moves a word beyond this when it cannot tell the distance
_MAY_STICK_OUT = {"white-space", "position", "transform", "flex-shrink", "min-width", "margin-left"}


def cut_off_texts(node: LexborNode, frames: Frames) -> list[tuple[LexborNode, str]]:
    """Return each node that the box cuts off, with the part of its text that may still show."""
    if not _may_cut(node, frames.styles):
        return []
    frame = frames.of(node, PHONE)
    box = frame.item
    if not box.can_be_placed or box.is_drawn_by_browser or not keeps_its_size(box) or offers_more(box):
        return []
    on_phone = Layout(box, frame.width)  # there the text is at its highest
    cuts = set(_cuts(frame, on_phone, on_phone.height))
    for viewer in DESKTOPS if cuts else ():
        frame = frames.of(node, viewer)
        cuts.intersection_update(_cuts(frame, Layout(frame.item, frame.width), on_phone.height))
    return _visible_remainders(on_phone.places, {word for word, _ in cuts})


def _may_cut(node: LexborNode, styles: Styles) -> bool:
    """Rule out most boxes without a layout. Pages also hide overflow to round corners, or to hold floats."""
    style = styles.of(node)
    if node.tag in ("html", "body"):
        return False
    if hiding.clipped_size(style, "height") < inf:
        return True
    if hiding.clipped_size(style, "width") == inf:
        return hiding.clips(style, "width") and "white-space" in style and "text-overflow" not in style
    inside = node.css("*")
    return any(inner.tag in ("pre", "nobr") or _MAY_STICK_OUT & styles.of(inner).keys() for inner in inside)


def _cuts(frame: Frame, layout: Layout, most_content: float) -> Iterator[tuple[Word, str]]:
    """Yield each word that lies outside the box, with the edge. `most_content` is the height that the text may need."""
    item = frame.item
    width = inf if frame.may_widen else frame.width
    has_script, box = item.page.has_script, item.box(None)
    is_exact = layout.is_exact and not has_script and not item.page.has_unknown_sheet
    height = box.height.limited(most_content if is_exact else inf)
    if not box.height.is_known or (has_script and height > _FRAME_HEIGHT):
        height = inf
    top, right, bottom, left = (_padding(item, side) for side in SIDES)
    clips_down, clips_across = hiding.clips(item.style, "height"), hiding.clips(item.style, "width")
    for place in layout.places:
        if clips_down and place.top >= height + bottom:
            yield place.word, "bottom"
        # A script often slides what stands side by side, as in a carousel. It seldom slides a line of text.
        if clips_across and place.left > width + right - PIXEL and not (has_script and place.is_in_a_row):
            yield place.word, "right"
        if is_exact and clips_down and _UNKNOWN_PLACE < place.bottom <= -top:
            yield place.word, "top"
        if is_exact and clips_across and _UNKNOWN_PLACE < place.right <= -left:
            yield place.word, "left"


def _padding(item: Item, side: str) -> float:
    """Return the most room that padding adds. A box cuts its content only at the outer edge of that."""
    choices = item.style.get(f"padding-{side}", "0").replace("unset", "0").split(" or ")
    return max(inf if length is None else length for length in map(item.lettering.length, choices))


def _visible_remainders(places: list[Place], cut_off: set[Word]) -> list[tuple[LexborNode, str]]:
    nodes = {place.node.mem_id: place.node for place in places if place.word in cut_off}
    remainders = []
    for key, node in nodes.items():
        pieces = [] if node.is_element_node else PIECE.findall(node.text_content or "")
        shown = [text for number, text in enumerate(pieces) if (key, number) not in cut_off]
        remainders.append((node, "".join(shown)))
    return remainders
