"""Read an XLS into a `Sheet` for each sheet, with xlrd.

Filters, page headers, notes, drawings and conditional formats come from `xls_records`.
"""

import importlib
import io
import struct
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from docweir.model.blocks import Extraction
from docweir.model.marks import tidy
from docweir.readers import limits
from docweir.readers.office.binary import Streams, number, utf16
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, from_rgb
from docweir.readers.office.runs import Look, Run, Shift
from docweir.readers.office.sheets import xls_records
from docweir.readers.office.sheets.book import read_book
from docweir.readers.office.sheets.formulas import formula_text, xls_text
from docweir.readers.office.sheets.margins import margin_runs, used_margins
from docweir.readers.office.sheets.number_formats import BUILT_IN
from docweir.readers.office.sheets.sheet import (
    EVERYWHERE,
    POINTS_PER_CHARACTER,
    Area,
    Filter,
    Sheet,
    Style,
)
from docweir.readers.office.sheets.xls_drawings import Drawings, runs_of
from docweir.readers.office.sheets.xls_records import Part, Records, split_records
from docweir.readers.office.sheets.xls_rules import Rules

xlrd: Any = importlib.import_module("xlrd")  # it has no types

_SHIFTS: dict[int, Shift] = {1: "raised", 2: "lowered"}
_LOCAL_DATES = (14, 22)  # formats that follow the viewer's locale
_AUTOMATIC = 0x7FFF


def read_xls(streams: Streams) -> Extraction:
    # olefile accepts containers that xlrd's own code refuses, so xlrd gets only the stream.
    records = split_records(streams.read("Workbook" if "Workbook" in streams else "Book"))
    try:
        workbook = xlrd.open_workbook(
            file_contents=bytes(records.for_xlrd), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise limits.encrypted() if "encrypted" in str(error) else limits.damaged() from None
    except (AssertionError, TypeError, AttributeError, UnboundLocalError, xlrd.formula.FormulaError):
        raise limits.damaged() from None  # xlrd checks little, so damage shows as any of these
    unread = Counter[str]()
    return read_book(_sheets(workbook, records, unread), unread)


def _sheets(workbook: Any, records: Records, unread: Counter[str]) -> Iterator[Sheet]:
    fonts = [_font(workbook, font) for font in workbook.font_list]
    styles = [_style(workbook, entry, fonts) for entry in workbook.xf_list]
    drawings = Drawings(records.shared, fonts, partial(_colour, workbook))
    for index, source in enumerate(workbook.sheets()):
        sheet = Sheet(source.name, f"sheet {index + 1}", unread, bool(source.visibility), bool(workbook.datemode))
        for row, cells in enumerate(source.get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    changes = source.rich_text_runlist_map.get((row, column))
                    runs = runs_of(cell.value, changes, fonts) if changes else None
                    _put(sheet, row + 1, column + 1, cell, styles[cell.xf_index], runs)
        for row, state in source.rowinfo_map.items():
            is_flat = not state.height and state.height_mismatch  # without that flag, Excel fits the row to its text
            height = state.height / 20 if state.height_mismatch else 0
            sheet.rows.add(row + 1, bool(state.hidden or is_flat), state.outline_level, height)
        for column, state in source.colinfo_map.items():
            width = state.width / 256 * POINTS_PER_CHARACTER
            sheet.columns.add(column + 1, bool(state.hidden) or not width, state.outline_level, width)
        sheet.merges = [Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells]
        for link in source.hyperlink_list:
            sheet.links[link.frowx + 1, link.fcolx + 1] = link.url_or_path if link.type == "url" else ""
        sheet.comments = [((row + 1, column + 1), note.text) for (row, column), note in source.cell_note_map.items()]
        part = records.of_sheets[index] if index < len(records.of_sheets) else Part()
        _apply(sheet, part, workbook, index)
        drawings.add(sheet, part)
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


def _apply(sheet: Sheet, part: Part, workbook: Any, index: int) -> None:
    """Add what the records say that xlrd does not read."""
    texts = {drawn.id: drawn.text for drawn in part.drawn}
    for note in part.bodies[xls_records.NOTE]:
        row, column, drawn_id = struct.unpack_from("<HH2xH", note)
        sheet.comments.append(((row + 1, column + 1), texts.get(drawn_id, "")))
    if part.formulas and part.formulas == part.empty_results:  # so a program that cannot calculate saved them
        sheet.unread["uncalculated formula result"] += part.formulas
    for formula in part.bodies[xls_records.FORMULA]:
        place = number(formula[:2]) + 1, number(formula[2:4]) + 1
        sheet.add_link_formula(*place, formula_text(formula[22:], place, is_xlsb=False))
    if part.bodies[xls_records.IS_FILTERED] or part.bodies[xls_records.FILTER]:
        names = [name for name in workbook.name_map.get("_filterdatabase", []) if name.scope == index]
        for name in names:
            references = name.result.value if name.result and name.result.kind == xlrd.oREF else None
            for reference in references or []:
                sheet.filters.append(Filter(Area(reference.rowxlo + 1, 1, reference.rowxhi, 1)))
    if part.bodies[xls_records.BACKGROUND]:
        sheet.painted.append(EVERYWHERE)
    codes = {key: each.format_str or "" for key, each in workbook.format_map.items()}
    sheet.rules = Rules(partial(_colour, workbook), codes).read(part.rules)
    for stored in part.bodies[xls_records.HEADER] + part.bodies[xls_records.FOOTER]:
        if workbook.biff_version < 80:
            sheet.margins.append(margin_runs(stored[1:].decode(workbook.encoding, "ignore")))
        else:
            is_wide = number(stored[2:3]) & 1
            sheet.margins.append(margin_runs(utf16(stored[3:]) if is_wide else stored[3:].decode("latin-1")))
    for stored in part.bodies[xls_records.MORE_MARGINS]:
        sheet.margins += _other_margins(io.BytesIO(stored))


def _other_margins(stored: io.BytesIO) -> Iterator[list[Run]]:
    """Yield the headers and the footers of the even pages and of the first page, if the sheet uses them."""
    view, flags, *lengths = struct.unpack("<12x16s5H", stored.read(38))
    texts = [xls_text(stored, number(stored.read(2))) if length else "" for length in lengths]
    if not any(view):  # those of a saved view are not shown
        yield from used_margins(["", "", *texts], flags)
