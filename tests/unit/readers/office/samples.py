"""A letter, a workbook and a deck with every kind of content that is easy to misread.

Each hidden passage has the word SECRET in it. tests/fixtures/office holds LibreOffice's copies in the other formats.
To make those again, run `python -m tests.unit.readers.office.samples`.
"""

import io
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from pptx.dml.color import RGBColor

FOLDER = Path(__file__).parents[3] / "fixtures" / "office"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" xmlns:v="urn:schemas-microsoft-com:vml"'
)
TICK_BOX = '<w:checkBox><w:sizeAuto/><w:default w:val="{}"/></w:checkBox>'
WHITE = '<w:color w:val="FFFFFF"/>'


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t xml:space='preserve'>{text}</w:t></w:r>"


def field(code, result="", data=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'
    shown = f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}' if result else ""
    return f'{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{shown}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def form_field(code, settings):
    return field(code, data=f'<w:ffData><w:name w:val="a"/>{settings}</w:ffData>')


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def boxed(text, style="position:absolute;width:99pt;height:30pt"):
    content = f"<v:textbox><w:txbxContent><w:p>{run(text)}</w:p></w:txbxContent></v:textbox>"
    return f'<w:r><w:pict><v:rect style="{style}">{content}</v:rect></w:pict></w:r>'


def black_bar(height=15, top=0):
    return shape("000000", height, top)


def shape(colour, height=15, top=0, left=0, width=100, inside="", is_behind=False):
    """A rectangle that text does not flow around, as Word saves it. Lengths are in points, and `inside` is a run."""
    size = f'cx="{width * 12700}" cy="{height * 12700}"'
    shapes = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    fill = f'<a:solidFill><a:srgbClr val="{colour}"/></a:solidFill>' if colour else "<a:noFill/>"
    text = f"<wps:txbx><w:txbxContent><w:p>{inside}</w:p></w:txbxContent></wps:txbx>" if inside else ""
    return f"""<w:r><mc:AlternateContent {pptx.oxml.ns.nsdecls("a")} {docx.oxml.ns.nsdecls("wp")} xmlns:wps="{shapes}"
    xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"><mc:Choice Requires="wps"><w:drawing>
    <wp:anchor behindDoc="{int(is_behind)}" simplePos="0" relativeHeight="9" locked="0" layoutInCell="1"
    allowOverlap="1"><wp:simplePos x="0" y="0"/>
    <wp:positionH relativeFrom="column"><wp:posOffset>{left * 12700}</wp:posOffset></wp:positionH>
    <wp:positionV relativeFrom="paragraph"><wp:posOffset>{top * 12700}</wp:posOffset></wp:positionV><wp:extent {size}/>
    <wp:wrapNone/><wp:docPr id="7" name="Bar"/><a:graphic><a:graphicData uri="{shapes}"><wps:wsp><wps:cNvSpPr/>
    <wps:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"/>{fill}</wps:spPr>{text}
    <wps:bodyPr/></wps:wsp></a:graphicData></a:graphic></wp:anchor></w:drawing></mc:Choice></mc:AlternateContent></w:r>"""


def texts(extraction):
    return [block.text for block in extraction.blocks]


def word(*paragraphs):
    document = docx.Document()
    add(document, *paragraphs)
    return document


def add(document, *paragraphs):
    for inside in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {NAMESPACES}>{inside}</w:p>"))


def add_list(document, list_id, levels):
    """Each level is a number format, a pattern and an indent."""
    rules = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{pattern}"/>'
        f'<w:pPr><w:ind w:left="{indent}" w:hanging="360"/></w:pPr></w:lvl>'
        for depth, (form, pattern, indent) in enumerate(levels)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {NAMESPACES} w:abstractNumId="{list_id}">{rules}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {NAMESPACES} w:numId="{list_id}"><w:abstractNumId w:val="{list_id}"/></w:num>'))


def item(text, list_id, level=0):
    return f'<w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr></w:pPr>{run(text)}'


def fill(table, rows):
    for row, cells in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, cells, strict=True):
            cell.text = text
    return table


def letter():
    document = docx.Document()
    document.add_heading("Terms of hire")
    document.styles.add_style("Drafting", 1).font.hidden = True
    document.styles.add_style("Remark", 2).font.hidden = True
    document.add_paragraph("SECRET in a paragraph style", "Drafting")
    document.add_paragraph("The price is 90.").add_run(" SECRET in a character style", "Remark")
    link = document.part.relate_to("https://example.com/form", docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK, True)
    raised, lowered = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
    ticked, unticked = (form_field("FORMCHECKBOX", TICK_BOX.format(state)) for state in (1, 0))
    entries = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Van"/><w:listEntry w:val="Lorry"/></w:ddList>'
    form = f'<w:hyperlink r:id="{link}">{run("this form")}</w:hyperlink>'
    add(
        document,
        run("Delivery is free.") + run(" SECRET run", "<w:vanish/>") + run(" SECRET white", WHITE),
        run("Paid to ") + run("SECRET blacked out", '<w:color w:val="000000"/><w:highlight w:val="black"/>'),
        black_bar() + run("SECRET under a box"),
        run("Read this.") + run(" SECRET tiny", '<w:sz w:val="2"/>'),
        '<w:pPr><w:shd w:val="clear" w:fill="1F3864"/></w:pPr>' + run("White on blue.", WHITE),
        run("Up to 10")
        + run("5", raised)
        + run(" litres of H")
        + run("2", lowered)
        + run("O, or 2")
        + run("n", raised),
        run("Pay in ") + run("thirty", "<w:strike/>") + run(" ten days."),
        run("Give ") + '<w:del w:author="A"><w:r><w:delText>30</w:delText></w:r></w:del>' + run("60 days."),
        run("5 ") + run("m", '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>') + run("m in Zürich, Москва, 東京 😀."),
        run("Use ") + form + run(" or ") + field('HYPERLINK "mailto:desk@example.com"', "write"),
        ticked + run(" Yes ") + unticked + run(" No"),
        run("Vehicle: ") + form_field("FORMDROPDOWN", entries),
        run("Mix ") + f"<m:oMath><m:f><m:num>{math('3')}</m:num><m:den>{math('40')}</m:den></m:f></m:oMath>",
        run("See the box.") + boxed("Boxed words."),
    )
    document.add_comment(document.add_paragraph("Fees apply.").runs, "Check the fee.")
    add_list(document, 90, [("decimal", "%1.", 720), ("decimal", "%1.%2", 1080)])
    add_list(document, 91, [("lowerLetter", "(%1)", 1440)])
    add(document, item("We pay", 90), item("for theft", 90, 1), item("We never pay for", 90), item("floods", 91))
    table = fill(document.add_table(4, 2), [["", ""], ["Item", "Cost"], ["Tea", "4"], ["Pumps", ""]])
    heading = table.cell(0, 0).merge(table.cell(0, 1)).paragraphs[0]
    heading.text, heading.style = "Prices", "Heading 2"
    fill(table.cell(3, 1).add_table(3, 3), [["Pump", "Flow", "Bar"], ["Duty", "14", "3.1"], ["Assist", "", "2.8"]])
    document.add_paragraph("The end.")
    section = document.sections[0]
    section.header.paragraphs[0].text = "Reference QT-51"
    section.footer.paragraphs[0].text = "Call 0800 123"
    section.first_page_header.paragraphs[0].text = "SECRET unused header"
    return document


def workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Prices"
    raised, struck = InlineFont(vertAlign="superscript"), InlineFont(strike=True)
    for row in (
        ["Item", "SECRET column", "Price", "Remark"],
        ["Bench", "SECRET", 0.125, "SECRET format"],
        ["SECRET row", "SECRET", 7, None],
        ["Table", "SECRET", 1250.5, "SECRET white"],
        ["Filter", None, 3, CellRichText("10", TextBlock(raised, "5"), " litres")],
        ["Chair", None, 4, CellRichText(TextBlock(struck, "red"), " blue")],
        ["Shed", None, 5, "White on blue"],
        ["Gate", None, 6, "the leaflet"],
    ):
        sheet.append(row)
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    sheet["C2"].number_format, sheet["C4"].number_format, sheet["D2"].number_format = "0.0%", "#,##0.00", ";;;"
    sheet["D4"].font = sheet["D7"].font = Font(color="FFFFFF")
    sheet["D7"].fill = PatternFill("solid", fgColor="1F3864")
    sheet["D8"].hyperlink = "https://example.com/gate"
    sheet["A2"].comment, sheet["A3"].comment = Comment("Includes engraving", "A"), Comment("SECRET comment", "A")
    sheet.oddFooter.center.text = "Valid until May"

    sheet = book.create_sheet("SECRET sheet")
    sheet["A1"], sheet.sheet_state = "SECRET", "hidden"

    sheet = book.create_sheet("Stock")
    for row in (["Item", "Depot"], ["Hose", "North"], ["Butt", "South"], ["Rake", "North"]):
        sheet.append(row)
    sheet.auto_filter.ref = "A1:B4"
    sheet.auto_filter.add_filter_column(1, ["North"])
    sheet.row_dimensions[3].hidden = sheet.sheet_properties.filterMode = True

    sheet = book.create_sheet("Sales")
    for row in (["Month", "Sold"], ["January", 213], ["February", 305], ["Quarter", 518]):
        sheet.append(row)
    sheet.row_dimensions.group(2, 3, hidden=True)
    sheet.row_dimensions[4].collapsed = True
    return book


def text_box(slide, left, top, text, width=4, height=1, colour=None):
    """Lengths are in inches, on a slide of 10 by 7.5."""
    box = slide.shapes.add_textbox(*map(pptx.util.Inches, (left, top, width, height)))
    box.text_frame.text, box.text_frame.word_wrap, box.text_frame.auto_size = (
        text,
        True,
        pptx.enum.text.MSO_AUTO_SIZE.NONE,
    )
    if colour:
        box.text_frame.paragraphs[0].runs[0].font.color.rgb = RGBColor.from_string(colour)
    return box


def rectangle(slide, left, top, colour, width=4.4, height=1.4):
    drawn = slide.shapes.add_shape(1, *map(pptx.util.Inches, (left, top, width, height)))
    drawn.fill.solid()
    drawn.fill.fore_color.rgb = RGBColor.from_string(colour)
    return drawn


def deck():
    made = pptx.Presentation()
    slides = [made.slides.add_slide(made.slide_layouts[5]) for _ in range(5)]
    for slide, title in zip(slides, ["Plans", "SECRET slide", "Figures", "Tiers", "Fleet"], strict=True):
        slide.shapes.title.text = title
    slide = slides[0]
    text_box(slide, 0.5, 2, "SECRET shape").element.nvSpPr.cNvPr.set("hidden", "1")
    text_box(slide, 11, 2, "SECRET beside the slide")
    text_box(slide, 5.2, 2, "SECRET white", colour="FFFFFF")
    text_box(slide, 0.5, 4, "SECRET covered")
    rectangle(slide, 0.3, 3.8, "000000")
    rectangle(slide, 5, 3.8, "1F3864")
    text_box(slide, 5.2, 4, "White on blue", colour="FFFFFF")
    text_box(slide, 0.5, 6, "SECRET under a box", 8)
    rectangle(slide, 0.5, 6, "000000", 1.2, 0.4)
    slide.notes_slide.notes_text_frame.text = "Thank the early shift."
    slides[1].element.set("show", "0")

    paragraph = text_box(slides[2], 1, 2, "", 8).text_frame.paragraphs[0]
    styles = [{}, {"baseline": "30000"}, {}, {"baseline": "-25000"}, {}, {"strike": "sngStrike"}, {}, {}]
    for text, style in zip(["10", "5", " of H", "2", "O for ", "nine", " in ", "the shop"], styles, strict=True):
        last = paragraph.add_run()
        last.text = text
        last.font._element.attrib.update(style)
    last.hyperlink.address = "https://example.com/shop"

    steps = text_box(slides[2], 1, 4, "Mix\nBake", 8)
    for step in steps.text_frame.paragraphs:
        properties = step._p.get_or_add_pPr()
        properties.append(properties.makeelement(pptx.oxml.ns.qn("a:buAutoNum"), type="arabicPeriod"))

    for left, name, text in ((0.5, "Standard", "Two days"), (5.2, "Priority", "One hour")):
        text_box(slides[3], left, 2, name, height=0.5)
        text_box(slides[3], left, 2.6, text, height=2)
    text_box(slides[3], 0.5, 5, "Both include updates.", 8.7)

    table = slides[4].shapes.add_table(3, 3, *map(pptx.util.Inches, (1, 2, 8, 3))).table
    fill(table, [["Vessel", "Cars", "Seats"], ["Puffin", "", "140"], ["Tern", "42", "390"]])
    return made


SAMPLES = {"letter.docx": letter, "workbook.xlsx": workbook, "deck.pptx": deck}
COPIES = {"letter.docx": ["doc", "rtf", "odt"], "workbook.xlsx": ["xls", "ods"], "deck.pptx": ["ppt", "odp"]}


@cache
def sample(name):
    """Return the bytes of a sample, or of one of its copies."""
    if name not in SAMPLES:
        return (FOLDER / name).read_bytes()
    SAMPLES[name]().save(saved := io.BytesIO())
    return saved.getvalue()


def make_copies(samples, copies):
    with tempfile.TemporaryDirectory() as folder:
        for name, extensions in copies.items():
            samples[name]().save(Path(folder, name))
            for extension in extensions:
                command = ["soffice", f"-env:UserInstallation=file://{folder}/profile", "--headless", "--convert-to"]
                subprocess.run([*command, extension, "--outdir", FOLDER, Path(folder, name)], check=True)


if __name__ == "__main__":
    make_copies(SAMPLES, COPIES)
