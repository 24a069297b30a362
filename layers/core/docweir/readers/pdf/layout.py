"""Turn one page into blocks in reading order."""

from docweir.model.blocks import Block
from docweir.readers.pdf.columns import TABLE, columns_of
from docweir.readers.pdf.geometry import Page, Run, bounds, lines_of
from docweir.readers.pdf.prose import Piece, paragraphs
from docweir.readers.pdf.tables.aligned import find_aligned_tables
from docweir.readers.pdf.tables.cells import Table
from docweir.readers.pdf.tables.ruled import take_ruled_tables


def lay_out(page: Page) -> list[Piece]:
    """Return the page's blocks in reading order. It removes the text of tables with drawn lines from `page`."""
    if _is_typewritten(page):
        for run in page.runs:
            run.mono = False
    # Each ruled table takes part in the reading order as one large run.
    ruled = {table.box: table for table in take_ruled_tables(page)}
    for box in ruled:
        box.text = TABLE
    pieces: list[Piece] = []
    for runs in columns_of([*page.runs, *ruled], page):
        items = find_aligned_tables(lines_of(run for run in runs if run not in ruled), page)
        items += [ruled[run] for run in runs if run in ruled]
        column_pieces = _column_pieces(items, bounds(runs), page)
        column_pieces[0].opens_column = True
        pieces += column_pieces
    if page.turned:
        text = " ".join(run.text for run in page.turned)
        pieces.append(Piece(Block("paragraph", text, page=page.number, box=page.displayed_box(bounds(page.turned)))))
    return pieces


def _column_pieces(items: list[Run | Table], column: Run, page: Page) -> list[Piece]:
    """Return one column's tables, and the paragraphs between them, from the top down."""
    pieces: list[Piece] = []
    lines: list[Run] = []
    for item in sorted(items, key=lambda item: item.box.y if isinstance(item, Table) else item.y):
        if isinstance(item, Table):
            pieces += paragraphs(lines, column, page)
            pieces.append(_table_piece(item, page))
            lines = []
        else:
            lines.append(item)
    return [*pieces, *paragraphs(lines, column, page)]


def _is_typewritten(page: Page) -> bool:
    """Check whether the page's monospaced text is prose in a typewriter font, and not code."""
    if 3 * sum(run.mono for run in page.runs) < 2 * len(page.runs):
        return False
    text = " ".join(run.text for run in page.runs)
    code_signs = sum(map(text.count, "=_{}[]<>#\\*"))
    return code_signs < 0.004 * len(text) and 2 * sum(map(str.isalpha, text)) > len(text)


def _table_piece(table: Table, page: Page) -> Piece:
    box = page.displayed_box(table.box)
    return Piece(Block("table", rows=table.rows, header_rows=table.header_rows, page=page.number, box=box), table=table)
