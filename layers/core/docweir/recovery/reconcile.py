"""Compares the inbox, the ledger, the stored objects and the index, and repairs whatever disagrees.

A pass reads the whole ledger once and keeps a few fields of each record. Its cost grows with the ledger, so a large
stack skips some turns of the schedule between passes.
"""

import math
import random
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from pydantic import BaseModel

from docweir.errors import DocweirError, UsageError
from docweir.indexing.proof import retrieved_as
from docweir.indexing.targets import ROOTS, Targets
from docweir.model.filters import batches
from docweir.model.mass_deletion import is_mass_deletion
from docweir.model.record import PUBLISHED_NAME, SIDECAR_SUFFIX, Document
from docweir.model.record.events.inbox import FileDeleted
from docweir.model.record.events.index import RepublishRequested
from docweir.model.record.keys import CONTROL_ID, is_picture_key, pictures_prefix
from docweir.model.sampling import CHECKS_AFTER_A_FAULT, MAX_CHECKS, TURN_DOCUMENTS, Checks, spend_budget
from docweir.pipeline.inputs import is_current, is_skipped
from docweir.pipeline.intake import intake
from docweir.ports import Ports
from docweir.recovery.changed_inbox import accept_inbox
from docweir.recovery.failures import Failures
from docweir.recovery.freshness import READ_TOGETHER, Freshness, measure_freshness
from docweir.recovery.stalled import recover_stalled
from docweir.storage.readings import DOCUMENTS, QUARANTINE, needed_folders, purge
from docweir.storage.records import commit, update

PASS_SECONDS = 720  # a scheduled pass begins no more repairs after this long; the function's timeout is 900
CURSOR_KEY = "state/reconciled-up-to"
SCHEDULE_KEY = "state/reconcile-rest"


class Report(BaseModel):
    documents: int = 0
    # The keys of the repaired documents.
    lost_events: list[str] = []
    wrongly_published: list[str] = []
    wrongly_indexed: list[str] = []
    taken_down: list[str] = []  # they are now skipped, or nearly match another collection's prefix
    skipped: int = 0  # files in the inbox that are not documents
    index_checks: int = 0
    wrong_in_sample: int = 0  # of those that were checked although their record had not changed
    purged: int = 0
    strangers: list[str] = []  # objects in `published/` that docweir cannot have written, and leaves alone
    freshness: list[Freshness] = []
    errors: dict[str, str] = {}  # what could not be compared or repaired, and why

    @property
    def repaired(self) -> dict[str, list[str]]:
        return {
            "lost_events": self.lost_events,
            "wrongly_published": self.wrongly_published,
            "wrongly_indexed": self.wrongly_indexed,
            "taken_down": self.taken_down,
        }


class _Schedule(BaseModel):
    format: Literal[1] = 1
    documents: int = 0  # at the last pass
    turns: int = 0  # still to skip
    began_at: float | None = None  # when the last pass began
    saved: float = 0  # what the last sample left of the budget, in documents
    wrong_in_sample: int = 0


class _Seen(NamedTuple):
    """What a pass keeps of a record. It repairs a record only if nothing has written to it since."""

    writes: int
    generation: int
    changed_at: float
    published: tuple[str, ...] | None  # the keys that should be published; None while a change is pending
    folders: tuple[str, ...]  # the stored data that it needs

    @classmethod
    def of(cls, targets: Targets, document: Document) -> "_Seen":
        published = None if document.change else _published_keys(targets, document)
        changed_at = document.history[-1].at if document.history else 0
        return cls(document.writes, document.generation, changed_at, published, needed_folders(document))


def reconcile_on_schedule(ports: Ports) -> Report:
    """Run reconcile if it is due, and otherwise only measure how far the index lags. Return the report."""
    schedule = _Schedule.model_validate_json(ports.objects.get(SCHEDULE_KEY) or b"{}")
    if schedule.turns:
        failures = Failures()
        freshness = measure_freshness(ports, failures)
        report = Report(documents=schedule.documents, freshness=freshness, errors=failures.messages)
        schedule.turns -= 1
    else:
        report, schedule = _scheduled_pass(ports, schedule)
    ports.objects.put(SCHEDULE_KEY, schedule.model_dump_json().encode())
    return report


def _scheduled_pass(ports: Ports, last: _Schedule) -> tuple[Report, _Schedule]:
    """Make a pass that keeps to the budget for retrievals. Return its report, and what the next turn has to know."""
    began_at = ports.now()
    last_began_at = began_at if last.began_at is None else last.began_at
    size, saved = spend_budget(last.saved, began_at - last_began_at, ports.sampled_a_day)
    size = min(size + CHECKS_AFTER_A_FAULT * last.wrong_in_sample, MAX_CHECKS)
    deadline = began_at + PASS_SECONDS
    report = _Pass(ports, deadline, False, Checks(changed_after=last.began_at or 0, sample_size=size)).run()
    has_files_left = bool(report.lost_events) and ports.now() >= deadline
    return report, _Schedule(
        documents=report.documents,
        turns=0 if has_files_left else report.documents // TURN_DOCUMENTS,
        began_at=began_at,
        saved=saved,
        wrong_in_sample=report.wrong_in_sample,
    )


def reconcile(ports: Ports, deadline: float = math.inf, *, allow_mass_deletion: bool = False) -> Report:
    """Compare and repair everything once, and return the report. It checks the largest sample by retrieval.

    An error with one document goes into the report, and the pass continues.
    """
    return _Pass(ports, deadline, allow_mass_deletion, Checks(changed_after=math.inf, sample_size=MAX_CHECKS)).run()


class _Pass:
    def __init__(self, ports: Ports, deadline: float, allow_mass_deletion: bool, checks: Checks) -> None:
        self._ports = ports
        self._targets = Targets(ports)
        self._checks = checks
        self._deadline = deadline
        self._allow_mass_deletion = allow_mass_deletion
        self._failures = Failures()
        self._report = Report()
        self._seen: dict[str, _Seen] = {}  # by document id
        self._published: dict[str, set[str]] = {}  # the keys that are really published, by document id

    def run(self) -> Report:
        self._compare_inbox_and_ledger()
        self._list_published()
        self._repair_published()
        self._purge_leftovers()
        self._check_index()
        self._report.freshness = measure_freshness(self._ports, self._failures)
        recover_stalled(self._ports, self._failures)  # this also wakes sync for the repairs
        self._report.errors = self._failures.messages
        return self._report

    def _has_time(self) -> bool:
        return self._ports.now() < self._deadline

    def _compare_inbox_and_ledger(self) -> None:
        ports = self._ports
        # This copy of the policy only chooses the keys to look at. Intake reads the policy again for each one.
        policy = ports.ledger.policy().policy
        sources = ports.inbox.sources("")
        files = {key for key in sources if not key.endswith(SIDECAR_SUFFIX)}
        skipped = {key for key in files if is_skipped(ports, key, policy)}
        self._report.skipped = sum(not key.endswith("/") for key in skipped)
        unrecorded = files - skipped
        outdated = []
        excluded = set()
        recorded = 0
        for document in ports.ledger.documents(on_damaged=self._failures.add):
            self._seen[document.id] = _Seen.of(self._targets, document)
            unrecorded.discard(document.key)
            recorded += document.source is not None
            try:
                if is_current(ports, document, sources, policy):
                    continue
                outdated.append(document.key)
                if document.key in skipped or (document.wanted and policy.near_miss(document.key)):
                    excluded.add(document.key)
            except Exception as error:  # noqa: BLE001  as in `catching`, which is too slow for every record
                self._failures.add(document.key, error)

        missing = {key for key in outdated if key not in sources}
        spared = self._spare_from_mass_deletion(excluded, missing, recorded)
        outdated = [key for key in outdated if key not in spared]

        # Known files come first, so that a deletion does not wait behind a bucket of new files.
        for key in [*sorted(outdated), *sorted(unrecorded)]:
            if not self._has_time():
                break
            with self._failures.catching(key):
                self._take_in(key)
        changed = set(self._report.lost_events)
        self._report.taken_down = sorted(changed & excluded)
        self._report.lost_events = sorted(changed - excluded)
        self._report.documents = len(self._seen)

    def _spare_from_mass_deletion(self, excluded: set[str], missing: set[str], recorded: int) -> set[str]:
        """Return the keys to leave alone until a person has confirmed their removal."""
        spared = set()
        allowed = self._allow_mass_deletion
        if is_mass_deletion(len(excluded), recorded) and not allowed:
            spared |= excluded
            reason = f"{len(excluded):,} of {recorded:,} documents are now excluded, so none was taken down."
            self._failures.add("the inbox", UsageError(f"{reason} Run `docweir apply` to see them and confirm."))
        try:
            accept_inbox(self._ports, missing=len(missing), recorded=recorded, allow_mass_deletion=allowed)
        except DocweirError as error:
            self._failures.add("the inbox", error)
            if is_mass_deletion(len(missing), recorded):
                spared |= missing
        return spared

    def _take_in(self, key: str) -> None:
        document = intake(self._ports, key)
        if not document:
            return
        before = self._seen.get(document.id)
        if not before or before.generation != document.generation:
            self._report.lost_events.append(key)
        self._seen[document.id] = _Seen.of(self._targets, document)

    def _list_published(self) -> None:
        for prefix in ROOTS:
            if not self._has_time():
                return
            for key in self._ports.objects.keys(prefix):
                match = PUBLISHED_NAME.fullmatch(key)
                if not match:
                    self._report.strangers.append(key)
                elif match[1] != CONTROL_ID:  # sync removes its control file itself
                    self._published.setdefault(match[1], set()).add(key)

    def _repair_published(self) -> None:
        wrong = []
        for document_id, seen in self._seen.items():
            if seen.published is not None and set(seen.published) != self._published.get(document_id, set()):
                wrong.append(document_id)
        self._report.wrongly_published += self._republish(wrong)

        for document_id in sorted(self._published.keys() - self._seen.keys()):
            if not self._has_time():
                return
            # Only sync may delete a published object, so the orphan gets a record that asks for its removal.
            orphan = Document(id=document_id, key=min(self._published[document_id]))
            with self._failures.catching(orphan.key):
                if commit(self._ports, orphan, [FileDeleted(stray_places=self._places(document_id))]):
                    self._report.wrongly_published.append(orphan.key)

    def _republish(self, document_ids: Iterable[str]) -> list[str]:
        """Queue these documents for the index again, and return the keys of those that were queued."""

        def republish_if_unchanged(document: Document) -> RepublishRequested | None:
            if document.writes != self._seen[document.id].writes:
                return None
            why = "reconcile found the index out of step"
            return RepublishRequested(document.live, stray_places=self._places(document.id), why=why)

        keys = []
        for document_id in document_ids:
            if not self._has_time():
                break
            with self._failures.catching(document_id):
                document = update(self._ports, document_id, republish_if_unchanged)
                if document:
                    keys.append(document.key)
        return keys

    def _places(self, document_id: str) -> set[str]:
        keys = {key.removesuffix(SIDECAR_SUFFIX) for key in self._published.get(document_id, ())}
        # Any withdrawal takes all of a document's pictures, so one place stands for them.
        return {pictures_prefix(document_id) if is_picture_key(key) else key for key in keys}

    def _purge_leftovers(self) -> None:
        # A large bucket is listed in sixteen parts, in random order, so that each gets its turn if time runs out.
        shards = random.sample("0123456789abcdef", 16) if len(self._seen) > TURN_DOCUMENTS else [""]
        for shard in shards:
            for root in (QUARANTINE, DOCUMENTS):
                if self._has_time():
                    self._purge_under(root + shard)

    def _purge_under(self, prefix: str) -> None:
        for document_id, keys in groupby(self._ports.objects.keys(prefix), key=lambda key: key.split("/")[1]):
            seen = self._seen.get(document_id)
            needed = seen.folders if seen else ()
            paths = (DOCUMENTS + key.partition("/")[2] for key in keys)
            has_leftovers = not all(path.startswith(needed) for path in paths)
            if has_leftovers and self._has_time():
                with self._failures.catching(document_id):
                    self._report.purged += len(purge(self._ports, document_id))

    def _check_index(self) -> None:
        """Check by retrieval that the index holds the live revisions. The sample starts where the last one stopped."""
        cursor = (self._ports.objects.get(CURSOR_KEY) or b"").decode()
        settled = {key: seen.changed_at for key, seen in self._seen.items() if seen.published is not None}
        changed, sample = self._checks.choose(settled, cursor)
        for some_ids in batches(changed, READ_TOGETHER):
            if self._has_time():
                self._check_documents(some_ids)
        for some_ids in batches(sample, READ_TOGETHER):
            if self._has_time():
                self._report.wrong_in_sample += self._check_documents(some_ids)
                self._ports.objects.put(CURSOR_KEY, some_ids[-1].encode())

    def _check_documents(self, document_ids: Sequence[str]) -> int:
        """Check these documents by retrieval. Queue again those that the index has wrong, and return how many."""
        keys = []
        with self._failures.catching("the index"):
            live = {document.id: document.live for document in self._ports.ledger.get_many(document_ids).values()}
            wrong = live.keys() - retrieved_as(self._ports, live)
            self._report.index_checks += len(live)
            keys = self._republish(sorted(wrong))
        self._report.wrongly_indexed += keys
        return len(keys)


def _published_keys(targets: Targets, document: Document) -> tuple[str, ...]:
    if not document.live:
        return ()
    return targets.for_revision(document.id, document.live).published_keys(document.id, document.live)
