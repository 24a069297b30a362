from types import SimpleNamespace

import pytest

from docweir.errors import UsageError
from docweir.model.blocks import Block, Extraction, Field, Part
from docweir.model.gate import GateSettings
from docweir.review import correction_file
from docweir.review.editor import CorrectionEditor
from tests.unit.review.scans import READING

DOCUMENT = SimpleNamespace(id="abc", generation=1)
MIXED = Extraction(
    [
        Block("paragraph", "2*3*4 [[page 3]] <b> a_b `c`\n1. not a list", page=1, box=(0, 0, 1, 0.1), confidence=0.7),
        Block("figure", "A chart", page=1, crop="crop.png"),
        Block("list", "- one", page=1),
        Block("list", "- deeper", 1, page=1),
        Block("paragraph", "A tpyo.", page=1, box=(0, 0.5, 1, 0.6), confidence=0.7),
        Block("table", rows=[["a|b", "n"], ["x", "l"], ["y", "2"]], header_rows=1, page=3, row_pages=[3, 3, 4]),
    ],
    pages=4,
)


def edit(reading, old, new, gate=None):
    editor = CorrectionEditor(reading, gate or GateSettings())
    text = correction_file.write(DOCUMENT, editor.entries)
    assert old in text
    return editor.edited(correction_file.read(text.replace(old, new), editor.entries))


@pytest.mark.parametrize("reading", [READING, MIXED])
def test_a_file_saved_with_other_line_ends_changes_nothing(reading):
    assert edit(reading, "\n", "\r\n") == reading


def test_fixing_one_word_leaves_the_rest_of_its_page_as_it_was():
    blocks = edit(MIXED, "tpyo", "typo").blocks
    assert blocks.pop(4) == Block("paragraph", "A typo.", page=1, box=(0, 0.5, 1, 0.6))
    assert blocks == MIXED.blocks[:4] + MIXED.blocks[5:]


def test_a_table_keeps_each_rows_page():
    table = edit(MIXED, "| l |", "| 1 |").blocks[-1]
    assert (table.rows, table.row_pages) == ([["a|b", "n"], ["x", "1"], ["y", "2"]], [3, 3, 4])


def test_a_page_with_no_text_can_be_typed_in():
    assert edit(MIXED, "[[page 2]]", "[[page 2]]\n# Notes").blocks[5] == Block("heading", "Notes", 1, page=2)


def test_an_utterance_keeps_its_time_and_speaker():
    said = {"start_seconds": 61.5, "end_seconds": 64, "speaker": "spk_1"}
    reading = Extraction([Block("utterance", "Wreck a nice beach.", **said)], modality="audio")
    assert edit(reading, "Wreck a nice beach", "Recognise speech").blocks == [
        Block("utterance", "Recognise speech.", **said)
    ]


def test_a_field_keeps_its_type_and_box():
    assert edit(READING, "120.5", "128.5").parts[0].fields == [Field("total", 128.5, None, 1, (0.6, 0.7, 0.8, 0.75))]
    with pytest.raises(UsageError, match="total is a number"):
        edit(READING, "120.5", "128,50")


@pytest.mark.parametrize("required", [["number"], {"invoice": ["number"]}])
def test_a_missing_required_field_can_be_supplied(required):
    reading = Extraction(READING.blocks, parts=[Part("bda", "invoice")])
    edited = edit(reading, "[[field number]]", "[[field number]]\n007", GateSettings(required_fields=required))
    assert (edited.parts[0].fields, reading.parts[0].fields) == ([Field("number", "007")], [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[page 2]]", "", r"\[\[page 2\]\] should come next"),
        ("[[page 2]]", "[[page 2]]\n[[page 9]]", r"has \[\[page 9\]\]"),
        ("[[field total]]", "", "is missing"),
        ("[[page 1]]", "Stray\n[[page 1]]", "belongs to no page"),
    ],
)
def test_text_is_never_moved_to_another_page_by_a_lost_marker(old, new, message):
    with pytest.raises(UsageError, match=message):
        edit(READING, old, new)


def test_text_is_shown_without_backslashes():
    assert CorrectionEditor(MIXED, GateSettings()).entries[0].text.startswith("2*3*4 [[page 3]] <b> a_b `c`")


@pytest.mark.parametrize("typed", ["2*3*4", "__init__.py", "+44 20", "+ 44", "> 50 kg", "<a few words>", "|x|", "a\\b"])
def test_typed_text_is_kept_as_typed(typed):
    assert edit(MIXED, "A tpyo.", typed).blocks[4].text == typed


def test_a_paragraph_that_only_looks_like_a_heading_keeps_its_sign():
    reading = Extraction([Block("paragraph", "# of itmes: 3")])
    assert edit(reading, "itmes", "items").blocks == [Block("paragraph", "# of items: 3")]


def test_a_table_that_is_not_edited_keeps_its_caption():
    table = Block("table", "Prices", rows=[["a", "b"], ["1", "2"]], header_rows=1)
    assert edit(Extraction([table, Block("paragraph", "A tpyo.")]), "tpyo", "typo").blocks[0] == table


def test_a_file_saved_by_the_last_release_is_refused():
    with pytest.raises(UsageError, match="Make a new one"):
        correction_file.generation_of("[[docweir-review 1 abc generation 1]]", SimpleNamespace(id="abc", key="a"))


def test_edited_code_keeps_its_language_and_its_own_fences():
    reading = Extraction([Block("code", "```\n\n  pirnt(1)", language="python")])
    assert edit(reading, "pirnt", "print").blocks == [Block("code", "```\n\n  print(1)", language="python")]


def test_a_fence_that_is_never_closed_is_text():
    assert edit(MIXED, "A tpyo.", "```\nA typo.").blocks[4].text == "```\nA typo."


def test_a_table_with_no_header_gets_none():
    reading = Extraction([Block("table", rows=[["a", "l"], ["b", "2"]])])
    assert edit(reading, "| l |", "| 1 |").blocks == [Block("table", rows=[["a", "1"], ["b", "2"]])]


PAID = Extraction([], parts=[Part("bda", fields=[Field("paid", False)])])


def test_a_field_that_is_true_or_false_keeps_its_type():
    assert edit(PAID, "false", "TRUE").parts[0].fields[0].value is True


def test_a_field_that_is_true_or_false_takes_no_other_word():
    with pytest.raises(UsageError, match="paid is true or false"):
        edit(PAID, "false", "yes")


def test_a_required_field_can_be_supplied_when_the_parser_gave_no_fields():
    reading = Extraction(READING.blocks, parser="ocr")
    edited = edit(reading, "[[field number]]", "[[field number]]\n007", GateSettings(required_fields=["number"]))
    assert edited.parts == [Part("ocr", fields=[Field("number", "007")])]
