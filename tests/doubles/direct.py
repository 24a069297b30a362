"""A knowledge base with a custom data source, which is fed by direct calls. It may be a managed one.

Work ends by the clock, with the latencies that were measured on a managed knowledge base. None were found for the
other kind, or for deletions, so those take as long. Where AWS's behaviour is unknown, the harder choice is taken.
"""

import base64
import heapq
import itertools
import json
import random
import time
import uuid
from datetime import UTC, datetime

from docweir.chunking import Chunk
from tests.doubles import looks
from tests.doubles.bedrock import RATES, Bedrock
from tests.doubles.server import Unlisted, invalid
from tests.doubles.transformation import Refused, checked

DIRECT_RATES = RATES | {"ingest": 5, "delete": 5}
CALLS_AT_ONCE = 10
MAX_REQUEST_BYTES = 6_000_000
INDEXING_SECONDS = (2.5, 6)
RETRIEVABLE_SECONDS = (1, 3)  # after it is INDEXED
FIRST_DOCUMENT_SECONDS = 68  # in a new managed knowledge base
# AWS's guide and a measurement disagree about the rest.
MANAGED_OPERATORS = {"equals", "in", "greaterThan", "greaterThanOrEquals", "lessThan", "lessThanOrEquals"}
_VALUE_MEMBERS = {
    "STRING": "stringValue",
    "NUMBER": "numberValue",
    "BOOLEAN": "booleanValue",
    "STRING_LIST": "stringListValue",
}


class DirectBedrock(Bedrock):
    """`source` is the custom data source. Others that are added read S3. Set `store` to "managed" for that kind."""

    def __init__(self, source, s3, chunker, rates=DIRECT_RATES):
        super().__init__(source, s3, chunker, rates)
        self.random = random.Random(1)
        self.pace = 1  # scales every latency
        self.is_new = False  # its first call takes a minute
        self.others_calls = 0  # that another application in the account has running
        self.limit_counts_documents = False  # AWS's "ten requests" may mean ten documents
        self.stuck_texts = []  # a chunk with one of these is never done
        self.log = []  # (time, "ingest" or "delete", names) for each call that was accepted
        self._documents = {}  # the status of each name
        self._latest_ingest = {}
        self._calls = []  # (when it ends, how many documents it has)
        self._events, self._order = [], itertools.count()

    def catch_up(self):
        """Do what has become due by the clock."""
        with self._lock:
            while self._events and self._events[0][0] <= time.time():
                due, _, action, arguments = heapq.heappop(self._events)
                action(due, *arguments)
            self._calls = [call for call in self._calls if call[0] > time.time()]

    def names(self):
        """Return the names of all documents in the custom data source, once every running call has ended."""
        assert not self._events, "calls are still running"
        return sorted(self._documents)

    def plant_chunk(self, name, text, metadata):
        """Index one document of the custom data source, with no call."""
        self._documents[name] = {"status": "INDEXED"}
        self._show(name, Chunk(text, metadata))

    # The API

    def ingest_knowledge_base_documents(self, request):
        if len(json.dumps(request)) > MAX_REQUEST_BYTES:
            raise invalid("The request is larger than 6 MB.")
        chunks = [_chunk_in(document, self.source.model) for document in request["documents"]]
        with self._lock:
            ends_at = self._start_call(request, "ingest", [name for name, _ in chunks])
            for name, chunk in chunks:
                self._latest_ingest[name] = chunk  # sending a document again restarts it
                self._set_status(time.time(), name, status="STARTING")
                if self.store == "managed":
                    self._at((time.time() + ends_at) / 2, self._report_text_indexed, name, chunk)
                if not any(text in chunk.text for text in self.stuck_texts):
                    self._at(ends_at, self._end_ingest, name, chunk)
            return self._details(request, [name for name, _ in chunks])

    def delete_knowledge_base_documents(self, request):
        names = list(map(_name_in, request["documentIdentifiers"]))
        with self._lock:
            ends_at = self._start_call(request, "delete", names)
            for name in self._documents.keys() & set(names):
                # No order is promised, so an ingestion that is still running may end after this, and stay.
                self._set_status(time.time(), name, status="DELETING")
                self._at(ends_at, self._end_delete, name)
            return self._details(request, names)

    def get_knowledge_base_documents(self, request):
        if request["dataSourceId"] != self.source.id:
            return super().get_knowledge_base_documents(request)
        self._admit(request, "documents")
        with self._lock:
            return self._details(request, list(map(_name_in, request["documentIdentifiers"])))

    def start_ingestion_job(self, request):
        self.catch_up()
        if request["dataSourceId"] == self.source.id:
            raise invalid("A custom data source cannot be synced.")
        if self._calls:
            raise invalid("There is an ongoing KnowledgeBaseDocuments API request for this knowledge base.")
        return super().start_ingestion_job(request)

    def retrieve(self, request):
        configuration = request.get("retrievalConfiguration", {})
        if self.store != "managed":
            if "managedSearchConfiguration" in configuration:
                raise invalid("managedSearchConfiguration is only supported for managed knowledge bases.")
            return super().retrieve(request)
        if "vectorSearchConfiguration" in configuration:
            raise invalid("vectorSearchConfiguration is not supported for managed knowledge bases.")
        settings = configuration.get("managedSearchConfiguration", {})
        if settings.get("rerankingModelType") != "NONE":
            raise invalid("Managed reranking is not available with a custom embedding model.")
        if "filter" in settings and not set(_operators(settings["filter"])) <= MANAGED_OPERATORS:
            raise invalid("The filter operator is not supported for managed knowledge bases.")
        reply = super().retrieve(request | {"retrievalConfiguration": {"vectorSearchConfiguration": settings}})
        return {"retrievalResults": _as_managed(reply["retrievalResults"])}

    def _admit(self, request, kind):
        self.catch_up()
        super()._admit(request, kind)

    def _start_call(self, request, kind, names):
        """Refuse what AWS refuses, or return when the call's work will end."""
        self._admit(request, kind)
        if request["dataSourceId"] != self.source.id:
            raise invalid("The document does not fit an S3 data source.")
        if len(set(names)) < len(names):
            raise invalid("The request names a document twice.")
        if self._is_occupied or any(job["status"] in ("STARTING", "IN_PROGRESS") for job in self.jobs.values()):
            raise invalid("There is a running ingestion job for this knowledge base.")
        sizes = [len(names), *(size for _, size in self._calls)]
        if self.others_calls + (sum(sizes) if self.limit_counts_documents else len(sizes)) > CALLS_AT_ONCE:
            raise invalid(
                "The sum of concurrent IngestKnowledgeBaseDocuments and DeleteKnowledgeBaseDocuments requests "
                "can't exceed (10) per account."
            )
        seconds = FIRST_DOCUMENT_SECONDS if self.is_new else self.random.uniform(*INDEXING_SECONDS)
        self.is_new = False
        ends_at = time.time() + seconds * self.pace
        self._calls.append((ends_at, len(names)))
        self.log.append((time.time(), kind, names))
        return ends_at

    def _details(self, request, names):
        ids = {name: request[name] for name in ("knowledgeBaseId", "dataSourceId")}
        details = []
        for name in reversed(names):  # no order is promised
            identifier = {"dataSourceType": "CUSTOM", "custom": {"id": name}}
            details.append(ids | {"identifier": identifier} | self._documents.get(name, {"status": "NOT_FOUND"}))
        return {"documentDetails": details}

    # What happens later

    def _at(self, due, action, *arguments):
        heapq.heappush(self._events, (due, next(self._order), action, arguments))

    def _report_text_indexed(self, now, name, chunk):
        if self._latest_ingest.get(name) is chunk:
            self._set_status(now, name, status=Unlisted("TEXT_INDEXED"))

    def _end_ingest(self, now, name, chunk):
        if self._latest_ingest.get(name) is not chunk:
            return
        del self._latest_ingest[name]
        try:
            self._check(chunk)
        except Refused as refusal:
            self._set_status(now, name, status="FAILED", **({"statusReason": str(refusal)} if str(refusal) else {}))
            chunk = None  # and the chunk that had this name is lost
        else:
            self._set_status(now, name, status="INDEXED")
            chunk = self._copied(self.source, chunk) if looks.is_look(chunk.text) else chunk
        self._at(now + self._lag(), self._make_retrievable, name, chunk)

    def _end_delete(self, now, name):
        self._documents.pop(name, None)
        self._at(now + self._lag(), self._make_retrievable, name, None)

    def _lag(self):
        return self.random.uniform(*RETRIEVABLE_SECONDS) * self.pace

    def _make_retrievable(self, _now, name, chunk):
        is_lost = not chunk or any(text in chunk.text for text in self._lost_texts)
        self._show(name, None if is_lost else chunk)

    def _show(self, name, chunk):
        system = {"x-amz-bedrock-kb-source-uri": name, "x-amz-bedrock-kb-data-source-id": self.source.id}
        if self.store == "managed":
            system |= {"_source_uri": name, "_data_source_id": self.source.id, "_chunk_id": str(uuid.uuid4())}
        chunks = [Chunk(chunk.text, chunk.metadata | system)] if chunk else []
        self._change("retrieval", self.index.replace, name, chunks)

    def _set_status(self, now, name, **status):
        if self.has_times:
            status["updatedAt"] = datetime.fromtimestamp(now, UTC)
        self._documents[name] = status

    def _check(self, chunk):
        for text, (_, reason) in self._refusals.items():
            if text in chunk.text:
                raise Refused(reason)
        # A managed knowledge base has only the limits of the request, which the server has checked.
        checked(chunk.text, {} if self.store == "managed" else chunk.metadata)
        if self.store == "managed" and any(key.startswith("_") for key in chunk.metadata):
            raise Refused("Metadata names that start with an underscore are reserved.")


def _name_in(identifier):
    if identifier["dataSourceType"] != "CUSTOM" or "custom" not in identifier:
        raise invalid("The identifier does not fit a custom data source.")
    return identifier["custom"]["id"]


def _chunk_in(document, model):
    """Return the name and the content of an inline document."""
    content, metadata = document["content"], document.get("metadata", {"type": "IN_LINE_ATTRIBUTE"})
    if content["dataSourceType"] != "CUSTOM" or metadata["type"] != "IN_LINE_ATTRIBUTE":
        raise invalid("Inline content for a custom data source needs inline metadata.")
    attributes = {}
    for attribute in metadata.get("inlineAttributes", ()):
        value = attribute["value"]
        member = _VALUE_MEMBERS[value["type"]]
        if value.keys() != {"type", member}:
            raise invalid(f"An attribute of the type {value['type']} must have {member} alone.")
        attributes[attribute["key"]] = value[member]
    custom = content["custom"]
    inline = custom["inlineContent"]
    if inline["type"] == "TEXT":
        text = inline["textContent"]["data"]
    else:
        try:
            text = looks.of_file(base64.b64decode(inline["byteContent"]["data"]), model)
        except Refused as refusal:
            raise invalid(str(refusal)) from None
    return custom["customDocumentIdentifier"]["id"], Chunk(text, attributes)


def _operators(where):
    [(name, operand)] = where.items()
    if name in ("andAll", "orAll"):
        for member in operand:
            yield from _operators(member)
    else:
        yield name


def _as_managed(results):
    """Without reranking, the best result scored 1.00 in the one measurement that was found."""
    best = max((result["score"] for result in results), default=1)
    for result in results:
        result["score"] /= best
        result["metadata"] = {key: value for key, value in result["metadata"].items() if not key.startswith("x-amz")}
        result["location"] = {"type": "CUSTOM", "customDocumentLocation": {"id": result["metadata"]["_source_uri"]}}
    return results
