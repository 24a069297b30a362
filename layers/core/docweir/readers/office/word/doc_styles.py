"""Work out the formatting of a DOC's runs, paragraphs, table rows and lists. Codes are those of [MS-DOC]."""

import io
import re
import struct
from dataclasses import replace
from enum import IntEnum
from typing import Literal, NamedTuple

from docweir.readers.office.binary import number, utf16
from docweir.readers.office.colours import BLACK, HIGHLIGHTS, NO_COLOUR, UNKNOWN, from_rgb
from docweir.readers.office.runs import Look, Shift
from docweir.readers.office.word.content import Cell, text_colour
from docweir.readers.office.word.doc_file import DocFile, Part, Properties, each_property
from docweir.readers.office.word.flow import RowFormat
from docweir.readers.office.word.numbering import Level, ListRule, NoteRule, form_named


class Code(IntEnum):
    """The properties that matter here."""

    DELETED = 0x0800
    IS_FORM_DATA = 0x0806
    BOLD = 0x0835
    STRUCK = 0x0837
    HIDDEN = 0x083C
    HIGHLIGHT = 0x2A0C
    OLD_COLOUR = 0x2A42
    SHIFT = 0x2A48
    DOUBLY_STRUCK = 0x2A53
    LIFT = 0x4845
    WIDTH = 0x4852
    OLD_RUN_SHADING = 0x4866
    RUN_STYLE = 0x4A30
    SIZE = 0x4A43
    FONT = 0x4A4F
    DATA_OFFSET = 0x6A03
    SYMBOL = 0x6A09
    COLOUR = 0x6870
    RUN_SHADING = 0xCA71

    OLD_ALIGNMENT = 0x2403
    STARTS_PAGE = 0x2407
    IN_TABLE = 0x2416
    ENDS_ROW = 0x2417
    ENDS_INNER_CELL = 0x244B
    ENDS_INNER_ROW = 0x244C
    ALIGNMENT = 0x2461
    LIST_LEVEL = 0x260A
    OUTLINE_LEVEL = 0x2640
    DROP_CAPITAL = 0x442C
    OLD_SHADING = 0x442D
    LIST = 0x460B
    LINE_HEIGHT = 0x6412
    MORE_FOR_TABLE = 0x646B
    MORE = 0x6646
    TABLE_DEPTH = 0x6649
    OLD_INDENT = 0x840F
    INDENT = 0x845E
    SHADING = 0xC64D

    HAS_FIRST_PAGE = 0x300A
    IS_HEADER_ROW = 0x3404
    TABLE_STYLE = 0x563A
    TURNED_CELLS = 0x7629
    ROW_HEIGHT = 0x9407
    PAGE_WIDTH = 0xB01F
    PAGE_HEIGHT = 0xB020
    CELLS = 0xD608
    OLD_CELL_SHADING = 0xD609
    CELL_SHADING = 0xD612


_TOGGLES = (Code.DELETED, Code.BOLD, Code.STRUCK, Code.HIDDEN)
_AS_STYLE, _AGAINST_STYLE = b"\x80", b"\x81"
_SHIFTS: dict[int, Shift] = {1: "raised", 2: "lowered"}
_OLD_COLOURS = dict(enumerate([NO_COLOUR, *HIGHLIGHTS.values()]))
_BUILT_IN_NAMES = {0x3E: "title"} | {level: f"heading {level}" for level in range(1, 10)}
_MERGES: dict[int, Literal["", "first", "later"]] = {0: "", 1: "later", 2: "first", 3: "first"}
_NOTE_SETTINGS = {"footnote": (2, 492), "endnote": (52, 494)}  # where the first number and the form are
_IN_EACH_SECTION = 1
_SHADED_CELLS = 22  # the most that one property describes
_MAX_BASES = 12  # how far styles can be based on each other


class _Style(NamedTuple):
    name: str
    base: int
    paragraph: bytes
    run: bytes


class Styles:
    def __init__(self, file: DocFile) -> None:
        self._file = file
        self._styles = _read_styles(file.part(Part.STYLES))
        self._fonts = _read_fonts(file.part(Part.FONTS))
        self._runs: dict[tuple[int, bytes], tuple[Look, Properties]] = {}

    def name(self, style: int) -> str:
        return self._styles[style].name if style in self._styles else ""

    def paragraph(self, listing: bytes) -> Properties:
        """Return a paragraph's properties, from its style's number and its own list."""
        properties: Properties = {}
        for style in self._chain(number(listing[:2])):
            properties.update(each_property(style.paragraph))
        properties.update(each_property(listing[2:]))
        for code in (Code.MORE, Code.MORE_FOR_TABLE):  # a long list lies in the data stream
            if code in properties:
                at = number(properties[code])
                size = number(self._file.data[at : at + 2])
                properties.update(each_property(self._file.data[at + 2 : at + 2 + size]))
        return properties

    def run(self, paragraph_style: int, listing: bytes) -> tuple[Look, Properties]:
        if (paragraph_style, listing) not in self._runs:
            own = dict(each_property(listing))
            styles = self._chain(paragraph_style)
            if Code.RUN_STYLE in own:
                styles += self._chain(number(own[Code.RUN_STYLE]))
            properties: Properties = {}
            for each in [*(style.run for style in styles), listing]:
                properties |= _over(properties, dict(each_property(each)))
            self._runs[paragraph_style, listing] = self._look(properties), properties
        return self._runs[paragraph_style, listing]

    def font(self, index: int) -> str:
        return self._fonts[index] if index < len(self._fonts) else ""

    def _chain(self, style: int) -> list[_Style]:
        """Return the styles that a style is based on, then itself."""
        chain: list[_Style] = []
        while style in self._styles and len(chain) < _MAX_BASES:
            chain.insert(0, self._styles[style])
            style = chain[0].base
        return chain

    def _look(self, properties: Properties) -> Look:
        def setting(code: Code) -> int:
            return number(properties.get(code, b""), is_signed=code == Code.LIFT)

        colour = _OLD_COLOURS.get(setting(Code.OLD_COLOUR), UNKNOWN)
        if Code.COLOUR in properties:
            colour = _colour(properties[Code.COLOUR])
        highlight = _OLD_COLOURS.get(setting(Code.HIGHLIGHT), UNKNOWN)
        return Look(
            is_hidden=bool(setting(Code.HIDDEN)),
            is_struck=bool(setting(Code.STRUCK) or setting(Code.DOUBLY_STRUCK)),
            is_bold=bool(setting(Code.BOLD)),
            shift=_SHIFTS.get(setting(Code.SHIFT), ""),
            lift=setting(Code.LIFT) / 2,
            size=setting(Code.SIZE) / 2 or 10,
            width=setting(Code.WIDTH) or 100,
            font=self.font(setting(Code.FONT)) if Code.FONT in properties else "",
            colour=text_colour(colour, highlight),
            fill=highlight or shading(properties.get(Code.RUN_SHADING), properties.get(Code.OLD_RUN_SHADING)),
        )


def _over(inherited: Properties, own: Properties) -> Properties:
    """Change each toggle in `own` from "as the style" or "against the style" to on or off, and return `own`.

    If `own` has a colour of Word 97, the newer colour is removed from `inherited`, so that it cannot win.
    """
    for code in _TOGGLES:
        if own.get(code) in (_AS_STYLE, _AGAINST_STYLE):
            is_on = bool(number(inherited.get(code, b""))) == (own[code] == _AS_STYLE)
            own[code] = bytes([is_on])
    if Code.OLD_COLOUR in own:
        inherited.pop(Code.COLOUR, None)
    return own


def _colour(stored: bytes) -> str:
    is_automatic = len(stored) < 4 or stored[3] == 0xFF
    return NO_COLOUR if is_automatic else from_rgb(*stored[:3])


def shading(new: bytes | None, old: bytes | None) -> str:
    """Return a background colour from Word 2000's shading property, `new`, or else from Word 97's, `old`."""
    if new:
        ink, paper, pattern = _colour(new[:4]), _colour(new[4:8]), number(new[8:10])
    elif old:
        bits = number(old)
        ink, paper = _OLD_COLOURS.get(bits & 31, UNKNOWN), _OLD_COLOURS.get(bits >> 5 & 31, UNKNOWN)
        pattern = bits >> 10
    else:
        return NO_COLOUR
    return {0: paper, 1: ink or BLACK, 0x3F: NO_COLOUR, 0xFFFF: NO_COLOUR}.get(pattern, UNKNOWN)


def indent_of(properties: Properties) -> float:
    return number(properties.get(Code.INDENT) or properties.get(Code.OLD_INDENT, b""), is_signed=True) / 20


def fixed_height(stored: bytes) -> float:
    """Return the height of a line or a row in points, or 0 if it grows. A fixed one is stored as a negative number."""
    return max(-number(stored[:2], is_signed=True), 0) / 20


def row_format(properties: Properties) -> RowFormat:
    definition = properties.get(Code.CELLS)
    if not definition:
        return RowFormat()
    count = definition[0]
    row = RowFormat(list(struct.unpack_from(f"<{count + 1}h", definition, 1)))
    row.is_header = bool(number(properties.get(Code.IS_HEADER_ROW, b"")))
    row.height = fixed_height(properties.get(Code.ROW_HEIGHT, b""))
    new, old = properties.get(Code.CELL_SHADING, b""), properties.get(Code.OLD_CELL_SHADING, b"")
    for index in range(count):
        at = 3 + 2 * count + 20 * index
        flags = number(definition[at : at + 2])
        fill = shading(new[10 * index : 10 * index + 10], old[2 * index : 2 * index + 2])
        if not fill and (index >= _SHADED_CELLS or Code.TABLE_STYLE in properties):
            fill = UNKNOWN
        down, across = _MERGES[flags >> 5 & 3], _MERGES[flags & 3]
        is_turned = bool(flags >> 2 & 7) or Code.TURNED_CELLS in properties
        row.cells.append(Cell([], merged_down=down, merged_across=across, fill=fill, is_turned=is_turned))
    return row


def form_answer(data: bytes, offset: int) -> bool | str:
    """Return the state of the tick box, or the choice in the drop-down list, at `offset`. A text field gives ""."""
    file = io.BytesIO(data[offset + 0x44 : offset + number(data[offset : offset + 4])])
    (flags,) = _next(file, "4xH4x")
    kind, choice = flags & 3, flags >> 2 & 31
    if not kind:
        return ""
    _string(file, ending=2)  # its name
    (default,) = _next(file, "H")
    if choice == 25:  # the author has not touched it
        choice = default
    if kind == 1:
        return bool(choice)
    for _ in range(5):  # its format, two help texts and two macros
        _string(file, ending=2)
    (count,) = _next(file, "2xH2x")
    entries = [_string(file) for _ in range(count)]
    return entries[choice] if choice < count else ""


def _next(file: io.BytesIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _string(file: io.BytesIO, ending: int = 0) -> str:
    (length,) = _next(file, "H")
    text = utf16(file.read(2 * length))
    file.read(ending)
    return text


def _counted(file: io.BytesIO) -> bytes:
    """Read bytes that follow their length, and the byte that pads them to an even length."""
    size = number(file.read(2))
    return file.read(size + size % 2)[:size]


def _read_styles(listing: bytes) -> dict[int, _Style]:
    file = io.BytesIO(listing)
    count, name_at = struct.unpack_from("<HH", _counted(file))
    styles = {}
    for index in range(count):
        stored = _counted(file)
        if not stored:
            continue
        built_in, kind_and_base = struct.unpack_from("<HH", stored)
        rest = io.BytesIO(stored[name_at:])
        name = _BUILT_IN_NAMES.get(built_in & 0xFFF, "")
        own_name = _string(rest, ending=2)
        kind = kind_and_base & 15
        if kind in (1, 2):  # for paragraphs, and for runs
            paragraph = _counted(rest)[2:] if kind == 1 else b""
            styles[index] = _Style(name or own_name, kind_and_base >> 4, paragraph, _counted(rest))
    return styles


def _read_fonts(listing: bytes) -> list[str]:
    names = []
    at = 4
    while at < len(listing):
        end = at + 1 + listing[at]
        names.append(utf16(listing[at + 40 : end]).partition("\0")[0])
        at = end
    return names


def list_rules(file: DocFile) -> dict[str, ListRule]:
    """Return the rule of each list, by its number."""
    stored = io.BytesIO(file.part(Part.LIST_SCHEMES, with_rest=True))
    headers = [_next(stored, "i22xBx") for _ in range(number(stored.read(2)))]
    schemes = {}
    for scheme, flags in headers:
        has_one_level = flags & 1
        schemes[scheme] = {depth: _level(stored) for depth in range(1 if has_one_level else 9)}

    stored = io.BytesIO(file.part(Part.LISTS, with_rest=True))
    headers = [_next(stored, "i8xB3x") for _ in range(number(stored.read(4)))]
    rules = {}
    for list_number, (scheme, overrides) in enumerate(headers, 1):
        rule = rules[str(list_number)] = ListRule(str(scheme), dict(schemes.get(scheme, {})))
        stored.read(4)
        for _ in range(overrides):
            start, flags = _next(stored, "iI")
            depth, restarts, has_own_level = flags & 15, flags & 0x10, flags & 0x20
            if has_own_level:
                rule.levels[depth] = _level(stored)
                start = rule.levels[depth].start
            if restarts and depth in rule.levels:
                rule.restarts[depth] = start
                rule.levels[depth] = replace(rule.levels[depth], start=start)
    return rules


def note_rules(file: DocFile) -> dict[str, NoteRule]:
    """Return how footnotes and endnotes are numbered."""
    settings = file.part(Part.SETTINGS)
    rules = {}
    for kind, (start_at, form_at) in _NOTE_SETTINGS.items():
        if len(settings) >= form_at + 2:
            # The two lowest bits say when the numbers start again. The other bits are the first number.
            start, restart = divmod(number(settings[start_at : start_at + 2]), 4)
            rules[kind] = NoteRule(start or 1, form_named(settings[form_at]), restart == _IN_EACH_SECTION)
    return rules


def _level(file: io.BytesIO) -> Level:
    start, form, flags, run_size, paragraph_size, restarts_under = _next(file, "iBB18xBBBx")
    paragraph = dict(each_property(file.read(paragraph_size)))
    file.read(run_size)
    pattern = re.sub("[\0-\x08]", lambda level: f"%{ord(level[0]) + 1}", _string(file))
    return Level(
        start=start,
        form=form_named(form),
        pattern=pattern,
        is_legal=bool(flags & 4),
        restarts_under=restarts_under if flags & 8 else 9,
        indent=indent_of(paragraph),
    )
