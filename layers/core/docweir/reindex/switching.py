"""Moves search to the standby, once that has every document and passes the golden cases.

The switch is one write to the ledger. It happens under the sync lock, so that no change is on its way to the old index.
"""

from itertools import islice

from docweir.governance.acceptance import last_accepted
from docweir.governance.apply import golden_files
from docweir.governance.check import check
from docweir.indexing import standby
from docweir.model.indexes import Indexes, SwitchRequest
from docweir.ports import Ports
from docweir.reindex.progress import Progress, save_progress
from docweir.storage.indexes import update_indexes

RECHECK_SECONDS = 3600  # after the golden cases have failed on the standby
FEW_CHANGES = 100  # with no more than these to go, it is worth stopping new ones for a moment


def is_near(ports: Ports, indexes: Indexes, progress: Progress) -> bool:
    """Return whether a switch is wanted, and only a few of the latest changes stand in its way."""
    request = indexes.standby.switch if indexes.standby else None
    if not request or not progress.is_swept or progress.failed or _waits_for_recheck(ports, request, progress):
        return False
    in_work = len(progress.written) + len(progress.proving)
    markers = list(islice(standby.markers(ports, indexes.standby_slot), FEW_CHANGES + 1))
    return max(in_work, len(markers)) <= FEW_CHANGES


def _waits_for_recheck(ports: Ports, request: SwitchRequest, progress: Progress) -> bool:
    return request == progress.checked_for and ports.now() < progress.checked_at + RECHECK_SECONDS


def is_caught_up(ports: Ports, indexes: Indexes, progress: Progress) -> bool:
    if progress.written or progress.proving or progress.failed:
        return False
    return next(standby.markers(ports, indexes.standby_slot), None) is None


def switch_if_cases_pass(ports: Ports, other: Ports, indexes: Indexes, progress: Progress) -> None:
    """Switch search from the index of `ports` to that of `other`. The caller has the sync lock.

    If a golden case fails on the new index, only store the failures in `progress`. The request may skip the cases.
    """
    assert indexes.standby
    assert indexes.standby.switch
    old_sources, new_sources = ports.data_sources, other.data_sources
    if not indexes.standby.switch.skips_golden_cases:
        as_if_switched = other.under(indexes.switched(old_sources, new_sources))
        progress.failed_cases = _failed_cases(as_if_switched)
        if progress.failed_cases:
            progress.checked_at = ports.now()
            progress.checked_for = indexes.standby.switch
            save_progress(ports, progress)
            return

    def switch_if_still_wanted(latest: Indexes) -> Indexes | None:
        return latest.switched(old_sources, new_sources) if latest.epoch == indexes.epoch else None

    # From here on only the new index confirms changes, so the old one needs markers for those that are open.
    standby.pass_on_unconfirmed(ports, indexes.answering)
    update_indexes(ports.ledger, switch_if_still_wanted)


def _failed_cases(ports: Ports) -> list[str]:
    """Return a line for each golden case of the applied policy that fails."""
    results = check(ports, golden_files(ports, ports.ledger.policy()), last_accepted(ports))
    return [f"{result.name}: {result.failures[0].failure}" for result in results if result.failures]
