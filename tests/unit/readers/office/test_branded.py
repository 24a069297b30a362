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


@pytest.mark.parametrize(("cropped", "picture"), [(0, b"metafile"), (9000, b"")])
def test_the_picture_of_an_embedded_object_is_unpacked_unless_it_is_cropped(cropped, picture):
    stored = record(0xF01B, bytes(16 + 34) + zlib.compress(b"metafile"), instance=0x216)
    store = binary.Record(binary.PICTURE_LIST, 0, memoryview(record(0xF007, bytes(36) + stored)))
    assert binary.stored_metafile(store, {binary.PICTURE: 1, 0x101: cropped}) == picture
