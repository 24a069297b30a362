"""Read the cell styles and the formatted strings of an XLSX."""

import re
from xml.etree.ElementTree import Element

from docweir.model.marks import tidy
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, WHITE, from_hex, lightened
from docweir.readers.office.drawings import theme_colours
from docweir.readers.office.package import Package, is_on, is_true, local, value, without_namespaces
from docweir.readers.office.runs import PLAIN, Look, Run, Shift
from docweir.readers.office.sheets.number_formats import BUILT_IN
from docweir.readers.office.sheets.sheet import Effect, Style

_THEME_ORDER = ["lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink"]
_PALETTE = {0: BLACK, 1: WHITE, 8: BLACK, 9: WHITE, 64: BLACK, 65: WHITE}
_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
_ESCAPE = re.compile(r"_x(00[0-7][0-9A-F])_")


class Styles:
    def __init__(self, package: Package, main: str) -> None:
        self.theme = {"lt1": WHITE, "dk1": BLACK} | theme_colours(package, main)
        root = next(package.related_xml(main, "styles"), Element("styleSheet"))
        own_palette = [from_hex(colour.get("rgb")) for colour in root.findall("colors/indexedColors/rgbColor")]
        self._palette = _PALETTE | dict(enumerate(own_palette[:64]))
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
        look = Style.of(Look(colour=self._colour(entry.find("font/color"))), code).look
        return Effect(look.colour, fill, code)

    def string(self, item: Element) -> str | list[Run]:
        """Return a string item as plain text, or as runs if it has formatting. Phonetic guides are left out."""
        if len(item) == 1 and local(item[0].tag) == "t":
            return tidy(_unescaped(item[0].text or ""))
        runs = []
        for child in without_namespaces(item):
            if child.tag == "t":
                runs.append(Run(_unescaped(child.text or "")))
            elif child.tag == "r":
                font = child.find("rPr")
                runs.append(Run(_unescaped(child.findtext("t", "")), PLAIN if font is None else self._font(font)))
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
            return self._colour(fill.find("patternFill/fgColor")) or UNKNOWN
        return NO_COLOUR if kind == "none" else UNKNOWN

    def _colour(self, colour: Element | None) -> str:
        if colour is None or is_true(colour.get("auto")):
            return NO_COLOUR
        tint = float(colour.get("tint", 0))  # from -1, which gives black, to 1, which gives white
        base = self._base_colour(colour)
        return lightened(base, 1 - abs(tint), max(tint, 0)) if tint else base

    def _base_colour(self, colour: Element) -> str:
        if "theme" in colour.attrib:
            names = dict(enumerate(_THEME_ORDER))
            return self.theme.get(names.get(int(colour.attrib["theme"]), ""), UNKNOWN)
        if "indexed" in colour.attrib:
            return self._palette.get(int(colour.attrib["indexed"]), UNKNOWN)
        return from_hex(colour.get("rgb"))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text
