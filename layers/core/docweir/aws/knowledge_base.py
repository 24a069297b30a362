"""The knowledge base on Bedrock."""

import json
import logging
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, ClassVar, Self, get_args

from docweir.aws import vector_index
from docweir.aws.client import KNOWLEDGE_BASE_BUSY, client
from docweir.errors import Misconfigured, Retry
from docweir.model import filters
from docweir.model.blocks import Metadata
from docweir.model.chunk_limits import is_bedrocks
from docweir.model.filters import Filter, batches
from docweir.model.indexes import IndexRoute
from docweir.model.native import NATIVE_PREFIX, PAGE_KEY, PUBLISHED_AT, NativeSource, prefix_of
from docweir.model.record import PUBLISHED_PREFIX
from docweir.model.regions import region_named
from docweir.ports import DirectSource, Job, Passage, Status

RUNNING = ("STARTING", "IN_PROGRESS", "STOPPING")
STATUSES_PER_CALL = 10
MAX_RERANK_CHARACTERS = 32_000
_NAMED_DOCUMENT = re.compile(rf"(?:{PUBLISHED_PREFIX}|{NATIVE_PREFIX}[a-z]+/)([0-9a-f]{{32}})\.[a-z]")
_FILE_LIST = re.compile(r" ?\[Files: [^\]]*\]")
_NAMES_A_FILE = re.compile(r"\[Files: |processing file: ")
# Another job on the knowledge base, five in the account, or direct ingestion.
_OCCUPIED = ("ConflictException", "ServiceQuotaExceededException", KNOWLEDGE_BASE_BUSY)
# A job reports these for single files, but they may have hit any file.
_TRANSIENT = re.compile(
    r"Status Code: (429|5\d\d)|too many requests|throttl|rate exceeded|lambda|custom transformation", re.IGNORECASE
)
_DENIED = re.compile(r"Status Code: 403|not authorized|access ?denied", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BedrockKnowledgeBase:
    """One data source of a knowledge base. Retrieval covers all of the stack's data sources, and nobody else's."""

    knowledge_base: str
    data_source: str
    bucket: str
    native_ids: Mapping[NativeSource, str] = field(default_factory=dict)
    is_hybrid: bool = False  # whether Retrieve can search by keyword too, as on OpenSearch
    vector_index_arn: str = ""  # the S3 Vectors index, if the stack may query it directly
    key_format: str = f"{PUBLISHED_PREFIX}{{}}.md"
    root: str = ""  # in front of the index's keys in the bucket

    data_source_key: ClassVar[str] = "x-amz-bedrock-kb-data-source-id"  # Bedrock adds it to each chunk's metadata

    @classmethod
    def of(
        cls,
        knowledge_base: str,
        data_source: str,
        bucket: str,
        native: str,
        vector_store: str,
        vector_index_arn: str = "",
    ) -> Self:
        """Make it from a stack's settings. `native` is as the template gives it: "default=,bda=ID,model=ID"."""
        ids = dict(pair.partition("=")[::2] for pair in native.split(","))
        native_ids = {source: ids[source] for source in get_args(NativeSource) if ids.get(source)}
        return cls(knowledge_base, data_source, bucket, native_ids, vector_store == "opensearch", vector_index_arn)

    @property
    def route(self) -> IndexRoute:
        return "chunker"

    @property
    def direct(self) -> DirectSource | None:
        return None

    def native(self) -> dict[NativeSource, "BedrockKnowledgeBase"]:
        """Return the native data sources. Their `statuses` take file names, since the extensions differ."""
        return {
            source: replace(self, data_source=data_source, key_format=f"{prefix_of(source)}{{}}")
            for source, data_source in self.native_ids.items()
        }

    def is_busy(self) -> bool:
        newest = self._call("list_ingestion_jobs", sortBy={"attribute": "STARTED_AT", "order": "DESCENDING"})
        return any(job["status"] in RUNNING for job in newest["ingestionJobSummaries"])

    def start_job(self) -> str | None:
        try:
            # Bedrock ignores a repeated token, and only a job that starts after our writes counts.
            reply = self._call("start_ingestion_job", clientToken=str(uuid.uuid4()))
        except Retry as error:
            if error.aws_code in _OCCUPIED:
                return None
            raise
        return str(reply["ingestionJob"]["ingestionJobId"])

    def job(self, job_id: str) -> Job:
        job = self._call("get_ingestion_job", ingestionJobId=job_id)["ingestionJob"]
        if job["status"] in RUNNING:
            return Job(ended=False)
        statistics = job.get("statistics", {})
        messages = list(chain.from_iterable(map(_messages, job.get("failureReasons", []))))
        if job["status"] != "COMPLETE":
            return Job(ended=True, error=" ".join([job["status"], *messages]), statistics=statistics)

        failures: dict[str, str] = {}
        transient: dict[str, str] = {}
        for message in messages:
            if _DENIED.search(message) and not _NAMES_A_FILE.search(message):
                return Job(ended=True, error=message, statistics=statistics)
            reason = _FILE_LIST.sub("", message)
            reasons = transient if _is_transient(reason) else failures
            reasons |= dict.fromkeys(_NAMED_DOCUMENT.findall(message), reason)
        unnamed = max(statistics.get("numberOfDocumentsFailed", 0) - len(failures | transient), 0)
        return Job(ended=True, failures=failures, transient=transient, statistics=statistics, unnamed_failures=unnamed)

    def statuses(self, document_ids: Sequence[str]) -> dict[str, Status]:
        ids_by_uri = {f"s3://{self.bucket}/{self.root}{self.key_format.format(name)}": name for name in document_ids}
        statuses = dict.fromkeys(document_ids, Status("NOT_FOUND"))  # an ignored document is not listed at all
        for uris in batches(list(ids_by_uri), STATUSES_PER_CALL):
            identifiers = [{"dataSourceType": "S3", "s3": {"uri": uri}} for uri in uris]
            reply = self._call("get_knowledge_base_documents", documentIdentifiers=identifiers)
            for detail in reply.get("documentDetails", []):
                document_id = ids_by_uri[detail["identifier"]["s3"]["uri"]]
                statuses[document_id] = status_in(detail)
        return statuses

    def filter_fault(self) -> str | None:
        if self.is_hybrid:
            return None  # OpenSearch with faiss filters while it searches, and keeps on until it has enough
        base = client("bedrock-agent").get_knowledge_base(knowledgeBaseId=self.knowledge_base)["knowledgeBase"]
        location = base.get("storageConfiguration", {}).get("s3VectorsConfiguration")
        return classic_mode_fault(get_vector_index(location)) if location else None

    def retrieve(self, query: str, where: Filter, limit: int) -> list[Passage]:
        # Left to itself, Bedrock may choose a hybrid search, whose scores depend on every tenant's documents.
        return self._retrieve({"text": query}, where, limit, "SEMANTIC")

    def retrieve_by_image(self, image: bytes, image_format: str, where: Filter, limit: int) -> list[Passage]:
        query = {"type": "IMAGE", "image": {"format": image_format, "inlineContent": image}}
        return self._retrieve(query, where, limit, "SEMANTIC")

    def retrieve_by_keywords(self, keywords: Sequence[str], where: Filter, limit: int) -> list[Passage]:
        if self.is_hybrid:
            text = " ".join(keywords)[: filters.MAX_QUERY_CHARACTERS]
            return self._retrieve({"text": text}, where, limit, "HYBRID")
        if not self.vector_index_arn:
            return []
        found = vector_index.search_keywords(self.vector_index_arn, keywords, self._only_ours(where), limit)
        results = [{"content": {"text": each.get(vector_index.TEXT_KEY)}, "metadata": each} for each in found]
        return [passage for passage in self._passages(results) if passage.text]

    def _retrieve(self, query: dict[str, Any], where: Filter, limit: int, search_type: str) -> list[Passage]:
        settings = {"numberOfResults": limit, "filter": self._only_ours(where), "overrideSearchType": search_type}
        paginator = client("bedrock-agent-runtime").get_paginator("retrieve")
        pages = paginator.paginate(
            knowledgeBaseId=self.knowledge_base,
            retrievalQuery=query,
            retrievalConfiguration={"vectorSearchConfiguration": settings},
        )
        return self._passages(islice(pages.search("retrievalResults"), limit))

    @property
    def _our_data_sources(self) -> list[str]:
        return [self.data_source, *self.native_ids.values()]

    def _only_ours(self, where: Filter) -> Filter:
        """Return the filter, limited to our data sources.

        If that would exceed Bedrock's limits, return it unchanged. `_passages` then drops the results of other data
        sources.
        """
        ours = filters.equals(self.data_source_key, self.data_source)
        if self.native_ids:
            ours = filters.one_of(self.data_source_key, self._our_data_sources)
        return filters.narrowed(where, ours) or where

    def _passages(self, results: Iterable[dict[str, Any]]) -> list[Passage]:
        passages = []
        for result in results:
            data_source = result.get("metadata", {}).get(self.data_source_key, self.data_source)
            if data_source in self._our_data_sources:
                passages.append(_passage(result))
        return passages

    def _call(self, operation: str, **arguments: object) -> Any:
        call = getattr(client("bedrock-agent"), operation)
        return call(knowledgeBaseId=self.knowledge_base, dataSourceId=self.data_source, **arguments)


def status_in(detail: Mapping[str, Any]) -> Status:
    """Return the status in one entry of a reply's `documentDetails`."""
    updated_at = detail["updatedAt"].timestamp() if "updatedAt" in detail else None
    reason = detail.get("statusReason", "")
    return Status(detail["status"], updated_at, reason or None, _is_transient(reason))


def get_vector_index(location: Mapping[str, str]) -> Any:
    """Describe the S3 Vectors index that a knowledge base's `s3VectorsConfiguration` names."""
    arn = location.get("indexArn") or f"{location['vectorBucketArn']}/index/{location['indexName']}"
    return client("s3vectors").get_index(indexArn=arn)["index"]


def classic_mode_fault(index: Mapping[str, Any]) -> str | None:
    """Return an error message unless the S3 Vectors index is in ENHANCED mode, and otherwise None.

    In CLASSIC mode a filtered search can miss chunks. An index that names no mode counts as CLASSIC.
    """
    if index.get("indexMode") == "ENHANCED":
        return None
    return (
        "The S3 Vectors index is in CLASSIC mode, where a filtered search can miss chunks, so no deletion can be "
        "proved. UpdateIndexMode is free and keeps the vectors. Run "
        f"`aws s3vectors update-index-mode --index-arn {index['indexArn']} --index-mode ENHANCED`."
    )


def _is_transient(reason: str) -> bool:
    return bool(_TRANSIENT.search(reason) or _DENIED.search(reason))


def _messages(reason: str) -> Iterator[str]:
    """Return the messages in a job's failure reason, which is a JSON array of them or one plain message."""
    try:
        parsed = json.loads(reason)
    except ValueError:
        parsed = None
    return map(str, parsed if isinstance(parsed, list) else [reason])


def _passage(result: dict[str, Any]) -> Passage:
    """Return a retrieval result without Bedrock's own keys. Whole numbers, which come as floats, are ints again."""
    found = result.get("metadata", {})
    pages = dict.fromkeys(("page_start", "page_end"), found[PAGE_KEY]) if PAGE_KEY in found else {}
    metadata: Metadata = {
        key: int(value) if isinstance(value, float) and value.is_integer() else value
        for key, value in (pages | found).items()
        if not is_bedrocks(key) and key != PUBLISHED_AT
    }
    text = result["content"].get("text") or found.get("x-amz-bedrock-kb-description", "")
    return Passage(text, result.get("score", 0), metadata, found.get("x-amz-bedrock-kb-byte-content-source"))


def delete_figure(uri: str) -> None:
    """Delete the figure at this S3 URI. If that is not allowed, only log a warning.

    The bucket can be someone else's, and a deletion's receipt says that figures may remain.
    """
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    try:
        client("s3").delete_object(Bucket=bucket, Key=key)
    except Misconfigured as error:
        log.warning("A figure stays in supplemental storage", extra={"figure": uri, "cause": str(error)})


def rerank(query: str, texts: Sequence[str]) -> list[float]:
    """Return each text's relevance to the query, by the Region's reranking model."""
    runtime = client("bedrock-agent-runtime")
    region = runtime.meta.region_name
    model = region_named(region).reranker
    if model is None:
        raise Misconfigured(f"Bedrock has no reranking model in {region}. Search without rerank.")
    settings = {
        "modelConfiguration": {"modelArn": f"arn:{runtime.meta.partition}:bedrock:{region}::foundation-model/{model}"},
        "numberOfResults": len(texts),
    }
    documents = [{"type": "TEXT", "textDocument": {"text": text[:MAX_RERANK_CHARACTERS] or " "}} for text in texts]
    pages = runtime.get_paginator("rerank").paginate(
        queries=[{"type": "TEXT", "textQuery": {"text": query}}],
        sources=[{"type": "INLINE", "inlineDocumentSource": document} for document in documents],
        rerankingConfiguration={"type": "BEDROCK_RERANKING_MODEL", "bedrockRerankingConfiguration": settings},
    )
    scores = {}
    for page in pages:
        for result in page["results"]:
            scores[result["index"]] = result["relevanceScore"]
    return [scores.get(index, 0) for index in range(len(texts))]
