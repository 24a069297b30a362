"""Read the tables at the head of an RTF file, and apply the control words that format text and table rows."""

import codecs
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, from_rgb
from docweir.readers.office.metafiles import code_page_of
from docweir.readers.office.runs import Look
from docweir.readers.office.word.content import Cell
from docweir.readers.office.word.flow import RowFormat
from docweir.readers.office.word.rtf_syntax import Group, bytes_of, groups_in, words_of

PLAIN = Look(size=12)

_SWITCHES = {"v": "is_hidden", "strike": "is_struck", "striked": "is_struck", "b": "is_bold"}
_CHARACTER_SETS = {"mac": "mac-roman", "pc": "cp437", "pca": "cp850"}
_SHIFTS = {"super": "raised", "sub": "lowered", "nosupersub": ""}
_MERGES = {
    "clvmgf": ("merged_down", "first"),
    "clvmrg": ("merged_down", "later"),
    "clmgf": ("merged_across", "first"),
    "clmrg": ("merged_across", "later"),
}
_TURNS = ("cltxbtlr", "cltxtbrl", "cltxtbrlv")
RUN_WORDS = {*_SWITCHES, *_SHIFTS, "plain", "fs", "up", "dn", "f", "cf", "cb", "chcbpat", "chshdng", "highlight", "cs"}
RUN_WORDS |= {"charscalex"}
ROW_WORDS = {*_MERGES, "trowd", "trleft", "trhdr", "trrh", "cellx", "clcbpat", "clshdng", *_TURNS}


class Tables:
    """The document's fonts, colours and styles."""

    def __init__(self, root: Group) -> None:
        tables: Group = [*groups_in(root, "fonttbl", "colortbl", "stylesheet")]
        words = words_of(root)
        usual_codec = next((codec for word, codec in _CHARACTER_SETS.items() if word in words), "cp1252")
        self.codec = _codec(words.get("ansicpg")) or usual_codec
        self._default_font = words.get("deff")
        self._font_names: dict[int | None, str] = {}
        self._codecs: dict[str, str] = {}
        self._colours: list[str] = []
        self.changed = lru_cache(4096)(self._changed)  # a file makes the same few changes again and again
        self.styles: dict[tuple[str, int], tuple[str, dict[str, int | None]]] = {}  # each one's name and words
        for table in groups_in(tables, "fonttbl"):
            self._read_fonts(table)
        for table in groups_in(tables, "colortbl"):
            self._read_colours(table)
        for table in groups_in(tables, "stylesheet"):
            for style in groups_in(table):
                words = words_of(style)
                kind = next((kind for kind in ("cs", "ts", "ds") if kind in words), "s")
                self.styles[kind, words.get(kind) or 0] = bytes_of(style).decode("latin-1").strip("; "), words

    @property
    def plain(self) -> Look:
        return PLAIN._replace(font=self._font_names.get(self._default_font, ""))

    def colour(self, index: int) -> str:
        return self._colours[index] if 0 <= index < len(self._colours) else NO_COLOUR

    def fill(self, index: int) -> str:
        """Return a background colour. Index 0 means none, even if the table starts with black."""
        return self.colour(index) if index else NO_COLOUR

    def decode(self, text: bytes, look: Look) -> str:
        return text.decode(self._codecs.get(look.font, self.codec), "ignore")

    def is_hidden_style(self, kind: str, style: int) -> bool:
        _, words = self.styles.get((kind, style), ("", {}))
        return words.get("v", 0) != 0

    def _changed(self, look: Look, word: str, number: int | None) -> Look:
        """Return the formatting `look`, changed by one control word of RUN_WORDS with its number."""
        change: dict[str, Any] = {}
        if word == "plain":
            return self.plain
        if word in _SWITCHES:
            change[_SWITCHES[word]] = number != 0
        elif word in _SHIFTS:
            change["shift"] = _SHIFTS[word] if number != 0 else ""
        elif word == "fs":
            change["size"] = (number or 24) / 2
        elif word == "charscalex":
            change["width"] = number or 100
        elif word in ("up", "dn"):
            change["lift"] = (6 if number is None else number) / (2 if word == "up" else -2)
        elif word == "f":
            change["font"] = self._font_names.get(number, "")
        elif word == "cf":
            change["colour"] = self.colour(number or 0)
        elif word == "cs":
            change["is_hidden"] = look.is_hidden or self.is_hidden_style("cs", number or 0)
        elif word == "chshdng":
            change["fill"] = UNKNOWN if number else look.fill
        elif look.fill != UNKNOWN:
            change["fill"] = self.fill(number or 0)
            if word == "highlight" and change["fill"] and not look.colour:
                change["colour"] = "000000"  # the automatic colour stays black under a highlighter
        return look._replace(**change)

    def _read_fonts(self, table: Group) -> None:
        """Store the name and the codec of each font in the font table. A font may have a group of its own, or not."""
        flat: Group = []
        for entry in table:
            flat += entry if isinstance(entry, list) else [entry]
        entries: list[Group] = [[]]
        for token in flat:
            if isinstance(token, tuple) and token[0] == "f":
                entries.append([])
            entries[-1].append(token)
        for entry in entries[1:]:
            words = words_of(entry)
            name = bytes_of(entry).decode("latin-1").strip("; ")
            codec = _codec(words.get("cpg")) or code_page_of(words.get("fcharset") or 0)
            if words.get("fcharset") == 0:
                codec = "cp1252"
            if codec not in (None, "latin-1"):
                name = f"{name}/{codec}" if codec != self.codec else name  # one name may come in many code pages
            if codec:
                self._codecs[name] = codec
            self._font_names[words["f"]] = name

    def _read_colours(self, table: Group) -> None:
        channels: dict[str, int] = {}
        for token in table[1:]:
            if isinstance(token, tuple) and token[0] in ("red", "green", "blue"):
                channels[token[0]] = token[1] or 0
            elif isinstance(token, bytes):
                for _ in range(token.count(b";")):
                    rgb = (channels.get(name, 0) for name in ("red", "green", "blue"))
                    self._colours.append(from_rgb(*rgb) if channels else NO_COLOUR)
                    channels = {}


@dataclass
class RowBuilder:
    """Builds the format of a table row from the control words in ROW_WORDS."""

    row: RowFormat = field(default_factory=RowFormat)
    cell: Cell = field(default_factory=lambda: Cell([]))

    def apply(self, word: str, number: int, tables: Tables) -> None:
        if word == "trowd":
            self.row, self.cell = RowFormat(), Cell([])
        elif word == "trleft":
            self.row.edges[0] = number
        elif word == "trhdr":
            self.row.is_header = True
        elif word == "trrh":
            self.row.height = max(-number, 0) / 20  # a fixed height is negative
        elif word == "cellx":
            self.row.edges.append(number)
            self.row.cells.append(self.cell)
            self.cell = Cell([])
        elif word in _TURNS:
            self.cell.is_turned = True
        elif word == "clcbpat":
            self.cell.fill = self.cell.fill or tables.fill(number)
        elif word == "clshdng":
            self.cell.fill = UNKNOWN if number else self.cell.fill
        else:
            setattr(self.cell, *_MERGES[word])


def _codec(code_page: int | None) -> str | None:
    try:
        return codecs.lookup("mac-roman" if code_page == 10000 else f"cp{code_page}").name
    except LookupError:
        return None
