"""Give a text to the signs that are drawn and not typed: bullets, ticks and crosses."""

from collections.abc import Callable
from functools import cache

from PIL import Image, ImageStat

from docweir.model.blocks import Box
from docweir.model.marks import TICKED, UNTICKED
from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.objects import Point, box_around
from docweir.readers.pdf.geometry import Run, bounds

_SMALLEST, _LARGEST = 2, 26  # points
_MOST = 400  # on one page. More are the points of a chart.
_INK_CONTRAST = 50  # of 255
_PALE = 215  # of 255: paper, and not ink
_DARKEST_DISABLED, _PALEST_DISABLED = 150, 240  # of 255: the ink of a box that cannot be changed
TICK, CROSS, DOT, OTHER_SIGN = "✓", "✗", "●", "[symbol]"


def read_symbols(
    shapes: list[Shape], runs: list[Run], picture_of: Callable[[Box], Image.Image]
) -> tuple[list[Run], list[Run], set[Shape]]:
    """Return the drawn bullets, ticks and crosses as text, in three collections.

    These are the certain signs, the signs that count only in a table's cell, and the shapes that were read as signs.
    `picture_of` returns the picture of a box on the page.
    """
    small = [shape for shape in shapes if _is_small(shape.box)]
    if len(small) > min(_MOST, 12 * len(runs)):
        return [], [], set()
    has_chart_line = any(shape.slopes for shape in shapes if not _is_small(shape.box))  # its points may be boxes
    sure: list[Run] = []
    unsure: list[Run] = []
    used: set[Shape] = set()

    @cache
    def runs_at(y: float) -> list[Run]:
        return [run for run in runs if run.top - 2 < y < run.bottom + 2]

    for group in _touching_groups(small):
        place = bounds([Run(*shape.box) for shape in group])
        x, level = place.x, runs_at(place.y)
        if not level or any(run.left < x < run.right for run in level):
            continue
        label = min(level, key=lambda run: min(abs(run.left - place.right), abs(place.left - run.right)))
        sign = _sign(group, place, picture_of) if place.height > 0.4 * label.height else None
        if sign and _may_be_tick_box(place, label):
            sign = _state_of_box(picture_of((place.left, place.top, place.right, place.bottom)), sign)
        if sign not in (TICKED, UNTICKED) and _may_be_tick_box(place, label):
            sign = _state_of_disabled_box(group, place, picture_of) or sign
        if sign in (TICKED, UNTICKED) and 0 < label.left - place.right < label.height:
            place.right = label.left - 0.3 * label.height  # so that it joins its label
        elif sign not in (TICK, CROSS) and _is_bullet(place, label, level):
            sign = "•"
            place.right = max(place.right, label.left - 0.3 * label.height)
        if not sign:
            continue
        run = Run(place.left, label.top, place.right, label.bottom, sign, label.size)
        is_tick_box = sign in (TICKED, UNTICKED) and not has_chart_line
        if sign in (TICK, CROSS, "•") or is_tick_box:
            sure.append(run)
            used.update(group)
        elif min(abs(label.left - place.right), abs(place.left - label.right)) > 0.8 * label.height:
            unsure.append(run)  # a sign right beside a label is the key of a chart, or an ornament
    # Dots in rows and columns under short names are a table's, even if it has no rules.
    if not any(shape.slopes for shape in shapes if shape not in used):
        in_table = [sign for sign in unsure if sign.text == DOT and _is_under_name(sign, runs, sure + unsure)]
        sure += in_table
        unsure = [sign for sign in unsure if sign not in in_table]
    return sure, unsure, used


def _is_under_name(sign: Run, runs: list[Run], signs: list[Run]) -> bool:
    if not any(other is not sign and abs(other.x - sign.x) < 2 for other in signs):
        return False
    above = [run for run in runs if run.bottom < sign.y and run.left - 2 < sign.x < run.right + 2]
    return bool(above) and len(max(above, key=lambda run: run.bottom).text) < 25


def _is_small(box: Box) -> bool:
    width, height = box[2] - box[0], box[3] - box[1]
    return min(width, height) > _SMALLEST and max(width, height) < min(_LARGEST, 2.2 * min(width, height))


def _touching_groups(shapes: list[Shape]) -> list[list[Shape]]:
    """Group the shapes that make one sign, such as the two strokes of a cross, or a tick on a disc."""
    groups: list[list[Shape]] = []
    for shape in shapes:
        left, top, right, bottom = groups[-1][-1].box if groups else (0, 0, 0, 0)
        if shape.box[0] < right and left < shape.box[2] and shape.box[1] < bottom and top < shape.box[3]:
            groups[-1].append(shape)
        else:
            groups.append([shape])
    return groups


def _is_bullet(dot: Run, label: Run, level: list[Run]) -> bool:
    """Return whether `dot` is a bullet before the text `label`. `level` has all the runs at the same height.

    A bullet is a disc, a ring or a square of about a third of the line's height.
    """
    if abs(dot.width - dot.height) > 0.8 or not 0.18 < dot.height / label.height < 0.6:
        return False
    follows_text = any(dot.left - run.height < run.right <= dot.left for run in level)
    return 0 < label.left - dot.right < 1.6 * label.height and not follows_text


def _may_be_tick_box(place: Run, label: Run) -> bool:
    return abs(place.width - place.height) < 1 and 0.6 <= place.height / label.height < 1.6


def _state_of_box(picture: Image.Image, sign: str) -> str:
    """Return the state of a tick box or a radio button. For any other drawing, return the sign that it was given."""
    grey = picture.convert("L")
    width, height = grey.size
    core = grey.crop((round(0.28 * width), round(0.28 * height), round(0.72 * width), round(0.72 * height)))
    row = grey.crop((0, height // 2, width, height // 2 + 1)).tobytes()
    column = grey.crop((width // 2, 0, width // 2 + 1, height)).tobytes()
    rim = max(2, width // 7)
    has_outline = all(min(line[:rim]) < _PALE and min(line[-rim:]) < _PALE for line in (row, column))
    if not has_outline:
        return sign
    if sign in (TICK, CROSS):
        return TICKED if sign == TICK or max(row) > _PALE else sign
    if min(core.tobytes()) > _PALE:
        return UNTICKED
    between_ring_and_dot = max(row[1 : width // 3 + 1], default=0)
    has_ring_around_dot = between_ring_and_dot > max(min(row[:rim]), row[width // 2]) + _INK_CONTRAST
    return TICKED if has_ring_around_dot else sign


def _state_of_disabled_box(group: list[Shape], place: Run, picture_of: Callable[[Box], Image.Image]) -> str | None:
    """Return the state of a tick box or a radio button that is drawn in pale grey, or None for any other drawing."""
    if all(shape.is_solid for shape in group):
        return None
    box = place.left, place.top, place.right, place.bottom
    darkest, _ = ImageStat.Stat(picture_of(box).convert("L")).extrema[0]
    if not _DARKEST_DISABLED < darkest < _PALEST_DISABLED:
        return None

    def darkened(part: Box) -> Image.Image:
        return picture_of(part).convert("L").point(lambda shade: 255 - min((255 - shade) * 150 // (255 - darkest), 255))

    state = _state_of_box(darkened(box), _sign(group, place, darkened) or OTHER_SIGN)
    return state if state in (TICKED, UNTICKED) else None


def _sign(group: list[Shape], place: Run, picture_of: Callable[[Box], Image.Image]) -> str | None:
    """Return the character for the sign that some shapes draw, such as a tick, or None if they show nothing."""
    if all(shape.is_solid for shape in group):
        return None if min(group[-1].colour or [0]) > 200 else DOT
    ink = _ink(picture_of((place.left, place.top, place.right, place.bottom)))
    if not ink:
        return None
    sign = _name_of(ink)
    if sign in (TICK, CROSS):
        return sign
    # A badge or a box may have its tick or cross inside it.
    margin_x, margin_y = 0.2 * place.width, 0.2 * place.height
    middle = picture_of((place.left + margin_x, place.top + margin_y, place.right - margin_x, place.bottom - margin_y))
    inner_sign = _name_of(_ink(middle))
    return inner_sign if inner_sign in (TICK, CROSS) else sign


def _ink(picture: Image.Image) -> list[Point]:
    """Return the pixels that differ from the picture's background, which most of its border shows."""
    grey = picture.convert("L")
    shades, width = grey.tobytes(), grey.width
    border = sorted(shades[:width] + shades[-width:] + shades[::width] + shades[width - 1 :: width])
    corners = sorted([shades[0], shades[width - 1], shades[-width], shades[-1], border[len(border) // 2]])
    background = corners[2]
    return [
        (index % width, index // width) for index, shade in enumerate(shades) if abs(shade - background) > _INK_CONTRAST
    ]


def _name_of(ink: list[Point]) -> str:
    """Return CROSS, TICK, DOT or OTHER_SIGN, by where these pixels lie in a grid of five by five cells."""
    if len(ink) < 6:
        return OTHER_SIGN
    left, top, right, bottom = box_around(ink)
    width, height = right - left + 1, bottom - top + 1
    cells = {(int(5 * (x - left + 0.5) / width), int(5 * (y - top + 0.5) / height)) for x, y in ink}
    density = len(ink) / (width * height)
    has_corners = {(0, 0), (4, 0), (0, 4), (4, 4), (2, 2)} <= cells
    if has_corners and density < 0.75 and len(cells & {(2, 0), (2, 4), (0, 2), (4, 2)}) < 2:
        return CROSS
    has_tick_ends = (4, 0) in cells and bool(cells & {(1, 4), (2, 4)}) and bool(cells & {(0, 2), (0, 3)})
    if has_tick_ends and density < 0.55 and not cells & {(0, 0), (1, 0), (4, 4), (4, 3)}:
        return TICK
    return DOT if density > 0.65 else OTHER_SIGN
