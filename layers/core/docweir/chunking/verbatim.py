"""Finds headings, code and tables in text that may not be Markdown, and changes none of its words.

A parser's text of a PDF can have Markdown's signs, but `2*3*4` in it is not emphasis and `9.` is not a list to number.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from docweir.chunking.plain import read_plain
from docweir.model.blocks import Block

_SIGN = re.compile(
    r"^(?:(?P<code>```[^`\n]*+\n(?:(?!```)[^\n]*+\n)*+```++[ \t]*+$)"
    r"|(?P<heading>(?P<hashes>#{1,6}) \S[^\n]*+)"
    r"|(?P<table>\|[^\n]*+\n\|[ :|]*+---[ :|-]*+(?:\n\|[^\n]*+)++))",
    re.MULTILINE,
)
_MARKS_IN_A_PATH = re.compile(r"(^| > |; )#{1,6} ")


def read_verbatim(text: str) -> list[Block]:
    """Return the text's blocks. A heading keeps its # marks. Form feeds, where there are any, number the pages."""
    pages = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").split("\f")
    blocks = []
    for number, page in enumerate(pages, 1):
        for block in _blocks(page):
            block.page = number if len(pages) > 1 else None
            blocks.append(block)
    return blocks


def without_marks(section_path: str) -> str:
    """Return a path of headings without their # marks, for a citation."""
    return _MARKS_IN_A_PATH.sub(r"\1", section_path)


def unmarked(block: Block) -> Block:
    """Return a heading without its # marks, as a record pattern expects it. Other blocks stay as they are."""
    if block.kind != "heading":
        return block
    return replace(block, text=block.text.removeprefix("#" * block.level + " "))


def _blocks(page: str) -> Iterator[Block]:
    position = 0
    for sign in _SIGN.finditer(page):
        yield from read_plain(page[position : sign.start()])
        position = sign.end()
        if sign["code"]:
            yield Block("code", sign[0])
        elif sign["heading"]:
            yield Block("heading", sign[0].rstrip(), level=len(sign["hashes"]))
        else:
            yield _table(sign[0])
    yield from read_plain(page[position:])


def _table(text: str) -> Block:
    """Return a pipe table's text as a table block, or as a paragraph if its rows are uneven or have an escaped pipe."""
    header, _rule, *body = text.split("\n")
    rows = [_cells(line) for line in (header, *body)]
    if len(set(map(len, rows))) > 1 or "\\|" in text:
        return Block("paragraph", text)
    return Block("table", rows=rows, header_rows=1)


def _cells(line: str) -> list[str]:
    inside = line.rstrip().removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in inside.split("|")]
