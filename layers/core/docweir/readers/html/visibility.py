"""Remove from a page what a person cannot see. What opens at a click stays, such as a tab or an accordion."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docweir.markdown import colours, css, hiding
from docweir.markdown.colours import BLACK, WHITE, Paint
from docweir.markdown.css import Style
from docweir.markdown.ink import Ink
from docweir.model import hidden
from docweir.readers.html import closed_boxes, controls, covers, svg
from docweir.readers.html.columns import collapsed_cells
from docweir.readers.html.off_page import is_off_the_page
from docweir.readers.html.overflow.cut_off import cut_off_texts
from docweir.readers.html.overflow.frames import Frames
from docweir.readers.html.styles import Styles
from docweir.readers.limits import check_nesting

NEVER_SHOWN = {"script", "style", "template", "head", "title", "datalist", "rt", "rp", "annotation", "annotation-xml"}
NEVER_SHOWN |= {"noembed", "mphantom", "desc", "metadata", "defs"}

# The classes with which common frameworks hide an element. They count if the page links to a style sheet.
_HIDING_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "ng-hide", "w3-hide", "uk-hidden", "invisible"}
_SHOWN_ON_SOME_SCREENS = re.compile(r"\bd-(?:sm|md|lg|x+l)-|\b(?:sm|md|lg|2?xl):")
_DRAWN = ("img", "input", "select")  # they show text that is no child of theirs
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_WITH_OWN_INK = {"a", "mark", "button", "select", "textarea", "svg", "font"}
_NOT_ALWAYS_DRAWN = {"noframes", "progress", "meter", *svg.SHOWN_ONLY_IF_USED}
# What can hide text without a style.
_CAN_HIDE = "[hidden], [display], [visibility], [popover], dialog, body[link], svg, noframes, progress, meter"
_LONGEST_GAUGE = 30  # characters. A short text in a <progress> or a <meter> says what its bar shows
_HALF_TURN = re.compile(r"rotate[xy]\(-?180deg\)")
_LINK_BLUE = Paint((0, 0, 0.93))
_YELLOW = (1, 1, 0)


def remove_hidden(tree: LexborHTMLParser, styles: Styles) -> None:
    can_hide = not styles.is_empty or styles.has_linked_sheet or tree.css_first(_CAN_HIDE)
    if can_hide and hidden.current_choice() == "omit" and tree.root:
        _Pruner(tree, styles).prune(tree.root)


class _Pruner:
    def __init__(self, tree: LexborHTMLParser, styles: Styles) -> None:
        self._styles = styles
        self._tree = tree
        self._has_linked_sheet = styles.has_linked_sheet
        self._frames = Frames(tree, styles)
        self._controlled = controls.controlled_ids(tree)
        self._has_drawings = tree.css_first("svg") is not None
        self._worth_a_visit = _worth_a_visit(tree, styles)
        link_colour = tree.body.attributes.get("link") if tree.body else None
        self._link_paint = colours.paint(link_colour.lower()) if link_colour else _LINK_BLUE
        self._headings = 0  # how many have been passed, to tell the place without quoting the page

    def prune(self, root: LexborNode) -> None:
        # A sheet that we cannot fetch may set any colour.
        ink = Ink(None, None) if self._has_linked_sheet else Ink()
        scheme = self._tree.css_first("meta[name=color-scheme]")
        if scheme:
            ink = ink.styled({"color-scheme": scheme.attributes.get("content") or ""})
        self._visit(root, self._styles.of(root), ink, depth=-1)

    def _visit(self, node: LexborNode, style: Style, ink: Ink, depth: int) -> None:
        """Remove what is hidden inside an element. `ink` is that of its parent."""
        check_nesting(depth)
        tag = node.tag
        if tag in _HEADINGS:
            self._headings += 1
        elif tag == "table":
            self._remove_collapsed_columns(node)
        ink = self._ink_inside(node, tag, style, ink)
        if style and not hiding.OVERFLOW.isdisjoint(style):
            self._remove_overflow(node)
        if "position" in style and not self._has_linked_sheet:  # that sheet may lift the text
            self._remove_all(covers.covered_children(node, self._styles), "text under a box")

        is_drawn = self._has_drawings and svg.holds_letters(node)
        can_be_seen = svg.letters_can_be_seen(node, ink, self._styles) if is_drawn else ink.can_be_seen
        # On another background, even a link with no style may be invisible.
        is_plain = can_be_seen and ink.background in (WHITE, None) and ink.opacity == 1
        for child in list(node.iter(include_text=not can_be_seen)):
            if not child.is_element_node:
                self._remove_all([child], "invisible text")
            elif not is_plain or child.mem_id in self._worth_a_visit:
                self._visit_or_remove(child, ink, depth + 1)

    def _visit_or_remove(self, node: LexborNode, ink: Ink, depth: int) -> None:
        tag = node.tag
        if tag in NEVER_SHOWN:
            return
        style = self._styles.of(node)
        if tag in _DRAWN and (ink.is_invisible or _has_invisible_value(node, style)):
            self._remove(node, "hidden element")
            return
        if self._is_hidden(node, style) and not self._opens(node):
            content = self._hidden_content(node, style)
            self._remove_all(content, "hidden element")
            if content and content[0].mem_id == node.mem_id:
                return
        self._visit(node, style, ink, depth)

    def _hidden_content(self, node: LexborNode, style: Style) -> list[LexborNode]:
        """Return a hidden element, or only some of its content if the rest still shows."""
        if not self._is_hidden(node, hiding.without(style, hiding.OVERFLOW)):
            return closed_boxes.content_that_stays_inside(node, self._styles)
        if not self._is_hidden(node, hiding.without(style, {"text-indent"})):
            return closed_boxes.content_that_stays_indented(node, self._styles)
        return [node]

    def _ink_inside(self, node: LexborNode, tag: str | None, style: Style, ink: Ink) -> Ink:
        if self._has_linked_sheet and (ink.paint or ink.background) and "class" in node.attrs:
            ink = ink.with_unknown_colours()
        if tag in _WITH_OWN_INK:
            ink = self._with_browser_defaults(node, style, ink)
        if style:
            lies_on_white = "position" in style and self._styles.is_all_white
            inner = ink.styled(hiding.without(style, {"position"}) if lies_on_white else style)
            if inner.is_invisible and not ink.is_invisible and self._opens(node):
                inner = inner._replace(is_invisible=False)
            if inner.opacity != ink.opacity and self._styles.at_any_time(node)["opacity"] != style["opacity"]:
                inner = inner._replace(opacity=ink.opacity)
            ink = inner
        return ink._replace(background=None) if self._styles.has_backdrop(node) else ink

    def _with_browser_defaults(self, node: LexborNode, style: Style, ink: Ink) -> Ink:
        tag = node.tag
        if tag == "a" and "href" in node.attrs and style.get("color") not in ("inherit", "currentcolor"):
            return ink._replace(paint=self._link_paint)
        if tag == "mark":
            return ink._replace(paint=Paint(BLACK), background=_YELLOW)
        if tag == "textarea" and ink.background == WHITE:
            return ink._replace(paint=Paint(BLACK))
        if tag in ("button", "select", "textarea") or (tag == "svg" and svg.has_shapes(node)):
            ink = ink._replace(paint=None, background=None)
        if tag == "button" or (tag == "font" and "size" in node.attrs):
            ink = ink._replace(points=css.USUAL_POINTS)
        return ink

    def _remove_overflow(self, box: LexborNode) -> None:
        cut_off = cut_off_texts(box, self._frames)
        if not cut_off or self._opens(box):
            return
        for node, shown in cut_off:
            if shown:
                node.insert_before(shown)
            self._remove(node, "text that its box cuts off")

    def _remove_collapsed_columns(self, table: LexborNode) -> None:
        for cell in collapsed_cells(table, self._styles):
            for child in list(cell.iter(include_text=True)):
                self._remove(child, "hidden columns")

    def _opens(self, node: LexborNode) -> bool:
        """Return whether a person can open this hidden element, for example with a click."""
        if self._styles.is_revealed(node) or node.id in self._controlled or controls.is_panel(node):
            return True
        before = node.prev
        while before and not before.is_element_node:
            before = before.prev
        if not before or self._is_hidden(before, self._styles.of(before)):
            return False
        return controls.opens_what_follows(before)

    def _is_hidden(self, node: LexborNode, style: Style) -> bool:
        attributes, tag = node.attributes, node.tag
        if tag in _NOT_ALWAYS_DRAWN and self._is_not_drawn(node):
            return True
        if tag == "body":  # a page that hides all of itself does so only until its script has run
            return False
        if style and hiding.can_hide(style) and self._is_hidden_by_style(node, style):
            return True
        # A style overrules the attribute, but most frameworks' sheets have a rule that brings it back.
        if attributes.get("hidden", "until-found") != "until-found":
            return "display" not in style or self._has_linked_sheet
        if ("popover" in attributes or tag == "dialog") and "open" not in attributes and "display" not in style:
            return True
        if tag == "svg" and svg.has_no_size(node, self._styles):
            return True
        if tag == "svg" or "display" in attributes or "visibility" in attributes:
            return attributes.get("display") == "none" or attributes.get("visibility") == "hidden"
        classes = attributes.get("class") if self._has_linked_sheet else None
        if classes and not _HIDING_CLASSES.isdisjoint(classes.split()):
            return not _SHOWN_ON_SOME_SCREENS.search(classes)
        return False

    def _is_hidden_by_style(self, node: LexborNode, style: Style) -> bool:
        parent = self._styles.of(node.parent) if node.parent else {}
        passes_indent_on = "text-indent" in style and any(child.css_first("div, p, li") for child in node.iter())
        if not passes_indent_on and not self._styles.may_have_unknown_rules(node):  # those may give it a box
            style = hiding.in_effect(style, node.tag, parent)
        if hiding.hides_element(style, node.tag):
            return True
        if not hiding.OVERFLOW.isdisjoint(style) and closed_boxes.has_no_height(node, style, parent):
            return not self._styles.changes_at_times(node)
        if style.get("backface-visibility") == "hidden" and _HALF_TURN.fullmatch(style.get("transform", "")):
            is_side_of_a_card = "transform-style" in parent or "perspective" in parent or "transition" in style
            return not (is_side_of_a_card or self._has_linked_sheet or self._styles.changes_at_times(node))
        if "z-index" in style and not self._has_linked_sheet and covers.is_behind_its_parent(node, self._styles):
            return True
        return "position" in style and is_off_the_page(node, self._frames)

    def _is_not_drawn(self, node: LexborNode) -> bool:
        """Return whether a browser shows none of an element's text, whatever its style."""
        if node.tag in ("progress", "meter"):
            return len(node.text().strip()) > _LONGEST_GAUGE
        if node.tag in svg.SHOWN_ONLY_IF_USED:
            return node.id not in self._used_ids
        return node.tag == "noframes"

    @cached_property
    def _used_ids(self) -> set[str]:
        return set(re.findall(r"#([\w.:-]+)", self._tree.html or ""))

    def _remove_all(self, nodes: list[LexborNode], kind: str) -> None:
        for node in nodes:
            has_words = node.is_text_node and (node.text_content or "").strip()
            if has_words or (node.is_element_node and node.tag not in ("script", "style")):
                self._remove(node, kind)

    def _remove(self, node: LexborNode, kind: str) -> None:
        if node.is_element_node and (node.tag == "search" or node.attributes.get("role") == "search"):
            node.decompose()  # a manual's pages each hide their search box until a script has run. That is no secret
            return
        has_content = node.text().strip() if node.is_element_node else True
        if has_content or node.css_first("img[alt]:not([alt='']), input[value]:not([type=hidden])"):
            hidden.leave_out(kind, f"after heading {self._headings}" if self._headings else "before any heading")
        node.decompose()


def _worth_a_visit(tree: LexborHTMLParser, styles: Styles) -> set[int]:
    """Return the elements that may hide text, the headings, and all around those. Most of a page needs no check."""
    selectors = [_CAN_HIDE, *_HEADINGS]
    if tree.body and "link" in tree.body.attrs:
        selectors.append("a")
    if styles.has_linked_sheet:
        selectors += [f".{name}" for name in _HIDING_CLASSES]
    nodes = [*styles.styled_elements, *tree.css(", ".join(selectors))]
    for drawing in tree.css("svg"):
        nodes += drawing.css("*")
    ids: set[int] = set()
    node: LexborNode | None
    for node in nodes:
        while node is not None and node.mem_id not in ids:
            ids.add(node.mem_id)
            node = node.parent
    return ids


def _has_invisible_value(node: LexborNode, style: Style) -> bool:
    if node.tag != "input" or node.attributes.get("type") in ("checkbox", "radio"):
        return False
    return not Ink(None, None).styled(style).can_be_seen  # a field inherits neither its colours nor its size
