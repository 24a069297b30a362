"""Measures text without a tokenizer, and cuts it at the best place that fits."""

import math
import re
import unicodedata
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase, digits
from zlib import adler32

from docweir.model.chunk_limits import MAX_TEXT_BYTES

TOKEN = 8  # weights are in eighths of a token, so that they add up exactly


def _weight_table() -> bytes:
    """Return a table of what each UTF-8 byte adds to the estimate of tokens, in eighths of a token."""
    weights = [8] * 256  # punctuation; the first byte of Hangul and of emoji
    # A vocabulary has whole English words and only pieces of others, so letters that are rare in English weigh most.
    letters = ((ascii_lowercase, 1), ("el", 2), ("adi", 3), ("g", 6), ("u", 7), ("bjkqvwz", 8), (ascii_uppercase, 4))
    for characters, weight in (*letters, (digits, 5), (" \n\t", 1)):
        for character in characters:
            weights[ord(character)] = weight
    weights[0x80:0xC0] = [6] * 0x40  # every byte after a character's first
    weights[0xC0:0xE0] = [3] * 0x20  # accents, Greek, Cyrillic, Hebrew and Arabic come to over a token a character
    weights[0xE0:0xEA] = [0] * 0x0A  # Indic, Thai, Chinese and Japanese come to one and a half
    return bytes(weights)


_WEIGHTS = _weight_table()
_SUMMABLE = 8000  # the low half of an Adler checksum is the bytes' sum, while that is under 65,521
# Lower case, upper case and digits get two bits each. The bits change at both ends of a run, which adds half a token.
_CLASSES = bytes(
    (chr(byte) in ascii_lowercase) * 3 | (chr(byte) in ascii_uppercase) * 12 | (chr(byte) in digits) * 48
    for byte in range(256)
)

_SENTENCE_END = re.compile(r"[.!?؟۔।。！？](?:(?<=[。！？])[」』）”’]*+\s*+|[\"'”’»)\]]*+\s++(?![a-z]))")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.])(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|[Nn]os?|Nr|Figs?|Eq|Sec|Art|Vol|vs|cf|pp|al|approx|Inc|Ltd|Co|Corp)\Z"
    r"|(?:^|\n|[.:;] )\d{1,2}(?:\.\d{1,2})*\Z"  # the number of what follows
)
_NEW_POINT = re.compile(r"(?<=\n)[A-Z][^\n.,]{2,60}\n[A-Z]|\(?(?:[a-z]|[ivx]{2,4}|\d\d?)[.)]\s")  # a label, or "(b)"
_FEW_WORDS = 60  # in characters
_DETOUR = 200  # characters by which a cut may be less even, to fall before a new point
# Places to cut inside a sentence, best first: a real line break, a clause, a phrase, any line. Each finds the last.
_WEAKER_ENDS = [re.compile(f"(?s:.*)(?:{end})") for end in (r"(?<![a-z,])\n", r"[;:؛]\s|；", r"[,،]\s|[，、]", r"\n")]
_SPACES = (" ", "\n", "\t", "\u3000", "\u200b", "\xa0")


def weigh(text: str) -> int:
    """Return the text's weight: a high estimate of its tokens, in eighths of a token.

    Each byte adds to the weight, and so does each run of letters or digits. No text weighs less than its length in
    bytes, or more than the sum of its parts.
    """
    data = text.encode()
    classes = int.from_bytes(data.translate(_CLASSES))
    total = (classes ^ classes << 8).bit_count()  # the bits that differ from those of the next byte
    weights = data.translate(_WEIGHTS)
    # A checksum adds up bytes many times faster than `sum` does.
    if len(weights) <= _SUMMABLE:
        return total + (adler32(weights, 0) & 0xFFFF)
    return total + sum(adler32(weights[at : at + _SUMMABLE], 0) & 0xFFFF for at in range(0, len(weights), _SUMMABLE))


class Ruler:
    """Measures and cuts text. Every size, and every `room` argument, is in eighths of a token.

    `aim` is a chunk's usual size, and `most` is its limit. If the limit on bytes is the tighter one, `size` counts
    bytes on the same scale.
    """

    def __init__(self, aim_tokens: int, most_tokens: int) -> None:
        self.aim = aim_tokens * TOKEN
        self.most = most_tokens * TOKEN
        self.size = weigh if self.most <= MAX_TEXT_BYTES else self._weight_or_bytes
        self.gap = self.size("\n")  # between two blocks

    def _weight_or_bytes(self, text: str) -> int:
        return max(weigh(text), math.ceil(len(text.encode()) * self.most / MAX_TEXT_BYTES))

    def reach(self, text: str, start: int, room: int) -> int:
        """Return an `end` for which `text[start:end]` fits in `room`. It is close to the largest such end."""
        end = min(len(text), start + room // 3 + 1)  # a little past where English prose would end
        size = self.size(text[start:end])
        if size < room * 0.9:
            end = min(len(text), start + room)  # no character weighs less than 1
            size = self.size(text[start:end])
        while size > room:
            end = start + (end - start) * room // size
            size = self.size(text[start:end])
        return end

    def cut(
        self, text: str, room: int, slack: int = 0, used: int = 0, *, by_line: bool = False, size: int = 0
    ) -> Iterator[str]:
        """Yield pieces of about equal size that fit in `room`, and that together are the text.

        A piece may be larger by `slack`, to end with a sentence. `used` is how much of the first piece's room is taken
        already. The first piece is empty if that keeps a sentence whole. `by_line` cuts at line ends, for code. `size`
        is the text's size, if it is known.
        """
        most = room + slack
        start = 0
        left = (size or self.size(text)) + used
        while left > most:
            furthest = self.reach(text, start, most - used)
            if furthest == len(text):
                break
            if by_line:
                end = _line_end(text, start, furthest)
            else:
                equal_share = left // math.ceil(left / room) - used
                even = start + (furthest - start) * equal_share // (most - used)
                end = self._prose_end(text, start, furthest, even, most, may_be_empty=bool(used))
            piece = text[start:end]
            yield piece
            left -= used + self.size(piece)
            start, used = end, 0
            if left <= most:  # pieces can weigh more than their whole, so `left` may be too low by now
                left = self.size(text[start:])
        yield text[start:]

    def _prose_end(self, text: str, start: int, furthest: int, even: int, most: int, may_be_empty: bool) -> int:
        """Return where to end the piece that begins at `start`: at a sentence end if possible, and by `furthest`.

        `even` is where a cut would give pieces of equal size. `most` is the largest size of a piece. With
        `may_be_empty`, the result is `start` if the first sentence does not fit here but fits whole in the next chunk.
        """
        end = sentence_end(text, start, furthest, even)
        if end > start and not self._leaves_few_words(text, start, end, most):
            return end
        if end == start and may_be_empty and sentence_end(text, 0, self.reach(text, 0, most), 0):
            return start  # the first sentence fits whole into the next chunk
        return _weaker_end(text, start, furthest, even)

    def _leaves_few_words(self, text: str, start: int, end: int, room: int) -> bool:
        """Return whether this cut leaves a few words alone, before a sentence that has to be cut anyway."""
        if end - start > _FEW_WORDS or end == len(text):
            return False
        furthest = self.reach(text, end, room)
        return furthest < len(text) and sentence_end(text, end, furthest, end) == end

    def words(self, text: str, about: int, room: int) -> Iterator[str]:
        """Yield the text in groups of whole words, each of roughly the size `about`.

        A group that takes more than half of `room` is cut further, even inside a word.
        """
        for run in re.finditer(rf"(?s).{{1,{about // 3 + 1}}}[^\s。、，]*+[。、，]?\s*+", text):
            if self.size(run[0]) <= room // 2:
                yield run[0]
            else:
                yield from self.cut(run[0], room // 2)

    def shorten(self, text: str, room: int) -> str:
        """Return the text on one line, cut to fit in `room`. It ends with an ellipsis if it had to be cut."""
        text = " ".join(text.split()) if room > 0 else ""
        if self.size(text) <= room:
            return text
        end = self.reach(text, 0, max(room - self.size("…"), 0))
        if not end:
            return ""
        return text[: _word_end(text, 0, end)].rstrip() + "…"


def sentence_end(text: str, start: int, end: int, wanted: int) -> int:
    """Return the best sentence end from `start` to `end`, near the position `wanted`, or `start` if there is none."""

    def distance(found: re.Match[str]) -> int:
        after = found.end()
        return abs(after - wanted) - (_DETOUR if _NEW_POINT.match(text, after) else 0)

    for found in sorted(_SENTENCE_END.finditer(text, start, end + 2), key=distance):
        mark = found.start()
        fits = mark + len(found[0].rstrip()) <= end
        is_abbreviation = text[mark] == "." and _ABBREVIATION.search(text[max(mark - 10, start) : mark])
        if fits and not is_abbreviation:
            return min(found.end(), end)
    return start


def _weaker_end(text: str, start: int, end: int, even: int) -> int:
    """Return the best place to cut inside a sentence. `even` is where a cut would give pieces of equal size."""
    latest = (max(even, start) + end) // 2  # a cut at `end` could leave a tiny last piece
    earliest = (start + latest) // 2
    for pattern in _WEAKER_ENDS:
        found = pattern.match(text, earliest, latest)
        if found:
            return found.end()
    return _after_last(text, _SPACES, earliest, latest) or _word_end(text, start, end)


def _line_end(text: str, start: int, end: int) -> int:
    """Return the best place to cut code: after a blank line, or else after any line."""
    blank = _after_last(text, ("\n\n",), (start + end) // 2, end)
    return blank or _after_last(text, ("\n",), start, end) or _word_end(text, start, end)


def _word_end(text: str, start: int, end: int) -> int:
    if end > start and text[end : end + 1].isspace():
        return end
    return _after_last(text, _SPACES, start, end) or _character_end(text, start, end)


def _after_last(text: str, marks: tuple[str, ...], start: int, end: int) -> int:
    """Return the position after the last of these marks in the range, or 0 if there is none."""
    last = 0
    for mark in marks:
        at = text.rfind(mark, start, end)
        if at >= 0:
            last = max(last, at + len(mark))
    return last


def _character_end(text: str, start: int, end: int) -> int:
    """Return a place to cut, at or before `end`, that is never inside an emoji or before an accent."""
    if text[max(end - 1, start) : end + 1].isascii():
        return max(end, start + 1)
    import regex  # it is imported here because most cold starts never need it

    places = [start + found.start() for found in regex.finditer(r"\X", text[start : end + 1])][1:]
    for at in reversed(places):
        if unicodedata.category(text[at]) not in ("Po", "Pe", "Pf", "Lm"):  # no piece starts with closing punctuation
            return at
    return places[-1] if places else max(end, start + 1)
