"""Find the paragraphs over which an author drew a solid shape, such as a black bar.

A word processor's file says where a shape lies, but not where the words are. So we estimate which paragraphs are
under the shape, and leave out all of each.
"""

from math import ceil

from docweir.readers.office.colours import BLACK, blends, is_known
from docweir.readers.office.runs import is_redaction_label
from docweir.readers.office.word.content import Graphic, Paragraph

# Lengths are in points.
_LOWEST_BAR, _HIGHEST_BAR = 7, 45  # a lower shape is a ruled line, and a higher one covers several lines of text
_LINE_HEIGHT, _SPACING = 15, 8
_NARROW_LETTER = 4
_LINE_LENGTH = 90  # characters


class Covers:
    """Follows the shapes down the page, since one may reach below the paragraph that anchors it."""

    def __init__(self) -> None:
        self._spans: list[tuple[float, float]] = []  # each shape's top and bottom, from the top of the next paragraph

    def lie_over(self, paragraph: Paragraph, length: int) -> bool:
        """Return whether a shape lies over the next paragraph, which has this many characters."""
        for item in paragraph.items:
            if isinstance(item, Graphic) and _is_cover(item, length):
                top = item.top or 0
                self._spans.append((top, top + item.height))
        if not self._spans:
            return False
        height = _text_height(length) + _SPACING
        # Half a line at each edge of a shape is allowed for the error of the estimate.
        margins = [(top, bottom, min(bottom - top, _LINE_HEIGHT) / 2) for top, bottom in self._spans]
        is_covered = any(top + margin < height for top, _, margin in margins)
        self._spans = [(top - height, bottom - height) for top, bottom, margin in margins if bottom - margin >= height]
        return is_covered


def _is_cover(shape: Graphic, length: int) -> bool:
    """Return whether the shape hides words. `length` counts the characters of the paragraph that anchors it."""
    is_solid = shape.layer == "front" and is_known(shape.fill)
    is_blank = is_redaction_label(shape.text.strip())
    if not is_solid or not is_blank or not _LOWEST_BAR <= shape.height < shape.width:
        return False
    if blends(shape.fill, BLACK) and shape.height <= _HIGHEST_BAR:
        return True
    # Any other shape may be a design, or a form's empty box. It counts only if it starts on its paragraph's words.
    if not shape.is_rectangle or shape.top is None or shape.left is None or not length:
        return False
    last_line = _text_height(length) - _LINE_HEIGHT / 2
    is_on_a_line = shape.top <= last_line and shape.top + shape.height >= _LINE_HEIGHT * 2 / 3
    return is_on_a_line and -shape.width / 2 < shape.left < min(length, _LINE_LENGTH) * _NARROW_LETTER


def _text_height(length: int) -> float:
    return max(ceil(length / _LINE_LENGTH), 1) * _LINE_HEIGHT
