"""A report, a deck and a workbook in which shapes, pictures and styles decide what can be seen.

Each hidden passage starts with SECRET, and each that must stay with SHOWN. tests/fixtures/office holds LibreOffice's
copies in the other formats. To make those again, run `python -m tests.unit.readers.office.painted`.
"""

import io

import docx
import openpyxl
import pptx
from openpyxl.styles import Color, Font, PatternFill
from openpyxl.worksheet.table import Table, TableStyleInfo
from PIL import Image
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.util import Inches

from tests.unit.readers.office.samples import WHITE, add, fill, make_copies, rectangle, run, shape, text_box

PAGE_BREAK = '<w:r><w:br w:type="page"/></w:r>'
NO_FILL = '<w14:textFill xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"><w14:noFill/></w14:textFill>'
PAGES = [
    [shape("1F3864", 200, width=400, is_behind=True) + run("SHOWN on the cover", WHITE)],
    [run("Terms.") + run(" SECRET white after the cover", WHITE)],
    [run("Box.") + shape("FFFFFF", 40, top=30, width=250, inside=run("SECRET in a white box", WHITE))],
    [run("Box.") + shape("", 40, top=30, width=250, inside=run("SECRET in a clear box", WHITE))],
    [run("Box.") + shape("1F3864", 40, top=30, width=250, inside=run("SHOWN in a dark box", WHITE))],
    [shape("1F3864", 60, 25, width=300) + shape("", 40, 30, width=250, inside=run("SHOWN over a dark shape", WHITE))],
    [shape("FFFFFF", width=200) + run("SECRET under a white shape"), run("SHOWN below a white shape")],
    [shape("C00000", width=200) + run("SECRET under a red shape")],
    [shape("000000", 18, width=200, inside=run("REDACTED", WHITE)) + run("SECRET under a label")],
    [shape("000000", 66, width=300) + run("SECRET first of three"), run("SECRET 2"), run("SECRET 3"), run("SHOWN 4")],
    [shape("FFFFFF", left=150) + run("SHOWN beside an empty box")],
    [shape("FFFFFF", 60, top=18, width=300) + run("SHOWN above an empty box")],
    [run("Marked ") + run("SECRET green on green", '<w:color w:val="00FF00"/><w:highlight w:val="green"/>')],
]


def report():
    document = docx.Document()
    for *paragraphs, last in PAGES:
        add(document, *paragraphs, last, PAGE_BREAK)
    rows = [["SHOWN in a styled header", "Cost"], ["Tea", "4"], ["SECRET in a styled table", "5"]]
    table = fill(document.add_table(3, 2, "Light List Accent 1"), rows)
    for row in (0, 2):
        table.cell(row, 0).paragraphs[0].runs[0].font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    return document


def picture(mode, kind):
    Image.new(mode, (8, 8)).save(saved := io.BytesIO(), kind)
    return saved


def show():
    made = pptx.Presentation()
    slides = [made.slides.add_slide(made.slide_layouts[6]) for _ in range(5)]
    for slide, text, mode, kind in [
        (slides[0], "SECRET under a photo", "RGB", "JPEG"),
        (slides[1], "SECRET under a screenshot", "RGB", "PNG"),
        (slides[2], "SHOWN through a clear picture", "RGBA", "PNG"),
    ]:
        text_box(slide, 1, 1, text)
        slide.shapes.add_picture(picture(mode, kind), *map(Inches, (0.5, 0.5, 6, 3)))

    text_box(slides[3], 0.5, 1, "SECRET under a label", 8)
    rectangle(slides[3], 0.5, 1, "000000", 2.6, 0.4).text = "Redacted"
    box = text_box(slides[4], 1, 1, "SECRET in the tint of its box")
    box.fill.solid()
    for colour in (box.fill.fore_color, box.text_frame.paragraphs[0].runs[0].font.color):
        colour.theme_color, colour.brightness = MSO_THEME_COLOR.ACCENT_1, 0.4
    text_box(slides[4], 1, 4, "SHOWN at the end")
    return made


def ledger():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Item", "Remark"], ["Tea", "SHOWN in black"], ["Rye", "SECRET in a table"], ["Oat", "SECRET tint"]):
        sheet.append(row)
    sheet.add_table(Table(displayName="Stock", ref="A1:B3", tableStyleInfo=TableStyleInfo("TableStyleMedium2")))
    sheet["B3"].font = Font(color="FFFFFF")
    sheet["B4"].font = Font(color=Color(theme=4, tint=0.4))
    sheet["B4"].fill = PatternFill("solid", fgColor=Color(theme=4, tint=0.4))
    return book


SAMPLES = {"report.docx": report, "show.pptx": show, "ledger.xlsx": ledger}
COPIES = {"report.docx": ["doc", "rtf", "odt"], "show.pptx": ["ppt", "odp"], "ledger.xlsx": ["xls", "ods"]}

if __name__ == "__main__":
    make_copies(SAMPLES, COPIES)
