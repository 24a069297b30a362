"""Read an OpenDocument spreadsheet (ODS). It stores each value as it is displayed. Its rows are streamed."""

from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element, iterparse

from docweir.model.blocks import Extraction
from docweir.model.marks import tidy
from docweir.readers import limits
from docweir.readers.office.colours import is_known
from docweir.readers.office.opendocument.number_styles import NumberStyles
from docweir.readers.office.opendocument.ods_rules import Rules, value_of
from docweir.readers.office.opendocument.styles import Styles, fill_of, points, styled
from docweir.readers.office.opendocument.text import (
    SHAPES,
    Text,
    is_hidden_shape,
    is_rectangle,
    is_ticked,
    picture_fill,
    shape_fill,
)
from docweir.readers.office.package import Package, is_true, local, without_namespaces
from docweir.readers.office.runs import PLAIN, Look, Run, is_redaction_label
from docweir.readers.office.sheets.book import read_book
from docweir.readers.office.sheets.sheet import (
    MAX_COLUMNS,
    Area,
    Cover,
    Drawing,
    Lines,
    Rule,
    Sheet,
    Style,
    area_of,
)
from docweir.readers.office.word.reader import read_nodes
from docweir.readers.tables import cell_text

_STORED_VALUES = ("value", "date-value", "time-value", "boolean-value", "string-value")
_PAGE_WORDS = 4
_EMPTY_ROWS = 1000  # a file repeats its last empty row up to a million times
# These are read with all that is inside them.
_WHOLE = ("automatic-styles", "table-row", "table-column", "shapes", "conditional-format", "forms")


def read_ods(package: Package, shared: Element) -> Extraction:
    """Read an OpenDocument spreadsheet. `shared` is the XML that holds the named styles and the page templates."""
    return read_book(_Workbook(package, shared).sheets(), package.unread)


class _Workbook:
    def __init__(self, package: Package, shared: Element) -> None:
        self._package = package
        self._shared = shared
        self._styles = Styles(shared.findall("styles"))
        self._text = Text(package, self._styles)
        self._number_styles = NumberStyles(shared.findall("styles/*"))
        self._rules = Rules(shared, self._styles)
        self._start(Sheet("", "", package.unread), is_protected=False)

    def _start(self, sheet: Sheet, is_protected: bool) -> None:
        self._sheet = sheet
        self._is_protected = is_protected
        self._row = 1
        self._cell_styles: dict[str | None, Style] = {}
        self._shapes: list[tuple[Element, int, int]] = []  # each with the row and the column that it is measured from
        self._tick_boxes: dict[str | None, Element] = {}  # by their ids
        self._column_styles: list[str | None] = []
        self._ruled: dict[str | None, dict[int, list[Area]]] = {}  # where styles with conditions are, by column
        self._groups: list[bool] = []  # for each open group of rows or columns, whether it is collapsed

    def sheets(self) -> Iterator[Sheet]:
        count = 0
        for has_ended, element in self._elements():
            attributes = {local(name): text for name, text in element.items()}
            tag = local(element.tag)
            if tag in _WHOLE:
                self._read(without_namespaces(element))
            elif tag.endswith("-group") and has_ended:
                self._groups.pop()
            elif tag.endswith("-group"):
                self._groups.append(attributes.get("display") == "false")
            elif tag == "table" and has_ended:
                self._sheet.covers += self._covers()
                self._add_tick_boxes()
                self._sheet.rules = self._sheet.rules or list(self._rules_of_styles())
                yield self._sheet
            elif tag == "table":
                count += 1
                self._start(self._new_sheet(attributes, count), is_true(attributes.get("protected")))

    def _elements(self) -> Iterator[tuple[bool, Element]]:
        """Stream the content as (is_end, element): each sheet and group at its start and at its end.

        An element in `_WHOLE`, such as a row, comes once, at its end. It is cleared afterwards, to save memory.
        """
        whole: Element | None = None
        is_in_link = False  # a link to another file keeps a table too, which is no sheet
        with self._package.open("content.xml") as file:
            for event, element in iterparse(file, ("start", "end")):
                if whole is not None and element is whole:
                    yield True, element
                    element.clear()
                    whole = None
                elif whole is None:
                    tag = local(element.tag)
                    is_in_link = event == "start" if tag == "dde-links" else is_in_link
                    if tag in _WHOLE and not is_in_link:
                        whole = element
                    elif tag in ("table", "table-row-group", "table-column-group") and not is_in_link:
                        yield event == "end", element

    def _new_sheet(self, attributes: dict[str, str], position: int) -> Sheet:
        properties = self._styles.properties("table", attributes.get("style-name"))
        is_hidden = "false" in (properties.get("table:display"), attributes.get("display"))
        sheet = Sheet(attributes.get("name", ""), f"sheet {position}", self._package.unread, is_hidden)
        for page in self._shared.iter("master-page"):
            if page.get("name") == properties.get("master-page-name"):
                sheet.margins = _margins(page, Styles(self._shared.findall("automatic-styles")))
        return sheet

    def _read(self, element: Element) -> None:
        sheet = self._sheet
        match element.tag:
            case "automatic-styles":
                self._styles = Styles([*self._shared.findall("styles"), element])
                self._text = Text(self._package, self._styles)
                self._number_styles = NumberStyles([*self._shared.findall("styles/*"), *element])
            case "table-column":
                repeats = min(int(element.get("number-columns-repeated", 1)), MAX_COLUMNS - len(self._column_styles))
                self._add_lines(sheet.columns, len(self._column_styles) + 1, repeats, element, "column-width")
                self._column_styles += [element.get("default-cell-style-name")] * repeats
            case "table-row":
                repeats = max(int(element.get("number-rows-repeated", 1)), 1)
                has_content = any(len(cell) or _stored(cell) for cell in element)
                limits.check_cells(repeats if has_content else 0)
                for row in range(self._row, self._row + repeats) if has_content else ():
                    self._add_cells(row, element)
                self._add_lines(
                    sheet.rows, self._row, repeats if has_content else min(repeats, _EMPTY_ROWS), element, "row-height"
                )
                self._row += repeats
            case "shapes":
                sheet.drawings.append(Drawing(read_nodes(self._text.nodes(element), sheet.unread, sheet.place)))
                self._shapes += [(shape, 1, 1) for shape in element]
            case "forms":
                self._tick_boxes = {
                    each.get("id"): each for each in element.iter() if each.tag in ("checkbox", "radio")
                }
            case "conditional-format":
                sheet.rules += self._rules.listed(element)

    def _add_lines(self, lines: Lines, first: int, count: int, element: Element, size_name: str) -> None:
        """Record the size of `count` rows or columns from `first`, and whether the author hid them by hand.

        `size_name` is the style property with their size. Those that a filter or a collapsed group hides do not count
        as hidden.
        """
        size = points(self._styles.properties(element.tag, element.get("style-name")).get(f"{element.tag}:{size_name}"))
        if size and first == 1:
            lines.usual_size = size
        elif size and size != lines.usual_size:
            lines.sizes.update(dict.fromkeys(range(first, first + count), size))
        if element.get("visibility") == "collapse" and not any(self._groups):
            lines.hidden.update(range(first, first + count))

    def _add_cells(self, row: int, element: Element) -> None:
        column = 1
        for cell in element:
            repeats = max(int(cell.get("number-columns-repeated", 1)), 1)
            if len(cell) or _stored(cell):
                of_column = self._column_styles[column - 1] if column <= len(self._column_styles) else None
                name = cell.get("style-name") or element.get("default-cell-style-name") or of_column
                for each in range(column, min(column + repeats, MAX_COLUMNS + 1)):
                    self._add_cell(row, each, cell, name)
                    if name in self._ruled:
                        _extend(self._ruled[name].setdefault(each, []), row, each)
            column += repeats

    def _rules_of_styles(self) -> Iterator[Rule]:
        for name, columns in self._ruled.items():
            areas = tuple(chain(*columns.values()))
            for element in self._styles.conditions(name):
                yield self._rules.rule(element, areas)

    def _add_cell(self, row: int, column: int, cell: Element, style_name: str | None) -> None:
        sheet = self._sheet
        value = value_of(cell)
        number_style = self._styles.properties("table-cell", style_name).get("data-style-name")
        style = self._style(style_name).in_colour(self._number_styles.colour(number_style, value))
        paragraphs = cell.findall("p")
        stored = _stored(cell)
        look = style.look._replace(fill="", is_hidden=style.look.is_hidden or cell.tag == "covered-table-cell")
        if len(paragraphs) == 1 and not len(paragraphs[0]) and paragraphs[0].text and not look.is_hidden:
            sheet.show_text(row, column, tidy(paragraphs[0].text), style)
        elif any("".join(paragraph.itertext()).strip() for paragraph in paragraphs):
            items = []
            for paragraph in paragraphs:
                items += [*self._text.items(paragraph, look), Run("\n", look)]
            runs = [item for item in items if isinstance(item, Run)]
            sheet.put_runs(row, column, runs, style.look.fill)
            style = style.of_runs(runs)
        elif stored and stored != "0":
            # The cell has a value but no text. Either its format hides the value, or the program did not save the text.
            is_hidden = look.is_hidden or bool(self._number_styles.hiding_code(number_style))
            sheet.put_runs(row, column, [Run(stored, look._replace(is_hidden=is_hidden))], style.look.fill)
        elif stored and not paragraphs:
            sheet.show_text(row, column, stored, style)
        sheet.stored.add(row, column, value, style)
        sheet.add_link_formula(row, column, cell.get("formula", ""))
        height, width = int(cell.get("number-rows-spanned", 1)), int(cell.get("number-columns-spanned", 1))
        if height > 1 or width > 1:
            sheet.merges.append(Area(row, column, row + height - 1, column + width - 1))
        for child in cell:
            if child.tag == "annotation":
                text = cell_text(read_nodes(self._text.nodes(child), sheet.unread, sheet.place))
                sheet.comments.append(((row, column), text))
            elif child.tag in SHAPES:
                blocks = read_nodes(self._text.nodes([child]), sheet.unread, sheet.place)
                sheet.drawings.append(Drawing(blocks, _tied_cells(child, row, column)))
                self._shapes.append((child, row, column))
            elif child.tag == "control":
                self._shapes.append((child, row, column))

    def _add_tick_boxes(self) -> None:
        rows, columns = self._sheet.rows, self._sheet.columns
        for shape, row, column in self._shapes:
            control = self._tick_boxes.get(shape.get("control", ""))
            if control is None or is_hidden_shape(shape):
                continue
            x, y, height = (points(shape.get(name)) for name in ("x", "y", "height"))
            top, bottom, left = rows.position(row, y), rows.position(row, y + height), columns.position(column, x)
            if row > 1 and row in rows.hidden:  # the box is hidden with the cell that holds it
                top = bottom = row
            self._sheet.add_tick_box(top, bottom, left, is_ticked(control), control.get("label", ""))

    def _covers(self) -> Iterator[Cover]:
        """Yield the shapes that hide cells. Where one ends is known only after the last row."""
        rows, columns = self._sheet.rows, self._sheet.columns
        for shape, row, column in self._shapes:
            is_behind = is_true(shape.get("table-background"))
            if is_behind or is_hidden_shape(shape) or not is_rectangle(shape) or "transform" in shape.attrib:
                continue
            properties = self._styles.properties("graphic", shape.get("style-name"))
            fill = picture_fill(shape, properties, self._package)
            if not fill and is_known(shape_fill(shape, properties)):
                fill = shape_fill(shape, properties)
            if fill:
                x, y, width, height = (points(shape.get(name)) for name in ("x", "y", "width", "height"))
                top, bottom = rows.position(row, y), rows.position(row, y + height)
                left, right = columns.position(column, x), columns.position(column, x + width)
                is_blank = is_known(fill) and is_redaction_label("".join(shape.itertext()))
                yield Cover(top, left, bottom, right, is_blank)

    def _style(self, name: str | None) -> Style:
        if name not in self._cell_styles:
            properties = self._styles.properties("table-cell", name)
            look = styled(PLAIN, properties)._replace(fill=fill_of(properties, "table-cell"))
            if self._is_protected and properties.get("table-cell:cell-protect") == "hidden-and-protected":
                look = look._replace(is_hidden=True)
            if "map:condition" in properties:
                self._ruled[name] = {}
            self._cell_styles[name] = Style.of(look, None)
        return self._cell_styles[name]


def _tied_cells(shape: Element, row: int, column: int) -> Area:
    """Return the cells from the one that holds a shape to the one where the shape ends, if the file names that."""
    end = area_of(shape.get("end-cell-address", "").rpartition(".")[2])
    return Area(row, column, max(end.bottom, row), max(end.right, column))


def _extend(areas: list[Area], row: int, column: int) -> None:
    """Add a cell to the areas of its column."""
    top = areas.pop().top if areas and areas[-1].bottom == row - 1 else row
    areas.append(Area(top, column, row, column))


def _stored(cell: Element) -> str:
    return next(filter(None, map(cell.get, _STORED_VALUES)), "") if cell.attrib else ""


def _margins(page: Element, styles: Styles) -> list[list[Run]]:
    """Return the lines of the headers and the footers that a page template shows."""
    shown = (margin for margin in page if margin.get("display") != "false")
    return [list(_typed(paragraph, PLAIN, styles)) for margin in shown for paragraph in margin.iter("p")]


def _typed(element: Element, look: Look, styles: Styles) -> Iterator[Run]:
    """Yield the words of a header or a footer without its fields, such as the sheet's name or the date."""
    if element.find(".//page-number") is not None and len("".join(element.itertext()).split()) <= _PAGE_WORDS:
        return  # such as "Seite 1 / 9", which every new file has
    yield Run(element.text or "", look)
    for child in element:
        if child.tag == "span":
            yield from _typed(child, styles.applied(look, "text", child.get("style-name")), styles)
        else:
            yield Run(" ")
        yield Run(child.tail or "", look)
