"""PPTX, PPT and ODP."""

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.oxml import parse_xml
from pptx.util import Inches

from tests.unit.readers.office.samples import rectangle, sample, text_box, texts

DECKS = ["deck.pptx", "deck.ppt", "deck.odp"]


@pytest.fixture
def deck():
    return pptx.Presentation()


@pytest.fixture
def slide(deck):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Title"
    return slide


@pytest.fixture
def body(read, deck):
    return lambda: texts(read("a.pptx", deck))[1:]


def page(extraction, number):
    return [block.text for block in extraction.blocks if block.page == number][1:]


@pytest.mark.parametrize("name", DECKS)
def test_speaker_notes_follow_their_slide(read, name):
    assert page(read(name, sample(name)), 1)[-1] == "Speaker notes: Thank the early shift."


@pytest.mark.parametrize("name", DECKS)
def test_raised_and_lowered_digits_stay_apart(read, name):
    assert page(read(name, sample(name)), 3)[0].startswith("10⁵ of H₂O")


@pytest.mark.parametrize("name", DECKS)
def test_a_link_keeps_its_address(read, name):
    assert page(read(name, sample(name)), 3)[0].endswith("the shop (https://example.com/shop)")


@pytest.mark.parametrize("name", ["deck.pptx", "deck.odp"])  # PPT has no such formatting
def test_crossed_out_words_are_marked(read, name):
    assert "[struck out: nine]" in page(read(name, sample(name)), 3)[0]


@pytest.mark.parametrize("name", DECKS)
def test_a_numbered_list_keeps_its_numbers(read, name):
    assert page(read(name, sample(name)), 3)[1:] == ["1. Mix", "2. Bake"]


@pytest.mark.parametrize("name", DECKS)
def test_columns_over_a_note_are_read_one_after_the_other(read, name):
    assert page(read(name, sample(name)), 4) == [
        "Standard",
        "Two days",
        "Priority",
        "One hour",
        "Both include updates.",
    ]


@pytest.mark.parametrize("name", DECKS)
def test_a_table_keeps_its_rows_and_its_empty_cells(read, name):
    rows = read(name, sample(name)).blocks[-1].rows
    assert rows == [["Vessel", "Cars", "Seats"], ["Puffin", "", "140"], ["Tern", "42", "390"]]


def test_labels_over_a_note_stay_beside_their_figures(slide, body):
    for index, text in enumerate(["Sales", "5", "Costs", "3"]):
        text_box(slide, 0.5 + index % 2 * 4.5, 2 + index // 2, text)
    text_box(slide, 0.5, 5, "In millions.", 8.5)
    assert body() == ["Sales", "5", "Costs", "3", "In millions."]


def test_the_members_of_a_hidden_group_are_hidden(slide, body):
    group = slide.shapes.add_group_shape([text_box(slide, 1, 2, "Unseen")])
    group.element.nvGrpSpPr.cNvPr.set("hidden", "1")
    assert body() == []


def test_a_member_of_a_group_is_placed_by_the_group(slide, body):
    group = slide.shapes.add_group_shape([text_box(slide, 20, 2, "Seen")])
    group.left = Inches(1)
    assert body() == ["Seen"]


def test_a_shape_that_flies_in_from_outside_the_slide_stays(slide, body):
    box = text_box(slide, 11, 2, "Seen")
    namespace = pptx.oxml.ns.nsdecls("p")
    slide.element.append(parse_xml(f'<p:timing {namespace}><p:spTgt spid="{box.shape_id}"/></p:timing>'))
    assert body() == ["Seen"]


def test_text_that_a_shape_covers_only_in_part_stays(slide, body):
    text = "This sentence starts under a panel, and ends well to the right of it"
    text_box(slide, 0.5, 4, text, 8)
    rectangle(slide, 0.3, 3.8, "000000")
    assert body() == [text]


def test_text_in_the_background_colour_of_the_theme_is_left_out(slide, body):
    font = text_box(slide, 1, 2, "Unseen").text_frame.paragraphs[0].runs[0].font
    font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    assert body() == []


def test_text_that_its_paragraph_makes_white_is_left_out(slide, body):
    text_box(slide, 1, 2, "Unseen").text_frame.paragraphs[0].font.color.rgb = RGBColor(255, 255, 255)
    assert body() == []


def test_a_shape_that_begins_at_the_edge_of_the_slide_is_outside_it(slide, body):
    text_box(slide, 10, 2, "Unseen")
    assert body() == []


def test_white_text_stays_on_a_dark_master(deck, slide, body):
    deck.slide_master.background.fill.solid()
    deck.slide_master.background.fill.fore_color.rgb = RGBColor(0, 0, 80)
    text_box(slide, 1, 2, "Seen", colour="FFFFFF")
    assert body() == ["Seen"]


def test_a_chart_reads_as_a_table_of_its_figures(read, deck, slide):
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["North"]
    figures.add_series("Share", [0.4])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 2000, 1000, 1000, figures)
    assert read("a.pptx", deck).blocks[1].rows == [["", "Share"], ["North", "40%"]]


def test_a_slide_without_a_title_is_named_by_its_number(read, deck):
    deck.slides.add_slide(deck.slide_layouts[6])
    text_box(deck.slides.add_slide(deck.slide_layouts[6]), 1, 1, "Words")
    assert [(block.text, block.page) for block in read("a.pptx", deck).blocks] == [("Slide 2", 2), ("Words", 2)]


def test_values_stay_beside_their_labels(slide, body):
    for n, text in enumerate(["Sales", "5", "Costs", "3", "Profit", "2"]):
        slide.shapes.add_textbox(n % 2 * 3000, 1000 + n // 2 * 1000, 2000, 500).text = text
    assert body() == ["Sales", "5", "Costs", "3", "Profit", "2"]


def test_a_large_text_box_at_the_top_is_the_title_of_a_slide_without_one(read, deck):
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    text_box(slide, 1, 3, "Words")
    text_box(slide, 1, 1, "Results").text_frame.paragraphs[0].runs[0].font.size = pptx.util.Pt(32)
    assert texts(read("a.pptx", deck)) == ["Results", "Words"]


def test_a_comment_follows_its_slide(slide, body):
    comments = b"<cmLst><cm><text>Too low?</text></cm></cmLst>"
    part = pptx.opc.package.Part(pptx.opc.packuri.PackURI("/ppt/comments/1.xml"), "text/xml", None, comments)
    slide.part.relate_to(part, pptx.opc.constants.RELATIONSHIP_TYPE.COMMENTS)
    assert body() == ["Comment: Too low?"]


def test_a_group_that_is_moved_off_the_slide_takes_its_members_along(slide, body):
    group = slide.shapes.add_group_shape([text_box(slide, 1, 2, "Unseen")])
    group.left = Inches(11)
    assert body() == []


def test_text_behind_a_rounded_rectangle_is_left_out(slide, body):
    text_box(slide, 0.5, 4, "Unseen")
    rectangle(slide, 0.3, 3.8, "FFFFFF")
    slide.shapes[-1].element.spPr.prstGeom.set("prst", "roundRect")
    assert body() == []


@pytest.mark.parametrize(("change", "expected"), [("lumMod", []), ("alpha", ["Under"])])
def test_a_darkened_fill_covers_text_and_a_translucent_one_does_not(slide, body, change, expected):
    text_box(slide, 0.5, 4, "Under")
    rectangle(slide, 0.3, 3.8, "FFFFFF")
    [colour] = slide.shapes[-1].element.xpath("p:spPr/a:solidFill/*")
    colour.append(parse_xml(f'<a:{change} {pptx.oxml.ns.nsdecls("a")} val="50000"/>'))
    assert body() == expected


@pytest.mark.parametrize(("colour", "expected"), [("FFFFFF", []), ("C00000", ["Our margin is 40"])])
def test_a_bar_hides_part_of_a_line_only_in_the_slides_own_colour(slide, body, colour, expected):
    text_box(slide, 0.5, 4, "Our margin is 40", 8)
    rectangle(slide, 2, 4, colour, 1, 0.4)
    assert body() == expected
