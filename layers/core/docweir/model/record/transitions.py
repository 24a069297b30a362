"""The table of transitions, and `apply`, the only function that changes a record.

To add a kind of change, write an event class in `events/`, give it a row here, and run `make docs`.
"""

from collections.abc import Collection
from dataclasses import dataclass

from docweir.model.record.document import Document
from docweir.model.record.events import access, inbox, index, operator, processing
from docweir.model.record.events.base import Event
from docweir.model.record.parts import HistoryEntry
from docweir.model.record.phases import RUNNING, IndexPhase, ProcessingPhase
from docweir.model.record.size import shorten_texts

HISTORY_LENGTH = 50  # a DynamoDB item has room for 400 KB

Phase = ProcessingPhase | IndexPhase


@dataclass(frozen=True)
class Step:
    """What an event may do to one of the two phases."""

    before: Collection[Phase] = ()  # the phases in which it can happen; none means any
    after: Collection[Phase] = ()  # the phases to which it can lead; it may also leave the phase as it is

    def allows(self, phase: Phase) -> bool:
        return not self.before or phase in self.before


@dataclass(frozen=True)
class Transition:
    processing: Step = Step()
    index: Step = Step()


DONE = ProcessingPhase.DONE
WAITING = ProcessingPhase.WAITING
SET_ASIDE = ProcessingPhase.SET_ASIDE
READING = ProcessingPhase.READING
PARSING = ProcessingPhase.PARSING
PARKED = ProcessingPhase.PARKED
JUDGED = ProcessingPhase.JUDGED
HELD = ProcessingPhase.HELD
RESTARTING = ProcessingPhase.RESTARTING

CURRENT = IndexPhase.CURRENT
QUEUED = IndexPhase.QUEUED
PUBLISHED = IndexPhase.PUBLISHED
CONFIRMING = IndexPhase.CONFIRMING
POSTPONED = IndexPhase.POSTPONED

RESTARTS = Step(after=[RESTARTING])
QUEUES_A_CHANGE = Step(after=[QUEUED])

TRANSITIONS: dict[type[Event], Transition] = {
    # The inbox
    inbox.FileChanged: Transition(Step(after=[READING, WAITING])),
    inbox.TakenByBackfill: Transition(Step([READING, WAITING], [READING, PARKED, SET_ASIDE])),
    inbox.FileDeleted: Transition(Step(after=[DONE]), QUEUES_A_CHANGE),
    inbox.RestartRequested: Transition(RESTARTS),
    # Access
    access.AccessGranted: Transition(),
    access.SidecarChecked: Transition(Step(RUNNING)),
    access.OldTextKept: Transition(Step(RUNNING)),
    # The document machine
    processing.RollbackEnded: Transition(Step([READING])),
    processing.OmissionsFound: Transition(Step([READING])),
    processing.ParserJobsPlanned: Transition(Step([READING, PARSING], [PARSING])),
    processing.ParserPolled: Transition(Step([PARSING])),
    processing.ParserWaitStarted: Transition(Step([PARSING])),
    processing.ParserJobEnded: Transition(Step([PARSING, RESTARTING])),
    processing.FileRead: Transition(Step([READING, PARSING], [READING])),
    processing.NotesAdded: Transition(Step([READING, PARKED])),
    processing.BackfillCharged: Transition(Step(RUNNING)),
    processing.Parked: Transition(Step([READING, PARKED], [PARKED])),
    processing.SetAside: Transition(Step(RUNNING, [SET_ASIDE])),
    processing.AttributesFilled: Transition(Step([READING, PARKED], [READING])),
    processing.Judged: Transition(Step([READING, JUDGED], [JUDGED])),
    processing.Staged: Transition(Step([JUDGED], [DONE]), QUEUES_A_CHANGE),
    processing.StepFailed: Transition(Step(RUNNING)),
    processing.FileHeld: Transition(Step(RUNNING, [HELD]), QUEUES_A_CHANGE),
    # The index
    index.RepublishRequested: Transition(index=QUEUES_A_CHANGE),
    index.BlocksLost: Transition(RESTARTS, Step([QUEUED])),
    index.Published: Transition(index=Step([QUEUED], [PUBLISHED])),
    index.DataSourceSynced: Transition(index=Step([PUBLISHED])),
    index.JobEnded: Transition(index=Step([PUBLISHED], [CONFIRMING])),
    index.Postponed: Transition(index=Step([QUEUED, PUBLISHED, CONFIRMING], [POSTPONED])),
    index.TakenOut: Transition(index=Step([POSTPONED, QUEUED])),
    index.ControlPassed: Transition(index=Step([POSTPONED])),
    index.Requeued: Transition(index=Step([POSTPONED], [QUEUED])),
    index.ProofBlocked: Transition(index=Step([CONFIRMING])),
    index.Confirmed: Transition(index=Step([CONFIRMING], [CURRENT])),
    index.Refused: Transition(Step(after=[HELD]), Step([QUEUED, CONFIRMING, POSTPONED], [QUEUED])),
    index.BedrockReported: Transition(),
    # People
    operator.Reviewed: Transition(RESTARTS),
    operator.ReviewUndone: Transition(RESTARTS, QUEUES_A_CHANGE),
    operator.SpendApproved: Transition(RESTARTS),
    operator.Retried: Transition(RESTARTS),
    operator.Accepted: Transition(),
    operator.RolledBack: Transition(Step(after=[HELD]), QUEUES_A_CHANGE),
    operator.Released: Transition(RESTARTS),
    operator.Erased: Transition(Step([DONE]), Step([QUEUED])),
}


class IllegalTransitionError(Exception):
    """The code tried a change that the table does not allow. It is always a bug."""


def is_allowed(document: Document, event: Event) -> bool:
    """Return whether the event can happen in the record's present phases."""
    transition = TRANSITIONS[type(event)]
    return transition.processing.allows(document.processing.phase) and transition.index.allows(document.index.phase)


def apply(document: Document, event: Event, now: float) -> None:
    """Change the record as the event says, and add the event to its history."""
    name = type(event).__name__
    transition = TRANSITIONS[type(event)]
    processing_before = document.processing.phase
    index_before = document.index.phase
    if not is_allowed(document, event):
        raise IllegalTransitionError(f"{name} cannot happen in the phases {processing_before} and {index_before}.")

    event.edit(document, now)

    if document.processing.phase not in (processing_before, *transition.processing.after):
        raise IllegalTransitionError(f"{name} cannot lead to the processing phase {document.processing.phase}.")
    if document.index.phase not in (index_before, *transition.index.after):
        raise IllegalTransitionError(f"{name} cannot lead to the index phase {document.index.phase}.")

    what = event.history()
    if what:
        entry = HistoryEntry(at=event.happened_at(now), generation=document.generation, event=name, what=what)
        document.history = [*document.history, entry][-HISTORY_LENGTH:]


def prepare_write(document: Document, now: float) -> None:
    """Update the record in place before it is saved.

    It raises the count of writes, shortens long texts, and sets or clears the time at which the index fell behind.
    """
    shorten_texts(document)
    document.writes += 1
    if not document.queue:
        document.behind_since = None
    elif not document.behind_since:
        document.behind_since = now
