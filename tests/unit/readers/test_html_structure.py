"""The tables, lists and headings of a web page."""

import pytest


def texts(extraction):
    return [block.text for block in extraction.blocks]


def test_signs_in_cells_of_their_own_join_their_figures(read):
    page = """<table><tr><td></td><td colspan=3>2026</td><td></td><td colspan=3>2025</td></tr>
    <tr><td>Sales</td><td>$</td><td>1,200</td><td></td><td></td><td>$</td><td>(300</td><td>)</td></tr>
    <tr><td>Margin</td><td colspan=2>12.5</td><td>%</td><td></td><td colspan=2>(3.1</td><td>)%</td></tr></table>"""
    assert read("a.html", page).blocks[0].rows == [
        ["", "2026", "2025"],
        ["Sales", "$1,200", "$(300)"],
        ["Margin", "12.5%", "(3.1)%"],
    ]


@pytest.mark.parametrize(
    ("cells", "figures"),
    [
        ("<td>2026<td><tr><td>A<td>$<td>14<tr><td>B<td><td>5", ["$14", "5"]),
        ("<td colspan=2>2026<tr><td>A<td>(3<td>)(a)<tr><td>B<td>5<td>pts", ["(3)(a)", "5 pts"]),
        ("<td colspan=3>2026<tr><td>A<td>(<td>5<td>)<tr><td>B<td>—<td><td>", ["(5)", "—"]),
    ],
)
def test_each_figure_stands_whole_under_its_year(read, cells, figures):
    assert [row[1:] for row in read("a.html", f"<table><tr><td>{cells}</table>").blocks[0].rows] == [
        [cell] for cell in ("2026", *figures)
    ]


def test_a_table_with_code_in_a_cell_stays_a_table(read):
    page = "<table><tr><td>Task<td>Command<tr><td>List<td><pre>ls</pre><tr><td>Move<td>mv</table>"
    assert read("a.html", page).blocks[0].rows == [["Task", "Command"], ["List", "ls"], ["Move", "mv"]]


def test_the_title_heads_a_page_without_a_top_heading(read):
    assert texts(read("a.html", "<title>Rates</title><p>Up to ten days.")) == ["Rates", "Up to ten days."]


@pytest.mark.parametrize(
    ("markup", "note"),
    [("<nav>Home</nav>", "Not read: 1 navigation menu."), ("<del>30</del>", "Not read: 1 deleted passage.")],
)
def test_menus_and_deletions_are_only_noted(read, markup, note):
    page = read("a.html", f"{markup}<p>60 days")
    assert (texts(page), page.notes) == (["60 days"], [note])


def test_a_script_is_not_text(read):
    assert texts(read("a.html", "<p>60 days<script>start()</script>")) == ["60 days"]


def test_formatting_inside_a_word_does_not_split_it(read):
    assert texts(read("a.html", "<p><ins>60</ins> <b>da</b>ys")) == ["60 days"]


def test_a_list_is_numbered_as_it_is_shown(read):
    page = read("a.html", "<ol type=a start=2><li>one<ul><li>inner</ul><li>two</ol>")
    assert texts(page) == ["b. one", "- inner", "c. two"]


def test_code_keeps_its_lines_and_its_language(read):
    (code,) = read("a.html", "<pre class=language-py>if a:\n  b</pre>").blocks
    assert (code.text, code.language) == ("if a:\n  b", "py")


def test_large_and_bold_lines_become_headings(read):
    page = """<p style="font-size: 20pt">Terms<p>These terms cover every order that is placed.<p><b>Price</b><p>$5"""
    assert [block.level for block in read("a.html", page).blocks] == [1, 0, 2, 0]


def test_a_style_strikes_out_a_price(read):
    page = '<p>Now <span style="text-decoration: line-through">$9</span> $5'
    assert texts(read("a.html", page)) == ["Now [struck out: $9] $5"]


def test_a_buttons_words_stand_apart_from_their_neighbours(read):
    assert texts(read("a.html", "<p>$5<button>Buy</button>")) == ["$5 Buy"]
