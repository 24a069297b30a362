"""Documents of any size. They differ from run to run, so that nothing can be tuned to them."""

import io
import itertools
import json
import random
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from docweir.local.embedder import DEFAULT_MODEL
from docweir.local.models import model_folder


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """The embedding model's own words, with Zipf's weights, so that common words are really common."""
    tokens = json.loads((model_folder(DEFAULT_MODEL) / "tokenizer.json").read_bytes())["model"]["vocab"]
    found = [word for word in tokens if word.isascii() and word.isalpha() and len(word) > 1]
    return found, list(itertools.accumulate(1 / rank for rank in range(1, len(found) + 1)))


def words(count: int) -> str:
    vocabulary, weights = _vocabulary()
    return " ".join(random.choices(vocabulary, cum_weights=weights, k=count)).capitalize()


def paragraph() -> str:
    return " ".join(f"{words(15)}." for _ in range(4))


def _section() -> str:
    return f"## {words(3)}\n\n{paragraph()}\n\n"


def notes(folder: Path, files: int, sections: int) -> Path:
    """A section makes one chunk."""
    folder.mkdir()
    for number in range(files):
        (folder / f"{number}.md").write_text(f"# {words(3)}\n\n" + "".join(_section() for _ in range(sections)))
    return folder


def _filled(megabytes: float, part: Callable[[], str]) -> str:
    text = io.StringIO()
    while text.tell() < megabytes * 1e6:
        text.write(part())
    return text.getvalue()


def prose(megabytes: float) -> bytes:
    return _filled(megabytes, _section).encode()


def bullets(items: int) -> bytes:
    return "".join(f"- {words(6)}\n" for _ in range(items)).encode()


def _rows(cells: int) -> Iterator[list[str]]:
    yield [f"column{number}" for number in range(10)]
    for _ in range(cells // 10 - 1):
        yield [words(1), *map(str, random.choices(range(100_000), k=9))]


def csv(cells: int) -> bytes:
    return "\n".join(map(",".join, _rows(cells))).encode()


def _with_part(save: Callable[[io.BytesIO], None], name: str, xml: str) -> bytes:
    """An empty Office file with one part replaced, since its library would take minutes to fill it."""
    save(empty := io.BytesIO())
    with (
        zipfile.ZipFile(empty) as old,
        zipfile.ZipFile(body := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as new,
    ):
        for part in old.namelist():
            new.writestr(part, xml if part == name else old.read(part))
    return body.getvalue()


def xlsx(cells: int) -> bytes:
    from openpyxl import Workbook

    def cell(value: str) -> str:
        return f"<c><v>{value}</v></c>" if value.isdigit() else f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    rows = "".join(f"<row>{''.join(map(cell, values))}</row>" for values in _rows(cells))
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    xml = f'<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'
    return _with_part(Workbook().save, "xl/worksheets/sheet1.xml", xml)


def docx(megabytes_of_xml: float) -> bytes:
    from docx import Document

    def section() -> str:
        runs = "".join(f'<w:r><w:rPr><w:lang w:val="en-GB"/></w:rPr><w:t>{words(6)}. </w:t></w:r>' for _ in range(10))
        return (
            f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>{words(3)}</w:t></w:r></w:p><w:p>{runs}</w:p>'
        )

    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xml = f'<w:document xmlns:w="{space}"><w:body>{_filled(megabytes_of_xml, section)}</w:body></w:document>'
    return _with_part(Document().save, "word/document.xml", xml)


def pdf(pages: int) -> bytes:
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(body := io.BytesIO())
    for _ in range(pages):
        page = canvas.beginText(50, 780)
        for _ in range(5):
            page.setFont("Helvetica-Bold", 14, 22)
            page.textLine(words(3))
            page.setFont("Helvetica", 10, 13)
            page.textLines([*(words(12) for _ in range(7)), f"{words(5)}.", ""])
        canvas.drawText(page)
        canvas.showPage()
    canvas.save()
    return body.getvalue()


def scan_with_a_blurred_line(pages: int) -> bytes:
    """A PDF of A4 pictures at 150 dpi. The gate holds it, so that it can be reviewed."""
    from PIL import Image, ImageDraw, ImageFilter, ImageFont

    font = ImageFont.load_default(28)
    pictures = []
    for _ in range(pages):
        picture = Image.new("L", (1240, 1754), "white")
        for top in range(100, 1600, 60):
            ImageDraw.Draw(picture).text((100, top), words(8), font=font)
        second_line = (0, 145, 1240, 210)
        picture.paste(picture.crop(second_line).filter(ImageFilter.GaussianBlur(6)), second_line)
        pictures.append(picture)
    body = io.BytesIO()
    pictures[0].save(body, "PDF", resolution=150, save_all=True, append_images=pictures[1:])
    return body.getvalue()
