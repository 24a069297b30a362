"""The direct route on Bedrock: a custom data source that is sent each chunk as a document of its own."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any, ClassVar, Self

from docweir.aws.client import client
from docweir.aws.knowledge_base import BedrockKnowledgeBase, status_in
from docweir.errors import UsageError
from docweir.model import filters
from docweir.model.blocks import Metadata, Value
from docweir.model.filters import Filter
from docweir.model.indexes import IndexRoute
from docweir.model.native import NativeSource
from docweir.ports import Passage, Status

# AWS's guide and a measurement disagree about the other operators on a managed knowledge base.
MANAGED_OPERATORS = ("equals", "in", "greaterThan", "greaterThanOrEquals", "lessThan", "lessThanOrEquals")
REVISION_NUMBER = "docweir_revision_number"


class DirectKnowledgeBase(BedrockKnowledgeBase):
    """A custom data source of a knowledge base that has a vector store of its own."""

    @property
    def route(self) -> IndexRoute:
        return "direct"

    @property
    def direct(self) -> Self:
        return self

    def native(self) -> dict[NativeSource, BedrockKnowledgeBase]:
        return BedrockKnowledgeBase(**asdict(self)).native()  # those are S3 data sources, with jobs

    def is_busy(self) -> bool:
        return False  # a custom data source has no jobs

    def ingest(self, chunks: Mapping[str, Passage]) -> dict[str, Status]:
        documents = [_document(name, chunk, self._to_send(chunk.metadata)) for name, chunk in chunks.items()]
        return _statuses(self._call("ingest_knowledge_base_documents", documents=documents))

    def delete_chunks(self, names: Sequence[str]) -> None:
        self._call("delete_knowledge_base_documents", documentIdentifiers=_identifiers(names))

    def chunk_statuses(self, names: Sequence[str]) -> dict[str, Status]:
        reply = self._call("get_knowledge_base_documents", documentIdentifiers=_identifiers(names))
        return dict.fromkeys(names, Status("NOT_FOUND")) | _statuses(reply)

    def other_revisions(self, revision_id: str) -> list[Filter]:
        return [filters.differs("revision", revision_id)]

    def reserves(self, key: str) -> bool:
        return False

    def _to_send(self, metadata: Metadata) -> Metadata:
        return {key: value for key, value in metadata.items() if value not in ("", [])}


class ManagedKnowledgeBase(DirectKnowledgeBase):
    """The custom connector of a managed knowledge base, which has its own kind of search."""

    data_source_key: ClassVar[str] = "_data_source_id"

    def other_revisions(self, revision_id: str) -> list[Filter]:
        # Without `notEquals`, another revision is one whose number is lower or higher.
        comparison = {"key": REVISION_NUMBER, "value": _number_of(revision_id)}
        return [{"lessThan": comparison}, {"greaterThan": comparison}]

    def reserves(self, key: str) -> bool:
        return key.startswith("_") or key == REVISION_NUMBER

    def filter_fault(self) -> None:
        """Return None, because a managed knowledge base has no index whose mode could be wrong."""

    def retrieve(self, query: str, where: Filter, limit: int) -> list[Passage]:
        _check_operators(where)
        settings = {"numberOfResults": limit, "filter": self._only_ours(where), "rerankingModelType": "NONE"}
        paginator = client("bedrock-agent-runtime").get_paginator("retrieve")
        pages = paginator.paginate(
            knowledgeBaseId=self.knowledge_base,
            retrievalQuery={"text": query},
            retrievalConfiguration={"managedSearchConfiguration": settings},
        )
        return self._passages(islice(pages.search("retrievalResults"), limit))

    def retrieve_by_keywords(self, keywords: Sequence[str], where: Filter, limit: int) -> list[Passage]:
        return []  # every retrieval is hybrid already, and a second one would double the price of a search

    def _to_send(self, metadata: Metadata) -> Metadata:
        return super()._to_send(metadata) | {REVISION_NUMBER: _number_of(str(metadata.get("revision")))}

    def _passages(self, results: Iterable[dict[str, Any]]) -> list[Passage]:
        passages = super()._passages(results)
        for passage in passages:
            for key in list(filter(self.reserves, passage.metadata)):
                del passage.metadata[key]
        return passages


_ADAPTERS: dict[IndexRoute, type[BedrockKnowledgeBase]] = {
    "chunker": BedrockKnowledgeBase,
    "direct": DirectKnowledgeBase,
}


def knowledge_base_class(index_route: IndexRoute, vector_store: str) -> type[BedrockKnowledgeBase]:
    """Return the adapter for a stack's parameters IndexRoute and VectorStore."""
    if vector_store == "managed":
        return ManagedKnowledgeBase
    return _ADAPTERS[index_route]


def _number_of(revision_id: str) -> int:
    """Return a hash that stays exact even if the store keeps numbers as 32-bit floats."""
    return zlib.crc32(revision_id.encode()) % 2**24


def _check_operators(where: Filter) -> None:
    [(operator, operand)] = where.items()
    if operator in filters.GROUPS:
        for member in operand:
            _check_operators(member)
    elif operator not in MANAGED_OPERATORS:
        allowed = ", ".join(MANAGED_OPERATORS)
        raise UsageError(f"On a managed knowledge base a filter cannot use {operator}. Use one of {allowed}.")


def _identifiers(names: Sequence[str]) -> list[dict[str, Any]]:
    return [{"dataSourceType": "CUSTOM", "custom": {"id": name}} for name in names]


def _statuses(reply: Mapping[str, Any]) -> dict[str, Status]:
    return {detail["identifier"]["custom"]["id"]: status_in(detail) for detail in reply.get("documentDetails", [])}


def _document(name: str, chunk: Passage, metadata: Metadata) -> dict[str, Any]:
    content: dict[str, Any] = {"type": "TEXT", "textContent": {"data": chunk.text}}
    if chunk.jpeg:
        content = {"type": "BYTE", "byteContent": {"mimeType": "image/jpeg", "data": chunk.jpeg}}
    custom = {"customDocumentIdentifier": {"id": name}, "sourceType": "IN_LINE", "inlineContent": content}
    attributes = [{"key": key, "value": _attribute(value)} for key, value in metadata.items()]
    return {
        "content": {"dataSourceType": "CUSTOM", "custom": custom},
        "metadata": {"type": "IN_LINE_ATTRIBUTE", "inlineAttributes": attributes},
    }


def _attribute(value: Value) -> dict[str, Any]:
    if isinstance(value, bool):
        return {"type": "BOOLEAN", "booleanValue": value}
    if isinstance(value, int | float):
        return {"type": "NUMBER", "numberValue": value}
    if isinstance(value, list):
        return {"type": "STRING_LIST", "stringListValue": value}
    return {"type": "STRING", "stringValue": value}
