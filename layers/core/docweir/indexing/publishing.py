"""Chooses the changes for the next ingestion job, and writes them to their targets."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from docweir.indexing import standby, suspects
from docweir.indexing.lanes import BULK_JOB_SECONDS, STEP_SECONDS, Pending, threads_for, waiting
from docweir.indexing.refusal import postponing_a_crash, refuse
from docweir.indexing.targets import Targets
from docweir.model.record import (
    CONTENT_LANES,
    PUBLISH_LANES,
    PUBLISHED_PREFIX,
    Change,
    Document,
    Lane,
    ProcessingPhase,
    key_in_index,
)
from docweir.model.record.events.index import BlocksLost, Published
from docweir.ports import Ports
from docweir.storage.last_passed import set_last_passed
from docweir.storage.records import update_change
from docweir.storage.threads import each

# The most new content in one job. It limits how long a deletion that arrives next has to wait.
JOB_DOCUMENTS = 500
JOB_BYTES = 200_000_000
# A job first scans every published file. So a job for a backfill alone is twice as large, and grows with the square
# root of the index, which gives the least time in scans for a given wait behind the job.
BULK_GROWTH = 6
BULK_DOCUMENTS = 10_000
LARGE_CHUNKS = 2000  # two documents with so many chunks are never in memory together


@dataclass
class _NextJob:
    """Counts of the changes that have been chosen for the next ingestion job."""

    documents: int = 0  # of new content; removals and changes of access always fit
    bytes: int = 0
    revisions: int = 0
    by_lane: Counter[Lane] = field(default_factory=Counter)  # all of its changes
    last_passed: float = 0  # when the newest of its files finished the document machine
    suspect_limit: int | None = None  # set when the job is for suspects: it then has nothing else to index

    def take(self, change: Change) -> bool:
        """Return whether the change may join this job. If so, count it, unless it is a removal.

        Files that keep failing get small jobs of their own (see `suspects.py`). A removal always fits.
        """
        if not change.revision:
            return True
        if not self.revisions:
            self.suspect_limit = change.job_limit
        if (change.job_limit is None) != (self.suspect_limit is None):
            return False
        if change.job_limit and self.suspect_limit:
            limit = min(change.job_limit, self.suspect_limit)
            if self.revisions >= limit:
                return False
            self.suspect_limit = limit
        self.revisions += 1
        return True


def publish_pending(ports: Ports, targets: Targets) -> str | None:
    """Publish as many pending changes as fit in one ingestion job.

    Return the S3 prefix of the data source that needs a job most urgently, or None if no job is needed.
    """
    published = [change for _, change in waiting(ports, "job")]  # an earlier round may have left some
    job = _NextJob(documents=len(published), by_lane=Counter(change.urgency for change in published))
    for change in published:
        job.take(change)
    deadline = ports.now() + STEP_SECONDS
    for lane in PUBLISH_LANES:
        published += _publish_lane(ports, targets, lane, job, deadline, is_job_empty=not published)
    for target in targets.deployed():
        target.report_quota()
    if job.last_passed:
        set_last_passed(ports, job.last_passed)
    if not published:
        return None
    most_urgent = min(published, key=lambda change: (PUBLISH_LANES.index(change.urgency), change.since))
    return targets.awaiting_a_job(most_urgent)[0]


def _publish_lane(
    ports: Ports, targets: Targets, lane: Lane, job: _NextJob, deadline: float, *, is_job_empty: bool
) -> list[Change]:
    is_content = lane in CONTENT_LANES
    lane_limit = targets.main.lane_limit
    is_bulk_job = lane == "bulk" and is_job_empty and not lane_limit
    max_documents, max_bytes = _bulk_job_size(ports) if is_bulk_job else (JOB_DOCUMENTS, JOB_BYTES)
    published = []
    for group in in_groups(waiting(ports, lane), threads_for(ports, lane)):
        is_full = job.documents >= max_documents or job.bytes >= max_bytes
        if ports.now() > deadline or (is_content and is_full):
            break
        if lane_limit and job.by_lane[lane] >= lane_limit:
            break
        if is_content and job.suspect_limit and job.revisions >= job.suspect_limit:
            break
        taken = [pending for pending in group if _take(ports, targets, job, *pending)]
        for change, size in filter(None, each(partial(_write, ports, targets), taken)):
            published.append(change)
            job.by_lane[lane] += 1
            if is_content:
                job.documents += 1
                job.bytes += size
    return published


def _bulk_job_size(ports: Ports) -> tuple[int, int]:
    """Return the most documents and bytes in a job for a backfill alone."""
    # Ids are hashes, so one file in 256 starts with 00.
    published = 256 * sum(1 for _ in ports.objects.keys(f"{PUBLISHED_PREFIX}00"))
    documents = 2 * JOB_DOCUMENTS + BULK_GROWTH * math.isqrt(published)
    return min(documents, BULK_DOCUMENTS), 2 * JOB_BYTES


def in_groups(changes: Iterable[Pending], size: int) -> Iterator[list[Pending]]:
    """Yield groups to work on at once. A document that may be large ends its group."""
    group = []
    for pending in changes:
        group.append(pending)
        revision = pending.change.revision
        may_be_large = revision and not 0 < revision.chunks <= LARGE_CHUNKS  # 0 until Bedrock has chunked it
        if len(group) == size or may_be_large:
            yield group
            group = []
    if group:
        yield group


def _take(ports: Ports, targets: Targets, job: _NextJob, document: Document, change: Change) -> bool:
    """Return whether the change goes into this job, and update `job`.

    If its target refuses it, the file is held. If it keeps failing and does not fit, its published copy is removed.
    """
    if not job.take(change):
        suspects.take_out(ports, targets, document, change)
        return False
    if document.processing.phase == ProcessingPhase.DONE and change.revision and not change.attempts:
        job.last_passed = max(job.last_passed, document.processing.since)
    held = targets.for_revision(document.id, change.revision).refusal(document, change)
    if held:
        refuse(ports, document.id, change, held)
    return held is None


def _write(ports: Ports, targets: Targets, pending: Pending) -> tuple[Change, int] | None:
    """Write one change. Return it as published, with its size in bytes, or None if it could not be written."""
    document, change = pending
    now = ports.now()
    new_keys = [key_in_index(document.id, change.revision)] if change.revision else []
    old_keys = [key for key in change.places if key not in new_keys]
    size = None
    with postponing_a_crash(ports, document.id, change):
        size = targets.replace(document.id, change.places, change.revision, now)
        if size is None:
            update_change(ports, document.id, change, BlocksLost())
    if size is None:
        return None

    standby.pass_on(ports, document.id, change)
    # The new target's job goes first, so that a document which moves is out of the index for a short time only.
    unsynced = list(dict.fromkeys(targets.for_key(key).prefix for key in new_keys + old_keys))
    # A backfill's change is due later, so that the lane's ordinary changes can be listed without it.
    due = now + BULK_JOB_SECONDS if change.urgency == "bulk" else change.since
    update_change(ports, document.id, change, Published(now, due, unsynced, ports.data_source_for(document)))
    return change.model_copy(update={"unsynced": unsynced, "since": due}), size
