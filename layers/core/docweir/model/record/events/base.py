"""What every event has, and the edits that several events share."""

from abc import ABC, abstractmethod
from typing import ClassVar

from docweir.model.measurements import Measurement
from docweir.model.record.document import Document, Processing
from docweir.model.record.keys import published_key
from docweir.model.record.parts import PUBLISH_LANES, Change, Lane, Revision, key_in_index
from docweir.model.record.phases import IndexPhase, ProcessingPhase


class Event(ABC):
    """Something that happened to a document. Only `transitions.apply` calls these methods."""

    notifies_owner: ClassVar[bool] = False  # whether the collection's owner is told, if the event holds the file

    @abstractmethod
    def edit(self, document: Document, now: float) -> None:
        """Change the record."""

    def history(self) -> str | None:
        """Return the line for the document's history, if the event deserves one."""
        return None

    def happened_at(self, now: float) -> float:
        """Return the time for the history's line."""
        return now

    def measure(self, before: Document, now: float) -> Measurement | None:
        """Return what the event adds to the metrics, if anything. `before` is the record before the edit."""
        return None


def start_generation(document: Document, phase: ProcessingPhase, now: float) -> None:
    """Begin a new generation. Work for the old one stops at its next write."""
    document.generation += 1
    document.processing = Processing(phase=phase, since=now)


def finish_processing(document: Document, phase: ProcessingPhase, revision: Revision | None, now: float) -> None:
    """End the generation in this phase, and queue a change of the index if it needs one.

    `revision` is what the index should hold. None means that it should hold nothing.
    """
    processing = document.processing
    lane: Lane = "bulk" if processing.ticket else "content"
    document.processing = Processing(phase=phase, since=now, content=processing.content, held=processing.held)
    if revision and document.ingested_at is None:
        document.ingested_at = now
    if _id_of(document.wanted) != _id_of(revision):
        queue_index_change(document, revision, now, lane)


def request_restart(document: Document) -> None:
    """Make the next intake start a new generation, although the file and its settings are the same."""
    processing = document.processing
    if processing.phase == ProcessingPhase.SET_ASIDE:
        processing.ticket = None  # it no longer waits for its backfill
    elif processing.ticket:
        processing.ticket.question = None
    processing.phase = ProcessingPhase.RESTARTING


def queue_index_change(document: Document, revision: Revision | None, now: float, lane: Lane = "content") -> Change:
    """Queue a change in the record, and return it: index this revision, or with None remove the document.

    The new change replaces a pending one, and takes over what that one still had to do.
    """
    pending = document.change
    places = {key_in_index(document.id, each) for each in (document.live, document.wanted, revision) if each}
    lane = _lane_for(document, revision, lane)
    change = Change(serial=document.writes, revision=revision, urgency=lane, since=now)
    if pending:
        places.update(pending.places)
        change.urgency = min(lane, pending.urgency, key=PUBLISH_LANES.index)
        change.is_deletion = pending.is_deletion
        change.erased = pending.erased
        if revision and pending.revision:
            # Remember which unconfirmed revision the index may hold, so that search can still show it.
            change.interim = pending.revision if pending.published_at else pending.interim or pending.revision
    change.places = sorted(places) or [published_key(document.id)]

    if revision is None:
        document.index.live = None  # search stops showing it at once
    document.index.change = change
    document.index.phase = IndexPhase.QUEUED
    return change


def keep_previous_content(document: Document, newer: Revision) -> None:
    """Keep the last live content for a rollback, if the newer revision has other bytes.

    New settings or a new sidecar make a new revision too, but a rollback must reach the previous bytes.
    """
    last_live = document.live or document.taken_down
    if last_live and last_live.content.file_hash != newer.content.file_hash:
        document.previous = last_live


def _lane_for(document: Document, revision: Revision | None, requested: Lane) -> Lane:
    """Return the lane (queue) for a change. Removals, rollbacks and changes of access go before new content."""
    if revision is None:
        return "removal"
    if document.pin or any(earlier.access != revision.access for earlier in document.retrievable):
        return "access"
    return requested


def _id_of(revision: Revision | None) -> str | None:
    return revision.id if revision else None
