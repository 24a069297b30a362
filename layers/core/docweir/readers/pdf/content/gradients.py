"""Tell the shapes that are filled with a gradient from the white ones. PDFium reports both as white."""

import pypdfium2
from PIL import Image, ImageChops

from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.letters import Letters
from docweir.readers.pdf.content.objects import PageObjects
from docweir.readers.pdf.content.snapshots import Camera, nothing_drawn
from docweir.readers.pdf.content.styles import WHITE

_SCALE = 0.25  # pixels for each point


def mark_gradients(page: pypdfium2.PdfPage, letters: Letters, objects: PageObjects, shapes: list[Shape]) -> None:
    """Take the colour from each shape behind text that is a gradient, so that a picture of the page decides."""
    white = [shape for shape in shapes if shape.colour == WHITE]
    if not any(_has_text(shape, letters) for shape in white):
        return
    camera = Camera(page, letters, (0, 0, letters.width, letters.height), _SCALE)
    with nothing_drawn(objects):
        picture = camera.take_of([objects.addresses[shape.order] for shape in white])
        if _is_white(picture):
            return
        for shape in white:
            # A white shape may have a gradient on it, so it is also drawn alone.
            is_coloured = not _is_white(camera.crop(picture, shape.box))
            if is_coloured and not _is_white(camera.take_of([objects.addresses[shape.order]])):
                shape.colour, shape.is_solid = None, False


def _has_text(shape: Shape, letters: Letters) -> bool:
    left, top, right, bottom = shape.box
    for style, start, stop in letters.stretches:
        is_level = style.angle or top < style.baseline - 0.3 * style.size < bottom
        if is_level and min(letters.lefts[start:stop]) < right and left < max(letters.rights[start:stop]):
            return True
    return False


def _is_white(picture: Image.Image) -> bool:
    return ImageChops.invert(picture).getbbox() is None
