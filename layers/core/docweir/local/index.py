"""Chunks in SQLite. It supplies candidates by vector and by keyword, under Bedrock's filters and limits."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from pydantic_core import from_json

from docweir.local import attributes, keywords
from docweir.local.database import Database
from docweir.local.embedder import Embedder, Vectors
from docweir.local.keywords import Ids
from docweir.model import filters
from docweir.model.blocks import Metadata
from docweir.model.filters import MAX_QUERY_CHARACTERS, MAX_RESULTS, Filter
from docweir.ports import Passage

FEW_CHUNKS = 2000  # up to this many, it is quicker to read only the matching vectors than to load all
REMEMBERED_QUERIES = 16  # a search repeats its own query, and many searches ask the same control questions
EMBED_BATCH = 128  # texts between two reports of progress


class Chunk(Protocol):
    text: str
    metadata: Metadata


class Index:
    """Safe across threads and processes. A search sees a document's old chunks or its new ones, never a mix."""

    def __init__(
        self, path: Path | Database, embedder: Embedder, embed_query: Callable[[str], Vectors] | None = None
    ) -> None:
        """`embed_query` is for a model that embeds a question in another way than a passage."""
        self._database = path if isinstance(path, Database) else Database(path)
        self._embedder = embedder
        self._embed_query = embed_query or (lambda query: embedder.embed([query])[0])
        self._query_vector = lru_cache(maxsize=REMEMBERED_QUERIES)(self._unit_query_vector)
        self._view: _View | None = None

    def replace(self, document: str, chunks: Sequence[Chunk]) -> None:
        self.replace_many({document: chunks})

    def remove(self, document: str) -> None:
        self.replace_many({document: []})

    def replace_many(
        self, documents: Mapping[str, Sequence[Chunk]], progress: Callable[[float], None] = lambda share: None
    ) -> None:
        """Replace each document's chunks. `progress` is called with each share of the work as it is done."""
        vectors = self._vectors(documents, progress)
        with self._database.transaction() as connection:
            for document, chunks in documents.items():
                if _delete(connection, document):
                    self._database.set("unscrubbed", True)
                _insert(connection, document, chunks, vectors)
            self._database.set("index_version", (self._database.setting("index_version") or 0) + 1)

    def _vectors(self, documents: Mapping[str, Sequence[Chunk]], progress: Callable[[float], None]) -> dict[str, bytes]:
        """Return a vector for each text. A text that its document already had is not embedded again."""
        vectors: dict[str, bytes] = {}
        texts: list[str] = []
        for document, chunks in documents.items():
            sql = "SELECT text, vector FROM chunks JOIN vectors USING (id) WHERE document = ?"
            vectors.update(self._database.run(sql, document))
            texts += [chunk.text for chunk in chunks]
        new = [text for text in dict.fromkeys(texts) if text not in vectors]
        for batch in filters.batches(new, EMBED_BATCH):
            for text, vector in zip(batch, _unit_length(self._embedder.embed(batch)), strict=True):
                vectors[text] = vector.tobytes()
            progress(len(batch) / len(new))
        progress(0 if new else 1)
        return vectors

    def search(self, query: str, where: Filter | None = None, limit: int = 5) -> list[Passage]:
        """Return the nearest chunks that match `where`, however far they are. The score is the cosine similarity."""
        if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
            raise ValueError(f"A query has 1 to {MAX_QUERY_CHARACTERS} characters.")
        _check(where, limit)
        with self._database.transaction(write=False) as connection:
            view = self._current_view(connection)
            allowed = view.matcher.mask(where)
            if not allowed.any():
                return []
            nearest = view.nearest(allowed, self._query_vector(query), limit)
            return _passages(connection, dict(nearest))

    def search_keywords(self, words: Sequence[str], where: Filter | None = None, limit: int = 5) -> list[Passage]:
        """Return the best chunks that match `where` and have at least one of the words."""
        _check(where, limit)
        with self._database.transaction(write=False) as connection:
            view = self._current_view(connection)
            best = view.finder.best(words, view.matcher.mask(where), limit)
            return _passages(connection, dict.fromkeys(best.tolist()))

    def _current_view(self, connection: sqlite3.Connection) -> "_View":
        version = self._database.setting("index_version")
        if not self._view or self._view.version != version:
            self._view = _View(connection, version)
        return self._view

    def _unit_query_vector(self, query: str) -> Vectors:
        vector: Vectors = _unit_length(self._embed_query(query)[np.newaxis])[0]
        return vector


class _View:
    """Vectors and filter results that are kept in memory until the index changes."""

    def __init__(self, connection: sqlite3.Connection, version: int | None) -> None:
        self.version = version
        self.matcher = attributes.Matcher(connection)
        self.finder = keywords.Finder(connection)
        self._connection = connection
        self._similarity_to_all = lru_cache(maxsize=REMEMBERED_QUERIES)(self._compare_with_all)

    def nearest(self, allowed: attributes.Mask, query: Vectors, limit: int) -> list[tuple[int, float]]:
        """Return the ids of the nearest allowed chunks with their similarities, best first."""
        ids = np.flatnonzero(allowed)
        if len(ids) <= FEW_CHUNKS:
            similarity = np.vecdot(self._load(ids), query)
        else:
            similarity = self._similarity_to_all(query.tobytes())[allowed[self._all_ids]]
        top = np.sort(np.argpartition(-similarity, min(limit, len(ids)) - 1)[:limit])
        top = top[np.argsort(-similarity[top], kind="stable")]
        return list(zip(ids[top].tolist(), similarity[top].tolist(), strict=True))

    @cached_property
    def _all_ids(self) -> Ids:
        return np.flatnonzero(self.matcher.mask(None))

    @cached_property
    def _all_vectors(self) -> Vectors:
        return self._load(self._all_ids)

    def _compare_with_all(self, query: bytes) -> Vectors:
        return np.asarray(np.vecdot(self._all_vectors, np.frombuffer(query, dtype=np.float32)))

    def _load(self, ids: Ids) -> Vectors:
        sql = "SELECT vector FROM vectors WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        joined = bytearray()
        for (vector,) in self._connection.execute(sql, (json.dumps(ids.tolist()),)):
            joined += vector
        return np.frombuffer(joined, dtype=np.float32).reshape(len(ids), -1)


def _check(where: Filter | None, limit: int) -> None:
    if not 1 <= limit <= MAX_RESULTS:
        raise ValueError(f"A search returns 1 to {MAX_RESULTS} results.")
    if where is not None:
        filters.check(where)


def _unit_length(vectors: Vectors) -> Vectors:
    vectors = np.asarray(vectors, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return np.asarray(vectors / lengths, dtype=np.float32)


def _passages(connection: sqlite3.Connection, scores: Mapping[int, float | None]) -> list[Passage]:
    """Return the chunks with these ids and scores, in the same order."""
    sql = "SELECT id, text, metadata FROM chunks WHERE id IN (SELECT value FROM json_each(?))"
    passages = {}
    for chunk_id, text, metadata in connection.execute(sql, (json.dumps(list(scores)),)):
        passages[chunk_id] = Passage(text, scores[chunk_id], from_json(metadata))
    return [passages[chunk_id] for chunk_id in scores]


def _delete(connection: sqlite3.Connection, document: str) -> bool:
    """Delete a document's chunks, and return whether it had any."""
    span = connection.execute("SELECT min(id), max(id) FROM chunks WHERE document = ?", (document,)).fetchone()
    if span[0] is None:
        return False
    for table, column in (("chunks", "id"), ("vectors", "id"), ("words", "rowid"), ("attributes", "first")):
        connection.execute(f"DELETE FROM {table} WHERE {column} BETWEEN ? AND ?", span)
    return True


def _insert(connection: sqlite3.Connection, document: str, chunks: Sequence[Chunk], vectors: dict[str, bytes]) -> None:
    """Insert a document's chunks under consecutive ids, which `attributes` and `_delete` rely on."""
    first = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM chunks").fetchone()[0]
    for number, chunk in enumerate(chunks, first):
        metadata = json.dumps(chunk.metadata)
        words = keywords.indexable(chunk.text, chunk.metadata)
        connection.execute("INSERT INTO chunks VALUES (?, ?, ?, ?)", (number, document, chunk.text, metadata))
        connection.execute("INSERT INTO vectors VALUES (?, ?)", (number, vectors[chunk.text]))
        connection.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (number, words))
    rows = attributes.rows([chunk.metadata for chunk in chunks], first)
    connection.executemany("INSERT INTO attributes VALUES (?, ?, ?, ?, ?)", rows)
