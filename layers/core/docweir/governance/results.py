"""What a check finds, and how a run compares with the last accepted one. No I/O."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from docweir.model.blocks import Value
from docweir.model.policy import Collection, Policy


class Finding(BaseModel):
    """One expectation of a check, with the reason if it failed. The reason never quotes a document."""

    kind: Literal["recall", "access", "field", "drill", "freshness", "setup"]
    key: str
    failure: str | None = None
    blames_content: bool = False  # a rollback may fix it, unlike a deletion, a policy or an index that lags
    document_type: str | None = None
    confidence: float | None = None
    found: list[Value] | None = None  # a wrong field's values; they are document text, so they are never logged


class Result(BaseModel):
    """The findings of one case."""

    suite: str
    name: str
    id: str = ""
    findings: list[Finding] = []
    sources: list[str] = []  # best first
    access: dict[str, str] = {}  # who may retrieve each source that was found or named
    revisions: dict[str, set[str]] = Field(default={}, exclude=True)  # the ids of those that the case saw, by key
    policy_version: int = 0
    notes: list[str] = []

    # The comparison with the case's last accepted run.
    was_accepted: bool = False
    new_sources: list[str] = []
    lost_sources: list[str] = []
    access_changes: list[str] = []

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.failure]

    @property
    def passed(self) -> bool:
        return not self.failures and not self.access_changes


class Accepted(BaseModel):
    """Each case's last accepted run."""

    format: Literal[1] = 1
    sources: dict[str, list[str]] = {}  # by case
    access: dict[str, str] = {}  # by key
    versions: dict[str, int] = {}  # of the policy, by case
    policies: dict[int, Policy] = Field(default={}, exclude=True)  # those versions, from the ledger

    def compare(self, result: Result) -> Result:
        """Set on `result` how it differs from its case's accepted run, and return it."""
        sources_before = self.sources.get(result.id, result.sources)
        result.was_accepted = result.id in self.sources
        result.new_sources = [key for key in result.sources if key not in sources_before]
        result.lost_sources = [key for key in sources_before if key not in result.sources]
        result.access_changes = []
        for key, now in result.access.items():
            before = self.access.get(key) or self._access_of_new_source(result, key)
            if before and before != now:
                result.access_changes.append(f"{key} was open to {before}, and is now open to {now}.")
        return result

    def add(self, results: Iterable[Result]) -> None:
        for result in results:
            self.sources[result.id] = result.sources
            self.versions[result.id] = result.policy_version
            self.access |= result.access

    def _access_of_new_source(self, result: Result, key: str) -> str | None:
        """Return who could see this document at the accepted run, if it is a new source of the case. Otherwise None.

        It may be a new source only because its audience is wider now.
        """
        if key not in result.new_sources:
            return None
        policy = self.policies.get(self.versions.get(result.id, -1))
        collection = policy.collection(key) if policy else None
        return open_to(collection) if collection else None


def open_to(collection: Collection | None) -> str:
    """Return who may retrieve the collection, in words."""
    return f"{collection.tenant}: {', '.join(collection.access.names)}" if collection else "nobody"


def findings(results: Iterable[Result], kind: str) -> list[Finding]:
    found: list[Finding] = []
    for result in results:
        found.extend(finding for finding in result.findings if finding.kind == kind)
    return found


def fields_by_type(results: Iterable[Result]) -> dict[str, list[Finding]]:
    """Return the findings on fields, by document type."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings(results, "field"):
        groups.setdefault(finding.document_type or "unknown", []).append(finding)
    return groups
