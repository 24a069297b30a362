"""Stores a file's blocks, at `documents/<id>/<epoch>/<content hash>/<how it was read>.json`, and deletes old ones.

Until the gate passes them, they are at the same path under `quarantine/`, which sync and search cannot read.
"""

from posixpath import dirname

from pydantic import TypeAdapter

from docweir.model.blocks import Extraction
from docweir.model.record import Document
from docweir.ports import Ports

DOCUMENTS = "documents/"
QUARANTINE = "quarantine/"
_EXTRACTION = TypeAdapter(Extraction)
_NOT_STORED = {"scores": {"__all__": {"sound"}}}


def load_extraction(ports: Ports, key: str) -> Extraction | None:
    """Return the blocks under exactly this key, or None if there are none."""
    body = ports.objects.get(key)
    return None if body is None else _EXTRACTION.validate_json(body)


def quarantined(key: str) -> str:
    """Return the key that an object has until the gate passes it."""
    return QUARANTINE + key.removeprefix(DOCUMENTS)


def load_reading(ports: Ports, key: str) -> Extraction | None:
    """Return the blocks with this key, whether or not they have passed the gate. Return None if there are none."""
    # They only move out of quarantine, so this order cannot miss them.
    return load_extraction(ports, quarantined(key)) or load_extraction(ports, key)


def store_reading(ports: Ports, key: str, extraction: Extraction) -> None:
    """Store blocks under `quarantine/`, where they stay until the gate passes them."""
    ports.objects.put(quarantined(key), _EXTRACTION.dump_json(extraction, exclude=_NOT_STORED))


def store_passed_reading(ports: Ports, key: str, extraction: Extraction) -> None:
    """Store blocks that have passed the gate already, directly under their final key."""
    ports.objects.put(key, _EXTRACTION.dump_json(extraction, exclude=_NOT_STORED))


def release_from_quarantine(ports: Ports, key: str) -> None:
    """Move an object that has passed the gate from `quarantine/` to its final key, unless it has moved already."""
    body = ports.objects.get(quarantined(key))
    if body is not None:
        ports.objects.put(key, body)
        ports.objects.delete(quarantined(key))


def undo_if_deleted(ports: Ports, document: Document, key: str) -> None:
    """Delete the object at `key` if the document has been deleted since `document` was read.

    A slow step may write an object after the deletion has removed all the others.
    """
    latest = ports.ledger.get(document.id)
    if latest and latest.epoch != document.epoch:
        ports.objects.delete(key)


def stored_keys(ports: Ports, prefix: str = "") -> list[str]:
    """Return the keys with this prefix, under both `documents/` and `quarantine/`."""
    return [*ports.objects.keys(QUARANTINE + prefix), *ports.objects.keys(DOCUMENTS + prefix)]


def purge(ports: Ports, document_id: str) -> list[str]:
    """Delete the document's stored objects that its record no longer needs, and return their keys."""
    # List first, so that no object in the list is newer than the record that decides about it.
    keys = stored_keys(ports, f"{document_id}/")
    document = ports.ledger.get(document_id)
    removed = _unneeded(document, keys)
    for key in removed:
        ports.objects.delete(key)
    return removed


def _unneeded(document: Document | None, keys: list[str]) -> list[str]:
    folders = needed_folders(document) if document else ()
    needed = (*folders, *map(quarantined, folders))
    return [key for key in keys if not key.startswith(needed)]


def needed_folders(document: Document) -> tuple[str, ...]:
    """Return the folders that the document's processing, its revisions or a rollback may still need."""
    if document.is_in_progress:
        return (document.folder,)
    revisions = [*document.retrievable, *document.restorable, document.pin and document.pin.revision]
    keys = [document.last_read, *(revision.content.blocks for revision in revisions if revision)]
    return tuple(f"{dirname(key)}/" for key in keys if key)
