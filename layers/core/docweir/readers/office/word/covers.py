"""Find the paragraphs over which an author drew a solid shape, such as a black bar, or laid a picture.

A word processor's file says where a shape lies, but not where the words are. So we estimate which paragraphs are
under the shape, and leave out all of each.
"""

from math import ceil

from docweir.readers.office.colours import BLACK, blends, is_known
from docweir.readers.office.runs import Run, is_redaction_label
from docweir.readers.office.word.content import Aside, Graphic, Paragraph

# Lengths are in points.
_LOWEST_BAR, _HIGHEST_BAR = 7, 45  # a lower shape is a ruled line, and a higher one covers several lines of text
LINE_HEIGHT, _SPACING = 15, 8
_NARROW_LETTER, _WIDE_LETTER = 4, 0.75  # the second is a share of the font's size
_USUAL_SIZE = 12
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
            margin = min(shape.height, LINE_HEIGHT) / 2  # for the error of the estimate
            if top + margin < height and _is_on_words(shape, paragraph, text):
                is_covered = True
            if top + shape.height - margin >= height:
                reaching_further.append((shape, top - height))
        self._tops = reaching_further
        return is_covered


def _is_cover(shape: Graphic, paragraph: Paragraph, text: str) -> bool:
    """Return whether the shape hides words. The paragraph is the one that anchors it."""
    if shape.layer != "front" or shape.height < _LOWEST_BAR or not is_redaction_label(shape.text.strip()):
        return False
    if is_black_box(shape):
        return True
    # Any other shape may be a design, a logo or a form's empty box. It counts only if it starts on the words.
    is_box = shape.is_rectangle and is_known(shape.fill) and shape.height < shape.width
    if not (is_box or shape.picture_fill) or shape.top is None:
        return False
    last_line = _text_height(text) - LINE_HEIGHT / 2
    is_on_a_line = shape.top <= last_line and shape.top + shape.height >= LINE_HEIGHT * 2 / 3
    return is_on_a_line and _reaches_words(shape, paragraph, text)


def is_black_box(shape: Graphic) -> bool:
    """Return whether the shape is a black bar or a larger black rectangle, in front of the text."""
    is_blank = shape.layer == "front" and is_redaction_label(shape.text.strip())
    is_black = blends(shape.picture_fill or shape.fill, BLACK)
    is_placed_box = shape.is_rectangle and shape.top is not None and shape.left is not None
    return is_blank and is_black and shape.height >= _LOWEST_BAR and (_is_bar(shape) or is_placed_box)


def _is_bar(shape: Graphic) -> bool:
    return shape.height <= _HIGHEST_BAR and shape.height < shape.width


def is_under_a_black_box(box: Aside, paragraph: Paragraph) -> bool:
    """Return whether a black box of the same paragraph lies on most of a text box."""
    shapes = (item for item in paragraph.items if isinstance(item, Graphic))
    return any(is_black_box(shape) and _lies_on(shape, box.graphic) for shape in shapes) if box.graphic else False


def _lies_on(upper: Graphic, lower: Graphic) -> bool:
    # Two places can be compared only if they are measured from the same edge.
    across = _overlap(lower.left, lower.width, upper.left, upper.width)
    across = across or _overlap(lower.page_left, lower.width, upper.page_left, upper.width)
    down = _overlap(lower.top, lower.height, upper.top, upper.height)
    down = down or _overlap(lower.page_top, lower.height, upper.page_top, upper.height)
    return upper.order > lower.order and across * down > lower.width * lower.height / 2


def _overlap(start: float | None, length: float, other_start: float | None, other_length: float) -> float:
    if start is None or other_start is None:
        return 0
    return max(min(start + length, other_start + other_length) - max(start, other_start), 0)


def _is_on_words(shape: Graphic, paragraph: Paragraph, text: str) -> bool:
    """Return whether the shape hides words. A black bar is there for that, so it counts unless it is far from them."""
    if not (is_black_box(shape) and _is_bar(shape)):
        return _reaches_words(shape, paragraph, text)
    if shape.left is None or paragraph.alignment or "\t" in _typed(paragraph):
        return True
    size = max((item.look.size for item in paragraph.items if isinstance(item, Run)), default=0) or _USUAL_SIZE
    return shape.left < max(paragraph.margin, paragraph.indent) + len(_typed(paragraph)) * size * _WIDE_LETTER


def _reaches_words(shape: Graphic, paragraph: Paragraph, text: str) -> bool:
    """Return whether the shape is on the paragraph's words from left to right, and not beside them."""
    if shape.left is None or not text or (shape.picture_fill and _leaves_room(paragraph, text)):
        return False
    before_tab, tab, _ = _typed(paragraph).rstrip().partition("\t")
    if tab and not is_black_box(shape):  # a form has its boxes in the gaps that tabs leave
        text = before_tab.strip()
    width = min(len(text), _LINE_LENGTH) * _NARROW_LETTER
    start = paragraph.margin + max(_LINE_WIDTH - paragraph.margin - width, 0) * paragraph.alignment
    if len(text) > _LINE_LENGTH:  # full lines start at the margin, however they are aligned
        start = paragraph.margin
    overlap = min(shape.left + shape.width, start + width) - max(shape.left, start)
    return overlap > 0 and overlap >= min(shape.width / 2, width / 2, 2 * _NARROW_LETTER)


def _leaves_room(paragraph: Paragraph, text: str) -> bool:
    """Return whether the author made room for a picture, with a blank to sign on or with tabs before the words."""
    return _typed(paragraph)[:1].isspace() or any(blank in text for blank in _BLANKS)


def _typed(paragraph: Paragraph) -> str:
    return "".join(item.text for item in paragraph.items if isinstance(item, Run))


def height_of(paragraph: Paragraph) -> float:
    """Return an estimate of the paragraph's height, with the space below it."""
    return _text_height(_typed(paragraph)) + _SPACING


def _text_height(text: str) -> float:
    return max(ceil(len(text) / _LINE_LENGTH), 1) * LINE_HEIGHT
