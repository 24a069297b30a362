"""Decide which paragraphs are headings, and how deep: from bookmarks, or else from type size and numbering."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from docweir.model.blocks import Block
from docweir.readers.pdf.bookmarks import Bookmark, find_bookmarked
from docweir.readers.pdf.geometry import CAPTION, FOOTER, MARKER
from docweir.readers.pdf.prose import Piece

_NUMBER = re.compile(r"(\d{1,2}|[A-Z](?=\.))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
_DIVISION = re.compile(r"(?i)(part)\s+[IVX\d]+\b|(?:chapter|article|item|section|appendix|schedule)\s+[IVX\d]+[A-C]?\b")
_CJK_DIVISION = re.compile(r"第 ?[\d.一二三四五六七八九十百零〇]+ ?([编編章章节節条條])(?=\s)")
# The name of a clause that its text follows on the same line, as in "7.1 Rent. The tenant pays".
_RUN_IN_NAME = re.compile(r"(\d{1,2}(?:\.\d{1,2})*\.? +[A-Z][^.:]{2,60})[.:] +(?=[A-Z\"“(])")
_NAME_ALONE = re.compile(r"(\d{1,2}(?:\.\d{1,2})+\.? +[A-Z][^.:]{2,60})[.:]?")
_BLANK_NOTICE = re.compile(r"(?i)\b(?:intentionally|deliberately|purposely)\b.*\b(?:blank|empty)\b|\bleft blank\b")
_FORMULA_OR_ADDRESS = re.compile(r"[…@=]")
_SMALL_PRINT, _LARGE_TYPE = 0.88, 1.14  # shares of the body's type size
_LONGEST_HEADING = 160  # characters


class _Heading(NamedTuple):
    size: float
    rank: tuple[int, ...]  # among headings of one size, the greater rank is the higher heading
    bookmark_level: int  # 0 if no bookmark names it
    number: str  # such as "14.4."
    division: str  # such as "part"


def with_headings(pieces: list[Piece], bookmarks: list[Bookmark]) -> Iterator[Block]:
    """Yield the document's blocks, with headings as blocks of their own. A heading is cut out of its piece's text."""
    body_size = _body_size(pieces)
    bookmarked = find_bookmarked(pieces, bookmarks)
    path: list[_Heading] = []
    for index, piece in enumerate(pieces):
        block = piece.block
        if index in bookmarked:
            bookmark_level, length = bookmarked[index]
        else:
            following = pieces[index + 1] if index + 1 < len(pieces) else None
            bookmark_level = 0
            length = _heading_length(piece, body_size, following) or _clause_name_length(piece, following, path)
        if length:
            title = block.text[:length].strip()
            block.text = block.text[length:].lstrip(" .:")
            heading = _describe(title, piece, bookmark_level)
            _close_sections(path, heading)
            path.append(heading)
            yield replace(block, kind="heading", text=title, level=min(len(path), 6), page_end=None)
        if block.text or block.rows:
            yield block


def _body_size(pieces: list[Piece]) -> float:
    """Return the type size of most of the text."""
    letters_by_size: Counter[float] = Counter()
    for piece in pieces:
        if piece.block.kind != "code":
            letters_by_size[round(piece.size * 2) / 2] += len(piece.block.text)
    return max(letters_by_size, key=letters_by_size.__getitem__, default=0)


def _describe(title: str, piece: Piece, bookmark_level: int) -> _Heading:
    """Collect what decides how deep a heading lies: its size, number, kind and bookmark."""
    number = _NUMBER.match(title)
    division = _DIVISION.match(title)
    cjk_division = _CJK_DIVISION.match(f"{title} ")
    if cjk_division:
        kind_rank = 5 - "编編章章节節条條".index(cjk_division[1]) // 2
    elif division:
        kind_rank = 3 if division[1] else 2
    else:
        kind_rank = 1 if number else 0
    depth = number[2].count(".") if number else 0
    return _Heading(
        size=piece.size,
        rank=(kind_rank, -depth, piece.starts_bold, title.isupper()),
        bookmark_level=bookmark_level,
        number=f"{number[1]}{number[2]}." if number else "",
        division=division[0].split()[0].lower() if division else "",
    )


def _close_sections(path: list[_Heading], heading: _Heading) -> None:
    """Remove from `path`, the stack of open headings, those whose sections this heading ends."""
    # "Part III" ends "PART II", even if the two differ in style.
    open_divisions = [above.division for above in path]
    if heading.division and not heading.bookmark_level and heading.division in open_divisions:
        del path[open_divisions.index(heading.division) :]
    while path and not _is_under(heading, path[-1]):
        path.pop()


def _is_under(heading: _Heading, above: _Heading) -> bool:
    if heading.bookmark_level:
        return 0 < above.bookmark_level < heading.bookmark_level
    deeper = heading.number.count(".") - above.number.count(".")
    both_numbered = heading.number[:1].isdigit() and above.number[:1].isdigit()
    if both_numbered and (deeper or heading.size > 0.9 * above.size):
        return deeper > 0
    if abs(heading.size - above.size) > 0.06 * above.size:
        return heading.size < above.size
    return bool(above.bookmark_level) or heading.rank < above.rank


def _heading_length(piece: Piece, body_size: float, following: Piece | None) -> int:
    """Return how many characters of a paragraph are a heading: all, none, or the name that a clause starts with."""
    text = piece.block.text
    if piece.block.kind != "paragraph" or piece.size < _SMALL_PRINT * body_size:
        return 0
    cjk_division = _CJK_DIVISION.match(text)
    if cjk_division:
        stands_alone = len(text) < 30 and text[-1] not in "。；，"
        return len(text) if stands_alone else cjk_division.end()
    is_footer = piece.block.box and piece.block.box[1] > FOOTER
    if is_footer:
        return 0
    if piece.starts_bold and piece.size < 1.08 * body_size:
        run_in = _RUN_IN_NAME.match(text)
        if run_in and _is_name(run_in[1]):
            return run_in.end(1)
    if _reads_like_heading(piece, body_size) and _looks_like_heading(piece, body_size, following):
        return len(text)
    return 0


def _clause_name_length(piece: Piece, following: Piece | None, path: list[_Heading]) -> int:
    """Return the length of a clause name that is alone on its line, such as "14.4. Collection of Goods.", or 0."""
    name = _NAME_ALONE.fullmatch(piece.block.text)
    if not name or not following or piece.block.kind != "paragraph" or not _is_name(name[1]):
        return 0
    if _NUMBER.match(following.block.text):
        return 0  # an entry in a list of contents, or a short clause
    parent = name[1].split()[0].rstrip(".").rpartition(".")[0] + "."
    has_numbered_parent = any(heading.number.startswith(parent) for heading in path)
    leads_items = MARKER.fullmatch(following.block.text.partition(" ")[0])
    is_title_case = all(not word[0].islower() for word in name[1].split() if len(word) > 3)
    if piece.starts_bold and (has_numbered_parent or leads_items):
        return name.end(1)
    return name.end(1) if has_numbered_parent and is_title_case else 0


def _reads_like_heading(piece: Piece, body_size: float) -> bool:
    """Return whether the wording could be a heading: short, mostly letters, and not a part of a sentence."""
    text = piece.block.text
    if piece.lines > 3 or len(text) > _LONGEST_HEADING or text[0].islower() or text[-1] in ",;。，":
        return False
    if CAPTION.match(text):
        # In a book of tables, their large captions are the only headings.
        return piece.bold and piece.size > 1.25 * body_size and text.lower().startswith("table")
    if _FORMULA_OR_ADDRESS.search(text) or _BLANK_NOTICE.search(text):
        return False
    return sum(map(str.isalpha, text)) >= max(2, len(text) / 3)


def _looks_like_heading(piece: Piece, body_size: float, following: Piece | None) -> bool:
    """Check for large type, bold type, or a short plain line with a number or in capitals."""
    text = piece.block.text
    is_numbered = bool(_NUMBER.match(text) or _DIVISION.match(text))
    if piece.size > _LARGE_TYPE * body_size:
        return text[-1] != "." or piece.bold or len(text) < 60
    if piece.bold and piece.lines < 3:
        if not is_numbered and _is_label_and_value(text):
            return False
        return text[-1] != "." or _is_name(text)
    if piece.lines > 1 or len(text) >= 70 or text[-1] in ".:" or piece.fills_last_line or not _is_name(text):
        return False
    if is_numbered and text.isupper():
        return True
    leads_prose = following is not None and following.lines > 1 and not _NUMBER.match(following.block.text)
    return leads_prose and (is_numbered or text.isupper())


def _is_label_and_value(text: str) -> bool:
    if ": " not in text:
        return False
    label = text.partition(":")[0]
    return label.isupper() != text.isupper() or not _is_name(text)


def _is_name(text: str) -> bool:
    """Check that the text is short or in title case."""
    words = text.split()
    return len(words) < 5 or all(not word[0].islower() for word in words if len(word) > 4)
