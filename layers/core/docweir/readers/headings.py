"""Find the headings that an author made by hand, with bold or larger type."""

from collections import Counter
from typing import NamedTuple

from docweir.model.blocks import Block

_MAX_LENGTH = 100  # characters
_LARGER = 1.15  # times the size of the body text
_LARGE = 13  # points: small print is often most of a page, and the text around it is no heading


class _Line(NamedTuple):
    block: Block
    size: float
    is_bold: bool

    @property
    def rank(self) -> tuple[float, int, bool, bool]:
        """Return a sort key that is greater for a higher heading. Font size counts first, and capitals later."""
        text = self.block.text
        return self.size, -self.block.level, text.isupper(), not text.endswith((":", "."))


class Looks:
    """Records the font size and boldness of a file's paragraphs, and then turns those that stand out into headings."""

    def __init__(self) -> None:
        self._characters = Counter[float]()  # by size
        self._lines: dict[int, _Line] = {}  # by the id of the block

    def add(self, block: Block, size: float, is_bold: bool) -> None:
        """Record the size of the block's smallest text in points, and whether all of it is bold."""
        self._characters[size] += len(block.text)
        if _could_be_heading(block.text):
            self._lines[id(block)] = _Line(block, size, is_bold)

    def is_bold_line(self, block: Block) -> bool:
        return id(block) in self._lines and self._lines[id(block)].is_bold

    def promote(self, blocks: list[Block]) -> None:
        """Change the blocks in a bold or large font into headings, in place.

        It does nothing if the file marks more than one heading itself.
        """
        marked = [block.level for block in blocks if block.kind == "heading"]
        if len(marked) > 1 or not self._lines:
            return
        [(body_size, _)] = self._characters.most_common(1)
        large = max(body_size * _LARGER, _LARGE)
        lines = [self._lines[id(block)] for block in blocks[:-1] if id(block) in self._lines]
        ranked = [(line.block, line.rank) for line in lines if line.size >= (body_size if line.is_bold else large)]
        if len(ranked) * 3 > len(blocks) * 2:  # most of the file looks like that, so it means nothing
            return
        ranks = sorted({rank for _, rank in ranked}, reverse=True)
        for block, rank in ranked:
            block.kind = "heading"
            block.level = min(max([0, *marked]) + ranks.index(rank) + 1, 6)


def _could_be_heading(text: str) -> bool:
    if not 0 < len(text) < _MAX_LENGTH or "\n" in text or not any(map(str.isalpha, text)):
        return False
    is_sentence = text.endswith((".", "。")) and len(text.split()) > 5
    is_in_brackets = text[0] + text[-1] in ("()", "[]")
    return not is_sentence and not is_in_brackets and text[-1] not in ",;"
