"""Finds what a reviewer must look at: the pages with doubts, and where each weak word is in the text. No I/O."""

import re
from dataclasses import dataclass

from docweir.model.blocks import Block, Box, Word
from docweir.review.editor import CorrectionEditor, Entry
from docweir.review.plain_text import BLOCK_SEPARATOR, write_block

LINE_SPACING = 1.3  # the distance between two lines, in heights of a word


@dataclass(frozen=True, order=True)
class Position:
    """A range of an entry's text. For writing that gave no text, it is the empty range where the text belongs."""

    entry: int
    start: int
    end: int


@dataclass(frozen=True)
class _Span:
    """One block's text within its entry."""

    entry: int
    offset: int
    text: str
    block: Block


def doubtful_pages(editor: CorrectionEditor) -> list[int]:
    """Return every page that would hold the file on its own. The hold's reason names only the worst one."""
    extraction = editor.extraction
    pages: set[int | None] = set(extraction.unread_pages)
    for score in extraction.scores:
        has_unread_writing = score.lost_lines or any(not word.text for word in score.weak)
        if has_unread_writing or editor.gate.is_doubtful(score.score):
            pages.add(score.page)

    scored_pages = {score.page for score in extraction.scores}
    scanned_pages = {hard.page for hard in extraction.hard_pages if not hard.has_usable_text}
    for entry in editor.entries:
        page = entry.place.page
        if entry.field and editor.gate.is_doubtful(entry.field.confidence):
            pages.add(page)
        if not entry.field and not entry.blocks and page in scanned_pages and page not in scored_pages:
            pages.add(page)  # the parser returned nothing for it
    return sorted(page for page in pages if page)


class WordFinder:
    """Finds weak words in the entries' text. A parser gives only a word's box or time, so the choice is by distance."""

    def __init__(self, entries: list[Entry]) -> None:
        self._spans_by_page: dict[int | None, list[_Span]] = {}
        self._given: set[Position] = set()
        for number, entry in enumerate(entries):
            if entry.field:
                continue
            for page in entry.place.pages or [None]:
                self._spans_by_page.setdefault(page, []).extend(_spans(number, entry))

    def find(self, word: Word, page: int | None) -> Position | None:
        """Return where the word is, or None if its page has no entry."""
        spans = self._spans_by_page.get(page, [])
        if not spans:
            return None
        if word.text:
            pattern = re.compile(rf"(?<![A-Za-z0-9]){re.escape(word.text)}(?![A-Za-z0-9])")
            having_it = [span for span in spans if word.text in span.text and pattern.search(span.text)]
            if having_it and not word.box and word.start_seconds is None:
                return self._next_occurrence(pattern, having_it)
            if having_it:
                span = min(having_it, key=lambda span: _distance(span.block, word))
                start = _nearest(span, word, [found.start() for found in pattern.finditer(span.text)])
                return Position(span.entry, start, start + len(word.text))
        return _gap_for(word, spans)

    def _next_occurrence(self, pattern: re.Pattern[str], spans: list[_Span]) -> Position | None:
        """Return the first match that no earlier word has taken, and mark it as taken. None means that none is left.

        A model gives its doubtful words no box, so only their order says where they are.
        """
        for span in spans:
            for found in pattern.finditer(span.text):
                position = Position(span.entry, span.offset + found.start(), span.offset + found.end())
                if position not in self._given:
                    self._given.add(position)
                    return position
        return None


def _spans(number: int, entry: Entry) -> list[_Span]:
    spans = []
    offset = 0
    for block in entry.blocks:
        text = write_block(block)
        if text:
            spans.append(_Span(number, offset, text, block))
            offset += len(text) + len(BLOCK_SEPARATOR)
    return spans or [_Span(number, 0, "", entry.place)]


def _gap_for(word: Word, spans: list[_Span]) -> Position:
    """Return the place between two words, or between two blocks, where missing writing belongs."""
    span = min(spans, key=lambda span: _distance(span.block, word))
    box = span.block.box
    if word.box and box and _middle(word.box)[1] < box[1]:
        at = max(span.offset - 1, 0)  # the empty line above the block
    elif word.box and box and _middle(word.box)[1] > box[3]:
        at = span.offset + len(span.text) + 1  # the empty line below it; the page adds one after the last block
    else:
        word_ends = [found.end() for found in re.finditer(r"\S+", span.text)]
        at = _nearest(span, word, [0, *word_ends])
    return Position(span.entry, at, at)


def _distance(block: Block, word: Word) -> float:
    """Return how far the word is outside the block, on the page or in time."""
    if word.box and block.box:
        across, down = _middle(word.box)
        left, top, right, bottom = block.box
        return max(left - across, 0, across - right) + max(top - down, 0, down - bottom)
    if word.start_seconds is not None and block.start_seconds is not None:
        end = block.end_seconds or block.start_seconds
        return max(block.start_seconds - word.start_seconds, 0, word.start_seconds - end)
    return float("inf")


def _nearest(span: _Span, word: Word, offsets: list[int]) -> int:
    """Of some offsets in the block's text, return the one nearest to the word, as an offset in the entry."""
    expected = _share_before(span.block, word) * len(span.text)
    return span.offset + min(offsets, key=lambda offset: abs(offset - expected))


def _share_before(block: Block, word: Word) -> float:
    """Estimate which share of the block's text comes before the word."""
    if word.box and block.box:
        left, top, right, bottom = block.box
        height = max(bottom - top, 1e-6)
        word_height = max(word.box[3] - word.box[1], 1e-6)
        lines = max(1, round(height / word_height / LINE_SPACING))
        line = min(int((_middle(word.box)[1] - top) / height * lines), lines - 1)
        along_line = (word.box[0] - left) / max(right - left, 1e-6)
        return (line + min(max(along_line, 0), 1)) / lines
    if word.start_seconds is not None and block.start_seconds is not None and block.end_seconds:
        return (word.start_seconds - block.start_seconds) / max(block.end_seconds - block.start_seconds, 1e-6)
    return 0


def _middle(box: Box) -> tuple[float, float]:
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2
