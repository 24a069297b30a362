"""Gives a text to a picture that was found by its look."""

from dataclasses import replace

from docweir.model.chunk_limits import PICTURE_NUMBER
from docweir.model.record import Document, Revision
from docweir.ports import Passage


def described(passage: Passage, document: Document, revision: Revision) -> Passage:
    """Return a picture's passage with a text and the key of our copy, which the index lacks.

    Return others unchanged.
    """
    number = passage.metadata.get(PICTURE_NUMBER)
    stored = revision.content.pictures
    if not stored or not isinstance(number, int):
        return passage
    metadata = dict(passage.metadata)
    caption = metadata.pop("section", "")
    text = f"[Picture: {document.key}]\n{caption}".rstrip()
    return replace(passage, text=text, metadata=metadata, figure=stored.keys[number])
