"""Find the paragraphs over which an author drew a solid shape, such as a black bar, or laid a picture.

A word processor's file says where a shape lies, but not where the words are. So we estimate which paragraphs are
under the shape, and leave out all of each.
"""

from math import ceil

from docweir.readers.office.colours import BLACK, blends, is_known
from docweir.readers.office.runs import Run, is_redaction_label
from docweir.readers.office.word.content import Graphic, Paragraph

# Lengths are in points.
_LOWEST_BAR, _HIGHEST_BAR = 7, 45  # a lower shape is a ruled line, and a higher one covers several lines of text
_LINE_HEIGHT, _SPACING = 15, 8
_NARROW_LETTER = 4
_LINE_LENGTH = 90  # characters
_LINE_WIDTH = 450
_BLANKS = ("___", ".....", "……")  # on which people put a picture of their signature


class Covers:
    """Tracks the solid shapes that may cover text. One may reach below the paragraph that anchors it."""

    def __init__(self) -> None:
        self._tops: list[tuple[Graphic, float]] = []  # each shape, and its top from the top of the next paragraph

    def lie_over(self, paragraph: Paragraph, text: str) -> bool:
        """Return whether a shape covers this paragraph, whose words are `text`.

        Call it once for each paragraph, in order, because each call moves down the page.
        """
        for item in paragraph.items:
            if isinstance(item, Graphic) and _is_cover(item, paragraph, text):
                self._tops.append((item, item.top or 0))
        if not self._tops:
            return False
        height = _text_height(text) + _SPACING
        is_covered = False
        reaching_further = []
        for shape, top in self._tops:
            margin = min(shape.height, _LINE_HEIGHT) / 2  # for the error of the estimate
            if top + margin < height and (_is_black_bar(shape) or _reaches_words(shape, paragraph, text)):
                is_covered = True
            if top + shape.height - margin >= height:
                reaching_further.append((shape, top - height))
        self._tops = reaching_further
        return is_covered


def _is_cover(shape: Graphic, paragraph: Paragraph, text: str) -> bool:
    """Return whether the shape hides words. The paragraph is the one that anchors it."""
    if shape.layer != "front" or shape.height < _LOWEST_BAR or not is_redaction_label(shape.text.strip()):
        return False
    if _is_black_bar(shape):
        return True
    # Any other shape may be a design, a logo or a form's empty box. It counts only if it starts on the words.
    is_box = shape.is_rectangle and is_known(shape.fill) and shape.height < shape.width
    if not (is_box or shape.picture_fill) or shape.top is None:
        return False
    last_line = _text_height(text) - _LINE_HEIGHT / 2
    is_on_a_line = shape.top <= last_line and shape.top + shape.height >= _LINE_HEIGHT * 2 / 3
    return is_on_a_line and _reaches_words(shape, paragraph, text)


def _is_black_bar(shape: Graphic) -> bool:
    is_black = blends(shape.picture_fill or shape.fill, BLACK)
    return is_black and shape.height <= _HIGHEST_BAR and shape.height < shape.width


def _reaches_words(shape: Graphic, paragraph: Paragraph, text: str) -> bool:
    """Return whether the shape is on the paragraph's words from left to right, and not beside them."""
    if shape.left is None or not text or (shape.picture_fill and _leaves_room(paragraph, text)):
        return False
    width = min(len(text), _LINE_LENGTH) * _NARROW_LETTER
    start = paragraph.margin + max(_LINE_WIDTH - paragraph.margin - width, 0) * paragraph.alignment
    if len(text) > _LINE_LENGTH:  # full lines start at the margin, however they are aligned
        start = paragraph.margin
    overlap = min(shape.left + shape.width, start + width) - max(shape.left, start)
    return overlap >= min(shape.width / 2, width / 2, 2 * _NARROW_LETTER)


def _leaves_room(paragraph: Paragraph, text: str) -> bool:
    """Return whether the author made room for a picture, with a blank to sign on or with tabs before the words."""
    typed = "".join(item.text for item in paragraph.items if isinstance(item, Run))
    return typed[:1].isspace() or any(blank in text for blank in _BLANKS)


def _text_height(text: str) -> float:
    return max(ceil(len(text) / _LINE_LENGTH), 1) * _LINE_HEIGHT
