"""How far the work on the standby index has come. It is one object, which one execution at a time writes.

The sweep is the one pass through the whole ledger that fills a new index, or empties a dropped one.
"""

from typing import Literal

from pydantic import BaseModel

from docweir.indexing.standby import STANDBY_PREFIX
from docweir.model.indexes import Indexes, SwitchRequest
from docweir.ports import Ports

PROGRESS_KEY = f"{STANDBY_PREFIX}progress"


class Copy(BaseModel):
    """One document on its way into the standby, or out of it."""

    revision: str | None = None  # the id of what was written; None for a removal
    markers: list[str] = []  # to delete once it is proved
    is_from_sweep: bool = False
    attempts: int = 0
    written_at: float = 0
    job_ended_at: float = 0
    failure: str | None = None
    retry_at: float = 0
    is_taken_out: bool = False  # after a failure, so that its earlier revision does not stay in the standby


class RunningJob(BaseModel):
    id: str
    prefix: str


class Progress(BaseModel):
    format: Literal[1] = 1
    epoch: int

    # The sweep goes once through the ledger, in the order of the keys.
    swept_to: str = ""
    is_swept: bool = False
    confirmed: int = 0  # of the sweep's documents

    # Each document is in at most one of these three, by its id.
    written: dict[str, Copy] = {}  # they wait for an ingestion job
    proving: dict[str, Copy] = {}  # they wait for a retrieval
    failed: dict[str, Copy] = {}  # they wait for another try

    unsynced: set[str] = set()  # the prefixes whose data source has yet to run a job for `written`
    job: RunningJob | None = None

    # The last time that golden cases failed on the standby.
    checked_for: SwitchRequest | None = None
    checked_at: float = 0
    failed_cases: list[str] = []

    def copy_of(self, document_id: str) -> Copy | None:
        """Return the state of the work on this document, or None if there is no unfinished work on it."""
        return self.written.get(document_id) or self.proving.get(document_id) or self.failed.get(document_id)

    def move(self, document_id: str, copy: Copy, to: dict[str, Copy] | None) -> None:
        """Put the copy into `to`, which is `written`, `proving` or `failed`, and take it out of the other two.

        With None, the work on it is done.
        """
        for stage in (self.written, self.proving, self.failed):
            stage.pop(document_id, None)
        if to is not None:
            to[document_id] = copy


def load_progress(ports: Ports, indexes: Indexes) -> Progress:
    """Return the stored progress, or a new one if an index has changed its role since it was stored.

    An old index that is kept after a switch has every document already, so it needs no sweep.
    """
    stored = ports.objects.get(PROGRESS_KEY)
    progress = Progress.model_validate_json(stored) if stored else None
    if progress and progress.epoch == indexes.epoch:
        return progress
    is_kept = indexes.standby is not None and indexes.standby.phase == "kept"
    return Progress(epoch=indexes.epoch, is_swept=is_kept)


def save_progress(ports: Ports, progress: Progress) -> None:
    ports.objects.put(PROGRESS_KEY, progress.model_dump_json().encode())
