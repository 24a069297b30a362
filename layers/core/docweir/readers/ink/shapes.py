"""Boxes, filters and connected areas. It uses only Pillow, because the stack's functions have no NumPy or OpenCV."""

import re
from collections.abc import Sequence

from PIL import Image, ImageChops

from docweir.model.blocks import Box

Pixels = tuple[int, int, int, int]  # left, top, right, bottom
Run = tuple[int, int, int]  # a row, and the start and end of unbroken white in it

_RUN = re.compile(b"\xff+")


def padded(area: Pixels, across: int, down: int) -> Pixels:
    left, top, right, bottom = area
    return left - across, top - down, right + across, bottom + down


def touches_any(box: Box, others: Sequence[Box]) -> bool:
    left, top, right, bottom = box
    return any(other[0] < right and left < other[2] and other[1] < bottom and top < other[3] for other in others)


def area_of(patch: list[Run]) -> Pixels:
    rows, starts, ends = zip(*patch, strict=True)
    return min(starts), rows[0], max(ends), rows[-1] + 1


def at_least(image: Image.Image, level: int) -> Image.Image:
    """Return a mask that is white wherever the image reaches this level."""
    return image.point([0] * level + [255] * (256 - level))


def percentile(image: Image.Image, share: float) -> int:
    """Return the grey level at or below which this share of the pixels lies. `share` is from 0 to 1."""
    left = share * image.width * image.height
    for level, count in enumerate(image.histogram()):
        left -= count
        if left <= 0:
            return level
    return 255


def with_gaps_filled(image: Image.Image, across: int, down: int) -> Image.Image:
    """Return the image with its small dark areas filled: up to 2 * `across` pixels wide, or 2 * `down` high."""
    return _darkest(_brightest(image, across, down), across, down)


def without_thin_parts(image: Image.Image, across: int, down: int) -> Image.Image:
    """Return the image without its small bright areas: up to 2 * `across` pixels wide, or 2 * `down` high."""
    return _brightest(_darkest(image, across, down), across, down)


def _brightest(image: Image.Image, across: int, down: int) -> Image.Image:
    """Give each pixel the highest value within these distances. Pillow's own filter is slow, and only square."""
    width, height = image.size
    for reach, (x, y) in [(across, (1, 0)), (down, (0, 1))]:
        done = 0
        while done < reach:
            step = min(done + 1, reach - done)
            before = image.crop((-x * step, -y * step, width - x * step, height - y * step))
            after = image.crop((x * step, y * step, width + x * step, height + y * step))
            image = ImageChops.lighter(image, ImageChops.lighter(before, after))
            done += step
    return image


def _darkest(image: Image.Image, across: int, down: int) -> Image.Image:
    """Give each pixel the lowest value within these distances."""
    return ImageChops.invert(_brightest(ImageChops.invert(image), across, down))


def patches_of(mask: Image.Image) -> list[list[Run]]:
    """Return the connected white areas of the mask, each as a list of (row, start, end) in pixels."""
    data, width = mask.tobytes(), mask.width
    runs: list[Run] = []
    parents: list[int] = []  # each run points to an earlier run of the same patch, or to itself

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    above = range(0)
    for row in range(mask.height):
        first = len(runs)
        for match in _RUN.finditer(data[row * width : (row + 1) * width]):
            start, end = match.span()
            index = len(runs)
            runs.append((row, start, end))
            parents.append(index)
            for other in above:
                if runs[other][1] < end and start < runs[other][2]:
                    parents[root(index)] = root(other)
        above = range(first, len(runs))

    patches: dict[int, list[Run]] = {}
    for index, run in enumerate(runs):
        patches.setdefault(root(index), []).append(run)
    return list(patches.values())
