"""One sheet of a workbook, in a form that is the same for every file format."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from math import ceil, floor
from typing import NamedTuple

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.model.marks import TICKED, UNTICKED, tidy
from docweir.readers import limits
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, WHITE
from docweir.readers.office.runs import PLAIN, Look, Run, why_unseen
from docweir.readers.office.sheets.number_formats import colour_of, displayed, displayed_text
from docweir.readers.symbols import SYMBOL_FONTS
from docweir.readers.tables import Bold

Place = tuple[int, int]  # row and column, from 1
Value = float | str | None  # what a condition sees in a cell. None is not known
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
POINTS_PER_CHARACTER = 5.25  # Excel gives a column's width in characters

_USUAL_HEIGHT, _USUAL_WIDTH = 15, 48  # points
_TO_THE_SIGN = 0.1  # of a column: a tick box's sign stands a little inside its frame
_LONGEST_REACH = 2000  # lines that a shape's offset or size is followed over

_REFERENCE = re.compile(r"\$?([A-Z]{1,3})?\$?(\d{1,7})?")
_LINK_FORMULA = re.compile(r'(?i)(?:of:=)?HYPERLINK\(\s*"([^"]*)"\s*[,;)]')


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


EVERYWHERE = Area(1, 1, MAX_ROWS, MAX_COLUMNS)


class Style(NamedTuple):
    """A cell's formatting. `look.fill` is the cell's background colour."""

    look: Look = PLAIN
    code: str | None = None  # its number format
    is_plain: bool = True  # whether the look leaves its text as it is

    @classmethod
    def of(cls, look: Look, code: str | None) -> "Style":
        has_effect = why_unseen(look, WHITE) or look.is_struck or look.shift or look.font.startswith(SYMBOL_FONTS)
        return cls(look, code, not has_effect)

    def in_colour(self, colour: str) -> "Style":
        """Return the style with the colour that a number format gives to a value, if it gives one."""
        return _in_colour(self, colour) if colour else self

    def of_runs(self, runs: list[Run]) -> "Style":
        """Return the style with the colour that these runs share, or with an unknown one if they differ."""
        colours = {self.look.colour if run.look is PLAIN else run.look.colour for run in runs if run.text.strip()}
        return self._replace(look=self.look._replace(colour=colours.pop() if len(colours) == 1 else UNKNOWN))


@lru_cache(maxsize=1024)
def _in_colour(style: Style, colour: str) -> Style:
    return Style.of(style.look._replace(colour=colour), style.code)


class Effect(NamedTuple):
    """What a conditional format changes. An empty part stays as it is."""

    colour: str = ""
    fill: str = ""
    code: str = ""  # a number format
    is_struck: bool = False


class Rule(NamedTuple):
    """A conditional format. Its condition is in Excel's syntax, and is empty if it is of a kind that is not read."""

    areas: tuple[Area, ...]
    origin: Place  # the cell for which the condition is written
    condition: str
    effect: Effect
    stops: bool = False  # where it applies, later rules do not
    priority: int = 0  # the lowest comes first
    ranks_text: bool = True  # whether a cell's text counts as greater than any number


class Stored:
    """Each cell's value and style, for the rules that a file gives only after its cells. Lists take least memory."""

    def __init__(self) -> None:
        self._rows, self._columns = array("q"), array("q")
        self._values: list[Value] = []
        self._styles: list[Style] = []

    def add(self, row: int, column: int, value: Value, style: Style) -> None:
        self._rows.append(row)
        self._columns.append(column)
        self._values.append(value)
        self._styles.append(style)

    def __iter__(self) -> Iterator[tuple[Place, Value, Style]]:
        places = zip(self._rows, self._columns, strict=True)
        return zip(places, self._values, self._styles, strict=True)


class Filter(NamedTuple):
    """An active filter. It only changes the view, so the rows that it hides are read."""

    area: Area
    wanted: dict[int, set[str]] | None = None  # the values that it lets through, by column, if it is that simple


class Cover(NamedTuple):
    """A solid rectangle or an opaque picture over the cells. Its edges are as `Lines.position` gives them."""

    top: float
    left: float
    bottom: float
    right: float
    is_blank: bool  # it shows nothing of its own, so it is there to hide something


class Drawing(NamedTuple):
    """The text of a shape or a chart."""

    blocks: list[Block]
    area: Area | None = None  # the cells that it is tied to. It shrinks to nothing if they are hidden


@dataclass
class Lines:
    """The state of a sheet's rows, or of its columns. Sizes are in points."""

    usual_size: float
    sizes: dict[int, float] = field(default_factory=dict)
    hidden: set[int] = field(default_factory=set)
    levels: dict[int, int] = field(default_factory=dict)  # how deep in groups each lies

    def add(self, line: int, is_hidden: bool, level: int, size: float = 0) -> None:
        if size and size != self.usual_size:
            self.sizes[line] = size
        if is_hidden:
            self.hidden.add(line)
        if level:
            self.levels[line] = level

    def position(self, line: int, offset: float) -> float:
        """Return the row or column number that lies `offset` points after the start of the row or column `line`.

        The number has a fraction: 3.5 is the middle of row or column 3.
        """
        for each in range(line, line + _LONGEST_REACH):
            size = 0 if each in self.hidden else self.sizes.get(each, self.usual_size)
            if max(offset, 0) < size:
                return each + max(offset, 0) / size
            offset -= size
        return line + _LONGEST_REACH

    def share(self, line: int, offset: float) -> float:
        """Return how much of one row or column `offset` points are, from 0 to 1."""
        return min(max(offset, 0) / self.sizes.get(line, self.usual_size), 1)

    def hidden_by_hand(self) -> set[int]:
        """Return the hidden rows or columns that are in no collapsed group. A group opens at a click, so it is read."""
        by_hand = set(self.hidden)
        for level in range(1, 8) if by_hand else ():
            members = [line for line, depth in self.levels.items() if depth >= level]
            for group in stretches(members):
                if self.hidden.issuperset(group):
                    by_hand.difference_update(group)
        return by_hand


@dataclass
class Sheet:
    name: str
    place: str  # for notes, which must not name a hidden sheet
    unread: Counter[str]
    is_hidden: bool = False
    from_1904: bool = False
    rows: Lines = field(default_factory=lambda: Lines(_USUAL_HEIGHT))
    columns: Lines = field(default_factory=lambda: Lines(_USUAL_WIDTH))
    merges: list[Area] = field(default_factory=list)
    filters: list[Filter] = field(default_factory=list)
    painted: list[Area] = field(default_factory=list)  # where the background cannot be known, as in a styled table
    rules: list[Rule] = field(default_factory=list)
    stored: Stored = field(default_factory=Stored)
    covers: list[Cover] = field(default_factory=list)
    links: dict[Place, str] = field(default_factory=dict)
    comments: list[tuple[Place, str]] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    tick_boxes: list[tuple[Place, str, str]] = field(default_factory=list)  # each with its sign and its label
    margins: list[list[Run]] = field(default_factory=list)  # page headers and footers
    cells: dict[int, dict[int, str]] = field(default_factory=dict)  # by row, then column
    formatted: dict[Place, tuple[list[Run], str]] = field(default_factory=dict)  # runs and fill, still to be written
    count: int = 0

    def put_number(self, row: int, column: int, stored: str, style: Style) -> None:
        """Set a cell to a number as its format displays it. `stored` is the number as the file spells it.

        A number other than zero that the format displays as nothing counts as hidden text.
        """
        value = _number(stored)
        if style.code and "[" in style.code:
            style = style.in_colour(colour_of(value, style.code))
        self.stored.add(row, column, value, style)
        shown = displayed(stored, style.code, self.from_1904)
        if shown.strip():
            self._put_shown(row, column, shown, style)
        elif stored.strip("-0."):  # many formats show a zero as nothing, and that hides no secret
            self.put_runs(row, column, [Run(displayed(stored, None), Look(is_hidden=True))], NO_COLOUR)

    def put_text(self, row: int, column: int, text: str | list[Run], style: Style) -> None:
        """Set a cell whose value is plain text, or formatted runs."""
        if style.code and "[" in style.code:
            style = style.in_colour(colour_of("any text", style.code))
        if isinstance(text, str):
            self.stored.add(row, column, text, style)
        else:
            self.stored.add(row, column, "".join(run.text for run in text), style.of_runs(text))
        self.show_text(row, column, text, style)

    def show_text(self, row: int, column: int, text: str | list[Run], style: Style) -> None:
        """Set what a cell shows. Text that the cell's format hides counts as hidden text."""
        whole = text if isinstance(text, str) else "".join(run.text for run in text)
        shown = displayed_text(whole, style.code)
        if not shown.strip():
            self.put_runs(row, column, [Run(whole, Look(is_hidden=True))], NO_COLOUR)
        elif isinstance(text, str) or shown != whole:
            self._put_shown(row, column, shown, style)
        else:
            runs = [Run(run.text, style.look) if run.look is PLAIN else run for run in text]
            self.put_runs(row, column, runs, style.look.fill)

    def put_runs(self, row: int, column: int, runs: list[Run], fill: str) -> None:
        if any(run.text.strip() for run in runs):
            self.formatted[row, column] = runs, fill
            self._put(row, column, "")

    def add_tick_box(self, top: float, bottom: float, left: float, is_ticked: bool, label: str) -> None:
        """Add a tick box to the cell under its sign. Its edges are as `Lines.position` gives them."""
        place = floor((top + bottom) / 2), floor(left + _TO_THE_SIGN)
        self.tick_boxes.append((place, TICKED if is_ticked else UNTICKED, tidy(label)))

    def add_link_formula(self, row: int, column: int, formula: str) -> None:
        """Give a cell the address that its formula links to, if the formula spells that address out."""
        if link := _LINK_FORMULA.match(formula):
            self.links[row, column] = link[1]

    def leave_out(self, row: int, column: int, kind: str) -> None:
        """Remove a cell that cannot be seen and report it as this kind, unless hidden content is to be indexed."""
        if hidden.leave_out(kind, f"{self.place}, cell {column_letters(column)}{row}"):
            del self.cells[row][column]

    def _put_shown(self, row: int, column: int, text: str, style: Style) -> None:
        if style.is_plain:
            self._put(row, column, Bold(text) if style.look.is_bold else text)
        else:
            self.put_runs(row, column, [Run(text, style.look._replace(fill=NO_COLOUR))], style.look.fill)

    def _put(self, row: int, column: int, text: str) -> None:
        cells = self.cells.get(row)
        if cells is None:
            cells = self.cells[row] = {}
        if column in cells:
            raise limits.damaged("A sheet has two values for one cell.")
        cells[column] = text
        self.count += 1
        if self.count > limits.MAX_CELLS:
            limits.check_cells(self.count)


def _number(stored: str) -> Value:
    try:
        return float(stored)
    except ValueError:
        return None


def stretches(lines: Iterable[int]) -> Iterator[list[int]]:
    """Yield each run of consecutive numbers."""
    for _, stretch in groupby(enumerate(sorted(lines)), lambda pair: pair[1] - pair[0]):
        yield [line for _, line in stretch]


def top_left(areas: tuple[Area, ...]) -> Place:
    """Return the cell for which Excel writes the condition of a rule with these areas."""
    return min((area.top for area in areas), default=1), min((area.left for area in areas), default=1)


def cells_under(top: float, left: float, bottom: float, right: float) -> Area:
    """Return the cells that a shape touches. Its edges are as `Lines.position` gives them."""
    return Area(floor(top), floor(left), max(ceil(bottom) - 1, floor(top)), max(ceil(right) - 1, floor(left)))


def wrapped(row: int, column: int) -> Place:
    """Return the place inside the sheet. In a formula, a step over one edge comes back at the opposite edge."""
    return (row - 1) % MAX_ROWS + 1, (column - 1) % MAX_COLUMNS + 1


def area_of(reference: str) -> Area:
    """Return the area of a reference such as "B2:D9", "B2" or "B:D"."""
    first, _, last = reference.partition(":")
    start, end = _REFERENCE.fullmatch(first), _REFERENCE.fullmatch(last or first)
    if not reference or not start or not end:
        return Area(0, 0, -1, -1)
    left = column_number(start[1]) if start[1] else 1
    right = column_number(end[1]) if end[1] else MAX_COLUMNS
    return Area(int(start[2] or 1), left, int(end[2] or MAX_ROWS), right)


@lru_cache(maxsize=MAX_COLUMNS)
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def column_letters(number: int) -> str:
    letters = ""
    while number > 0:
        number, last = divmod(number - 1, 26)
        letters = chr(ord("A") + last) + letters
    return letters
