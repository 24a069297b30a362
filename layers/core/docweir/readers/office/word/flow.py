"""Build tables from a flat run of paragraphs. DOC and RTF only mark where a cell or a row ends."""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from itertools import chain

from docweir.readers import limits
from docweir.readers.office.word.content import Cell, Node, Table, TableRow

_SAME_EDGE = 30  # twentieths of a point: Word's rows often miss each other's edges by a little


@dataclass
class RowFormat:
    edges: list[int] = field(default_factory=lambda: [0])  # the left edge of the row, then the right of each cell
    cells: list[Cell] = field(default_factory=list)  # without content
    is_header: bool = False
    height: float = 0  # in points, if the author fixed it


@dataclass
class _OpenTable:
    rows: list[tuple[list[list[Node]], RowFormat]] = field(default_factory=list)
    cells: list[list[Node]] = field(default_factory=list)  # of the row that is being read
    content: list[Node] = field(default_factory=list)  # of the cell that is being read


class Flow:
    """Collects one flow of text. A depth of 0 is outside any table, and 2 is a table inside a cell."""

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._tables: list[_OpenTable] = []

    def add(self, node: Node, depth: int) -> None:
        self._go_to(depth)
        self._content().append(node)

    def end_cell(self, depth: int) -> None:
        self._go_to(depth)
        table = self._tables[-1]
        table.cells.append(table.content)
        table.content = []

    def end_row(self, depth: int, row: RowFormat) -> None:
        self._go_to(depth)
        table = self._tables[-1]
        table.rows.append((table.cells, row))
        table.cells = []

    def finish(self) -> list[Node]:
        self._go_to(0)
        return self._nodes

    def _content(self) -> list[Node]:
        return self._tables[-1].content if self._tables else self._nodes

    def _go_to(self, depth: int) -> None:
        limits.check_nesting(depth)
        while len(self._tables) < depth:
            self._tables.append(_OpenTable())
        while len(self._tables) > max(depth, 0):
            table = self._tables.pop()
            if table.cells:  # its last row was never ended
                table.rows.append((table.cells, RowFormat()))
            self._content().extend([_table(table.rows), *table.content])


def _table(rows: list[tuple[list[list[Node]], RowFormat]]) -> Table:
    columns: list[int] = []
    edges = set(chain.from_iterable(row.edges for _, row in rows))
    for edge in sorted(edges):
        if not columns or edge - columns[-1] > _SAME_EDGE:
            columns.append(edge)
    table = Table([])
    for contents, row in rows:
        starts = [bisect_left(columns, edge - _SAME_EDGE) for edge in row.edges]
        cells = []
        for index, content in enumerate(contents):
            if index < len(row.cells) and index + 1 < len(starts):
                width = max(starts[index + 1] - starts[index], 1)
                points = (row.edges[index + 1] - row.edges[index]) / 20
                is_merged = bool(row.cells[index].merged_across)
                cells.append(replace(row.cells[index], content=content, width=width, points=0 if is_merged else points))
            else:
                cells.append(Cell(content))
        table.rows.append(TableRow(cells, starts[0], row.is_header, row.height))
    return table
