"""Turn slides into blocks. A slide is a page, and its speaker notes and comments follow it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import tidy, unread_notes, without_page_numbers
from docweir.readers.office.colours import UNKNOWN
from docweir.readers.office.runs import write_runs
from docweir.readers.office.slides.content import Line, Shape, Slide
from docweir.readers.office.slides.geometry import Frame, in_reading_order
from docweir.readers.office.slides.visibility import View, painted

_TITLE_SIZE, _TITLE_LENGTH = 24, 100  # points, and characters


def read_deck(slides: Iterable[Slide], size: Frame | None, unread: Counter[str]) -> Extraction:
    deck = Extraction([], pages=0)
    footers: set[str] = set()
    for page, slide in enumerate(slides, 1):
        deck.pages = page  # a hidden slide keeps its number
        has_content = slide.comments or any(shape.has_content for shape in slide.shapes + slide.notes)
        if not has_content or (slide.is_hidden and hidden.leave_out("hidden slides", f"slide {page}")):
            continue
        blocks = list(_SlideReader(slide, f"slide {page}", size, unread).blocks(footers))
        titles = [block.text for block in blocks if block.kind == "heading"]
        if blocks:  # without a heading, a slide would pass for part of the one before
            deck.blocks.append(Block("heading", " ".join(titles) or f"Slide {page}", 1, page=page))
            for block in blocks:
                block.page = page
            deck.blocks += [block for block in blocks if block.kind != "heading"]
        if page == 1 and titles:
            deck.title = titles[0]
    deck.notes += unread_notes(unread)
    return deck


class _SlideReader:
    def __init__(self, slide: Slide, place: str, size: Frame | None, unread: Counter[str]) -> None:
        self._slide = slide
        self._place = place
        self._unread = unread
        self._view = View(slide, size)

    def blocks(self, footers: set[str]) -> Iterator[Block]:
        """Yield the slide's blocks. A footer that is in `footers` already is skipped, and a new one is added to it."""
        shapes = list(self._shown(self._slide.shapes))
        drawn_title = _drawn_title([shape for shape in shapes if shape.raw_text])
        for shape in shapes:
            if shape.role == "number":
                continue
            unseen = self._left_out_lines(shape)
            lines = [line for line in shape.lines if line not in unseen]
            background = self._view.background(shape)
            blocks = self._text(lines, background)
            text = " ".join(" ".join(block.text for block in blocks).split())
            if shape.role == "title" or shape is drawn_title:
                unlabelled = self._text([Line(line.runs) for line in lines], background)
                title = " ".join(" ".join(block.text for block in unlabelled).split())
                blocks = [Block("heading", title)] if title else []
            elif shape.role == "footer" and text in footers:
                blocks = []
            elif shape.role == "footer":
                footers.add(text)
            yield from blocks + shape.blocks
            if shape.table:
                yield from shape.table.blocks_without(unseen)
        yield from self._template_text(footers)
        notes = [block.text for block in self._text(list(self._spoken(self._slide.notes)), UNKNOWN)]
        if notes:
            yield Block("paragraph", "Speaker notes: " + "\n".join(notes))
        yield from (Block("paragraph", f"Comment: {tidy(text)}") for text in self._slide.comments if text.strip())

    def _template_text(self, footers: set[str]) -> Iterator[Block]:
        """Yield what the master and the layout write on this slide, such as "Confidential". It counts as a footer."""
        for shape in painted(self._slide.template):
            if shape.raw_text and shape.raw_text not in footers and not self._view.why_unseen(shape):
                footers.add(shape.raw_text)
                unseen = self._view.unseen_lines(shape)
                blocks = self._text([line for line in shape.lines if line not in unseen], self._view.background(shape))
                yield from (Block("paragraph", line) for line in without_page_numbers([each.text for each in blocks]))

    def _spoken(self, shapes: list[Shape]) -> Iterator[Line]:
        for shape in shapes:
            if shape.role not in ("number", "footer") and shape.has_content and not self._leave_out(shape):
                yield from (Line(line.runs) for line in shape.lines)
                yield from self._spoken(shape.members)

    def _shown(self, shapes: list[Shape]) -> Iterator[Shape]:
        """Yield the visible shapes: placeholders in the file's order, then the other shapes in reading order."""
        visible = [shape for shape in shapes if shape.has_content and not self._leave_out(shape)]
        free = [(shape.frame, shape) for shape in visible if shape.frame and not shape.role]
        placeholders = [shape for shape in visible if shape.role or not shape.frame]
        for shape in placeholders + in_reading_order(free, lambda shape: shape.raw_text):
            yield shape
            yield from self._shown(shape.members)

    def _leave_out(self, shape: Shape) -> bool:
        kind = self._view.why_unseen(shape)
        return bool(kind) and hidden.leave_out(kind, self._place)

    def _left_out_lines(self, shape: Shape) -> set[Line]:
        unseen = self._view.unseen_lines(shape)
        return {line for line, kind in unseen.items() if hidden.leave_out(kind, self._place)}

    def _text(self, lines: list[Line], background: str) -> list[Block]:
        blocks = []
        for line in lines:
            text = write_runs(line.runs, self._unread, self._place, background)
            if text and line.label:
                blocks.append(Block("list", f"{line.label} {text}", line.level))
            elif text:
                blocks.append(Block("paragraph", text))
        return blocks


def _drawn_title(shapes: list[Shape]) -> Shape | None:
    """Return the text box that serves as the title of a slide with no title placeholder, or None.

    It is the top one, if its text is short and has the largest font.
    """

    def size(shape: Shape) -> float:
        return max(run.look.size for run in shape.runs())

    placed = [(shape.frame.top, shape) for shape in shapes if shape.frame]
    if not placed or any(shape.role == "title" for shape in shapes):
        return None
    _, top = min(placed, key=lambda each: each[0])
    is_largest = all(size(top) > size(shape) for shape in shapes if shape is not top)
    return top if is_largest and size(top) >= _TITLE_SIZE and len(top.raw_text) <= _TITLE_LENGTH else None
