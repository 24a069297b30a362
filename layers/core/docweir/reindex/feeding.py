"""The sync machine's step for the standby. The machine repeats it until it says that it is done."""

from pydantic import BaseModel

from docweir.indexing import standby
from docweir.indexing.lanes import STEP_SECONDS
from docweir.indexing.sync import lock, unlock
from docweir.model.indexes import INDEX_PREFIXES, Indexes
from docweir.ports import Ports
from docweir.reindex import proving, switching, writing
from docweir.reindex.progress import PROGRESS_KEY, load_progress, save_progress
from docweir.reindex.turn import Turn
from docweir.storage.indexes import update_indexes

HAND_OVER_SECONDS = 900  # a new execution then takes over, because one has only so much time and history
LOCK_SECONDS = 180  # how long one execution may hold new changes back, to let the standby catch up for a switch


class Feeding(BaseModel):
    """The state that the sync machine passes from one call of `feed` to the next."""

    execution: str
    waits_for_proof: bool = True  # a local index has no lag, so what is not proved at once waits for the next run
    began_at: float | None = None
    locked_at: float | None = None  # when it first had the sync lock
    done: bool = False


def feed(ports: Ports, feeding: Feeding) -> Feeding:
    """Do one turn of work on the standby index, and return the state for the next call.

    A turn copies documents to it or removes them. It also switches search to it, or finishes its drop, when that is
    due.
    """
    began_at = feeding.began_at or ports.now()
    feeding = feeding.model_copy(update={"began_at": began_at})
    indexes = _become_feeder(ports, feeding.execution)
    has_more = indexes is not None and _take_turn(ports.under(indexes), indexes, feeding)
    if has_more and ports.now() < began_at + HAND_OVER_SECONDS:
        return feeding

    _release_lock(ports, feeding.execution)
    _stop_feeding(ports, feeding.execution)
    # An execution that came meanwhile found this one at work, and has left its change to it.
    if has_more or (indexes and _has_new_work(ports, indexes)):
        ports.machines.wake_sync()
    return feeding.model_copy(update={"done": True})


def _become_feeder(ports: Ports, execution: str) -> Indexes | None:
    """Make this execution the one that writes to the standby, and return the state of the indexes.

    Return None if there is no standby, or if another running execution writes to it.
    """

    def take_over(indexes: Indexes) -> Indexes | None:
        is_taken = indexes.feeder is not None and ports.machines.is_running(indexes.feeder)
        return indexes.model_copy(update={"feeder": execution}) if indexes.standby and not is_taken else None

    indexes = ports.ledger.indexes()
    if indexes.standby and indexes.feeder == execution:
        return indexes
    return update_indexes(ports.ledger, take_over)


def _stop_feeding(ports: Ports, execution: str) -> None:
    def give_up(indexes: Indexes) -> Indexes | None:
        return indexes.model_copy(update={"feeder": None}) if indexes.feeder == execution else None

    update_indexes(ports.ledger, give_up)


def _release_lock(ports: Ports, execution: str) -> None:
    if ports.ledger.lock_holder() == execution:
        unlock(ports, execution)


def _has_new_work(ports: Ports, before: Indexes) -> bool:
    """Return whether a command or a change has come since the last turn began."""
    indexes = ports.ledger.indexes()
    if not indexes.standby:
        return False
    if (indexes.epoch, indexes.standby) != (before.epoch, before.standby):
        return True
    progress = load_progress(ports, indexes)
    for key, document_id in standby.markers(ports, indexes.standby_slot):
        copy = progress.copy_of(document_id)
        if not copy or key not in copy.markers:
            return True
    return False


def _take_turn(ports: Ports, indexes: Indexes, feeding: Feeding) -> bool:
    """Do what can be done without waiting. Return whether another turn would have something to do soon."""
    assert indexes.standby
    other = ports.slots.connect(ports, indexes.standby_slot)
    if other.knowledge_base.data_source != indexes.standby.data_source:
        return _let_go(ports, other, indexes)  # a deploy has deleted that index

    turn = Turn(other, indexes, load_progress(ports, indexes))
    progress = turn.progress
    has_more = _copy(turn) or (bool(progress.proving) and feeding.waits_for_proof)
    if turn.is_dropping:
        is_empty = progress.is_swept and switching.is_caught_up(ports, indexes, progress)
        return _let_go(ports, other, indexes) if is_empty and not has_more else has_more

    may_lock = feeding.locked_at is None or ports.now() < feeding.locked_at + LOCK_SECONDS
    if not (may_lock and switching.is_near(ports, indexes, progress)):
        _release_lock(ports, feeding.execution)
        return has_more
    if not lock(ports, feeding.execution):
        return True
    feeding.locked_at = feeding.locked_at or ports.now()
    if not switching.is_caught_up(ports, indexes, progress):
        return has_more or _has_new_work(ports, indexes)
    switching.switch_if_cases_pass(ports, other, indexes, progress)
    return False


def _copy(turn: Turn) -> bool:
    """Poll the job, prove what it has indexed, and start the next one. Return whether there is more to do."""
    progress = turn.progress
    proving.poll_job(turn)
    if any(copy.markers for copy in proving.prove(turn)):
        turn.ports.machines.wake_sync()  # a deletion's receipt may have waited for this proof
    is_busy = not progress.job and any(target.is_busy() for target in turn.targets.deployed())
    # A direct job leaves work over for the next one, and a deletion must not wait until that is done.
    is_between_jobs = not progress.job and (not progress.unsynced or turn.targets.main.job_runs_when_polled)
    if is_between_jobs and not is_busy:
        writing.write_next_job(turn)
    save_progress(turn.ports, progress)
    if progress.unsynced and not progress.job and not is_busy:
        proving.start_job(turn)
        save_progress(turn.ports, progress)
    return bool(is_busy or progress.unsynced or writing.can_sweep(turn))


def _let_go(ports: Ports, other: Ports, indexes: Indexes) -> bool:
    """Delete what is left of a standby that holds no chunks any more. Return whether there is more to do."""
    deadline = ports.now() + STEP_SECONDS
    for prefix in INDEX_PREFIXES:
        for key in other.objects.keys(prefix):
            other.objects.delete(key)
            if ports.now() > deadline:
                return True

    def without_standby(latest: Indexes) -> Indexes | None:
        return latest.with_standby(None) if latest.epoch == indexes.epoch else None

    for marker in standby.markers(ports, indexes.standby_slot):
        ports.objects.delete(marker.key)
    ports.objects.delete(PROGRESS_KEY)
    update_indexes(ports.ledger, without_standby)
    ports.machines.wake_sync()  # for the receipts that waited for it
    return False
