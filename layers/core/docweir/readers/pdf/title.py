"""Find a document's title on its first page."""

import re
from itertools import pairwise

from docweir.readers.pdf.prose import Piece

# A filing's cover says under the company's name what it is: "(Exact name of registrant)".
_NAME_CAPTION = re.compile(r"(?i)\((?:\w+ ){0,2}name of (?:the )?(?:registrant|company|issuer|entity|organi[sz]ation)")
_DIVISION = re.compile(r"(?i)(?:part|chapter|section|appendix|annex|exhibit|schedule) \w{1,4}|(?:table of )?contents")
_LONGEST = 120  # characters


def find_title(stated_title: str, pieces: list[Piece]) -> str | None:
    """Return the title, or None if the first page shows none for certain."""
    cover = [piece for piece in pieces if piece.block.page == 1]
    return _shown_title(stated_title, cover) or _captioned_name(cover) or _largest_line(cover, pieces)


def _shown_title(stated_title: str, cover: list[Piece]) -> str | None:
    """Return the title from the file's properties if the first page, `cover`, shows it too, or else None.

    The property is often a template's title or a file name.
    """
    title = " ".join(stated_title.split())
    shown = " ".join(piece.block.text for piece in cover[:12])
    return title if len(title) > 7 and title.casefold() in shown.casefold() else None


def _captioned_name(cover: list[Piece]) -> str | None:
    for before, piece in pairwise(cover):
        text = " ".join(piece.block.rows[0]) if piece.block.rows else piece.block.text
        caption = _NAME_CAPTION.search(text)
        if caption:
            name = text[: caption.start()].strip() or before.block.text
            if 0 < len(name) <= _LONGEST:
                return name
    return None


def _largest_line(cover: list[Piece], pieces: list[Piece]) -> str | None:
    """Return the text on the first page, `cover`, that is clearly larger than all other text, or None."""
    if not cover or len(cover) == len(pieces):
        return None
    largest = max(cover, key=lambda piece: piece.size)
    text = largest.block.text
    if not 3 < len(text) <= _LONGEST or sum(map(str.isalpha, text)) < len(text) / 2 or _DIVISION.fullmatch(text):
        return None
    has_rival = any(piece.size > 0.9 * largest.size for piece in pieces if piece is not largest)
    return None if has_rival else text
