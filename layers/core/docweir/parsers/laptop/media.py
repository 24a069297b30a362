"""Calls local OCR and speech to text. They are slow to import, so that happens only when a file needs them."""

from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from docweir.model.blocks import Extraction

# docweir is on no package index.
INSTALL = "`make install` in docweir's source folder (if you installed with pip: `pip install '.[media]'` there)"
_ONE_AT_A_TIME = Lock()  # neither PDFium nor the OCR engine is thread-safe


def installed() -> bool:
    """Return whether the `media` extra is installed."""
    return all(find_spec(module) for module in ("rapidocr", "faster_whisper"))


def complete(path: Path, extraction: Extraction) -> Extraction:
    """Return the extraction with what OCR or speech to text finds in the parts that have no usable text.

    Without the `media` extra, return it unchanged.
    """
    pages = extraction.unread_pages
    if not (pages or extraction.awaits_transcript) or not installed():
        return extraction
    from docweir.parsers.merge import merge
    from docweir.readers.scans import pages_file

    with pages_file(path, path.name) as file:
        reply = read(file, pages, is_image=extraction.modality == "image")
    return merge(extraction, reply, pages or None)


def read(path: Path, pages: list[int] | None, is_image: bool) -> Extraction:
    """Return a reply for `merge`: the text of these pages or, with no pages, a recording's transcript."""
    with _ONE_AT_A_TIME:
        if not pages:
            from docweir.parsers.laptop.speech import transcribe

            return transcribe(path)
        from docweir.parsers.laptop.ocr import read_pages

        return read_pages(path, pages, is_image)
