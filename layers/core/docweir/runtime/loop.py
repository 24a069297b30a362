"""Runs the steps on a laptop, as Step Functions does on AWS.

The ledger holds all pending work, so a run may be killed at any point.
"""

import shutil
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue
from typing import cast

from filelock import FileLock, Timeout

from docweir.errors import Hold, Misconfigured, Retry
from docweir.indexing import standby
from docweir.indexing.confirm import confirm
from docweir.indexing.lanes import NEEDS_JOB
from docweir.indexing.sync import poll_ingestion_job, publish
from docweir.local.cores import CORES
from docweir.local.inbox import FolderInbox
from docweir.local.listing import Listing
from docweir.model.record import Document, Work
from docweir.pipeline.admit import admit
from docweir.pipeline.enrich import enrich
from docweir.pipeline.extract import extract
from docweir.pipeline.failures import MAX_CRASHES, record_failure
from docweir.pipeline.gate import gate
from docweir.pipeline.intake import mirror
from docweir.pipeline.stage import hold, stage
from docweir.ports import Ports
from docweir.recovery.stalled import recover_stalled, restart_for_new_parsers
from docweir.reindex.feeding import Feeding, feed
from docweir.reindex.progress import load_progress
from docweir.runtime.store import Store, make_directory, open_store

MAX_PASSES = 3  # over a folder whose files change while they are read


class Progress:
    """Receives a run's progress, counted in documents. This base class shows nothing."""

    def expect(self, to_read: int, to_index: int) -> None: ...

    def read(self) -> None: ...

    def indexed(self, count: float) -> None: ...


@dataclass
class Report:
    """The result of `ingest`."""

    documents: dict[str, Document] = field(default_factory=dict)  # by key: the folder's files and its new deletions
    changed: set[str] = field(default_factory=set)
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each one makes the command fail


@contextmanager
def exclusive(directory: Path, model: str | None = None, on_wait: Callable[[], None] = lambda: None) -> Iterator[Store]:
    """Open a store to change it, once any other run has ended. Searches are not blocked."""
    make_directory(directory)
    lock = FileLock(directory / "docweir.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        lock.acquire()
    except OSError as error:
        raise Misconfigured(f"Cannot write to the store in {directory}: {error.strerror}.") from error
    try:
        store = open_store(directory, model=model)
        shutil.rmtree(store.inbox.scratch, ignore_errors=True)  # the copies that a killed run left
        yield store
    finally:
        lock.release()


def listed(store: Store, prefix: str = "", *, allow_mass_deletion: bool = False) -> tuple[Ports, Listing]:
    """Return the ports to use for intake, and their inbox.

    In that inbox, a folder that cannot be read looks unchanged.
    """
    listing = Listing(store.inbox, store.ledger, prefix, allow_mass_deletion=allow_mass_deletion)
    return replace(cast(Ports, store), inbox=listing), listing


def ingest(
    store: Store,
    folder: Path,
    progress: Progress,
    *,
    moved: bool = False,
    follow_links: bool | None = None,
    allow_mass_deletion: bool = False,
) -> Report:
    """Make the store match the folder."""
    prefix = store.inbox.add(folder, moved=moved, follow_links=follow_links)
    report = Report()
    restart_for_new_parsers(store)  # before the mirror, so that the report counts these files
    for _ in range(MAX_PASSES):
        ports, listing = listed(store, prefix, allow_mass_deletion=allow_mass_deletion)
        survey = listing.survey
        report.documents |= {document.key: document for document in mirror(ports, prefix, survey.spared)}
        waiting = [document for document in report.documents.values() if document.queue]
        report.changed |= {document.key for document in waiting}
        report.skipped = survey.skipped
        report.notes = survey.notes + _notes_on_strays(listing) + _notes_on_exclusions(store, waiting)
        report.problems = [*survey.problems.values(), *run(store, progress)]
        latest = store.ledger.get_many([document.id for document in waiting]).values()
        report.documents |= {document.key: document for document in latest}
        if report.problems or not any(document.queue for document in latest):
            break
    return report


def _notes_on_strays(listing: Listing) -> list[str]:
    """Return a note for each sidecar that belongs to no file."""
    why = "a sidecar's name is a file's whole name, then .metadata.json"
    return [f"{key} is not used: {why}." for key in listing.stray_sidecars()]


def _notes_on_exclusions(store: Store, changed: list[Document]) -> list[str]:
    """Return a note for each file that left the index because it is now skipped."""
    policy = store.ledger.policy().policy
    excluded = [document.key for document in changed if not document.source and policy.skips(document.key)]
    return [f"{key} was taken down: it is a hidden or system file, or the policy excludes it." for key in excluded]


def run(store: Store, progress: Progress) -> list[str]:
    """Do all the work that the steps have requested, and return the reasons why any file still waits."""
    # A stalled file must not count as deleted because its share is not mounted. A trial store has no folders.
    recover_stalled(listed(store)[0] if isinstance(store.inbox, FolderInbox) else store)
    works = list({work.id: work for work in store.machines.documents}.values())
    store.machines.documents.clear()

    to_index = {work.id for work in works}
    for lane in NEEDS_JOB:
        to_index.update(store.ledger.pending(lane, float("inf")))
    progress.expect(len(works), len(to_index) + _watch_new_index(store, progress))
    store.answering().knowledge_base.on_indexed = progress.indexed

    outcome = _process_and_index(store, works, progress)
    problems = outcome.problems
    # A stack tries a crashed file again after an hour. Here nobody would be there, so try at once.
    for _ in range(MAX_CRASHES + 1):
        outcome = _process_and_index(store, outcome.crashed, Progress())
        problems |= outcome.problems
    if outcome.crashed:
        problems.add(f"Every file fails with {outcome.last_crash}, so none was held. Check the installation.")
    store.slots.scrub()
    return sorted(problems)


def _watch_new_index(store: Store, progress: Progress) -> int:
    """If a new index is being built, have it report its progress. Return how many documents it has yet to get."""
    indexes = store.ledger.indexes()
    if not indexes.standby or indexes.standby.phase != "building":
        return 0
    store.slots.knowledge_base(indexes.standby_slot).on_indexed = progress.indexed
    return max(indexes.standby.documents - load_progress(store, indexes).confirmed, 0)


@dataclass
class _Outcome:
    """What went wrong in one pass over some files."""

    problems: set[str] = field(default_factory=set)
    crashed: list[Work] = field(default_factory=list)  # and not held yet
    last_crash: str = ""


def _process_and_index(store: Store, works: list[Work], progress: Progress) -> _Outcome:
    """Process the files in other threads, while this one indexes those that are ready."""
    outcome = _Outcome()
    pool = ThreadPoolExecutor(CORES)
    ended = SimpleQueue[Future[None]]()
    try:
        running = {pool.submit(_process, store, work, progress): work for work in works}
        for future in running:
            future.add_done_callback(ended.put)
        while running:
            _sync(store)  # at once, so that no core is idle. More files become ready while it embeds
            for _ in range(ended.qsize() or 1):
                future = ended.get()
                _finish(store, running.pop(future), future, outcome)
    finally:
        pool.shutdown(cancel_futures=True)
    _sync(store)
    return outcome


def _finish(store: Store, work: Work, future: Future[None], outcome: _Outcome) -> None:
    """Record how a file's processing ended: hold the file, or count its failure and add it to `outcome`.

    The main thread does this, so that Ctrl-C never causes a hold.
    """
    try:
        try:
            future.result()
        except Hold as error:
            hold(store, work, error)
    except (Retry, Misconfigured, OSError) as error:
        if not record_failure(store, work, "OSError" if isinstance(error, OSError) else type(error).__name__):
            outcome.problems.add(str(error))
    except Exception as error:  # noqa: BLE001  whatever is wrong with this file, the others must go on
        outcome.last_crash = type(error).__name__
        if not record_failure(store, work, outcome.last_crash):
            outcome.crashed.append(work)


def _process(ports: Ports, work: Work, progress: Progress) -> None:
    """Take one file through the steps of the document machine."""
    try:
        if not admit(ports, work):
            return
        _extract_to_the_end(ports, work)
        enrich(ports, work)
        outcome = gate(ports, work)
        if outcome == "auto_index":
            stage(ports, work)
        elif outcome != "superseded":
            hold(ports, work)
    finally:
        progress.read()


def _extract_to_the_end(ports: Ports, work: Work) -> None:
    """Call `extract` until the file is read. Local parsers work inside that call, so there is nothing to wait for."""
    while True:
        pause = extract(ports, work)
        if not pause:
            return
        if pause.seconds:
            raise Retry("OCR or speech to text was held up. Run the command again.")


def _sync(store: Store) -> None:
    """Run the steps of the sync machine, and repeat while any step requests another sync."""
    machines = store.machines
    while machines.woken:
        machines.woken = False
        machines.execution = uuid.uuid4().hex
        store = store.answering()
        sync = publish(store, machines.execution)
        while not sync.ended:
            sync = poll_ingestion_job(store, sync)
        confirm(store, None)  # the local index has no lag to wait for
        feeding = Feeding(execution=machines.execution, waits_for_proof=False, done=not standby.has_work(store))
        while not feeding.done:
            feeding = feed(store, feeding)
