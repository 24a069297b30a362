"""Work out the formatting of a DOCX's paragraphs and runs from its styles, and read its numbering rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

from docweir.readers.office.colours import BLACK, HIGHLIGHTS, NO_COLOUR, UNKNOWN, WHITE, from_hex
from docweir.readers.office.package import is_on, is_true, value
from docweir.readers.office.runs import Look, Shift
from docweir.readers.office.word.content import text_colour
from docweir.readers.office.word.numbering import Level, ListRule

Properties = dict[str, Element]  # by tag

_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
_HIGHLIGHTS = {"none": NO_COLOUR, **HIGHLIGHTS}
_THEME_NAMES = {"background1": "bg1", "light1": "bg1", "text1": "tx1", "dark1": "tx1"}  # those that can hide text
_EFFECTS = ("outline", "emboss", "imprint")  # these show the letters whatever their colour
_POINTS_IN = {"pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "pc": 12, "pi": 12}


class Styles:
    def __init__(self, roots: Iterable[Element], theme: Callable[[], Mapping[str, str]]) -> None:
        """`theme` gives the theme's colours. It is called only if a run needs them."""
        self._theme = theme
        root = next(iter(roots), Element("styles"))
        self._styles = {style.get("styleId") or value(style, "name"): style for style in root.findall("style")}
        self._styles.pop("", None)  # or it would be the base of every style that names none
        defaults = [style for style in root.findall("style[@type='paragraph']") if is_true(style.get("default"))]
        self.default = defaults[0].get("styleId", "") if defaults else ""
        self._run_defaults = properties_of(root.find("docDefaults/rPrDefault/rPr"))
        self._inherited: dict[tuple[str, str], Properties] = {}
        self._looks: dict[object, Look] = {}

    def chain(self, style_id: str) -> list[Element]:
        """Return the style, then those that it is based on."""
        chain: list[Element] = []
        style = self._styles.get(style_id)
        while style is not None and style not in chain:
            chain.append(style)
            style = self._styles.get(value(style, "basedOn"))
        return chain

    def inherited(self, style_id: str, holder: str) -> Properties:
        """Return a style's properties of one kind, with those that it inherits.

        `holder` is their tag, such as "pPr".
        """
        if (style_id, holder) not in self._inherited:
            properties: Properties = {}
            for style in reversed(self.chain(style_id)):
                properties |= properties_of(style.find(holder))
            self._inherited[style_id, holder] = properties
        return self._inherited[style_id, holder]

    def name(self, style_id: str) -> str:
        return value(self._styles.get(style_id), "name", style_id)

    def look(self, paragraph_style: str, holder: Element | None) -> Look:
        """Return the formatting of a run in a paragraph of this style. `holder` is the run's `rPr` element."""
        settings = () if holder is None else holder.iter()
        key = (paragraph_style, *[(each.tag, *each.items()) for each in settings])
        if key not in self._looks:
            self._looks[key] = self._work_out(paragraph_style, properties_of(holder))
        return self._looks[key]

    def _work_out(self, paragraph_style: str, own: Properties) -> Look:
        of_paragraph = self._run_defaults | self.inherited(paragraph_style, "rPr")
        of_run = self.inherited(setting(own, "rStyle"), "rPr")
        properties = of_paragraph | of_run | own
        # Word's switches are toggles: set in both styles, they are off again.
        is_hidden = is_on(of_paragraph.get("vanish")) != is_on(of_run.get("vanish"))
        if "vanish" in own:
            is_hidden = is_on(own["vanish"])
        highlight = _HIGHLIGHTS.get(setting(properties, "highlight", "none"), UNKNOWN)
        has_effect = "textFill" in properties or any(is_on(properties.get(name)) for name in _EFFECTS)
        colour = NO_COLOUR if has_effect else self._colour(properties.get("color"))
        return Look(
            is_hidden=is_hidden or _is_transparent(properties),
            is_struck=is_on(properties.get("strike")) or is_on(properties.get("dstrike")),
            is_bold=is_on(properties.get("b")),
            shift=_SHIFTS.get(setting(properties, "vertAlign"), ""),
            lift=points(setting(properties, "position", "0"), per_point=2),
            size=points(setting(properties, "sz", "20"), per_point=2),
            width=float(setting(properties, "w", "100").removesuffix("%")),
            font=properties["rFonts"].get("ascii", "") if "rFonts" in properties else "",
            colour=text_colour(colour, highlight),
            fill=highlight or shading(properties.get("shd")),
        )

    def _colour(self, colour: Element | None) -> str:
        """Return a run's colour. That of the theme wins, and libraries do not bring the other one up to date."""
        if colour is None:
            return NO_COLOUR
        name = _THEME_NAMES.get(colour.get("themeColor", ""))
        is_variant = "themeTint" in colour.attrib or "themeShade" in colour.attrib
        of_theme = self._theme().get(name) if name and not is_variant else None
        return of_theme or from_hex(colour.get("val", ""))


def _is_transparent(properties: Properties) -> bool:
    """Return whether a text effect leaves the letters with no fill and no outline."""
    fill, outline = properties.get("textFill"), properties.get("textOutline")
    if fill is None or (outline is not None and outline.find("noFill") is None):
        return False
    return (
        fill.find("noFill") is not None or value(fill, "solidFill/*/alpha") == "100000"
    )  # here, alpha is transparency


def properties_of(holder: Element | None) -> Properties:
    return {} if holder is None else {child.tag: child for child in holder}


def setting(properties: Properties, tag: str, default: str = "") -> str:
    return properties[tag].get("val", default) if tag in properties else default


def points(text: str, per_point: int) -> float:
    """Convert a length to points. Without a unit such as "cm", it counts in units of which `per_point` make a point."""
    if text[-2:] in _POINTS_IN:
        return float(text[:-2]) * _POINTS_IN[text[-2:]]
    return float(text) / per_point


def shading(element: Element | None) -> str:
    if element is None or element.get("val") == "nil":
        return NO_COLOUR
    pattern = element.get("val", "clear")
    is_of_theme = element.get("themeFill", "background1") not in ("background1", "light1")
    if pattern == "clear" and is_of_theme and from_hex(element.get("fill")) == WHITE:
        return UNKNOWN  # the theme wins, and a library did not bring the other colour up to date
    if pattern == "clear":
        return from_hex(element.get("fill")) or (UNKNOWN if element.get("themeFill") else NO_COLOUR)
    return (from_hex(element.get("color")) or BLACK) if pattern == "solid" else UNKNOWN


def line_height(of_style: Properties, own: Properties) -> float:
    """Return the fixed height of a paragraph's lines, or 0. Its own spacing may be only about the space around it."""
    spacing = own.get("spacing")
    has_own = spacing is not None and "line" in spacing.attrib
    return fixed_height(spacing if has_own else of_style.get("spacing"), "line", "lineRule")


def fixed_height(element: Element | None, size: str, rule: str) -> float:
    """Return the height of a line or a row in points, or 0 if it grows. `size` and `rule` name its attributes."""
    return points(element.get(size, "0"), per_point=20) if element is not None and element.get(rule) == "exact" else 0


def indent_of(element: Element | None) -> float | None:
    text = None if element is None else element.get("left") or element.get("start")
    return points(text, per_point=20) if text else None


def list_rules(roots: Iterable[Element]) -> dict[str, ListRule]:
    """Return the rule of each list, by its id."""
    root = next(iter(roots), Element("numbering"))
    schemes = {scheme.get("abstractNumId", ""): scheme for scheme in root.findall("abstractNum")}
    by_style = {value(scheme, "styleLink"): name for name, scheme in schemes.items() if value(scheme, "styleLink")}
    levels = {name: _levels(scheme) for name, scheme in schemes.items()}
    rules = {}
    for entry in root.findall("num"):
        name = value(entry, "abstractNumId")
        name = by_style.get(value(schemes.get(name), "numStyleLink"), name)
        rule = ListRule(name, levels.get(name, {}) | _levels(entry))
        for override in entry.findall("lvlOverride[startOverride]"):
            depth = int(override.get("ilvl", 0))
            rule.restarts[depth] = int(value(override, "startOverride", "1"))
            if depth in rule.levels:
                rule.levels[depth] = replace(rule.levels[depth], start=rule.restarts[depth])
        rules[entry.get("numId", "")] = rule
    return rules


def _levels(holder: Element) -> dict[int, Level]:
    levels = {}
    for level in holder.iter("lvl"):
        levels[int(level.get("ilvl", 0))] = Level(
            start=int(value(level, "start", "0")),
            form=value(level, "numFmt") or value(level, ".//Fallback/numFmt"),
            pattern=value(level, "lvlText"),
            is_legal=is_on(level.find("isLgl")),
            restarts_under=int(value(level, "lvlRestart", "9")),
            indent=indent_of(level.find("pPr/ind")) or 0,
            style=value(level, "pStyle"),
        )
    return levels
