"""What a document takes from outside its text: note numbers, WordArt, masters, bound values and embedded objects."""

import struct
import zlib

import pptx
import pytest
from pptx.oxml import parse_xml

from docweir.readers.office import binary
from docweir.readers.tables import cell_text
from tests.unit.readers.fuzz.files import docx
from tests.unit.readers.office.branded import SAMPLES
from tests.unit.readers.office.samples import sample, text_box, texts
from tests.unit.readers.office.test_metafiles import WMF_HEADER, wmf_text
from tests.unit.readers.outlook import compound_file

PAPERS = ["paper.docx", "paper.doc", "paper.rtf", "paper.odt"]
DRAWINGS = pptx.oxml.ns.nsdecls("a")


@pytest.fixture
def text_of(read):
    return lambda name: cell_text(read(name, SAMPLES[name]() if name in SAMPLES else sample(name)).blocks)


def links(**targets):
    entries = (f'<Relationship Id="{kind}" Type="/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(entries)}</Relationships>"


def record(kind, body, instance=0):
    return struct.pack("<HHI", instance << 4, kind, len(body)) + body


@pytest.mark.parametrize("name", PAPERS)
def test_notes_have_the_numbers_that_the_page_shows(text_of, name):
    text = text_of(name)
    assert "Fees apply.[7]\n[7] Before tax." in text
    assert "Rates vary.[1]\n[1] See the list." in text
    assert "Our clerk." in text


@pytest.mark.parametrize("name", ["paper.docx", "paper.doc", "paper.odt"])
def test_word_art_is_read(text_of, name):
    assert text_of(name).count("Not binding") == 1


@pytest.mark.parametrize("name", ["brochure.pptx", "brochure.ppt", "brochure.odp"])
def test_the_words_that_a_master_shows_are_read_once(text_of, name):
    assert text_of(name) == "Plans\nPrices exclude tax\nPrices"


def test_a_slide_takes_its_numbering_from_its_layout(read):
    deck = pptx.Presentation()
    layout = deck.slide_layouts[1]
    level = f'<a:lvl1pPr {DRAWINGS}><a:buAutoNum type="arabicPeriod"/></a:lvl1pPr>'
    layout.placeholders[1].element.txBody[1].append(parse_xml(level))
    deck.slides.add_slide(layout).placeholders[1].text = "Welcome\nResults"
    assert texts(read("a.pptx", deck))[1:] == ["1. Welcome", "2. Results"]


def test_a_list_on_a_slide_starts_again_when_its_numbering_changes(read):
    deck = pptx.Presentation()
    box = text_box(deck.slides.add_slide(deck.slide_layouts[6]), 1, 1, "A\nB\nC")
    for paragraph, first in zip(box.text_frame.paragraphs, (1, 7, 7), strict=True):
        numbering = parse_xml(f'<a:buAutoNum {DRAWINGS} type="arabicPeriod" startAt="{first}"/>')
        paragraph._p.get_or_add_pPr().append(numbering)
    assert texts(read("a.pptx", deck))[1:] == ["1. A", "7. B", "8. C"]


def test_a_style_without_an_id_applies_only_where_it_is_named(read):
    styles = '<styles><style type="paragraph"><name val="Empty cell"/><rPr><sz val="2"/></rPr></style></styles>'
    parts = {"word/_rels/document.xml.rels": links(styles="styles.xml"), "word/styles.xml": styles}
    assert texts(read("a.docx", docx("<p><r><t>Fee</t></r></p>", parts))) == ["Fee"]


@pytest.mark.parametrize(
    ("path", "text"), [("/n:order[1]/n:fee[2]", "90"), ("/order/@id", "A7"), ("/order/fee[3]", "50"), ("//fee", "50")]
)
def test_a_content_control_shows_the_value_that_it_is_bound_to(read, path, text):
    binding = f'<sdtPr><dataBinding storeItemID="{{a}}" xpath="{path}"/><text/></sdtPr>'
    parts = {
        "word/_rels/document.xml.rels": links(customXml="item.xml"),
        "word/item.xml": '<order id="A7"><fee>70</fee><fee>90</fee></order>',
        "word/_rels/item.xml.rels": links(customXmlProps="about.xml"),
        "word/about.xml": '<datastoreItem itemID="{A}"/>',
    }
    body = f"<p><sdt>{binding}<sdtContent><r><t>5</t></r><r><t>0</t></r></sdtContent></sdt></p>"
    assert texts(read("a.docx", docx(body, parts))) == [text]


def test_a_deck_that_is_saved_for_powerpoint_95_too_is_read_from_its_newer_copy(read, held):
    streams = binary.Streams(sample("brochure.ppt"))
    newer = {name: streams.read(name) for name in ("PowerPoint Document", "Current User")}
    older = dict.fromkeys(("PowerPoint Document", "Current User", "PersistentStorage Directory"), b"old")
    assert texts(read("a.ppt", compound_file(older | {"PP97_DUALSTORAGE": newer})))[0] == "Plans"
    assert "PowerPoint 95" in held("a.ppt", compound_file(older)).reason


def old_deck(shape, outline=b"", extras=b"", pictures=b""):
    """A PPT with one slide and one shape. `outline` has the slide's texts, and `extras` more of the document."""
    shapes = record(binary.SHAPE, b"") + record(binary.SHAPE, shape)
    slide = record(0x03EE, record(0x03EF, bytes(24)) + record(0x040C, record(0xF002, record(binary.GROUP, shapes))))
    slides = record(0x0FF0, record(0x03F3, struct.pack("<I8xI", 2, 256)) + outline)
    store = record(0x040B, record(0xF000, record(binary.PICTURE_LIST, pictures)))
    document = record(0x03E8, record(0x03E9, struct.pack("<ii", 5760, 4320)) + slides + store + extras)
    directory = record(0x1772, struct.pack("<III", 2 << 20 | 1, 0, len(document)))
    objects = document + slide
    save = record(0x0FF5, struct.pack("<8xIII", 0, len(objects), 1))
    user = struct.pack("<16xI", len(objects + directory))
    return compound_file({"PowerPoint Document": objects + directory + save, "Current User": user})


def test_a_list_in_the_outline_of_a_ppt_has_its_numbers(read):
    outline = record(0x0F9F, struct.pack("<I", 1)) + record(0x0FA8, b"Plan\rBuild")
    numbered = record(0x0FAF, struct.pack("<II", 256, 1)) + record(0x0FAC, struct.pack("<IH8x", 1 << 25, 1))
    extras = record(0x07D0, record(0x1388, record(0x138A, record(0x138B, record(0x0FAE, numbered)))))
    deck = old_deck(record(0xF00D, record(0x0F9E, bytes(4))), outline, extras)
    assert texts(read("a.ppt", deck))[1:] == ["1. Plan", "2. Build"]


def test_word_art_on_a_ppt_slide_is_read(read):
    words = "Thanks\0".encode("utf-16-le")
    options = record(0xF00B, struct.pack("<HI", 0x8000 | binary.WORD_ART, len(words)) + words, instance=1)
    assert texts(read("a.ppt", old_deck(options)))[1:] == ["Thanks"]


@pytest.mark.parametrize(("cropped", "shown"), [(0, ["Tea 4"]), (9000, [])])
def test_the_words_of_an_object_on_a_ppt_slide_are_read_unless_it_is_cropped(read, cropped, shown):
    metafile = zlib.compress(WMF_HEADER + wmf_text(0, 0, b"Tea 4"))
    pictures = record(0xF007, bytes(36) + record(0xF01B, bytes(16 + 34) + metafile, instance=0x216))
    objects = record(0x0409, record(0x0FCC, record(0x0FC3, struct.pack("<8xI", 5))))
    shape = record(0xF00B, struct.pack("<HIHI", binary.PICTURE, 1, 0x101, cropped), instance=2)
    shape += record(0xF011, record(0x0BC1, struct.pack("<I", 5))) + record(0xF00D, record(0x0FA8, b"Sales"))
    assert texts(read("a.ppt", old_deck(shape, extras=objects, pictures=pictures)))[1:] == ["Sales", *shown]


def test_a_heading_style_keeps_its_own_level_in_the_list_of_its_base(read):
    styles = (
        '<styles><style styleId="One"><pPr><numPr><numId val="1"/></numPr></pPr></style>'
        '<style styleId="Two"><basedOn val="One"/><pPr><numPr><ilvl val="1"/></numPr></pPr></style></styles>'
    )
    numbering = (
        '<numbering><abstractNum abstractNumId="0"><lvl ilvl="0"><start val="1"/><pStyle val="One"/>'
        '<lvlText val="%1"/></lvl><lvl ilvl="1"><start val="1"/><lvlText val="%1.%2"/></lvl></abstractNum>'
        '<num numId="1"><abstractNumId val="0"/></num></numbering>'
    )
    parts = {"word/styles.xml": styles, "word/numbering.xml": numbering}
    parts["word/_rels/document.xml.rels"] = links(styles="styles.xml", numbering="numbering.xml")
    body = "".join(f'<p><pPr><pStyle val="{style}"/></pPr><r><t>Fees</t></r></p>' for style in ("One", "Two"))
    assert texts(read("a.docx", docx(body, parts))) == ["1 Fees", "1.1 Fees"]
