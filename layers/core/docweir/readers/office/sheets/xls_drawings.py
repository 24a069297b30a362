"""Read the drawings of an XLS: the text in shapes, and the shapes and pictures that hide cells.

Codes are those of [MS-XLS] and [MS-ODRAW].
"""

import struct
from collections.abc import Callable, Iterator
from itertools import pairwise

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.readers.office import binary
from docweir.readers.office.binary import Record
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, WHITE, is_known, shape_fill
from docweir.readers.office.picture_fills import picture_fill
from docweir.readers.office.runs import Look, Run, is_redaction_label, write_runs
from docweir.readers.office.sheets.sheet import Cover, Drawing, Sheet, cells_under
from docweir.readers.office.sheets.xls_records import PICTURES, SHAPES, Drawn, Part

_DRAWING_DEFAULTS, _DRAWING, _ANCHOR, _OBJECT_DATA = 0xF000, 0xF002, 0xF010, 0xF011
_ROTATION, _FILL_KIND, _FILL_COLOUR, _FILL_OPACITY = 0x004, 0x180, 0x181, 0x182
_FROM_PALETTE = 8  # the highest byte of a colour whose other bytes are an index
_RECTANGLE, _CHART, _TEXT_BOX, _PICTURE, _NOTE, _OFFICE_ART = 0x02, 0x05, 0x06, 0x08, 0x19, 0x1E  # kinds of object
_TICK_BOXES = (0x0B, 0x0C)  # square and round
_UNREAD = {_CHART: "chart", _PICTURE: "picture"}
_CORNERS = struct.Struct("<2x8H")

_Edges = tuple[float, float, float, float]  # top, left, bottom and right, as `Lines.position` gives them


class Drawings:
    """Reads the drawings of one workbook. `shared` has its pictures, and `colour` looks up its palette."""

    def __init__(self, shared: Part, fonts: list[Look], colour: Callable[[int], str]) -> None:
        self._store = _joined(shared, PICTURES).child(_DRAWING_DEFAULTS, binary.PICTURE_LIST)
        self._fonts = fonts
        self._colour = colour

    def add(self, sheet: Sheet, part: Part) -> None:
        shapes = _shapes(_joined(part, SHAPES).child(_DRAWING, binary.GROUP), None, is_hidden=False)
        for (shape, edges, is_hidden), drawn in zip(shapes, part.drawn, strict=False):
            if drawn.kind == _NOTE:
                continue
            if is_hidden and (not drawn.text.strip() or hidden.leave_out("hidden shapes", sheet.place)):
                continue
            _count_unread(drawn, sheet)
            blocks = self._blocks(drawn, self._fill(binary.shape_options(shape)), sheet)
            if drawn.kind in _TICK_BOXES and edges:
                top, left, bottom, _ = edges
                sheet.add_tick_box(top, bottom, left, drawn.is_ticked, " ".join(block.text for block in blocks))
            else:
                sheet.drawings.append(Drawing(blocks, cells_under(*edges) if edges else None))
            fill = self._opaque_fill(shape, drawn.kind)
            if fill and edges and shape.children(_ANCHOR) and not is_hidden:  # a member of a group has no own place
                sheet.covers.append(Cover(*edges, is_blank=is_known(fill) and is_redaction_label(drawn.text)))

    def _blocks(self, drawn: Drawn, fill: str, sheet: Sheet) -> list[Block]:
        paragraphs: list[list[Run]] = [[]]
        for text, look in runs_of(drawn.text, drawn.fonts, self._fonts):
            first, *others = (Run(line, look) for line in text.split("\n"))
            paragraphs[-1].append(first)
            paragraphs += [[run] for run in others]
        texts = (write_runs(runs, sheet.unread, sheet.place, fill) for runs in paragraphs)
        return [Block("paragraph", text) for text in texts if text]

    def _fill(self, options: dict[int, int]) -> str:
        colour = options.get(_FILL_COLOUR)
        if not _is_solid(options):
            return UNKNOWN  # the cells or another shape may show through it
        if colour and colour >> 24 == _FROM_PALETTE:
            return self._colour(colour & 0xFFFF)
        return shape_fill(colour, is_filled=True, pattern=0, opacity=None)

    def _opaque_fill(self, shape: Record, kind: int) -> str:
        """Return the fill of an upright rectangle or picture that nothing shows through, or else NO_COLOUR."""
        options = binary.shape_options(shape)
        if options.get(_ROTATION):
            return NO_COLOUR
        if kind == _PICTURE:
            return picture_fill(binary.stored_picture(self._store, options))
        is_drawn = kind in (_RECTANGLE, _TEXT_BOX, _OFFICE_ART)
        is_rectangle = shape.child(binary.SHAPE_HEADER).instance in binary.RECTANGLES
        return WHITE if is_drawn and is_rectangle and _is_solid(options) else NO_COLOUR  # any colour hides as much


def runs_of(text: str, changes: list[tuple[int, int]], fonts: list[Look]) -> list[Run]:
    """Split a text into runs where its font changes. `changes` has each position with its index in `fonts`.

    The part before the first change has no font of its own.
    """
    starts = [change for change in changes if change[0] < len(text)]
    runs = [Run(text[: starts[0][0]] if starts else text)]
    for (start, font), (end, _) in pairwise([*starts, (len(text), 0)]):
        runs.append(Run(text[start:end], fonts[font]))
    return runs


def _count_unread(drawn: Drawn, sheet: Sheet) -> None:
    if drawn.is_embedded:
        hidden.mark_unread()  # it can be a whole document, of which the sheet shows a small part
        sheet.unread["embedded object"] += 1
    elif drawn.kind in _UNREAD:
        sheet.unread[_UNREAD[drawn.kind]] += 1


def _is_solid(options: dict[int, int]) -> bool:
    is_filled = not binary.has_no_fill(options)
    return is_known(shape_fill(None, is_filled, options.get(_FILL_KIND, 0), options.get(_FILL_OPACITY)))


def _joined(part: Part, kind: int) -> Record:
    return Record(0, 0, memoryview(b"".join(part.bodies[kind])))


def _shapes(group: Record, edges: _Edges | None, is_hidden: bool) -> Iterator[tuple[Record, _Edges | None, bool]]:
    """Yield each shape that an object describes, with its place and whether it is hidden.

    A member of a group has the place of the group, and is hidden with it.
    """
    for index, member in enumerate(group.children(binary.GROUP, binary.SHAPE)):
        if member.kind == binary.GROUP:
            yield from _shapes(member, edges, is_hidden)
            continue
        own_edges = _edges(member) or edges
        is_itself_hidden = is_hidden or binary.is_hidden(binary.shape_options(member))
        if index == 0:  # this shape describes the group itself
            edges, is_hidden = own_edges, is_itself_hidden
        if member.children(_OBJECT_DATA):
            yield member, own_edges, is_itself_hidden


def _edges(shape: Record) -> _Edges | None:
    anchor = shape.child(_ANCHOR).body
    if len(anchor) != _CORNERS.size:
        return None
    left, left_part, top, top_part, right, right_part, bottom, bottom_part = _CORNERS.unpack(anchor)
    rows = 1 + top + top_part / 256, 1 + bottom + bottom_part / 256
    columns = 1 + left + left_part / 1024, 1 + right + right_part / 1024
    return rows[0], columns[0], rows[1], columns[1]
