"""Read the conditional formats of an XLS. Codes are those of [MS-XLS]."""

import io
import struct
from collections.abc import Callable, Iterator, Mapping

from docweir.readers.office.binary import number, utf16
from docweir.readers.office.colours import UNKNOWN
from docweir.readers.office.sheets.conditions import THIS, between
from docweir.readers.office.sheets.sheet import Area, Effect, Place, Rule, column_letters

_COMPARISON, _FORMULA = 1, 2  # the kinds of rule
_BETWEEN, _NOT_BETWEEN = 1, 2
_RULE_SIGNS = {3: "=", 4: "<>", 5: ">", 6: "<", 7: ">=", 8: "<="}
_HAS_CODE, _HAS_FONT, _HAS_ALIGNMENT, _HAS_BORDER, _HAS_FILL = (1 << bit for bit in range(25, 30))
_KEEPS_PATTERN, _KEEPS_BACKGROUND = 1 << 16, 1 << 18
_FONT_SIZE, _FONT_COLOUR_AT = 118, 80
# The tokens of a formula.
_SIGNS = {0x09: "<", 0x0A: "<=", 0x0B: "=", 0x0C: ">=", 0x0D: ">", 0x0E: "<>"}
_BRACKETS, _TEXT, _BOOLEAN, _INTEGER, _FLOAT = 0x15, 0x17, 0x1D, 0x1E, 0x1F
_CALLS, _CALLS_WITH_COUNT = (0x21, 0x41, 0x61), (0x22, 0x42, 0x62)
_CELLS, _NEARBY_CELLS = (0x24, 0x44, 0x64), (0x2C, 0x4C, 0x6C)
_FUNCTIONS = {2: "ISNA", 3: "ISERROR", 32: "LEN", 36: "AND", 37: "OR", 38: "NOT", 118: "TRIM", 126: "ISERR"}
_FUNCTIONS |= {128: "ISNUMBER", 129: "ISBLANK"}
# References are written as seen from here. It is far enough from the edges for any step up or to the left.
_ORIGIN: Place = 40_000, 200


def rules_in(
    header: bytes, records: list[bytes], colour: Callable[[int], str], codes: Mapping[int, str]
) -> Iterator[Rule]:
    """Yield the rules of one range, from its CondFmt record and its CF records. `codes` has the number formats."""
    edges = struct.iter_unpack("<4H", header[14 : 14 + 8 * number(header[12:14])])
    areas = tuple(Area(top + 1, left + 1, bottom + 1, right + 1) for top, bottom, left, right in edges)
    for record in records:
        kind, operator, first_size, second_size = struct.unpack_from("<BBHH", record)
        formulas = io.BytesIO(record[len(record) - first_size - second_size :])
        first, second = _formula(formulas.read(first_size)), _formula(formulas.read())
        condition = first if kind == _FORMULA else ""
        if kind == _COMPARISON and operator in (_BETWEEN, _NOT_BETWEEN):
            condition = between(f"{first},{second}", is_inside=operator == _BETWEEN)
        elif kind == _COMPARISON:
            condition = THIS + _RULE_SIGNS.get(operator, "") + first
        yield Rule(areas, _ORIGIN, condition, _effect(io.BytesIO(record[6:]), colour, codes), stops=True)


def _effect(stored: io.BytesIO, colour: Callable[[int], str], codes: Mapping[int, str]) -> Effect:
    flags, has_own_code = number(stored.read(4)), number(stored.read(2)) & 1
    effect = Effect()
    if flags & _HAS_CODE and has_own_code:
        code = io.BytesIO(stored.read(max(number(stored.read(2)) - 2, 0)))
        effect = effect._replace(code=_text(code, number(code.read(2))))
    elif flags & _HAS_CODE:
        effect = effect._replace(code=codes.get(number(stored.read(2)[1:]), ""))
    if flags & _HAS_FONT:
        index = number(stored.read(_FONT_SIZE)[_FONT_COLOUR_AT:][:4], is_signed=True)
        effect = effect._replace(colour=colour(index) if index >= 0 else "")
    stored.read(8 * (bool(flags & _HAS_ALIGNMENT) + bool(flags & _HAS_BORDER)))
    if flags & _HAS_FILL and not flags & _KEEPS_BACKGROUND:
        pattern, colours = number(stored.read(2)) >> 10, number(stored.read(2))
        is_solid = flags & _KEEPS_PATTERN or pattern == 1
        effect = effect._replace(fill=colour(colours >> 7 & 0x7F) if is_solid else UNKNOWN)
    return effect


def _formula(tokens: bytes) -> str:
    """Return a formula as text, or "" if it has more than constants, cells, comparisons and simple tests."""
    stored = io.BytesIO(tokens)
    stack: list[str] = []
    while token := number(stored.read(1)):
        if token in _SIGNS:
            stack[-2:] = [_SIGNS[token].join(stack[-2:])]
        elif token in _CALLS + _CALLS_WITH_COUNT:
            count = number(stored.read(1)) if token in _CALLS_WITH_COUNT else 1
            name = _FUNCTIONS.get(number(stored.read(2)))
            if not name:
                return ""
            stack[-count:] = [f"{name}({','.join(stack[-count:])})"]
        elif operand := _operand(token, stored):
            stack.append(operand)
        elif token != _BRACKETS:
            return ""
    return stack[0] if len(stack) == 1 else ""


def _operand(token: int, stored: io.BytesIO) -> str:
    if token == _TEXT:
        return '"' + _text(stored, number(stored.read(1))).replace('"', '""') + '"'
    if token == _BOOLEAN:
        return "TRUE" if number(stored.read(1)) else "FALSE"
    if token == _INTEGER:
        return str(number(stored.read(2)))
    if token == _FLOAT:
        return repr(struct.unpack("<d", stored.read(8))[0])
    if token not in _CELLS + _NEARBY_CELLS:
        return ""
    row, column, flags = stored.read(2), stored.read(1), number(stored.read(1))
    if token in _CELLS and flags & 0xC0:
        return ""
    letters = "$" + column_letters(number(column) + 1)
    if flags & 0x40:
        letters = column_letters(_ORIGIN[1] + number(column, is_signed=True))
    return letters + (str(_ORIGIN[0] + number(row, is_signed=True)) if flags & 0x80 else f"${number(row) + 1}")


def _text(stored: io.BytesIO, length: int) -> str:
    is_wide = number(stored.read(1)) & 1
    return utf16(stored.read(2 * length)) if is_wide else stored.read(length).decode("latin-1")
