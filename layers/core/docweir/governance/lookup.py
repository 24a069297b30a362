"""Finds a document by the key or the chunk id that a person has typed."""

import re
from itertools import islice

from docweir.errors import UsageError
from docweir.model import filters
from docweir.model.record import Document, Revision, document_id
from docweir.ports import Ports

KEYS_TO_COMPARE = 1000  # in each of three places, so that a typo costs little in a large ledger
SUGGESTIONS = 3
_CHUNK_ID = re.compile(r"(?P<revision>[0-9a-f]{32})-(?P<number>[0-9]{1,9})")


def find(ports: Ports, key: str) -> Document:
    """Return the document with this key, or raise an error that suggests similar keys."""
    document = ports.ledger.get(document_id(key))
    if document:
        return document
    if any(ports.ledger.keys(f"{key}/")):
        advice = f'It is a folder: `docweir status "{key}/"` lists its documents.'
    else:
        similar = _similar_keys(ports, key)[:SUGGESTIONS]
        advice = f"Did you mean {' or '.join(similar)}?" if similar else "`docweir status` lists the keys."
    raise UsageError(f'No document has the key "{key}". {advice}')


def trace(ports: Ports, name: str) -> tuple[Document, Revision | None]:
    """Return the document with this key and its live revision, or the document and revision of this chunk id."""
    chunk = _CHUNK_ID.fullmatch(name)
    if not chunk or ports.ledger.get(document_id(name)):
        document = find(ports, name)
        return document, document.live
    passages = ports.knowledge_base.retrieve(filters.PROBE, filters.equals("revision", chunk["revision"]), 1)
    indexed = ports.ledger.get_many([str(passage.metadata.get("source_id")) for passage in passages])
    # An old citation may name a replaced revision. Only the ledger knows those, and it has no index for them.
    for document in indexed.values() or ports.ledger.documents():
        for revision in (*document.retrievable, *document.restorable):
            if not revision or revision.id != chunk["revision"]:
                continue
            if int(chunk["number"]) < revision.chunks + revision.picture_count:
                return document, revision
    raise UsageError(f"No chunk has the id {name}. Its document may have been deleted, or replaced more than once.")


def _similar_keys(ports: Ports, key: str) -> list[str]:
    """Return keys that contain the typed file name: near the key, in its folder, or at the start of the ledger."""
    name = key.rpartition("/")[2]
    folder = key.removesuffix(name)
    similar: set[str] = set()
    for prefix in dict.fromkeys([key, folder, ""]):
        candidates = islice(ports.ledger.keys(prefix), KEYS_TO_COMPARE)
        similar.update(other for other in candidates if name.casefold() in other.casefold())
    return sorted(similar)
