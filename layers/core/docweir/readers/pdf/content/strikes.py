"""Find crossed-out text. A PDF does not label it: a line is simply drawn through the letters."""

import re
from bisect import bisect
from collections.abc import Callable
from itertools import pairwise
from operator import attrgetter

import pypdfium2
from PIL import Image

from docweir.readers.pdf.content.doubts import CLEAR_CONTRAST
from docweir.readers.pdf.content.fragments import single_words
from docweir.readers.pdf.content.graphics import Graphics, Shape, joined_rules
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.objects import PageObjects, box_around
from docweir.readers.pdf.content.snapshots import Camera, difference, nothing_drawn, share_above
from docweir.readers.pdf.content.styles import WHITE
from docweir.readers.pdf.geometry import Rule

_LOWEST, _HIGHEST = 0.13, 0.52  # where such a line lies above the baseline, as shares of the type size
_THICKEST = 0.35  # as a share of the type size
_LARGEST_TYPE = 100  # points
_LARGEST_DOT, _TALLEST_WAVE, _TALLEST_SLASH = 2, 6, 40  # points
_WORD = re.compile(r"[^\W\d]{3}")
_TYPED_STROKE = re.compile(r"X{2,}|x{3,}|/{2,}|-{2,}|[–—]+")


def odd_strokes(shapes: list[Shape]) -> list[Rule]:
    """Return a horizontal line in place of each dotted, wavy or slanted one, since those cross text out too."""
    dots, lines = [], []
    for shape in shapes:
        left, top, right, bottom = shape.box
        width, height = right - left, bottom - top
        middle = Rule((top + bottom) / 2, left, right)
        is_wave = height < _TALLEST_WAVE and width > 3 * height and not shape.is_solid
        is_slash = shape.is_slash and height < min(width, _TALLEST_SLASH)
        if max(width, height) < _LARGEST_DOT:
            dots.append(middle)
        elif is_wave or is_slash:
            lines.append(middle)
    return lines + joined_rules(dots)


def thick_strokes(shapes: list[Shape], letters: Letters) -> list[Rule]:
    """Return a line in place of each bar that is thin beside the text that it crosses, and has its colour."""
    lines = []
    bars = [shape for shape in shapes if shape.is_solid and shape.box[3] - shape.box[1] < _THICKEST * _LARGEST_TYPE]
    styles = sorted({style for style, _, _ in letters.stretches} if bars else (), key=attrgetter("baseline"))
    for bar in bars:
        left, top, right, bottom = bar.box
        nearest = bisect(styles, bottom, key=attrgetter("baseline"))
        for style in styles[nearest : nearest + 3]:
            if style.colour == bar.colour and bottom - top < min(_THICKEST * style.size, (right - left) / 2):
                lines.append(Rule((top + bottom) / 2, left, right))
    return lines


def pictured_strokes(
    shapes: list[Shape], fragments: list[Fragment], page: pypdfium2.PdfPage, letters: Letters, objects: PageObjects
) -> list[Rule]:
    """Return a line in place of each gradient or picture of one line's height that shows only a stroke or a cross."""
    suspects = [shape for shape in shapes if _may_picture_a_stroke(shape)]
    if not suspects:
        return []
    # Transparent text may lie on a picture of its own letters.
    lines = sorted((each for each in fragments if each.style.colour), key=_baseline)
    suspects = [shape for shape in suspects if _lies_on_text(shape, lines)]
    if not suspects:
        return []
    corners = [corner for shape in suspects for corner in (shape.box[:2], shape.box[2:])]
    camera = Camera(page, letters, box_around(corners))
    with nothing_drawn(objects):
        picture = camera.take_of([objects.addresses[shape.order] for shape in suspects])
    boxes = [shape.box for shape in suspects if _shows_a_stroke(camera.crop(picture, shape.box))]
    return [Rule((top + bottom) / 2, left, right) for left, top, right, bottom in boxes]


def _may_picture_a_stroke(shape: Shape) -> bool:
    left, top, right, bottom = shape.box
    is_plain = shape.colour is not None and (shape.is_one_piece or shape.has_curves)
    return shape.is_filled and not is_plain and _TALLEST_WAVE <= bottom - top < min(_TALLEST_SLASH, right - left)


def _baseline(fragment: Fragment) -> float:
    return fragment.style.baseline


def _lies_on_text(shape: Shape, fragments: list[Fragment]) -> bool:
    """Check that a shape is about as tall as some text that it overlaps. The fragments are sorted by baseline."""
    left, top, right, bottom = shape.box
    level = fragments[bisect(fragments, (top + bottom) / 2, key=_baseline) : bisect(fragments, bottom, key=_baseline)]
    return any(bottom - top < 2 * each.style.size and each.left < right and left < each.right for each in level)


def _shows_a_stroke(picture: Image.Image) -> bool:
    """Check for a little ink that runs from side to side, through the middle."""
    ink = difference(picture, Image.new("RGB", picture.size, WHITE)).point(lambda shade: 255 * (shade > CLEAR_CONTRAST))
    width, height = ink.size
    columns = ink.resize((width, 1), Image.Resampling.BOX)
    middle = ink.crop((0.4 * width, 0.4 * height, 0.6 * width + 1, 0.6 * height + 1))
    is_thin = share_above(ink, 0) < 0.3 and share_above(columns, 127) == 0  # and not writing or a frame
    return is_thin and share_above(columns, 0) > 0.8 and middle.getbbox() is not None


def without_typed_strokes(fragments: list[Fragment]) -> tuple[list[Fragment], list[Rule]]:
    """Return the fragments without each row of X, / or dashes that is typed over a word, and a line for each row."""
    rows = {fragment for fragment in fragments if _TYPED_STROKE.fullmatch(fragment.text) and not fragment.style.angle}
    words = sorted((fragment for fragment in fragments if rows and fragment not in rows), key=_baseline)
    strokes = {}
    for row in rows:
        baseline, size = row.style.baseline, row.style.size
        stroke = Rule(baseline - (_LOWEST + _HIGHEST) / 2 * size, row.left, row.right)
        first, stop = (bisect(words, baseline + shift * size, key=_baseline) for shift in (-0.15, 0.15))
        least_overlap = min(0.4 * size, 0.9 * (row.right - row.left))
        crossed = [word for word in words[first:stop] if _overlap(word, stroke) > least_overlap]
        if crossed:
            strokes[row] = stroke._replace(end=min(row.right, max(word.right for word in crossed)))
    return [fragment for fragment in fragments if fragment not in strokes], sorted(strokes.values())


def mark_struck(
    fragments: list[Fragment], strokes: list[Rule], letters: Letters, graphics: Graphics
) -> tuple[list[Fragment], list[Rule]]:
    """Return the fragments with the crossed-out ones marked, and the strokes that cross nothing out."""
    if not strokes:
        return fragments, strokes
    lines: dict[tuple[float, float], list[Fragment]] = {}
    for fragment in fragments:
        if not fragment.style.angle:
            lines.setdefault((fragment.style.baseline, fragment.style.size), []).append(fragment)
    places = sorted(lines)
    reach = _HIGHEST * min(max((size for _, size in places), default=0), _LARGEST_TYPE)
    strokes_through: dict[Fragment, list[Rule]] = {}
    other_strokes = []
    for stroke in strokes:
        crossed = []
        for baseline, size in places[bisect(places, (stroke.at,)) : bisect(places, (stroke.at + reach,))]:
            if _LOWEST * size < baseline - stroke.at < _HIGHEST * size:
                crossed += [each for each in lines[baseline, size] if _overlap(each, stroke) > 0.2 * size]
        if any(" " in fragment.text for fragment in crossed):
            return mark_struck(single_words(fragments, letters), strokes, letters, graphics)
        is_for_text = crossed and (_ends_with_text(stroke, crossed) or _crosses_a_row(stroke, crossed))
        is_covered = is_for_text and graphics.hides(stroke, (crossed[0].left + crossed[0].right) / 2)
        if is_for_text and not is_covered and _crosses_a_letter(stroke, crossed, letters):
            for fragment in crossed:
                strokes_through.setdefault(fragment, []).append(stroke)
        else:
            other_strokes.append(stroke)
    marked = []
    for fragment in fragments:
        if fragment not in strokes_through:
            marked.append(fragment)
            continue
        for is_struck, part in letters.split(fragment, _crossed_test(strokes_through[fragment], letters)):
            part.is_struck = is_struck
            marked.append(part)
    return marked, other_strokes


def _overlap(fragment: Fragment, stroke: Rule) -> float:
    return min(fragment.right, stroke.end) - max(fragment.left, stroke.start)


def _ends_with_text(stroke: Rule, crossed: list[Fragment]) -> bool:
    """Return whether a line ends near the text that it crosses. A chart's or a table's line runs far past the text."""
    slack = 1.5 * crossed[0].style.size
    left, right = min(fragment.left for fragment in crossed), max(fragment.right for fragment in crossed)
    return stroke.start > left - slack and stroke.end < right + slack


def _crosses_a_row(stroke: Rule, crossed: list[Fragment]) -> bool:
    """Return whether a line runs through a table's row, from its label on."""
    label, *others = sorted(crossed, key=attrgetter("left"))
    size = label.style.size
    if not others or abs(label.left - stroke.start) > 2 * size or not _WORD.match(label.text):
        return False
    is_level = all(abs(other.style.baseline - label.style.baseline) < 0.05 * size for other in others)
    has_cells = any(after.left - before.right > size for before, after in pairwise([label, *others]))
    return is_level and has_cells


def _crosses_a_letter(stroke: Rule, crossed: list[Fragment], letters: Letters) -> bool:
    """Return whether a line crosses a letter or a digit.

    A tick on a chart's axis may touch only a label's last sign.
    """
    is_crossed = _crossed_test([stroke], letters)
    for fragment in crossed:
        if any(letters.text[index].isalnum() and is_crossed(index) for index in range(fragment.start, fragment.stop)):
            return True
    return False


def _crossed_test(strokes: list[Rule], letters: Letters) -> Callable[[int], bool]:
    return lambda index: any(stroke.start - 0.5 < letters.middle(index) < stroke.end + 0.5 for stroke in strokes)
