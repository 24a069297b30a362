"""Read the place and the fill of a DOCX's shapes. Word 2007 saves a shape as VML, and later versions as DrawingML."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from docweir.markdown import colours, css
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, WHITE, from_rgb
from docweir.readers.office.drawings import Drawings
from docweir.readers.office.package import is_true
from docweir.readers.office.picture_fills import part_fill
from docweir.readers.office.word.content import Graphic

_UNITS_PER_POINT = 12_700
_VML_SHAPES = ("rect", "roundrect", "oval", "shape", "group", "image")
_VML_MAKES_ROOM = re.compile(
    "fit-shape-to-text|next-textbox|layout-flow|wrap-style:none|(?:height|width)-percent:[1-9]"
)
_FROM_THE_TEXT = ("text", "margin", "column")  # what a shape's left edge may be measured from


def graphic_of(drawing: Element, drawings: Drawings) -> Graphic:
    """Return the size, position, fill and text of the shape or picture in a `drawing`, `pict` or `object` element."""
    vml = next((child for child in drawing if child.tag in _VML_SHAPES), None)
    graphic = _from_drawing_ml(drawing, drawings) if vml is None else _from_vml(vml, drawings)
    graphic.text = "".join(text.text or "" for text in drawing.iter("t"))
    return graphic


def _from_drawing_ml(drawing: Element, drawings: Drawings) -> Graphic:
    graphic = Graphic()
    shape = drawing.find("*/graphic/graphicData/wsp")  # a picture or a group has none here
    if shape is not None:
        graphic.fill = drawings.shape_fill(shape)
        graphic.is_rectangle = any(each.get("prst") in ("rect", "roundRect") for each in shape.iterfind("*/prstGeom"))
        is_share_of_page = any(int(each.text or 0) for each in drawing.iter() if each.tag in ("pctWidth", "pctHeight"))
        graphic.cuts_off_text = _cuts_off_text(shape) and not is_share_of_page
    for extent in drawing.iterfind("*/extent"):
        graphic.width = int(extent.get("cx", 0)) / _UNITS_PER_POINT
        graphic.height = int(extent.get("cy", 0)) / _UNITS_PER_POINT
    anchor = drawing.find("anchor")
    if anchor is None or any(is_true(each.get("hidden")) for each in anchor.iterfind("docPr")):
        return graphic
    if is_true(anchor.get("behindDoc")):
        graphic.layer = "behind"
    elif anchor.find("wrapNone") is not None:
        graphic.layer = "front"
        graphic.picture_fill = drawings.picture_fill(anchor.find("graphic/graphicData/pic"))
    graphic.order = int(anchor.get("relativeHeight", 0))
    graphic.page_top = _offset(anchor.find("positionV"), ("page",))
    graphic.page_left = _offset(anchor.find("positionH"), ("page",))
    graphic.top = _offset(anchor.find("positionV"), ("paragraph",))
    graphic.left = _offset(anchor.find("positionH"), _FROM_THE_TEXT)
    return graphic


def _cuts_off_text(shape: Element) -> bool:
    layout = shape.find("bodyPr")
    is_linked = shape.find("txbx[@id]") is not None  # its text goes on in another box
    if layout is None or is_linked:
        return False
    is_upright = (
        layout.get("vert", "horz") == "horz" and layout.get("wrap") != "none" and layout.get("numCol", "1") == "1"
    )
    return is_upright and all(layout.find(fit) is None for fit in ("spAutoFit", "normAutofit"))


def _offset(position: Element | None, origins: tuple[str, ...]) -> float | None:
    """Return a position in points, or None if it is not measured from one of these origins."""
    if position is None or position.get("relativeFrom") not in origins:
        return None
    offset = position.findtext("posOffset")
    return int(offset) / _UNITS_PER_POINT if offset else None


def _from_vml(shape: Element, drawings: Drawings) -> Graphic:
    style = css.inline_style(shape.get("style", ""))
    graphic = Graphic(fill=_vml_fill(shape))
    graphic.is_rectangle = shape.tag in ("rect", "roundrect") or shape.find("textbox") is not None
    if style.get("visibility") == "hidden" or shape.find("textpath") is not None:  # that is a watermark or WordArt
        return graphic
    if style.get("z-index", "").startswith("-"):
        graphic.layer = "behind"
    elif style.get("position") == "absolute" and shape.find("wrap[@type]") is None:
        graphic.layer = "front"
        image = shape.find("imagedata")
        if image is not None and "chromakey" not in image.attrib:  # that makes one colour transparent
            graphic.picture_fill = part_fill(
                drawings.package, drawings.package.target(drawings.part, image.get("r:id"))
            )
    graphic.width = css.points(style.get("width", "")) or 0
    graphic.height = css.points(style.get("height", "")) or 0
    box = shape.find("textbox")
    if box is not None:
        settings = shape.get("style", "") + box.get("style", "")
        graphic.cuts_off_text = not _VML_MAKES_ROOM.search(settings)
    if style.get("mso-position-vertical-relative", "text") == "text":
        graphic.top = css.points(style.get("margin-top", "0"))
    if style.get("mso-position-horizontal-relative", "text") in _FROM_THE_TEXT:
        graphic.left = css.points(style.get("margin-left", "0"))
    if _is_from_the_page(style, "vertical"):
        graphic.page_top = css.points(style.get("margin-top", "0"))
    if _is_from_the_page(style, "horizontal"):
        graphic.page_left = css.points(style.get("margin-left", "0"))
    order = style.get("z-index", "")
    graphic.order = int(order) if order.removeprefix("-").isdecimal() else 0
    return graphic


def _is_from_the_page(style: Mapping[str, str], axis: str) -> bool:
    """Return whether a shape's margin is its distance from the page's edge. That of an aligned shape means nothing."""
    is_aligned = style.get(f"mso-position-{axis}", "absolute") != "absolute"
    is_by_share = "mso-left-percent" in style or "mso-top-percent" in style
    return style.get(f"mso-position-{axis}-relative") == "page" and not is_aligned and not is_by_share


def _vml_fill(shape: Element) -> str:
    if shape.tag in ("group", "image") or shape.find("imagedata") is not None:
        return UNKNOWN
    if shape.get("filled") in ("f", "false") or shape.find("fill[@on='f']") is not None:
        return NO_COLOUR
    if any(fill.get("type", "solid") != "solid" or "opacity" in fill.attrib for fill in shape.iterfind("fill")):
        return UNKNOWN
    name = shape.get("fillcolor", "").partition(" ")[0]  # as in "black [3213]"
    if not name:
        return WHITE
    colour = colours.solid_colour(name.lower())
    return from_rgb(*(round(channel * 255) for channel in colour)) if colour else UNKNOWN
