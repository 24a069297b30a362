"""Decide whether our reading of a page can be trusted, and if not, why."""

import math
import re
import unicodedata
from itertools import product

import pypdfium2
from PIL import Image

from docweir.model.blocks import HardPage
from docweir.readers.ink.sizes import is_too_small_for_a_word
from docweir.readers.pdf.content import bulk
from docweir.readers.pdf.content.graphics import Shape
from docweir.readers.pdf.content.objects import intersection
from docweir.readers.pdf.content.page import Content
from docweir.readers.pdf.geometry import LARGE, Page, Run, count_letters
from docweir.readers.pdf.prose import Piece, texts_of

# Shares of the page's area.
_LARGE_FIGURE = 0.2
_LOGO = 0.02
_BACKDROP = 0.9
_FULL = 0.4  # a page with this much under text has no room for a large figure

_MOST_UNREADABLE = 0.15  # of the letters
_LEAST_KEPT = 0.98  # of the letters, by layout
_SPARE_LETTERS = 5
_LEAST_VOWELS = 0.2  # of the letters, in any language that is written in Latin script
_SPARSE = 200  # characters
_TILES = 16  # each way
_MOST_ICONS = 4  # more tiny pictures on a page may be the tiles of a scan, or its letters
_CODE = re.compile(r"\d\D*\d|\d-")


def find_icons(content: Content, page: Page) -> list[Shape]:
    """Return the pictures that have too few pixels for a word, but could be taken for a scan or a figure."""
    pictures = [shape for shape in content.graphics.shapes if shape.is_picture]
    if not 0 < len(pictures) <= _MOST_ICONS or page.mirrored:
        return []
    if page.runs and sum(_picture_shares(content, page, [])) <= _LARGE_FIGURE:
        return []
    pointers = [content.objects.pointers[shape.order] for shape in pictures]
    widths, heights = bulk.integers("FPDFImageObj_GetImagePixelSize", 2, pointers)
    icons = []
    for shape, pixels in zip(pictures, zip(widths, heights, strict=True), strict=True):
        # A tiny picture may have a large mask with writing in it. Then it shows more strokes than it has pixels.
        if is_too_small_for_a_word(pixels) and _strokes_across(content, page, shape) <= max(pixels):
            icons.append(shape)
    return icons


def judge_text(content: Content, page: Page, icons: list[Shape]) -> HardPage | None:
    """Return why a page needs a parser, such as a scan or garbled text, or None. This check runs before layout."""
    text = page.text()
    if content.is_ocr_layer:
        return HardPage(page.number, "invisible-text")
    if content.unreadable_share > _MOST_UNREADABLE or content.has_unreported_lines or _lacks_vowels(text):
        return HardPage(page.number, "garbled")
    pictures = _picture_shares(content, page, icons)
    if not text or _is_stamped_picture(page, sum(pictures)):
        is_blank = _is_ornament(content, page, sum(pictures)) or not _has_ink(content.native)
        return None if is_blank else HardPage(page.number, "scan")
    if max(pictures, default=0) > _BACKDROP:
        if len(text) > _SPARSE:
            pictures = [share for share in pictures if share <= _BACKDROP]  # a letterhead is no figure
        elif _has_other_writing(content.native, page):
            return HardPage(page.number, "scan")
    if sum(pictures) > _LARGE_FIGURE or _drawn_share(page) > _LARGE_FIGURE:
        return HardPage(page.number, "figure")
    return None


def judge_layout(page: Page, letters_before: int, pieces: list[Piece]) -> HardPage | None:
    """Return why a page needs a parser, such as lost text or a doubtful table, or None. This check runs after layout.

    `letters_before` is how many letters the page had before layout.
    """
    texts = []
    for piece in pieces:
        texts += texts_of(piece.block)
    if count_letters(" ".join(texts)) < _LEAST_KEPT * letters_before - _SPARE_LETTERS:
        return HardPage(page.number, "lost-text")
    if page.has_loose_table or any(piece.table and piece.table.doubtful for piece in pieces):
        return HardPage(page.number, "doubtful-table")
    if sum(chart.width * chart.height for chart in page.charts) > _LARGE_FIGURE * page.width * page.height:
        return HardPage(page.number, "figure")
    if page.has_lost_letters:
        return HardPage(page.number, "lost-letters")
    if page.has_tall_formula:
        return HardPage(page.number, "formula")
    return None


def _picture_shares(content: Content, page: Page, icons: list[Shape]) -> list[float]:
    """Return the share of the page that each picture but the icons takes, or nothing if the page is full of text."""
    area = page.width * page.height
    if sum(run.width * run.height for run in page.runs) > _FULL * area:
        return []
    shares = []
    for shape in content.graphics.shapes:
        if shape.is_picture and shape not in icons:
            left, top, right, bottom = intersection(shape.box, (0, 0, page.width, page.height))
            shares.append(max(right - left, 0) * max(bottom - top, 0) / area)
    return shares


def _is_stamped_picture(page: Page, pictured_share: float) -> bool:
    """Check for a scan, or letters drawn as curves, with no text but a stamp or a page number in the margin."""
    if any(0.1 < run.y / page.height < 0.9 for run in page.runs):
        return False
    curved_area = sum(shape.width * shape.height for shape in page.drawings)
    return pictured_share > 0.5 or len(page.drawings) > 50 or curved_area > 0.05 * page.width * page.height


def _lacks_vowels(text: str) -> bool:
    """Check for a page of long Latin words with too few vowels. Formulas and lists of codes do not count."""
    text = text.lower()
    if sum(map(text.count, "aeiouy")) > _LEAST_VOWELS * len(text):
        return False
    words = [word for word in text.split() if sum(map(str.isalpha, word)) > 4 and not _CODE.search(word)]
    letters = re.findall("[a-z]", unicodedata.normalize("NFKD", "".join(words)))
    is_most_of_page = len(letters) > max(60, sum(map(str.isalpha, text)) / 3)
    return is_most_of_page and sum(map(letters.count, "aeiouy")) < _LEAST_VOWELS * len(letters)


def _is_ornament(content: Content, page: Page, pictured_share: float) -> bool:
    """Check for a logo, a frame or a few bands of colour on a page that is otherwise blank."""
    graphics = content.graphics
    count = len(graphics.shapes) + len(graphics.across) + len(graphics.down)
    return 0 < count < 16 and pictured_share < _LOGO and not page.drawings and not content.annotations.has_handwriting


def _drawn(page: pypdfium2.PdfPage) -> Image.Image:
    picture: Image.Image = page.render(scale=800 / max(page.get_size()), grayscale=True).to_pil()
    return picture


def _ink(picture: Image.Image) -> Image.Image:
    """Return a picture that is white wherever the page differs from its commonest shade."""
    shades = picture.histogram()
    paper = shades.index(max(shades))
    return picture.point(lambda shade: 255 * (abs(shade - paper) > 48))


def _strokes_across(content: Content, page: Page, shape: Shape) -> int:
    """Return the most strokes of ink that one row of pixels crosses, where the page shows this shape."""
    picture = _drawn(content.native)
    left, top, right, bottom = page.displayed_box(Run(*shape.box))
    width, height = picture.size
    ink = _ink(picture.crop((left * width, top * height, right * width, bottom * height)))
    rows = [ink.crop((0, row, ink.width, row + 1)).tobytes() for row in range(ink.height)]
    return max((row.count(b"\0\xff") for row in rows), default=0)


def _has_ink(page: pypdfium2.PdfPage) -> bool:
    """Return whether the page shows more than the specks and dark edges that the scan of an empty sheet has."""
    picture = _drawn(page)
    width, height = picture.size
    without_edges = picture.crop((width // 40, height // 40, width - width // 40, height - height // 40))
    if _ink(without_edges).histogram()[255] > 40:
        return True
    from docweir.readers.ink.lost_lines import has_faint_writing

    return has_faint_writing(without_edges)


def _has_other_writing(native: pypdfium2.PdfPage, page: Page) -> bool:
    """Return whether the picture behind a page's text has lines of writing of its own, as a scan does."""
    ink = _ink(_drawn(native))
    width, height = ink.size
    # A watermark's box is not erased, because it would take the writing under it too.
    for run in page.runs + [run for run in page.turned if min(run.width, run.height) < LARGE]:
        left, top, right, bottom = page.displayed_box(run)
        ink.paste(0, (int(left * width), int(top * height), int(right * width) + 1, int(bottom * height) + 1))
    middle = ink.crop((width // 10, height // 8, width - width // 10, height - height // 8))
    rows_with_ink = middle.resize((1, middle.height), Image.Resampling.BOX).point(lambda share: share > 5).tobytes()
    lines = re.findall(b"\0\1{3,20}(?=\0)", rows_with_ink)
    return len(lines) > 3 and middle.histogram()[255] < 0.25 * middle.width * middle.height


def _drawn_share(page: Page) -> float:
    """Return the share of the page that curves take, without a rounded frame or a few ornaments."""
    shapes = [shape for shape in page.drawings if shape.width * shape.height < 0.3 * page.width * page.height]
    if len(shapes) < 8:
        return 0
    touched: set[tuple[int, int]] = set()
    for left, top, right, bottom in map(page.displayed_box, shapes):
        columns = range(int(left * _TILES), math.ceil(right * _TILES))
        rows = range(int(top * _TILES), math.ceil(bottom * _TILES))
        touched.update(product(columns, rows))
    return len(touched) / _TILES**2
