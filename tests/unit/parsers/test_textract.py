import json
import re
from collections import Counter

import pytest

from docweir.errors import Hold
from docweir.model.gate import GateSettings, decide
from docweir.readers.textract import read_textract, read_textract_reply

SAMPLES = [
    "all-features-paystub",
    "async-multipage",
    "async-multipage-tables",
    "async-query-unanswered",
    "expense-invoice",
    "layout-list-table",
    "layout-lists-figure",
    "layout-reading-order",
    "layout-tutorial",
    "two-column-no-layout",
]


def block(id, kind, children=(), top=0.1, left=0.1, page=1, **more):
    box = {"Left": left, "Top": top, "Width": 0.2, "Height": 0.02}
    links = [{"Type": "CHILD", "Ids": list(children)}] if children else None
    known = {"Id": id, "BlockType": kind, "Page": page, "Confidence": 99, "Relationships": links}
    return known | {"Geometry": {"BoundingBox": box}} | more


def line(text, **place):
    return [block(f"line {text}", "LINE", [text], Text=text, **place), block(text, "WORD", Text=text, **place)]


def small_job():
    return [
        block("page", "PAGE"),
        *line("Before"),
        *line("Cell", top=0.3),
        *line("Item", top=0.5),
        block("cell", "CELL", ["Cell"], RowIndex=1, ColumnIndex=1),
        block("table", "TABLE", ["cell"], top=0.3),
        block("title", "LAYOUT_TITLE", ["line Before"]),
        block("grid", "LAYOUT_TABLE", ["line Cell"]),
        block("list", "LAYOUT_LIST", ["item"]),
        block("item", "LAYOUT_TEXT", ["line Item"]),
    ]


def sample(shared, name):
    return read_textract_reply(shared / "aws/samples/textract" / name / "response.json")


def test_tables_stand_in_place_wherever_the_results_are_cut():
    blocks = small_job()
    for cut in range(len(blocks)):
        found = read_textract([{"Blocks": blocks[:cut], "NextToken": "t"}, {"Blocks": blocks[cut:], "NextToken": None}])
        expected = [("heading", "Before"), ("table", [["Cell"]]), ("list", "Item")]
        assert [(b.kind, b.rows or b.text) for b in found.blocks] == expected


def test_partial_success_names_the_pages_that_are_missing():
    reply = {
        "JobStatus": "PARTIAL_SUCCESS",
        "DocumentMetadata": {"Pages": 3},
        "Warnings": [{"ErrorCode": "InternalServerError", "Pages": [2]}],
        "Blocks": [*small_job(), block("second", "PAGE", page=2)],
    }
    found = read_textract([reply])
    assert (found.unread_pages, decide(found, GateSettings()).code) == ([2, 3], "pages-unread")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"Blocks": [', "not JSON"),
        ("[]", "top level"),
        ('{"metadata": {}}', "neither Blocks"),
        ('{"Blocks": [{"Text": "secret"}]}', "Blocks.0.Id"),
        ('{"JobStatus": "FAILED"}', "FAILED"),
        ('{"Blocks": [], "NextToken": "t"}', "NextToken"),
        (json.dumps({"Blocks": small_job()[:2]}), "blocks of page 1 are missing"),
    ],
)
def test_anything_else_is_held_with_its_cause(tmp_path, content, cause):
    (tmp_path / "reply.json").write_text(content)
    with pytest.raises(Hold, match=cause) as held:
        read_textract_reply(tmp_path / "reply.json")
    assert "secret" not in str(held.value)


def letters(texts):
    return Counter(re.findall(r"\w", "".join(texts)))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_reply_passes_the_gate_with_each_word_once(shared, name):
    reply = json.loads((shared / "aws/samples/textract" / name / "response.json").read_bytes())
    raw = {one["Id"]: one for one in reply.get("ExpenseDocuments", [reply])[0]["Blocks"]}

    def under(kind):
        ids = [id for id, one in raw.items() if one["BlockType"] == kind]
        for _ in range(2):
            ids = [child for id in ids for link in raw[id].get("Relationships", []) for child in link["Ids"]]
        return letters(raw[id].get("Text", "") for id in ids)

    found = sample(shared, name)
    ours = letters(text for b in found.blocks for text in [b.text, *map("".join, b.rows or [])])
    printed = letters(one["Text"] for one in raw.values() if one["BlockType"] == "WORD") - under("LAYOUT_PAGE_NUMBER")
    assert not printed - ours
    assert set(ours - printed) <= set(under("MERGED_CELL"))  # which alone repeat
    assert decide(found, GateSettings()).outcome == "auto_index"


def test_columns_are_read_in_turn_without_layout(shared):
    text = " ".join(b.text for b in sample(shared, "two-column-no-layout").blocks)
    marks = ["This page tests", "Many documents", "When a section", "Depending on", "After a two-column", "A final"]
    assert sorted(marks, key=text.index) == marks


def fields_of(shared, name):
    return {field.name: field for field in sample(shared, name).parts[0].fields}


def test_a_forms_values_and_tick_boxes_become_fields(shared):
    form = fields_of(shared, "async-multipage")
    values = [form[name].value for name in ("Date", "Selected Checkbox", "Un-Selected Checkbox")]
    assert values == ["08/14/2022", True, False]


def test_an_unanswered_query_becomes_an_empty_field(shared):
    assert [field.value for field in fields_of(shared, "async-query-unanswered").values()].count("") == 1


def test_a_signature_becomes_a_field_with_a_box(shared):
    assert fields_of(shared, "all-features-paystub")["signature[0]"].box


def test_a_receipts_items_become_fields(shared):
    assert fields_of(shared, "expense-invoice")["items[0].ITEM"].value == "LG FLATSCREEN 65"
