"""Files in which a pasted picture, a box over cells or a black highlight hides text.

Each hidden passage starts with SECRET, and each that must stay with SHOWN. tests/fixtures/office holds LibreOffice's
copies in the other formats. To make those again, run `python -m tests.unit.readers.office.covered`.
"""

import io
from types import SimpleNamespace

import docx
import pptx
import xlsxwriter
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.shared import Pt
from PIL import Image
from pptx.dml.color import RGBColor
from pptx.util import Inches

from tests.unit.readers.office.samples import make_copies, text_box

BLACK = RGBColor(0, 0, 0)


def saved(image, kind="PNG"):
    image.save(file := io.BytesIO(), kind, dpi=(96, 96))
    return file


def photo():
    return saved(Image.radial_gradient("L").resize((32, 32)), "JPEG")


def screenshot():
    return saved(Image.linear_gradient("L").resize((32, 32)).convert("RGBA"))


def signature():
    image = Image.new("RGBA", (32, 32))
    image.paste("blue", (0, 15, 32, 16))
    return saved(image)


def black_bar():
    return saved(Image.new("RGB", (32, 32)))


def paste_over(paragraph, picture, width=200, height=18, left=0):
    """Put a picture in front of a paragraph's text. Lengths are in points."""
    inline = paragraph.add_run().add_picture(picture, Pt(width), Pt(height))._inline
    anchor = parse_xml(f"""<wp:anchor {docx.oxml.ns.nsdecls("wp")} behindDoc="0" simplePos="0" relativeHeight="9"
    locked="0" layoutInCell="1" allowOverlap="1"><wp:simplePos x="0" y="0"/>
    <wp:positionH relativeFrom="column"><wp:posOffset>{Pt(left)}</wp:posOffset></wp:positionH>
    <wp:positionV relativeFrom="paragraph"><wp:posOffset>0</wp:posOffset></wp:positionV><wp:wrapNone/></wp:anchor>""")
    anchor[-1].addprevious(inline.extent)
    anchor.extend(list(inline))
    inline.getparent().replace(inline, anchor)


def pasted():
    document = docx.Document()
    for text, picture, place in [
        ("SECRET under a photo", photo, {}),
        ("SECRET under a screenshot", screenshot, {}),
        ("SECRET under a picture of a bar", black_bar, {}),
        ("SHOWN through a signature", signature, {}),
        ("SHOWN left of a photo", photo, {"left": 220}),
        ("SHOWN and signed: ______________", photo, {"left": 110, "width": 80}),
        ("\t\t\tSHOWN after tabs", photo, {"width": 80}),
    ]:
        paste_over(document.add_paragraph(text), picture(), **place)
        document.add_paragraph(f"SHOWN below {len(document.paragraphs)}")
    for side, alignment in (("right", WD_ALIGN_PARAGRAPH.RIGHT), ("middle", WD_ALIGN_PARAGRAPH.CENTER)):
        address = document.add_paragraph(f"SHOWN at the {side} of a letterhead")
        address.alignment = alignment
        paste_over(address, photo(), width=100)
    indented = document.add_paragraph("SHOWN after an indent")
    indented.paragraph_format.left_indent = Pt(120)
    paste_over(indented, photo(), width=100)
    return document


def boxed():
    def save(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.set_column_pixels(0, 2, 200)
            texts = ["SECRET under a box", "SECRET under a label", "SECRET under a photo", "SHOWN through a frame"]
            texts += ["SHOWN through a signature", "SHOWN with a note", "SHOWN beside an icon"]
            for index, text in enumerate(texts):
                sheet.write_row(2 * index, 0, [f"SHOWN left {index}", text, f"SHOWN right {index}"])
                sheet.write(2 * index + 1, 1, f"SHOWN below {index}")
            bar = {"width": 160, "height": 24, "x_offset": -4, "fill": {"color": "black"}}
            sheet.insert_textbox("B1", "", bar)
            sheet.insert_textbox("B3", "Redacted", bar | {"font": {"color": "white"}})
            sheet.insert_image("B5", "a.jpg", {"image_data": photo(), "x_scale": 6.4, "y_scale": 0.65})
            sheet.insert_textbox("B7", "", bar | {"fill": {"none": True}})
            sheet.insert_image("B9", "a.png", {"image_data": signature(), "x_scale": 6.4, "y_scale": 0.65})
            sheet.write_comment("A11", "A note", {"visible": True, "width": 300})
            sheet.insert_image("B13", "a.jpg", {"image_data": photo(), "x_offset": 165, "y_scale": 0.6})

    return SimpleNamespace(save=save)


def highlight(shape, colour):
    properties = shape.text_frame.paragraphs[0].runs[0]._r.get_or_add_rPr()
    markup = f'<a:highlight {pptx.oxml.ns.nsdecls("a")}><a:srgbClr val="{colour}"/></a:highlight>'
    properties.append(pptx.oxml.parse_xml(markup))


def marked():
    """No run has a colour of its own, so each takes the one of its theme, its style or its layout."""
    made = pptx.Presentation()
    slide = made.slides.add_slide(made.slide_layouts[1])
    for placeholder, text in zip(slide.placeholders, ["SECRET title", "SECRET point"], strict=True):
        placeholder.text = text
        highlight(placeholder, "000000")
    slide = made.slides.add_slide(made.slide_layouts[6])
    highlight(text_box(slide, 1, 0, "SECRET under a highlight"), "000000")
    highlight(text_box(slide, 1, 1, "SHOWN on yellow"), "FFFF00")
    styled = slide.shapes.add_shape(1, *map(Inches, (1, 2, 4, 1)))
    styled.text = "SHOWN in the white of its style"
    table = slide.shapes.add_table(2, 1, *map(Inches, (1, 5, 4, 1))).table
    table.cell(0, 0).text, table.cell(1, 0).text = "SHOWN in a white header", "SECRET in a black cell"
    for filled in (styled, text_box(slide, 1, 3.5, "SECRET in a black box"), table.cell(0, 0), table.cell(1, 0)):
        filled.fill.solid()
        filled.fill.fore_color.rgb = BLACK
    return made


def screenshots():
    made = pptx.Presentation()
    for text, picture, place in [
        ("SECRET under a screenshot", screenshot, (0.5, 0.5, 9, 3)),
        ("SECRET under a picture of a bar", black_bar, (1, 1, 2, 0.4)),
        ("SHOWN through a signature", signature, (0.5, 0.5, 9, 3)),
    ]:
        slide = made.slides.add_slide(made.slide_layouts[6])
        text_box(slide, 1, 1, text)
        slide.shapes.add_picture(picture(), *map(Inches, place))
    return made


SAMPLES = {"pasted.docx": pasted, "boxed.xlsx": boxed, "marked.pptx": marked, "screenshots.pptx": screenshots}
COPIES = {"pasted.docx": ["doc", "rtf", "odt"], "boxed.xlsx": ["xls", "ods"], "screenshots.pptx": ["odp"]}

if __name__ == "__main__":
    make_copies(SAMPLES, COPIES)
