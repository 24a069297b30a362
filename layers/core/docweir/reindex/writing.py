"""Chooses the documents for the standby's next ingestion job, and writes them from their stored blocks.

A marker names a changed document (see `indexing/standby.py`). The sweep is one pass through the whole ledger.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from docweir.chunking import CHUNKER_VERSION
from docweir.errors import Misconfigured, Retry
from docweir.indexing import standby
from docweir.indexing.publishing import BULK_DOCUMENTS, BULK_GROWTH, JOB_BYTES, JOB_DOCUMENTS, LARGE_CHUNKS
from docweir.model.filters import batches
from docweir.model.native import prefix_of
from docweir.model.record import SIDECAR_SUFFIX, Change, Document, Revision, document_id, key_in_index, published_key
from docweir.model.record.events.index import RepublishRequested
from docweir.ports import Ports
from docweir.reindex.progress import Copy
from docweir.reindex.turn import Turn
from docweir.storage.records import update
from docweir.storage.relabel import under_todays_policy
from docweir.storage.threads import each

MAX_FAILED = 100  # with so many, the sweep waits: something is wrong with the index, and each try costs money
READ_TOGETHER = 100

Group = dict[str, Document | None]  # by id; the lifecycle drill deletes its own records


def write_next_job(turn: Turn) -> None:
    """Write the documents for the next job: changed ones, then those due for a retry, then the ledger's next ones."""
    progress = turn.progress
    # An ingestion job first scans every published file, so jobs grow with the index, as those of a backfill do.
    job_size = min(JOB_DOCUMENTS + BULK_GROWTH * math.isqrt(progress.confirmed), BULK_DOCUMENTS)
    room = turn.targets.main.lane_limit or job_size
    copies = _changes(turn, room)
    for failed_id, copy in progress.failed.items():
        if failed_id in copies:
            continue
        if copy.retry_at <= turn.ports.now():
            copies[failed_id] = copy
        elif copy.revision and not copy.is_taken_out:
            # The standby may still have an earlier revision, which more people could see.
            _replace(turn, failed_id, None)
            copy.is_taken_out = True

    room_bytes = JOB_BYTES
    for group in _in_groups(turn, list(copies)):
        room_bytes -= _write_group(turn, group, copies)
        if room_bytes <= 0 or not turn.has_time():
            return
    if can_sweep(turn):
        _sweep(turn, room - len(progress.written), room_bytes)


def can_sweep(turn: Turn) -> bool:
    return not turn.progress.is_swept and len(turn.progress.failed) < MAX_FAILED


def _changes(turn: Turn, room: int) -> dict[str, Copy]:
    """Return up to `room` documents that have changed since they were last written, the most urgent first."""
    changes: dict[str, Copy] = {}
    for key, marked_id in standby.markers(turn.ports, turn.slot):
        earlier = changes.get(marked_id) or turn.progress.copy_of(marked_id) or Copy()
        if key in earlier.markers:
            continue
        if len(changes) >= room:
            break
        changes[marked_id] = Copy(markers=[*earlier.markers, key], is_from_sweep=earlier.is_from_sweep)
    return changes


def _sweep(turn: Turn, room: int, room_bytes: int) -> None:
    """Write the ledger's next documents in the order of their keys, up to `room` documents and `room_bytes` bytes.

    A document that changes after the sweep has passed it gets a marker.
    """
    progress = turn.progress
    keys = turn.ports.ledger.sorted_keys("", after=progress.swept_to)
    while room > 0:
        keys_by_id = {document_id(key): key for key in islice(keys, min(room, READ_TOGETHER))}
        if not keys_by_id:
            progress.is_swept = True
            return
        for group in _in_groups(turn, list(keys_by_id)):
            copies = _for_sweep(turn, group)
            room -= len(copies)
            room_bytes -= _write_group(turn, group, copies)
            progress.swept_to = keys_by_id[list(group)[-1]]
            if room_bytes <= 0 or not turn.has_time():
                return


def _for_sweep(turn: Turn, group: Group) -> dict[str, Copy]:
    """Return a new `Copy` for each document that the sweep has to write.

    A document that has one already is only marked, so that it counts towards the sweep's progress.
    """
    copies = {}
    for swept_id, document in group.items():
        if not document or not is_for_sweep(document, is_dropping=turn.is_dropping):
            continue
        in_work = turn.progress.copy_of(swept_id)
        if in_work:
            in_work.is_from_sweep = True
        else:
            copies[swept_id] = Copy(is_from_sweep=True)
    return copies


def is_for_sweep(document: Document, *, is_dropping: bool) -> bool:
    """Return whether a sweep has to write the document, or to remove it from an index that is dropped."""
    # A removal that is not published yet has left no marker, and none will follow once the standby is gone.
    return bool(document.wanted or (is_dropping and document.change))


def _in_groups(turn: Turn, document_ids: Sequence[str]) -> Iterator[Group]:
    """Yield the records in groups to write at once. A document that may be large ends its group."""
    for some_ids in batches(document_ids, READ_TOGETHER):
        documents = turn.ports.ledger.get_many(some_ids)
        group: Group = {}
        for each_id in some_ids:
            group[each_id] = documents.get(each_id)
            revision = turn.wanted(group[each_id])
            may_be_large = revision and not 0 < revision.chunks <= LARGE_CHUNKS
            if len(group) == turn.ports.bulk_threads or may_be_large:
                yield group
                group = {}
        if group:
            yield group


def _write_group(turn: Turn, group: Group, copies: dict[str, Copy]) -> int:
    """Write those of the group's documents that are in `copies`, and return their size in bytes."""

    def write(each_id: str) -> int:
        document = _with_todays_chunks(turn, group[each_id])
        return _write(turn, each_id, copies[each_id], document)

    return sum(each(write, [each_id for each_id in group if each_id in copies], turn.ports.bulk_threads))


def _with_todays_chunks(turn: Turn, document: Document | None) -> Document | None:
    """Give the document a new revision from its stored blocks, if its chunks do not suit the standby.

    They may be too long for its model. Or an earlier release has counted them, and a proof asks for the last one.
    """

    def revise_if_outdated(latest: Document) -> RepublishRequested | None:
        wanted = latest.wanted
        revision = under_todays_policy(turn.ports, latest, wanted) if may_need_new_chunks(turn.ports, latest) else None
        if not wanted or not revision or (revision.chunking == wanted.chunking and not has_old_chunks(latest)):
            return None
        return RepublishRequested(revision, "bulk", why="it is chunked again for a new index")

    if not document or turn.is_dropping or not may_need_new_chunks(turn.ports, document):
        return document
    revised = update(turn.ports, document.id, revise_if_outdated)
    if revised:
        turn.ports.machines.wake_sync()  # the index that answers gets the new revision too
    return revised or document


def may_need_new_chunks(standby_ports: Ports, document: Document) -> bool:
    """Return whether the document may need a new revision for this index. Only chunking it shows that for certain."""
    is_chunked_by_us = document.wanted is not None and not document.wanted.content.original
    return has_old_chunks(document) or (is_chunked_by_us and standby_ports.embedding.input_limit is not None)


def has_old_chunks(document: Document) -> bool:
    wanted = document.wanted
    return wanted is not None and not wanted.content.original and wanted.chunker_version != CHUNKER_VERSION


def _write(turn: Turn, each_id: str, copy: Copy, document: Document | None) -> int:
    revision = turn.wanted(document)
    copy.revision = revision.id if revision else None
    copy.written_at = turn.ports.now()
    copy.failure = None
    copy.is_taken_out = False
    if document and revision:
        change = Change(serial=0, revision=revision, urgency="bulk", since=copy.written_at, attempts=copy.attempts)
        refusal = turn.targets.for_revision(each_id, revision).refusal(document, change)
        if refusal:
            turn.fail(each_id, copy, refusal.reason)
            return 0
    try:
        size = _replace(turn, each_id, revision)
    except (Retry, Misconfigured):
        raise  # a service has failed, and would fail for the others too
    except Exception as error:  # noqa: BLE001  its message may quote the document, so only its class is named
        turn.fail(each_id, copy, f"docweir failed on it with {type(error).__name__}.")
        return 0
    if size is None:
        turn.fail(each_id, copy, "Its stored blocks are gone. Upload the file again.")
        return 0
    turn.progress.move(each_id, copy, to=turn.progress.written)
    return size


def _replace(turn: Turn, each_id: str, revision: Revision | None) -> int | None:
    """Publish this revision to the standby in place of any other, or with None remove the document.

    Note which data sources then need a job. Return the bytes written, or None if the stored content is gone.
    """
    places = _native_places(turn, each_id)
    markdown = published_key(each_id)
    if not (revision and revision.content.original) or any(turn.ports.objects.keys(markdown)):
        places.append(markdown)
    size = turn.targets.replace(each_id, places, revision, turn.ports.now())
    for key in [*places, key_in_index(each_id, revision)]:
        turn.progress.unsynced.add(turn.targets.for_key(key).prefix)
    return size


def _native_places(turn: Turn, each_id: str) -> list[str]:
    """Return the keys under which the standby's native data sources have the document."""
    places = []
    for source in turn.ports.native or ():
        keys = turn.ports.objects.keys(prefix_of(source) + each_id)
        places += [key for key in keys if not key.endswith(SIDECAR_SUFFIX)]
    return places
