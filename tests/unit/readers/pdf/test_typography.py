"""Type that changes what words and numbers mean."""

import textwrap

import pytest
from PIL import Image, ImageDraw
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName

PROSE = "the inner basin starts in April and lasts for about six weeks, while all the boats move to other berths."


def write(pdf, *parts):
    """Write one line. A part is a text, or a text with its size and how far it is raised."""
    line = pdf.beginText(50, 700)
    for part in parts:
        text, size, rise = (part, 10, 0) if isinstance(part, str) else part
        line.setFont("Helvetica", size)
        line.setRise(rise)
        line.textOut(text)
    pdf.drawText(line)


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (["Limit 10", ("5", 6, 4), " cells"], "Limit 10⁵ cells"),
        (["Limit 10", ("5", 10, 4), " cells"], "Limit 10⁵ cells"),
        (["Dose 10", ("-3", 7, 3), "."], "Dose 10⁻³."),
        (["Code 1011", ("2", 7, -2)], "Code 1011₂"),
        (["Count 2", ("n+1", 7, 4)], "Count 2^(n+1)"),
        (["On the 21", ("st", 7, 4), " day"], "On the 21st day"),
        ([("3", 6, 4), "25 staff"], "³25 staff"),
        (["Count 2", ("2", 7, 4), ("3", 5, 7)], "Count 2^(2³)"),
        (["Code 11", ("2", 8, -5), " ends"], "Code 11₂ ends"),
        (["Limit 10", ("5", 7, 1), " cells"], "Limit 10⁵ cells"),
        (["Limit 10", ("5", 10, 1.5), " cells"], "Limit 10⁵ cells"),
        (["Count 2", ("n", 10, 4)], "Count 2^(n)"),
        (["Add 3", ("1/2", 7, 0), " cups"], "Add 3 1/2 cups"),
        (["Total 1", ("05", 7, 0)], "Total 105"),
        (["N", ("OTICE", 8, 0)], "NOTICE"),
    ],
)
def test_raised_and_lowered_text_does_not_join_its_number(pdf, parts, text):
    write(pdf, *parts)
    assert pdf.texts() == [text]


def strike_annotation(pdf, left, right):
    rect = PDFArray([left, 739, right, 751])
    pdf._addAnnotation(PDFDictionary({"Type": PDFName("Annot"), "Subtype": PDFName("StrikeOut"), "Rect": rect}))


@pytest.mark.parametrize(
    "strike",
    [
        lambda pdf, left, right: pdf.line(left, 745, right, 745),
        lambda pdf, left, right: pdf.box(left, 96.5, right, 97.3),
        strike_annotation,
        lambda pdf, left, right: pdf.line(left, 741, right, 749),
        lambda pdf, left, right: pdf.bezier(left, 745, left + 20, 746, right - 20, 744, right, 745),
        lambda pdf, left, right: [pdf.box(x, 96.5, x + 1.2, 97.6) for x in range(left, right, 3)],
        lambda pdf, left, right: pdf.addLiteral(f"q 1 0.1 -0.1 1 {left} 741 cm 0 0 {right - left} 1.5 re f Q"),
        lambda pdf, left, right: pdf.addLiteral(f"{left} 741 m {right} 749 l {left} 749 m {right} 741 l S"),
        lambda pdf, left, right: pdf.bezier(left, 744, left + 20, 750, right - 20, 740, right, 746),
    ],
    ids=["line", "thin box", "annotation", "slanted", "wavy", "dotted", "turned box", "cross", "curve"],
)
def test_crossed_out_words_are_marked(pdf, strike):
    pdf.text(50, 100, "Pay in thirty long days.", "Courier")
    strike(pdf, 92, 158)
    assert pdf.texts() == ["Pay in [struck out: thirty long] days."]


@pytest.mark.parametrize("line", [(92, 740, 158, 740), (20, 745, 500, 745)], ids=["underline", "grid line"])
def test_other_lines_cross_nothing_out(pdf, line):
    pdf.text(50, 100, "Pay in thirty long days.", "Courier")
    pdf.line(*line)
    assert pdf.texts() == ["Pay in thirty long days."]


@pytest.mark.parametrize("text", ["ARRIVAL AND PARKING", "Annual report 2025", "48213"])
@pytest.mark.parametrize("spacing", [1.5, 4])
@pytest.mark.parametrize("glyph_by_glyph", [False, True])
def test_widely_spaced_letters_read_as_words(pdf, text, spacing, glyph_by_glyph):
    pdf.setFont("Helvetica", 12)
    x = 50
    for piece in text if glyph_by_glyph else [text]:
        pdf.drawString(x, 700, piece, charSpace=spacing)
        x += pdf.stringWidth(piece) + spacing
    assert pdf.texts() == [text]


def test_digits_that_letter_spacing_puts_in_two_cells_stay_two_numbers(pdf):
    pdf.drawString(50, 700, "Sold")
    pdf.drawString(200, 700, "21", charSpace=40)
    assert pdf.texts() == ["Sold 2 1"]


def test_a_list_of_single_letters_is_no_word(pdf):
    pdf.text(50, 100, "A B C D E")
    assert pdf.texts() == ["A B C D E"]


@pytest.mark.parametrize(("start", "joined"), [("redging of", "Dredging of"), ("REDGING OF", "DREDGING OF")])
def test_a_drop_capital_joins_its_word(pdf, start, joined):
    pdf.text(50, 126, "D", size=46)
    for row, line in enumerate(textwrap.wrap(f"{start} {PROSE}", 32)):
        pdf.text(86 if row < 3 else 50, 100 + 13 * row, line)
    assert pdf.texts() == [f"{joined} {PROSE}"]


def test_curly_quotes_and_dashes_are_kept(pdf):
    pdf.text(50, 100, "The “day crew” works 6–14 — it’s agreed.")
    assert pdf.texts() == ["The “day crew” works 6–14 — it’s agreed."]


def test_prose_keeps_its_full_stops_on_a_page_of_dot_leaders(pdf):
    pdf.text(50, 80, "Fees rose. Costs fell. See below.")
    for row in range(20):
        pdf.text(50, 120 + 13 * row, f"Chapter {row} {'. ' * 60}{row + 3}")
    assert pdf.texts()[0] == "Fees rose. Costs fell. See below."


def test_the_entries_of_an_index_stay_apart_and_in_their_columns(pdf):
    entries = [f"valve {chr(97 + number)}, {number + 10}, {number + 40}" for number in range(16)]
    for number, entry in enumerate(entries):
        pdf.text(50 + 250 * (number // 8), 100 + 13 * (number % 8), entry)
    assert pdf.texts() == entries


@pytest.mark.parametrize("sign", "X/")
def test_words_that_are_typed_over_with_a_row_of_signs_are_crossed_out(pdf, sign):
    pdf.text(50, 100, "Pay in thirty", "Courier")
    pdf.text(92, 100, sign * 6, "Courier")
    pdf.text(134, 100, "days.", "Courier")
    assert pdf.texts() == ["Pay in [struck out: thirty] days."]


def test_a_raised_digit_that_is_painted_after_all_other_text_joins_its_number(pdf):
    """A browser prints in this way if a style sheet raises the digit by its position."""
    pdf.text(50, 100, "Limit 10", "Courier")
    pdf.text(102.2, 100, ", not more.", "Courier")
    pdf.text(50, 140, "See the list.")
    pdf.text(98, 96, "5", "Courier", 7)
    assert pdf.texts()[0] == "Limit 10⁵, not more."


def test_tightly_set_words_stay_apart_without_typed_spaces(pdf):
    x = 50
    for word in ("Annual", "report", "2031"):
        pdf.setFont("Helvetica", 20)
        pdf.drawString(x, 700, word, charSpace=-0.8)
        x += pdf.stringWidth(word) - 0.8 * (len(word) - 1) + 2
    assert pdf.texts() == ["Annual report 2031"]


def test_a_drop_capital_that_touches_its_last_line_joins_its_first(pdf):
    lines = textwrap.wrap(f"redging of {PROSE}", 32)
    pdf.text(50, 126, "D", size=46)
    for row in (2, 0, 1, 3):
        pdf.text(83.3 if row < 3 else 50, 100 + 13 * row, lines[row])
    assert pdf.texts() == [f"Dredging of {PROSE}"]


@pytest.mark.parametrize(("start", "joined"), [("fter work in", "After work in"), ("survey of", "A survey of")])
def test_a_drop_capital_can_be_a_word_of_its_own(pdf, start, joined):
    pdf.text(50, 126, "A", size=46)
    for row, line in enumerate(textwrap.wrap(f"{start} {PROSE}", 32)):
        pdf.text(86 if row < 3 else 50, 100 + 13 * row, line)
    assert pdf.texts() == [f"{joined} {PROSE}"]


def tick_box(pdf, y, is_ticked):
    pdf.rect(50, 841 - y, 10, 10)
    if is_ticked:
        pdf.lines([(52, 846 - y, 54, 843 - y), (54, 843 - y, 58, 849 - y)])


def radio_button(pdf, y, is_ticked):
    pdf.circle(55, 846 - y, 5)
    if is_ticked:
        pdf.circle(55, 846 - y, 2.8, stroke=False, fill=True)


@pytest.mark.parametrize("draw", [tick_box, radio_button])
def test_the_drawn_boxes_of_a_printed_form_show_their_state(pdf, draw):
    for y, label, is_ticked in [(100, "Monthly", True), (116, "Yearly", False)]:
        draw(pdf, y, is_ticked)
        pdf.text(66, y, label)
    assert pdf.texts() == ["☒ Monthly", "☐ Yearly"]


def test_a_strike_annotation_crosses_out_only_its_marked_words(pdf):
    pdf.text(50, 100, "Pay in thirty days.", "Courier")
    marked = PDFArray([92, 751, 128, 751, 92, 739, 128, 739])
    entries = {"Subtype": PDFName("StrikeOut"), "Rect": PDFArray([50, 739, 170, 751]), "QuadPoints": marked}
    pdf._addAnnotation(PDFDictionary({"Type": PDFName("Annot"), **entries}))
    assert pdf.texts() == ["Pay in [struck out: thirty] days."]


@pytest.mark.parametrize("size", [7, 10])
def test_a_raised_digit_that_is_painted_before_its_line_joins_its_number(pdf, size):
    pdf.text(50, 60, "See the list.")
    pdf.text(98.3, 96, "5", "Courier", size)
    pdf.text(50, 100, "Limit 10", "Courier")
    assert pdf.texts() == ["See the list.", "Limit 10⁵"]


def test_a_line_through_a_whole_row_crosses_out_its_cells(pdf):
    pdf.table(100, [["Item", "Price"], ["Nail", "12"], ["Screw", "14"], ["Bolt", "16"]], [50, 150, 300], ruled=True)
    pdf.line(50, 842 - 146, 300, 842 - 146)
    assert ["[struck out: Screw]", "[struck out: 14]"] in pdf.read().blocks[0].rows


def test_widely_spaced_words_among_ordinary_ones_read_as_words(pdf):
    line = pdf.beginText(50, 700)
    for text, spacing in [("Rooms are ready at two, and ", 0), ("never before", 4), (" that time.", 0)]:
        line.setCharSpace(spacing)
        line.textOut(text)
    pdf.drawText(line)
    assert pdf.texts() == ["Rooms are ready at two, and never before that time."]


def test_a_list_field_gives_only_the_chosen_option(pdf):
    pdf.text(50, 100, "Day:")
    pdf.acroForm.listbox(name="day", value="Tuesday", options=["Monday", "Tuesday"], x=80, y=715, height=40)
    assert pdf.texts() == ["Day: Tuesday"]


def test_a_field_with_a_box_for_each_digit_gives_one_number(pdf):
    pdf.text(50, 100, "Account:")
    pdf.acroForm.textfield(name="account", value="4017229", maxlen=7, fieldFlags="comb", x=100, y=738, height=16)
    assert pdf.texts() == ["Account: 4017229"]


@pytest.mark.parametrize(("colour", "text"), [("black", "[struck out: 99] now 50"), ("yellow", "99 now 50")])
def test_a_thick_bar_crosses_out_large_type_only_in_its_own_colour(pdf, colour, text):
    pdf.box(50, 84, 106, 89, colour)
    pdf.text(50, 100, "99 now 50", "Helvetica-Bold", 50)
    assert pdf.texts() == [text]


def test_a_line_behind_the_white_patch_of_a_title_crosses_nothing_out(pdf):
    pdf.line(40, 745, 126, 745)
    pdf.box(48, 90, 118, 104, "white")
    pdf.text(50, 100, "Section two", "Courier")
    assert pdf.texts() == ["Section two"]


def test_typed_single_letters_in_a_sentence_stay_apart(pdf):
    pdf.text(50, 100, "The grades were A B D C E that year.")
    assert pdf.texts() == ["The grades were A B D C E that year."]


def test_disabled_tick_boxes_show_their_state(pdf):
    for y, label, is_ticked in [(100, "Monthly", True), (116, "Yearly", False)]:
        pdf.saveState()
        pdf.setStrokeGray(0.85)
        pdf.setFillGray(0.85 if is_ticked else 0.97)
        pdf.roundRect(50, 841 - y, 10, 10, 1.5, fill=True)
        if is_ticked:
            pdf.setStrokeGray(1)
            pdf.lines([(52, 846 - y, 54, 843.5 - y), (54, 843.5 - y, 58, 848.5 - y)])
        pdf.restoreState()
        pdf.text(66, y, label)
    assert pdf.texts() == ["☒ Monthly", "☐ Yearly"]


@pytest.mark.parametrize("dashes", ["------", "––––––", "//////"])
def test_signs_that_are_typed_over_a_word_later_cross_it_out(pdf, dashes):
    pdf.text(50, 100, "Pay in thirty ten days.", "Courier")
    pdf.text(50, 200, "Thank you.")
    pdf.text(92, 100, dashes, "Courier")
    assert pdf.texts() == ["Pay in [struck out: thirty] ten days.", "Thank you."]


@pytest.mark.parametrize(
    ("line", "width", "price"),
    [((0, 0, 96, 48), 4, "[struck out: £400]"), ((0, 44, 96, 44), 4, "£400"), ((0, 34, 96, 34), 28, "£400")],
    ids=["slash", "underline", "highlight"],
)
def test_a_picture_behind_a_word_crosses_it_out_only_if_it_shows_a_stroke(pdf, line, width, price):
    image = Image.new("RGB", (96, 48), "white")
    ImageDraw.Draw(image).line(line, "orange", width)
    pdf.picture(74, 91, 98, 103, image)
    pdf.text(50, 100, "Was £400 now £300.", "Courier")
    assert pdf.texts() == [f"Was {price} now £300."]


@pytest.mark.parametrize("text", ["LATE DEPARTURE", "TERMS OF HIRE", "LATE"])
def test_letters_that_stand_a_whole_letter_apart_make_words(pdf, text):
    pdf.addLiteral(f"q BT /F1 12 Tf 12 Tc 50 742 Td ({text}) Tj ET Q")
    assert pdf.texts() == [text]


def test_single_letters_in_narrow_cells_make_no_word(pdf):
    for at, letter in enumerate("MTWIFS"):
        pdf.text(50 + 17 * at, 100, letter)
    assert pdf.texts() == ["M T W I F S"]
