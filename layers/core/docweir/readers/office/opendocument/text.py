"""Read OpenDocument's paragraphs, lists, tables and frames, which ODT, ODS and ODP share."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.readers import limits
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN
from docweir.readers.office.drawings import figure
from docweir.readers.office.opendocument.styles import OUTLINE, Properties, Styles, fill_of, points
from docweir.readers.office.package import Package, is_true, resolve
from docweir.readers.office.picture_fills import part_fill
from docweir.readers.office.runs import PLAIN, Look, Run
from docweir.readers.office.word.content import (
    ALIGNMENTS,
    TITLE,
    Aside,
    Cell,
    Graphic,
    Hidden,
    Item,
    Node,
    PageBreak,
    Paragraph,
    Table,
    TableRow,
    is_wholly_hidden,
)
from docweir.readers.office.word.fields import tick_box
from docweir.readers.office.word.numbering import ListRule, Numbering

SHAPES = {"frame", "custom-shape", "g", "rect", "ellipse", "circle", "polygon", "path", "caption", "line", "connector"}
SHAPES |= {"polyline", "regular-polygon", "measure"}
_NOT_CONTENT = {"tracked-changes", "ruby-text", "number", "note-citation", "creator", "date-string", "forms", "script"}
_NOT_CONTENT |= {"creator-initials", "title", "desc", "enhanced-geometry", "event-listeners", "binary-data"}
_RECTANGLES = ("frame", "rect", "rectangle", "round-rectangle", "ooxml-rect", "ooxml-roundRect", "mso-spt202")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_ALWAYS = ("1", "true", "TRUE")
_MAX_COLUMNS = 1024


class Text:
    def __init__(self, package: Package, styles: Styles, controls: Iterable[Element] = ()) -> None:
        self._package = package
        self._styles = styles
        self._controls = {control.get("id"): control for control in controls}
        self._has_fixed_rows = b"opendocument.text" in package.read("mimetype")  # on a slide, each row grows
        self._plain = Look(size=styles.applied(PLAIN, "paragraph", "").size)  # of text in a shape or a cell
        self._numbering = Numbering({OUTLINE: ListRule(OUTLINE, styles.list_levels(OUTLINE))})
        self._lists: dict[str, str] = {}  # the id of the latest list, by its style and by its own id
        self._hiding_bookmarks: set[str | None] = set()  # the names of those that have started and not yet ended

    def nodes(self, container: Iterable[Element], look: Look = PLAIN) -> Iterator[Node]:
        for element in container:
            if element.tag in ("p", "h"):
                yield self._paragraph(element, look, OUTLINE if element.tag == "h" else "", None)
            elif element.tag == "list":
                yield from self._list(element, look, self._list_id(element), 0)
            elif element.tag == "table":
                yield self.table(element)
            elif element.tag in SHAPES:
                fill = shape_fill(element, self._styles.properties("graphic", element.get("style-name")))
                yield Paragraph([Aside("drawing", list(self._drawing(element)), fill=fill or UNKNOWN)])
            elif element.tag == "section" and _is_hidden_section(element):
                yield Hidden("hidden sections", list(self.nodes(element, look)))
            elif element.tag == "tracked-changes" and element.find(".//deletion") is not None:
                hidden.mark_unread()
            elif element.tag not in _NOT_CONTENT and not element.tag.endswith("-source"):  # the template of an index
                yield from self.nodes(element, look)

    def _list_id(self, element: Element) -> str:
        """Register the numbering rule of a list element, and return the list's new id.

        A list that continues an earlier one shares its count.
        """
        style = element.get("style-name")
        if style is None:
            first = next((each for each in element.iter() if each.tag in ("p", "h")), element)
            style = self._styles.properties("paragraph", first.get("style-name")).get("list-style-name", "")
        continued = element.get("continue-list") or (style if is_true(element.get("continue-numbering")) else "")
        list_id = str(len(self._numbering.rules))
        earlier = self._lists.get(continued)
        scheme = self._numbering.rules[earlier].scheme if earlier else list_id
        self._numbering.rules[list_id] = ListRule(scheme, self._styles.list_levels(style))
        self._lists[style] = self._lists[element.get("id", style)] = list_id
        return list_id

    def _list(self, element: Element, look: Look, list_id: str, depth: int) -> Iterator[Node]:
        rule = self._numbering.rules[list_id]
        if depth and "style-name" in element.attrib:
            own_levels = self._styles.list_levels(element.attrib["style-name"])
            rule.levels |= {each: level for each, level in own_levels.items() if each >= depth}
        for item in element:
            if "start-value" in item.attrib:
                rule.restarts[depth] = int(item.attrib["start-value"])
            is_numbered = item.tag == "list-item"
            for child in item:
                if child.tag == "list":
                    yield from self._list(child, look, list_id, depth + 1)
                elif child.tag in ("p", "h"):
                    yield self._paragraph(child, look, list_id if is_numbered else "", depth)
                    is_numbered = False
                else:
                    yield from self.nodes([child], look)

    def _paragraph(self, element: Element, look: Look, list_id: str, depth: int | None) -> Paragraph:
        """Return a paragraph or a heading, and count it in its list's numbering.

        `look` is the inherited formatting. `depth` is the level in the list, or None outside a list.
        """
        properties = self._styles.properties("paragraph", element.get("style-name"))
        look = self._styles.applied(look, "paragraph", element.get("style-name"))
        if any(is_true(field.get("is-hidden")) for field in element.iter("hidden-paragraph")):
            look = look._replace(is_hidden=True)
        paragraph = Paragraph(self.items(element, look), fill=fill_of(properties, "paragraph"))
        paragraph.fill = paragraph.fill or fill_of(properties, "graphic")
        paragraph.alignment = ALIGNMENTS.get(properties.get("paragraph:text-align", ""), 0)
        paragraph.margin = points(properties.get("paragraph:margin-left"))
        paragraph.line_height = points(properties.get("paragraph:line-height"))
        if properties.get("paragraph:break-before") == "page":
            paragraph.items.insert(0, PageBreak())
        if properties.get("paragraph:break-after") == "page":
            paragraph.items.append(PageBreak())
        if "Title" in (properties.get("name"), properties.get("parent-style-name"), element.get("style-name")):
            paragraph.heading = TITLE
        elif element.tag == "h":
            paragraph.heading = max(int(element.get("outline-level", 1)), 1)
        if depth is None:
            depth = paragraph.heading - 1
            is_unnumbered = is_true(element.get("is-list-header")) or properties.get("list-style-name") == ""
            list_id = "" if is_unnumbered else list_id
        if list_id and not is_wholly_hidden(paragraph, look):
            if is_true(element.get("restart-numbering")):
                self._numbering.rules[list_id].restarts[depth] = int(element.get("start-value", 1))
            level = self._numbering.level(list_id, depth)
            paragraph.label = self._numbering.next_label(list_id, depth) if level else "-"
            paragraph.list_id, paragraph.list_level = self._numbering.rules[list_id].scheme, depth
            paragraph.indent = points(properties.get("paragraph:margin-left")) or (level.indent if level else 0)
        return paragraph

    def items(self, parent: Element, look: Look) -> list[Item]:
        """Return the content of a paragraph or a span."""
        items: list[Item] = []
        if parent.text:
            items.append(self._run(parent.text, look))
        for child in parent:
            items += self._inline(child, look)
            if child.tail:
                items.append(self._run(child.tail, look))
        return items

    def _run(self, text: str, look: Look) -> Run:
        return Run(_single_spaced(text), look._replace(is_hidden=True) if self._hiding_bookmarks else look)

    def _inline(self, element: Element, look: Look) -> list[Item]:
        match element.tag:
            case "span":
                return self.items(element, self._styles.applied(look, "text", element.get("style-name")))
            case "a":
                return self.items(element, look._replace(link=element.get("href", "")))
            case "s" | "tab":
                return [Run(" " if element.tag == "s" else "\t", look)]
            case "line-break":
                return [Run("\n", look)]
            case "note":
                content = list(self.nodes(element))
                is_endnote = element.get("note-class") == "endnote"
                number = element.findtext("note-citation", "").strip() or None
                return [Aside("endnote" if is_endnote else "footnote", content, look.is_hidden, number=number)]
            case "annotation":
                return [Aside("comment", list(self.nodes(element)), look.is_hidden)]
            case "hidden-text" if is_true(element.get("is-hidden")):
                return [Run(element.text or element.get("string-value", ""), look._replace(is_hidden=True))]
            case "bookmark-start" if is_true(element.get("hidden")) or element.get("condition"):  # it may be true
                self._hiding_bookmarks.add(element.get("name"))
            case "bookmark-end":
                self._hiding_bookmarks.discard(element.get("name"))
            case "fieldmark" | "control":
                return [Run(self._answer(element), look._replace(font=""))]
            case "frame" if element.get("anchor-type") == "as-char" and element.find("object") is not None:
                return self._inline_object(element, look)
            case tag if tag in SHAPES:
                return self._floating(element, look)
            case tag if tag in _NOT_CONTENT and tag != "title":  # inside a paragraph, it is the document's title
                return []
        return self.items(element, look)

    def _floating(self, shape: Element, look: Look) -> list[Item]:
        graphic = graphic_of(shape, self._styles)
        if graphic.layer == "front":
            properties = self._styles.properties("graphic", shape.get("style-name"))
            graphic.picture_fill = picture_fill(shape, properties, self._package)
        content = Aside("drawing", list(self._drawing(shape)), look.is_hidden, graphic.fill, graphic=graphic)
        return [content] if look.is_hidden or is_hidden_shape(shape) else [content, graphic]

    def _object(self, frame: Element) -> list[Block]:
        from docweir.readers.office.opendocument.objects import object_blocks  # few files need it

        return object_blocks(self._package, frame)

    def _inline_object(self, frame: Element, look: Look) -> list[Item]:
        """Return an embedded object: a formula as text in its sentence, and anything larger to follow the paragraph."""
        blocks = self._object(frame)
        if len(blocks) == 1 and blocks[0].kind == "paragraph":
            return [Run(f" {blocks[0].text} ", Look(is_hidden=look.is_hidden))]  # or 2 and 1/2 would read as 21/2
        return [Aside("drawing", list(blocks), look.is_hidden)]

    def _answer(self, element: Element) -> str:
        """Return the value that a form field shows, such as a tick box, a choice from a list or typed text."""
        if element.tag == "control":
            control = self._controls.get(element.get("control"), element)
            if control.tag not in ("checkbox", "radio"):
                return "" if control.tag == "password" else control.get("current-value", "")
            return f" {tick_box(is_ticked(control))} {control.get('label', '')} "
        settings = [(each.get("name"), each.get("value", "")) for each in element]
        if element.get("type", "").endswith("FORMCHECKBOX"):
            return tick_box(("Checkbox_Checked", "true") in settings)
        entries = [text for name, text in settings if name == "Dropdown_ListEntry"]
        index = int(dict(settings).get("Dropdown_Selected", 0))
        return entries[index] if 0 <= index < len(entries) else ""

    def _drawing(self, shape: Element) -> Iterator[Node]:
        """Yield the text of a frame, a shape or a group of them."""
        if is_hidden_shape(shape):
            yield Hidden("hidden shapes", list(self.shape_content(shape, self._plain)))
        else:
            yield from self.shape_content(shape, self._plain)

    def shape_content(self, shape: Element, look: Look) -> Iterator[Node]:
        if shape.find("object") is not None or shape.find("object-ole") is not None:
            yield from self._object(shape)
            return
        if shape.find("image") is not None and shape.find("table") is None:  # a table comes with a picture of itself
            self._package.unread["picture"] += 1
            yield from figure(shape.findtext("desc") or shape.findtext("title", ""))
        yield from self.nodes(shape, look)

    def table(self, element: Element) -> Table:
        fill = fill_of(self._styles.properties("table", element.get("style-name")), "table")
        if "template-name" in element.attrib:
            fill = fill or UNKNOWN
        widths: list[float] = []  # of the columns, in points
        for column in element.findall("table-column")[:_MAX_COLUMNS]:
            width = self._styles.properties("table-column", column.get("style-name")).get("table-column:column-width")
            widths += [points(width)] * min(int(column.get("number-columns-repeated", 1)), _MAX_COLUMNS)
        rows: list[TableRow] = []
        covered_until: dict[int, int] = {}  # by column, the last row that a cell above reaches
        for row, is_header in _rows(element, False):
            properties = self._styles.properties("table-row", row.get("style-name"))
            row_fill = fill_of(properties, "table-row") or fill
            height = points(properties.get("table-row:row-height")) if self._has_fixed_rows else 0
            cells = list(self._cells(row, len(rows), covered_until, row_fill, widths))
            repeats = int(row.get("number-rows-repeated", 1))
            limits.check_cells((len(rows) + repeats) * max(len(cells), 1))
            rows += [TableRow(cells, is_header=is_header, height=height)] * repeats
        return Table(rows)

    def _cells(
        self, row: Element, index: int, covered_until: dict[int, int], fill: str, widths: list[float]
    ) -> Iterator[Cell]:
        column = reached = 0
        for element in row:
            if not element.tag.endswith("table-cell"):
                continue
            repeats = min(int(element.get("number-columns-repeated", 1)), _MAX_COLUMNS)
            for _ in range(repeats):
                if element.tag == "table-cell":
                    properties = self._styles.properties("table-cell", element.get("style-name"))
                    own_fill = fill_of(properties, "table-cell") or fill_of(properties, "graphic")
                    width = min(max(int(element.get("number-columns-spanned", 1)), 1), _MAX_COLUMNS)
                    height = int(element.get("number-rows-spanned", 1))
                    covered_until |= dict.fromkeys(range(column, column + width), index + height - 1)
                    reached = column + width
                    cell = Cell(
                        list(self.nodes(element, self._plain)),
                        width,
                        "first" if height > 1 else "",
                        fill=own_fill or fill,
                    )
                    cell.points = sum(widths[column : column + width])
                    cell.is_turned = _is_turned(properties, "table-cell")
                    yield cell
                elif column >= reached:
                    yield Cell([], merged_down="later" if covered_until.get(column, -1) >= index else "")
                column += 1


def graphic_of(shape: Element, styles: Styles) -> Graphic:
    """Return the size, position, fill and layer of a picture or a shape in a text document."""
    properties = styles.properties("graphic", shape.get("style-name"))
    graphic = Graphic("beside", shape_fill(shape, properties), is_rectangle(shape), text="".join(shape.itertext()))
    graphic.width, graphic.height = points(shape.get("width")), points(shape.get("height"))
    if not properties.get("graphic:vertical-rel", "").startswith("page"):
        graphic.top = points(shape.get("y"))
    is_measured = properties.get("graphic:horizontal-pos", "from-left") == "from-left"
    if is_measured and properties.get("graphic:horizontal-rel") != "page":
        graphic.left = points(shape.get("x"))
    if properties.get("graphic:vertical-rel") == "page" and properties.get("graphic:vertical-pos") == "from-top":
        graphic.page_top = points(shape.get("y"))
    if is_measured and graphic.left is None:
        graphic.page_left = points(shape.get("x"))
    graphic.order = int(shape.get("z-index", 0))
    graphic.cuts_off_text = _cuts_off_text(shape, properties)
    wrap = properties.get("graphic:wrap")
    if properties.get("graphic:run-through") == "background" and wrap in (None, "run-through"):
        graphic.layer = "behind"
    elif wrap == "run-through" and shape.get("anchor-type") != "as-char":
        graphic.layer = "front"
    return graphic


def _cuts_off_text(shape: Element, properties: Properties) -> bool:
    box = shape.find("text-box")
    settings = {*shape.attrib, *(() if box is None else box.attrib)}
    has_columns = properties.get("graphic:column-count", "1") not in ("0", "1")
    if "chain-next-name" in settings or has_columns or _is_turned(properties, "graphic"):
        return False
    if box is not None:
        return settings.isdisjoint({"min-height", "min-width"})
    # Text runs over the edge of a plain shape. One with the style "Frame" has a text box inside it.
    return properties.get("parent-style-name") == "Frame" and properties.get("graphic:auto-grow-height") == "false"


def _is_turned(properties: Properties, prefix: str) -> bool:
    return properties.get(f"{prefix}:writing-mode", "").startswith(("tb", "bt"))


def shape_fill(shape: Element, properties: Properties) -> str:
    is_picture = shape.tag == "frame" and shape.find("text-box") is None
    has_default_fill = shape.tag not in ("frame", "line", "connector") and "graphic:fill" not in properties
    return UNKNOWN if is_picture or has_default_fill or shape.tag == "g" else fill_of(properties, "graphic")


def is_solid(properties: Properties) -> bool:
    """Return whether a shape's fill, of any colour, hides all that is behind it."""
    return _is_fully_opaque(properties) and properties.get("graphic:fill") in ("solid", "gradient")


def picture_fill(frame: Element, properties: Properties, package: Package) -> str:
    """Return the fill of a frame's picture, which is NO_COLOUR unless it hides all that is behind it."""
    image = frame.find("image")
    if image is None or frame.find("table") is not None or not _is_fully_opaque(properties):
        return NO_COLOUR
    return part_fill(package, resolve("", image.get("href", "")))


def _is_fully_opaque(properties: Properties) -> bool:
    opacities = {properties.get(f"graphic:{name}", "100%") for name in ("opacity", "image-opacity")}
    return opacities == {"100%"} and not properties.get("graphic:opacity-name")


def is_rectangle(shape: Element) -> bool:
    outline = shape.find("enhanced-geometry")
    return (shape.tag if outline is None else outline.get("type")) in _RECTANGLES


def _single_spaced(text: str) -> str:
    needs_no_change = "  " not in text and text.isprintable()  # this test is much quicker than the pattern
    return text if needs_no_change else _WHITE_SPACE.sub(" ", text)


def _rows(holder: Element, is_header: bool) -> Iterator[tuple[Element, bool]]:
    for child in holder:
        if child.tag == "table-row":
            yield child, is_header
        elif child.tag in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows(child, is_header or child.tag == "table-header-rows")


def _is_hidden_section(section: Element) -> bool:
    display = section.get("display", "true")
    if display != "condition":
        return display == "none"
    # LibreOffice saves the outcome of the condition. Without that, only a constant one can be judged.
    return section.get("is-hidden", section.get("condition", "").rpartition(":")[2].strip()) in _ALWAYS


def is_ticked(control: Element) -> bool:
    return control.get("current-state") == "checked" or is_true(control.get("current-selected"))


def is_hidden_shape(shape: Element) -> bool:
    return shape.get("display") in ("none", "printer")
