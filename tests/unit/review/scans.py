"""Held files whose reading is planted, so that no test waits for OCR."""

import io
from copy import deepcopy
from unittest import mock

from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from docweir.model.blocks import Block, Extraction, Field, PageScore, Part, Word

KEY = "in/invoice.pdf"
READING = Extraction(
    [
        Block("heading", "Invoice 4417", 1, page=1, box=(0.1, 0.1, 0.5, 0.15), confidence=1),
        Block("paragraph", "Twelve oak planks, delivered.", page=1, confidence=1),
        Block("heading", "Terms", 2, page=2, confidence=0.75),
        Block("paragraph", "Pay within th1rty days.", page=2, box=(0.1, 0.2, 0.6, 0.3), confidence=0.75),
    ],
    pages=2,
    parser="bda",
    scores=[PageScore(1, 6), PageScore(2, 4, [Word("th1rty", 0.41, (0.25, 0.2, 0.5, 0.3))])],
    parts=[Part("bda", "invoice", 0.9, [1, 2], [Field("total", 120.5, 0.6, 1, (0.6, 0.7, 0.8, 0.75))])],
)


def pdf(stamp="scan"):
    """Two pages with a text layer, the second of them blue."""
    canvas = Canvas(made := io.BytesIO(), invariant=True)
    for colour in ((1, 1, 1), (0.5, 0.5, 1)):
        canvas.setFillColorRGB(*colour)
        canvas.rect(0, 0, 600, 850, fill=True, stroke=False)
        canvas.setFillColorRGB(0, 0, 0)
        canvas.drawString(72, 700, f"This is the {stamp} of an invoice, in colour {colour}.")
        canvas.showPage()
    canvas.save()
    return made.getvalue()


def plant(world, key=KEY, reading=READING, body=None):
    """Upload a file, and let the pipeline find that it reads like this."""
    world.upload(key, body or pdf())
    with mock.patch("docweir.readers.read", return_value=deepcopy(reading)):
        world.drain()
    return world.document(key)


def film(seconds=90):
    """Return an MP4 that Chromium can play, with one frame a second."""
    import av

    with av.open(body := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("h264", 1, width=320, height=240)
        for second in range(seconds):
            frame = Image.new("RGB", (320, 240), (20, 60, 90 + second))
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return body.getvalue()
