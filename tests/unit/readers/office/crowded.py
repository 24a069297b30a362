"""A document with text that has no room to show. Run this module to make its other formats, with LibreOffice."""

import docx
from docx.oxml import parse_xml

from tests.unit.readers.office.samples import NAMESPACES, add, fill, make_copies, run, shape, word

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


SAMPLES = {"crowded.docx": crowded}

if __name__ == "__main__":
    make_copies(SAMPLES, {"crowded.docx": ["doc", "rtf", "odt"]})
