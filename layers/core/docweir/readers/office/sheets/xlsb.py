"""Read an XLSB, which is an XLSX whose sheets are binary records. Codes are those of Microsoft's [MS-XLSB]."""

import io
import struct
from collections.abc import Iterator
from itertools import chain

from docweir.model.blocks import Extraction
from docweir.model.marks import tidy
from docweir.readers.office.binary import number
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN
from docweir.readers.office.drawings import theme_colours
from docweir.readers.office.package import Package
from docweir.readers.office.runs import PLAIN, Look, Run, Shift
from docweir.readers.office.sheets.book import read_book
from docweir.readers.office.sheets.formulas import LINK_CALL, formula_text
from docweir.readers.office.sheets.margins import used_margins
from docweir.readers.office.sheets.number_formats import BUILT_IN
from docweir.readers.office.sheets.palette import Palette
from docweir.readers.office.sheets.sheet import (
    MAX_COLUMNS,
    POINTS_PER_CHARACTER,
    Area,
    Effect,
    Filter,
    Sheet,
    Style,
)
from docweir.readers.office.sheets.xlsb_records import read_area, read_colour, read_string, records
from docweir.readers.office.sheets.xlsb_rules import EFFECT_RECORDS, RULE_RECORDS, read_effect, read_rules
from docweir.readers.office.sheets.xlsx import set_usual_sizes, with_related_parts

_ROW, _SHORT_NUMBER, _SHARED_STRING, _RICH_STRING = 0, 2, 7, 62
_ERRORS, _BOOLEANS, _NUMBERS, _STRINGS = (3, 11), (4, 10), (5, 9), (6, 8)  # each as typed, and as a formula's result
_CELLS = {_SHORT_NUMBER, _SHARED_STRING, _RICH_STRING, *_ERRORS, *_BOOLEANS, *_NUMBERS, *_STRINGS}
_STRING_ITEM, _FONT, _FORMAT, _FILL, _STYLE, _COLUMNS, _SETTINGS, _SHEET = 19, 43, 44, 45, 47, 60, 153, 156
_FILTER, _MERGE, _TABLE, _MARGINS, _USUAL_SIZES, _LINK = 161, 176, 343, 479, 485, 494
_FILTER_CRITERIA = (165, 168, 169, 170, 171, 172)
_CELL_STYLES, _COMMENT, _COMMENT_TEXT = 617, 635, 637
_ERROR_NAMES = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!"}
_SHIFTS: dict[int, Shift] = {1: "raised", 2: "lowered"}


def read_xlsb(package: Package, main: str) -> Extraction:
    return read_book(_Workbook(package, main).sheets(), package.unread)


class _Workbook:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._main = main
        self._palette = Palette(theme_colours(package, main))
        self._fonts: list[Look] = []
        self._effects: dict[int, list[Effect]] = {kind: [] for kind in EFFECT_RECORDS}
        self._styles: dict[int, Style] = {}
        self._read_styles()
        items = self._related(main, "sharedStrings")
        self._strings = [self._rich_string(io.BytesIO(body)) for kind, body in items if kind == _STRING_ITEM]

    def sheets(self) -> Iterator[Sheet]:
        return with_related_parts(self._own_content(), self._package, self._palette.theme)

    def _own_content(self) -> Iterator[tuple[Sheet, str]]:
        """Yield each sheet with its cells and comments, and the name of its part."""
        of_book = list(records(self._package, self._main))
        from_1904 = any(number(body[:4]) & 1 for kind, body in of_book if kind == _SETTINGS)
        for position, entry in enumerate((body for kind, body in of_book if kind == _SHEET), 1):
            strings = io.BytesIO(entry[8:])
            part = self._package.target(self._main, read_string(strings))
            sheet = Sheet(read_string(strings), f"sheet {position}", self._package.unread, bool(entry[0]), from_1904)
            if part:
                self._fill(sheet, part)
                yield sheet, part

    def _related(self, part: str, kind: str) -> Iterator[tuple[int, bytes]]:
        for target in self._package.related(part, kind):
            yield from records(self._package, target)

    def _read_styles(self) -> None:
        codes: dict[int, str] = dict(BUILT_IN)
        fills = []
        is_for_cells = False
        for kind, body in self._related(self._main, "styles"):
            if kind == _FORMAT:
                codes[number(body[:2])] = read_string(io.BytesIO(body[2:]))
            elif kind == _FONT:
                self._fonts.append(_font(body, self._palette))
            elif kind == _FILL:
                solid = read_colour(body[4:12], self._palette) or UNKNOWN
                fills.append({0: NO_COLOUR, 1: solid}.get(number(body[:4]), UNKNOWN))
            elif kind in EFFECT_RECORDS:
                self._effects[kind].append(read_effect(kind, body, self._palette, codes))
            elif kind == _CELL_STYLES:
                is_for_cells = True
            elif kind == _STYLE and is_for_cells:
                code, font, fill = struct.unpack_from("<2x3H", body)
                look = self._fonts[font] if font < len(self._fonts) else PLAIN
                look = look._replace(fill=fills[fill] if fill < len(fills) else UNKNOWN)
                self._styles[len(self._styles)] = Style.of(look, codes.get(code))

    def _rich_string(self, stored: io.BytesIO) -> str | list[Run]:
        has_runs = number(stored.read(1)) & 1
        text = read_string(stored)
        if not has_runs:
            return tidy(text)
        runs = []
        start, look = 0, PLAIN
        for end, font in struct.iter_unpack("<HH", stored.read(4 * number(stored.read(4)))):
            runs.append(Run(text[start:end], look))
            start, look = end, self._fonts[font]
        return [*runs, Run(text[start:], look)]

    def _fill(self, sheet: Sheet, part: str) -> None:
        row = 0
        area = Area(0, 0, 0, 0)  # of the filter or the comment whose records are being read
        of_rules = []
        related = chain(self._related(part, "table"), self._related(part, "comments"))
        for kind, body in chain(records(self._package, part), related):
            if kind in _CELLS:
                self._put(sheet, row, kind, body)
            elif kind == _ROW:
                row = number(body[:4]) + 1
                sheet.rows.add(row, is_hidden=bool(body[11] & 0x10), level=body[11] & 7, size=number(body[8:10]) / 20)
            elif kind == _FILTER:
                area = read_area(body)
            elif kind in _FILTER_CRITERIA:
                sheet.filters.append(Filter(area))
            elif kind == _COMMENT:
                area = read_area(body[4:])
            elif kind == _COMMENT_TEXT:
                sheet.comments.append((area[:2], read_string(io.BytesIO(body[1:]))))
            elif kind in RULE_RECORDS:
                of_rules.append((kind, body))
            else:
                self._apply(sheet, part, kind, body)
        sheet.rules = read_rules(of_rules, self._effects)

    def _put(self, sheet: Sheet, row: int, kind: int, body: bytes) -> None:
        column = number(body[:4]) + 1
        style = self._styles.get(number(body[4:7]), Style())
        if kind == _SHORT_NUMBER:
            sheet.put_number(row, column, repr(_short_number(body[8:12])), style)
        elif kind in _NUMBERS:
            sheet.put_number(row, column, repr(struct.unpack_from("<d", body, 8)[0]), style)
        elif kind == _SHARED_STRING:
            sheet.put_text(row, column, self._strings[number(body[8:12])], style)
        elif kind == _RICH_STRING:
            sheet.put_text(row, column, self._rich_string(io.BytesIO(body[8:])), style)
        elif kind in _STRINGS:
            stored = io.BytesIO(body[8:])
            sheet.put_text(row, column, tidy(read_string(stored)), style)
            tokens = stored.read(number(stored.read(6)[2:]))  # two bytes of flags come before the formula's size
            if tokens.endswith(LINK_CALL):
                sheet.add_link_formula(row, column, formula_text(tokens, (row, column), is_xlsb=True))
        elif kind in _BOOLEANS:
            sheet.put_text(row, column, "TRUE" if body[8] else "FALSE", style)
        else:
            sheet.put_text(row, column, _ERROR_NAMES.get(body[8], "#N/A"), style)

    def _apply(self, sheet: Sheet, part: str, kind: int, body: bytes) -> None:
        if kind == _COLUMNS:
            first, last, width, flags = struct.unpack_from("<3I4xH", body)
            for column in range(first + 1, min(last + 1, MAX_COLUMNS) + 1):
                size = width / 256 * POINTS_PER_CHARACTER
                sheet.columns.add(column, is_hidden=bool(flags & 1) or not width, level=flags >> 8 & 7, size=size)
        elif kind == _USUAL_SIZES:
            width, height = struct.unpack_from("<i2xH", body)  # a width of -1 is none
            set_usual_sizes(sheet, height / 20, width / 256 * POINTS_PER_CHARACTER)
        elif kind == _MERGE:
            sheet.merges.append(read_area(body))
        elif kind == _TABLE:
            sheet.painted.append(read_area(body))
        elif kind == _LINK:
            sheet.links[read_area(body)[:2]] = self._package.address(part, read_string(io.BytesIO(body[16:])))
        elif kind == _MARGINS:
            strings = io.BytesIO(body[2:])
            sheet.margins += used_margins([read_string(strings) for _ in range(6)], flags=number(body[:2]))


def _short_number(stored: bytes) -> float:
    """Decode an RK number: 30 bits that are an integer or the high bits of a float, and may count hundredths."""
    bits = number(stored, is_signed=True)
    figure: float = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<4xi", bits & ~3))[0]
    return figure / 100 if bits & 1 else figure


def _font(stored: bytes, palette: Palette) -> Look:
    height, flags, weight, shift = struct.unpack_from("<4H", stored)
    return Look(
        is_struck=bool(flags & 8),
        is_bold=weight > 500,
        shift=_SHIFTS.get(shift, ""),
        size=height / 20,
        font=read_string(io.BytesIO(stored[21:])),
        colour=read_colour(stored[12:20], palette) or BLACK,
    )
