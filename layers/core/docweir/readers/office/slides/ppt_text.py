"""Read the text of one shape of a PPT, with its formatting. Codes are those of Microsoft's [MS-PPT]."""

import io
import struct
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from docweir.readers.office.binary import Record, number, utf16
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, from_rgb
from docweir.readers.office.drawings import shift_of
from docweir.readers.office.runs import PLAIN, Look, Run
from docweir.readers.office.slides.content import Line, ListCounter
from docweir.readers.office.slides.ppt_spacing import Styles, paragraph_fields, run_fields, spacing

TEXT_HEADER = 0x0F9F
_WIDE_TEXT, _NARROW_TEXT, _FORMATTING = 0x0FA0, 0x0FA8, 0x0FA1
_ACTION, _ACTION_DETAILS, _ACTION_RANGE = 0x0FF2, 0x0FF3, 0x0FDF
_KINDS_WITH_BULLETS = (1, 7, 8)  # a slide's body, or a half or a quarter of it
_SHADOW = 0x10
_FIELDS = (0x0FD8, 0x0FF7, 0x0FF8, 0x0FF9, 0x0FFA, 0x1015)  # a "*" in the text stands for a number, a date or a footer
# The first sixteen ways to number a list: the first numeral, and what surrounds it.
_SCHEMES = ["a.", "A.", "1)", "1.", "(i)", "i)", "i.", "I.", "(a)", "a)", "(A)", "A)", "(1)", "1", "(I)", "I)"]


@dataclass
class TextReader:
    fonts: Sequence[str]
    links: Mapping[int, str]  # addresses, by id
    scheme: Sequence[str] = ()  # the slide's colours
    styles: Styles = field(default_factory=dict)  # of its master

    def lines(self, records: Iterable[Record], newer_formatting: memoryview) -> list[Line]:
        """Return the paragraphs in the records of one text. `newer_formatting` has PowerPoint 2000's list numbering."""
        text, formatting, kind = "", b"", 0
        links: list[tuple[int, int, str]] = []
        address = ""
        for record in records:
            if record.kind == TEXT_HEADER:
                kind = number(record.body)
            elif record.kind == _WIDE_TEXT:
                text = _one_character_a_unit(record.body)
            elif record.kind == _NARROW_TEXT:
                text = bytes(record.body).decode("latin-1")
            elif record.kind == _FORMATTING:
                formatting = bytes(record.body)
            elif record.kind in _FIELDS:
                at = number(record.body[:4])
                text = f"{text[:at]}\0{text[at + 1 :]}"
            elif record.kind == _ACTION:
                address = self.links.get(number(record.child(_ACTION_DETAILS).body[4:8]), "")
            elif record.kind == _ACTION_RANGE:
                links.append((number(record.body[:4]), number(record.body[4:8]), address))
        if not text:
            return []
        stored = io.BytesIO(formatting)
        paragraphs = _paragraph_formats(stored, len(text))
        looks, extensions = self._looks(stored, len(text))
        numberings = _numberings(io.BytesIO(newer_formatting)) if newer_formatting else {}
        counter = ListCounter()
        lines = []
        start = 0
        for paragraph in text.split("\r"):
            end = start + len(paragraph)
            _, level, own = next((each for each in paragraphs if each[0] > start), (0, 0, {}))
            has_bullet = own.get("has bullet", kind in _KINDS_WITH_BULLETS)
            extension = next((index for run_end, index in extensions if run_end > start), 0)
            scheme, first = numberings.get(extension, ("", 1)) if has_bullet else ("", 1)
            label = ""
            if paragraph.strip():
                label = counter.next_label(level, scheme, first) or ("-" if has_bullet else "")
            runs = _runs(text, start, end, looks, links)
            sized = runs or _runs(text, start, end + 1, looks, [])  # an empty paragraph is as high as its end mark
            lines.append(Line(runs, label, level, spacing(sized, self.styles.get((kind, level), {}) | own)))
            start = end + 1
        return lines

    def _looks(self, stored: io.BytesIO, length: int) -> tuple[list[tuple[int, Look]], list[tuple[int, int]]]:
        """Read the runs' formatting, and return two lists that give a value with each run's end position.

        The first has the run's `Look`. The second has its index into the formatting that PowerPoint 2000 added.
        """
        looks, extensions = [], []
        end = 0
        while end < length:
            header = stored.read(8)
            if len(header) < 8:
                break
            count, mask = struct.unpack("<II", header)
            fields = run_fields(stored, mask)
            style = number(fields.get("style", b"")) & mask
            font = number(fields["font"]) if "font" in fields else len(self.fonts)
            look = Look(
                shift=shift_of(number(fields.get("shift", b""), is_signed=True)),
                size=number(fields.get("size", b"")),
                font=self.fonts[font] if font < len(self.fonts) else "",
                colour=NO_COLOUR if style & _SHADOW else self._colour(fields.get("colour", b"")),
            )
            end += count
            looks.append((end, look))
            extensions.append((end, number(fields.get("style", b"")) >> 10 & 15))
        return looks, extensions

    def _colour(self, stored: bytes) -> str:
        if len(stored) < 4:
            return NO_COLOUR
        if stored[3] == 0xFE:
            return from_rgb(*stored[:3])
        return self.scheme[stored[3]] if stored[3] < len(self.scheme) else UNKNOWN


def _one_character_a_unit(stored: memoryview) -> str:
    """Decode UTF-16 so that an emoji stays two characters, because that is how the formatting counts."""
    text = bytes(stored).decode("utf-16-le", "surrogatepass")
    if len(text) * 2 == len(stored):
        return text
    return "".join(chr(unit) for (unit,) in struct.iter_unpack("<H", stored))


def _paragraph_formats(stored: io.BytesIO, length: int) -> list[tuple[int, int, dict[str, int]]]:
    """Return the end of each stretch of paragraphs, their level, and the formatting that they set."""
    formats = []
    end = 0
    while end <= length:
        header = stored.read(10)
        if len(header) < 10:
            break
        count, level, mask = struct.unpack("<IHI", header)
        end += count
        formats.append((end, min(level, 8), paragraph_fields(stored, mask)))
    return formats


def _numberings(stored: io.BytesIO) -> dict[int, tuple[str, int]]:
    """Return the list numbering that PowerPoint 2000 added, by index: a scheme such as "(a)", and the first number."""
    numberings = {}
    for index in range(16):
        mask = number(stored.read(4))
        stored.read(2 if mask & 1 << 23 else 0)  # a picture as a bullet
        is_numbered = number(stored.read(2 if mask & 1 << 25 else 0))
        scheme, first = (number(stored.read(2)), number(stored.read(2))) if mask & 1 << 24 else (3, 1)
        if is_numbered:
            numberings[index] = _SCHEMES[scheme] if scheme < len(_SCHEMES) else "1.", first
        stored.read(4 if number(stored.read(4)) & 1 << 20 else 0)  # more formatting of the run
        mask = number(stored.read(4))  # of its language
        stored.read(sum(size for bit, size in ((0, 2), (1, 2), (2, 2), (6, 2), (5, 4)) if mask & 1 << bit))
    return numberings


def _runs(
    text: str, start: int, end: int, looks: list[tuple[int, Look]], links: list[tuple[int, int, str]]
) -> list[Run]:
    ends = [each for each, _ in looks]
    cuts = {start, end, *ends}
    for link_start, link_end, _ in links:
        cuts |= {link_start, link_end}
    runs = []
    for first, last in pairwise(sorted(cut for cut in cuts if start <= cut <= end)):
        index = bisect_right(ends, first)
        look = looks[index][1] if index < len(looks) else PLAIN
        for link_start, link_end, address in links:
            if link_start <= first < link_end:
                look = look._replace(link=address, colour=NO_COLOUR)
        words = utf16(text[first:last].encode("utf-16-le", "surrogatepass"))
        runs.append(Run(words.replace("\x0b", "\n").replace("\0", ""), look))
    return runs
