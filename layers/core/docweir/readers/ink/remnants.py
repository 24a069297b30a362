"""Finds a line that is so well covered that only the tips of its letters show, as a row of separate specks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import quantiles

from PIL import ImageChops

from docweir.readers.ink.shapes import Pixels, area_of, at_least, padded, patches_of, touches_any
from docweir.readers.ink.sheet import LINE, Sheet

_DARKNESS = 0.2  # of the print that was read. A tip is thin, so it is much lighter than a letter.
_FAINTEST = 12  # grey levels. The paper's grain is lighter.
_WIDEST_GAP = 7 * LINE  # a few words may have no tall letter
_FEWEST_TIPS = 6
_SHORTEST = 6 * LINE
_DUST_BAND = 3 * LINE


def covered_lines(sheet: Sheet, weak_words: Sequence[Pixels]) -> Iterator[Pixels]:
    """Yield the area of each row of specks that lies where a line of the text would be."""
    if not sheet.words:
        return
    ink = at_least(sheet.ink, max(_FAINTEST, round(_DARKNESS * sheet.print_darkness)))
    in_words = ImageChops.subtract(ink, sheet.outside_words)
    marks = [area_of(patch) for patch in patches_of(ImageChops.darker(ink, sheet.outside_words))]
    # Ink that goes on into a word's box is the tail of a letter, or a piece of a rule.
    tips = [mark for mark in marks if _is_small(mark) and not in_words.crop(padded(mark, 1, 1)).getbbox()]
    for row in _rows(sorted(tips)):
        lefts, tops, rights, bottoms = zip(*row, strict=True)
        area = min(lefts), min(tops), max(rights), max(bottoms)
        length = area[2] - area[0]
        # On a dusty page some specks line up by chance, so a row needs more than the dust of a band around it.
        dust = (len(tips) - len(row)) * length * _DUST_BAND / (ink.width * ink.height)
        if len(row) < _FEWEST_TIPS + dust or length < _SHORTEST or _is_regular(lefts):
            continue
        is_near_text = touches_any(padded(area, 0, 3 * LINE), sheet.words)
        if is_near_text and _is_alone(row, area, marks) and _is_clear_of_words(row, [*sheet.words, *weak_words]):
            yield area


def _is_small(mark: Pixels) -> bool:
    left, top, right, bottom = mark
    return bottom - top <= LINE / 2 and right - left <= 2 * LINE


def _rows(tips: list[Pixels]) -> list[list[Pixels]]:
    """Group the tips, which are sorted from left to right, into rows that are level or slope a little."""
    rows: list[list[Pixels]] = []
    by_height: dict[int, list[Pixels]] = {}  # the row whose last tip has its middle at this height
    for tip in tips:
        middle = (tip[1] + tip[3]) // 2
        for height in (middle, middle - 1, middle + 1, middle - 2, middle + 2):
            if height in by_height and tip[0] - by_height[height][-1][2] <= _WIDEST_GAP:
                row = by_height.pop(height)
                break
        else:
            row = []
            rows.append(row)
        row.append(tip)
        by_height[middle] = row
    return rows


def _is_regular(lefts: Sequence[int]) -> bool:
    """Check for the even steps of dots, dashes or a chart's ticks."""
    first, middle, last = quantiles(after - before for before, after in pairwise(lefts))
    return last - first < max(3, 0.4 * middle)


def _is_alone(row: list[Pixels], area: Pixels, marks: list[Pixels]) -> bool:
    """Check that little other ink is near the row. Dust, a photo or a chart has marks all around."""
    near = [padded(area, 0, LINE // 2)]
    others = [mark for mark in marks if touches_any(mark, near) and mark not in row]
    return len(others) <= len(row) / 3 and all(right - left <= 4 * LINE for left, _, right, _ in others)


def _is_clear_of_words(row: list[Pixels], words: Sequence[Pixels]) -> bool:
    """Check that the tips are not accents or tails that stick out of the boxes of words that were read."""
    return sum(touches_any(padded(tip, 2, 2), words) for tip in row) <= len(row) / 3
