"""The content of a slide, in a form that is the same for every file format. Lengths are in points."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from docweir.model.blocks import Block
from docweir.model.marks import numeral
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, is_known
from docweir.readers.office.runs import Run
from docweir.readers.office.slides.geometry import Frame

# What a placeholder is for. A shape that the author drew freely has no role.
Role = Literal["", "title", "body", "footer", "number"]

EMUS_IN_POINT = 12_700  # Office measures shapes in "English metric units"
THICK_LINE = 6  # a thinner line cannot be the background of a letter


class Spacing(NamedTuple):
    """What decides where a paragraph is in its shape."""

    sizes: Collection[float] = ()  # of its fonts, if they are known
    before: float = 0
    after: float = 0
    line_share: float = 1  # 2 is double spacing
    line_height: float = 0  # if the author fixed it
    indent: float = 0
    alignment: float | None = None  # the share of a line's free room that is left of the words, if it is known


class TextBox(NamedTuple):
    """How a shape or a cell places its text, which is upright and in one column."""

    anchor: float = 0  # the share of the free room that is above the text
    margins: tuple[float, ...] = (7.2, 3.6, 7.2, 3.6)  # left, top, right and bottom
    wraps: bool = True
    shrinks: bool = False  # whether the font gets smaller until the text fits
    is_shifted: bool = False  # whether the text as a whole is moved sideways, apart from each paragraph's alignment


@dataclass(eq=False, slots=True)
class Line:
    """One paragraph of a shape. An empty one counts too, because it takes up room."""

    runs: list[Run]
    label: str = ""  # a list item's number, or "-" for a bullet
    level: int = 0
    spacing: Spacing = field(default_factory=Spacing)

    def raw_text(self) -> str:
        return "".join(run.text for run in self.runs)


class Cell(NamedTuple):
    rows: range
    columns: range
    lines: list[Line]
    box: TextBox | None


class Table(NamedTuple):
    widths: list[float]
    heights: list[float]  # a row grows beyond this if its text needs more
    cells: list[Cell]
    blocks_without: Callable[[Collection[Line]], list[Block]]  # reads the table, apart from these paragraphs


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
    box: TextBox | None = None  # None if it is not known where in the frame the text is
    table: Table | None = None
    blocks: list[Block] = field(default_factory=list)  # a chart or a picture's description
    members: "list[Shape]" = field(default_factory=list)  # of a group, from back to front
    fill: str = NO_COLOUR
    is_rectangle: bool = False  # whether its fill takes up its frame. Rounded corners leave no room for text
    is_oval: bool = False
    line_width: float = 0  # of a line, or of an outline
    is_solid: bool = False  # whether its fill is known to hide what is behind it, even if the colour is unknown
    picture_fill: Callable[[], str] = lambda: NO_COLOUR  # it opens the picture, so it is called only if that matters
    is_hidden: bool = False
    is_animated: bool = False

    @cached_property
    def raw_text(self) -> str:
        return " ".join(line.raw_text() for line in self.lines).strip()

    def runs(self) -> Iterator[Run]:
        for line in self.lines:
            if line.raw_text().strip():
                yield from line.runs

    @property
    def has_content(self) -> bool:
        return bool(self.raw_text or self.blocks or self.table) or any(member.has_content for member in self.members)

    def forget_text_places(self) -> None:
        """Record that the shape and its members are turned, so that their text may be anywhere in their frames."""
        self.box = None
        for member in self.members:
            member.forget_text_places()

    def covers(self, area: Frame) -> bool:
        """Return whether the shape hides all that is behind it in this area."""
        if not self.frame or self.is_animated:
            return False
        is_over = self.frame.oval_contains(area) if self.is_oval else self.is_rectangle and self.frame.contains(area)
        return is_over and (self.is_solid or is_known(self.fill) or bool(self.picture_colour))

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
