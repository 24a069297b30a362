"""Find the cells of a table's hidden columns."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from docweir.readers.html.styles import Styles


def collapsed_cells(table: LexborNode, styles: Styles) -> list[LexborNode]:
    """Return the cells of each column that a <col> or its group collapses."""
    collapsed = set()
    for index, column in enumerate(_columns(table)):
        owners = [column, column.parent or column]
        if any(styles.of(owner).get("visibility") == "collapse" for owner in owners):
            collapsed.add(index)
    if not collapsed:
        return []
    return [cell for cell, places in _cell_columns(table) if collapsed.issuperset(places)]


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
