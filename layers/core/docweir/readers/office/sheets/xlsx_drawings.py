"""Read the drawings of an XLSX or an XLSB: their text, and the shapes and pictures that hide cells."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from docweir.readers.office.colours import NO_COLOUR, is_known
from docweir.readers.office.drawings import Drawings, is_hidden_shape
from docweir.readers.office.package import chosen
from docweir.readers.office.runs import is_redaction_label
from docweir.readers.office.sheets.sheet import Area, Cover, Drawing, Lines, Sheet, area_of

_UNITS_PER_POINT = 12_700


def add_drawings(sheet: Sheet, root: Element, drawings: Drawings) -> None:
    for anchor in _anchors(root):
        sheet.drawings.append(Drawing(list(drawings.blocks(anchor)), _tied_cells(anchor)))
        for shape in anchor:
            fill = _opaque_fill(shape, drawings)
            if fill:
                top, bottom = _edges(anchor, sheet.rows, "row", "y")
                left, right = _edges(anchor, sheet.columns, "col", "x")
                text = "".join(each.text or "" for each in shape.iter("t"))
                sheet.covers.append(Cover(top, left, bottom, right, is_known(fill) and is_redaction_label(text)))


def hidden_points(sheets: Mapping[str, Sheet], reference: str) -> set[int]:
    """Return which cells of a reference such as "Sales!$B$2:$B$9" are in hidden rows or columns, counted from 0."""
    name, _, cells = reference.rpartition("!")
    sheet, area = sheets.get(name.strip("'").replace("''", "'")), area_of(cells)
    if sheet is None:
        return set()
    rows = {row - area.top for row in sheet.rows.hidden if area.top <= row <= area.bottom}
    columns = {column - area.left for column in sheet.columns.hidden if area.left <= column <= area.right}
    along, across = (rows, columns) if area.left == area.right else (columns, rows)
    return set(range(max(area.bottom - area.top, area.right - area.left) + 1)) if across else along


def _anchors(root: Element) -> Iterator[Element]:
    """Yield the elements that each hold one shape and its place."""
    for child in root:
        for anchor in chosen(child) if child.tag == "AlternateContent" else [child]:
            if anchor.find(".//compatExt") is None:  # such a shape is only a hidden copy of a control
                yield anchor


def _tied_cells(anchor: Element) -> Area | None:
    """Return the cells between a shape's two corners, or None if the shape has a size of its own."""
    if anchor.find("to") is None:
        return None
    top, left = (int(anchor.findtext(f"from/{name}", "0")) + 1 for name in ("row", "col"))
    bottom, right = (int(anchor.findtext(f"to/{name}", "0")) for name in ("row", "col"))
    # With no offset, the shape ends where its last row or column starts.
    down, across = (int(anchor.findtext(f"to/{name}Off", "0")) > 0 for name in ("row", "col"))
    return Area(top, left, bottom + down, right + across)


def _opaque_fill(shape: Element, drawings: Drawings) -> str:
    """Return the fill of an upright rectangle or picture that nothing shows through, or else NO_COLOUR."""
    is_rectangle = any(each.get("prst") in ("rect", "roundRect") for each in shape.iterfind("spPr/prstGeom"))
    is_turned = any(int(each.get("rot", 0)) for each in shape.iterfind("spPr/xfrm"))
    if not is_rectangle or is_turned or is_hidden_shape(shape):
        return NO_COLOUR
    if shape.tag == "pic":
        return drawings.picture_fill(shape)
    fill = drawings.shape_fill(shape)
    return fill if is_known(fill) else NO_COLOUR


def _edges(anchor: Element, lines: Lines, name: str, axis: str) -> tuple[float, float]:
    """Return where a shape starts and ends along one axis, as `Lines.position` gives it.

    `name` and `axis` are "row" and "y", or "col" and "x".
    """
    line = int(anchor.findtext(f"from/{name}", "0")) + 1
    offset = int(anchor.findtext(f"from/{name}Off", "0"))
    offset += sum(int(point.get(axis, 0)) for point in anchor.iterfind("pos"))
    start = lines.position(line, offset / _UNITS_PER_POINT)
    if anchor.find("to") is None:
        offset += sum(int(size.get(f"c{axis}", 0)) for size in anchor.iterfind("ext"))
    else:
        line = int(anchor.findtext(f"to/{name}", "0")) + 1
        offset = int(anchor.findtext(f"to/{name}Off", "0"))
    return start, lines.position(line, offset / _UNITS_PER_POINT)
