"""Who may retrieve a document, how its chunks say so, and the filters that find a caller's chunks.

A chunk has no list among its metadata, because S3 Vectors does not return lists reliably through Bedrock. Instead:

- Up to five audiences are each under a key of their own: `audience`, `audience_2`, and so on.
- With more, `audience` has a label for the whole list, and `audience_2` has a label for the collection.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from docweir.model import filters

AUDIENCE_KEYS = ("audience", "audience_2", "audience_3", "audience_4", "audience_5")  # an orAll has five members
MAX_AUDIENCES = 100  # a ledger record lists them for each revision, and must fit a DynamoDB item
# S3 Vectors allows 100 constraints in a filter. The rest are for the caller's own filter and for chunk ids.
MAX_CONSTRAINTS = 40

_Constraint = tuple[str, str]  # a metadata key, and a value that the caller may see under it


@dataclass(frozen=True)
class Caller:
    """Someone who searches."""

    tenant: str
    audiences: frozenset[str]

    def __str__(self) -> str:
        return f"tenant {self.tenant} and audience {', '.join(sorted(self.audiences))}"


@dataclass(frozen=True)
class Access:
    """Who may retrieve something: a caller of the tenant who is in any of the audiences."""

    tenant: str
    audiences: frozenset[str]

    @classmethod
    def from_labels(cls, labels: Mapping[str, object], audiences: Sequence[str] = ()) -> Self:
        """Return the access that a chunk's metadata stands for. It is the reverse of `labels`.

        The metadata has only a hash of a long list of audiences, so pass `unlabelled_audiences` as `audiences`.
        """
        names = audiences or [str(labels[key]) for key in AUDIENCE_KEYS if key in labels]
        return cls(str(labels["tenant"]), frozenset(names))

    def __str__(self) -> str:
        return f"tenant {self.tenant}, audience {', '.join(self.names)}"

    @property
    def names(self) -> list[str]:
        """Return the audiences in alphabetical order."""
        return sorted(self.audiences)

    @property
    def unlabelled_audiences(self) -> list[str]:
        """Return the audiences if they are too many for the labels to name, and otherwise none."""
        return self.names if len(self.audiences) > len(AUDIENCE_KEYS) else []

    def admits(self, caller: Caller) -> bool:
        return caller.tenant == self.tenant and not self.audiences.isdisjoint(caller.audiences)

    def narrowed_to(self, audiences: Iterable[str]) -> Self | None:
        """Return this access for only those of its audiences, or None if it has none of them."""
        remaining = self.audiences.intersection(audiences)
        return replace(self, audiences=remaining) if remaining else None

    def shared_with(self, other: "Access") -> Self | None:
        """Return the access that both allow, or None if they allow nobody in common."""
        return self.narrowed_to(other.audiences) if other.tenant == self.tenant else None

    def labels(self, prefix: str) -> dict[str, str]:
        """Return the metadata that says who may see a chunk, in the collection with this prefix."""
        values = self.names
        if self.unlabelled_audiences:
            values = [_label("list", *self.names), _label("collection", prefix)]
        return {"tenant": self.tenant} | dict(zip(AUDIENCE_KEYS, values, strict=False))


def filters_for(caller: Caller, collections: Mapping[str, Access]) -> list[filters.Filter]:
    """Return filters that together find all that the caller may see in these collections, given by prefix.

    A chunk can pass more than one of them. They only choose candidates: `visibility.may_see` decides.
    """
    constraints: set[_Constraint] = set()
    for prefix, access in collections.items():
        if access.admits(caller):
            constraints.update(_constraints(caller, access, prefix))
    return _filters(caller, constraints)


def direct_filters_for(caller: Caller, collections: Mapping[str, Access]) -> list[filters.Filter]:
    """Return the documented filters for an application that calls Bedrock itself, with no later check."""
    constraints = set(product(AUDIENCE_KEYS, caller.audiences))
    for access in collections.values():
        if access.admits(caller) and access.unlabelled_audiences:
            constraints.add((AUDIENCE_KEYS[0], _label("list", *access.names)))
    return _filters(caller, constraints)


def _filters(caller: Caller, constraints: set[_Constraint]) -> list[filters.Filter]:
    tenant = filters.equals("tenant", caller.tenant)
    batches = filters.batches(sorted(constraints), MAX_CONSTRAINTS)
    return [filters.all_of([tenant, _any_of(batch)]) for batch in batches]


def _constraints(caller: Caller, access: Access, prefix: str) -> Iterable[_Constraint]:
    # A document may have only some of its collection's audiences, so a name can be under any of the keys.
    yield from product(AUDIENCE_KEYS[: len(access.audiences)], access.audiences & caller.audiences)
    if access.unlabelled_audiences:
        yield AUDIENCE_KEYS[1], _label("collection", prefix)


def _any_of(constraints: Sequence[_Constraint]) -> filters.Filter:
    # Every vector store has `equals`, so use it when it is enough.
    if len(constraints) <= filters.MAX_MEMBERS:
        return filters.any_of([filters.equals(key, value) for key, value in constraints])
    values_by_key = defaultdict(list)
    for key, value in constraints:
        values_by_key[key].append(value)
    return filters.any_of([filters.one_of(key, values) for key, values in values_by_key.items()])


def _label(kind: str, *parts: str) -> str:
    """Return a label with a hash of the parts. It is longer than any audience's name, so the two are never confused."""
    digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()
    return f"{kind}-{digest}"
