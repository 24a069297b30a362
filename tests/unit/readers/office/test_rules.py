"""Cells that a conditional format hides."""

import io
import re
from zipfile import ZipFile

import pytest

from docweir import readers
from tests.unit.readers.fuzz.files import zipped
from tests.unit.readers.office.ruled import CASES, ON_NAVY, WHITE, cell, formula, workbook
from tests.unit.readers.office.samples import sample

TEXT_RULES = ["contains", "lacks", "begins", "ends"]  # neither XLS nor the ODS standard has them
NUMBER_FORMATS = ["no format", "no text"]  # LibreOffice does not write them to an XLS
NEEDS_AN_ENGINE = formula("=SUM($C:$C)>5")


def xlsx(cases):
    workbook(cases).save(saved := io.BytesIO())
    return saved.getvalue()


def standard_ods():
    """Return the ODS without LibreOffice's own list of rules, as other programs write it."""
    with ZipFile(io.BytesIO(sample("ruled.ods"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    own_list = rb"<calcext:conditional-formats>.*?</calcext:conditional-formats>"
    return zipped(parts | {"content.xml": re.sub(own_list, b"", parts["content.xml"])})


def values(extraction, sheet):
    position = [block.text for block in extraction.blocks].index(sheet)
    return [row[1] for row in extraction.blocks[position + 1].rows[1:]]


FILES = {
    "a.xlsx": (lambda: xlsx(CASES), []),
    "a.ods": (lambda: sample("ruled.ods"), []),
    "standard.ods": (standard_ods, TEXT_RULES),
    "a.xls": (lambda: sample("ruled.xls"), TEXT_RULES + NUMBER_FORMATS),
}


@pytest.mark.parametrize(
    ("name", "case"), [(name, case) for name in FILES for case in CASES if case not in FILES[name][1]]
)
def test_only_the_cell_that_a_rule_hides_is_left_out(read, name, case):
    assert values(read(name, FILES[name][0]()), case) == [str(CASES[case][0][0]), ""]


def test_the_note_gives_the_place(read):
    notes = read("a.xlsx", xlsx({"S": CASES["greater"]})).notes
    assert notes == ["Left out: cells that a conditional format hides (sheet 1, cell B3)."]


def test_a_collection_can_index_them(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(xlsx({"S": CASES["greater"]}))
    assert values(readers.read(tmp_path / "a.xlsx", "a.xlsx", hidden="index"), "S") == ["17", "9041"]


def test_a_hiding_rule_that_cannot_be_worked_out_leaves_its_cells_out(read):
    book = read("a.xlsx", xlsx({"S": ([0, 9041], [(NEEDS_AN_ENGINE, WHITE)])}))
    assert values(book, "S") == ["0", ""]
    assert book.notes == ["Left out: cells that a conditional format may hide (sheet 1, cell B3)."]


HARMLESS = {
    "zeros": ([17, 0], [(cell("==", 0), WHITE)], ["17", ""]),
    "errors": ([17, "#N/A"], [({"type": "errors"}, WHITE)], ["17", ""]),
    "errors by formula": ([17, "#DIV/0!"], [(formula("=ISERROR(B2)"), WHITE)], ["17", ""]),
    "same as above": ([17, 17], [(formula("=B2=B1"), WHITE)], ["17", "17"]),
    "seen before": ([17, 17], [(formula("=COUNTIF(B$2:B2,B2)>1"), WHITE)], ["17", "17"]),
    "no duplicates": ([17, 18], [({"type": "duplicate"}, WHITE)], ["17", "18"]),
    "no length": ([17, 18], [(formula("=LEN($A2)=0"), WHITE)], ["17", "18"]),
    "no text": ([17, 18], [(formula("=ISTEXT(B2)"), WHITE)], ["17", "18"]),
    "a sum of two": ([17, 18], [(formula("=$B2>$B$2*2-ABS(-8)-7"), WHITE)], ["17", "18"]),
    "small letters": ([17, 18], [(formula("=iserror(b2)"), WHITE)], ["17", "18"]),
    "never": ([17, 18], [(formula("=FALSE"), WHITE)], ["17", "18"]),
    "white on navy": ([17, 18], [(NEEDS_AN_ENGINE, WHITE | ON_NAVY)], ["17", "18"]),
    "fill from another rule": ([17, 18], [(cell(">", 0), WHITE), (cell(">", 1), ON_NAVY)], ["17", "18"]),
    "stopped": ([17, 18], [(cell(">", 0) | {"stop_if_true": True}, {"bold": 1}), (cell(">", 1), WHITE)], ["17", "18"]),
}


@pytest.mark.parametrize(("stored", "rules", "shown"), HARMLESS.values(), ids=HARMLESS)
def test_a_rule_for_tidiness_hides_no_secret(read, stored, rules, shown):
    book = read("a.xlsx", xlsx({"S": (stored, rules)}))
    assert values(book, "S") == shown
    assert not book.has_omissions


SHOWN = {
    "crossed out": ([(cell(">", 100), {"font_strikeout": True})], "[struck out: 9041]"),
    "perhaps crossed out": ([(NEEDS_AN_ENGINE, {"font_strikeout": True})], "9041"),
    "white number format": ([(cell(">", 100), {"num_format": "[White]0"})], ""),
    "bar": ([({"type": "data_bar"}, {})], "9041"),
    "only a bar": ([({"type": "data_bar", "bar_only": True}, {})], ""),
    "only a bar of Excel 2010": ([({"type": "data_bar", "bar_only": True, "bar_solid": True}, {})], ""),
    "icon": ([({"type": "icon_set", "icon_style": "3_arrows"}, {})], "9041"),
    "only an icon": ([({"type": "icon_set", "icon_style": "3_arrows", "icons_only": True}, {})], ""),
    "step over the edge": ([(formula('=$A1048576="Private"'), WHITE)], ""),
}


@pytest.mark.parametrize(("rules", "shown"), SHOWN.values(), ids=SHOWN)
def test_a_number_reads_as_its_rule_shows_it(read, rules, shown):
    assert values(read("a.xlsx", xlsx({"S": (["Tea", 9041], rules)})), "S")[1] == shown
