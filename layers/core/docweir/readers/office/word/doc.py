"""Read a DOC of Word 97 or later. No library gives its list numbers, tick boxes and hidden text."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.readers.office import binary
from docweir.readers.office.binary import Record, Streams, number
from docweir.readers.office.colours import UNKNOWN, WHITE, shape_fill
from docweir.readers.office.metafiles import object_text
from docweir.readers.office.picture_fills import picture_fill
from docweir.readers.office.runs import Look, Run
from docweir.readers.office.word import doc_styles as formatting
from docweir.readers.office.word.content import (
    LETTER,
    Aside,
    Document,
    Graphic,
    Hidden,
    Item,
    Node,
    PageBreak,
    Paragraph,
    Section,
    heading_level,
    is_wholly_hidden,
    margins_of,
    raw_text,
)
from docweir.readers.office.word.doc_file import DocFile, Part, Properties, Stretch, each_property
from docweir.readers.office.word.doc_styles import Code
from docweir.readers.office.word.fields import Fields, tick_box
from docweir.readers.office.word.flow import Flow
from docweir.readers.office.word.numbering import Numbering
from docweir.readers.office.word.reader import read_document

NoteKind = Literal["footnote", "endnote", "comment"]

_PICTURE, _CELL_END, _SHAPE, _FIELD_BEGIN, _FIELD_SEPARATOR, _FIELD_END = "\x01\x07\x08\x13\x14\x15"
_BREAK = "\x0c"  # of a page or a section
_PARAGRAPH_ENDS = ("\r", _CELL_END, _BREAK)
_PARAGRAPH = re.compile("[^\r\x07\x0c]*[\r\x07\x0c]|[^\r\x07\x0c]+")
_TEXT_OR_MARK = re.compile("[\0-\x1f]|[^\0-\x1f]+")
_EMBEDDED = re.compile(r"(?i)\s*(?:EMBED|LINK)\s+(\S+)")
_CHARACTERS = {"\t": "\t", "\x0b": "\n", "\x0e": "\n", "\x1e": "-"}
_NOTES: dict[NoteKind, tuple[Part, int, Part]] = {  # the marks, the size of a mark's entry, and the texts
    "footnote": (Part.FOOTNOTE_MARKS, 2, Part.FOOTNOTES),
    "endnote": (Part.ENDNOTE_MARKS, 2, Part.ENDNOTES),
    "comment": (Part.COMMENT_MARKS, 30, Part.COMMENTS),
}
_SEPARATORS = 6  # stories that come before the first section's headers
_MARGINS = [("header", "even"), ("header", "default"), ("footer", "even"), ("footer", "default")]
_MARGINS += [("header", "first"), ("footer", "first")]
_IS_BEHIND_TEXT, _NO_WRAPPING, _FROM_PARAGRAPH = 0x4000, 3, 2
_FROM_PAGE = 1
_LEFT_ORIGIN, _TOP_ORIGIN = 0x390, 0x392
_FILL_KIND, _FILL_COLOUR, _FILL_OPACITY, _FILL_PICTURE = 0x180, 0x181, 0x182, 0x186
_TEXT_WRAPPING, _TEXT_DIRECTION, _NEXT_BOX, _TEXT_SWITCHES, _FITS_ITS_TEXT = 0x85, 0x88, 0x8A, 0xBF, 2
_ALIGNMENTS = {1: 0.5, 2: 1.0}  # centred, and at the right


class _Shape(NamedTuple):
    anchor: int  # the id of the outermost group, which is what the text refers to
    is_hidden: bool
    options: dict[int, int]
    kind: int = 0  # such as a rectangle, or 0 for a group or a free form
    order: int = 0  # the file lists its shapes from back to front


def read_doc(streams: Streams) -> Extraction:
    translator = _Translator(DocFile(streams))
    body = translator.story(translator.file.stories["body"], must_close_fields=True)
    margins = translator.margins()
    body += translator.unanchored_boxes()
    has_shapes = bool(translator.file.part(Part.MARGIN_SHAPES))
    document = Document(body, translator.unread, margins, translator.page_colour, has_shapes)
    document.page_size = translator.page_size
    document.note_rules = formatting.note_rules(translator.file)
    return read_document(document)


class _Translator:
    def __init__(self, file: DocFile) -> None:
        self.file = file
        self.unread = Counter[str]()
        self.page_colour = WHITE
        self.page_size = LETTER  # known after `margins`
        self._styles = formatting.Styles(file)
        self._numbering = Numbering(formatting.list_rules(file))
        self._notes = dict(self._find_notes())  # by the position of their marks
        self._shapes: dict[int, _Shape] = {}  # by id
        self._anchors: dict[int, int] = {}  # shape ids, by their position in the text
        self._boxes: dict[int, list[tuple[range, bool]]] = {}  # each one's text and whether it is hidden, by anchor
        self._graphics: dict[int, Graphic] = {}  # by their position in the text
        self._word_art: dict[int, list[Node]] = {}  # by anchor
        self._section_ends = {characters.stop - 1 for characters, _ in file.entries(Part.SECTIONS, 12)}
        self._find_shapes()
        self._find_boxes()

    def story(self, characters: range, must_close_fields: bool = False) -> list[Node]:
        flow, fields = Flow(), Fields()
        for stretches in self._paragraphs(characters):
            self._add_paragraph(stretches, flow, fields)
        if must_close_fields:
            fields.check_closed()
        return flow.finish()

    def margins(self) -> list[Node]:
        stories = [_inside(self.file.stories["margin"], each) for each, _ in self.file.entries(Part.MARGINS, 0)]
        sections = []
        for index, (_, entry) in enumerate(self.file.entries(Part.SECTIONS, 12)):
            at = number(entry[2:6])
            listing = self.file.stream[at + 2 : at + 2 + number(self.file.stream[at : at + 2])]
            settings = dict(each_property(listing))
            has_first_page = number(settings.get(Code.HAS_FIRST_PAGE, b""))
            sides = (number(settings.get(side, b"")) / 20 for side in (Code.PAGE_WIDTH, Code.PAGE_HEIGHT))
            self.page_size = self.page_size.at_least(*sides)
            first = _SEPARATORS + len(_MARGINS) * index
            own = zip(_MARGINS, stories[first : first + len(_MARGINS)], strict=False)
            sections.append(Section({name: self.story(text) for name, text in own if text}, bool(has_first_page)))
        return margins_of(sections, has_even_pages=bool(number(self.file.part(Part.SETTINGS)[:1]) & 1))

    def unanchored_boxes(self) -> list[Node]:
        nodes = []
        for anchor in list(self._boxes):
            nodes += self._take_boxes(anchor)
        return nodes

    def _paragraphs(self, characters: range) -> Iterator[list[Stretch]]:
        waiting: list[Stretch] = []
        for stretch in self.file.stretches(characters.start, characters.stop):
            position = stretch.position
            for text in _PARAGRAPH.findall(stretch.text):
                waiting.append(stretch._replace(position=position, text=text))
                position += _length(text)
                if text.endswith(_PARAGRAPH_ENDS):
                    yield waiting
                    waiting = []
        if waiting:
            yield waiting

    def _add_paragraph(self, stretches: list[Stretch], flow: Flow, fields: Fields) -> None:
        last = stretches[-1]
        properties = self._styles.paragraph(last.paragraph)
        style = number(last.paragraph[:2])

        def setting(code: Code) -> int:
            return number(properties.get(code, b""))

        ends_cell = last.text.endswith(_CELL_END) or setting(Code.ENDS_INNER_CELL)
        depth = setting(Code.TABLE_DEPTH) or int(bool(setting(Code.IN_TABLE) or ends_cell))
        if depth and (setting(Code.ENDS_ROW) or setting(Code.ENDS_INNER_ROW)):
            flow.end_row(depth, formatting.row_format(properties))
            return
        paragraph = Paragraph(fill=formatting.shading(properties.get(Code.SHADING), properties.get(Code.OLD_SHADING)))
        paragraph.alignment = _ALIGNMENTS.get(setting(Code.ALIGNMENT) or setting(Code.OLD_ALIGNMENT), 0)
        paragraph.margin = formatting.indent_of(properties)
        paragraph.line_height = formatting.fixed_height(properties.get(Code.LINE_HEIGHT, b""))
        for stretch in stretches:
            paragraph.items += self._items(stretch, style, fields)
        end_mark, mark_properties = self._styles.run(style, last.run)
        paragraph.runs_on = bool(number(mark_properties.get(Code.DELETED, b"")) or setting(Code.DROP_CAPITAL) & 7)
        outline_level = setting(Code.OUTLINE_LEVEL) if Code.OUTLINE_LEVEL in properties else 9
        paragraph.heading = heading_level(self._styles.name(style), outline_level)
        is_page_break = len(stretches) == 1 and last.text == _BREAK
        if not (paragraph.runs_on or is_page_break or is_wholly_hidden(paragraph, end_mark)):
            self._number(paragraph, properties)
        if setting(Code.STARTS_PAGE):
            paragraph.items.insert(0, PageBreak())
        paragraph.ends_section = last.position + _length(last.text) - 1 in self._section_ends
        flow.add(paragraph, depth)
        if ends_cell:
            flow.end_cell(depth)

    def _number(self, paragraph: Paragraph, properties: Properties) -> None:
        list_id = str(abs(number(properties.get(Code.LIST, b""), is_signed=True)))
        depth = number(properties.get(Code.LIST_LEVEL, b""))
        level = self._numbering.level(list_id, depth)
        if level:
            paragraph.list_id, paragraph.list_level = list_id, depth
            paragraph.indent = formatting.indent_of(properties) or level.indent
            paragraph.label = self._numbering.next_label(list_id, depth)

    def _items(self, stretch: Stretch, style: int, fields: Fields) -> list[Item]:
        look, properties = self._styles.run(style, stretch.run)
        is_deleted = number(properties.get(Code.DELETED, b""))
        if is_deleted:
            hidden.mark_unread()
        items: list[Item] = []
        position = stretch.position
        for text in _TEXT_OR_MARK.findall(stretch.text):
            found: list[Item] = []
            if position in self._notes:
                kind, characters = self._notes.pop(position)
                typed_mark = text if text >= " " and kind != "comment" else ""
                found += self._characters(typed_mark, look, properties, fields)
                found.append(Aside(kind, self.story(characters), look.is_hidden, number="" if typed_mark else None))
            elif text < " ":
                found += self._mark(text, position, look, properties, fields)
            else:
                found += self._characters(text, look, properties, fields)
            items += [] if is_deleted else found
            position += _length(text)
        return items

    def _characters(self, text: str, look: Look, properties: Properties, fields: Fields) -> list[Run]:
        if Code.SYMBOL not in properties:
            return fields.text(text, look)
        font, sign = struct.unpack("<HH", properties[Code.SYMBOL])
        return fields.text(chr(sign) * len(text), look._replace(font=self._styles.font(font)))

    def _mark(self, mark: str, position: int, look: Look, properties: Properties, fields: Fields) -> Iterator[Item]:
        """Yield what a control character stands for, such as a picture or a page break.

        A field's mark updates `fields`.
        """
        if mark == _FIELD_BEGIN:
            fields.begin()
        elif mark == _FIELD_SEPARATOR:
            fields.separate()
        elif mark == _FIELD_END:
            yield from fields.end(look)
        elif mark == _PICTURE and fields.is_in_code:
            if fields.code.strip().upper().startswith(("FORMCHECKBOX", "FORMDROPDOWN")):
                answer = formatting.form_answer(self.file.data, number(properties.get(Code.DATA_OFFSET, b"")))
                fields.answer(tick_box(answer) if isinstance(answer, bool) else answer)
        elif mark == _SHAPE:
            yield from self._floating_shape(position, look)
        elif mark == _PICTURE and "SHAPE" not in fields.code:  # that field has both marks
            words = self._object_text(fields.code, number(properties.get(Code.DATA_OFFSET, b"")))
            self.unread["picture"] += not words
            yield Aside("drawing", [Block("figure", words)] if words else [], look.is_hidden)
            yield Graphic()
        elif mark == _BREAK and position not in self._section_ends:
            yield PageBreak()
        elif mark in _CHARACTERS:
            yield from fields.text(_CHARACTERS[mark], look)

    def _object_text(self, code: str, offset: int) -> str:
        """Return the words in the picture of an embedded object. `code` is that of the field around the picture."""
        embedded = _EMBEDDED.match(code)
        if not embedded:
            return ""
        stored = memoryview(self.file.data)[offset : offset + number(self.file.data[offset : offset + 4])]
        drawing = Record(0, 0, stored[number(stored[4:6]) :])  # a shape and its one picture, after a header
        options = binary.shape_options(drawing.child(binary.SHAPE)) | {binary.PICTURE: 1}  # so its picture is the first
        return object_text(binary.stored_metafile(drawing, options), embedded[1])

    def _floating_shape(self, position: int, look: Look) -> Iterator[Item]:
        graphic = self._graphics.get(position, Graphic())
        if self._anchors.get(position) in self._word_art:
            yield Aside("drawing", self._word_art.pop(self._anchors[position]), look.is_hidden)
        if self._anchors.get(position) in self._boxes:
            content = self._take_boxes(self._anchors[position])
            graphic.text = raw_text(content)
            yield Aside("drawing", content, look.is_hidden, graphic.fill, graphic=graphic)
        elif graphic.fill == UNKNOWN:
            self.unread["picture"] += 1
        if not look.is_hidden:
            yield graphic

    def _take_boxes(self, anchor: int) -> list[Node]:
        nodes: list[Node] = []
        for characters, is_hidden in self._boxes.pop(anchor, []):
            content = self.story(characters)
            nodes += [Hidden("hidden shapes", content)] if is_hidden else content
        return nodes

    def _find_notes(self) -> Iterator[tuple[int, tuple[NoteKind, range]]]:
        for kind, (marks, size, texts) in _NOTES.items():
            for (mark, _), (text, _) in zip(self.file.entries(marks, size), self.file.entries(texts, 0), strict=False):
                yield mark.start, (kind, _inside(self.file.stories[kind], text))

    def _find_shapes(self) -> None:
        drawings = memoryview(self.file.part(Part.DRAWINGS))
        at = 8 + len(binary.record_at(drawings, 0).body) if drawings else 0
        while at + 9 <= len(drawings):
            drawing = binary.record_at(drawings, at + 1)  # after a byte that says whose it is
            at += 9 + len(drawing.body)
            on_pages = drawing.child(binary.GROUP).children(binary.GROUP, binary.SHAPE)
            for outermost in [*drawing.children(binary.SHAPE), *on_pages]:
                self._add_shape(outermost, None)
        for part, story in ((Part.SHAPES, "body"), (Part.MARGIN_SHAPES, "margin")):
            for place, entry in self.file.entries(part, 26):
                self._place_shape(self.file.stories[story].start + place.start, entry)

    def _place_shape(self, position: int, entry: bytes) -> None:
        shape_id, *edges, flags = struct.unpack_from("<I4iH", entry)
        left, top, right, bottom = (edge / 20 for edge in edges)  # in points
        left_origin, top_origin, wrapping = flags >> 1 & 3, flags >> 3 & 3, flags >> 5 & 15
        self._anchors[position] = shape_id
        shape = self._shapes.get(shape_id, _Shape(shape_id, False, {}))
        graphic = Graphic("beside", _fill_of(shape), shape.kind in binary.RECTANGLES, right - left, bottom - top)
        # Word 2000 gives the origins again among the shape's options, and those win.
        left_origin, top_origin = (
            shape.options.get(_LEFT_ORIGIN, left_origin),
            shape.options.get(_TOP_ORIGIN, top_origin),
        )
        graphic.top = top if top_origin == _FROM_PARAGRAPH else None
        graphic.left = None if left_origin == _FROM_PAGE else left
        graphic.page_top = top if top_origin == _FROM_PAGE else None
        graphic.page_left = left if left_origin == _FROM_PAGE else None
        graphic.order = shape.order
        grows = shape.options.get(_TEXT_SWITCHES, 0) & _FITS_ITS_TEXT
        has_own_layout = any(shape.options.get(name) for name in (_TEXT_WRAPPING, _TEXT_DIRECTION, _NEXT_BOX))
        graphic.cuts_off_text = graphic.is_rectangle and not grows and not has_own_layout
        is_watermark = binary.WORD_ART in shape.options
        if flags & _IS_BEHIND_TEXT and not is_watermark:
            graphic.layer = "behind"
        elif wrapping == _NO_WRAPPING and not is_watermark and not shape.is_hidden:
            graphic.layer = "front"
            if binary.PICTURE in shape.options:
                store = binary.record_at(memoryview(self.file.part(Part.DRAWINGS)), 0).child(binary.PICTURE_LIST)
                graphic.picture_fill = picture_fill(binary.stored_picture(store, shape.options, self.file.stream))
        self._graphics[position] = graphic

    def _add_shape(self, record: Record, group: _Shape | None) -> None:
        members = list(record.children(binary.GROUP, binary.SHAPE)) if record.kind == binary.GROUP else [record]
        if not members:
            return
        header = members[0].child(binary.SHAPE_HEADER)
        shape_id, flags = struct.unpack_from("<II", header.body)
        options = binary.shape_options(members[0])
        is_hidden = binary.is_hidden(options) or bool(group and group.is_hidden)
        shape = self._shapes[shape_id] = _Shape(
            group.anchor if group else shape_id, is_hidden, options, header.instance, len(self._shapes)
        )
        words = binary.word_art(members[0])
        if words:
            content: list[Node] = [Paragraph([Run(words)])]
            self._word_art.setdefault(shape.anchor, []).extend(
                [Hidden("hidden shapes", content)] if is_hidden else content
            )
        is_coloured = options.get(_FILL_COLOUR, 0xFFFFFF) != 0xFFFFFF or _FILL_PICTURE in options
        if flags & binary.IS_BACKGROUND and is_coloured:
            self.page_colour = UNKNOWN
        for member in members[1:]:
            self._add_shape(member, shape)

    def _find_boxes(self) -> None:
        for part, story in ((Part.BOXES, "box"), (Part.MARGIN_BOXES, "margin box")):
            for text, entry in self.file.entries(part, 22)[:-1]:  # the last is a spare one
                is_unused, shape_id = struct.unpack_from("<8xH4xI", entry)
                shape = self._shapes.get(shape_id, _Shape(shape_id, False, {}))
                if not is_unused:
                    box = _inside(self.file.stories[story], text), shape.is_hidden
                    self._boxes.setdefault(shape.anchor, []).append(box)


def _fill_of(shape: _Shape) -> str:
    options = shape.options
    if not shape.kind or binary.PICTURE in options:
        return UNKNOWN
    is_filled = not binary.has_no_fill(options)
    return shape_fill(options.get(_FILL_COLOUR), is_filled, options.get(_FILL_KIND, 0), options.get(_FILL_OPACITY))


def _inside(story: range, part: range) -> range:
    """Convert `part`, a range that counts from the start of `story`, to positions in the whole text.

    A story is one flow of text, such as the body or the footnotes.
    """
    return story[part.start : part.stop]


def _length(text: str) -> int:
    """Return the text's length in UTF-16 units, as a DOC counts positions. An emoji takes two."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
