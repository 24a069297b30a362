"""Binary workbooks."""

import struct

import pytest

from docweir.readers.tables import cell_text
from tests.unit.readers.office import xlsb_files as xlsb
from tests.unit.readers.office.xlsb_files import area, record, row, text, wide

POWER = b"\1" + wide("105") + struct.pack("<IHH", 1, 2, xlsb.RAISED_FONT)
STRINGS = record(19, b"\0" + wide("Tea")) + record(19, POWER)
COMMENT = record(635, bytes(4) + area(0, 0, 0, 0)) + record(637, b"\0" + wide("Check it"))
SECOND_COLUMN_HIDDEN = record(60, struct.pack("<4IH", 1, 1, 2000, 0, 1))
LINK = record(494, area(0, 0, 0, 0) + wide("web"))
CALL = b"\x17\x14\0" + "https://example.com/".encode("utf-16-le") + b"\x42\1\x67\1"
FILTER = record(161, area(0, 2, 0, 0)) + record(165)
TWO_ROWS = row(0) + text(0, "Item") + row(1, is_hidden=True) + text(0, "Jam")


def cell(kind, value, style=xlsb.PLAIN):
    return row(0) + record(kind, struct.pack("<II", 0, style) + value)


SHEETS = {
    "whole hundredths": (cell(2, struct.pack("<i", -1250 << 2 | 3)), "-12.5"),
    "short float": (cell(2, struct.pack("<d", 2.5)[4:]), "2.5"),
    "formatted number": (cell(5, struct.pack("<d", 0.25), xlsb.PERCENT), "25%"),
    "shared string": (cell(7, bytes(4)), "Tea"),
    "shared string with a power": (cell(7, b"\1\0\0\0"), "10⁵"),
    "own string with a power": (cell(62, POWER), "10⁵"),
    "truth value": (cell(4, b"\1"), "TRUE"),
    "error": (cell(3, b"\7"), "#DIV/0!"),
    "link": (row(0) + text(0, "Shop") + LINK, "Shop (https://example.com/)"),
    "link by a formula": (cell(8, wide("Shop") + struct.pack("<2xI", len(CALL)) + CALL), "Shop (https://example.com/)"),
    "header and footer": (record(479, bytes(2) + wide("&CDraft") + wide("&LMay")), "Draft\nMay"),
    "header of the first page": (record(479, b"\2\0" + wide("") * 2 + wide("Off") * 2 + wide("Cover")), "Cover"),
    "hidden row": (TWO_ROWS, "Item"),
    "filtered row": (TWO_ROWS + FILTER, "Item\nJam"),
    "hidden column": (SECOND_COLUMN_HIDDEN + row(0) + text(0, "Tea") + text(1, "Cost"), "Tea"),
    "white text": (row(0) + text(0, "Tea") + text(1, "Cost", xlsb.WHITE), "Tea"),
    "white on blue": (row(0) + text(0, "Cost", xlsb.WHITE_ON_BLUE), "Cost"),
    "white in a table": (row(0) + text(0, "Cost", xlsb.WHITE) + record(343, area(0, 1, 0, 1)), "Cost"),
    "merged into a hidden column": (
        SECOND_COLUMN_HIDDEN + row(0) + text(1, "Title") + record(176, area(0, 0, 1, 2)),
        "Title",
    ),
}


@pytest.mark.parametrize(("sheet", "shown"), SHEETS.values(), ids=SHEETS)
def test_a_sheet_reads_as_excel_shows_it(read, sheet, shown):
    assert cell_text(read("a.xlsb", xlsb.workbook(sheet, STRINGS)).blocks) == f"Stock0\n{shown}"


def test_a_comment_names_its_cell(read):
    workbook = xlsb.workbook(row(0) + text(0, "Tea"), comments=COMMENT)
    assert read("a.xlsb", workbook).blocks[-1].text == "Comment on A1: Check it"


def test_a_cell_under_a_box_is_left_out(read):
    place = "<from><col>1</col><row>0</row></from><to><col>2</col><row>1</row></to>"
    box = '<sp><spPr><prstGeom prst="rect"/><solidFill><srgbClr val="000000"/></solidFill></spPr></sp>'
    drawing = f"<wsDr><twoCellAnchor>{place}{box}</twoCellAnchor></wsDr>"
    book = read("a.xlsb", xlsb.workbook(row(0) + text(0, "Tea") + text(1, "Cost"), drawing=drawing))
    assert cell_text(book.blocks) == "Stock0\nTea"
    assert "Left out: text under a box (sheet 1, cell B1)." in book.notes
