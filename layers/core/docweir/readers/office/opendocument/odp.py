"""Read an OpenDocument presentation (ODP), or a drawing of several pages, into the types of `slides/deck.py`."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from xml.etree.ElementTree import Element

from docweir.model.blocks import Block, Extraction
from docweir.readers.office.colours import WHITE
from docweir.readers.office.opendocument.styles import Styles, fill_of, points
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
from docweir.readers.office.slides.deck import Line, Role, Shape, Slide, read_deck
from docweir.readers.office.slides.geometry import Frame
from docweir.readers.office.word.content import Paragraph
from docweir.readers.office.word.reader import read_nodes

_ROLES: dict[str, Role] = {"": "", "title": "title", "page-number": "number"}
_ROLES |= {"footer": "footer", "header": "footer", "date-time": "footer"}
_FIELDS = ("page-number", "page-count", "page-name", "date", "time")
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
            shape.frame = _around([member.frame for member in shape.members if member.frame])
            return shape
        name = element.get("style-name")
        family = "graphic" if self._styles.properties("graphic", name) else "presentation"
        properties = self._styles.properties(family, name)
        shape.fill = shape_fill(element, properties)
        shape.is_rectangle = is_rectangle(element)
        shape.is_solid = is_solid(properties)
        shape.picture_fill = partial(picture_fill, element, properties, self._package)
        if is_template and (shape.role or element.find("image") is not None):
            return shape
        for node in self._text.shape_content(element, self._styles.applied(PLAIN, family, name)):
            if isinstance(node, Paragraph) and any(isinstance(item, Run) for item in node.items):
                runs = [item for item in node.items if isinstance(item, Run)]
                shape.lines.append(Line(runs, node.label, node.list_level))
            elif isinstance(node, Block):
                shape.blocks.append(node)
            else:
                shape.blocks += read_nodes([node], self._package.unread, self._place)
        return shape


def _frame(element: Element) -> Frame | None:
    left, top = element.get("x"), element.get("y")
    moved = _TRANSLATION.search(element.get("transform", ""))
    if moved and left is None:
        left, top = moved.groups()
    if left is None:
        return None
    return Frame(points(left), points(top), points(element.get("width")), points(element.get("height")))


def _around(frames: list[Frame]) -> Frame | None:
    if not frames:
        return None
    left, top = min(frame.left for frame in frames), min(frame.top for frame in frames)
    return Frame(left, top, max(frame.right for frame in frames) - left, max(frame.bottom for frame in frames) - top)
