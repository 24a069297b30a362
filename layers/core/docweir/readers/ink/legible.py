"""Guesses where the legible words are, for a parser that gives no boxes. They have dense, dark and sharp edges."""

from statistics import median
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter

from docweir.model.blocks import Box
from docweir.readers.ink.shapes import (
    Pixels,
    area_of,
    at_least,
    patches_of,
    percentile,
    touches_any,
    without_thin_parts,
)

_WEAKEST_EDGE = 40  # grey levels within two pixels
_EDGE_SHARE = 0.3  # of the page's strongest edges
_LEAST_EDGES = 64  # of 255: the share of the pixels along a word that are edges
_LOWEST_SCRIBBLE = 14  # pixels. In a lower line, the gaps between words may be too narrow to see.
_FULL_ROW = 200  # of 255: the share of ink in a row of pixels that a rule or a band runs along
_NARROWED = 3  # the mask is made this much narrower, which saves time
_LONG_WORD = 6  # in heights of its small letters
_LONG_WORDS_SHARE = 0.2  # of the length of a text's words is in long words, at the least


class _Word(NamedTuple):
    area: Pixels  # on the mask
    length: int  # in the page's pixels
    thickness: float  # the height of its small letters


class Guess(NamedTuple):
    words: list[Box]  # or whole lines, where the words are close together
    scribbles: list[Box]  # lines that a pen has crossed out


def guess_words(page: Image.Image) -> Guess:
    """Return the boxes of the sharp words on the page and, apart from them, those of scribbles."""
    words, scribbles = _guess_at_this_size(page)
    # A scribble over large type falls into pieces, which join at half the size.
    large = [box for box in _guess_at_this_size(page.reduce(2)).scribbles if not touches_any(box, scribbles)]
    return Guess(words, scribbles + large)


def _guess_at_this_size(page: Image.Image) -> Guess:
    mask = _dense_edges(page)
    words = _words_in(mask)
    long_words = [word for word in words if word.length >= _LONG_WORD * word.thickness]
    guess = Guess([], [])
    if sum(word.length for word in long_words) <= _LONG_WORDS_SHARE * sum(word.length for word in words):
        return guess  # these are the sharp spots of a photo

    usual = median(word.thickness for word in long_words)
    width, height = mask.size
    for (left, top, right, bottom), _, thickness in words:
        if thickness < 0.55 * usual:
            continue  # it may be what is left of a covered line
        rim = max(0, 1.45 * thickness - (bottom - top)) / 2  # for the tall letters
        box = left / width, (top - rim) / height, right / width, (bottom + rim) / height
        is_scribble = _is_scribble(page.crop((left * _NARROWED, top, right * _NARROWED, bottom)))
        (guess.scribbles if is_scribble else guess.words).append(box)
    return guess


def _is_scribble(line: Image.Image) -> bool:
    """Check for a long line with ink in every column. Writing has gaps, and a rule or a band fills a whole row."""
    if line.height < _LOWEST_SCRIBBLE or line.width < 12 * line.height:
        return False
    line = line.crop((line.height, 0, line.width - line.height, line.height))  # its ends reach past the ink
    halfway = (percentile(line, 0.05) + percentile(line, 0.95)) // 2
    ink = ImageChops.invert(at_least(line, halfway))
    columns = ink.resize((ink.width, 1), Image.Resampling.BOX)
    rows = ink.resize((1, ink.height), Image.Resampling.BOX)
    is_irregular = percentile(columns, 0.9) > 2 * percentile(columns, 0.1)  # unlike a chart's hatching
    return percentile(columns, 0.02) > 0 and is_irregular and percentile(rows, 1) < _FULL_ROW


def _dense_edges(page: Image.Image) -> Image.Image:
    """Return a mask that is white wherever strong upright edges follow each other closely."""
    edges = ImageChops.difference(ImageChops.offset(page, 1, 0), ImageChops.offset(page, -1, 0))
    strongest = percentile(edges, 0.999)
    strong = at_least(edges, max(_WEAKEST_EDGE, round(_EDGE_SHARE * strongest)))
    dense = strong.reduce((_NARROWED, 1)).filter(ImageFilter.BoxBlur((3, 0)))
    return without_thin_parts(at_least(dense, _LEAST_EDGES), 0, 1)


def _words_in(mask: Image.Image) -> list[_Word]:
    words = []
    for patch in patches_of(mask):
        left, top, right, bottom = area_of(patch)
        length = (right - left) * _NARROWED
        thickness = sum(end - start for _, start, end in patch) / (right - left)
        if length > 1.2 * thickness and bottom - top < 3 * thickness:
            words.append(_Word((left, top, right, bottom), length, thickness))
    return words
