"""Chooses the documents that a scheduled reconcile checks in the index, because each retrieval costs money.

It checks what has changed since its last pass, and samples the rest within a daily budget.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from docweir.model.filters import MAX_MEMBERS

TURN_DOCUMENTS = 10_000  # a pass is followed by one skipped turn for each so many documents
DAY_SECONDS = 24 * 3600
MAX_CHECKS = 500  # documents in one pass, for the changed ones and for the sample
# A wrong document in the sample suggests that there are more, so the next sample grows by so many for each.
CHECKS_AFTER_A_FAULT = 20


@dataclass(frozen=True)
class Checks:
    """Which documents one pass of reconcile checks by retrieval."""

    changed_after: float  # the documents whose record has changed since this time
    sample_size: int  # and so many of the others

    def choose(self, changed_at: Mapping[str, float], cursor: str) -> tuple[list[str], list[str]]:
        """Return the ids of the changed documents, and the ids of a sample of the others.

        `changed_at` has the time of each document's last change, by id. The sample starts after the id `cursor`.
        """
        changed = [document_id for document_id, time in changed_at.items() if time > self.changed_after]
        # After a backfill they are too many. Confirmation has proved them all, and the sample comes to the rest.
        changed = sorted(changed, key=changed_at.__getitem__, reverse=True)[:MAX_CHECKS]
        others = sorted(changed_at.keys() - set(changed), key=lambda document_id: (document_id <= cursor, document_id))
        return changed, others[: self.sample_size]


def spend_budget(saved: float, seconds: float, documents_a_day: int) -> tuple[int, float]:
    """Return how many documents to sample now, and how much of the budget is left for later.

    `saved` is what the last call left, in documents, and `seconds` is the time since then. A sample has whole groups of
    five, because five documents share each retrieval.
    """
    available = min(saved + documents_a_day * max(seconds, 0) / DAY_SECONDS, MAX_CHECKS)
    size = int(available // MAX_MEMBERS) * MAX_MEMBERS
    return size, available - size
