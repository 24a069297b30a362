"""Keeps a rollback in force until the file's bytes change. A new version with the same bytes does not end it."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from docweir.model.files import File
from docweir.model.record import Document, Pin, digest
from docweir.model.record.events.processing import RollbackEnded
from docweir.ports import Ports
from docweir.storage.records import update_work
from docweir.storage.revisions import rolled_back


def hash_of_file(file: File) -> str:
    """Return the hash under which a file's blocks are stored. For a file that stays in S3, hash its ETag and size."""
    if not isinstance(file, Path):
        return digest(file.etag, file.size)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def check_rollback(ports: Ports, document: Document, file: Callable[[], File]) -> None:
    """Raise Hold if the file still has the bytes that were rolled back. If it has others, end the rollback."""
    pin = document.pin
    if not pin or not document.source:
        return
    is_same_version = document.source.version == pin.source_version
    if is_same_version or hash_of_file(file()) == _rolled_back_hash(ports, document.key, pin):
        raise rolled_back(pin)
    update_work(ports, document.work, RollbackEnded())


def _rolled_back_hash(ports: Ports, key: str, pin: Pin) -> str | None:
    if pin.file_hash or not pin.source_version:
        return pin.file_hash
    # The scheduled check rolled it back before it was read, and has no permission to read the inbox.
    try:
        with ports.inbox.fetch(key, pin.source_version) as file:
            return hash_of_file(file)
    except FileNotFoundError:
        return None
