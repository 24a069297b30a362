"""The Python API. Each function imports what it needs, because the Lambda layer has no local mode."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from docweir.chunking import Chunk
    from docweir.model.chunk_settings import ChunkSettings
    from docweir.model.filters import Filter
    from docweir.ports import Ports
    from docweir.reindex.planning import ReindexPlan
    from docweir.reindex.status import ReindexStatus
    from docweir.search.answer import Answer
    from docweir.search.fetch import DocumentText
    from docweir.search.hit import Hit
    from docweir.search.listing import DocumentInfo
    from docweir.search.query import CandidateSource, Query

DEFAULT_STORE = Path(".docweir")


def chunk_file(
    path: str | Path, settings: ChunkSettings | None = None, *, on_note: Callable[[str], object] = warnings.warn
) -> list[Chunk]:
    """Return the chunks of a file in any supported format, with the metadata that they would have under no policy.

    `on_note` is called for whatever was left unread. Raises Hold, with a reason and a repair, for an unreadable file.
    """
    from docweir import chunking, markdown, readers
    from docweir.model.chunk_settings import ChunkSettings
    from docweir.model.policy import NO_POLICY
    from docweir.model.record import SIDECAR_SUFFIX, digest, document_id
    from docweir.parsers.laptop.media import complete
    from docweir.readers.sidecar import Sidecar, read_sidecar

    key = os.fspath(path).encode(errors="backslashreplace").decode()
    settings = settings or ChunkSettings()
    sidecar_path = Path(f"{path}{SIDECAR_SUFFIX}")
    path = Path(path)
    has_sidecar = os.path.isfile(sidecar_path)  # noqa: PTH113  Path.is_file raises for a name that is too long
    sidecar = read_sidecar(sidecar_path.read_bytes()) if has_sidecar else Sidecar()
    attributes = {name: value for name, value in sidecar.attributes.items() if name not in chunking.RESERVED_KEYS}
    extraction = complete(path, readers.read(path, path.name))
    for note in extraction.notes:
        on_note(note)
    for ignored in sidecar.attributes.keys() - attributes.keys():
        on_note(f'The sidecar\'s "{ignored}" is not used, because docweir sets that key.')
    with path.open("rb") as file:
        version = hashlib.file_digest(file, "sha256").hexdigest()[:32]
    versions = readers.READER_VERSION, chunking.CHUNKER_VERSION
    header = markdown.Header(
        metadata={
            "source_id": document_id(key),
            "source_key": key,
            "source_version": version,
            "revision": digest(key, version, attributes, sidecar.embedded, settings.model_dump(), versions),
            "updated_at": int(path.stat().st_mtime),
            **NO_POLICY.policy.collections[0].labels,
            "modality": extraction.modality,
            **attributes,
        },
        embedded=[name for name in sidecar.embedded if name in attributes],
        chunking=settings,
        title=extraction.title,
    )
    return chunking.chunk_blocks(extraction.blocks, header)


def chunk_markdown(text: str, settings: ChunkSettings | None = None) -> list[Chunk]:
    """Return the chunks of a Markdown text."""
    from docweir import chunking, markdown
    from docweir.model.chunk_settings import ChunkSettings

    return chunking.chunk_blocks(markdown.parse(text), markdown.Header(chunking=settings or ChunkSettings()))


def open_ports(store: Path, stack: str | None) -> Ports:
    """Return the ports of the named stack, or else of the local store."""
    if stack:
        from docweir.runtime.stack import stack_ports

        return stack_ports(stack)
    from docweir.runtime.store import open_store

    return open_store(store, create=False)


class Client:
    """Searches a local store or a deployed stack. Keep one: it holds the model and the vectors in memory."""

    def __init__(self, store: str | Path | None = None, *, stack: str | None = None) -> None:
        if store and stack:
            raise ValueError("Give a store or a stack, not both.")
        self._open: Callable[[], Ports] = partial(open_ports, Path(store or DEFAULT_STORE).absolute(), stack)
        self._opened = self._open()

    @classmethod
    def from_ports(cls, ports: Ports) -> Client:
        """Return a client for ports that are already open. docweir's own commands and functions use it."""
        client = cls.__new__(cls)
        client._open = ports.answering
        client._opened = ports
        return client

    @property
    def _ports(self) -> Ports:
        """The ports of the index that answers now. Search may have switched since the last call."""
        if self._opened.ledger.indexes().epoch != self._opened.indexes.epoch:
            self._opened = self._open()  # a deploy may have made that index after this client read the stack's outputs
        return self._opened

    def search(
        self,
        query: str = "",
        *,
        image: str | Path | bytes | None = None,
        tenant: str | None = None,
        audiences: Sequence[str] | None = None,
        where: Filter | None = None,
        limit: int = 5,
        expand: bool = False,
        rerank: bool = False,
        candidates: CandidateSource = "all",
    ) -> list[Hit]:
        """Return the passages that this caller may see, best first. Check `relevant` before you rely on one.

        `image` is a picture's path or bytes, in place of the query. The stack's embedding model must take images.
        `expand` returns whole sections. `rerank` has a reranking model order the best candidates again.
        `candidates="vectors"` uses no keyword search, like a knowledge base that has none.
        Raises ValueError for arguments past Bedrock's limits.
        """
        from docweir.search.search import search

        asked = _query(
            query,
            image,
            tenant=tenant,
            audiences=audiences,
            where=where,
            limit=limit,
            expand=expand,
            rerank=rerank,
            candidates=candidates,
        )
        return search(self._ports, asked)

    def answer(
        self,
        query: str,
        *,
        tenant: str | None = None,
        audiences: Sequence[str] | None = None,
        where: Filter | None = None,
        limit: int = 5,
        expand: bool = False,
        rerank: bool = False,
        candidates: CandidateSource = "all",
    ) -> Answer:
        """Return a model's answer from what `search` finds, with citations. If no hit is relevant, `text` is None.

        Raises Misconfigured if there is no model.
        """
        from docweir.search.answer import answer

        asked = _query(
            query,
            tenant=tenant,
            audiences=audiences,
            where=where,
            limit=limit,
            expand=expand,
            rerank=rerank,
            candidates=candidates,
        )
        return answer(self._ports, asked)

    def fetch(
        self,
        key: str,
        *,
        tenant: str | None = None,
        audiences: Sequence[str] | None = None,
        section: str | None = None,
        pages: int | tuple[int, int] | None = None,
        cursor: str | None = None,
        max_characters: int | None = None,
    ) -> DocumentText:
        """Return a piece of a document's indexed text. Pass its `next_cursor` as `cursor` to get the next piece.

        `section` is a heading, or a hit's `section`. `pages` is one page, or the first and the last.
        Raises UsageError, with the same message, for a key that does not exist and for one that the caller may not see.
        """
        from docweir.search.fetch import FetchRequest, fetch

        fields = _given(
            key=key,
            tenant=tenant,
            audiences=audiences,
            section=section,
            pages=(pages, pages) if isinstance(pages, int) else pages,
            cursor=cursor,
            max_characters=max_characters,
        )
        return fetch(self._ports, FetchRequest.model_validate(fields))

    def documents(
        self,
        prefix: str = "",
        *,
        tenant: str | None = None,
        audiences: Sequence[str] | None = None,
        after: str | None = None,
        limit: int | None = None,
    ) -> list[DocumentInfo]:
        """Return the documents that this caller may see, by key. For the next page, pass the last key as `after`."""
        from docweir.search.listing import ListRequest, list_documents

        fields = _given(prefix=prefix, tenant=tenant, audiences=audiences, after=after, limit=limit)
        return list_documents(self._ports, ListRequest.model_validate(fields))


class Reindex:
    """Moves a local store or a stack to a new index, while the old one goes on answering.

    On a stack each call returns at once, and `status` shows the progress. On a local store it returns when the work is
    done. Each raises UsageError if it does not fit the present state.
    """

    def __init__(self, store: str | Path | None = None, *, stack: str | None = None) -> None:
        if store and stack:
            raise ValueError("Give a store or a stack, not both.")
        self._store = Path(store or DEFAULT_STORE)
        self._stack = stack
        open_ports(self._store, stack)  # a wrong name fails now

    @property
    def _ports(self) -> Ports:
        """Ports that are opened for each call, because a deploy may come between two calls."""
        return open_ports(self._store, self._stack)

    def plan(self, model: str | None = None) -> ReindexPlan:
        """Return the size and the cost of what `start` would build. It changes nothing."""
        from docweir.reindex.planning import plan

        return plan(self._ports, model)

    def start(self, model: str | None = None) -> ReindexStatus:
        """Build a new index. Search switches when every document is confirmed there and the golden cases pass.

        `model` is the new embedding model of a local store. A stack's new index comes from its parameters.
        """
        from docweir.reindex.commands import start

        return self._run(lambda ports: start(ports, model))

    def status(self) -> ReindexStatus:
        """Return which index answers, and how far the other one has come."""
        from docweir.reindex.status import status

        return status(self._ports)

    def switch(self, *, skip_golden_cases: bool = False) -> ReindexStatus:
        """Let the other index answer: go back to the old one, or try the new one's golden cases again."""
        from docweir.reindex.commands import switch

        return self._run(lambda ports: switch(ports, skip_golden_cases=skip_golden_cases))

    def drop(self) -> ReindexStatus:
        """Empty the index that does not answer: the old one, or a new one that you give up."""
        from docweir.reindex.commands import drop

        return self._run(drop)

    def _run(self, command: Callable[[Ports], None]) -> ReindexStatus:
        if self._stack:
            command(self._ports)
        else:
            from docweir.runtime import loop

            with loop.exclusive(self._store) as store:
                command(store)
                loop.run(store, loop.Progress())
        return self.status()


def _query(text: str, image: str | Path | bytes | None = None, **arguments: object) -> Query:
    from docweir.search.query import build_query

    return build_query(text, image, **_given(**arguments))


def _given(**arguments: object) -> dict[str, object]:
    """Return the arguments that are not None, so that the request's own defaults apply to the rest."""
    return {name: value for name, value in arguments.items() if value is not None}
