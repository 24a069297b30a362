"""What a user can ask for: start a new index, switch between the two, and drop the one that does not answer.

Each command is one write to the ledger. The sync machine, or the local loop, then does the work.
"""

from docweir.errors import UsageError
from docweir.indexing import standby
from docweir.model.indexes import Indexes, Slot, Standby, SwitchRequest
from docweir.ports import Ports
from docweir.reindex.planning import require_empty_slot
from docweir.reindex.writing import is_for_sweep
from docweir.storage.indexes import update_indexes

_NO_STANDBY = "There is only the index that answers. `docweir reindex start` builds another."


def start(ports: Ports, model: str | None = None) -> None:
    """Start to build a new index in the empty slot, or go on with the one that is being built."""
    if not is_building(ports, model):
        indexes = ports.ledger.indexes()
        require_empty_slot(indexes)
        ports.slots.prepare(indexes.standby_slot, model)
        new = Standby(
            phase="building",
            data_source=ports.slots.connect(ports, indexes.standby_slot).knowledge_base.data_source,
            documents=_count_for_sweep(ports, is_dropping=False),
            switch=SwitchRequest(at=ports.now()),
        )

        def begin(latest: Indexes) -> Indexes:
            if latest.epoch != indexes.epoch:
                raise UsageError("Someone else has just changed the indexes. See `docweir reindex status`.")
            return latest.with_standby(new)

        standby.pass_on_unconfirmed(ports, indexes.standby_slot)
        update_indexes(ports.ledger, begin)
    ports.machines.wake_sync()


def is_building(ports: Ports, model: str | None) -> bool:
    """Return whether an index with this model, or with None any index, is being built already."""
    indexes = ports.ledger.indexes()
    if not indexes.standby or indexes.standby.phase != "building":
        return False
    slot = indexes.standby_slot
    return not model or ports.slots.propose(slot, model) == ports.slots.describe(slot)


def switch(ports: Ports, *, skip_golden_cases: bool = False) -> None:
    """Ask that the standby answers, as soon as it has every document and passes the golden cases."""
    request = SwitchRequest(at=ports.now(), skips_golden_cases=skip_golden_cases)

    def ask(indexes: Indexes) -> Indexes:
        if not indexes.standby:
            raise UsageError(_NO_STANDBY)
        if indexes.standby.phase == "dropping":
            raise UsageError("The other index is being dropped. Afterwards, `docweir reindex start` builds a new one.")
        return indexes.with_switch(request)

    update_indexes(ports.ledger, ask)
    ports.machines.wake_sync()


def drop(ports: Ports, slot: Slot | None = None) -> None:
    """Remove every document from the standby. With `slot`, refuse if that is no longer the standby's slot."""
    documents = _count_for_sweep(ports, is_dropping=True)

    def begin(indexes: Indexes) -> Indexes | None:
        if not indexes.standby:
            raise UsageError(_NO_STANDBY)
        if slot and slot != indexes.standby_slot:
            raise UsageError("Search has just switched to that index, so it was not dropped.")
        if indexes.standby.phase == "dropping":
            return None
        dropping = Standby(phase="dropping", data_source=indexes.standby.data_source, documents=documents)
        return indexes.with_standby(dropping)

    update_indexes(ports.ledger, begin)
    ports.machines.wake_sync()


def _count_for_sweep(ports: Ports, *, is_dropping: bool) -> int:
    return sum(is_for_sweep(document, is_dropping=is_dropping) for document in ports.ledger.documents())
