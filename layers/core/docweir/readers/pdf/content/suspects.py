"""Find the text that may be hidden, from positions and colours alone."""

from bisect import bisect
from collections import defaultdict
from functools import cache

from docweir.model.blocks import Box
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.doubts import CLEAR_CONTRAST, Doubt, contains, middle_of
from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.objects import PageObjects, boxes_of
from docweir.readers.pdf.content.styles import WHITE, Colour

_BLOCK = "█"


def find_doubts(
    fragments: list[Fragment], letters: Letters, objects: PageObjects, shapes: list[Shape]
) -> dict[Fragment, Doubt]:
    """Return the fragments that may be hidden, judged by positions and colours alone, each with its reasons."""
    styles = {fragment.style for fragment in fragments}
    pale = {style for style in styles if _may_blend(style.colour, WHITE)}
    doubts = {fragment: Doubt() for fragment in fragments if fragment.style in pale}
    filled = [shape for shape in shapes if shape.is_filled]
    if _BLOCK in letters.text:
        filled = sorted(filled + _rows_of_blocks(fragments, letters, objects), key=lambda shape: shape.order)
        fragments = [fragment for fragment in fragments if _BLOCK not in fragment.text]
    finder = _Finder(fragments if filled else [], letters)
    for shape in filled:
        for fragment in finder.overlapping(shape.box):
            if shape.order > _first_painted(fragment, letters, objects):
                _note_shape_over(doubts.setdefault(fragment, Doubt()), shape, fragment)
            elif _may_blend(fragment.style.colour, shape.colour):
                _note_shape_under(doubts.setdefault(fragment, Doubt()), shape, fragment)
            elif fragment in doubts and shape.is_solid and contains(shape.box, middle_of(fragment, letters)):
                del doubts[fragment]  # such as white text on a dark band
            elif fragment in doubts:
                doubts[fragment].is_on_shape = True
    for fragment in fragments:
        if fragment.style.layer or fragment.style.has_shaped_clip:
            doubts.setdefault(fragment, Doubt())
    return doubts


def _rows_of_blocks(fragments: list[Fragment], letters: Letters, objects: PageObjects) -> list[Shape]:
    """Return a shape for each box that is typed as a row of "█" characters, since it may cover text."""
    shapes = []
    for fragment in fragments:
        if _BLOCK in fragment.text:
            box = letters.box(fragment.start, fragment.stop, fragment.style)
            order = objects.paint_order[letters.objects[fragment.start]]
            shapes.append(Shape(box, order, fragment.style.colour, is_one_piece=True))
    return shapes


def _first_painted(fragment: Fragment, letters: Letters, objects: PageObjects) -> int:
    addresses = filter(None, letters.objects[fragment.start : fragment.stop])
    return min(map(objects.paint_order.__getitem__, addresses))


def _note_shape_over(doubt: Doubt, shape: Shape, fragment: Fragment) -> None:
    doubt.cover = shape
    if shape.is_picture or fragment.style.is_stencil:
        doubt.picture = shape


def _note_shape_under(doubt: Doubt, shape: Shape, fragment: Fragment) -> None:
    doubt.is_on_shape = True
    # Letters with a gradient are a drawing, with transparent text on top that can be selected.
    may_draw_the_text = shape.colour is None and fragment.style.colour is None
    if shape.is_picture or may_draw_the_text:
        doubt.picture = shape


def settle_shadows(
    doubts: dict[Fragment, Doubt], visible: list[Fragment], letters: Letters, objects: PageObjects
) -> None:
    """Remove from `doubts` the text that is only the shadow or the outline of visible text.

    Text whose copy in the same place can be seen is also added to `visible`. The other doubts get their `twins`: the
    objects that draw the same text again.
    """
    unclear = [fragment for fragment in doubts if not fragment.style.layer]
    if not unclear:
        return
    visible_by_text: dict[str, list[Fragment]] = defaultdict(list)
    for fragment in visible:
        visible_by_text[fragment.text].append(fragment)
    reported = set(letters.objects)

    @cache
    def twins_of(address: Address) -> list[Address]:
        """Return the objects that draw this one's text again in the same place. PDFium reports only the first."""
        size, order = letters.style_of[address].size, objects.paint_order[address]
        twins = []
        for twin in objects.addresses[order + 1 : order + 6]:
            twin_style = letters.style_of.get(twin)
            if twin in reported or not twin_style or twin_style.is_invisible or twin_style.layer:
                continue
            box, twin_box = boxes_of([address, twin])
            if all(abs(a - b) < 0.2 * size for a, b in zip(box, twin_box, strict=True)):
                twins.append(twin)
        return twins

    for fragment in unclear:
        doubt = doubts[fragment]
        doubt.twins = twins_of(letters.objects[fragment.start])
        if doubt.cover or fragment.style.has_shaped_clip:
            continue
        behind = fragment.style.colour or WHITE
        if any(map(fragment.is_copy_of, visible_by_text[fragment.text])):
            del doubts[fragment]
        elif not all(_may_blend(letters.style_of[twin].colour, behind) for twin in doubt.twins):
            del doubts[fragment]
            visible.append(fragment)


def _may_blend(text: Colour | None, background: Colour | None) -> bool:
    if text is None or background is None:
        return True
    contrast = max(abs(text[0] - background[0]), abs(text[1] - background[1]), abs(text[2] - background[2]))
    return contrast < CLEAR_CONTRAST


class _Finder:
    """Finds the fragments whose middle a box overlaps, without a look at every fragment of the page."""

    def __init__(self, fragments: list[Fragment], letters: Letters) -> None:
        level = [fragment for fragment in fragments if not fragment.style.angle]
        self._level = sorted(level, key=self._height_of)
        self._heights = list(map(self._height_of, self._level))
        self._turned = [(fragment, middle_of(fragment, letters)) for fragment in fragments if fragment.style.angle]

    @staticmethod
    def _height_of(fragment: Fragment) -> float:
        return fragment.style.baseline - 0.3 * fragment.style.size

    def overlapping(self, box: Box) -> list[Fragment]:
        left, top, right, bottom = box
        level = self._level[bisect(self._heights, top) : bisect(self._heights, bottom)]
        found = [fragment for fragment in level if fragment.left < right - 1 and left + 1 < fragment.right]
        for fragment, core in self._turned:
            if core[0] < right and left < core[2] and core[1] < bottom and top < core[3]:
                found.append(fragment)
        return found
