"""Find the text that lies beyond the edge of a small box that cuts off its content.

The page is not laid out. Each letter and each line is given the least room that it can take, and margins get none.
So text that still starts beyond the edge cannot show in a browser.
"""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from docweir.markdown import css
from docweir.markdown.css import Style
from docweir.readers.html.styles import Styles

_TALLEST, _WIDEST = 300, 600  # points. A larger box is a page's frame, which a script often scrolls
_SCREEN_WIDTH = 1440  # points
_LETTER_WIDTH, _LINE_HEIGHT, _READABLE_PART = 0.3, 1.1, 0.3  # of the font size
_SMALL_POINTS = 6  # for a font whose size is not known
_BLOCKS = {"div", "p", "section", "article", "aside", "header", "footer", "main", "blockquote", "pre", "figure"}
_BLOCKS |= {"ul", "ol", "li", "dl", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr"}
_NOT_TEXT = {"script", "style", "template", "svg", "math", "select", "textarea", "rt", "rp", "noscript", "details"}
_SMALL_TAGS = {"small", "sub", "sup", "font", "h5", "h6", "code", "pre"}
_MOVING = {"transform", "translate", "scale", "zoom", "animation", "animation-name", "columns", "column-count"}
_MOVING |= {"column-width", "writing-mode", "top", "bottom", "left", "right", "inset"}
# These tell the reader that there is more, or let the reader see it.
_INVITING = {"-webkit-line-clamp", "line-clamp", "text-overflow", "resize", "transition"}
_NAMED_TO_OPEN = re.compile(r"more|expand|toggle|truncat|clamp|slide|swiper|scroll|ticker|marquee", re.IGNORECASE)
_SAYS_MORE = re.compile(r"\b(?:read|show|see|view) (?:more|all|full)\b", re.IGNORECASE)
_CONTROLS = "button, label, summary, [onclick], [aria-expanded], [role=button], a[href^='#'], a[href^='javascript:']"
_PIECE = re.compile(r"\n|[^\S\n]+|\S+")


class _Type(NamedTuple):
    """What text inherits that decides how much room it takes."""

    points: float = css.USUAL_POINTS
    line_height: str = ""
    white_space: str = ""
    rem: float = css.USUAL_POINTS

    def inside(self, node: LexborNode, style: Style) -> "_Type":
        size = self.length(style.get("font-size", ""))
        if size is None:
            is_unknown = "font" in style or "font-size" in style or node.tag in _SMALL_TAGS
            size = min(self.points, _SMALL_POINTS) if is_unknown else self.points
        white_space = style.get("white-space", "pre" if node.tag == "pre" else self.white_space)
        rem = size if node.tag == "html" else self.rem
        return _Type(size, style.get("line-height", self.line_height), white_space, rem)

    def length(self, text: str) -> float | None:
        return css.points(text[:-3] + "em", self.rem) if text.endswith("rem") else css.points(text, self.points)

    @property
    def wraps(self) -> bool:
        return self.white_space not in ("nowrap", "pre")

    @property
    def line(self) -> float:
        if self.line_height in ("", "normal"):
            return _LINE_HEIGHT * self.points
        return self.length(self.line_height + ("em" if self.line_height[-1].isdigit() else "")) or 0


def cut_off_texts(box: LexborNode, styles: Styles, font_points: float) -> list[tuple[LexborNode, str]]:
    """Return each node that the box cuts off, with the part of its text that may still show."""
    style = styles.of(box)
    height = css.clipped_size(style, "height", font_points) + _padding(style, font_points)
    width = css.clipped_size(style, "width", font_points) + _padding(style, font_points)
    if (height > _TALLEST and width > _WIDEST) or not _is_plain_box(box, style) or _invites(box, styles):
        return []
    if any(_may_move(styles.of(inner)) for inner in box.css("*") if inner.mem_id != box.mem_id):
        return []
    kind = _Type()
    for node in reversed(list(_with_ancestors(box))):
        kind = kind.inside(node, styles.of(node))
    layout = _Layout(styles, height if height <= _TALLEST else inf, width)
    layout.add_children(box, kind)
    return layout.cut_off


class _Layout:
    def __init__(self, styles: Styles, height: float, width: float) -> None:
        self.cut_off: list[tuple[LexborNode, str]] = []
        self._styles = styles
        self._height, self._width = height, width
        self._x = self._y = self._line = 0.0  # the place reached, and the height of the line so far
        self._unbroken = 0.0  # the width since the last place where the line may wrap

    def add_children(self, node: LexborNode, kind: _Type) -> None:
        for child in node.iter(include_text=True):
            if child.tag == "-text":
                self._add_text(child, kind)
            elif child.tag == "br":
                self._line = max(self._line, kind.line)
                self._end_line()
            elif child.tag == "img" and self._y >= self._height:
                self.cut_off.append((child, ""))
            elif child.is_element_node and child.tag not in _NOT_TEXT:
                self._add_element(child, kind.inside(child, self._styles.of(child)))

    def _add_element(self, node: LexborNode, kind: _Type) -> None:
        style = self._styles.of(node)
        display = style.get("display", "block" if node.tag in _BLOCKS else "inline")
        is_floating = style.get("float", "none") != "none"
        if display == "inline" and not is_floating:
            self.add_children(node, kind)
            return
        is_block = display in ("block", "list-item", "flex", "grid") and not is_floating
        if is_block:
            self._end_line()
        top = self._y
        if is_block and display not in ("flex", "grid") and node.tag != "tr" and "width" not in style:
            self.add_children(node, kind)
            self._end_line()
        elif top >= self._height:  # its parts may stand side by side, so it is cut off whole or not at all
            self.cut_off.append((node, ""))
        elif is_block and node.text().strip():
            self._y += min(kind.line, _SMALL_POINTS)
        for name in ("height", "max-height") if is_block else ():
            if name in style:
                size = 0 if "%" in style[name] else kind.length(style[name])
                if size is not None:
                    self._y = top + size if name == "height" else min(self._y, top + size)

    def _add_text(self, node: LexborNode, kind: _Type) -> None:
        text = node.text_content or ""
        shown = []
        for piece in _PIECE.findall(text):
            if piece == "\n" and kind.white_space.startswith("pre") and self._line:
                self._end_line()
            if kind.wraps:
                self._unbroken = 0
            if piece.isspace() or self._add_word(piece, kind):
                shown.append(piece)
        if "".join(shown) != text:
            self.cut_off.append((node, "".join(shown)))

    def _add_word(self, word: str, kind: _Type) -> bool:
        """Place a word, and return whether it may show."""
        width = sum(map(str.isalnum, word)) * _LETTER_WIDTH * kind.points
        if kind.wraps and self._x and self._x + width > (_SCREEN_WIDTH if self._width == inf else self._width):
            self._end_line()
        is_below = self._y > 0 and self._y + _READABLE_PART * min(kind.points, kind.line) > self._height
        is_beside = self._unbroken > self._width
        self._unbroken += width
        self._x += width
        self._line = max(self._line, kind.line)
        return not is_below and not is_beside

    def _end_line(self) -> None:
        self._y += self._line
        self._x = self._line = self._unbroken = 0


def _is_plain_box(box: LexborNode, style: Style) -> bool:
    """Return whether the element keeps its size and stacks its content from the top. A table grows to fit."""
    is_block = box.tag in _BLOCKS and box.tag not in ("table", "thead", "tbody", "tr")
    display = style.get("display", "block" if is_block else "inline")
    has_columns = any(name.startswith(("column", "writing-mode")) for name in style)
    return display in ("block", "inline-block", "list-item") and not has_columns and box.tag not in ("html", "body")


def _padding(style: Style, font_points: float) -> float:
    """Return the most room that padding adds, since a box cuts its content only at the outer edge of that."""
    lengths = " ".join(style.get(name, "") for name in ("padding", "padding-bottom", "padding-right")).split()
    sizes = (None if "%" in length else css.points(length, font_points) for length in lengths)
    return max((inf if size is None else size for size in sizes), default=0)


def _may_move(style: Style) -> bool:
    has_negative_margin = any("-" in value for name, value in style.items() if name.startswith("margin"))
    return has_negative_margin or not _MOVING.isdisjoint(style) or style.get("position") in ("absolute", "fixed")


def _invites(box: LexborNode, styles: Styles) -> bool:
    """Return whether the box, or something next to it, offers the reader the rest."""
    if not _INVITING.isdisjoint(styles.of(box)) or styles.may_grow(box):
        return True
    near = [box, *_neighbours(box)]
    if any(node.css_first(_CONTROLS) or _SAYS_MORE.search(node.text()) for node in near):
        return True
    return any(_NAMED_TO_OPEN.search(node.attributes.get("class") or "") for node in [*near, box.parent or box])


def _neighbours(box: LexborNode) -> Iterator[LexborNode]:
    for side in ("prev", "next"):
        node = getattr(box, side)
        while node and not node.is_element_node:
            node = getattr(node, side)
        if node:
            yield node


def _with_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node and node.is_element_node:
        yield node
        node = node.parent
