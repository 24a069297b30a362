"""A <style> element inside Markdown hides what it would hide in a browser."""

import pytest

from docweir import markdown

NESTED = '<div class="staff only" data-for="hr"><section><p id="n">words</p></section></div>'


def is_read(rules):
    blocks = markdown.parse(f"<style>{rules}</style>\n\nOpen.\n\n{NESTED}\n")
    return "words" in " ".join(block.text for block in blocks)


@pytest.mark.parametrize(
    "rules",
    [
        ".staff p {display:none}",
        ".staff > section > #n {display:none}",
        "div.staff.only {display:none}",
        "body .staff {display:none}",
        '[data-for="hr"] {display:none}',
        "#n {display:none} p {display:block}",
        "p {display:none !important} #n {display:block}",
        ":root {--mode:none} p {display:var(--mode)}",
        ".staff {--ink:white} p {color:var(--ink)}",
    ],
)
def test_a_matching_rule_hides_its_element(rules):
    assert not is_read(rules)


@pytest.mark.parametrize(
    "rules",
    [
        ".staff > p {display:none}",
        ".other p {display:none}",
        ".staff.other {display:none}",
        "p:hover {display:none}",
        "p {display:none} .staff p {display:block}",
        "@media (max-width:600px) {p {display:none}}",
    ],
)
def test_text_stays_if_no_rule_in_force_hides_it(rules):
    assert is_read(rules)
