"""Read what Word, Excel and PowerPoint all draw in the same way: text in shapes, tables, charts and pictures."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from docweir.model import hidden
from docweir.model.blocks import Block
from docweir.readers.office.colours import BLACK, NO_COLOUR, UNKNOWN, WHITE, from_hex, lightened
from docweir.readers.office.equations import equation_text
from docweir.readers.office.package import Package, chosen, is_true, value
from docweir.readers.office.picture_fills import part_fill
from docweir.readers.office.runs import Look, Run, Shift, write_runs
from docweir.readers.tables import lay_out, table_blocks

_NAMED_COLOURS = {"white": WHITE, "black": BLACK}
_USUAL_ALIASES = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}  # a slide's master may set others
_USUAL_TABLE_STYLE = "{5C22544A-7EE6-4342-B048-85BDC9FD1C3A}"  # a file may use it without storing it
_PATTERNED_FILLS = ("gradFill", "blipFill", "pattFill", "grpFill")


@dataclass
class Drawings:
    """Reads the drawings of one part (a file in the ZIP). `place` names that part in the notes on hidden content."""

    package: Package
    part: str
    place: str = ""
    theme: Mapping[str, str] = field(default_factory=dict)  # colours, by their names in the theme
    text_defaults: Element | None = None  # a presentation's formatting for text that has no other
    hidden_points: Callable[[str], set[int]] | None = None  # in a workbook: which cells of a reference are hidden

    def blocks(self, element: Element) -> Iterator[Block]:
        """Yield the blocks of the element and of all that is inside it. A hidden shape is handled as hidden content."""
        if element.tag in ("sp", "grpSp", "pic", "graphicFrame", "cxnSp") and is_hidden_shape(element):
            inside = list(self.content(element))
            if inside and not hidden.leave_out("hidden shapes", self.place):
                yield from inside
        else:
            yield from self.content(element)

    def content(self, element: Element) -> Iterator[Block]:
        """Yield the element's blocks as `blocks` does, but without checking whether the element itself is hidden."""
        match element.tag:
            case "AlternateContent":
                yield from self.blocks(chosen(element))
            case "sp" if element.find("txBody") is not None:
                # A sheet's cells or another shape may show through a shape that has no fill.
                lines = self.lines(element, self.shape_fill(element) or UNKNOWN, self.text_colour(element))
                yield from (Block("paragraph", line) for line in lines)
            case "txBody":
                yield from (Block("paragraph", line) for line in self.lines(element))
            case "tbl":
                yield from self._table(element)
            case "chart":
                yield from self._chart(self.package.target(self.part, element.get("r:id")))
            case "relIds":
                yield from self._diagram(self.package.target(self.part, element.get("r:dm")))
            case "graphicData" if element.find(".//oleObj") is not None:
                yield from self._slide_object(element)
            case "contentPart":
                self.package.unread["embedded object"] += 1
            case "pic":
                is_recording = element.find(".//videoFile") is not None or element.find(".//audioFile") is not None
                self.package.unread["recording" if is_recording else "picture"] += 1
                yield from described(element.find(".//cNvPr"))
            case _:
                for child in element:
                    yield from self.blocks(child)

    def lines(self, element: Element, background: str = UNKNOWN, colour: str = NO_COLOUR) -> list[str]:
        """Return the visible text of each paragraph inside the element.

        `background` is the colour behind the text, and `colour` is that of text that sets none.
        """
        of_shape = element.find("txBody/lstStyle/lvl1pPr/defRPr")
        paragraphs = (self.runs(paragraph, of_shape, colour) for paragraph in element.iter("p"))
        texts = (write_runs(runs, self.package.unread, self.place, background) for runs in paragraphs)
        return [text for text in texts if text]

    def runs(self, paragraph: Element, of_shape: Element | None = None, colour: str = NO_COLOUR) -> list[Run]:
        """Return a paragraph's runs. `of_shape` is the formatting that its shape gives to paragraphs of its level."""
        defaults = _over(paragraph.find("pPr/defRPr"), of_shape)
        runs = []
        for child in paragraph:
            if child.tag == "br":
                runs.append(Run("\n"))
            elif child.tag in ("r", "fld"):
                runs.append(Run(child.findtext("t", ""), self._look(_over(child.find("rPr"), defaults), colour)))
            elif child.tag == "AlternateContent":
                runs += self.runs(chosen(child), of_shape, colour)
            elif child.tag in ("m", "oMath", "oMathPara"):
                runs.append(Run(equation_text(child)))
        return runs

    def _look(self, properties: Element | None, usual_colour: str) -> Look:
        if properties is None:
            return Look(colour=usual_colour)
        colour = self.fill(properties)
        link = properties.find("hlinkClick")
        # An outline or a shadow shows the letters whatever their colour, and a link takes the theme's colour.
        stands_out = link is not None or bool(properties.findall("ln/solidFill") or properties.findall("effectLst/*"))
        is_clear = properties.find("noFill") is not None or value(properties, "solidFill/*/alpha") in ("0", "0%")
        latin = properties.find("latin")
        return Look(
            is_hidden=is_clear and not stands_out,
            is_struck=properties.get("strike", "noStrike") != "noStrike",
            shift=shift_of(float(properties.get("baseline", "0").removesuffix("%"))),
            size=int(properties.get("sz", 0)) / 100,
            font="" if latin is None else latin.get("typeface", ""),
            colour=NO_COLOUR if stands_out else usual_colour if colour is None else colour,
            fill=self.colour(properties.find("highlight")),
            link="" if link is None else self.package.address(self.part, link.get("r:id")),
        )

    def colour(self, holder: Element | list[Element] | None) -> str:
        """Return the colour that an element such as `solidFill` has as its first child, or NO_COLOUR if it has none."""
        if holder is None or not len(holder):
            return NO_COLOUR
        colour = holder[0]
        if colour.tag in ("srgbClr", "sysClr"):
            base = from_hex(colour.get("lastClr") or colour.get("val"))
        else:
            names = self.theme if colour.tag == "schemeClr" else _NAMED_COLOURS
            base = names.get(colour.get("val", ""), UNKNOWN)
        if not len(colour):
            return base
        changes = {change.tag: fraction(change.get("val", "0")) for change in colour}
        scale, offset, opacity = changes.pop("lumMod", 1), changes.pop("lumOff", 0), changes.pop("alpha", 1)
        return UNKNOWN if changes or opacity < 1 else lightened(base, scale, offset)

    def shape_fill(self, shape: Element, inherited: str = NO_COLOUR) -> str:
        """Return a shape's own fill, or else that of its style, or else the inherited one."""
        own = self.fill(shape.find("spPr"))
        of_style = shape.find("style/fillRef")
        if own is None and of_style is not None and of_style.get("idx") != "0":
            return self.colour(of_style) or UNKNOWN
        return inherited if own is None else own

    def fill(self, properties: Element | None) -> str | None:
        """Return the fill that the properties set, or None if it is inherited."""
        for child in [] if properties is None else properties:
            if child.tag == "solidFill":
                return self.colour(child) or UNKNOWN
            if child.tag == "noFill":
                return NO_COLOUR
            if child.tag in _PATTERNED_FILLS:
                return UNKNOWN
        return None

    def picture_fill(self, picture: Element | None) -> str:
        """Return the fill of a `pic`, which is NO_COLOUR unless it hides all that is behind it."""
        image = None if picture is None else picture.find("blipFill/blip")
        if image is None or any(effect.tag != "extLst" for effect in image):  # an effect may make it transparent
            return NO_COLOUR
        return part_fill(self.package, self.package.target(self.part, image.get("r:embed")))

    def text_colour(self, shape: Element) -> str:
        """Return the colour of the runs that set none, in a shape that is no placeholder."""
        return self.colour(shape.find("style/fontRef")) or self._usual_text_colour()

    def _usual_text_colour(self) -> str:
        own = self.fill(self.text_defaults)
        return self.theme.get("tx1", NO_COLOUR) if own is None else own

    def object_preview(self, picture: str, program: str) -> list[Block]:
        """Return the text in an embedded object's preview picture, and mark the file as having unread content.

        `picture` is the picture's part, and `program` is the object's ProgID, such as "Excel.Sheet.12".
        """
        from docweir.readers.office.metafiles import object_text  # few files need it

        hidden.mark_unread()  # the object can be a whole workbook, of which its picture shows a few cells
        text = object_text(self.package.read(picture), program) if picture in self.package else ""
        if not text:
            self.package.unread["embedded object"] += 1
        return [Block("figure", text)] if text else []

    def _slide_object(self, holder: Element) -> list[Block]:
        embedded = next(holder.iter("oleObj"))
        pictures = [self.package.target(self.part, blip.get("r:embed")) for blip in holder.iter("blip")]
        for part in [] if pictures else self.package.related(self.part, "vmlDrawing"):  # as PowerPoint 2007 saves it
            for shape in self.package.xml(part).iter("shape"):
                if embedded.get("spid") in (shape.get("id"), shape.get("spid")):
                    pictures += [self.package.target(part, image.get("relid")) for image in shape.iter("imagedata")]
        return self.object_preview(pictures[0] if pictures else "", embedded.get("progId", ""))

    def _table(self, table: Element) -> list[Block]:
        usual_colour = self._table_text_colour(table)
        options = next(table.iterfind("tblPr"), Element("tblPr"))
        rows = []
        for row_place, row in _with_places(table.findall("tr")):
            cells = []
            for column_place, cell in _with_places(row.findall("tc")):
                if not is_true(cell.get("hMerge")) and not is_true(cell.get("vMerge")):
                    # The table's style may give its outer rows and columns a colour of their own.
                    is_marked = is_true(options.get(f"{row_place}Row")) or is_true(options.get(f"{column_place}Col"))
                    background = self.fill(cell.find("tcPr")) or UNKNOWN
                    text = "\n".join(self.lines(cell, background, NO_COLOUR if is_marked else usual_colour))
                    cells.append((text, int(cell.get("rowSpan", 1)), int(cell.get("gridSpan", 1))))
            rows.append(cells)
        return table_blocks(lay_out(rows))

    def _table_text_colour(self, table: Element) -> str:
        style_id = table.findtext("tblPr/tableStyleId")
        if style_id is None:
            return self._usual_text_colour()
        if style_id == _USUAL_TABLE_STYLE:
            return self.theme.get("dk1", NO_COLOUR)
        for main in self.package.related("", "officeDocument"):
            for styles in self.package.related_xml(main, "tableStyles"):
                for style in styles:
                    text_style = style.find("wholeTbl/tcTxStyle")
                    if style.get("styleId") == style_id and text_style is not None:
                        return self.colour([child for child in text_style if child.tag.endswith("Clr")])
        return NO_COLOUR

    def _chart(self, part: str) -> list[Block]:
        # It loads Excel's number formats, which few files need.
        from docweir.readers.office.charts import chart_blocks, drop_hidden_points

        if not part:
            return []
        chart = self.package.xml(part)
        inside = replace(self, part=part)
        titles = ["\n".join(inside.lines(title)) or title.findtext(".//v", "") for title in chart.iter("title")]
        if self.hidden_points:
            drop_hidden_points(chart, self.hidden_points, self.place)
        return chart_blocks(chart, titles, self.package.unread, self.place)

    def _diagram(self, part: str) -> list[Block]:
        """Read SmartArt as a list."""
        lines = replace(self, part=part).lines(self.package.xml(part)) if part else []
        return [Block("list", f"- {line}") for line in lines]


def _over(own: Element | None, defaults: Element | None) -> Element | None:
    """Return a run's `own` properties merged with the `defaults`. Its own win."""
    if own is None or defaults is None:
        return defaults if own is None else own
    merged = Element("rPr", defaults.attrib | own.attrib)
    has_fill = any(child.tag.endswith("Fill") for child in own)
    merged.extend([*own, *(child for child in defaults if not (has_fill and child.tag.endswith("Fill")))])
    return merged


def _with_places(elements: list[Element]) -> Iterator[tuple[str, Element]]:
    """Yield each row or cell with "first", "last" or "inner"."""
    places = {len(elements) - 1: "last", 0: "first"}
    for index, element in enumerate(elements):
        yield places.get(index, "inner"), element


def fraction(percentage: str) -> float:
    """Convert a percentage to a fraction. Strict OOXML writes 0.5 as "50%", and other files write it as "50000"."""
    return float(percentage[:-1]) / 100 if percentage.endswith("%") else float(percentage) / 100_000


def is_hidden_shape(shape: Element) -> bool:
    properties = shape.find("*/cNvPr")
    return properties is not None and is_true(properties.get("hidden"))


def shift_of(offset: float) -> Shift:
    """Return "raised" for a positive offset from the baseline, "lowered" for a negative one, and "" for 0."""
    if not offset:
        return ""
    return "raised" if offset > 0 else "lowered"


def described(properties: Element | None) -> list[Block]:
    return figure("" if properties is None else properties.get("descr", ""))


def figure(description: str) -> list[Block]:
    """Return a figure block with a picture's alternative text, or [] if that is empty or only a file name."""
    text = " ".join(description.split())
    is_file_name = "." in text[-5:-2]
    return [Block("figure", text)] if text and not is_file_name else []


def theme_colours(package: Package, part: str) -> dict[str, str]:
    """Return the colours of the part's theme, by names such as "lt1" and "accent2"."""
    drawings = Drawings(package, part)
    colours = {}
    for theme in package.related_xml(part, "theme"):
        for entry in theme.iterfind("themeElements/clrScheme/*"):
            colours[entry.tag] = drawings.colour(entry)
    for alias, name in _USUAL_ALIASES.items():
        if name in colours:
            colours[alias] = colours[name]
    return colours
