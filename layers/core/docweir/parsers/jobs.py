"""Runs a file's parser jobs to their end, and never pays for a page twice.

Each job is stored in `quarantine/<id>/<epoch>/<content hash>/<parser>-<settings>/<pages>/`, so any later generation of
the same content finds it, running or done, and deleting the document removes it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from docweir import metrics
from docweir.errors import DocweirError, Hold, Retry
from docweir.model import moderation
from docweir.model.blocks import Extraction
from docweir.model.files import File
from docweir.model.measurements import PagesRead
from docweir.model.parser_specs import Parser
from docweir.model.parsing import ParseJob, failed
from docweir.model.raised_hold import RaisedHold
from docweir.model.record import Document, digest
from docweir.parsers import reuse
from docweir.parsers.merge import merge, merge_second_look
from docweir.parsers.preflight import over_cap
from docweir.ports import Parsers, Ports

JOB_HOURS = 8  # the document machine's timeout is longer
_RECORD = "job.json"


def commit(ports: Ports, document: Document, jobs: list[ParseJob], spend_cap: float, spent: float = 0) -> None:
    """Charge and store each job that still has to start, with its idempotency token.

    Raises Hold if a job has failed and nobody asked for a retry, or if the price exceeds `spend_cap`. `spent` is what
    earlier jobs of this file cost, in dollars.
    """
    for job in jobs:
        if job.failure and job.retries == document.retries:  # nobody has asked for another try
            raise job.failure.as_error()
    for job in jobs:
        if job.failure and job.is_paid_for:
            _wait_again(ports, job, document.retries)
        if job.excerpt_of:
            _save(ports, job)

    unpaid = [job for job in jobs if not job.is_paid_for]
    is_approved = document.spend_approved == (document.source and document.source.version)
    hold = over_cap(spent + sum(job.usd for job in unpaid), spend_cap)
    if unpaid and hold and not is_approved:
        raise hold
    # Charge each job by itself, because a restart may find some of them started and others not.
    for job in unpaid:
        if not ports.admission.charge(ports, document, digest([job.folder]), job.usd):
            return  # the reading has ended, so its next write is refused
    for job in unpaid:
        if job.failure or not job.token:
            _renew(ports, job, document.retries)


def advance(
    ports: Ports, parsers: Parsers, job: ParseJob, file: Callable[[], File]
) -> Literal["running", "working"] | None:
    """Start the job or poll it, and store its state. Raises the job's error if it has failed.

    Return None when it is done, "running" while the service works on it, and "working" if it needs another call now.
    """
    if job.failure:
        raise job.failure.as_error()
    if job.done:
        return None
    engine = parsers.engine(job.parser)
    if not job.id:
        job.id = engine.start(job, file())
        job.started_at = ports.now()
        _save(ports, job)

    state = engine.poll(job)
    if state == "running" and ports.now() - job.started_at > JOB_HOURS * 3600:
        job.timeouts += 1
        raise _record_failure(ports, job, failed(job.parser, f"it had not ended after {JOB_HOURS} hours"))
    if isinstance(state, Hold):
        job.timeouts = 0
        raise _record_failure(ports, job, state)
    if isinstance(state, DocweirError):  # a throttle or the deployment ended the job, so it starts again later
        _renew(ports, job, job.retries)
        raise state
    if state != "done":
        return state
    job.done = True
    _save(ports, job)
    metrics.report(PagesRead(route=job.parser, pages=len(job.pages or []), usd=job.usd))
    return None


def merged(parsers: Parsers, ours: Extraction, jobs: list[ParseJob], fields_only: list[Parser]) -> Extraction:
    """Return our reading with the replies of these finished jobs merged in.

    The text of the parsers in `fields_only` is not used, only their fields and labels.
    """
    is_second_look = ours.parser is not None
    for job in jobs:
        reply = reply_of(parsers, job)
        if job.parser == "moderation":
            if job.pages and ours.pages != 1:
                reply.harms = [replace(harm, page=job.pages[0]) for harm in reply.harms]
            ours = replace(_with_labels(ours, reply), parts=ours.parts + reply.parts)
        elif is_second_look:
            ours = merge_second_look(ours, reply, job.pages or [])
        elif job.parser in fields_only:
            parts = merge(ours, reply, job.pages).parts
            ours = replace(_with_labels(ours, reply), parts=parts)
        else:
            ours = merge(ours, reply, job.pages)
    return ours


def reply_of(parsers: Parsers, job: ParseJob) -> Extraction:
    """Return the reply of a finished job. Its page 1 is the job's first page."""
    if job.excerpt_of:
        return reuse.excerpt(reply_of(parsers, job.excerpt_of), job.excerpt_pages)
    return parsers.engine(job.parser).read(job)


def _with_labels(ours: Extraction, reply: Extraction) -> Extraction:
    """Return our reading with the reply's attributes, moderation labels and notes, but without its text."""
    attributes = ours.attributes | reply.attributes
    harms = moderation.each_once(ours.harms + reply.harms)
    if harms:
        attributes[moderation.ATTRIBUTE] = moderation.attribute_values(harms)
    return replace(ours, attributes=attributes, harms=harms, notes=ours.notes + reply.notes)


def load(ports: Ports, folder: str) -> ParseJob:
    body = ports.objects.get(folder + _RECORD)
    if body is None:
        raise Retry("A parser's job was purged while it was being read.")
    return ParseJob.model_validate_json(body)


def stored_under(ports: Ports, parent: str) -> dict[str, ParseJob]:
    """Return the jobs that are stored under a folder, each by its own folder."""
    folders = [key.removesuffix(_RECORD) for key in ports.objects.keys(parent) if key.endswith(f"/{_RECORD}")]
    return {folder: load(ports, folder) for folder in folders}


def _record_failure(ports: Ports, job: ParseJob, hold: Hold) -> Hold:
    job.failure = RaisedHold.of(hold)
    _save(ports, job)
    return hold


def _wait_again(ports: Ports, job: ParseJob, retries: int) -> None:
    """Give a job that timed out a second period of waiting."""
    job.failure = None
    job.retries = retries
    job.started_at = ports.now()
    _save(ports, job)


def _renew(ports: Ports, job: ParseJob, retries: int) -> None:
    """Reset the job and store it with a new idempotency token, so that it can start again.

    The used token would bring back the old job. Two callers compute the same new one.
    """
    job.token = digest(job.folder, job.token, retries)
    job.retries = retries
    job.id = job.failure = None
    job.timeouts = 0
    _save(ports, job)


def _save(ports: Ports, job: ParseJob) -> None:
    job.format = 3  # it may have been read from an older format
    ports.objects.put(job.folder + _RECORD, job.model_dump_json().encode())
