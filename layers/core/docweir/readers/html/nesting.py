"""Refuse deeply nested HTML before it is parsed, because the parser's time grows with the square of the depth.

This follows HTML's rules for closing elements only roughly, so it refuses only pages far past the limit. The reader
checks the exact depth later.
"""

import re
from collections import defaultdict

from docweir.readers.limits import MAX_NESTING, too_deep

_HOPELESS = 5 * MAX_NESTING
# A tag inside a comment, a script or an attribute's value is no tag.
_TAG = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(?:[!?]|/(?![a-z]))[^>]*+"
    # Most elements are like <b>this</b>. They leave the depth as it was, so they are passed over whole.
    r"""|<(?P<leaf>span|b|i|em|strong|sup|sub|code)(?: (?:[^<>"']++|(?<==)"[^"<>]*+")*+)?>[^<]*+</(?P=leaf)>"""
    r"""|<(/?)([a-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+""",
    re.DOTALL,
)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_RAW_TEXT = {"script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes"}
_VOID = {"area", "base", "basefont", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "param"}
_VOID |= {"source", "track", "wbr", "html", "head", "body"}  # the last three are opened once, however often they occur
_FORMATTING = {"a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_TABLE_PARTS = {"caption", "tbody", "td", "tfoot", "th", "thead", "tr"}
_SCOPES = {"applet", "caption", "marquee", "object", "table", "td", "template", "th", "foreignobject", "desc"}
_SCOPES |= {"select", "mi", "mo", "mn", "ms", "mtext", "annotation-xml"}
_BLOCKS = {"address", "article", "aside", "blockquote", "button", "center", "dd", "details", "dialog", "dir", "div"}
_BLOCKS |= {"dl", "dt", "fieldset", "figcaption", "figure", "footer", "h1", "header"}
_BLOCKS |= {"hgroup", "li", "listing", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "ul"}
_SPECIAL = _BLOCKS | _SCOPES | _TABLE_PARTS | {"form", "noscript"}
# An end tag is ignored if one of these kinds of element was opened after the element that it names.
_BARRIERS = {
    "special": _SPECIAL,
    "scope": _SCOPES,
    "button": _SCOPES | {"button"},
    "list": _SCOPES | {"ol", "ul"},
    "item": _SPECIAL - {"address", "div", "p"},
    "table": {"table", "template"},
}
# The elements that a start tag closes, and the barrier at which it stops.
_IMPLIED_ENDS = {
    "li": (("li",), "item"),
    "dd": (("dd", "dt"), "item"),
    "dt": (("dd", "dt"), "item"),
    "td": (("td", "th"), "table"),
    "th": (("td", "th"), "table"),
    "tr": (("tr", "td", "th"), "table"),
    "tbody": (("tbody", "thead"), "table"),
    "option": (("option",), "special"),
    "optgroup": (("optgroup",), "special"),
    "a": (("a",), "special"),
}


def check_depth(html: str) -> None:
    if html.count("<") <= _HOPELESS:
        return
    html = html.lower()
    has_drawings = "<svg" in html or "<math" in html
    elements = _OpenElements()
    tag = _TAG.search(html)
    while tag:
        position = tag.end()
        _, is_end, name = tag.groups()
        name = "h1" if name in _HEADINGS else name  # the end tag of one level closes any other
        is_drawing = has_drawings and (elements.is_open("svg") or elements.is_open("math"))
        if not name or name in _VOID:
            pass
        elif is_end:
            elements.end(name)
        elif name in _RAW_TEXT and not is_drawing:
            position = html.find(f"</{name}", position)
        elif not (is_drawing and tag[0].endswith("/") and name not in _SPECIAL and name not in _FORMATTING):
            elements.start(name, tag[0])
        tag = _TAG.search(html, position) if position >= 0 else None


class _OpenElements:
    """The stack of open elements, with an index by name so that no step has to search it.

    The index also has the elements that stop a browser's search for an element to close, such as a table.
    """

    def __init__(self) -> None:
        self._stack: list[str] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        self._sources: list[str] = []  # the start tag of each element on the stack
        # Formatting that was closed without its end tag, by name. A browser opens all of it again in each paragraph.
        self._reopened: dict[str, set[str]] = defaultdict(set)
        self._lists_by_name: dict[str, list[list[int]]] = {}

    def is_open(self, name: str) -> bool:
        return bool(self._places[name])

    def start(self, name: str, source: str = "") -> None:
        if name in _IMPLIED_ENDS:
            names, barrier = _IMPLIED_ENDS[name]
            for other in names:
                self._close(other, barrier)
        if name in _BLOCKS:
            self._close("p", "button")
        for places in self._lists_of(name):
            places.append(len(self._stack))
        self._stack.append(name)
        self._sources.append(source)
        if len(self._stack) > _HOPELESS:
            raise too_deep()

    def end(self, name: str) -> None:
        if name in _TABLE_PARTS or name == "table":
            self._close(name, "table")
        elif name == "form":  # it closes nothing else
            if self._stack[-1:] == ["form"]:
                self._close(name, "special")
        elif name in _SPECIAL:
            self._close(name, {"p": "button", "li": "list"}.get(name, "scope"))
        elif self._reopened.get(name) and not self.is_open(name):
            self._reopened[name].pop()
        elif not self._close(name, "special") and name in _FORMATTING:
            self._lift_out(name)

    def _close(self, name: str, barrier: str) -> bool:
        places, barriers = self._places[name], self._places[f"<{barrier}>"]
        if not places or (barriers and barriers[-1] > places[-1]):
            return False
        if name in _SCOPES or name in _TABLE_PARTS:
            self._reopened.clear()
        elif len(self._stack) > places[-1] + 1:
            self._remember_formatting(places[-1] + 1)
        self._pop_to(places[-1])
        return True

    def _remember_formatting(self, start: int) -> None:
        for name, source in zip(self._stack[start:], self._sources[start:], strict=True):
            if name in _FORMATTING and name != "a":
                self._reopened[name].add(source)
        if sum(map(len, self._reopened.values())) > MAX_NESTING:
            raise too_deep()

    def _lift_out(self, name: str) -> None:
        """Close <b> in "<b><p>text</b>", and leave the paragraph open. Browsers do this over eight levels at most."""
        places, scopes = self._places[name], self._places["<scope>"]
        if not places or len(self._stack) - places[-1] > 8 or (scopes and scopes[-1] > places[-1]):
            return
        inside = self._stack[places[-1] + 1 :]
        self._pop_to(places[-1])
        for other in inside:
            self.start(other)

    def _pop_to(self, size: int) -> None:
        del self._sources[size:]
        while len(self._stack) > size:
            for places in self._lists_of(self._stack.pop()):
                places.pop()

    def _lists_of(self, name: str) -> list[list[int]]:
        if name not in self._lists_by_name:
            barriers = [self._places[f"<{barrier}>"] for barrier, names in _BARRIERS.items() if name in names]
            self._lists_by_name[name] = [self._places[name], *barriers]
        return self._lists_by_name[name]
