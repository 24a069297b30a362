"""Turn a word processor's document into blocks, as it shows with every tracked change accepted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import unread_notes, without_page_numbers
from docweir.readers.headings import Looks
from docweir.readers.limits import check_cells
from docweir.readers.office.colours import UNKNOWN, WHITE
from docweir.readers.office.runs import Run, write_runs
from docweir.readers.office.word.anchors import move_right, move_up
from docweir.readers.office.word.backdrops import mark_backdrops
from docweir.readers.office.word.content import (
    TITLE,
    UNKNOWN_PAGE,
    Aside,
    Cell,
    Document,
    Hidden,
    Item,
    Node,
    Paragraph,
    Table,
    TableRow,
)
from docweir.readers.office.word.covers import Covers, is_under_a_black_box
from docweir.readers.office.word.numbering import NoteRule, spell
from docweir.readers.office.word.room import CUT_OFF, has_no_room, shown_in, shown_in_box
from docweir.readers.tables import Merged, Row, cell_text, table_blocks

_HEADING_LENGTH = 150  # characters: a longer "heading" is a clause in a heading's style
_INDENT_STEP = 6  # points: a list that is indented by less is not inside the one before it
_MAX_SKIPPED_COLUMNS = 64
_USUAL_NOTE_RULES = {"footnote": NoteRule(1, "decimal"), "endnote": NoteRule(1, "lowerRoman")}


def read_document(document: Document) -> Extraction:
    mark_backdrops(document)
    reader = _Reader(document.unread)
    reader.page_size = document.page_size
    reader.note_rules |= document.note_rules
    blocks = reader.blocks(document.body, document.page_colour, is_body=True)
    reader.looks.promote(blocks)
    title = _number_headings(blocks)
    reader.place = "header or footer"
    margin_colour = UNKNOWN if document.has_margin_shapes else document.page_colour
    lines = cell_text(reader.blocks(document.margins, margin_colour)).split("\n")
    margins = without_page_numbers(lines)
    if margins:
        blocks.insert(0, Block("paragraph", "\n".join(margins)))
    return Extraction(blocks, title, notes=document.notes + unread_notes(document.unread))


def read_nodes(nodes: Iterable[Node], unread: Counter[str], place: str) -> list[Block]:
    """Read text that stands in another kind of file, such as a table on a slide. Headings become paragraphs.

    What cannot be read is counted in `unread`. `place` says where the text stands, for a note on hidden content.
    """
    reader = _Reader(unread)
    reader.place = place
    blocks = reader.blocks(nodes, UNKNOWN)
    return [replace(block, kind="paragraph", level=0) if block.kind == "heading" else block for block in blocks]


def _number_headings(blocks: list[Block]) -> str | None:
    """Change the headings' levels in place, so that only the title has level 1. Return the title, or None."""
    headings = [block for block in blocks if block.kind == "heading"]
    title = next((block.text for block in headings if block.level == TITLE), None)
    for block in headings:
        block.level = 1 if block.level == TITLE else min(block.level + bool(title), 6)
    return title


class _Reader:
    def __init__(self, unread: Counter[str]) -> None:
        self.looks = Looks()
        self.place = ""
        self.page_size = UNKNOWN_PAGE
        self.note_rules = dict(_USUAL_NOTE_RULES)
        self._unread = unread
        self._counts = Counter[str]()  # of paragraphs, tables, footnotes and endnotes
        self._has_headings = False
        self._covers = Covers()

    def blocks(self, nodes: Iterable[Node], background: str, is_body: bool = False) -> list[Block]:
        blocks: list[Block] = []
        open_items: list[tuple[Paragraph, int]] = []  # the list items that the next one may lie under
        carried: list[Item] = []
        if isinstance(nodes, list):  # a body that is streamed has no floating shapes
            move_up(nodes)
        for node in nodes:
            if is_body:
                self._count(node)
            if isinstance(node, Paragraph):
                node.items = carried + node.items
                carried = node.items if node.runs_on else []
                if not node.runs_on:
                    blocks += self._paragraph(node, background, open_items)
                if node.ends_section:
                    self._restart_notes()
            elif isinstance(node, Table):
                blocks += self._table(node, background)
            elif isinstance(node, Hidden):
                blocks += self._unless_hidden(node.kind, node.content, background)
            else:
                blocks.append(node)
        if carried:
            blocks += self._paragraph(Paragraph(carried), background, [])
        return blocks

    def _count(self, node: Node) -> None:
        name = "table" if isinstance(node, Table) else "paragraph"
        self._counts[name] += 1
        self.place = f"{name} {self._counts[name]}"

    def _unless_hidden(self, kind: str, content: list[Node], background: str) -> list[Block]:
        counts = self._counts.copy()
        blocks = self.blocks(content, background)
        has_words = without_page_numbers(cell_text(blocks).split("\n"))
        if has_words and not hidden.leave_out(kind, self.place):
            return blocks
        self._counts = counts  # its footnotes take no numbers
        return []

    def _paragraph(self, paragraph: Paragraph, background: str, open_items: list[tuple[Paragraph, int]]) -> list[Block]:
        runs: list[Run] = []
        asides: list[Block] = []
        for item in paragraph.items:
            if isinstance(item, Run):
                runs.append(item)
            elif isinstance(item, Aside):
                if item.kind == "comment" and item.is_hidden and _ends_in_visible_text(runs):
                    item.is_hidden = False  # some programs hide the mark of every comment
                if is_under_a_black_box(item, paragraph):
                    item.content = [Hidden("text under a box", item.content)]
                mark, blocks = self._aside(item, background)
                runs += [Run(mark)] if mark else []
                asides += blocks
        text = write_runs(runs, self._unread, self.place, paragraph.fill or background)
        is_covered = self._covers.lie_over(paragraph, text)
        if is_covered and text and hidden.leave_out("text under a box", self.place):
            text = ""
        if text and has_no_room(paragraph, self.page_size) and hidden.leave_out(CUT_OFF, self.place):
            text = ""
        if not text and paragraph.label in ("", "-"):
            return asides
        labelled = f"{paragraph.label} {text}".strip()
        if paragraph.heading and len(text) <= _HEADING_LENGTH:
            open_items.clear()
            self._has_headings |= paragraph.heading != TITLE
            return [Block("heading", " ".join(labelled.removeprefix("- ").split()), paragraph.heading), *asides]
        if paragraph.label:
            block = Block("list", labelled, _depth(paragraph, open_items))
        else:
            open_items.clear()
            block = Block("paragraph", text)
        looks = [look for words, look in runs if look.size and not look.is_hidden and words.strip()]
        if looks and paragraph.label != "-":
            self.looks.add(block, min(look.size for look in looks), all(look.is_bold for look in looks))
        return [block, *asides]

    def _aside(self, aside: Aside, background: str) -> tuple[str, list[Block]]:
        """Read a note, a comment or a drawing.

        Return its mark in the paragraph, such as "[1]", and the blocks to follow it.
        """
        if aside.is_hidden:
            kind = "hidden shapes" if aside.kind == "drawing" else "hidden text"
            return "", self._unless_hidden(kind, aside.content, UNKNOWN)
        is_on_page = aside.kind in self.note_rules and background == WHITE
        covers, self._covers = self._covers, Covers()  # a shape over the paragraph does not lie over this text
        blocks = self.blocks(shown_in_box(aside, self.page_size), WHITE if is_on_page else aside.fill or background)
        self._covers = covers
        if aside.kind == "drawing":
            return "", blocks
        mark = "" if aside.kind == "comment" else self._note_mark(aside)
        label = "Comment:" if aside.kind == "comment" else mark
        return mark, [Block("paragraph", f"{label} {cell_text(blocks)}".lstrip())] if blocks else []

    def _restart_notes(self) -> None:
        for kind, rule in self.note_rules.items():
            if rule.restarts_in_sections:
                self._counts[kind] = 0

    def _note_mark(self, note: Aside) -> str:
        number = note.number
        if number is None:
            rule = self.note_rules[note.kind]
            number = spell(rule.start + self._counts[note.kind], rule.form)
            self._counts[note.kind] += 1
        return f"[{number}]" if number else ""

    def _table(self, table: Table, background: str) -> list[Block]:
        rows = [(row, self._cells(row, background)) for row in table.rows]
        if all(len(row.cells) < 2 for row in table.rows):  # a frame around running text
            return _all_blocks([cells for _, cells in rows])
        blocks = _heading_beside_values([cells for _, cells in rows])
        waiting: list[tuple[TableRow, list[list[Block]]]] = []
        has_headings = False
        for row, cells in rows:
            is_top = not waiting
            first = cells[0][0] if _is_band(cells) else None
            if first and first.kind == "heading" and (is_top or has_headings):
                blocks += _grid_blocks(waiting, self.place) + cells[0]
                waiting = []
                has_headings = True
            elif first and is_top and len(cells) == 1 and self._is_form_title(first, blocks):
                blocks += cells[0]
            elif any(cells) or not is_top:
                waiting.append((row, cells))
        return blocks + _grid_blocks(waiting, self.place)

    def _cells(self, row: TableRow, background: str) -> list[list[Block]]:
        move_right(row.cells)
        cells = []
        for cell in row.cells:
            has_own_room = cell.merged_down or cell.is_turned
            content = cell.content if has_own_room else shown_in(cell.content, row.height, cell.points)
            cells.append(self.blocks(content, cell.fill or background))
        return cells

    def _is_form_title(self, first: Block, above: list[Block]) -> bool:
        """Return whether a full-width row at the top of a table is a form's title or introduction, and not data.

        `first` is the row's first block, and `above` has what was taken from the rows above. The title must be bold,
        and the document must have no headings of its own.
        """
        return not self._has_headings and (bool(above) or self.looks.is_bold_line(first))


def _ends_in_visible_text(runs: list[Run]) -> bool:
    written = [run for run in runs if run.text.strip()]
    return bool(written) and not written[-1].look.is_hidden


def _all_blocks(rows: list[list[list[Block]]]) -> list[Block]:
    cells = chain.from_iterable(rows)
    return list(chain.from_iterable(cells))


def _is_band(cells: list[list[Block]]) -> bool:
    """Return whether only the row's first cell has content."""
    return bool(cells and cells[0]) and not any(cells[1:])


def _heading_beside_values(rows: list[list[list[Block]]]) -> list[Block]:
    """Return the table's only heading if it stands in the top row. Several would be the names of columns or rows."""
    headings = [block for block in _all_blocks(rows) if block.kind == "heading"]
    if len(headings) != 1 or _is_band(rows[0]):
        return []
    return [cell[0] for cell in rows[0] if cell and cell[0] is headings[0]]


def _depth(item: Paragraph, open_items: list[tuple[Paragraph, int]]) -> int:
    """Return a list item's depth. An item of another list that is indented under an item counts as its child.

    `open_items` is the stack of the items above, with their depths. It is updated to end with this item.
    """
    while open_items and not _lies_under(item, open_items[-1][0]):
        open_items.pop()
    depth = max(item.list_level, open_items[-1][1] + 1) if open_items else item.list_level
    open_items.append((item, depth))
    return depth


def _lies_under(item: Paragraph, earlier: Paragraph) -> bool:
    if item.list_id == earlier.list_id and item.list_level != earlier.list_level:
        return item.list_level > earlier.list_level
    is_sibling = item.list_id == earlier.list_id != ""
    return not is_sibling and item.indent >= earlier.indent + _INDENT_STEP


def _grid_blocks(rows: list[tuple[TableRow, list[list[Block]]]], place: str) -> list[Block]:
    grid: list[Row] = []
    for row, contents in rows:
        texts = [""] * min(row.skipped, _MAX_SKIPPED_COLUMNS)
        for cell, content in zip(row.cells, contents, strict=True):
            check_cells((len(texts) + cell.width) * len(rows))
            texts += [_merged(cell, cell_text(content), texts, grid[-1] if grid else [], place)] * cell.width
        grid.append(texts)
    header_rows = next((count for count, (row, _) in enumerate(rows) if not row.is_header), 0)
    return table_blocks(grid, header_rows or None) if grid else []


def _merged(cell: Cell, text: str, before: Row, above: Row, place: str) -> str:
    """Return the cell's text, or that of the cell that it is merged with.

    `before` has the texts to its left, and `above` has those of the row above.
    """
    if cell.merged_down == "later" and len(above) > len(before):
        upper = above[len(before)]
        is_covered = isinstance(upper, Merged) and upper != text  # Word shows only the text of the top cell
        if not text or (is_covered and hidden.leave_out("text under a merged cell", place)):
            return upper
    if cell.merged_across == "later" and not text and before:
        return before[-1]
    return Merged(text) if cell.merged_down or cell.merged_across or cell.width > 1 else text
