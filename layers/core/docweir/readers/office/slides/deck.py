"""Turn slides into blocks. A slide is a page, and its speaker notes and comments follow it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import numeral, tidy, unread_notes, without_page_numbers
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, blends, is_known
from docweir.readers.office.runs import Run, is_redaction_label, write_runs
from docweir.readers.office.slides.geometry import Frame, in_reading_order

# What a placeholder is for. A shape that the author drew freely has no role.
Role = Literal["", "title", "body", "footer", "number"]

_BAR_HEIGHTS = 0.02, 0.12  # of the slide's: a lower bar is a rule, and a higher one is a design
_TITLE_SIZE, _TITLE_LENGTH = 24, 100  # points, and characters


class Line(NamedTuple):
    """One paragraph of a shape."""

    runs: list[Run]
    label: str = ""  # a list item's number, or "-" for a bullet
    level: int = 0

    def raw_text(self) -> str:
        return "".join(run.text for run in self.runs)


class ListCounter:
    """Numbers the paragraphs of one shape as PowerPoint does: any other paragraph ends a list of its level."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}  # by level
        self._rules: dict[int, tuple[str, int]] = {}  # the scheme and the first number, by level

    def next_label(self, level: int, scheme: str, first: int) -> str:
        """Count a paragraph. `scheme` is how a first item is labelled, such as "(a)", or "" for no number."""
        deepest_open = level if scheme else level - 1
        self._counts = {depth: count for depth, count in self._counts.items() if depth <= deepest_open}
        if not scheme:
            return ""
        if self._rules.get(level) != (scheme, first):  # another list starts here
            self._counts.pop(level, None)
        self._rules[level] = scheme, first
        self._counts[level] = self._counts.get(level, first - 1) + 1
        style = scheme.strip("().")
        return scheme.replace(style, numeral(self._counts[level], style))


@dataclass(eq=False)
class Shape:
    frame: Frame | None = None  # in the slide's coordinates
    role: Role = ""
    lines: list[Line] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # a table, a chart or a picture's description
    members: "list[Shape]" = field(default_factory=list)  # of a group, from back to front
    fill: str = NO_COLOUR
    is_rectangle: bool = False  # whether its fill takes up its frame. Rounded corners leave no room for text
    is_solid: bool = False  # whether its fill is known to hide what is behind it, even if the colour is unknown
    picture_fill: Callable[[], str] = lambda: NO_COLOUR  # it opens the picture, so it is called only if that matters
    is_hidden: bool = False
    is_animated: bool = False

    @cached_property
    def raw_text(self) -> str:
        return " ".join(line.raw_text() for line in self.lines).strip()

    def runs(self) -> Iterator[Run]:
        for line in self.lines:
            yield from line.runs

    @property
    def has_content(self) -> bool:
        return bool(self.raw_text or self.blocks) or any(member.has_content for member in self.members)

    def covers(self, other: "Shape") -> bool:
        is_over = self.frame and other.frame and self.frame.contains(other.frame)
        if not is_over or not self.is_rectangle or self.is_animated:
            return False
        return self.is_solid or is_known(self.fill) or bool(self.picture_colour)

    @cached_property
    def picture_colour(self) -> str:
        return self.picture_fill()


@dataclass
class Slide:
    shapes: list[Shape]  # from back to front
    background: str = UNKNOWN
    template: list[Shape] = field(default_factory=list)  # what its master and layout draw behind it
    notes: list[Shape] = field(default_factory=list)  # the shapes of its page of speaker notes
    comments: list[str] = field(default_factory=list)
    is_hidden: bool = False


def read_deck(slides: Iterable[Slide], size: Frame | None, unread: Counter[str]) -> Extraction:
    deck = Extraction([], pages=0)
    footers: set[str] = set()
    for page, slide in enumerate(slides, 1):
        deck.pages = page  # a hidden slide keeps its number
        has_content = slide.comments or any(shape.has_content for shape in slide.shapes + slide.notes)
        if not has_content or (slide.is_hidden and hidden.leave_out("hidden slides", f"slide {page}")):
            continue
        blocks = list(_SlideReader(slide, f"slide {page}", size, unread).blocks(footers))
        titles = [block.text for block in blocks if block.kind == "heading"]
        if blocks:  # without a heading, a slide would pass for part of the one before
            deck.blocks.append(Block("heading", " ".join(titles) or f"Slide {page}", 1, page=page))
            for block in blocks:
                block.page = page
            deck.blocks += [block for block in blocks if block.kind != "heading"]
        if page == 1 and titles:
            deck.title = titles[0]
    deck.notes += unread_notes(unread)
    return deck


class _SlideReader:
    def __init__(self, slide: Slide, place: str, size: Frame | None, unread: Counter[str]) -> None:
        self._slide = slide
        self._place = place
        self._size = size
        self._unread = unread
        painted = list(_painted(slide.template + slide.shapes))
        self._heights = {shape: height for height, shape in enumerate(painted)}
        self._filled = [shape for shape in painted if shape.fill]

    def blocks(self, footers: set[str]) -> Iterator[Block]:
        """Yield the slide's blocks. A footer that is in `footers` already is skipped, and a new one is added to it."""
        shapes = list(self._shown(self._slide.shapes))
        drawn_title = _drawn_title([shape for shape in shapes if shape.raw_text])
        for shape in shapes:
            blocks = self._text(shape.lines, self._background(shape))
            text = " ".join(" ".join(block.text for block in blocks).split())
            if shape.role == "title" or shape is drawn_title:
                unlabelled = self._text([Line(line.runs) for line in shape.lines], self._background(shape))
                title = " ".join(" ".join(block.text for block in unlabelled).split())
                blocks = [Block("heading", title)] if title else []
            elif shape.role == "number" or (shape.role == "footer" and text in footers):
                blocks = []
            elif shape.role == "footer":
                footers.add(text)
            yield from blocks + shape.blocks
        yield from self._template_text(footers)
        notes = [block.text for block in self._text(list(self._spoken(self._slide.notes)), UNKNOWN)]
        if notes:
            yield Block("paragraph", "Speaker notes: " + "\n".join(notes))
        yield from (Block("paragraph", f"Comment: {tidy(text)}") for text in self._slide.comments if text.strip())

    def _template_text(self, footers: set[str]) -> Iterator[Block]:
        """Yield what the master and the layout write on this slide, such as "Confidential". It counts as a footer."""
        for shape in _painted(self._slide.template):
            if shape.raw_text and shape.raw_text not in footers and not self._why_unseen(shape):
                footers.add(shape.raw_text)
                blocks = self._text(shape.lines, self._background(shape))
                yield from (Block("paragraph", line) for line in without_page_numbers([each.text for each in blocks]))

    def _spoken(self, shapes: list[Shape]) -> Iterator[Line]:
        for shape in shapes:
            if shape.role not in ("number", "footer") and shape.has_content and not self._leave_out(shape):
                yield from (Line(line.runs) for line in shape.lines)
                yield from self._spoken(shape.members)

    def _shown(self, shapes: list[Shape]) -> Iterator[Shape]:
        """Yield the visible shapes: placeholders in the file's order, then the other shapes in reading order."""
        visible = [shape for shape in shapes if shape.has_content and not self._leave_out(shape)]
        free = [(shape.frame, shape) for shape in visible if shape.frame and not shape.role]
        placeholders = [shape for shape in visible if shape.role or not shape.frame]
        for shape in placeholders + in_reading_order(free, lambda shape: shape.raw_text):
            yield shape
            yield from self._shown(shape.members)

    def _leave_out(self, shape: Shape) -> bool:
        kind = self._why_unseen(shape)
        return bool(kind) and hidden.leave_out(kind, self._place)

    def _why_unseen(self, shape: Shape) -> str:
        if shape.is_hidden:
            return "hidden shapes"
        if shape.is_animated or not shape.frame or shape not in self._heights:  # an animation may bring it into view
            return ""
        if self._size and shape.frame.lies_outside(self._size):
            return "shapes outside the slide"
        in_front = [other for other in self._filled if self._heights[other] > self._heights[shape]]
        if shape.raw_text and any(self._blacks_out(other, shape.frame) for other in in_front):
            return "text under a box"  # all of the shape goes, since the file does not say where its words are
        has_area = shape.frame.width > 0 and shape.frame.height > 0
        return "covered shapes" if has_area and any(other.covers(shape) for other in in_front) else ""

    def _blacks_out(self, box: Shape, text: Frame) -> bool:
        """Return whether `box` is a bar that hides the text in this frame, as a redaction does.

        It must be a line or two high, with its middle on the text, and black or in the slide's own colour. A bar of
        another colour is usually a design.
        """
        if not box.frame or not self._size or box.is_animated or not is_redaction_label(box.raw_text):
            return False
        left, top, width, height = box.frame
        is_bar = (
            box.is_rectangle and width > height and _BAR_HEIGHTS[0] <= height / self._size.height <= _BAR_HEIGHTS[1]
        )
        if not is_bar or not text.touches(Frame(left + width / 2, top + height / 2, 0, 0)):
            return False
        colour = box.picture_colour or box.fill
        return blends(colour, BLACK) or blends(colour, self._slide.background)

    def _background(self, shape: Shape) -> str:
        """Return the colour behind the shape's text."""
        has_coloured_text = any(run.look.colour for run in shape.runs())
        if shape.fill or not has_coloured_text or not shape.frame or shape.is_animated:
            return shape.fill or UNKNOWN
        for other in reversed(self._filled):
            is_behind = self._heights[other] < self._heights.get(shape, 0)
            if is_behind and (other.is_animated or not other.frame or other.frame.touches(shape.frame)):
                return other.fill if is_known(other.fill) and other.covers(shape) else UNKNOWN
        return self._slide.background

    def _text(self, lines: list[Line], background: str) -> list[Block]:
        blocks = []
        for runs, label, level in lines:
            text = write_runs(runs, self._unread, self._place, background)
            if text:
                blocks.append(Block("list", f"{label} {text}", level) if label else Block("paragraph", text))
        return blocks


def _painted(shapes: list[Shape]) -> Iterator[Shape]:
    """Yield every shape that is drawn, from back to front. Members of an animated group are marked as animated."""
    for shape in shapes:
        if not shape.is_hidden:
            yield shape
            for member in shape.members:
                member.is_animated |= shape.is_animated
            yield from _painted(shape.members)


def _drawn_title(shapes: list[Shape]) -> Shape | None:
    """Return the text box that serves as the title of a slide with no title placeholder, or None.

    It is the top one, if its text is short and has the largest font.
    """

    def size(shape: Shape) -> float:
        return max(run.look.size for run in shape.runs())

    placed = [(shape.frame.top, shape) for shape in shapes if shape.frame]
    if not placed or any(shape.role == "title" for shape in shapes):
        return None
    _, top = min(placed, key=lambda each: each[0])
    is_largest = all(size(top) > size(shape) for shape in shapes if shape is not top)
    return top if is_largest and size(top) >= _TITLE_SIZE and len(top.raw_text) <= _TITLE_LENGTH else None
