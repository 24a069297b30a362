"""Read the conditional formats of an XLS. Codes are those of [MS-XLS].

A rule that Excel 2003 could show is a CF record, and a later CFEx record may add to it. Any other is a CF12 record.
"""

import io
import struct
from collections.abc import Callable, Iterable, Mapping

from docweir.readers.office.binary import number
from docweir.readers.office.colours import UNKNOWN
from docweir.readers.office.sheets.binary_conditions import COLOUR_SCALE, DATA_BAR, ICONS, OF_TEMPLATES, condition_of
from docweir.readers.office.sheets.conditions import drawing_rule
from docweir.readers.office.sheets.formulas import xls_text
from docweir.readers.office.sheets.sheet import Area, Effect, Rule, top_left

_RANGE, _RULE, _NEW_RANGE, _NEW_RULE, _EXTENSION = 0x01B0, 0x01B1, 0x0879, 0x087A, 0x087B
RULE_RECORDS = (_RANGE, _RULE, _NEW_RANGE, _NEW_RULE, _EXTENSION)
_NEW_HEADER = 12  # bytes at the start of each record that came with Excel 2007
_IS_ACTIVE, _STOPS = 1, 2
_SHOWS_ONLY_BAR, _SHOWS_ONLY_ICON = 2, 1  # [MS-XLS] calls the first fShowValue, but Excel sets it to hide the value
_HAS_CODE, _HAS_FONT, _HAS_ALIGNMENT, _HAS_BORDER, _HAS_FILL = (1 << bit for bit in range(25, 30))
_KEEPS_PATTERN, _KEEPS_BACKGROUND = 1 << 16, 1 << 18
_FONT = struct.Struct("<68xI8xi4xI26x")  # only its style, its colour, and which styles stay as they are
_IS_STRUCK = 0x80


class Rules:
    """Collects the rules of one sheet. `colour` looks up the palette, and `codes` has the number formats."""

    def __init__(self, colour: Callable[[int], str], codes: Mapping[int, str]) -> None:
        self._colour = colour
        self._codes = codes
        self._ranges: dict[int, tuple[tuple[Area, ...], list[int]]] = {}  # by id: its areas, and its rules' indexes
        self._areas: tuple[Area, ...] = ()  # of the range whose rules come next
        self._indexes: list[int] = []
        self._rules: list[Rule] = []

    def read(self, records: Iterable[bytes]) -> list[Rule]:
        """Return the rules of these records, each of which starts with its kind and its size."""
        for record in records:
            kind = number(record[:2])
            body = record[4:] if kind in (_RANGE, _RULE) else record[4 + _NEW_HEADER :]
            if kind in (_RANGE, _NEW_RANGE):
                self._start_range(body)
            elif kind == _EXTENSION:
                self._extend(io.BytesIO(body))
            else:
                self._indexes.append(len(self._rules))
                self._rules.append(self._rule(body) if kind == _RULE else self._new_rule(io.BytesIO(body)))
        return self._rules

    def _start_range(self, body: bytes) -> None:
        edges = struct.iter_unpack("<4H", body[14 : 14 + 8 * number(body[12:14])])
        self._areas = tuple(Area(top + 1, left + 1, bottom + 1, right + 1) for top, bottom, left, right in edges)
        self._indexes = []
        self._ranges[number(body[2:4]) >> 1] = self._areas, self._indexes

    def _rule(self, body: bytes) -> Rule:
        kind, operator, first_size, second_size = struct.unpack_from("<BBHH", body)
        stored = io.BytesIO(body[len(body) - first_size - second_size :])
        formulas = stored.read(first_size), stored.read()
        condition = condition_of(kind, operator, formulas, self._areas, is_xlsb=False)
        return Rule(self._areas, top_left(self._areas), condition, self._effect(io.BytesIO(body[6:])), stops=True)

    def _new_rule(self, stored: io.BytesIO) -> Rule:
        kind, operator, first_size, second_size = struct.unpack("<BBHH", stored.read(6))
        effect = self._new_effect(stored)
        formulas = stored.read(first_size), stored.read(second_size)
        stored.read(number(stored.read(2)))  # a formula that limits where a bar or an icon is drawn
        flags, priority, template, skipped = struct.unpack("<BHHB", stored.read(6))
        stored.read(skipped)
        if kind in (COLOUR_SCALE, DATA_BAR, ICONS):
            settings = stored.read(6)
            hides_in_bar = kind == DATA_BAR and bool(settings[3] & _SHOWS_ONLY_BAR)
            hides_for_icon = kind == ICONS and bool(settings[5] & _SHOWS_ONLY_ICON)
            return drawing_rule(self._areas, kind == ICONS, hides_in_bar or hides_for_icon, priority)
        condition = OF_TEMPLATES.get(template) or condition_of(kind, operator, formulas, self._areas, is_xlsb=False)
        return Rule(self._areas, top_left(self._areas), condition, effect, bool(flags & _STOPS), priority)

    def _extend(self, stored: io.BytesIO) -> None:
        """Change an earlier rule, or choose the range to which the next record adds a rule."""
        adds_rule, range_id = struct.unpack("<IH", stored.read(6))
        self._areas, self._indexes = self._ranges.get(range_id, ((), []))
        if adds_rule:
            return
        position, template, priority, flags, has_effect = struct.unpack("<HxBHBB", stored.read(8))
        if position < len(self._indexes):
            rule = self._rules[self._indexes[position]]
            self._rules[self._indexes[position]] = rule._replace(
                condition=OF_TEMPLATES.get(template, rule.condition) if flags & _IS_ACTIVE else "FALSE",
                effect=self._new_effect(stored) if has_effect else rule.effect,
                stops=bool(flags & _STOPS),
                priority=priority,
            )

    def _new_effect(self, stored: io.BytesIO) -> Effect:
        size = number(stored.read(4))
        return self._effect(io.BytesIO(stored.read(size or 2)))  # two unused bytes stand for an empty format

    def _effect(self, stored: io.BytesIO) -> Effect:
        flags, has_own_code = number(stored.read(4)), number(stored.read(2)) & 1
        effect = Effect()
        if flags & _HAS_CODE and has_own_code:
            code = io.BytesIO(stored.read(max(number(stored.read(2)) - 2, 0)))
            effect = effect._replace(code=xls_text(code, number(code.read(2))))
        elif flags & _HAS_CODE:
            effect = effect._replace(code=self._codes.get(number(stored.read(2)[1:]), ""))
        if flags & _HAS_FONT:
            style, index, unchanged = _FONT.unpack(stored.read(_FONT.size))
            is_struck = bool(style & ~unchanged & _IS_STRUCK)
            effect = effect._replace(colour=self._colour(index) if index >= 0 else "", is_struck=is_struck)
        stored.read(8 * (bool(flags & _HAS_ALIGNMENT) + bool(flags & _HAS_BORDER)))
        if flags & _HAS_FILL and not flags & _KEEPS_BACKGROUND:
            pattern, colours = number(stored.read(2)) >> 10, number(stored.read(2))
            is_solid = flags & _KEEPS_PATTERN or pattern == 1
            effect = effect._replace(fill=self._colour(colours >> 7 & 0x7F) if is_solid else UNKNOWN)
        return effect
