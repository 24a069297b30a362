"""Read a page's straight strokes, shapes and pictures."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import NamedTuple

from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address, Pointer
from docweir.readers.pdf.content.objects import (
    Container,
    Matrix,
    PageObjects,
    Point,
    box_around,
    boxes_of,
    fill_colours,
    intersection,
    is_upright_rectangle,
    matrices,
    segment_points,
)
from docweir.readers.pdf.content.styles import PATTERN_GREY, Colour
from docweir.readers.pdf.geometry import Rule

_THICKEST_RULE = 3.2  # points
_MOST_SEGMENTS = 4000  # a longer path is a drawing, and its points are not read
_DRAWN_KINDS = {raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING}
_MOVE, _LINE, _CURVE = raw.FPDF_SEGMENT_MOVETO, raw.FPDF_SEGMENT_LINETO, raw.FPDF_SEGMENT_BEZIERTO
_PEN_STROKES = ([_MOVE, _LINE], [_MOVE, _LINE] * 2, [_MOVE, _CURVE, _CURVE, _CURVE])  # a curve has three points
_LEVEL = 0.6  # points by which the ends of a horizontal or vertical stroke may differ


@dataclass(slots=True, eq=False)
class Shape:
    """A path, a picture or a shading that is thicker than a line."""

    box: Box
    order: int  # a shape is painted over the objects with a lower order
    colour: Colour | None = None  # of an opaque fill
    is_picture: bool = False
    is_filled: bool = True  # or stroked so thickly that it can hide text
    is_solid: bool = False  # it is certain to fill its whole box with its colour
    is_one_piece: bool = False  # a path of one outline
    has_curves: bool = False
    is_slash: bool = False  # it is nothing but one slanted or curved line, or a cross of two
    slopes: int = 0  # how many of its strokes are neither horizontal nor vertical


@dataclass(slots=True)
class Graphics:
    """Everything on a page that is not text."""

    across: list[Rule] = field(default_factory=list)  # horizontal strokes, as they are drawn
    down: list[Rule] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)  # in the order of painting
    thin: list[tuple[Box, int]] = field(default_factory=list)  # each object that is one line, with its order

    def hides(self, stroke: Rule, x: float) -> bool:
        """Check whether a box is painted over a horizontal stroke at this place, as behind a title that sits on it."""
        orders = [order for box, order in self.thin if box[1] <= stroke.at <= box[3] and box[0] <= x <= box[2]]
        last = max(orders, default=math.inf)
        covers = [shape for shape in self.shapes if shape.is_solid and shape.order > last]
        return any(each.box[0] < x < each.box[2] and each.box[1] < stroke.at < each.box[3] for each in covers)

    @property
    def areas(self) -> list[Shape]:
        """All that may hide text or lie behind it, in the order of painting."""
        return sorted(self.shapes + _hatchings(self.thin), key=attrgetter("order"))

    def add_stroke(self, box: Box) -> None:
        left, top, right, bottom = box
        if right - left > bottom - top:
            self.across.append(Rule((top + bottom) / 2, left, right))
        else:
            self.down.append(Rule((left + right) / 2, top, bottom))


class _Paint(NamedTuple):
    """How a path is painted."""

    fill_mode: int
    is_stroked: int
    stroke_width: float
    fill: tuple[int, int, int, int]
    has_transparency: int
    matrix: Matrix


class _Outline(NamedTuple):
    """The segments of a path: the kind of each, and the point at which it ends. Empty for a very long path."""

    kinds: list[int]
    points: list[Point]


def _read_outlines(addresses: list[Address]) -> Iterator[_Outline]:
    """Yield the outline of each object. They are read together, because one long batch of calls is the fastest."""
    counts = bulk.for_each("FPDFPath_CountSegments", bulk.pointers(addresses))
    counts = [count if 0 < count <= _MOST_SEGMENTS else 0 for count in counts]
    segments = []
    for address, count in zip(addresses, counts, strict=True):
        segments += bulk.pointers(bulk.for_each_index("FPDFPath_GetPathSegment", address, range(count)))
    kinds = bulk.for_each("FPDFPathSegment_GetType", segments)
    points = segment_points(segments)
    for start, stop in pairwise(accumulate(counts, initial=0)):
        yield _Outline(kinds[start:stop], points[start:stop])


def _read_paints(objects: list[Pointer]) -> list[_Paint]:
    fill_modes, stroke_modes = bulk.integers("FPDFPath_GetDrawMode", 2, objects)
    [widths] = bulk.floats("FPDFPageObj_GetStrokeWidth", 1, objects)
    transparencies = bulk.for_each("FPDFPageObj_HasTransparency", objects)
    return list(map(_Paint, fill_modes, stroke_modes, widths, fill_colours(objects), transparencies, matrices(objects)))


def read_graphics(objects: PageObjects, to_upright: Matrix) -> Graphics:
    """Return a page's paths and pictures, as thin lines and shapes, each cut to the part that its clip shows.

    `to_upright` converts PDF coordinates to those of the upright page.
    """
    graphics = Graphics()
    orders = [order for order, kind in objects.kinds.items() if kind in _DRAWN_KINDS]
    if not orders:
        return graphics
    addresses = [objects.addresses[order] for order in orders]
    containers = [objects.containers[order] for order in orders]
    pointers = bulk.pointers(addresses)
    paints = _read_paints(pointers)
    to_page = {container: container.matrix.then(to_upright) for container in set(containers)}
    layers = objects.layers(pointers, containers)
    clips = objects.clips(pointers, containers)
    for order, container, own_box, clip, layer, paint, outline in zip(
        orders, containers, boxes_of(addresses), clips, layers, paints, _read_outlines(addresses), strict=True
    ):
        whole_box = to_page[container].box(own_box)
        box = intersection(whole_box, clip and to_upright.box(clip))
        width, height = box[2] - box[0], box[3] - box[1]
        if width < 0 or height < 0:
            continue
        if min(width, height) <= _THICKEST_RULE and max(width, height) > 1.5 * min(width, height):
            graphics.add_stroke(box)
            graphics.thin.append((box, order))
            continue
        shape = Shape(box, order)
        kind = objects.kinds[order]
        if kind == raw.FPDF_PAGEOBJ_PATH:
            _read_path(outline, paint, container, to_page[container], shape, graphics)
            shape.is_solid = shape.is_solid and not layer and box == whole_box
        shape.is_picture = kind == raw.FPDF_PAGEOBJ_IMAGE
        graphics.shapes.append(shape)
    return graphics


def _hatchings(lines: list[tuple[Box, int]]) -> list[Shape]:
    """Return the areas that thin lines fill side by side. `lines` has the box and the order of each.

    A printer driver may cut a box or a picture into such strips.
    """
    groups: list[list[tuple[Box, int]]] = []
    for box, order in lines:
        if not groups or not _lies_along(box, groups[-1][-1][0]):
            groups.append([])
        groups[-1].append((box, order))
    areas = []
    for group in groups:
        (first, _), (last, order) = group[0], group[-1]
        if len(group) > 2:  # and not a double line
            areas.append(Shape(box_around([first[:2], first[2:], last[:2], last[2:]]), order))
    return areas


def _lies_along(line: Box, other: Box) -> bool:
    """Check whether two lines touch along their whole length."""
    left, top, right, bottom = line
    if right - left > bottom - top:
        return abs(left - other[0]) + abs(right - other[2]) < 2 and other[1] < bottom + 0.3 and top < other[3] + 0.3
    return abs(top - other[1]) + abs(bottom - other[3]) < 2 and other[0] < right + 0.3 and left < other[2] + 0.3


def _read_path(
    outline: _Outline, paint: _Paint, container: Container, to_page: Matrix, shape: Shape, graphics: Graphics
) -> None:
    """Set the fields of `shape`, such as its colour, from a path. Add the path's straight lines to `graphics`."""
    fill_mode, is_stroked, stroke_width, fill, has_transparency, own_matrix = paint
    matrix = own_matrix.then(to_page)
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) ** 0.5
    is_thick = bool(is_stroked) and stroke_width * scale > _THICKEST_RULE
    shape.is_filled = bool(fill_mode) or is_thick
    is_transparent = container.is_transparent or fill[3] < 255 or has_transparency
    if fill_mode and not is_thick and not is_transparent and fill[:3] != PATTERN_GREY:
        shape.colour = fill[:3]
    kinds, count = outline.kinds, len(outline.kinds)
    if not count:
        shape.has_curves = True
        return
    shape.is_one_piece = kinds.count(_MOVE) == 1
    shape.has_curves = _CURVE in kinds
    points = matrix.points(outline.points)
    if shape.colour and not is_stroked and not shape.has_curves and is_upright_rectangle(points):
        shape.is_solid = True  # most shapes are such boxes, and need no more checks
        return
    sides = _straight_sides(points, kinds)
    shape.slopes = kinds.count(_LINE) - len(sides) if is_stroked else 0
    is_pen_stroke = bool(is_stroked) and not is_thick and not fill_mode and kinds in _PEN_STROKES
    is_slanted = shape.has_curves or shape.slopes == kinds.count(_LINE)
    shape.is_slash = (is_pen_stroke and is_slanted) or (not shape.has_curves and _is_thin_rectangle(points))
    shape.is_solid = shape.colour is not None and count <= 5 and len(sides) >= max(3, count - 1)
    if not is_stroked and (shape.is_solid or shape.has_curves):
        return
    for stroke in sides if is_stroked else _thin_fills(sides):
        left, top, right, bottom = shown = intersection(stroke, shape.box)
        if left <= right and top <= bottom:
            graphics.add_stroke(shown)


def _is_thin_rectangle(points: list[Point]) -> bool:
    """Check for a rectangle, turned in any way, that is as thin as a line."""
    if len(points) not in (4, 5):
        return False
    first, second, third, fourth = points[:4]
    is_rectangle = abs(math.dist(first, third) - math.dist(second, fourth)) < _LEVEL
    short, long = sorted((math.dist(first, second), math.dist(second, third)))
    return is_rectangle and short < _THICKEST_RULE and long > 3 * short


def _straight_sides(points: list[Point], kinds: list[int]) -> list[Box]:
    """Return the horizontal and vertical segments of a path."""
    sides = []
    for ((x0, y0), (x1, y1)), kind in zip(pairwise(points), kinds[1:], strict=True):
        if kind == _LINE and (abs(y1 - y0) < _LEVEL) != (abs(x1 - x0) < _LEVEL):
            left, right = (x0, x1) if x0 < x1 else (x1, x0)
            top, bottom = (y0, y1) if y0 < y1 else (y1, y0)
            sides.append((left, top, right, bottom))
    return sides


def _thin_fills(sides: list[Box]) -> list[Box]:
    """Return the lines that a filled path draws: pairs of sides close to each other.

    A shaded area's edge is no line.
    """
    rows = sorted(Rule(top, left, right) for left, top, right, bottom in sides if right - left > bottom - top)
    columns = sorted(Rule(left, top, bottom) for left, top, right, bottom in sides if right - left < bottom - top)
    across = [(start, at, end, at) for at, start, end in _close_pairs(rows)]
    return across + [(at, start, at, end) for at, start, end in _close_pairs(columns)]


def _close_pairs(sides: list[Rule]) -> list[Rule]:
    levels = [side.at for side in sides]
    found = []
    for at, start, end in sides:
        for _, other_start, other_end in sides[bisect(levels, at + 0.05) : bisect(levels, at + _THICKEST_RULE)]:
            if other_start < end and start < other_end:
                found.append(Rule(at, max(start, other_start), min(end, other_end)))
    return found


def joined_rules(strokes: Iterable[Rule]) -> list[Rule]:
    """Merge strokes into whole lines: dashes, a double line, or a line that is drawn cell by cell.

    Very short lines are dropped.
    """
    levels: list[tuple[float, list[tuple[float, float]]]] = []
    for at, start, end in sorted(strokes):
        if not levels or at - levels[-1][0] > _THICKEST_RULE:
            levels.append((at, []))
        levels[-1][1].append((start, end))
    rules = []
    for at, spans in levels:
        low, high = min(spans)
        for start, end in sorted(spans):
            if start > high + 2:
                rules.append(Rule(at, low, high))
                low = start
            high = max(high, end)
        rules.append(Rule(at, low, high))
    return [rule for rule in rules if rule.end - rule.start > 5]
