"""Small files that need a parser."""

import io
import random
import struct
import wave

from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas


def picture(size=(300, 200), kind="PNG", **options):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).ellipse((size[0] // 4, size[1] // 4, size[0] // 2, size[1] // 2), "black")
    image.save(body := io.BytesIO(), kind, **options)
    return body.getvalue()


def writing():
    image = Image.new("L", (900, 1200), "white")
    ImageDraw.Draw(image).text((90, 600), "Writing that lies outside the boxes of the doubles", font_size=18)
    return image


def pdf(*pages, **options):
    """A string is a typed page, a number is a scanned page of that width, and an image is a scan of itself."""
    canvas = Canvas(body := io.BytesIO(), invariant=True, **options)
    for page in pages:
        canvas.setPageSize((width := page if isinstance(page, int) else 600, 800))
        if isinstance(page, str):
            if not page.isascii():
                pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("HeiseiMin-W3"))
                canvas.setFont("HeiseiMin-W3", 12)
            canvas.drawString(60, 500, page)
        else:
            canvas.drawImage(ImageReader(io.BytesIO(picture()) if isinstance(page, int) else page), 0, 0, width, 800)
        canvas.showPage()
    canvas.save()
    return body.getvalue()


def audio(seconds=2, rate=8000, channels=1):
    with wave.open(body := io.BytesIO(), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(bytes(int(seconds * rate) * 2 * channels))
    return body.getvalue()


def padded_video(size):
    """Return the start of a video that has this size once zeros are added: it ends with one large, empty box."""
    start = video()
    return start + struct.pack(">I4sQ", 1, b"free", size - len(start))


def video(kind="mp4", noise=False, **options):
    import av

    with av.open(body := io.BytesIO(), "w", kind, options=options) as container:
        stream = container.add_stream("mpeg4", 5, width=320, height=240)
        for number in range(10):
            pixels = random.Random(number).randbytes(320 * 240 * 3) if noise else bytes(320 * 240 * 3)
            container.mux(stream.encode(av.VideoFrame.from_image(Image.frombytes("RGB", (320, 240), pixels))))
        container.mux(stream.encode())
    return body.getvalue()
