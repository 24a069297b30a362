"""Read an XLS into a `Sheet` for each sheet, with xlrd.

xlrd skips filters and page headers, so those records of [MS-XLS] are read here.
"""

import importlib
import io
import struct
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from docweir.model.blocks import Extraction
from docweir.model.marks import tidy
from docweir.readers import limits
from docweir.readers.office.binary import Streams, number, utf16
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, from_rgb
from docweir.readers.office.runs import Look, Run, Shift
from docweir.readers.office.sheets.book import read_book
from docweir.readers.office.sheets.number_formats import BUILT_IN
from docweir.readers.office.sheets.sheet import EVERYWHERE, Area, Filter, Sheet, Style, margin_text
from docweir.readers.office.sheets.xls_covers import covers_in
from docweir.readers.office.sheets.xls_rules import RULE_RECORDS, Rules

xlrd: Any = importlib.import_module("xlrd")  # it has no types

_Records = dict[int, list[bytes]]  # by kind

_START, _END, _HEADER, _FOOTER, _IS_FILTERED, _FILTER = 0x0809, 0x000A, 0x0014, 0x0015, 0x009B, 0x009E
_BACKGROUND, _DRAWINGS = 0x00E9, 0x00EB
_RULES = RULE_RECORDS[0]  # all records of conditional formats are kept under this kind, since their order matters
_SHAPES, _OBJECT, _OBJECT_TEXT, _CONTINUED = 0x00EC, 0x005D, 0x01B6, 0x003C
_WORKSHEET = 0x10
_SHIFTS: dict[int, Shift] = {1: "raised", 2: "lowered"}
_LOCAL_DATES = (14, 22)  # formats that follow the viewer's locale
_AUTOMATIC = 0x7FFF


def read_xls(streams: Streams) -> Extraction:
    # olefile accepts containers that xlrd's own code refuses, so xlrd gets only the stream.
    stream = streams.read("Workbook" if "Workbook" in streams else "Book")
    try:
        workbook = xlrd.open_workbook(
            file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise limits.encrypted() if "encrypted" in str(error) else limits.damaged() from None
    except (AssertionError, TypeError, AttributeError, UnboundLocalError, xlrd.formula.FormulaError):
        raise limits.damaged() from None  # xlrd checks little, so damage shows as any of these
    shared, of_sheets = _extra_records(stream)
    unread = Counter[str]()
    book = read_book(_sheets(workbook, shared, of_sheets, unread), unread)
    if _DRAWINGS in shared:
        book.notes.append("Not read: any charts, pictures and text boxes. Save the file as XLSX to have them read.")
    return book


def _sheets(workbook: Any, shared: _Records, of_sheets: list[_Records], unread: Counter[str]) -> Iterator[Sheet]:
    fonts = [_font(workbook, font) for font in workbook.font_list]
    styles = [_style(workbook, entry, fonts) for entry in workbook.xf_list]
    pictures = b"".join(shared.get(_DRAWINGS, []))
    for index, source in enumerate(workbook.sheets()):
        sheet = Sheet(source.name, f"sheet {index + 1}", unread, bool(source.visibility), bool(workbook.datemode))
        for row, cells in enumerate(source.get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    changes = source.rich_text_runlist_map.get((row, column))
                    runs = _runs(cell.value, changes, fonts) if changes else None
                    _put(sheet, row + 1, column + 1, cell, styles[cell.xf_index], runs)
        for row, state in source.rowinfo_map.items():
            sheet.rows.add(row + 1, bool(state.hidden) or not state.height, state.outline_level)
        for column, state in source.colinfo_map.items():
            sheet.columns.add(column + 1, bool(state.hidden) or not state.width, state.outline_level)
        sheet.merges = [Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
        for link in source.hyperlink_list:
            sheet.links[link.frowx + 1, link.fcolx + 1] = link.url_or_path if link.type == "url" else ""
        sheet.comments = [((row + 1, column + 1), note.text) for (row, column), note in source.cell_note_map.items()]
        extra = of_sheets[index] if index < len(of_sheets) else {}
        _apply(sheet, extra, workbook, index)
        sheet.covers += covers_in(b"".join(extra.get(_SHAPES, [])), extra.get(_OBJECT, []), pictures)
        yield sheet


def _put(sheet: Sheet, row: int, column: int, cell: Any, style: Style, runs: list[Run] | None) -> None:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        sheet.put_number(row, column, repr(cell.value), style)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        sheet.put_text(row, column, xlrd.error_text_from_code.get(cell.value, "#N/A"), style)
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        sheet.put_text(row, column, "TRUE" if cell.value else "FALSE", style)
    else:
        sheet.put_text(row, column, runs or tidy(cell.value), style)


def _runs(text: str, changes: list[tuple[int, int]], fonts: list[Look]) -> list[Run]:
    """Split a text into runs where its font changes. `changes` has each position with its index in `fonts`.

    The part before the first change has the cell's font.
    """
    runs = [Run(text[: changes[0][0]])]
    for (start, font), (end, _) in pairwise([*changes, (len(text), 0)]):
        runs.append(Run(text[start:end], fonts[font]))
    return runs


def _font(workbook: Any, font: Any) -> Look:
    return Look(
        is_struck=bool(font.struck_out),
        is_bold=font.weight > 500,
        shift=_SHIFTS.get(font.escapement, ""),
        size=font.height / 20,
        font=font.name,
        colour=BLACK if font.colour_index == _AUTOMATIC else _colour(workbook, font.colour_index),
    )


def _style(workbook: Any, entry: Any, fonts: list[Look]) -> Style:
    key = entry.format_key
    own_code = workbook.format_map[key].format_str if key in workbook.format_map else None
    code = BUILT_IN[key] if key in _LOCAL_DATES else own_code or BUILT_IN.get(key)
    fills = {0: NO_COLOUR, 1: _colour(workbook, entry.background.pattern_colour_index)}
    return Style.of(fonts[entry.font_index]._replace(fill=fills.get(entry.background.fill_pattern, UNKNOWN)), code)


def _colour(workbook: Any, index: int) -> str:
    channels = workbook.colour_map.get(index)
    return from_rgb(*channels) if channels else UNKNOWN


def _apply(sheet: Sheet, extra: _Records, workbook: Any, index: int) -> None:
    if _IS_FILTERED in extra or _FILTER in extra:
        names = [name for name in workbook.name_map.get("_filterdatabase", []) if name.scope == index]
        for name in names:
            references = name.result.value if name.result and name.result.kind == xlrd.oREF else None
            for reference in references or []:
                sheet.filters.append(Filter(Area(reference.rowxlo + 1, 1, reference.rowxhi, 1)))
    if _BACKGROUND in extra:
        sheet.painted.append(EVERYWHERE)
    codes = {key: each.format_str or "" for key, each in workbook.format_map.items()}
    sheet.rules = Rules(partial(_colour, workbook), codes).read(extra.get(_RULES, []))
    for stored in [*extra.get(_HEADER, []), *extra.get(_FOOTER, [])]:
        if workbook.biff_version < 80:
            sheet.margins.append(margin_text(stored[1:].decode(workbook.encoding, "ignore")))
        else:
            is_wide = number(stored[2:3]) & 1
            sheet.margins.append(margin_text(utf16(stored[3:]) if is_wide else stored[3:].decode("latin-1")))


def _extra_records(stream: bytes) -> tuple[_Records, list[_Records]]:
    """Return the records that xlrd skips, by kind: those of the workbook, and those of each worksheet."""
    wanted = (_HEADER, _FOOTER, _IS_FILTERED, _FILTER, _BACKGROUND, _DRAWINGS, _SHAPES)
    shared: _Records = {}
    of_sheets = []
    open_parts = [shared]  # a chart's records lie among its sheet's
    at = previous = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind == _CONTINUED and previous in (_DRAWINGS, _SHAPES):
            kind = previous
        if kind == _START and at:
            open_parts.append({})
            if number(stream[at + 6 : at + 8]) == _WORKSHEET:
                of_sheets.append(open_parts[-1])
        elif kind == _END and len(open_parts) > 1:
            open_parts.pop()
        elif kind in wanted:
            open_parts[-1].setdefault(kind, []).append(stream[at + 4 : at + 4 + size])
        elif kind in RULE_RECORDS:
            open_parts[-1].setdefault(_RULES, []).append(stream[at : at + 4 + size])
        elif kind == _OBJECT:  # keep its kind
            open_parts[-1].setdefault(_OBJECT, []).append(stream[at + 8 : at + 10])
        elif kind == _OBJECT_TEXT and _OBJECT in open_parts[-1]:  # add the length of its text
            open_parts[-1][_OBJECT][-1] += stream[at + 14 : at + 16]
        at += 4 + size
        previous = kind
    return shared, of_sheets
