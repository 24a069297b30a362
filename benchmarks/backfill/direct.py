"""A knowledge base with a custom data source, which is sent each chunk as a document. It may be a managed one."""

import re
from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple

from benchmarks.backfill import given
from benchmarks.backfill.account import refuse
from benchmarks.backfill.services import KnowledgeBase
from docweir.aws.direct import REVISION_NUMBER
from docweir.model import prices


class Chunk(NamedTuple):
    """The latest call for one name. With no revision, it was a deletion."""

    revision: str | None
    revision_number: int | None
    ends_at: float
    retrievable_at: float


class DirectKnowledgeBase(KnowledgeBase):
    """A call counts against the account's ten until its chunks are indexed: the harder reading of the quota."""

    def __init__(self, account, s3, functions, is_managed):
        super().__init__(account, s3, functions)
        self.is_managed, self.running = is_managed, []
        self.others_calls = 0  # that another application in the account keeps running
        self.chunks = defaultdict(dict)  # by document id and number

    def _start(self, operation, size):
        """Refuse what AWS refuses, or return when the call's work ends, and when retrieval shows it."""
        self.account.call(operation)
        self.account.limit("documents in a direct call", size, given.DIRECT_DOCUMENTS)
        self.running = [ends_at for ends_at in self.running if ends_at > self.clock.now]
        if len(self.running) + self.others_calls >= given.DIRECT_CALLS_AT_ONCE:
            self.account.counts["refused direct calls"] += 1
            refuse("ValidationException", "The sum of concurrent requests can't exceed (10) per account.")
        ends_at = self.clock.now + self.account.random.uniform(*given.DIRECT_SECONDS)
        self.running.append(ends_at)
        self.account.counts["direct calls"] += 1
        return ends_at, ends_at + self.account.random.uniform(*given.DIRECT_LAG_SECONDS)

    def ingest_knowledge_base_documents(self, documents, **_):
        times = self._start("ingest_knowledge_base_documents", len(documents))
        for document in documents:
            name, number = _split(document["content"]["custom"]["customDocumentIdentifier"])
            values = {each["key"]: each["value"] for each in document["metadata"]["inlineAttributes"]}
            revision = values["revision"]["stringValue"]
            self.chunks[name][number] = Chunk(revision, values.get(REVISION_NUMBER, {}).get("numberValue"), *times)
            self.owners[revision] = name
            if number == 0:
                self.account.counts["files embedded"] += 1
                self.account.work["embedding and vectors"] += prices.indexing_usd(self.account.files[name].text_bytes)
        return {}

    def delete_knowledge_base_documents(self, documentIdentifiers, **_):
        times = self._start("delete_knowledge_base_documents", len(documentIdentifiers))
        for identifier in documentIdentifiers:
            name, number = _split(identifier["custom"])
            self.chunks[name][number] = Chunk(None, None, *times)
        return {}

    def get_knowledge_base_documents(self, documentIdentifiers, **_):
        self.account.call("get_knowledge_base_documents")
        self.account.limit("identifiers in a call", len(documentIdentifiers), given.STATUSES_A_CALL)
        details = []
        for identifier in documentIdentifiers:
            name, number = _split(identifier["custom"])
            chunk = self.chunks[name].get(number)
            if chunk and self.clock.now < chunk.ends_at:
                details.append({"identifier": identifier, "status": "IN_PROGRESS" if chunk.revision else "DELETING"})
            elif chunk and chunk.revision:
                updated_at = datetime.fromtimestamp(chunk.ends_at, UTC)
                details.append({"identifier": identifier, "status": "INDEXED", "updatedAt": updated_at})
        return {"documentDetails": details}

    def revision_of(self, name):
        """Return the revision of which the index has every chunk, and nothing else."""
        revisions = [chunk.revision for chunk in self.chunks[name].values() if chunk.revision]
        is_whole = len(revisions) == self.account.files[name].chunks and len(set(revisions)) == 1
        return revisions[0] if is_whole else None

    def _retrievable(self, name):
        """Yield the metadata of a document's first and last chunks. A deleted one lingers, as part of no revision."""
        chunks = self.chunks.get(name, {})
        for number in {0, len(chunks) - 1} if chunks else ():
            chunk = chunks[number]
            has_arrived = chunk.retrievable_at <= self.clock.now
            if has_arrived == bool(chunk.revision):
                yield {
                    "source_id": name,
                    "revision": chunk.revision,
                    REVISION_NUMBER: chunk.revision_number or 0,
                    "chunk_id": f"{chunk.revision}-{number}",
                }

    def _bill_retrieval(self):
        if not self.is_managed:
            return super()._bill_retrieval()
        self.account.call("retrieve from a managed knowledge base")
        self.account.plumbing["confirming queries"] += prices.MANAGED_RETRIEVAL
        return None


def chunks_of(published, pages):
    """Stands in for the chunker: as many chunks as such a file has, with the metadata that the proof asks for."""
    metadata = {key: re.search(rf'"{key}": ?"(\w+)"', published)[1] for key in ("source_id", "revision")}
    return [_Cut("Text", metadata)] * given.File(pages, "text").chunks


class _Cut(NamedTuple):
    text: str
    metadata: dict


def _split(identifier):
    name, _, number = identifier["id"].partition("-")
    return name, int(number)
