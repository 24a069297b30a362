"""XLSX, XLS, XLSB and ODS."""

import io
import re
import struct
from datetime import date
from zipfile import ZipFile

import openpyxl
import pytest
import xlwt
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.styles.colors import Color
from openpyxl.worksheet.table import Table, TableStyleInfo

from docweir.readers.office.sheets.number_formats import displayed
from docweir.readers.tables import cell_text
from tests.unit.readers.fuzz.files import xlsx, zipped
from tests.unit.readers.office.binary_rules import xls_with
from tests.unit.readers.office.samples import sample, texts

WORKBOOKS = ["workbook.xlsx", "workbook.xls", "workbook.ods"]
STOCK = [["Item", "Depot"], ["Hose", "North"], ["Butt", "South"], ["Rake", "North"]]
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in STOCK:
        sheet.append(row)
    return sheet


@pytest.fixture
def rows(read, sheet):
    return lambda: read("a.xlsx", sheet.parent).blocks[1].rows


@pytest.mark.parametrize("name", WORKBOOKS)
def test_every_format_shows_the_same_cells(read, name):
    assert read(name, sample(name)).blocks[1].rows == [
        ["Item", "Price", "Remark"],
        ["Bench", "12.5%", ""],
        ["Table", "1,250.50", ""],
        ["Filter", "3", "10⁵ litres"],
        ["Chair", "4", "[struck out: red] blue"],
        ["Shed", "5", "White on blue"],
        ["Gate", "6", "the leaflet (https://example.com/gate)"],
    ]


@pytest.mark.parametrize("name", WORKBOOKS)
def test_the_footer_and_the_comments_follow_the_cells(read, name):
    assert texts(read(name, sample(name)))[2:4] == ["Valid until May", "Comment on A2: Includes engraving"]


def test_a_filter_without_criteria_hides_nothing(sheet, rows):
    sheet.auto_filter.ref = "A1:B4"
    sheet.row_dimensions[3].hidden = True
    assert STOCK[2] not in rows()


def test_a_hidden_row_that_the_filter_lets_through_was_hidden_by_hand(sheet, rows):
    sheet.auto_filter.ref = "A1:B4"
    sheet.auto_filter.add_filter_column(1, ["North"])
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[4].hidden = True
    assert rows() == STOCK[:3]


def test_the_filter_of_a_saved_view_hides_nothing(read):
    cells = ["<row><c><v>1</v></c></row>", '<row hidden="1"><c><v>2</v></c></row>']
    criteria = '<autoFilter ref="A1:A2"><filterColumn><top10/></filterColumn></autoFilter>'
    view = f"<customSheetViews><customSheetView>{criteria}</customSheetView></customSheetViews>"
    assert texts(read("a.xlsx", xlsx(cells, after=view))) == ["Stock", "1"]


def test_a_hidden_row_in_an_open_group_was_hidden_by_hand(sheet, rows):
    sheet.row_dimensions.group(2, 4)
    sheet.row_dimensions[3].hidden = True
    assert STOCK[2] not in rows()


def test_a_row_without_height_is_hidden(read):
    cells = ["<row><c><v>1</v></c></row>", '<row ht="0"><c><v>2</v></c></row>']
    assert texts(read("a.xlsx", xlsx(cells))) == ["Stock", "1"]


def test_a_merged_cell_stays_while_any_of_it_is_visible(sheet, rows):
    sheet.merge_cells("B2:B3")
    sheet.row_dimensions[2].hidden = True
    assert rows()[1] == ["Butt", "North"]


def test_the_white_of_the_theme_is_white(sheet, rows):
    sheet["B3"].font = Font(color=Color(theme=0))
    assert rows()[2] == ["Butt", ""]


def test_white_names_stay_in_a_table_that_has_a_style(sheet, rows):
    sheet.add_table(Table(displayName="Stock", ref="A1:B4", tableStyleInfo=TableStyleInfo("TableStyleMedium2")))
    sheet["B1"].font = Font(color="FFFFFF")
    assert rows() == STOCK


def test_white_text_stays_where_a_rule_may_fill_its_cell(sheet, rows):
    sheet.conditional_formatting.add("B2:B4", CellIsRule("equal", ['"South"'], fill=PatternFill(bgColor="FF0000")))
    sheet["B3"].font = Font(color="FFFFFF")
    assert rows() == STOCK


def test_a_zero_that_its_format_leaves_blank_is_no_hidden_content(read, sheet):
    sheet["B3"], sheet["B3"].number_format = 0, "0;-0;;@"
    assert not read("a.xlsx", sheet.parent).has_omissions


def test_a_format_that_masks_text_shows_the_mask(sheet, rows):
    sheet["B3"].number_format = ';;;"xxx"'
    assert rows()[2] == ["Butt", "xxx"]


def test_a_number_that_only_its_colour_marks_as_negative_keeps_its_sign():
    assert displayed("-5", "0.00;[Red]0.00") == "-5.00"


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [
        ("0.125", "0.0%", "12.5%"),
        ("0.30000000000000004", "General", "0.3"),
        ("1250.5", "#,##0.00\\ [$€-407]", "1,250.50 €"),
        ("-1482", "#,##0;(#,##0)", "(1,482)"),
        ("-5", '"$"0.00', "-$5.00"),
        ("0", '#,##0;-#,##0;"-"??', "-"),
        ("2.5", "0", "3"),
        ("123", "00000", "00123"),
        ("5551234567", "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
        ("1234567", '0.0,,"M"', "1.2M"),
        ("1.5", "# ?/?", "1 1/2"),
        ("12345.678", "0.00E+00", "1.23E+04"),
        ("46085", "dddd d mmm yyyy", "Wednesday 4 Mar 2026"),
        ("46085.5451388889", "dd/mm/yy h:mm AM/PM", "04/03/26 1:05 PM"),
        ("46085", 'ggge"年"m"月"d"日"(aaa)', "2026年3月4日(Wed)"),
        ("1.25", "[h]:mm", "30:00"),
    ],
)
def test_a_number_reads_as_excel_shows_it(stored, code, shown):
    assert displayed(stored, code) == shown


def test_tables_on_one_sheet_are_parted_where_a_new_header_starts(read):
    book = openpyxl.Workbook()
    for row in (["Item", "Cost"], ["Tea", 4], [], ["Jam", 9], [], ["Staff"], ["Name", "Age"], ["Oak", 31]):
        book.active.append(row)
    _, first, second = read("a.xlsx", book).blocks
    assert first.rows == [["Item", "Cost"], ["Tea", "4"], ["Jam", "9"]]
    assert (second.text, second.rows) == ("Staff", [["Name", "Age"], ["Oak", "31"]])


def test_the_last_cell_of_a_sheet_is_read(read, sheet):
    sheet["XFD1048576"] = "far"
    assert texts(read("a.xlsx", sheet.parent))[-1] == "far"


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_left_out(read, sheet, state):
    other = sheet.parent.create_sheet()
    other["A1"], other.sheet_state = "words", state
    assert read("a.xlsx", sheet.parent).notes == ["Left out: hidden sheets (sheet 2)."]


def test_excel_97_keeps_formats_and_merges(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Rates")
    sheet.write_merge(0, 0, 0, 1, "Title")
    for column, (name, value, code) in enumerate([("Rate", 0.12, "0%"), ("From", date(2026, 3, 4), "d mmm yyyy")]):
        sheet.write(1, column, name)
        sheet.write(2, column, value, xlwt.easyxf(num_format_str=code))
    table = read("a.xls", book).blocks[1]
    assert (table.text, table.rows) == ("Title", [["Rate", "From"], ["12%", "4 Mar 2026"]])


def test_bold_names_part_two_tables_of_words(read):
    book = openpyxl.Workbook()
    for row in (["Name", "City"], ["Oak", "Ely"], ["Elm", "Rye"], [], ["Product", "Colour"], ["Hat", "Red"]):
        book.active.append(row)
    for cell in book.active[5]:
        cell.font = Font(bold=True)
    assert read("a.xlsx", book).blocks[2].rows == [["Product", "Colour"], ["Hat", "Red"]]


def test_a_crossed_out_cell_says_so(sheet, rows):
    sheet["B2"].font = Font(strike=True)
    assert rows()[1][1] == f"[struck out: {STOCK[1][1]}]"


SCIENTIFIC = [
    ("12345", "0.00E+00", "1.23E+04"),
    ("12345", "##0.0E+0", "12.3E+3"),
    ("0.00125", "0.0E+00", "1.3E-03"),
    ("9.996", "0.00E+00", "1.00E+01"),
    ("0", "0.00E+00", "0.00E+00"),
    ("3.7477917436899901E-22", "0.0000000000000000E+00", "3.7477917436899900E-22"),
]


@pytest.mark.parametrize(("stored", "code", "shown"), SCIENTIFIC)
def test_a_power_of_ten_has_the_digits_that_excel_shows(stored, code, shown):
    assert displayed(stored, code) == shown


def test_codes_for_characters_are_replaced(read):
    book = openpyxl.Workbook()
    book.active["A1"] = "Caf_x00e9_ _xD83D__xDE00__x000d_"
    assert texts(read("a.xlsx", book))[1:] == ["Café 😀"]


@pytest.mark.parametrize(("is_set_by_hand", "shown"), [(False, ["Tea", "Jam"]), (True, ["Jam"])])
def test_a_row_of_an_xls_with_no_height_is_hidden_only_if_that_was_chosen(read, is_set_by_hand, shown):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stock")
    sheet.write(0, 0, "Tea")
    sheet.write(1, 0, "Jam")
    sheet.row(0).height, sheet.row(0).height_mismatch = 0, is_set_by_hand
    assert cell_text(read("a.xls", book).blocks[1:]).split() == shown


@pytest.mark.parametrize(("flags", "shown"), [(0, []), (1, ["Even"]), (3, ["First", "Even"])])
def test_an_xls_has_the_headers_of_first_and_even_pages_if_they_are_on(read, flags, shown):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stock")
    sheet.write(0, 0, "Tea")
    sheet.header_str = sheet.footer_str = b""
    body = struct.pack("<H26x5H", 0x89C, flags, 4, 0, 5, 0) + b"\4\0\0Even\5\0\0First"
    assert texts(read("a.xls", xls_with(book, struct.pack("<HH", 0x89C, len(body)) + body)))[2:] == shown


def test_a_result_that_an_ods_saved_without_its_text_is_read(read):
    with ZipFile(io.BytesIO(sample("workbook.ods"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    content = parts["content.xml"].replace(b"<text:p>518</text:p>", b"<text:p/>")
    assert content != parts["content.xml"]
    assert read("a.ods", zipped(parts | {"content.xml": content})).blocks[-1].rows[-1] == ["Quarter", "518"]


def test_an_ods_with_an_empty_text_position_is_read(read):
    with ZipFile(io.BytesIO(sample("workbook.ods"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    content = re.sub(rb'text-position="[^"]*"', b'text-position=""', parts["content.xml"])
    assert "105 litres" in cell_text(read("a.ods", zipped(parts | {"content.xml": content})).blocks)
