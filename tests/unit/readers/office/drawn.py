"""Workbooks with boxes and with cramped cells. Run this module to make their other formats, with LibreOffice."""

import io
import struct
from types import SimpleNamespace
from zipfile import ZipFile

import xlsxwriter

from docweir.readers.office.binary import Streams
from tests.unit.readers.fuzz.files import zipped
from tests.unit.readers.office.samples import make_copies
from tests.unit.readers.outlook import compound_file

LONG = "SHOWN " + "long words " * 900 + "end"  # an XLS needs several records for it
CONTROL_TYPE = '<v:shapetype id="_x0000_t201" coordsize="21600,21600" o:spt="201"/>'
TICK_BOXES = [(1, "Checkbox", "Insured", True), (2, "Checkbox", "Insured", False), (3, "Radio", "By van", True)]
TICK_BOXES += [(5, "Checkbox", "LATER by a tick", True)]


def _control(row, kind, label, is_ticked):
    """A control in column B, as Excel saves it."""
    return f"""<v:shape id="_x0000_s{1030 + row}" type="#_x0000_t201" style="position:absolute;margin-left:50pt;
    margin-top:{15 * row}pt;width:40pt;height:14pt"><v:textbox><div><font>{label}<br></font></div></v:textbox>
    <x:ClientData ObjectType="{kind}"><x:SizeWithCells/><x:Anchor>1, 2, {row}, 0, 1, 60, {row}, 19</x:Anchor>
    {"<x:Checked>1</x:Checked>" * is_ticked}</x:ClientData></v:shape>"""


def _without_controls():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet("Orders")
        sheet.write_row("A1", ["Item", "Choice"])
        sheet.write_column("A2", ["Pump", "Hose", "Tank"])
        sheet.write_comment("A2", "SHOWN in a note")
        sheet.insert_textbox("E2", "SHOWN first line\nSHOWN second line", {"height": 40})
        sheet.insert_textbox("E6", "LATER in a text box", {"height": 14, "y_offset": 2})
        sheet.insert_textbox("E12", "SECRET white", {"font": {"color": "white"}, "fill": {"color": "white"}})
        sheet.insert_textbox("E22", "SHOWN on navy", {"font": {"color": "white"}, "fill": {"color": "navy"}})
        sheet.insert_textbox("E32", LONG)
    return saved


def orders():
    with ZipFile(_without_controls()) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    controls = (CONTROL_TYPE + "".join(_control(*each) for each in TICK_BOXES)).encode()
    name = "xl/drawings/vmlDrawing1.vml"
    return zipped(parts | {name: parts[name].replace(b"</xml>", controls + b"</xml>")})


def cramped():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet("Stock")
        sheet.write_row("A1", ["Item", "SECRET in a thin column", "Remark"])
        sheet.write_row("A2", ["SECRET in a thin row", None, "SECRET in a thin row"])
        sheet.write_row("A3", ["Hose", 4711])
        sheet.write_row("A4", ["Tank", "runs on"])
        sheet.merge_range("A5:C5", "", book.add_format())
        sheet.write("C5", "SECRET under a merged cell")
        sheet.write("A6", "Pump")
        sheet.write_formula("C6", '=HYPERLINK("https://example.com/pump","leaflet")', None, "leaflet")
        sheet.write_formula("C7", '=HYPERLINK("https://example.com/"&A6,"guide")', None, "guide")
        sheet.set_column_pixels(1, 1, 2)
        sheet.set_row(1, 0.75)
    return saved.getvalue()


def with_sixth_row_hidden(name, content):
    """LibreOffice moves shapes out of hidden rows when it converts a file, so the row is hidden afterwards."""
    if name.endswith(".xls"):
        stream = Streams(content).read("Workbook")
        end = stream.rindex(b"\x0a\0\0\0")
        row = struct.pack("<6H4xI", 0x208, 16, 5, 0, 0, 300, 0x120)
        return compound_file({"Workbook": stream[:end] + row + stream[end:], "\1Ole": bytes(20)})
    with ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    if name.endswith(".xlsx"):
        part = "xl/worksheets/sheet1.xml"
        return zipped(parts | {part: parts[part].replace(b"</sheetData>", b'<row r="6" hidden="1"/></sheetData>')})
    before, start, after = parts["content.xml"].partition(b"LATER in a text box")
    above, tag, row = before.rpartition(b"<table:table-row ")
    return zipped(parts | {"content.xml": above + tag + b'table:visibility="collapse" ' + row + start + after})


MADE = {"orders.xlsx": orders, "cramped.xlsx": cramped}

if __name__ == "__main__":
    for name, make in MADE.items():
        sample = SimpleNamespace(save=lambda path, make=make: path.write_bytes(make()))
        make_copies({name: lambda sample=sample: sample}, {name: ["xls", "ods"]})
