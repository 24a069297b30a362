"""The interface to one kind of data source. CONTRIBUTING.md says how to add a kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from docweir.model import filters
from docweir.model.filters import Filter
from docweir.model.record import Change, Document, Held, Remainder, Revision
from docweir.ports import Job, KnowledgeBase, Passage, Ports, Status


@dataclass
class IndexTarget(ABC):
    """Puts revisions into one data source, takes them out, and says what it holds. It lives for one step."""

    ports: Ports
    prefix: str  # of the keys that it owns; a record names its copies by key
    data_source: KnowledgeBase | None  # None if it has left the stack, where its objects may still have to be deleted

    job_runs_when_polled: ClassVar[bool] = False  # then `job` does the work, and waiting before a poll gains nothing
    lane_limit: ClassVar[int | None] = None  # the most changes of one lane that may await a job, if jobs have no size

    @abstractmethod
    def publish(self, document_id: str, revision: Revision, now: float) -> int | None:
        """Write the revision in place of any earlier one.

        Return its size in bytes, or None if its stored content is gone.
        """

    @abstractmethod
    def published_keys(self, document_id: str, revision: Revision) -> tuple[str, ...]:
        """Return the keys of the objects that `publish` writes for the revision, which reconcile expects to find."""

    @abstractmethod
    def withdraw(self, document_id: str, key: str) -> None:
        """Take the document's copy out. It is no error if there is none."""

    @abstractmethod
    def status(self, keys: Sequence[str]) -> dict[str, Status]:
        """Return what the data source reports of each key. A key that it does not know may be left out."""

    def candidates(self, *conditions: Filter) -> list[Passage]:
        """Return up to 100 chunks that meet all the conditions."""
        return self.ports.knowledge_base.retrieve(filters.PROBE, filters.all_of(conditions), filters.MAX_RESULTS)

    # What proves a revision

    def required_chunks(self, revision: Revision) -> list[Filter]:
        """Return a filter for each chunk that must be retrieved: the first and the last."""
        numbers = sorted({0, max(revision.chunks - 1, 0)})
        return [filters.equals("chunk_id", f"{revision.id}-{number}") for number in numbers]

    def other_revisions(self, revision: Revision) -> list[Filter]:
        """Return filters that together match every chunk that is not of this revision."""
        return [filters.differs("revision", revision.id)]

    def examine(self, revision: Revision) -> Revision | Held | None:
        """Judge a revision whose required chunks were found. Return it, or why it is held, or None to look again."""
        return revision

    # Limits and receipts

    def refusal(self, document: Document, change: Change) -> Held | None:
        """Return why the change's revision may not be published here, if there is a reason."""
        return None

    def report_quota(self) -> None:  # noqa: B027  most targets have no quota
        """Warn if this round of publishing came close to a quota."""

    @abstractmethod
    def removed(self) -> str:
        """Return the text for a deletion's receipt that says what `withdraw` removes besides the chunks."""

    def remains(self, key: str) -> list[Remainder]:
        """Return what a withdrawal may leave behind, for a receipt."""
        return []

    # Jobs

    def is_busy(self) -> bool:
        """Return whether a job is reading the target now, so that nothing may be written."""
        return self.data_source is not None and self.data_source.is_busy()

    def has_unfinished_work(self) -> bool:
        """Return whether it needs another job, whatever the ledger says."""
        return False

    def start_job(self) -> str | None:
        """Start indexing what was written. None means that someone else's job is in the way."""
        return self.data_source.start_job() if self.data_source else None

    def job(self, job_id: str) -> Job:
        return self.data_source.job(job_id) if self.data_source else Job(ended=True)
