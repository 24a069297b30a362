"""Open the parts that Office 97 files share: the container of streams, and the records of shapes.

Offsets and codes are those of Microsoft's [MS-ODRAW].
"""

import importlib
import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from docweir.readers import limits

GROUP, SHAPE = 0xF003, 0xF004
SHAPE_HEADER = 0xF00A
IS_BACKGROUND = 0x400  # among a shape's flags
RECTANGLES = (1, 2, 202)  # among the kinds of shape: a rectangle, a rounded one, and a text box
PICTURE_LIST, _PICTURE_ENTRY = 0xF001, 0xF007
PICTURE, _TRANSPARENT_COLOUR = 0x104, 0x107  # among a shape's properties
WORD_ART, _CROPPING = 0xC0, range(0x100, 0x104)  # and so are these
_HAS_LONG_VALUE = 0x8000  # in the id of a property whose value follows the table
_METAFILES, _METAFILE_HEADER = (0xF01A, 0xF01B), 34  # among the kinds of picture, and the bytes before their data
_HEADER = struct.Struct("<HHI")  # of a record: its version and instance, its kind and its size
_MAX_METAFILE_BYTES = 20_000_000
_OPTIONS = (0xF00B, 0xF122)
_VISIBILITY, _IS_HIDDEN = 0x3BF, 0x20002  # the hidden bit, and the bit that says that it is set
_FILL_SWITCHES, _IS_FILLED, _IS_FILL_SET = 0x1BF, 0x10, 0x100000


class Streams:
    """The streams of one file. Their names are compared without regard to case, as Office does."""

    def __init__(self, data: bytes) -> None:
        olefile: Any = importlib.import_module("olefile")  # it has no types, and newer files do not need it
        self._container = olefile.OleFileIO(io.BytesIO(data))

    def __contains__(self, name: str) -> bool:
        return bool(self._container.exists(name))

    def read(self, name: str) -> bytes:
        data: bytes = self._container.openstream(name).read()
        if len(data) < self._container.get_size(name):
            raise limits.damaged()
        return data


class Record:
    """One record of an Office 97 file. The body of a container holds further records, which are parsed once."""

    __slots__ = ("_inner", "body", "instance", "kind")

    def __init__(self, kind: int, instance: int, body: memoryview) -> None:
        self.kind = kind
        self.instance = instance
        self.body = body
        self._inner: list[Record] | None = None

    def children(self, *kinds: int) -> list["Record"]:
        return [record for record in self._records() if record.kind in kinds]

    def child(self, *path: int) -> "Record":
        """Return the first descendant along a path of record kinds, or a record with an empty body if there is none."""
        found = self
        for kind in path:
            for record in found._records():
                if record.kind == kind:
                    found = record
                    break
            else:
                return _MISSING
        return found

    def _records(self) -> list["Record"]:
        if self._inner is None:
            self._inner = list(records(self.body))
        return self._inner


_MISSING = Record(0, 0, memoryview(b""))


def record_at(data: memoryview, at: int) -> Record:
    version, kind, size = _HEADER.unpack_from(data, at)
    start = at + _HEADER.size
    return Record(kind, version >> 4, data[start : start + size])


def records(data: memoryview) -> Iterator[Record]:
    end, last_start = 0, len(data) - _HEADER.size
    while end <= last_start:
        version, kind, size = _HEADER.unpack_from(data, end)
        start = end + _HEADER.size
        end = start + size
        yield Record(kind, version >> 4, data[start:end])


def shape_options(shape: Record) -> dict[int, int]:
    """Return a shape's properties, by their ids."""
    options: dict[int, int] = {}
    for table in shape.children(*_OPTIONS):
        for code, setting in struct.iter_unpack("<HI", table.body[: 6 * table.instance]):
            options[code & 0x3FFF] = options.get(code & 0x3FFF, 0) | setting
    return options


def word_art(shape: Record) -> str:
    """Return the words of a WordArt shape, such as a watermark, or "" for any other shape."""
    table = shape.child(_OPTIONS[0])
    at = 6 * table.instance
    for code, size in struct.iter_unpack("<HI", table.body[:at]):
        if code & _HAS_LONG_VALUE:
            if code & 0x3FFF == WORD_ART:
                return utf16(table.body[at : at + size]).partition("\0")[0]
            at += size
    return ""


def stored_picture(store: Record, options: dict[int, int], delayed: bytes = b"") -> bytes:
    """Return the bytes of a shape's picture, or b"" if it has none or has a transparent colour.

    `store` is the file's list of pictures, and `delayed` is the stream that its entries may point to.
    """
    if _TRANSPARENT_COLOUR in options:
        return b""
    _, data = _picture(store, options.get(PICTURE, 0), delayed)
    return bytes(data[1:])  # after a tag


def stored_metafile(store: Record, options: dict[int, int], delayed: bytes = b"") -> bytes:
    """Return a shape's picture if it is a metafile, or else b"". A cropped one gives b"", as it has unseen words."""
    kind, data = _picture(store, options.get(PICTURE, 0), delayed)
    if kind not in _METAFILES or any(map(options.get, _CROPPING)):
        return b""
    try:
        return zlib.decompressobj().decompress(data[_METAFILE_HEADER:], _MAX_METAFILE_BYTES)
    except zlib.error:
        return b""


def _picture(store: Record, index: int, delayed: bytes) -> tuple[int, memoryview]:
    """Return the kind and the data of a picture. `index` counts from 1."""
    entries = store.children(_PICTURE_ENTRY)
    if not 0 < index <= len(entries):
        return _MISSING.kind, _MISSING.body
    entry = entries[index - 1].body
    inside = entry[36 + number(entry[33:34]) :]  # after its name
    picture = next(records(inside or memoryview(delayed)[number(entry[28:32]) :]), _MISSING)
    return picture.kind, picture.body[32 if picture.instance & 1 else 16 :]  # after one or two ids


def is_hidden(options: dict[int, int]) -> bool:
    return options.get(_VISIBILITY, 0) & _IS_HIDDEN == _IS_HIDDEN


def has_no_fill(options: dict[int, int]) -> bool:
    """Return whether a shape says that it is not filled."""
    return options.get(_FILL_SWITCHES, 0) & (_IS_FILLED | _IS_FILL_SET) == _IS_FILL_SET


def number(data: bytes | memoryview, is_signed: bool = False) -> int:
    return int.from_bytes(data, "little", signed=is_signed)


def utf16(data: bytes | memoryview) -> str:
    return bytes(data).decode("utf-16-le", "replace")
