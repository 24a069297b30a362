"""Take the tables that have drawn lines out of a page, before it is cut into columns."""

from itertools import pairwise

from docweir.readers.pdf.geometry import Page, Run
from docweir.readers.pdf.tables.cells import Table, is_chart
from docweir.readers.pdf.tables.framed import read_frame
from docweir.readers.pdf.tables.frames import find_frames
from docweir.readers.pdf.tables.grids import Grid, find_grids, read_grid
from docweir.readers.pdf.tables.implied import implied_grids

_MOST_RULES = 3000  # a page with more is a plan or a map, and a search for tables would take minutes
_AXIS_WIDTH = 45  # points


def take_ruled_tables(page: Page) -> list[Table]:
    """Return the tables that have drawn lines, and remove their text from the page. Full grids are taken first.

    If the page has too many lines, it returns none and sets `page.has_loose_table`.
    """
    if len(page.across) + len(page.down) > _MOST_RULES:
        page.has_loose_table = True
        return []
    tables: list[Table] = []
    grids = find_grids(page)
    _take_grids(grids, page, tables, must_be_complete=True)
    _take_grids(list(implied_grids(page)), page, tables, must_be_complete=False)
    for frame in find_frames(page):
        is_free = not any(frame.holds(table.box) or table.box.holds(frame) for table in tables)
        runs = _text_in(frame, page) if is_free else []
        _take(read_frame(frame, runs, page) if runs else None, page, tables)
    _take_grids(grids, page, tables, must_be_complete=False)
    return tables


def _take_grids(grids: list[Grid], page: Page, tables: list[Table], must_be_complete: bool) -> None:
    for grid in grids:
        runs = _text_in(grid.box, page)
        table = read_grid(grid, runs, must_be_complete) if runs else None
        # If only the column names are boxed, they are read later with the rows below them.
        is_only_names = table and len(table.rows) == 1 and table.header_rows and not table.header_is_guess
        if not is_only_names:
            _take(table, page, tables)


def _take(table: Table | None, page: Page, tables: list[Table]) -> None:
    if table and not is_chart(table.rows):
        tables.append(table)
        page.runs = [run for run in page.runs if not table.box.holds(run)]
        page.turned = [run for run in page.turned if not table.box.holds(run)]


def _text_in(box: Run, page: Page) -> list[Run]:
    """Return the text and the signs in a box, or [] if it is a chart or holds too little for a table.

    A box with a chart's axis is added to `page.charts`.
    """
    runs = [run for run in page.runs + page.turned if box.holds(run)]
    has_drawing = any(box.holds(shape) and 26 < shape.height < 0.9 * box.height for shape in page.drawings)
    if len(runs) < 3 or has_drawing:
        return []
    if _has_axis(box, page):
        if not any(chart.holds(box) for chart in page.charts):
            page.charts.append(box)
        return []
    return runs + [sign for sign in page.signs if box.holds(sign)]


def _has_axis(box: Run, page: Page) -> bool:
    """Check for the numbers of a chart's axis to the left of the box or below it. They rise in even steps."""
    left = Run(box.left - _AXIS_WIDTH, box.top - 8, box.left, box.bottom + 8)
    below = Run(box.left - 8, box.bottom, box.right + 8, box.bottom + _AXIS_WIDTH / 2)
    for strip in (left, below):
        labels = [run.text.strip("%$€£ ").replace(",", "") for run in page.runs if strip.holds(run)]
        ticks = sorted(float(label) for label in labels if label.replace(".", "", 1).isdecimal())
        steps = {round(higher - lower, 6) for lower, higher in pairwise(ticks)}
        if len(ticks) > 2 and len(steps) == 1 and 0 not in steps and (ticks[0] == 0 or strip is left):
            return True
    return False
