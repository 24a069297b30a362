"""Read Markdown that has a <style> element, or a box that is clipped or positioned. These need the whole page's tree.

The text is laid out as HTML in which a number marks each piece of the source. What the HTML reader removes from
that page is cut from the source, and the rest is read as any other Markdown.
"""

import html
import re
from pathlib import Path
from typing import Any, NamedTuple

import pyromark

from docweir import markdown
from docweir.markdown.raw_html import MARKUP
from docweir.model.blocks import Block, Extraction
from docweir.readers.html import visible_tree
from docweir.readers.text import decode, without_terminal_codes

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_FOOTNOTES
_TAGS = {"Paragraph": "p", "BlockQuote": "blockquote", "Item": "li", "CodeBlock": "pre", "FootnoteDefinition": "div"}
_TAGS |= {"Table": "table", "TableHead": "tr", "TableRow": "tr", "TableCell": "td"}
_SPAN_TAGS = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del", "Link": "a", "Image": "picture"}
_SHOW_ATTRIBUTES = ("a", "input")  # an address, or a tick
_NEED_NO_END = ("p", "li", "dt", "dd", "tr", "td", "th", "thead", "tbody", "col", "br", "hr")
_END_TAG = re.compile(r"</([\w-]++)")
_DIGITS = "".join(map(chr, range(0xE010, 0xE01A)))  # private characters, which take no room in a layout
_TO_PRIVATE = str.maketrans("0123456789", _DIGITS)
_NUMBER = re.compile(f"\ue000[{_DIGITS}]+\ue001")
_WORD = re.compile(rb"\s*\S+\s*|\s+")
_NOTHING = b"<span></span>"  # a plain gap could turn the rest of its line into another kind of block


class _Piece(NamedTuple):
    start: int  # in bytes
    end: int
    filler: bytes  # what takes its place if it is hidden
    number: str
    continues: bool  # it is a later word of the same text as the piece before it


def read_styled_markdown_file(path: Path) -> Extraction:
    return Extraction(read_styled_markdown(without_terminal_codes(decode(path.read_bytes()))))


def read_styled_markdown(text: str) -> list[Block]:
    page = _Page(text)
    shown = set(_NUMBER.findall(visible_tree("".join(page.markup)).html or ""))
    source = text.encode()
    parts = []
    position = 0
    for piece in _joined([piece for piece in page.pieces if piece.number not in shown]):
        if piece.start >= position:
            parts += [source[position : piece.start], piece.filler or _blanked(source[piece.start : piece.end])]
            position = piece.end
    return markdown.parse(b"".join([*parts, source[position:]]).decode())


def _joined(pieces: list[_Piece]) -> list[_Piece]:
    """Make one piece of the words that follow each other in a text."""
    joined: list[_Piece] = []
    for piece in pieces:
        if piece.continues and joined and joined[-1].end == piece.start:
            joined[-1] = joined[-1]._replace(end=piece.end)
        else:
            joined.append(piece)
    return joined


def _blanked(lines: bytes) -> bytes:
    """Return what is left of a piece of HTML or code: the end of its last line, and the indent after that."""
    _, line_end, last = lines.rpartition(b"\n")
    return b" " + line_end + last[: len(last) - len(last.lstrip(b" \t>"))]


class _Page:
    """The HTML of a Markdown text, and the pieces of the text in their order."""

    def __init__(self, text: str) -> None:
        self.markup = ["<!doctype html><body>"]
        self.pieces: list[_Piece] = []
        self._source = text.encode()
        self._may_cut_off = "overflow" in text.lower()
        self._open: list[str] = []
        events: list[Any] = list(pyromark.events_with_range(text, options=_OPTIONS))
        written = (event.get("Html") or event.get("InlineHtml") for event, _ in events if isinstance(event, dict))
        self._ended_tags = set(_END_TAG.findall("".join(filter(None, written)).lower()))
        for event, span in events:
            if isinstance(event, dict):
                self._add(event, span["start"], span["end"])
            elif event == "SoftBreak":
                self.markup.append(" ")

    def _add(self, event: dict[str, Any], start: int, end: int) -> None:
        if "Start" in event:
            self._start(event["Start"], start, end)
        elif "End" in event:
            tag = self._open.pop()
            self.markup.append(f"</{tag}>" if tag else "")
        elif "InlineHtml" in event:
            self._add_html(start, end, _NOTHING)
        elif "Code" in event:
            self.markup.append(f"<code>{self._number(start, end, _NOTHING)}{html.escape(event['Code'])}</code>")
        elif "Text" in event and self._open[-1] == "pre":
            self.markup.append(f"<code>{self._words(start, end, b'')}</code>")
        elif "Text" in event:
            self.markup.append(self._words(start, end, _NOTHING))

    def _start(self, element: Any, start: int, end: int) -> None:
        kind = element if isinstance(element, str) else next(iter(element))
        tag = _TAGS.get(kind, "")
        attributes = ""
        if kind == "HtmlBlock":
            self._add_html(start, end, b"")
        elif kind == "Heading":
            tag = element[kind]["level"].lower()
        elif kind == "List":
            tag = "ul" if element[kind] is None else "ol"
        elif kind in _SPAN_TAGS:
            tag = _SPAN_TAGS[kind]
            attributes = f' data-piece="{self._number(start, end, _NOTHING)}"'
            if kind == "Link":
                attributes += f' href="{html.escape(element[kind]["dest_url"])}"'
        self._open.append(tag)
        self.markup.append(f"<{tag}{attributes}>" if tag else "")

    def _add_html(self, start: int, end: int, filler: bytes) -> None:
        """Add the HTML that the author wrote, with a number for each text."""
        source = self._source[start:end].decode()
        position = 0
        for found in MARKUP.finditer(source):
            start = self._add_html_text(source[position : found.start()], start)
            position = found.end()
            after = start + len(found[0].encode())
            tag, is_end_tag = (found[4] or "").lower(), bool(found[3])
            if tag in _SHOW_ATTRIBUTES and not is_end_tag:
                self.markup.append(f'<{tag} data-piece="{self._number(start, after, filler)}"{found[5]}>')
            elif not self._is_placeholder(found):
                self.markup.append(found[0])
            start = after
        self._add_html_text(source[position:], start)

    def _is_placeholder(self, found: re.Match[str]) -> bool:
        """Check for a tag as in "feature/<title>". As an element, it would take in all that follows it."""
        if found[1]:  # a style or a script
            return not found[2]
        tag = (found[4] or "").lower()
        return bool(tag) and not found[5] and tag not in self._ended_tags and tag not in _NEED_NO_END

    def _add_html_text(self, text: str, start: int) -> int:
        """Return where the text ends."""
        end = start + len(text.encode())
        if text.strip():
            self.markup.append(self._words(start, end, b""))
        return end

    def _words(self, start: int, end: int, filler: bytes) -> str:
        """Return the HTML for a text. Its words matter only if a box may cut some of them off."""
        if not self._may_cut_off:
            return self._number(start, end, filler)
        words: list[str] = []
        for found in _WORD.finditer(self._source, start, end):
            number = self._number(found.start(), found.end(), filler, continues=bool(words))
            text = found[0].decode().replace("<", "&lt;")
            word = text.lstrip()
            words.append(text.removesuffix(word) + number + word)
        return "".join(words)

    def _number(self, start: int, end: int, filler: bytes, continues: bool = False) -> str:
        number = f"\ue000{len(self.pieces)}\ue001".translate(_TO_PRIVATE)
        self.pieces.append(_Piece(start, end, filler, number, continues))
        return number
