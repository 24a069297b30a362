"""Share out the width of an element whose children stand side by side: a flex box, a grid or a table.

If the plan of the page cannot be followed, every child starts in the corner and gets the whole width.
"""

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from docweir.readers.html.overflow.boxes import box_of
from docweir.readers.html.overflow.items import Item
from docweir.readers.html.overflow.lettering import FAR, PIXEL

SIDE_BY_SIDE = ("flex", "inline-flex", "grid", "inline-grid", "table", "inline-table", "table-row", "-webkit-box")

_FROM_THE_START = {"normal", "start", "flex-start", "stretch", "left", "space-between", "baseline", "auto"}
_PLACES_ITSELF = re.compile(r"order$|grid-(?:area|column|row)")
_PLACES_ITS_CHILDREN = re.compile(r"grid$|grid-template(?:-rows|-areas)?$|grid-auto-|place-")
_REPEAT = re.compile(r"repeat\(\s*(\d{1,2})\s*,([^()]*|\s*minmax\([^()]*\)\s*)\)")
_FRACTION = re.compile(r"(minmax\(0(?:px)?,)?([\d.]+)fr\)?")
_FACTOR = re.compile(r"\d{0,4}\.?\d{1,9}")
_MOST_ROUNDS = 8
_SLACK = 1.03  # other fonts share the width out a little differently


class Cell(NamedTuple):
    item: Item
    left: float
    width: float | None  # with its margins. None leaves it to the item's own style
    takes_room: bool = True  # the next row starts below it


class Plan(NamedTuple):
    rows: list[list[Cell]]
    gap: float = 0  # between rows
    starts_at_left: bool = True  # False if content that is too wide may stick out on the left
    starts_at_top: bool = True


class _Track(NamedTuple):
    """The width that a column asks for, and its weights when room is left over or is lacking."""

    base: float
    least: float
    grow: float = 0
    shrink: float = 0
    most: float = inf


def arrange(parent: Item, width: float) -> Plan:
    style, items, display = parent.style, parent.parts, parent.display.removeprefix("inline-")
    if display == "table" and not parent.has_unknown_rules:
        return _table(parent, width)
    flow = set(" ".join(style.get(name, "") for name in ("flex-direction", "flex-wrap", "flex-flow")).split())
    is_limited = parent.has_limited_height
    if display not in ("flex", "grid") or _has_unknown_arrangement(parent, flow):
        starts_at_top = not is_limited or parent.display not in SIDE_BY_SIDE
        return Plan([_in_the_corner(items)], starts_at_left=False, starts_at_top=starts_at_top)

    gap, gap_across = (parent.lettering.length(style.get(name, "")) or 0 for name in ("row-gap", "column-gap"))
    if display == "grid":
        rows = _grid(parent, width, gap_across)
    elif "column" in flow:  # in a limited height, the items may shrink
        rows = [[Cell(item, 0, None, takes_room=not (is_limited and _may_shrink(item)))] for item in items]
    else:
        rows = _flex_rows(items, width, gap_across, "wrap" in flow)
    aligned = [style.get(name, "normal") for name in ("align-items", "align-content")]
    aligned += [item.style.get("align-self", "auto") for item in items]
    justified = [style.get("justify-content", "normal"), style.get("justify-items", "normal")]
    across, down = (aligned, justified) if "column" in flow else (justified, aligned)
    starts_at_left = _FROM_THE_START.issuperset(across) and "row-reverse" not in flow
    return Plan(rows, gap, starts_at_left, not is_limited or _FROM_THE_START.issuperset(down))


def _has_unknown_arrangement(parent: Item, flow: set[str]) -> bool:
    if not flow <= {"row", "row-reverse", "column", "wrap", "nowrap"} or flow >= {"column", "wrap"}:
        return True
    if parent.has_unknown_rules or any(map(_PLACES_ITS_CHILDREN.match, parent.style)):
        return True
    return any(item.has_unknown_rules or any(map(_PLACES_ITSELF.match, item.style)) for item in parent.parts)


def _in_the_corner(items: list[Item]) -> list[Cell]:
    return [Cell(item, 0, None, takes_room=False) for item in items]


def _may_shrink(item: Item) -> bool:
    return bool(item.overflows) or not {"height", "min-height", "flex-basis"}.isdisjoint(item.style)


def _flex_rows(items: list[Item], width: float, gap: float, wraps: bool) -> list[list[Cell]]:
    rows: list[tuple[list[Item], list[_Track]]] = []
    used = 0.0
    for item in items:
        track = _flex_track(item, width)
        asked = 0 if track.base == inf else max(min(track.base, track.most), track.least)
        if not rows or (wraps and used + asked > width + PIXEL):
            rows.append(([], []))
            used = 0
        rows[-1][0].append(item)
        rows[-1][1].append(track)
        used += asked + gap
    planned = []
    for row, tracks in rows:
        # On a narrower screen a row has fewer items, and so each may grow wider.
        may_widen = wraps and any(track.grow for track in tracks)
        planned.append(_cells(row, None if may_widen else _track_widths(tracks, width, gap), width, gap))
    return planned


def _flex_track(item: Item, width: float) -> _Track:
    style, box = item.style, item.box(width)
    size = box.width
    if style.get("flex-basis", "auto") != "auto":
        size = box_of({**style, "width": style["flex-basis"]}, item.lettering, width).width
    base = item.content_widths.most if size.stated is None else size.stated
    least = box.width.least
    if "min-width" not in style and not item.overflows:
        least = min(item.content_widths.least, box.width.limited(inf))
    if not size.is_known or " or " in style.get("flex-grow", "") + style.get("flex-shrink", ""):
        return _Track(inf, 0)
    grow, shrink = _factor(style.get("flex-grow", "0")), _factor(style.get("flex-shrink", "1"))
    return _Track(base + box.edges_width, least + box.edges_width, grow, shrink * base, size.most + box.edges_width)


def _grid(parent: Item, width: float, gap: float) -> list[list[Cell]]:
    template = parent.style.get("grid-template-columns", "1fr")
    columns = _REPEAT.sub(lambda found: f" {found[2].strip()} " * int(found[1]), template).replace(", ", ",").split()
    items = parent.parts
    tracks = []
    for number, column in enumerate(columns):
        fraction, length = _FRACTION.fullmatch(column), parent.lettering.length(column, width)
        content = _content_track(items[number :: len(columns)])
        if fraction:
            tracks.append(_Track(0, 0 if fraction[1] else content.least, grow=_factor(fraction[2])))
        elif length is not None:
            tracks.append(_Track(length, length))
        elif column == "auto":
            tracks.append(content._replace(grow=0 if "fr" in template else 1))
    if not tracks or len(tracks) < len(columns):
        return [_in_the_corner(items)]
    widths = _track_widths(tracks, width, gap)
    return [
        _cells(items[start : start + len(tracks)], widths, width, gap) for start in range(0, len(items), len(tracks))
    ]


def _table(table: Item, width: float) -> Plan:
    sections = sorted(table.parts, key=lambda part: {"thead": 0, "tfoot": 2}.get(part.node.tag or "", 1))
    parts = [row for part in sections for row in (part.parts if part.display == "table-row-group" else [part])]
    rows = [row.parts for row in parts if row.display == "table-row" and not row.has_unknown_rules]
    others = [part for part in parts if part.display != "table-row" or part.has_unknown_rules]
    gap = 0 if "border-collapse" in table.style else table.lettering.length(table.style.get("border-spacing", "")) or 0

    widths = None
    spans = any({"colspan", "rowspan"} & cell.node.attributes.keys() for row in rows for cell in row if not cell.text)
    is_regular = len(set(map(len, rows))) == 1 and not spans and not table.node.css_first("col")
    if is_regular and "table-layout" not in table.style:
        widths = _track_widths([_table_track(column, width) for column in zip(*rows, strict=True)], width, gap)
    planned = [_in_the_corner(others)] if others else []
    for row in rows:
        cells = _cells(row, widths, max(width, table.content_widths.least), gap)
        # The left of a cell is not told, because a table may be narrower than its room.
        planned.append([cell._replace(left=0, takes_room="rowspan" not in cell.item.node.attrs) for cell in cells])
    return Plan(planned, gap)


def _table_track(cells: Sequence[Item], width: float) -> _Track:
    track = _content_track(cells)
    boxes = [cell.box(width) for cell in cells]
    asked = [box.width.stated + box.edges_width for box in boxes if box.width.stated]
    if not asked:
        return track._replace(grow=track.base)
    base = max(*asked, *(cell.content_widths.least for cell in cells))
    return _Track(base, base, grow=base / FAR)  # it grows only if all other columns have a width too


def _content_track(items: Sequence[Item]) -> _Track:
    least = max((item.outer_widths.least for item in items), default=0)
    most = max((item.outer_widths.most for item in items), default=0)
    return _Track(most, least, shrink=most - least)


def _track_widths(tracks: list[_Track], width: float, gap: float) -> list[float] | None:
    """Share the width out as a flex box does. Return None if the result is unknown."""
    if any(track.base == inf for track in tracks):
        return None
    for _ in range(_MOST_ROUNDS):
        spare = width - gap * (len(tracks) - 1) - sum(track.base for track in tracks)
        weights = [track.grow if spare > 0 else track.shrink for track in tracks]
        unit = spare / (sum(weights) or 1)
        shares = [track.base + unit * weight for track, weight in zip(tracks, weights, strict=True)]
        widths = [max(min(share, track.most), track.least) for track, share in zip(tracks, shares, strict=True)]
        if widths == shares:
            return widths
        # A track that has reached a limit stays there, and the others share again.
        results = zip(tracks, shares, widths, strict=True)
        tracks = [track if share == limit else _Track(limit, limit) for track, share, limit in results]
    return None


def _cells(items: list[Item], widths: list[float] | None, room: float, gap: float) -> list[Cell]:
    if widths is None:
        return [Cell(item, 0, max(room, item.outer_widths.least)) for item in items]
    cells = []
    left = 0.0
    for item, width in zip(items, widths, strict=False):
        cells.append(Cell(item, left, width * _SLACK))
        left += width + gap
    return cells


def _factor(text: str) -> float:
    return float(text) if _FACTOR.fullmatch(text) else 0
