"""Find out which values a number style of an ODS shows as nothing, or in a colour of its own."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from docweir.readers.office.colours import NO_COLOUR, from_hex
from docweir.readers.office.sheets.conditions import compare
from docweir.readers.office.sheets.sheet import Value

_CONDITION = re.compile(r"value\(\)([<>]=?|!?=)(-?\d+\.?\d*)")


class NumberStyles:
    def __init__(self, styles: Iterable[Element]) -> None:
        self._by_name = {each.get("name"): each for each in styles if each.tag.endswith("-style")}
        self._has_colours = any(each.find("text-properties") is not None for each in self._by_name.values())

    def colour(self, name: str | None, value: Value) -> str:
        """Return the colour that a style gives to a value in place of the font's, or "" if it gives none."""
        style = self._by_name.get(name)
        if style is None or not self._has_colours:
            return NO_COLOUR
        if isinstance(value, float):
            style = self._part_for(style, value)
        elif style.tag != "text-style":
            return NO_COLOUR
        return next((from_hex(each.get("color")) for each in style.iterfind("text-properties")), NO_COLOUR)

    def _part_for(self, style: Element, number: float) -> Element:
        """Return the style that shows a number. A style may pass negative numbers, for example, to another."""
        for choice in style.iterfind("map"):
            condition = _CONDITION.fullmatch(choice.get("condition", ""))
            if condition and compare(number, condition[1].replace("!=", "<>"), float(condition[2]), is_ranked=False):
                return self._by_name.get(choice.get("apply-style-name"), style)
        return style

    def hiding_code(self, name: str | None) -> str:
        """Return Excel's format code that shows nothing for the same values, or "" if the style shows them all."""
        style = self._by_name.get(name)
        if style is None:
            return ""
        parts = [self._by_name.get(each.get("apply-style-name"), style) for each in style.findall("map")]
        is_for_text = style.tag == "text-style"
        numbers = ["" if _is_blank(part) else "0" for part in (parts if is_for_text else [*parts, style])] or ["0"]
        numbers += numbers[:1] * 2
        code = ";".join([*numbers[:3], "" if is_for_text and _is_blank(style) else "@"])
        return "" if code == "0;0;0;@" else code


def _is_blank(style: Element) -> bool:
    return all(each.tag in ("text", "map", "text-properties") and not (each.text or "").strip() for each in style)
