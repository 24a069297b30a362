"""Find out which values a number style of an ODS shows as nothing."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element


class NumberStyles:
    def __init__(self, styles: Iterable[Element]) -> None:
        self._by_name = {each.get("name"): each for each in styles if each.tag.endswith("-style")}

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
