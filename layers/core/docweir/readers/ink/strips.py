"""Finds and measures the strips of ink outside the words that were read: lines of writing, bars and stripes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import StatisticsError, fmean, linear_regression, median

from PIL import Image, ImageChops, ImageFilter, ImageStat

from docweir.readers.ink import shapes
from docweir.readers.ink.shapes import Pixels, Run
from docweir.readers.ink.sheet import LINE, Sheet

# Ink is looked for at each of these depths below the paper's shade. Faded writing shows only at the first. Blurred
# lines run together there, and come apart at a later one.
_DEPTHS = (4, 6, 9, 14, 21, 32, 48, 72, 110)
_THICKEST = 2.8 * LINE
_SHORTEST = 1.5 * LINE
_MAX_SLOPE = 0.07  # of a page that was scanned askew


@dataclass(frozen=True)
class Strip:
    """A long, narrow area of ink, and its measurements. A shade is how many grey levels darker than the paper it is."""

    area: Pixels
    thickness: int  # in pixels. It is less than the area's height if the strip slopes.
    density: float  # its mean shade
    darkness: int  # the shade of its strokes
    surroundings: float  # the shade that is left just above or below it, without the words that were read
    neighbours: float  # the same, with those words
    unevenness: float  # how much its shade changes along it, as a share of that shade
    detail: float  # the share of its ink that lies in fine strokes
    hardness: float  # how steeply its shade changes from one row to the next, as a share of that shade
    marks: list[tuple[int, int]]  # the start and end of each unbroken piece of ink along it

    @property
    def length(self) -> int:
        return self.area[2] - self.area[0]


def thick_strips(sheet: Sheet) -> Iterator[Strip]:
    """Yield the strips that are as high as letters, faintest first.

    The search runs at several thresholds of darkness, so the same ink may be yielded once for each.
    """
    lines = shapes.without_thin_parts(_joined(sheet, LINE // 3), 0, 2)  # this removes rules, dots and curves
    for depth in _DEPTHS:
        for strip in _strips_in(shapes.at_least(lines, depth), sheet, _SHORTEST):
            if depth < 0.85 * strip.density:  # otherwise it is only the darkest part of something larger
                yield strip


def thin_strips(sheet: Sheet) -> Iterator[Strip]:
    """Yield the long and dark strips that are lower than letters: rules, and what shows of a covered line."""
    depth = min(255, max(_DEPTHS[1], round(0.15 * sheet.print_density)))
    for strip in _strips_in(shapes.at_least(_joined(sheet, 2 * LINE), depth), sheet, 6 * LINE):
        if strip.thickness <= LINE / 2:
            yield strip


def _joined(sheet: Sheet, reach: int) -> Image.Image:
    """Return a picture of the unread ink, blurred into lines. Gaps of up to 2 * `reach` pixels are filled."""
    mean = sheet.unread_ink.filter(ImageFilter.BoxBlur((LINE // 2, 0)))
    return ImageChops.darker(shapes.with_gaps_filled(mean, reach, 0), sheet.outside_words)


def _strips_in(mask: Image.Image, sheet: Sheet, shortest: float) -> Iterator[Strip]:
    for patch in shapes.patches_of(mask):
        left, top, right, bottom = shapes.area_of(patch)
        length = right - left
        thickness = sum(end - start for _, start, end in patch) / length
        is_flat = thickness <= _THICKEST and bottom - top <= 1.4 * thickness + 4 + _MAX_SLOPE * length
        if is_flat and length >= max(shortest, 1.5 * thickness):
            strip = _measured(_Band(patch, thickness), sheet)
            if strip:
                yield strip


class _Band:
    """The area of the page along one patch of connected ink, with a margin above and below it. It may slope."""

    def __init__(self, patch: list[Run], thickness: float) -> None:
        self.left, _, self.right, _ = shapes.area_of(patch)
        points = []
        for row, start, end in patch:
            first = start + -start % 4
            points += [(column - self.left, row + 0.5) for column in range(first, end, 4)]
        across, down = zip(*points, strict=True)
        try:
            self.slope = max(-_MAX_SLOPE, min(_MAX_SLOPE, linear_regression(across, down).slope))
        except StatisticsError:
            self.slope = 0
        self.margin = round(thickness / 2) + 4
        self.height = round(thickness) + 2 * self.margin
        self.top = round(fmean(down) - self.slope * fmean(across) - self.height / 2)

    def cut_from(self, image: Image.Image) -> Image.Image:
        """Return this band's area of the image, straightened so that it is horizontal."""
        matrix = 1, 0, self.left, self.slope, 1, self.top
        size = self.right - self.left, self.height
        return image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)

    def on_sheet(self, area: Pixels) -> Pixels:
        left, top, right, bottom = area
        rises = self.slope * left, self.slope * right
        top, bottom = math.floor(top + min(rises)), math.ceil(bottom + max(rises))
        return self.left + left, self.top + top, self.left + right, self.top + bottom


def _measured(band: _Band, sheet: Sheet) -> Strip | None:
    ink = band.cut_from(sheet.unread_ink)
    rows = _means(ink, (1, ink.height))
    inner = range(band.margin - 2, band.height - band.margin + 2)
    peak = max(rows[row] for row in inner)
    dark_rows = [row for row in inner if rows[row] >= 0.45 * peak]
    top, bottom = dark_rows[0], dark_rows[-1] + 1

    columns = _means(ink.crop((0, top, ink.width, bottom)), (ink.width, 1))
    usual = fmean(columns)
    dark_columns = [column for column, shade in enumerate(columns) if shade >= 0.4 * usual]
    left, right = dark_columns[0], dark_columns[-1] + 1
    if not peak or right - left < _SHORTEST:
        return None
    columns = columns[left:right]
    core = ink.crop((left, top, right, bottom))
    density = fmean(columns)
    darkness = shapes.percentile(core, 0.95)

    skyline = _highest_in_columns(core)
    with_words = band.cut_from(sheet.ink)
    rows_with_words = _means(with_words, (1, ink.height))
    steps = ImageChops.difference(with_words, ImageChops.offset(with_words, 0, 1))
    fine = ImageChops.difference(core, core.filter(ImageFilter.BoxBlur((2, 0))))
    is_ink = bytes(shade > darkness / 3 for shade in skyline)
    return Strip(
        area=band.on_sheet((left, top, right, bottom)),
        thickness=bottom - top,
        density=density,
        darkness=darkness,
        surroundings=max(min(rows[:top]), min(rows[bottom:])),
        neighbours=max(min(rows_with_words[:top][-4:]), min(rows_with_words[bottom:][:4])),
        unevenness=min(_unevenness(columns), _unevenness(skyline)),
        detail=ImageStat.Stat(fine).mean[0] / density,
        hardness=median(_highest_in_columns(steps.crop((left, top, right, bottom + 1)))) / max(1, median(skyline)),
        marks=[mark.span() for mark in re.finditer(b"\1+", is_ink)],
    )


def _unevenness(shades: Sequence[float]) -> float:
    changes = [abs(one - other) for one, other in zip(shades, shades[LINE * 2 // 3 :], strict=False)]
    return median(changes) / fmean(shades)


def _highest_in_columns(image: Image.Image) -> list[int]:
    data = image.tobytes()
    return [max(data[column :: image.width]) for column in range(image.width)]


def _means(image: Image.Image, size: tuple[int, int]) -> list[float]:
    """Return the mean of each row if `size` is (1, height), or of each column if it is (width, 1)."""
    return list(memoryview(image.convert("F").resize(size, Image.Resampling.BOX).tobytes()).cast("f"))
