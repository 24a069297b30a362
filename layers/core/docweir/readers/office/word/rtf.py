"""Read RTF into the types of `content.py`.

No library is used, because they include hidden and deleted text, and skip headers, text boxes and comments.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import product
from xml.etree.ElementTree import Element, SubElement

from docweir.model import hidden
from docweir.model.blocks import Extraction
from docweir.readers.office.colours import UNKNOWN, WHITE
from docweir.readers.office.equations import equation_text
from docweir.readers.office.runs import Look, Run, write_runs
from docweir.readers.office.word.content import (
    LETTER,
    Aside,
    Document,
    Graphic,
    Item,
    Node,
    PageBreak,
    PageSize,
    Paragraph,
    Section,
    heading_level,
    is_wholly_hidden,
    margins_of,
    raw_text,
)
from docweir.readers.office.word.fields import Fields, tick_box
from docweir.readers.office.word.flow import Flow
from docweir.readers.office.word.numbering import Numbering, bullet
from docweir.readers.office.word.reader import read_document
from docweir.readers.office.word.rtf_lists import list_rules, note_rules
from docweir.readers.office.word.rtf_shapes import graphic_of, shape_options, word_art
from docweir.readers.office.word.rtf_styles import ROW_WORDS, RUN_WORDS, RowBuilder, Tables
from docweir.readers.office.word.rtf_syntax import Group, groups_in, name_of, parse, words_of
from docweir.readers.symbols import SYMBOL_FONTS

_CHARACTERS = {"tab": "\t", "line": "\n", "~": " ", "_": "-", "emdash": "—", "endash": "–", "bullet": "•"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "emspace": " ", "enspace": " "}
_PARAGRAPH_ENDS = ("par", "\n", "\r", "sect")
_STRUCTURE_WORDS = {*_PARAGRAPH_ENDS, "cell", "nestcell", "row", "nestrow"}
_PARAGRAPH_WORDS = {"s", "outlinelevel", "intbl", "itap", "ls", "ilvl", "li", "cbpat", "shading", "dropcapt"}
_PARAGRAPH_WORDS |= {"qc", "qr", "sl"}
_NOT_TEXT = {"fonttbl", "colortbl", "stylesheet", "info", "nonshppict", "nonesttables", "shprslt", "xe", "tc", "pn"}
_NOT_TEXT |= {"listtable", "listoverridetable", "revtbl", "ftnsep", "ftnsepc", "aftnsep", "aftnsepc"}
_WRAPPERS = ("fldinst", "nesttableprops", "shppict", "do", "ud")  # optional groups that we read
_PAGES = {"": "default", "r": "default", "l": "even", "f": "first"}
_MARGINS = {edge + letter: (edge, pages) for edge, (letter, pages) in product(("header", "footer"), _PAGES.items())}
_UNTOUCHED = 25  # a form field's result while it has its default


def read_rtf(data: bytes) -> Extraction:
    root = parse(data)
    file = _File(Tables(root), Numbering(list_rules(root)))
    body = _Story(file).read(root, _State(file.tables.plain))
    margins = margins_of(file.sections, has_even_pages=("facingp", None) in root)
    document = Document(body, file.unread, margins, file.page_colour, file.has_shapes, file.has_shapes)
    document.page_size = file.page_size
    document.note_rules = note_rules(root)
    return read_document(document)


@dataclass
class _File:
    """What is shared by all the file's flows of text: the body, headers, notes and text boxes."""

    tables: Tables
    numbering: Numbering
    unread: Counter[str] = field(default_factory=Counter)
    sections: list[Section] = field(default_factory=lambda: [Section({})])
    page_colour: str = WHITE
    page_size: PageSize = LETTER
    has_shapes: bool = False


@dataclass(slots=True)
class _State:
    """The current formatting. When an RTF group ends, the state from before the group applies again."""

    look: Look
    paragraph: dict[str, int] = field(default_factory=dict)  # replaced when it changes, since copies share it
    is_deleted: bool = False
    fallback_length: int = 1  # how many bytes stand in for each Unicode character

    def copy(self) -> "_State":
        return _State(self.look, self.paragraph, self.is_deleted, self.fallback_length)


class _Story:
    """Translates one flow of text: the body, a header, a note or a text box."""

    def __init__(self, file: _File) -> None:
        self._file = file
        self._tables = file.tables
        self._flow, self._fields = Flow(), Fields()
        self._rows = {False: RowBuilder(), True: RowBuilder()}  # for the outer table, and for one inside it
        self._is_inner_row = False
        self._items: list[Item] = []
        self._label: str | None = None
        self._bytes = bytearray()  # text that waits to be decoded, as one character may take several bytes
        self._units = bytearray()  # the same for UTF-16, where it may take two units

    def read(self, group: Group, state: _State) -> list[Node]:
        last_state = self._walk(group, state)
        if self._items:
            self._end_paragraph(last_state)
        return self._flow.finish()

    def _walk(self, group: Group, outer: _State) -> _State:
        state = outer.copy()
        to_skip = 0
        for token in group:
            if isinstance(token, bytes):
                text, to_skip = token[to_skip:], max(to_skip - len(token), 0)
                if text and self._units:
                    self._flush(state)
                self._bytes += text
            elif isinstance(token, tuple) and token[0] == "u":
                if self._bytes:
                    self._flush(state)
                self._units += ((token[1] or 0) & 0xFFFF).to_bytes(2, "little")
                to_skip = state.fallback_length
            elif isinstance(token, tuple) and token[0] == "uc":  # it may stand between the two units of a character
                state.fallback_length = max(token[1] or 0, 0)
            else:
                to_skip = 0
                if self._bytes or self._units:
                    self._flush(state)
                if isinstance(token, tuple):
                    self._word(*token, state)
                else:
                    self._group(token, state)
        if self._bytes or self._units:
            self._flush(state)
        return state

    def _flush(self, state: _State) -> None:
        text = self._tables.decode(bytes(self._bytes), state.look) + self._units.decode("utf-16-le", "ignore")
        self._bytes.clear()
        self._units.clear()
        self._add_text(text, state)

    def _add_text(self, text: str, state: _State) -> None:
        if text and state.is_deleted:
            hidden.mark_unread()
        elif text:
            self._items += self._fields.text(text, state.look)

    def _word(self, word: str, number: int | None, state: _State) -> None:
        if word in RUN_WORDS:
            state.look = self._tables.changed(state.look, word, number)
            state.is_deleted = state.is_deleted and word != "plain"
        elif word in _PARAGRAPH_WORDS:
            state.paragraph = state.paragraph | {word: 1 if number is None else number}
            if word == "s" and self._tables.is_hidden_style("s", number or 0):
                state.look = state.look._replace(is_hidden=True)
        elif word == "pard":
            state.paragraph = {}
        elif word in _CHARACTERS:
            self._add_text(_CHARACTERS[word], state)
        elif word in ROW_WORDS:
            self._rows[self._is_inner_row].apply(word, number or 0, self._tables)
        elif word == "deleted":
            state.is_deleted = number != 0
        elif word in ("page", "pagebb"):
            self._items.append(PageBreak())
        elif word in ("paperw", "pgwsxn"):
            self._file.page_size = self._file.page_size.at_least(width=(number or 0) / 20)
        elif word in ("paperh", "pghsxn"):
            self._file.page_size = self._file.page_size.at_least(height=(number or 0) / 20)
        elif word == "titlepg":
            self._file.sections[-1].has_first_page = True
        elif word == "sectd":
            self._file.sections[-1].has_first_page = False
        elif word in _STRUCTURE_WORDS:
            self._structure(word, state)

    def _structure(self, word: str, state: _State) -> None:
        inner_depth = max(state.paragraph.get("itap", 2), 2)
        if word in _PARAGRAPH_ENDS:
            if word != "sect" or self._items:
                self._end_paragraph(state)
            if word == "sect":
                self._flow.add(Paragraph(ends_section=True), depth=0)
                self._file.sections.append(Section({}, self._file.sections[-1].has_first_page))
        elif word in ("cell", "nestcell"):
            depth = 1 if word == "cell" else inner_depth
            self._end_paragraph(state, depth)
            self._flow.end_cell(depth)
        elif word == "row":
            self._flow.end_row(1, self._rows[False].row)
        elif word == "nestrow":
            self._flow.end_row(inner_depth, self._rows[True].row)

    def _end_paragraph(self, state: _State, depth: int | None = None) -> None:
        words = state.paragraph
        name, style_words = self._tables.styles.get(("s", words.get("s", 0)), ("", {}))
        outline_level = words.get("outlinelevel", style_words.get("outlinelevel"))
        paragraph = Paragraph(self._items, heading_level(name, 9 if outline_level is None else outline_level))
        paragraph.runs_on = state.is_deleted or bool(words.get("dropcapt"))
        paragraph.fill = UNKNOWN if words.get("shading") else self._tables.fill(words.get("cbpat", 0))
        paragraph.alignment = 0.5 if "qc" in words else float("qr" in words)
        paragraph.margin = words.get("li", 0) / 20
        paragraph.line_height = max(-words.get("sl", 0), 0) / 20  # a fixed height is negative
        if (self._label is not None or words.get("ls")) and not is_wholly_hidden(paragraph, state.look):
            paragraph.list_id = str(words.get("ls", ""))
            paragraph.list_level = min(max(words.get("ilvl", 0), 0), 8)
            paragraph.indent = words.get("li", 0) / 20
            paragraph.label = self._label_of(paragraph)
        self._flow.add(paragraph, max(words.get("itap", 0), words.get("intbl", 0)) if depth is None else depth)
        self._items, self._label = [], None

    def _label_of(self, item: Paragraph) -> str:
        """Return a list item's label. Word stores it as text, but other programs leave it to be counted."""
        numbering = self._file.numbering
        counted = numbering.next_label(item.list_id, item.list_level)
        if self._label is not None:
            return self._label
        if numbering.level(item.list_id, item.list_level):
            return counted
        self._file.unread["list number"] += not item.heading
        return "-"

    def _group(self, group: Group, state: _State) -> None:
        name = name_of(group)
        if name == "field":
            self._field(group, state)
        elif name == "formfield":
            self._fields.answer(self._form_answer(group, state))
        elif name in ("listtext", "pntext"):
            label = self._text_of(group, state)
            is_bullet = label is None or (len(label) == 1 and not label.isdigit())
            self._label = bullet(label or "") if is_bullet else label
        elif name in _MARGINS:
            self._file.sections[-1].margins[_MARGINS[name]] = self._inner_story(group, state)
        elif name in ("footnote", "annotation", "shptxt", "dptxbxtext"):
            self._aside(name, group, state)
        elif name == "shpinst":
            self._shape(group, state)
        elif name == "background":
            self._file.page_colour = UNKNOWN
        elif name == "objdata":  # an embedded object, of which only the picture is read
            hidden.mark_unread()
        elif name == "pict":
            self._file.unread["picture"] += 1
            self._items.append(Graphic())
        elif name == "upr":  # the same text twice: in a code page, then in Unicode
            self._walk([*groups_in(group, "ud")], state)
        elif name in ("mmath", "moMath", "moMathPara"):
            self._add_text(equation_text(_as_math(group, self._tables)), state)
        elif name not in _NOT_TEXT and (group[:1] != [("*", None)] or name in _WRAPPERS):
            self._is_inner_row = self._is_inner_row or name == "nesttableprops"
            self._walk(group, state)
            self._is_inner_row = self._is_inner_row and name != "nesttableprops"

    def _inner_story(self, group: Group, state: _State) -> list[Node]:
        return _Story(self._file).read(group, _State(self._tables.plain, fallback_length=state.fallback_length))

    def _text_of(self, group: Group, state: _State) -> str | None:
        """Return the plain text of a small group, or None if it is drawn in a font of symbols."""
        runs: list[Run] = []
        for node in self._inner_story(group, state):
            if isinstance(node, Paragraph):
                runs += [item for item in node.items if isinstance(item, Run)]
        if any(run.look.font.startswith(SYMBOL_FONTS) and run.text.strip() for run in runs):
            return None
        return write_runs([Run(run.text) for run in runs], Counter())

    def _aside(self, name: str, group: Group, state: _State) -> None:
        aside = Aside("drawing", self._inner_story(group, state), state.look.is_hidden)
        if name == "annotation":
            aside.kind = "comment"
        elif name == "footnote":
            aside.kind = "endnote" if "ftnalt" in words_of(group) else "footnote"
            if self._follows_typed_mark(group):
                aside.number = ""
        if not state.is_deleted:
            self._items.append(aside)

    def _follows_typed_mark(self, note: Group) -> bool:
        """Return whether a note has a raised mark that its author typed, in place of an automatic number."""
        if ("chftn", None) in note or any(("chftn", None) in inner for inner in groups_in(note)):
            return False
        last = self._items[-1] if self._items else None
        return isinstance(last, Run) and last.look.shift == "raised"

    def _field(self, group: Group, state: _State) -> None:
        self._fields.begin()
        results = groups_in(group, "fldrslt")
        inside = self._walk([token for token in group if token not in results], state)
        self._fields.separate()
        self._walk([*results], inside)
        shown = self._fields.end(state.look)
        self._items += [] if state.is_deleted else shown

    def _form_answer(self, group: Group, state: _State) -> str:
        holder = next((inner for inner in groups_in(group) if "fftype" in words_of(inner)), group)
        words = words_of(holder)
        choice = words.get("ffres", _UNTOUCHED)
        choice = (words.get("ffdefres") if choice == _UNTOUCHED else choice) or 0
        if words.get("fftype") == 1:
            return tick_box(bool(choice))
        entries = groups_in(holder, "ffl")
        return self._text_of(entries[choice], state) or "" if 0 <= choice < len(entries) else ""

    def _shape(self, group: Group, state: _State) -> None:
        self._file.has_shapes = True
        options = shape_options(group)
        self._file.unread["picture"] += "pib" in options
        inside = state.copy()
        inside.look = state.look._replace(is_hidden=state.look.is_hidden or options.get("fHidden") == "1")
        first = len(self._items)
        self._walk([*groups_in(group, "shptxt", "shp", "shpgrp")], inside)
        graphic = graphic_of(group, options)
        for box in self._items[first:]:
            if isinstance(box, Aside) and groups_in(group, "shptxt"):
                box.fill, box.graphic = graphic.fill, graphic
                graphic.text += raw_text(box.content)
        for setting in word_art(group):
            self._aside("shptxt", setting, inside)
        if not inside.look.is_hidden and not state.is_deleted:
            self._items.append(graphic)


def _as_math(group: Group, tables: Tables) -> Element:
    """Return an equation as DOCX has it. RTF gives its elements the same names, after an "m"."""
    element = Element(name_of(group).removeprefix("m"))
    text = ""
    to_skip = 0
    for token in group:
        if isinstance(token, list):
            element.append(_as_math(token, tables))
        elif isinstance(token, bytes):
            text += token[to_skip:].decode(tables.codec, "ignore")
            to_skip = 0
        elif token[0] == "u":
            text += ((token[1] or 0) & 0xFFFF).to_bytes(2, "little").decode("utf-16-le", "ignore")
            to_skip = 1
    if element.tag.lower().endswith("chr"):
        element.set("val", text)
    elif element.tag == "r" or "mr" in words_of(group):
        element.tag = "r"
        SubElement(element, "t").text = text
    elif element.tag == "mathPict":  # the same equation as a picture
        element.clear()
    return element
