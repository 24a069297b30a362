"""The last step of the sync machine: proves by retrieval that each change has reached the index.

Retrieval decides that a change is done. A job's reasons and a document's status only explain why it is not.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from docweir.errors import Misconfigured
from docweir.indexing import standby, suspects
from docweir.indexing.lanes import STEP_SECONDS, Pending, threads_for, waiting
from docweir.indexing.proof import Evidence, gather_evidence
from docweir.indexing.receipts import receipt_for
from docweir.indexing.refusal import postponing_a_crash, refuse
from docweir.indexing.sync import needs_a_job
from docweir.indexing.targets import Targets
from docweir.model import filters, placeholder
from docweir.model.holds import HoldCode
from docweir.model.record import PUBLISH_LANES, Change, Document, Held, Revision, key_in_index
from docweir.model.record.events.index import Confirmed, Postponed, ProofBlocked
from docweir.ports import CLOCK_SKEW_SECONDS, FAILED_STATUSES, PARTIAL_STATUSES, Passage, Ports, Status
from docweir.storage.readings import purge
from docweir.storage.records import update_change
from docweir.storage.threads import each

LAG_SECONDS = 15 * 60  # how long the index may lag behind its job
MAX_THREADS = 4  # which leave most of Retrieve's 20 calls a second to searches
GROUP_SIZE = 2 * filters.MAX_MEMBERS  # as many as one call for statuses takes

NOT_FOUND = Status("NOT_FOUND")


def confirm(ports: Ports, job: str | None) -> int:
    """Check by retrieval the changes that wait for confirmation, and record each result.

    Return how many are still unconfirmed. With `job`, a backfill's recent changes from other jobs are left for later.
    """
    confirmation = _Confirmation(ports)

    def is_ours(change: Change) -> bool:
        # During a backfill there is always a job, so it also takes ordinary changes and those that were left behind.
        is_left_behind = change.since < confirmation.began - LAG_SECONDS
        return job in (None, change.job) or change.urgency != "bulk" or is_left_behind

    changes = [pending for pending in waiting(ports, "confirm") if is_ours(pending.change)]
    unconfirmed = 0
    for lane in PUBLISH_LANES:
        in_lane = [pending for pending in changes if pending.change.urgency == lane]
        groups = list(filters.batches(in_lane, GROUP_SIZE))
        unconfirmed += sum(each(confirmation.check, groups, min(threads_for(ports, lane), MAX_THREADS)))
    suspects.judge(ports, confirmation.targets)
    if needs_a_job(ports):
        ports.machines.wake_sync()
    if confirmation.is_blocked:
        raise Misconfigured(confirmation.filter_fault)
    return unconfirmed


class _Confirmation:
    """One run of `confirm`."""

    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.targets = Targets(ports)
        self.began = ports.now()
        self.is_blocked = False

    @cached_property
    def filter_fault(self) -> str | None:
        """Return why an empty retrieval proves nothing on this index, if that is so."""
        try:
            return self.ports.knowledge_base.filter_fault()
        except Misconfigured as error:
            return f"The vector index's mode could not be read, so an empty retrieval proves nothing. {error}"

    def check(self, changes: Sequence[Pending]) -> int:
        """Decide on each change, and return how many have to be looked at again."""
        if self.ports.now() >= self.began + STEP_SECONDS:
            return len(changes)
        statuses = self._statuses(changes)
        wanted = {
            document.id: change.revision
            for document, change in changes
            if _is_worth_retrieving(document, change, statuses[document.id])
        }
        # Someone waits for an upload, so its retrievals run at once. A backfill's groups do so already.
        is_bulk = changes[0].change.urgency == "bulk"
        evidence = gather_evidence(self.ports, self.targets, wanted, threads=1 if is_bulk else self.ports.bulk_threads)
        undecided = 0
        for document, change in changes:
            with postponing_a_crash(self.ports, document.id, change):
                if not self._decide(document, change, statuses[document.id], evidence):
                    undecided += 1
        return undecided

    def _statuses(self, changes: Sequence[Pending]) -> dict[str, Status]:
        """Return the status of each change in its data source, by document id.

        For a removal, it is the status from any data source that still knows the document.
        """
        asked: dict[str, dict[str, str]] = defaultdict(dict)  # document ids, by prefix and key
        for document, change in changes:
            keys = [key_in_index(document.id, change.revision)] if change.revision else change.places
            for key in keys:
                asked[self.targets.for_key(key).prefix][key] = document.id
        statuses = {document.id: NOT_FOUND for document, _ in changes}
        for prefix, document_ids in asked.items():
            for key, status in self.targets.for_key(prefix).status(list(document_ids)).items():
                if status.status != NOT_FOUND.status:
                    statuses[document_ids[key]] = status
        return statuses

    def _decide(self, document: Document, change: Change, status: Status, evidence: Evidence) -> bool:
        """Accept, refuse or postpone the change. Return False if it is too early to say."""
        if document.id in evidence.proved and self._examine(document, change, status):
            return True

        is_overdue = self.ports.now() - change.since > LAG_SECONDS
        reason = _placeholder_reason(change, evidence.leftovers.get(document.id)) or change.failure
        # A failure without a time may be that of an earlier revision, so the index first gets its time to catch up.
        if reason or _is_new_failure(change, status) or (is_overdue and _is_undated_failure(status)):
            self._handle_failure(document, change, status, reason)
        elif is_overdue:
            self._handle_timeout(document, change, status)
        else:
            return False
        return True

    def _examine(self, document: Document, change: Change, status: Status) -> bool:
        """Finish a change that retrieval has proved: confirm it, refuse it, or record why it must wait.

        Return False if its target cannot judge the revision yet.
        """
        result: Revision | Held | None = None
        if change.revision:
            result = self.targets.for_revision(document.id, change.revision).examine(change.revision)
            if result is None:
                return False
        if isinstance(result, Held):
            refuse(self.ports, document.id, change, result)
        elif change.is_deletion and self.filter_fault:
            self._wait_for_operator(document, change)
        elif change.is_deletion and standby.lacks(self.ports, document.id, change):
            self._wait(document, change, standby.WAITS_FOR_STANDBY)  # the receipt covers both indexes
        else:
            self._accept(document, change, result, status)
        return True

    def _accept(self, document: Document, change: Change, revision: Revision | None, status: Status) -> None:
        receipt = None
        if change.is_deletion:
            # The purge comes first, so that nothing reads `deleted` while its text is still stored.
            purged = purge(self.ports, document.id)
            receipt = receipt_for(self.ports, self.targets, document.id, change, status, len(purged))
        is_saved = update_change(self.ports, document.id, change, Confirmed(revision, receipt))
        if is_saved and (revision or not receipt):
            purge(self.ports, document.id)

    def _handle_failure(self, document: Document, change: Change, status: Status, reason: str | None) -> None:
        reason = reason or status.reason
        message = f"Bedrock did not index it: {reason or status.status}"
        # A failure with no reason may be an outage, and `suspects.py` finds out.
        if not reason or status.is_transient or _cannot_be_at_fault(document, change):
            update_change(self.ports, document.id, change, Postponed(message))
        else:
            repair = "Fix what Bedrock names, then run `docweir retry`."
            refuse(self.ports, document.id, change, Held(code=HoldCode.INDEX_REFUSED, reason=message, repair=repair))

    def _handle_timeout(self, document: Document, change: Change, status: Status) -> None:
        if change.revision and self.filter_fault:
            self._wait_for_operator(document, change)
            return
        reason = f"It was not retrievable {LAG_SECONDS // 60} minutes after job {change.job} ({status.status})."
        if _cannot_be_at_fault(document, change):
            update_change(self.ports, document.id, change, Postponed(reason))
        else:
            repair = "Read that job's failure reasons in the Bedrock console, then run `docweir retry`."
            if self.targets.for_revision(document.id, change.revision).job_runs_when_polled:  # Bedrock had no job
                repair = "Look at the data source's documents in the Bedrock console, then run `docweir retry`."
            refuse(self.ports, document.id, change, Held(code=HoldCode.NOT_RETRIEVABLE, reason=reason, repair=repair))

    def _wait_for_operator(self, document: Document, change: Change) -> None:
        """Record that the change waits until an operator fixes the index. The first check after that decides on it."""
        self.is_blocked = True
        if self.filter_fault:
            self._wait(document, change, self.filter_fault)

    def _wait(self, document: Document, change: Change, why: str) -> None:
        if change.delay != why:
            update_change(self.ports, document.id, change, ProofBlocked(why))


def _is_worth_retrieving(document: Document, change: Change, status: Status) -> bool:
    """Return whether a retrieval could prove the change now."""
    if _is_new_failure(change, status):
        return False
    if not change.revision:
        # A file that failed may keep that status after it is deleted.
        return status.status == NOT_FOUND.status or status.status in FAILED_STATUSES
    if change.failure or (status.status in PARTIAL_STATUSES and status.updated_at is None):
        return False
    # If the revision was live already, its old chunks look like the new ones, and only the status tells them apart.
    is_live_already = document.live is not None and document.live.id == change.revision.id
    return not (is_live_already and status.is_older_than(change.published_at))


def _is_new_failure(change: Change, status: Status) -> bool:
    return (
        status.status in FAILED_STATUSES
        and status.updated_at is not None
        and not status.is_older_than(change.published_at)
    )


def _is_undated_failure(status: Status) -> bool:
    return status.status in FAILED_STATUSES and status.updated_at is None


def _placeholder_reason(change: Change, leftover: Passage | None) -> str | None:
    """Return why the chunker could not read the published object, if it left a placeholder for this change."""
    made_at = placeholder.made_at(leftover.metadata) if leftover and change.revision else None
    if not leftover or made_at is None or made_at < change.published_at - CLOCK_SKEW_SECONDS:
        return None
    return placeholder.reason_in(leftover.text)


def _cannot_be_at_fault(document: Document, change: Change) -> bool:
    """Return whether the change is a removal, or has the same content and access as what is live already."""
    new, live = change.revision, document.live
    if not new:
        return True
    return live is not None and new.recipe == live.recipe and new.access == live.access
