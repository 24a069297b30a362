"""Tables that have a few rules and no grid, on pages that hold more than one thing."""

import pytest

FEES = [["Type", "Yearly fee"], ["Adult", "240"], ["Junior", "90"], ["Family", "520"]]
COURTS = [["Court", "Hourly fee"], ["Grass", "18"], ["Clay", "14"], ["Padel", "22"]]
PROSE = " ".join(["The day crew checks every valve before the morning shift begins."] * 3)


def rule(pdf, y, left, right):
    pdf.line(left, 842 - y, right, 842 - y)


def framed(pdf, y, rows, xs):
    """Draw a table with a rule above it, one under its header and one below it."""
    pdf.table(y, rows, xs)
    for level in (y, y + 18, y + 18 * len(rows)):
        rule(pdf, level, xs[0], xs[-1])


def contents(pdf):
    return [block.rows or block.text for block in pdf.read().blocks]


def test_tables_in_two_columns_of_prose_are_read_in_their_columns(pdf):
    framed(pdf, 100, FEES, [50, 150, 280])
    pdf.prose(50, 200, PROSE, 48)
    pdf.prose(310, 106, PROSE, 48)
    framed(pdf, 183, COURTS, [310, 410, 540])
    assert contents(pdf) == [FEES, PROSE, PROSE, COURTS]


def test_prose_between_two_tables_of_one_width_belongs_to_neither(pdf):
    framed(pdf, 100, FEES, [50, 150, 280])
    pdf.text(50, 190, "Courts cost extra.")
    framed(pdf, 204, COURTS, [50, 150, 280])
    assert contents(pdf) == [FEES, "Courts cost extra.", COURTS]


@pytest.mark.parametrize("style", ["framed", "grid", "unruled"])
def test_tables_side_by_side_are_read_each_under_its_heading(pdf, style):
    for x, title, rows in ((50, "Membership", FEES), (310, "Court hire", COURTS)):
        pdf.text(x + 4, 100, title, "Helvetica-Bold", 13)
        if style == "framed":
            framed(pdf, 110, rows, [x, x + 100, x + 220])
        else:
            pdf.table(110, rows, [x, x + 100, x + 220], ruled=style == "grid")
    pdf.text(54, 220, "Fees are due in May.")
    assert contents(pdf) == ["Membership", FEES, "Court hire", COURTS, "Fees are due in May."]


def test_a_label_that_is_centred_beside_rows_goes_to_each_of_them(pdf):
    framed(pdf, 100, [["Site", "Crop", "Tonnes"], ["", "Rye", "11"], ["", "Oats", "12"]], [50, 150, 250, 350])
    pdf.text(54, 140, "North")
    assert contents(pdf) == [[["Site", "Crop", "Tonnes"], ["North", "Rye", "11"], ["North", "Oats", "12"]]]


def test_a_remark_beside_the_middle_row_belongs_to_that_row_alone(pdf):
    rows = [["Crop", "Tonnes", "Remark"], ["Rye", "11", ""], ["Oats", "12", "Sold out"], ["Corn", "13", ""]]
    framed(pdf, 100, rows, [50, 150, 250, 350])
    assert contents(pdf) == [rows]


def test_rows_between_walls_and_without_rules_keep_their_own_values(pdf):
    rows = [["Work", "Hours", "Amount"], ["Call-out", "", "65.00"], ["Service", "2", "96.00"], ["Tax", "", "32.20"]]
    pdf.table(100, rows, [50, 250, 350, 450])
    pdf.grid([50, 250, 350, 450], [742, 724, 670])
    assert contents(pdf) == [rows]


def test_a_table_whose_figures_alone_are_underlined_keeps_its_labels(pdf):
    rows = [["", "Level 1", "Total"], ["Shares", "269", "270"], ["Bonds", "15", "16"], ["All assets", "284", "286"]]
    pdf.table(100, rows, [50, 300, 400, 500])
    for y in (100, 118, 154, 172):
        rule(pdf, y, 300, 500)
    assert contents(pdf) == [rows]


def test_columns_of_prose_between_a_header_rule_and_a_footer_rule_are_no_table(pdf):
    for y in (90, 150):
        rule(pdf, y, 45, 560)
    for x in (50, 310):
        pdf.prose(x, 104, PROSE, 52)
    assert contents(pdf) == [PROSE, PROSE]


def test_the_grid_lines_of_a_chart_make_no_table(pdf):
    for step in range(5):
        rule(pdf, 100 + 20 * step, 80, 400)
        pdf.text(60, 103 + 20 * step, str(80 - 20 * step))
        for bar in (0, 1) if step < 4 else ():
            pdf.text(100 + 70 * step + 35 * bar, 113 + 20 * step, str(71 - 18 * step + bar))
    assert not any(block.rows for block in pdf.read().blocks)


def tick(pdf, x, y):
    path = pdf.beginPath()
    path.moveTo(x, y + 4)
    path.lineTo(x + 3, y)
    path.lineTo(x + 9, y + 9)
    pdf.drawPath(path)


def cross(pdf, x, y):
    pdf.lines([(x, y, x + 8, y + 8), (x, y + 8, x + 8, y)])


def dot(pdf, x, y):
    pdf.circle(x + 4, y + 4, 3.6, fill=True, stroke=False)


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize(("draw", "sign"), [(tick, "✓"), (cross, "✗"), (dot, "●")])
def test_a_drawn_sign_fills_its_cell(pdf, ruled, draw, sign):
    pdf.table(100, [["Feature", "Basic", "Plus"], ["Help"], ["Home start"]], [50, 150, 220, 290], ruled)
    for x, y in ((156, 711), (226, 711), (156, 693), (226, 693)):
        draw(pdf, x, y)
    assert contents(pdf) == [[["Feature", "Basic", "Plus"], ["Help", sign, sign], ["Home start", sign, sign]]]


def test_rows_of_figures_that_make_no_table_mark_their_page_as_hard(pdf):
    pdf.table(100, [["1", "2", "3", "4"]] * 2, [50, 110, 170, 230], bold_rows=0)
    for row in range(3):
        pdf.table(136 + 18 * row, [["1234567890123456", "1234567890123456"]], [50, 170], bold_rows=0)
    assert [hard.reason for hard in pdf.read().hard_pages] == ["doubtful-table"]


def test_tight_tables_side_by_side_are_read_each_under_its_heading(pdf):
    for x, title, rows in ((50, "Membership", FEES), (160, "Court hire", COURTS)):
        pdf.text(x + 4, 100, title, "Helvetica-Bold", 12)
        widest = max(pdf.stringWidth(row[0], "Helvetica", 10) for row in rows)
        pdf.table(110, rows, [x, x + widest + 6])
    pdf.text(54, 220, "Fees are due in May.")
    assert contents(pdf) == ["Membership", FEES, "Court hire", COURTS, "Fees are due in May."]


def test_a_tight_table_without_lines_is_no_paragraph(pdf):
    pdf.table(110, FEES, [50, 85])
    assert contents(pdf) == [FEES]
