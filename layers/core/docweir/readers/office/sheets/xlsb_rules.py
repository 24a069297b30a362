"""Read the conditional formats of an XLSB. Codes are those of [MS-XLSB].

Each record has two forms. Excel uses the newer one for what came with Excel 2010, such as a test of another sheet.
"""

import io
import struct
from collections.abc import Iterable, Mapping

from docweir.readers.office.binary import number, utf16
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN
from docweir.readers.office.sheets.binary_conditions import COLOUR_SCALE, DATA_BAR, ICONS, OF_TEMPLATES, condition_of
from docweir.readers.office.sheets.conditions import drawing_rule
from docweir.readers.office.sheets.palette import Palette
from docweir.readers.office.sheets.sheet import Area, Effect, Rule, top_left
from docweir.readers.office.sheets.xlsb_records import read_area, read_colour, read_string

_RANGE, _RULE, _ICON_SETTINGS, _BAR_SETTINGS, _EFFECT = 461, 463, 465, 467, 507
_NEW_RANGE, _NEW_RULE, _NEW_BAR_SETTINGS, _NEW_ICON_SETTINGS, _NEW_EFFECT = 1046, 1048, 1051, 1052, 1171
EFFECT_RECORDS = (_EFFECT, _NEW_EFFECT)
RULE_RECORDS = {_RANGE, _RULE, _ICON_SETTINGS, _BAR_SETTINGS}
RULE_RECORDS |= {_NEW_RANGE, _NEW_RULE, _NEW_BAR_SETTINGS, _NEW_ICON_SETTINGS}
_NEW_HEADER = 4  # bytes of flags at the start of a newer record
_HAS_AREAS, _HAS_FORMULAS = 2, 4  # among those flags
_RULE_FIELDS = struct.Struct("<5i8xH3I")
_STOPS, _SHOWS_ONLY_ICON = 2, 2
_ADDS_TO_A_BAR = -1  # the priority of a newer rule that only has more settings for an older one
# The properties of an effect.
_PATTERN, _BACKGROUND, _GRADIENT, _COLOUR, _IS_STRUCK, _CODE, _CODE_NUMBER = 0, 2, 3, 5, 29, 38, 41
_NO_PATTERN, _SOLID = b"\0", b"\1"

Effects = Mapping[int, list[Effect]]  # by the kind of their record. Older and newer effects are numbered separately


def read_effect(kind: int, body: bytes, palette: Palette, codes: Mapping[int, str]) -> Effect:
    """Return what a conditional format changes. `codes` has the number formats."""
    stored = io.BytesIO(body[_NEW_HEADER + 4 :] if kind == _NEW_EFFECT else body[4:])
    found = {}
    for _ in range(number(stored.read(2))):
        name, size = struct.unpack("<HH", stored.read(4))
        found[name] = stored.read(max(size - 4, 0))
    pattern = found.get(_PATTERN, _SOLID)
    fill = NO_COLOUR
    if _GRADIENT in found or pattern not in (_NO_PATTERN, _SOLID):
        fill = UNKNOWN
    elif pattern == _SOLID and _BACKGROUND in found:
        fill = read_colour(found[_BACKGROUND], palette)
    colour = read_colour(found[_COLOUR], palette) if _COLOUR in found else NO_COLOUR
    code = codes.get(number(found[_CODE_NUMBER]), "") if _CODE_NUMBER in found else ""
    own_code = utf16(found.get(_CODE, b"")[2:])
    return Effect(colour, fill, own_code or code, is_struck=found.get(_IS_STRUCK) == b"\1")


def read_rules(records: Iterable[tuple[int, bytes]], effects: Effects) -> list[Rule]:
    """Return the rules of a sheet's records."""
    rules: list[Rule] = []
    areas: tuple[Area, ...] = ()
    for kind, body in records:
        if kind == _RANGE:
            areas = _areas(io.BytesIO(body[12:]), number(body[8:12]))
        elif kind == _NEW_RANGE:
            areas, _ = _new_header(io.BytesIO(body))
        elif kind in (_RULE, _NEW_RULE):
            rules.append(_rule(io.BytesIO(body), areas, effects, is_new=kind == _NEW_RULE))
        elif rules and _hides_value(kind, body):
            is_icon = kind in (_ICON_SETTINGS, _NEW_ICON_SETTINGS)
            rules[-1] = drawing_rule(areas, is_icon, hides_value=True, priority=rules[-1].priority)
    return [rule for rule in rules if rule.priority != _ADDS_TO_A_BAR]


def _rule(stored: io.BytesIO, areas: tuple[Area, ...], effects: Effects, is_new: bool) -> Rule:
    _, formulas = _new_header(stored) if is_new else ((), [])
    kind, template, index, priority, operator, flags, *sizes = _RULE_FIELDS.unpack(stored.read(_RULE_FIELDS.size))
    if kind in (COLOUR_SCALE, DATA_BAR, ICONS):
        return drawing_rule(areas, kind == ICONS, hides_value=False, priority=priority)
    if not is_new:
        read_string(stored)  # the text to look for, which the formula has too
        formulas = [_formula(stored) for size in sizes if size]
    condition = OF_TEMPLATES.get(template) or condition_of(kind, operator, formulas, areas, is_xlsb=True)
    choices = effects.get(_NEW_EFFECT if is_new else _EFFECT, [])
    effect = choices[index] if 0 <= index < len(choices) else Effect()
    return Rule(areas, top_left(areas), condition, effect, bool(flags & _STOPS), priority)


def _hides_value(kind: int, body: bytes) -> bool:
    """Return whether these settings show a bar or an icon without its number."""
    settings = body[_NEW_HEADER:] if kind in (_NEW_BAR_SETTINGS, _NEW_ICON_SETTINGS) else body
    if kind in (_BAR_SETTINGS, _NEW_BAR_SETTINGS):
        return not settings[2]
    return bool(settings[4] & _SHOWS_ONLY_ICON)


def _new_header(stored: io.BytesIO) -> tuple[tuple[Area, ...], list[bytes]]:
    """Return the areas and the formulas that a newer record starts with. Each of them has four bytes of flags first."""
    flags = number(stored.read(_NEW_HEADER))
    areas: list[Area] = []
    for _ in range(number(stored.read(4)) if flags & _HAS_AREAS else 0):
        (count,) = struct.unpack("<4xI", stored.read(8))
        areas += _areas(stored, count)
    formulas = []
    for _ in range(number(stored.read(4)) if flags & _HAS_FORMULAS else 0):
        size, extra_size = struct.unpack("<4xII", stored.read(12))
        formulas.append(stored.read(size + extra_size)[:size])
    return tuple(areas), formulas


def _areas(stored: io.BytesIO, count: int) -> tuple[Area, ...]:
    return tuple(read_area(stored.read(16)) for _ in range(count))


def _formula(stored: io.BytesIO) -> bytes:
    tokens = stored.read(number(stored.read(4)))
    stored.read(number(stored.read(4)))  # data for tokens that are not read, such as arrays
    return tokens
