"""Guesses where the legible words are, for a parser that gives no boxes. They have dense, dark and sharp edges."""

from statistics import median
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter

from docweir.model.blocks import Box
from docweir.readers.ink.shapes import Pixels, area_of, at_least, patches_of, percentile, without_thin_parts

_WEAKEST_EDGE = 40  # grey levels within two pixels
_EDGE_SHARE = 0.3  # of the page's strongest edges
_LEAST_EDGES = 64  # of 255: the share of the pixels along a word that are edges
_NARROWED = 3  # the mask is made this much narrower, which saves time
_LONG_WORD = 6  # in heights of its small letters
_LONG_WORDS_SHARE = 0.2  # of the length of a text's words is in long words, at the least


class _Word(NamedTuple):
    area: Pixels  # on the mask
    length: int  # in the page's pixels
    thickness: float  # the height of its small letters


def legible_words(page: Image.Image) -> list[Box]:
    """Return the boxes of the words, or of whole lines where the words are close together."""
    mask = _dense_edges(page)
    words = _words_in(mask)
    long_words = [word for word in words if word.length >= _LONG_WORD * word.thickness]
    if sum(word.length for word in long_words) <= _LONG_WORDS_SHARE * sum(word.length for word in words):
        return []  # these are the sharp spots of a photo

    usual = median(word.thickness for word in long_words)
    width, height = mask.size
    boxes = []
    for (left, top, right, bottom), _, thickness in words:
        if thickness >= 0.55 * usual:  # a lower one may be what is left of a covered line
            rim = max(0, 1.45 * thickness - (bottom - top)) / 2  # for the tall letters
            boxes.append((left / width, (top - rim) / height, right / width, (bottom + rim) / height))
    return boxes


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
