"""The local side of `docweir check`: the lifecycle check's files, and a temporary index for trying a policy."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from docweir.errors import Retry
from docweir.local.inbox import FolderInbox
from docweir.model.policy import DRILL_PREFIX, Policy, PolicyVersion
from docweir.model.record import document_id
from docweir.model.record.events.processing import FileRead
from docweir.pipeline.intake import intake, mirror
from docweir.ports import Ports
from docweir.runtime import loop
from docweir.runtime.store import Store, open_store
from docweir.storage.readings import stored_keys
from docweir.storage.records import commit, update_work


@dataclass(frozen=True)
class StoreUploader:
    """Uploads and deletes the lifecycle check's files. They are in the store's scratch folder, never in a user's."""

    store: Store

    def put(self, key: str, text: str) -> None:
        path = self.store.inbox.scratch / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def delete(self, key: str) -> None:
        self.store.inbox.erase(key)

    def forget(self, document_id: str) -> None:
        """Delete the file's ledger record, so that the check leaves no trace."""
        self.store.database.run("DELETE FROM ledger WHERE id = ?", document_id)

    def pause(self) -> None:
        """Do the work that a stack would do by itself while the check waits."""
        mirror(self.store, DRILL_PREFIX)
        loop.run(self.store, loop.Progress())


@contextmanager
def scratch_index(ports: Ports, policy: Policy, keys: Iterable[str], progress: loop.Progress) -> Iterator[Store]:
    """Yield a temporary store that has these documents under this policy. Nothing is written through `ports`."""
    model = ports.slots.describe(ports.indexes.answering).model if isinstance(ports, Store) else None
    with tempfile.TemporaryDirectory() as folder:
        scratch = replace(open_store(Path(folder), model=model), inbox=cast(FolderInbox, ports.inbox), model=None)
        try:
            scratch.ledger.save_policy(PolicyVersion(version=1, policy=policy))
            for key in keys:
                _copy(ports, scratch, key)
            problems = loop.run(scratch, progress)
            if problems:
                raise Retry(" ".join(problems))
            yield scratch
        finally:
            scratch.database.close()


def _copy(ports: Ports, scratch: Store, key: str) -> None:
    """Copy a record and its stored blocks, so that reviews and rollbacks still apply and no parser runs again."""
    original = ports.ledger.get(document_id(key))
    if not original:
        intake(scratch, key)
        return
    for name in stored_keys(ports, f"{original.id}/"):
        body = ports.objects.get(name)
        if body is not None:
            scratch.objects.put(name, body)
    # A record that names no data source is published again by `recover_stalled`.
    unpublished = original.index.model_copy(update={"data_source": None})
    commit(scratch, original.model_copy(update={"writes": 0, "index": unpublished}), [])
    copy = intake(scratch, key)
    if copy and original.content and (copy.source, copy.sidecar) == (original.source, original.sidecar):
        update_work(scratch, copy.work, FileRead(original.content))
