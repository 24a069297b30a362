"""Finds the index target that owns a key."""

from posixpath import dirname

from docweir.indexing.direct_target import DirectTarget
from docweir.indexing.markdown_target import MarkdownTarget
from docweir.indexing.native_target import NativeTarget
from docweir.indexing.target import IndexTarget
from docweir.model.indexes import IndexRoute
from docweir.model.native import NATIVE_PREFIX, prefix_of
from docweir.model.record import PUBLISHED_PREFIX, Change, Revision, key_in_index
from docweir.ports import Ports

ROOTS = (PUBLISHED_PREFIX, NATIVE_PREFIX)  # every target, deployed or not, has its keys under one of these
_MAIN_TARGETS: dict[IndexRoute, type[MarkdownTarget]] = {"chunker": MarkdownTarget, "direct": DirectTarget}


class Targets:
    """Gives one step its `IndexTarget` for each data source. Each is made once, since it may keep counts."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        kind = _MAIN_TARGETS[ports.knowledge_base.route]
        self.main: MarkdownTarget = kind(ports, PUBLISHED_PREFIX, ports.knowledge_base)  # it takes our own chunks
        self._deployed: dict[str, IndexTarget] = {PUBLISHED_PREFIX: self.main}
        for prefix in map(prefix_of, ports.native or ()):
            self._deployed[prefix] = self._native(prefix)

    def _native(self, prefix: str) -> IndexTarget:
        return NativeTarget(self._ports, prefix, self._ports.source(prefix))

    def deployed(self) -> list[IndexTarget]:
        return list(self._deployed.values())

    def for_key(self, key: str) -> IndexTarget:
        """Return the target that owns a key or a prefix, even if its data source has left the stack."""
        prefix = f"{dirname(key)}/"
        return self._deployed.get(prefix) or self._native(prefix)

    def for_revision(self, document_id: str, revision: Revision | None) -> IndexTarget:
        return self.for_key(key_in_index(document_id, revision))

    def awaiting_a_job(self, change: Change) -> list[str]:
        """Return the prefixes whose job the change waits for. If they have all left the stack, any job will do."""
        return [prefix for prefix in change.unsynced if prefix in self._deployed] or [PUBLISHED_PREFIX]

    def replace(self, document_id: str, keys: list[str], revision: Revision | None, now: float) -> int | None:
        """Withdraw the document's copies under `keys`, and publish this revision. With None, only withdraw.

        Return the number of bytes written, or None if the revision's stored content is gone.
        """
        new_key = key_in_index(document_id, revision) if revision else None
        for key in keys:
            if key != new_key:
                self.for_key(key).withdraw(document_id, key)
        if not revision:
            return 0
        return self.for_revision(document_id, revision).publish(document_id, revision, now)
