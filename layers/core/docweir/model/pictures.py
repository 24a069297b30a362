"""The pictures of a document, for an embedding model that finds them by their look.

Each is published as a file of its own, with its revision's metadata, and is numbered after the revision's chunks. So
access, proof and deletion work as they do for chunks.
"""

from pydantic import BaseModel
from pydantic_core import to_json

from docweir.model import chunk_limits
from docweir.model.blocks import Metadata
from docweir.model.chunk_limits import PICTURE_NUMBER
from docweir.model.native import PUBLISHED_AT

MAX_PICTURES = 100  # of one document, so that one retrieval returns them all
CAPTION_CHARACTERS = 200


class Pictures(BaseModel):
    """Where a file's pictures are stored, as JPEG files."""

    prefix: str
    pages: list[int]  # one for each picture

    @property
    def keys(self) -> list[str]:
        return [f"{self.prefix}{number}.jpg" for number in range(len(self.pages))]


def metadata(of_revision: Metadata, chunk_id: str, number: int, page: int, caption: str, now: float) -> Metadata:
    """Return a picture's metadata: its revision's, with its own id, page and caption. Raises Hold if it cannot fit."""
    own: Metadata = {"chunk_id": chunk_id, PICTURE_NUMBER: number, "section": caption}
    own |= {"page_start": page, "page_end": page, PUBLISHED_AT: round(now, 3)}
    values = {name: value for name, value in (of_revision | own).items() if value not in ("", [])}
    chunk_limits.fit(values)
    return values


def sidecar(of_picture: Metadata) -> bytes:
    """Return the picture's sidecar. With 1,000 bytes of metadata, it is within the 1,024 that Bedrock reads."""
    return to_json({"metadataAttributes": of_picture})


def check_metadata(of_revision: Metadata) -> None:
    """Raise Hold if the largest metadata that a picture of this revision can have would not fit."""
    chunk_id = f"{of_revision['revision']}-{chunk_limits.MAX_CHUNKS}"
    metadata(of_revision, chunk_id, MAX_PICTURES, 99_999, "x" * CAPTION_CHARACTERS, now=9_999_999_999.999)
