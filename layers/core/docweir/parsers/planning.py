"""Looks at a file, and plans what a stack would send to its parsers. The pipeline and `estimate` both use this.

The readers are imported inside the functions, because only the extract function has the layer with their libraries.
"""

import zipfile
from collections.abc import Set
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from docweir.model.blocks import Block, Extraction
from docweir.model.files import File, on_disk
from docweir.model.parser_specs import Parser, StackParser
from docweir.model.parsing import ParseJob, Plan
from docweir.model.policy import Collection
from docweir.parsers import preflight


def plan(
    file: File,
    ours: Extraction,
    collection: Collection,
    default: StackParser = "bda",
    missing: Set[Parser] = frozenset(),
) -> Plan:
    """Return the file's jobs, on a stack with this default parser that lacks the `missing` ones."""
    if not preflight.needs_parser(ours, collection):
        return Plan()
    if ours.has_inner_scans:  # the parser gets them as one PDF
        return preflight.plan(ours, "pdf", None, collection, default, missing)
    from docweir.readers.media import probe

    if ours.modality != "document":
        media = probe(file)
        planned = preflight.plan(ours, media.format, media, collection, default, missing)
        if (media.pages or 0) > 1 and preflight.can_moderate(collection, missing):
            from docweir.parsers import tiff_moderation

            moderation = tiff_moderation.plan(on_disk(file), ours.unread_pages)
            planned.jobs += moderation.jobs
            planned.notes += moderation.notes
        return planned
    path = on_disk(file)
    file_format = document_format(path)
    if file_format == "pdf":
        ours = replace(ours, blocks=ours.blocks + _unfit_text(path, ours.unread_pages))
    return preflight.plan(ours, file_format, None, collection, default, missing)


def second_look(path: Path, read: Extraction, collection: Collection, missing: Set[Parser]) -> list[ParseJob]:
    """Return a second round of jobs: for scans in another alphabet, and for pictures that still need moderation.

    `read` is the result of the first round. `missing` has the parsers that the stack lacks.
    """
    return [*_model_jobs(path, read, collection), *_moderation_jobs(path, read, collection, missing)]


def _moderation_jobs(path: Path, read: Extraction, collection: Collection, missing: Set[Parser]) -> list[ParseJob]:
    """Return a job for a picture that BDA has not seen as an image. BDA moderates no documents.

    A TIFF of several pages got its jobs in the first round.
    """
    from docweir.readers.media import probe

    is_moderated = read.modality == "image" and any(hard.read_by == "bda" for hard in read.hard_pages)
    if collection.parsing.image_blueprint:
        is_moderated = True  # by the job that applied the blueprint
    if is_moderated or read.pages != 1 or not preflight.can_moderate(collection, missing):
        return []
    if document_format(path) != "media":
        return []
    return [preflight.image_job(probe(path), collection.parsing)]


def _model_jobs(path: Path, read: Extraction, collection: Collection) -> list[ParseJob]:
    """Return jobs for the model, on each scan that has writing outside the words that the parser was sure of.

    A scan's script is not known beforehand, and BDA and Textract drop or change the letters that they lack.
    """
    from docweir.readers import pictures
    from docweir.readers.ink import letters

    pages = read.latin_only_pages
    sure_words = {score.page: score.sound for score in read.scores}
    doubted = []
    for number, image in zip(pages, pictures.draw(path, pages, letters.SEARCH_SIDE), strict=True):
        if letters.has_writing_outside(image, sure_words.get(number, [])):
            doubted.append(number)
    return preflight.jobs_for("model", collection.parsing, "", doubted)


def document_format(path: Path) -> str:
    """Return the file's format, judged by its content."""
    from docweir.readers.detection import detect

    detected = detect(path, path.name)
    if detected != "zip":
        return detected
    with zipfile.ZipFile(path) as archive:
        return "docx" if "word/document.xml" in archive.namelist() else detected


def _unfit_text(path: Path, pages: list[int]) -> list[Block]:
    """Return the text layer of these pages. It is too poor to index, but may still show their script."""
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as document:
        texts = {number: document[number - 1].get_textpage().get_text_bounded() for number in pages}
    return [Block("paragraph", text, page=number) for number, text in texts.items() if text.strip()]
