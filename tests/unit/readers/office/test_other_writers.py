"""Workbooks as libraries and LibreOffice save them."""

import io

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.styles import Font, PatternFill

from docweir.readers.office.sheets.number_formats import displayed
from docweir.readers.tables import cell_text
from tests.unit.readers.office.covered import photo
from tests.unit.readers.office.samples import sample, texts
from tests.unit.readers.office.styled import styled

UNCALCULATED = "Not read: 1 uncalculated formula result."
STYLED = ["styled.xlsx", "styled.xls", "styled.ods"]


def written(fill):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        fill(book, book.add_worksheet("Stock"))
    return saved.getvalue()


def styled_content(name):
    return styled() if name.endswith(".xlsx") else sample(name)


def test_a_solid_fill_with_no_colour_is_black(read):
    book = openpyxl.Workbook()
    book.active.append(["Salary", "SECRET"])
    book.active["B1"].fill = PatternFill("solid", fgColor="000000")
    book.active["B1"].font = Font(color="000000")
    assert texts(read("a.xlsx", book))[1:] == ["Salary"]


def test_the_zero_that_stands_for_a_missing_result_is_not_read(read):
    book = read("a.xlsx", written(lambda _, sheet: sheet.write_column("A1", [700, 0, "=A1+A2"])))
    assert cell_text(book.blocks).split() == ["Stock", "700", "0", "=A1+A2"]
    assert book.notes == [UNCALCULATED]


def test_an_xls_with_no_results_says_so(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Stock")
    sheet.write(0, 0, 700)
    sheet.write(1, 0, xlwt.Formula("A1*2"))
    assert read("a.xls", book).notes == [UNCALCULATED]


def test_a_picture_in_a_large_cell_covers_no_neighbour(read):
    def fill(_, sheet):
        sheet.set_default_row(120)
        sheet.write_column("A1", ["Pump", "Hose", "Tank"])

    book = openpyxl.load_workbook(io.BytesIO(written(fill)))
    book.active.sheet_format.defaultColWidth = 40
    book.active["B2"] = "Blue"
    picture = openpyxl.drawing.image.Image(photo())
    picture.width, picture.height = 200, 100
    book.active.add_image(picture, "A1")
    book.active["A1"] = None
    assert cell_text(read("a.xlsx", book).blocks).replace(",", "").split()[1:4] == ["Hose", "Blue", "Tank"]


@pytest.mark.parametrize("draws_hidden_cells", [False, True])
def test_a_chart_has_the_values_of_hidden_cells_only_if_it_draws_them(read, draws_hidden_cells):
    def fill(book, sheet):
        later = book.add_worksheet("Our costs")
        later.write_column("A1", [11, 4712, 13])
        later.write_column("B1", [4711, 4711, 4711])
        later.set_column("B:B", options={"hidden": True})
        later.set_row(1, options={"hidden": True})
        chart = book.add_chart({"type": "line"})
        for column in "AB":
            chart.add_series({"values": f"='Our costs'!${column}$1:${column}$3"})
        if draws_hidden_cells:
            chart.show_hidden_data()
        sheet.insert_chart("A1", chart)

    rows = read("a.xlsx", written(fill)).blocks[1].rows[1:]
    whole = [["1", "11", "4711"], ["2", "4712", "4711"], ["3", "13", "4711"]]
    assert rows == (whole if draws_hidden_cells else [["1", "11"], ["3", "13"]])


@pytest.mark.parametrize("name", STYLED)
def test_the_colour_of_a_number_format_replaces_that_of_the_font(read, name):
    rows = read(name, styled_content(name)).blocks[1].rows
    assert [row[1] for row in rows[1:]] == ["11", "", "13", "", "15"]


@pytest.mark.parametrize("name", STYLED)
def test_a_page_header_keeps_its_formatting(read, name):
    assert texts(read(name, styled_content(name)))[2:] == ["Up to 10⁵ litres for [struck out: nine] ten & more"]


@pytest.mark.parametrize(
    ("stored", "code", "shown"),
    [("-3530", "yyyy-mm-dd", "1890-05-01"), ("-0.25", "[h]:mm", "-6:00"), ("-4", '[<0]"("0")";0', "(4)")],
)
def test_a_number_below_zero(stored, code, shown):
    assert displayed(stored, code) == shown
