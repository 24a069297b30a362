"""Reads one segment of BDA's standard output for a document."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from docweir import markdown
from docweir.model import gate
from docweir.model.blocks import Block, Extraction, PageScore, Word
from docweir.readers import replies
from docweir.readers.bda.shapes import SERVICE, Element, Representation, Standard
from docweir.readers.tables import rectangle

_HEADING_LEVELS = {"TITLE": 1, "SECTION_HEADER": 2, "SECTION_TITLE": 2}
_IMAGE_LINK = re.compile(r"!\[.*?\]\(\./[^)\s]*\)", re.S)
_GUESSED_VALUES = re.compile(r"<csv_data>.*?(?:</csv_data>|\Z)", re.S)
_GUESSED_NOTE = "Values that BDA estimated from the look of a chart are left out."


def add_document(extraction: Extraction, standard: Standard) -> None:
    """Add the segment's blocks and scores to the extraction."""
    pages = standard.metadata.pages
    if not pages or (not standard.elements and len(standard.pages) > len(pages)):
        raise replies.not_a_reply(SERVICE, "it has more pages than its metadata counts")
    blocks = list(_segment_blocks(standard))
    scores = _page_scores(standard)
    gate.stamp(blocks, scores)

    if pages.start == 1:
        titles = (block.text for block in blocks if block.kind == "heading" and block.level == 1)
        extraction.title = next(titles, None)
    has_guesses = any("<csv_data>" in element.summary for element in standard.elements)
    if has_guesses and _GUESSED_NOTE not in extraction.notes:
        extraction.notes.append(_GUESSED_NOTE)
    if standard.document.summary and blocks:
        blocks += [Block("heading", "Generated summary", 1), Block("paragraph", standard.document.summary)]
    extraction.blocks += blocks
    extraction.scores += scores


def _segment_blocks(standard: Standard) -> Iterator[Block]:
    """Yield the blocks from the finest level that the reply has: elements, pages or the whole document."""
    numbers = standard.metadata.pages
    if standard.elements:
        yield from _from_elements(standard)
    elif standard.pages:
        for number, page in zip(numbers, standard.pages, strict=False):
            for block in _parse(page.representation):
                yield replace(block, page=number)
    else:
        last = numbers[-1] if len(numbers) > 1 else None
        for block in _parse(standard.document.representation):
            yield replace(block, page=numbers.start, page_end=last)


def _page_scores(standard: Standard) -> list[PageScore]:
    """Return a score for each page, from its words. Lines are not used: BDA scores them about 0.01 on clean text."""
    words = defaultdict(list)
    for word in standard.text_words:
        if word.confidence is not None:
            page = min(word.pages, default=standard.metadata.pages.start)
            words[page].append(Word(word.text, word.confidence, word.box))
    return [gate.score_words("bda", words[page], page) for page in sorted(words)]


def _from_elements(standard: Standard) -> Iterator[Block]:
    """Yield the elements' blocks in the order of the array. Their `reading_order` starts again on each page."""
    headers_and_footers: set[str] = set()
    previous_text = ""
    for element, pages in _with_pages(standard):
        last_page = pages[-1] if len(pages) > 1 else None
        for block in _element_blocks(element, previous_text):
            if element.sub_type in ("HEADER", "FOOTER") and replies.is_repeat(block.text, headers_and_footers):
                continue
            previous_text = block.text
            yield replace(block, page=pages[0], page_end=last_page, box=element.box)


def _with_pages(standard: Standard) -> Iterator[tuple[Element, list[int]]]:
    """Yield each element with its pages."""
    # If the project has bounding boxes off, many elements name no page. But each page says how many it has.
    page_of_element: list[int] = []
    for number, page in zip(standard.metadata.pages, standard.pages, strict=False):
        page_of_element += [number] * page.statistics.element_count
    pages = [standard.metadata.pages.start]
    for index, element in enumerate(standard.elements):
        if element.pages:
            pages = element.pages
        elif len(page_of_element) == len(standard.elements):
            pages = [page_of_element[index]]
        else:
            pages = pages[-1:]  # assume that it follows the previous element
        yield element, pages


def _element_blocks(element: Element, previous_text: str) -> list[Block]:
    if element.type == "FIGURE":
        return [_figure(element)]
    if element.type == "TABLE":
        return _table(element, previous_text)
    if element.sub_type == "LIST":
        return _parse(element.representation)
    if element.sub_type == "PAGE_NUMBER":
        return []
    text = element.representation.text.strip() or _plain_text(_parse(element.representation))
    if not text:
        return []
    level = _HEADING_LEVELS.get(element.sub_type)
    return [Block("heading", _one_line(text), level) if level else Block("paragraph", text)]


def _figure(element: Element) -> Block:
    """Return a block with the figure's title, the text inside it and BDA's description."""
    inside = element.representation.text or _plain_text(_parse(element.representation))
    title = "" if _one_line(element.title) in _one_line(inside) else element.title
    description = _GUESSED_VALUES.sub("", element.summary)
    lines = "\n".join([title, inside, description]).splitlines()
    text = "\n".join(line.strip() for line in lines if line.strip())
    return Block("figure", text, crop=element.crop_images[0] if element.crop_images else None)


def _table(element: Element, previous_text: str) -> list[Block]:
    """Return the table and its footers. A title or a footer that is already in the text is not repeated."""
    content = element.representation
    blocks = _parse(content) if content.markdown else [_tab_separated(content.text)]
    for block in blocks:
        if not block.rows:
            continue
        if block.header_rows and not any(block.rows[0]):  # Markdown needs a header row, so BDA adds an empty one
            block.rows = block.rows[1:]
            block.header_rows = 0
        is_title_known = _one_line(element.title) in _one_line(previous_text + _plain_text(blocks))
        block.text = "" if is_title_known else element.title
    text = _plain_text(blocks)
    footers = [Block("paragraph", footer) for footer in element.footers if footer.strip() not in text]
    return [block for block in blocks if _has_text(block)] + footers


def _has_text(block: Block) -> bool:
    return bool(block.text) or any(any(row) for row in block.rows or [])


def _tab_separated(text: str) -> Block:
    return Block("table", rows=rectangle([line.split("\t") for line in text.splitlines()]))


def _parse(content: Representation) -> list[Block]:
    """Return the blocks of the Markdown or, if there is none, of the plain text."""
    if content.markdown:
        return markdown.parse(_IMAGE_LINK.sub("", content.markdown))
    return [Block("paragraph", text.strip()) for text in content.text.split("\n\n") if text.strip()]


def _plain_text(blocks: list[Block]) -> str:
    lines = []
    for block in blocks:
        lines.append(block.text)
        lines += [" ".join(row) for row in block.rows or []]
    return "\n".join(line for line in lines if line)


def _one_line(text: str) -> str:
    return " ".join(text.split())
