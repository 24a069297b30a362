"""Fill a DOCX's content controls with the values that they are bound to.

Word does so when it opens a file. So a program that fills a template may change only the values, and leave old text in
the controls.
"""

import re
from functools import cache, cached_property
from xml.etree.ElementTree import Element

from docweir.readers.office.package import Package

_PROPERTIES = {  # the document's own properties, by the id that Word gives them
    "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}": "core-properties",
    "{6668398D-A668-4E3E-A5EB-62B293D839F1}": "extended-properties",
}
_STEP = re.compile(r"(@?)(?:[\w.-]+:)?(\w[\w.-]*)(?:\[([1-9]\d{0,8})\])?")  # such as ns0:client[1]


class Bindings:
    def __init__(self, package: Package, main: str) -> None:
        self._package = package
        self._main = main
        self._stores: dict[str, Element] = {}  # by id
        self._children = cache(Element.findall)  # each row of a long list has a binding of its own

    def fill(self, root: Element) -> None:
        """Change the text of the plain-text controls in this part, in place."""
        for control in root.iter("sdt"):
            binding = control.find("sdtPr/dataBinding")
            if binding is None or control.find("sdtPr/text") is None or control.find("sdtContent//del") is not None:
                continue
            value = self._value(binding.get("storeItemID", "").upper(), binding.get("xpath", ""))
            texts = control.findall("sdtContent//t")
            hyphens = control.findall("sdtContent//noBreakHyphen")
            shown = "".join(text.text or "" for text in texts)
            if texts and value.strip() and "".join(value.split()) != "".join(shown.split()):
                for text in [*texts, *hyphens]:
                    text.tag, text.text = "t", ""
                texts[0].text = value

    @cached_property
    def _parts(self) -> dict[str, str]:
        """Return the parts that hold values, by their ids."""
        parts = {}
        for store, kind in _PROPERTIES.items():
            parts[store] = next(iter(self._package.related("", kind)), "")
        for part in self._package.related(self._main, "customXml"):
            for properties in self._package.related_xml(part, "customXmlProps"):
                parts[properties.get("itemID", "").upper()] = part
        return parts

    def _value(self, store: str, path: str) -> str:
        """Return the value at a path of names and positions. Any other XPath gives ""."""
        if self._parts.get(store, "") not in self._package:
            return ""
        if store not in self._stores:
            self._stores[store] = Element("store")
            self._stores[store].append(self._package.xml(self._parts[store]))
        element = self._stores[store]
        for text in path.removeprefix("/").split("/"):
            step = _STEP.fullmatch(text)
            if not step:
                return ""
            is_attribute, name, position = step.groups()
            if is_attribute:
                return element.get(name, "")
            children, index = self._children(element, name), int(position or 1) - 1
            if index >= len(children):
                return ""
            element = children[index]
        return "" if len(element) else element.text or ""
