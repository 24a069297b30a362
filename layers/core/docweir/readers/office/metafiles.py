"""Read the words in the picture that stands for an embedded object, such as a worksheet on a slide.

The picture shows just what a reader sees, while the object itself may hold much more. It is a Windows metafile, as
described in Microsoft's [MS-WMF] and [MS-EMF].
"""

import struct
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from docweir.readers.symbols import symbols

_WMF_TEXT, _WMF_EXTENDED_TEXT, _WMF_FONT, _WMF_SELECT, _WMF_DELETE = 0x0521, 0x0A32, 0x02FB, 0x012D, 0x01F0
_WMF_OTHER_OBJECTS = (0x00F7, 0x0142, 0x01F9, 0x02FA, 0x02FC, 0x06FF)  # they take a place in the object table too
_WMF_PREFIX = b"\xd7\xcd\xc6\x9a"
_EMF_TEXT, _EMF_FONT, _EMF_SELECT = 84, 82, 37
_HAS_RECTANGLE, _GLYPH_NUMBERS = 0x06, 0x10
_CODE_PAGES = {128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254", 177: "cp1255"}
_CODE_PAGES |= {178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250", 163: "cp1258", 2: "latin-1"}


class _Text(NamedTuple):
    top: int
    left: int
    width: int
    font: str
    text: str


def code_page_of(character_set: int) -> str | None:
    """Return the codec of one of Windows' character sets, or None for the default one."""
    return _CODE_PAGES.get(character_set)


def object_text(picture: bytes, program: str) -> str:
    """Return the words that an embedded object shows. `program` is its ProgID, such as "Excel.Sheet.12"."""
    # The picture of an equation scatters its signs, which would give wrong numbers.
    is_equation = program.startswith("Equation") or ".Math" in program
    return "" if is_equation else metafile_text(picture)


def metafile_text(data: bytes) -> str:
    """Return the text in the picture, from top to bottom, or "" if the data is not a valid metafile."""
    try:
        if data[40:44] == b" EMF":
            texts = sorted(set(_emf_texts(data)))
        elif data.startswith((_WMF_PREFIX, b"\1\0\x09\0")):
            texts = sorted(set(_wmf_texts(data)))
        else:
            return ""
    except (struct.error, IndexError):
        return ""
    lines = [_line(list(line)) for _, line in groupby(texts, lambda text: text.top)]
    return "\n".join(line for line in dict.fromkeys(lines) if line)  # a shadow repeats its line


def _line(texts: list[_Text]) -> str:
    line = ""
    end = None
    for text in texts:
        letter_width = text.width / max(len(text.text), 1)
        is_same_word = end is not None and abs(text.left - end) < letter_width / 4
        line += ("" if is_same_word else " ") + symbols(text.text, text.font, Counter())
        end = text.left + text.width
    return " ".join("".join(filter(str.isprintable, line)).split())


def _wmf_texts(data: bytes) -> Iterator[_Text]:
    at = 40 if data.startswith(_WMF_PREFIX) else 18
    objects: list[tuple[str, str] | None] = []  # a font's name and codec; a deleted object leaves a free place
    other = ("", "")
    font, codec = "", "cp1252"
    while at + 6 <= len(data):
        words, kind = struct.unpack_from("<IH", data, at)
        body = data[at + 6 : at + 2 * words]
        at += 2 * max(words, 3)
        if kind == _WMF_FONT or kind in _WMF_OTHER_OBJECTS:
            made = other
            if kind == _WMF_FONT:
                made = body[18:].partition(b"\0")[0].decode("latin-1"), code_page_of(body[13]) or "cp1252"
            if None not in objects:
                objects.append(None)
            objects[objects.index(None)] = made
        elif kind == _WMF_DELETE:
            objects[int.from_bytes(body[:2], "little")] = None
        elif kind == _WMF_SELECT:
            selected = objects[int.from_bytes(body[:2], "little")]
            if selected and selected != other:
                font, codec = selected
        elif kind == _WMF_TEXT:
            (count,) = struct.unpack_from("<H", body)
            top, left = struct.unpack_from("<hh", body, 2 + count + count % 2)
            yield _Text(top, left, 0, font, body[2 : 2 + count].decode(codec, "ignore"))
        elif kind == _WMF_EXTENDED_TEXT:
            top, left, count, options = struct.unpack_from("<hhHH", body)
            start = 16 if options & _HAS_RECTANGLE else 8
            widths = body[start + count + count % 2 :][: 2 * count]
            width = sum(struct.unpack(f"<{len(widths) // 2}h", widths))
            yield _Text(top, left, width, font, body[start : start + count].decode(codec, "ignore"))


def _emf_texts(data: bytes) -> Iterator[_Text]:
    at = 0
    fonts: dict[bytes, str] = {}
    font = ""
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<II", data, at)
        record = data[at : at + size]
        at += max(size, 8)
        if kind == _EMF_FONT:
            fonts[record[8:12]] = record[40:104].decode("utf-16-le", "ignore").partition("\0")[0]
        elif kind == _EMF_SELECT:
            font = fonts.get(record[8:12], font)
        elif kind == _EMF_TEXT:
            left, top, count, start, options, widths_at = struct.unpack_from("<iiIII16xI", record, 36)
            if not options & _GLYPH_NUMBERS:
                width = sum(struct.unpack_from(f"<{count}i", record, widths_at)) if widths_at else 0
                yield _Text(top, left, width, font, record[start : start + 2 * count].decode("utf-16-le", "ignore"))
