"""Read a PPTX into the types of `content.py`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from xml.etree.ElementTree import Element

from docweir.model.blocks import Block, Extraction
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, WHITE
from docweir.readers.office.drawings import Drawings, is_hidden_shape, theme_colours
from docweir.readers.office.package import Package, chosen, is_true
from docweir.readers.office.slides.content import Cell, Line, ListCounter, Role, Shape, Slide, Table
from docweir.readers.office.slides.deck import read_deck
from docweir.readers.office.slides.geometry import Frame
from docweir.readers.office.slides.pptx_spacing import cell_box, points, spacing, text_box

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_LABELS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_ROLES: dict[str, Role] = {"title": "title", "ctrTitle": "title", "sldNum": "number"}
_ROLES |= {"ftr": "footer", "dt": "footer", "hdr": "footer"}
_SHAPES = ("sp", "grpSp", "pic", "graphicFrame", "cxnSp", "contentPart")
_RECTANGLES = ("rect", "roundRect")
_BULLETS = ("buAutoNum", "buChar", "buBlip", "buNone")
_OFF = ("0", "false")


@dataclass
class _Template:
    """What a slide takes from its layout and its master."""

    theme: dict[str, str] = field(default_factory=dict)
    background: str = WHITE
    shapes: list[Shape] = field(default_factory=list)
    placeholders: dict[str, Shape] = field(default_factory=dict)  # by index, and by type
    colours: dict[str, str] = field(default_factory=dict)  # of their text, by the same keys
    levels: dict[str, Element | None] = field(default_factory=dict)  # the formatting of their paragraphs, by index
    body_levels: Element | None = None  # the master's formatting for the body's paragraphs
    title_levels: Element | None = None
    other_levels: Element | None = None  # the presentation's formatting for all other paragraphs
    texts: dict[str, list[Element]] = field(default_factory=dict)  # each placeholder's `txBody`, then its master's


def read_pptx(package: Package, main: str) -> Extraction:
    presentation = package.xml(main)
    parts = [package.target(main, slide.get("r:id")) for slide in presentation.findall("sldIdLst/sldId")]
    size = presentation.find("sldSz")
    area = None if size is None else Frame(0, 0, points(size.get("cx", "inf")), points(size.get("cy", "inf")))
    templates: dict[str, _Template] = {}
    defaults = presentation.find("defaultTextStyle")
    slides = (_slide(package, part, f"slide {page}", templates, defaults) for page, part in enumerate(parts, 1))
    return read_deck(slides, area, package.unread)


def _slide(package: Package, part: str, place: str, templates: dict[str, _Template], defaults: Element | None) -> Slide:
    root = package.xml(part)
    template = _template_of(package, part, templates, defaults)
    theme = template.theme if root.find("clrMapOvr/overrideClrMapping") is None else {}
    drawings = Drawings(package, part, place, theme, None if defaults is None else defaults.find("lvl1pPr/defRPr"))
    animated = {target.get("spid") for target in root.iter("spTgt")}
    slide = Slide(list(_Shapes(drawings, template, animated).inside(root.find("cSld/spTree"))))
    slide.is_hidden = root.get("show") in _OFF
    slide.background = _background(root, drawings) or template.background
    slide.template = [] if root.get("showMasterSp") in _OFF else template.shapes
    for notes in package.related_xml(part, "notesSlide"):
        notes_drawings = Drawings(package, package.related(part, "notesSlide")[0], place)
        slide.notes += _Shapes(notes_drawings, _Template(), set()).inside(notes.find("cSld/spTree"))
    for comments in package.related_xml(part, "comments"):  # in the old form, or in threads
        slide.comments += [comment.text or "" for comment in comments.iter("text")] + drawings.lines(comments)
    return slide


def _template_of(package: Package, part: str, templates: dict[str, _Template], defaults: Element | None) -> _Template:
    layout = next(iter(package.related(part, "slideLayout")), "")
    if layout not in templates:
        template = templates[layout] = _Template(other_levels=defaults)
        roots = {
            each: package.xml(each) for each in [*package.related(layout, "slideMaster"), layout] if each in package
        }
        for each, root in roots.items():  # a layout may swap light and dark, which also changes its master's colours
            _add_to_theme(template, package, each, root)
        for each, root in roots.items():
            _add_to_template(template, package, each, root)
    return templates[layout]


def _add_to_theme(template: _Template, package: Package, part: str, root: Element) -> None:
    if root.find("clrMap") is not None:  # only a master has one
        template.theme = theme_colours(package, part)
    for mapping in [*root.findall("clrMap"), *root.findall("clrMapOvr/overrideClrMapping")]:
        template.theme |= {name: template.theme.get(colour, UNKNOWN) for name, colour in mapping.items()}


def _add_to_template(template: _Template, package: Package, part: str, root: Element) -> None:
    drawings = Drawings(package, part, theme=template.theme)
    template.background = _background(root, drawings) or template.background
    if root.get("showMasterSp") in _OFF:
        template.shapes.clear()
    for kind, style in (("title", "titleStyle"), ("body", "bodyStyle")):
        template.colours[kind] = _colour_of_levels(root.find(f"txStyles/{style}"), drawings, template.colours.get(kind))
    of_master = dict(template.colours)
    texts_of_master = dict(template.texts)
    reader = _Shapes(drawings, template, set(), is_template=True)
    if root.find("txStyles") is not None:  # only a master has them
        template.body_levels = root.find("txStyles/bodyStyle")
        template.title_levels = root.find("txStyles/titleStyle")
    for number_or_date in root.iterfind("cSld//fld/t"):  # it holds only a sample
        number_or_date.text = ""
    for element in root.iterfind("cSld/spTree/*"):
        placeholder = element.find("*/nvPr/ph")
        for shape in reader.inside([element]):
            if placeholder is None:
                template.shapes.append(shape)
            else:
                keys = _keys(placeholder)
                template.placeholders |= dict.fromkeys(keys, shape)
                inherited = drawings.colour(element.find("style/fontRef")) or of_master.get(keys[-1])
                colour = _colour_of_levels(element.find("txBody/lstStyle"), drawings, inherited)
                template.colours |= dict.fromkeys(keys, colour)
                template.levels[keys[0]] = element.find("txBody/lstStyle")
                texts = element.findall("txBody") + texts_of_master.get(keys[-1], texts_of_master.get("body", []))
                template.texts |= dict.fromkeys(keys, texts)


def _colour_of_levels(levels: Element | None, drawings: Drawings, inherited: str | None) -> str:
    """Return the text colour of a list of paragraph levels, if all that set one agree."""
    defaults = [] if levels is None else levels.findall("*/defRPr")
    colours = {drawings.fill(each) for each in defaults} - {None}
    if len(colours) > 1:
        return UNKNOWN
    return next(iter(colours), inherited) or NO_COLOUR


def _keys(placeholder: Element) -> list[str]:
    kind = placeholder.get("type", "body").replace("ctrTitle", "title")
    return [f"{kind} {placeholder.get('idx', '0')}", kind]


def _background(root: Element, drawings: Drawings) -> str | None:
    reference = root.find("cSld/bg/bgRef")
    if reference is not None:  # the theme's first background is the plain one
        return drawings.colour(reference) if reference.get("idx") == "1001" else UNKNOWN
    return drawings.fill(root.find("cSld/bg/bgPr"))


@dataclass
class _Shapes:
    """Translates the shapes of one slide, layout or master."""

    drawings: Drawings
    template: _Template
    animated: set[str | None]  # shape ids
    is_template: bool = False

    def inside(self, group: Element | list[Element] | None) -> Iterator[Shape]:
        for element in [] if group is None else group:
            if element.tag == "AlternateContent":
                yield from self.inside(chosen(element))
            elif element.tag in _SHAPES:
                yield self._shape(element)

    def _shape(self, element: Element) -> Shape:
        placeholder = element.find("*/nvPr/ph")
        transform = element.find("xfrm" if element.tag == "graphicFrame" else "*/xfrm")
        shape = Shape(_frame(transform, "off", "ext"), is_hidden=is_hidden_shape(element))
        shape.is_animated = any(each.get("id") in self.animated for each in element.iterfind("*/cNvPr"))
        inherited = Shape()
        if placeholder is not None:
            shape.role = _ROLES.get(placeholder.get("type", ""), "body")
            known = (self.template.placeholders.get(key) for key in _keys(placeholder))
            inherited = next(filter(None, known), inherited)
            shape.frame = shape.frame or inherited.frame
        if element.tag == "grpSp":
            shape.members = list(self.inside(element))
            _place_members(shape.members, _frame(transform, "chOff", "chExt"), shape.frame)
        elif element.tag == "sp":
            shows_background = is_true(element.get("useBgFill"))
            shape.fill = UNKNOWN if shows_background else self.drawings.shape_fill(element, inherited.fill)
            has_own_fill = any(fill.tag in ("solidFill", "gradFill") for fill in element.iterfind("spPr/*"))
            shape.is_solid = shows_background or (has_own_fill and element.find("spPr//alpha") is None)
            has_bullets = placeholder is not None and placeholder.get("type", "obj") in ("body", "obj")
            colour = self._text_colour(element) if shape.fill or element.find(".//highlight") is not None else NO_COLOUR
            is_prompt = self.is_template and placeholder is not None
            texts = self._texts(element)
            levels = [text.find("lstStyle") for text in texts] + [self._usual_levels(shape.role)]
            shape.box = text_box([settings for text in texts for settings in text.findall("bodyPr")])
            shape.lines = [] if is_prompt else list(self._lines(element, has_bullets, colour, levels))
        elif element.find("graphic/graphicData/tbl") is not None and not self.is_template:
            shape.fill = UNKNOWN
            shape.table = self._table(next(element.iter("tbl")))
        elif element.tag != "cxnSp":
            shape.fill = UNKNOWN
            shape.blocks = [] if self.is_template else list(self.drawings.content(element))
        if element.tag == "pic":
            shape.picture_fill = partial(self.drawings.picture_fill, element)
        outlines = {each.get("prst", each.tag) for each in element.iterfind("spPr/*") if each.tag.endswith("Geom")}
        shape.is_rectangle = not outlines.isdisjoint(_RECTANGLES)
        shape.is_oval = "ellipse" in outlines
        for line in element.iterfind("spPr/ln"):
            shape.line_width = points(line.get("w", "0")) if line.find("noFill") is None else 0
        if outlines and not shape.is_rectangle:  # its text keeps away from the edges in a way of its own
            shape.box = None
        if transform is not None:
            _turn(shape, transform)
        return shape

    def _texts(self, shape: Element) -> list[Element]:
        """Return the shape's `txBody`, then those that it inherits from."""
        keys = [key for placeholder in shape.iterfind("*/nvPr/ph") for key in _keys(placeholder)]
        inherited = next(filter(None, map(self.template.texts.get, keys)), [])
        return shape.findall("txBody") + inherited

    def _usual_levels(self, role: Role) -> Element | None:
        of_master = {"title": self.template.title_levels, "body": self.template.body_levels}
        return of_master.get(role, self.template.other_levels)

    def _table(self, table: Element) -> Table | None:
        """Return a table with the places of its cells, or None if it has no text."""
        rows = table.findall("tr")
        paragraphs: dict[Line, Element] = {}
        cells = []
        for top, row in enumerate(rows):
            for left, cell in enumerate(row.findall("tc")):
                if is_true(cell.get("hMerge")) or is_true(cell.get("vMerge")):
                    continue
                lines = []
                for paragraph in cell.iterfind("txBody/p"):
                    runs = self.drawings.runs(paragraph)
                    lines.append(Line(runs, spacing=spacing(paragraph, runs, [self.template.other_levels])))
                    paragraphs[lines[-1]] = paragraph
                bottom, right = top + int(cell.get("rowSpan", 1)), left + int(cell.get("gridSpan", 1))
                cells.append(Cell(range(top, bottom), range(left, right), lines, cell_box(cell)))

        def blocks_without(unseen: Collection[Line]) -> list[Block]:
            for line in unseen:
                paragraphs[line].clear()
            return list(self.drawings.content(table))

        widths = [points(column.get("w", "0")) for column in table.iterfind("tblGrid/gridCol")]
        heights = [points(row.get("h", "0")) for row in rows]
        has_text = any(line.raw_text().strip() for line in paragraphs)
        return Table(widths, heights, cells, blocks_without) if has_text else None

    def _text_colour(self, shape: Element) -> str:
        """Return the colour of a shape's text where its runs set none."""
        placeholder = shape.find("*/nvPr/ph")
        if placeholder is None:
            return self.drawings.text_colour(shape)
        if not self.drawings.theme:  # the slide maps the colours in a way of its own
            return NO_COLOUR
        inherited = self.template.colours.get(_keys(placeholder)[0], NO_COLOUR)
        return self.drawings.colour(shape.find("style/fontRef")) or inherited

    def _lines(self, shape: Element, has_bullets: bool, colour: str, levels: list[Element | None]) -> Iterator[Line]:
        counter = ListCounter()
        for paragraph in shape.iterfind("txBody/p"):
            style = next(paragraph.iter("pPr"), Element("pPr"))
            level = int(style.get("lvl", 0))
            runs = self.drawings.runs(paragraph, shape.find(f"txBody/lstStyle/lvl{level + 1}pPr/defRPr"), colour)
            room = spacing(paragraph, runs, levels, shape.find("txBody/bodyPr/normAutofit"))
            if not any(run.text.strip() for run in runs):
                yield Line(runs, spacing=room)
                continue
            bullet = self._bullet(shape, style, level, has_bullets)
            if bullet is None or bullet.tag != "buAutoNum":
                counter.next_label(level, "", 1)
                has_bullet = has_bullets if bullet is None else bullet.tag != "buNone"
                yield Line(runs, "-" if has_bullet else "", level, room)
            else:
                scheme = _scheme(bullet.get("type", ""))
                yield Line(runs, counter.next_label(level, scheme, int(bullet.get("startAt", 1))), level, room)

    def _bullet(self, shape: Element, own: Element, level: int, is_body: bool) -> Element | None:
        """Return the element that gives a paragraph a bullet, a number or neither. It may be inherited."""
        lists = [shape.find("txBody/lstStyle")]
        lists += [self.template.levels.get(_keys(placeholder)[0]) for placeholder in shape.iterfind("*/nvPr/ph")]
        lists += [self.template.body_levels] if is_body else []
        inherited = [each.find(f"lvl{level + 1}pPr") for each in lists if each is not None]
        for style in [own, *inherited]:
            for setting in [] if style is None else style:
                if setting.tag in _BULLETS:
                    return setting
        return None


def _scheme(name: str) -> str:
    """Return how a numbering scheme labels its first item: "alphaLcParenR" gives "a)"."""
    pattern = next((pattern for ending, pattern in _LABELS.items() if name.endswith(ending)), "{}.")
    return pattern.format(_NUMERALS.get(name[:7], "1"))


def _frame(transform: Element | None, corner_tag: str, size_tag: str) -> Frame | None:
    if transform is None:
        return None
    corner, size = transform.find(corner_tag), transform.find(size_tag)
    if corner is None or size is None:
        return None
    return Frame(*(points(text or "0") for text in (corner.get("x"), corner.get("y"), size.get("cx"), size.get("cy"))))


def _turn(shape: Shape, transform: Element) -> None:
    """Apply a shape's rotation, in place."""
    degrees = int(transform.get("rot", 0)) / 60_000
    if shape.frame and degrees:
        shape.frame = shape.frame.turned(degrees)
    if degrees % 90:
        shape.is_rectangle = shape.is_oval = False
    is_mirrored_group = bool(shape.members) and is_true(transform.get("flipH"))
    if degrees or is_true(transform.get("flipV")) or is_mirrored_group:
        shape.forget_text_places()


def _place_members(members: list[Shape], source: Frame | None, target: Frame | None) -> None:
    """Convert the frames of a group's members, in place, from its own coordinates, `source`, to its frame, `target`."""
    for member in members:
        if member.frame and source and target and source.width and source.height:
            member.frame = member.frame.moved(source, target)
        _place_members(member.members, source, target)
