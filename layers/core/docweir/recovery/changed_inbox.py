"""Keeps a mistyped `ExistingInbox` from deleting a stack's documents.

All files of the earlier inbox then look deleted. A deletion also removes corrections and paid readings.
"""

from typing import Literal

from pydantic import BaseModel

from docweir.errors import UsageError
from docweir.model.mass_deletion import is_mass_deletion
from docweir.model.policy import DRILL_PREFIX
from docweir.ports import Ports

INBOX_KEY = "state/reconciled-inbox"


class _KnownInbox(BaseModel):
    """The bucket and the prefix that the ledger's documents came from."""

    format: Literal[1] = 1
    address: str


def accept_inbox(ports: Ports, *, missing: int, recorded: int, allow_mass_deletion: bool) -> None:
    """Record which inbox the stack has. Raise UsageError if it has changed, and lacks all or most of the documents.

    `recorded` counts the ledger's documents, and `missing` those of them that the inbox lacks.
    """
    address = _address(ports)
    if not address:
        return  # a local store checks each of its folders instead
    stored = ports.objects.get(INBOX_KEY)
    earlier = _KnownInbox.model_validate_json(stored).address if stored else None
    if earlier == address:
        return
    if earlier and is_mass_deletion(missing, recorded) and not allow_mass_deletion:
        raise UsageError(
            f"The inbox has changed from {earlier} to {address}, which lacks {missing:,} of the {recorded:,} "
            "documents, so none was deleted. Correct ExistingInbox, or run `docweir check --reconcile --yes`."
        )
    ports.objects.put(INBOX_KEY, _KnownInbox(address=address).model_dump_json().encode())


def _address(ports: Ports) -> str | None:
    # The drill's folder lies directly under the inbox's prefix.
    drill_folder = ports.inbox.address(DRILL_PREFIX)
    return drill_folder.removesuffix(DRILL_PREFIX) if drill_folder else None
