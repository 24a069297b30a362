"""Read an OpenDocument presentation (ODP), or a drawing of several pages, into the types of `slides/content.py`."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from xml.etree.ElementTree import Element

from docweir.model.blocks import Block, Extraction
from docweir.readers.office.colours import WHITE
from docweir.readers.office.opendocument.odp_spacing import spacing, text_box
from docweir.readers.office.opendocument.styles import Properties, Styles, fill_of, points
from docweir.readers.office.opendocument.text import (
    SHAPES,
    Text,
    is_hidden_shape,
    is_rectangle,
    is_solid,
    picture_fill,
    shape_fill,
)
from docweir.readers.office.package import Package
from docweir.readers.office.runs import PLAIN, Run
from docweir.readers.office.slides.content import THICK_LINE, Cell, Line, Role, Shape, Slide, Table
from docweir.readers.office.slides.deck import read_deck
from docweir.readers.office.slides.geometry import Frame, around
from docweir.readers.office.word import content as word
from docweir.readers.office.word.reader import read_nodes

_ROLES: dict[str, Role] = {"": "", "title": "title", "page-number": "number"}
_ROLES |= {"footer": "footer", "header": "footer", "date-time": "footer"}
_FIELDS = ("page-number", "page-count", "page-name", "date", "time")
_MAX_COLUMNS = 1024
_OVALS = ("ellipse", "circle", "ooxml-ellipse")
_TRANSLATION = re.compile(r"translate ?\((\S+?)[ ,]+(\S+?)\)")


def read_odp(package: Package, shared: Element) -> Extraction:
    """Read an OpenDocument presentation. `shared` is the XML that holds the named styles and the master slides."""
    content = package.xml("content.xml")
    styles = Styles([*shared.findall("styles"), *content.findall("automatic-styles")])
    master_styles = Styles([*shared.findall("styles"), *shared.findall("automatic-styles")])
    masters = {master.get("name"): master for master in shared.iter("master-page")}
    hidden_layers = {layer.get("name") for layer in shared.iter("layer") if is_hidden_shape(layer)}
    footers = {each.get("name"): each.text or "" for each in content.iter("footer-decl")}
    pages = content.findall("body/*/page")
    templates = {}
    for name, master in masters.items():
        for element in master.iter():
            if element.tag in _FIELDS:  # it holds a sample, such as <number>
                element.text = ""
        shapes = _Shapes(package, master_styles, "", hidden_layers, set()).inside(master, is_template=True)
        templates[name] = [shape for shape in shapes if not shape.role]

    def slide(number: int, page: Element) -> Slide:
        animated = {each.get("targetElement") for each in page.iter()} - {None}
        reader = _Shapes(package, styles, f"slide {number}", hidden_layers, animated)
        properties = styles.properties("drawing-page", page.get("style-name"))
        master = masters.get(page.get("master-page-name"), Element("master-page"))
        of_master = master_styles.properties("drawing-page", master.get("style-name"))
        made = Slide(list(reader.inside(page)), is_hidden=properties.get("drawing-page:visibility") == "hidden")
        made.background = fill_of(properties, "drawing-page") or fill_of(of_master, "drawing-page") or WHITE
        if properties.get("drawing-page:background-objects-visible") != "false":
            made.template = templates.get(master.get("name"), [])
        footer = footers.get(page.get("use-footer-name"))
        if footer and properties.get("drawing-page:display-footer") != "false":
            made.shapes.append(Shape(role="footer", lines=[Line([Run(footer)])]))
        made.notes = list(reader.inside(page.iterfind("notes/*")))
        for comment in page.findall("annotation"):
            made.comments.append("\n".join("".join(paragraph.itertext()) for paragraph in comment.iter("p")))
        return made

    size = None
    first_master = masters.get(pages[0].get("master-page-name")) if pages else None
    if first_master is not None:
        layout = master_styles.properties("page-layout", first_master.get("page-layout-name"))
        width, height = points(layout.get("page-layout:page-width")), points(layout.get("page-layout:page-height"))
        size = Frame(0, 0, width, height) if width and height else None
    return read_deck((slide(number, page) for number, page in enumerate(pages, 1)), size, package.unread)


class _Shapes:
    """Translates the shapes of one slide or master."""

    def __init__(
        self, package: Package, styles: Styles, place: str, hidden_layers: set[str | None], animated: set[str | None]
    ) -> None:
        self._package = package
        self._styles = styles
        self._text = Text(package, styles)
        self._place = place
        self._hidden_layers = hidden_layers
        self._animated = animated  # the ids of shapes and paragraphs

    def inside(self, group: Iterable[Element], is_template: bool = False) -> Iterator[Shape]:
        for element in group:
            if element.tag == "a":
                yield from self.inside(element, is_template)
            elif element.tag in SHAPES:
                yield self._shape(element, is_template)

    def _shape(self, element: Element, is_template: bool) -> Shape:
        shape = Shape(_frame(element), _ROLES.get(element.get("class", ""), "body"))
        shape.is_hidden = is_hidden_shape(element) or element.get("layer", "") in self._hidden_layers
        # A turned shape is treated like a moving one: its frame does not say exactly where it is.
        shape.is_animated = element.get("id") in self._animated or "transform" in element.attrib
        if element.tag == "g":
            shape.members = list(self.inside(element, is_template))
            frames = [member.frame for member in shape.members if member.frame]
            shape.frame = around(frames) if frames else None
            return shape
        name = element.get("style-name")
        family = "graphic" if self._styles.properties("graphic", name) else "presentation"
        properties = self._styles.properties(family, name)
        shape.fill = shape_fill(element, properties)
        shape.is_rectangle = is_rectangle(element)
        shape.is_oval = _is_oval(element)
        if properties.get("graphic:stroke") != "none":
            shape.line_width = points(properties.get("graphic:stroke-width"))
        if shape.line_width >= THICK_LINE:
            shape.frame = shape.frame or _between_ends(element)
        shape.is_solid = is_solid(properties)
        shape.picture_fill = partial(picture_fill, element, properties, self._package)
        if is_template and (shape.role or element.find("image") is not None):
            return shape
        nodes = list(self._text.shape_content(element, self._styles.applied(PLAIN, family, name)))
        lines = self._lines(element, nodes, properties)
        shape.lines = list(lines)
        has_moving_text = any(each.get("id") in self._animated for each in element.iter("p"))
        shape.box = text_box(properties) if _has_plain_text_area(element, properties) and not has_moving_text else None
        for node in nodes:
            if isinstance(node, word.Table) and not shape.table:
                shape.table = self._table(next(element.iter("table")), node)
            elif isinstance(node, Block):
                shape.blocks.append(node)
            elif not isinstance(node, word.Paragraph) or (node.items and not _runs(node)):
                shape.blocks += read_nodes([node], self._package.unread, self._place)
        return shape

    def _lines(self, holder: Element, nodes: list[word.Node], inherited: Properties) -> dict[Line, word.Paragraph]:
        """Return the paragraphs among the nodes of a shape or a cell. `inherited` has the properties of its style."""
        paragraphs = [node for node in nodes if isinstance(node, word.Paragraph)]
        lines = {Line(_runs(each), each.label, each.list_level): each for each in paragraphs}
        elements = [element for element in holder.iter() if element.tag in ("p", "h")]
        if len(elements) == len(lines):  # or else some are inside others, as a comment is
            for line, element in zip(lines, elements, strict=True):
                line.spacing = spacing(element, line.level, inherited, self._styles)
        return lines

    def _table(self, element: Element, table: word.Table) -> Table | None:
        """Return a table with the places of its cells, or None if it is empty. `table` has the element's content."""
        widths, heights, cells = [], [], []
        for column in element.iter("table-column"):
            properties = self._styles.properties("table-column", column.get("style-name"))
            repeats = min(int(column.get("number-columns-repeated", 1)), _MAX_COLUMNS)
            widths += [points(properties.get("table-column:column-width"))] * repeats
        paragraphs: dict[Line, word.Paragraph] = {}
        for top, (row, read_row) in enumerate(zip(element.iter("table-row"), table.rows, strict=False)):
            properties = self._styles.properties("table-row", row.get("style-name"))
            heights.append(points(properties.get("table-row:row-height") or properties.get("table-row:min-row-height")))
            left = 0
            for read_cell in read_row.cells:
                if read_cell.content and left < len(row):
                    cell = row[left]
                    style = cell.get("style-name") or row.get("default-cell-style-name")
                    properties = self._styles.properties("table-cell", style)
                    lines = self._lines(cell, read_cell.content, properties)
                    paragraphs |= lines
                    rows = range(top, top + int(cell.get("number-rows-spanned", 1)))
                    cells.append(Cell(rows, range(left, left + read_cell.width), list(lines), text_box(properties)))
                left += read_cell.width

        def blocks_without(unseen: Collection[Line]) -> list[Block]:
            for line in unseen:
                paragraphs[line].items.clear()
            return read_nodes([table], self._package.unread, self._place)

        has_content = any(cell.content for row in table.rows for cell in row.cells)
        return Table(widths, heights, cells, blocks_without) if has_content else None


def _runs(paragraph: word.Paragraph) -> list[Run]:
    return [item for item in paragraph.items if isinstance(item, Run)]


def _has_plain_text_area(shape: Element, properties: Properties) -> bool:
    """Return whether the shape's text is upright, and its place follows from the frame and the style."""
    outlines = shape.findall("enhanced-geometry")
    is_turned = any(
        each.get("text-rotate-angle", "0") != "0" or each.get("mirror-vertical") == "true" for each in outlines
    )
    has_anchor = shape.tag == "frame" or "graphic:textarea-vertical-align" in properties  # programs differ without one
    return is_rectangle(shape) and has_anchor and not is_turned


def _is_oval(shape: Element) -> bool:
    outline = shape.find("enhanced-geometry")
    is_whole = shape.get("kind", "full") == "full"  # and no arc or slice
    return is_whole and (shape.tag if outline is None else outline.get("type")) in _OVALS


def _frame(element: Element) -> Frame | None:
    left, top = element.get("x"), element.get("y")
    moved = _TRANSLATION.search(element.get("transform", ""))
    if moved and left is None:
        left, top = moved.groups()
    if left is None:
        return None
    return Frame(points(left), points(top), points(element.get("width")), points(element.get("height")))


def _between_ends(line: Element) -> Frame:
    return around([Frame(points(line.get(f"x{end}")), points(line.get(f"y{end}")), 0, 0) for end in (1, 2)])
