"""Find the text that may lie on a picture or a shape, as a cover page's white title does.

There the background is unknown, so text stays whatever its colour. A file does not say on which page a paragraph
falls. So everything counts that could share a page with the shape: what is near it, with no page break in between.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

from docweir.readers.office.colours import NO_COLOUR, UNKNOWN
from docweir.readers.office.runs import Run
from docweir.readers.office.word.content import Aside, Document, Graphic, Hidden, Node, PageBreak, Paragraph, Table

_FULL_PAGE = 12_000  # characters: more than a page of small print holds
_REACHES_THE_BODY = 140  # points: a lower shape in a header or a footer stays in the margin


def mark_backdrops(document: Document) -> None:
    """Set the fill to UNKNOWN for each paragraph and each clear text box that may have something behind it."""
    margins = _Survey(document.page_colour)
    margins.add(document.margins)
    if any(shape.layer == "behind" and shape.height >= _REACHES_THE_BODY for shape in margins.shapes):
        document.page_colour = UNKNOWN
    if not document.has_floating_shapes:
        return
    document.body = list(document.body)
    body = _Survey(document.page_colour)
    body.add(document.body)
    for position, paragraph in body.coloured_text:
        if _is_any_near(body.behind_text, position):
            paragraph.fill = paragraph.fill or UNKNOWN
    for position, box in body.boxes:
        if margins.painted or _is_any_near(body.painted, position):
            box.fill = box.fill or UNKNOWN


@dataclass
class _Survey:
    """Where things are in a flow of text. A position counts characters, and a page break counts as a full page."""

    page_colour: str
    position: int = 0
    shapes: list[Graphic] = field(default_factory=list)
    painted: list[int] = field(default_factory=list)  # every picture, shape, shaded paragraph and shaded cell
    behind_text: list[int] = field(default_factory=list)
    coloured_text: list[tuple[int, Paragraph]] = field(default_factory=list)
    boxes: list[tuple[int, Aside]] = field(default_factory=list)

    def add(self, nodes: Iterable[Node], is_shaded: bool = False) -> None:
        for node in nodes:
            if isinstance(node, Paragraph):
                self._add_paragraph(node, is_shaded)
            elif isinstance(node, Hidden):
                self.add(node.content, is_shaded)
            elif isinstance(node, Table):
                for row in node.rows:
                    for cell in row.cells:
                        self.add(cell.content, is_shaded or bool(cell.fill))

    def _add_paragraph(self, paragraph: Paragraph, is_shaded: bool) -> None:
        if is_shaded or paragraph.fill:
            self.painted.append(self.position)
        for item in paragraph.items:
            if isinstance(item, Run):
                if item.look.colour and not is_shaded:
                    self.coloured_text.append((self.position, paragraph))
                self.position += len(item.text)
            elif isinstance(item, PageBreak):
                self.position += _FULL_PAGE
            elif isinstance(item, Graphic):
                self._add_graphic(item)
            elif item.kind == "drawing":
                self.boxes.append((self.position, item))

    def _add_graphic(self, graphic: Graphic) -> None:
        if graphic.fill != UNKNOWN and graphic.fill in (NO_COLOUR, self.page_colour):
            return  # it leaves the background as it is
        self.shapes.append(graphic)
        self.painted.append(self.position)
        if graphic.layer == "behind":
            self.behind_text.append(self.position)


def _is_any_near(positions: list[int], position: int) -> bool:
    """Return whether one of the sorted positions is less than a page away."""
    first = bisect_right(positions, position - _FULL_PAGE)
    return first < len(positions) and positions[first] < position + _FULL_PAGE
