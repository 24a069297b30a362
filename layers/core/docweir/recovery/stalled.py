"""Restarts whatever has stopped. A stack does this every five minutes, and a laptop at the start of each run."""

from dataclasses import dataclass

from docweir.backfill import runs
from docweir.indexing import standby
from docweir.indexing.lanes import BULK_JOB_SECONDS, NEEDS_JOB, is_pending, waiting
from docweir.model.holds import HoldCode
from docweir.model.record import STALL_SECONDS, Document, IndexPhase, ProcessingPhase
from docweir.model.record.events.base import Event
from docweir.model.record.events.inbox import RestartRequested
from docweir.model.record.events.index import RepublishRequested, Requeued
from docweir.model.visibility import earlier_access
from docweir.pipeline.intake import intake
from docweir.ports import Ports
from docweir.recovery.failures import Failures
from docweir.storage.records import update
from docweir.storage.relabel import under_todays_policy

ALARM_AFTER_ATTEMPTS = 3
# What the stack had when these tasks last ran.
DATA_SOURCE_KEY = "state/data-source"
PARSERS_KEY = "state/parsers"


@dataclass
class Recovery:
    failing: int  # how many documents keep failing to be indexed, through no fault of their own
    errors: dict[str, str]  # what could not be recovered this time, and why


def recover_stalled(ports: Ports, failures: Failures | None = None) -> Recovery:
    """Restart stalled files, syncs and backfills, and queue the postponed changes that are due.

    An error with one task or document is added to `failures`, and the others go on.
    """
    failures = failures or Failures()
    failing = 0
    with failures.catching("the data source"):
        _republish_to_new_data_source(ports, failures)
    with failures.catching("the parsers"):
        for key in restart_for_new_parsers(ports, failures):
            with failures.catching(key):
                intake(ports, key)
    with failures.catching("postponed changes"):
        failing = _requeue_postponed(ports, failures)
    with failures.catching("sync"):
        _wake_sync_if_needed(ports)
    with failures.catching("stalled files"):
        _restart_stalled(ports, failures)
    with failures.catching("backfills"):
        for run in runs.ids(ports, "open"):
            with failures.catching(f"backfill {run}"):
                ports.machines.start_run(run)
    return Recovery(failing, failures.messages)


def expects_progress(ports: Ports) -> bool:
    """Return whether changes wait that should reach the index within the hour."""
    _, in_job = next(waiting(ports, "job"), (None, None))
    if in_job and in_job.urgency == "bulk" and ports.now() < in_job.published_at + BULK_JOB_SECONDS:
        return False  # a backfill's large job may take longer
    return is_pending(ports, (*NEEDS_JOB, "confirm"))


def restart_for_new_parsers(ports: Ports, failures: Failures | None = None) -> list[str]:
    """If the parsers or the model have changed, restart the files that lacked one. Returns their keys."""
    failures = failures or Failures()
    available = ports.parsers.name if ports.parsers else ""
    if ports.model:
        available += " and a model"
    if not available or ports.objects.get(PARSERS_KEY) == available.encode():
        return []

    def restart_if_it_lacked_one(document: Document) -> RestartRequested | None:
        lacked_one = document.held and document.held.code in (HoldCode.NEEDS_PARSER, HoldCode.NEEDS_MODEL)
        return RestartRequested() if lacked_one else None

    keys = []
    transient_before = failures.transient
    for document in ports.ledger.documents(on_damaged=failures.add):
        with failures.catching(document.key):
            if restart_if_it_lacked_one(document) and update(ports, document.id, restart_if_it_lacked_one):
                keys.append(document.key)
    # A throttle deserves another pass. A lasting error would make every later call scan the ledger.
    if failures.transient == transient_before:
        ports.objects.put(PARSERS_KEY, available.encode())
    return keys


def _republish_to_new_data_source(ports: Ports, failures: Failures) -> None:
    """Queue every document again if the stack has a new data source, which starts empty."""
    names = ",".join(ports.data_sources).encode()
    if ports.objects.get(DATA_SOURCE_KEY) == names:
        return

    def republish_if_elsewhere(document: Document) -> RepublishRequested | None:
        has_moved = not ports.was_published_to(document, ports.data_source_for(document))
        if document.wanted and has_moved and document.index.phase != IndexPhase.QUEUED:
            return RepublishRequested(document.wanted, "bulk")
        return None

    transient_before = failures.transient
    for document in ports.ledger.documents(on_damaged=failures.add):
        with failures.catching(document.key):
            if republish_if_elsewhere(document):
                update(ports, document.id, republish_if_elsewhere)
    if failures.transient == transient_before:
        ports.objects.put(DATA_SOURCE_KEY, names)


def _requeue_postponed(ports: Ports, failures: Failures) -> int:
    """Queue the postponed changes that are due.

    Return how many of them call for an alarm: removals, and changes that have failed ALARM_AFTER_ATTEMPTS times.
    """
    now = ports.now()

    def requeue_if_due(document: Document) -> Requeued | None:
        is_postponed = document.index.phase == IndexPhase.POSTPONED
        return Requeued() if is_postponed and document.change and document.change.since <= now else None

    failing = 0
    for document_id in list(ports.ledger.pending("retry", now)):
        with failures.catching(document_id):
            document = update(ports, document_id, requeue_if_due)
            change = document.change if document else None
            if change and (change.attempts >= ALARM_AFTER_ATTEMPTS or not change.revision):
                failing += 1
    return failing


def _wake_sync_if_needed(ports: Ports) -> None:
    is_needed = True  # if a record cannot be read, others may still wait behind it
    try:
        is_needed = is_pending(ports, (*NEEDS_JOB, "confirm")) or standby.has_work(ports)
    finally:
        if is_needed:
            ports.machines.wake_sync()


def _restart_stalled(ports: Ports, failures: Failures) -> None:
    due_by = ports.now() - STALL_SECONDS

    def restart_if_stalled(document: Document) -> list[Event]:
        is_silent = document.is_running(document.work) and document.processing.since <= due_by
        if not is_silent and document.processing.phase != ProcessingPhase.RESTARTING:
            return []
        events: list[Event] = [RestartRequested()]
        collection = ports.ledger.policy().policy.collection(document.key)
        wanted = document.wanted
        # Live content gets new labels when processing ends, and this file's processing may never end.
        if wanted and (not collection or wanted.access != earlier_access(document, wanted, collection, ports.now())):
            events.append(RepublishRequested(under_todays_policy(ports, document, wanted)))
        return events

    for document_id in list(ports.ledger.pending("read", due_by)):
        with failures.catching(document_id):
            document = update(ports, document_id, restart_if_stalled)
            if document:
                intake(ports, document.key)
