"""What the checks for hidden text share: the ways of hiding, and the reasons for doubt."""

from dataclasses import dataclass, field

from docweir.model.blocks import Box
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.objects import intersection
from docweir.readers.pdf.content.styles import Style

COVERED = "covered text"
BLENDED = "text in the colour of its background"
INVISIBLE = "invisible text"
OUT_OF_VIEW = "text that is cut off or off the page"
TINY = "text too small to read"
REDACTED = "text marked for redaction"
OVERPRINTED = "text that is printed over other text"

SMALLEST_READABLE = 1.5  # points
LEAST_CONTRAST = 16  # of 255. With less, nobody sees the text.
CLEAR_CONTRAST = 48  # of 255. With this much, text is visible for certain.


@dataclass(slots=True)
class Sorted:
    """A page's fragments, grouped by whether a person can see them."""

    visible: list[Fragment] = field(default_factory=list)
    hidden: list[tuple[str, Fragment]] = field(default_factory=list)  # each with the way in which it is hidden
    scanned: list[Fragment] = field(default_factory=list)  # an OCR layer, which repeats the writing in a picture
    has_overlap: bool = False  # some of the visible fragments lie on each other


@dataclass(slots=True)
class Doubt:
    """The reasons why a fragment may be hidden, which a picture of the page must then confirm."""

    is_on_shape: bool = False
    cover: Shape | None = None  # the last shape that is painted over it
    picture: Shape | None = None  # a picture under it or over it
    twins: list[Address] = field(default_factory=list)  # text objects that draw it again in the same place


def contains(outer: Box, inner: Box) -> bool:
    """Check whether one box lies wholly inside another."""
    return intersection(inner, outer) == inner


def middle_of(fragment: Fragment, letters: Letters) -> Box:
    """Return the middle part of a fragment's box, which a cover must hide."""
    return middle_of_letters(fragment.start, fragment.stop, fragment.style, letters)


def middle_of_letters(start: int, stop: int, style: Style, letters: Letters) -> Box:
    """Return the middle part of the box around the letters from `start` to `stop`.

    The edges are left out, because a cover may hide a word and still show the tips of its letters.
    """
    left, top, right, bottom = letters.box(start, stop, style)
    if style.angle:
        return left, top, right, bottom
    margin = 0.15 * min(right - left, style.size)
    return left + margin, style.baseline - 0.55 * style.size, right - margin, style.baseline - 0.05 * style.size
