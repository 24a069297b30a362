"""A paper with notes and a watermark, and a deck whose master has words.

To make LibreOffice's copies again, run `python -m tests.unit.readers.office.branded`.
"""

import docx
import pptx
from docx.oxml import parse_xml

from tests.unit.readers.office.samples import NAMESPACES, make_copies, run, text_box, word

_RAISED = '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>'


def _add_notes(document, kind, *contents):
    notes = [f'<w:{kind} w:id="0" w:type="separator"><w:p/></w:{kind}>']
    notes += [f'<w:{kind} w:id="1" w:type="continuationSeparator"><w:p/></w:{kind}>']
    notes += [f'<w:{kind} w:id="{at}"><w:p>{inside}</w:p></w:{kind}>' for at, inside in enumerate(contents, 2)]
    markup = f"<w:{kind}s {NAMESPACES}>{''.join(notes)}</w:{kind}s>"
    media_type = f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}s+xml"
    part = docx.opc.part.Part(docx.opc.packuri.PackURI(f"/word/{kind}s.xml"), media_type, markup.encode())
    document.part.relate_to(part, getattr(docx.opc.constants.RELATIONSHIP_TYPE, f"{kind.upper()}S"))


def paper():
    star = f'<w:r>{_RAISED}<w:footnoteReference w:customMarkFollows="1" w:id="2"/><w:t>*</w:t></w:r>'
    document = word(
        run("Ann Lee") + star,
        run("Fees apply.") + '<w:r><w:footnoteReference w:id="3"/></w:r>',
        run("Rates vary.") + '<w:r><w:endnoteReference w:id="2"/></w:r>',
        '<w:r><w:pict><v:shapetype id="_x0000_t136" path="m@7,l@8,m@5,21600l@6,21600e"><v:path textpathok="t"/>'
        '</v:shapetype><v:shape type="#_x0000_t136" style="position:absolute;width:200pt;height:50pt">'
        '<v:textpath string="Not binding"/></v:shape></w:pict></w:r>',
    )
    _add_notes(document, "footnote", run("* Our clerk."), run("Before tax."))
    _add_notes(document, "endnote", run("See the list."))
    first_footnote = f'<w:footnotePr {NAMESPACES}><w:numStart w:val="7"/></w:footnotePr>'
    endnote_form = f'<w:endnotePr {NAMESPACES}><w:numFmt w:val="decimal"/></w:endnotePr>'
    for setting in (endnote_form, first_footnote):
        document.element.body.sectPr.insert(0, parse_xml(setting))
    return document


def brochure():
    made = pptx.Presentation()
    slides = [made.slides.add_slide(made.slide_layouts[5]) for _ in range(2)]
    for slide, title in zip(slides, ["Plans", "Prices"], strict=True):
        slide.shapes.title.text = title
    for left, text in ((1, "Prices exclude tax"), (12, "SECRET advice beside the master")):
        made.slide_master.shapes.element.append(text_box(slides[0], left, 5, text).element)
    return made


SAMPLES = {"paper.docx": paper, "brochure.pptx": brochure}
COPIES = {"paper.docx": ["doc", "rtf", "odt"], "brochure.pptx": ["ppt", "odp"]}

if __name__ == "__main__":
    make_copies(SAMPLES, COPIES)
