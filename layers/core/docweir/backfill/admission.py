"""The `Admission` port for backfills: which files wait for a run, and what a run pays for its files."""

from contextlib import suppress
from dataclasses import dataclass
from posixpath import basename

from docweir.backfill import runs
from docweir.errors import Retry
from docweir.model import manifest, prices
from docweir.model.attributes import Question
from docweir.model.holds import HoldCode
from docweir.model.policy import Collection, Policy
from docweir.model.record import Document, ProcessingPhase, Source, digest
from docweir.model.record.events.inbox import TakenByBackfill
from docweir.model.record.events.processing import BackfillCharged, Parked, SetAside
from docweir.ports import Ports
from docweir.storage.readings import undo_if_deleted
from docweir.storage.records import update_work

QUESTION_SUFFIX = "-question.json"


@dataclass(frozen=True)
class BackfillAdmission:
    """Implements `Admission`. With the defaults no file waits for a backfill, which suits a local store."""

    takes_manifests: bool = False  # new files wait for one, in collections with `start: manifest`
    defers_upgrades: bool = False  # a new reader or chunker reads no file again until a run asks for it
    attached_at: float = 0  # files that are older than this wait for a run

    def is_manifest(self, key: str, policy: Policy) -> bool:
        return basename(key) == manifest.NAME and self._needs_manifest(policy.collection(key))

    def take_manifest(self, ports: Ports, key: str, source: Source, policy: Policy) -> None:
        if source.modified_at >= self.attached_at:
            runs.start_uploaded(ports, key, source.version, policy)

    def waits_for(self, document: Document, source: Source, collection: Collection | None) -> str:
        is_new = _is_new(document, source)
        if self._needs_manifest(collection) and (is_new or _was_never_covered(document)):
            return "a manifest"
        if is_new and source.modified_at < self.attached_at:
            return "`docweir backfill`, as it is older than the stack"
        return ""

    def carry_over(self, document: Document, source: Source) -> TakenByBackfill | None:
        """Return the event that keeps a file in its run when only its policy or sidecar has changed.

        Return None if the file is in no run, has a new version, or has content in the index that must be updated.
        """
        ticket = document.ticket
        phase = document.processing.phase
        if not ticket or not document.source or document.source.version != source.version:
            return None
        if document.wanted and phase != ProcessingPhase.RESTARTING:
            return None
        if phase in (ProcessingPhase.SET_ASIDE, ProcessingPhase.PARKED):
            return TakenByBackfill(ticket, phase)
        # The run may have gone past this file, and would not wake it from a wait for batch inference.
        return TakenByBackfill(ticket.model_copy(update={"batch": False}))

    def charge(self, ports: Ports, document: Document, what: str, usd: float) -> bool:
        """Charge the cost to the document's run, if it has one. Return False if the work must stop.

        If the cost would exceed the spend cap, pause the run and leave the document for a later round.
        """
        ticket = document.ticket
        if not ticket or not usd or what in ticket.paid:
            return True
        # The run's total and the record are two writes. Between them, the charge's id stops a second charge.
        charge_id = digest(document.id, what)[:16]
        cap = runs.load_run(ports, ticket.run).cap
        if not ports.ledger.spend(ticket.run, charge_id, usd, cap):
            runs.halt(ports, ticket.run, f"The next file would take it past its spend cap of ${cap:,.2f}.")
            update_work(ports, document.work, SetAside())
            return False
        if not update_work(ports, document.work, BackfillCharged(what)):
            return False
        with suppress(Retry):  # an id that stays behind only takes a few bytes
            ports.ledger.forget_charge(ticket.run, charge_id)
        return True

    def charge_question(self, ports: Ports, document: Document, key: str, attempt: int, usd: float) -> bool:
        name = basename(key)
        if attempt == 0 and document.ticket and name in document.ticket.paid:
            usd -= usd * prices.BATCH_SHARE  # it was charged for a batch job that never answered it
        return self.charge(ports, document, f"{name} {attempt}", usd)

    def may_defer_question(self, document: Document) -> bool:
        return document.ticket is not None and document.ticket.batch

    def defer_question(
        self, ports: Ports, document: Document, question: Question, key: str, usd: float, task_token: str
    ) -> bool:
        """Charge and store the question, and make the document wait for its run's batch inference job.

        Return False if the spend cap or newer work has ended this work.
        """
        if not self.charge(ports, document, basename(key), usd * prices.BATCH_SHARE):
            return False
        ports.objects.put(key + QUESTION_SUFFIX, question.model_dump_json().encode())
        undo_if_deleted(ports, document, key + QUESTION_SUFFIX)
        return update_work(ports, document.work, Parked(key, task_token)) is not None

    def _needs_manifest(self, collection: Collection | None) -> bool:
        return self.takes_manifests and collection is not None and collection.start == "manifest"


def start_manifest(ports: Ports, key: str, version: str) -> None:
    """Start the run for the version that an upload's event names, if a newer manifest has replaced it by now."""
    if not key.endswith(manifest.NAME):
        return
    policy = ports.ledger.policy().policy
    source = ports.inbox.current(key) if ports.admission.is_manifest(key, policy) else None
    if source and version in (source.others or ()):
        runs.start_uploaded(ports, key, version, policy)


def _is_new(document: Document, source: Source) -> bool:
    """Return whether the file is new to the stack, or still waits to start. An update of a known file never waits."""
    earlier = document.source
    if not earlier or document.processing.awaits:
        return True
    return earlier.version != source.version and source.follows_a_deletion_of(earlier)


def _was_never_covered(document: Document) -> bool:
    is_uncovered = document.held is not None and document.held.code == HoldCode.NO_COLLECTION
    return is_uncovered and document.ingested_at is None
