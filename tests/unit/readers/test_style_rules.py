"""Style rules and elements that hide text, in a page and in Markdown."""

import json

import pytest

from docweir import markdown
from docweir.readers.tables import cell_text

PAGE = '<h2>Open</h2><p class="a md:x" data-for="internal">SECRET</p><div class="b"><i>Seen</i></div>'
MARKDOWN = """## Terms

Shown.

<div class="staff">

SECRET **in bold**, and [a link](https://example.com/SECRET)

- SECRET point

```
SECRET code
```

</div>

| Item | Cost |
|---|---|
| Tea | SECRET 4 |

Name it feature/<title> or <dialog> and go on.

The end.
"""


def text_of(extraction):
    return cell_text(extraction.blocks)


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize(
    "rules",
    [
        "h2 + p {display:none}",
        "h2 ~ .a {display:none}",
        "p:nth-of-type(1) {visibility:hidden}",
        "p:not(.on) {display:none}",
        ":is(.a, .z) {display:none}",
        '[data-for^="in"] {display:none}',
        r".md\:x {display:none}",
        "body { .a {display:none} }",
        "h2, h3 { & + p {color:white} }",
        ".a { @media screen {display:none} }",
        "@media (min-width: 1px) { .a {display:none} }",
    ],
)
def test_a_rule_hides_only_its_element(read, name, rules):
    extraction = read(name, f"<style>{rules}</style>\n\n{PAGE}\n")
    assert text_of(extraction).split() == ["Open", "Seen"]
    assert extraction.has_omissions


def test_a_rule_hides_what_is_written_in_markdown_itself(read):
    rules = ".staff p, .staff li, .staff pre, tr + tr td:last-child {display:none}"
    text = text_of(read("a.md", f"<style>{rules}</style>\n\n{MARKDOWN}"))
    assert "SECRET" not in text
    assert "Tea" in text
    assert text.endswith("Name it feature/<title> or <dialog> and go on.\nThe end.")


def test_markdown_reads_as_before_if_its_rules_hide_nothing(read):
    assert read("a.md", f"<style>.other {{display:none}}</style>\n\n{MARKDOWN}").blocks == markdown.parse(MARKDOWN)


def test_a_notebook_follows_the_rules_of_its_cell(read):
    source = "<style>h1 + p {display:none}</style>\n\n# Title\n\nSECRET\n\nSeen"
    notebook = {"nbformat": 4, "cells": [{"cell_type": "markdown", "source": source}]}
    assert text_of(read("a.ipynb", json.dumps(notebook))) == "Title\nSeen"


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize("hidden", ["<dialog>SECRET</dialog>", '<label style="color:white">SECRET</label>'])
def test_an_element_that_does_not_show_is_left_out(read, name, hidden):
    assert text_of(read(name, f"<p>Seen</p>{hidden}")) == "Seen"


def test_a_dialog_that_a_button_opens_stays(read):
    page = '<button onclick="show(\'help\')">Help</button><dialog id="help">Call us</dialog>'
    assert "Call us" in text_of(read("a.html", page))


def test_a_collapsed_column_is_left_out(read):
    rows = '<tr><th rowspan="2">Item<th>SECRET<th>Price<tr><td>SECRET<td>Net<tr><td>Tea<td>SECRET<td>4'
    text = text_of(read("a.html", f'<table><col><col style="visibility:collapse"><col>{rows}</table>'))
    assert "SECRET" not in text
    assert all(word in text for word in ("Item", "Price", "Net", "Tea", "4"))


def test_a_span_on_a_line_of_its_own_does_not_join_the_number_before_it(read):
    assert text_of(read("a.md", 'Room 4<span style="display:block">5 chairs</span>')) == "Room 4\n5 chairs"


def test_elements_that_follow_each_other_leave_no_empty_lines(read):
    assert text_of(read("a.md", "<div><p>One</p>\n<p>Two</p></div>")) == "One\nTwo"


COVER = "position:absolute;background:#000;"


@pytest.mark.parametrize(
    "page",
    [
        f'<span style="position:relative">Words<i style="{COVER}inset:-1px"></i></span>',
        f'<span style="position:relative">Words<i style="{COVER}top:0;left:0;width:100%;height:100%"></i></span>',
        f'<style>b {{position:relative}} b::after {{content:"";{COVER}inset:0 0}}</style><b>Words</b>',
    ],
)
def test_text_under_a_black_box_is_left_out(read, page):
    assert text_of(read("a.html", f"<p>Seen {page}")) == "Seen"


@pytest.mark.parametrize(
    ("box", "words"),
    [
        ("inset:0;z-index:-1", ""),
        ("inset:0;opacity:.5", ""),
        ("inset:0;background:rgba(0,0,0,.5)", ""),
        ("left:0;bottom:0;width:100%;height:2px", ""),
        ("inset:0", "position:relative"),
    ],
    ids=["behind", "faint", "clear", "underline", "text on top"],
)
def test_text_stays_if_the_black_box_does_not_hide_it(read, box, words):
    page = f'<p>Seen<div style="position:relative"><i style="{COVER}{box}"></i><b style="{words}">Words</b></div>'
    assert "Words" in text_of(read("a.html", page))
