"""Find the reading order: cut a page into single columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from docweir.readers.pdf.geometry import CLAUSE, INDEX_ENTRY, MARKER, UNSPACED, Page, Run, bounds, lines_of, pieces
from docweir.readers.pdf.tables.cells import is_figure, is_unfinished
from docweir.readers.pdf.tables.tight import tight_rows

TABLE = "\ufffc"  # the text of a run that stands for a ruled table

# Points.
_NARROWEST_GUTTER = 3
_NARROWEST_COLUMN = 70
_NARROWEST_TWIN = 140  # of two columns of one width
_HANGING_QUOTE = 6
_BODY_LINE = 12  # gaps are measured in lines of at most this height


def columns_of(runs: list[Run], page: Page, known_gutters: tuple[float, ...] = ()) -> Iterator[list[Run]]:
    """Yield the runs of each column, in reading order.

    It cuts at the gutter (the empty strip between columns) that separates the most text. Then it does the same above,
    on each side and below. `known_gutters` are x positions found elsewhere on the page, which help with a short
    section.
    """
    if not runs:
        return
    left, right = _best_cut(runs, page, known_gutters)
    if not left:
        yield runs
        return
    left = _without_text_below_tables(left, right)
    taken = {*left, *right}
    top = min(run.y for run in taken)
    above = [run for run in runs if run not in taken and run.y < top]
    below = [run for run in runs if run not in taken and run.y >= top]
    if _is_prose(left) and _is_prose(right):
        known_gutters = (*known_gutters, bounds(left).right + _NARROWEST_GUTTER + 1)
    for part in (above, left, right, below):
        yield from columns_of(part, page, known_gutters)


def _without_text_below_tables(left: list[Run], right: list[Run]) -> list[Run]:
    """Return the left column without the text below two tables that stand side by side.

    That text is read after both.
    """
    has_two_tables = len(right) < 4 and _tables_in(left) and _tables_in(right)
    if not has_two_tables and not (len(right) < 200 and _are_two_tables(lines_of(left), lines_of(right))):
        return left
    floor = bounds(right).bottom
    kept: list[Run] = []
    for run in sorted(left, key=lambda run: run.top):
        if kept and run.top > floor + 0.9 * min(run.height, _BODY_LINE):
            break
        kept.append(run)
        floor = max(floor, run.bottom)
    return kept


def _tables_in(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.text == TABLE]


def _is_prose(runs: list[Run]) -> bool:
    return _flows([line for line in lines_of(runs) if not line.mono], least=2)


def _best_cut(runs: list[Run], page: Page, known_gutters: tuple[float, ...]) -> tuple[list[Run], list[Run]]:
    """Return the runs on the left and on the right of the best gutter, or two empty lists."""
    best_left: list[Run] = []
    best_right: list[Run] = []
    for x in sorted({*_column_starts(runs), *known_gutters}):
        for band in _bands(runs, x, page):
            if len(band) <= len(best_left) + len(best_right):
                continue
            left, right = _sides(band, x)
            if left and right and _are_columns(left, right, is_known=x in known_gutters):
                best_left, best_right = left, right
    return best_left, best_right


def _column_starts(runs: list[Run]) -> set[float]:
    """Return where a column may begin: where several lines begin, and beside a table or a heading."""
    edge = min(run.left for run in runs) + _NARROWEST_COLUMN
    inner = [run for run in runs if run.left > edge]
    counts = Counter(run.left // 3 for run in inner if len(run.text) > 7 and not is_figure(run.text))
    starts = {3 * third for third, count in counts.most_common(6) if count + counts[third + 1] > 1}
    # An opening quote may hang out of its column.
    for x in list(starts):
        if any(x - _HANGING_QUOTE <= run.left < x for run in runs):
            starts.add(x - _HANGING_QUOTE)
    usual_size = median(run.size for run in runs)
    for box in inner:
        is_large = box.size > 1.1 * usual_size
        if box.text != TABLE and not is_large and not (box.bold and len(box.text) > 5):
            continue
        beside = [run for run in runs if run.right < box.left and run.top < box.bottom and box.top < run.bottom]
        if beside and box.text == TABLE:
            starts.add(min(max(run.right for run in beside) + 15, box.left))
        elif beside and (is_large or (len(beside) == 1 and beside[0].bold)):
            starts.add(box.left - 1)
    return starts


def _bands(runs: list[Run], x: float, page: Page) -> list[list[Run]]:
    """Return the runs of each vertical range of the page in which no text or line crosses the position `x`."""
    crossing = [run for run in runs if run.left < x and run.right > x - _NARROWEST_GUTTER and run.text != "•"]
    barriers = [(run.top, run.bottom) for run in crossing]
    barriers += [(rule.at, rule.at) for rule in page.across if rule.start < x - 40 and rule.end > x + 40]
    barriers.sort(reverse=True)
    bands: list[list[Run]] = [[]]
    floor = float("-inf")
    for run in sorted(runs, key=lambda run: run.top + run.bottom):
        y = run.y
        while barriers and barriers[-1][0] <= y:
            floor = max(floor, barriers.pop()[1])
            bands.append([])
        if y > floor:
            bands[-1].append(run)
    sections = []
    for band in bands:
        if len(band) > 3 or _tables_in(band):
            sections += _sections(sorted(band, key=lambda run: (round(run.top), run.left)), x, page)
    return sections


def _sections(band: list[Run], x: float, page: Page) -> list[list[Run]]:
    """Split the runs of two columns, divided at `x`, where blank space crosses both.

    That happens at the page's margins, at a picture, and above a heading for both columns.
    """
    sections = [[band[0]]]
    floor = band[0].bottom
    for index, run in enumerate(band[1:], 1):
        gap = (run.top - floor) / min(run.height, _BODY_LINE)
        if gap > 0.9:
            before = band[index - 1]
            is_in_margin = (floor < 0.08 * page.height and not before.bold) or run.top > 0.92 * page.height
            if is_in_margin or gap > 8 or (run.left < x and _starts_section(run, before, band[index + 1 :], x)):
                sections.append([])
        sections[-1].append(run)
        floor = max(floor, run.bottom)
    return sections


def _starts_section(run: Run, before: Run, below: list[Run], x: float) -> bool:
    """Return whether `run` is a heading that also stands above the right column, or that starts one of two tables.

    The columns are divided at `x`. `before` is the run before it, and `below` has those after it.
    """
    right = next((other for other in below if other.left >= x), None)
    if not right:
        return not below
    if right.top < run.y and before.text != TABLE and (run.bold or run.size > 1.1 * before.size):
        left_side, right_side = _sides([run, *below], x)
        return bool(right_side) and _are_two_tables(lines_of(left_side), lines_of(right_side))
    return right.top > run.bottom and (run.bold or (before.text != TABLE and run.size > 1.1 * before.size))


def _sides(band: list[Run], x: float) -> tuple[list[Run], list[Run]]:
    """Return the runs to the left and to the right of `x`. List numbers between the columns go to the right."""
    text_edge = max((run.right for run in band if run.left < x and not MARKER.fullmatch(run.text)), default=x)
    edge = min(x, text_edge)
    return [run for run in band if run.left < edge], [run for run in band if run.left >= edge]


def _are_columns(left: list[Run], right: list[Run], is_known: bool) -> bool:
    """Return whether the two sides are separate columns of text, and not the columns of one table.

    A table's lines are at the same heights, and do not continue each other. `is_known` says that the same gap was found
    elsewhere on the page, so less evidence is needed.
    """
    tables_left, tables_right = _tables_in(left), _tables_in(right)
    if tables_left and tables_right and _overlap_in_height(bounds(tables_left), bounds(tables_right)):
        return True
    left = [run for run in left if run.text != TABLE]
    right = [run for run in right if run.text != TABLE]
    if not left or not right:
        return _flows(lines_of(left + right), least=2)
    lines_left, lines_right = lines_of(left), lines_of(right)
    if _are_two_tables(lines_left, lines_right) or (_is_index(lines_left) and _is_index(lines_right)):
        return True
    if 2 * sum(is_figure(run.text) for run in right) > len(right) and not _flows(left, least=6):
        return False
    # Only the text next to the gutter tells what the gutter is.
    near_left = [pieces(line, 2)[-1] for line in lines_left]
    near_right = [max(pieces(line, 2)[:2], key=lambda run: run.width) for line in lines_right]
    if _is_list(lines_left) and _is_list(near_right):
        return True
    if _has_row_labels(lines_left, near_right):
        return False
    narrow, wide = sorted((max(run.width for run in near_left), max(run.width for run in near_right)))
    are_twins = narrow > max(0.8 * wide, _NARROWEST_TWIN)
    least = 1 if are_twins or is_known else 2
    flows_left, flows_right = _flows(near_left, least), _flows(near_right, least)
    if (flows_left and flows_right) or (are_twins and _are_sentences(near_left + near_right)):
        return True
    if tables_left or tables_right:
        return flows_left or flows_right
    if flows_right and _is_side_panel(near_left, near_right):
        return True
    is_level = _keep_level(near_left, near_right)
    is_left_dense = len(near_left) > 0.6 * len(near_right)
    if flows_left or (flows_right and is_left_dense):
        narrow, wide = sorted((bounds(left).width, bounds(right).width))
        return narrow > 0.3 * wide and (are_twins or not is_level)
    return min(len(near_left), len(near_right)) > 15 and is_left_dense and not is_level


def _overlap_in_height(box: Run, other: Run) -> bool:
    return box.top < other.bottom and other.top < box.bottom


def _are_two_tables(left: list[Run], right: list[Run]) -> bool:
    """Check for two tables without drawn lines that stand side by side, each under a heading of its own."""
    left = [line for line in left if line.bottom > right[0].y]
    return _is_table_under_heading(left) and _is_table_under_heading(right)


def _is_table_under_heading(lines: list[Run]) -> bool:
    if len(lines) < 4:
        return False
    heading, rows = lines[0], [pieces(line) for line in lines[1:4]]
    if len(pieces(heading)) > 1 or not (heading.size > 1.1 * lines[2].size or heading.bold > lines[2].bold):
        return False
    if all(len(row) > 1 for row in rows):
        return not any(is_figure(row[0].text) for row in rows)
    tight = tight_rows(lines[:6])
    return 0 not in tight and {1, 2, 3} <= tight.keys()


def _is_index(lines: list[Run]) -> bool:
    return sum(bool(INDEX_ENTRY.search(line.text)) for line in lines) > max(5, 0.6 * len(lines))


def _is_list(lines: list[Run]) -> bool:
    return sum(line.text[0] == "•" for line in lines) > 1


def _are_sentences(lines: list[Run]) -> bool:
    return sum(line.text[-1] == "." and line.text.count(" ") > 5 for line in lines) > 0.8 * len(lines)


def _keep_level(left: list[Run], right: list[Run]) -> bool:
    """Check whether most lines of the shorter side are at the same height as a line of the other."""
    fewer, more = sorted((left, right), key=len)
    floors = {round(line.bottom) for line in more}
    floors |= {floor - 1 for floor in floors} | {floor + 1 for floor in floors}
    return sum(round(line.bottom) in floors for line in fewer) > 0.6 * len(fewer)


def _has_row_labels(left: list[Run], right: list[Run]) -> bool:
    """Return whether the two sides are a table with row labels: short texts at the left of where sentences start."""
    labelled = [parts for parts in map(pieces, left) if len(parts) > 1 and parts[0].text[0].isupper()]
    starts_right = [line for line in right if line.text[0].isupper()]
    rows = 0
    for label, *_, text in labelled:
        is_label = label.width < 0.6 * text.width and not CLAUSE.fullmatch(label.text)
        if is_label and text.text[0].isupper() and any(line.top < text.y < line.bottom for line in starts_right):
            rows += 1
    return rows > max(2, 0.7 * len(labelled))


def _is_side_panel(left: list[Run], right: list[Run]) -> bool:
    """Return whether the left side is a separate list of short entries, and not the row labels of a table.

    Such entries stand beside the middle of the right side's sentences, and row labels beside their starts.
    """
    full = 0.85 * max(line.width for line in right)
    mid_sentence = [line for above, line in pairwise(right) if above.width > full and not above.text.endswith(".")]
    beside = 0
    for above, entry in pairwise(left):
        is_next_entry = entry.top - above.bottom < 0.6 * entry.height and entry.text[0].isupper() and not entry.mono
        if is_next_entry and any(abs(line.y - entry.y) < 0.6 * line.height for line in mid_sentence):
            beside += 1
    return beside > max(2, len(left) / 3)


def _flows(lines: list[Run], least: int) -> bool:
    """Return whether the lines read as prose: at least `least` of them continue the sentence of a full line above."""
    long = {line for line in lines if line.text.count(" ") > 2 or len(UNSPACED.findall(line.text)) > 9}
    if len(long) < least:
        return False
    full = 0.75 * sorted(line.width for line in long)[len(long) * 3 // 4]
    carried = 0
    for above, line in pairwise(lines):
        is_next_line = above in long and above.width > full and line.top - above.bottom < 1.5 * above.height
        starts_lower = line.text[0].isalpha() and not line.text[0].isupper()
        if is_next_line and (starts_lower or (above.text[-1].isalpha() and is_unfinished(above.text))):
            carried += 1
    return carried >= max(least, len(lines) / 6)
