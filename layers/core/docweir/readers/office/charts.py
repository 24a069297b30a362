"""Read a chart of Word, Excel or PowerPoint as a table of the numbers that it draws."""

from collections import Counter
from collections.abc import Callable
from xml.etree.ElementTree import Element

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.readers.limits import check_cells
from docweir.readers.office.package import is_on, value
from docweir.readers.office.sheets.number_formats import displayed


def chart_blocks(chart: Element, titles: list[str], unread: Counter[str], place: str) -> list[Block]:
    caption = chart_caption(titles)
    names = [""]
    rows: dict[tuple[int, str], dict[int, str]] = {}  # by the point's index and label, then by column
    for series in _shown_series(chart, place):
        name = series.findtext("tx//v") or f"Series {int(value(series, 'idx', '0')) + 1}"
        labels = _points(series.find("cat")) or _points(series.find("xVal"))
        columns = {name: _points(series.find("val")) or _points(series.find("yVal"))}
        if series.find("bubbleSize") is not None:
            columns[f"{name} (size)"] = _points(series.find("bubbleSize"))
        for column_name, figures in columns.items():
            if not figures:
                continue
            for index, figure in figures.items():
                label = labels.get(index, str(index + 1))
                rows.setdefault((index, label), {})[len(names)] = figure
            names.append(column_name)
    if not rows:
        unread["chart"] += 1
        return [Block("figure", caption)] if any(titles) else []
    check_cells(len(rows) * len(names))
    cells = [names]
    for (_, label), row in sorted(rows.items()):
        cells.append([label] + [row.get(column, "") for column in range(1, len(names))])
    return [Block("table", caption, rows=cells, header_rows=1)]


def drop_hidden_points(chart: Element, hidden_points: Callable[[str], set[int]], place: str) -> None:
    """Remove the saved values of hidden cells, unless the chart draws them too."""
    if not is_on(chart.find(".//plotVisOnly")):
        return
    for reference in chart.iterfind(".//ser/*/numRef"):
        unseen = hidden_points(reference.findtext("f", ""))
        for saved in reference.findall("numCache"):
            shown = [each for each in saved if each.tag != "pt" or int(each.get("idx", 0)) not in unseen]
            if len(shown) < len(saved) and hidden.leave_out("hidden chart series", place):
                saved[:] = shown


def chart_caption(titles: list[str]) -> str:
    return f"Chart: {', '.join(filter(None, titles))}".removesuffix(": ")


def _shown_series(chart: Element, place: str) -> list[Element]:
    """Return the chart's data series. Those that the author switched off are reported as hidden content at `place`.

    They are left out unless hidden content is to be indexed.
    """
    switched_off = set(chart.iterfind(".//extLst//ser"))
    if switched_off and hidden.leave_out("hidden chart series", place):
        return [series for series in chart.iter("ser") if series not in switched_off]
    return list(chart.iter("ser"))


def _points(source: Element | None) -> dict[int, str]:
    if source is None:
        return {}
    code = source.findtext(".//formatCode")
    points: dict[int, str] = {}
    for point in source.iter("pt"):  # with levels of categories, an index comes once for each level
        index = int(point.get("idx", 0))
        text = point.findtext("v", "")
        shown = displayed(text, point.get("formatCode", code)) if code else text
        points[index] = f"{shown} {points.get(index, '')}".strip()
    return points
