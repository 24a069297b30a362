"""Tell whether a box offers the reader the text that it cuts off, as with a "Read more" button."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from docweir.readers.html.overflow.items import Item

# These tell the reader that there is more, or let the reader see it.
_INVITING = {"-webkit-line-clamp", "line-clamp", "resize"}
_NAMED_TO_OPEN = re.compile(
    r"more|expand|toggle|truncat|clamp|slid|swiper|carousel|slick|scroll|ticker|marquee", re.IGNORECASE
)
_SAYS_MORE = re.compile(r"\b(?:read|show|see|view) (?:more|all|full)\b", re.IGNORECASE)
_CONTROLS = "button, label, summary, [onclick], [aria-expanded], [role=button], a[href='#'], a[href^='javascript:']"
_LONGEST_CONTROL = 200  # characters. An element with more text is other content, and its buttons are its own


def offers_more(box: Item) -> bool:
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
