"""The first two steps of the sync machine: lock, publish and start a job; then poll it, unlock and look again.

A knowledge base runs one job at a time, on one data source. A change stays in the lane `job` until each data source
that it touches has had a job.
"""

from functools import partial

from pydantic import BaseModel

from docweir import metrics
from docweir.errors import Misconfigured
from docweir.indexing import suspects
from docweir.indexing.lanes import NEEDS_JOB, Pending, is_pending, threads_for, waiting
from docweir.indexing.publishing import in_groups, publish_pending
from docweir.indexing.targets import Targets
from docweir.model.measurements import JobStatistics
from docweir.model.record import PUBLISHED_PREFIX
from docweir.model.record.events.base import Event
from docweir.model.record.events.index import DataSourceSynced, JobEnded, Postponed
from docweir.ports import Job, Ports
from docweir.storage.records import update_change
from docweir.storage.threads import THREADS, each


class Sync(BaseModel):
    """The sync machine's state. With no job there was nothing to publish, or another execution has the lock."""

    execution: str
    job: str | None = None
    ended: bool = False
    locked_out: bool = False
    source: str = PUBLISHED_PREFIX  # the prefix that the job reads
    poll_now: bool = False  # the job does its work when it is polled
    busy: bool = False  # someone else's job is in the way, and we keep the lock while we wait


def publish(ports: Ports, execution: str) -> Sync:
    """Take the lock, write the pending changes, and start an ingestion job for them."""
    if not lock(ports, execution):
        return Sync(execution=execution, ended=True, locked_out=True)
    ports = ports.answering()  # search switches under the lock, and may have done so just before we got it
    sync = _publish_and_start_job(ports, execution) if needs_a_job(ports) else None
    if sync:
        return sync
    unlock(ports, execution)
    return Sync(execution=execution, ended=True)


def _publish_and_start_job(ports: Ports, execution: str) -> Sync | None:
    targets = Targets(ports)
    busy = Sync(execution=execution, ended=True, busy=True)
    if any(target.is_busy() for target in targets.deployed()):
        return busy

    has_suspects = suspects.take_all_out(ports, targets)
    prefix = publish_pending(ports, targets)
    if has_suspects:
        suspects.publish_control(ports, targets)
        prefix = PUBLISHED_PREFIX
    elif prefix:
        suspects.withdraw_control(ports, targets)
    elif targets.main.has_unfinished_work():
        prefix = PUBLISHED_PREFIX
    else:
        return None

    target = targets.for_key(prefix)
    job = target.start_job()
    return Sync(execution=execution, job=job, source=prefix, poll_now=target.job_runs_when_polled) if job else busy


def poll_ingestion_job(ports: Ports, sync: Sync) -> Sync:
    """Poll the job once, and return the new state. If it has ended, queue its documents for confirmation and unlock.

    Raises Misconfigured if the whole job has failed.
    """
    ended = sync.model_copy(update={"ended": True})
    if not sync.job or ports.ledger.lock_holder() != sync.execution:
        return ended  # this step was repeated after its work was done
    targets = Targets(ports)
    job = targets.for_key(sync.source).job(sync.job)
    if not job.ended:
        return sync
    metrics.report(JobStatistics(sync.job, job.statistics, job.unnamed_failures))
    if job.error:
        _give_way_to_other_targets(ports, targets, sync)
        ports.ledger.move_lock(sync.execution, None)  # no wake: the scheduled recovery tries again, more slowly
        raise Misconfigured(f"Ingestion job {sync.job} failed: {job.error}")

    for group in in_groups(waiting(ports, "job"), THREADS):
        each(partial(_record_result, ports, targets, sync, job), group, threads_for(ports, group[0].change.urgency))
    unlock(ports, sync.execution)
    return ended


def _give_way_to_other_targets(ports: Ports, targets: Targets, sync: Sync) -> None:
    """Postpone the changes of a data source whose job failed, so that the other data sources get their jobs."""
    if len(targets.deployed()) == 1:
        return
    for document, change in waiting(ports, "job"):
        if sync.source in targets.awaiting_a_job(change):
            update_change(ports, document.id, change, Postponed(f"Job {sync.job} failed.", is_outage=True))


def _record_result(ports: Ports, targets: Targets, sync: Sync, job: Job, pending: Pending) -> None:
    """Record what the ended job means for one change."""
    document, change = pending
    awaited = targets.awaiting_a_job(change)
    if sync.source not in awaited or document.id in job.unfinished:
        return
    # What a job says of a target that the document is leaving does not concern its new revision.
    is_leaving = change.revision and targets.for_revision(document.id, change.revision).prefix != sync.source
    failure = change.failure if is_leaving else job.failures.get(document.id)
    others = [prefix for prefix in awaited if prefix != sync.source]

    event: Event
    if document.id in job.transient:
        event = Postponed(job.transient[document.id])
    elif others:
        event = DataSourceSynced(others, failure)
    else:
        event = JobEnded(sync.job, failure)
    update_change(ports, document.id, change, event)


def needs_a_job(ports: Ports) -> bool:
    """Return whether a sync would have anything to do."""
    return is_pending(ports, NEEDS_JOB) or suspects.need_a_control(ports) or Targets(ports).main.has_unfinished_work()


def lock(ports: Ports, execution: str) -> bool:
    """Take the sync lock. Return False if another execution that is still running has it."""
    holder = ports.ledger.lock_holder()
    if holder == execution:
        return True
    if holder and ports.machines.is_running(holder):
        return False
    return ports.ledger.move_lock(holder, execution)


def unlock(ports: Ports, execution: str) -> None:
    """Give the sync lock up."""
    ports.ledger.move_lock(execution, None)
    # Work that arrived meanwhile found the lock taken, so it relies on this look.
    if needs_a_job(ports):
        ports.machines.wake_sync()
