"""Write blocks as docweir's own Markdown. `published.py` describes the format, and reads it back."""

import json
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from docweir.model.blocks import Block

if TYPE_CHECKING:  # a header needs pydantic, which is slow to import
    from docweir.markdown.published import Header

HEADER_START, MARKER_START, TAG_END = "[[docweir-header ", "[[docweir ", "]]"
_CITATION_FIELDS = (
    "page",
    "page_end",
    "row_pages",
    "start_seconds",
    "end_seconds",
    "speaker",
    "confidence",
    "member",
    "member_pages",
)

# What has to be escaped anywhere in a line, and at its start.
_MARKUP = re.compile(r"[\\`*\[<~]|&(?=#?\w{1,32};)|_(?:(?<![^\W_]_)|(?![^\W_]))")
_LINE_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>|=+:-]))", re.MULTILINE)
# White space that Markdown would drop or act on, and characters that a text parser might.
_FRAGILE = re.compile(r"[\x00-\x08\x0b-\x1f\x85\u2028\u2029\ufeff]|\s(?:(?<![^\n]\s)|\Z)")
BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)]) (?=\S)")
_BACKTICKS = re.compile(r"`{3,}")


def write(blocks: Iterable[Block], header: "Header | None" = None) -> str:
    """Return the blocks as Markdown.

    With a header, it is the published format, with marker lines for pages and times. Without one, it is for people.
    """
    parts = []
    if header:
        parts.append(_tagged_line(HEADER_START, header.model_dump(exclude=None if header.contexts else {"contexts"})))
    after_caption = "\n" if header else "\n\n"
    max_depth = 0  # Markdown would take a list item that is indented further for code
    for block in blocks:
        body, marker = _write_block(block, max_depth, after_caption)
        is_list_item = block.kind == "list" and "kind" not in marker
        max_depth = min(block.level, max_depth) + 1 if is_list_item else 0
        if header:
            marker |= _citation_fields(block)
            if marker:
                body = f"{_tagged_line(MARKER_START, marker)}\n{body}"
        elif block.speaker:
            body = f"{_escape(block.speaker)}: {body}"
        if body:
            parts.append(body)
    return "\n\n".join(parts) + "\n"


def _citation_fields(block: Block) -> dict[str, Any]:
    return {name: getattr(block, name) for name in _CITATION_FIELDS if getattr(block, name) is not None}


def _tagged_line(opening: str, fields: dict[str, Any]) -> str:
    return opening + json.dumps(fields, separators=(",", ":")) + TAG_END


def _write_block(block: Block, max_depth: int, after_caption: str) -> tuple[str, dict[str, Any]]:
    """Return a block's Markdown, and the fields that only its marker line can give.

    `max_depth` limits the indent of a list item. `after_caption` is the text between a caption and its table.
    """
    if block.kind == "paragraph":
        return _escape(block.text), {}
    if block.kind == "heading":
        return _write_heading(block)
    if block.kind == "code":
        return _write_code(block)
    if block.kind == "table" and block.rows and block.rows[0]:
        caption = _escape(block.text) + after_caption if block.text else ""
        marker = {} if block.header_rows == 1 else {"header_rows": block.header_rows}
        return caption + _write_table(block.rows, block.header_rows), marker

    level = {"level": block.level} if block.level else {}
    bullet = BULLET.match(block.text) if block.kind == "list" else None
    if bullet:
        indent = "    " * min(block.level, max_depth)
        return indent + bullet[0] + _escape(block.text[bullet.end() :]), level
    return _escape(block.text), {"kind": block.kind, **level}


def _write_heading(block: Block) -> tuple[str, dict[str, Any]]:
    hashes = min(max(block.level, 1), 6)
    # Markdown drops a # at the end of a heading, unless it is escaped.
    title = _escape(block.text).replace("\n", "&#10;").replace(" #", " \\#")
    marker = {} if hashes == block.level else {"level": block.level}
    return f"{'#' * hashes} {title}", marker


def _write_code(block: Block) -> tuple[str, dict[str, Any]]:
    longest_run = max(map(len, _BACKTICKS.findall(block.text)), default=2)
    fence = "`" * (longest_run + 1)
    language = block.language or ""
    if re.fullmatch(r"[\w+#.-]*", language):
        return f"{fence}{language}\n{block.text}\n{fence}", {}
    return f"{fence}\n{block.text}\n{fence}", {"language": language}


def _write_table(rows: list[list[str]], header_rows: int) -> str:
    width = len(rows[0])
    lines = [_write_row(row) for row in rows]
    if not header_rows:
        lines.insert(0, _write_row([""] * width))  # a Markdown table must have a header row
    lines.insert(1, "|" + " --- |" * width)
    return "\n".join(lines)


def _write_row(cells: list[str]) -> str:
    line = " | ".join(cells)
    # Most rows need no escapes, and one test of the whole line is much faster than one for each cell.
    if line.count("|") >= len(cells) or not line.isprintable() or _MARKUP.search(line):
        line = " | ".join(_escape_inline(cell).replace("|", "\\|").replace("\n", "<br>") for cell in cells)
    return f"| {line} |"


def _escape(text: str) -> str:
    return _LINE_START.sub(r"\g<0>\\", _escape_inline(text))


def _escape_inline(text: str) -> str:
    return _FRAGILE.sub(_as_entity, _MARKUP.sub(r"\\\g<0>", text))


def _as_entity(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"
