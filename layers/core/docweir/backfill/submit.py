"""Starts a slice's files in the document machine, as fast as the parsers have room for them."""

import math
from contextlib import suppress
from functools import partial
from itertools import islice

from pydantic import BaseModel

from docweir.backfill.plan import ended_lines, slice_keys
from docweir.backfill.runs import halt, is_marked, load_run, object_key
from docweir.errors import Retry
from docweir.model.record import Document, Ticket
from docweir.model.record.events.inbox import TakenByBackfill
from docweir.model.runs import report_line
from docweir.pipeline.inputs import versions
from docweir.pipeline.intake import intake
from docweir.ports import Ports

# A poll costs three state transitions. Longer pauses would leave the parsers idle.
POLL_SECONDS = 4
LONGEST_POLL_SECONDS = 60
MAX_POLLS = 2000  # each adds nine events to an execution's history, which has room for 25,000

SILENT_SECONDS = 300  # a document that waits for a parser's job writes to its record more often than this
MAX_SILENT_DOCUMENTS = 1000


class SliceState(BaseModel):
    """The state of one child execution of the backfill machine's Map."""

    run: str
    slice: int
    offered: int = 0  # how many of the slice's keys were given to intake
    polls: int = 0
    seconds: int = 0  # to wait before the next call
    done: bool = False


class Submitted(BaseModel):
    """The stored note that a slice starts no more files in this round."""

    offered: int  # fewer than the slice has, if the run was halted
    at: float


def submit_slice(ports: Ports, state: SliceState) -> SliceState:
    """Start as many of the slice's remaining files as there is room for."""
    keys = slice_keys(ports, state.run, state.slice)
    if state.polls >= MAX_POLLS:
        halt(ports, state.run, "For a day, too few files have left the document machine. Its executions say why.")
    is_halted = is_marked(ports, "halt", state.run)
    offered = state.offered
    if not is_halted and has_room(ports):
        offered = _start_files(ports, state, keys)

    done = is_halted or offered == len(keys)
    if done:
        marker = Submitted(offered=offered, at=ports.now())
        ports.objects.put(object_key("fed", state.run, state.slice), marker.model_dump_json().encode())

    seconds = POLL_SECONDS
    if offered == state.offered:  # nothing could start, so wait a little longer each time
        seconds = min(max(state.seconds + 1, POLL_SECONDS), LONGEST_POLL_SECONDS)
    return state.model_copy(update={"offered": offered, "polls": state.polls + 1, "seconds": seconds, "done": done})


def load_submitted(ports: Ports, run: str, number: int) -> Submitted | None:
    body = ports.objects.get(object_key("fed", run, number))
    return Submitted.model_validate_json(body) if body else None


def take_into_run(ports: Ports, key: str, ticket: Ticket) -> Document | None:
    """Bring one key's record up to date, and let the ticket's run pay for the work if any is due."""
    return intake(ports, key, claim=partial(_claim, ports, ticket))


def needs_backfill(document: Document) -> bool:
    """Return whether the file waits for a run, or was made by an earlier reader or chunker."""
    return document.awaits_run or document.versions != versions()


def has_room(ports: Ports, *just_started: str) -> bool:
    """Return whether another file may start.

    Every document that is being read counts, so ordinary uploads slow a run, and a run never slows them.
    """
    pace = ports.pace
    # The lane's listing can lag, so it may lack the documents that were just started.
    in_flight = {*_being_read(ports, math.inf, pace.at_once), *just_started}
    if len(in_flight) >= pace.at_once:
        # A file whose execution died stays in the lane. A few dozen of those must not block every run.
        silent = _being_read(ports, ports.now() - SILENT_SECONDS, MAX_SILENT_DOCUMENTS)
        if silent:
            in_flight |= _being_read(ports, math.inf, len(silent) + pace.at_once)
        in_flight -= silent
        if len(in_flight) >= pace.at_once:
            return False
    # A file that needs no parser soon leaves the lane, so only the others are limited to the parser's rate.
    # A document's time is renewed when its job starts, about half a poll after it was submitted.
    recent = in_flight.difference(ports.ledger.pending("read", ports.now() - POLL_SECONDS / 2))
    return len(recent) < pace.per_second * POLL_SECONDS


def _being_read(ports: Ports, since_before: float, limit: int) -> set[str]:
    return set(islice(ports.ledger.pending("read", since_before), limit))


def _start_files(ports: Ports, state: SliceState, keys: list[str]) -> int:
    """Start files until too many are in progress. Return how many of the slice's keys have been handled so far."""
    may_batch = not is_marked(ports, "on-demand", state.run)
    ticket = Ticket(run=state.run, batch=may_batch, retry=load_run(ports, state.run).retry)
    ended = ended_lines(ports, state.run, state.slice)
    offered = state.offered
    # After a throttle the next poll continues from here. A retry of the step would start from the beginning.
    with suppress(Retry):
        for key in keys[offered:]:
            document = None if key in ended else take_into_run(ports, key, ticket)
            offered += 1
            is_being_read = document and document.queue and document.queue[0] == "read"
            if document and is_being_read and not has_room(ports, document.id):
                break
    return offered


def _claim(ports: Ports, ticket: Ticket, document: Document, has_changed: bool) -> TakenByBackfill | None:
    if not has_changed and not needs_backfill(document) and not _is_to_retry(document, ticket, ports.now()):
        return None
    is_retry = ticket.retry and document.held is not None
    return TakenByBackfill(ticket.after(document.ticket), is_retry=is_retry)


def _is_to_retry(document: Document, ticket: Ticket, now: float) -> bool:
    """Return whether the run retries failures, and the file failed in another run."""
    if not ticket.retry or document.run == ticket.run:
        return False
    line = report_line(ticket.run, document.key, document, now)
    return line is not None and line.outcome == "failed"
