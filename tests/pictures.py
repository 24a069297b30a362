"""Files with pictures of one colour, which the double of Nova tells apart."""

import io

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

ONLY_PICTURES = {"greaterThanOrEquals": {"key": "docweir_picture", "value": 0}}


def photo(colour, kind="PNG", size=(300, 200)):
    body = io.BytesIO()
    Image.new("RGB", size, colour).save(body, kind)
    return body.getvalue()


def report(*colours, covered=False):
    """Return a PDF with some prose and one small picture on each page that has a colour."""
    body = io.BytesIO()
    canvas = Canvas(body, (600, 800), invariant=True)
    for number, colour in enumerate(colours, 1):
        for line in range(12):
            canvas.drawString(60, 740 - 15 * line, f"Line {line} of part {number} tells the board about the otters.")
        if colour:
            picture = Image.new("RGB", (160, 120), colour)
            picture.paste("white", (0, 0, 20, 20))
            canvas.drawImage(ImageReader(picture), 60, 200, 160, 120)
        if covered:
            canvas.rect(50, 190, 180, 140, fill=1, stroke=0)
        canvas.showPage()
    canvas.save()
    return body.getvalue()
