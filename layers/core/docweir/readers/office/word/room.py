"""Find the text that has no room to show: in a box or a row of a fixed height, in a flat line, or off the page.

The file does not say where each word is. So we assume narrow letters and tight lines, and doubtful words stay.
"""

import re
from dataclasses import replace

from docweir.model import hidden
from docweir.readers.office.runs import Run
from docweir.readers.office.word.content import Aside, Graphic, Hidden, Item, Node, PageSize, Paragraph

CUT_OFF = "text with no room to show"
# Lengths are in points, or in shares of the font's size.
_FLAT = 3  # no letter fits into a line or a row of this height
_NARROW_LETTER, _TIGHT_LINE = 0.36, 0.9
_SMALL_PRINT = 6  # for text whose size is not known, and for empty lines
_WORD = re.compile(r"\n|[^\S\n]*\S+|[^\S\n]+")


def has_no_room(paragraph: Paragraph, page: PageSize) -> bool:
    """Return whether the paragraph's lines are flat, or start beyond the page."""
    return 0 < paragraph.line_height < _FLAT or 0 < page.width <= paragraph.margin


def shown_in_box(box: Aside, page: PageSize) -> list[Node]:
    """Return a drawing's content, with what cannot be seen wrapped in `Hidden`."""
    shape = box.graphic or Graphic()
    # A place that is measured from the text may start anywhere on the page. So it may go back by a whole page.
    is_beside = _is_outside(shape.left, shape.width + page.width, page.width)
    is_beside = is_beside or _is_outside(shape.page_left, shape.width, page.width)
    if is_beside or _is_outside(shape.page_top, shape.height, page.height):
        return [Hidden("shapes outside the page", box.content)]
    return shown_in(box.content, shape.height, shape.width) if shape.cuts_off_text else box.content


def _is_outside(start: float | None, length: float, page_length: float) -> bool:
    return start is not None and page_length > 0 and (start >= page_length or start + length < 0)


def shown_in(content: list[Node], height: float, width: float = 0) -> list[Node]:
    """Return the content of a space, with what starts below it wrapped in `Hidden`. A size of 0 is no limit."""
    if not height or hidden.current_choice() == "index":
        return content
    if height < _FLAT:
        return [Hidden(CUT_OFF, content)]
    lines = _Lines(height, width)
    for index, node in enumerate(content):
        if not isinstance(node, Paragraph):
            continue
        shown, rest = lines.split(node)
        if rest:
            # A shape that is anchored below the edge may still float into view.
            shown += [item for item in rest if not isinstance(item, Run)]
            cut = Paragraph([item for item in rest if isinstance(item, Run)])
            return [*content[:index], replace(node, items=shown), Hidden(CUT_OFF, [cut, *content[index + 1 :]])]
    return content


class _Lines:
    """Fills a space with paragraphs, from the top."""

    def __init__(self, height: float, width: float) -> None:
        self._height_left = height
        self._width = width
        self._used_width = 0.0

    def split(self, paragraph: Paragraph) -> tuple[list[Item], list[Item]]:
        """Add a paragraph. Return the items that start inside the space, and those that do not."""
        runs = [item for item in paragraph.items if isinstance(item, Run) and not item.look.is_hidden]
        size = min((run.look.size or _SMALL_PRINT for run in runs if run.text.strip()), default=_SMALL_PRINT)
        line_height = paragraph.line_height or size * _TIGHT_LINE
        for index, item in enumerate(paragraph.items):
            if isinstance(item, Run) and not item.look.is_hidden:
                end = self._add(item.text, size, line_height)
                if end < len(item.text):
                    shown = [*paragraph.items[:index], item._replace(text=item.text[:end])]
                    return shown, [item._replace(text=item.text[end:]), *paragraph.items[index + 1 :]]
        self._end_line(line_height)
        return paragraph.items, []

    def _add(self, text: str, size: float, line_height: float) -> int:
        """Add the words of a run, and return how many of its characters have room."""
        for word in _WORD.finditer(text):
            if word[0] == "\n" or (word[0][0].isspace() and 0 < self._width < self._used_width):
                self._end_line(line_height)
            if self._height_left <= 0 and word[0].strip():
                return word.start()
            self._used_width += (len(word[0].strip()) + word[0][0].isspace()) * size * _NARROW_LETTER
        return len(text)

    def _end_line(self, line_height: float) -> None:
        self._height_left -= line_height
        self._used_width = 0
