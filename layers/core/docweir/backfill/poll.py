"""Follows a run's slices to their end, counts them, and ends the run with its report and notice."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel

from docweir.backfill.batching import Batching
from docweir.backfill.parked import deliver_reply, resume_if_answered
from docweir.backfill.plan import REFUSED, ended_lines, save_lines, slice_keys
from docweir.backfill.runs import is_marked, load_progress, load_run, mark, object_key, save_progress, summary
from docweir.backfill.submit import load_submitted
from docweir.errors import Retry
from docweir.model.record import Document, document_id
from docweir.model.runs import Line, Progress, Slice, report_line
from docweir.ports import Ports

STEP_SECONDS = 300  # one call begins no more slices after this long
LOOK_AHEAD = 4  # how many unfinished slices one call looks at; the ones behind them were started later
ARRIVAL_SECONDS = 60  # a round waits at least this long for files that are uploaded after their manifest
SLICE_POLL_SECONDS = 10
LONGEST_POLL_SECONDS = 600  # at this pace an execution's history lasts for two weeks


class NextPoll(BaseModel):
    """When to call `poll_run` again: after some seconds, after a batch job's event, or not in this round."""

    until: Literal["time", "event", "over"]
    seconds: int = 0


def poll_run(ports: Ports, run: str) -> NextPoll:
    """Move the run's batch jobs on, and count the slices whose files have all ended."""
    progress = _require_progress(ports, run)
    batching = Batching(ports, run, progress, deadline=ports.now() + STEP_SECONDS)
    try:
        batching.advance()
        unfinished = 0
        for number, part in batching.slices("indexing"):
            _count_slice(ports, run, number, part)
            if part.stage != "counted":
                unfinished += 1
            if unfinished == LOOK_AHEAD:
                break
    finally:
        save_progress(ports, run, progress)

    remaining = [part for part in progress.slices if part.stage != "counted"]
    if not remaining:
        return _wait_for_late_files(ports, run, progress)
    if ports.now() >= batching.deadline:
        return NextPoll(until="time")
    if all(part.stage == "batched" for part in remaining) and _running_jobs(progress):
        return NextPoll(until="event")
    # Polls slow down as the round gets older, and speed up again towards its end.
    by_age = 2 + int(ports.now() - progress.round_began_at) // 20
    by_work_left = SLICE_POLL_SECONDS * (len(remaining) + 2)
    return NextPoll(until="time", seconds=min(by_age, by_work_left, LONGEST_POLL_SECONDS))


def wait_for_batch_job(ports: Ports, run: str, task_token: str) -> None:
    """Store the task token, with which a batch job's event wakes the run. If a job has ended already, wake it now."""
    ports.objects.put(object_key("token", run), task_token.encode())
    jobs = _running_jobs(_require_progress(ports, run))
    if ports.batches and any(map(ports.batches.final_status, jobs)):
        wake_run(ports, run)


def wake_run(ports: Ports, run: str) -> None:
    """End the run's wait for a batch job."""
    task_token = ports.objects.get(object_key("token", run))
    if task_token:
        ports.machines.resume(task_token.decode())


def finish_round(ports: Ports, run: str) -> bool:
    """End the run or pause it, with a report and a notice. False means that files wait for another round."""
    progress = _require_progress(ports, run)

    def needs_another_round() -> bool:
        return progress.totals["waiting"] > 0 and not is_marked(ports, "halt", run)

    if needs_another_round():
        return False
    parts = [*range(len(progress.slices)), REFUSED]
    report = b"".join(ports.objects.get(object_key("lines", run, part)) or b"" for part in parts)
    ports.objects.put(object_key("report", run), report)
    ports.announce(summary(ports, run, is_open=False))
    ports.objects.delete(object_key("open", run))
    if needs_another_round():  # someone resumed it while it was closing
        mark(ports, "open", run)
        return False
    return True


def _require_progress(ports: Ports, run: str) -> Progress:
    progress = load_progress(ports, run)
    if not progress:
        raise Retry(f"Run {run} has not been planned.")
    return progress


def _running_jobs(progress: Progress) -> list[str]:
    return [batch.job for batch in progress.batches if batch.stage == "running" and batch.job]


def _wait_for_late_files(ports: Ports, run: str, progress: Progress) -> NextPoll:
    """Schedule one more count of the slices with failures, or else report that the round is over.

    Their files may have been missing only because `aws s3 sync` uploads a manifest before many of its files.
    """
    with_failures = [part for part in progress.slices if part.totals.get("failed")]
    if progress.has_looked_again or not with_failures or not load_run(ports, run).version:
        return NextPoll(until="over")
    for part in with_failures:
        part.stage = "indexing"
    progress.has_looked_again = True
    save_progress(ports, run, progress)
    seconds = int(progress.round_began_at + ARRIVAL_SECONDS - ports.now())
    return NextPoll(until="time", seconds=max(0, seconds))


def _count_slice(ports: Ports, run: str, number: int, part: Slice) -> None:
    """Update the slice's totals. If none of its files is in progress, store its lines and mark it as counted."""
    keys = slice_keys(ports, run, number)
    submitted = load_submitted(ports, run, number)
    found = ports.ledger.get_many([document_id(key) for key in keys])
    documents = {document.key: document for document in found.values()}

    # A halted round offers few files or none, but earlier rounds may have started the others.
    started = set(keys[: submitted.offered] if submitted else ())
    started.update(key for key, document in documents.items() if document.run == run)
    ended = ended_lines(ports, run, number) if len(started) < len(keys) else {}
    for document in documents.values():
        _end_needless_wait(ports, run, document)

    lines: list[Line | None] = []
    for key in keys:
        if key in started:
            lines.append(report_line(run, key, documents.get(key), ports.now()))
        else:
            lines.append(ended.get(key) or Line(key=key, outcome="waiting", reason="The run has not come to it."))
    part.totals = Counter(line.outcome if line else "waiting" for line in lines)
    if all(lines):
        save_lines(ports, run, number, [line for line in lines if line])
        part.stage = "counted"


def _end_needless_wait(ports: Ports, run: str, document: Document) -> None:
    if not document.is_parked:
        resume_if_answered(ports, document)
    elif document.ticket and document.ticket.run == run:
        deliver_reply(ports, document, None)  # it was parked too late for its slice's batch job
