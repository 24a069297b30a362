"""Works out what a new policy changes, and applies it."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from docweir.errors import Misconfigured, Retry, UsageError
from docweir.governance.golden import Golden
from docweir.governance.members import files_with_keys, member_keys, members
from docweir.indexing import native
from docweir.model.native import NativeSource
from docweir.model.policy import Collection, Policy, PolicyVersion
from docweir.model.record import Document, Revision, digest
from docweir.model.visibility import disagreement, earlier_access, file_access
from docweir.pipeline.inputs import is_behind, is_skipped
from docweir.pipeline.intake import intake
from docweir.ports import Ports

Effect = Literal["taken down", "access changes", "covered", "let in", "settings change"]

MAX_PACKED_BYTES = 390_000  # the ledger keeps a policy compressed, in one DynamoDB item of at most 400 KB
GOLDEN_PREFIX = "state/golden/"
FINISHED_KEY = "state/policy-finished"
_GOLDEN_FILES = TypeAdapter(dict[str, Golden])
# No document's record depends on these keys of a collection.
_KEYS_FOR_PEOPLE = {"owner", "purpose", "freshness", "rollback_owner", "golden", "on_failed_check", "run_cap", "link"}


class _Finished(BaseModel):
    """The newest version whose `apply` reached every document."""

    format: Literal[1] = 1
    version: int


@dataclass(frozen=True)
class Plan:
    policy: Policy
    golden: bytes | None  # the files that it names, as they are stored
    replaces: PolicyVersion
    effects: dict[str, Effect]  # by key
    unfinished: list[str]  # the keys that an interrupted `apply` left behind
    unused: list[str]  # prefixes with no file: if one is a typo, a wider collection has its files
    warnings: list[str]

    @property
    def taken_down(self) -> list[str]:
        return [key for key, effect in self.effects.items() if effect == "taken down"]

    @property
    def golden_key(self) -> str | None:
        return f"{GOLDEN_PREFIX}{digest(self.golden.decode())}.json" if self.golden else None


def plan(ports: Ports, policy: Policy, golden: Mapping[str, Golden] | None = None) -> Plan:
    """Return what the policy would change. `golden` has the files that its collections name, under those names."""
    size = len(zlib.compress(policy.model_dump_json().encode()))
    if size > MAX_PACKED_BYTES:
        raise UsageError(f"Compressed, the policy has {size:,} bytes, and the ledger takes {MAX_PACKED_BYTES:,}.")
    current = ports.ledger.policy()
    effects: dict[str, Effect] = {}
    unfinished = []
    for document in _affected_documents(ports, current, policy):
        effect = _effect(ports, document, current.policy, policy)
        if effect:
            effects[document.key] = effect
        # The new policy may keep a file that the present one leaves out, so that file must not be deleted first.
        if is_behind(ports, document, current.policy) and not _is_left_out(ports, document, current.policy):
            unfinished.append(document.key)
    return Plan(
        policy=policy,
        golden=_GOLDEN_FILES.dump_json(dict(golden)) if golden else None,
        replaces=current,
        effects=dict(sorted(effects.items())),
        unfinished=unfinished,
        unused=_unused_prefixes(ports, policy),
        warnings=native.check_policy(ports, policy, _count_native_files(ports, policy)),
    )


def apply(ports: Ports, plan: Plan, approved_by: str) -> PolicyVersion:
    """Save the policy and start the work that it causes. Applying it again finishes an interrupted run.

    Search obeys the policy from the moment that it is saved.
    """
    # Finish the last policy first. Otherwise a return to the policy before it would look like no change.
    for key in plan.unfinished:
        intake(ports, key)
    applied = _save(ports, plan, approved_by)
    for document in _affected_documents(ports, applied, applied.policy):
        # An interrupted run may have recorded a document's work without starting it.
        if is_behind(ports, document, applied.policy) or document.queue:
            intake(ports, document.key)
    ports.objects.put(FINISHED_KEY, _Finished(version=applied.version).model_dump_json().encode())
    return applied


def versions(ports: Ports) -> list[PolicyVersion]:
    """Return every policy that has been applied, oldest first."""
    return [ports.ledger.policy(version) for version in range(1, ports.ledger.policy().version + 1)]


def golden_files(ports: Ports, applied: PolicyVersion) -> dict[str, Golden]:
    """Return the golden files that were stored with the policy, by name."""
    if not applied.golden:
        return {}
    body = ports.objects.get(applied.golden)
    if not body:
        raise Misconfigured(f"The golden cases of policy {applied.version} are missing. Run `docweir apply` again.")
    return _GOLDEN_FILES.validate_json(body)


def _save(ports: Ports, plan: Plan, approved_by: str) -> PolicyVersion:
    """Save the plan's policy as the next version, unless it is in force already. Return the version in force."""
    if plan.golden and plan.golden_key:
        ports.objects.put(plan.golden_key, plan.golden)
    current = plan.replaces
    if current.version and plan.policy == current.policy and plan.golden_key == current.golden:
        return current
    new = PolicyVersion(
        version=current.version + 1,
        policy=plan.policy,
        golden=plan.golden_key,
        approved_by=approved_by,
        applied_at=ports.now(),
    )
    if not ports.ledger.save_policy(new):
        raise Retry("Someone else applied a policy meanwhile. Run the command again to see what changes now.")
    return new


def _affected_documents(ports: Ports, current: PolicyVersion, new: Policy) -> Iterator[Document]:
    """Yield the files whose rules differ anywhere from the last fully applied policy up to the new one."""
    body = ports.objects.get(FINISHED_KEY)
    if not body:  # no policy is known to have reached every document
        return (document for document in ports.ledger.documents() if document.source)
    finished = _Finished.model_validate_json(body).version
    earlier = [ports.ledger.policy(version).policy for version in range(finished, current.version)]
    rules = [_Rules(policy) for policy in (*earlier, current.policy, new)]
    if all(each.by_prefix == rules[0].by_prefix for each in rules):
        return iter(())

    def rules_differ(key: str) -> bool:
        return len({each.for_key(key) for each in rules}) > 1

    # Look at every key, because a collection also affects misspelt keys outside its prefix.
    return files_with_keys(ports, filter(rules_differ, ports.ledger.keys("")))


class _Rules:
    """The part of a policy that decides what happens to files, in a form that is quick to compare."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.by_prefix = {each.prefix: each.model_dump_json(exclude=_KEYS_FOR_PEOPLE) for each in policy.collections}

    def for_key(self, key: str) -> object:
        collection = self._policy.collection(key)
        return self.by_prefix.get(collection.prefix) if collection else None


def _effect(ports: Ports, document: Document, old_policy: Policy, new_policy: Policy) -> Effect | None:
    assert document.source
    old = old_policy.collection(document.key)
    new = new_policy.collection(document.key)
    if _is_left_out(ports, document, new_policy):
        return "taken down"
    if document.processing.awaits and new:
        return None if ports.admission.waits_for(document, document.source, new) else "let in"

    was_expired = _has_expired(ports, document, old)
    is_expired = _has_expired(ports, document, new)
    if _settings(old, document.key) == _settings(new, document.key) and was_expired == is_expired:
        return None
    if document.wanted and not _stays_live(document, document.wanted, new, ports.now()):
        return "taken down"
    if not new or is_expired:
        return "settings change"
    if not old or was_expired:
        return "covered"
    return "settings change" if old.access == new.access else "access changes"


def _is_left_out(ports: Ports, document: Document, policy: Policy) -> bool:
    """Return whether the document is live, although the policy skips its key or takes it for a misspelling."""
    if not document.wanted:
        return False
    return is_skipped(ports, document.key, policy) or policy.near_miss(document.key) is not None


def _stays_live(document: Document, revision: Revision, collection: Collection | None, now: float) -> bool:
    if not collection:
        return False
    if not document.is_current_content(revision):  # old text does not follow a new audience
        return earlier_access(document, revision, collection, now) is not None
    has_access = file_access(document, collection, now) is not None
    return has_access and not disagreement(revision.content.attributes, collection)


def _settings(collection: Collection | None, key: str) -> str | None:
    return collection.settings_for(key) if collection else None


def _has_expired(ports: Ports, document: Document, collection: Collection | None) -> bool:
    return collection is not None and collection.has_expired(document.ingested_at, ports.now())


def _unused_prefixes(ports: Ports, policy: Policy) -> list[str]:
    """Return the prefixes of the collections that have no file. Return none if the whole ledger is empty."""
    if not any(ports.ledger.keys()):
        return []
    return [each.prefix for each in policy.collections if not any(member_keys(ports, policy, each.prefix))]


def _count_native_files(ports: Ports, policy: Policy) -> Counter[NativeSource | None]:
    """Count the files of the native data sources that have a quota."""
    files = Counter[NativeSource | None]()
    for collection in policy.collections:
        if collection.native and collection.native != "default":
            files[collection.native] += sum(1 for _ in members(ports, policy, collection.prefix))
    return files
