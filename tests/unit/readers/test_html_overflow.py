"""Text that a box of a fixed size cuts off."""

import pytest

from docweir.readers.tables import cell_text

CLIP = "height:20px;overflow:hidden"
LINES = "<div>first</div><div>last</div>"
LONG = "first " + "and more words " * 40 + "last"

LINKED = "<link rel=stylesheet href=a.css>"
SCRIPT = "<script>go()</script>"
ROW = "<div>first</div><div>" + "and more words " * 6 + "last</div>"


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
    "a high box": box("height:600px;overflow:hidden", "<p>first" + "<p>more" * 20 + "<p>last"),
    "by margins": box("height:70px;overflow:hidden", "<p>first<p>more<p>last"),
    "by a font's shorthand": box("height:40px;overflow:hidden;font:20px/2 Arial"),
    "as wide as its parent": box("width:100px", box("overflow:hidden;white-space:nowrap", LONG)),
    "moved down": box(CLIP, "first <span style='position:relative;top:30px'>last</span>"),
    "moved up": box(CLIP, "<div style=margin-top:-40px>last</div><div style=margin-top:22px>first</div>"),
    "moved aside": box(f"{CLIP};width:99px", "<div style=transform:translateX(120px);height:0>last</div>first"),
    "placed outside": box(f"{CLIP};position:relative", "first<div style=position:absolute;top:100%>last</div>"),
    "under a float": box(f"{CLIP};width:99px", "<div style=float:left;width:99px>first</div>last"),
    "a narrow cell": box(f"{CLIP};width:600px", f"<table><tr><td width=500>first<td>{'more ' * 8}last</table>"),
    "a second row": box(CLIP, "<table><tr><td>first<tr><td>last</table>"),
    "a flex item": box(f"{CLIP};width:700px;display:flex", ROW.replace("<div>", "<div style=flex:1>")),
    "a second slide": box(f"{CLIP};width:200px;display:flex", LINES.replace("<div>", "<div style='flex:0 0 100%'>")),
    "a grid's column": box(f"{CLIP};width:700px;display:grid;grid-template-columns:3fr 1fr", ROW),
    "after columns": box(CLIP, f"<div style=columns:2>{LINES.replace('last', 'more') * 3}</div>last"),
    "with a linked sheet": LINKED + box(CLIP, "first<br><br><br>last"),
    "with a script": SCRIPT + box(CLIP),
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
    "unbroken part": box("width:60px;overflow:hidden", "first words <b style=white-space:nowrap>the last</b>"),
    "line clamp": box(f"{CLIP};-webkit-line-clamp:1"),
    "ellipsis": box("width:100px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis", LONG),
    "button": box(CLIP) + "<button>Mehr</button>",
    "read more": box(CLIP) + "<span>Read more</span>",
    "opened from afar": "<button aria-controls=a>Open</button><hr>" + box(CLIP, attributes="id=a"),
    "under the mouse": f"<style>.a{{{CLIP}}}.a:hover{{height:auto}}</style><div class=a>{LINES}</div>",
    "side by side": box(f"{CLIP};display:flex"),
    "floats": "<style>p{float:left;margin:0}</style>" + box(CLIP, "<p>first<p>last"),
    "cells of a row": box(CLIP, "<table><tr><td><p>first<td><p>last</table>"),
    "moved up": box(CLIP, "<div>first</div><div style=margin-top:-18px>last</div>"),
    "inline": f"<span style='{CLIP}'>first<br>last</span>",
    "linked sheet": LINKED + box(CLIP, attributes="class=a"),
    "unknown size of type": box("height:3em;overflow:hidden;font-size:2vw", f"<div style=font-size:16px>{LINES}</div>"),
    "smaller on a phone": "<style>@media (max-width:600px){div{font-size:8px}}</style>" + box(CLIP),
    "the margin of the first line": box(CLIP, "<p>last"),
    "plain monospace is smaller": box("height:24px;overflow:hidden;font-family:monospace;line-height:1.3"),
    "a table widens": "<table><tr><td>" + box("overflow:hidden;white-space:nowrap", LONG * 3),
    "right to left": box("width:30px;overflow:hidden;white-space:nowrap", "שלום " * 30 + "last"),
    "vertical lines": box("writing-mode:vertical-rl", box(CLIP)),
    "a frame that a script scrolls": SCRIPT + box("height:600px;overflow:hidden", "<p>more" * 30 + "<p>last"),
    "a slide that a script moves": SCRIPT
    + box(f"{CLIP};width:99px;display:flex", "<b style='flex:0 0 100%'>a</b>last"),
    "an inner box scrolls": box(CLIP, box("height:20px;overflow:auto")),
    "placed outside of the box": box(CLIP, "first<div style=position:absolute;top:99px>last</div>"),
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


@pytest.mark.parametrize("gap", ["", "\n\n"], ids=["HTML text", "paragraph"])
def test_markdown_is_cut_between_words(read, gap):
    text = cell_text(read("a.md", box(f"{CLIP};width:200px", gap + LONG + gap) + "\n\nafter").blocks)
    assert text.startswith("first and more words")
    assert text.endswith("after")
    assert len(text) < 50


def test_a_number_on_the_edge_stays_whole(read):
    page = read("a.html", box("width:60px;overflow:hidden;white-space:nowrap", "Pay 1,250,000.50 today"))
    assert cell_text(page.blocks) == "Pay 1,250,000.50"


def test_the_words_around_a_cut_stay_apart(read):
    page = read("a.html", "before" + box(CLIP, "first<br>last") + "after")
    assert cell_text(page.blocks).split() == ["before", "first", "after"]


@pytest.mark.parametrize("value", ["0", "-5px", "1e999px", "9" * 400, "9" * 400 + "%", "0fr", "repeat(0,1fr)", ""])
def test_odd_values_do_not_stop_the_reading(read, value):
    names = ["width", "height", "font-size", "line-height", "margin", "padding", "gap", "flex", "columns"]
    for name in [*names, "grid-template-columns"]:
        rules = f"<style>div div,td{{{name}:{value}}}</style>"
        rows = box("display:grid") + box("display:flex") + box("float:left") + "<table><td>a<td>b</table>"
        assert "outside" in cell_text(read("a.html", rules + "outside" + box(CLIP, rows)).blocks)
