"""Events that a person causes with a command, or that the scheduled check causes for them."""

from dataclasses import dataclass

from docweir.model.record.document import Document
from docweir.model.record.events.base import (
    Event,
    finish_processing,
    queue_index_change,
    request_restart,
    start_generation,
)
from docweir.model.record.parts import Held, Pin, Review, Revision
from docweir.model.record.phases import ProcessingPhase


@dataclass(frozen=True)
class Reviewed(Event):
    """A person has approved, corrected or rejected a held file. The gate applies the decision."""

    review: Review
    what: str

    def edit(self, document: Document, now: float) -> None:
        document.review = self.review
        request_restart(document)

    def history(self) -> str:
        return self.what


@dataclass(frozen=True)
class ReviewUndone(Event):
    """A person takes back a review. The text that it let through leaves the index, and no rollback can restore it."""

    review: Review
    by: str
    note: str
    restored: Revision | None  # what was live before the review, with today's labels

    def edit(self, document: Document, now: float) -> None:
        document.review = None
        if any(map(self.review.covers, document.retrievable)):
            change = queue_index_change(document, self.restored, now, "access")
            change.interim = None
        if self.review.covers(document.live):
            document.index.live = None  # search stops showing it at once
        if self.review.covers(document.previous):
            document.previous = None
        if self.review.covers(document.taken_down):
            document.taken_down = None
        if self.review.covers(document.accepted):
            document.accepted = self.restored
        request_restart(document)

    def history(self) -> str:
        note = f": {self.note}" if self.note else ""
        return f"{self.by} undid the review in which {self.review.by} {self.review.decision} it{note}"


@dataclass(frozen=True)
class SpendApproved(Event):
    """A person allows this version of the file to cost more than the cap."""

    by: str

    def edit(self, document: Document, now: float) -> None:
        document.spend_approved = document.source.version if document.source else None
        request_restart(document)

    def history(self) -> str:
        return f"{self.by} approved the cost"


@dataclass(frozen=True)
class Retried(Event):
    """A person has run `docweir retry`."""

    def edit(self, document: Document, now: float) -> None:
        if document.held:
            document.retries += 1
        request_restart(document)

    def history(self) -> str:
        return "retried"


@dataclass(frozen=True)
class Accepted(Event):
    """A check has passed. A later rollback of the collection will restore this revision."""

    revision: Revision | None

    def edit(self, document: Document, now: float) -> None:
        document.accepted = self.revision


@dataclass(frozen=True)
class RolledBack(Event):
    """Earlier content replaces the file's current content in the index, and the file is held."""

    pin: Pin
    held: Held
    restored: Revision | None  # the pinned content with today's labels

    def edit(self, document: Document, now: float) -> None:
        start_generation(document, ProcessingPhase.HELD, now)
        document.pin = self.pin
        document.processing.held = self.held
        finish_processing(document, ProcessingPhase.HELD, self.restored, now)

    def history(self) -> str:
        return f"held: {self.held.code}"


@dataclass(frozen=True)
class Released(Event):
    """A rollback ends, so the file's current content goes to the index again."""

    def edit(self, document: Document, now: float) -> None:
        document.pin = None
        request_restart(document)

    def history(self) -> str:
        return "released"


@dataclass(frozen=True)
class Erased(Event):
    """Every version of a deleted file was removed from the inbox. The receipt will say how many."""

    versions: int
    by: str

    def edit(self, document: Document, now: float) -> None:
        if document.change:
            document.change.erased = (document.change.erased or 0) + self.versions

    def history(self) -> str:
        return f"erased by {self.by}"
