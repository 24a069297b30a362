"""Records a check that passed: the run to compare later runs with, and the content that a rollback returns to.

Documents can change while a check runs, so take a `snapshot` before it. Only what the check saw is accepted.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from docweir.governance.golden import Golden
from docweir.governance.members import members
from docweir.governance.results import Accepted, Result
from docweir.model.policy import Policy
from docweir.model.record import Document, Revision, document_id
from docweir.model.record.events import operator
from docweir.ports import Ports
from docweir.storage.records import update

ACCEPTED_KEY = "state/checks/accepted.json"


@dataclass(frozen=True)
class Candidate:
    """A document that differed from its accepted state when the check began."""

    key: str
    live_id: str | None
    was_changing: bool  # the index may have held a newer revision than the live one


Snapshot = dict[str, list[Candidate]]  # by the prefix of their collection


def last_accepted(ports: Ports) -> Accepted:
    """Return each case's last accepted run."""
    accepted = Accepted.model_validate_json(ports.objects.get(ACCEPTED_KEY) or "{}")
    accepted.policies = {version: ports.ledger.policy(version).policy for version in set(accepted.versions.values())}
    return accepted


def covered_prefixes(policy: Policy, suites: Mapping[str, Golden]) -> set[str]:
    """Return the collections that name one of these golden files, or in which a case expects a source or a value."""
    prefixes = {collection.prefix for collection in policy.collections if collection.golden in suites}
    for suite in suites.values():
        for case in suite.cases:
            collections = map(policy.collection, [*case.must_find, *case.fields])
            prefixes.update(collection.prefix for collection in collections if collection)
    return prefixes


def snapshot(ports: Ports, prefixes: Iterable[str]) -> Snapshot:
    """Return, by collection prefix, the documents that have changed since the last accepted check, or are changing."""
    policy = ports.ledger.policy().policy
    found: Snapshot = {}
    for prefix in prefixes:
        documents = members(ports, policy, prefix, only_changed=True)
        found[prefix] = [
            Candidate(document.key, _id_of(document.live), was_changing=document.change is not None)
            for document in documents
            if document.live != document.accepted or document.change
        ]
    return found


def accept(ports: Ports, results: list[Result], before: Snapshot) -> list[str]:
    """Store these results as accepted, and make the checked revisions the ones that a rollback restores.

    `before` is the snapshot from before the check. Return the keys that are left out because they were changing.
    """
    seen: dict[str, set[str]] = {}
    for result in results:
        for key, revision_ids in result.revisions.items():
            seen.setdefault(key, set()).update(revision_ids)

    left_out: set[str] = set()
    for prefix, candidates in before.items():
        for candidate in candidates:
            decide = partial(_accept_if_checked, candidate, seen.get(candidate.key, set()), left_out)
            update(ports, document_id(candidate.key), decide)
        ports.objects.delete(rollback_marker(prefix))

    accepted = last_accepted(ports)
    accepted.add(results)
    ports.objects.put(ACCEPTED_KEY, accepted.model_dump_json().encode())
    return sorted(left_out)


def rollback_marker(prefix: str) -> str:
    """Return the key of the object that exists from an automatic rollback until the next accepted check."""
    return f"state/checks/rolled-back-{document_id(prefix)}"


def _accept_if_checked(
    candidate: Candidate, seen_ids: set[str], left_out: set[str], document: Document
) -> operator.Accepted | None:
    is_unchanged = not candidate.was_changing and not document.change and _id_of(document.live) == candidate.live_id
    if is_unchanged:
        return operator.Accepted(document.live) if document.live != document.accepted else None
    # The index held more than one revision during the check. Only the results can say which one the cases saw.
    for revision in (*document.retrievable, *document.restorable):
        if revision and seen_ids == {revision.id}:
            return operator.Accepted(revision)
    if document.source:
        left_out.add(document.key)
    return None


def _id_of(revision: Revision | None) -> str | None:
    return revision.id if revision else None
