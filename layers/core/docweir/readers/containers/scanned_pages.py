"""Copy scanned pages from PDFs and images into one PDF."""

import io
from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pypdfium2

from docweir.readers import limits, pictures
from docweir.readers.containers.bundle import Scan
from docweir.readers.pdf.concealment import pages_that_conceal

_PAGE_POINTS = 842  # the long side of A4
_DRAWN_PIXELS = 2340  # that side at 200 dpi. An image keeps its own size.


def write_pdf(scans: Sequence[Scan], target: Path) -> None:
    try:
        with closing(pypdfium2.PdfDocument.new()) as pdf:
            for (path, is_image), group in groupby(scans, lambda scan: (scan.path, scan.is_image)):
                pages = [scan.page for scan in group]
                if is_image:
                    _add_image(pdf, path, pages)
                else:
                    _add_pdf_pages(pdf, path, pages)
            pdf.save(target)
    except pypdfium2.PdfiumError:
        raise limits.damaged("A scanned page inside the file cannot be copied.") from None


def _add_pdf_pages(pdf: pypdfium2.PdfDocument, path: Path, pages: list[int]) -> None:
    """Copy these pages of the file at `path` into `pdf`.

    A page that hides something is added as a picture, because a copy would show its hidden layers.
    """
    concealing = pages_that_conceal(path, pages)
    with closing(pypdfium2.PdfDocument(path)) as source:
        for conceals, group in groupby(pages, concealing.__contains__):
            if conceals:
                _add_image(pdf, path, list(group))
            else:
                pdf.import_pages(source, [page - 1 for page in group])


def _add_image(pdf: pypdfium2.PdfDocument, path: Path, pages: list[int]) -> None:
    for picture in pictures.draw(path, pages, side=_DRAWN_PIXELS):
        page = io.BytesIO()
        picture.save(page, "PDF", resolution=72 * max(picture.size) / _PAGE_POINTS, quality=95)
        with closing(pypdfium2.PdfDocument(page.getvalue())) as source:
            pdf.import_pages(source)
