"""Read a DOCX. Its XML is parsed here, because the libraries lose list numbers and cannot report hidden text."""

import io
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from docweir.errors import Hold
from docweir.model import hidden
from docweir.model.blocks import Extraction
from docweir.model.holds import HoldCode
from docweir.readers.office.colours import BLACK, UNKNOWN, WHITE, from_hex
from docweir.readers.office.drawings import Drawings, described, theme_colours
from docweir.readers.office.equations import equation_text
from docweir.readers.office.package import Package, chosen, is_on, is_true, value
from docweir.readers.office.runs import Look, Run
from docweir.readers.office.word import docx_styles as formatting
from docweir.readers.office.word.content import (
    ALIGNMENTS,
    Aside,
    Cell,
    Document,
    Hidden,
    Item,
    Node,
    PageBreak,
    Paragraph,
    Section,
    Table,
    TableRow,
    heading_level,
    is_wholly_hidden,
    margins_of,
)
from docweir.readers.office.word.docx_bindings import Bindings
from docweir.readers.office.word.docx_tables import TableFills
from docweir.readers.office.word.fields import Fields, link_of, tick_box
from docweir.readers.office.word.numbering import NoteRule, Numbering
from docweir.readers.office.word.reader import read_document

_NOT_CONTENT = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "tcPr", "trPr", "tblPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES: dict[str, Literal["footnote", "endnote", "comment"]] = {
    "footnoteReference": "footnote",
    "endnoteReference": "endnote",
    "commentReference": "comment",
}
_HIDDEN_STYLE = re.compile(r"visibility:\s*hidden")


def read_docx(package: Package, main: str) -> Extraction:
    root = package.xml(main)
    file = _File(package, main)
    file.bindings.fill(root)
    body = _Story(file, main)
    document = Document(body.nodes(root), package.unread, notes=file.messages)
    document.margins = file.margins(root)
    document.page_colour = _page_colour(root)
    for size in root.iter("pgSz"):
        sides = (formatting.points(size.get(side, "0"), per_point=20) for side in "wh")
        document.page_size = document.page_size.at_least(*sides)
    document.note_rules = _note_rules(root)
    document.has_margin_shapes = file.has_margin_shapes
    document.has_floating_shapes = _has_floating_shapes(root)
    extraction = read_document(document)
    body.fields.check_closed()
    return extraction


def _note_rules(root: Element) -> dict[str, NoteRule]:
    """Return how footnotes and endnotes are numbered, from the first section that says so."""
    rules = {}
    for kind, usual_form in (("footnote", "decimal"), ("endnote", "lowerRoman")):
        settings = next(root.iter(f"{kind}Pr"), None)
        restarts = value(settings, "numRestart") == "eachSect"
        rules[kind] = NoteRule(int(value(settings, "numStart", "1")), value(settings, "numFmt", usual_form), restarts)
    return rules


def _page_colour(root: Element) -> str:
    background = root.find("background")
    if background is None:
        return WHITE
    return UNKNOWN if background.find(".//fill") is not None else from_hex(background.get("color")) or WHITE


def _has_floating_shapes(root: Element) -> bool:
    return root.find(".//anchor") is not None or root.find(".//pict") is not None


class _File:
    """What all parts of the file share."""

    def __init__(self, package: Package, main: str) -> None:
        self.package = package
        self.main = main
        self.styles = formatting.Styles(package.related_xml(main, "styles"), lambda: self.theme)
        self.numbering = Numbering(formatting.list_rules(package.related_xml(main, "numbering")))
        self.bindings = Bindings(package, main)
        self.messages: list[str] = []  # the notes of inserted files
        self.has_margin_shapes = False
        self.notes: dict[tuple[str, str | None], tuple[str, Element]] = {}
        for kind in _NOTES.values():
            for part in package.related(main, f"{kind}s"):
                self.notes |= {(kind, note.get("id")): (part, note) for note in package.xml(part)}

    @cached_property
    def theme(self) -> dict[str, str]:
        return {"tx1": BLACK, "bg1": WHITE} | theme_colours(self.package, self.main)

    def margins(self, root: Element) -> list[Node]:
        sections = []
        replaced = set(root.iterfind(".//sectPrChange/sectPr"))
        for properties in root.iter("sectPr"):
            if properties not in replaced:
                sections.append(Section(dict(self._margins_of(properties)), is_on(properties.find("titlePg"))))
        settings = self.package.related_xml(self.main, "settings")
        return margins_of(sections, any(is_on(each.find("evenAndOddHeaders")) for each in settings))

    def _margins_of(self, section: Element) -> Iterator[tuple[tuple[str, str], list[Node]]]:
        for edge in ("header", "footer"):
            for reference in section.findall(f"{edge}Reference"):
                part = self.package.target(self.main, reference.get("r:id"))
                if part:
                    root = self.package.xml(part)
                    self.bindings.fill(root)
                    self.has_margin_shapes |= _has_floating_shapes(root)
                    yield (edge, reference.get("type", "default")), list(_Story(self, part).nodes(root))


@dataclass
class _Story:
    """Translates one flow of text: the body, a header, a note or a text box."""

    file: _File
    part: str
    fields: Fields = field(default_factory=Fields)

    def nodes(self, container: Element) -> Iterator[Node]:
        for element in _within(container, ("p", "tbl", "altChunk")):
            if element.tag == "p":
                yield self._paragraph(element)
            elif element.tag == "tbl":
                yield from self._table(element)
            else:
                yield from self._inserted_file(self.file.package.target(self.part, element.get("r:id")))

    def _paragraph(self, element: Element) -> Paragraph:
        styles = self.file.styles
        own = formatting.properties_of(element.find("pPr"))
        style = formatting.setting(own, "pStyle", styles.default)
        properties = styles.inherited(style, "pPr") | own
        end_mark = own.get("rPr")
        paragraph = Paragraph(self._items(element, style, ""), fill=formatting.shading(properties.get("shd")))
        if is_on(properties.get("pageBreakBefore")):
            paragraph.items.insert(0, PageBreak())
        paragraph.alignment = ALIGNMENTS.get(formatting.setting(properties, "jc"), 0)
        paragraph.margin = formatting.indent_of(properties.get("ind")) or 0
        paragraph.line_height = formatting.line_height(styles.inherited(style, "pPr"), own)
        paragraph.runs_on = end_mark is not None and any(child.tag in ("del", "moveFrom") for child in end_mark)
        paragraph.runs_on |= "framePr" in own and own["framePr"].get("dropCap") in ("drop", "margin")
        paragraph.ends_section = "sectPr" in own
        outline_level = int(formatting.setting(properties, "outlineLvl", "9"))
        paragraph.heading = heading_level(styles.name(style), outline_level)
        is_listed = "numPr" in properties and not paragraph.runs_on
        if is_listed and not is_wholly_hidden(paragraph, styles.look(style, end_mark)):
            self._number(paragraph, style, own)
        return paragraph

    def _number(self, paragraph: Paragraph, style: str, own: formatting.Properties) -> None:
        styles, numbering = self.file.styles, self.file.numbering
        inherited = styles.inherited(style, "pPr/numPr")
        list_id = value(own.get("numPr"), "numId") or formatting.setting(inherited, "numId")
        if list_id not in numbering.rules:
            return
        depth = value(own.get("numPr"), "ilvl")
        if not depth:
            by_style = {level.style: str(each) for each, level in numbering.rules[list_id].levels.items()}
            chain = styles.chain(style)
            depths = (by_style.get(each.get("styleId", "")) or value(each, "pPr/numPr/ilvl") for each in chain)
            depth = next(filter(None, depths), "0")
        level = numbering.level(list_id, int(depth))
        if level:
            indent = formatting.indent_of(own.get("ind"))
            paragraph.indent = level.indent if indent is None else indent
            paragraph.list_id, paragraph.list_level = list_id, int(depth)
            paragraph.label = numbering.next_label(list_id, int(depth))

    def _items(self, parent: Element, style: str, link: str) -> list[Item]:
        items: list[Item] = []
        for child in parent:
            if child.tag == "r":
                look = self.file.styles.look(style, child.find("rPr"))
                items += self._run(child, look._replace(link=link) if link else look)
            elif child.tag == "hyperlink":
                address = self.file.package.address(self.part, child.get("r:id"))
                anchor = child.get("anchor")
                items += self._items(child, style, f"{address}#{anchor}" if address and anchor else address)
            elif child.tag == "fldSimple":
                items += self._items(child, style, link_of(child.get("instr", "")) or link)
            elif child.tag in ("oMath", "oMathPara"):
                look = self.file.styles.look(style, child.find(".//r/rPr[vanish]"))
                items += self.fields.text(equation_text(child), Look(is_hidden=look.is_hidden))
            elif child.tag == "del":
                hidden.mark_unread()
            elif child.tag not in _NOT_CONTENT:
                items += self._items(chosen(child) if child.tag == "AlternateContent" else child, style, link)
        return items

    def _run(self, run: Element, look: Look) -> list[Item]:
        items: list[Item] = []
        for child in run:
            tag = child.tag
            if tag == "t" or (tag == "instrText" and self.fields.is_in_code):
                items += self.fields.text((child.text or "").replace("\n", " "), look)  # only a `br` ends a line
            elif tag in _NOT_CONTENT:
                continue
            elif tag in _CHARACTERS:
                items += self.fields.text(_CHARACTERS[tag], look)
                if child.get("type") == "page":
                    items.append(PageBreak())
            elif tag == "sym":
                sign = chr(int(child.get("char", "20"), 16))
                items += self.fields.text(sign, look._replace(font=child.get("font", "")))
            elif tag == "fldChar":
                items += self._field_mark(child, look)
            elif tag in _NOTES:
                items += self._note(_NOTES[tag], child, look)
            elif tag in ("drawing", "pict", "object"):
                items += self._graphic(child, look)
            else:
                items += self._run(chosen(child) if tag == "AlternateContent" else child, look)
        return items

    def _graphic(self, drawing: Element, look: Look) -> list[Item]:
        from docweir.readers.office.word.docx_shapes import graphic_of  # it loads the reader of CSS

        graphic = graphic_of(drawing, Drawings(self.file.package, self.part, theme=self.file.theme))
        content = Aside("drawing", list(self._drawing(drawing)), look.is_hidden, graphic.fill, graphic=graphic)
        return [content] if look.is_hidden else [graphic, content]

    def _field_mark(self, mark: Element, look: Look) -> list[Run]:
        kind = mark.get("fldCharType")
        if kind == "begin":
            self.fields.begin()
            self.fields.answer(_form_answer(mark))
        elif kind == "separate":
            self.fields.separate()
        else:
            return self.fields.end(look)
        return []

    def _note(self, kind: Literal["footnote", "endnote", "comment"], reference: Element, look: Look) -> list[Aside]:
        note_id = reference.get("id")
        if (kind, note_id) not in self.file.notes:
            return []
        part, note = self.file.notes.pop((kind, note_id))  # so that a note that refers to itself ends
        number = "" if is_true(reference.get("customMarkFollows")) else None
        return [Aside(kind, list(_Story(self.file, part).nodes(note)), look.is_hidden, number=number)]

    def _drawing(self, drawing: Element) -> Iterator[Node]:
        """Yield the content of a drawing's text boxes, then its other text, such as a chart or a description."""
        package = self.file.package
        content = list(self._text_boxes(drawing))
        drawings = Drawings(package, self.part)
        image, embedded = drawing.find(".//imagedata"), drawing.find("OLEObject")
        if embedded is not None:
            picture = "" if image is None else package.target(self.part, image.get("r:id"))
            content += drawings.object_preview(picture, embedded.get("ProgID", ""))
        elif image is not None:
            package.unread["picture"] += 1
        content += list(drawings.blocks(drawing)) or described(drawing.find(".//docPr"))
        for word_art in drawing.iter("textpath"):
            content.append(Paragraph([Run(word_art.get("string", ""))]))
        outermost = [*drawing.iterfind("*/docPr"), *drawing]
        yield from [Hidden("hidden shapes", content)] if any(map(_is_hidden_shape, outermost)) else content

    def _text_boxes(self, element: Element) -> Iterator[Node]:
        """Yield the content of the text boxes inside the element, and empty them so that it is read once."""
        for child in element:
            if child.tag == "txbxContent":
                yield from _Story(self.file, self.part).nodes(child)
                child.clear()
            elif _is_hidden_shape(child) or any(map(_is_hidden_shape, child.findall("cNvPr"))):
                yield Hidden("hidden shapes", list(self._text_boxes(child)))
            else:
                yield from self._text_boxes(chosen(child) if child.tag == "AlternateContent" else child)

    def _table(self, element: Element) -> Iterator[Node]:
        fills = TableFills(element, self.file.styles)
        columns = [formatting.points(each.get("w", "0"), per_point=20) for each in element.iterfind("tblGrid/gridCol")]
        rows: list[TableRow] = []
        stored_rows = list(_within(element, ("tr",)))
        for row in stored_rows:
            properties = formatting.properties_of(row.find("trPr"))
            if "del" in properties:
                hidden.mark_unread()
                continue
            is_header = is_on(properties.get("tblHeader"))
            stored_cells = list(_within(row, ("tc",)))
            cells = []
            for column, stored in enumerate(stored_cells):
                fill = fills.of_cell(len(rows), column, row is stored_rows[-1], stored is stored_cells[-1], is_header)
                cells.append(self._cell(stored, formatting.shading(row.find("tblPrEx/shd")) or fill))
            skipped = int(formatting.setting(properties, "gridBefore", "0"))
            _measure(cells, columns[skipped:])
            for cell in cells if is_on(properties.get("hidden")) else []:
                cell.content = [Hidden("hidden rows", cell.content)]
            rows.append(
                TableRow(cells, skipped, is_header, formatting.fixed_height(properties.get("trHeight"), "val", "hRule"))
            )
        yield Table(rows)

    def _cell(self, element: Element, table_fill: str) -> Cell:
        properties = formatting.properties_of(element.find("tcPr"))
        return Cell(
            list(self.nodes(element)),
            width=max(int(formatting.setting(properties, "gridSpan", "1")), 1),
            merged_down=_merge(properties.get("vMerge")),
            merged_across=_merge(properties.get("hMerge")),
            fill=formatting.shading(properties.get("shd")) or table_fill,
            is_turned=formatting.setting(properties, "textDirection", "lrTb") not in ("lrTb", "tb"),
        )

    def _inserted_file(self, part: str) -> list[Node]:
        """Read the HTML, RTF, text or DOCX that a report generator left for Word to convert."""
        try:
            extraction = _read_inserted(self.file.package.read(part), PurePosixPath(part).name)
        except Hold as hold:
            self.file.package.unread["embedded document"] += hold.code != HoldCode.EMPTY
            return []
        self.file.messages += [note for note in extraction.notes if note not in self.file.messages]
        return list(extraction.blocks)


def _measure(cells: list[Cell], columns: list[float]) -> None:
    """Set the width of a row's cells from those of the table's columns."""
    start = 0
    for cell in cells:
        cell.points = 0 if cell.merged_across else sum(columns[start : start + cell.width])
        start += cell.width


def _read_inserted(data: bytes, name: str) -> Extraction:
    from docweir.readers.formats import read_file

    if data.startswith(b"PK"):  # in this process, where nesting has a limit
        with ZipFile(io.BytesIO(data)) as archive:
            package = Package(archive)
            return read_docx(package, next(iter(package.related("", "officeDocument")), ""))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inserted")
        path.write_bytes(data)
        return read_file(path, name)


def _is_hidden_shape(element: Element) -> bool:
    return is_true(element.get("hidden")) or bool(_HIDDEN_STYLE.search(element.get("style", "")))


def _form_answer(mark: Element) -> str:
    box = mark.find("ffData/checkBox")
    if box is not None:
        state = box.find("checked")
        return tick_box(is_on(box.find("default") if state is None else state))
    entries = mark.findall("ffData/ddList/listEntry")
    index = int(value(mark, "ffData/ddList/result") or value(mark, "ffData/ddList/default", "0"))
    return entries[index].get("val", "") if 0 <= index < len(entries) else ""


def _merge(element: Element | None) -> Literal["", "first", "later"]:
    if element is None:
        return ""
    return "first" if element.get("val") == "restart" else "later"


def _within(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """Yield the nearest descendants with these tags, through content controls, insertions and other wrappers."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_CONTENT:
            yield from _within(chosen(child) if child.tag == "AlternateContent" else child, tags)
