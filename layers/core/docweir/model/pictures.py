"""The pictures of a document, for an embedding model that finds them by their look.

Each is published as a file of its own, with its revision's metadata. So access, proof and deletion work as for chunks.
"""

from pydantic import BaseModel

from docweir.errors import Hold
from docweir.model import chunk_limits, native
from docweir.model.blocks import Metadata

MAX_PICTURES = 100  # of one document, so that one retrieval returns them all
NUMBER_KEY = "docweir_picture"  # only a picture has this key. Its value counts from 0


class Pictures(BaseModel):
    """Where a file's pictures are stored, as JPEG files."""

    prefix: str
    pages: list[int]  # one for each picture

    @property
    def keys(self) -> list[str]:
        return [f"{self.prefix}{number}.jpg" for number in range(len(self.pages))]


def chunk_id(revision_id: object, number: int) -> str:
    return f"{revision_id}-picture-{number}"


def sidecar(of_revision: Metadata, number: int, page: int, caption: str, published_at: float) -> bytes:
    """Return a picture's sidecar. A sidecar has less room than a chunk, so the user's attributes may be left out."""
    own: Metadata = {"chunk_id": chunk_id(of_revision["revision"], number), NUMBER_KEY: number}
    own |= {"page_start": page, "page_end": page, "section": caption}
    try:
        return native.sidecar(of_revision | own, [], published_at)
    except Hold:
        ours = {key: value for key, value in of_revision.items() if key in chunk_limits.DOCUMENT_KEYS}
        return native.sidecar(ours | own, [], published_at)


def check_sidecar(of_revision: Metadata) -> None:
    """Raise Hold if the largest sidecar that a picture of this revision can have would not fit."""
    sidecar(of_revision, MAX_PICTURES, page=99_999, caption="x" * 200, published_at=9_999_999_999.999)
