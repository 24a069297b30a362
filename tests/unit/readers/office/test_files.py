"""Whole files: other projects' odd ones, damaged ones, and the kinds of container."""

import io
import zipfile

import pytest

from docweir import readers
from docweir.readers.tables import cell_text
from tests.unit.readers.fuzz.files import zipped
from tests.unit.readers.office.samples import sample, texts, word

PUBLIC = {
    "45290.xls": ["Auction Date", "LOT 53 BRIARCLIFF"],
    "47950_lower.doc": ["This is a sample Word document"],
    "testRTFListOverride.rtf": ["Body"],
    "testAltChunkHTML.docx": ["Simple paragraph with a emphasized word"],
    "headerFooter.docx": ["This is a simple header", "this is a simple footer"],
    "45541_Header.pptx": ["Macroeconomics", "Outsourcing"],
    "testFooter.odt": ["Here is footer text"],
    "hyperlinks.xlsx": ["foo@example.com"],
    "with-annotation.ods": ["This is annotation of a.1"],
}


def odt(body, **more):
    content = f"<document><body><text>{body}</text></body></document>"
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content} | more)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_file_of_another_project_gives_the_words_that_a_person_sees(shared, name):
    text = cell_text(readers.read(shared / "public" / name, name).blocks)
    assert [words for words in PUBLIC[name] if words not in text] == []


@pytest.mark.parametrize("name", ["letter.docx", "letter.doc", "letter.rtf", "letter.odt", "workbook.xls", "deck.ppt"])
def test_a_file_that_is_cut_short_is_held(held, name):
    assert held(name, sample(name)[: len(sample(name)) // 2]).code == "damaged"


def test_a_file_that_is_cut_after_an_embedded_one_is_not_read_as_that_one(held):
    assert held("a.docx", b"PK\x03\x04 the start of an outer file" + sample("letter.docx")).code == "damaged"


def test_a_document_without_text_is_held(held):
    assert held("a.docx", word()).code == "empty"


def test_a_file_with_a_password_is_held(held):
    assert held("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")).code == "password"


def test_an_opendocument_file_with_a_password_is_held(held):
    manifest = "<manifest><file-entry><encryption-data/></file-entry></manifest>"
    assert held("a.odt", odt("", **{"META-INF/manifest.xml": manifest})).code == "password"


def test_a_file_that_unpacks_to_too_much_is_held(held):
    whole = io.BytesIO(sample("letter.docx"))
    with zipfile.ZipFile(whole, "a") as file:
        file.writestr("word/huge.xml", "x")
        file.getinfo("word/huge.xml").file_size = 2_000_000_000
    assert held("a.docx", whole.getvalue()).code == "too-large"


@pytest.mark.parametrize(
    "unseen",
    [
        '<p><hidden-text is-hidden="true" string-value="Unseen"/></p>',
        '<p><hidden-paragraph is-hidden="true"/>Unseen</p>',
        '<section display="condition" condition="ooow:draft" is-hidden="true"><p>Unseen</p></section>',
        "<tracked-changes><changed-region><deletion><p>Unseen</p></deletion></changed-region></tracked-changes>",
    ],
)
def test_opendocument_has_more_ways_to_hide_text(read, unseen):
    assert texts(read("a.odt", odt(f"{unseen}<p>Seen</p>"))) == ["Seen"]


def test_a_formula_does_not_join_the_number_before_it(read):
    formula = "<object><math><mfrac><mn>1</mn><mn>2</mn></mfrac></math></object>"
    assert texts(read("a.odt", odt(f'<p>2<frame anchor-type="as-char">{formula}</frame></p>'))) == ["2 1/2"]


def test_an_opendocument_manifest_may_leave_its_namespace_to_a_dtd_as_openoffice_did(read):
    manifest = "<manifest:manifest><manifest:file-entry/></manifest:manifest>"
    assert texts(read("a.odt", odt("<p>Fax</p>", **{"META-INF/manifest.xml": manifest}))) == ["Fax"]


def test_a_flat_opendocument_file_is_read_like_a_zipped_one(read):
    body = '<body><text><p>Seen</p><section display="none"><p>Unseen</p></section></text></body>'
    root = 'office:document xmlns:office="o" office:mimetype="application/vnd.oasis.opendocument.text"'
    assert texts(read("a.fodt", f'<?xml version="1.0"?>\n<{root}>{body}</office:document>')) == ["Seen"]


@pytest.mark.parametrize(
    "start",
    [
        '<w:wordDocument xmlns:w="w">',
        '<pkg:package xmlns:pkg="p">',
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">',
    ],
)
def test_an_office_file_saved_as_xml_is_not_read_as_source_code(held, start):
    assert held("a.xml", f'<?xml version="1.0"?>\n{start}Hidden words').code == "unsupported"


def test_a_lists_indent_replaces_the_one_that_its_paragraphs_inherit(read):
    styles = '<style name="Item" family="paragraph"><paragraph-properties margin-left="1in"/></style>'
    lists = ""
    for name, indent in (("A", "1in"), ("B", "2in")):
        styles += f'<style name="{name}" family="paragraph" parent-style-name="Item" list-style-name="{name}"/>'
        styles += f'<list-style name="{name}"><list-level-style-bullet margin-left="{indent}"/></list-style>'
        lists += f'<list style-name="{name}"><list-item><p style-name="{name}">Words</p></list-item></list>'
    document = read("a.odt", odt(lists, **{"styles.xml": f"<document><styles>{styles}</styles></document>"}))
    assert [block.level for block in document.blocks] == [0, 1]
