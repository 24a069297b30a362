"""The less common parts of each format, written as the least markup that has them."""

import pytest

from docweir.readers.tables import cell_text
from tests.unit.readers.fuzz.files import docx, xlsx, zipped
from tests.unit.readers.office.samples import add, add_list, item, texts, word
from tests.unit.readers.office.test_files import odt

A, B, TWO = "<r><t>a</t></r>", "<r><t>b</t></r>", "<r><t>2</t></r>"
EQUATIONS = {
    f"<sPre><sub>{TWO}</sub><e>{A}</e></sPre>": "₂a",
    f"<rad><deg>{TWO}</deg><e>{A}</e></rad>": "²√(a)",
    f'<nary><naryPr><chr val="∑"/></naryPr><sup>{TWO}</sup><e>{A}</e></nary>': "∑² a",
    f"<func><fName>{A}</fName><e>{B}</e></func>": "a b",
    f"<limLow><e>{A}</e><lim>{TWO}</lim></limLow>": "a₂",
    f"<limUpp><e>{A}</e><lim>{TWO}</lim></limUpp>": "a²",
    f"<d><e>{A}</e><e>{B}</e></d>": "(a|b)",
    f"<m><mr><e>{TWO}</e><e>{TWO}</e></mr></m>": "2, 2;",
    f"<eqArr><e>{TWO}</e><e>{TWO}</e></eqArr>": "2; 2",
    f"{A}<del>{B}</del>": "a",
}
MATHML = {
    "<mroot><mn>8</mn><mn>3</mn></mroot>": "(8)^(1/3)",
    "<msub><mn>10</mn><mn>2</mn></msub>": "10₂",
    "<msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup>": "x₁²",
    "<mfenced><mn>1</mn><mn>2</mn></mfenced>": "(1, 2)",
    "<mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable>": "[1, 2; 3]",
    "<mi>a</mi><mspace></mspace><mi>b</mi>": "a b",
}
FIRST_LABELS = {"decimalZero": "01", "ordinal": "1st", "cardinalText": "One", "chineseCounting": "一"}
FIRST_LABELS |= {"decimalEnclosedCircle": "①", "upperRoman": "I", "russianLower": "а", "ganada": "가"}
RTF = {
    "endnote": (r"Fee{\footnote\ftnalt Net}", "Fee[i]\n[i] Net"),
    "text in two encodings": (r"{\upr{?}{\*\ud{\u8364?}}}5", "€5"),
    "first-page header that is on": (r"\titlepg{\headerf Draft}Fee", "Draft\nFee"),
    "second section": (r"{\header One}A\sect{\header Two}B", "One\nTwo\nA\nB"),
    "lifted digit": (r"10{\up6 5}", "10⁵"),
    "colours that start with black": (r"{\colortbl\red0\green0\blue0;}\cf0\highlight0 Fee", "Fee"),
    "code page of DOS": (r"\pca \'9c5", "£5"),
    "stored value": (r"{\field{\*\fldinst SET cost 70}{\fldrslt 70}}Fee", "Fee"),
    "Japanese reading aid": (
        r"{\field{\*\fldinst EQ \\* jc2 \\* hps10 \\o\\ad(\\s\\up 9(\u12405?),\u23500?)}}",
        "富",
    ),
    "power in a field": (r"10{\field{\*\fldinst EQ \\s\\up8(5)}}", "10⁵"),
    "root in a field": (r"{\field{\*\fldinst EQ \\r(3,8)}}", "³√(8)"),
    "list without stored numbers": (
        r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat4{\leveltext\'02\'00.;}}"
        r"{\listlevel\levelnfc4{\leveltext\'04\'00(\'01);}}\listid7}}"
        r"{\*\listoverridetable{\listoverride\listid7\ls1}}\ls1 A\par\ilvl1 B\par\ilvl0 C",
        "4. A\n4(a) B\n5. C",
    ),
    "WordArt": (r"{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv Draft}}}}Fee", "Fee\nDraft"),
    "embedded object": (r"{\object{\*\objdata 0105}{\result Total}}", "Total"),
}


def cells(*contents):
    return f"<table-row>{''.join(f'<table-cell><p>{text}</p></table-cell>' for text in contents)}</table-row>"


CHART = f"<chart><title><p>Sales</p></title>{cells('', 'May')}{cells('Tea', '4')}</chart>"
ODT = {
    "footnote": ("<p>Fee<note><note-citation>1</note-citation><p>Net</p></note></p>", "Fee[1]\n[1] Net"),
    "hiding bookmark": (
        '<p>Fee<bookmark-start name="a" hidden="true"/> and <span>cost</span><bookmark-end name="a"/>: 5</p>',
        "Fee: 5",
    ),
    "line break": ("<p>10<line-break/>20</p>", "10\n20"),
    "picture": ("<p><frame><image/><desc>A barn</desc></frame></p>", "A barn"),
    "hidden frame": ('<p>Fee<frame display="none"><text-box><p>Cost</p></text-box></frame></p>', "Fee"),
    "frame on a page": ("<frame><text-box><p>Fee</p></text-box></frame>", "Fee"),
    "chart": (f"<p><frame><object>{CHART}</object></frame></p>", "Chart: Sales\n(empty), May\nTea, 4"),
    "header row": (
        f"<table><table-header-rows>{cells('A', 'B')}</table-header-rows>{cells(1, 2)}</table>",
        "A, B\n1, 2",
    ),
    "tick box": (
        '<forms><checkbox id="a" label="Yes" current-state="checked"/></forms><p><control control="a"/></p>',
        "☒ Yes",
    ),
    "password field": ('<forms><password id="a" current-value="x"/></forms><p>Key<control control="a"/></p>', "Key"),
}
XLSX_CELLS = {
    '<c t="b"><v>1</v></c>': "TRUE",
    '<c t="d"><v>2026-03-04T00:00:00</v></c>': "2026-03-04",
    '<c t="inlineStr"><is><t>Tea</t></is></c>': "Tea",
    "<c><f>A2*2</f></c>": "=A2*2",
}


@pytest.mark.parametrize(("equation", "text"), EQUATIONS.items())
def test_the_parts_of_an_equation_stay_apart(read, equation, text):
    assert texts(read("a.docx", docx(f"<p><oMath>{equation}</oMath></p>"))) == [text]


@pytest.mark.parametrize(("formula", "text"), MATHML.items())
@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_the_parts_of_a_mathml_formula_stay_apart(read, name, formula, text):
    assert texts(read(name, f"<math>{formula}</math>")) == [text]


@pytest.mark.parametrize(("form", "label"), FIRST_LABELS.items())
def test_a_list_is_numbered_in_its_own_form(read, form, label):
    document = word()
    add_list(document, 90, [(form, "%1", 720)])
    add(document, item("Fees", 90))
    assert texts(read("a.docx", document)) == [f"{label} Fees"]


@pytest.mark.parametrize(("body", "text"), RTF.values(), ids=RTF)
def test_rtf_reads_as_word_shows_it(read, body, text):
    assert cell_text(read("a.rtf", rf"{{\rtf1 {body}}}").blocks) == text


@pytest.mark.parametrize(("body", "text"), ODT.values(), ids=ODT)
def test_an_odt_reads_as_libreoffice_shows_it(read, body, text):
    assert cell_text(read("a.odt", odt(body)).blocks) == text


@pytest.mark.parametrize(("cell", "text"), XLSX_CELLS.items())
def test_each_type_of_cell_is_read(read, cell, text):
    assert texts(read("a.xlsx", xlsx([f"<row>{cell}</row>"]))) == ["Stock", text]


def test_the_members_of_a_group_on_an_odp_slide_are_read_from_top_to_bottom(read):
    box = '<frame x="1cm" y="{0}cm" width="5cm" height="1cm"><text-box><p>Line {0}</p></text-box></frame>'
    content = f"<document><body><presentation><page><g>{box.format(9)}{box.format(2)}</g></page></presentation></body>"
    deck = {"mimetype": "application/vnd.oasis.opendocument.presentation", "content.xml": f"{content}</document>"}
    assert texts(read("a.odp", zipped(deck))) == ["Slide 1", "Line 2", "Line 9"]
