"""Read the cell styles and the formatted strings of an XLSX."""

import re
from xml.etree.ElementTree import Element

from docweir.model.marks import tidy
from docweir.readers.office.binary import utf16
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, from_hex
from docweir.readers.office.drawings import theme_colours
from docweir.readers.office.package import Package, is_on, is_true, local, value, without_namespaces
from docweir.readers.office.runs import PLAIN, Look, Run, Shift
from docweir.readers.office.sheets.number_formats import BUILT_IN
from docweir.readers.office.sheets.palette import Palette, tinted
from docweir.readers.office.sheets.sheet import Effect, Style

_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


class Styles:
    def __init__(self, package: Package, main: str) -> None:
        root = next(package.related_xml(main, "styles"), Element("styleSheet"))
        own_palette = [from_hex(colour.get("rgb")) for colour in root.findall("colors/indexedColors/rgbColor")]
        self.palette = Palette(theme_colours(package, main), own_palette)
        own_codes = {int(each.get("numFmtId", 0)): each.get("formatCode") for each in root.findall("numFmts/numFmt")}
        codes = BUILT_IN | own_codes
        fonts = {str(index): self._font(font) for index, font in enumerate(root.findall("fonts/*"))}
        fills = {str(index): self._fill(fill) for index, fill in enumerate(root.findall("fills/*"))}
        self.of_cells: dict[str, Style] = {}  # by the number that a cell gives
        for index, entry in enumerate(root.findall("cellXfs/xf")):
            look = fonts.get(entry.get("fontId", "0"), PLAIN)._replace(fill=fills.get(entry.get("fillId", "0"), ""))
            self.of_cells[str(index)] = Style.of(look, codes.get(int(entry.get("numFmtId", 0))))
        self._effects = {str(index): entry for index, entry in enumerate(root.findall("dxfs/dxf"))}

    def effect(self, rule: Element) -> Effect:
        """Return what a conditional format changes. The rule holds that itself, or gives its number."""
        entry = next(rule.iterfind("dxf"), self._effects.get(rule.get("dxfId", ""), Element("dxf")))
        pattern = next(entry.iterfind("fill/*"), Element("patternFill"))
        kind = pattern.get("patternType", "solid") if pattern.tag == "patternFill" else "gradient"
        fill = NO_COLOUR if kind == "none" else UNKNOWN
        if kind == "solid" and pattern.find("bgColor[@indexed='64']") is None:  # 64 leaves the choice to the system
            fill = self._colour(pattern.find("bgColor"))  # a cell's own fill has it in fgColor
        code = next((each.get("formatCode", "") for each in entry.iterfind("numFmt")), "")
        return Effect(self._colour(entry.find("font/color")), fill, code, is_on(entry.find("font/strike")))

    def string(self, item: Element) -> str | list[Run]:
        """Return a string item as plain text, or as runs if it has formatting. Phonetic guides are left out."""
        if len(item) == 1 and local(item[0].tag) == "t":
            return tidy(unescaped(item[0].text or ""))
        runs = []
        for child in without_namespaces(item):
            if child.tag == "t":
                runs.append(Run(unescaped(child.text or "")))
            elif child.tag == "r":
                font = child.find("rPr")
                runs.append(Run(unescaped(child.findtext("t", "")), PLAIN if font is None else self._font(font)))
        return runs

    def _font(self, font: Element) -> Look:
        return Look(
            is_struck=is_on(font.find("strike")),
            is_bold=is_on(font.find("b")),
            shift=_SHIFTS.get(value(font, "vertAlign"), ""),
            size=float(value(font, "sz", "0")),
            font=value(font, "name") or value(font, "rFont"),
            colour=self._colour(font.find("color")) or BLACK,
        )

    def _fill(self, fill: Element) -> str:
        pattern = fill.find("patternFill")
        kind = "gradient" if pattern is None else pattern.get("patternType", "none")
        if kind == "solid":
            return self._colour(fill.find("patternFill/fgColor")) or BLACK  # the automatic colour of a pattern
        return NO_COLOUR if kind == "none" else UNKNOWN

    def _colour(self, colour: Element | None) -> str:
        if colour is None or is_true(colour.get("auto")):
            return NO_COLOUR
        return tinted(self._base_colour(colour), float(colour.get("tint", 0)))

    def _base_colour(self, colour: Element) -> str:
        if "theme" in colour.attrib:
            return self.palette.themed(int(colour.attrib["theme"]))
        if "indexed" in colour.attrib:
            return self.palette.indexed(int(colour.attrib["indexed"]))
        return from_hex(colour.get("rgb"))


def unescaped(text: str) -> str:
    """Return the text with each code such as "_x000D_" replaced by its character. An emoji takes two codes."""
    if "_x" not in text:
        return text
    halves = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return utf16(halves.encode("utf-16-le", "surrogatepass"))
