"""CSV and its relatives."""

import pytest


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Name, first\tAge\tNote\nRoe, Jo\t4\nDoe, Al\t5\tnew\nPoe, Ed\t6\n", ["Name, first", "Age", "Note"]),
        ("Item;Price, net;Note\nTea;1,50\nJam;2,75;new\nOil;3,10\n", ["Item", "Price, net", "Note"]),
        ("Name,Tags,Age\nJo,a;b;c,4\nAl,a;b,5\n", ["Name", "Tags", "Age"]),
        ("Name,Tags;all,Age\nJo,a;b,4\nAl,a;b,5\nEd,a,6\n", ["Name", "Tags;all", "Age"]),
    ],
)
def test_the_delimiter_is_found_when_values_have_another(read, text, names):
    assert read("a.csv", text).blocks[0].rows[0] == names


@pytest.mark.parametrize(
    "text",
    [
        'Item,Price\nTea,"1,50"\nJam,"2,75"\n',
        "Item;Price\r\nTea;1,50\r\nJam;2,75",
        "Item\tPrice\nTea\t1,50\n\nJam\t2,75\n",
        "sep=|\nItem|Price\nTea|1,50\nJam|2,75\n",
        ";Item;Price;\r\r\n;Tea;1,50;\r\r\n;Jam;2,75;\r\r\n",
        "Price list;\nMarch;\n;\nItem;Price\nTea;1,50\nJam;2,75\n",
    ],
)
def test_a_table_survives_the_ways_it_is_saved(read, text):
    (table,) = read("a.csv", text).blocks
    assert (table.rows, table.header_rows) == ([["Item", "Price"], ["Tea", "1,50"], ["Jam", "2,75"]], 1)


def test_a_merged_header_that_csv_flattened_names_each_column(read):
    (table,) = read("a.csv", "Region,2025,,2026,\n,H1,H2,H1,H2\nCoast,4,9,5,7\nHills,3,1,8,2\n").blocks
    assert (table.rows[0], table.header_rows) == (["Region", "2025", "2025", "2026", "2026"], 2)


def test_a_row_of_figures_is_not_taken_for_names(read):
    assert read("a.csv", "Tea,15,7.5\nJam,27,1.5\n").blocks[0].header_rows == 0


def test_an_open_quote_names_its_line(held):
    assert "line 3" in held("a.csv", 'a,b\n1,2\n"3,4\n5,6\n').reason


def test_a_column_of_units_stays_a_column(read):
    assert read("a.csv", "Name,Value,Unit\nTax,5,%\nFee,7,%\n").blocks[0].rows[1] == ["Tax", "5", "%"]


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("a.csv", "Amount\n1,50\n2,75\n", [["Amount"], ["1,50"], ["2,75"]]),
        ("a.tsv", 'a\tb\n"Hi" he said\t1\n', [["a", "b"], ['"Hi" he said', "1"]]),
        ("a.json", '[["a","b"],[1,2]]', [["a", "b"], ["1", "2"]]),
    ],
)
def test_cells_read_as_they_were_meant(read, name, text, rows):
    assert read(name, text).blocks[0].rows == rows
