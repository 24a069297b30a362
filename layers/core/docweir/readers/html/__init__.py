"""Read HTML as a browser shows it. Nothing is fetched and no script runs."""

from pathlib import Path

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import tidy, unread_notes
from docweir.readers.html.flow import Flow, Page
from docweir.readers.html.nesting import check_depth
from docweir.readers.html.styles import Styles
from docweir.readers.html.visibility import remove_hidden
from docweir.readers.text import decode


def read_html_file(path: Path) -> Extraction:
    return read_html(decode(path.read_bytes()))


def read_html(text: str) -> Extraction:
    tree = _parse(text)
    if "<!--" in text:
        _report_comments(tree)
    page = Page(Styles(tree))
    remove_hidden(tree, page.styles)

    flow = Flow(page)
    blocks = flow.read(tree.body, depth=0)
    has_own_title = _has_top_heading(blocks)
    flow.looks.promote(blocks)
    if not blocks and tree.css_first("script"):
        page.unread["page drawn by script"] += 1

    title_node = tree.css_first("head > title")
    title = tidy(" ".join(title_node.text().split())) if title_node else ""
    if title and blocks and not has_own_title and blocks[0].text != title:
        _put_under(title, blocks)
    return Extraction(blocks, title or None, notes=unread_notes(page.unread))


def visible_tree(text: str) -> LexborHTMLParser:
    """Return a page's tree without what is hidden."""
    tree = _parse(text)
    remove_hidden(tree, Styles(tree))
    return tree


def hidden_pictures(text: str) -> set[str]:
    """Return the addresses of the pictures that stand only inside hidden elements."""
    tree = _parse(text)
    styles = Styles(tree)
    pictures = _picture_addresses(tree)
    remove_hidden(tree, styles)
    return pictures - _picture_addresses(tree)


def _parse(text: str) -> LexborHTMLParser:
    check_depth(text)
    try:
        # With events, the parser takes quadratic time for the options of a <select>.
        return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)
    except SelectolaxError:  # any text is HTML, so only a lack of memory makes the parser fail
        raise MemoryError from None


def _report_comments(tree: LexborHTMLParser) -> None:
    if tree.root:
        document = tree.root.parent or tree.root  # a comment can also stand outside <html>
        for node in document.traverse():
            if node.is_comment_node:
                hidden.mark_comment(node.html or "")


def _picture_addresses(tree: LexborHTMLParser) -> set[str]:
    return {picture.attributes.get("src") or "" for picture in tree.css("img")}


def _has_top_heading(blocks: list[Block]) -> bool:
    return any(block.kind == "heading" and block.level == 1 for block in blocks)


def _put_under(title: str, blocks: list[Block]) -> None:
    """Insert the page's title into `blocks` as the only heading of level 1. Other headings move down if needed."""
    if _has_top_heading(blocks):
        for block in blocks:
            if block.kind == "heading":
                block.level = min(block.level + 1, 6)
    blocks.insert(0, Block("heading", title, 1))
