"""Puts the text of one of Textract's pages in reading order, with each table in its place."""

from collections.abc import Iterator

from docweir.model.blocks import Block, Box, Kind
from docweir.readers import replies
from docweir.readers.lines import Line, enclosing, join, read_lines
from docweir.readers.textract.page import Page, text_of
from docweir.readers.textract.shapes import Node
from docweir.readers.textract.tables import table_words, take_table

_KINDS_AND_LEVELS: dict[str, tuple[Kind, int]] = {
    "LAYOUT_TITLE": ("heading", 1),
    "LAYOUT_SECTION_HEADER": ("heading", 2),
    "LAYOUT_FIGURE": ("figure", 0),
}


def page_blocks(page: Page, headers_and_footers: set[str]) -> list[Block]:
    """Return the page's blocks. `headers_and_footers` collects those of the whole document, to leave out repeats."""
    blocks = _Layout(page, headers_and_footers).blocks()
    for block in blocks:
        block.page = page.number
    return blocks


class _Layout:
    def __init__(self, page: Page, headers_and_footers: set[str]) -> None:
        self.page = page
        self.headers_and_footers = headers_and_footers
        self.table_of: dict[Node, Node] = {}  # by word
        for table in page.all("TABLE"):
            for word in table_words(page, table):
                self.table_of[word] = table
        # A tick box belongs to no line, so it goes before the first word of its key.
        self.tick_before: dict[Node, Node] = {}
        for key in page.form_keys():
            key_words = page.linked(key)
            for value in page.form_value(key):
                if key_words and value.kind == "SELECTION_ELEMENT" and value not in self.table_of:
                    self.tick_before[key_words[0]] = value

    def blocks(self) -> list[Block]:
        """Return the page's blocks: those of Textract's layout, then other lines and tables, then single words."""
        page = self.page
        blocks: list[Block] = []
        list_items = set(page.children(page.all("LAYOUT_LIST")))
        for node in page.nodes.values():
            # A list itself is skipped, because its items follow it as blocks of their own.
            if node.kind.startswith("LAYOUT_") and node.kind != "LAYOUT_LIST":
                blocks += self._from_layout(node, "list" if node in list_items else "paragraph")
        unused_tables = [table for table in page.all("TABLE") if table not in page.used]
        blocks += self._by_position(page.all("LINE"), unused_tables)
        other_words = page.take(page.all("WORD"))
        if other_words:
            blocks.append(Block("paragraph", other_words))
        return blocks

    def _from_layout(self, node: Node, default_kind: Kind) -> Iterator[Block]:
        """Yield the text of one layout block, and the tables that begin in it."""
        lines = self.page.linked(node)
        tables = self._unused_tables(lines)
        if node.kind == "LAYOUT_TABLE":
            yield from self._by_position(lines, tables)
            return
        texts = [line.text for line in self._take_lines(lines)]
        keeps_line_breaks = node.kind in ("LAYOUT_FIGURE", "LAYOUT_KEY_VALUE")
        text = "\n".join(texts) if keeps_line_breaks else join(texts)
        kind, level = _KINDS_AND_LEVELS.get(node.kind, (default_kind, 0))
        is_repeat = node.kind in ("LAYOUT_HEADER", "LAYOUT_FOOTER") and replies.is_repeat(
            text, self.headers_and_footers
        )
        has_content = bool(text) or (kind == "figure" and not lines)
        if has_content and not is_repeat and node.kind != "LAYOUT_PAGE_NUMBER":
            yield Block(kind, text, level, box=node.box)
        for table in tables:
            yield from take_table(self.page, table)

    def _unused_tables(self, lines: list[Node]) -> list[Node]:
        """Return the tables that have a word of these lines, and that are not placed yet."""
        tables = dict.fromkeys(self.table_of.get(word) for word in self.page.children(lines))
        return [table for table in tables if table and table not in self.page.used]

    def _by_position(self, lines: list[Node], tables: list[Node]) -> list[Block]:
        """Return the blocks of lines and tables that have no layout block, ordered by their boxes.

        Mark them as used.
        """
        blocks = read_lines(self._take_lines(lines), self.page.number)
        for table in tables:
            place = _first_below(blocks, table.box)
            blocks[place:place] = take_table(self.page, table)
        return blocks

    def _take_lines(self, lines: list[Node]) -> list[Line]:
        """Return these lines without the words that are used or in a table, and mark the rest as used."""
        taken = []
        for line in lines:
            words = self.page.linked(line) or [line]
            words = [word for word in words if word not in self.page.used and word not in self.table_of]
            self.page.used.update(words)
            text = text_of(self._with_ticks(words))
            if text:
                box = enclosing(word.box for word in words)
                taken.append(Line(text, *box, box))
        return taken

    def _with_ticks(self, words: list[Node]) -> Iterator[Node]:
        for word in words:
            if word in self.tick_before:
                yield self.tick_before[word]
            yield word


def _first_below(blocks: list[Block], table: Box) -> int:
    """Return the index of the first block in the table's column that starts below the table's top edge."""
    left, top, right, _ = table
    for index, block in enumerate(blocks):
        if block.box and block.box[1] >= top and block.box[0] < right and block.box[2] > left:
            return index
    return len(blocks)
