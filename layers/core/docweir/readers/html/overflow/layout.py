"""Lay out the content of one box, to find where each word lies.

This is a small part of what a browser does. Where it is unsure, it puts a word too high and too far left, never the
other way. A word whose place it cannot tell at all gets no place.
"""

import re
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from docweir.readers.html.overflow import arrangement
from docweir.readers.html.overflow.boxes import Box
from docweir.readers.html.overflow.cursor import Cursor
from docweir.readers.html.overflow.items import Item
from docweir.readers.html.overflow.lettering import FAR, PIECE, SPACES

_BLOCKS = ("block", "list-item", "flow-root", "flex", "grid", "table", "-webkit-box")
_INLINE_BOXES = ("inline-block", "inline-flex", "inline-grid", "inline-table", "table-cell")
_COLUMNS = {"columns", "column-count", "column-width"}
_TRANSLATION = re.compile(r"translate(x|y|3d)?\(([^(),]+)(?:,([^(),]+))?(?:,[^(),]+)?\)")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_EVEN_COLUMNS = 0.9  # of an equal share of the text. A browser drops the margins where a column ends
_READABLE = 0.25  # of the font size. With less than this above the middle of its line, a word shows only as specks

Word = tuple[int, int | None]  # names a word in every layout of its box


@dataclass(slots=True)
class Place:
    """Where a word lies, in points from the corner of the box's content."""

    node: LexborNode
    piece: int | None  # its number among the matches of `PIECE` in a text node, or None for a whole element
    left: float
    top: float
    right: float = inf
    bottom: float = inf
    is_in_a_row: bool = False  # it lies in an element that has others beside it

    @property
    def word(self) -> Word:
        return self.node.mem_id, self.piece


class _Area(NamedTuple):
    """The content of an element, in which its children are placed."""

    left: float
    width: float
    height: float | None  # None if the content decides
    # The elements with `position: absolute`, which wait for the size of the positioned element around them.
    positioned: list[Item] | None


class Layout:
    def __init__(self, item: Item, width: float) -> None:
        item = replace(item)  # a copy, so that the items inside it do not outlast the layout
        self.places: list[Place] = []
        self.is_exact = width < FAR  # the size of all content is known, so nothing was put much too high
        self._first_line: float | None = None
        area = _Area(left=0, width=width, height=None, positioned=None)
        self.height = self._fill(item, item.box(None), area, Cursor(0, width), is_isolated=True)

    def _fill(self, item: Item, box: Box, area: _Area, cursor: Cursor, is_isolated: bool) -> float:
        """Add an element's content, and return its height. A box that `is_isolated` holds its margins and floats."""
        top = cursor.below_margins
        is_anchor = item.style.get("position", "static") != "static" or "transform" in item.style
        area = area._replace(height=box.height.fixed, positioned=[] if is_anchor else area.positioned)
        if item.is_drawn_by_browser:
            self.is_exact &= box.height.fixed is not None
            self.places.append(Place(item.node, None, area.left, top))
        elif item.display in arrangement.SIDE_BY_SIDE or (item.has_unknown_rules and _has_elements(item)):
            self._add_side_by_side(item, area, cursor)
        elif not _COLUMNS.isdisjoint(item.style):
            self._add_columns(item, area, cursor)
        else:
            cursor.used = min(item.lettering.length(item.lettering.indent, area.width) or 0, 0)
            self._add_children(item, area, cursor)
        cursor.end_line()

        bottom = max(cursor.below_margins, cursor.below_floats) if is_isolated else cursor.y
        natural = max(bottom - top, 0)
        height = box.height.limited(natural)
        if item.display.startswith("table"):  # a table grows to fit
            height = max(height, natural)
        elif not box.height.is_known:
            self.is_exact, height = False, 0
        for inner in area.positioned or () if is_anchor else ():
            self._add_positioned(inner, box, area._replace(height=height), top)
        if is_isolated or height != natural:
            cursor.move_to(top + height)
        return height

    def _add_children(self, parent: Item, area: _Area, cursor: Cursor) -> None:
        for item in parent.children:
            first = len(self.places)
            if item.text is not None:
                self._add_text(item, area, cursor)
            elif not item.can_be_placed:
                self.is_exact = False
            elif item.node.tag == "br":
                _break_line(item, cursor)
            elif not item.is_in_flow:
                _defer_positioned(item, area)
            elif item.has_unknown_rules and item.display != "inline":
                self.is_exact = False
                self._add_isolated(item, area._replace(left=0), 0)  # its class may put it in the corner
            elif item.style.get("float", "none") != "none":
                self._add_float(item, area, cursor)
            elif item.display in ("inline", "contents") and not item.is_drawn_by_browser:
                self._add_children(item, area._replace(positioned=None) if "position" in item.style else area, cursor)
                self._shift(item, first, None, None)
            elif item.display in _BLOCKS:
                self._add_block(item, area, cursor)
            elif item.display in _INLINE_BOXES:
                self._add_inline_box(item, area, cursor)
            else:
                self.is_exact = False

    def _add_text(self, item: Item, area: _Area, cursor: Cursor) -> None:
        text, lettering = item.text or "", item.lettering
        first, line, space = len(self.places), lettering.line, lettering.width(" ")
        blank = line / 2 - _READABLE * lettering.points  # the part of the line above its letters, and below them
        for number, piece in enumerate(PIECE.findall(text)):
            if piece == "\n" and lettering.keeps_line_ends:
                _break_line(item, cursor)
            elif piece[0] in SPACES:
                cursor.space = space if cursor.used else 0
            else:
                start, *rest = lettering.part_widths(piece)
                # A word stays whole if its start shows, so that no number is changed.
                left = area.left + cursor.add(start, line, area.width, lettering.wraps)
                top = self._top_of_letters(cursor.y, blank)
                # Browsers differ in where they break a long word. It takes fewest lines if it sticks out.
                for width in rest:
                    may_break = lettering.breaks_words or cursor.used > start
                    cursor.add(width, line, area.width, lettering.wraps and may_break)
                right = area.left + max(area.width, cursor.used)
                self.places.append(Place(item.node, number, left, top, right, cursor.y + cursor.line - blank))
        if lettering.direction != "ltr" or _RIGHT_TO_LEFT.search(text):
            self._move(first, None, 0)

    def _top_of_letters(self, y: float, blank: float) -> float:
        """Mail programs and Markdown viewers drop the margin above the first line, so any part of that line counts."""
        if self._first_line is None:
            self._first_line = y
        return y + min(blank, 0) if y == self._first_line else y + blank

    def _add_block(self, item: Item, area: _Area, cursor: Cursor, width: float | None = None) -> None:
        """Add an element below what came before. `width` is that of the content, for an isolated element."""
        box, first = item.box(area.width, area.height), len(self.places)
        is_isolated = (
            width is not None or item.display not in ("block", "list-item") or bool(item.overflows - {"visible"})
        )
        cursor.end_line()
        cursor.add_margin(box.margin.top)
        if item.style.get("clear") == "both" and cursor.below_floats > cursor.below_margins:
            cursor.move_to(cursor.below_floats)
        edge = cursor.below_margins
        top = edge + box.border.top + box.padding.top
        if is_isolated or top > edge:
            cursor.move_to(top)

        left = area.left + box.margin.left + box.border.left + box.padding.left
        inside = area._replace(left=left, width=box.width_in(area.width) if width is None else width)
        self.is_exact &= box.width.is_known and -FAR not in box.margin
        height = self._fill(item, box, inside, Cursor(top, inside.width) if is_isolated else cursor, is_isolated)
        below = box.padding.bottom + box.border.bottom
        if is_isolated:
            cursor.move_to(top + height + below)
        elif below:
            cursor.move_to(top + box.height.limited(cursor.below_margins - top) + below if height else top + below)
        cursor.add_margin(box.margin.bottom)

        if not item.overflows <= {"visible", "hidden", "clip"}:  # a person can scroll any word to its corner
            self._put_in_corner(first, area.left, edge)
        self._shift(item, first, inside.width + box.edges_width, box.height.fixed)

    def _add_isolated(self, item: Item, area: _Area, top: float, outer_width: float | None = None) -> float:
        """Add something that has its own lines and margins, such as a cell or a float. Return its lower edge."""
        cursor, first = Cursor(top, area.width), len(self.places)
        if item.text is not None:
            self._add_text(item, area._replace(width=outer_width or area.width), cursor)
            cursor.end_line()
        else:
            box = item.box(area.width)
            width = box.width_in(area.width) if outer_width is None else max(outer_width - box.edges_width, 0)
            self._add_block(item, area, cursor, width)
        for place in self.places[first:]:
            place.is_in_a_row = True
        return cursor.below_margins

    def _add_inline_box(self, item: Item, area: _Area, cursor: Cursor) -> None:
        self.is_exact = False
        wraps = item.lettering.wraps or item.display == "table-cell"
        left = area.left + cursor.add(_taken_width(item, area), 0, area.width, wraps)
        cursor.line = max(cursor.line, self._add_isolated(item, area._replace(left=left), cursor.y) - cursor.y)

    def _add_float(self, item: Item, area: _Area, cursor: Cursor) -> None:
        self.is_exact = False
        width = _taken_width(item, area)
        top = cursor.place_float(width)
        beside = max(cursor.width - cursor.room_at(top), 0) if item.style["float"] == "left" else -FAR
        cursor.add_float(width, self._add_isolated(item, area._replace(left=min(area.left + beside, FAR)), top))

    def _add_side_by_side(self, parent: Item, area: _Area, cursor: Cursor) -> None:
        self.is_exact = False
        for item in parent.children:
            if item.can_be_placed and not item.is_in_flow:
                _defer_positioned(item, area)
        cursor.move_to(cursor.below_margins)
        first = len(self.places)
        plan = arrangement.arrange(parent, area.width)
        for number, row in enumerate(plan.rows):
            top = cursor.y + (plan.gap if number else 0)
            for cell in row:
                bottom = self._add_isolated(cell.item, area._replace(left=area.left + cell.left), top, cell.width)
                if cell.takes_room:
                    cursor.y = max(cursor.y, bottom)
        self._move(first, 0 if plan.starts_at_left else None, 0 if plan.starts_at_top else None)

    def _add_columns(self, item: Item, area: _Area, cursor: Cursor) -> None:
        """Add text in columns. Where one ends is not known, so any word after the first column may come to the top."""
        stated = " ".join(item.style.get(name, "") for name in _COLUMNS).strip()
        count = int(stated) if re.fullmatch("[1-9]", stated) and not item.has_limited_height else 0
        first, top = len(self.places), cursor.below_margins
        column = Cursor(top, area.width / (count or 1))
        self._add_children(item, area._replace(width=column.width), column)
        cursor.move_to(top + _EVEN_COLUMNS * (column.y - top) / count if count else top)
        while first < len(self.places) and self.places[first].bottom < cursor.y:
            first += 1
        self._put_in_corner(first, area.left, top)

    def _add_positioned(self, item: Item, anchor: Box, content: _Area, top: float) -> None:
        """Add an element with `position: absolute`. Its offsets count from the outer edge of the anchor's padding."""
        padding, first = anchor.padding, len(self.places)
        width = content.width + padding.left + padding.right
        height = (content.height or 0) + padding.top + padding.bottom
        left, right = (item.lettering.length(item.style.get(side, ""), width) for side in ("left", "right"))
        room = width - min(left or 0, 0) - min(right or 0, 0)
        top -= padding.top
        taken = self._add_isolated(item, _Area(content.left - padding.left, room, height, None), top) - top
        down = item.lettering.length(item.style.get("top", ""), height)
        up = item.lettering.length(item.style.get("bottom", ""), height)
        is_sure = self.is_exact and anchor.height.fixed is not None
        if item.style.get("top", "auto") == "auto" and up is not None and is_sure:
            down = height - up - taken
            for place in self.places[first:]:  # with other line ends, any word may come to its top or its bottom
                place.top, place.bottom = min(place.top, top), max(place.bottom, top + taken)
        self._move(first, left, down)

    def _shift(self, item: Item, first: int, width: float | None, height: float | None) -> None:
        """Move the places from number `first` on, as `position: relative` and `transform` do."""
        style, length = item.style, item.lettering.length
        moves = []
        if style.get("position") == "relative":
            moves.append((_offset(item, "left", "right"), _offset(item, "top", "bottom")))
        found = _TRANSLATION.fullmatch(style.get("transform", ""))
        if found and width is not None:
            across, down = ("0", found[2]) if found[1] == "y" else (found[2], found[3] or "0")
            moves.append((length(across.strip(), width), length(down.strip(), height)))
        elif style.get("transform", "none") != "none":
            moves.append((None, None))
        is_pulled = "-" in style.get("margin-top", "") or any(move != (0, 0) for move in moves)
        may_move_on = style.get("position") == "sticky" or (item.page.has_script and is_pulled)
        if may_move_on or "translate" in style:
            moves = [(None, None)]
        for move in moves:
            self._move(first, *move)

    def _move(self, first: int, across: float | None, down: float | None) -> None:
        """Move the places from number `first` on. A distance of None is not known."""
        for place in self.places[first:] if (across, down) != (0, 0) else ():
            place.left, place.right = (-FAR, inf) if across is None else (place.left + across, place.right + across)
            place.top, place.bottom = (-FAR, inf) if down is None else (place.top + down, place.bottom + down)

    def _put_in_corner(self, first: int, left: float, top: float) -> None:
        """Put the places from number `first` on in one corner."""
        self.is_exact = False
        self.places[first:] = [Place(place.node, place.piece, left, top) for place in self.places[first:]]


def _has_elements(item: Item) -> bool:
    return any(child.text is None and child.node.tag != "br" for child in item.children)


def _break_line(item: Item, cursor: Cursor) -> None:
    cursor.move_to(cursor.below_margins)
    cursor.line = cursor.line or item.lettering.line
    cursor.end_line()


def _defer_positioned(item: Item, area: _Area) -> None:
    """Keep a positioned element for later. It gets no place if the box does not hold it, or a script may move it."""
    if area.positioned is not None and item.style["position"] == "absolute" and not item.page.has_script:
        area.positioned.append(item)


def _taken_width(item: Item, area: _Area) -> float:
    """Return the least width that a float or an inline box takes, with its margins."""
    box = item.box(area.width)
    natural = 0 if item.content_widths.most == inf else min(item.content_widths.most, area.width - box.edges_width)
    return max(box.width.limited(natural) + box.edges_width, 0) if box.width.is_known else 0


def _offset(item: Item, side: str, opposite: str) -> float | None:
    if item.style.get(side, "auto") != "auto":
        return item.lettering.length(item.style[side])
    back = item.lettering.length(item.style.get(opposite, "0").replace("auto", "0"))
    return None if back is None else -back
