"""Events of the document machine, in the order in which a file meets them."""

from dataclasses import dataclass

from docweir.model.blocks import Metadata
from docweir.model.holds import Trait, has_trait
from docweir.model.measurements import Decided
from docweir.model.record.document import Document
from docweir.model.record.events.base import Event, finish_processing
from docweir.model.record.parts import Content, Failures, Held, Parsing, Revision, Ticket, Verdict
from docweir.model.record.phases import ProcessingPhase


@dataclass(frozen=True)
class RollbackEnded(Event):
    """The inbox has other bytes than those that were rolled back."""

    def edit(self, document: Document, now: float) -> None:
        document.pin = None

    def history(self) -> str:
        return "new content ended the rollback"


@dataclass(frozen=True)
class OmissionsFound(Event):
    """Our reader has left out content of a file, and the index has an older reader's text."""

    file_hash: str

    def edit(self, document: Document, now: float) -> None:
        document.processing.omissions_in = self.file_hash


@dataclass(frozen=True)
class ParserJobsPlanned(Event):
    """Some pages need a parser."""

    parsing: Parsing
    own_reading: str | None = None  # the key of our own blocks, in the first round of jobs

    def edit(self, document: Document, now: float) -> None:
        document.processing.phase = ProcessingPhase.PARSING
        document.processing.parsing = self.parsing
        document.last_read = self.own_reading or document.last_read


@dataclass(frozen=True)
class ParserPolled(Event):
    """The parser jobs were polled, and have not ended yet. The write also shows that the execution is alive."""

    waits_for: str

    def edit(self, document: Document, now: float) -> None:
        _parsing(document).waits_for = self.waits_for
        document.processing.since = now


@dataclass(frozen=True)
class ParserWaitStarted(Event):
    """The execution sleeps until a parser's completion event returns its task token."""

    task_token: str

    def edit(self, document: Document, now: float) -> None:
        _parsing(document).task_token = self.task_token


@dataclass(frozen=True)
class ParserJobEnded(Event):
    """A parser's completion event has arrived."""

    def edit(self, document: Document, now: float) -> None:
        _parsing(document).wakes += 1


@dataclass(frozen=True)
class FileRead(Event):
    """The file's blocks are stored."""

    content: Content

    def edit(self, document: Document, now: float) -> None:
        document.processing.phase = ProcessingPhase.READING
        document.processing.content = self.content
        document.processing.parsing = None
        document.last_read = self.content.blocks


@dataclass(frozen=True)
class NotesAdded(Event):
    """A step has something to tell the user about the content."""

    notes: list[str]

    def edit(self, document: Document, now: float) -> None:
        _add_notes(document, self.notes)


@dataclass(frozen=True)
class BackfillCharged(Event):
    """The file's backfill has paid for one thing, and must not pay for it again."""

    what: str

    def edit(self, document: Document, now: float) -> None:
        _ticket(document).paid.append(self.what)


@dataclass(frozen=True)
class Parked(Event):
    """The file's question for the model waits for its backfill's batch inference job."""

    question: str
    task_token: str

    def edit(self, document: Document, now: float) -> None:
        document.processing.phase = ProcessingPhase.PARKED
        ticket = _ticket(document)
        ticket.question = self.question
        ticket.task_token = self.task_token


@dataclass(frozen=True)
class SetAside(Event):
    """The file waits for a later round of its backfill, with nothing decided."""

    def edit(self, document: Document, now: float) -> None:
        ticket = _ticket(document)
        may_wait_for_batch = ticket.batch and not document.is_parked  # a file waits for one batch job at most
        document.processing.ticket = Ticket(run=ticket.run, batch=may_wait_for_batch, paid=ticket.paid)
        document.processing.parsing = None
        document.processing.phase = ProcessingPhase.SET_ASIDE


@dataclass(frozen=True)
class AttributesFilled(Event):
    """A model has answered the collection's questions."""

    answers: Metadata
    notes: list[str]

    def edit(self, document: Document, now: float) -> None:
        if document.is_parked:
            # The task token stays, because the call that returns it may fail and be repeated.
            _ticket(document).question = None
            document.processing.phase = ProcessingPhase.READING
            document.processing.since = now
        _add_notes(document, self.notes)
        if document.content:
            document.content.answers = self.answers


@dataclass(frozen=True)
class Judged(Event):
    """The gate has made a revision, or has a reason to hold the file."""

    outcome: str
    result: Revision | Held

    def edit(self, document: Document, now: float) -> None:
        processing = document.processing
        processing.phase = ProcessingPhase.JUDGED
        if isinstance(self.result, Held):
            processing.candidate = None
            processing.refusal = self.result
            return
        processing.candidate = self.result
        processing.refusal = None
        if processing.content:
            processing.content.notes = list(dict.fromkeys(self.result.content.notes))

    def history(self) -> str:
        return f"gate: {self.outcome}"


@dataclass(frozen=True)
class Staged(Event):
    """The revision that passed the gate goes to the index."""

    revision: Revision

    def edit(self, document: Document, now: float) -> None:
        finish_processing(document, ProcessingPhase.DONE, self.revision, now)

    def measure(self, before: Document, now: float) -> Decided:
        return _decided(before, self.revision.verdict)


@dataclass(frozen=True)
class StepFailed(Event):
    """A step has crashed, or has run out of retries. The file will be started again."""

    error: str
    failures: Failures

    def edit(self, document: Document, now: float) -> None:
        document.processing.failures = self.failures

    def history(self) -> str:
        return f"a step failed with {self.error}"


@dataclass(frozen=True)
class FileHeld(Event):
    """The file cannot be indexed as it is."""

    held: Held
    stays_live: Revision | None  # the earlier content that the index keeps meanwhile

    notifies_owner = True

    def edit(self, document: Document, now: float) -> None:
        document.processing.held = self.held
        finish_processing(document, ProcessingPhase.HELD, self.stays_live, now)

    def history(self) -> str:
        return f"held: {self.held.code}"

    def measure(self, before: Document, now: float) -> Decided:
        return _decided(before, self.held)


def _decided(document: Document, finding: Held | Verdict | None) -> Decided:
    held = finding if isinstance(finding, Held) else None
    parser_failed = held is not None and has_trait(held.code, Trait.PARSER_FAILED)
    document_type = finding.document_type if finding else None
    return Decided(
        quarantined=int(held is not None),
        code=held.code if held else "passed",
        document_type=document_type or "unread",
        score=finding.score if finding else None,
        parser=document.content.parser if document.content else None,
        parser_failed=int(parser_failed),
        reason=held.reason if held and parser_failed else None,  # other reasons may quote names from a sidecar
    )


def _add_notes(document: Document, notes: list[str]) -> None:
    if document.content:
        document.content.notes = list(dict.fromkeys(document.content.notes + notes))


def _parsing(document: Document) -> Parsing:
    assert document.processing.parsing, "the event is only for a file that waits for a parser"
    return document.processing.parsing


def _ticket(document: Document) -> Ticket:
    assert document.ticket, "the event is only for a file in a backfill"
    return document.ticket
