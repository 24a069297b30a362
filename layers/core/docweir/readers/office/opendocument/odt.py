"""Read an OpenDocument text file (ODT) into the types of `word/content.py`."""

from xml.etree.ElementTree import Element

from docweir.model.blocks import Extraction
from docweir.readers.office.colours import UNKNOWN, WHITE
from docweir.readers.office.opendocument.styles import Styles, fill_of, points, styled
from docweir.readers.office.opendocument.text import SHAPES, Text, graphic_of
from docweir.readers.office.package import Package
from docweir.readers.office.runs import Look
from docweir.readers.office.word.content import Document, Hidden, Node
from docweir.readers.office.word.reader import read_document


def read_odt(package: Package, shared: Element) -> Extraction:
    """Read an OpenDocument text file. `shared` is the XML that holds the named styles and the page templates."""
    content = package.xml("content.xml")
    styles = Styles([*shared.findall("styles"), *content.findall("automatic-styles")])
    page_styles = Styles([*shared.findall("styles"), *shared.findall("automatic-styles")])
    look = styled(Look(size=12), styles.properties("paragraph", ""))
    text = Text(package, styles, content.iterfind("body/text/forms//*"))
    document = Document(text.nodes(content.findall("body/text"), look), package.unread)

    for paper in shared.iter("page-layout-properties"):
        sides = points(paper.get("page-width")), points(paper.get("page-height"))
        document.page_size = document.page_size.at_least(*sides)

    used = _used_pages(content, shared, styles)
    margin_text = Text(package, page_styles)
    for page in shared.iter("master-page"):
        is_used = page.get("name") in used
        for margin in page:
            nodes: list[Node] = list(margin_text.nodes([margin], look))
            is_shown = is_used and margin.get("display") != "false"
            document.margins += nodes if is_shown else [Hidden("unused headers and footers", nodes)]
        layout = page_styles.properties("page-layout", page.get("page-layout-name"))
        if is_used and fill_of(layout, "page-layout") not in ("", document.page_colour):
            is_only_colour = len(used) == 1 and document.page_colour == WHITE
            document.page_colour = fill_of(layout, "page-layout") if is_only_colour else UNKNOWN
    if _has_unplaced_backdrop(content, styles):
        document.page_colour = UNKNOWN
    margins = shared.iter("header-footer-properties")
    is_filled = any(each.get("fill", "none") != "none" or "#" in each.get("background-color", "") for each in margins)
    document.has_margin_shapes = is_filled or _has_shapes(shared)
    document.has_floating_shapes = _has_shapes(content)
    return read_document(document)


def _has_shapes(root: Element) -> bool:
    return any(element.tag in SHAPES for element in root.iter())


def _used_pages(content: Element, shared: Element, styles: Styles) -> set[str | None]:
    """Return the names of the page templates that the text asks for, and of those that follow them."""
    following = {page.get("name"): page.get("next-style-name") for page in shared.iter("master-page")}
    asked = []
    for element in content.iterfind("body//*"):
        if element.tag in ("p", "h", "table"):
            family = "table" if element.tag == "table" else "paragraph"
            asked.append(styles.properties(family, element.get("style-name")).get("master-page-name"))
    used: set[str | None] = {name for name in asked if name}
    if not asked or not asked[0]:
        used.add("Standard" if "Standard" in following else next(iter(following), None))
    for _ in following:
        used |= {following[name] for name in used if following.get(name)}
    return used


def _has_unplaced_backdrop(content: Element, styles: Styles) -> bool:
    """Return whether a section has its own colour, or a shape that belongs to no paragraph lies behind the text."""
    sections = (styles.properties("section", section.get("style-name")) for section in content.iter("section"))
    if any(fill_of(properties, "section") for properties in sections):
        return True
    on_pages = (element for element in content.iterfind("body/text/*") if element.tag in SHAPES)
    return any(graphic_of(shape, styles).layer == "behind" for shape in on_pages)
