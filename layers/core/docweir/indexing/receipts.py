"""Writes the receipt of a deletion: how it was checked, what was removed, and which copies remain."""

from itertools import product

from docweir.indexing import standby
from docweir.indexing.targets import Targets
from docweir.model.record import INBOX_VERSIONS, Change, Receipt, Remainder
from docweir.ports import Ports, Status

DAY_SECONDS = 86400


def receipt_for(
    ports: Ports, targets: Targets, document_id: str, change: Change, status: Status, purged_objects: int
) -> Receipt:
    """Return the receipt for a change that retrieval has proved."""
    now = ports.now()
    check = f"The knowledge base reported {status.status}, and a retrieval for source_id {document_id} was empty."
    if change.revision:
        check = f"A retrieval for source_id {document_id} found only revision {change.revision.id}, a later upload."

    published_copies = dict.fromkeys(targets.for_key(key).removed() for key in change.places)
    removed = ["its chunks", *published_copies, f"stored objects: {purged_objects}"]
    indexes = [targets]
    standby_ports = standby.ports_of(ports)
    if standby_ports:  # confirmation has waited for its proof
        indexes.append(Targets(standby_ports))
        check += " A retrieval from the standby index showed the same."
        removed.append("its chunks and published copy in the standby index")
    remains = []
    for what, days in ports.retained_copies:
        remains.append(Remainder(what=what, until=days and now + days * DAY_SECONDS))
    for index, key in product(indexes, change.places):
        remains += [remainder for remainder in index.for_key(key).remains(key) if remainder not in remains]
    if change.erased is not None:
        removed.append(f"versions in the inbox: {change.erased}")
        remains = [remainder for remainder in remains if remainder.what != INBOX_VERSIONS]
    remains.append(Remainder(what="the key, its history and this receipt, in the ledger"))
    return Receipt(at=now, job=change.job, check=check, removed=removed, remains=remains)
