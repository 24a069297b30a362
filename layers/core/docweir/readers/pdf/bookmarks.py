"""Read a file's bookmarks, and find the paragraphs that they name."""

import re
from collections import defaultdict
from typing import NamedTuple

import pypdfium2

from docweir.model.fields import letters
from docweir.readers.pdf.prose import Piece

# What may stand before a heading's name, such as "Chapter 2" or "A.1".
_LABEL = re.compile(r"(?i)(?:(?:part|chapter|section|article|appendix) )?(?:[\d.]+|[A-Z](?:\.\d+)*\.?|[IVX]+\.?):? ")


class Bookmark(NamedTuple):
    """An entry of the outline that a PDF viewer shows beside the pages."""

    page: int
    level: int  # from 1
    title: str


def read_bookmarks(document: pypdfium2.PdfDocument) -> list[Bookmark]:
    """Return the bookmarks that lead to a page of this file."""
    bookmarks = []
    for entry in document.get_toc():
        target = entry.get_dest()
        page_index = target.get_index() if target else None
        if page_index is not None:
            bookmarks.append(Bookmark(page_index + 1, entry.level + 1, entry.get_title()))
    return bookmarks


def find_bookmarked(pieces: list[Piece], bookmarks: list[Bookmark]) -> dict[int, tuple[int, int]]:
    """Return (heading level, characters in the heading) for each paragraph that a bookmark names, by its index."""
    indexes_by_page: dict[int | None, list[int]] = defaultdict(list)
    for index, piece in enumerate(pieces):
        if piece.block.kind in ("paragraph", "code"):
            indexes_by_page[piece.block.page].append(index)
    found: dict[int, tuple[int, int]] = {}
    for page, level, title in bookmarks:
        # A bookmark can point at the foot of the page before its heading.
        candidates = indexes_by_page[page] + indexes_by_page[page + 1][:3]
        match = _best_match(pieces, [index for index in candidates if index not in found], title)
        if match:
            index, length = match
            found[index] = level, length
    return found


def _best_match(pieces: list[Piece], candidates: list[int], title: str) -> tuple[int, int] | None:
    """Return the index of the candidate paragraph that starts with this title and the title's length there, or None."""
    names = sorted({letters(title), letters(title[_label_length(title) :])} - {""})
    matches = []
    for index in candidates:
        for name in names:
            length = _title_length(pieces[index], name)
            if length:
                matches.append((index, length))

    def quality(match: tuple[int, int]) -> tuple[bool, bool]:
        index, length = match
        return pieces[index].starts_bold, length == len(pieces[index].block.text)

    return max(matches, key=quality, default=None)


def _label_length(text: str) -> int:
    label = _LABEL.match(text)
    return label.end() if label else 0


def _title_length(piece: Piece, name: str) -> int:
    """Return how many characters at the start of a paragraph spell this name, or 0."""
    text = piece.block.text
    opening = text[: 2 * len(name) + 30]
    if name not in letters(opening):
        return 0
    for start in {0, _label_length(text)}:
        if letters(text[start:]) == name:
            return len(text)
        if not piece.starts_bold:
            continue
        for word in re.finditer(r"\S+", opening[start:]):
            title = text[start : start + word.end()]
            if letters(title) == name:
                return start + len(title.rstrip(".:"))
    return 0
