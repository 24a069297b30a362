"""Prepares what a parser is sent: only the requested pages, in a format and a size that it takes."""

import io
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2
from PIL import ExifTags, Image
from pypdfium2 import raw

from docweir.model.parser_specs import PARSERS, ParserSpec
from docweir.model.parsing import ParseJob
from docweir.readers.limits import damaged
from docweir.readers.pdf.concealment import pages_that_conceal
from docweir.readers.pictures import draw

_DPI = 200
MAX_PAGE_POINTS = 2880  # BDA and Textract take pages of up to 40 inches
SCALED_PAGE_POINTS = 2400  # a larger page is scaled to this, which is their limit of 10,000 pixels at 300 dpi


def as_file(job: ParseJob, path: Path) -> tuple[str, bytes]:
    """Return the extension and the body of one file that has the job's pages."""
    if job.file_format == "pdf":
        try:
            return "pdf", _pdf_pages(path, job.pages or [], PARSERS[job.parser])
        except pypdfium2.PdfiumError:
            raise damaged("The PDF's pages cannot be copied for a parser.") from None
    if job.file_format == "tiff":  # sent as a PDF, because a TIFF may use a compression that the parser lacks
        with closing(pypdfium2.PdfDocument.new()) as document:
            for jpeg in as_pictures(job, path):
                _add_page(document, jpeg)
            return "pdf", _saved(document)
    if _is_accepted_image(path, PARSERS[job.parser]):
        return job.file_format, path.read_bytes()
    return "jpeg", next(as_pictures(job, path))


def as_pictures(job: ParseJob, path: Path) -> Iterator[bytes]:
    """Yield a JPEG of each of the job's pages."""
    spec = PARSERS[job.parser]
    for page in draw(path, job.pages or [], spec.image_side):
        yield _jpeg(page, spec)


def _is_accepted_image(path: Path, spec: ParserSpec) -> bool:
    with Image.open(path) as image:
        is_plain = image.format in ("JPEG", "PNG") and image.mode in ("1", "L", "RGB")
        is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        fits = max(image.size) <= spec.image_side and path.stat().st_size <= spec.image_bytes
    return is_plain and is_upright and fits


def _pdf_pages(path: Path, pages: list[int], spec: ParserSpec) -> bytes:
    # A parser reads a page's text layer, so a page with hidden text is sent as a picture of what it shows.
    concealing = sorted(pages_that_conceal(path, pages))
    with closing(pypdfium2.PdfDocument(path)) as whole:
        # Both services refuse encryption, even with no password, and Textract refuses XFA. A copy has neither.
        is_plain = raw.FPDF_GetSecurityHandlerRevision(whole) < 0 and whole.get_formtype() <= raw.FORMTYPE_ACRO_FORM
        oversized = [page for page in pages if max(whole.get_page_size(page - 1)) > MAX_PAGE_POINTS]
        if is_plain and not oversized and not concealing and len(pages) == len(whole):
            return path.read_bytes()
        with closing(pypdfium2.PdfDocument.new()) as part:
            copied = [page for page in pages if page not in concealing]
            if copied:
                part.import_pages(whole, [page - 1 for page in copied])
            for index, number in enumerate(copied):
                if number in oversized:
                    with closing(part[index]) as page:
                        _shrink(page)
            for number, picture in zip(concealing, draw(path, concealing, spec.image_side, _DPI), strict=True):
                _add_page(part, _jpeg(picture, spec), pages.index(number))
            return _saved(part)


def _shrink(page: pypdfium2.PdfPage) -> None:
    """Scale the page's content and its boxes. Its pictures keep all their pixels."""
    scale = SCALED_PAGE_POINTS / max(page.get_size())
    box = [edge * scale for edge in page.get_bbox()]
    raw.FPDFPage_TransFormWithClip(page, pypdfium2.PdfMatrix().scale(scale, scale).to_raw(), None)
    raw.FPDFPage_TransformAnnots(page, scale, 0, 0, scale, 0, 0)
    page.set_mediabox(*box)
    page.set_cropbox(*box)


def _add_page(document: pypdfium2.PdfDocument, jpeg: bytes, index: int | None = None) -> None:
    picture = pypdfium2.PdfImage.new(document)
    picture.load_jpeg(io.BytesIO(jpeg), inline=True)
    pixels = picture.get_px_size()
    scale = min(72 / _DPI, MAX_PAGE_POINTS / max(pixels))
    width, height = (side * scale for side in pixels)
    picture.set_matrix(pypdfium2.PdfMatrix().scale(width, height))
    with closing(document.new_page(width, height, index)) as page:
        page.insert_obj(picture)
        page.gen_content()


def _saved(document: pypdfium2.PdfDocument) -> bytes:
    body = io.BytesIO()
    document.save(body)
    return body.getvalue()


def _jpeg(image: Image.Image, spec: ParserSpec) -> bytes:
    """Encode the image, with a lower quality and then a smaller size, until it fits the parser's limits."""
    side = spec.image_side
    while True:
        image.thumbnail((side, side))
        for quality in (90, 70):
            body = io.BytesIO()
            image.save(body, "JPEG", quality=quality)
            if body.tell() <= spec.image_bytes:
                return body.getvalue()
        side = max(image.size) * 4 // 5
