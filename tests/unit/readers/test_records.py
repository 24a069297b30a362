"""JSON and JSON Lines."""

import json

import pytest


def texts(extraction):
    return [block.text for block in extraction.blocks]


def test_a_long_nested_record_names_its_owners_in_its_heading(read):
    teams = [{"id": 7, "people": [{"name": f"Person {number}", "desk": number} for number in range(40)]}]
    blocks = read("a.json", json.dumps([{"code": "N", "site_name": "North", "teams": teams}])).blocks
    assert (blocks[-2].text, blocks[-1].rows[0]) == ("North, id 7: people", ["name", "desk"])


@pytest.mark.parametrize("text", ['[{"id":1.10,"at":{"x":null}},{"id":2}]', '{"id":1.10,"at":{"x":null}}\n{"id":2}\n'])
def test_like_records_become_a_table(read, text):
    assert read("a.json", text).blocks[0].rows == [["id", "at.x"], ["1.10", "null"], ["2", ""]]


def test_nested_json_keeps_each_value_under_its_name(read):
    assert texts(read("a.json", '{"depot":{"open":true},"tags":["a","b"]}')) == ["tags: a, b", "depot", "open: true"]
