"""Writes an XLS or an XLSB with conditional formats on B2:B3, in each form of record that Excel has for them.

The sheet is like those of ruled.py. Layouts are those of [MS-XLS] and [MS-XLSB].
"""

import struct
from typing import NamedTuple

import xlwt

from tests.unit.readers.office import xlsb_files as xlsb
from tests.unit.readers.outlook import compound_file

COMPARISON, FORMULA, SCALE, BAR, ICONS = 1, 2, 3, 4, 6
BETWEEN, EQUAL, GREATER, LESS = 1, 3, 5, 6
DUPLICATES = 27
_OPERATORS = {"=": b"\x0b", ">": b"\x0d", "<>": b"\x0e", "+": b"\3", "*": b"\5", "minus": b"\x13"}
_OPERATORS |= {"brackets": b"\x15", "SUM": b"\x42\1\4\0", "ROW": b"\x42\0\x08\0", "MOD": b"\x41\x27\0"}
_OPERATORS |= {"NOT": b"\x41\x26\0", "ISERROR": b"\x41\3\0", "SEARCH": b"\x42\2\x52\0", "AND": b"\x42\2\x24\0"}
_INDEXES = {"FFFFFF": 9, "000080": 18, "FF0000": 10}  # in the usual palette


class Cell(NamedTuple):
    """A reference, as steps from the cell that is formatted. `column` is a column with `$`, counted from 0."""

    down: int = 0
    column: int | None = None


class Rule(NamedTuple):
    """Each formula is a list of numbers, quoted texts, cells and operators, with each operator after its operands."""

    kind: int
    formulas: tuple = ()
    operator: int = 0
    template: int = 0
    colour: str = ""
    fill: str = ""
    code: str = ""
    is_struck: bool = False
    hides_value: bool = False
    stops: bool = False


def _token(part, is_xlsb):
    if isinstance(part, Cell):
        flags = 0xC000 if part.column is None else 0x8000 | part.column
        return b"\x4c" + struct.pack("<iH" if is_xlsb else "<hH", part.down, flags)
    if isinstance(part, int):
        return b"\x1e" + struct.pack("<H", part)
    if isinstance(part, float):
        return b"\x1f" + struct.pack("<d", part)
    if part in _OPERATORS:
        return _OPERATORS[part]
    words = part.strip('"')
    return b"\x17" + struct.pack("<BB", len(words), 0 if is_xlsb else 1) + words.encode("utf-16-le")


def _formulas(rule, is_xlsb):
    return [b"".join(_token(part, is_xlsb) for part in formula) for formula in rule.formulas]


def _rows(values):
    return [["Private", "Value"], *zip(["no", "yes"], values, strict=True)]


def _xlsb_effect(rule):
    properties = {
        2: rule.fill and xlsb.colour(rule.fill),
        5: rule.colour and xlsb.colour(rule.colour),
        29: rule.is_struck and b"\1",
        38: rule.code and struct.pack("<H", len(rule.code)) + rule.code.encode("utf-16-le"),
    }
    stored = [struct.pack("<HH", name, 4 + len(body)) + body for name, body in properties.items() if body]
    return struct.pack("<4xH", len(stored)) + b"".join(stored)


def _xlsb_rule(rule, index, is_new):
    formulas = _formulas(rule, is_xlsb=True)
    sizes = [*map(len, formulas), 0, 0, 0][:3]
    template = rule.template or int(rule.kind == FORMULA)
    fields = struct.pack("<5i8xH3I", rule.kind, template, index, index + 1, rule.operator, 2 * rule.stops, *sizes)
    header = bytes(4 * is_new)
    settings = {
        BAR: xlsb.record(1051 if is_new else 467, header + bytes([10, 90, not rule.hides_value])),
        ICONS: xlsb.record(1052 if is_new else 465, header + struct.pack("<IH", 0, 2 * rule.hides_value)),
    }.get(rule.kind, b"")
    if is_new:
        listed = b"".join(struct.pack("<3I", 2, len(each), 0) + each for each in formulas)
        header = struct.pack("<II", 4, len(formulas)) + listed if formulas else header
        return xlsb.record(1048, header + fields + bytes(20) + b"\xff" * 4) + settings
    listed = b"".join(struct.pack("<I", len(each)) + each + bytes(4) for each in formulas)
    return xlsb.record(463, fields + b"\xff" * 4 + listed) + settings


def xlsb_records(values, rules, is_new=False):
    """Return the records of the sheet, and those of the rules' effects."""
    sheet = b""
    for number, cells in enumerate(_rows(values)):
        sheet += xlsb.row(number)
        for column, value in enumerate(cells):
            is_text = isinstance(value, str)
            sheet += xlsb.text(column, value) if is_text else xlsb.record(5, struct.pack("<IId", column, 0, value))
    start = struct.pack("<4I", 2, 1, 2, 1) if is_new else struct.pack("<3I", len(rules), 0, 1)
    sheet += xlsb.record(1046 if is_new else 461, start + xlsb.area(1, 2, 1, 1))
    sheet += b"".join(_xlsb_rule(rule, index, is_new) for index, rule in enumerate(rules))
    effects = (xlsb.record(1171 if is_new else 507, bytes(4 * is_new) + _xlsb_effect(rule)) for rule in rules)
    return sheet, b"".join(effects)


def xlsb_file(values, rules, is_new=False):
    sheet, effects = xlsb_records(values, rules, is_new)
    return xlsb.workbook(sheet, effects=effects)


def _xls_record(kind, body):
    header = struct.pack("<H10x", kind) if kind > 0x800 else b""
    return struct.pack("<HH", kind, len(header + body)) + header + body


def _xls_effect(rule):
    flags = bool(rule.code) << 25 | 1 << 26 | bool(rule.fill) << 29 | 1 << 16
    code = struct.pack("<HHB", 5 + len(rule.code), len(rule.code), 0) + rule.code.encode() if rule.code else b""
    font = struct.pack("<68xI8xi4xI26x", 0x80 * rule.is_struck, _INDEXES.get(rule.colour, -1), 0)
    fill = struct.pack("<HH", 0, _INDEXES[rule.fill] << 7) if rule.fill else b""
    return struct.pack("<IH", flags, bool(rule.code)) + code + font + fill


def _xls_rule(rule, index, is_new):
    first, second = [*_formulas(rule, is_xlsb=False), b"", b""][:2]
    start = struct.pack("<BBHH", rule.kind, rule.operator, len(first), len(second))
    effect = _xls_effect(rule)
    sized = struct.pack("<I", len(effect)) + effect
    if not is_new:  # Excel 2003 sees a rule that changes nothing, and the extension has the real effect
        extension = struct.pack(
            "<IHHBBHBB", 0, 0, index, rule.operator, rule.template, index + 1, 1 + 2 * rule.stops, 1
        )
        return _xls_record(0x1B1, start + bytes(6) + first + second), _xls_record(0x87B, extension + sized + bytes(17))
    settings = {BAR: bytes([0, 0, 0, 2 * rule.hides_value, 10, 90]), ICONS: bytes([0, 0, 0, 3, 0, rule.hides_value])}
    end = struct.pack("<2xBHHB16x", 2 * rule.stops, index + 1, rule.template, 16) + settings.get(rule.kind, bytes(6))
    return _xls_record(0x87A, start + (sized if rule.kind < SCALE else bytes(6)) + first + second + end), b""


def xls_with(book, records):
    """Return an xlwt workbook's file, with these records at the end of its last sheet."""
    stream = book.get_biff_data()
    return compound_file({"Workbook": stream[:-4] + records + stream[-4:]})


def xls_file(values, rules, is_new=False):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stock0")
    for row, cells in enumerate(_rows(values)):
        for column, value in enumerate(cells):
            sheet.write(row, column, value)
    area = struct.pack("<4H", 1, 2, 1, 1)
    start = _xls_record(0x879 if is_new else 0x1B0, struct.pack("<HH", len(rules), 0) + area + b"\1\0" + area)
    own, extensions = zip(*(_xls_rule(rule, index, is_new) for index, rule in enumerate(rules)), strict=True)
    return xls_with(book, b"".join([start, *own, *extensions]))
