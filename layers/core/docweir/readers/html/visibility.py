"""Remove from a page what a person cannot see. What opens at a click stays, such as a tab or an accordion."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.markdown import css
from docweir.markdown.css import Ink
from docweir.model import hidden
from docweir.readers.html.overflow.cut_off import cut_off_texts
from docweir.readers.html.overflow.frames import Frames
from docweir.readers.html.overflow.off_page import is_off_the_page
from docweir.readers.html.styles import Styles
from docweir.readers.limits import check_nesting

NEVER_SHOWN = {"script", "style", "template", "head", "title", "datalist", "rt", "rp", "annotation", "annotation-xml"}
NEVER_SHOWN |= {"noembed", "mphantom", "desc", "metadata", "defs"}

# The classes with which common frameworks hide an element. They count if the page links to a style sheet.
_HIDING_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "ng-hide", "w3-hide", "uk-hidden", "invisible"}
_SHOWN_ON_SOME_SCREENS = re.compile(r"\bd-(?:sm|md|lg|x+l)-|\b(?:sm|md|lg|2?xl):")
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [popovertarget], [onclick], a[href^='#']"
_CONTROL_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "popovertarget", "onclick")
_OPENER = re.compile(r"accordion|collaps|toggle|expand|disclosure|faq|question|spoiler|\btabs?\b", re.IGNORECASE)
_PANEL = re.compile(r"accordion|collaps|expand-content|tab-?(?:pane|content)|carousel", re.IGNORECASE)
_DRAWN = ("img", "input", "select")  # they show text that is no child of theirs
_MAY_CLIP = {"overflow", "overflow-x", "overflow-y", "contain"}
_CAN_HIDE = "[hidden], [display], [visibility], dialog, [popover], link[rel~=stylesheet]"
_LINK_BLUE = (0, 0, 0.93)
_YELLOW = (1, 1, 0)


def remove_hidden(tree: LexborHTMLParser, styles: Styles) -> None:
    can_hide = not styles.is_empty or tree.css_first(_CAN_HIDE)
    if can_hide and hidden.current_choice() == "omit" and tree.root:
        _Pruner(tree, styles).prune(tree.root)


class _Pruner:
    def __init__(self, tree: LexborHTMLParser, styles: Styles) -> None:
        self._styles = styles
        self._has_linked_sheet = tree.css_first("link[rel~=stylesheet]") is not None
        self._frames = Frames(tree, styles)
        self._controlled = _controlled_ids(tree)
        self._headings = 0  # how many have been passed, to tell the place without quoting the page

    def prune(self, root: LexborNode) -> None:
        # A sheet that we cannot fetch may set any colour.
        self._visit(root, Ink(None, None) if self._has_linked_sheet else Ink(), depth=-1)

    def _visit(self, node: LexborNode, ink: Ink, depth: int) -> None:
        check_nesting(depth)
        tag, style = node.tag, self._styles.of(node)
        if tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
            self._headings += 1
        elif tag == "a" and "href" in node.attrs and style.get("color") not in ("inherit", "currentcolor"):
            ink = ink._replace(colour=_LINK_BLUE)
        elif tag == "mark":
            ink = ink._replace(colour=css.BLACK, background=_YELLOW)
        elif tag in ("button", "select", "textarea", "svg") or (self._has_linked_sheet and "class" in node.attrs):
            ink = ink._replace(colour=None, background=None)
        if tag == "button" or (tag == "font" and "size" in node.attrs):
            ink = ink._replace(points=css.USUAL_POINTS)
        if style:
            inner = ink.styled(style)
            opens = inner.is_invisible and not ink.is_invisible and self._opens(node)
            ink = inner._replace(is_invisible=False) if opens else inner
        if self._styles.has_backdrop(node):
            ink = ink._replace(background=None)

        if tag == "table":
            self._remove_collapsed_columns(node)
        if style and not _MAY_CLIP.isdisjoint(style):
            self._remove_overflow(node)
        can_be_seen = ink.can_be_seen
        for child in list(node.iter(include_text=not can_be_seen)):
            if child.tag == "-text":
                if (child.text_content or "").strip():
                    self._remove(child, "invisible text")
            elif not child.is_element_node or child.tag in NEVER_SHOWN:
                pass
            elif (self._is_hidden(child) and not self._opens(child)) or (ink.is_invisible and child.tag in _DRAWN):
                self._remove(child, "hidden element")
            elif not self._has_linked_sheet and self._styles.is_blacked_out(child):  # that sheet may lift the text
                self._remove(child, "text under a box")
            else:
                self._visit(child, ink, depth + 1)

    def _remove_overflow(self, box: LexborNode) -> None:
        cut_off = cut_off_texts(box, self._frames)
        if not cut_off or self._opens(box):
            return
        for node, shown in cut_off:
            if shown:
                node.insert_before(shown)
            self._remove(node, "text that its box cuts off")

    def _remove_collapsed_columns(self, table: LexborNode) -> None:
        """Empty the cells of each column that a <col> or its group collapses."""
        collapsed = set()
        for index, column in enumerate(_columns(table)):
            owners = [column, column.parent or column]
            if any(self._styles.of(owner).get("visibility") == "collapse" for owner in owners):
                collapsed.add(index)
        for cell, places in _cell_columns(table) if collapsed else ():
            if collapsed.issuperset(places):
                for child in list(cell.iter(include_text=True)):
                    self._remove(child, "hidden columns")

    def _is_hidden(self, node: LexborNode) -> bool:
        attributes, style = node.attributes, self._styles.of(node)
        if not attributes and not style:
            return node.tag == "dialog"
        if node.tag == "body":  # a page that hides all of itself does so only until its script has run
            return False
        if css.hides_element(style, node.tag) or ("position" in style and is_off_the_page(node, self._frames)):
            return True
        # A style overrules the attribute, but most frameworks' sheets have a rule that brings it back.
        if attributes.get("hidden", "until-found") != "until-found":
            return "display" not in style or self._has_linked_sheet
        if ("popover" in attributes or node.tag == "dialog") and "open" not in attributes and "display" not in style:
            return True
        if node.tag == "svg" or "display" in attributes or "visibility" in attributes:
            return attributes.get("display") == "none" or attributes.get("visibility") == "hidden"
        classes = attributes.get("class") or ""
        if self._has_linked_sheet and not _HIDING_CLASSES.isdisjoint(classes.split()):
            return not _SHOWN_ON_SOME_SCREENS.search(classes)
        return False

    def _opens(self, node: LexborNode) -> bool:
        """Return whether a person can open this hidden element, for example with a click."""
        attributes = node.attributes
        if self._styles.is_revealed(node) or attributes.get("id") in self._controlled:
            return True
        if attributes.get("role") == "tabpanel" or _PANEL.search(attributes.get("class") or ""):
            return True
        before = node.prev
        while before and not before.is_element_node:
            before = before.prev
        if not before or self._is_hidden(before):
            return False
        control = before.css_first("[aria-expanded], button, [onclick], a[href^='#']") or before
        if "aria-controls" in control.attributes:  # it opens something else
            return False
        if "aria-expanded" in control.attributes:
            return True
        is_clickable = (
            control.tag in ("button", "a", "dt", "label", "h2", "h3", "h4") or "onclick" in control.attributes
        )
        return is_clickable and (_is_named_like_opener(before) or _is_named_like_opener(control))

    def _remove(self, node: LexborNode, kind: str) -> None:
        if node.is_element_node and (node.tag == "search" or node.attributes.get("role") == "search"):
            node.decompose()  # a manual's pages each hide their search box until a script has run. That is no secret
            return
        has_content = node.text().strip() if node.is_element_node else True
        if has_content or node.css_first("img[alt]:not([alt='']), input[value]:not([type=hidden])"):
            hidden.leave_out(kind, f"after heading {self._headings}" if self._headings else "before any heading")
        node.decompose()


def _columns(table: LexborNode) -> list[LexborNode]:
    """Return the <col> or the <colgroup> of each of a table's columns."""
    columns = []
    for group in _children(table, "colgroup"):
        for column in _children(group, "col") or [group]:
            columns += [column] * _span(column, "span")
    return columns


def _cell_columns(table: LexborNode) -> Iterator[tuple[LexborNode, range]]:
    """Yield each cell of a table with the columns that it lies in."""
    for section in _children(table, "thead", "tbody", "tfoot"):
        last_rows: dict[int, int] = {}  # by column, the last row that a cell reaches
        for row_number, row in enumerate(_children(section, "tr")):
            column = 0
            for cell in _children(row, "td", "th"):
                while last_rows.get(column, -1) >= row_number:
                    column += 1
                places = range(column, column + _span(cell, "colspan"))
                last_rows.update(dict.fromkeys(places, row_number + _span(cell, "rowspan") - 1))
                yield cell, places


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]


def _span(node: LexborNode, name: str) -> int:
    digits = re.fullmatch(r"[0-9]{1,3}", (node.attributes.get(name) or "").strip())
    return max(int(digits[0]), 1) if digits else 1


def _is_named_like_opener(node: LexborNode) -> bool:
    return any(_OPENER.search(node.attributes.get(name) or "") for name in ("class", "onclick"))


def _controlled_ids(tree: LexborHTMLParser) -> set[str]:
    """Return the ids of the elements that a button or a link opens."""
    ids: set[str] = set()
    for control in tree.css(_CONTROLS):
        attributes = control.attributes
        if "hidden" in attributes or css.hides_element(css.inline_style(attributes.get("style") or "")):
            continue
        targets = [attributes.get(name) or "" for name in _CONTROL_ATTRIBUTES if name != "onclick"]
        targets += re.findall(r"""['"]#?([\w-]+)['"]""", attributes.get("onclick") or "")
        if {"data-toggle", "data-bs-toggle", "aria-expanded"} & attributes.keys() or attributes.get("role") == "tab":
            targets.append(attributes.get("href") or "")
        ids.update(name.removeprefix("#") for name in " ".join(targets).split())
    return ids
