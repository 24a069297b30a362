"""Compares the ledger with what the inbox holds now, and starts the work that follows.

An S3 event only names the key to look at, because events can be late, repeated or out of order.
"""

from collections.abc import Callable, Collection

from docweir.errors import Retry
from docweir.model.policy import Policy
from docweir.model.record import SIDECAR_SUFFIX, Document, Source, document_id
from docweir.model.record.events.access import AccessGranted
from docweir.model.record.events.base import Event
from docweir.model.record.events.inbox import FileChanged, FileDeleted
from docweir.pipeline.inputs import has_inputs, inputs_of, is_current, is_skipped, settings_of, versions, was_made_for
from docweir.ports import Ports
from docweir.storage.records import ATTEMPTS, commit

# Offers to let a file in and pay for it. It is given the record, and whether that is out of date.
# It returns the event that says who pays, or None if it does not want the file.
Claim = Callable[[Document, bool], Event | None]


def intake(ports: Ports, key: str, claim: Claim | None = None) -> Document | None:
    """Bring one key's record up to date, start its work, and return it.

    None means that the key never held a document.

    A backfill passes `claim`, which decides whether its run takes the file and pays for it.
    """
    key = key.removesuffix(SIDECAR_SUFFIX)
    if not key or key.endswith(("/", SIDECAR_SUFFIX)):
        return None  # a console folder, or the sidecar of a sidecar
    # Read the policy for each key. A caller that works through many keys may outlast it.
    policy = ports.ledger.policy().policy
    # Look again after a save, because a rival that saw a newer file and no record yet has left without writing.
    for _ in range(ATTEMPTS):
        stored = ports.ledger.get(document_id(key))
        # Reconcile makes the record of an orphaned object without knowing its key.
        document = stored.model_copy(update={"key": key}) if stored else Document(id=document_id(key), key=key)
        files_before = _files(document)
        events = _events_for(ports, document, policy, claim)
        if events:
            is_saved = commit(ports, document, events)
            # A claim on the same files as were recorded need not look again.
            is_claimed = claim is not None and document.is_in_progress and _files(document) == files_before
            if not is_saved or not is_claimed:
                continue
        _start(ports, document)
        return document if document.writes else None
    raise Retry(f"Document {document_id(key)} keeps changing.")


def mirror(ports: Ports, prefix: str = "", spared: Collection[str] = ()) -> list[Document]:
    """Run `intake` on each changed or waiting key under the prefix, in the inbox or the ledger.

    Return all the records.

    The documents whose keys are in `spared` stay as they are.
    """
    policy = ports.ledger.policy().policy
    known = {document.key: document for document in ports.ledger.documents(prefix) if document.source}
    sources = ports.inbox.sources(prefix)
    files = {key for key in sources if not key.endswith(SIDECAR_SUFFIX)}
    documents = []
    for key in sorted(known.keys() | files):
        document = known.get(key)
        is_settled = document and is_current(ports, document, sources, policy) and not document.queue
        if not is_settled and key not in spared:
            document = intake(ports, key)
        if document:
            documents.append(document)
    return documents


def _files(document: Document) -> list[object]:
    """Return the recorded file and sidecar, in a form that can be compared."""
    return [source and source.model_dump() for source in (document.source, document.sidecar)]


def _events_for(ports: Ports, document: Document, policy: Policy, claim: Claim | None) -> list[Event]:
    """Return the events that bring the record up to date with the inbox. There are none if it is up to date."""
    key = document.key
    source = None if is_skipped(ports, key, policy) else ports.inbox.current(key)
    if source and _is_new_manifest(ports, document, source, policy):
        if not claim:
            ports.admission.take_manifest(ports, key, source, policy)
        source = None
    if not source:
        return [FileDeleted()] if document.source else []

    sidecar = ports.inbox.current(key + SIDECAR_SUFFIX)
    collection = policy.collection(key)
    awaits = ports.admission.waits_for(document, source, collection)
    has_changed = not was_made_for(ports, document, source, sidecar, policy)
    is_let_in = document.source and not awaits and not document.processing.awaits
    # An update of a file that was let in is ordinary work, which no claim may delay.
    is_update = is_let_in and not has_inputs(ports, document, source, sidecar, collection, "")
    payer = claim(document, has_changed) if claim and not is_update else None
    if payer:
        awaits = ""
    elif has_changed:
        payer = ports.admission.carry_over(document, source)
    else:
        return []

    events: list[Event] = []
    ingested_at = document.ingested_at
    if document.source and source.follows_a_deletion_of(document.source):
        events.append(FileDeleted())
        ingested_at = None  # retention starts again
    inputs = inputs_of(source, sidecar, settings_of(ports, document.key, collection, awaits, ingested_at), versions())
    events.append(AccessGranted(collection.access if collection else None))
    events.append(FileChanged(source, sidecar, inputs, versions(), awaits or None))
    if payer:
        events.append(payer)
    return events


def _is_new_manifest(ports: Ports, document: Document, source: Source, policy: Policy) -> bool:
    # A file that was a document before its collection took manifests stays a document until it is replaced.
    is_known_document = document.source is not None and document.source.version == source.version
    return not is_known_document and ports.admission.is_manifest(document.key, policy)


def _start(ports: Ports, document: Document) -> None:
    """Start the work that the record calls for. A repeated event thus finishes what a crash interrupted."""
    if document.is_running(document.work) and not document.is_parked:
        ports.machines.start_document(document.work)
    if document.change:
        ports.machines.wake_sync()
