"""Runs the standby's ingestion jobs, and proves each written document by retrieval."""

from collections.abc import Sequence
from functools import partial

from docweir.indexing.confirm import GROUP_SIZE, LAG_SECONDS, MAX_THREADS
from docweir.indexing.proof import gather_evidence
from docweir.model.filters import batches
from docweir.model.record import Held, Revision, key_in_index
from docweir.ports import FAILED_STATUSES, Status
from docweir.reindex.progress import Copy, RunningJob
from docweir.reindex.turn import Turn
from docweir.storage.threads import each


def start_job(turn: Turn) -> None:
    """Start a job on one of the data sources that need one, unless someone else's job is in the way."""
    prefix = min(turn.progress.unsynced)
    job_id = turn.targets.for_key(prefix).start_job()
    turn.progress.job = RunningJob(id=job_id, prefix=prefix) if job_id else None


def poll_job(turn: Turn) -> None:
    """Poll the running job once, and update the progress.

    After the last job, written documents wait for their proof.
    """
    progress = turn.progress
    if not progress.job:
        return
    job = turn.targets.for_key(progress.job.prefix).job(progress.job.id)
    if not job.ended:
        return
    prefix = progress.job.prefix
    progress.job = None
    is_last_job = progress.unsynced == {prefix}
    if not job.unfinished:
        progress.unsynced.discard(prefix)
    for document_id, copy in list(progress.written.items()):
        copy.job_ended_at = turn.ports.now()
        if job.error:
            copy.failure = f"The ingestion job failed: {job.error}"
        elif copy.revision:
            copy.failure = job.failures.get(document_id) or job.transient.get(document_id) or copy.failure
        if is_last_job and document_id not in job.unfinished:
            progress.move(document_id, copy, to=progress.proving)


def prove(turn: Turn) -> list[Copy]:
    """Check by retrieval the documents that wait for their proof, and update the progress. Return the proved ones."""
    groups = list(batches(list(turn.progress.proving), GROUP_SIZE))
    proved: list[Copy] = []
    for some in each(partial(_prove_group, turn), groups, min(turn.ports.bulk_threads, MAX_THREADS)):
        proved += some
    turn.progress.confirmed += sum(copy.is_from_sweep for copy in proved)
    return proved


def _prove_group(turn: Turn, document_ids: Sequence[str]) -> list[Copy]:
    if not turn.has_time():
        return []
    wanted = _still_wanted(turn, document_ids)
    failures = _failures(turn, wanted)
    retrieved = gather_evidence(turn.ports, turn.targets, wanted).proved
    proved = []
    for document_id, revision in wanted.items():
        copy = turn.progress.proving[document_id]
        verdict: Revision | Held | None = None
        if revision and document_id in retrieved:
            verdict = turn.targets.for_revision(document_id, revision).examine(revision)
        failure = verdict.reason if isinstance(verdict, Held) else failures.get(document_id)
        if failure:
            turn.fail(document_id, copy, failure)
        elif verdict or (not revision and document_id in retrieved):
            _accept(turn, document_id, copy)
            proved.append(copy)
        elif turn.ports.now() - copy.job_ended_at > LAG_SECONDS:
            turn.fail(document_id, copy, f"No retrieval had proved it {LAG_SECONDS // 60} minutes after its job.")
    return proved


def _accept(turn: Turn, document_id: str, copy: Copy) -> None:
    for key in copy.markers:
        turn.ports.objects.delete(key)
    turn.progress.move(document_id, copy, to=None)


def _still_wanted(turn: Turn, document_ids: Sequence[str]) -> dict[str, Revision | None]:
    """Return the revision to look for, by document id. None means that the document should be absent.

    Documents that have failed or changed since they were written are left out, and moved to `failed`.
    """
    documents = turn.ports.ledger.get_many(document_ids)
    wanted: dict[str, Revision | None] = {}
    for document_id in document_ids:
        copy = turn.progress.proving[document_id]
        revision = turn.wanted(documents.get(document_id))
        if copy.revision != (revision.id if revision else None):
            again = Copy(markers=copy.markers, is_from_sweep=copy.is_from_sweep)
            turn.progress.move(document_id, again, to=turn.progress.failed)  # with no pause, and no reason to show
        elif copy.failure:
            turn.fail(document_id, copy, copy.failure)
        else:
            wanted[document_id] = revision
    return wanted


def _failures(turn: Turn, wanted: dict[str, Revision | None]) -> dict[str, str]:
    """Return, by document id, why a retrieval cannot prove the document, whatever it finds."""
    failures = {}
    removals = [document_id for document_id, revision in wanted.items() if not revision]
    filter_fault = turn.ports.knowledge_base.filter_fault() if removals else None
    if filter_fault:
        failures = dict.fromkeys(removals, filter_fault)
    for document_id, status in _statuses(turn, wanted).items():
        # A file that is partly indexed may have its first and its last chunk all the same.
        if status.status in FAILED_STATUSES and not status.is_older_than(turn.progress.proving[document_id].written_at):
            failures[document_id] = f"Bedrock did not index it: {status.reason or status.status}"
    return failures


def _statuses(turn: Turn, wanted: dict[str, Revision | None]) -> dict[str, Status]:
    """Return what the standby reports of the wanted revisions, by document id."""
    ids_by_key = {key_in_index(each_id, revision): each_id for each_id, revision in wanted.items() if revision}
    statuses: dict[str, Status] = {}
    for target in turn.targets.deployed():
        keys = [key for key in ids_by_key if key.startswith(target.prefix)]
        if keys:
            statuses |= {ids_by_key[key]: status for key, status in target.status(keys).items()}
    return statuses
