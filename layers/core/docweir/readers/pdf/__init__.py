"""Read the text layer of a PDF as blocks, and find the "hard" pages: those that need a parser, such as scans."""

import gc
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from docweir.errors import Hold
from docweir.model import hidden, marks
from docweir.model.blocks import Block, Extraction, HardPage
from docweir.model.holds import HoldCode
from docweir.readers.pdf.bookmarks import read_bookmarks
from docweir.readers.pdf.content.features import may_have_gradients, may_have_layers
from docweir.readers.pdf.content.page import open_content, to_page
from docweir.readers.pdf.display import join_drop_capitals, lift_watermarks
from docweir.readers.pdf.geometry import LINE_END, Page, count_letters
from docweir.readers.pdf.headings import with_headings
from docweir.readers.pdf.hyphens import Vocabulary, keeps_words_whole
from docweir.readers.pdf.joining import append_page
from docweir.readers.pdf.layout import lay_out
from docweir.readers.pdf.margins import without_margins
from docweir.readers.pdf.prose import Piece, texts_of
from docweir.readers.pdf.title import find_title
from docweir.readers.pdf.verdict import find_icons, judge_layout, judge_text

MAX_PAGES = 10_000
_TAIL_BYTES = 65536  # in which the end marker must lie
_PAGES_PER_OPENING = 64  # PDFium keeps every stream that it has read, pictures included, until the file is closed
_STRUCK_WORDS = re.compile(r"\[struck out: [^\]]*\](?: ?\[struck out: [^\]]*\])+")
_EXPORT_AGAIN = "Download or export the PDF again, and check that it opens."


@dataclass(slots=True)
class _Findings:
    """What is learnt about the pages while they are read."""

    hard_pages: dict[int | None, HardPage] = field(default_factory=dict)
    pages_without_hyphenation: set[int | None] = field(default_factory=set)
    commented_pages: list[int] = field(default_factory=list)
    pages_with_lost_letters: list[int] = field(default_factory=list)
    pages_with_icons: list[int] = field(default_factory=list)


def read_pdf(path: Path) -> Extraction:
    """Return a PDF's blocks, and the pages that need a parser. Raises Hold if the file cannot be read."""
    with closing(_open(path)) as document, _garbage_collection_paused():
        findings = _Findings()
        pieces: list[Piece] = []
        for page in without_margins(_readable_pages(path, len(document), findings)):
            letters_before = count_letters(page.text())
            page_pieces = lay_out(page)
            verdict = judge_layout(page, letters_before, page_pieces)
            if verdict:
                findings.hard_pages[page.number] = verdict
            if keeps_words_whole(page.runs):
                findings.pages_without_hyphenation.add(page.number)
            if not verdict or verdict.has_usable_text:
                append_page(pieces, page_pieces, findings.hard_pages)
        if findings.pages_with_icons and not pieces and not findings.hard_pages:
            reason = "The PDF has no text, and its pictures are too small to hold a word."
            raise Hold(HoldCode.NO_TEXT, reason, "Delete it, or export it with its pictures at their full size.")
        _finish_texts([piece.block for piece in pieces], findings)
        title = find_title(document.get_metadata_value("Title"), pieces)
        return Extraction(
            list(with_headings(pieces, read_bookmarks(document))),
            title=title,
            pages=len(document),
            hard_pages=sorted(findings.hard_pages.values(), key=lambda verdict: verdict.page),
            notes=_notes(document, findings),
        )


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Turn off the garbage collector inside this context, for speed.

    A PDF has millions of words, and they form no cycles.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _open(path: Path) -> pypdfium2.PdfDocument:
    """Open a PDF, or raise Hold if it is cut short, locked, damaged or too long."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        _, end_marker, after_marker = file.read().rpartition(b"%%EOF")
    # PDFium would rebuild what it can of a file that was cut short, and say nothing of the rest.
    if not end_marker or b" obj" in after_marker:
        raise Hold(HoldCode.TRUNCATED, "The PDF stops before its end marker, so part of it is missing.", _EXPORT_AGAIN)
    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Hold(HoldCode.PASSWORD, "The PDF needs a password to open.", "Upload a copy without one.") from error
        raise Hold(HoldCode.DAMAGED, "The PDF is damaged or has no pages.", _EXPORT_AGAIN) from error
    page_count = len(document)
    if page_count > MAX_PAGES:
        document.close()
        reason = f"The PDF has {page_count:,} pages; the limit is {MAX_PAGES:,}."
        raise Hold(HoldCode.TOO_MANY_PAGES, reason, "Split it into smaller files.")
    return document


def _readable_pages(path: Path, page_count: int, findings: _Findings) -> Iterator[Page]:
    """Yield the pages that have usable text, and record in `findings` what is wrong with any page."""
    has_layers, has_gradients = may_have_layers(path), may_have_gradients(path)
    for first in range(1, page_count + 1, _PAGES_PER_OPENING):
        with closing(pypdfium2.PdfDocument(path)) as document:
            document.init_forms()
            for number in range(first, min(first + _PAGES_PER_OPENING, page_count + 1)):
                page = _read_page(document, number, has_layers, has_gradients, findings)
                if page:
                    yield page
        gc.collect(0)  # ctypes leaves a few cycles on every page


def _read_page(
    document: pypdfium2.PdfDocument, number: int, has_layers: bool, has_gradients: bool, findings: _Findings
) -> Page | None:
    """Read one page and add to the findings. Return None if the page has no usable text."""
    try:
        with open_content(document, number, has_layers, has_gradients) as content:
            page = to_page(content)
            join_drop_capitals(page)
            lift_watermarks(page)
            icons = find_icons(content, page)
            verdict = judge_text(content, page, icons)
    except pypdfium2.PdfiumError as error:
        reason = f"Page {number} of the PDF's {len(document)} cannot be read."
        raise Hold(HoldCode.DAMAGED, reason, _EXPORT_AGAIN) from error
    if content.annotations.has_comments:
        findings.commented_pages.append(number)
    if icons and not verdict:
        findings.pages_with_icons.append(number)
    if verdict:
        findings.hard_pages[number] = verdict
        if not verdict.has_usable_text:
            return None
    if page.has_lost_letters:
        findings.pages_with_lost_letters.append(number)
    return page


def _finish_texts(blocks: list[Block], findings: _Findings) -> None:
    """Finish the blocks' texts in place: keep or remove each hyphen at a line's end, and merge crossed-out words."""

    @cache
    def vocabulary() -> Vocabulary:
        return Vocabulary(chain.from_iterable(map(texts_of, blocks)))

    def finished(text: str, page: int | None) -> str:
        if "[struck out: " in text:
            text = _STRUCK_WORDS.sub(_as_one_passage, text)
        if LINE_END in text:
            text = vocabulary().settle(text, page in findings.pages_without_hyphenation)
        return text

    for block in blocks:
        block.text = finished(block.text, block.page)
        for row in block.rows or ():
            row[:] = [finished(cell, block.page) for cell in row]


def _as_one_passage(words: re.Match[str]) -> str:
    return marks.tidy(words[0])


def _some_pages(numbers: list[int]) -> str:
    return f"{len(numbers)} of the pages, starting with page {numbers[0]}"


def _notes(document: pypdfium2.PdfDocument, findings: _Findings) -> list[str]:
    """Return notes on what was not read, such as comments and attachments. Also mark the file as partly unread."""
    notes = []
    if findings.commented_pages:
        hidden.mark_unread()
        notes.append(f"Comments were not read on {_some_pages(findings.commented_pages)}.")
    if findings.pages_with_lost_letters:
        pages = _some_pages(findings.pages_with_lost_letters)
        notes.append(
            f"Some words lack a letter on {pages}, because their font has no text for it. Export the PDF again."
        )
    if findings.pages_with_icons:
        notes.append(f"A picture too small to hold a word was not read on {_some_pages(findings.pages_with_icons)}.")
    attachments = document.count_attachments()
    if attachments:
        hidden.mark_unread()
        notes.append(f"The PDF's attached files ({attachments}) were not read. Upload them separately.")
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        hidden.mark_unread()
        notes.append(
            "The PDF is a dynamic XFA form, and only its fallback pages were read. Print it to PDF from Adobe Reader."
        )
    return notes
