"""Turn anybody's Markdown into blocks. Inline markup is dropped and its text is kept."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any

import pyromark

from docweir.markdown.raw_html import RawHtml
from docweir.markdown.site_comments import without_site_comments
from docweir.model.blocks import Block
from docweir.model.marks import TICKED, UNTICKED, leads_outside, linked, struck

_Events = Iterator[tuple[Any, Any]]

_INLINE_OPTIONS = pyromark.Options.ENABLE_STRIKETHROUGH
_OPTIONS = _INLINE_OPTIONS | pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_TASKLISTS
_END_OF_PARAGRAPH = {"End": "Paragraph"}
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n(?=[\w\"'#-][^\n]*[:=])(.{0,20000}?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S
)
_DELIMITER_ROW = re.compile(rb"\n[ \t>]*+(?=[^\n|]*+\|)\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||(?=\n)|\Z))++[ \t]*+(?=\n|\Z)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_INLINE_MARKUP = re.compile(r"[\\`*_\[<&~]")
# At the start of a line, each of these begins a block of HTML that runs to its end mark, or to the end of the file.
_ENDLESS_TAG = re.compile(r"<(?i:(!--|\?|!\[CDATA\[|(?:script|style|pre|textarea)\b))")
_ENDLESS_START = re.compile(rf"^([ >]*+){_ENDLESS_TAG.pattern}", re.M)
_END_MARKS = {"!--": "-->", "?": "?>", "![cdata[": "]]>"}
_FENCE = re.compile(r"^[ >]*+(`{3,}+|~{3,}+).*+\n(?s:.*?)(?:^[ >]*+\1|\Z)", re.M)
_MOST_PADDING = 16  # cells of a table for each cell that was written


def parse(text: str) -> list[Block]:
    """Return the blocks of a Markdown text."""
    text = text.replace("\ufeff", "")
    # A search for one character is many times quicker than a search for two.
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\xa0" in text:
        text = text.replace("#\xa0", "# ")  # a heading that was pasted from a web page
    if "{" in text:
        text = without_site_comments(text)
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        return _Reader(_escape_unclosed(text)).read()
    rest = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]  # notes give the file's own line numbers
    return [Block("code", front_matter[2], language="front-matter"), *_Reader(_escape_unclosed(rest)).read()]


def _escape_unclosed(text: str) -> str:
    """Escape a comment or a <style> that is never closed, so that it cannot hide the rest of the file."""
    if "<" not in text or not _ENDLESS_TAG.search(text):  # this is much quicker than a search for the starts of lines
        return text
    outside_code = _FENCE.sub(lambda fence: " " * len(fence[0]), text)
    last_ends: dict[str, int] = {}

    def escaped(start: re.Match[str]) -> str:
        name = start[2].lower()
        if name not in last_ends:
            end_mark = re.escape(_END_MARKS.get(name, f"</{name}"))
            last_ends[name] = max((end.start() for end in re.finditer(end_mark, outside_code, re.I)), default=-1)
        is_in_code = outside_code[start.end() - 1] == " "
        return start[0] if is_in_code or last_ends[name] > start.start() else f"{start[1]}\\<{start[2]}"

    return _ENDLESS_START.sub(escaped, text)


def _all_html(text: str) -> str:
    """Return all the HTML in a Markdown text, joined. HTML that is shown as code is left out."""
    fragments: list[Any] = []
    for event in pyromark.events(text):
        if isinstance(event, dict):
            fragments.append(event.get("Html") or event.get("InlineHtml") or "")
    return "".join(fragments)


def _events(text: str) -> _Events:
    """Return the parser's events, each with its place in the text if that may be needed."""
    if "|" in text or "<" in text or "~" in text:  # a table, HTML or a strike
        return iter(pyromark.events_with_range(text, options=_OPTIONS))
    return zip(pyromark.events(text, options=_OPTIONS), repeat(None))  # the places take longer than the parsing


class _Reader:
    """Builds blocks from the Markdown parser's events.

    Tables are read from the source text, because the parser drops a long row's last cells.
    """

    def __init__(self, text: str) -> None:
        self._source = text.encode()
        self._may_have_tables = "|" in text
        self._events: _Events = _events(text)
        self._blocks: list[Block] = []
        self._numbers: list[int | None] = []  # the next number of each open list
        self._bullet = ""  # of an item whose text has not come yet
        self._label = ""  # of a footnote whose text has not come yet
        self._is_in_heading = False
        self._is_in_link = False  # in one whose address is kept
        self._offset = 0  # of the latest HTML, in bytes

        self._html = RawHtml(text, self._add_html_block)
        self._html.line = lambda: bisect_left(self._line_ends, self._offset) + 1
        if "<" in text and re.search("<(?i:style)", text):
            self._html.learn_styles(_all_html(text))

    def read(self) -> list[Block]:
        html, words = self._html, self._html.words
        # An event is a dict with one key, or else the name of a line break or a rule.
        for event, span in self._events:
            if "Text" in event and not html.is_hiding:
                words.append(event["Text"])
            elif "Start" in event:
                self._start(event["Start"], span)
            elif "End" in event:
                self._end(event["End"])
            elif isinstance(event, str):
                if not html.is_hiding:
                    words.append("\n")
            else:
                if "InlineHtml" in event:
                    self._offset = span["start"]
                self._add_inline(event)
        html.close_all()
        self._end_block()
        return self._blocks

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer(b"\n", self._source)]

    def _start(self, tag: Any, span: Any) -> None:
        if tag == "Paragraph":
            self._end_block()
            delimiter = self._may_have_tables and _DELIMITER_ROW.search(self._source, span["start"], span["end"])
            if delimiter and not self._html.table:
                self._offset = span["start"]
                self._read_table(delimiter)
                next(event for event, _ in self._events if event == _END_OF_PARAGRAPH)
        elif tag == "Item":
            self._start_item()
        elif tag == "HtmlBlock":
            self._end_block()
            self._offset = span["start"]
            self._html.add_markup(self._raw_text("Html"), is_block=True)
            self._end_block()
        elif tag == "Strikethrough":
            self._start_strike(self._source, span)
        elif isinstance(tag, str):
            pass
        elif "Link" in tag:
            # A heading is repeated in every chunk below it, so it gets no link address.
            address = "" if self._is_in_heading else tag["Link"]["dest_url"]
            self._is_in_link = leads_outside(address)
            if self._is_in_link:
                self._html.start_mark("[]", lambda text: linked(text, address))
        elif "List" in tag:
            self._end_block()
            self._numbers.append(tag["List"])
        elif "CodeBlock" in tag:
            self._read_code(tag["CodeBlock"])
        elif "Heading" in tag:
            self._end_block()
            self._is_in_heading = True
        elif "FootnoteDefinition" in tag:
            self._end_block()
            self._label = f"[{tag['FootnoteDefinition']}] "

    def _end(self, tag: Any) -> None:
        if tag in ("Paragraph", "Item"):
            self._end_block()
        elif tag == "Strikethrough":
            self._html.close("~~")
        elif tag == "Link" and self._is_in_link:
            self._html.close("[]")
        elif isinstance(tag, str):
            pass
        elif "List" in tag:
            self._numbers.pop()
            self._bullet = ""
        elif "Heading" in tag:
            self._is_in_heading = False
            self._html.close_unended()
            title = "" if self._html.table else self._html.take_text()
            if title:
                self._blocks.append(Block("heading", self._bullet.lstrip("- ") + title, int(tag["Heading"][1])))
            self._bullet = ""

    def _start_strike(self, source: bytes, span: Any) -> None:
        # Some programs also cross out ~this~, but more often a single tilde means "about".
        is_double = source.startswith(b"~~", span["start"])
        self._html.start_mark("~~", struck if is_double else lambda text: f"~{text}~")

    def _start_item(self) -> None:
        self._end_block()
        number = self._numbers[-1]
        if number is None:
            self._bullet = "- "
        else:
            self._bullet = f"{number}. "
            self._numbers[-1] = number + 1

    def _add_inline(self, event: Any) -> None:
        if "InlineHtml" in event:
            self._html.add_markup(event["InlineHtml"], is_block=False)
        elif "FootnoteReference" in event:
            self._html.add_text(f"[{event['FootnoteReference']}]")
        elif "TaskListMarker" in event:
            self._bullet += f"{TICKED if event['TaskListMarker'] else UNTICKED} "
        else:
            self._html.add_text(event.get("Text") or event.get("Code") or "")

    def _read_code(self, kind: Any) -> None:
        self._end_block()
        text = self._raw_text("Text").removesuffix("\n")
        if self._html.table and kind == "Indented":  # an indented row after an empty line
            self._html.add_markup(text, is_block=True)
        elif self._html.table:
            self._html.add_text(text)
        elif self._html.keeps(text):
            info = "" if kind == "Indented" else kind["Fenced"]
            self._blocks.append(Block("code", text, language=next(iter(info.split()), None)))

    def _raw_text(self, kind: str) -> str:
        parts = []
        for event, _ in self._events:
            if "End" in event:
                break
            parts.append(event.get(kind) or event["Text"])
        return "".join(parts)

    def _end_block(self) -> None:
        html = self._html
        if html.open_elements:
            html.close_unended()
        if not html.words:
            return
        if html.table:  # Markdown inside a cell belongs to the cell
            html.words.append("\n")
            return
        text = html.take_text()
        # The text of an item in a tight list is no paragraph, so its table shows only here.
        delimiter = _DELIMITER_ROW.search(text.encode()) if self._bullet and "\n" in text else None
        if delimiter:
            self._read_table(delimiter)
        else:
            self._add_text_block(text)

    def _add_text_block(self, text: str) -> None:
        if not text:
            return
        text = self._label + text
        if self._bullet:
            self._blocks.append(Block("list", self._bullet + text, len(self._numbers) - 1))
        else:
            self._blocks.append(Block("paragraph", text))
        self._label = self._bullet = ""

    def _add_html_block(self, block: Block | None) -> None:
        """End the running text, then add a table or a heading that was written in HTML."""
        self._add_text_block(self._html.take_text())
        if block and block.rows:
            self._add_table(block.rows, block.header_rows, block.text)
        elif block and block.kind == "heading" and block.text:
            self._blocks.append(block)
        elif block:
            self._add_text_block(block.text)

    def _read_table(self, delimiter: re.Match[bytes]) -> None:
        source = delimiter.string
        above, _, names = source[delimiter.pos : delimiter.start()].decode().rpartition("\n")
        lines = [names, *source[delimiter.end() : delimiter.endpos].decode().split("\n")]
        if not self._html.keeps(names):
            return
        self._add_text_block(self._inline_text(above))
        one_copy = lru_cache(4096)(str)  # of each repeated value, because cells are most of a large table's memory
        rows = [list(map(one_copy, self._cells(line))) for line in lines if line.strip()]
        has_names = any(rows[0])
        self._add_table(rows if has_names else rows[1:], header_rows=int(has_names))

    def _add_table(self, rows: list[list[str]], header_rows: int, caption: str = "") -> None:
        width = max(map(len, rows), default=0)
        if width * len(rows) > _MOST_PADDING * sum(map(len, rows)):  # one endless row would take quadratic space
            self._add_text_block(caption)
            self._blocks += [Block("paragraph", " | ".join(row)) for row in rows]
        elif width:
            for row in rows:
                row += [""] * (width - len(row))
            self._blocks.append(Block("table", caption, rows=rows, header_rows=header_rows))

    def _cells(self, line: str) -> list[str]:
        line = line.lstrip(" \t>").rstrip().removeprefix("|")
        if not _INLINE_MARKUP.search(line) and not self._html.is_hiding:
            return list(map(str.strip, line.removesuffix("|").split("|")))
        cells = _CELL_BORDER.split(line)
        if not cells[-1]:
            cells.pop()
        return [self._inline_text(cell.strip().replace("\\|", "|")) for cell in cells]

    def _inline_text(self, text: str) -> str:
        """Return the text of inline Markdown, such as a cell's."""
        if not _INLINE_MARKUP.search(text):
            return text if self._html.keeps(text) else ""
        # The leading bar keeps the text from being read as a heading or a list. It is dropped again below.
        source = f"| {text}"
        events: list[Any] = list(pyromark.events_with_range(source, options=_INLINE_OPTIONS))
        for event, span in events[1:-1]:
            if isinstance(event, str):
                self._html.add_text("\n")
            elif "Text" in event and span["start"] == 0:
                self._html.add_text(event["Text"][1:])
            elif "Start" in event:
                if event["Start"] == "Strikethrough":
                    self._start_strike(source.encode(), span)
                elif "Link" in event["Start"]:
                    self._start(event["Start"], span)
            elif "End" in event:
                if event["End"] in ("Strikethrough", "Link"):
                    self._end(event["End"])
            else:
                self._add_inline(event)
        self._html.close_unended()
        return self._html.take_text()
