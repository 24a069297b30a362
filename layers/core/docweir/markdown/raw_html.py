"""Read the HTML that people write inside Markdown.

The Markdown parser hands over HTML in fragments: a start tag may stand in one block and its end tag in another. So
`RawHtml` keeps the open elements from fragment to fragment, and all of the document's text passes through it.
"""

import html
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from docweir.markdown import css, hiding, mathml
from docweir.markdown.css import Style
from docweir.markdown.ink import Ink
from docweir.markdown.style_sheet import StyleSheet, marks_of
from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.model.marks import TICKED, UNTICKED, linked, lowered, raised, struck, tidy

MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*+>(.*?)(?:</\1\s*>|\Z)"
    r"""|<(/?)([a-zA-Z][\w-]*+)((?:\s(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)?)/?>""",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([\w:-]++)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S+)))?""")
_EMPTY_LINES = re.compile(r"\n(?:[ \t]*+\n)++")
_END_TAG = re.compile(r"</([a-zA-Z][\w-]*+)\s*+>")

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BREAKING = {"p", "div", "li", "ul", "ol", "details", "summary", "pre", "dl", "dt", "dd", "section", "blockquote"}
_BREAKING |= {"article", "aside", "header", "footer", "figure", "figcaption", "center", "tr", *_HEADINGS}
_VOID = {"br", "hr", "img", "input", "col", "wbr"}
_TABLE_PARTS = {"caption", "colgroup", "thead", "tbody", "tfoot", "tr", "td", "th"}
_KNOWN = {"a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "mark", "picture", "s"}
_KNOWN |= {"samp", "small", "span", "strike", "strong", "sub", "sup", "table", "template", "tt", "u", "var"}
_KNOWN |= _BREAKING | _VOID | _TABLE_PARTS | mathml.ELEMENTS
# The open elements that a start tag closes.
_IMPLIED_ENDS = {"td": ("td", "th"), "th": ("td", "th"), "tr": ("td", "th", "tr"), "li": ("li",), "p": ("p",)}
_IMPLIED_ENDS |= {"tbody": ("td", "th", "tr", "thead")}
_OUTLAST_PARAGRAPH = (_BREAKING - {"p"}) | _TABLE_PARTS | {"table", "template"}
_STYLING_ATTRIBUTES = {"style", "color", "bgcolor"}
_USUAL_INK = Ink()
_MOST_OPEN = 100  # a deeper element takes the place of its parent
_MOST_MARKS = 3  # inside one another, as in a power of a power
_WIDEST_SPAN = 50

_Cell = tuple[str, int, int]  # the text, and the rows and columns that it covers


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    style: Style
    ink: Ink
    is_hidden: bool
    start: int  # where its text begins in `words`
    variables: Style  # of CSS
    is_breaking: bool = False  # whether it stands on lines of its own
    marks: list[Callable[[str], str]] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)  # the texts of a formula's children

    @cached_property
    def selector_marks(self) -> frozenset[str]:
        return marks_of(self.tag, self.attributes)


@dataclass
class _Table:
    caption: str = ""
    rows: list[list[_Cell]] = field(default_factory=list)
    header_rows: int = 0


class RawHtml:
    """Collects the visible text of the current block in `words`, and tracks which HTML elements are open.

    It calls `add_block` for a table or a heading that is written in HTML.
    """

    def __init__(self, source: str, add_block: Callable[[Block | None], None]) -> None:
        self.words: list[str] = []
        self.is_hiding = False
        self.line: Callable[[], int] = lambda: 0
        self._add_block = add_block
        self.open_elements: list[_Element] = []
        self.table: _Table | None = None
        self._ends_left = Counter(map(str.lower, _END_TAG.findall(source)) if "<" in source else ())
        self._has_marks = False  # whether any text so far is crossed out, raised, lowered or linked
        self._breaking_tags: set[str] = set()  # of the elements that end a line in the current block
        self._sheet = StyleSheet()

    def learn_styles(self, markup: str) -> None:
        """Store the CSS rules of each <style> element in the markup, for the elements that are read later."""
        for found in MARKUP.finditer(markup):
            if (found[1] or "").lower() == "style":
                self._sheet.add(found[2])

    def keeps(self, text: str) -> bool:
        """Return whether to keep text at the current place. Text in a hidden element is reported as hidden text."""
        if not self.is_hiding:
            return True
        return bool(text.strip()) and not hidden.leave_out("hidden element", f"line {self.line()}")

    def add_text(self, text: str) -> None:
        if self.keeps(text):
            self.words.append(text)

    def add_markup(self, markup: str, is_block: bool) -> None:
        position = 0
        for found in MARKUP.finditer(markup):
            self._add_html_text(markup[position : found.start()])
            position = found.end()
            tag = (found[4] or "").lower()
            if tag and found[3]:
                self._end_tag(tag, found[0])
            elif tag:
                self._start_tag(tag, _attributes(found[5]), found[0], is_block)
            elif found[0].startswith("<!--"):
                hidden.mark_comment(found[0])
        self._add_html_text(markup[position:])

    def start_mark(self, name: str, mark: Callable[[str], str]) -> None:
        """Open one of Markdown's own spans, such as a link, until `close(name)`. `mark` rewrites the span's text."""
        self._add_mark(self._push(name, {}, {}), mark)

    def close(self, tag: str) -> bool:
        """Close the innermost open element of this name, with all that is open inside it.

        Return False if there is none.
        """
        if tag not in [element.tag for element in self.open_elements]:
            return False
        while self._pop().tag != tag:
            pass
        return True

    def close_unended(self) -> None:
        """Close a <p> or a <span> that has no end tag. As in a browser, it ends with its paragraph."""
        while (
            self.open_elements
            and self.open_elements[-1].tag not in _OUTLAST_PARAGRAPH
            and self._ends_left[self.open_elements[-1].tag] <= 0
        ):
            self._pop()

    def close_all(self) -> None:
        while self.open_elements:
            self._pop()

    def take_text(self) -> str:
        """Return and clear the text that was collected for the current block. Open elements go on in the next block."""
        for element in reversed(self.open_elements):
            self._apply_marks(element)
            element.start = 0
        text = "".join(self.words).strip()
        self.words.clear()
        if self._breaking_tags:  # elements that follow each other each end a line
            text = text if "pre" in self._breaking_tags else _EMPTY_LINES.sub("\n", text)
            self._breaking_tags = {element.tag for element in self.open_elements if element.is_breaking}
        return tidy(text) if self._has_marks and "[struck out: " in text else text

    def _add_html_text(self, text: str) -> None:
        if self.open_elements and self.open_elements[-1].tag in mathml.ELEMENTS:
            text = text.strip()
        if text:
            self.add_text(html.unescape(text))

    def _start_tag(self, tag: str, attributes: dict[str, str], source: str, is_block: bool) -> None:
        style, variables = self._style(tag, attributes)
        parent_style = self.open_elements[-1].style if self.open_elements else {}
        is_hidden = hiding.can_hide(style) and hiding.hides_element(hiding.in_effect(style, tag, parent_style), tag)
        is_hidden = is_hidden or attributes.get("hidden", "until-found") != "until-found"
        is_hidden = is_hidden or (tag == "dialog" and "open" not in attributes and self._ends_left[tag] > 0)
        has_effect = is_hidden or (bool(style) and not _USUAL_INK.styled(style).can_be_seen)
        if not self._is_element(tag, attributes, is_block) and not (has_effect and self._ends_left[tag]):
            self.add_text(source)  # a placeholder, as in feature/<summary>
            return
        while self.open_elements and self.open_elements[-1].tag in _IMPLIED_ENDS.get(tag, ()):
            self._pop()
        if tag in _VOID:
            if not is_hidden:
                self.add_text(_void_text(tag, attributes))
            return
        is_breaking = tag in _BREAKING or style.get("display") == "block"
        if tag == "table" and not self.table and not self.is_hiding and not is_hidden:
            self._add_block(None)
            self.table = _Table()
        elif tag in _HEADINGS and not self.table:
            self._add_block(None)
        elif is_breaking:
            self.add_text("\n")
        element = self._push(tag, attributes, style, is_hidden or tag == "template")
        element.is_breaking = is_breaking
        if is_breaking:
            self._breaking_tags.add(tag)
        element.variables = variables
        for mark in _marks(tag, attributes, style):
            self._add_mark(element, mark)
        if tag == "tr" and self.table and self._table_depth() == 1 and not element.is_hidden:
            self.table.rows.append([])
        if source.endswith("/>"):
            self._pop()

    def _is_element(self, tag: str, attributes: dict[str, str], is_block: bool) -> bool:
        """Return whether a tag is real HTML, and not a placeholder in prose that has the name of an element.

        A real element usually has an end tag or attribute values.
        """
        if tag not in _KNOWN:
            return False
        if tag in ("br", "hr", "wbr") or any(attributes.values()) or (tag in _TABLE_PARTS and self.table):
            return True
        if tag == "summary":
            return any(element.tag == "details" for element in self.open_elements)
        is_list_item = tag == "li" and any(element.tag in ("ul", "ol") for element in self.open_elements)
        if is_list_item or (is_block and (tag in ("p", "dt", "dd") or "hidden" in attributes)):
            return True
        return self._ends_left[tag] > sum(element.tag == tag for element in self.open_elements)

    def _end_tag(self, tag: str, source: str) -> None:
        self._ends_left[tag] -= 1
        if not self.close(tag) and tag not in _KNOWN:
            self.add_text(source)

    def _style(self, tag: str, attributes: dict[str, str]) -> tuple[Style, Style]:
        """Return the style of an element that starts here, and the CSS variables that apply inside it."""
        variables = self.open_elements[-1].variables if self.open_elements else self._sheet.root_variables
        if not self._sheet.selectors and _STYLING_ATTRIBUTES.isdisjoint(attributes):
            return {}, variables
        style = {"color": attributes["color"].lower()} if tag == "font" and "color" in attributes else {}
        if "bgcolor" in attributes:
            style["background-color"] = attributes["bgcolor"].lower()
        inline = css.inline_style(attributes.get("style", ""))
        if self._sheet.selectors:
            path = [element.selector_marks for element in self.open_elements]
            style.update(self._sheet.style([*path, marks_of(tag, attributes)], inline))
        else:
            style.update(inline)
        return css.with_variables(style, variables)

    def _push(self, tag: str, attributes: dict[str, str], style: Style, is_hidden: bool = False) -> _Element:
        if len(self.open_elements) >= _MOST_OPEN and not self.open_elements[-1].is_hidden:
            self._pop()
        outer = self.open_elements[-1] if self.open_elements else None
        ink = outer.ink if outer else _USUAL_INK
        is_hidden = is_hidden or bool(outer and outer.is_hidden)
        is_hidden = is_hidden and hidden.current_choice() == "omit"
        variables = outer.variables if outer else self._sheet.root_variables
        ink = ink.styled(style) if style else ink
        element = _Element(tag, attributes, style, ink, is_hidden, len(self.words), variables)
        if len(self.open_elements) < 2 * _MOST_OPEN:
            self.open_elements.append(element)
        self.is_hiding = is_hidden or not element.ink.can_be_seen
        return element

    def _pop(self) -> _Element:
        element = self.open_elements.pop()
        outer = self.open_elements[-1] if self.open_elements else None
        self.is_hiding = bool(outer and (outer.is_hidden or not outer.ink.can_be_seen))
        if element.is_hidden:
            return element
        self._apply_marks(element)
        tag = element.tag
        if tag in mathml.ELEMENTS:
            own_text = self._cut(element)
            self.words.append(mathml.written(tag, element.parts or [own_text]))
            if outer:
                outer.parts.append(self.words[-1])
        elif self.table and (tag in _TABLE_PARTS or tag == "table"):
            self._end_table_part(self.table, element)
        elif tag in _HEADINGS and not self.table:
            self._add_block(Block("heading", " ".join(self._cut(element).split()), _HEADINGS[tag]))
        elif element.is_breaking:
            self.add_text("\n")
        return element

    def _add_mark(self, element: _Element, mark: Callable[[str], str]) -> None:
        self._has_marks = True
        in_force: list[Callable[[str], str]] = []
        for outer in self.open_elements:
            in_force += outer.marks
        if len(in_force) < _MOST_MARKS and not (mark is struck and struck in in_force):
            element.marks.append(mark)

    def _apply_marks(self, element: _Element) -> None:
        for mark in element.marks:
            self.words[element.start :] = [mark("".join(self.words[element.start :]))]

    def _cut(self, element: _Element) -> str:
        text = "".join(self.words[element.start :])
        del self.words[element.start :]
        return text

    def _table_depth(self) -> int:
        return sum(element.tag == "table" for element in self.open_elements)

    def _end_table_part(self, table: _Table, element: _Element) -> None:
        depth = self._table_depth()
        if element.tag == "table" and depth == 0:
            self.table = None
            self._add_block(Block("table", table.caption, rows=_grid(table.rows), header_rows=table.header_rows))
        elif depth > 1 or element.tag == "table":  # a table inside a cell reads as lines
            self.words.append(", " if element.tag in ("td", "th") else "\n")
        elif element.tag == "caption":
            table.caption = " ".join(self._cut(element).split())
        elif element.tag in ("td", "th"):
            if not table.rows:
                table.rows.append([])
            text = tidy(re.sub(r"\s*\n\s*", "\n", self._cut(element)))
            if any(struck in outer.marks for outer in self.open_elements):
                text = struck(text)
            table.rows[-1].append((text, _span(element, "rowspan"), _span(element, "colspan")))
            is_header = element.tag == "th" or any(outer.tag == "thead" for outer in self.open_elements)
            if len(table.rows) == 1 or (
                is_header and len(table.rows[-1]) > 1 and table.header_rows == len(table.rows) - 1
            ):
                table.header_rows = len(table.rows)  # as in Markdown's own tables, the first row names the columns


def _attributes(source: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for name, *values in _ATTRIBUTE.findall(source):  # only one of the three ways to quote a value matches
        attributes.setdefault(name.lower(), html.unescape("".join(values)))
    return attributes


def _void_text(tag: str, attributes: dict[str, str]) -> str:
    if tag == "input" and attributes.get("type") in ("checkbox", "radio"):
        return TICKED if "checked" in attributes else UNTICKED
    return "\n" if tag in ("br", "hr") else ""


def _marks(tag: str, attributes: dict[str, str], style: Style) -> list[Callable[[str], str]]:
    marks: list[Callable[[str], str]] = []
    shift = tag if tag in ("sup", "sub") else ""
    if style and tag in ("span", "font", "small"):
        shift = css.shift(style)
    if shift:
        marks.append(raised if shift == "sup" else lowered)
    if tag in ("s", "strike", "del") or css.is_struck(style):
        marks.append(struck)
    if tag == "a" and "href" in attributes:
        marks.append(lambda text: linked(text, attributes["href"]))
    return marks


def _span(cell: _Element, name: str) -> int:
    digits = re.fullmatch(r"[0-9]{1,9}", cell.attributes.get(name, "").strip())
    return min(max(int(digits[0]), 1), _WIDEST_SPAN) if digits else 1


def _grid(rows: list[list[_Cell]]) -> list[list[str]]:
    """Repeat each merged cell in the places that it covers, and give all rows the same length."""
    places: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for text, height, width in row:
            while left in places[top]:
                left += 1
            for covered in places[top : top + height]:
                covered.update(dict.fromkeys(range(left, left + width), text))
            left += width
    return [_without_gaps(row) for row in places if row]


def _without_gaps(row: dict[int, str]) -> list[str]:
    return [row.get(column, "") for column in range(max(row) + 1)]
