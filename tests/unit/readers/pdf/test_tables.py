from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docweir.readers.pdf.geometry import Page, Rule, Run
from docweir.readers.pdf.layout import lay_out

XS = [50, 200, 330, 430, 520]
HEADER = ["Part", "Finish", "Pack", "Price"]
ROWS = [[f"FX-{300 + n}", ("Brass", "Plain steel")[n % 2], str(5 * n + 5), f"{n * 7}.25"] for n in range(12)]
both_kinds = pytest.mark.parametrize("ruled", [True, False])


def tables(pdf):
    return [block for block in pdf.read().blocks if block.kind == "table"]


@both_kinds
@pytest.mark.parametrize("repeated", [True, False])
@pytest.mark.parametrize("cuts", [(0, 5, 9, 12), (0, 11, 12)])
def test_a_table_is_joined_across_pages_and_each_row_keeps_its_page(pdf, ruled, repeated, cuts):
    pages = [1]
    for page, (start, stop) in enumerate(pairwise(cuts), 1):
        named = repeated or not start
        pdf.table(50, [HEADER] * named + ROWS[start:stop], XS, ruled, bold_rows=named)
        pdf.text(280, 810, f"Page {page}")
        pdf.showPage()
        pages += [page] * (stop - start)
    [table] = pdf.read().blocks
    assert (table.rows, table.header_rows, table.row_pages) == ([HEADER, *ROWS], 1, pages)


@both_kinds
def test_a_table_with_other_names_is_not_joined(pdf, ruled):
    pdf.table(50, [HEADER, *ROWS[:4]], XS, ruled)
    pdf.showPage()
    pdf.table(50, [["Tool", "Grip", "Stock", "Weight"], *ROWS[4:]], XS, ruled)
    assert [table.rows[0][0] for table in tables(pdf)] == ["Part", "Tool"]


@both_kinds
def test_a_wrapped_cell_stays_one_cell(pdf, ruled):
    rows = [HEADER, ROWS[0], ["Bolts for use in", "Zinc", "10", "4.00"], ROWS[1]]
    for y, row in zip((100, 120, 140, 172), rows, strict=True):
        pdf.table(y, [row], XS, bold_rows=row is HEADER)
    pdf.text(54, 165, "wet places")
    if ruled:
        pdf.grid(XS, [842 - y for y in (100, 120, 140, 172, 192)])
    assert tables(pdf)[0].rows == [HEADER, ROWS[0], ["Bolts for use in wet places", "Zinc", "10", "4.00"], ROWS[1]]


@both_kinds
def test_a_merged_heading_is_repeated_over_its_columns(pdf, ruled):
    xs = [50, 200, 260, 320, 380, 440]
    pdf.text(245, 113, "North")
    pdf.text(365, 113, "South")
    pdf.table(
        118,
        [["Crop", "Sown", "Sold", "Sown", "Sold"], *[[name, "11", "12", "13", "14"] for name in ("Rye", "Oats")]],
        xs,
        ruled,
    )
    if ruled:
        pdf.grid([50, 200, 320, 440], [742, 724])
    [table] = tables(pdf)
    assert table.header_rows == 2
    assert [row[1:] for row in table.rows[:2]] == [["North", "North", "South", "South"], ["Sown", "Sold"] * 2]


def test_signs_and_brackets_stay_with_their_figures(pdf):
    pdf.table(100, [["", "2031", "2030"]], [50, 335, 435])
    for y, label in ((118, "Sales"), (136, "Costs"), (154, "Net loss")):
        pdf.table(y, [[label, "$", "(1,200", ")", "$", "950"]], [50, 300, 335, 368, 400, 440], bold_rows=0)
    assert tables(pdf)[0].rows[::3] == [["", "2031", "2030"], ["Net loss", "$ (1,200 )", "$ 950"]]


def test_prose_in_a_frame_is_no_table(pdf):
    text = " ".join(["The day crew checks every valve before the morning shift begins."] * 12)
    pdf.grid([40, 300, 560], [760, 400])
    pdf.prose(50, 100, text, 48)
    pdf.prose(310, 100, text, 48)
    assert pdf.texts() == [text, text]


WORDS = ["Total", "and so on it goes", "12.5", "$", "(a)", "2031", "-", "•", "Table 1", "x", ". . . .", "שלום", "%"]


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9), st.sampled_from(WORDS), st.booleans()), max_size=60),
    st.data(),
)
def test_layout_loses_no_letter_or_digit_wherever_words_fall(words, data):
    cells = {(50 + 85 * column, 100 + 13 * row): (text, bold) for column, row, text, bold in words}
    runs = [Run(x, y, x + 4 * len(text), y + 10, text, 10, bold) for (x, y), (text, bold) in cells.items()]
    across = [Rule(98.5 + 13 * row, 45, 555) for row in sorted(data.draw(st.sets(st.integers(0, 10))))]
    down = [Rule(45 + 85 * column, 98.5, 228.5) for column in sorted(data.draw(st.sets(st.integers(0, 6))))]
    expected = Counter(filter(str.isalnum, "".join(run.text for run in runs)))
    blocks = [piece.block for piece in lay_out(Page(1, 595, 842, runs, [], across, down, []))]
    assert not expected - Counter(
        "".join(text for block in blocks for row in block.rows or [[block.text]] for text in row)
    )


def test_the_labels_of_a_bar_chart_are_no_table(pdf):
    for at, tick in enumerate(("80", "60", "40", "20", "0")):
        pdf.text(60, 100 + 20 * at, tick)
        pdf.text(120 + 70 * at, 100 + 20 * at, str(77 - 18 * at))
    pdf.table(185, [["Jan", "Feb", "Mar", "Apr", "May"]], range(116, 400, 70), bold_rows=0)
    assert tables(pdf) == []


PARTS = [["Code", "Part", "Pack", "Price"], *([f"K-{n}", "Hex bolt", f"{n}0", f"{n}.25"] for n in range(1, 5))]
XS = [50, 150, 300, 400, 500]


def rows_of(pdf):
    return [block.rows for block in pdf.read().blocks if block.rows]


def test_a_last_row_alone_on_its_page_is_read(pdf):
    pdf.prose(50, 100, "The list follows.")
    pdf.showPage()
    pdf.table(100, [["Open", "the north", "gate"]], XS, bold_rows=0)
    assert pdf.texts() == ["The list follows.", "Open the north gate"]


def test_names_in_a_box_head_the_unruled_rows_below(pdf):
    pdf.table(100, PARTS, XS)
    pdf.grid(XS, [742, 724])
    assert rows_of(pdf) == [PARTS]


def test_an_invoices_addresses_stay_out_of_its_table(pdf):
    addresses = [["Bill to", "Ship to"], ["Harbour Foods", "The depot"], ["Quay Street", "Dock Road"]]
    pdf.table(100, addresses, [50, 400])
    pdf.table(170, PARTS, XS)
    assert rows_of(pdf) == [addresses, PARTS]


@pytest.mark.parametrize("rules", [True, False])
def test_columns_of_wrapped_sentences_are_read_row_by_row(pdf, rules):
    duty, proviso = (
        "Checks the {} log before the office closes on Friday.",
        "Not if the {} keys are held by another branch.",
    )
    rows = [[role, duty.format(role), proviso.format(role)] for role in ("Porter", "Clerk", "Courier", "Fitter")]
    pdf.table(80, [["Role", "Duty", "Exception"]], [46, 126, 326])
    for at, row in enumerate(rows):
        for x, cell in zip([50, 130, 330], row, strict=True):
            pdf.prose(x, 115 + 34 * at, cell, width=38)
    for at in range(5 * rules):
        pdf.line(46, 741 - 34 * at, 530, 741 - 34 * at)
    assert rows_of(pdf) == [[["Role", "Duty", "Exception"], *rows]]


def test_the_rest_of_a_row_on_the_next_page_keeps_its_label(pdf):
    for row in (["Porter", "Locks the gate and"], ["", "hands in the key"]):
        pdf.table(100, [["Role", "Duty"], row], [50, 150, 400], ruled=True)
        pdf.showPage()
    assert rows_of(pdf) == [[["Role", "Duty"], ["Porter", "Locks the gate and"], ["Porter", "hands in the key"]]]


TIGHT = [["Item", "2031", "2032"], ["Bolt", "1200", "3400"], ["Nut", "7800", "9100"], ["Pin", "4500", "6700"]]


def tight_table(pdf, gap):
    """Draw columns of figures that stand this many points apart, and return the middle of each gap."""
    xs = [50, 74 + gap, 98 + 2 * gap, 122 + 3 * gap]
    for at, row in enumerate(TIGHT):
        for x, cell in zip(xs, row, strict=False):
            pdf.text(x, 100 + 12 * at, cell, "Courier")
    return [x - gap / 2 for x in xs]


def test_a_wall_parts_two_numbers_that_nearly_touch(pdf):
    pdf.setLineWidth(0.5)
    pdf.grid(tight_table(pdf, gap=0.6), [751 - 12 * at for at in range(5)])
    assert rows_of(pdf) == [TIGHT]


@pytest.mark.parametrize("before", ["Bolt 1200", "Sales"])
def test_a_number_does_not_join_a_cell_that_it_nearly_touches(pdf, before):
    pdf.text(50, 100, before)
    pdf.text(50 + pdf.stringWidth(before) + 1, 100, "3400")
    assert pdf.texts() == [f"{before} 3400"]


def test_columns_that_stand_as_close_as_words_make_their_page_hard(pdf):
    for at, row in enumerate(TIGHT):
        for x, cell in zip((50, 72, 97), row, strict=True):
            pdf.text(x, 100 + 12 * at, cell)
    assert [hard.reason for hard in pdf.read().hard_pages] == ["doubtful-table"]


def test_a_value_that_is_cut_off_at_its_cells_edge_does_not_join_the_next(pdf):
    pdf.addLiteral("q 48 735 50.2 20 re W n BT /F1 10 Tf 50 742 Td (Galvanised) Tj ET Q")
    pdf.text(99, 100, "Oakmere")
    assert pdf.texts() == ["Galvanised Oakmere"]


def test_a_table_that_goes_on_to_a_hard_page_gets_a_copy_of_its_header(pdf):
    pdf.table(100, PARTS[:3], XS, ruled=True)
    pdf.showPage()
    pdf.table(100, PARTS[3:], XS, ruled=True, bold_rows=0)
    pdf.scan(["A plan of the depot"], top=400)
    assert rows_of(pdf) == [PARTS[:3], PARTS[:1] + PARTS[3:]]


def test_a_cell_that_is_full_does_not_join_the_next_in_a_table_without_lines(pdf):
    rows = [["Item", "Maker", "Count"], ["Stainless hin", "Oakmere", "12"], ["Bolt", "Brightwell", "140"]]
    rows.append(["Nail", "Oakmere", "9"])
    pdf.table(100, rows, [50, 110, 200])
    assert pdf.read().blocks[0].rows == rows


@pytest.mark.parametrize("gap", [0.7, 1.3])
def test_a_cell_that_nearly_touches_the_next_does_not_join_it(pdf, gap):
    rows = [["Item", "Maker", "Count"], ["Brass screw c", "Brightwell", "140"], ["Bolt", "Oakmere", "12"]]
    rows.append(["Nail", "Oakmere", "9"])
    pdf.table(100, rows, [50, 50 + pdf.stringWidth("Brass screw c", "Helvetica", 10) + gap, 200])
    assert pdf.read().blocks[0].rows == rows


def test_a_cut_off_value_that_is_drawn_last_does_not_join_the_next(pdf):
    pdf.text(74.5, 100, "450", "Courier")
    pdf.text(50, 200, "Prices are in euros.")
    pdf.addLiteral("q 48 735 26.2 20 re W n")
    pdf.text(50, 100, "A 12345", "Courier")
    pdf.addLiteral("Q")
    assert pdf.texts() == ["A 12 450", "Prices are in euros."]
