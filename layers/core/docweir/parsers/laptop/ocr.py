"""Local OCR of pages. It also reports the writing that it could not read."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from docweir.model import gate
from docweir.model.blocks import Block, Extraction, Word
from docweir.parsers.laptop import ocr_engine, quads
from docweir.parsers.laptop.ocr_words import CONTRAST, line_words, smudges
from docweir.parsers.laptop.quads import Quad
from docweir.readers import pictures
from docweir.readers.ink.lost_lines import with_lost_lines
from docweir.readers.lines import Line, read_lines

_DPI = 200
_LONGEST_SIDE = 3400  # pixels
_DOCUMENT_WORDS = 20  # an image with this many words counts as a document
_PICTURE_SHARE = 0.4  # a picture differs from its median shade over more of its area than a page of text does
_BLANK_SHARE = 0.002  # of a blank page may be ink
_SLOPE_LINES = 15  # the longest lines show how the page is turned


def read_pages(path: Path, pages: list[int], is_image: bool) -> Extraction:
    """Read these pages with OCR. In the result they are numbered from 1, as `merge` expects."""
    reply = Extraction([], pages=len(pages), parser="ocr", modality="image" if is_image else "document")
    for number, image in enumerate(_drawn(path, pages), 1):
        lines, words = read_image(image)
        reply.blocks += read_lines(lines, number)
        score = gate.score_words("ocr", words, number)
        score = with_lost_lines(score, image, score.sound)
        if score.words:
            reply.scores.append(score)
        elif _is_picture(image):
            reply.blocks.append(Block("figure", page=number))
            reply.notes.append(f"Page {pages[number - 1]} is a picture in which OCR found no text.")
        elif _is_blank(image):  # a page with ink gets no score, so the gate holds it as `empty-page`
            reply.scores.append(score)
    gate.stamp(reply.blocks, reply.scores)
    if sum(score.words for score in reply.scores) >= _DOCUMENT_WORDS:
        reply.modality = "document"
    return reply


def read_image(image: Image.Image) -> tuple[list[Line], list[Word]]:
    """Return the image's lines for the layout, and its words for the gate."""
    outlines = ocr_engine.find_lines(image)
    if not outlines:
        return [], []
    rotation = _rotation_to_level(outlines)
    outlines = [ocr_engine.turned_if_across(image, outline) for outline in outlines]
    crops = [quads.crop(image, outline) for outline in outlines]
    reading = ocr_engine.recognize(crops)

    lines: list[Line] = []
    words: list[Word] = []
    for outline, crop, text, letters in zip(outlines, crops, reading.txts, reading.word_results, strict=True):
        words += line_words(image, outline, crop, text, letters)
        if text.strip():
            lines.append(_line(text, outline, rotation, image))
    return lines, [*words, *smudges(image, outlines, words)]


def _rotation_to_level(outlines: list[Quad]) -> NDArray[np.float64]:
    """Return the matrix that turns the page until its lines are level."""
    directions = [(quad[1] - quad[0]) / quads.width(quad) for quad in quads.longest(outlines, _SLOPE_LINES)]
    across, down = np.median(directions, axis=0)
    return np.array([[across, -down], [down, across]])


def _line(text: str, outline: Quad, rotation: NDArray[np.float64], image: Image.Image) -> Line:
    level = outline @ rotation
    left, top = level.min(axis=0)
    right, bottom = level.max(axis=0)
    width, height = right - left, bottom - top
    padding = min(width, height) / 4  # the engine adds this to its outlines, which would close the gaps between columns
    box = quads.box(outline, image)
    return Line(" ".join(text.split()), left + padding, top, right - padding, bottom, box, height > 3 * width)


def _drawn(path: Path, pages: list[int]) -> Iterator[Image.Image]:
    for image in pictures.draw(path, pages, _LONGEST_SIDE, _DPI):
        tallness = max(1, image.height // image.width)  # a long receipt may stay long, because it is read in tiles
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE * tallness))
        yield image.convert("RGB")


def _is_picture(image: Image.Image) -> bool:
    grey = np.asarray(image.convert("L"))
    differs = np.abs(grey - np.median(grey)) > CONTRAST
    return bool(differs.mean() > _PICTURE_SHARE)


def _is_blank(image: Image.Image) -> bool:
    """Check that almost nothing is darker than its surroundings, apart from grain and a scanner's edges."""
    grey = np.asarray(image.convert("L"))
    window = max(3, max(grey.shape) // 12)
    surroundings = cv2.blur(grey, (window, window))
    without_grain = cv2.blur(grey, (3, 3)).astype(np.int16)
    is_ink = surroundings - without_grain > 12
    edge = max(1, min(grey.shape) // 40)
    return bool(is_ink[edge:-edge, edge:-edge].sum() < _BLANK_SHARE * grey.size)
