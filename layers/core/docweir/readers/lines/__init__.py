"""Turns lines of text with boxes, as OCR gives them, into blocks in reading order."""

from collections.abc import Iterable, Iterator
from statistics import median

from docweir.model.blocks import Block
from docweir.readers.lines.columns import arrange
from docweir.readers.lines.line import SENTENCE_ENDS, Line, enclosing, join

__all__ = ["Line", "enclosing", "join", "on_screen", "read_lines"]


def read_lines(lines: list[Line], page: int | None) -> list[Block]:
    """Return the headings, paragraphs, lists and tables that one page's lines form."""
    blocks: list[Block] = []
    level_lines = [line for line in lines if not line.is_across]
    if level_lines:
        line_height = median(line.height for line in level_lines) or 1
        for block in arrange(level_lines, line_height):
            last = blocks[-1] if blocks else None
            if last and last.box and block.box and _continues(last, block):
                last.text = join([last.text, block.text])
                last.box = enclosing([last.box, block.box])
            else:
                block.page = page
                blocks.append(block)
    blocks += [Block("paragraph", line.text, page=page, box=line.box) for line in lines if line.is_across]
    return blocks


def _continues(last: Block, block: Block) -> bool:
    """Check whether the two blocks are one paragraph that the end of a column split."""
    are_paragraphs = last.kind == block.kind == "paragraph"
    return are_paragraphs and not last.text.endswith(SENTENCE_ENDS) and block.text[0].islower()


def on_screen(frames: Iterable[tuple[float | None, list[str]]]) -> Iterator[Block]:
    """Yield a block for the text that is new in each frame of a video. A frame is its second and its lines of text."""
    shown: list[str] = []
    for second, lines in frames:
        new = [line for line in lines if line and line not in shown]
        if new:
            yield Block("paragraph", "On screen: " + "\n".join(new), start_seconds=second, end_seconds=second)
        shown = lines or shown
