"""Join the paragraphs and tables that run on into the next column or page."""

import re
from collections.abc import Container
from dataclasses import replace

from docweir.readers.pdf.geometry import CAPTION, FOOTER, HEADER, MARKER, wrap
from docweir.readers.pdf.prose import SENTENCE_END, Piece
from docweir.readers.pdf.tables.cells import Table, is_figure

_LOOK_BACK = 12  # blocks. Footnotes, captions and figures can stand between the halves of a sentence.
_LONG = 600  # characters. Past this, only the broken sentence is joined, so that the rest cites one page.
_SENTENCE_GAP = re.compile(r"(?<=[a-z)][.!?]) (?=[A-Z])|(?<=。)")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued|['’]d|\.)")


def append_page(pieces: list[Piece], page: list[Piece], hard_pages: Container[int | None]) -> None:
    """Add a page's blocks to `pieces`, joining the paragraphs and tables that continue from the column or page before.

    Nothing is joined to one of the `hard_pages`, because a parser's blocks may replace that page's own.
    """
    is_column_start = False
    for index, piece in enumerate(page):
        is_column_start = is_column_start or piece.opens_column
        if piece.table:
            starts_page = index == 0 or (index == 1 and page[0].lines < 3)
            if not starts_page or not _join_table(pieces, piece, hard_pages, has_title=index == 1):
                pieces.append(_as_paragraph_if_one_row(piece, piece.table))
            continue
        unfinished = _unfinished_paragraph(pieces, piece) if is_column_start else None
        if unfinished is None:
            if piece.lines > 1 and not CAPTION.match(piece.block.text):
                is_column_start = False
            pieces.append(piece)
            continue
        last_page, own_page = _last_page(pieces[unfinished]), piece.block.page
        if last_page == own_page or (last_page not in hard_pages and own_page not in hard_pages):
            _join_text(pieces, unfinished, piece)
            is_column_start = False
        else:
            pieces.append(piece)


def _last_page(piece: Piece) -> int:
    return piece.block.page_end or piece.block.page or 0


def _as_paragraph_if_one_row(piece: Piece, table: Table) -> Piece:
    if len(table.rows) > 1:
        return piece
    return Piece(replace(piece.block, kind="paragraph", text=" ".join(table.rows[0]), rows=None))


def _unfinished_paragraph(pieces: list[Piece], piece: Piece) -> int | None:
    """Return the index in `pieces` of the paragraph that `piece` continues, or None."""
    text = piece.block.text
    starts_item = MARKER.fullmatch(text.partition(" ")[0])
    if piece.block.kind != "paragraph" or piece.indented or starts_item or _is_in_margin(piece):
        return None
    for index in reversed(range(max(len(pieces) - _LOOK_BACK, 0), len(pieces))):
        before = pieces[index]
        if _last_page(before) < _last_page(piece) - 1 or (before.table and text[0].isupper()):
            return None
        is_footnote = before.size < 0.93 * piece.size
        if not (before.table or is_footnote or _is_in_margin(before) or CAPTION.match(before.block.text)):
            return index if _carries_on(before, piece) else None
    return None


def _carries_on(before: Piece, piece: Piece) -> bool:
    first_half, second_half = before.block.text, piece.block.text
    if before.size >= 1.1 * piece.size or before.block.kind == "code" or CAPTION.match(second_half):
        return False
    if len(first_half) <= 25 or "…" in first_half[-8:] or SENTENCE_END.search(first_half):
        return False
    return second_half[0].islower() or (before.fills_last_line and not piece.bold and not before.bold)


def _is_in_margin(piece: Piece) -> bool:
    """Check for a header or a footer that was kept because it does not recur."""
    _, top, _, bottom = piece.block.box or (0, 0, 1, 1)
    stands_alone = piece.lines == 1 and not piece.block.text[:1].islower() and not piece.block.text.endswith(".")
    return stands_alone and (bottom < HEADER or top > FOOTER)


def _join_text(pieces: list[Piece], index: int, piece: Piece) -> None:
    """Append the text of `piece` to the unfinished paragraph `pieces[index]`.

    If that makes a long paragraph across two pages, only the broken sentence is joined, as a block of its own.
    """
    before = pieces[index]
    text, rest = piece.block.text, ""
    if before.block.page != piece.block.page:
        if before.block.kind == "paragraph" and len(before.block.text) + len(text) > _LONG:
            gap = _SENTENCE_GAP.search(text)
            if gap:
                text, rest = text[: gap.start()], text[gap.end() :]
            before = _split_off_last_sentence(pieces, index)
        before.block.page_end = piece.block.page
    before.block.text = wrap(before.block.text, text)
    before.lines += piece.lines
    before.fills_last_line = piece.fills_last_line
    if rest:
        piece.block.text = rest
        piece.lines, piece.starts_bold = max(piece.lines, 4), False  # so that it is never taken for a heading
        pieces.append(piece)


def _split_off_last_sentence(pieces: list[Piece], index: int) -> Piece:
    """Move the last sentence of `pieces[index]` into a new piece after it, and return that piece.

    If the paragraph has one sentence, or already spans pages, return it unchanged.
    """
    piece = pieces[index]
    gaps = list(_SENTENCE_GAP.finditer(piece.block.text))
    if not gaps or piece.block.page_end:
        return piece
    sentence = replace(piece, block=replace(piece.block, text=piece.block.text[gaps[-1].end() :]))
    piece.block.text = piece.block.text[: gaps[-1].start()]
    pieces.insert(index + 1, sentence)
    return sentence


def _join_table(pieces: list[Piece], piece: Piece, hard_pages: Container[int | None], has_title: bool) -> bool:
    """Add the rows of `piece` to the table that ends the page before, if it continues it. Return whether it did.

    If either page is in `hard_pages`, `piece` only gets a copy of that table's header. `has_title` says that a line of
    text stands above it, which must then say "continued" or similar.
    """
    table, page = piece.table, piece.block.page
    earlier = _last_table(pieces[-4:-1] if has_title else pieces[-4:])
    if not (earlier and earlier.table and table and page) or _last_page(earlier) != page - 1:
        return False
    if has_title and not _CONTINUED.search(pieces[-1].block.text):
        return False
    whole = earlier.table
    body = _rows_that_carry_on(whole, table)
    if body is None:
        return False
    if body and not body[0][0] and not any(map(is_figure, body[0])):
        body[0][0] = whole.rows[-1][0]  # the rest of a row that the page break cut
    if page in hard_pages or page - 1 in hard_pages:
        header = [list(row) for row in whole.rows[: whole.header_rows]]
        table.rows[:] = header + body
        piece.block.header_rows = table.header_rows = len(header)
        return False
    earlier.block.row_pages = earlier.block.row_pages or [page - 1] * len(whole.rows)
    earlier.block.row_pages += [page] * len(body)
    earlier.block.page_end = page
    whole.rows += body
    return True


def _last_table(pieces: list[Piece]) -> Piece | None:
    """Return the last table, if only footnotes, stamps or "continued" lines follow it. Otherwise return None."""
    for piece in reversed(pieces):
        if piece.table:
            return piece
        if not _is_aside(piece):
            break
    return None


def _rows_that_carry_on(first: Table, second: Table) -> list[list[str]] | None:
    """Return the rows of `second` that continue `first`, or None if its columns or their names differ."""
    if len(first.edges) != len(second.edges):
        return None
    header = first.rows[: first.header_rows]
    if header and second.rows[: len(header)] == header:
        return second.rows[len(header) :]
    shifts = [(a - first.box.left) - (b - second.box.left) for a, b in zip(first.edges, second.edges, strict=True)]
    lines_up = all(abs(shift) < 0.08 * first.box.width for shift in shifts)
    return second.rows if lines_up and (second.header_is_guess or not second.header_rows) else None


def _is_aside(piece: Piece) -> bool:
    """Check for a footnote, a stamp, or a line such as "continued overleaf"."""
    block = piece.block
    is_at_foot = block.box is not None and block.box[1] > 0.85 and piece.lines < 3 and not piece.bold
    is_stamp = not piece.size  # text outside the page's flow is given no font size
    return is_at_foot or is_stamp or (piece.lines == 1 and bool(_CONTINUED.search(block.text)))
