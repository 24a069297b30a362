"""The comments of MDX and Jekyll pages."""

import pytest

from docweir.readers.tables import cell_text

HIDDEN = {
    "mdx": "Fees apply.\n\n{/* SECRET */}\n\nPay today.",
    "mdx of several paragraphs": "Fees apply.\n\n{/*\n# SECRET\n\n- SECRET\n*/}\n\nPay today.",
    "mdx in a line": "Fees apply. {/* SECRET */}\n\nPay today.",
    "jekyll": "Fees apply.\n\n{% comment %}\nSECRET\n{% endcomment %}\n\nPay today.",
    "kramdown": "Fees apply.\n\n{::comment}\nSECRET\n{:/comment}\n\nPay today.",
    "before words": "Fees apply.\n\n{/* SECRET */}Pay **today**.",
    "jekyll without spaces": "Fees apply.\n\n{%- comment -%}SECRET{%- endcomment -%}\n\nPay today.",
}
SHOWN = {
    "fenced": "```jsx\n<a>{/* SHOWN */}</a>\n```",
    "indented": "Write:\n\n    {/* SHOWN */}",
    "inline code": "Write `{/* SHOWN */}` there.",
    "two backticks": "Write ``a ` {/* SHOWN */}`` there.",
    "patterns for files": "Use {/*.js}.\n\nSHOWN\n\nOr {a,**/}.",
    "raw": "{% raw %}{% comment %}SHOWN{% endcomment %}{% endraw %}",
    "never closed": "{/* SHOWN\n\nMore. {/* gone */}",
}


@pytest.mark.parametrize("text", HIDDEN.values(), ids=HIDDEN)
def test_a_comment_is_left_out(read, text):
    page = read("a.mdx", text)
    assert [block.text for block in page.blocks] == ["Fees apply.", "Pay today."]
    assert page.has_unread_parts


@pytest.mark.parametrize("text", SHOWN.values(), ids=SHOWN)
def test_the_signs_of_a_comment_stay_in_code(read, text):
    assert "SHOWN" in cell_text(read("a.md", text).blocks)
