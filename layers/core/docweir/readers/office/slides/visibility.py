"""Decide which shapes and paragraphs of a slide a person can see, and what colour is behind them."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property

from docweir.readers.office.colours import BLACK, UNKNOWN, blends, is_known
from docweir.readers.office.runs import is_redaction_label
from docweir.readers.office.slides.content import THICK_LINE, Line, Shape, Slide
from docweir.readers.office.slides.geometry import Frame
from docweir.readers.office.slides.layout import areas
from docweir.readers.office.slides.stack import Stack

_BAR_HEIGHTS = 0.02, 0.12  # of the slide's: a lower bar is a rule, and a higher one is a design
_WORD_WIDTH = 36  # points


def painted(shapes: list[Shape]) -> Iterator[Shape]:
    """Yield every shape that is drawn, from back to front. Members of an animated group are marked as animated."""
    for shape in shapes:
        if not shape.is_hidden:
            yield shape
            for member in shape.members:
                member.is_animated |= shape.is_animated
            yield from painted(shape.members)


class View:
    """One slide as it is shown. A shape's layer is its position from the back."""

    def __init__(self, slide: Slide, size: Frame | None) -> None:
        self._colour = slide.background
        self._size = size
        self._shapes = list(painted(slide.template + slide.shapes))
        self._layers = {shape: layer for layer, shape in enumerate(self._shapes)}
        self._covers = self._stack(_may_cover)
        self._bars = self._stack(self._is_bar)

    def why_unseen(self, shape: Shape) -> str:
        """Return why none of the shape can be seen, or "" if some of it may be."""
        if shape.is_hidden:
            return "hidden shapes"
        if not shape.frame or not self._stands_still(shape):
            return ""
        if self._size and shape.frame.lies_outside(self._size):
            return "shapes outside the slide"
        if shape.members:  # each is judged by itself, or else one of them could hide its own group
            return ""
        has_area = shape.frame.width > 0 and shape.frame.height > 0
        return "covered shapes" if has_area and self._is_covered(shape, shape.frame) else ""

    def unseen_lines(self, shape: Shape) -> dict[Line, str]:
        """Return the paragraphs of the shape or of its table that cannot be seen, each with the reason."""
        if not self._stands_still(shape):
            return {}
        unseen = {}
        for line, area in areas(shape).items():
            if self._size and area.lies_outside(self._size):
                unseen[line] = "text outside the slide"
            elif self._is_blacked_out(shape, area) or (area.width and area.height and self._is_covered(shape, area)):
                unseen[line] = "text under a box"
        return unseen

    def background(self, shape: Shape) -> str:
        """Return the colour behind the shape's text."""
        has_coloured_text = any(run.look.colour for run in shape.runs())
        frame = shape.frame
        if shape.fill or not has_coloured_text or not frame or shape.is_animated or _shows_behind(shape, frame):
            return shape.fill or UNKNOWN
        own_layer = self._layers.get(shape, 0)  # a hidden shape has none
        moving_behind = bisect_left(self._moving_backdrops, own_layer)
        nearest_moving = self._moving_backdrops[moving_behind - 1] if moving_behind else -1
        for layer in self._backdrops.find(range(nearest_moving + 1, own_layer), frame.touches):
            other = self._shapes[layer]
            if _shows_behind(other, frame):
                return other.fill if is_known(other.fill) and other.covers(frame) else UNKNOWN
        return UNKNOWN if moving_behind else self._colour

    def _stands_still(self, shape: Shape) -> bool:
        return shape in self._layers and not shape.is_animated  # an animation may bring it into view

    def _stack(self, is_wanted: Callable[[Shape], bool]) -> Stack:
        """Return the wanted shapes that stand still, each with the area that it paints."""
        frames = []
        for layer, shape in enumerate(self._shapes):
            if shape.frame and not shape.is_animated and is_wanted(shape):
                overhang = shape.line_width / 2 if shape.line_width >= THICK_LINE else 0
                frames.append((shape.frame.grown(overhang, overhang), layer))
        return Stack(frames)

    @cached_property
    def _backdrops(self) -> Stack:
        return self._stack(_is_backdrop)

    @cached_property
    def _moving_backdrops(self) -> list[int]:
        """The layers of the shapes that may be behind any text."""
        moving = (shape for shape in self._shapes if shape.is_animated or not shape.frame)
        return [self._layers[shape] for shape in moving if _is_backdrop(shape)]

    def _in_front(self, shape: Shape, stack: Stack, matches: Callable[[Frame], bool]) -> Iterator[Shape]:
        layers = range(self._layers[shape] + 1, len(self._shapes))
        return (self._shapes[layer] for layer in stack.find(layers, matches))

    def _is_covered(self, shape: Shape, area: Frame) -> bool:
        around_it = self._in_front(shape, self._covers, lambda frame: frame.contains(area))
        return any(other.covers(area) for other in around_it)

    def _is_bar(self, shape: Shape) -> bool:
        """Return whether the shape may be a redaction: a bar that is a line or two high, with no words of its own."""
        if not shape.frame or not self._size or not shape.is_rectangle or not is_redaction_label(shape.raw_text):
            return False
        lowest, highest = (share * self._size.height for share in _BAR_HEIGHTS)
        has_bar_size = lowest <= shape.frame.height <= highest and shape.frame.width > shape.frame.height
        return has_bar_size and (shape.fill == UNKNOWN or self._is_bar_colour(shape.fill))

    def _is_bar_colour(self, colour: str) -> bool:
        return blends(colour, BLACK) or blends(colour, self._colour)  # a bar of another colour is usually a design

    def _is_blacked_out(self, shape: Shape, area: Frame) -> bool:
        """Return whether a bar lies on some words of the shape's paragraph in this area."""
        bars = self._in_front(shape, self._bars, area.touches)
        on_words = (bar for bar in bars if bar.frame and _lies_on_words(bar.frame, shape, area))
        return any(self._is_bar_colour(bar.picture_colour or bar.fill) for bar in on_words)


def _lies_on_words(bar: Frame, shape: Shape, area: Frame) -> bool:
    """Return whether a bar that touches the area of one of the shape's paragraphs lies on its words."""
    if not shape.frame or not (shape.box or shape.table):  # the area is all of the frame
        return area.touches(bar.middle)
    if not area.touches(bar.grown(0, -bar.height / 4)):  # a bar's edges often reach into the lines above and below
        return False
    # The area is wider than the words, so a bar that stands beside a label may reach a little into it.
    overlap = min(bar.right, area.right) - max(bar.left, area.left)
    return shape.frame.left <= bar.middle.left <= shape.frame.right or overlap >= min(area.width / 3, _WORD_WIDTH)


def _may_cover(shape: Shape) -> bool:
    return bool(shape.fill) and (shape.is_rectangle or shape.is_oval)


def _is_backdrop(shape: Shape) -> bool:
    return bool(shape.fill) or shape.line_width >= THICK_LINE


def _shows_behind(shape: Shape, text: Frame) -> bool:
    """Return whether a shape that touches the text's frame paints some of it. A thick border around it does not."""
    if shape.fill or shape.line_width < THICK_LINE:
        return bool(shape.fill)
    is_border = shape.is_rectangle and shape.frame and shape.frame.contains(text)
    return not is_border
