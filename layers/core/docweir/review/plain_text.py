"""The text that a reviewer edits. Every character inside a line is literal, so nothing needs a backslash.

Only the start of a line has a meaning: `#` for a heading, `-` or a number for a list item, `|` for a row of a table,
and three backticks around code. An empty line ends a paragraph.
"""

import re

from docweir.model.blocks import Block

BLOCK_SEPARATOR = "\n\n"
INDENT = "    "

_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
_LIST_ITEM = re.compile(r"( *)((?:[-•]|\d{1,9}[.)]) +\S.*)")
_FENCE = re.compile(r"(`{3,})([\w+#.-]*)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_HEADER_RULE = re.compile(r":?-{3,}:?")


def write_block(block: Block) -> str:
    """Return one block as editable text."""
    text = "\n".join(re.split(r"\r\n?|\n", block.text))  # a browser's text area knows only one kind of line end
    if block.kind == "heading":
        hashes = "#" * min(max(block.level, 1), 6)
        return f"{hashes} {' '.join(text.splitlines())}"
    if block.kind == "list":
        return INDENT * block.level + text
    if block.kind == "code":
        longest_run = max(map(len, re.findall("`+", text)), default=0)
        fence = "`" * max(3, longest_run + 1)
        return f"{fence}{block.language or ''}\n{text}\n{fence}"
    if block.kind == "table" and block.rows:
        return _write_table(text, block.rows, block.header_rows)
    return text


def read_blocks(text: str) -> list[Block]:
    """Return the blocks of edited text."""
    lines = re.split(r"\r\n?|\n", text)
    blocks = []
    at = 0
    while at < len(lines):
        if lines[at].strip():
            block, at = _read_code(lines, at) or _read_table(lines, at) or _read_text(lines, at)
            blocks.append(block)
        else:
            at += 1
    return blocks


def _write_table(caption: str, rows: list[list[str]], header_rows: int) -> str:
    lines = [_write_row(row) for row in rows]
    if header_rows:
        lines.insert(header_rows, _write_row(["---"] * len(rows[0])))
    return BLOCK_SEPARATOR.join(filter(None, [caption, "\n".join(lines)]))


def _write_row(cells: list[str]) -> str:
    escaped = [re.sub(r"\r\n?|\n", "<br>", cell).replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def _is_row(line: str) -> bool:
    line = line.strip()
    return len(line) > 1 and line.startswith("|") and line.endswith("|")


def _read_row(line: str) -> list[str]:
    cells = _CELL_BORDER.split(line.strip()[1:-1])
    return [cell.strip().replace("\\|", "|").replace("<br>", "\n") for cell in cells]


def _read_table(lines: list[str], start: int) -> tuple[Block, int] | None:
    """Return the table that starts at this line and the index of the line after it, or None if none starts here.

    A single line between bars, such as |x|, is ordinary text.
    """
    end = start
    while end < len(lines) and _is_row(lines[end]):
        end += 1
    if end - start < 2:
        return None

    rows: list[list[str]] = []
    header_rows = 0
    for row in map(_read_row, lines[start:end]):
        if rows and not header_rows and all(map(_HEADER_RULE.fullmatch, row)):
            header_rows = len(rows)
        else:
            rows.append(row)
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    return Block("table", rows=padded, header_rows=header_rows), end


def _read_code(lines: list[str], start: int) -> tuple[Block, int] | None:
    """Return the code block that starts at this line and the index of the line after it, or None if none starts here.

    A fence that is never closed is ordinary text.
    """
    fence = _FENCE.fullmatch(lines[start].rstrip())
    if not fence:
        return None
    for end in range(start + 1, len(lines)):
        if lines[end].rstrip() == fence[1]:
            return Block("code", "\n".join(lines[start + 1 : end]), language=fence[2] or None), end + 1
    return None


def _read_text(lines: list[str], start: int) -> tuple[Block, int]:
    """Read the heading, list item or paragraph that starts at this line."""
    heading = _HEADING.fullmatch(lines[start].rstrip())
    if heading:
        return Block("heading", heading[2], level=len(heading[1])), start + 1

    end = start + 1
    while end < len(lines) and not _ends_paragraph(lines[end]):
        end += 1
    text = "\n".join(line.strip() for line in lines[start:end])
    item = _LIST_ITEM.fullmatch(lines[start])
    if item:
        return Block("list", text, level=len(item[1]) // len(INDENT)), end
    return Block("paragraph", text), end


def _ends_paragraph(line: str) -> bool:
    return not line.strip() or _is_row(line) or bool(_HEADING.fullmatch(line) or _LIST_ITEM.fullmatch(line))
