"""Packs each section's blocks into chunks, up to the room that the prefix leaves. Blocks stay whole where they can."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from docweir.chunking import tables
from docweir.chunking.cutting import TOKEN, Ruler
from docweir.chunking.naming import Prefix
from docweir.chunking.outline import Heading, Section
from docweir.model.blocks import Block
from docweir.model.chunk_limits import check_totals

_TINY = 32 * TOKEN  # less than this means little in a chunk of its own
_STRETCH = 1.3  # how far past its aim a chunk may go to finish a sentence, a paragraph or a section
_FIGURES_SHARE = 0.45  # of the aim, because among many figures a row's label hardly shows in the vector
_BODY_OVER_PREFIX = 5  # a body is this many times its prefix, or all chunks would look alike
_PADDING = re.compile(r"( )  +|(___|---|\.\.\.)[_.-]+")  # each character of an indent or a dotted line costs a token
_CAPTION = re.compile(r"(?:Table|TABLE|Exhibit|Schedule|Tabelle|Tableau|Tabla|表) ?[\dA-Z]")


@dataclass(slots=True)
class Draft:
    """A chunk before it has metadata. `cited` holds the blocks whose pages, times and speakers it cites."""

    section: Section
    body: str
    cited: list[Block]
    context: str = ""  # for the prefix: the heading, where the body does not start with it, and what `context` adds
    repeated: int = 0  # how many of the body's first characters an earlier chunk also has
    siblings: tuple[Heading, ...] = ()  # of the sections that were merged into this one
    spare: int = 0  # at least this much of the limit is left for more context


def rendered(block: Block) -> str:
    """Return the block as it stands in a chunk."""
    if block.kind == "table":
        return tables.whole(block)
    if block.kind == "code":
        return block.text.replace("\r\n", "\n").strip("\n").rstrip()
    text = block.text.strip()
    if "   " in text or "____" in text or "----" in text or "...." in text:
        text = _PADDING.sub(r"\1\2", text)
    return f"{block.speaker}: {text}" if block.speaker and text else text


def pack(sections: Iterable[Section], ruler: Ruler, prefix: Prefix, *, merge_tiny: bool = True) -> Iterator[Draft]:
    """Yield each section's chunks.

    With `merge_tiny`, a tiny section joins the section beside it, if both have the same parent and fit in one chunk.
    """
    aim = min(max(ruler.aim, prefix.size * _BODY_OVER_PREFIX), int(ruler.aim * _STRETCH))
    most = ruler.most - prefix.size
    room = min(aim, most)
    stretched = min(int(room * _STRETCH), most)
    pending: Draft | None = None  # a whole section, which the next one may still join
    pending_size = 0
    for section in sections:
        texts = list(map(rendered, section.blocks))
        sizes = list(map(ruler.size, texts))
        size = sum(sizes) + ruler.gap * len(sizes)
        can_merge = merge_tiny and min(pending_size, size) < _TINY and pending_size + size <= room
        if pending and can_merge and _are_siblings(pending.section, section):
            pending.body = "\n".join(filter(None, [pending.body, *texts]))
            pending.cited = pending.cited + section.blocks
            pending.siblings += section.path[-1:]
            pending.spare -= size
            pending_size += size
            continue
        if pending:
            yield pending
            pending = None
        has_long_table = size > room and any(block.kind == "table" for block in section.blocks)
        if size <= stretched and not has_long_table:
            pending = Draft(section, "\n".join(filter(None, texts)), section.blocks, spare=most - size)
            pending_size = size
        else:
            yield from _Packer(section, ruler, prefix, aim).drafts(texts, sizes)
    if pending:
        yield pending


def _are_siblings(first: Section, second: Section) -> bool:
    """Return whether two sections have the same parent heading, and meet on one page of one file."""
    return (
        len(first.path) == len(second.path)
        and first.path[:-1] == second.path[:-1]
        and first.blocks[-1].page == second.blocks[0].page
        and first.blocks[-1].member == second.blocks[0].member
    )


class _Packer:
    """Cuts a section that is too long for one chunk.

    It has three sizes for a body: `room` is the usual one, `stretched` is allowed to finish a sentence, a paragraph
    or the section, and `most` is the hard limit.
    """

    def __init__(self, section: Section, ruler: Ruler, prefix: Prefix, aim: int) -> None:
        self.section = section
        self.ruler = ruler
        self.heading = prefix.heading(section.path)
        heading_size = ruler.size(self.heading) + ruler.gap if self.heading else 0
        self.most = ruler.most - prefix.size - heading_size
        self.room = min(aim, self.most)
        self.stretched = min(int(self.room * _STRETCH), self.most)
        self.done: list[Draft] = []
        # The chunk that is being filled.
        self.parts: list[str] = []
        self.cited: list[Block] = []
        self.repeated = 0
        self.used = -heading_size  # the first chunk has its heading in the body, and none in the prefix

    def drafts(self, texts: list[str], sizes: list[int]) -> list[Draft]:
        """Return the section's chunks, given the text and the size of each of its blocks."""
        rest = sum(sizes) + self.ruler.gap * len(sizes)
        for block, text, size in zip(self.section.blocks, texts, sizes, strict=True):
            if text:
                self._place(block, text, size, rest)
            rest -= size + self.ruler.gap
        self._close()
        return self.done

    def _place(self, block: Block, text: str, size: int, rest: int) -> None:
        """Put one block into this chunk, the next one, or several. `rest` is the size of all that is left."""
        if block.kind == "table" and self.used + size > self._table_room(text):
            self._place_table(block, text, size)
            return
        largest_whole = self.most if block.kind == "code" else self.stretched
        fits = self.used + size <= self.room or self.used + rest <= self.stretched
        if fits or (self._is_only_a_lead_in() and self.used + size <= min(largest_whole + _TINY, self.most)):
            self._add(block, text, size)
        elif size <= largest_whole:
            self._close()
            self._add(block, text, size)
        else:
            self._place_in_pieces(block, text, size)

    def _place_in_pieces(self, block: Block, text: str, size: int) -> None:
        """Cut a block that is too long for any chunk. Each piece of a speech names its speaker again."""
        ruler = self.ruler
        is_code = block.kind == "code"
        speaker = ruler.shorten(block.speaker, self.room // 4) + ": " if block.speaker else ""
        if self.used > self.room // 2:
            self._close()
        room = self.room - ruler.size(speaker)
        slack = self.stretched - self.room
        pieces = ruler.cut(text, room, slack, max(self.used, 0), by_line=is_code, size=size)
        piece = ""
        for number, raw_piece in enumerate(pieces):
            if number:
                self.used = self.stretched  # an upper bound, because measuring each piece would be slow
                self._close()
                self.used = 0
            piece = raw_piece.strip("\n").rstrip() if is_code else raw_piece.strip()
            if not piece:
                continue
            if number and not piece.startswith(speaker):
                piece = speaker + piece
                self.repeated = len(speaker)
            self._add(block, piece, 0)
        self.used += ruler.size(piece)  # only the last piece can be followed by more in its chunk

    def _place_table(self, table: Block, text: str, size: int) -> None:
        """Add a table that does not fit in this chunk. Each of its chunks gets the caption and the header rows."""
        caption = "" if table.text else self._take_caption()
        if caption:
            table = replace(table, text=caption)
            text = f"{caption}\n{text}"
            size = self.ruler.size(text)
        room = self._table_room(text)
        fits_whole = size <= min(room * _STRETCH, self.most)
        pieces = [("", text, table)] if fits_whole else tables.pieces(table, self.ruler, room, self.most)
        for repeated, new, cited in pieces:
            piece = f"{repeated}\n{new}".strip()
            size = self.ruler.size(piece)
            has_room = self.used + size <= self.most and self.used <= self.room // 2
            if repeated or not (has_room and self._is_only_a_lead_in()):
                self._close()
            if piece:
                self.repeated = len(repeated)
                self._add(cited, piece, size)

    def _take_caption(self) -> str:
        """Take the last paragraph out of this chunk and return it, if it introduces the table that follows."""
        if not self.parts or self.cited[-1].kind != "paragraph":
            return ""
        paragraph = self.parts[-1]
        size = self.ruler.size(paragraph)
        if size >= self.room // 3 or not (_CAPTION.match(paragraph) or paragraph.endswith(":")):
            return ""
        self.used -= size + self.ruler.gap
        self.cited.pop()
        return self.parts.pop()

    def _table_room(self, text: str) -> int:
        """Return the usual size of a chunk of this table. A table of numbers gets smaller chunks by default."""
        has_default_size = self.ruler.aim < self.ruler.most  # the user has not set `max_tokens`
        if has_default_size and tables.is_of_figures(text):
            return int(self.room * _FIGURES_SHARE)
        return self.room

    def _is_only_a_lead_in(self) -> bool:
        """Return whether the chunk so far ends with a heading or is tiny, so that it should stay with what follows."""
        if not self.cited:
            return False
        kind = self.cited[-1].kind
        return kind == "heading" or (kind != "table" and self.used < _TINY)

    def _add(self, block: Block, text: str, size: int) -> None:
        self.parts.append(text)
        self.cited.append(block)
        self.used += size + self.ruler.gap

    def _close(self) -> None:
        """Finish the chunk that is being filled, unless it is empty."""
        if not self.parts:
            return
        draft = Draft(
            section=self.section,
            body="\n".join(self.parts),
            cited=self.cited,
            context=self.heading if self.done else "",
            repeated=self.repeated,
            spare=self.most - self.used,
        )
        self.done.append(draft)
        check_totals(len(self.done))  # a long table is one section, so do not wait for its end
        self.parts, self.cited = [], []
        self.used = self.repeated = 0
