import pytest

from docweir import readers
from docweir.errors import Hold
from docweir.readers.html.nesting import check_depth


def text_of(extraction):
    return "\n".join(
        " | ".join([block.text, *map(" | ".join, block.rows or [])]).strip(" |") for block in extraction.blocks
    )


ON_PHONES = "@media (max-width:600px){p{display:block}}"
HIDDEN = {
    "attribute": "<p hidden>secret",
    "spaced and in capitals": '<p style="DISPLAY : None !important">secret',
    "class": "<style>.a, .b { display: none }</style><p class=b>secret",
    "id": "<style>/* x */ #n{visibility:hidden}</style><p id=n>secret",
    "descendant": "<style>div > p:last-child{display:none}</style><div><p>secret</div>",
    "attribute selector": "<style>[data-for=staff]{display:none}</style><p data-for=staff>secret",
    "screen only": "<style>@media screen{.a{display:none}}</style><p class=a>secret",
    "shown only in print": "<style>.a{display:none}@media print{.a{display:block}}</style><p class=a>secret",
    "important rule": "<style>.a{display:none!important}</style><p class=a style=display:block>secret",
    "more specific rule": "<style>p.a{display:none}.a{display:block}</style><p class=a>secret",
    "Word's style in a comment": "<style><!-- p.Note {display:none; mso-hide:all} --></style><p class=Note>secret",
    "transparent": "<p style=opacity:0>secret",
    "no size": "<p style=font-size:0><b>secret</b>",
    "white on white": "<p style='color:#FFF'>secret",
    "white font tag": "<font color=white>secret</font>",
    "black on black": "<p><span style='background:rgb(0,0,0);color:black'>secret</span>",
    "colour of its cell": "<table><tr><td bgcolor=003366><font color=#003366>secret</font></table>",
    "off screen": "<p style='position:absolute;left:-9999px'>secret",
    "no height": "<div style='max-height:0;overflow:hidden'>secret</div>",
    "inside code": "<pre>a<span hidden>secret</span></pre>",
    "inside a power": "<p>10<sup>2<span hidden>secret</span></sup>",
    "inside struck text": "<s>a<span hidden>secret</span></s>",
    "a table's row": "<table><tr><th>a<th>b<tr hidden><td>secret<td>1<tr><td>2<td>3</table>",
    "a picture's words": "<img hidden alt=secret>",
    "framework class": "<link rel=stylesheet href=a.css><p class=d-none>secret",
    "after an ordinary button": "<button>Buy</button><p hidden>secret",
    "opened only by a hidden button": "<button hidden aria-controls=n>.</button><hr><p id=n hidden>secret",
    "class, with a layout for phones": f"<style>.a{{display:none}}{ON_PHONES}</style><p class=a>secret",
    "inline, with a layout for phones": f"<style>{ON_PHONES}</style><p style=display:none>secret",
    "attribute, with a layout for phones": f"<style>{ON_PHONES}</style><p hidden>secret",
    "with an effect under the mouse": "<style>.a{display:none}.a:hover{opacity:.8}</style><p class=a>secret",
    "moved off the screen": "<p style='transform:translateX(-9999px)'>secret",
    "letters filled with no colour": "<p style='-webkit-text-fill-color:transparent'>secret",
    "a variable": "<style>:root{--mode:none} .a{display:var(--mode)}</style><p class=a>secret",
    "a variable of a variable": "<div style='--w:#fff;--c:var(--w)'><p style='color:var(--c)'>secret</p></div>",
    "a variable's fallback": "<p style='display:var(--absent, none)'>secret",
    "short form of the font": "<p style='font:0/0 a'>secret",
    "colour without commas": "<p style='color:rgb(255 255 255)'>secret",
    "nearly transparent": "<p style=opacity:.01>secret",
    "variables inside a colour": "<style>:root{--w:255 255 255}</style><p style='color:rgb(var(--w))'>secret",
    "a variable inside a move": "<p style='--x:-9999px;transform:translateX(var(--x))'>secret",
    "a negative length by calc": "<p style='position:absolute;left:calc(-1 * 9999px)'>secret",
    "moved up after a turn": "<p style='transform:rotate(1deg) translate(0, -9999px)'>secret",
    "moved by the translate property": "<style>.a{translate:-200vw 0}</style><p class=a>secret",
    "moved by a matrix": "<p style='transform:matrix(1,0,0,1,-9999,0)'>secret",
    "moved far to the right": "<p style='position:absolute;left:9999px'>secret",
    "moved by the short form of the margin": "<style>.a{margin:-9999px 0 0}</style><p class=a>secret",
    "scaled to nothing": "<style>.a{scale:0}</style><p class=a>secret",
    "flattened after a move": "<p style='transform:translateX(1px) scaleY(0)'>secret",
    "transparent by a filter": "<style>.a{filter:opacity(0%)}</style><p class=a>secret",
    "colour with no opacity": "<p style='color:#00000000'>secret",
    "colour with a slash": "<p style='color:rgb(0 0 0 / 0%)'>secret",
    "white by its lightness": "<p style='color:hsl(0deg 0% 100%)'>secret",
    "a background with its defaults": "<p style='color:#000;background:#000 none repeat scroll 0% 0%'>secret",
    "no room to scroll": "<p style=height:0;overflow:auto>secret",
    "no height, clipped across": "<p style=height:0;overflow-x:hidden>secret",
    "no height, contained": "<p style=height:0;contain:paint>secret",
    "indented out of its box": "<p style=text-indent:100%;white-space:nowrap;overflow:hidden>secret",
    "clipped from one side": "<p style='-webkit-clip-path:inset(0 100% 0 0)'>secret",
    "clipped to a line": "<p style='position:absolute;clip:rect(0,0,auto,0)'>secret",
    "turned on its edge": "<p style='transform:rotateX(90deg)'>secret",
    "zoomed to nothing": "<p style=zoom:1%>secret",
    "transparent, with another transition": "<p style='opacity:0;transition:color 1s'>secret",
    "a value that browsers ignore": "<p style=display:none;display:nothing>secret",
    "a link in its paragraph's colour": "<p style=color:#fff><a href=a style=color:inherit>secret</a>",
    "an anchor is no link": "<p style=color:#fff><a name=a>secret</a>",
    "a popover without a button": "<p popover>secret",
    "transparent in a drawing": "<svg><text opacity=0>secret</text></svg>",
    "above a weightless rule": "<style>p{display:none}:where(.a){display:block}</style><p class=a>secret",
    "above a layer": "<style>p{display:none}@layer a{.a{display:block}}</style><p class=a>secret",
    "another property is important": "<style>p{display:none!important}</style>"
    "<p style=display:block;color:red!important>secret",
    "blurred": "<p style='filter:blur(6px)'>secret",
    "just above the page": "<p style=position:absolute;top:-200px>secret",
    "just left of the page": "<p style=position:absolute;left:-100%>secret",
    "ends where the page starts": "<p style=position:fixed;right:100%>secret",
}
SHOWN = {
    "centred by its margin": "<p style=position:absolute;left:-400px;margin-left:50%>answer",
    "beside the body": "<body style='position:relative;margin:0 30%'><p style=position:absolute;left:-99px>answer",
    "above its own box": "<div style=position:relative;margin:300px><p style=position:absolute;top:-200px>answer</div>",
    "partly above the page": "<div style=position:absolute;top:-20px>a<br>b<br>answer</div>",
    "comes down for the keyboard": "<style>a{position:absolute;top:-60px}a:focus{top:0}</style><a href=a>answer</a>",
    "blurred until the mouse comes": "<style>p{filter:blur(6px)}p:hover{filter:none}</style><p>answer",
    "a cell that shortens its text": "<table><td style=max-width:0;overflow:hidden>answer</table>",
    "an outline": "<p style='color:transparent;-webkit-text-stroke:1px black'>answer",
    "a shadow": "<p style='color:transparent;text-shadow:0 0 0 black'>answer",
    "inverted": "<p style='color:#fff;filter:invert(1)'>answer",
    "a dark scheme": "<style>:root{color-scheme:dark}</style><p style=color:#fff>answer",
    "a style overrules the attribute": "<p hidden style=display:block>answer",
    "hidden in old browsers": "<style>@supports not (display:grid){p{display:none}}</style><p>answer",
    "hidden on other devices": "<style>@media speech, not screen{p{display:none}}</style><p>answer",
    "a popover with a button": "<button popovertarget=a>Q</button><hr><p id=a popover>answer",
    "half clipped": "<p style='clip-path:inset(0 50% 0 0)'>answer",
    "fades in": "<p style='opacity:0;transition:1s'>answer",
    "details": "<details><summary>Q</summary>answer</details>",
    "aria-controls": "<button aria-controls=n>Q</button><hr><p id=n hidden>answer",
    "link": "<style>.c:not(.show){display:none}</style><a data-toggle=collapse href=#n>Q</a><p id=n class=c>answer",
    "after its button": "<button class=accordion>Q</button><div style=display:none>answer</div>",
    "onclick": "<span onclick=\"flip('n')\">Q</span><hr><p id=n style=display:none>answer",
    "tick box": "<style>.a{display:none}input:checked+.a{display:block}</style><input type=checkbox><p class=a>answer",
    "open class": "<style>.q p{max-height:0;overflow:hidden}.q.open p{max-height:9em}</style><div class=q><p>answer",
    "hidden only in print": "<style>@media print{p{display:none}}</style><p>answer",
    "hidden only on phones": "<style>@media (max-width:600px){p{display:none}}</style><p>answer",
    "shown again by a later rule": "<style>.a{display:none}.a{display:block}</style><p class=a>answer",
    "white on blue": "<div style=background-color:navy><p style=color:white>answer</div>",
    "white on a picture": "<div style='background:url(a.png)'><p style=color:white>answer</div>",
    "white on an unknown sheet": "<link rel=stylesheet href=a.css><p style=color:white>answer",
    "size set again inside": "<div style=font-size:0><p style=font-size:14px>answer</div>",
    "visible inside invisible": "<div style=visibility:hidden><p style=visibility:visible>answer</div>",
    "shown only on phones": f"<style>p{{display:none}}{ON_PHONES}</style><p>answer",
    "shown on phones in a message": "<style>@media (max-width:9em){.a{display:block!important}}</style>"
    "<p class=a style=display:none>answer",
    "size set again by a font tag": "<div style=font-size:0><font size=1>answer</font></div>",
    "white over a picture beside it": "<div><img src=a.jpg style=position:absolute><p style=color:white>answer</div>",
    "white over a drawn backdrop": "<style>.a::before{content:'';background:navy}</style>"
    "<div class=a><p style=color:white>answer</div>",
    "side panel": "<style>.a{width:0;overflow:hidden}.a.open{width:20em}</style><p class=a>answer",
    "closed by a tick box": "<style>.a{width:0;overflow:hidden}@media (max-width:9em){.a{width:9em}"
    "input:checked~.a{width:0}}</style><input type=checkbox checked><p class=a>answer",
    "slides in": "<style>.a{position:fixed;left:-999em}.a:target{left:0}</style><p class=a>answer",
    "beside a search box that a script shows": "<div role=search style=display:none><h3>Search</h3></div><p>answer",
    "centred by a move": "<p style='position:absolute;left:50%;transform:translate(-50%,-50%)'>answer",
    "far down the page": "<p style='position:absolute;top:9999px'>answer",
    "mirrored": "<p style='transform:scaleX(-1)'>answer",
    "variables in a circle": "<p style='--a:var(--b) var(--b);--b:var(--a) var(--a);color:var(--a)'>answer",
    "a colour that we cannot convert": "<p style='color:oklch(0.2 0 0)'>answer",
    "until the script runs": "<style>body{display:none}</style><p>answer",
}


@pytest.mark.parametrize("markup", HIDDEN.values(), ids=HIDDEN)
def test_hidden_text_is_left_out_with_a_note(read, markup):
    page = read("a.html", f"<h1>Guide</h1><p>Open words.</p>{markup}")
    assert "secret" not in text_of(page) + str(page.notes)
    assert page.has_omissions
    assert "(after heading 1)" in page.notes[-1]


@pytest.mark.parametrize("markup", SHOWN.values(), ids=SHOWN)
def test_text_that_a_reader_can_see_or_open_stays(read, markup):
    page = read("a.html", markup)
    assert "answer" in text_of(page)
    assert not page.has_omissions


def test_a_collection_can_index_hidden_text(tmp_path):
    path = tmp_path / "a.html"
    path.write_text("<p hidden>secret")
    assert text_of(readers.read(path, path.name, hidden="index")) == "secret"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("1011<sub>2</sub> and 2<sup><i>n</i></sup>", "1011₂ and 2^(n)"),
        ("<style>.c3{vertical-align:super}</style>10<span class=c3>5</span>", "10⁵"),
        ("$85<font style='position:relative;top:-3.5pt'>2</font>", "$85²"),
        ("<style>.old{text-decoration:line-through}</style><p class=old>Pay <b>30</b>", "[struck out: Pay 30]"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>4</mn></mfrac></math>", "2 1/4"),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac>", "(a+1)/(√(2))"),
        ("<a href='https://example.org/a'>the <b>form</b></a>", "the form (https://example.org/a)"),
        ("<a href='#top'>back</a>", "back"),
        ("<ul class=to-do-list><li><div class='checkbox checkbox-on'></div><span>Call</span></ul>", "- ☒ Call"),
        ("<ul><li role=checkbox aria-checked=false><p>Call</ul>", "- ☐ Call"),
        ("<pre><span class=ln>1</span>a\n<span style=user-select:none>2</span>b</pre>", "a\nb"),
        ("<table><tr><td class=linenos><pre>1\n2</pre><td class=code><pre>a\nb</pre></table>", "a\nb"),
    ],
)
def test_formatting_that_carries_meaning_is_written_out(read, markup, text):
    assert text_of(read("a.html", markup)) == text


@pytest.mark.parametrize(
    "unit",
    [
        *("<dl><dd>", "<span>", "<b>", "<x-y>", "<ul><li>", "<table><tr><td>", "<div/>", "<svg>", "<fieldset>"),
        *("<div></section>", "<div></p>", "<span><div></span>", "<div><!--</div>-->", '<div title="></div>">'),
        *("<div><script></div></script>", "<div><object></div>", "<form><div></form>", "<b><div></b>"),
    ],
)
def test_deep_nesting_is_refused_before_it_is_parsed(unit):
    with pytest.raises(Hold, match="too-deep"):
        check_depth(unit * 1500)


def test_formatting_that_every_paragraph_would_open_again_is_refused():
    with pytest.raises(Hold, match="too-deep"):
        check_depth("".join(f"<p><font size={size}>a" for size in range(600)))


@pytest.mark.parametrize(
    "page",
    [
        "<p>a" * 3000,
        "<ul>" + "<li><p>a" * 3000,
        "<dl>" + "<dt>a<dd>b" * 3000,
        "<table>" + "<tr><td><font>a<td><div>b" * 3000,
        "<b><p>a</b></p>" * 3000,
        "<svg>" + "<path/>" * 3000,
        "<a name=a>b<br>" * 3000,
        "<h2>a</h3>" * 3000,
    ],
    ids=lambda page: page[:20],
)
def test_a_long_page_that_leaves_tags_open_is_read(read, page):
    assert read("a.html", f"<p>Start</p>{page}").blocks
