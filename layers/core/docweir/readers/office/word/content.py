"""The content of a word processor's document, in a form that is the same for every file format."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, WHITE
from docweir.readers.office.runs import Look, Run
from docweir.readers.office.word.numbering import NoteRule

TITLE = -1  # the heading level of the document's title
ALIGNMENTS = {"center": 0.5, "right": 1.0, "end": 1.0}
_HEADING_NAME = re.compile(r"heading ?([1-9])")


class PageSize(NamedTuple):
    """The largest width and height among a document's pages, in points. 0 is not known."""

    width: float = 0
    height: float = 0

    def at_least(self, width: float = 0, height: float = 0) -> "PageSize":
        return PageSize(max(self.width, width), max(self.height, height))


UNKNOWN_PAGE = PageSize()
LETTER = PageSize(612, 792)  # the page of a DOC or of RTF that names no size


@dataclass(slots=True)
class Aside:
    """A footnote, an endnote, a comment or a drawing. It is anchored in a paragraph, and is read after it."""

    kind: Literal["footnote", "endnote", "comment", "drawing"]
    content: "list[Node]"
    is_hidden: bool = False
    fill: str = UNKNOWN  # of a text box
    number: str | None = None  # a note's number if the file stores it, or "" if its author typed a mark instead
    graphic: "Graphic | None" = None  # the shape of a drawing


@dataclass(slots=True)
class Graphic:
    """A picture or a shape, as far as it can hide text or lie behind it. Lengths are in points."""

    layer: Literal["beside", "behind", "front"] = "beside"  # text flows around one that is beside it
    fill: str = UNKNOWN
    is_rectangle: bool = False
    width: float = 0
    height: float = 0
    top: float | None = None  # below the top of the paragraph that anchors it. None if it is placed in another way
    left: float | None = None  # from the left edge of the text
    page_top: float | None = None  # from the page's edges, if it is placed in that way
    page_left: float | None = None
    order: int = 0  # a shape with a higher number lies in front
    text: str = ""
    picture_fill: str = NO_COLOUR  # of an opaque picture in front of the text
    cuts_off_text: bool = False  # it is one upright text box, which neither grows nor passes its text on to another


class PageBreak:
    """A page break that the author inserted."""


Item = Run | Aside | Graphic | PageBreak


@dataclass(slots=True)
class Paragraph:
    items: list[Item] = field(default_factory=list)
    heading: int = 0  # the level from 1, TITLE, or 0 for body text
    label: str = ""  # a list item's number as it is shown, or "-" for a bullet
    list_id: str = ""
    list_level: int = 0
    indent: float = 0  # of a list item, in points
    margin: float = 0  # points from the left edge of the text
    alignment: float = 0  # the share of a line's free room that is left of the words
    line_height: float = 0  # in points, if the author fixed it
    fill: str = NO_COLOUR
    runs_on: bool = False  # it joins the next paragraph: it is a drop capital, or a tracked change deletes its end
    ends_section: bool = False


@dataclass(slots=True)
class Cell:
    content: "list[Node]"
    width: int = 1  # in columns
    merged_down: Literal["", "first", "later"] = ""
    merged_across: Literal["", "first", "later"] = ""
    fill: str = NO_COLOUR
    points: float = 0  # its width, or 0 if that is not known
    is_turned: bool = False  # its lines run up or down


@dataclass(slots=True)
class TableRow:
    cells: list[Cell]
    skipped: int = 0  # empty columns before the first cell
    is_header: bool = False
    height: float = 0  # in points, if the author fixed it


@dataclass(slots=True)
class Table:
    rows: list[TableRow]


@dataclass(slots=True)
class Hidden:
    """A hidden section, or a header that no page shows."""

    kind: str  # for the note
    content: "list[Node]"


Node = Paragraph | Table | Hidden | Block  # a block has been read already, as a chart has


@dataclass
class Document:
    body: Iterable[Node]
    unread: Counter[str]
    margins: list[Node] = field(default_factory=list)  # page headers and footers
    page_colour: str = WHITE
    has_margin_shapes: bool = True  # whether a shape or a picture may lie behind a header or a footer
    has_floating_shapes: bool = True  # if the body has none, it is read without being held in memory
    notes: list[str] = field(default_factory=list)
    note_rules: dict[str, NoteRule] = field(default_factory=dict)  # how "footnote" and "endnote" are numbered
    page_size: PageSize = UNKNOWN_PAGE


@dataclass
class Section:
    """The headers and footers of some pages. Those that a section lacks come from the section before it."""

    margins: dict[tuple[str, str], list[Node]]  # by "header" or "footer", and by "default", "first" or "even"
    has_first_page: bool = False  # whether its first page has a header and a footer of its own


def margins_of(sections: list[Section], has_even_pages: bool) -> list[Node]:
    """Return the content of the headers, then of the footers. Those that no page shows are wrapped in `Hidden`.

    `has_even_pages` says whether even pages have a header and a footer of their own.
    """
    current: dict[tuple[str, str], list[Node]] = {}
    shown: set[int] = set()
    for section in sections:
        current |= section.margins
        is_used = {"default": True, "first": section.has_first_page, "even": has_even_pages}
        shown.update(id(content) for (_, pages), content in current.items() if is_used.get(pages))
    margins: dict[str, list[Node]] = {"header": [], "footer": []}
    for section in sections:
        for (edge, _), content in section.margins.items():
            margins[edge] += content if id(content) in shown else [Hidden("unused headers and footers", content)]
    return margins["header"] + margins["footer"]


def is_wholly_hidden(paragraph: Paragraph, end_mark: Look) -> bool:
    """Return whether the whole paragraph is hidden and will be left out. Word gives such a paragraph no number.

    `end_mark` is the formatting of its paragraph mark.
    """
    runs = [item for item in paragraph.items if isinstance(item, Run) and item.text.strip()]
    is_hidden = end_mark.is_hidden and all(run.look.is_hidden for run in runs)
    return is_hidden and hidden.current_choice() == "omit"


def raw_text(nodes: list[Node]) -> str:
    """Return a text box's words without any formatting. Anything but a paragraph gives a placeholder."""
    texts = []
    for node in nodes:
        if isinstance(node, Paragraph):
            texts += [item.text for item in node.items if isinstance(item, Run)]
        else:
            texts.append("other content")
    return "".join(texts)


def heading_level(style_name: str, outline_level: int) -> int:
    """Return a paragraph's heading level: from 1, or TITLE, or 0 for body text.

    Word counts `outline_level` from 0, and uses 9 for body text.
    """
    name = style_name.lower()
    if name == "title":
        return TITLE
    named = _HEADING_NAME.fullmatch(name)
    if named:
        return int(named[1])
    return outline_level + 1 if 0 <= outline_level < 9 else 0


def text_colour(colour: str, highlight: str) -> str:
    """Return the text's colour. With none set, it is black under a highlight, and otherwise NO_COLOUR.

    Word turns the automatic colour white on dark shading, but leaves it black under a highlight.
    """
    return colour or (BLACK if highlight else NO_COLOUR)
