"""Collect the records of an XLS that xlrd skips or cannot always read. Codes are those of [MS-XLS]."""

import io
import struct
from collections import defaultdict
from dataclasses import dataclass, field

from docweir.readers.office.binary import number
from docweir.readers.office.sheets.formulas import LINK_CALL, xls_text
from docweir.readers.office.sheets.xls_rules import RULE_RECORDS

HEADER, FOOTER, NOTE, IS_FILTERED, FILTER, BACKGROUND = 0x0014, 0x0015, 0x001C, 0x009B, 0x009E, 0x00E9
FORMULA, PICTURES, SHAPES, MORE_MARGINS = 0x0006, 0x00EB, 0x00EC, 0x089C
_START, _END, _NAME, _OBJECT, _OBJECT_TEXT, _CONTINUED = 0x0809, 0x000A, 0x0018, 0x005D, 0x01B6, 0x003C
_KEPT = (HEADER, FOOTER, MORE_MARGINS, IS_FILTERED, FILTER, BACKGROUND)
_WORKSHEET = 0x10
_EXCEL_97 = 0x0600  # older files store their drawings and notes in another way
_FILTER_NAME = b"\0\x0d"  # the built-in name of a filter's range
_EMPTY_RESULT = b"\3\0\0\0\0\0\xff\xff"
_UNKNOWN_KIND = b"\xff\xff"
_PICTURE_SOURCE, _OLD_TICK, _TICK = 0x09, 0x0A, 0x12  # among the parts of an object's record
_RUN = struct.Struct("<HH4x")


@dataclass
class Drawn:
    """A shape, a picture, a chart or a note, with its text."""

    kind: int
    id: int
    is_ticked: bool = False
    is_embedded: bool = False  # another program's object, which shows as a picture
    text: str = ""
    fonts: list[tuple[int, int]] = field(default_factory=list)  # where in the text each font starts
    length: int = 0  # of the whole text, which may take several records
    font_count: int = 0

    @property
    def is_whole(self) -> bool:
        return len(self.text) >= self.length and len(self.fonts) >= self.font_count

    def add(self, body: bytes) -> None:
        """Add the next part of the text or, after the text, of its fonts."""
        if len(self.text) < self.length:
            self.text += xls_text(io.BytesIO(body), len(body))
        else:
            self.fonts += _RUN.iter_unpack(body[: len(body) - len(body) % _RUN.size])


@dataclass
class Part:
    """The records of a sheet, or those that the whole workbook shares."""

    bodies: dict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))  # by kind
    rules: list[bytes] = field(default_factory=list)  # whole records, since their order matters
    drawn: list[Drawn] = field(default_factory=list)
    formulas: int = 0
    empty_results: int = 0  # among the formulas


@dataclass
class Records:
    for_xlrd: bytearray  # the stream, with the records that xlrd must not see marked as unknown
    shared: Part = field(default_factory=Part)
    of_sheets: list[Part] = field(default_factory=list)


def split_records(stream: bytes) -> Records:
    """Sort the records of a workbook's stream. xlrd refuses some valid notes and names, so it is not given them."""
    records = Records(bytearray(stream))
    is_new = number(stream[4:6]) == _EXCEL_97
    open_parts = [records.shared]  # a chart's records lie among its sheet's
    at = previous = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        part = open_parts[-1]
        if kind == _START and at:
            open_parts.append(Part())
            if number(stream[at + 6 : at + 8]) == _WORKSHEET:
                records.of_sheets.append(open_parts[-1])
        elif kind == _END and len(open_parts) > 1:
            open_parts.pop()
        elif kind in _KEPT or (is_new and kind == FORMULA and stream.endswith(LINK_CALL, at, at + 4 + size)):
            part.bodies[kind].append(stream[at + 4 : at + 4 + size])
        elif kind in RULE_RECORDS:
            part.rules.append(stream[at : at + 4 + size])
        elif is_new and kind in (PICTURES, SHAPES, _OBJECT, _OBJECT_TEXT, _CONTINUED, NOTE):
            _add_drawing(part, kind, previous, stream[at + 4 : at + 4 + size])
        if kind == FORMULA:
            part.formulas += 1
            part.empty_results += stream[at + 10 : at + 18] == _EMPTY_RESULT
        is_other_name = kind == _NAME and stream[at + 18 : at + 20] != _FILTER_NAME
        if is_new and (is_other_name or kind in (_OBJECT, _OBJECT_TEXT, NOTE)):
            records.for_xlrd[at : at + 2] = _UNKNOWN_KIND
        at += 4 + size
        previous = previous if kind == _CONTINUED else kind
    return records


def _add_drawing(part: Part, kind: int, previous: int, body: bytes) -> None:
    """Add a record of a drawing. `previous` is the kind of the last record that was no continuation."""
    if kind == _OBJECT:
        part.drawn.append(_drawn(body))
    elif kind == _OBJECT_TEXT and part.drawn:
        part.drawn[-1].length = number(body[10:12])
        part.drawn[-1].font_count = number(body[12:14]) // _RUN.size
    elif kind != _CONTINUED:
        part.bodies[kind].append(body)
    elif previous == _OBJECT_TEXT and part.drawn and not part.drawn[-1].is_whole:
        part.drawn[-1].add(body)
    elif previous == PICTURES:
        part.bodies[PICTURES].append(body)
    elif previous in (SHAPES, _OBJECT, _OBJECT_TEXT, _END):  # in a large drawing, each further shape is a continuation
        part.bodies[SHAPES].append(body)


def _drawn(body: bytes) -> Drawn:
    parts = {}
    stored = io.BytesIO(body)
    while kind := number(stored.read(2)):
        parts[kind] = stored.read(number(stored.read(2)))
    tick = parts.get(_TICK) or parts.get(_OLD_TICK, b"")  # LibreOffice writes only the old one
    is_ticked = number(tick[:2]) == 1
    return Drawn(number(body[4:6]), number(body[6:8]), is_ticked, is_embedded=_PICTURE_SOURCE in parts)
