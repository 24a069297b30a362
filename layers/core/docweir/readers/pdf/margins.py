"""Remove running lines (page headers, footers and page numbers) and line numbers.

A running line stands apart at the edge of a page, and repeats at the same height on the pages around it.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from statistics import median

from docweir.readers.pdf.geometry import CAPTION, Page, Run, lines_of, pieces

_NEIGHBOURS = 4  # the pages on each side with which a page is compared
_TALLEST = 14.5  # points. A taller line may be a title.
_TOP_MARGIN, _BOTTOM_MARGIN = 0.13, 0.86  # shares of the page's height, between which the body lies
_EDGE_RUNS = 60  # at each edge. No more are needed to find its first lines.
_DIGITS = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"(?i)(?:page\W*)?[-–—―－ ]*(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–—―－ ]*")
_NAVIGATION = re.compile(
    r"(?i)\W*(?:(?:back|return|go|jump|link) to (?:the )?)?"
    r"(?:(?:table of )?contents?|toc|index(?: to .{1,40})?|top(?: of page)?|home|(?:main )?menu"
    r"|(?:next|previous)(?: page)?|inhalt(?:sverzeichnis)?|sommaire|table des matières|[ií]ndice|目次|目录)\W*"
)


@dataclass(slots=True)
class _EdgeLine:
    """A line near the top or the bottom of a page."""

    page: int
    line: Run
    is_outermost: bool
    words: str  # the text without digits and spaces
    numbers: list[int]
    page_offsets: set[int]  # each number that stands alone at one end of the line, minus the page's own number


def without_margins(pages: Iterable[Page]) -> Iterator[Page]:
    """Remove each page's headers, footers, page numbers and line numbers, and yield it. Few pages are held at once."""
    waiting: deque[tuple[Page, list[_EdgeLine]]] = deque()
    recent: deque[list[_EdgeLine]] = deque(maxlen=2 * _NEIGHBOURS + 1)
    for page in chain(pages, [None]):
        if page:
            _drop_line_numbers(page)
            recent.append(_edge_lines(page))
            waiting.append((page, recent[-1]))
        while len(waiting) > (_NEIGHBOURS if page else 0):
            ready, edges = waiting.popleft()
            others = list(chain.from_iterable(near for near in recent if near is not edges))
            repeats_needed = 1 if len(recent) < 5 else 2
            _drop([edge for edge in edges if _is_running(edge, others, repeats_needed, ready)], ready)
            yield ready


def _drop(running: list[_EdgeLine], page: Page) -> None:
    """Remove these headers and footers from the page.

    Page 1 keeps its header, which often names the document. Its footer is moved to `page.turned`, to be read last,
    unless it is at the very bottom and has no number such as a year or an amount. Page numbers and navigation links
    always go.
    """
    gone: set[Run] = set()
    for edge in running:
        depth = edge.line.y / page.height
        for part in pieces(edge.line):
            is_kept = page.number == 1 and not _PAGE_NUMBER.fullmatch(part.text) and not _is_navigation(part)
            if is_kept and depth < 0.5:
                continue
            gone.update(part.parts or [part])
            has_figures = re.search(r"\d{3}|\d[.,]\d", part.text)
            if is_kept and (depth < 0.92 or has_figures):
                page.turned.append(replace(part))
    page.runs = [run for run in page.runs if run not in gone]
    page.turned = [run for run in page.turned if run not in gone]


def _is_navigation(part: Run) -> bool:
    """Check for links such as "Back to contents | Index", which say nothing about the document."""
    return all(_NAVIGATION.fullmatch(link) for link in re.split(r" [|·•/] ", part.text))


def _drop_line_numbers(page: Page) -> None:
    """Remove numbers that count in even steps down the left margin, beside the middle of sentences."""
    numbers = [run for run in page.runs if len(run.text) < 5 and run.text.isdecimal()]
    if len(numbers) < 5 or len(numbers) == len(page.runs):
        return
    prose = [run for run in page.runs if run.text.count(" ") > 5 and 0.08 < run.y / page.height < 0.92]
    left_edge = min((run.left for run in prose), default=0)
    numbers = sorted((run for run in numbers if run.right < left_edge), key=lambda run: run.y)
    steps = {int(below.text) - int(above.text) for above, below in pairwise(numbers)}
    if steps not in ({1}, {5}):
        return
    mid_sentence = [line.y for above, line in pairwise(prose) if line.text[0].islower() and above.text[-1].isalpha()]
    beside = [run for run in numbers if run.is_level_with(mid_sentence)]
    if len(beside) > max(2, len(numbers) / 4):
        page.runs = [run for run in page.runs if run not in numbers]


def _edge_lines(page: Page) -> list[_EdgeLine]:
    """Return the lines that stand apart at the top and the bottom of a page, and any stamps."""
    runs = sorted(page.runs, key=lambda run: run.top)
    lines = lines_of(runs if len(runs) < 2 * _EDGE_RUNS else runs[:_EDGE_RUNS] + runs[-_EDGE_RUNS:])
    gaps = [below.top - above.bottom for above, below in pairwise(lines)]
    usual_gap = median(gaps) if len(gaps) > 6 else 0
    is_outermost: dict[Run, bool] = {}
    if len(page.turned) < 5:
        is_outermost = dict.fromkeys(page.turned, False)
    for from_edge, gaps_from_edge in ((lines, gaps), (lines[::-1], gaps[::-1])):
        for line in _lines_apart(from_edge, gaps_from_edge, usual_gap, page):
            is_outermost[line] = line is from_edge[0]
    return [_describe(line, outermost, page) for line, outermost in is_outermost.items()]


def _lines_apart(lines: list[Run], gaps: list[float], usual_gap: float, page: Page) -> list[Run]:
    """Return the first few of these lines, up to a gap that separates them from the page's body.

    `lines` starts at the top or the bottom edge, and `gaps` has the space after each line.
    """
    apart = 0
    for count, (line, gap) in enumerate(zip(lines[:4], [*gaps, page.height], strict=False), 1):
        is_page_number = _PAGE_NUMBER.fullmatch(line.text)
        if _TOP_MARGIN < line.y / page.height < _BOTTOM_MARGIN and (count > 1 or not is_page_number):
            break
        is_close = count < len(lines) and gap < 2 * line.height
        heads_table = is_close and min(len(pieces(line)), len(pieces(lines[count]))) > 2
        wide_gap = 0 if is_page_number else min(1.3 * usual_gap, 1.5 * line.height)
        if (gap > max(0.6 * line.height, wide_gap) and not heads_table) or _is_navigation(line):
            apart = count
    return lines[:apart]


def _describe(line: Run, is_outermost: bool, page: Page) -> _EdgeLine:
    parts = pieces(line)
    offsets = {int(part.text) - page.number for part in (parts[0], parts[-1]) if _DIGITS.fullmatch(part.text)}
    numbers = [int(digits) for digits in _DIGITS.findall(line.text)]
    words = _DIGITS.sub("", line.text).replace(" ", "")
    return _EdgeLine(page.number, line, is_outermost, words, numbers, offsets)


def _is_running(edge: _EdgeLine, others: list[_EdgeLine], repeats_needed: int, page: Page) -> bool:
    """Return whether a line is a page number, or repeats at the same height on `repeats_needed` other pages."""
    if CAPTION.match(edge.line.text):
        return False
    if edge.is_outermost and _PAGE_NUMBER.fullmatch(edge.line.text):
        counts_pages = page.number in edge.numbers or any(edge.page_offsets & other.page_offsets for other in others)
        if counts_pages or not 0.1 < edge.line.y / page.height < 0.88:
            return True
    reach = 0.1 * page.height if _is_navigation(edge.line) else 4
    y = edge.line.y
    same_height = [other for other in others if abs(other.line.y - y) < reach]
    return len({other.page for other in same_height if _recurs(edge, other)}) >= repeats_needed


def _recurs(edge: _EdgeLine, other: _EdgeLine) -> bool:
    """Return whether two lines on different pages are the same header or footer.

    They are if only the page number differs, or if both have a page number at one end.
    """
    if edge.is_outermost and edge.page_offsets & other.page_offsets and edge.line.height < _TALLEST:
        return True
    if edge.words != other.words or len(edge.numbers) != len(other.numbers):
        return False
    changes = [(ours, theirs) for ours, theirs in zip(edge.numbers, other.numbers, strict=True) if ours != theirs]
    may_be_heading = edge.line.height > _TALLEST or (edge.line.bold and edge.line.width < 100)
    if len(changes) != 1 or may_be_heading:
        return not changes
    ours, theirs = changes[0]
    # Invoices in one file count up too, but from far above the page's number.
    is_page_number = ours - edge.page < 100 or bool(edge.page_offsets) or "page" in edge.words.lower()
    return is_page_number and ours - theirs == edge.page - other.page
