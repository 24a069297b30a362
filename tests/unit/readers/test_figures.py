"""The pictures that are cut out of a PDF or an image file are what a person sees there."""

import io
import random

import pytest
from PIL import ExifTags, Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from docweir.model.blocks import Block, Extraction, HardPage
from docweir.readers import figures

RED, BLUE = (255, 0, 0), (0, 0, 255)


def halves():
    """Red on the left, and blue on the right."""
    image = Image.new("RGB", (200, 100), RED)
    image.paste(BLUE, (100, 0, 200, 100))
    return image


def share(jpeg, colour):
    pixels = Image.open(io.BytesIO(jpeg)).resize((20, 20)).tobytes()
    near = [max(abs(pixels[at + band] - colour[band]) for band in range(3)) < 60 for at in range(0, len(pixels), 3)]
    return sum(near) / len(near)


@pytest.fixture
def cut(tmp_path):
    def from_page(draw, extraction=None):
        canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(600, 800))
        draw(canvas)
        canvas.save()
        return [jpeg for _, jpeg in figures.of_file(tmp_path / "a.pdf", "pdf", extraction or Extraction([]))]

    return from_page


def place(canvas, width=300):
    canvas.drawImage(ImageReader(halves()), 50, 400, width, width / 2)


def on_a_turned_page(canvas):
    canvas.setPageRotation(180)
    place(canvas)


def inside_a_moved_form(canvas):
    canvas.beginForm("inner")
    place(canvas)
    canvas.endForm()
    canvas.translate(150, -250)
    canvas.doForm("inner")


@pytest.mark.parametrize("draw", [place, on_a_turned_page, inside_a_moved_form])
def test_an_embedded_image_is_cut_from_its_place(cut, draw):
    [jpeg] = cut(draw)
    assert min(share(jpeg, RED), share(jpeg, BLUE)) > 0.4


def covering(width):
    def draw(canvas):
        place(canvas)
        canvas.rect(40, 390, width, 170, fill=1, stroke=0)

    return draw


def test_a_covered_part_stays_covered(cut):
    [jpeg] = cut(covering(165))
    assert share(jpeg, RED) == 0


def test_an_image_that_is_wholly_covered_is_left_out(cut):
    assert cut(covering(400)) == []


def test_an_icon_is_left_out(cut):
    assert cut(lambda canvas: place(canvas, 40)) == []


def drawing(canvas):
    canvas.setFillColorRGB(1, 0, 0)
    canvas.rect(0, 400, 300, 400, fill=1, stroke=0)


def test_a_page_with_a_drawing_is_kept_whole(cut):
    [jpeg] = cut(drawing, Extraction([], hard_pages=[HardPage(1, "figure")]))
    assert share(jpeg, RED) == pytest.approx(0.25, abs=0.06)


def test_a_parsers_figure_is_cut_by_its_box(cut):
    [jpeg] = cut(drawing, Extraction([Block("figure", page=1, box=(0, 0, 0.55, 0.55))]))
    assert share(jpeg, RED) > 0.7


def test_a_large_photo_is_made_small_and_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    halves().resize((3000, 1500)).save(tmp_path / "a.jpg", exif=exif)
    [(_, jpeg)] = figures.of_file(tmp_path / "a.jpg", "media", Extraction([], pages=1))
    assert Image.open(io.BytesIO(jpeg)).size == (512, 1024)


def test_a_photos_comment_and_place_are_not_copied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "At the secret site"
    halves().save(tmp_path / "a.jpg", exif=exif, comment="A secret remark", xmp=b"<x>secret</x>")
    assert b"secret" not in figures.as_jpeg(tmp_path / "a.jpg")


def test_even_noise_is_small_enough_for_a_direct_call(tmp_path):
    noise = bytes(random.Random(1).choices((0, 255), k=3 * 1024**2))
    Image.frombytes("RGB", (1024, 1024), noise).save(tmp_path / "a.bmp")
    assert len(figures.as_jpeg(tmp_path / "a.bmp")) <= figures.MAX_BYTES
