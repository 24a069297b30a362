"""What the review page and the review commands can see and do."""

import shlex
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from docweir.errors import Hold, UsageError
from docweir.model.blocks import Extraction
from docweir.model.gate import GateSettings
from docweir.model.holds import HoldCode
from docweir.model.record import Document, document_id
from docweir.ports import Ports
from docweir.review import decisions, views
from docweir.review.editor import CorrectionEditor
from docweir.review.views import Json

Step = Callable[[Ports], Document]

_WAIT_SECONDS = 30


class Decision(BaseModel):
    key: str
    generation: int | None  # the one that the reviewer saw
    action: Literal["approve", "correct", "reject", "undo"]
    note: str = Field(default="", max_length=1000)
    texts: dict[int, str] = {}  # the edited entries, by their numbers


@dataclass(frozen=True)
class ReviewService:
    ports: Ports  # for reading, which takes no lock
    reviewer: Callable[[], str]  # the name that the ledger records; on a stack, finding it takes a request
    run_step: Callable[[Step], Document]  # on a local store it takes the lock, and does the work that the step starts
    store: Path | None = None  # None on a stack

    def queue(self, prefix: str = "") -> list[Document]:
        """Return the held files: those that wait for a decision, then the rejected, then those that need a repair."""

        def order(document: Document) -> tuple[bool, bool, str]:
            needs_repair = not decisions.decisions(document)
            is_rejected = document.held is not None and document.held.code == HoldCode.REJECTED
            return needs_repair, is_rejected, document.key

        held = [document for document in self.ports.ledger.documents(prefix) if _is_worth_a_look(document)]
        return sorted(held, key=order)

    def wait_until_judged(self, key: str) -> None:
        """Wait until the file is no longer being processed, or until a short time limit.

        On a stack, a file is processed again just after a rejection or an undo.
        """
        deadline = time.monotonic() + _WAIT_SECONDS
        while time.monotonic() < deadline:
            document = self.ports.ledger.get(document_id(key))
            if not document or not document.is_in_progress:
                return
            time.sleep(0.25)

    def editor(self, document: Document) -> CorrectionEditor | None:
        """Return an editor for the document's text, if a correction can lift its hold."""
        if "correct" not in decisions.decisions(document):
            return None
        extraction = decisions.reading_of(self.ports, document)
        if not extraction:
            return None
        collection = self.ports.ledger.policy().policy.collection(document.key)
        return CorrectionEditor(extraction, collection.gate if collection else GateSettings())

    def require_editor(self, document: Document) -> CorrectionEditor:
        editor = self.editor(document)
        if not editor:
            repair = document.held.repair if document.held else ""
            raise UsageError(f"{document.key} has no text to correct. {repair}")
        return editor

    def view(self, document: Document) -> Json:
        """Return all that a reviewer is shown of a held document."""
        review = document.current_review
        view = views.queue_row(document)
        view["review"] = review.model_dump(include={"decision", "by", "at", "note"}) if review else None
        view["original"] = self.ports.inbox.address(document.key)
        view["upload_command"] = self._upload_command(document.key, view["original"] or "")
        editor = self.editor(document)
        if not editor:
            return view | views.NOTHING_TO_EDIT | {"chunks": [], "problem": None}
        return view | views.editable_text(editor) | self.preview(document, editor.extraction)

    def preview(self, document: Document, extraction: Extraction) -> Json:
        """Return the chunks that this text would give, or the reason why it could not be indexed."""
        try:
            chunks = decisions.chunks_of(self.ports, document, extraction)
        except Hold as error:
            return {"chunks": [], "problem": error.reason}
        for chunk in chunks:
            # These two are known only after the decision.
            chunk.metadata.pop("revision", None)
            chunk.metadata.pop("chunk_id", None)
        return {"chunks": [asdict(chunk) for chunk in chunks], "problem": None}

    def decide(self, decision: Decision) -> Document:
        """Record a decision and return the record: locally after indexing, and on a stack as the work begins."""
        document = self.run_step(self._step_for(decision))
        return self.ports.ledger.get(document.id) or document

    def _upload_command(self, key: str, address: str) -> str:
        """Return the command that brings in a better copy of the file."""
        if not self.store:
            return shlex.join(["aws", "s3", "cp", "BETTER-COPY", address])
        folder = Path(address)
        for _ in range(key.count("/")):
            folder = folder.parent
        return shlex.join(["docweir", "ingest", str(folder), "--store", str(self.store)])

    def _step_for(self, decision: Decision) -> Step:
        key = decision.key
        note = decision.note
        by = self.reviewer()
        if decision.action == "undo":
            return lambda ports: decisions.undo(ports, key, by, note)

        seen = decisions.held(self.ports, key, decision.generation)
        if decision.action == "approve":
            return lambda ports: decisions.approve(ports, key, by, seen.generation, note)
        if decision.action == "reject":
            return lambda ports: decisions.reject(ports, key, by, seen.generation, note)

        editor = self.require_editor(seen)
        corrected = editor.edited(decision.texts)
        if corrected == editor.extraction:
            raise UsageError("The correction changes nothing. Approve the file to index it as it is.")
        return lambda ports: decisions.correct(ports, key, corrected, by, seen.generation, note)


def _is_worth_a_look(document: Document) -> bool:
    """Return whether a file belongs in the queue. One with no text and no page to show, such as an icon, does not."""
    if not document.held:
        return False
    return document.held.code != HoldCode.NO_TEXT or bool(decisions.decisions(document))
