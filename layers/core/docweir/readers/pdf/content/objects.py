"""List a page's objects in the order in which they are painted, with the clips and layers that apply to them."""

import ctypes
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat
from operator import attrgetter, not_
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address, Pointer

Point = tuple[float, float]


class Matrix(NamedTuple):
    """A PDF transformation matrix."""

    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0

    def then(self, outer: "Matrix") -> "Matrix":
        a, b, c, d, e, f = self
        p, q, r, s, _, _ = outer
        return Matrix(a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, *outer.point(e, f))

    def point(self, x: float, y: float) -> Point:
        a, b, c, d, e, f = self
        return a * x + c * y + e, b * x + d * y + f

    def points(self, points: list[Point]) -> list[Point]:
        a, b, c, d, e, f = self
        return [(a * x + c * y + e, b * x + d * y + f) for x, y in points]

    def box(self, box: Box) -> Box:
        """Return the bounds of a transformed box, with the smaller coordinates first."""
        a, b, c, d, e, f = self
        x0, y0, x1, y1 = box
        if b or c:
            return box_around([self.point(x0, y0), self.point(x0, y1), self.point(x1, y0), self.point(x1, y1)])
        x0, x1, y0, y1 = a * x0 + e, a * x1 + e, d * y0 + f, d * y1 + f
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


@dataclass(slots=True, eq=False)
class Container:
    """The page itself, or a form XObject on it."""

    matrix: Matrix = field(default_factory=Matrix)  # to the page's space
    clip: Box | None = None  # in the page's space
    layer: str = ""  # names the optional content that it may belong to
    is_transparent: bool = False


class PageObjects:
    """Every text, path, image and shading object of a page. The four lists run in parallel."""

    def __init__(self, page: pypdfium2.PdfPage, may_have_layers: bool) -> None:
        self.addresses: list[Address] = []
        self.pointers: list[Pointer] = []
        self.fonts: list[Address | None] = []  # only a text object has one
        self.containers: list[Container] = []
        self.kinds: dict[int, int] = {}  # of the objects that are no text, by their index in those lists
        self.shaped_clips: set[Box] = set()  # the boxes of the clips that are no rectangles, and so show less
        self._may_have_layers = may_have_layers
        self._clip_boxes: dict[tuple[Address, Container], Box | None] = {}
        self._layer_names: dict[Address, str] = {}
        count = raw.FPDFPage_CountObjects(page)
        self._add(bulk.for_each_index("FPDFPage_GetObject", bulk.address_of(page.raw), range(count)), Container())

    @cached_property
    def paint_order(self) -> dict[Address, int]:
        return dict(zip(self.addresses, range(len(self.addresses)), strict=True))

    def texts(self) -> tuple[list[Address], list[Pointer], list[Container]]:
        """Return the text objects alone."""
        addresses = list(compress(self.addresses, self.fonts))
        return addresses, list(compress(self.pointers, self.fonts)), list(compress(self.containers, self.fonts))

    def clips(self, objects: list[Pointer], containers: list[Container]) -> list[Box | None]:
        """Return the box that each object is clipped to, in the page's coordinates, or None if it is not clipped."""
        paths = bulk.for_each("FPDFPageObj_GetClipPath", objects)
        counts = bulk.for_each("FPDFClipPath_CountPaths", bulk.pointers(paths))
        clips = list(map(attrgetter("clip"), containers))
        for start, stop in bulk.equal_spans(counts):
            if counts[start] > 0:
                clips[start:stop] = map(self._clip_box, paths[start:stop], counts[start:stop], containers[start:stop])
        return clips

    def layers(self, objects: list[Pointer], containers: list[Container]) -> list[str]:
        """Return a name for the optional content that each object may belong to, or ""."""
        if not self._may_have_layers:
            return [""] * len(objects)
        counts = bulk.for_each("FPDFPageObj_CountMarks", objects)
        return [
            container.layer + self._marked_layers(pointer, count) if count > 0 else container.layer
            for pointer, count, container in zip(objects, counts, containers, strict=True)
        ]

    @property
    def has_layers(self) -> bool:
        """Whether any of the objects that were asked about may be optional content."""
        return any(self._layer_names.values()) or any(container.layer for container in set(self.containers))

    def _add(self, addresses: list[Address], container: Container) -> None:
        pointers = bulk.pointers(addresses)
        # Most objects are text, and their fonts are needed anyway. So only the others are asked for their kind.
        fonts = bulk.for_each("FPDFTextObj_GetFont", pointers)
        others = list(compress(range(len(fonts)), map(not_, fonts)))
        kinds = bulk.for_each("FPDFPageObj_GetType", [pointers[index] for index in others])

        def take(start: int, stop: int) -> None:
            self.addresses += addresses[start:stop]
            self.pointers += pointers[start:stop]
            self.fonts += fonts[start:stop]
            self.containers += [container] * (stop - start)

        start = 0
        for index, kind in zip(others, kinds, strict=True):
            if kind == raw.FPDF_PAGEOBJ_FORM:
                take(start, index)
                self._add_form(addresses[index], container)
                start = index + 1
            else:
                self.kinds[len(self.addresses) + index - start] = kind
        take(start, len(addresses))

    def _add_form(self, form: Address, outer: Container) -> None:
        [clip] = self.clips(bulk.pointers([form]), [outer])
        is_transparent = outer.is_transparent or bool(bulk.untyped("FPDFPageObj_HasTransparency")(form))
        # PDFium does not say whether a form belongs to a layer, so each form counts as a layer of its own.
        layer = f"form {form}" if self._may_have_layers else ""
        container = Container(matrices(bulk.pointers([form]))[0].then(outer.matrix), clip, layer, is_transparent)
        count = bulk.untyped("FPDFFormObj_CountObjects")(form)
        self._add(bulk.for_each_index("FPDFFormObj_GetObject", form, range(count)), container)

    def _clip_box(self, clip: Address, path_count: int, container: Container) -> Box | None:
        get_segment = bulk.untyped("FPDFClipPath_GetPathSegment")
        key = get_segment(clip, path_count - 1, 0), container  # objects under one clip share its segments
        if key not in self._clip_boxes:
            box = container.clip
            is_shaped = box in self.shaped_clips
            for path in range(path_count):
                count = bulk.untyped("FPDFClipPath_CountPathSegments")(clip, path)
                segments = bulk.for_each_index("FPDFClipPath_GetPathSegment", clip, repeat(path), range(count))
                points = segment_points(bulk.pointers(segments))
                if points:
                    box = intersection(container.matrix.box(box_around(points)), box)
                    is_shaped = is_shaped or not is_upright_rectangle(container.matrix.points(points))
            if box and is_shaped:
                self.shaped_clips.add(box)
            self._clip_boxes[key] = box
        return self._clip_boxes[key]

    def _marked_layers(self, pointer: Pointer, count: int) -> str:
        names = ""
        for index in range(count):
            mark = bulk.untyped("FPDFPageObj_GetMark")(pointer, index)
            if mark not in self._layer_names:
                self._layer_names[mark] = _layer_name(mark)
            names += self._layer_names[mark]
        return names


def is_upright_rectangle(points: list[Point]) -> bool:
    """Check for the four corners of a rectangle that is not turned. The first may be repeated at the end."""
    if len(points) != 4 and (len(points) != 5 or points[0] != points[4]):
        return False
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = points[:4]
    starts_across = abs(y0 - y1) + abs(x1 - x2) + abs(y2 - y3) + abs(x3 - x0) < 0.1
    return starts_across or abs(x0 - x1) + abs(y1 - y2) + abs(x2 - x3) + abs(y3 - y0) < 0.1


def _layer_name(address: Address) -> str:
    """Return a name for a mark of optional content, or "" for any other mark."""
    mark = ctypes.cast(address, raw.FPDF_PAGEOBJECTMARK)
    buffer = (raw.FPDF_WCHAR * 200)()
    length = ctypes.c_ulong()
    raw.FPDFPageObjMark_GetName(mark, buffer, ctypes.sizeof(buffer), length)
    if buffer[:3] != [ord("O"), ord("C"), 0]:
        return ""
    has_name = raw.FPDFPageObjMark_GetParamStringValue(mark, b"Name", buffer, ctypes.sizeof(buffer), length)
    return f"layer {bytes(buffer)[: length.value].hex() if has_name else address}"


def matrices(objects: list[Pointer]) -> list[Matrix]:
    """Return each object's matrix."""
    return list(map(Matrix, *bulk.structs("FPDFPageObj_GetMatrix", 6, objects)))


def boxes_of(addresses: list[Address]) -> list[Box]:
    """Return each object's bounds, in the space of its container."""
    return list(zip(*bulk.floats("FPDFPageObj_GetBounds", 4, bulk.pointers(addresses)), strict=True))


def fill_colours(objects: list[Pointer]) -> list[tuple[int, int, int, int]]:
    """Return each object's red, green, blue and alpha. All are 0 if PDFium knows no colour."""
    return list(zip(*bulk.integers("FPDFPageObj_GetFillColor", 4, objects), strict=True))


def segment_points(segments: list[Pointer]) -> list[Point]:
    """Return the point at which each segment of a path ends."""
    return list(zip(*bulk.floats("FPDFPathSegment_GetPoint", 2, segments), strict=True))


def box_around(points: list[Point]) -> Box:
    """Return the smallest box that holds these points."""
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def intersection(box: Box, other: Box | None) -> Box:
    """Return what two boxes share. If that is nothing, the result has a negative width or height."""
    if other is None:
        return box
    return max(box[0], other[0]), max(box[1], other[1]), min(box[2], other[2]), min(box[3], other[3])
