"""Text that a small box cuts off."""

import pytest

from docweir.readers.tables import cell_text

CLIP = "height:20px;overflow:hidden"
LINES = "<div>first</div><div>last</div>"
LONG = "first " + "and more words " * 40 + "last"


def box(style, inside=LINES, attributes=""):
    return f"<div style='{style}' {attributes}>{inside}</div>"


CUT_OFF = {
    "second block": box(CLIP),
    "after a line break": box("max-height:1.2em;overflow-y:clip", "first<br>last"),
    "by a rule": f"<style>.a{{{CLIP}}}</style><div class=a>{LINES}</div>",
    "wrapped": box(f"{CLIP};width:200px", LONG),
    "one long line": box("width:100px;overflow:hidden;white-space:nowrap", LONG),
    "under a spacer": "first" + box(CLIP, "<div style=height:30px></div>last"),
    "lines of code": box(CLIP, "<pre>first\n1\n2\n3\n4\nlast</pre>"),
    "a picture's words": box(CLIP, "first<br><br><img alt=last src=a.png>"),
    "too low for a letter": "first" + box("height:3px;overflow:hidden", "last"),
    "too narrow for a letter": "first" + box("width:2px;overflow:hidden", "last"),
}
KEPT = {
    "fits": box("height:40px;overflow:hidden"),
    "small type": box(f"{CLIP};font-size:8px"),
    "small root type": "<style>html{font-size:50%}div{font-size:1rem}</style>" + box(CLIP),
    "tight lines": box(f"{CLIP};line-height:10px"),
    "least height": box(f"{CLIP};min-height:60px"),
    "least width": box("width:3px;min-width:100%;overflow:hidden"),
    "padding": box(f"{CLIP};padding:20px"),
    "share of the page": box("height:100%;overflow:hidden"),
    "scrolls": box("height:20px;overflow:auto"),
    "scrolls down": box("height:20px;overflow:hidden auto"),
    "wraps": box("width:100px;overflow:hidden", LONG),
    "unbroken part": box("width:30px;overflow:hidden", "first <b style=white-space:nowrap>about last</b>"),
    "line clamp": box(f"{CLIP};-webkit-line-clamp:1"),
    "ellipsis": box("width:100px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis", LONG),
    "button": box(CLIP) + "<button>Mehr</button>",
    "read more": box(CLIP) + "<span>Read more</span>",
    "opened from afar": "<button aria-controls=a>Open</button><hr>" + box(CLIP, attributes="id=a"),
    "under the mouse": f"<style>.a{{{CLIP}}}.a:hover{{height:auto}}</style><div class=a>{LINES}</div>",
    "side by side": box(f"{CLIP};display:flex"),
    "floats": "<style>p{float:left}</style>" + box(CLIP, "<p>first<p>last"),
    "cells of a row": box(CLIP, "<table><tr><td><p>first<td><p>last</table>"),
    "moved up": box(CLIP, "<div>first</div><div style=margin-top:-18px>last</div>"),
    "inline": f"<span style='{CLIP}'>first<br>last</span>",
    "linked sheet": "<link rel=stylesheet href=a.css>" + box(CLIP, attributes="class=a"),
}


@pytest.mark.parametrize("markup", CUT_OFF.values(), ids=CUT_OFF)
def test_what_cannot_show_is_left_out_with_a_note(read, markup):
    page = read("a.html", markup)
    assert "first" in cell_text(page.blocks)
    assert "last" not in cell_text(page.blocks)
    assert page.has_omissions


@pytest.mark.parametrize("markup", KEPT.values(), ids=KEPT)
def test_what_may_show_or_open_stays(read, markup):
    page = read("a.html", markup)
    assert "last" in cell_text(page.blocks)
    assert not page.has_omissions


def test_markdown_leaves_out_what_its_box_cuts_off(read):
    assert cell_text(read("a.md", box(CLIP, "\n\nfirst\n\nlast\n\n")).blocks) == "first"
