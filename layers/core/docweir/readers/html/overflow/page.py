"""Give each element's style with the browser's defaults, and say what else may change the page's layout."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.markdown import css
from docweir.markdown.css import Style
from docweir.markdown.shorthands import longhands
from docweir.readers.html.styles import Styles

_BROWSER_SHEET = """
html, body, div, section, article, aside, header, footer, main, nav, form, center, address, dt, figcaption, details,
summary, fieldset, legend, caption, p, dl, dd, ul, ol, li, blockquote, figure, pre, hr, h1, h2, h3, h4, h5, h6
{ display: block }
table { display: table; border-spacing: 2px } thead, tbody, tfoot { display: table-row-group }
tr { display: table-row } td, th { display: table-cell; padding: 1px }
img, button, input, select, textarea, svg, math, video, iframe, canvas, object { display: inline-block }
p, dl, ul, ol, pre { margin: 1em 0 } ul, ol { padding-left: 40px } dd { margin-left: 40px }
blockquote, figure { margin: 1em 40px } hr { margin: 0.5em 0; border: 1px solid }
h1 { font-size: 2em; margin: 0.67em 0 } h2 { font-size: 1.5em; margin: 0.83em 0 }
h3 { font-size: 1.17em; margin: 1em 0 } h4 { margin: 1.33em 0 }
h5 { font-size: 0.83em; margin: 1.67em 0 } h6 { font-size: 0.67em; margin: 2.33em 0 }
small, sub, sup { font-size: smaller } big { font-size: larger } sub, sup { line-height: 0 }
pre, code, kbd, samp, tt { font-family: monospace } pre { white-space: pre } nobr { white-space: nowrap }
"""
_FONT_SIZES = {"1": "10px", "2": "13px", "3": "16px", "4": "18px", "5": "24px", "6": "32px", "7": "48px"}
_FONT_SIZES |= {"-1": "13px", "+0": "16px", "+1": "18px", "+2": "24px", "+3": "32px", "+4": "48px"}
_SIZED_BY_ATTRIBUTES = ("img", "table", "td", "th", "video", "iframe", "canvas")
_PROPERTY_OF_ATTRIBUTE = {"dir": "direction", "face": "font-family", "cellspacing": "border-spacing"}


class Page:
    def __init__(self, tree: LexborHTMLParser, styles: Styles) -> None:
        self._styles = styles
        self.has_unknown_sheet = styles.has_linked_sheet or styles.has_imported_sheet
        self.has_script = styles.has_script
        self._is_in_quirks_mode = not _has_modern_doctype(tree)
        self._defaults: dict[str, dict[str, str]] = {}
        for rule in css.rules(_BROWSER_SHEET):
            self._defaults.setdefault(rule.selector, {}).update(rule.style)

    def style(self, node: LexborNode) -> Style:
        return {**self._default(node), **_of_attributes(node), **self._styles.at_any_time(node)}

    def _default(self, node: LexborNode) -> Style:
        style = dict(self._defaults.get(node.tag or "", {}))
        if self.has_unknown_sheet:  # most sheets reset the browser's margins and sizes
            if node.tag in ("li", "dt", "dd"):  # and many set a list in one line
                return {}
            return {name: style[name] for name in ("display", "line-height", "white-space") if name in style}
        parent = node.parent.tag if node.parent else ""
        is_inner_list = node.tag in ("ul", "ol", "dl") and parent in ("li", "ul", "ol", "dd")
        if is_inner_list or (self._is_in_quirks_mode and parent in ("td", "th")):
            style |= {"margin-top": "0", "margin-bottom": "0"}
        if node.tag == "h1" and parent in ("section", "article", "aside", "nav"):  # smaller in some browsers
            style["font-size"] = "1.17em"
        if node.tag == "table" and self._is_in_quirks_mode:  # there a table inherits no lettering
            style |= {"font-size": "medium", "line-height": "normal", "white-space": "normal"}
        return style


def _of_attributes(node: LexborNode) -> Style:
    attributes = {name: (value or "").strip().lower() for name, value in node.attributes.items()}
    style = {_PROPERTY_OF_ATTRIBUTE[name]: attributes[name] for name in _PROPERTY_OF_ATTRIBUTE.keys() & attributes}
    if node.tag in _SIZED_BY_ATTRIBUTES:
        style |= {name: attributes[name] for name in ("width", "height") if name in attributes}
    if node.tag in ("img", "table") and attributes.get("align") in ("left", "right"):
        style["float"] = attributes["align"]
    if node.tag in ("td", "th"):
        style |= longhands("padding", _cell_padding(node).split())
    if node.tag == "font" and "size" in attributes:
        style["font-size"] = _FONT_SIZES.get(attributes["size"], "10px")
    if "nowrap" in attributes:
        style["white-space"] = "nowrap"
    if "hidden" in attributes or "popover" in attributes or node.tag == "dialog":
        style["display"] = "none"
    return style


def _cell_padding(node: LexborNode) -> str:
    while node.tag != "table" and node.parent:
        node = node.parent
    return node.attributes.get("cellpadding") or "" if node.tag == "table" else ""


def _has_modern_doctype(tree: LexborHTMLParser) -> bool:
    node = tree.root
    while node and node.tag != "-doctype":
        node = node.prev
    return node is not None
