"""The scheduled check. A collection that asks for it is accepted when it passes, and rolled back when it fails."""

from dataclasses import dataclass, field

from docweir.governance.acceptance import Snapshot, accept, last_accepted, rollback_marker, snapshot
from docweir.governance.apply import golden_files
from docweir.governance.check import check
from docweir.governance.members import files_with_keys
from docweir.governance.results import Result
from docweir.governance.rollback import has_accepted_content, roll_back_collection
from docweir.model.policy import Collection, Policy
from docweir.model.record import Notice
from docweir.ports import Ports

BY = "The scheduled check"


@dataclass
class ScheduledRun:
    results: list[Result]
    accepted: list[str] = field(default_factory=list)  # prefixes
    rolled_back: dict[str, list[str]] = field(default_factory=dict)  # the keys, by prefix


def run_scheduled_check(ports: Ports) -> ScheduledRun:
    """Run the applied policy's cases, and act on the collections with `on_failed_check: rollback`."""
    applied = ports.ledger.policy()
    guarded = [collection for collection in applied.policy.collections if collection.on_failed_check == "rollback"]
    before = snapshot(ports, [collection.prefix for collection in guarded])
    run = ScheduledRun(check(ports, golden_files(ports, applied), last_accepted(ports)))

    passed_results: list[Result] = []
    passed_content: Snapshot = {}
    for collection in guarded:
        results = [result for result in run.results if result.suite == collection.golden]
        if results and all(result.passed for result in results):
            passed_results += results
            passed_content[collection.prefix] = before[collection.prefix]
        elif _is_to_blame(ports, applied.policy, collection, results):
            keys = _roll_back(ports, collection)
            if keys:
                run.rolled_back[collection.prefix] = keys
    if passed_results:
        accept(ports, passed_results, passed_content)
        run.accepted = list(passed_content)
    return run


def _is_to_blame(ports: Ports, policy: Policy, collection: Collection, results: list[Result]) -> bool:
    """Return whether a failure involves a document of this collection that has changed since it was accepted."""
    own_keys = [key for key in _suspects(results) if policy.collection(key) == collection]
    return any(document.live != document.accepted for document in files_with_keys(ports, own_keys))


def _suspects(results: list[Result]) -> set[str]:
    """Return the keys whose content may have failed a case. Only a case that once passed can show that."""
    keys = set()
    for result in results:
        for failure in result.failures:
            if not result.was_accepted or not failure.blames_content:
                continue
            keys.add(failure.key)
            if failure.kind == "recall":
                keys.update(result.sources)  # one of them may have pushed the expected source out
    return keys


def _roll_back(ports: Ports, collection: Collection) -> list[str]:
    """Roll the collection back, notify its owner, and return the keys that changed.

    It happens only once for each accepted check. If that did not help, the next uploads may be the fix.
    """
    marker = rollback_marker(collection.prefix)
    if ports.objects.get(marker) is not None or not has_accepted_content(ports, collection.prefix):
        return []
    moved = roll_back_collection(ports, collection.prefix, BY, may_read_inbox=False)
    if moved:
        ports.objects.put(marker, b"")
    owner = collection.rollback_owner or collection.owner
    for document in moved:
        if document.held:
            ports.notify(Notice(id=document.id, key=document.key, owner=owner, held=document.held))
    return [document.key for document in moved]
