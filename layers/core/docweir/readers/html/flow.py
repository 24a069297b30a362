"""Turn HTML elements into blocks. A block ends wherever a browser would start a new line."""

import re
from collections import Counter
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from docweir.markdown import css
from docweir.model.blocks import Block
from docweir.model.marks import linked, lowered, numeral, raised, struck, tidy
from docweir.readers.headings import Looks
from docweir.readers.html import elements
from docweir.readers.html.elements import Font
from docweir.readers.html.styles import Styles
from docweir.readers.html.visibility import NEVER_SHOWN
from docweir.readers.limits import check_nesting
from docweir.readers.tables import cell_text, lay_out, table_blocks

_UNREAD = {"nav": "navigation menu", "iframe": "frame", "frame": "frame", "object": "embedded object"}
_UNREAD |= {"embed": "embedded object", "video": "recording", "audio": "recording", "canvas": "picture"}
_UNREAD |= {"del": "deleted passage"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = ("ul", "ol", "menu")
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "dialog", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "main", "p", "section"),
    *("summary", "td", "text", "th", "tr", "pre", "table", "li", *_LISTS, *_HEADINGS),
}
_SHIFTS = {"sup": raised, "sub": lowered}
_LONGEST_SHIFT = 40  # characters: a style that moves more than this is layout, not a power or an index
_LONGEST_MARKER = 6  # characters: a bullet or a number in a cell of its own
_WHITESPACE = re.compile(r"[ \t\n\r\f]+")
_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+#]+)")


@dataclass
class Page:
    """What every `Flow` of one page shares: the styles, and counts of the elements that could not be read."""

    styles: Styles
    unread: Counter[str] = field(default_factory=Counter)


class Flow:
    """Collects the blocks of one element, such as the page's body or a table's cell."""

    def __init__(self, page: Page, is_struck: bool = False, keeps_links: bool = True) -> None:
        self.looks = Looks()
        self._page = page
        self._is_struck = is_struck
        self._keeps_links = keeps_links
        self._blocks: list[Block] = []
        self._pieces: list[str] = []  # the text of the block that is not finished yet
        self._fonts: set[Font] = set()  # of those pieces
        self._font: Font = (css.USUAL_POINTS, False)
        self._marker = ""  # of the list item whose text has not come yet
        self._list_depth = 0

    def read(self, node: LexborNode | None, depth: int) -> list[Block]:
        if node:
            self._read_children(node, depth)
        self._end_block()
        return self._blocks

    def _read_children(self, node: LexborNode, depth: int) -> None:
        check_nesting(depth)
        outer = self._font, self._is_struck
        self._font = elements.font_inside(node, self._font)
        self._is_struck |= self._strikes(node)
        for child in node.iter(include_text=True):
            if child.tag == "-text":
                self._add_text(child.text_content or "")
            elif self._is_read(child):
                self._read_element(child, depth + 1)
        self._font, self._is_struck = outer

    def _strikes(self, node: LexborNode) -> bool:
        return node.tag in ("s", "strike") or css.is_struck(self._page.styles.of(node))

    def _is_read(self, node: LexborNode) -> bool:
        if node.tag in NEVER_SHOWN or not node.is_element_node:
            return False
        attributes = node.attributes
        thing = _UNREAD.get("nav" if attributes.get("role") == "navigation" else node.tag or "")
        if thing:
            self._page.unread[thing] += 1
            return False
        classes = attributes.get("class") or ""
        # The second is KaTeX's drawing of a formula that it also gives as MathML.
        return "headerlink" not in classes and "katex-html" not in classes

    def _add_text(self, text: str) -> None:
        text = _WHITESPACE.sub(" ", text)
        self._pieces.append(struck(text) if self._is_struck else text)
        if text.strip():
            self._fonts.add(self._font)

    def _read_element(self, node: LexborNode, depth: int) -> None:
        tag = node.tag or ""
        is_block = tag in _BLOCKS
        if tag == "span":
            is_block = self._page.styles.of(node).get("display") in ("block", "list-item")
        if is_block:
            self._end_block()
        mark = elements.drawn_mark(node)
        if mark and (tag == "li" or is_block) and self._marker:
            self._marker += f" {mark}"
        elif mark:
            self._pieces.append(f" {mark} ")
        if is_block:
            self._read_block(node, tag, depth)
            self._end_block()
        else:
            self._read_inline(node, tag, depth)

    def _read_inline(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag == "br":
            self._pieces.append("\n")
        elif tag == "img":
            self._page.unread["picture"] += 1
            self._pieces.append(f" {node.attributes.get('alt') or ''} ")
        elif tag in ("button", "textarea"):
            self._pieces.append(f" {self._text_of(node, depth)} ")
        elif tag in ("input", "select"):
            self._pieces.append(f" {elements.field_text(node)} ")
        elif tag.rpartition(":")[2] == "math":
            follows_digit = bool(self._pieces) and self._pieces[-1][-1:].isdigit()
            self._add_text(" " * follows_digit + elements.formula_text(node))
        else:
            self._read_span(node, tag, depth)

    def _read_span(self, node: LexborNode, tag: str, depth: int) -> None:
        """Add an inline element's text to the current block, marked if it is a superscript, a subscript or a link."""
        pieces, start = self._pieces, len(self._pieces)
        self._read_children(node, depth)
        style = self._page.styles.of(node)
        shift = tag if tag in _SHIFTS else css.shift(style) if style else ""
        address = node.attributes.get("href") if tag == "a" and self._keeps_links else None
        if not shift and not address:
            return
        if pieces is not self._pieces:  # the element holds whole blocks, as a linked card does
            if address and self._blocks and self._blocks[-1].kind in ("paragraph", "list"):
                self._blocks[-1].text = linked(self._blocks[-1].text, address)
            return
        text = "".join(pieces[start:])
        if shift and (tag in _SHIFTS or len(text) <= _LONGEST_SHIFT):
            text = _SHIFTS[shift](text)
        pieces[start:] = [linked(text, address) if address else text]

    def _read_block(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag in _HEADINGS:
            self._read_heading(node, _HEADINGS[tag], depth)
        elif tag == "pre":
            self._read_code(node)
        elif tag == "table":
            self._read_table(node, depth)
        elif tag in _LISTS:
            self._read_list(node, depth)
        else:
            self._read_children(node, depth)

    def _text_of(self, node: LexborNode, depth: int, is_struck: bool = False, keeps_links: bool = True) -> str:
        return cell_text(Flow(self._page, self._is_struck or is_struck, keeps_links).read(node, depth))

    def _read_heading(self, node: LexborNode, level: int, depth: int) -> None:
        # A heading is repeated in every chunk below it, so it gets no link address.
        text = " ".join(self._text_of(node, depth, keeps_links=False).split())
        if text:
            self._blocks.append(Block("heading", f"{self._marker.strip('-')} {text}".strip(), level))
            self._marker = ""

    def _read_code(self, node: LexborNode) -> None:
        text = elements.code_text(node, self._page.styles).strip("\n").rstrip()
        if not text:
            return
        if self._marker.strip("-"):
            self._blocks.append(Block("list", self._marker, self._list_depth - 1))
        self._marker = ""
        language = _LANGUAGE.search((node.html or "")[:200])
        self._blocks.append(Block("code", text, language=language[1] if language else None))

    def _read_list(self, node: LexborNode, depth: int) -> None:
        items = [child for child in node.iter(include_text=True) if child.tag == "-text" or self._is_read(child)]
        step = -1 if "reversed" in node.attributes else 1
        number = elements.integer(node, "start", 1 if step > 0 else sum(item.tag == "li" for item in items))
        first_numeral = self._first_numeral(node)
        was_struck = self._is_struck
        self._is_struck |= self._strikes(node)
        self._list_depth += 1
        for item in items:
            if item.tag == "-text":
                self._add_text(item.text_content or "")
                continue
            if item.tag == "li":
                number = elements.integer(item, "value", number)
                self._marker = f"{numeral(number, first_numeral)}." if node.tag == "ol" else "-"
                number += step
            self._read_element(item, depth + 1)
        self._end_block()
        self._list_depth -= 1
        self._marker = ""
        self._is_struck = was_struck

    def _first_numeral(self, node: LexborNode) -> str:
        style = self._page.styles.of(node)
        named = re.search(r"(lower|upper)-(\w)", style.get("list-style-type") or style.get("list-style", ""))
        if not named:
            return node.attributes.get("type") or "1"
        letter = "i" if named[2] == "r" else "a"
        return letter.upper() if named[1] == "upper" else letter

    def _read_table(self, node: LexborNode, depth: int) -> None:
        groups = sorted(node.iter(), key=lambda group: {"thead": 0, "tfoot": 2}.get(group.tag or "", 1))
        caption = "\n".join(self._text_of(group, depth) for group in groups if group.tag == "caption")
        rows = []
        for group in filter(self._is_read, groups):
            rows += [self._cells(row) for row in group.iter() if row.tag == "tr" and self._is_read(row)]
        if elements.is_layout(node, rows):
            self._read_layout(caption, rows, depth)
            return
        grid = []
        for row in rows:
            grid.append([self._cell(cell, len(rows), depth + 1) for cell in row])
        self._blocks += table_blocks(lay_out(grid), elements.header_rows(rows), caption)

    def _cells(self, row: LexborNode) -> list[LexborNode]:
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th") and self._is_read(cell)]
        is_beside_code = len(cells) == 2 and cells[1].css_first("pre, code, [class*=code]")
        return cells[1:] if is_beside_code and elements.is_line_number(cells[0], self._page.styles) else cells

    def _cell(self, node: LexborNode, row_count: int, depth: int) -> tuple[str, int, int]:
        """Return a cell's text, and the rows and columns that it covers."""
        text = self._text_of(node, depth, is_struck=bool(node.parent and self._strikes(node.parent)))
        height, width = elements.integer(node, "rowspan", 1), elements.integer(node, "colspan", 1)
        return text, height if height > 0 else row_count, min(width, 1000)

    def _read_layout(self, caption: str, rows: list[list[LexborNode]], depth: int) -> None:
        self._pieces.append(caption)
        for row in rows:
            for cell in row:
                if len(rows) > 1 or len(tidy("".join(self._pieces))) > _LONGEST_MARKER:
                    self._end_block()
                self._pieces.append(" ")
                self._read_children(cell, depth + 1)

    def _end_block(self) -> None:
        text = tidy("".join(self._pieces)) if self._pieces else ""
        fonts = self._fonts or {self._font}
        self._pieces, self._fonts = [], set()
        if text and self._marker:
            self._blocks.append(Block("list", f"{self._marker} {text}", self._list_depth - 1))
            self._marker = ""
        elif text:
            for part in re.split(r"\n{2,}", text):
                self._blocks.append(Block("paragraph", part))
                self.looks.add(self._blocks[-1], min(fonts)[0], all(is_bold for _, is_bold in fonts))
