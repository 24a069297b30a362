"""Work out formatting from the styles of an OpenDocument file."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, from_hex
from docweir.readers.office.drawings import shift_of
from docweir.readers.office.runs import Look
from docweir.readers.office.word.numbering import Level

Properties = dict[str, str]  # by names such as "text:color", after the element that holds them

_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt|pc|px)")
_POINTS_IN = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}
_FORMS |= {"а": "russianLower", "А": "russianUpper", "①": "decimalEnclosedCircle", "01": "decimalZero"}
_FORMS |= {"一": "chineseCounting", "甲": "ideographTraditional", "ア": "aiueo", "イ": "iroha", "가": "ganada"}
_SHIFTS = {"super": "33", "sub": "-33"}
OUTLINE = "outline of headings"  # our name for the list style that numbers headings


class Styles:
    """The styles inside some elements, such as `office:styles`. If a name repeats, the later element's style wins."""

    def __init__(self, holders: Iterable[Element]) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self._lists: dict[str, Element] = {}
        self._properties: dict[tuple[str, str], Properties] = {}
        self._looks: dict[tuple[Look, str, str | None], Look] = {}
        self._levels: dict[str, dict[int, Level]] = {}
        for holder in holders:
            for style in holder:
                if style.tag in ("style", "default-style", "page-layout"):
                    self._styles[style.get("family", style.tag), style.get("name", "")] = style
                elif style.tag == "list-style":
                    self._lists[style.get("name", "")] = style
                elif style.tag == "outline-style":
                    self._lists[OUTLINE] = self._lists[style.get("name", OUTLINE)] = style

    def properties(self, family: str, name: str | None) -> Properties:
        """Return a style's properties with those that it inherits. The name "" gives the family's defaults."""
        if name is None:
            return {}
        if (family, name) not in self._properties:
            self._properties[family, name] = {}  # so that a style that is its own parent ends
            style = self._styles.get((family, name), Element("style"))
            properties = self.properties(family, style.get("parent-style-name")) | style.attrib
            if style.get("list-style-name"):  # the list's own indent replaces an inherited one
                properties.pop("paragraph:margin-left", None)
            for holder in style:
                prefix = holder.tag.removesuffix("-properties")
                if "color" in holder.attrib:
                    properties.pop("text:use-window-font-color", None)
                    properties.pop("text:opacity", None)
                if any(image.get("href") for image in holder.findall("background-image")):
                    holder.set("background-color", UNKNOWN)
                for columns in holder.findall("columns"):
                    holder.set("column-count", columns.get("column-count", "1"))
                lines = [holder.get(f"text-line-through-{each}") for each in ("style", "type")]
                if any(lines):  # some programs write only one of the two
                    holder.set("text-line-through-style", "none" if "none" in lines else "solid")
                properties |= {f"{prefix}:{key}": text for key, text in holder.items()}
            self._properties[family, name] = properties
        return self._properties[family, name]

    def conditions(self, name: str | None) -> list[Element]:
        """Return the conditional formats of a cell style."""
        return self._styles.get(("table-cell", name or ""), Element("style")).findall("map")

    def applied(self, look: Look, family: str, name: str | None) -> Look:
        """Return the text formatting `look`, changed by the style of this family and name."""
        key = look, family, name
        if key not in self._looks:
            self._looks[key] = styled(look, self.properties(family, name))
        return self._looks[key]

    def list_levels(self, name: str) -> dict[int, Level]:
        """Return a list style's levels, in a dict that the caller may change."""
        if name not in self._levels:
            self._levels[name] = {}
            for level in self._lists.get(name, []):
                depth = int(level.get("level", 1)) - 1
                self._levels[name][depth] = _level(level, depth)
        return dict(self._levels[name])


def styled(look: Look, properties: Properties) -> Look:
    """Return the text formatting `look`, changed by a style's properties."""
    change: dict[str, Any] = {}
    for name, setting in properties.items():
        match name:
            case "text:display":
                change["is_hidden"] = setting != "true"
            case "text:text-line-through-style":
                change["is_struck"] = setting != "none"
            case "text:font-weight":
                change["is_bold"] = setting in ("bold", "600", "700", "800", "900")
            case "text:text-position":
                offset = setting.partition(" ")[0] or "0%"  # some versions of LibreOffice leave it empty
                change["shift"] = shift_of(float(_SHIFTS.get(offset, offset).removesuffix("%")))
            case "text:font-size":
                change["size"] = points(setting) or look.size
            case "text:text-scale":
                change["width"] = float(setting.removesuffix("%") or 100)
            case "text:font-name":
                change["font"] = re.sub(r"(?<! )\d+$", "", setting)  # a second "Symbol" is named "Symbol1"
            case "text:color":
                change["colour"] = from_hex(setting)
            case "text:background-color":
                change["fill"] = from_hex(setting)
    has_effect = properties.get("text:text-shadow", "none") != "none" or properties.get("text:text-outline") == "true"
    if has_effect or properties.get("text:use-window-font-color") == "true":
        change["colour"] = NO_COLOUR
    elif "text:color" in properties and properties.get("text:opacity") == "0%":  # the automatic colour has 0% too
        change["is_hidden"] = True
    return look._replace(**change) if change else look


def fill_of(properties: Properties, prefix: str) -> str:
    """Return the background colour that one group of properties sets. `prefix` names the group, such as "paragraph"."""
    kind = properties.get(f"{prefix}:fill")
    if kind == "solid" and properties.get(f"{prefix}:opacity", "100%") == "100%":
        return from_hex(properties.get(f"{prefix}:fill-color")) or UNKNOWN
    if kind in (None, "none"):
        if properties.get(f"{prefix}:background-transparency") == "100%":
            return NO_COLOUR
        return from_hex(properties.get(f"{prefix}:background-color"))
    return UNKNOWN


@lru_cache(maxsize=4096)
def points(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS_IN[found[2]] if found else 0


def _level(level: Element, depth: int) -> Level:
    indents = (each.get("margin-left") or each.get("space-before") for each in level.iter())
    indent = points(next(filter(None, indents), None))
    if level.tag in ("list-level-style-bullet", "list-level-style-image"):
        return Level(form="bullet", pattern=level.get("bullet-char", ""), indent=indent)
    form = level.get("num-format", "").partition(",")[0]  # other scripts give a few signs, as in "一, 二, 三, ..."
    first = max(depth + 1 - int(level.get("display-levels", 1)), 0)
    numbers = ".".join(f"%{each + 1}" for each in range(first, min(depth, 8) + 1))
    pattern = level.get("num-prefix", "") + numbers + level.get("num-suffix", "")
    if "num-list-format" in level.attrib:  # LibreOffice's exact form, such as "%1%.%2%"
        pattern = re.sub(r"%(\d)%", r"%\1", level.attrib["num-list-format"]).replace("%10%", "")
    return Level(int(level.get("start-value", 1)), _FORMS.get(form, "decimal"), pattern, indent=indent)
