import textwrap
from itertools import zip_longest
from pathlib import Path

import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from docweir.readers.pdf import read_pdf
from docweir.readers.pdf.geometry import Run, lines_of
from tests.unit.readers.pdf.by_hand import HELVETICA, stream, write_page

CASES = Path(__file__).parents[3] / "fixtures" / "cases"
BOLD = "Helvetica-Bold"


def story(name, sentences=4):
    return " ".join(f"The {name} crew checks valve {n} before the morning shift begins." for n in range(sentences))


def outline(extraction):
    return [(block.level, block.text) for block in extraction.blocks if block.kind == "heading"]


@pytest.mark.parametrize("row_by_row", [False, True])
@pytest.mark.parametrize(("xs", "width"), [([50, 310], 48), ([40, 220, 400], 33)])
def test_columns_are_read_one_after_another(pdf, xs, width, row_by_row):
    stories = [story(name) for name in ("north", "south", "east")[: len(xs)]]
    pdf.text(200, 90, "Notes From All The Crews", BOLD, 18)
    columns = [
        [(x, 130 + 13 * at, line) for at, line in enumerate(textwrap.wrap(text, width))]
        for x, text in zip(xs, stories, strict=True)
    ]
    for group in zip_longest(*columns) if row_by_row else columns:
        for line in filter(None, group):
            pdf.text(*line)
    pdf.prose(40, 300, story("whole"), 115)
    assert pdf.texts() == ["Notes From All The Crews", *stories, story("whole")]


@pytest.mark.parametrize(
    "numbers", [["7.1", "7.2", "7.3"], ["(a)", "(b)", "(c)"], ["10.2.1", "10.2.2", "10.2.3"], ["9", "§ 10", "Rule 11"]]
)
@pytest.mark.parametrize("indent", [90, 170])
def test_a_hanging_number_leads_its_clause(pdf, numbers, indent):
    for at, number in enumerate(numbers):
        pdf.text(50, 100 + 26 * at, number)
    for at in range(3):
        pdf.prose(indent, 100 + 26 * at, story("day", 2), 70)
    assert pdf.texts() == [f"{number} {story('day', 2)}" for number in numbers]


@pytest.mark.parametrize("footer", ["Page {} of 3", "- {} -", "Depot handbook, sheet {}"])
def test_a_sentence_crosses_a_page_without_its_header_footer_or_footnote(pdf, footer):
    bodies = [
        story("day", 2) + " Every spare key is kept in the",
        "locked box by the door. " + story("night", 2),
        "End.",
    ]
    for number, body in enumerate(bodies, 1):
        pdf.text(50, 40, "Staff Bulletin")
        pdf.prose(50, 100, body)
        if number == 1:
            pdf.text(50, 700, "1 Except on public holidays.", size=7)
        pdf.text(280, 810, footer.format(number))
        pdf.showPage()
    assert [(block.text, block.page, block.page_end) for block in pdf.read().blocks] == [
        ("Staff Bulletin", 1, None),
        (f"{bodies[0]} {bodies[1]}", 1, 2),
        ("1 Except on public holidays.", 1, None),
        ("End.", 3, None),
    ]


def test_lines_at_the_top_that_differ_in_their_figures_are_kept(pdf):
    lines = [f"Amount due: {amount}" for amount in (120, 75, 310)]
    for line in lines:
        pdf.text(50, 40, line)
        pdf.prose(50, 100, story("day"))
        pdf.showPage()
    assert pdf.texts()[::2] == lines


def test_a_paragraph_over_many_pages_is_cited_page_by_page(pdf):
    text = story("long", 200)
    lines = textwrap.wrap(text, 95)
    for start in range(0, len(lines), 40):
        pdf.prose(50, 120, " ".join(lines[start : start + 40]))
        pdf.showPage()
    blocks = pdf.read().blocks
    assert " ".join(block.text for block in blocks) == text
    assert all(block.text.endswith(".") for block in blocks)
    assert all(len(block.text) < 100 for block in blocks if block.page_end)


@pytest.mark.parametrize(
    ("titles", "sizes"),
    [
        (["Care", "Pumps", "Bleeding", "Wiring", "Disposal"], [18, 14, 10, 14, 18]),
        (["2 Care", "2.1 Pumps", "2.1.1 Bleeding", "2.2 Wiring", "3 Disposal"], [10] * 5),
    ],
)
def test_heading_levels_follow_size_or_numbering(pdf, titles, sizes):
    for at, (title, size) in enumerate(zip(titles, sizes, strict=True)):
        pdf.text(50, 100 + 90 * at, title, BOLD, size)
        pdf.prose(50, 120 + 90 * at, story("day"))
    assert outline(pdf.read()) == list(zip([1, 2, 3, 2, 1], titles, strict=True))


def test_bookmarks_make_headings_of_plain_lines(pdf):
    marks = [(1, "Care"), (2, "Pumps"), (1, "Disposal")]
    for level, title in marks:
        pdf.text(50, 120, title)
        pdf.prose(50, 150, story(title))
        pdf.bookmarkPage(title)
        pdf.addOutlineEntry(title, title, level - 1)
        pdf.showPage()
    assert outline(pdf.read()) == marks


def test_an_indented_bullet_is_an_item_of_a_deeper_list(pdf):
    pdf.text(60, 160, "• Gloves")
    pdf.text(80, 173, "• Lined ones")
    assert [(block.kind, block.level, block.text) for block in pdf.read().blocks] == [
        ("list", 0, "- Gloves"),
        ("list", 1, "- Lined ones"),
    ]


def test_code_keeps_its_indents(pdf):
    pdf.prose(50, 100, story("day"))
    pdf.text(60, 210, "if hot:", "Courier")
    pdf.text(84, 222, "stop()", "Courier")
    assert [(block.kind, block.text) for block in pdf.read().blocks[1:]] == [("code", "if hot:\n    stop()")]


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_turned_text_is_read_and_boxed_where_it_is_shown(pdf, angle):
    pdf.translate(298, 421)
    pdf.rotate(angle)
    pdf.prose(-140, 842 - 250, story("day"), 60)
    [block] = pdf.read().blocks
    left, top, right, bottom = block.box
    assert block.text == story("day")
    assert {0: bottom < 0.4, 90: right < 0.4, 180: top > 0.6, 270: left > 0.6}[angle]


def test_chinese_lines_join_without_spaces(pdf):
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    lines = ["每天早班开始之前值班人员必须检查所有", "阀门并且记录压力。"]
    for at, line in enumerate(lines):
        pdf.text(50, 100 + 14 * at, line, "STSong-Light")
    assert pdf.texts() == ["".join(lines)]


def test_latin_words_keep_their_order_inside_a_right_to_left_line():
    from_the_right = ["שלום", "York", "New", "עולם"]
    runs = [Run(-500 + 40 * at, 0, -470 + 40 * at, 10, word) for at, word in enumerate(from_the_right)]
    assert lines_of(runs)[0].text == "שלום New York עולם"


@pytest.mark.parametrize(("stated", "title"), [("Depot Handbook", "Depot Handbook"), ("Microsoft Word - a.doc", None)])
def test_a_stated_title_counts_only_if_the_first_page_shows_it(pdf, stated, title):
    pdf.setTitle(stated)
    pdf.text(50, 100, "Depot Handbook", BOLD, 18)
    assert pdf.read().title == title


def test_the_bulletin_has_only_whole_sentences():
    blocks = read_pdf(CASES / "two-column-bulletin-with-running-header.pdf").blocks
    assert len(blocks) > 10
    assert all(block.text[0].isupper() and block.text.endswith(".") for block in blocks[2:])


@pytest.mark.parametrize("second_line", ["before the morning shift.", "Monday and Friday."])
def test_columns_of_two_lines_are_not_read_across(pdf, second_line):
    texts = [f"The {name} crew checks every valve and gauge on" for name in ("north", "south")]
    for x, text in zip((50, 310), texts, strict=True):
        pdf.text(x, 100, text)
        pdf.text(x, 113, second_line)
    assert pdf.texts() == [f"{text} {second_line}" for text in texts]


def test_columns_of_one_line_sentences_are_no_table(pdf):
    sides = {
        x: [f"The {name} crew checks valve {n} before the shift." for n in range(5)]
        for x, name in ((50, "day"), (320, "late"))
    }
    for x, lines in sides.items():
        for at, line in enumerate(lines):
            pdf.text(x, 100 + 13 * at, line)
    assert " ".join(pdf.texts()) == " ".join(sides[50] + sides[320])


def test_a_header_that_does_not_recur_stays_out_of_the_sentence(pdf):
    pdf.prose(50, 100, story("day", 2) + " Keys are kept in the")
    pdf.showPage()
    pdf.text(50, 40, "Acme Handbook")
    pdf.prose(50, 100, "locked box by the door.")
    assert pdf.texts() == [story("day", 2) + " Keys are kept in the locked box by the door.", "Acme Handbook"]


def test_text_filled_in_or_typed_onto_the_page_is_read(pdf):
    pdf.text(50, 100, "The tenant's name is below.")
    pdf.acroForm.textfield(name="tenant", value="Tarnwick Ltd", x=50, y=650, fontSize=10)
    pdf.freeTextAnnotation(Rect=(50, 500, 200, 520), contents="Paid in full", DA="/Helv 10 Tf")
    assert pdf.texts() == ["The tenant's name is below.", "Tarnwick Ltd", "Paid in full"]


def test_invoice_numbers_that_count_up_are_no_page_numbers(pdf):
    lines = [f"Invoice number {number}" for number in range(4410, 4413)]
    for line in lines:
        pdf.text(50, 40, line)
        pdf.prose(50, 100, story("day"))
        pdf.showPage()
    assert pdf.texts()[::2] == lines


def test_the_figures_of_a_footer_are_kept_once(pdf):
    for _ in range(3):
        pdf.prose(50, 100, story("day"))
        pdf.text(50, 800, "Pay into account 0044 1122")
        pdf.showPage()
    assert pdf.texts().count("Pay into account 0044 1122") == 1


def test_line_numbers_stay_out_of_the_sentences(pdf):
    for at, line in enumerate(textwrap.wrap(story("day", 14), 80)):
        pdf.text(40, 100 + 24 * at, str(at + 1))
        pdf.text(90, 100 + 24 * at, line)
    assert " ".join(pdf.texts()) == story("day", 14)


def test_a_level_watermark_neither_enters_nor_erases_a_line(pdf):
    pdf.prose(50, 300, story("day", 12))
    pdf.text(150, 370, "DRAFT", size=80)
    assert pdf.texts() == [story("day", 12), "DRAFT"]


@pytest.mark.parametrize("xs", [[70], [70, 330]])
def test_drawn_bullets_make_lists(pdf, xs):
    items = [f"{verb} the {thing}" for thing in ("valves", "gauges")[: len(xs)] for verb in ("Open", "Clean", "Close")]
    for at, item in enumerate(items):
        pdf.circle(xs[at // 3] - 8, 745 - 13 * (at % 3), 1.6, fill=True, stroke=False)
        pdf.text(xs[at // 3], 100 + 13 * (at % 3), item)
    assert pdf.texts() == [f"- {item}" for item in items]


def test_a_hidden_form_field_is_left_out(pdf):
    pdf.text(50, 100, "The tenant's name is below.")
    pdf.acroForm.textfield(name="rating", value="Late payer", x=50, y=650, annotationFlags="hidden")
    extraction = pdf.read()
    assert ([block.text for block in extraction.blocks], extraction.has_omissions) == (
        ["The tenant's name is below."],
        True,
    )


def test_tick_boxes_show_their_state(pdf):
    for y, label, checked in [(100, "I agree to the terms", True), (114, "Send me offers", False)]:
        pdf.acroForm.checkbox(name=label, checked=checked, x=50, y=840 - y, size=10)
        pdf.text(70, y, label)
    assert pdf.texts() == ["☒ I agree to the terms", "☐ Send me offers"]


def test_a_side_panel_is_no_column_of_a_table(pdf):
    skills = ["Welding", "Rigging", "First aid", "Forklift", "German"]
    pdf.prose(200, 100, story("day", 6), width=70)
    for at, skill in enumerate(skills):
        pdf.text(50, 100 + 13 * at, skill)
    assert " ".join(pdf.texts()) == " ".join([*skills, story("day", 6)])


@pytest.mark.parametrize(
    ("x", "y", "text"),
    [(200, 300, "Flow = Area times Speed"), (50, 815, "Harbour Yearbook")],
    ids=["formula", "footer"],
)
def test_large_type_alone_makes_no_heading(pdf, x, y, text):
    pdf.text(50, 87, "NAME", "Helvetica-Bold", 11)
    pdf.prose(80, 100, "pump - " + story("day"))
    pdf.text(x, y, text, size=14)
    assert [block.text for block in pdf.read().blocks if block.kind == "heading"] == ["NAME"]


def test_chinese_articles_stand_under_their_chapter(pdf):
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    for at, line in enumerate(["第一章 总则", "第一条 本规定适用于全体员工。", "第二章 休假"]):
        pdf.text(50, 100 + 40 * at, line, "STSong-Light")
    assert [(block.level, block.text) for block in pdf.read().blocks] == [
        (1, "第一章 总则"),
        (2, "第一条"),
        (0, "本规定适用于全体员工。"),
        (1, "第二章 休假"),
    ]


def test_vertical_writing_is_read_down_each_line_from_the_right(pdf, read):
    """The font draws Latin letters, which every machine has, and maps A to Z to the first kana."""
    content = b""
    for number, code in enumerate(b"ABCDEFGHIJKLMNOPQRSTUVWX"):
        column, row = divmod(number, 14)
        content += b"BT /F 10 Tf %d %d Td (%c) Tj ET " % (500 - 15 * column, 700 - 10 * row, code)
    to_kana = stream(b"1 beginbfrange <41> <5A> <3041> endbfrange")
    write_page(pdf.path, content, HELVETICA + b" /ToUnicode 5 0 R", objects=[to_kana])
    assert [block.text for block in read(pdf.path).blocks] == ["".join(map(chr, range(0x3041, 0x3041 + 24)))]


def test_vertical_writing_in_a_font_that_the_file_lacks_is_not_taken_for_a_blank_page(pdf):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3", isVertical=True))
    pdf.text(500, 100, "朝の勤務が始まる前に当番はすべての弁を点検する", "HeiseiMin-W3")
    extraction = pdf.read()
    assert extraction.blocks or extraction.hard_pages  # which one depends on the machine's fonts


def test_brackets_that_face_outwards_in_a_right_to_left_line_are_turned_round():
    runs = [Run(-500 + 40 * at, 0, -470 + 40 * at, 10, word) for at, word in enumerate(["שלום", ")", "עולם", "("])]
    assert lines_of(runs)[0].text == "שלום (עולם)"


def test_a_bookmark_parts_a_bold_name_from_the_text_after_it(pdf):
    pdf.text(50, 120, "Pump care.", BOLD)
    pdf.text(107, 120, "Bleed each pump before the morning shift begins.")
    pdf.bookmarkPage("care")
    pdf.addOutlineEntry("Pump care", "care")
    assert pdf.texts() == ["Pump care", "Bleed each pump before the morning shift begins."]
