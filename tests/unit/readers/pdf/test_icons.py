"""A picture that is too small to hold a word costs no parser, however large a PDF shows it."""

import io

import pytest
from PIL import Image, ImageDraw, ImageOps
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from docweir import readers
from docweir.errors import Hold
from tests.media import pdf, picture, writing
from tests.unit.readers.pdf.by_hand import stream, write_page

TYPED = "The lease starts in March."


def icon():
    return Image.open(io.BytesIO(picture((16, 16))))


def read(tmp_path, body):
    (tmp_path / "a.pdf").write_bytes(body)
    return readers.read(tmp_path / "a.pdf", "a.pdf")


def drawn(*placed, text=""):
    """Return a PDF of one page, with each picture at its (left, bottom, width, height)."""
    canvas = Canvas(body := io.BytesIO(), (600, 800))
    for image, place in placed:
        canvas.drawImage(ImageReader(image), *place)
    canvas.drawString(60, 600, text)
    canvas.save()
    return body.getvalue()


@pytest.mark.parametrize(
    "body",
    [pdf(icon()), picture((16, 16), "PDF"), drawn((icon(), (300, 400, 16, 16)))],
    ids=["stretched", "page of its size", "on a sheet"],
)
def test_a_pdf_of_only_an_icon_has_no_text(tmp_path, body):
    with pytest.raises(Hold, match=r"no-text.*too small to hold a word"):
        read(tmp_path, body)


def test_a_page_of_only_an_icon_is_a_note(tmp_path):
    found = read(tmp_path, pdf(TYPED, icon(), 600))
    assert found.unread_pages == [3]
    assert found.notes == ["A picture too small to hold a word was not read on 1 of the pages, starting with page 2."]


def test_a_stretched_icon_beside_text_is_no_figure(tmp_path):
    found = read(tmp_path, drawn((icon(), (50, 50, 500, 500)), text=TYPED))
    assert (found.hard_pages, len(found.notes)) == ([], 1)


def test_a_scan_beside_an_icon_is_still_a_scan(tmp_path):
    assert read(tmp_path, drawn((icon(), (0, 0, 200, 200)), (writing(), (200, 200, 400, 600)))).unread_pages == [1]


def test_a_scan_in_tiny_tiles_is_still_a_scan(tmp_path):
    page = writing()
    tiles = [(page.crop((left, 595, left + 30, 625)), (left * 2 - 180, 400, 60, 60)) for left in range(90, 390, 30)]
    assert read(tmp_path, drawn(*tiles)).unread_pages == [1]


def test_writing_in_the_mask_of_a_tiny_picture_is_still_a_scan(tmp_path):
    """Some programs store a scan as one black pixel, with the writing as its transparency."""
    mask = Image.new("L", (300, 400), "white")
    ImageDraw.Draw(mask).text((30, 200), "Paid in full", font_size=24)
    image = b"/Type /XObject /Subtype /Image /ColorSpace /DeviceGray /BitsPerComponent 8 "
    black = stream(b"\0", image + b"/Width 1 /Height 1 /SMask 6 0 R")
    shown = stream(ImageOps.invert(mask).tobytes(), image + b"/Width 300 /Height 400")
    path = tmp_path / "a.pdf"
    write_page(path, b"595 0 0 842 0 0 cm /I Do", resources=b"/XObject << /I 5 0 R >>", objects=[black, shown])
    assert readers.read(path, "a.pdf").unread_pages == [1]
