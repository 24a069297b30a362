"""Separate the text that a person can see from the text that is hidden.

Positions and colours decide nearly all text. For the rest, the page is drawn with and without that text. This finds
hidden text however it was hidden: by a box, a picture, its colour, a layer or transparency.
"""

from collections.abc import Callable

import pypdfium2

from docweir.model.blocks import Box
from docweir.readers.pdf.content.doubts import OUT_OF_VIEW, REDACTED, SMALLEST_READABLE, TINY, Sorted
from docweir.readers.pdf.content.fragments import read_fragments, single_words
from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.inspection import Inspection
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.objects import PageObjects, intersection
from docweir.readers.pdf.content.styles import Style
from docweir.readers.pdf.content.suspects import find_doubts, settle_shadows

_SMALLEST_BESIDE_ORDINARY_TEXT = 2.1  # points. Such text is read only on a page that was shrunk as a whole
_ORDINARY_SIZE = 8


def sort_by_visibility(
    page: pypdfium2.PdfPage, letters: Letters, objects: PageObjects, shapes: list[Shape], redactions: list[Box]
) -> Sorted:
    """Cut the page's letters into fragments, and return them grouped by whether a person can see them."""
    phrases = read_fragments(letters)
    result = Sorted()
    result.visible = _in_view(phrases, letters, result)
    if not result.hidden and not redactions and not find_doubts(phrases, letters, objects, shapes):
        return result
    # Some text may be hidden, so the page is checked word by word.
    result = Sorted()
    fragments = _in_view(single_words(phrases, letters), letters, result)
    for box in redactions:
        fragments = _without_box(fragments, box, letters, result)
    doubts = find_doubts(fragments, letters, objects, shapes)
    result.visible = [fragment for fragment in fragments if fragment not in doubts]
    settle_shadows(doubts, result.visible, letters, objects)
    if doubts:
        Inspection(page, letters, doubts, result).run()
    result.visible.sort(key=lambda fragment: fragment.start)
    return result


def _in_view(fragments: list[Fragment], letters: Letters, result: Sorted) -> list[Fragment]:
    """Return the fragments that lie on the page, inside their clip, and are large enough to read.

    The others are added to `result.hidden`.
    """
    kept = []
    page_box = 0, 0, letters.width, letters.height
    smallest = _smallest_readable(letters)
    style = None
    for fragment in fragments:
        if fragment.style is not style:
            style = fragment.style
            left, top, right, bottom = window = intersection(page_box, style.clip)
            is_tiny = (style.size < smallest or style.is_squeezed) and not style.is_invisible
            is_level_with_window = not style.angle and top <= style.baseline - 0.3 * style.size <= bottom
        if is_tiny:
            result.hidden.append((TINY, fragment))
        elif _is_inside_one_glyph(fragment, letters):
            result.hidden.append((OUT_OF_VIEW, fragment))
        elif is_level_with_window and left <= fragment.left < fragment.right <= right:
            kept.append(fragment)
        else:
            for is_inside, part in letters.split(fragment, _inside_test(window, letters, style)):
                if is_inside:
                    kept.append(part)
                else:
                    result.hidden.append((OUT_OF_VIEW, part))
    return kept


def _is_inside_one_glyph(fragment: Fragment, letters: Letters) -> bool:
    """Check for a word that has no glyphs of its own. WeasyPrint gives a "…" all the words that it has cut off."""
    before = fragment.start - 2  # the end of the word before it
    if before < 0 or letters.rights[before] != fragment.right or letters.lefts[before] != fragment.left:
        return False
    is_same_glyph = letters.objects[before] == letters.objects[fragment.start] and not fragment.style.angle
    return is_same_glyph and letters.text[before + 1] == " " and fragment.text.isascii()


def _smallest_readable(letters: Letters) -> float:
    ordinary = sum([stop - start for style, start, stop in letters.stretches if style.size >= _ORDINARY_SIZE])
    return _SMALLEST_BESIDE_ORDINARY_TEXT if ordinary > len(letters.text) / 4 else SMALLEST_READABLE


def _inside_test(box: Box, letters: Letters, style: Style) -> Callable[[int], bool]:
    def is_inside(index: int) -> bool:
        left, top, right, bottom = letters.box(index, index + 1, style)
        return box[0] <= (left + right) / 2 <= box[2] and box[1] <= (top + bottom) / 2 <= box[3]

    return is_inside


def _without_box(fragments: list[Fragment], box: Box, letters: Letters, result: Sorted) -> list[Fragment]:
    """Return the fragments without the letters in a box that is marked for redaction. Add those to `result.hidden`."""
    kept = []
    for fragment in fragments:
        if not fragment.style.angle and not box[1] <= fragment.style.baseline <= box[3] + fragment.style.size:
            kept.append(fragment)
            continue
        for is_inside, part in letters.split(fragment, _inside_test(box, letters, fragment.style)):
            if is_inside:
                result.hidden.append((REDACTED, part))
            else:
                kept.append(part)
    return kept
