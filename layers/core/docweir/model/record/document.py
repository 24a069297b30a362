"""A document's record in the ledger. This module only reads it: `transitions.py` says how it may change."""

from posixpath import dirname
from typing import Literal

from pydantic import BaseModel, Field

from docweir.model.access import Access
from docweir.model.record.parts import (
    PUBLISH_LANES,
    Change,
    Content,
    Failures,
    Held,
    HistoryEntry,
    Lane,
    Parsing,
    Pin,
    Receipt,
    Review,
    Revision,
    SidecarAccess,
    Source,
    Ticket,
    Work,
)
from docweir.model.record.phases import RUNNING, IndexPhase, ProcessingPhase

# A healthy execution of the document machine writes to its record more often than this.
STALL_SECONDS = 3600

State = Literal["processing", "live", "held", "deleted"]

_LANE_OF_PHASE: dict[IndexPhase, Lane] = {
    IndexPhase.PUBLISHED: "job",
    IndexPhase.CONFIRMING: "confirm",
    IndexPhase.POSTPONED: "retry",
}
_WAITS_FOR: dict[Lane, str] = {
    "read": "reading",
    **dict.fromkeys(PUBLISH_LANES, "the next sync"),
    "job": "an ingestion job",
    "confirm": "confirmation by retrieval",
    "retry": "another try at indexing",
}


class Processing(BaseModel):
    """The progress of one generation through the document machine. Each new generation starts with an empty one."""

    phase: ProcessingPhase = ProcessingPhase.DONE
    since: float = 0  # when its execution last reported progress
    awaits: str | None = None  # what must let a new file in
    ticket: Ticket | None = None
    omissions_in: str | None = None  # the file's hash, if it has hidden content that an older reader may have indexed
    parsing: Parsing | None = None
    content: Content | None = None  # once the file is read
    candidate: Revision | None = None  # what the gate passed
    refusal: Held | None = None  # why the gate did not pass it
    held: Held | None = None
    failures: Failures | None = None  # a restart for the same file and settings keeps them


class Index(BaseModel):
    """What the index holds of the document, and the change that is on its way there."""

    phase: IndexPhase = IndexPhase.CURRENT
    change: Change | None = None  # set in every phase but CURRENT
    live: Revision | None = None  # confirmed by retrieval
    job: str | None = None  # the ingestion job of the last confirmed change
    data_source: str | None = None  # where it was last published
    receipt: Receipt | None = None  # of the last deletion

    @property
    def lane(self) -> Lane | None:
        """Return the lane (a queue in the ledger) in which the pending change waits, or None if there is no change."""
        if not self.change:
            return None
        return _LANE_OF_PHASE.get(self.phase, self.change.urgency)


class Document(BaseModel):
    """All that docweir knows about one key of the inbox."""

    format: Literal[2] = 2
    id: str
    key: str
    writes: int = 0  # counts the saves, for conditional writes

    # The file that the current generation was started for.
    generation: int = 0
    epoch: int = 0  # each deletion raises it, so that purging old data cannot touch a new upload
    source: Source | None = None
    sidecar: Source | None = None
    inputs: str = ""  # a hash of the file's version, the sidecar's version and the settings
    versions: tuple[int, int] = (1, 2)  # of the reader and the chunker; a record that names none had these

    # Who may see the file. `model/visibility.py` has the rule.
    granted: Access | None = None  # what the policy gave it when intake last saw that it was current
    sidecar_access: SidecarAccess = Field(default_factory=SidecarAccess)

    processing: Processing = Field(default_factory=Processing)
    index: Index = Field(default_factory=Index)

    # What a rollback can return to.
    previous: Revision | None = None
    taken_down: Revision | None = None  # what a hold took out of the index, until a newer revision is live
    accepted: Revision | None = None  # what was live at its collection's last accepted check
    pin: Pin | None = None

    # Decisions and costs that outlast a generation.
    review: Review | None = None
    retries: int = 0  # by `docweir retry`, which may pay a parser again for a job that failed
    spend_approved: str | None = None  # the source version that may cost more than the cap
    last_read: str | None = None  # the key of blocks that are kept during a hold, so that no parser is paid again
    run: str | None = None  # the last backfill that took it

    ingested_at: float | None = None  # retention counts from here
    behind_since: float | None = None  # when the index stopped matching the inbox, as far as we know
    history: list[HistoryEntry] = Field(default_factory=list)

    # Short names for the parts that most callers read.

    @property
    def content(self) -> Content | None:
        return self.processing.content

    @property
    def held(self) -> Held | None:
        return self.processing.held

    @property
    def ticket(self) -> Ticket | None:
        return self.processing.ticket

    @property
    def change(self) -> Change | None:
        return self.index.change

    @property
    def live(self) -> Revision | None:
        return self.index.live

    @property
    def receipt(self) -> Receipt | None:
        return self.index.receipt

    # What follows from the two phases.

    @property
    def state(self) -> State:
        """Return the state that users see."""
        if self.held:
            return "held"
        if self.change or self.processing.phase != ProcessingPhase.DONE:
            return "processing"
        return "live" if self.live else "deleted"

    @property
    def reason(self) -> str | None:
        """Return why the document is held, or what it waits for. Return None if neither applies."""
        processing = self.processing
        if processing.held:
            return processing.held.reason
        if processing.awaits:
            return f"Waiting for {processing.awaits}."
        if processing.ticket and processing.phase == ProcessingPhase.PARKED:
            return f"Waiting for batch inference in backfill {processing.ticket.run}."
        if processing.ticket and processing.phase == ProcessingPhase.SET_ASIDE:
            return f"Waiting for its turn in backfill {processing.ticket.run}."
        if processing.parsing:
            return f"Waiting for a parser: {processing.parsing.waits_for or 'starting'}."
        if self.queue:
            lane, _ = self.queue
            delay = f" {self.change.delay}" if self.change and self.change.delay else ""
            return f"Waiting for {_WAITS_FOR[lane]}.{delay}"
        return None

    @property
    def queue(self) -> tuple[Lane, float] | None:
        """Return the lane (a queue in the ledger) in which the document waits, and since when.

        None if it is in none.
        """
        # The index comes first, because a removal must not wait for a file to be read.
        if self.index.change and self.index.lane:
            return self.index.lane, self.index.change.since
        if self.processing.phase == ProcessingPhase.RESTARTING:
            return "read", 0  # first in the lane, so the next scheduled recovery takes it
        if self.is_in_progress and not self.is_parked:
            return "read", self.processing.since
        return None

    @property
    def is_in_progress(self) -> bool:
        """Return whether the file is in the document machine, or is about to enter it again."""
        return self.processing.phase in RUNNING or self.processing.phase == ProcessingPhase.RESTARTING

    @property
    def is_parked(self) -> bool:
        """Return whether it waits for batch inference. Its backfill resumes it, so it is in no queue."""
        return self.processing.phase == ProcessingPhase.PARKED

    @property
    def awaits_run(self) -> bool:
        """Return whether only a backfill can start it."""
        return self.processing.phase in (ProcessingPhase.WAITING, ProcessingPhase.SET_ASIDE)

    @property
    def is_bulk(self) -> bool:
        """Return whether its pending work belongs to a backfill, which has no freshness target."""
        if self.change:
            return self.change.urgency == "bulk"
        return self.ticket is not None

    @property
    def differs_from_accepted(self) -> bool:
        """Return whether it has changed since its collection's last accepted check, is changing, or is rolled back."""
        return self.live != self.accepted or self.is_in_progress or bool(self.change or self.pin)

    @property
    def work(self) -> Work:
        return Work(id=self.id, generation=self.generation)

    @property
    def folder(self) -> str:
        """Return the prefix under which its blocks are stored."""
        return f"documents/{self.id}/{self.epoch}/"

    @property
    def wanted(self) -> Revision | None:
        """Return the revision that the index will hold when any pending change is done. None means no revision."""
        return self.change.revision if self.change else self.live

    @property
    def retrievable(self) -> list[Revision]:
        """Return the revisions that search may show, newest first. The index can be ahead of the confirmation."""
        wanted = self.wanted
        interim = self.change.interim if self.change else None
        revisions = [revision for revision in (wanted, interim, self.live) if revision]
        if not self.pin:
            return revisions
        # A rollback hides the bad content at once, although the index still holds it.
        return [revision for revision in revisions if wanted and revision.recipe == wanted.recipe]

    @property
    def current_review(self) -> Review | None:
        """Return the review, if it was made for the blocks that this generation read."""
        if self.review and self.content and self.review.reading == self.content.blocks:
            return self.review
        return None

    def summary(self) -> dict[str, object]:
        """Return what `--json` prints for a document. `revision` and `chunks` describe what search finds now."""
        return {
            "key": self.key,
            "state": self.state,
            "reason": self.reason,
            "code": self.held.code if self.held else None,
            "repair": self.held.repair if self.held else None,
            "revision": self.live.id if self.live else None,
            "chunks": self.live.chunks if self.live else 0,
            "notes": self.content.notes if self.content else [],
        }

    @property
    def restorable(self) -> list[Revision]:
        """Return the revisions that are kept for a rollback, newest content first."""
        return [revision for revision in (self.taken_down, self.previous, self.accepted) if revision]

    def is_current_content(self, revision: Revision) -> bool:
        """Return whether the revision is known to be made from the bytes that the file has now."""
        if self.source and self.source.version == revision.content.source_version:
            return True
        # The folder of the blocks is named for the hash of the bytes.
        return self.content is not None and dirname(self.content.blocks) == dirname(revision.content.blocks)

    def is_running(self, work: Work) -> bool:
        """Return whether this work is neither finished nor replaced by newer work."""
        return self.generation == work.generation and self.processing.phase in RUNNING

    def has_pending(self, change: Change) -> bool:
        """Return whether this change is neither finished nor replaced by a newer one."""
        return self.change is not None and self.change.serial == change.serial
