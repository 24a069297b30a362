"""Fractions and roots are written on one line. A page with a taller formula is hard."""

import pytest

from docweir.model.blocks import HardPage
from docweir.readers.pdf.tables.cells import is_figure


def fraction(pdf, left, above, below, size=10, y=97, order=1):
    """Draw a fraction whose bar lies at y, and return where it ends."""
    width = max(pdf.stringWidth(part, "Helvetica", size) for part in (above, below)) + 1
    for part, baseline in ((above, y - 0.35 * size), (below, y + size))[::order]:
        pdf.text(left + (width - pdf.stringWidth(part, "Helvetica", size)) / 2, baseline, part, size=size)
    pdf.line(left, 842 - y, left + width, 842 - y)
    return left + width


def lead(pdf, text):
    pdf.text(50, 100, text)
    return 50 + pdf.stringWidth(text, "Helvetica", 10)


@pytest.mark.parametrize(
    ("above", "below", "size", "text"),
    [
        ("250", "1000", 10, "250/1000"),
        ("3", "4", 7, "3/4"),
        ("weight × 15", "4", 10, "(weight × 15)/4"),
        ("1", "2a", 10, "1/(2a)"),
        ("Net profit", "Sales", 10, "(Net profit)/Sales"),
    ],
)
@pytest.mark.parametrize("order", [1, -1], ids=["numerator_first", "denominator_first"])
def test_a_fraction_is_read_in_its_place(pdf, above, below, size, text, order):
    end = fraction(pdf, lead(pdf, "Take d = "), above, below, size, order=order)
    pdf.text(end + 3, 100, "each day.")
    assert pdf.texts() == [f"Take d = {text} each day."]


def test_a_fraction_does_not_join_the_whole_number_before_it(pdf):
    fraction(pdf, lead(pdf, "Add 3"), "1", "4", size=7)
    assert pdf.texts() == ["Add 3 1/4"]


def test_a_fraction_with_nothing_beside_it_is_read(pdf):
    fraction(pdf, 200, "120", "360")
    assert pdf.texts() == ["120/360"]


def test_a_fraction_inside_a_fraction_is_bracketed(pdf):
    lead(pdf, "y =")
    pdf.text(79, 93, "1")
    pdf.line(68, 745, 96, 745)
    pdf.text(69, 110, "1 +")
    fraction(pdf, 88, "20", "x", size=6, y=107)
    assert pdf.texts() == ["y = 1/(1 + 20/x)"]


def test_a_root_covers_what_is_under_its_bar(pdf):
    lead(pdf, "Take")
    pdf.text(76, 92, "√", "Symbol")
    pdf.line(81.5, 751, 104, 751)
    pdf.text(82, 100, "x + 1")
    pdf.text(107, 100, "+ 2")
    assert pdf.texts() == ["Take √(x + 1) + 2"]


@pytest.mark.parametrize("order", ["degree sign terms", "sign degree terms", "sign terms degree"])
def test_a_cube_root_keeps_its_degree(pdf, order):
    parts = {"degree": (76, 95, "3", "Helvetica", 5), "sign": (76, 100, "√", "Symbol"), "terms": (82, 100, "27")}
    lead(pdf, "Take")
    for name in order.split():
        pdf.text(*parts[name])
    pdf.line(81.5, 751, 94, 751)
    pdf.text(97, 100, "parts.")
    assert pdf.texts() == ["Take ³√27 parts."]


def test_a_fraction_with_a_long_bar_is_read_beside_its_sentence(pdf):
    lead(pdf, "Take")
    pdf.text(82, 93, "12")
    pdf.text(82, 107, "25")
    pdf.line(75, 745, 100, 745)
    pdf.text(103, 100, "of it.")
    assert pdf.texts() == ["Take 12/25 of it."]


def test_an_underlined_figure_over_its_total_is_no_fraction(pdf):
    pdf.text(200, 100, "120")
    pdf.line(200, 740.8, 217, 740.8)
    pdf.text(200, 112, "360")
    assert "/" not in " ".join(pdf.texts())


def test_a_column_under_its_ruled_name_is_no_fraction(pdf):
    fraction(pdf, 200, "2031", "1450")
    pdf.text(200.5, 120, "1620")
    assert "/" not in " ".join(pdf.texts())


def tall(pdf, x, sign):
    """Draw a sign that is stretched over two lines."""
    pdf.addLiteral(f"BT /F1 10 Tf 1 0 0 2.6 {x} 740 Tm ({sign}) Tj ET")


def matrix(pdf):
    tall(pdf, 70, "[")
    for y, row in ((93, "1  2"), (106, "3  4")):
        pdf.text(76, y, row)


def sum_with_limits(pdf):
    pdf.text(72, 88, "n", size=7)
    pdf.text(70, 100, "∑", "Symbol")
    pdf.text(69, 110, "i=1", size=7)


def power_of_a_tall_bracket(pdf):
    tall(pdf, 70, "\\(")
    tall(pdf, fraction(pdf, 74, "1", "2") + 1, "\\)")
    pdf.text(85.5, 87, "3", size=7)


@pytest.mark.parametrize("draw", [matrix, sum_with_limits, power_of_a_tall_bracket])
def test_a_formula_that_does_not_fit_on_one_line_makes_its_page_hard(pdf, draw):
    lead(pdf, "A =")
    draw(pdf)
    assert pdf.read().hard_pages == [HardPage(1, "formula")]


def test_an_ordinary_bracket_before_two_lines_is_no_matrix(pdf):
    pdf.text(50, 100, "(", "Courier")
    pdf.text(56, 100, "see the list")
    pdf.text(56, 112, "on the door)")
    assert pdf.read().hard_pages == []


def test_a_name_over_its_caption_is_no_fraction(pdf):
    fraction(pdf, lead(pdf, "Signed: "), "The tenant", "Name")
    assert "/" not in " ".join(pdf.texts())


def test_a_root_counts_as_a_figure_in_a_table():
    assert is_figure("√2")
