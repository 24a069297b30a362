"""What the parts of one turn of work on the standby share."""

from docweir.indexing.lanes import STEP_SECONDS
from docweir.indexing.targets import Targets
from docweir.model.indexes import Indexes
from docweir.model.record import Document, Revision
from docweir.model.record.events.index import FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS
from docweir.ports import Ports
from docweir.reindex.progress import Copy, Progress


class Turn:
    """The state of one turn of work on the standby index, which its `ports` use.

    A turn may be interrupted and run again, because writing a document twice is harmless.
    """

    def __init__(self, ports: Ports, indexes: Indexes, progress: Progress) -> None:
        self.ports = ports
        self.targets = Targets(ports)
        self.slot = indexes.standby_slot
        self.is_dropping = indexes.standby is not None and indexes.standby.phase == "dropping"
        self.progress = progress
        self._deadline = ports.now() + STEP_SECONDS

    def has_time(self) -> bool:
        return self.ports.now() < self._deadline

    def wanted(self, document: Document | None) -> Revision | None:
        """Return the revision that the standby should hold, or None if it should not hold the document."""
        return document.wanted if document and not self.is_dropping else None

    def fail(self, document_id: str, copy: Copy, reason: str) -> None:
        """Record a failure, so that the document is tried again after a pause.

        It is not held, because the index that answers may have it.
        """
        copy.failure = reason
        copy.retry_at = self.ports.now() + min(FIRST_PAUSE_SECONDS * 2**copy.attempts, LONGEST_PAUSE_SECONDS)
        copy.attempts += 1
        self.progress.move(document_id, copy, to=self.progress.failed)
