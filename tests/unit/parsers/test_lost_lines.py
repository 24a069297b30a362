"""Writing that yields no text holds its page. Other ink does not."""

import io
import json
import random
import zipfile

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from docweir import readers
from docweir.model.blocks import Block, Extraction, PageScore, Word
from docweir.parsers import lost_lines
from docweir.readers.ink.lost_lines import find_lost_lines, has_faint_writing, with_lost_lines
from docweir.readers.ink.shapes import touches_any
from docweir.readers.pictures import draw
from docweir.readers.textract import read_textract
from docweir.review.service import ReviewService
from tests import notes
from tests.media import pdf, picture
from tests.notes import note
from tests.world import collection

pytestmark = pytest.mark.slow

KEY = "in/a.pdf"
ILLEGIBLE = [notes.blurred, notes.blacked_out, notes.faded]
DAMAGE = [*ILLEGIBLE, notes.pixelated, notes.scribbled_over, notes.passed_over]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_line_that_yields_no_text_is_found_at_its_place(damage):
    [(left, top, right, bottom)] = find_lost_lines(*note({1: damage}))
    assert (left, right, (top + bottom) / 2) == pytest.approx((0.06, 0.65, 0.435), abs=0.03)


@pytest.mark.parametrize("damage", [*ILLEGIBLE, notes.densely_scribbled_over])
def test_an_illegible_line_is_found_without_the_boxes_of_the_words(damage):
    page, _ = note({1: damage})
    assert len(find_lost_lines(page, None)) == 1


@pytest.mark.parametrize("rows", [(0,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)])
@pytest.mark.parametrize("has_boxes", [True, False])
def test_each_blurred_line_of_a_note_is_found(rows, has_boxes):
    page, boxes = note(dict.fromkeys(rows, notes.blurred))
    found = find_lost_lines(page, boxes if has_boxes else None)
    middles = [(0.5, 0.345 + 0.09 * row) * 2 for row in range(3)]
    assert [row for row in range(3) if touches_any(middles[row], found)] == list(rows)


@pytest.mark.parametrize("damage", [notes.blurred, notes.faded])
def test_a_line_of_two_words_is_found(damage):
    page, boxes = note({2: damage})
    page.paste("white", (290, 480, 1400, 570))
    assert len(find_lost_lines(page, boxes)) == 1


def test_a_line_whose_boxes_are_a_line_too_low_counts_as_read():
    page, boxes = note()
    slipped = [(left, top + 0.045, right, bottom + 0.045) for left, top, right, bottom in boxes if top > 0.48]
    assert find_lost_lines(page, [box for box in boxes if box[1] <= 0.48] + slipped) == []


def test_a_dark_header_row_with_bold_light_words_is_no_lost_line():
    page, boxes = note()
    drawing = ImageDraw.Draw(page)
    drawing.rectangle((80, 600, 1300, 660), 20)
    word = {"xy": (560, 600), "text": "Definition", "font_size": 48, "stroke_width": 2}
    drawing.text(**word, fill=255)
    boxes.append(tuple(edge / side for edge, side in zip(drawing.textbbox(**word), page.size * 2, strict=True)))
    assert find_lost_lines(page, boxes) == []


def test_a_line_that_is_mostly_covered_in_white_is_found():
    page, boxes = note({1: notes.passed_over})
    page.paste("white", (0, 390, 1400, 444))
    assert len(find_lost_lines(page, boxes)) == 1


def test_a_line_of_which_only_the_tips_of_the_tall_letters_show_is_found():
    page, boxes = note({1: notes.passed_over})
    page.paste("white", (0, 421, 1400, 480))
    [(_, top, _, bottom)] = find_lost_lines(page, boxes)
    assert (top + bottom) / 2 == pytest.approx(0.42, abs=0.01)


@pytest.mark.parametrize("specks", [100, 300, 900])
def test_dust_is_no_covered_line(specks):
    for seed in range(8):
        page, boxes = note()
        chance = random.Random(seed)
        for _ in range(specks):
            left, top = chance.randrange(1400), chance.randrange(1000)
            page.paste("black", (left, top, left + 3, top + 3))
        assert find_lost_lines(page, boxes) == []


def test_a_faded_word_far_from_the_text_is_found():
    page, boxes = note()
    ImageDraw.Draw(page).text((600, 800), "Cancelled", 220, font_size=48)
    [(left, top, _, _)] = find_lost_lines(page, boxes)
    assert (left, top) == pytest.approx((0.43, 0.81), abs=0.02)


def test_a_blacked_out_word_is_found():
    page, boxes = note()
    left, _, right, _ = boxes.pop(11)  # "serviced"
    page.paste("black", (int(left * 1400), 412, int(right * 1400) + 1, 456))
    assert len(find_lost_lines(page, boxes)) == 1


def test_a_blacked_out_word_is_found_above_a_shaded_table():
    page, boxes = note()
    left, _, right, _ = boxes.pop(19)  # "no"
    boxes.pop(19)
    page.paste("black", (int(left * 1400), 502, int(right * 1400) + 120, 546))
    page.paste(120, (0, 580, 1400, 1000))
    assert len(find_lost_lines(page, boxes)) == 1


def test_a_faded_word_is_found_among_boxes_with_a_wide_margin():
    page, boxes = note({2: notes.faded})
    page.paste("white", (180, 480, 1400, 570))
    loose = [(left, top - 0.03, right, bottom + 0.03) for left, top, right, bottom in boxes]
    page = ImageOps.expand(page, (0, 0, 2800, 2000), "white")  # so that the note is small print
    assert len(find_lost_lines(page, [tuple(edge / 3 for edge in box) for box in loose])) == 1


def test_blurred_lines_that_were_read_as_one_huge_letter_are_found():
    page, _ = note(dict.fromkeys(range(3), notes.blurred))
    assert len(find_lost_lines(page, [(0.05, 0.2, 0.7, 0.7)])) == 3


def test_sharp_lines_in_one_huge_box_count_as_read():
    assert find_lost_lines(note()[0], [(0.05, 0.2, 0.7, 0.7)]) == []


def labelled_bars(*bars):
    """Return the note with black bars below it. Each is a left, top and right in pixels, and has a word after it."""
    page, boxes = note()
    for left, top, right in bars:
        page.paste("black", (left, top, right, top + 44))
        word = {"xy": (right + 15, top - 6), "text": "Sales", "font_size": 48}
        drawing = ImageDraw.Draw(page)
        drawing.text(**word)
        boxes.append(tuple(edge / side for edge, side in zip(drawing.textbbox(**word), page.size * 2, strict=True)))
    return page, boxes


def test_a_black_bar_before_a_word_is_a_lost_line():
    assert len(find_lost_lines(*labelled_bars((200, 700, 900)))) == 1


@pytest.mark.parametrize(
    "bars",
    [[(200, 700, 900), (200, 800, 600)], [(200, 700, 300)], [(200, 930, 900)]],
    ids=["a chart", "a chart's key", "a footer"],
)
def test_other_bars_before_words_are_no_lost_lines(bars):
    assert find_lost_lines(*labelled_bars(*bars)) == []


def test_small_blurred_print_is_found_below_a_large_title():
    page = Image.new("L", (1400, 1860), "white")
    page.paste(note({1: notes.blurred})[0].crop((0, 390, 1400, 480)).resize((933, 60)), (0, 900))
    assert len(find_lost_lines(page, [(0.1, 0.1, 0.9, 0.25)])) == 1


def test_a_page_that_looks_empty_can_have_faint_writing():
    assert has_faint_writing(faint_page(225))


def test_an_even_page_has_no_faint_writing():
    assert not has_faint_writing(Image.new("L", (600, 800), 240))


def test_the_back_of_a_written_sheet_is_no_lost_line():
    page, boxes = note({1: lambda line: line.filter(ImageFilter.MinFilter(3)).point(lambda shade: 240 + shade // 17)})
    assert find_lost_lines(page, boxes) == []


def test_legible_lines_count_as_read_when_there_are_no_boxes():
    assert find_lost_lines(note()[0], None) == []


def test_a_blurred_line_is_found_on_a_sideways_page():
    page, boxes = note({1: notes.blurred})
    turned = [(top, 1 - right, bottom, 1 - left) for left, top, right, bottom in boxes]
    assert len(find_lost_lines(page.rotate(90, expand=True), turned)) == 1


def test_a_blurred_line_is_found_in_light_text_on_a_dark_page():
    page, boxes = note({1: notes.blurred})
    assert len(find_lost_lines(ImageOps.invert(page), boxes)) == 1


def rules(page):
    for top in (280, 590, 596):
        ImageDraw.Draw(page).line((80, top, 1300, top), width=4)
    for left in range(80, 1300, 30):
        ImageDraw.Draw(page).line((left, 650, left + 15, 650), width=4)


def stripes(page):
    for top in (580, 680):
        ImageDraw.Draw(page).rectangle((80, top, 1300, top + 50), 220)


def hatching(page):
    for left in range(80, 1300, 8):
        ImageDraw.Draw(page).line((left, 640, left + 40, 600), width=3)


def logo(page):
    for left in range(80, 400, 110):
        ImageDraw.Draw(page).ellipse((left, 150, left + 100, 270), 40)


def photo(page):
    page.paste(Image.effect_mandelbrot((1000, 380), (-1.5, -0.4, -0.5, 0), 60), (80, 590))


def test_hatching_is_no_scribble():
    page, _ = note()
    hatching(page)
    assert find_lost_lines(page, None) == []


@pytest.mark.parametrize("add", [rules, stripes, logo, photo])
@pytest.mark.parametrize("has_boxes", [True, False])
def test_other_ink_is_no_lost_line(add, has_boxes):
    page, boxes = note()
    add(page)
    assert find_lost_lines(page, boxes if has_boxes else None) == []


@pytest.mark.parametrize(("damage", "count"), [(notes.passed_over, 0), (notes.blurred, 1)])
def test_a_weak_word_accounts_for_a_sharp_line_but_not_for_a_blurred_one(damage, count):
    page, boxes = note({1: damage})
    score = PageScore(1, 500, [Word("guess", 0.3, (0.06, 0.41, 0.65, 0.46))])
    assert with_lost_lines(score, page, boxes).lost_lines == count


@pytest.mark.parametrize("size", [(1, 1), (30_000, 1), (9, 4000), (40, 40)])
@pytest.mark.parametrize("boxes", [None, [], [(0, 0, 0, 0)], [(-9, -9, 1e12, 1e12)], [(0.6, 0.6, 0.2, 0.2)]])
def test_odd_pages_and_boxes_give_no_lost_line(size, boxes):
    assert find_lost_lines(Image.new("L", size, "white"), boxes) == []


def test_a_real_page_that_textract_read_in_full_has_no_lost_line(shared):
    sample = shared / "aws/samples/textract/two-column-no-layout"
    [score] = read_textract([json.loads((sample / "response.json").read_bytes())]).scores
    [page] = draw(sample / "source.png", [1], 1600)
    assert with_lost_lines(score, page, score.sound) == score


def read(world, body, key=KEY):
    world.upload(key, body)
    world.read()
    return world.document(key)


@pytest.mark.parametrize("parser", ["bda", "textract", "model"])
def test_a_blurred_line_holds_its_page_with_every_parser_of_a_stack(aws, parser):
    aws.apply(collection(parser=parser))
    aws.model.answer = lambda request: "The lines that can be read."
    page = Image.new("L", (1400, 1860), "white")
    page.paste(note(dict.fromkeys(range(3), notes.blurred))[0].crop((0, 390, 1400, 480)), (0, 900))
    held = read(aws, pdf(501, page)).held
    assert (held.code, held.weakest) == ("unread-ink", "page 2")


def test_a_check_that_runs_out_of_time_continues_where_it_stopped(aws, monkeypatch):
    monkeypatch.setattr("docweir.pipeline.extract.CHECK_SECONDS", -1)
    page = Image.new("L", (1400, 1860), "white")
    page.paste(note({1: notes.blurred})[0].crop((0, 390, 1400, 480)), (0, 900))
    aws.apply(collection(parser="model"))
    held = read(aws, pdf(page, 501, 502)).held
    assert (held.code, held.weakest, len(aws.model.requests)) == ("unread-ink", "page 1", 3)


def test_progress_with_no_format_is_checked_again(aws, tmp_path):
    path = tmp_path / "a.png"
    note({1: notes.blurred})[0].save(path)
    reading = Extraction([Block("paragraph", "The tenant", page=1)], pages=1)
    aws.ports.objects.put("lines.json", b'{"1": null}')
    checked = lost_lines.check(aws.ports.objects, "lines.json", path, reading, [1], deadline=0)
    assert checked.scores[0].lost_lines == 1


def test_stored_progress_names_its_format(aws, tmp_path):
    path = tmp_path / "a.pdf"
    path.write_bytes(pdf(501, 502))
    lost_lines.check(aws.ports.objects, "lines.json", path, Extraction([], pages=2), [1, 2], deadline=0)
    assert json.loads(aws.ports.objects.get("lines.json")) == {"format": 1, "done": {"1": None}}


@pytest.mark.parametrize("mark", ["[illegible]", "[Illegible line]", "[unreadable]"])
def test_one_mark_of_a_model_holds_a_long_page(aws, mark):
    aws.apply(collection(parser="model"))
    aws.model.answer = lambda request: "The lease starts in March. " * 80 + mark
    assert read(aws, pdf(501)).held.code == "unread-ink"


def unread_pages(tmp_path, page):
    path = tmp_path / "a.pdf"
    path.write_bytes(pdf("A page of typed text.", page))
    return readers.read(path, "a.pdf").unread_pages


def faint_page(darkest):
    page = Image.new("L", (1400, 1860), "white")
    page.paste(note()[0].point(lambda shade: darkest + shade * (255 - darkest) // 255))
    return page


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_wholly_faded_page_goes_to_a_parser(tmp_path, degrees):
    assert unread_pages(tmp_path, faint_page(225).rotate(degrees, expand=True)) == [2]


def test_an_empty_page_whose_back_shows_through_is_blank(tmp_path):
    assert unread_pages(tmp_path, faint_page(246)) == []


def test_an_icon_costs_neither_a_parser_nor_a_reviewer(aws):
    assert read(aws, picture((16, 16)), "in/icon.png").held.code == "no-text"
    assert (aws.bda.jobs, ReviewService(aws.ports, str, None).queue()) == ([], [])


def test_an_icon_inside_a_file_is_a_note(aws):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        archive.writestr("terms.txt", "The lease starts in March.")
        archive.writestr("icon.png", picture((16, 16)))
    document = read(aws, body.getvalue(), "in/a.zip")
    assert (document.held, aws.bda.jobs) == (None, [])
    assert any("icon.png" in text for text in document.wanted.content.notes)
