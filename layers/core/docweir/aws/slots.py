"""Keeps a stack's running jobs inside a service's quota.

Each running job holds a slot, as a lease that expires. One item of the ledger's table stores a service's leases.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from docweir.aws.ledger import DynamoLedger
from docweir.errors import Retry

LEASE_SECONDS = 1200  # longer than a function can run. A job whose document is deleted keeps its slot this long
ATTEMPTS = 10

Leases = dict[str, float]  # when each holder's lease expires


@dataclass(frozen=True)
class Slots:
    ledger: DynamoLedger
    name: str
    count: int

    def take(self, holder: str, *, again: bool = True) -> None:
        """Take a slot for the job `holder`. Raises Retry if none is free, or if it has one and `again` is false."""

        def add_lease(leases: Leases) -> None:
            is_allowed = again if holder in leases else len(leases) < self.count
            if not is_allowed:
                raise Retry(f"None of the {self.count} slots for {self.name} is free.")
            leases[holder] = time.time() + LEASE_SECONDS

        self._update(add_lease)

    def keep(self, holder: str) -> None:
        """Extend the lease of a job that is running, even if all slots are taken."""

        def extend_lease(leases: Leases) -> None:
            is_half_used = leases.get(holder, 0) < time.time() + LEASE_SECONDS / 2
            if is_half_used:
                leases[holder] = time.time() + LEASE_SECONDS

        self._update(extend_lease)

    def free(self, holder: str) -> None:
        self._update(lambda leases: leases.pop(holder, None))

    def _update(self, change: Callable[[Leases], object]) -> None:
        """Apply the change with a conditional write, and try again if another function wrote first."""
        item = f"slots#{self.name}"
        for _ in range(ATTEMPTS):
            before = self.ledger.holder(item)
            stored = json.loads(before or "{}")
            leases = {holder: expiry for holder, expiry in stored.items() if expiry > time.time()}
            change(leases)
            after = json.dumps(leases)
            if after == before or self.ledger.hand_over(item, before, after):
                return
        raise Retry(f"The slots for {self.name} keep changing.")
