"""DOCX, DOC, RTF and ODT."""

import docx
import pytest
from docx.oxml import parse_xml

from tests.unit.readers.office.samples import (
    NAMESPACES,
    WHITE,
    add,
    add_list,
    black_bar,
    boxed,
    field,
    fill,
    item,
    math,
    run,
    sample,
    texts,
    word,
)

LETTERS = ["letter.docx", "letter.doc", "letter.rtf", "letter.odt"]
LINES = {
    "headers and footers": "Reference QT-51\nCall 0800 123",
    "raised and lowered": "Up to 10⁵ litres of H₂O, or 2^(n)",
    "crossed out": "Pay in [struck out: thirty] ten days.",
    "tracked change": "Give 60 days.",
    "symbols and scripts": "5 μm in Zürich, Москва, 東京 😀.",
    "links": "Use this form (https://example.com/form) or write (desk@example.com)",
    "drop-down list": "Vehicle: Lorry",
    "before a black box": "Paid to",
    "after a black box": "Read this.",
    "text box": "Boxed words.",
    "comment": "Comment: Check the fee.",
}


@pytest.mark.parametrize("name", LETTERS)
@pytest.mark.parametrize("kind", LINES)
def test_every_format_reads_the_same_line(read, name, kind):
    assert LINES[kind] in texts(read(name, sample(name)))


@pytest.mark.parametrize("name", ["letter.docx", "letter.doc", "letter.odt"])  # LibreOffice's RTF loses their state
def test_tick_boxes_show_the_answer(read, name):
    assert "☒ Yes ☐ No" in texts(read(name, sample(name)))


@pytest.mark.parametrize("name", ["letter.docx", "letter.rtf"])
def test_a_fraction_keeps_its_parts_apart(read, name):
    assert "Mix (3)/(40)" in texts(read(name, sample(name)))


@pytest.mark.parametrize("name", LETTERS)
def test_an_indented_list_belongs_to_the_item_above_it(read, name):
    items = [(block.level, block.text) for block in read(name, sample(name)).blocks if block.kind == "list"]
    assert items == [(0, "1. We pay"), (1, "1.1 for theft"), (0, "2. We never pay for"), (1, "(a) floods")]


@pytest.mark.parametrize("name", LETTERS)
def test_a_heading_across_the_top_of_a_table_starts_a_section(read, name):
    heading, table = read(name, sample(name)).blocks[-3:-1]
    assert (heading.kind, heading.text, table.rows[0]) == ("heading", "Prices", ["Item", "Cost"])


@pytest.mark.parametrize("name", LETTERS)
def test_a_value_after_a_gap_in_an_inner_table_names_its_column(read, name):
    assert read(name, sample(name)).blocks[-2].rows[-1][1].endswith("\nPump: Assist; Bar: 2.8")


def test_a_heading_beside_a_value_in_the_top_row_starts_a_section(read):
    document = word()
    table = fill(document.add_table(2, 2), [["Soil science", "SO-101"], ["Credits", "6"]])
    table.cell(0, 0).paragraphs[0].style = "Heading 1"
    assert [block.kind for block in read("a.docx", document).blocks] == ["heading", "table"]


def test_column_names_in_a_heading_style_start_no_section(read):
    document = word()
    for cell in fill(document.add_table(2, 2), [["Item", "Cost"], ["Tea", "6"]]).rows[0].cells:
        cell.paragraphs[0].style = "Heading 1"
    assert [block.kind for block in read("a.docx", document).blocks] == ["table"]


def test_a_hidden_item_takes_no_number(read):
    document = word()
    add_list(document, 90, [("decimal", "%1.", 720)])
    unseen = item("", 90).replace("</w:pPr>", "<w:rPr><w:vanish/></w:rPr></w:pPr>") + run("Unseen", "<w:vanish/>")
    add(document, item("One", 90), unseen, item("Two", 90))
    assert texts(read("a.docx", document)) == ["1. One", "2. Two"]


def test_a_run_can_show_itself_in_a_hidden_style(read):
    document = word()
    document.styles.add_style("Drafting", 1).font.hidden = True
    document.add_paragraph("Unseen", "Drafting").add_run("Seen").font.hidden = False
    assert texts(read("a.docx", document)) == ["Seen"]


def test_a_hidden_text_box_is_left_out(read):
    assert texts(read("a.docx", word(run("Seen") + boxed("Unseen", "visibility:hidden")))) == ["Seen"]


def test_an_index_entry_does_not_count_as_hidden_text(read):
    entry = field('XE "Fees"').replace("<w:r>", "<w:r><w:rPr><w:vanish/></w:rPr>")
    assert not read("a.docx", word(run("Fees") + entry)).has_omissions


def test_white_text_stays_where_a_shape_lies_behind_the_text(read):
    cover = '<w:r><w:pict><v:rect style="position:absolute;z-index:-1" fillcolor="navy"/></w:pict></w:r>'
    assert texts(read("a.docx", word(cover, run("Annual report", WHITE)))) == ["Annual report"]


def test_white_text_stays_in_a_table_whose_style_has_colours(read):
    document = word()
    table = fill(document.add_table(2, 2, "Medium Shading 1"), [["Item", ""], ["Tea", "4"]])
    table.cell(0, 1).paragraphs[0].add_run("Cost").font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    assert read("a.docx", document).blocks[0].rows[0] == ["Item", "Cost"]


def test_a_first_page_header_is_read_if_it_is_switched_on(read):
    document = word(run("Body"))
    document.sections[0].first_page_header.paragraphs[0].text = "Cover"
    document.sections[0].different_first_page_header_footer = True
    assert texts(read("a.docx", document)) == ["Cover", "Body"]


def test_a_digit_that_is_moved_up_by_hand_reads_as_raised(read):
    assert texts(read("a.docx", word(run("10") + run("5", '<w:position w:val="8"/>') + run(" m")))) == ["10⁵ m"]


def test_a_drop_capital_joins_its_word(read):
    capital = '<w:pPr><w:framePr w:dropCap="drop" w:lines="3"/></w:pPr>' + run("D", '<w:position w:val="-10"/>')
    assert texts(read("a.docx", word(capital, run("ay ") + run("12")))) == ["Day 12"]


def test_tasks_with_tick_boxes_for_bullets_show_their_state(read):
    document = word()
    add_list(document, 90, [("bullet", "☑", 720)])
    add_list(document, 91, [("bullet", "☐", 720)])
    add(document, item("Booked", 90), item("Paid", 91))
    assert texts(read("a.docx", document)) == ["- ☒ Booked", "- ☐ Paid"]


def test_white_text_in_a_footer_is_left_out(read):
    document = word(run("Body"))
    document.sections[0].footer.paragraphs[0].add_run("Unseen").font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    assert texts(read("a.docx", document)) == ["Body"]


def test_a_black_box_may_lie_below_the_paragraph_that_anchors_it(read):
    document = word(black_bar(top=22) + run("Before"), run("Unseen"), run("After"))
    assert texts(read("a.docx", document)) == ["Before", "After"]


def test_a_black_rule_hides_nothing(read):
    assert texts(read("a.docx", word(black_bar(height=2) + run("Seen")))) == ["Seen"]


def test_an_opendocument_formula_stays_in_its_sentence(read):
    assert "Mix 3/40" in texts(read("letter.odt", sample("letter.odt")))


def test_a_power_in_an_equation_does_not_join_its_base(read):
    power = f"<m:oMath><m:sSup><m:e>{math('10')}</m:e><m:sup>{math('4')}</m:sup></m:sSup></m:oMath>"
    assert texts(read("a.docx", word(power))) == ["10⁴"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.html", b"<p>Inserted</p><p hidden>Unseen</p>"), ("a.rtf", rb"{\rtf1 Inserted{\v Unseen}}"), ("a.docx", None)],
)
def test_an_inserted_file_is_read_in_its_place_without_its_hidden_text(read, tmp_path, name, content):
    if not content:
        word(run("Inserted") + run("Unseen", "<w:vanish/>")).save(tmp_path / name)
        content = (tmp_path / name).read_bytes()
    document = word(run("Before"))
    part = docx.opc.part.Part(docx.opc.packuri.PackURI(f"/word/{name}"), "text/plain", content)
    link = document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.A_F_CHUNK)
    document.element.body.sectPr.addprevious(parse_xml(f'<w:altChunk {NAMESPACES} r:id="{link}"/>'))
    add(document, run("After"))
    assert texts(read("outer.docx", document)) == ["Before", "Inserted", "After"]


@pytest.mark.parametrize(
    ("rtf", "shown"),
    [
        (r"{\v unseen {\b inside} too}Seen", "Seen"),
        (r"{\stylesheet{\*\cs9\v Note;}}Seen{\cs9 unseen}", "Seen"),
        (r"{\fonttbl{\f0\fcharset204 Arial;}{\f1\fcharset128 Mincho;}}\f0\'c4\'e0 \f1\'93\'8c", "Да 東"),
        (r"\uc2\u8364\'80\'80 5", "€ 5"),
        (r"10{\up6 5} m", "10⁵ m"),
        (r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres1\ffdefres0}}}{\fldrslt}} Yes", "☒ Yes"),
        (r"{\field{\*\fldinst SYMBOL 163 \\f " + '"Symbol"' + r"}{\fldrslt}}5", "≤5"),
        (r"Seen{\*\unknown\bin3 }}}}", "Seen"),
    ],
)
def test_rtf_as_other_programs_write_it(read, rtf, shown):
    assert texts(read("a.rtf", rf"{{\rtf1\ansi {rtf}\par}}")) == [shown]


def test_word_counts_clauses_as_it_shows_them(read):
    def clause(level, list_id=90):
        return f'<w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr></w:pPr>{run("x")}'

    document = word(clause(0), clause(1), clause(2), clause(2), clause(0), clause(1), clause(0, 91))
    forms = [("upperRoman", "Article %1", ""), ("decimal", "%1.%2", "<w:isLgl/>"), ("lowerLetter", "(%3)", "")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>{legal}<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (form, text, legal) in enumerate(forms)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    for rule in (
        f'<w:abstractNum {NAMESPACES} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {NAMESPACES} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
        f'<w:num {NAMESPACES} w:numId="91"><w:abstractNumId w:val="90"/>{restart}</w:num>',
    ):
        document.part.numbering_part.element.append(parse_xml(rule))
    labels = [text.removesuffix(" x") for text in texts(read("a.docx", document))]
    assert labels == ["Article I", "1.1", "(a)", "(b)", "Article II", "2.1", "Article VII"]


def test_a_deleted_paragraph_mark_joins_two_paragraphs(read):
    assert texts(read("a.docx", word(f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Pay ')}", run("now")))) == [
        "Pay now"
    ]


def test_moved_text_is_read_only_in_its_new_place(read):
    moves = f"<w:moveFrom>{run('Now ')}</w:moveFrom>{run('pay')}<w:moveTo>{run(' now')}</w:moveTo>"
    assert texts(read("a.docx", word(moves))) == ["pay now"]


def test_a_field_gives_its_result(read):
    assert texts(read("a.docx", word(field("REF a", "Ltd")))) == ["Ltd"]


def test_a_header_is_read_without_its_page_number(read):
    document = word(run("Fees"))
    document.sections[0].header.paragraphs[0].text = "Draft Page 1 of 9"
    assert texts(read("a.docx", document)) == ["Draft", "Fees"]


def test_a_note_names_the_paragraph_that_has_hidden_text(read):
    document = word(run("One"), run("Two") + run("unseen", "<w:vanish/>"))
    assert read("a.docx", document).notes == ["Left out: hidden text (paragraph 2)."]


def test_a_docx_under_another_name_is_read(read):
    assert texts(read("really-word.pdf", word(run("Fees")))) == ["Fees"]


def test_a_footnote_follows_its_paragraph(read):
    document = word(run("Fees apply.") + '<w:r><w:footnoteReference w:id="7"/></w:r>', run("Next."))
    notes = f'<w:footnotes {NAMESPACES}><w:footnote w:id="7"><w:p>{run("Before tax.")}</w:p></w:footnote></w:footnotes>'
    part = docx.opc.part.Part(docx.opc.packuri.PackURI("/word/footnotes.xml"), "text/xml", notes.encode())
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    assert texts(read("a.docx", document)) == ["Fees apply.[1]", "[1] Before tax.", "Next."]


def test_bold_lines_are_headings_where_no_style_says_so(read):
    document = word(run("Leave", '<w:b/><w:sz w:val="32"/>'), run("All."), run("Sick days", "<w:b/>"), run("Ten."))
    assert [block.level for block in read("a.docx", document).blocks] == [1, 0, 2, 0]


def test_a_bold_band_and_a_large_line_are_headings(read):
    document = word(run("Order form", '<w:sz w:val="40"/>'), run("Fill in every part of this form, then sign it."))
    table = document.add_table(3, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).paragraphs[0].add_run("Terms", "Strong")
    for cell, text in zip([*table.row_cells(1), *table.row_cells(2)], ["Item", "Cost", "Tea", "4"], strict=True):
        cell.text = text
    blocks = read("a.docx", document).blocks
    assert [(b.text, b.level) for b in blocks if b.kind == "heading"] == [("Order form", 1), ("Terms", 2)]
    assert blocks[-1].rows == [["Item", "Cost"], ["Tea", "4"]]


def test_word_97_accepts_changes(read):
    """The file is LibreOffice's export of a DOCX in which 60 replaces 30."""
    assert "Give 60 days." in texts(read("a.doc", sample("tracked-changes.doc")))


def test_rich_text_accepts_changes(read):
    text = rb"{\rtf1\ansi Give {\deleted\revauthdel1 30}{\revised 60} {\v unseen\v0 days} in C:\\v\par}"
    assert texts(read("a.rtf", text)) == ["Give 60 days in C:\\v"]


def test_rich_text_under_a_doc_name_is_read(read):
    assert texts(read("a.doc", rb"{\rtf1\ansi Caf\'e9 hours\par}")) == ["Café hours"]


BLACK_FILL = '<a:solidFill><a:srgbClr val="000000"/></a:solidFill></wps:spPr>'
BLACK_STYLE = '</wps:spPr><wps:style><a:fillRef idx="1"><a:schemeClr val="dk1"/></a:fillRef></wps:style>'


@pytest.mark.parametrize(
    ("fill", "is_covered"),
    [
        (BLACK_STYLE, True),
        ('<a:solidFill><a:sysClr val="windowText" lastClr="000000"/></a:solidFill></wps:spPr>', True),
        (f"<a:noFill/>{BLACK_STYLE}", False),
        ('<a:solidFill><a:srgbClr val="000000"><a:alpha val="20000"/></a:srgbClr></a:solidFill></wps:spPr>', False),
    ],
    ids=["from its style", "system colour", "only an outline", "translucent"],
)
def test_a_bar_covers_text_if_its_fill_is_solid_black(read, fill, is_covered):
    document = word(black_bar().replace(BLACK_FILL, fill) + run("Under"), run("After"))
    assert ("Under" not in texts(read("a.docx", document))) == is_covered


@pytest.mark.parametrize(("depth", "expected"), [(1, ["After"]), (-1, ["Under", "After"])])
def test_a_black_bar_as_word_2007_saves_it_covers_the_text_behind_it(read, depth, expected):
    style = f"position:absolute;margin-top:.5pt;width:1.5in;height:14pt;z-index:{depth}"
    bar = f'<w:r><w:pict><v:rect style="{style}" fillcolor="black [3213]"/></w:pict></w:r>'
    assert texts(read("a.docx", word(bar + run("Under"), run("After")))) == expected


@pytest.mark.parametrize(("passage", "expected"), [("Fees", ["Fees", "Comment: Check"]), (r"A{\v Fees}", ["A"])])
def test_a_comment_with_a_hidden_mark_follows_its_passage(read, passage, expected):
    comment = r"{\v\chatn{\*\annotation Check}}"
    assert texts(read("a.rtf", rf"{{\rtf1 {passage}{comment}\par}}")) == expected


@pytest.mark.parametrize(("setting", "marks"), [(r"\ftnrestart", ["[1]", "[1]"]), ("", ["[1]", "[2]"])])
def test_footnotes_start_again_in_each_section_if_the_rtf_says_so(read, setting, marks):
    noted = r"Fee{\chftn{\footnote\chftn Before tax.}}\par"
    letter = read("a.rtf", rf"{{\rtf1{setting} {noted}\sect {noted}}}")
    assert texts(letter)[::2] == [f"Fee{mark}" for mark in marks]
