"""Read the conditional formats of an ODS.

The standard puts them in cell styles. LibreOffice also lists them after the rows, and only that list has every kind.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element

from docweir.readers.office.colours import UNKNOWN, from_hex
from docweir.readers.office.opendocument.number_styles import NumberStyles
from docweir.readers.office.opendocument.styles import Styles, fill_of, styled
from docweir.readers.office.runs import PLAIN
from docweir.readers.office.sheets.conditions import THIS, between, drawing_rule
from docweir.readers.office.sheets.sheet import Area, Effect, Rule, Value, area_of

_CALL = re.compile(r"(?:\w+:)?([a-z-]+)(?:\((.*)\))?", re.DOTALL)
_COMPARISON = re.compile(r"(?:(?:\w+:)?cell-content\(\))?\s*(!=|[<>]=?|=)(.*)", re.DOTALL)
_OWN_SYNTAX = re.compile(r'"[^"]*"|\[\.([$\w]+)(?::\.([$\w]+))?\]|;|TRUE\(\)|FALSE\(\)')
_IN_EXCEL = {";": ",", "TRUE()": "1", "FALSE()": "0"}
_SHEET_NAME = re.compile(r"\$?(?:'(?:[^']|'')*+'|[^\s:.']*+)\.")
_CONDITIONS = {  # {} stands for what is in the brackets
    "formula-is": "{}",
    "is-true-formula": "{}",
    "contains-text": f"CONTAINS({THIS},{{}})",
    "not-contains-text": f"NOT(CONTAINS({THIS},{{}}))",
    "begins-with": f"BEGINS({THIS},{{}})",
    "ends-with": f"ENDS({THIS},{{}})",
    "is-error": f"ISERROR({THIS})",
    "is-no-error": f"NOT(ISERROR({THIS}))",
    "duplicate": "DUPLICATE()",
    "unique": "NOT(DUPLICATE())",
}
_DAY_ZERO = datetime(1899, 12, 30)


class Rules:
    """Makes rules from a file's elements. `shared` is the XML that holds the named styles."""

    def __init__(self, shared: Element, styles: Styles) -> None:
        self._styles = styles
        named = shared.findall("styles/*")
        self._names = {each.get("display-name"): each.get("name") for each in named if "display-name" in each.attrib}
        self._number_styles = NumberStyles(named)

    def listed(self, element: Element) -> Iterator[Rule]:
        """Yield the rules of one of LibreOffice's `conditional-format` elements."""
        areas = _areas(element.get("target-range-address", ""))
        for child in element:
            if child.tag in ("color-scale", "data-bar", "icon-set"):
                yield drawing_rule(areas, child.tag == "icon-set", hides_value=child.get("show-value") == "false")
            elif child.tag in ("condition", "date-is"):
                yield self.rule(child, areas)

    def rule(self, element: Element, areas: tuple[Area, ...]) -> Rule:
        """Return the rule of a style's `map`, or of an entry in LibreOffice's list."""
        name = element.get("apply-style-name") or element.get("style")
        properties = self._styles.properties("table-cell", self._names.get(name, name))
        colour = from_hex(properties.get("text:color"))
        if properties.get("text:use-window-font-color") == "true":
            colour = UNKNOWN
        code = self._number_styles.hiding_code(properties.get("data-style-name"))
        effect = Effect(colour, fill_of(properties, "table-cell"), code, styled(PLAIN, properties).is_struck)
        base = next(iter(_areas(element.get("base-cell-address", "")) + areas), area_of("A1"))
        condition = _condition(element.get("value") or element.get("condition", ""))
        return Rule(areas, (base.top, base.left), condition, effect, stops=True, ranks_text=False)


def value_of(cell: Element) -> Value:
    """Return the value that a condition sees in a cell."""
    text = "\n".join("".join(paragraph.itertext()) for paragraph in cell.findall("p"))
    try:
        if "boolean-value" in cell.attrib:
            return float(cell.get("boolean-value") == "true")
        if "date-value" in cell.attrib:
            moment = datetime.fromisoformat(cell.attrib["date-value"]).replace(tzinfo=None)
            return (moment - _DAY_ZERO) / timedelta(days=1)
        if "value" in cell.attrib and cell.get("value-type") != "error":
            return float(cell.attrib["value"])
    except ValueError:
        return None
    return None if "time-value" in cell.attrib else cell.get("string-value") or text


def _condition(stored: str) -> str:
    stored = _OWN_SYNTAX.sub(lambda found: ":".join(filter(None, found.groups())) or _in_excel(found[0]), stored)
    if comparison := _COMPARISON.fullmatch(stored):
        return THIS + comparison[1].replace("!=", "<>") + comparison[2]
    call = _CALL.fullmatch(stored)
    if call and call[1].endswith("between"):
        return between(call[2] or "", is_inside="not-" not in call[1])
    return _CONDITIONS.get(call[1], "").format(call[2]) if call else ""


def _in_excel(token: str) -> str:
    return _IN_EXCEL.get(token, token)


def _areas(addresses: str) -> tuple[Area, ...]:
    """Return the areas of addresses such as "Sheet1.A1:Sheet1.B5"."""
    return tuple(map(area_of, _SHEET_NAME.sub("", addresses).split()))
