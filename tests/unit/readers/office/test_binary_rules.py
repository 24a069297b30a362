"""Conditional formats in XLS and XLSB files."""

from functools import partial

import pytest

from tests.unit.readers.office import binary_rules as stored
from tests.unit.readers.office.binary_rules import BAR, COMPARISON, FORMULA, ICONS, SCALE, Cell, Rule

WHITE, NAVY, RED = "FFFFFF", "000080", "FF0000"
NUMBERS, TEXTS = [17, 9041], ["Tea", "A secret"]
OVER_100 = Rule(COMPARISON, ([100],), stored.GREATER)
UNDER_100 = Rule(COMPARISON, ([100],), stored.LESS)
ALWAYS = Rule(FORMULA, ([1],))
FORMS = {
    "xlsb": ("a.xlsb", stored.xlsb_file),
    "xlsb of Excel 2010": ("a.xlsb", partial(stored.xlsb_file, is_new=True)),
    "xls with an extension": ("a.xls", stored.xls_file),
    "xls of Excel 2007": ("a.xls", partial(stored.xls_file, is_new=True)),
}


def white_if(*formula):
    return [Rule(FORMULA, (formula,), colour=WHITE)]


CASES = {
    "greater": (NUMBERS, [OVER_100._replace(colour=WHITE)], ["17", ""]),
    "between": (NUMBERS, [Rule(COMPARISON, ([99.5], [9999]), stored.BETWEEN, colour=WHITE)], ["17", ""]),
    "below zero": ([17, -9], [Rule(COMPARISON, ([5, "minus"],), stored.LESS, colour=WHITE)], ["17", ""]),
    "equal text": (TEXTS, [Rule(COMPARISON, (['"a SECRET"'],), stored.EQUAL, colour=WHITE)], ["Tea", ""]),
    "other column": (TEXTS, white_if(Cell(column=0), '"yes"', "="), ["Tea", ""]),
    "row above": (TEXTS, white_if(Cell(-1, column=0), '"no"', "="), ["Tea", ""]),
    "joined": (NUMBERS, white_if(Cell(), 1, ">", Cell(column=0), '"no"', "<>", "AND"), ["17", ""]),
    "contains": (TEXTS, white_if('"secr"', Cell(), "SEARCH", "ISERROR", "NOT"), ["Tea", ""]),
    "calculated": (NUMBERS, white_if(Cell(), 3, "+", "brackets", 2, "*", 40, ">"), ["17", ""]),
    "odd rows": (NUMBERS, white_if("ROW", 2, "MOD", 1, "="), ["17", ""]),
    "duplicates": ([5, 6], [Rule(FORMULA, template=stored.DUPLICATES, colour=WHITE)], ["5", "6"]),
    "same fill": (NUMBERS, [OVER_100._replace(colour=NAVY, fill=NAVY)], ["17", ""]),
    "white on navy": (NUMBERS, [OVER_100._replace(colour=WHITE, fill=NAVY)], ["17", "9041"]),
    "no format": (NUMBERS, [OVER_100._replace(code=";;;")], ["17", ""]),
    "earlier rule": (NUMBERS, [UNDER_100._replace(colour=RED), ALWAYS._replace(colour=WHITE)], ["17", ""]),
    "stopped": (NUMBERS, [UNDER_100._replace(stops=True), ALWAYS._replace(colour=WHITE)], ["17", ""]),
    "crossed out": (NUMBERS, [OVER_100._replace(is_struck=True)], ["17", "[struck out: 9041]"]),
}
DRAWN = {
    "bar": (Rule(BAR), "9041"),
    "icon": (Rule(ICONS), "9041"),
    "colour scale": (Rule(SCALE), "9041"),
    "only a bar": (Rule(BAR, hides_value=True), ""),
    "only an icon": (Rule(ICONS, hides_value=True), ""),
}


def second_column(book):
    return [row[1] for row in book.blocks[1].rows[1:]]


@pytest.mark.parametrize(("name", "make"), FORMS.values(), ids=FORMS)
@pytest.mark.parametrize(("values", "rules", "shown"), CASES.values(), ids=CASES)
def test_cells_read_as_their_rules_show_them(read, name, make, values, rules, shown):
    book = read(name, make(values, rules))
    assert second_column(book) == shown
    assert any("a conditional format hides" in note for note in book.notes) == ("" in shown)


@pytest.mark.parametrize("form", [form for form in FORMS if form != "xls with an extension"])
@pytest.mark.parametrize(("rule", "shown"), DRAWN.values(), ids=DRAWN)
def test_a_number_stays_unless_a_drawing_replaces_it(read, form, rule, shown):
    name, make = FORMS[form]
    assert second_column(read(name, make(["Tea", 9041], [rule]))) == ["Tea", shown]


@pytest.mark.parametrize(("name", "make"), FORMS.values(), ids=FORMS)
def test_a_hiding_rule_that_cannot_be_worked_out_leaves_its_cells_out(read, name, make):
    book = read(name, make([0, 9041], white_if(Cell(), "SUM", 5, ">")))
    assert second_column(book) == ["0", ""]
    assert "Left out: cells that a conditional format may hide (sheet 1, cell B3)." in book.notes


def test_white_text_stays_where_a_rule_gives_it_a_dark_fill(read):
    sheet, effects = stored.xlsb_records(["Tea", "Jam"], [ALWAYS._replace(fill=NAVY)])
    sheet = sheet.replace(stored.xlsb.text(1, "Jam"), stored.xlsb.text(1, "Jam", stored.xlsb.WHITE))
    assert second_column(read("a.xlsb", stored.xlsb.workbook(sheet, effects=effects))) == ["Tea", "Jam"]
