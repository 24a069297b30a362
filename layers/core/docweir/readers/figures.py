"""Cuts the pictures out of an image file or a PDF.

A PDF's figure is cut from the page as a person sees it. The embedded image may have more, such as a part that the
author has cropped or covered.
"""

import ctypes
import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from docweir.model.blocks import Box, Extraction
from docweir.readers.limits import damaged
from docweir.readers.pictures import draw

KINDS = ("pdf", "media")  # the formats whose pages we can draw
SIDE = 1024  # the most pixels on a side
MAX_BYTES = 400_000  # so that ten pictures fit, as base64, into the 6 MB of one direct call
_PAGE_SIDE, _PAGE_DPI = 2400, 150
_WHOLE_PAGE: Box = (0, 0, 1, 1)
# Shares of a page. A smaller picture is an icon, and a larger one is a scan or a letterhead.
_SMALLEST, _LARGEST = 0.02, 0.9
_UNITS = 10_000  # PDFium gives places on a page in whole numbers


def as_jpeg(file: Path | IO[bytes]) -> bytes:
    """Return an image as a small JPEG, upright and on a white background. Raises Hold if the file is not an image."""
    return _jpeg(next(draw(file, [1], _PAGE_SIDE, _PAGE_DPI)))


def of_file(path: Path, kind: str, extraction: Extraction) -> Iterator[tuple[int, bytes]]:
    """Yield the page's number and the JPEG of each picture. The file must not be a recording."""
    if kind == "pdf":
        yield from _of_pdf(path, extraction)
    elif kind == "media":
        yield from _of_image(path, extraction)


def _of_image(path: Path, extraction: Extraction) -> Iterator[tuple[int, bytes]]:
    pages = range(1, (extraction.pages or 1) + 1)
    for number, image in zip(pages, draw(path, pages, _PAGE_SIDE), strict=True):
        yield number, _jpeg(image)


def _of_pdf(path: Path, extraction: Extraction) -> Iterator[tuple[int, bytes]]:
    boxes = _figure_boxes(path, extraction)
    pages = sorted(boxes)
    for number, page in zip(pages, draw(path, pages, _PAGE_SIDE, _PAGE_DPI), strict=True):
        for left, top, right, bottom in boxes[number]:
            pixels = (left * page.width, top * page.height, right * page.width, bottom * page.height)
            figure = page.crop(pixels)
            if not figure.getcolors(maxcolors=1):  # a picture that is covered has only one colour
                yield number, _jpeg(figure)


def _figure_boxes(path: Path, extraction: Extraction) -> dict[int, list[Box]]:
    """Return the boxes of a PDF's figures, by page number.

    They are the figures that a parser found, or else the embedded images, or else the whole of a page with a drawing.
    """
    from_parser: dict[int, list[Box]] = defaultdict(list)
    for block in extraction.blocks:
        if block.kind == "figure" and block.page and block.box and _area(block.box) >= _SMALLEST:
            from_parser[block.page].append(block.box)
    with_drawing = {hard.page for hard in extraction.hard_pages if hard.reason == "figure"}
    found = {}
    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page:
                    boxes = from_parser.get(number) or _image_boxes(page)
                if boxes or number in with_drawing:
                    found[number] = boxes or [_WHOLE_PAGE]
    except pypdfium2.PdfiumError:
        raise damaged("The PDF's figures cannot be found.") from None
    return found


def _image_boxes(page: pypdfium2.PdfPage) -> list[Box]:
    boxes = []
    for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        bounds = image.get_bounds()
        form = image.container
        while form:  # an object inside a form has that form's coordinates
            bounds = form.get_matrix().on_rect(*bounds)
            form = form.container
        box = _on_page(page, *bounds)
        if _SMALLEST <= _area(box) <= _LARGEST:
            boxes.append(box)
    return boxes


def _on_page(page: pypdfium2.PdfPage, left: float, bottom: float, right: float, top: float) -> Box:
    """Convert a rectangle in PDF coordinates to a box in fractions of the page as it is shown, clipped to the page."""
    across, down = [], []
    for point in ((left, bottom), (right, top)):
        x, y = ctypes.c_int(), ctypes.c_int()
        raw.FPDF_PageToDevice(page, 0, 0, _UNITS, _UNITS, 0, *point, x, y)
        across.append(min(max(x.value / _UNITS, 0), 1))
        down.append(min(max(y.value / _UNITS, 0), 1))
    return min(across), min(down), max(across), max(down)


def _area(box: Box) -> float:
    left, top, right, bottom = box
    return (right - left) * (bottom - top)


def _jpeg(image: Image.Image) -> bytes:
    image.thumbnail((SIDE, SIDE))
    pixels = image.convert("RGB")
    pixels.info.clear()  # Pillow would copy the file's comment, which a person does not see
    for quality in (85, 50, 20):  # at the last, even pure noise fits
        body = io.BytesIO()
        pixels.save(body, "JPEG", quality=quality)
        if body.tell() <= MAX_BYTES:
            break
    return body.getvalue()
