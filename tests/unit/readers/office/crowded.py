"""Documents with cut-off text and with boxes. Run this module to make their other formats, with LibreOffice."""

import docx
from docx.oxml import parse_xml

from tests.unit.readers.office.samples import NAMESPACES, WHITE, add, fill, make_copies, run, shape, word

LINES = "</w:p><w:p>".join([run("SHOWN first in a box"), *[run("Words.")] * 4, run("SECRET low in a box")])
LONG = run("SHOWN at the start of a box. " + "Many more words. " * 30 + "SECRET at the end of a box")


def growing(box):
    return box.replace("<wps:bodyPr/>", "<wps:bodyPr><a:spAutoFit/></wps:bodyPr>")


def crowded():
    document = word(
        run("SHOWN narrow", '<w:w w:val="80"/>') + run(". SECRET squeezed", '<w:w w:val="1"/>'),
        '<w:pPr><w:spacing w:line="20" w:lineRule="exact"/></w:pPr>' + run("SECRET in a flat line"),
        '<w:pPr><w:spacing w:line="20" w:lineRule="atLeast"/></w:pPr>' + run("SHOWN in a line that grows"),
        '<w:pPr><w:ind w:left="20000"/></w:pPr>' + run("SECRET indented off the page"),
        shape("", 30, left=900, inside=run("SECRET beside the page")),
        shape("", 30, top=20, width=200, inside=LINES),
        shape("", 30, top=60, width=200, inside=LONG),
        growing(shape("", 30, top=100, width=200, inside=LINES.replace("SECRET low in a", "SHOWN low in a growing"))),
    )
    rows = [["SHOWN top", "SHOWN 1"], ["SECRET under a merged cell", "SHOWN 2"], ["SECRET in a flat row", "SECRET"]]
    table = fill(document.add_table(4, 2), [*rows, ["SHOWN in a row that grows", "SHOWN 3"]])
    for row, value in zip(table.rows, ('w:val="restart"', ""), strict=False):
        row._tr.tc_lst[0].get_or_add_tcPr().append(parse_xml(f"<w:vMerge {NAMESPACES} {value}/>"))
    table.rows[2].height = table.rows[3].height = docx.shared.Pt(1)
    table.rows[2].height_rule = docx.enum.table.WD_ROW_HEIGHT_RULE.EXACTLY
    add(document, run("The end."))
    return document


def in_front(box):
    return box.replace('relativeHeight="9"', 'relativeHeight="99"')


def from_the_page(box):
    return box.replace('relativeFrom="column"', 'relativeFrom="page"').replace('From="paragraph"', 'From="page"')


def form():
    tab, gap = "<w:r><w:tab/></w:r>", run("Gap.")
    document = word(
        shape("FFFFFF", 14, width=20) + tab + run("SHOWN after a drawn tick box"),
        run("SHOWN start") + tab * 6 + run("SHOWN end of a form") + shape("FFFFFF", 18, left=95),
        shape("000000", 10, left=400, width=30) + run("SHOWN legend"),
        gap,
        run("SECRET above its anchor"),
        shape("000000", 16, top=-26, width=200) + run("SHOWN with the anchor"),
        shape("", 26, 20, 0, 150, run("SECRET in a covered box")) + in_front(shape("000000", 30, 18, 0, 160)),
        *[""] * 3,
        shape("000000", 30, 18, 0, 160) + in_front(shape("", 26, 20, 0, 150, run("SHOWN on a banner", WHITE))),
        *[""] * 3,
        shape("000000", 70, width=440),
        run("SECRET under a large box"),
        run("SECRET under it too"),
        *[""] * 2,
        from_the_page(shape("", 30, top=1200, width=200, inside=run("SECRET below the page"))) + gap,
    )
    table = fill(document.add_table(3, 2), [["SHOWN pay", "SECRET in the next cell"], ["", ""], ["", "SHOWN beside"]])
    left = round(table.columns[0].width.pt) + 2
    table.cell(0, 0).paragraphs[0]._p.extend(parse_xml(f"<w:p {NAMESPACES}>{shape('000000', left=left)}</w:p>"))
    table.cell(1, 1).text = "SHOWN at the top of a cell. " + "Many more words. " * 20 + "SECRET at the end of a cell"
    table.cell(2, 0).text = "A\nB\nC\nD\nSHOWN turned"
    table.cell(2, 0)._tc.get_or_add_tcPr().append(parse_xml(f'<w:textDirection {NAMESPACES} w:val="btLr"/>'))
    for row in table.rows[1:]:
        row.height, row.height_rule = docx.shared.Pt(30), docx.enum.table.WD_ROW_HEIGHT_RULE.EXACTLY
    add(document, run("The end."))
    return document


SAMPLES = {"crowded.docx": crowded, "form.docx": form}

if __name__ == "__main__":
    make_copies(SAMPLES, dict.fromkeys(SAMPLES, ("doc", "rtf", "odt")))
