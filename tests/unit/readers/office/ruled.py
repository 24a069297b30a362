"""A workbook with conditional formats. Run this module to make its copies in other formats, with LibreOffice."""

from types import SimpleNamespace

import xlsxwriter

from tests.unit.readers.office.samples import make_copies

WHITE, BLANK = {"font_color": "white"}, {"num_format": ";;;"}
ON_BLACK, ON_NAVY = {"bg_color": "black"}, {"bg_color": "navy"}


def cell(criteria, value):
    return {"type": "cell", "criteria": criteria, "value": value}


def text(criteria, value):
    return {"type": "text", "criteria": criteria, "value": value}


def formula(criteria):
    return {"type": "formula", "criteria": criteria}


# Each case is a sheet. Its values stand in B2 and B3, beside "no" and "yes". The rules hide B3 alone.
CASES = {
    "greater": ([17, 9041], [(cell(">", 100), WHITE)]),
    "between": ([17, 9041], [({"type": "cell", "criteria": "between", "minimum": 99.5, "maximum": 9999}, WHITE)]),
    "equal text": (["Tea", "Secret"], [(cell("==", '"SECRET"'), WHITE)]),
    "other cell": (["Tea", "Secret"], [(formula('=$A2="yes"'), WHITE)]),
    "joined": (["Tea", "Secret"], [(formula('=AND($A2<>"no",$A$1="Private")'), WHITE)]),
    "same fill": ([17, 9041], [(cell(">", 100), ON_NAVY | {"font_color": "navy"})]),
    "black fill": ([17, 9041], [(cell(">", 100), ON_BLACK)]),
    "earlier rule": ([17, 9041], [(cell("<", 100), {"font_color": "red"}), (formula("=TRUE"), WHITE)]),
    "own dark fill": ([17, 9041], [(cell("<", 100), WHITE | ON_NAVY), (cell(">", 100), WHITE)]),
    "no format": ([17, 9041], [(cell(">", 100), BLANK)]),
    "no text": (["Tea", "Secret"], [(formula('=$A2="yes"'), BLANK)]),
    "contains": (["Tea", "A secret"], [(text("containing", "SECR"), WHITE)]),
    "lacks": (["Tea", "Secret"], [(text("not containing", "tea"), WHITE)]),
    "begins": (["Tea sets", "Secret"], [(text("begins with", "se"), WHITE)]),
    "ends": (["Kettle", "Secret"], [(text("ends with", "et"), WHITE)]),
}


def workbook(cases):
    def save(file):
        with xlsxwriter.Workbook(file) as book:
            black = book.add_format({"font_color": "#010101"})
            for name, (values, rules) in cases.items():
                sheet = book.add_worksheet(name)
                sheet.write_column("A1", ["Private", "no", "yes"])
                sheet.write_column("B1", ["Value", *values], black)
                for rule, look in rules:
                    sheet.conditional_format("B2:B3", rule | {"format": book.add_format(look)})

    return SimpleNamespace(save=save)


if __name__ == "__main__":
    make_copies({"ruled.xlsx": lambda: workbook(CASES)}, {"ruled.xlsx": ["xls", "ods"]})
