"""Deletes a document for good: every version in the inbox, and then all that a deletion removes."""

from docweir.errors import UsageError
from docweir.governance.lookup import find
from docweir.model.record import SIDECAR_SUFFIX, Document, document_id
from docweir.model.record.events.inbox import FileDeleted
from docweir.model.record.events.operator import Erased
from docweir.pipeline.intake import intake
from docweir.ports import Ports
from docweir.storage.records import update


def check_erasable(ports: Ports, key: str) -> None:
    """Raise UsageError unless the key names a file in the inbox or a document in the ledger."""
    if key.endswith(("/", SIDECAR_SUFFIX)):
        raise UsageError(f'"{key}" is not a document. Name each file; its sidecar goes with it.')
    if not key or not ports.inbox.current(key):
        find(ports, key)  # a deleted document may still have versions


def erase(ports: Ports, key: str, by: str) -> Document | None:
    """Delete every version of the file and its sidecar, record `by` as who did it, and return the record.

    Search stops showing it at once, and the receipt follows after the next sync.
    """
    versions = ports.inbox.erase(key) + ports.inbox.erase(key + SIDECAR_SUFFIX)
    # Delete it even if it is deleted already, so that the new receipt rests on a new check.
    update(ports, document_id(key), lambda _: [FileDeleted(), Erased(versions, by)])
    return intake(ports, key)
