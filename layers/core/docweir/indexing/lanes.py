"""Reads the changes that wait in the ledger's lanes. A lane is a queue for one kind of work, such as removals."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from docweir.model.record import PUBLISH_LANES, Change, Document, Lane
from docweir.ports import Ports

NEEDS_JOB: tuple[Lane, ...] = (*PUBLISH_LANES, "job")
STEP_SECONDS = 600  # a step takes no more documents after this, well inside Lambda's limit
BULK_JOB_SECONDS = 5 * 3600  # the sync machine's timeout, less the hour that the alarm waits


class Pending(NamedTuple):
    document: Document
    change: Change


def waiting(ports: Ports, lane: Lane, due_by: float = math.inf) -> Iterator[Pending]:
    """Yield the changes that wait in this lane (queue) and are due by this time, oldest first.

    Each record is read again, because the lane's list may lag.
    """
    for document_id in ports.ledger.pending(lane, due_by):
        document = ports.ledger.get(document_id)
        if document and document.change and document.index.lane == lane:
            yield Pending(document, document.change)


def is_pending(ports: Ports, lanes: tuple[Lane, ...]) -> bool:
    """Return whether any change waits in these lanes (queues)."""
    return any(next(waiting(ports, lane), None) for lane in lanes)


def threads_for(ports: Ports, lane: Lane) -> int:
    """Return how many changes to work on at once. It is more than one only for a backfill on a stack."""
    return ports.bulk_threads if lane == "bulk" else 1
