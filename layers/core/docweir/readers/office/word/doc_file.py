"""Find the text of a DOC, and the formatting of each stretch of it. Offsets are those of Microsoft's [MS-DOC]."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from docweir.readers import limits
from docweir.readers.office.binary import Streams, number, utf16

Properties = dict[int, bytes]  # the operand of each property, by its code

_WORD_97 = 0xC0
_IS_ENCRYPTED, _USES_SECOND_TABLE = 0x100, 0x200
_STORY_LENGTHS, _FIRST_PART = 0x4C, 0x9A
_STORIES = ("body", "footnote", "margin", "macro", "comment", "endnote", "box", "margin box")
_PAGE = 512  # bytes
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top bits of a property's code; 0 if it gives its own length
_TABLE_DEFINITION = 0xD608  # the only property whose length takes two bytes
# A fast save may change one property of a piece through a short code. These are the ones that matter here.
_SHORT_CODES = {0x18: 0x2416, 0x19: 0x2417, 0x41: 0x0800, 0x57: 0x0837, 0x5C: 0x083C, 0x68: 0x2A48}


class Part(IntEnum):
    """The parts of the table stream, by their place in the file's header."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTES = 3
    COMMENT_MARKS = 4
    COMMENTS = 5
    SECTIONS = 6
    MARGINS = 11
    RUN_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    SETTINGS = 31
    PIECES = 33
    SHAPES = 40
    MARGIN_SHAPES = 41
    ENDNOTE_MARKS = 46
    ENDNOTES = 47
    DRAWINGS = 50
    BOXES = 56
    MARGIN_BOXES = 58
    LIST_SCHEMES = 73
    LISTS = 74


class Stretch(NamedTuple):
    """Characters that have the same formatting, and lie in one paragraph."""

    position: int
    text: str
    run: bytes  # the run's properties
    paragraph: bytes  # the paragraph's style number and properties, which are valid if the stretch ends it


class _Piece(NamedTuple):
    start: int  # in characters
    end: int
    offset: int  # in the stream
    width: int  # bytes for each character
    changes: bytes  # properties that a fast save added


class _Formatting:
    """The properties of all runs or all paragraphs, by their offset in the stream."""

    def __init__(self, spans: Iterator[tuple[int, bytes]]) -> None:
        ordered = sorted(spans)
        self._ends = [end for end, _ in ordered]
        self._properties = [listing for _, listing in ordered]

    def at(self, offset: int) -> tuple[int, bytes]:
        """Return where the properties at this offset end, and what they are."""
        index = bisect_right(self._ends, offset)
        return (self._ends[index], self._properties[index]) if index < len(self._ends) else (1 << 32, b"")


class DocFile:
    def __init__(self, streams: Streams) -> None:
        self.stream = streams.read("WordDocument")
        version, flags = struct.unpack_from("<2xH6xH", self.stream)
        if flags & _IS_ENCRYPTED:
            raise limits.encrypted()
        if version < _WORD_97:
            raise limits.unsupported("in the format of Word 95 or earlier")
        self._table = streams.read("1Table" if flags & _USES_SECOND_TABLE else "0Table")
        self.data = streams.read("Data") if "Data" in streams else b""
        edges = list(accumulate(struct.unpack_from("<8I", self.stream, _STORY_LENGTHS), initial=0))
        self.stories = {name: range(*ends) for name, ends in zip(_STORIES, pairwise(edges), strict=True)}
        self._pieces = list(self._read_pieces())
        self._piece_ends = [piece.end for piece in self._pieces]
        if not self._pieces or self._piece_ends[-1] < self.stories["body"].stop:
            raise limits.damaged()
        self._runs = _Formatting(self._spans(Part.RUN_PAGES))
        self._paragraphs = _Formatting(self._spans(Part.PARAGRAPH_PAGES))

    def part(self, part: Part, with_rest: bool = False) -> bytes:
        """Return a part of the table stream.

        `with_rest` adds all that follows it, since list levels are stored there.
        """
        start, size = struct.unpack_from("<II", self.stream, _FIRST_PART + 8 * part)
        return self._table[start:] if with_rest and size else self._table[start : start + size]

    def entries(self, part: Part, size: int) -> list[tuple[range, bytes]]:
        """Return a part that lists ranges of characters, each with an entry of this many bytes."""
        return _entries(self.part(part), size)

    def stretches(self, start: int, end: int) -> Iterator[Stretch]:
        """Yield the text between two character positions."""
        for index in range(bisect_right(self._piece_ends, start), len(self._pieces)):
            piece = self._pieces[index]
            if piece.start >= end:
                break
            position, last = max(start, piece.start), min(end, piece.end)
            while position < last:
                offset = piece.offset + (position - piece.start) * piece.width
                run_end, run = self._runs.at(offset)
                paragraph_end, paragraph = self._paragraphs.at(offset)
                count = min(last - position, max((min(run_end, paragraph_end) - offset) // piece.width, 1))
                stored = self.stream[offset : offset + count * piece.width]
                if len(stored) < count * piece.width:
                    raise limits.damaged()
                text = utf16(stored) if piece.width == 2 else stored.decode("cp1252", "ignore")
                yield Stretch(position, text, run + piece.changes, (paragraph or bytes(2)) + piece.changes)
                position += count

    def _read_pieces(self) -> Iterator[_Piece]:
        listing = self.part(Part.PIECES)
        changes = []
        while listing[0] == 1:
            end = 3 + number(listing[1:3])
            changes.append(listing[3:end])
            listing = listing[end:]
        for characters, entry in _entries(listing[5:], 8):
            place, change = struct.unpack("<2xIH", entry)
            is_narrow, offset = divmod(place, 1 << 30)
            added = b""
            if change & 1:
                added = changes[change >> 1]
            elif (change >> 1) & 0x7F in _SHORT_CODES:
                added = struct.pack("<HB", _SHORT_CODES[(change >> 1) & 0x7F], change >> 8)
            width = 1 if is_narrow else 2
            yield _Piece(characters.start, characters.stop, offset // 2 if is_narrow else offset, width, added)

    def _spans(self, part: Part) -> Iterator[tuple[int, bytes]]:
        """Yield the end, as a byte offset, and the raw properties of each run or paragraph. `part` says which."""
        is_paragraph = part == Part.PARAGRAPH_PAGES
        for _, entry in self.entries(part, 4):
            start = (number(entry) & 0x3FFFFF) * _PAGE
            page = self.stream[start : start + _PAGE]
            edges = struct.unpack_from(f"<{page[-1] + 1}I", page)
            places = page[4 * len(edges) :: 13 if is_paragraph else 1]
            for end, place in zip(edges[1:], places, strict=False):
                size, rest = page[2 * place], page[2 * place + 1 :]
                if is_paragraph:
                    size, rest = (2 * size - 1, rest) if size else (2 * rest[0], rest[1:])
                yield end, rest[:size] if place else b""


def _entries(listing: bytes, size: int) -> list[tuple[range, bytes]]:
    count = (len(listing) - 4) // (4 + size)
    if count < 1:
        return []
    edges = struct.unpack_from(f"<{count + 1}I", listing)
    rest = listing[4 * (count + 1) :]
    return [(range(edges[n], edges[n + 1]), rest[n * size : (n + 1) * size]) for n in range(count)]


def each_property(listing: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each property's code and operand."""
    at = 0
    while at + 2 < len(listing):
        code = number(listing[at : at + 2])
        at += 2
        size = _OPERAND_BYTES[code >> 13]
        if code == _TABLE_DEFINITION:
            size = max(number(listing[at : at + 2]) - 1, 0)
            at += 2
        elif not size:
            size = listing[at]
            at += 1
        yield code, listing[at : at + size]
        at += size
