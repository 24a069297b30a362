"""Changes the ledger's item that says which index answers, while others may do the same."""

from collections.abc import Callable

from docweir.errors import Retry
from docweir.model.indexes import Indexes
from docweir.ports import Ledger
from docweir.storage.records import ATTEMPTS


def update_indexes(ledger: Ledger, decide: Callable[[Indexes], Indexes | None]) -> Indexes | None:
    """Save the state that `decide` makes of the newest one, and return it. None means that nothing was changed."""
    for _ in range(ATTEMPTS):
        stored = ledger.indexes()
        decided = decide(stored)
        if decided is None:
            return None
        numbered = decided.model_copy(update={"writes": stored.writes + 1})
        if ledger.save_indexes(numbered):
            return numbered
    raise Retry("The ledger's state of the indexes keeps changing.")
