"""Publishes a revision's pictures beside its Markdown, proves them, and takes them out again."""

from docweir.indexing.target import IndexTarget
from docweir.model import filters, pictures
from docweir.model.blocks import Extraction
from docweir.model.chunk_limits import PICTURE_NUMBER
from docweir.model.filters import Filter
from docweir.model.record import SIDECAR_SUFFIX, Revision
from docweir.model.record.keys import picture_key, pictures_prefix
from docweir.ports import Passage, Ports

_IS_PICTURE = filters.between(PICTURE_NUMBER, 0, pictures.MAX_PICTURES)


def count(ports: Ports, revision: Revision) -> int:
    """Return how many of the revision's pictures belong in this index."""
    return revision.picture_count if ports.embedding.takes_images else 0


def published_keys(ports: Ports, document_id: str, revision: Revision) -> list[str]:
    """Return the keys of the revision's published pictures and of their sidecars."""
    keys = [picture_key(document_id, revision.id, number) for number in range(count(ports, revision))]
    return [*keys, *(key + SIDECAR_SUFFIX for key in keys)]


def required(ports: Ports, revision: Revision) -> list[Filter]:
    """Return a list with a filter for the revision's last picture, or an empty list if the index gets no pictures."""
    last = count(ports, revision) - 1
    return [filters.equals("chunk_id", _chunk_id(revision, last))] if last >= 0 else []


def are_all_indexed(target: IndexTarget, revision: Revision) -> bool:
    """Return whether each picture can be retrieved. Each is a file of its own, so each can be lost alone."""
    expected = count(target.ports, revision)
    if expected <= 1:
        return True  # the last one is among the required chunks
    found = target.candidates(filters.equals("revision", revision.id), *_IS_PICTURE)
    return len({passage.metadata[PICTURE_NUMBER] for passage in found}) == expected


def publish(
    ports: Ports, document_id: str, revision: Revision, extraction: Extraction, now: float
) -> list[Passage] | None:
    """Write each picture and its sidecar. Return a Passage for each, with its key in `figure`.

    Return [] if this index gets no pictures, and None if a picture is no longer stored.
    """
    stored = revision.content.pictures
    if not stored or not count(ports, revision):
        return []
    captions = _captions(extraction)
    published = []
    for number, (stored_key, page) in enumerate(zip(stored.keys, stored.pages, strict=True)):
        jpeg = ports.objects.get(stored_key)
        if jpeg is None:
            return None
        key = picture_key(document_id, revision.id, number)
        caption = captions.get(page, "")
        metadata = pictures.metadata(revision.metadata, _chunk_id(revision, number), number, page, caption, now)
        # The sidecar comes first and goes last, so that no picture is ever without its tenant and audience.
        ports.objects.put(key + SIDECAR_SUFFIX, pictures.sidecar(metadata))
        ports.objects.put(key, jpeg)
        published.append(Passage("", None, metadata, figure=key))
    return published


def withdraw(target: IndexTarget, document_id: str) -> None:
    """Delete the document's published pictures, and the copies that Bedrock has made of them."""
    ports = target.ports
    keys = sorted(ports.objects.keys(pictures_prefix(document_id)))  # each picture sorts before its sidecar
    if keys and ports.embedding.takes_images:
        # Bedrock does not promise to delete its copies, and only the index says where they are.
        for passage in target.candidates(filters.equals("source_id", document_id), *_IS_PICTURE):
            if passage.figure:
                ports.delete_figure(passage.figure)
    for key in keys:
        ports.objects.delete(key)


def _chunk_id(revision: Revision, number: int) -> str:
    return f"{revision.id}-{revision.chunks + number}"


def _captions(extraction: Extraction) -> dict[int, str]:
    """Return a caption for each page with figures: the start of their text. For an image file, all its text counts."""
    captions: dict[int, str] = {}
    for block in extraction.blocks:
        if block.text and (block.kind == "figure" or extraction.modality == "image"):
            page = block.page or 1
            known = f"{captions.get(page, '')} {block.text}"
            captions[page] = " ".join(known.split())[: pictures.CAPTION_CHARACTERS]
    return captions
