"""Read an XLSX. Sheets are streamed, because their XML is many times the size of their values."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from xml.etree.ElementTree import Element, iterparse

from docweir.model.blocks import Extraction
from docweir.model.marks import tidy
from docweir.readers import limits
from docweir.readers.office.drawings import Drawings
from docweir.readers.office.package import Package, is_true, local, without_namespaces
from docweir.readers.office.runs import Run
from docweir.readers.office.sheets.book import read_book
from docweir.readers.office.sheets.margins import margin_runs
from docweir.readers.office.sheets.no_room import THIN
from docweir.readers.office.sheets.sheet import (
    EVERYWHERE,
    MAX_COLUMNS,
    POINTS_PER_CHARACTER,
    Area,
    Filter,
    Lines,
    Sheet,
    Style,
    area_of,
    column_number,
)
from docweir.readers.office.sheets.xlsx_drawings import add_drawings, hidden_points
from docweir.readers.office.sheets.xlsx_rules import rules_in
from docweir.readers.office.sheets.xlsx_styles import Styles, unescaped

_SETTINGS = {"sheetPr", "col", "autoFilter", "mergeCell", "conditionalFormatting", "hyperlink", "headerFooter"}
_SETTINGS |= {"picture", "customSheetView", "sheetFormatPr"}
_PALE_STYLE = re.compile(r"TableStyle(?:Light\d+|Medium[1-7])")  # their rows are white or nearly white
_HAS_CONTROL = re.compile(rb"""ObjectType=["'](?!Note)""")
_NO_STYLE = Style()
_BOOLEANS = {"0": "FALSE", "1": "TRUE"}


def read_xlsx(package: Package, main: str) -> Extraction:
    return read_book(_Workbook(package, main).sheets(), package.unread)


class _Workbook:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._main = main
        self._root = package.xml(main)
        self._styles = Styles(package, main)
        # A program that cannot calculate saves 0 for each formula, and asks Excel to calculate when it opens the file.
        self._awaits_results = any(is_true(each.get("fullCalcOnLoad")) for each in self._root.iter("calcPr"))
        self._strings: list[str | list[Run]] = []
        for part in package.related(main, "sharedStrings"):
            self._check_count(part, b"</si>")
            self._strings += [self._styles.string(item) for item in self._stream(part, {"si"})]

    def sheets(self) -> Iterator[Sheet]:
        return with_related_parts(self._own_content(), self._package, self._styles.palette.theme)

    def _own_content(self) -> Iterator[tuple[Sheet, str]]:
        """Yield each sheet with its cells and comments, and the name of its part."""
        from_1904 = any(is_true(each.get("date1904")) for each in self._root.iter("workbookPr"))
        for index, entry in enumerate(self._root.findall("sheets/sheet")):
            part = self._package.target(self._main, entry.get("r:id"))
            if part:
                is_hidden = entry.get("state") in ("hidden", "veryHidden")
                sheet = Sheet(entry.get("name", ""), f"sheet {index + 1}", self._package.unread, is_hidden, from_1904)
                self._fill(sheet, part, index)
                self._add_comments(sheet, part)
                yield sheet, part

    def _fill(self, sheet: Sheet, part: str, index: int) -> None:
        self._check_count(part, b"</v>")
        row = 0
        is_filtered = False
        filters: dict[Element, list[Filter]] = {}
        for element in self._stream(part, {"row", *_SETTINGS}):
            if local(element.tag) == "row":
                row = int(element.get("r", row + 1))
                _add_line(sheet.rows, row, element, "ht", 1)
                self._add_cells(sheet, row, element)
            elif local(element.tag) == "autoFilter":
                filters[element] = _filters(without_namespaces(element))
            elif local(element.tag) == "customSheetView":  # a saved view, whose filter is not in force
                filters = {owner: found for owner, found in filters.items() if owner not in element}
            else:
                is_filtered |= is_true(element.get("filterMode"))
                self._apply(sheet, part, without_namespaces(element))
        sheet.filters = list(chain(*filters.values()))
        if is_filtered and not sheet.filters:  # an advanced filter, of which only a name records the area
            for name in self._root.findall(f"definedNames/*[@name='_xlnm._FilterDatabase'][@localSheetId='{index}']"):
                sheet.filters.append(Filter(area_of((name.text or "").rpartition("!")[2])))

    def _add_cells(self, sheet: Sheet, row: int, element: Element) -> None:
        namespace = element.tag.removesuffix("row")
        value_tag = f"{namespace}v"
        column = 0
        for cell in element:
            reference, kind, stored = cell.get("r"), cell.get("t", "n"), cell.findtext(value_tag)
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            style = self._styles.of_cells.get(cell.get("s", "0"), _NO_STYLE)
            if kind == "inlineStr":
                for item in cell.findall(f"{namespace}is"):
                    sheet.put_text(row, column, self._styles.string(item), style)
            elif not stored or (stored == "0" and self._awaits_results and cell.findtext(f"{namespace}f")):
                formula = cell.findtext(f"{namespace}f")
                if formula is not None and kind != "str":  # the file was never opened in Excel
                    sheet.unread["uncalculated formula result"] += 1
                    sheet.stored.add(row, column, None, style)
                    sheet.show_text(row, column, f"={formula}" if formula else "", style)
            elif kind == "n":
                sheet.put_number(row, column, stored, style)
            elif kind == "s":
                sheet.put_text(row, column, self._strings[int(stored)], style)
            elif kind == "b":
                sheet.put_text(row, column, _BOOLEANS.get(stored, stored), style)
            else:
                sheet.put_text(row, column, tidy(unescaped(stored)).removesuffix("T00:00:00"), style)
                sheet.add_link_formula(row, column, cell.findtext(f"{namespace}f", ""))

    def _apply(self, sheet: Sheet, part: str, element: Element) -> None:
        """Apply one of the settings that stand before and after a sheet's rows."""
        area = area_of(element.get("ref", ""))
        match element.tag:
            case "sheetFormatPr":
                width = float(element.get("defaultColWidth", 0)) * POINTS_PER_CHARACTER
                set_usual_sizes(sheet, float(element.get("defaultRowHeight", 0)), width)
            case "col":
                last = min(int(element.get("max", 0)), MAX_COLUMNS)
                for column in range(max(int(element.get("min", 1)), 1), last + 1):
                    _add_line(sheet.columns, column, element, "width", POINTS_PER_CHARACTER)
            case "mergeCell":
                sheet.merges.append(area)
            case "conditionalFormatting":
                sheet.rules += rules_in(element, self._styles)
            case "picture":
                sheet.painted.append(EVERYWHERE)
            case "hyperlink":
                address, anchor = self._package.address(part, element.get("r:id")), element.get("location")
                sheet.links[area.top, area.left] = f"{address}#{anchor}" if address and anchor else address
            case "headerFooter":
                is_used = {"odd": True, "first": is_true(element.get("differentFirst"))}
                is_used["even"] = is_true(element.get("differentOddEven"))
                shown = (each for each in element if is_used.get(each.tag[: -len("Header")]))
                sheet.margins += [margin_runs(each.text or "") for each in shown]

    def _add_comments(self, sheet: Sheet, part: str) -> None:
        """Add the notes and the threaded comments to the sheet. Excel's copy of each thread as a note is skipped."""
        threads = list(chain(*self._package.related_xml(part, "threadedComment")))
        in_threads = {thread.get("ref") for thread in threads}
        for root in self._package.related_xml(part, "comments"):
            for note in root.iter("comment"):
                if note.get("ref") not in in_threads:
                    texts = (each.text or "" for each in [*note.iterfind("text/t"), *note.iterfind("text/r/t")])
                    sheet.comments.append((area_of(note.get("ref", ""))[:2], "".join(texts)))
        sheet.comments += [(area_of(each.get("ref", ""))[:2], each.findtext("text", "")) for each in threads]

    def _check_count(self, part: str, tag: bytes) -> None:
        """Raise Hold if the part has `tag` more often than the limit on cells. Counting is far faster than parsing."""
        with self._package.open(part) as file:
            limits.check_cells(sum(piece.count(tag) for piece in iter(lambda: file.read(limits.MB), b"")))

    def _stream(self, part: str, tags: set[str]) -> Iterator[Element]:
        with self._package.open(part) as file:
            for _, element in iterparse(file):
                if local(element.tag) in tags:
                    yield element
                    element.clear()


def set_usual_sizes(sheet: Sheet, height: float, width: float) -> None:
    """Set the size of the rows and the columns that have none of their own, if the file gives a real one."""
    if height > THIN:
        sheet.rows.usual_size = height
    if width > THIN:
        sheet.columns.usual_size = width


def with_related_parts(sheets: Iterable[tuple[Sheet, str]], package: Package, theme: dict[str, str]) -> Iterator[Sheet]:
    """Yield each sheet with what other parts add to it. Each sheet comes with the name of its own part."""
    by_name = {}
    if package.has_folder("xl/charts/"):  # a chart may draw the cells of a later sheet
        sheets = list(sheets)
        by_name = {sheet.name: sheet for sheet, _ in sheets}
    for sheet, part in sheets:
        _add_related_parts(sheet, package, part, theme, partial(hidden_points, by_name))
        yield sheet


def _add_related_parts(
    sheet: Sheet, package: Package, part: str, theme: dict[str, str], hidden_points: Callable[[str], set[int]]
) -> None:
    """Add the sheet's drawings and controls, and the filters and the styles of its tables."""
    for drawing in package.related(part, "drawing"):
        add_drawings(
            sheet, package.xml(drawing), Drawings(package, drawing, sheet.place, theme, hidden_points=hidden_points)
        )
    for controls in package.related(part, "vmlDrawing"):
        markup = package.read(controls) if controls in package else b""
        if _HAS_CONTROL.search(markup):
            from docweir.readers.office.sheets.xlsx_controls import add_controls  # few files need its parser

            add_controls(sheet, markup)
    for table in [*package.related(part, "table"), *package.related(part, "pivotTable")]:
        if table.endswith(".xml") and table in package:
            root = package.xml(table)
            sheet.painted += _dark_areas(root)
            for element in root.findall("autoFilter"):
                sheet.filters += _filters(element)


def _dark_areas(table: Element) -> list[Area]:
    """Return where the style of a table or a pivot table may give white text a dark background."""
    area = area_of(table.get("ref") or table.findall("location")[0].get("ref", ""))
    style = next(table.iterfind("tableStyleInfo"), Element("tableStyleInfo"))
    if table.tag == "table" and not style.get("name"):
        return []
    has_marked_column = is_true(style.get("showFirstColumn")) or is_true(style.get("showLastColumn"))
    if has_marked_column or not _PALE_STYLE.fullmatch(style.get("name", "")):
        return [area]
    header, totals = area._replace(bottom=area.top), area._replace(top=area.bottom)
    return [header, totals] if int(table.get("totalsRowCount", 0)) else [header]


def _add_line(lines: Lines, number: int, element: Element, size_name: str, points_per_unit: float) -> None:
    size = element.get(size_name)
    is_hidden = is_true(element.get("hidden")) or (size is not None and not float(size))
    lines.add(number, is_hidden, int(element.get("outlineLevel", 0)), float(size or 0) * points_per_unit)


def _filters(element: Element) -> list[Filter]:
    """Return an `autoFilter` as a list of one filter, or [] if it has no criteria and so hides no rows."""
    area = area_of(element.get("ref", ""))
    columns = [column for column in element.findall("filterColumn") if len(column)]
    if not columns:
        return []
    wanted = {}
    for column in columns:
        values = column.findall("filters/*")
        if not values or any(each.tag != "filter" for each in values):
            return [Filter(area)]
        wanted[area.left + int(column.get("colId", 0))] = {each.get("val", "").lower() for each in values}
    return [Filter(area, wanted)]
