"""Read the conditional formats of an XLSX."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from docweir.readers.office.package import is_true
from docweir.readers.office.sheets.conditions import THIS, between, drawing_rule
from docweir.readers.office.sheets.sheet import Rule, area_of, top_left
from docweir.readers.office.sheets.xlsx_styles import Styles

_SIGNS = {"equal": "=", "notEqual": "<>", "greaterThan": ">", "lessThan": "<"}
_SIGNS |= {"greaterThanOrEqual": ">=", "lessThanOrEqual": "<="}
_CONDITIONS = {  # {} stands for the rule's text
    "containsText": f"CONTAINS({THIS},{{}})",
    "notContainsText": f"NOT(CONTAINS({THIS},{{}}))",
    "beginsWith": f"BEGINS({THIS},{{}})",
    "endsWith": f"ENDS({THIS},{{}})",
    "containsErrors": f"ISERROR({THIS})",
    "notContainsErrors": f"NOT(ISERROR({THIS}))",
    "containsBlanks": f"ISBLANK({THIS})",
    "notContainsBlanks": f"NOT(ISBLANK({THIS}))",
    "duplicateValues": "DUPLICATE()",
    "uniqueValues": "NOT(DUPLICATE())",
}


def rules_in(element: Element, styles: Styles) -> Iterator[Rule]:
    """Yield the rules of a `conditionalFormatting` element, in its first form or in that of Excel 2010."""
    areas = tuple(map(area_of, (element.get("sqref") or element.findtext("sqref", "")).split()))
    for rule in element.findall("cfRule") if areas else ():
        priority = int(rule.get("priority", 0))
        if rule.get("type") in ("colorScale", "dataBar", "iconSet"):
            hides_value = not all(is_true(settings.get("showValue", "1")) for settings in rule)
            yield drawing_rule(areas, rule.get("type") == "iconSet", hides_value, priority)
        else:
            stops = is_true(rule.get("stopIfTrue"))
            yield Rule(areas, top_left(areas), _condition(rule), styles.effect(rule), stops, priority)


def _condition(rule: Element) -> str:
    formulas = [each.text or "" for each in rule if each.tag in ("formula", "f")] or [""]
    kind, operator = rule.get("type", ""), rule.get("operator", "")
    if kind == "expression":
        return formulas[0]
    if kind == "cellIs" and operator in _SIGNS:
        return THIS + _SIGNS[operator] + formulas[0]
    if kind == "cellIs":
        return between(",".join(formulas), is_inside=operator != "notBetween")
    text = '"' + rule.attrib["text"].replace('"', '""') + '"' if "text" in rule.attrib else formulas[-1]
    return _CONDITIONS.get(kind, "").format(text)
