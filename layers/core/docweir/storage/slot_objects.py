"""Gives the second index its own `published/` and `native/`. All other objects are the same for both indexes."""

from collections.abc import Iterator
from dataclasses import dataclass

from docweir.model.indexes import INDEX_PREFIXES
from docweir.ports import Objects


@dataclass(frozen=True)
class SlotObjects:
    """Implements `Objects`. The index's own objects are in `own`, with `root` in front of their keys."""

    common: Objects
    own: Objects
    root: str = ""

    def get(self, key: str) -> bytes | None:
        objects, root = self._place(key)
        return objects.get(root + key)

    def put(self, key: str, body: bytes) -> None:
        objects, root = self._place(key)
        objects.put(root + key, body)

    def delete(self, key: str) -> None:
        objects, root = self._place(key)
        objects.delete(root + key)

    def keys(self, prefix: str) -> Iterator[str]:
        objects, root = self._place(prefix)
        return (key.removeprefix(root) for key in objects.keys(root + prefix))

    def _place(self, key: str) -> tuple[Objects, str]:
        return (self.own, self.root) if key.startswith(INDEX_PREFIXES) else (self.common, "")
