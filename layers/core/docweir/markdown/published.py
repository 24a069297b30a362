"""Read docweir's own Markdown: a header line, then the blocks, with a blank line between them.

A marker line above a block gives what Markdown cannot say, such as its page.

It is a strict subset of Markdown with a reader of its own, so that no library's upgrade can change what a stored
document means. Text cannot forge a header or a marker, because every `[` in it is escaped.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from docweir.errors import Hold
from docweir.markdown.envelope import unpack
from docweir.markdown.writer import BULLET, HEADER_START, MARKER_START, TAG_END
from docweir.model.blocks import CONFIDENCE_BANDS, Block, Kind, Metadata
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.holds import HoldCode

_ESCAPED = re.compile(r"\\(.)|&#(\d{1,5});|<br>")


class Header(BaseModel):
    """All that the chunker needs besides the text. A field added later needs a default."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    metadata: Metadata = {}
    embedded: list[str] = []  # metadata keys whose values go into each chunk's text
    chunking: ChunkSettings = ChunkSettings()
    title: str | None = None
    published_at: float = 0
    confidence_bands: tuple[float, float] = CONFIDENCE_BANDS
    contexts: dict[str, str] = {}  # what a model wrote about each chunk, by the chunk's fingerprint


class _Marker(BaseModel):
    """The JSON of a marker: the line above a block that gives what Markdown cannot say, such as its page."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    kind: Kind = "paragraph"
    level: int = 0
    header_rows: NonNegativeInt = 1
    language: str = ""
    page: int = 0
    page_end: int = 0
    row_pages: list[int] = []
    start_seconds: float = 0
    end_seconds: float = 0
    speaker: str = ""
    member: str = ""
    member_pages: list[int] = []
    confidence: float = 0


def _unescape(text: str) -> str:
    if "\\" not in text and "&#" not in text and "<" not in text:
        return text
    text = _ESCAPED.sub(_escaped_character, text)
    text.encode()  # raises if a number stood for half a character
    return text


def _escaped_character(found: re.Match[str]) -> str:
    character, number = found.groups()
    if number:
        return chr(int(number))
    return character or "\n"


def parse_published(published: str) -> tuple[Header, list[Block]]:
    """Return the header and the blocks of a published object of format 1 or 2. Raises Hold if it is damaged.

    It trusts the header, so call it only on text that docweir itself published.
    """
    markdown = unpack(published).lstrip("\ufeff \r\n").replace("\r\n", "\n")
    lines = iter(markdown.split("\n"))
    try:
        header = Header.model_validate_json(_json_in(HEADER_START, next(lines)))
        return header, list(_read_blocks(lines))
    except ValueError:  # the cause is left out, since it would quote the document
        raise Hold(
            HoldCode.BAD_HEADER,
            "The published document has no header that this version can read, or a damaged marker.",
            "Let only docweir write to `published/`, and upload files to the inbox. Then run `docweir retry`.",
        ) from None


def _json_in(opening: str, line: str) -> str:
    if not (line.startswith(opening) and line.endswith(TAG_END)):
        raise ValueError("not a header or marker")
    return line[len(opening) : -len(TAG_END)]


def _read_blocks(lines: Iterator[str]) -> Iterator[Block]:
    read_marker = lru_cache(1)(_read_marker)  # neighbouring blocks mostly have the same marker
    for line in lines:
        if not line:
            continue
        marker: dict[str, Any] = {}
        if line.startswith(MARKER_START):
            marker = read_marker(line)
            line = next(lines, "")
        fields = _read_block(line, lines, marker.get("header_rows", 1))
        block = Block(**(fields | marker))
        if block.rows is not None and (block.kind != "table" or len(set(map(len, block.rows))) != 1):
            raise ValueError("not a whole table")
        if block.row_pages and len(block.row_pages) != len(block.rows or ()):
            raise ValueError("not a page for each row")
        yield block


def _read_marker(line: str) -> dict[str, Any]:
    return _Marker.model_validate_json(_json_in(MARKER_START, line)).model_dump(exclude_unset=True)


def _read_block(first_line: str, lines: Iterator[str], header_rows: int) -> dict[str, Any]:
    """Return the fields of the block that starts with this line. Its other lines are taken from `lines`."""
    if first_line.startswith("```"):
        language = first_line.lstrip("`")
        fence = first_line.removesuffix(language)
        code = takewhile(lambda line: line != fence, lines)
        return {"kind": "code", "text": "\n".join(code), "language": language or None}
    if first_line.startswith("#"):
        hashes, _, title = first_line.partition(" ")
        return {"kind": "heading", "text": _unescape(title), "level": len(hashes)}
    block_lines = [first_line.lstrip(" "), *takewhile(bool, lines)] if first_line else [""]
    if block_lines[-1].startswith("|"):
        return _read_table(block_lines, header_rows)
    kind = "list" if BULLET.match(block_lines[0]) else "paragraph"
    return {"kind": kind, "text": _unescape("\n".join(block_lines))}


def _read_table(lines: list[str], header_rows: int) -> dict[str, Any]:
    caption = list(takewhile(lambda line: not line.startswith("|"), lines))
    rows = lines[len(caption) :]
    if len(rows) < 2 or rows.pop(1).strip("| -"):
        raise ValueError("no rule under a table's first row")
    if header_rows == 0:
        del rows[0]  # the empty header row that the writer added
    # Cells are most of a large table's memory, so keep one copy of a repeated value.
    unescape = lru_cache(4096)(_unescape)
    cells = [[*map(unescape, row[2:-2].split(" | "))] for row in rows]
    return {"kind": "table", "text": _unescape("\n".join(caption)), "rows": cells, "header_rows": 1}
