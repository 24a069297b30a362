"""Read the records of an XLSB, and the values that many of them hold. Codes are those of [MS-XLSB]."""

import io
import struct
from collections.abc import Iterator

from docweir.readers.office.binary import number, utf16
from docweir.readers.office.colours import NO_COLOUR, from_rgb
from docweir.readers.office.package import Package
from docweir.readers.office.sheets.palette import Palette, tinted
from docweir.readers.office.sheets.sheet import Area

_NULL = 0xFFFFFFFF
_INDEXED, _RGB, _THEMED = 1, 2, 3  # the kinds of colour. Any other is automatic
_FULL_TINT = 32767


def records(package: Package, part: str) -> Iterator[tuple[int, bytes]]:
    """Yield each record's kind and body. Both its kind and its size are stored in groups of seven bits."""
    with package.open(part) as packed:
        data = packed.read()
    at = 0
    while at < len(data):
        header = [0, 0]
        for index in (0, 1):
            for shift in (0, 7, 14, 21):
                header[index] |= (data[at] & 0x7F) << shift
                at += 1
                if data[at - 1] < 0x80:
                    break
        kind, size = header
        yield kind, data[at : at + size]
        at += size


def read_string(stored: io.BytesIO) -> str:
    length = number(stored.read(4))
    return "" if length == _NULL else utf16(stored.read(2 * length))


def read_area(stored: bytes) -> Area:
    top, bottom, left, right = struct.unpack_from("<4I", stored)
    return Area(top + 1, left + 1, bottom + 1, right + 1)


def read_colour(stored: bytes, palette: Palette) -> str:
    flags, index, tint, red, green, blue = struct.unpack_from("<BBh3B", stored)
    kind, has_rgb = flags >> 1, flags & 1
    if kind == _THEMED:
        return tinted(palette.themed(index), tint / _FULL_TINT)
    if kind == _INDEXED and not has_rgb:
        return tinted(palette.indexed(index), tint / _FULL_TINT)
    if kind in (_INDEXED, _RGB):
        return tinted(from_rgb(red, green, blue), tint / _FULL_TINT)
    return NO_COLOUR
