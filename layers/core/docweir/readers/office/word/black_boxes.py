"""Find the paragraphs over which an author drew a black box.

A word processor's file says where a box lies, but not where the words are. So we estimate which paragraph is under
the box, and leave out all of that paragraph.
"""

from math import ceil

from docweir.readers.office.colours import BLACK, blends
from docweir.readers.office.word.content import BlackBox, Paragraph

_HEIGHTS = 7, 45  # points: a lower box is a rule, and a higher one is a design
_LINE_LENGTH = 90  # characters
_LINE_HEIGHT, _SPACING = 15, 8  # points


def black_box(fill: str, top: float, width: float, height: float) -> list[BlackBox]:
    """Return a box for a shape without text in front of the text, if it looks like one that blacks out words.

    Lengths are in points, and `top` counts from the top of the paragraph that anchors the shape.
    """
    is_bar = _HEIGHTS[0] <= height <= _HEIGHTS[1] and width > height
    return [BlackBox(top + height / 2)] if is_bar and blends(fill, BLACK) else []


class Cover:
    """Follows the boxes down the page, since one may lie below the paragraph that anchors it."""

    def __init__(self) -> None:
        self._offsets: list[float] = []  # from the top of the next paragraph

    def is_over(self, paragraph: Paragraph, length: int) -> bool:
        """Return whether a box lies over the next paragraph, which has this many characters."""
        offsets = self._offsets + [item.offset for item in paragraph.items if isinstance(item, BlackBox)]
        if not offsets:
            return False
        height = max(ceil(length / _LINE_LENGTH), 1) * _LINE_HEIGHT + _SPACING
        self._offsets = [offset - height for offset in offsets if offset >= height]
        return len(self._offsets) < len(offsets)
