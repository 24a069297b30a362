"""The knowledge base of a local store. A job has ended by the time that `start_job` returns."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from docweir.errors import Hold
from docweir.local.database import Database
from docweir.model.filters import Filter
from docweir.model.indexes import IndexRoute
from docweir.ports import Job, Objects, Passage, Status

if TYPE_CHECKING:
    from docweir.local.index import Chunk, Index

    Chunker = Callable[[str], Sequence[Chunk]]  # turns a published object into chunks, or raises Hold

COMMIT_CHUNKS = 512  # about as much embedding as a killed run has to do again


class LocalKnowledgeBase:
    data_source = "local"
    route: IndexRoute = "chunker"
    direct = None

    def __init__(self, database: Database, objects: Objects, open_index: Callable[[], Index], chunker: Chunker) -> None:
        self._database = database
        self._objects = objects
        self._chunker = chunker
        self._open_index = open_index
        self.on_indexed: Callable[[float], None] = lambda documents: None

    @cached_property
    def index(self) -> Index:
        """The index, opened on first use. It needs numpy, which is slow to import, and many commands do without it."""
        return self._open_index()

    def is_busy(self) -> bool:
        return False

    def start_job(self) -> str:
        """Index the published objects that have changed since the last job."""
        batch: dict[str, Sequence[Chunk]] = {}
        serials: list[int] = []
        for serial, key in self._database.run("SELECT serial, key FROM unread ORDER BY serial"):
            document_id = PurePosixPath(key).stem
            body = self._objects.get(key)
            serials.append(serial)
            try:
                batch[document_id] = [] if body is None else self._chunker(body.decode())
            except Exception as error:  # noqa: BLE001  whatever is wrong with this file, the others must go on
                reason = error.reason if isinstance(error, Hold) else f"The chunker failed with {type(error).__name__}."
                self._report(document_id, "FAILED", reason)
            if sum(map(len, batch.values())) >= COMMIT_CHUNKS:
                self._commit(batch, serials)
                batch, serials = {}, []
        self._commit(batch, serials)
        return uuid.uuid4().hex

    def _commit(self, batch: dict[str, Sequence[Chunk]], serials: list[int]) -> None:
        if batch:
            self.index.replace_many(batch, lambda share: self.on_indexed(share * len(batch)))
        with self._database.transaction() as connection:
            for document_id, chunks in batch.items():
                self._report(document_id, "INDEXED" if chunks else "NOT_FOUND")
            connection.executemany("DELETE FROM unread WHERE serial = ?", zip(serials))

    def _report(self, document_id: str, status: str, reason: str | None = None) -> None:
        self._database.run("REPLACE INTO statuses VALUES (?, ?, ?, ?)", document_id, status, time.time(), reason)

    def job(self, job_id: str) -> Job:
        """Return the job's failures. As in Bedrock, a file that failed fails in every job until it changes."""
        failures = self._database.run("SELECT id, reason FROM statuses WHERE status = 'FAILED'")
        return Job(ended=True, failures=dict(failures))

    def statuses(self, document_ids: Sequence[str]) -> dict[str, Status]:
        statuses = dict.fromkeys(document_ids, Status("NOT_FOUND"))
        for document_id in document_ids:
            for row in self._database.run("SELECT status, updated_at, reason FROM statuses WHERE id = ?", document_id):
                statuses[document_id] = Status(*row)
        return statuses

    def filter_fault(self) -> None:
        """Return None, because the local index always filters before it searches."""

    def retrieve(self, query: str, where: Filter, limit: int) -> list[Passage]:
        return self.index.search(query, where, limit)

    def retrieve_by_image(self, image: bytes, image_format: str, where: Filter, limit: int) -> list[Passage]:
        return []  # a local model takes only text

    def retrieve_by_keywords(self, keywords: Sequence[str], where: Filter, limit: int) -> list[Passage]:
        return self.index.search_keywords(keywords, where, limit)
