"""Stores a file's pictures beside its blocks, for an embedding model that finds them by their look."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from docweir.errors import Hold
from docweir.model.blocks import Extraction
from docweir.model.pictures import MAX_PICTURES, Pictures
from docweir.parsers.planning import document_format
from docweir.ports import Ports
from docweir.storage.readings import quarantined

TOO_MANY = f"Only its first {MAX_PICTURES} pictures can be found by their look."
WRONG_FORMAT = "Its pictures cannot be found by their look. For that, save it as a PDF."
NOT_DRAWN = "Some of its pictures could not be drawn, so they cannot be found by their look."


def store_pictures(
    ports: Ports, blocks_key: str, extraction: Extraction, path: Path
) -> tuple[Pictures | None, list[str]]:
    """Store the file's pictures in quarantine until the gate passes it.

    Return where they will be after that, or None if there are none, and any notes for `docweir status`.
    """
    pages_by_jpeg: dict[bytes, int] = {}  # a logo that is on every page is kept once
    notes: list[str] = []
    try:
        for page, jpeg in _pictures(ports, extraction, path, notes):
            if len(pages_by_jpeg) == MAX_PICTURES and jpeg not in pages_by_jpeg:
                notes.append(TOO_MANY)
                break
            pages_by_jpeg.setdefault(jpeg, page)
    except Hold:
        notes.append(NOT_DRAWN)  # its text has been read, so this is no reason to hold it
    if not pages_by_jpeg:
        return None, notes
    pictures = Pictures(prefix=f"{blocks_key.removesuffix('.json')}-picture-", pages=list(pages_by_jpeg.values()))
    for key, jpeg in zip(pictures.keys, pages_by_jpeg, strict=True):
        ports.objects.put(quarantined(key), jpeg)
    return pictures, notes


def _pictures(ports: Ports, extraction: Extraction, path: Path, notes: list[str]) -> Iterator[tuple[int, bytes]]:
    """Yield each picture's page and JPEG, and add a note if the file has pictures that we cannot get."""
    from docweir.readers import figures  # only a stack with such a model loads it

    kind = document_format(path)
    if kind in figures.KINDS:
        yield from figures.of_file(path, kind, extraction)
        return
    # We cannot draw its pages, and an embedded image may have parts that its author has cropped or covered.
    # So only a parser's crops are safe. Those of an attachment are left out, because a picture cites no member.
    crops = {block.crop: block.page or 1 for block in extraction.blocks if block.crop and not block.member}
    if not crops and _has_pictures(extraction, path):
        notes.append(WRONG_FORMAT)
    for key, page in crops.items():
        crop = ports.objects.get(quarantined(key)) or ports.objects.get(key)
        if crop:
            yield page, figures.as_jpeg(io.BytesIO(crop))


def _has_pictures(extraction: Extraction, path: Path) -> bool:
    if any(block.kind == "figure" for block in extraction.blocks):
        return True
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:  # an Office file's picture has a block only if it has a description
        names = [name.lower() for name in archive.namelist()]
    return any(name.endswith((".png", ".jpg", ".jpeg")) and "thumbnail" not in name for name in names)
