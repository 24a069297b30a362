"""Events that change who may see a document."""

from dataclasses import dataclass

from docweir.model.access import Access
from docweir.model.record.document import Document
from docweir.model.record.events.base import Event, keep_previous_content
from docweir.model.record.parts import SidecarAccess


@dataclass(frozen=True)
class AccessGranted(Event):
    """Intake has seen the file's current version while the policy gave this access. It comes before FileChanged."""

    access: Access | None

    def edit(self, document: Document, now: float) -> None:
        document.granted = self.access
        if not document.source:
            document.sidecar_access = SidecarAccess()  # a new file inherits nothing from a deleted one


@dataclass(frozen=True)
class SidecarChecked(Event):
    """The sidecar narrows the file's audiences, disagrees with the policy, or has stopped doing so."""

    access: SidecarAccess

    def edit(self, document: Document, now: float) -> None:
        document.sidecar_access = self.access

    def history(self) -> str:
        if self.access.disagrees:
            return "its sidecar disagrees with the policy"
        if self.access.audiences:
            return "its sidecar names its audiences"
        return "it has its collection's audiences"


@dataclass(frozen=True)
class OldTextKept(Event):
    """The document's text leaves the index with nothing in its place. Its revision is kept for a rollback."""

    def edit(self, document: Document, now: float) -> None:
        if document.wanted:
            keep_previous_content(document, document.wanted)
            document.taken_down = document.wanted
