"""Find text that nobody can read because other letters are printed in the same place."""

import ctypes
import re
from collections import defaultdict

from pypdfium2 import raw

from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.bulk import Address
from docweir.readers.pdf.content.doubts import OVERPRINTED, Sorted
from docweir.readers.pdf.content.fragments import has_overlap, single_words
from docweir.readers.pdf.content.letters import Fragment, Letters
from docweir.readers.pdf.content.objects import PageObjects, boxes_of, fill_colours, intersection, matrices
from docweir.readers.pdf.content.styles import WHITE
from docweir.readers.pdf.geometry import LARGE

_LEAST_PILE = 4  # letters in a row, each on the one before it
_LEAST_LAYERS = 3  # of different words. Two words in one place can often be made out.
_REACH = 6  # objects. PDFium compares a text only with the few before it.
_BLOT = re.compile(r"([#@MW■▓])\1{2,}")  # one such row makes a word unreadable
_FIRST_JOINED_SCRIPT = "\u0590"  # the letters of later scripts may stand on each other


def hide_overprinted(text: Sorted, letters: Letters) -> None:
    """Move the letters that are piled up or typed over from `text.visible` to `text.hidden`."""
    unreadable = _piled_letters(letters)
    text.has_overlap = has_overlap(text.visible)
    if text.has_overlap:
        unreadable |= _typed_over(single_words(text.visible, letters), letters)
    if not unreadable:
        return
    words, text.visible = single_words(text.visible, letters), []
    for word in words:
        for is_unreadable, part in letters.split(word, unreadable.__contains__):
            if is_unreadable:
                text.hidden.append((OVERPRINTED, part))
            else:
                text.visible.append(part)


def whiten_wiped_out(letters: Letters, objects: PageObjects) -> bool:
    """Paint white each text that is printed again in white, in the same place. Return whether there was any.

    PDFium reports only the first of the two, but a person sees the second. Only the page in memory changes.
    """
    unreported = set(letters.style_of.values()).difference([style for style, _, _ in letters.stretches])
    copy_styles = {style for style in unreported if style.colour in (WHITE, None) and not style.is_invisible}
    if not copy_styles:
        return False
    copies = [address for address, style in letters.style_of.items() if address and style in copy_styles]
    originals = []
    for copy, fill in zip(copies, fill_colours(bulk.pointers(copies)), strict=True):
        order = objects.paint_order[copy]
        earlier = objects.addresses[max(order - _REACH, 0) : order] if fill == (*WHITE, 255) else []
        originals += [address for address in earlier if _is_under_copy(address, copy, letters)]
    for address in originals:
        raw.FPDFPageObj_SetFillColor(ctypes.cast(address, raw.FPDF_PAGEOBJECT), *WHITE, 255)
    return bool(originals)


def _is_under_copy(address: Address, copy: Address, letters: Letters) -> bool:
    """Check whether an object is plain text that has exactly the font and the place of a later one."""
    style, copy_style = letters.style_of.get(address), letters.style_of[copy]
    if not style or style.colour in (WHITE, None):
        return False
    if any(getattr(style, name) != getattr(copy_style, name) for name in ("font", "size", "clip", "layer")):
        return False
    matrix, copy_matrix = matrices(bulk.pointers([address, copy]))
    box, copy_box = boxes_of([address, copy])
    return matrix == copy_matrix and abs(box[2] - copy_box[2]) < 0.2 * style.size


def _piled_letters(letters: Letters) -> set[int]:
    """Return the indexes of the letters that are set so tightly that they lie on each other."""
    piled: set[int] = set()
    jumps = letters.jumps
    for first, last in zip(jumps, jumps[_LEAST_PILE - 2 :], strict=False):
        if last - first == _LEAST_PILE - 2 and _is_pile(range(first, last + 2), letters):
            piled.update(range(first, last + 2))
    return piled


def _is_pile(indexes: range, letters: Letters) -> bool:
    text = letters.text[indexes.start : indexes.stop]
    # The same letter is repeated to fake bold type.
    if " " in text or not text.isprintable() or len(set(text)) < 3 or max(text) >= _FIRST_JOINED_SCRIPT:
        return False
    return all(_lies_on_next(index, letters) for index in indexes[:-1])


def _lies_on_next(index: int, letters: Letters) -> bool:
    """Check whether two letters that follow each other share most of their place."""
    left, next_left = letters.lefts[index : index + 2]
    right, next_right = letters.rights[index : index + 2]
    if min(right, next_right) - max(left, next_left) < 0.55 * min(right - left, next_right - next_left):
        return False
    ink, next_ink = letters.ink_box(index), letters.ink_box(index + 1)
    shared = intersection(ink, next_ink)
    is_ligature = ink == next_ink
    return not is_ligature and shared[0] < shared[2] and shared[1] < shared[3]


def _typed_over(words: list[Fragment], letters: Letters) -> set[int]:
    """Return the indexes of the letters in each place where several words, or a word and a blot, are printed."""
    unreadable: set[int] = set()
    for stack in _stacks(words):
        # Each point along the line gets the words that have a letter there.
        texts_at: dict[int, set[str]] = defaultdict(set)
        for word in stack:
            for x in range(int(word.left), int(min(word.right, letters.width)) + 1):
                texts_at[x].add(word.text)
        for word in stack:
            indexes = range(word.start, word.stop)
            covered = [index for index in indexes if _is_unreadable(texts_at[int(letters.middle(index))])]
            if len(covered) > 1:
                unreadable.update(covered)
    return unreadable


def _is_unreadable(texts: set[str]) -> bool:
    """Check whether these texts, printed in one place, hide each other."""
    return len(texts) >= _LEAST_LAYERS or (len(texts) > 1 and any(map(_BLOT.fullmatch, texts)))


def _stacks(words: list[Fragment]) -> list[list[Fragment]]:
    """Return the groups of words that overlap on one baseline. A watermark is in none."""
    level = [word for word in words if not word.style.angle and len(word.text) > 1 and word.style.size < LARGE]
    lines: list[list[Fragment]] = []
    for word in sorted(level, key=lambda word: word.style.baseline):
        if not lines or word.style.baseline - lines[-1][0].style.baseline > 0.2 * word.style.size:
            lines.append([])
        lines[-1].append(word)
    stacks: list[list[Fragment]] = []
    for line in lines:
        right = float("-inf")
        for word in sorted(line, key=lambda word: word.left):
            if word.left >= right:
                stacks.append([])
            stacks[-1].append(word)
            right = max(right, word.right)
    return [stack for stack in stacks if len(stack) > 1]
