"""Ways of hiding that need more than one property to judge, each beside a like page whose text shows."""

import pytest

from docweir import readers
from docweir.markdown.calculations import calculated
from docweir.readers.tables import cell_text

CLOSED = "height:0;overflow:hidden"
COVER = "position:absolute;inset:0;background:#fff"

HIDING_STYLES = [
    "color:oklch(100% 0 0)",
    "color:lab(100 0 0)",
    "color:color(display-p3 1 1 1)",
    "color:color(srgb-linear 1 1 1)",
    "color:oklch(0.628 0.2577 29.23);background:red",
    "color:lch(54.29 106.84 40.85);background:red",
    "color:color-mix(in oklab, black 1%, transparent)",
    "color:color-mix(in srgb, white, #fefefe)",
    "color:light-dark(white, black)",
    "color:rgb(from black r g b / 0)",
    "color:rgba(255,255,255,.9)",
    "color:#fff;background:rgba(255,255,255,.5)",
    "color:#fff;background:white url()",
    "color:red;background:linear-gradient(to right, red 0%, red 100%)",
    "color:#ddd;opacity:.1",
    "color:#fff;color:nothing",
    "color:#fff;text-shadow:0 0 0 #fff",
    "color:transparent;-webkit-text-stroke:0px",
    "opacity:0;opacity:nothing",
    "opacity:0;animation:none",
    "opacity:calc(1 - 1)",
    "opacity:1e-5",
    "font-size:min(0px, 1px)",
    "transform:scale(.05)",
    "rotate:x 90deg",
    "mask-image:linear-gradient(transparent, transparent)",
    "display:table-column",
    "-webkit-text-security:disc",
    "color:#fff;position:absolute",
    "line-height:0;overflow:hidden",
    "position:fixed;top:100%",
    "position:fixed;left:100vw",
    "position:fixed;bottom:-200px",
    "position:fixed;right:-300px",
    "position:absolute;bottom:9999px",
]
SHOWING_STYLES = [
    "color:oklch(0.5 0.1 200)",
    "color:color-mix(in oklab, black 50%, transparent)",
    "color:color()",
    "color:rgb(from white 0 0 0)",
    "color:#fff;color:buttontext",
    "color:#fff;background:rgba(0,0,0,.5)",
    "color:red;background:linear-gradient(blue, red)",
    "color:red;background-image:linear-gradient(red, red);background-size:100% 1px",
    "color-scheme:dark;background:#000;color:light-dark(black, white)",
    "font-size:clamp(1rem, 2vw, 2rem)",
    "mask-image:linear-gradient(black, transparent)",
    "clip:rect(0,0,0,0)",
    f"display:inline;{CLOSED}",
    "display:inline;transform:scale(0)",
    "display:inline;text-indent:-9999px",
    "line-height:0;overflow:hidden;padding:20px",
    "position:fixed;top:100%;margin-top:-60px",
    "position:fixed;top:100%;transform:translateY(-100%)",
    "position:fixed;bottom:-10px",
    "position:absolute;top:100%",
]
HIDDEN = {
    "a span that floats": f"<span style=float:left;{CLOSED}>Words</span>",
    "a span in a flex box": f"<div style=display:flex><span style={CLOSED}>Words</span></div>",
    "a span that a linked sheet may change": f"<link rel=stylesheet href=a><span class=a style={CLOSED}>Words</span>",
    "held by a positioned box": f"<div style=position:relative;{CLOSED}><p style=position:absolute>Words</div>",
    "beside what gets out": f"<div style={CLOSED}>Words<p style=position:absolute>Other</div>",
    "out of a box that is also clear": f"<div style=opacity:0;{CLOSED}><p style=position:absolute>Words</div>",
    "beside what sets its own indent": "<div style=text-indent:-9999px>Words<p style=text-indent:0>Other</div>",
    "faint twice": "<div style=opacity:.1><p style=opacity:.1>Words</div>",
    "a white box": f"<div style=position:relative><p>Words</p><div style={COVER}></div></div>",
    "a box with other text": f"<div style=position:relative>Words<div style={COVER}>Other</div></div>",
    "a later box": f"<div style=position:relative><p style=position:relative>Words</p><i style={COVER}></i></div>",
    "behind its parent": "<div style=background:#eee><p style=position:relative;z-index:-1>Words</div>",
    "turned away": "<p style=transform:rotateY(180deg);backface-visibility:hidden>Words",
    "contained": "<p style=contain:strict>Words",
    "off a page with a script": "<script></script><p style=position:absolute;top:-500px>Words",
    "white fill": "<svg><g fill=white><text>Words</text></g></svg>",
    "no fill": "<svg><rect width=9 height=9 /><text fill=none>Words</text></svg>",
    "a rule above the fill": "<style>text{fill:#fff}</style><svg><text fill=black>Words</text></svg>",
    "clear fill": "<svg><text fill-opacity=0>Words</text></svg>",
    "letters of no size": "<svg><text font-size=0>Words</text></svg>",
    "a drawing of no size": "<svg width=0 height=0><text>Words</text></svg>",
    "outside the drawing": "<svg><text x=-9999>Words</text></svg>",
    "loose in a drawing": "<svg>Words</svg>",
    "an unused symbol": "<svg><symbol id=a><text>Words</text></symbol></svg>",
    "for browsers without frames": "<noframes>Words</noframes>",
    "a long text in a gauge": "<progress>Words that say much more than the bar does</progress>",
    "a white field": "<input value=Words style=color:#fff;background:#fff>",
    "white links": "<body link=white><a href=a>Words</a>",
    "a sheet of fonts": "<link rel=stylesheet href=//fonts.example.com/a><p style=color:#fff>Words",
    "a sheet in its address": "<link rel=stylesheet href='data:text/css,.a%7Bdisplay:none%7D'><p class=a>Words",
    "a scope": "<style>@scope (div){.a{display:none}}</style><div><p class=a>Words</div>",
}
SHOWN = {
    "a span has no size": f"<span style=width:0;{CLOSED}>Words</span>",
    "out of a closed box": f"<div style={CLOSED}><div><p style=position:absolute>Words</div></div>",
    "fixed, out of a positioned box": f"<div style=position:relative;{CLOSED}><p style=position:fixed>Words</div>",
    "its own indent": "<div style=text-indent:-9999px><p style=text-indent:0>Words</div>",
    "faint until the mouse comes": "<style>p{opacity:.1;color:#ddd}p:hover{opacity:1}</style><p>Words",
    "white over a coloured box": "<div style=background:navy;height:9em></div>"
    "<p style=color:#fff;position:absolute;top:1em>Words",
    "a dark page": "<meta name=color-scheme content=dark><p style=color:#fff>Words",
    "on top of a box": f"<div style=position:relative><i style={COVER}></i><p style=position:relative>Words</div>",
    "below a thin box": f"<div style=position:relative;height:2px>Words<i style={COVER}></i></div>",
    "until the page loads": f"<script></script><div style=position:relative>Words<i class=a style={COVER}></i></div>",
    "a box that the mouse lifts": f"<style>p{{position:relative}}p::after{{content:'';{COVER}}}"
    "p:hover::after{display:none}</style><p>Words",
    "a box that is not drawn": f"<style>p{{position:relative}}p::after{{content:none;{COVER}}}</style><p>Words",
    "in front of its parent": "<div style=background:#eee;isolation:isolate>"
    "<p style=position:relative;z-index:-1>Words</div>",
    "the back of a card": "<div style=transform-style:preserve-3d>"
    "<p style=transform:rotateY(180deg);backface-visibility:hidden>Words</div>",
    "a banner that slides in": "<style>p{position:fixed;bottom:-200px}p.show{bottom:0}</style><p>Words",
    "fixed to its parent": "<div style=transform:translateX(0)>Other<p style=position:fixed;top:100%>Words</div>",
    "white on a shape": "<svg><rect width=99 height=99 /><text fill=white>Words</text></svg>",
    "an outline in a drawing": "<svg><text fill=none stroke=black>Words</text></svg>",
    "a drawing's own scale": "<svg viewBox='0 0 9 9'><text style=font-size:1px>Words</text></svg>",
    "a drawing ignores the colour": "<div style=color:#fff><svg><text>Words</text></svg></div>",
    "a used symbol": "<svg><symbol id=a><text>Words</text></symbol><use href=#a /></svg>",
    "a short text in a gauge": "<meter>2 of 9 Words</meter>",
}


def component(content, children=""):
    return f"<div class=card><template shadowrootmode=open>{content}</template>{children}</div>"


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize("style", HIDING_STYLES)
def test_a_style_hides_its_text(read, name, style):
    page = read(name, f'<p>Seen</p><div style="{style}">Words</div>')
    assert cell_text(page.blocks) == "Seen"
    assert page.has_omissions


@pytest.mark.parametrize("name", ["a.html", "a.md"])
@pytest.mark.parametrize("style", SHOWING_STYLES)
def test_a_style_leaves_its_text_in_view(read, name, style):
    page = read(name, f'<div style="{style}">Words</div>')
    assert cell_text(page.blocks) == "Words"
    assert not page.has_omissions


@pytest.mark.parametrize("markup", HIDDEN.values(), ids=HIDDEN)
def test_hidden_words_are_left_out_with_a_note(read, markup):
    page = read("a.html", f"<p>Seen</p>{markup}")
    assert "Words" not in cell_text(page.blocks)
    assert ("Other" in cell_text(page.blocks)) == ("Other" in markup)
    assert page.has_omissions


@pytest.mark.parametrize("markup", SHOWN.values(), ids=SHOWN)
def test_words_that_show_stay(read, markup):
    page = read("a.html", markup)
    assert "Words" in cell_text(page.blocks)
    assert not page.has_omissions


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (component("One <slot name=a></slot> three <slot></slot>", "four <b slot=a>two</b>"), "One two three four"),
        (component("<slot>One</slot> <slot name=a>unused</slot>", "<b slot=a>two</b>"), "One two"),
        (component("One", "no slot <img alt=either>"), "One"),
        (component("One <p hidden><slot></slot></p>", "hidden slot"), "One"),
        (component(component("One <slot></slot>", "<slot></slot>"), "two"), "One two"),
        (component("<style>p{display:none}</style><p>own rule</p>") + "<p>One", "One"),
        ("<style>p{display:none}</style>" + component("<p>One</p>"), "One"),
        ("<style>div>b{display:none}</style>" + component("<p>One <slot></slot>", "<b>page's rule</b>"), "One"),
        ("One" + component("<style>:host(.card){display:none}</style>host's rule"), "One"),
        (component("<style>:host([hidden]){display:none}</style>One"), "One"),
        (component("<style>:host > b{display:none}</style><b>child</b><p><b>One</b>"), "One"),
        (component("<style>::slotted(b){display:none}</style><slot></slot>", "<b>slotted</b>One"), "One"),
        ("<ul><li>One<template shadowrootmode=open>no host</template></ul>", "- One"),
        ("<div>One<template>no component</template></div>", "One"),
    ],
)
def test_a_web_component_reads_as_it_shows(read, markup, text):
    assert cell_text(read("a.html", markup).blocks) == text


def test_a_child_without_a_slot_gets_a_note(read):
    assert read("a.html", component("One", "two")).has_omissions


def test_a_collection_can_index_a_child_without_a_slot(tmp_path):
    path = tmp_path / "a.html"
    path.write_text(component("One ", "two"))
    assert cell_text(readers.read(path, path.name, hidden="index").blocks) == "One two"


@pytest.mark.parametrize(
    ("value", "result"),
    [
        ("calc(-1 * 9999px)", "-9999px"),
        ("calc((1em + 2em) / 2 - 1em)", "0.5em"),
        ("translate(calc(0px - 10%), max(1px, 20px))", "translate(-10%, 20px)"),
        ("clamp(1px, 9px, 4px)", "4px"),
        ("calc(100% - 9px)", "calc(100% - 9px)"),
        ("calc(1px / 0)", "calc(1px / 0)"),
        ("minmax(1px, 2px)", "minmax(1px, 2px)"),
    ],
)
def test_a_calculation_is_worked_out_only_if_its_units_agree(value, result):
    assert calculated(value) == result
