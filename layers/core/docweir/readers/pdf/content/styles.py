"""Read how each text object looks: its font, size, baseline and colour."""

import ctypes
import math
import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import raw

from docweir.model.blocks import Box
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.objects import Container, Matrix, PageObjects, Point

_BOLD_NAME = re.compile(r"(?i:bold|black|heavy|demi|-medi(?!um)|-bd|cm(?:ss)?bx|sfbx|cmb10|simhei)|Lin\w+T[BZ]")
_MONO_NAME = re.compile(r"(?i)courier|mono(?!type)|monl|consol|menlo|cm\w*tt|sftt|typewriter")
_FORCE_BOLD = 1 << 18  # a flag of the font descriptor
_FILLED_MODES = (raw.FPDF_TEXTRENDERMODE_FILL, raw.FPDF_TEXTRENDERMODE_FILL_CLIP)
_NARROWEST = 0.1  # the width of letters, as a share of their usual width
_UNCHANGED = Matrix()

Colour = tuple[int, int, int]
WHITE = (255, 255, 255)
PATTERN_GREY = (191, 191, 191)  # the colour that PDFium reports for any tiled pattern


class Font(NamedTuple):
    """What layout needs to know of a font."""

    name: str
    bold: bool
    mono: bool
    is_embedded: bool


@dataclass(slots=True, eq=False)
class Style:
    """The look of some text on one baseline. Text objects that look alike share one style."""

    font: Font
    size: float
    angle: int  # in degrees, anticlockwise
    origin: Point  # a point on the baseline, in the page's own space
    colour: Colour | None  # None if only a picture of the page can tell, as for transparent or outlined text
    is_invisible: bool
    bold: bool
    clip: Box | None
    layer: str
    is_squeezed: bool  # so narrow that nobody can read it
    is_stencil: bool  # it is not drawn, but what is drawn next shows only inside its letters
    has_shaped_clip: bool = False  # such as a circle, so that only a picture can tell what it shows
    baseline: float = 0  # from the top of the upright page


def read_styles(objects: PageObjects) -> dict[Address | None, Style]:
    """Return the style of each text object."""
    addresses, pointers, containers = objects.texts()
    a, b, c, d, e, f = bulk.structs("FPDFPageObj_GetMatrix", 6, pointers)
    # Text on one baseline has the same distance from the origin, whatever its direction.
    distances = f
    if any(b):
        distances = [(dx * y - dy * x) // 0.0001 for dx, dy, x, y in zip(a, b, e, f, strict=True)]
    modes = bulk.for_each("FPDFTextObj_GetTextRenderMode", pointers)
    looks: tuple[Sequence[Any], ...] = (
        list(filter(None, objects.fonts)),
        *bulk.floats("FPDFTextObj_GetFontSize", 1, pointers),
        *bulk.integers("FPDFPageObj_GetFillColor", 4, pointers),
        modes,
        bulk.for_each("FPDFPageObj_HasTransparency", pointers),
        objects.clips(pointers, containers),
        objects.layers(pointers, containers),
        containers,
    )
    fonts: dict[Address, Font] = {}
    known: dict[object, Style] = {}
    styles: list[Style] = []
    follows_clipping_text = False
    for start, stop in pairwise([*_changes(*looks, a, b, c, d, distances), len(pointers)]):
        font, *look = [values[start] for values in looks]
        key = font, *look, a[start], b[start], c[start], d[start], distances[start]
        if key not in known:
            if font not in fonts:
                fonts[font] = _read_font(font)
            matrix = Matrix(a[start], b[start], c[start], d[start], e[start], f[start])
            known[key] = _new_style(fonts[font], matrix, *look)
            known[key].has_shaped_clip = known[key].clip in objects.shaped_clips
        # PDFium does not say which objects are clipped to the letters of earlier text, so any later one may be.
        is_clipping = modes[start] >= raw.FPDF_TEXTRENDERMODE_FILL_CLIP
        if follows_clipping_text and not known[key].is_stencil:
            known[key].has_shaped_clip = True
        follows_clipping_text |= is_clipping
        styles += [known[key]] * (stop - start)
    return dict(zip(addresses, styles, strict=True))


def _changes(*columns: Sequence[Any]) -> list[int]:
    """Return 0 and each index at which any of these parallel sequences changes its value."""
    indexes = set()
    for values in filter(None, columns):
        indexes.add(0)
        if not _is_uniform(values):
            indexes.update(start for start, _ in bulk.equal_spans(values))
    return sorted(indexes)


def _is_uniform(values: Sequence[Any]) -> bool:
    if isinstance(values, array):  # its bytes are much faster to compare than its numbers
        return values.tobytes() == values[:1].tobytes() * len(values)
    return values.count(values[0]) == len(values)


def _new_style(
    font: Font,
    matrix: Matrix,
    font_size: float,
    red: int,
    green: int,
    blue: int,
    alpha: int,
    mode: int,
    is_transparent: int,
    clip: Box | None,
    layer: str,
    container: Container,
) -> Style:
    """Work out how text looks on the page from what PDFium reports of its object."""
    a, b, c, d, e, f = matrix.then(container.matrix) if container.matrix != _UNCHANGED else matrix
    if font_size < 0:
        a, b = -a, -b
    # Many files set every font at size 1 and scale it with the matrix.
    size = abs(font_size * (a * d - b * c)) / (math.hypot(a, b) or 1)
    angle = round(math.degrees(math.atan2(b, a)) / 15) * 15 % 360
    is_faux_bold = mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    is_filled = mode in _FILLED_MODES or (is_faux_bold and max(red, green, blue) < 128)
    is_opaque = alpha == 255 and not is_transparent and not container.is_transparent
    is_plain = is_filled and is_opaque and (red, green, blue) != PATTERN_GREY
    colour = (red, green, blue) if is_plain else None
    is_bold = font.bold or is_faux_bold
    is_squeezed = math.hypot(a, b) < _NARROWEST * math.hypot(c, d)
    is_stencil = mode == raw.FPDF_TEXTRENDERMODE_CLIP
    is_invisible = is_stencil or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return Style(font, size, angle, (e, f), colour, is_invisible, is_bold, clip, layer, is_squeezed, is_stencil)


def _read_font(address: Address) -> Font:
    font = ctypes.cast(address, raw.FPDF_FONT)
    buffer = ctypes.create_string_buffer(200)
    raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
    name = buffer.value.decode("latin-1")
    bold = bool(_BOLD_NAME.search(name) or max(raw.FPDFFont_GetFlags(font), 0) & _FORCE_BOLD)
    return Font(name, bold, bool(_MONO_NAME.search(name)), raw.FPDFFont_GetIsEmbedded(font) != 0)
