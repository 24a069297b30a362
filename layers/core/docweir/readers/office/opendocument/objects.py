"""Read the formulas and the charts that an OpenDocument file keeps as documents of their own."""

from xml.etree.ElementTree import Element, tostring

from docweir.model.blocks import Block
from docweir.readers.office.charts import chart_caption
from docweir.readers.office.package import Package, resolve
from docweir.readers.office.sheets.number_formats import displayed
from docweir.readers.tables import rectangle


def object_blocks(package: Package, frame: Element) -> list[Block]:
    holder = frame.find("object")
    root = Element("object") if holder is None else holder
    part = resolve(root.get("href", ""), "content.xml")
    if root.get("href") and part in package and part != "content.xml":
        root = package.xml(part)
    formula, chart = next(root.iter("math"), None), root.find(".//chart")
    if formula is not None:
        return _formula(formula)
    if chart is not None:
        return _chart(chart)
    package.unread["embedded object"] += 1
    return []


def _formula(formula: Element) -> list[Block]:
    from docweir.readers.html import read_html  # it knows MathML

    formula.tail = None
    return read_html(f"<p>{tostring(formula, encoding='unicode', method='html')}</p>").blocks


def _chart(chart: Element) -> list[Block]:
    """Return a table of the chart's data, or only its caption as a figure if it has no data."""
    caption = chart_caption([_words(title) for title in chart.iter("title")])
    rows = [_figures(row) for row in chart.iter("table-row")]
    if len(rows) < 2 or not any(rows):
        return [Block("figure", caption)]
    return [Block("table", caption, rows=rectangle(rows), header_rows=1)]


def _figures(row: Element) -> list[str]:
    return [_figure(cell) for cell in row.findall("table-cell")]


def _figure(cell: Element) -> str:
    stored = cell.get("value")
    if stored is None:
        return _words(cell)
    return "" if stored.lower() == "nan" else displayed(stored, None)


def _words(element: Element) -> str:
    return " ".join("".join(paragraph.itertext()) for paragraph in element.findall("p"))
