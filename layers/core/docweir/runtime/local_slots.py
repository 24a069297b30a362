"""The two indexes of a local store. The first is in the store's own file, and the second in a file beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from docweir.errors import Misconfigured, UsageError
from docweir.local.database import Database
from docweir.local.knowledge_base import LocalKnowledgeBase
from docweir.local.objects import SqliteObjects
from docweir.model.indexes import Indexes, IndexInfo, Slot
from docweir.ports import AnyPorts, Objects
from docweir.storage.slot_objects import SlotObjects

if TYPE_CHECKING:
    from docweir.local.embedder import Embedder, OnnxEmbedder
    from docweir.local.index import Chunk, Index

SECOND_DATABASE = "second-index.sqlite"


class LocalSlots:
    """Implements `IndexSlots`. Each index's file names its embedding model. An `embedder` replaces both models."""

    def __init__(self, database: Database, embedder: Embedder | None = None) -> None:
        self._first = database
        self._embedder = embedder
        self._opened: dict[Slot, tuple[object, LocalKnowledgeBase]] = {}  # each with the settings of its model

    def connect(self, ports: AnyPorts, slot: Slot) -> AnyPorts:
        return replace(
            ports,
            objects=self.objects(slot),
            knowledge_base=self.knowledge_base(slot),
            snapshot=partial(self._snapshot, slot),
        )

    def describe(self, slot: Slot) -> IndexInfo:
        return IndexInfo(slot=slot, model=_remembered_model(self._database(slot)))

    def propose(self, slot: Slot, model: str | None) -> IndexInfo:
        if not model:
            raise UsageError("Name the new embedding model, as in `docweir reindex start --model NAME`.")
        return IndexInfo(slot=slot, model=_full_name(model))

    def prepare(self, slot: Slot, model: str | None) -> None:
        name = self.propose(slot, model).model
        if not self._embedder:
            from docweir.local.embedder import OnnxEmbedder

            OnnxEmbedder(name).load()  # a mistyped name must not be remembered
        database = self._database(slot)
        with database.transaction():
            database.set("model", name)
            database.set("model_prefixes", True)

    def require_files(self, indexes: Indexes) -> None:
        """Raise Misconfigured if an index in use has lost its file, which would otherwise be made anew and empty."""
        if "second" in indexes.in_use and not self._second_path.exists():
            raise Misconfigured(
                f"{self._second_path} is missing, and it holds one of this store's indexes. "
                "Put it back, or run `docweir ingest` with another --store."
            )

    def choose_model(self, slot: Slot, model: str) -> None:
        """Make this the model of the index that answers. Raises UsageError if that has vectors of another one."""
        remembered = self.describe(slot).model
        if _full_name(model) == remembered:
            return
        if self._database(slot).value("SELECT id FROM vectors LIMIT 1"):
            raise UsageError(
                f"This store's vectors come from {remembered}. Run `docweir reindex start --model {model}`."
            )
        self.prepare(slot, model)

    def objects(self, slot: Slot) -> Objects:
        common = SqliteObjects(self._first)
        return common if slot == "first" else SlotObjects(common, SqliteObjects(self._second))

    def knowledge_base(self, slot: Slot) -> LocalKnowledgeBase:
        """Return the slot's index. It keeps its model loaded for as long as the slot has that model."""
        database = self._database(slot)
        settings = database.setting("model"), database.setting("model_prefixes")
        if slot not in self._opened or self._opened[slot][0] != settings:
            opened = LocalKnowledgeBase(database, self.objects(slot), partial(self._open_index, database), _chunk)
            if slot == "second":
                opened.data_source = "local-second"
            self._opened[slot] = settings, opened
        return self._opened[slot][1]

    def scrub(self) -> None:
        """Erase deleted text from the files of both indexes."""
        self._first.scrub()
        if self._second_path.exists():
            self._second.scrub()

    @property
    def _second_path(self) -> Path:
        return self._first.path.with_name(SECOND_DATABASE)

    @cached_property
    def _second(self) -> Database:
        return Database(self._second_path)

    def _database(self, slot: Slot) -> Database:
        return self._first if slot == "first" else self._second

    @contextmanager
    def _snapshot(self, slot: Slot) -> Iterator[None]:
        index = self._database(slot)
        with self._first.transaction(write=False), index.transaction(write=False):
            if index is not self._first:
                # SQLite takes each file's snapshot at its first read, and the two must show the same moment.
                index.setting("index_version")
                self._first.setting("indexes")
            yield

    def _open_index(self, database: Database) -> Index:
        from docweir.local.index import Index

        if self._embedder:
            return Index(database, self._embedder)
        embedder = _remembered_embedder(database)
        return Index(database, embedder, embedder.embed_query)


def _full_name(model: str) -> str:
    return str(Path(model).resolve()) if Path(model).is_dir() else model


def _remembered_model(database: Database) -> str:
    from docweir.local.embedder import DEFAULT_MODEL

    return str(database.setting("model") or DEFAULT_MODEL)


def _remembered_embedder(database: Database) -> OnnxEmbedder:
    from docweir.local.embedder import OnnxEmbedder

    # Release 0.2.0 gave no model its prefixes, and new vectors must match the stored ones.
    return OnnxEmbedder(_remembered_model(database), use_prefixes=bool(database.setting("model_prefixes")))


def _chunk(published: str) -> Sequence[Chunk]:
    from docweir.chunking import chunk_published  # a search does without it

    return chunk_published(published)
