"""Turn a formula of an XLS or an XLSB into text. Both store it as tokens, with each operator after its operands.

Only links, and what conditional formats usually have, are read. Codes are those of [MS-XLS] and [MS-XLSB].
"""

import io
import struct

from docweir.readers.office.binary import number, utf16
from docweir.readers.office.sheets.sheet import Place, column_letters, wrapped

_SIGNS = {3: "+", 4: "-", 5: "*", 6: "/", 0x09: "<", 0x0A: "<=", 0x0B: "=", 0x0C: ">=", 0x0D: ">", 0x0E: "<>"}
_AROUND_ONE = {0x13: "-{}", 0x15: "({})"}
_TEXT, _HINT, _BOOLEAN, _INTEGER, _FLOAT = 0x17, 0x19, 0x1D, 0x1E, 0x1F
_HARMLESS_HINTS = (0x01, 0x40, 0x41)  # that the result can change by itself, and where the author typed spaces
_CODES_APART = 0x20
# Each of these has three codes. The difference does not change the formula's text.
_CALL, _CALL_WITH_COUNT, _CELL, _AREA, _NEARBY_CELL, _NEARBY_AREA = 0x21, 0x22, 0x24, 0x25, 0x2C, 0x2D
_COLUMN_MOVES, _ROW_MOVES = 0x4000, 0x8000
_FUNCTIONS = {2: "ISNA", 3: "ISERROR", 8: "ROW", 9: "COLUMN", 24: "ABS", 32: "LEN", 36: "AND", 37: "OR", 38: "NOT"}
_FUNCTIONS |= {39: "MOD", 82: "SEARCH", 115: "LEFT", 116: "RIGHT", 118: "TRIM", 126: "ISERR", 127: "ISTEXT"}
_FUNCTIONS |= {128: "ISNUMBER", 129: "ISBLANK", 346: "COUNTIF", 359: "HYPERLINK"}
_TAKE_TWO = ("COUNTIF", "MOD")  # any other call without a count takes one argument
LINK_CALL = struct.pack("<H", 359)  # the last bytes of a formula that makes a link


def formula_text(tokens: bytes, origin: Place, is_xlsb: bool) -> str:
    """Return the formula as it is written for the cell at `origin`, or "" if it has a token that is not read."""
    stored = io.BytesIO(tokens)
    operands: list[str] = []  # an operator takes the last of these, and leaves its own text in their place
    while code := number(stored.read(1)):
        token = code if code < _CODES_APART else _CODES_APART + code % _CODES_APART  # the lowest of its three codes
        if token in _SIGNS:
            operands.append(_SIGNS[token].join(_take(operands, 2)))
        elif token in _AROUND_ONE:
            operands.append(_AROUND_ONE[token].format("".join(_take(operands, 1))))
        elif token in (_CALL, _CALL_WITH_COUNT):
            count = number(stored.read(1)) if token == _CALL_WITH_COUNT else None
            name = _FUNCTIONS.get(number(stored.read(2)))
            if not name:
                return ""
            usual_count = 2 if name in _TAKE_TWO else 1
            operands.append(f"{name}({','.join(_take(operands, usual_count if count is None else count))})")
        elif token == _HINT and number(stored.read(3)[:1]) in _HARMLESS_HINTS:
            continue
        elif operand := _constant(token, stored, is_xlsb) or _reference(token, stored, origin, is_xlsb):
            operands.append(operand)
        else:
            return ""
    return operands[0] if len(operands) == 1 else ""


def _take(operands: list[str], count: int) -> list[str]:
    """Remove the last operands, and return them in their order."""
    return [operands.pop() for _ in range(min(count, len(operands)))][::-1]


def xls_text(stored: io.BytesIO, length: int) -> str:
    """Read a text of an XLS. Its first byte says whether each character takes one byte or two."""
    is_wide = number(stored.read(1)) & 1
    return utf16(stored.read(2 * length)) if is_wide else stored.read(length).decode("latin-1")


def _constant(token: int, stored: io.BytesIO, is_xlsb: bool) -> str:
    if token == _TEXT:
        text = utf16(stored.read(2 * number(stored.read(2)))) if is_xlsb else xls_text(stored, number(stored.read(1)))
        return '"' + text.replace('"', '""') + '"'
    if token == _BOOLEAN:
        return "TRUE" if number(stored.read(1)) else "FALSE"
    if token == _INTEGER:
        return str(number(stored.read(2)))
    if token == _FLOAT:
        return repr(struct.unpack("<d", stored.read(8))[0])
    return ""


def _reference(token: int, stored: io.BytesIO, origin: Place, is_xlsb: bool) -> str:
    """Return a reference such as "$A2" or "A$1:A9", or "" if the token is not one."""
    if token not in (_CELL, _AREA, _NEARBY_CELL, _NEARBY_AREA):
        return ""
    corners = range(2 if token in (_AREA, _NEARBY_AREA) else 1)
    rows = [stored.read(4 if is_xlsb else 2) for _ in corners]
    columns = [stored.read(2) for _ in corners]
    # In a "nearby" token, a part without `$` is stored as a distance from the origin.
    start = origin if token in (_NEARBY_CELL, _NEARBY_AREA) else (1, 1)
    return ":".join(_corner(row, column, start, is_xlsb) for row, column in zip(rows, columns, strict=True))


def _corner(row: bytes, column: bytes, start: Place, is_xlsb: bool) -> str:
    flags = number(column)
    across = flags % _COLUMN_MOVES if is_xlsb else number(column[:1], is_signed=True)
    moved_row, moved_column = wrapped(start[0] + number(row, is_signed=True), start[1] + across)
    letters = column_letters(moved_column) if flags & _COLUMN_MOVES else "$" + column_letters(flags % _COLUMN_MOVES + 1)
    digits = str(moved_row) if flags & _ROW_MOVES else f"${number(row) + 1}"
    return letters + digits
