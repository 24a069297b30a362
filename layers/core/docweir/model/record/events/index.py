"""Events of a change on its way into the index, in the order in which it meets them."""

from collections.abc import Collection
from dataclasses import dataclass

from docweir.model import measurements
from docweir.model.record.document import STALL_SECONDS, Document
from docweir.model.record.events.base import Event, keep_previous_content, queue_index_change, request_restart
from docweir.model.record.parts import Change, Held, Lane, Receipt, Revision
from docweir.model.record.phases import IndexPhase, ProcessingPhase

FIRST_PAUSE_SECONDS = 60
LONGEST_PAUSE_SECONDS = 3600
SUSPECT_AFTER_ATTEMPTS = 2


@dataclass(frozen=True)
class RepublishRequested(Event):
    """The index must get this revision, although the file has not changed."""

    revision: Revision | None
    lane: Lane = "content"
    stray_places: Collection[str] = ()  # keys where it was found and does not belong
    why: str | None = None

    def edit(self, document: Document, now: float) -> None:
        change = queue_index_change(document, self.revision, now, self.lane)
        change.places = sorted({*change.places, *self.stray_places})

    def history(self) -> str | None:
        return self.why


@dataclass(frozen=True)
class BlocksLost(Event):
    """The stored blocks of the wanted revision are gone, so the file must be read again."""

    def edit(self, document: Document, now: float) -> None:
        queue_index_change(document, None, now)
        request_restart(document)


@dataclass(frozen=True)
class Published(Event):
    """The change is written where the knowledge base reads it."""

    at: float
    due: float
    unsynced: list[str]
    data_source: str | None

    def edit(self, document: Document, now: float) -> None:
        change = _change(document)
        change.published_at = self.at
        change.suspicion = "none"
        change.delay = None
        change.since = self.due
        change.unsynced = self.unsynced
        document.index.data_source = self.data_source
        document.index.phase = IndexPhase.PUBLISHED

    def measure(self, before: Document, now: float) -> measurements.Published:
        return measurements.Published()


@dataclass(frozen=True)
class DataSourceSynced(Event):
    """One data source has run its job. The change also needs a job on others."""

    unsynced: list[str]
    failure: str | None

    def edit(self, document: Document, now: float) -> None:
        change = _change(document)
        change.unsynced = self.unsynced
        change.failure = self.failure


@dataclass(frozen=True)
class JobEnded(Event):
    """The last ingestion job that the change needed has ended."""

    job: str | None
    failure: str | None = None

    def edit(self, document: Document, now: float) -> None:
        change = _change(document)
        change.job = self.job
        change.failure = self.failure
        change.since = now
        document.index.phase = IndexPhase.CONFIRMING

    def measure(self, before: Document, now: float) -> measurements.JobEnded:
        return measurements.JobEnded(job=self.job)


@dataclass(frozen=True)
class Postponed(Event):
    """Indexing failed, perhaps through no fault of the document. It is tried again, each time after a longer pause."""

    why: str
    is_outage: bool = False  # it is known not to be the document's fault

    def edit(self, document: Document, now: float) -> None:
        change = _change(document)
        change.since = now + min(FIRST_PAUSE_SECONDS * 2**change.attempts, LONGEST_PAUSE_SECONDS)
        change.attempts += 1
        change.failure = None
        change.delay = self.why
        # A removal cannot be held, so it is never a suspect.
        is_suspect = change.revision and change.attempts >= SUSPECT_AFTER_ATTEMPTS and not self.is_outage
        change.suspicion = "suspect" if is_suspect else "none"
        document.index.phase = IndexPhase.POSTPONED

    def measure(self, before: Document, now: float) -> measurements.Postponed:
        return measurements.Postponed(attempts=_change(before).attempts + 1, why=self.why)


@dataclass(frozen=True)
class TakenOut(Event):
    """A revision that keeps failing was removed from the published files until its next try."""

    def edit(self, document: Document, now: float) -> None:
        _change(document).suspicion = "taken-out"


@dataclass(frozen=True)
class ControlPassed(Event):
    """A small test file was indexed while this change was left out, so its next try is in a smaller job.

    See `indexing/suspects.py`.
    """

    job_limit: int
    failures_alone: int

    def edit(self, document: Document, now: float) -> None:
        change = _change(document)
        change.suspicion = "none"
        change.job_limit = self.job_limit
        change.failures_alone = self.failures_alone


@dataclass(frozen=True)
class Requeued(Event):
    """The pause of a postponed change is over."""

    def edit(self, document: Document, now: float) -> None:
        document.index.phase = IndexPhase.QUEUED


@dataclass(frozen=True)
class ProofBlocked(Event):
    """No retrieval can prove the change until an operator has fixed the index."""

    why: str

    def edit(self, document: Document, now: float) -> None:
        _change(document).delay = self.why


@dataclass(frozen=True)
class Confirmed(Event):
    """A retrieval has found the revision and no other, or for a removal has found nothing."""

    revision: Revision | None
    receipt: Receipt | None = None

    def edit(self, document: Document, now: float) -> None:
        index = document.index
        if self.revision and not document.pin:
            keep_previous_content(document, self.revision)
            document.taken_down = None
        index.live = self.revision
        index.job = _change(document).job
        index.receipt = self.receipt or index.receipt
        index.change = None
        index.phase = IndexPhase.CURRENT

    def history(self) -> str:
        return f"revision {self.revision.id} was retrieved" if self.revision else "retrieval found nothing left"

    def measure(self, before: Document, now: float) -> measurements.Measurement:
        job = _change(before).job
        if not self.revision:
            return measurements.Removed(job=job)
        seconds = _seconds_since_upload(before, self.revision, now)
        return measurements.WentLive(job=job, chunks=self.revision.chunks, seconds=seconds)


@dataclass(frozen=True)
class Refused(Event):
    """The index will not take the revision. It is withdrawn, or it would fail again in every later job."""

    held: Held
    stays_live: Revision | None

    notifies_owner = True

    def edit(self, document: Document, now: float) -> None:
        # A newer generation that is in progress will decide for itself.
        if not document.held and not document.is_in_progress:
            document.processing.held = self.held
            if document.processing.phase == ProcessingPhase.DONE:
                document.processing.phase = ProcessingPhase.HELD
        change = queue_index_change(document, self.stays_live, now)
        change.interim = None

    def history(self) -> str:
        return f"refused by the index: {self.held.code}"

    def measure(self, before: Document, now: float) -> measurements.Refused:
        return measurements.Refused(job=_change(before).job, code=self.held.code)


@dataclass(frozen=True)
class BedrockReported(Event):
    """The knowledge base's log has a warning about the document. Only retrieval decides its state."""

    level: str
    status: str
    job: str
    reason: str
    at: float

    def edit(self, document: Document, now: float) -> None:
        """Change nothing but the history."""

    def happened_at(self, now: float) -> float:
        return self.at

    def history(self) -> str:
        return f"Bedrock logged {self.level} {self.status} in job {self.job}: {self.reason}"

    def measure(self, before: Document, now: float) -> measurements.BedrockWarning:
        return measurements.BedrockWarning(job=self.job, status=self.status, reason=self.reason)


def _change(document: Document) -> Change:
    assert document.change, "the table of transitions allows the event only while a change is pending"
    return document.change


def _seconds_since_upload(document: Document, revision: Revision, now: float) -> float | None:
    """Return how long a new version of a file took to go live. Return None for any other change, and in a backfill."""
    is_new = not document.live or document.live.content.source_version != revision.content.source_version
    if not is_new or document.pin or document.is_bulk or not document.behind_since:
        return None
    started = float(revision.content.updated_at)
    if document.behind_since - started >= STALL_SECONDS:
        # The file is older than the stack, or was held for long. Count from when its processing began.
        started = document.behind_since
    return round(now - started, 1)
