"""Compare the places of shapes on a slide, and put shapes in the order in which a person reads them."""

from collections.abc import Callable
from itertools import chain
from math import hypot
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_OVERLAP = 0.1  # of a box's size: neighbours often overlap a little
_EVEN = 1.4  # sizes within this ratio look alike


class Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def middle(self) -> "Frame":
        return Frame(self.left + self.width / 2, self.top + self.height / 2, 0, 0)

    def grown(self, across: float, down: float) -> "Frame":
        """Return the frame with each edge moved outwards. A negative length moves it inwards."""
        return Frame(self.left - across, self.top - down, self.width + 2 * across, self.height + 2 * down)

    def touches(self, other: "Frame") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom

    def lies_outside(self, other: "Frame") -> bool:
        """Return whether no part of this frame is inside the other. Text runs out of a frame that has no size."""
        is_before = (self.width > 0 and self.right <= other.left) or (self.height > 0 and self.bottom <= other.top)
        return is_before or self.left >= other.right or self.top >= other.bottom

    def contains(self, other: "Frame") -> bool:
        """Return whether the other frame lies inside this one, apart from a thin margin that holds no text."""
        x, y = other.width / 50, other.height / 50
        across = self.left <= other.left + x and other.right - x <= self.right
        return across and self.top <= other.top + y and other.bottom - y <= self.bottom

    def oval_contains(self, other: "Frame") -> bool:
        """Return whether the other frame lies inside the oval that fills this one."""
        if self.width <= 0 or self.height <= 0:
            return False
        middle = self.middle
        across = max(middle.left - other.left, other.right - middle.left)  # to the farthest corner
        down = max(middle.top - other.top, other.bottom - middle.top)
        return hypot(across / self.width, down / self.height) <= 1 / 2

    def moved(self, source: "Frame", target: "Frame") -> "Frame":
        """Return this frame, converted from a group's own coordinates, `source`, to its drawn area, `target`."""
        x = target.width / source.width if source.width else 1
        y = target.height / source.height if source.height else 1
        left, top = target.left + (self.left - source.left) * x, target.top + (self.top - source.top) * y
        return Frame(left, top, self.width * x, self.height * y)

    def turned(self, degrees: float) -> "Frame":
        """Return the frame rotated around its centre, by `degrees` rounded to a multiple of 90."""
        if not round(degrees / 90) % 2:
            return self
        shift = (self.width - self.height) / 2
        return Frame(self.left + shift, self.top - shift, self.height, self.width)


def around(frames: list[Frame]) -> Frame:
    """Return the smallest frame that holds all of these."""
    left, top = min(frame.left for frame in frames), min(frame.top for frame in frames)
    return Frame(left, top, max(frame.right for frame in frames) - left, max(frame.bottom for frame in frames) - top)


def in_reading_order(placed: list[tuple[Frame, T]], text_of: Callable[[T], str]) -> list[T]:
    """Return the shapes in the order in which a person reads them. `placed` has each shape with its frame.

    They are split at empty gaps into columns, or else into rows, and each part is ordered in the same way. Shapes that
    form a table are read row by row.
    """
    columns, rows = _bands(placed, 0), _bands(placed, 1)
    if len(columns) < 2:
        bands = _join_columns(rows)
    elif _is_table(rows, len(columns), text_of):
        bands = rows
    else:
        bands = columns
    if len(bands) > 1:
        return list(chain.from_iterable(in_reading_order(band, text_of) for band in bands))
    return [shape for _, shape in sorted(placed, key=lambda each: (each[0].top, each[0].left))]


def _bands(placed: list[tuple[Frame, T]], axis: int) -> list[list[tuple[Frame, T]]]:
    """Group the shapes into columns (axis 0) or rows (axis 1) that have empty gaps between them."""
    bands: list[list[tuple[Frame, T]]] = []
    edge = float("-inf")
    for frame, shape in sorted(placed, key=lambda each: each[0][axis]):
        start, size = frame[axis], frame[axis + 2]
        if not bands or start >= edge - size * _OVERLAP:
            bands.append([])
        bands[-1].append((frame, shape))
        edge = max(edge, start + size)
    return bands


def _join_columns(rows: list[list[tuple[Frame, T]]]) -> list[list[tuple[Frame, T]]]:
    """Merge adjacent rows that share columns, so that they are read column by column.

    This is needed when a full-width title covers the gap between the columns.
    """
    bands: list[list[tuple[Frame, T]]] = []
    for row in rows:
        count = len(_bands(bands[-1], 0)) if bands else 0
        if count > 1 and len(_bands(bands[-1] + row, 0)) == count:
            bands[-1] = bands[-1] + row
        else:
            bands.append(row)
    return bands


def _is_table(rows: list[list[tuple[Frame, T]]], columns: int, text_of: Callable[[T], str]) -> bool:
    """Return whether the boxes are labels beside their values, and not headings over their texts."""
    if len(rows) < 2 or any(len(row) != columns for row in rows):
        return False
    frames = [frame for frame, _ in chain(*rows)]
    has_even_heights = _are_even([frame.height for frame in frames])
    has_even_widths = _are_even([frame.width for frame in frames])
    if len(rows) > columns:
        return has_even_heights or not has_even_widths
    if columns > 2 or not has_even_heights:
        return False
    return not has_even_widths or all(_is_label_and_figure(row, text_of) for row in rows)


def _is_label_and_figure(row: list[tuple[Frame, T]], text_of: Callable[[T], str]) -> bool:
    label, figure = (text_of(shape) for _, shape in sorted(row, key=lambda each: each[0].left))
    return not any(map(str.isdigit, label)) and any(map(str.isdigit, figure))


def _are_even(sizes: list[float]) -> bool:
    return max(sizes) <= min(sizes) * _EVEN
