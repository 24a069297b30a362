"""A backfill run's records, and what its report says of each file. No I/O."""

from collections import Counter
from typing import Literal, get_args
from unicodedata import normalize

from pydantic import BaseModel

from docweir.model.holds import Trait, has_trait
from docweir.model.record import STALL_SECONDS, Document
from docweir.model.skipping import is_skipped

SLICE = 100  # names that are started, batched and counted together; one BatchGetItem takes as many
ATTEMPTS = 3  # at reading or indexing a file, after which the run no longer waits for it

# `waiting` is for a run that has not ended.
Outcome = Literal["live", "held", "failed", "skipped", "waiting"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
RunState = Literal["running", "pausing", "paused", "finished", "failed"]


class Run(BaseModel):
    """The request for a backfill run: its folder, its manifest and its spend cap."""

    format: Literal[1] = 1
    id: str
    folder: str  # the names are relative to it
    version: str | None = None  # of the manifest in the inbox; `docweir backfill` stores its own with the run
    cap: float
    owner: str | None = None
    retry: bool = False  # whether files that failed before are tried again
    started_at: float


class Line(BaseModel):
    key: str
    outcome: Outcome
    reason: str | None = None


class Slice(BaseModel):
    stage: Literal["feeding", "batched", "indexing", "counted"] = "feeding"
    batch: int | None = None
    totals: dict[Outcome, int]


class Batch(BaseModel):
    """One job of batch inference. It is stored as `sealed` (complete) before it is submitted, so that happens once."""

    stage: Literal["open", "sealed", "running", "ended", "discarded"] = "open"
    records: int = 0
    size: int = 0
    replies: int = 0
    job: str | None = None
    submitted_at: float = 0  # or when it was first refused because the account had no room


class Progress(BaseModel):
    """How far the run has come. Only the run's one execution writes it."""

    format: Literal[1] = 1
    slices: list[Slice] = []
    batches: list[Batch] = []
    refused: dict[Outcome, int] = {}  # the manifest's entries that name no new key
    notes: list[str] = []
    error: str | None = None  # why the manifest could not be read
    round_began_at: float = 0
    has_looked_again: bool = False  # in this round, for files that came after the manifest

    @property
    def totals(self) -> dict[Outcome, int]:
        totals = Counter(self.refused)
        for each in self.slices:
            totals.update(each.totals)
        return {outcome: totals[outcome] for outcome in OUTCOMES}


class Summary(BaseModel):
    """A run's state and totals, as sent to subscribers. The five outcomes add up to `total`, the manifest's entries."""

    run: str
    folder: str
    owner: str | None
    started_at: float
    state: RunState
    reason: str | None
    total: int
    live: int
    held: int
    failed: int
    skipped: int
    waiting: int
    usd: float
    cap: float
    notes: list[str]
    report: str  # its key in the work bucket

    @property
    def is_open(self) -> bool:
        return self.state in ("running", "pausing")


def report_line(run: str, key: str, document: Document | None, now: float) -> Line | None:
    """Return the report's line for a file that the run has started. None means that it is still in progress."""

    def line(outcome: Outcome, reason: str | None = None) -> Line:
        return Line(key=key, outcome=outcome, reason=reason)

    if document and not document.source and document.run == run:
        return line("skipped", "It was deleted during the run.")
    if not document or not document.source:
        return line("failed", _no_such_file(key))
    if document.held:
        return line("failed" if has_trait(document.held.code, Trait.RETRY) else "held", document.held.reason)
    if document.awaits_run:
        return line("waiting", document.reason)
    if document.state == "live":
        return line("live") if document.run == run else line("skipped", "It was live already.")
    if document.change and document.change.attempts >= ATTEMPTS and not document.ticket:
        return line("failed", "Indexing keeps failing, through no fault of the file. The tick goes on trying.")
    if _keeps_stalling(document, now):
        return line("failed", "Reading it keeps breaking off; its executions say why. The tick goes on trying.")
    return None


def _no_such_file(key: str) -> str:
    if is_skipped(key):
        return "It is a hidden or system file, which docweir skips."
    reason = 'No file has this name. Names match exactly, with "/" between folders, and the policy may exclude some.'
    if normalize("NFC", key) != normalize("NFD", key):
        reason += " macOS may have stored its accents as separate characters: `docweir backfill` takes such names."
    return reason


def _keeps_stalling(document: Document, now: float) -> bool:
    is_active = document.is_running(document.work) and not document.processing.parsing
    is_silent = is_active and now - document.processing.since > STALL_SECONDS / 3
    return is_silent and now - (document.behind_since or now) > (ATTEMPTS - 1) * STALL_SECONDS
