"""Read a PPT of PowerPoint 97 or later into the types of `content.py`.

No library gives its slides, its tables and what is hidden in it. Codes are those of Microsoft's [MS-PPT] and
[MS-ODRAW].
"""

import struct
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.readers import limits
from docweir.readers.office import binary
from docweir.readers.office.binary import Record, Streams, number, record_at, records, utf16
from docweir.readers.office.colours import NO_COLOUR, OPAQUE, UNKNOWN, from_rgb
from docweir.readers.office.metafiles import object_text
from docweir.readers.office.picture_fills import picture_fill
from docweir.readers.office.runs import Run, write_runs
from docweir.readers.office.slides.content import Cell, Line, Role, Shape, Slide, Table
from docweir.readers.office.slides.deck import read_deck
from docweir.readers.office.slides.geometry import Frame, around
from docweir.readers.office.slides.ppt_spacing import UNITS_IN_POINT, Styles, line_width, master_styles, text_box
from docweir.readers.office.slides.ppt_text import TEXT_HEADER, TextReader
from docweir.readers.tables import lay_out, table_blocks

_DOCUMENT_DETAILS, _SLIDE_DETAILS, _SLIDE_ENTRY, _SHOW_SETTINGS = 0x03E9, 0x03EF, 0x03F3, 0x03F9
_ENVIRONMENT, _FONTS, _FONT = 0x03F2, 0x07D5, 0x0FB7
_OBJECTS, _LINK, _LINK_ID, _STRING = 0x0409, 0x0FD7, 0x0FD3, 0x0FBA
_DRAWING, _SCHEME, _PLACEHOLDER, _OUTLINE_REFERENCE, _LIST = 0x040C, 0x07F0, 0x0BC3, 0x0F9E, 0x0FF0
_TAGS, _TAG, _TAG_DATA, _COMMENT, _ANIMATIONS = 0x1388, 0x138A, 0x138B, 0x2EE0, 0xF144
_SHAPES, _GROUP_AREA, _TEXT_BOX, _INNER_ANCHOR, _ANCHOR, _CLIENT_DATA = 0xF002, 0xF009, 0xF00D, 0xF00F, 0xF010, 0xF011
_MAIN_MASTER, _MARGINS, _MARGIN_SWITCHES, _OLD_ANIMATION = 0x03F8, 0x0FD9, 0x0FDA, 0x1014
_NEWER_FORMATTING, _OBJECT_REFERENCE = 0x0FAC, 0x0BC1
_EMBEDDED_OR_LINKED, _OBJECT_DETAILS = (0x0FCC, 0x0FCE), 0x0FC3
_DOCUMENT_EXTRAS, _NEWER_OUTLINE, _NEWER_OUTLINE_ENTRY = 0x07D0, 0x0FAE, 0x0FAF
_OF_NOTES = 4
_MIRRORED = 0xC0  # among a shape's flags
_SLIDES, _MASTERS, _NOTES = range(3)  # the three lists of the document
_ROTATION, _PICTURE, _FILL_KIND, _FILL_COLOUR, _FILL_OPACITY = 0x004, 0x104, 0x180, 0x181, 0x182
_FILL_SWITCHES, _MASTER_SHAPE, _TABLE = 0x1BF, 0x301, 0x39F
_DRAWING_GROUP, _DRAWING_DEFAULTS = 0x040B, 0xF000
_BACK_OPACITY, _GRADIENTS = 0x184, range(4, 9)  # a second colour's, and the kinds of fill that have one
_OVAL, _PICTURE_FRAME = 3, 75  # among the kinds of shape
_ROLES: dict[int, Role] = {0: "", 7: "footer", 8: "number", 9: "footer", 10: "footer"}
_ROLES |= dict.fromkeys((1, 3, 13, 15, 17), "title")
_TITLE_TEXTS = (0, 6)
_IS_ENCRYPTED = 0xF3D1C4DF
_NO_ANIMATIONS = 400  # bytes: a timeline with nothing on it is shorter
_SAME_EDGE = 1  # points


@dataclass
class _Entry:
    """A slide, a master or a page of notes."""

    record: Record
    texts: list[list[Record]] = field(default_factory=list)  # the outline's texts, which its placeholders refer to
    newer_formatting: dict[int, memoryview] = field(default_factory=dict)  # of those texts, by their index


def read_ppt(streams: Streams) -> Extraction:
    file = _File(streams)
    width, height = struct.unpack_from("<ii", file.document.child(_DOCUMENT_DETAILS).body)
    slides = (file.slide(entry, f"slide {page}") for page, entry in enumerate(file.lists[_SLIDES].values(), 1))
    return read_deck(slides, _in_points(0, 0, width, height), file.unread)


def _folder(streams: Streams) -> str:
    """Return the folder of the streams. A file that is saved for PowerPoint 95 too has the newer ones in a folder."""
    if "PP97_DUALSTORAGE" in streams:
        return "PP97_DUALSTORAGE/"
    if "PersistentStorage Directory" in streams:
        raise limits.unsupported("in the format of PowerPoint 95 or earlier")
    return ""


class _File:
    def __init__(self, streams: Streams) -> None:
        self.unread = Counter[str]()
        self._templates: dict[object, list[Shape]] = {}  # by master and colours
        self._styles: dict[int, Styles] = {}  # by master
        folder = _folder(streams)
        self._stream = memoryview(streams.read(f"{folder}PowerPoint Document"))
        token, last_save = struct.unpack_from("<12xII", streams.read(f"{folder}Current User"))
        if token == _IS_ENCRYPTED:
            raise limits.encrypted()
        self._offsets = self._directory(last_save)
        self.document = self._object(number(record_at(self._stream, last_save).body[16:20]))
        self.lists: dict[int, dict[int, _Entry]] = {_SLIDES: {}, _MASTERS: {}, _NOTES: {}}
        for listing in self.document.children(_LIST):
            self.lists[listing.instance] = self._entries(listing)
        self._add_newer_outline()
        self._master_shapes: dict[int, dict[int, int]] = {}  # their properties, by their ids
        for master in self.lists[_MASTERS].values():
            for shape in master.record.child(_DRAWING, _SHAPES, binary.GROUP).children(binary.SHAPE):
                self._master_shapes[number(shape.child(binary.SHAPE_HEADER).body[:4])] = binary.shape_options(shape)
        store = self.document.child(_DRAWING_GROUP, _DRAWING_DEFAULTS, binary.PICTURE_LIST)
        pictures = streams.read(f"{folder}Pictures") if f"{folder}Pictures" in streams else b""
        self._picture_of = partial(binary.stored_picture, store, delayed=pictures)
        self._metafile_of = partial(binary.stored_metafile, store, delayed=pictures)
        self._programs = {}  # of the embedded objects, by their ids
        for embedded in self.document.child(_OBJECTS).children(*_EMBEDDED_OR_LINKED):
            self._programs[number(embedded.child(_OBJECT_DETAILS).body[8:12])] = _string(embedded, 2)
        fonts = self.document.child(_ENVIRONMENT, _FONTS).children(_FONT)
        links = {}
        for link in self.document.child(_OBJECTS).children(_LINK):
            links[number(link.child(_LINK_ID).body)] = _string(link, 1)
        self._text = TextReader([utf16(font.body[:64]).partition("\0")[0] for font in fonts], links)

    def _directory(self, last_save: int) -> dict[int, int]:
        """Return the current offset of each object, by its id. `last_save` is the offset of the newest edit record.

        The stream also keeps what earlier saves wrote, such as deleted slides.
        """
        offsets: dict[int, int] = {}
        seen = set()
        while last_save and last_save not in seen:
            seen.add(last_save)
            last_save, at = struct.unpack_from("<8xII", record_at(self._stream, last_save).body)
            numbers = (each for (each,) in struct.iter_unpack("<I", record_at(self._stream, at).body))
            for header in numbers:
                count, first = divmod(header, 1 << 20)
                for object_id, offset in zip(range(first, first + count), numbers, strict=False):
                    offsets.setdefault(object_id, offset)
        return offsets

    def _object(self, object_id: int) -> Record:
        return record_at(self._stream, self._offsets[object_id])

    def _entries(self, listing: Record) -> dict[int, _Entry]:
        entries = {}
        texts: list[list[Record]] = []
        for record in records(listing.body):
            if record.kind == _SLIDE_ENTRY:
                object_id, slide_id = struct.unpack_from("<I8xI", record.body)
                texts = []
                if object_id in self._offsets or listing.instance == _SLIDES:  # some programs list notes that are gone
                    entries[slide_id] = _Entry(self._object(object_id), texts)
            elif record.kind == TEXT_HEADER:
                texts.append([record])
            elif texts:
                texts[-1].append(record)
        return entries

    def _add_newer_outline(self) -> None:
        """Give each slide the formatting that PowerPoint 2000 added to its outline. It has the lists' numbers."""
        for tag in self.document.child(_DOCUMENT_EXTRAS, _TAGS).children(_TAG):
            for entry, formatting in pairwise(records(tag.child(_TAG_DATA, _NEWER_OUTLINE).body)):
                slide = self.lists[_SLIDES].get(number(entry.body[:4]))
                if entry.kind == _NEWER_OUTLINE_ENTRY and slide:
                    slide.newer_formatting[entry.instance] = formatting.body

    def slide(self, entry: _Entry, place: str) -> Slide:
        master_id, notes_id, flags = struct.unpack_from("<12xIIH", entry.record.child(_SLIDE_DETAILS).body)
        shows_master, follows_colours, follows_background = flags & 1, flags & 2, flags & 4
        master = self.lists[_MASTERS].get(master_id)
        if master and master_id not in self._styles:
            self._styles[master_id] = master_styles(self.document.child(_ENVIRONMENT), master.record)
        scheme = _scheme(master if master and follows_colours else entry)
        text = TextReader(self._text.fonts, self._text.links, scheme, self._styles.get(master_id, {}))
        tags = [tag.child(_TAG_DATA) for tag in entry.record.child(_TAGS).children(_TAG)]
        # It is hard to tell which shapes move, so one animation counts for all of them.
        is_animated = any(len(tag.child(_ANIMATIONS).body) > _NO_ANIMATIONS for tag in tags)
        page = _Page(entry, text, self.unread, place, is_animated, self._picture_of, self._object_text)
        page.master_shapes = self._master_shapes
        slide = Slide(page.shapes(), page.background())
        if master:
            template = _Page(master, text, Counter(), place)
            key = master_id, *text.scheme
            if key not in self._templates:
                self._templates[key] = [shape for shape in template.shapes() if not shape.role]
            slide.template = self._templates[key] if shows_master else []
            if follows_background:  # a title's master may in turn follow the main one
                slide.background = template.background() if master.record.kind == _MAIN_MASTER else UNKNOWN
        slide.is_hidden = bool(number(entry.record.child(_SHOW_SETTINGS).body[10:12]) & 4)
        if notes_id in self.lists[_NOTES]:
            slide.notes = _Page(self.lists[_NOTES][notes_id], text, Counter(), place).shapes()
        slide.shapes += self._footer(entry)
        for tag in tags:
            slide.comments += [_string(comment, 1) for comment in tag.children(_COMMENT)]
        return slide

    def _object_text(self, object_id: int, options: dict[int, int]) -> str:
        is_embedded = object_id in self._programs
        return object_text(self._metafile_of(options), self._programs[object_id]) if is_embedded else ""

    def _footer(self, entry: _Entry) -> list[Shape]:
        """Return the slide's own footer, or else that of all slides."""
        settings = [*entry.record.children(_MARGINS), *self.document.children(_MARGINS)]
        for margins in settings:
            if margins.instance != _OF_NOTES:
                is_shown = number(margins.child(_MARGIN_SWITCHES).body[2:4]) & 0x20
                return [Shape(role="footer", lines=[Line([Run(_string(margins, 2))])])] if is_shown else []
        return []


@dataclass
class _Page:
    """Translates the shapes of one slide, master or page of notes."""

    entry: _Entry
    text: TextReader
    unread: Counter[str]
    place: str
    is_animated: bool = False
    picture_of: Callable[[dict[int, int]], bytes] | None = None  # given a shape's properties
    object_text: Callable[[int, dict[int, int]], str] | None = None  # given an object's id too
    master_shapes: dict[int, dict[int, int]] = field(default_factory=dict)  # their properties, by their ids

    def shapes(self) -> list[Shape]:
        outermost = self.entry.record.child(_DRAWING, _SHAPES, binary.GROUP)
        return [self._shape(record, []) for record in outermost.children(binary.GROUP, binary.SHAPE)[1:]]

    def background(self) -> str:
        shape = self.entry.record.child(_DRAWING, _SHAPES, binary.SHAPE)
        return self._fill(binary.shape_options(shape)) or UNKNOWN

    def _shape(self, record: Record, groups: list[tuple[Frame, Frame]]) -> Shape:
        """Return the shape, or the group of shapes, that a record describes.

        `groups` has the own coordinates and the frame of each group around the shape, innermost first.
        """
        members = record.children(binary.GROUP, binary.SHAPE) if record.kind == binary.GROUP else []
        own = members.pop(0) if members else record
        options = binary.shape_options(own)
        frame = _anchor(own)
        shape = Shape(frame, is_hidden=binary.is_hidden(options))
        shape.is_animated = self.is_animated or bool(own.child(_CLIENT_DATA, _OLD_ANIMATION).body)
        for source, target in groups:
            shape.frame = shape.frame and shape.frame.moved(source, target)
        if record.kind == binary.GROUP:
            area = _rectangle(own.child(_GROUP_AREA).body)
            inner = [(area, frame), *groups] if area and frame else groups
            shape.members = [self._shape(member, inner) for member in members]
            if options.get(_TABLE):
                shape.table, shape.members, shape.fill = self._table(shape.members), [], UNKNOWN
            if _is_turned(own, options):
                shape.forget_text_places()
            return shape
        reference = own.child(_CLIENT_DATA, _OBJECT_REFERENCE).body
        if reference:  # to an embedded object or a recording
            hidden.mark_unread()
            words = self.object_text(number(reference), options) if self.object_text else ""
            shape.blocks = [Block("figure", words)] if words else []
        self.unread["picture"] += _PICTURE in options and not shape.blocks
        shape.fill = UNKNOWN if _PICTURE in options else self._fill(options)
        picture_of = self.picture_of
        if picture_of and _PICTURE in options:
            shape.picture_fill = lambda: picture_fill(picture_of(options))
        outline = own.child(binary.SHAPE_HEADER).instance
        shape.is_rectangle = outline in (*binary.RECTANGLES, _PICTURE_FRAME) and not options.get(_ROTATION)
        shape.is_oval = outline == _OVAL and not options.get(_ROTATION)
        shape.is_solid = _is_opaque_gradient(options)
        shape.line_width = line_width(options)
        if outline in binary.RECTANGLES and not _is_turned(own, options):
            shape.box = text_box(self.master_shapes.get(options.get(_MASTER_SHAPE, 0), {}) | options)
        shape.role = _ROLES.get(number(own.child(_CLIENT_DATA, _PLACEHOLDER).body[4:5]), "body")
        text = list(records(own.child(_TEXT_BOX).body))
        newer_formatting = own.child(_CLIENT_DATA, _TAGS, _TAG, _TAG_DATA, _NEWER_FORMATTING).body
        if text and text[0].kind == _OUTLINE_REFERENCE:
            index = number(text[0].body)
            text = self.entry.texts[index]
            newer_formatting = self.entry.newer_formatting.get(index, newer_formatting)
        if text and text[0].kind == TEXT_HEADER and number(text[0].body) in _TITLE_TEXTS:
            shape.role = "title"
        shape.lines = self.text.lines(text, newer_formatting)
        shape.lines += [Line([Run(words)]) for words in binary.word_art(own).splitlines()]
        return shape

    def _fill(self, options: dict[int, int]) -> str:
        switches = options.get(_FILL_SWITCHES, 0)
        if binary.has_no_fill(options):
            return NO_COLOUR
        colour = options.get(_FILL_COLOUR)
        if colour is None and not switches & 0x10:
            return UNKNOWN if options.get(_FILL_KIND) or _MASTER_SHAPE in options else NO_COLOUR
        if colour is None or options.get(_FILL_KIND) or options.get(_FILL_OPACITY, OPAQUE) < OPAQUE:
            return UNKNOWN
        if colour >> 24 == 8:  # a colour of the scheme
            return self.text.scheme[colour & 255] if colour & 255 < len(self.text.scheme) else UNKNOWN
        return UNKNOWN if colour >> 24 > 4 else from_rgb(colour, colour >> 8, colour >> 16)

    def _table(self, members: list[Shape]) -> Table | None:
        """Return the table that a group's shapes form, or None if it has no text.

        PPT stores a rectangle for each cell, and a line for each border.
        """
        framed = [(each.frame, each) for each in members if each.frame and min(each.frame[2:]) > _SAME_EDGE]
        if not any(shape.raw_text for _, shape in framed):
            return None
        framed.sort(key=lambda each: each[0].left)
        lefts = _edges([frame.left for frame, _ in framed])
        tops = _edges([frame.top for frame, _ in framed])
        cells = []
        for frame, shape in framed:
            rows, columns = _between(tops, frame.top, frame.bottom), _between(lefts, frame.left, frame.right)
            cells.append(Cell(rows, columns, shape.lines, shape.box))

        def blocks_without(unseen: Collection[Line]) -> list[Block]:
            grid: list[list[tuple[str, int, int]]] = [[] for _ in tops]
            for cell, (_, shape) in zip(cells, framed, strict=True):
                shown = [line for line in cell.lines if line not in unseen]
                texts = (write_runs(line.runs, self.unread, self.place, shape.fill or UNKNOWN) for line in shown)
                grid[cell.rows.start].append(("\n".join(filter(None, texts)), len(cell.rows), len(cell.columns)))
            return table_blocks(lay_out(grid))

        whole = around([frame for frame, _ in framed])
        widths = [right - left for left, right in pairwise([*lefts, whole.right])]
        heights = [bottom - top for top, bottom in pairwise([*tops, whole.bottom])]
        return Table(widths, heights, cells, blocks_without)


def _is_turned(shape: Record, options: dict[int, int]) -> bool:
    is_mirrored = number(shape.child(binary.SHAPE_HEADER).body[4:8]) & _MIRRORED
    return bool(is_mirrored or options.get(_ROTATION))


def _is_opaque_gradient(options: dict[int, int]) -> bool:
    opacity = min(options.get(_FILL_OPACITY, OPAQUE), options.get(_BACK_OPACITY, OPAQUE))
    return options.get(_FILL_KIND) in _GRADIENTS and opacity >= OPAQUE and not binary.has_no_fill(options)


def _between(edges: list[float], start: float, end: float) -> range:
    """Return the rows or the columns that a cell takes up."""
    return range(bisect_left(edges, start - _SAME_EDGE), bisect_left(edges, end - _SAME_EDGE))


def _edges(positions: list[float]) -> list[float]:
    edges: list[float] = []
    for position in sorted(positions):
        if not edges or position - edges[-1] > _SAME_EDGE:
            edges.append(position)
    return edges


def _anchor(shape: Record) -> Frame | None:
    stored = shape.child(_ANCHOR).body
    if len(stored) not in (8, 16):
        return _rectangle(shape.child(_INNER_ANCHOR).body)
    top, left, right, bottom = struct.unpack("<4h" if len(stored) == 8 else "<4i", stored)
    return _in_points(left, top, right, bottom)


def _rectangle(stored: memoryview) -> Frame | None:
    if len(stored) != 16:
        return None
    left, top, right, bottom = struct.unpack("<4i", stored)
    return _in_points(left, top, right, bottom)


def _in_points(left: int, top: int, right: int, bottom: int) -> Frame:
    return Frame(*(length / UNITS_IN_POINT for length in (left, top, right - left, bottom - top)))


def _scheme(entry: _Entry) -> list[str]:
    stored = next((each.body for each in entry.record.children(_SCHEME) if each.instance == 1), b"")
    return [from_rgb(*channels) for channels in struct.iter_unpack("<3Bx", stored)]


def _string(container: Record, instance: int) -> str:
    return next((utf16(each.body) for each in container.children(_STRING) if each.instance == instance), "")
