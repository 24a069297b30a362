"""Turn a grid of cells into a table as a person reads it: its titles, its column names, and one column per value."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from docweir.model.blocks import Block
from docweir.readers.limits import MAX_TEXT_BYTES, check_size
from docweir.readers.tables.cells import Bold, Merged, Row, is_same_cell, lay_out, rectangle, values
from docweir.readers.tables.columns import join_signs, without_spacers
from docweir.readers.tables.headers import count_header_rows, count_titles, spread_groups

__all__ = ["Bold", "Merged", "Row", "as_paragraphs", "cell_text", "lay_out", "rectangle", "table_blocks"]

_VALUE_LENGTH = 40  # characters: a longer text is a remark
_CAPTION_LENGTH = 160  # characters: more would crowd every chunk of the table


def table_blocks(grid: Sequence[Row], header_rows: int | None = None, caption: str = "") -> list[Block]:
    """Return a grid as a table block, after any title rows that are too long for its caption.

    `header_rows` is the number of header rows that the file marks, or None if they must be guessed.
    """
    if header_rows:
        header_rows = sum(map(any, grid[:header_rows])) or None
    rows = rectangle([row.copy() for row in grid if any(row)])
    check_size(sum(map(len, chain.from_iterable(rows))), MAX_TEXT_BYTES, "With merged cells repeated, a table's text")
    title_rows = _count_title_rows(rows, header_rows)
    titles = as_paragraphs([[caption], *rows[:title_rows]])
    rows = rows[title_rows:]
    join_signs(rows)
    rows = without_spacers(rows)
    if not rows:
        return titles

    marked = max((header_rows or 0) - title_rows, 0)
    # Authors often mark only the first of several rows of names.
    names = marked if header_rows == 0 or marked > 1 else max(count_header_rows(rows), marked)
    spread_groups(rows[:names])
    cells = [list(map(str, row)) for row in rows[:names]] + [_body_row(row) for row in rows[names:]]
    caption = " — ".join(" ".join(title.text.split()) for title in titles)
    if len(caption) <= _CAPTION_LENGTH:
        return [Block("table", caption, rows=cells, header_rows=names)]
    return [*titles, Block("table", rows=cells, header_rows=names)]


def as_paragraphs(rows: Iterable[Row]) -> list[Block]:
    return [Block("paragraph", " ".join(values(row))) for row in rows if any(row)]


def cell_text(blocks: Iterable[Block]) -> str:
    """Return the blocks inside a cell as lines of text. A table inside the cell gives one line for each row."""
    lines = []
    for block in blocks:
        lines += [block.text, *_row_lines(block)]
    return "\n".join(filter(None, lines))


def _row_lines(table: Block) -> Iterator[str]:
    """Yield each row of a table inside a cell as one line.

    A row with a gap gets column names or "(empty)", so that no value seems to be in the wrong column.
    """
    rows = table.rows or []
    header = rows[: table.header_rows]
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*header, strict=True)]
    for index, row in enumerate(rows):
        shown = values(row)
        if all(row[: len(shown)]):
            yield ", ".join(shown)
        elif names and index >= len(header):
            yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=True) if cell)
        else:
            yield ", ".join(cell or "(empty)" for cell in row)


def _count_title_rows(rows: list[Row], header_rows: int | None) -> int:
    count = 0 if header_rows == 0 else count_titles(rows)
    if header_rows and count >= header_rows:  # the file says that the names begin sooner
        first_names = next((index for index, row in enumerate(rows) if len(values(row)) > 1 or not row[0]), 0)
        return min(count, first_names)
    return count


def _body_row(row: Row) -> Row:
    """Return a row as plain strings, with a merged cell repeated in each of its columns.

    A merged cell that is long, or is the row's only value, is written only once.
    """
    if Merged not in map(type, row):
        return list(map(str, row))
    is_band = len(values(row)) == 1
    cells = []
    for left, cell in pairwise(["", *row]):
        is_said = is_same_cell(left, cell) and (is_band or len(cell) > _VALUE_LENGTH)
        cells.append("" if is_said else str(cell))
    return cells
