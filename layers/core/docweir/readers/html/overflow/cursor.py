"""Keep the place that a layout has reached: the line, the margins above it, and the floats beside it."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from docweir.readers.html.overflow.lettering import PIXEL

_MOST_FLOATS = 50  # in one row. To forget the others leaves more room, and saves time


class Float(NamedTuple):
    width: float
    bottom: float


@dataclass
class Cursor:
    y: float  # the top of the current line
    width: float  # of the box in which the floats lie
    line: float = 0  # the height of the line so far
    used: float = 0  # of the line's width
    space: float = 0  # that comes before the next word
    _unbroken: float = 0  # the width since the last place where the line may wrap
    _margins: tuple[float, float] = (0, 0)  # the largest, and the most negative, of the margins that touch
    _floats: list[Float] = field(default_factory=list)
    _float_top: float = -inf  # no float lies higher than the one before it

    @property
    def below_margins(self) -> float:
        return self.y + sum(self._margins)

    @property
    def below_floats(self) -> float:
        return max((each.bottom for each in self._floats), default=-inf)

    def add_margin(self, margin: float) -> None:
        self._margins = max(self._margins[0], margin), min(self._margins[1], margin)

    def move_to(self, y: float) -> None:
        self.y, self._margins = y, (0, 0)

    def end_line(self) -> None:
        self.y += self.line
        self.line = self.used = self.space = self._unbroken = 0

    def add(self, width: float, height: float, room: float, wraps: bool) -> float:
        """Add something to the line, or to the next if it does not fit. Return its least distance from the left."""
        self.move_to(self.below_margins)
        if wraps and self.used and self.used + self.space + width > min(room, self.room_at(self.y)) + PIXEL:
            self.end_line()
        if wraps and not self.used:
            self.y = self.first_fit(width, self.y)
        left = self._unbroken + self.space if self._unbroken and not wraps else 0
        self.used += self.space + width
        self._unbroken = 0 if wraps else left + width
        self.space = 0
        self.line = max(self.line, height)
        return left

    def place_float(self, width: float) -> float:
        """Return the top of the next float."""
        self._float_top = self.first_fit(width, max(self.y, self._float_top))
        return self._float_top

    def add_float(self, width: float, bottom: float) -> None:
        beside = [each for each in self._floats[-_MOST_FLOATS:] if each.bottom > self.y]
        self._floats = [*beside, Float(width, bottom)]

    def first_fit(self, width: float, top: float) -> float:
        """Return the highest place from `top` down at which the floats leave this much room."""
        while width > self.room_at(top) + PIXEL:
            top = min(each.bottom for each in self._floats if each.bottom > top)
        return top

    def room_at(self, y: float) -> float:
        """Return the width that the floats leave, or infinity if there are none."""
        beside = [each.width for each in self._floats if each.bottom > y >= self._float_top]
        return self.width - sum(beside) if beside else inf
