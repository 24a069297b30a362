"""Which of the two indexes answers searches, and what the other one is for.

A stack or a local store has two slots for an index. One answers. The other is empty, or it is the standby: a new index
that is being built, or the old one that is kept after a switch. Every change of a document reaches the standby too.
"""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from docweir.model.native import NATIVE_PREFIX
from docweir.model.record import PUBLISHED_PREFIX

Slot = Literal["first", "second"]
IndexRoute = Literal["chunker", "direct"]  # how our chunks reach a knowledge base
StandbyPhase = Literal["building", "kept", "dropping"]

# Each slot has its own objects under these prefixes. In the work bucket, the second slot's are under `second/`.
INDEX_PREFIXES = (PUBLISHED_PREFIX, NATIVE_PREFIX)
SECOND_ROOT = "second/"


def other(slot: Slot) -> Slot:
    return "second" if slot == "first" else "first"


class SwitchRequest(BaseModel):
    """Asks that search moves to the standby, as soon as that holds every document."""

    model_config = ConfigDict(frozen=True)

    at: float
    skips_golden_cases: bool = False


class Standby(BaseModel):
    """The index that is kept up to date, and does not answer."""

    model_config = ConfigDict(frozen=True)

    phase: StandbyPhase
    data_source: str  # shows whether the slot still has the same index
    documents: int = 0  # how many there were to copy or to remove when the phase began
    switch: SwitchRequest | None = None


class Indexes(BaseModel):
    """Says which index answers searches, and what the other one is for.

    It is one item of the ledger. Without that item, the first slot answers and there is no standby.
    """

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    writes: int = 0  # counts the saves, for conditional writes
    epoch: int = 0  # rises whenever an index gets another role. Work for an earlier epoch is then void
    answering: Slot = "first"
    standby: Standby | None = None
    feeder: str | None = None  # the execution that may write to the standby
    # A record names the data source where it was last published. The answering index has copies from these too.
    copied_from: dict[str, list[str]] = {}  # by the id of a data source of the answering index

    @property
    def in_use(self) -> list[Slot]:
        return [self.answering, self.standby_slot] if self.standby else [self.answering]

    @property
    def standby_slot(self) -> Slot:
        return other(self.answering)

    def with_standby(self, standby: Standby | None) -> Self:
        """Return a copy with this standby, or with None no standby. Its `epoch` rises, which cancels earlier work."""
        return self.model_copy(update={"epoch": self.epoch + 1, "standby": standby})

    def with_switch(self, request: SwitchRequest) -> Self:
        """Return the state in which the standby is asked to take over."""
        assert self.standby, "only a standby can take over"
        return self.model_copy(update={"standby": self.standby.model_copy(update={"switch": request})})

    def switched(self, old_sources: list[str], new_sources: list[str]) -> Self:
        """Return the state in which the standby answers. Each list has an index's data sources, the main one first."""
        earlier = set(old_sources)
        for data_source in old_sources:
            earlier.update(self.copied_from.get(data_source, ()))
        copied_from = dict.fromkeys(new_sources, sorted(earlier))
        kept = self.with_standby(Standby(phase="kept", data_source=old_sources[0]))
        return kept.model_copy(update={"answering": self.standby_slot, "copied_from": copied_from})


class IndexInfo(BaseModel):
    """Describes the index in one slot, for a user."""

    model_config = ConfigDict(frozen=True)

    slot: Slot
    model: str
    # A local index has none of these.
    vector_store: str | None = None
    route: str | None = None
    knowledge_base_id: str | None = None

    def __str__(self) -> str:
        if not self.knowledge_base_id:
            return self.model
        return f"{self.model} on {self.vector_store}, {self.route} route (knowledge base {self.knowledge_base_id})"
