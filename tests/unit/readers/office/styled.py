"""A workbook with coloured number formats and a formatted header. Run this module to make its other formats."""

import io
from types import SimpleNamespace

import xlsxwriter

from tests.unit.readers.office.samples import make_copies

CELLS = [(11, "0;[White]-0", "black"), (-12, "0;[White]-0", "black"), (13, "[Blue]0", "white")]
CELLS += [(14, "[White]0", "black"), (15, "[Red]0", "black")]


def styled():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet("Stock")
        sheet.write_row("A1", ["Item", "Count"])
        for row, (number, code, colour) in enumerate(CELLS, 1):
            sheet.write(row, 0, f"Item {row}")
            sheet.write(row, 1, number, book.add_format({"num_format": code, "font_color": colour}))
        sheet.set_header("&CUp to 10&X5&X litres for &Snine&S ten && more&KFFFFFF SECRET")
    return saved.getvalue()


if __name__ == "__main__":
    sample = SimpleNamespace(save=lambda path: path.write_bytes(styled()))
    make_copies({"styled.xlsx": lambda: sample}, {"styled.xlsx": ["xls", "ods"]})
