"""Writes small XLSB files for tests. Record numbers are those of [MS-XLSB], and rows and columns count from 0."""

import struct

from tests.unit.readers.fuzz.files import zipped

LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PLAIN, PERCENT, WHITE, WHITE_ON_BLUE = range(4)  # the cell styles
RAISED_FONT = 2


def record(kind, body=b""):
    return _in_sevens(kind) + _in_sevens(len(body)) + body


def _in_sevens(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])


def wide(words):
    return struct.pack("<I", len(words)) + words.encode("utf-16-le")


def row(number, is_hidden=False):
    return record(0, struct.pack("<IIHBBBI", number, 0, 300, 0, 0x10 * is_hidden, 0, 0))


def text(column, words, style=PLAIN):
    return record(6, struct.pack("<II", column, style) + wide(words))


def area(top, bottom, left, right):
    return struct.pack("<4I", top, bottom, left, right)


def colour(rgb):
    return b"\5\xff\0\0" + bytes.fromhex(rgb) + b"\xff"


def _font(rgb="000000", shift=0):
    return record(43, struct.pack("<4H4x", 220, 0, 400, shift) + colour(rgb) + b"\0" + wide("Arial"))


def _styles():
    fonts = _font() + _font("FFFFFF") + _font(shift=1)
    fills = record(45, bytes(12)) + record(45, b"\1\0\0\0" + colour("1F3864"))
    of_cells = [(0, 0, 0), (164, 0, 0), (0, 1, 0), (0, 1, 1)]  # a number format, a font and a fill
    styles = b"".join(record(47, struct.pack("<2x3H8x", *each)) for each in of_cells)
    return record(44, struct.pack("<H", 164) + wide("0%")) + fonts + fills + record(617, b"\4\0\0\0") + styles


def _links(*targets):
    entries = []
    for name, kind, part in targets:
        mode = 'TargetMode="External"' if "://" in part else ""
        entries.append(f'<Relationship Id="{name}" Type="{LINKS}/{kind}" Target="{part}" {mode}/>')
    return f"<Relationships>{''.join(entries)}</Relationships>"


def workbook(sheet, strings=b"", comments=b"", drawing="<wsDr/>", effects=b""):
    """`drawing` is XML, and the rest are records. A hidden sheet says SECRET, and the link "web" is to example.com."""
    sheets = [record(156, struct.pack("<II", n, n + 1) + wide(f"s{n}") + wide(f"Stock{n}")) for n in (0, 1)]
    of_book = [("s0", "worksheet", "0.bin"), ("s1", "worksheet", "1.bin"), ("a", "styles", "styles.bin")]
    of_sheet = [("a", "comments", "notes.bin"), ("b", "drawing", "drawing.xml")]
    return zipped(
        {
            "_rels/.rels": _links(("a", "officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": b"".join(sheets),
            "xl/_rels/workbook.bin.rels": _links(*of_book, ("b", "sharedStrings", "strings.bin")),
            "xl/_rels/0.bin.rels": _links(*of_sheet, ("web", "hyperlink", "https://example.com/")),
            "xl/styles.bin": _styles() + effects,
            "xl/strings.bin": strings,
            "xl/notes.bin": comments,
            "xl/drawing.xml": drawing,
            "xl/0.bin": sheet,
            "xl/1.bin": row(0) + text(0, "SECRET"),
        }
    )
