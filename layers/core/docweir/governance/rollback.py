"""Restores earlier content from its stored blocks, under today's access rules."""

from contextlib import suppress
from dataclasses import dataclass

from docweir.errors import DocweirError, UsageError
from docweir.governance.members import members
from docweir.model.holds import HoldCode
from docweir.model.record import Document, Held, Pin, ProcessingPhase, Revision, document_id
from docweir.model.record.events.base import Event
from docweir.model.record.events.inbox import RestartRequested
from docweir.model.record.events.operator import Released, RolledBack
from docweir.pipeline.intake import intake
from docweir.pipeline.pins import hash_of_file
from docweir.ports import Ports
from docweir.recovery.interrupted import resume_interrupted
from docweir.storage.records import update
from docweir.storage.relabel import under_todays_policy
from docweir.storage.revisions import rolled_back


@dataclass(frozen=True)
class Move:
    """What a rollback would do to one document."""

    document: Document
    restored: Revision | None  # None takes the document out of the index

    @property
    def takes_down(self) -> bool:
        return self.restored is None and self.document.wanted is not None


def plan_document(ports: Ports, document: Document) -> list[Move]:
    """Return what `roll_back_document` would do. That is nothing if the document is rolled back already."""
    if _is_rolled_back(document):
        return []
    return [Move(document, under_todays_policy(ports, document, _previous_content(document)))]


def plan_collection(ports: Ports, prefix: str) -> list[Move]:
    """Return what `roll_back_collection` would do, in the order of the keys."""
    documents = _changed_since_accepted(ports, prefix)
    return [Move(document, under_todays_policy(ports, document, document.accepted)) for document in documents]


def roll_back_document(ports: Ports, key: str, by: str) -> Document:
    """Restore the content that the document had before its present one. Repeating this changes nothing more."""

    def roll_back(document: Document) -> list[Event] | None:
        if _is_rolled_back(document):
            return None
        return _rolled_back(ports, document, _previous_content(document), by, may_read_inbox=True)

    document = update(ports, document_id(key), roll_back) or ports.ledger.get(document_id(key))
    if not document:
        raise UsageError(f'No document has the key "{key}". `docweir status` lists the keys.')
    ports.machines.wake_sync()
    _check_sidecars(ports, [document])
    return document


def roll_back_collection(ports: Ports, prefix: str, by: str, *, may_read_inbox: bool = True) -> list[Document]:
    """Restore the collection's content as of its last accepted check, and return the documents that changed.

    Newer documents leave the index, and deleted ones stay deleted. `by` names who did it. A caller with no permission
    to read the inbox passes `may_read_inbox=False`.
    """

    def roll_back(document: Document) -> list[Event] | None:
        if not _has_moved_on(document):
            return None
        return _rolled_back(ports, document, document.accepted, by, may_read_inbox=may_read_inbox)

    saved = [update(ports, document.id, roll_back) for document in _changed_since_accepted(ports, prefix)]
    moved = [document for document in saved if document]
    ports.machines.wake_sync()
    if may_read_inbox:  # otherwise the next tick does it
        _check_sidecars(ports, moved)
    return moved


def has_accepted_content(ports: Ports, prefix: str) -> bool:
    policy = ports.ledger.policy().policy
    return any(document.accepted for document in members(ports, policy, prefix))


def changed_members(ports: Ports, prefix: str) -> list[Document]:
    """Return the collection's documents that differ from their accepted state, in the order of the keys."""
    policy = ports.ledger.policy().policy
    if all(collection.prefix != prefix for collection in policy.collections):
        raise UsageError(f'No collection has the prefix "{prefix}". Name a file, or a prefix from the policy.')
    return sorted(members(ports, policy, prefix, only_changed=True), key=lambda document: document.key)


def release(ports: Ports, key: str) -> Document | None:
    """End a rollback, so that the inbox's version is indexed again. None means that there was no rollback."""
    released = update(ports, document_id(key), lambda document: Released() if document.pin else None)
    return intake(ports, key) if released else None


def release_all(ports: Ports, keys: list[str], prefix: str) -> list[Document]:
    """End the rollbacks of these keys, and return their records.

    Also start the files under the prefix that an interrupted call left waiting.
    """
    released = [release(ports, key) for key in keys]
    resume_interrupted(ports, prefix)
    return [document for document in released if document]


def _is_rolled_back(document: Document) -> bool:
    """Return whether a rollback holds the file that is in the inbox now."""
    if not document.pin or not document.source:
        return False
    is_held_by_pin = document.held is not None and document.held.code == HoldCode.ROLLED_BACK
    return is_held_by_pin or document.pin.source_version == document.source.version


def _previous_content(document: Document) -> Revision | None:
    """Return the revision that a rollback restores: the newest kept one with other content than the present.

    Raises UsageError if there is none. If a rollback is in force, return its revision, which may be None.
    """
    if document.pin:  # a newer upload has not been read yet, so the same rollback applies to it
        return document.pin.revision
    present = _present_hash(document)
    for revision in (document.live, *document.restorable):
        if revision and revision.content.file_hash != present:
            return revision
    why = "it has had no other live content" if document.source else "a deletion keeps none"
    raise UsageError(f"{document.key} has no earlier revision: {why}.")


def _present_hash(document: Document) -> str | None:
    """Return the hash of the content that a rollback replaces, or None if the record has no revision of it."""
    if document.wanted:
        return document.wanted.content.file_hash
    if document.taken_down and document.is_current_content(document.taken_down):
        return document.taken_down.content.file_hash
    return None


def _changed_since_accepted(ports: Ports, prefix: str) -> list[Document]:
    changed = changed_members(ports, prefix)
    if not any(document.accepted for document in changed) and not has_accepted_content(ports, prefix):
        raise UsageError(f'No document in "{prefix}" is from an accepted check. Run `docweir check --accept`.')
    return [document for document in changed if _has_moved_on(document)]


def _has_moved_on(document: Document) -> bool:
    if not document.source:
        return False
    if document.is_in_progress:
        return True
    # A rolled-back document is compared by its pin, because today's policy may keep that out of the index.
    present = document.pin.revision if document.pin else document.wanted
    return _recipe(present) != _recipe(document.accepted)


def _recipe(revision: Revision | None) -> object:
    return revision.recipe if revision else None


def _rolled_back(
    ports: Ports, document: Document, revision: Revision | None, by: str, *, may_read_inbox: bool
) -> list[Event]:
    """Return the events that roll the document back to this revision."""
    assert document.source
    file_hash = _recorded_hash(document)
    if not file_hash and may_read_inbox:
        with (
            suppress(DocweirError, FileNotFoundError),
            ports.inbox.fetch(document.key, document.source.version) as path,
        ):
            file_hash = hash_of_file(path)
    pin = Pin(revision=revision, by=by, source_version=document.source.version, file_hash=file_hash)
    restored = under_todays_policy(ports, document, revision)
    events: list[Event] = [RolledBack(pin, Held.of(rolled_back(pin)), restored)]
    # The rollback stops the work on the file. A sidecar that nobody has checked yet may still change who can see it.
    if document.is_in_progress and (document.sidecar or document.sidecar_access.disagrees):
        events.append(RestartRequested())
    return events


def _check_sidecars(ports: Ports, documents: list[Document]) -> None:
    """Start the files whose sidecars must still be checked. They are then held as rolled back again."""
    for document in documents:
        if document.processing.phase == ProcessingPhase.RESTARTING:
            intake(ports, document.key)


def _recorded_hash(document: Document) -> str | None:
    """Return the hash of the file that is in the inbox, if the record knows it."""
    assert document.source
    if document.pin and _is_rolled_back(document):
        return document.pin.file_hash
    for content in (document.content, *(revision.content for revision in document.retrievable)):
        if content and content.source_version == document.source.version:
            return content.file_hash
    return None
