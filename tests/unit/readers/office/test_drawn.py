"""Text boxes, tick boxes, notes, links and cramped cells on a sheet."""

import re
import struct

import pytest
import xlwt

from docweir import readers
from docweir.readers.tables import cell_text
from tests.unit.readers.office import drawn
from tests.unit.readers.office.binary_rules import xls_with
from tests.unit.readers.office.samples import sample, texts

FILES = ["orders.xlsx", "orders.xls", "orders.ods"]


def content(name):
    return drawn.MADE[name]() if name in drawn.MADE else sample(name)


@pytest.mark.parametrize("name", FILES)
def test_a_tick_box_is_read_in_its_row(read, name):
    table = read(name, content(name)).blocks[1]
    assert table.rows == [["Item", "Choice"], ["Pump", "☒ Insured"], ["Hose", "☐ Insured"], ["Tank", "☒ By van"]]


@pytest.mark.parametrize("name", FILES)
def test_text_boxes_and_notes_are_read(read, name):
    book = read(name, content(name))
    assert texts(book)[3:7] == ["SHOWN first line", "SHOWN second line", "LATER in a text box", "SHOWN on navy"]
    assert texts(book)[7:] == [drawn.LONG, "Comment on A2: SHOWN in a note"]
    assert book.notes == ["Left out: text in the colour of its background (sheet 1)."]


@pytest.mark.parametrize("name", FILES)
def test_a_shape_is_hidden_with_its_row(tmp_path, name):
    (tmp_path / name).write_bytes(drawn.with_sixth_row_hidden(name, content(name)))
    book = readers.read(tmp_path / name, name)
    still_shown = ["LATER by a tick"] if name.endswith(".ods") else []  # LibreOffice ties a tick box to the page
    assert re.findall("LATER.*", cell_text(book.blocks)) == still_shown
    assert "Left out: shapes in hidden rows or columns (sheet 1)." in book.notes
    whole = readers.read(tmp_path / name, name, hidden="index")
    assert re.findall("SECRET|LATER", cell_text(whole.blocks)) == ["LATER", "LATER", "SECRET"]


def test_an_xls_is_read_although_a_note_has_extra_bytes(read):
    book = xlwt.Workbook()
    book.add_sheet("Stock").write(0, 0, "Tea")
    records = [
        (0x5D, struct.pack("<4H14x4x", 0x15, 18, 0x19, 7)),
        (0x1B6, struct.pack("<10xHH4x", 5, 16)),
        (0x3C, b"\0Check"),
        (0x3C, struct.pack("<HH4xHH4x", 0, 0, 5, 0)),
        (0x1C, struct.pack("<4HHB", 0, 0, 0, 7, 1, 0) + b"A" + bytes(3)),
    ]
    stored = b"".join(struct.pack("<HH", kind, len(body)) + body for kind, body in records)
    assert texts(read("a.xls", xls_with(book, stored)))[-1] == "Comment on A1: Check"


@pytest.mark.parametrize("name", ["cramped.xlsx", "cramped.xls", "cramped.ods"])
def test_a_cell_with_no_room_to_show_is_left_out(read, name):
    book = read(name, content(name))
    words = cell_text(book.blocks)
    assert re.findall("SECRET|4711|runs on", words) == ["runs on"]
    assert any("cells too small to read (sheet 1, cell B1; sheet 1, cell A2" in note for note in book.notes)


@pytest.mark.parametrize("name", ["cramped.xlsx", "cramped.xls", "cramped.ods"])
def test_a_formula_gives_its_link_if_it_spells_out_the_whole_address(read, name):
    words = cell_text(read(name, content(name)).blocks)
    assert re.findall(r"\w+ \(http.*?\)", words) == ["leaflet (https://example.com/pump)"]
