"""Find the shapes and the pictures that hide cells in an XLS. Codes are those of [MS-XLS] and [MS-ODRAW]."""

import struct
from collections.abc import Iterator

from docweir.readers.office import binary
from docweir.readers.office.binary import Record, number
from docweir.readers.office.colours import NO_COLOUR, OPAQUE, WHITE, is_known
from docweir.readers.office.picture_fills import picture_fill
from docweir.readers.office.sheets.sheet import Cover

_DRAWING_DEFAULTS, _DRAWING, _ANCHOR = 0xF000, 0xF002, 0xF010
_ROTATION, _FILL_KIND, _FILL_OPACITY = 0x004, 0x180, 0x182
_OBJECT_DATA = 0xF011
_RECTANGLE, _TEXT_BOX, _PICTURE, _OFFICE_ART = 0x02, 0x06, 0x08, 0x1E  # among the kinds of object. A note is none
_LABEL_LENGTH = 10  # characters, as in "[REDACTED]"


def covers_in(drawing: bytes, objects: list[bytes], shared: bytes) -> Iterator[Cover]:
    """Yield the place of each opaque rectangle or picture in a sheet's `drawing` records.

    `objects` has each shape's kind and the length of its text, and `shared` has the workbook's pictures.
    """
    store = Record(0, 0, memoryview(shared)).child(_DRAWING_DEFAULTS, binary.PICTURE_LIST)
    shapes = _shapes(Record(0, 0, memoryview(drawing)).child(_DRAWING, binary.GROUP))
    for shape, description in zip(shapes, objects, strict=False):
        anchor = shape.child(_ANCHOR).body  # a member of a group has none
        fill = _opaque_fill(shape, number(description[:2]), store) if len(anchor) == 18 else NO_COLOUR
        if fill:
            left, left_part, top, top_part, right, right_part, bottom, bottom_part = struct.unpack("<2x8H", anchor)
            is_blank = is_known(fill) and number(description[2:4]) <= _LABEL_LENGTH
            rows = 1 + top + top_part / 256, 1 + bottom + bottom_part / 256
            columns = 1 + left + left_part / 1024, 1 + right + right_part / 1024
            yield Cover(rows[0], columns[0], rows[1], columns[1], is_blank)


def _shapes(group: Record) -> Iterator[Record]:
    """Yield the shapes that an object describes."""
    for member in group.children(binary.GROUP, binary.SHAPE):
        if member.kind == binary.GROUP:
            yield from _shapes(member)
        elif member.children(_OBJECT_DATA):
            yield member


def _opaque_fill(shape: Record, kind: int, store: Record) -> str:
    """Return the fill of an upright rectangle or picture that nothing shows through, or else NO_COLOUR."""
    options = binary.shape_options(shape)
    if binary.is_hidden(options) or options.get(_ROTATION):
        return NO_COLOUR
    if kind == _PICTURE:
        return picture_fill(binary.stored_picture(store, options))
    is_drawn = kind in (_RECTANGLE, _TEXT_BOX, _OFFICE_ART)
    is_rectangle = shape.child(binary.SHAPE_HEADER).instance in binary.RECTANGLES
    is_clear = binary.has_no_fill(options) or options.get(_FILL_KIND) or options.get(_FILL_OPACITY, OPAQUE) < OPAQUE
    return WHITE if is_drawn and is_rectangle and not is_clear else NO_COLOUR  # any solid colour hides as much
