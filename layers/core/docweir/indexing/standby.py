"""Passes each change on to the standby index, if there is one. The package `reindex` does the work there.

A change leaves a marker: an empty object, which stays until a retrieval from the standby has proved the change.
"""

from collections.abc import Iterator
from typing import NamedTuple

from docweir.indexing.lanes import waiting
from docweir.model.indexes import Slot
from docweir.model.record import PUBLISH_LANES, Change
from docweir.ports import Ports

STANDBY_PREFIX = "standby/"
WAITS_FOR_STANDBY = "It has yet to leave the standby index. `docweir reindex status` says more."


class Marker(NamedTuple):
    key: str
    document_id: str


def pass_on(ports: Ports, document_id: str, change: Change) -> None:
    """Write a marker, so that the standby gets this change too. Call it before the change is recorded as published."""
    indexes = ports.ledger.indexes()  # read each time, because a step may be older than the standby
    if indexes.standby:
        ports.objects.put(_marker_key(indexes.standby_slot, document_id, change), b"")


def pass_on_unconfirmed(ports: Ports, slot: Slot) -> None:
    """Leave a marker for each change that was published before this slot became the standby, and is not confirmed."""
    for lane in ("job", "confirm", "retry"):
        for document, change in waiting(ports, lane):
            ports.objects.put(_marker_key(slot, document.id, change), b"")


def ports_of(ports: Ports) -> Ports | None:
    """Return ports that use the standby index, or None if there is no standby."""
    indexes = ports.ledger.indexes()
    return ports.slots.connect(ports, indexes.standby_slot) if indexes.standby else None


def lacks(ports: Ports, document_id: str, change: Change) -> bool:
    """Return whether there is a standby in which this change is not proved yet."""
    indexes = ports.ledger.indexes()
    key = _marker_key(indexes.standby_slot, document_id, change)
    return indexes.standby is not None and ports.objects.get(key) is not None


def has_work(ports: Ports) -> bool:
    """Return whether the standby waits for changes, or to be built, dropped or switched to."""
    indexes = ports.ledger.indexes()
    if not indexes.standby:
        return False
    if indexes.standby.phase != "kept" or indexes.standby.switch:
        return True
    return next(markers(ports, indexes.standby_slot), None) is not None


def markers(ports: Ports, slot: Slot) -> Iterator[Marker]:
    """Yield the slot's markers. A listing is in the order of its keys, so removals come first."""
    for key in ports.objects.keys(_folder(slot)):
        yield Marker(key, document_id=key.split("/")[-2])


def _marker_key(slot: Slot, document_id: str, change: Change) -> str:
    # Each change has its own key, so that deleting a proved marker cannot take a newer one with it.
    return f"{_folder(slot)}{PUBLISH_LANES.index(change.urgency)}/{document_id}/{change.serial}"


def _folder(slot: Slot) -> str:
    return f"{STANDBY_PREFIX}{slot}/"
