"""The pages to measure on, each with the boxes of the words that a parser read or would read."""

import io
import json
import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pypdfium2
from PIL import Image, ImageChops, ImageFilter
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from docweir.model.blocks import Box
from docweir.readers.pictures import draw
from docweir.readers.textract import read_textract

SIDE = 1600  # pixels, as on a stack
FONTS = {
    "tuning": ["Helvetica", "Times-Roman", "Vera"],
    "held-out": ["Courier", "Times-Italic", "Helvetica-Bold", "VeraIt"],
}
_TEXT = """The tenant shall keep every door and window in good order, and have the boiler serviced each year by a
qualified engineer at a cost of no more than 400 dollars. Payment is due within thirty days of delivery. Either party
may end this agreement by giving written notice before 15 March. Yours sincerely, Accounts Department"""
_REAL_SCANS = ["scan-book-page.pdf", "scan-short.pdf", "page-with-table.jpg", "earnings-table.png"]


@dataclass(frozen=True)
class Page:
    name: str
    picture: Image.Image
    words: list[Box]
    is_scan: bool = False  # otherwise it has yet to go through `scanned`


def scanned(page: Page, chance: random.Random) -> Page:
    """Return the page as a scanner would give it: a little askew and soft, with grey paper, noise and JPEG."""
    if page.is_scan:
        return page
    degrees = chance.uniform(-0.7, 0.7)
    picture = page.picture.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255)
    paper, ink = chance.randrange(228, 251), chance.randrange(40)
    picture = picture.filter(ImageFilter.GaussianBlur(0.5)).point(lambda shade: ink + shade * (paper - ink) / 255)
    reach = chance.randrange(6)
    noise = Image.frombytes("L", picture.size, chance.randbytes(picture.width * picture.height))
    picture = ImageChops.add(picture, noise.point(lambda level: level % (2 * reach + 1)), offset=-reach)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=chance.randrange(60, 91))
    words = [_turned(word, degrees, picture.width / picture.height) for word in page.words]
    return Page(page.name, Image.open(jpeg), words, is_scan=True)


def _turned(box: Box, degrees: float, aspect: float) -> Box:
    left, top, right, bottom = box
    slope = math.radians(degrees)
    across, down = slope * ((top + bottom) / 2 - 0.5) / aspect, -slope * ((left + right) / 2 - 0.5) * aspect
    return left + across, top + down, right + across, bottom + down


def made(part: str, chance: random.Random) -> Iterator[Page]:
    """Yield a three-line note and two letters in each font."""
    for font in FONTS[part]:
        if font.startswith("Vera"):
            pdfmetrics.registerFont(TTFont(font, f"{font}.ttf"))
        for size, lines, spacing in [(20, 3, 1.9), (12, 24, 1.5), (10, 44, 1.25)]:
            canvas = Canvas(body := io.BytesIO())
            canvas.setFont(font, size)
            for line in range(lines):
                words = chance.sample(_TEXT.split(), 20)
                while canvas.stringWidth(" ".join(words)) > 460:
                    words.pop()
                canvas.drawString(70, 740 - line * size * spacing, " ".join(words))
            canvas.save()
            yield _from_text_layer(f"{font}-{size}", pypdfium2.PdfDocument(body.getvalue())[0])


def typed(shared: Path, part: str, chance: random.Random) -> Iterator[Page]:
    """Yield pages of real PDFs, with their tables, charts, logos and rules. Every second file is held out."""
    files = sorted([*shared.glob("corpus/*.pdf"), *shared.glob("tables/icdar/*.pdf")])
    files = [file for file in files if not file.name.startswith(("scan-", "encrypted"))]
    for file in files[part == "held-out" :: 2]:
        document = pypdfium2.PdfDocument(file)
        for index in chance.sample(range(len(document)), min(2, len(document))):
            if not document[index].get_rotation():
                yield _from_text_layer(f"{file.stem}-{index + 1}", document[index])


def _from_text_layer(name: str, page: pypdfium2.PdfPage) -> Page:
    text = page.get_textpage()
    page_left, page_bottom, page_right, page_top = page.get_bbox()
    width, height = page_right - page_left, page_top - page_bottom
    letters = "".join(chr(pypdfium2.raw.FPDFText_GetUnicode(text, index)) for index in range(text.count_chars()))
    words = []
    for word in re.finditer(r"[^\s\x02]+", letters):
        lefts, bottoms, rights, tops = zip(*map(text.get_charbox, range(*word.span())), strict=True)
        left, right = (min(lefts) - page_left) / width, (max(rights) - page_left) / width
        words.append((left, (page_top - max(tops)) / height, right, (page_top - min(bottoms)) / height))
    return Page(name, page.render(scale=SIDE / max(width, height), grayscale=True).to_pil().convert("L"), words)


def textract(shared: Path) -> Iterator[Page]:
    for source in sorted(shared.glob("aws/samples/textract/*/source.*")):
        reply = json.loads(source.with_name("response.json").read_bytes())
        for score in read_textract(reply if isinstance(reply, list) else [reply]).scores:
            words = score.sound + [word.box for word in score.weak if word.box]
            yield _real(source.parent.name, source, score.page or 1, words)


def bda(shared: Path) -> Iterator[Page]:
    folder = shared / "aws/samples/bda/document-full"
    pages: dict[int, list[Box]] = {}
    for word in json.loads((folder / "result.json").read_bytes())["text_words"]:
        box = word["locations"][0]["bounding_box"]
        right, bottom = box["left"] + box["width"], box["top"] + box["height"]
        pages.setdefault(word["page_index"] + 1, []).append((box["left"], box["top"], right, bottom))
    for number, words in pages.items():
        yield _real("bda", folder / "source.pdf", number, words)


def corpus_scans(shared: Path, cache: Path) -> Iterator[Page]:
    """Yield the corpus's scans with local OCR's boxes, which are kept in `cache`."""
    for name in _REAL_SCANS:
        page = _real(name, shared / "corpus" / name, 1, [])
        saved = cache / f"{name}.json"
        if not saved.exists():
            from docweir.parsers.laptop.ocr import read_image

            _, words = read_image(page.picture.convert("RGB"))
            saved.write_text(json.dumps([word.box for word in words if word.text]))
        yield replace(page, words=[tuple(box) for box in json.loads(saved.read_text())])


def _real(name: str, path: Path, number: int, words: list[Box]) -> Page:
    [picture] = draw(path, [number], SIDE)
    return Page(f"{name}-{number}", picture.convert("L"), words, is_scan=True)


def photos(folder: Path, part: str, note: Page) -> Iterator[Page]:
    """Yield each photo alone, and below the text of a note. Every second one is held out."""
    files = sorted([*folder.glob("*.png"), *folder.glob("*.jpg")])
    for file in files[part == "held-out" :: 2]:
        photo = _real(file.stem, file, 1, [])
        yield photo
        page = note.picture.copy()
        page.paste(photo.picture.resize((860, 860 * photo.picture.height // photo.picture.width)), (133, 420))
        yield Page(f"{file.stem}-in-a-note", page, note.words)


def with_contrast(page: Page, contrast: float) -> Page:
    """Return the page so faint that a parser reads none of it."""
    return Page(page.name, page.picture.point(lambda shade: 255 - (255 - shade) * contrast), [])


def showing_through(back: Page, front: Page, contrast: float) -> Page:
    """Return the front of a thin sheet, on which the writing of its back shows."""
    ghost = with_contrast(back, contrast).picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    ghost = ghost.filter(ImageFilter.GaussianBlur(1.2)).resize(front.picture.size)
    return Page(f"{back.name}-behind", ImageChops.multiply(front.picture, ghost), front.words)
