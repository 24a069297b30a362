"""A Bedrock knowledge base whose S3 data sources have a POST_CHUNKING function. The first of them uses NONE.

    bedrock = Bedrock(DataSource("work", "intermediate"), boto3.client("s3"), chunker_in_process)
    with Server(bedrock) as server:
        os.environ |= server.environment

Where AWS's behaviour is unknown, it takes the choice that is harder on its caller.
"""

import json
import threading
import time
import uuid
import zlib
from collections import Counter, defaultdict, deque
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from docweir.chunking import Chunk
from docweir.errors import Hold
from docweir.markdown import unpack
from tests.doubles import account, looks, originals
from tests.doubles.server import ServiceError, invalid
from tests.doubles.transformation import Refused, checked, transform
from tests.doubles.vectors import Vectors

RATES = {"start": 0.1, "job": 10, "documents": 5, "retrieve": 20}  # calls a second; none can be raised
FILES_PER_INVOCATION = 10
MAX_DATA_SOURCES, MAX_PARSED_FILES = 5, 1000
SIDECAR = ".metadata.json"
TEXT_KEY, METADATA_KEY = "AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA"
VECTORS_PER_PAGE = 60
RERANKERS = {"us-east-1": ("cohere.rerank-v3-5:0",), "us-west-2": ("cohere.rerank-v3-5:0", "amazon.rerank-v1:0")}
MAX_FILE_BYTES = 50 * 2**20
TOO_LARGE = "Resource exceeded allowed size limit of 50 Megabytes. Please reduce the resource size and retry"
_TAIL = "Call to Customer Source did not succeed."
_PICTURE_ITEM = {"contentBody": "cGljdHVyZQ==", "contentType": "IMAGE", "contentMetadata": {}}
_COUNTERS = (
    "DocumentsScanned",
    "NewDocumentsIndexed",
    "ModifiedDocumentsIndexed",
    "DocumentsDeleted",
    "DocumentsFailed",
)


class WordEmbedder:
    """Counts hashed words, so that texts which share words lie close, at no cost."""

    def embed(self, texts):
        words = ([zlib.crc32(word.encode()) % 256 for word in text.lower().split()] or [0] for text in texts)
        return np.array([np.bincount(some, minlength=256) for some in words], dtype=np.float32)

    def embed_query(self, text):
        return self.embed([text])[0]


class Bedrock:
    services = ("bedrock-agent", "bedrock-agent-runtime", "s3vectors")

    def __init__(self, source, s3, chunker, rates=RATES):
        """`s3` and `chunker` act as the knowledge base's role. With `rates={}` nothing is throttled."""
        self.source, self.s3, self.chunker, self.rates = source, s3, chunker, dict(rates)
        self.index = Vectors()
        self.index_arn = "arn:aws:s3vectors:us-east-1:000000000000:bucket/vectors/index/chunks"
        self.jobs, self.sources = {}, {source.id: source}
        self.account = None  # it describes a knowledge base that the user had before the stack
        self.store = "s3vectors"
        self.text_parser = bytes.decode  # what the default parser makes of a text file. AWS's may be Apache Tika
        self.has_times = True  # whether a status has `updatedAt`, which is optional
        self.supplemental = None  # the bucket for figures
        self.transforms_pictures = True  # AWS does not say whether an image file goes through the function
        self.falls_back = False  # the paid parsers fail, and the default one steps in without a word
        self.first_page = 1  # AWS does not say: 0 and None, for no page numbers at all, are as likely
        self.retrievals, self.reranked = deque(maxlen=100), []  # the settings of the latest, and the texts of each
        self._lock = threading.RLock()
        self._running = threading.Lock()
        self._allowances, self._tokens = {}, {}
        # By data source and key: what the last job saw, and what it reported.
        self._etags, self._statuses = defaultdict(dict), defaultdict(dict)
        self._is_occupied = False
        self._lost_texts = []
        self._refusals, self._job_failures, self._held_back = {}, [], {}

    # What a test can make happen

    def refuse(self, text, reason, how="failed"):
        """From now on, do not index a file that contains the text. The job is COMPLETE all the same.

        failed: FAILED, with the reason in the job. The file's old chunks are lost.
        ignored: IGNORED, with the reason in the file's status alone.
        unlisted: the status stays as it was, and the reason is in the job alone.
        unnamed: the status stays as it was, and the job counts a failure but names no file.
        """
        self._refusals[text] = how, reason

    def add(self, source):
        assert len(self.sources) < MAX_DATA_SOURCES, "a knowledge base takes five data sources"
        assert self.supplemental or not source.parser, "a multimodal parser needs supplemental storage"
        self.sources[source.id] = source
        return source

    def remove(self, source_id):
        """As under the deletion policy DELETE. AWS also removes its figures, which no test relies on."""
        source = self.sources.pop(source_id)
        for key in self._etags.pop(source_id, ()):
            self.index.remove(self._name(source, key))

    def follow(self, records):
        """Have the data sources of a deployed stack. As in CloudFormation, the new come before the old go."""
        wanted = {each["Attributes"]["DataSourceId"]: each["Properties"] for each in records}
        for source_id in wanted.keys() - self.sources.keys():
            ingestion = wanted[source_id]["VectorIngestionConfiguration"]
            [prefix] = wanted[source_id]["DataSourceConfiguration"]["S3Configuration"]["InclusionPrefixes"]
            assert ingestion["CustomTransformationConfiguration"]["Transformations"]
            parser = ingestion.get("ParsingConfiguration", {}).get("ParsingStrategy")
            chunking = originals.chunking_of(ingestion["ChunkingConfiguration"])
            self.add(replace(self.source, id=source_id, prefix=prefix, parser=parser, chunking=chunking))
        for source in list(self.sources.values()):
            if source.id not in wanted and source.bucket == self.source.bucket:
                self.remove(source.id)

    def plant(self, source, key, text, metadata):
        """Index one chunk for a data source, with no job."""
        self._accept(source, key, "planted", [Chunk(text, metadata)])

    @contextmanager
    def occupied(self):
        """Inside this context someone else's job runs, on a data source of their own."""
        self._is_occupied = True
        try:
            yield
        finally:
            self._is_occupied = False

    def lose_chunks(self, text):
        """From now on, drop each chunk that contains the text, and report its file as INDEXED all the same."""
        self._lost_texts.append(text)

    def fail_next_job(self, reason):
        self._job_failures.append(reason)

    def paused(self):
        """Inside this context a job lists its files, then stays IN_PROGRESS."""
        return self._running

    @contextmanager
    def lagging(self, what):
        """Jobs complete, but "retrieval" or "statuses" stays as it was until the context ends."""
        self._held_back[what] = []
        try:
            yield
        finally:
            with self._lock:
                for change, arguments in self._held_back.pop(what):
                    change(*arguments)

    # The API

    def is_named_in(self, request):
        """Return whether the request is for this knowledge base, where a server has two."""
        is_ours = request.get("knowledgeBaseId") == self.source.knowledge_base_id
        return is_ours or request.get("indexArn") == self.index_arn

    def resource(self, request):
        if "indexArn" in request:
            return request["indexArn"]
        if "knowledgeBaseId" not in request:
            return "*"  # Rerank has no resources
        return f"arn:aws:bedrock:us-east-1:000000000000:knowledge-base/{request['knowledgeBaseId']}"

    def get_knowledge_base(self, request):
        if self.account and request["knowledgeBaseId"] == account.BASE_ID:
            return self.account.get_knowledge_base(request)
        self._admit(request, "base")
        storage = {"type": "S3_VECTORS", "s3VectorsConfiguration": {"indexArn": self.index_arn}}
        return {
            "knowledgeBase": {
                "knowledgeBaseId": request["knowledgeBaseId"],
                "knowledgeBaseArn": self.resource(request),
                "name": "double",
                "roleArn": "arn:aws:iam::000000000000:role/knowledge-base",
                "knowledgeBaseConfiguration": {"type": "VECTOR"},
                "storageConfiguration": storage if self.store == "s3vectors" else {"type": "OPENSEARCH_SERVERLESS"},
                "status": "ACTIVE",
                "createdAt": _now(),
                "updatedAt": _now(),
            }
        }

    def get_index(self, request):
        if self.account and request.get("indexArn") == account.INDEX:
            return self.account.get_index(request)
        if request.get("indexArn") != self.index_arn:
            raise ServiceError("NotFoundException", "The specified index could not be found.")
        _, bucket, _, name = self.index_arn.split("/", 3)
        index = {"vectorBucketName": bucket, "indexName": name, "indexArn": self.index_arn, "creationTime": _now()}
        shape = {"dataType": "float32", "dimension": 1024, "distanceMetric": "cosine"}
        searchable = [{"metadataKey": TEXT_KEY, "status": self.index.text_search}] if self.index.text_search else []
        metadata = {"nonFilterableMetadataKeys": [TEXT_KEY, METADATA_KEY], "textSearchConfigurations": searchable}
        return {"index": index | shape | {"indexMode": self.index.mode, "metadataConfiguration": metadata}}

    def query_vectors(self, request):
        """Only the full-text search. AWS does not give the size of a page, so a small one is used."""
        self.get_index(request)
        [query] = request["queryTexts"]
        if query["metadataKey"] != TEXT_KEY:
            raise invalid("The metadata key is not searchable.")
        try:
            matches = self.index.search_text(query["text"], request.get("filter"), request["topK"])
        except ValueError as error:
            raise invalid(str(error)) from error
        start = int(request.get("nextToken", 0))
        end = start + VECTORS_PER_PAGE
        vectors = [_vector(match, request.get("returnMetadata")) for match in matches[start:end]]
        return {"vectors": vectors, "distanceMetric": "cosine"} | ({"nextToken": str(end)} if matches[end:] else {})

    def start_ingestion_job(self, request):
        with self._lock:
            if request.get("clientToken") in self._tokens:
                return {"ingestionJob": dict(self._tokens[request["clientToken"]])}
            self._admit(request, "start")
            if self._is_occupied or any(job["status"] in ("STARTING", "IN_PROGRESS") for job in self.jobs.values()):
                raise ServiceError("ConflictException", "There is an ongoing ingestion job for this knowledge base.")
            job_id = f"JOB{len(self.jobs) + 1:07}"
            job = _ids(request) | {"ingestionJobId": job_id, "status": "STARTING"}
            job |= {"startedAt": _now(), "updatedAt": _now()}
            self.jobs[job_id] = self._tokens[request.get("clientToken", job_id)] = job
            reply = {"ingestionJob": dict(job)}
            threading.Thread(target=self._run, args=(job,), daemon=True).start()
            return reply

    def get_ingestion_job(self, request):
        self._admit(request, "job")
        if self.jobs.get(request["ingestionJobId"], {}).get("dataSourceId") != request["dataSourceId"]:
            raise ServiceError("ResourceNotFoundException", "The ingestion job was not found.")
        return {"ingestionJob": dict(self.jobs[request["ingestionJobId"]])}

    def list_ingestion_jobs(self, request):
        self._admit(request, "list")
        jobs = [{k: v for k, v in dict(job).items() if k != "failureReasons"} for job in list(self.jobs.values())]
        jobs = [job for job in jobs if job["dataSourceId"] == request["dataSourceId"]]
        for wanted in request.get("filters", ()):
            jobs = [job for job in jobs if job["status"] in wanted["values"]]
        if order := request.get("sortBy"):
            field = {"STATUS": "status", "STARTED_AT": "startedAt"}[order["attribute"]]
            jobs.sort(key=lambda job: job[field], reverse=order["order"] == "DESCENDING")
        start = int(request.get("nextToken", 0))
        end = start + request.get("maxResults", 10)
        return {"ingestionJobSummaries": jobs[start:end]} | ({"nextToken": str(end)} if end < len(jobs) else {})

    def get_knowledge_base_documents(self, request):
        self._admit(request, "documents")
        details = []
        for identifier in reversed(request["documentIdentifiers"]):  # no order is promised
            if identifier["dataSourceType"] != "S3" or "s3" not in identifier:
                raise invalid("The identifier does not fit an S3 data source.")
            status = self._statuses[request["dataSourceId"]].get(identifier["s3"]["uri"], {"status": "NOT_FOUND"})
            details.append(_ids(request) | {"identifier": identifier} | status)
        return {"documentDetails": details}

    def retrieve(self, request):
        self._admit(request, "retrieve")
        settings = request.get("retrievalConfiguration", {}).get("vectorSearchConfiguration", {})
        self.retrievals.append(settings)
        query = request["retrievalQuery"].get("text", "")
        if "image" in request["retrievalQuery"]:
            query = looks.of_query(request["retrievalQuery"], self.source.model)
        if settings.get("overrideSearchType") == "HYBRID" and self.store == "s3vectors":
            raise invalid("HYBRID search type is not supported for search operation on this index.")
        try:  # the index holds the limits on the query, and on a filter's operators, width and depth
            passages = self.index.search(query, settings.get("filter"), settings.get("numberOfResults", 5))
        except ValueError as error:
            raise invalid(str(error)) from error
        results = {}  # the children of one parent make one result, so there may be fewer than were asked for
        for number, passage in enumerate(passages):
            parent = passage.metadata.pop(originals.PARENT, number)
            results.setdefault((passage.metadata["x-amz-bedrock-kb-source-uri"], parent), _result(passage))
        return {"retrievalResults": list(results.values())}

    def rerank(self, request):
        """A text scores by the share of the query's words that it has."""
        settings = request["rerankingConfiguration"]["bedrockRerankingConfiguration"]
        arn = settings["modelConfiguration"]["modelArn"]
        if arn.rpartition("/")[2] not in RERANKERS.get(arn.split(":")[3], ()):
            raise invalid("The provided model identifier is invalid.")
        if settings.get("numberOfResults", 1) > len(request["sources"]):
            raise invalid("Cannot provide numberOfResults value more than provided number of sources to rerank.")
        texts = [source["inlineDocumentSource"]["textDocument"]["text"] for source in request["sources"]]
        self.reranked.append(texts)
        words = request["queries"][0]["textQuery"]["text"].lower().split()
        scores = [sum(word in text.lower() for word in words) / len(words) for text in texts]
        order = sorted(range(len(texts)), key=lambda index: -scores[index])[: settings.get("numberOfResults")]
        return {"results": [{"index": index, "relevanceScore": scores[index]} for index in order]}

    def _admit(self, request, kind):
        is_known = request.get("dataSourceId", self.source.id) in self.sources
        if request["knowledgeBaseId"] != self.source.knowledge_base_id or not is_known:
            raise ServiceError("ResourceNotFoundException", "The knowledge base or data source was not found.")
        if rate := self.rates.get(kind):
            with self._lock:
                now, most = time.time(), max(rate, 1)
                allowance, then = self._allowances.get(kind, (most, now))
                allowance = min(most, allowance + (now - then) * rate)
                if allowance < 1:
                    raise ServiceError("ThrottlingException", "Rate exceeded")
                self._allowances[kind] = allowance - 1, now

    # A job

    def _run(self, job):
        counts, source = Counter(), self.sources[job["dataSourceId"]]
        try:
            pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=source.bucket, Prefix=source.prefix)
            etags = {found["Key"]: found["ETag"] for page in pages for found in page.get("Contents", ())}
            etags = {key: (tag, etags.get(key + SIDECAR)) for key, tag in etags.items() if not key.endswith(SIDECAR)}
            job["status"] = "IN_PROGRESS"
            if source.parser and len(etags) > MAX_PARSED_FILES:
                raise Refused(f"The parser takes at most {MAX_PARSED_FILES} files.")
            with self._running:
                if self._job_failures:
                    raise Refused(self._job_failures.pop(0))
                status, reasons = "COMPLETE", self._sync(source, job["ingestionJobId"], etags, counts)
        except Exception as error:  # noqa: BLE001  as when the role may not read the bucket
            status, reasons = "FAILED", [str(error)]
        job.update(
            {"failureReasons": [json.dumps([reason[:2000]]) for reason in reasons]} if reasons else {},
            statistics={f"numberOf{name}": counts[name] for name in _COUNTERS},
            updatedAt=_now(),
            status=status,
        )

    def _sync(self, source, job_id, etags, counts):
        counts["DocumentsScanned"], known = len(etags), self._etags[source.id]
        for key in known.keys() - etags.keys():
            del known[key]
            self._change("retrieval", self.index.remove, self._name(source, key))
            self._change("statuses", self._statuses[source.id].pop, source.uri(key), None)
            counts["DocumentsDeleted"] += 1
        changed = [key for key, etag in etags.items() if known.get(key) != etag]
        reasons = []
        for start in range(0, len(changed), FILES_PER_INVOCATION):
            texts, sidecars, figures, looked_at = {}, {}, {}, {}
            for key in changed[start : start + FILES_PER_INVOCATION]:
                body = self._get(source, key)
                content = _content_of(body)
                refusals = (refusal for text, refusal in list(self._refusals.items()) if text.encode() in content)
                if refusal := ("ignored", TOO_LARGE) if len(body) > MAX_FILE_BYTES else next(refusals, None):
                    reasons += self._reject(source, key, *refusal, counts)
                    continue
                try:
                    sidecars[key] = etags[key][1] and originals.attributes(self._get(source, key + SIDECAR), self.store)
                    if key.endswith(".jpg") and not source.parser:
                        looked_at[key], figures[key] = self._look_at(source, body), []
                        texts |= {key: [_PICTURE_ITEM]} if self.transforms_pictures else {}
                        continue
                    text, figures[key] = self._parse(source, key, body, sidecars[key] or {})
                except Refused as error:
                    how = "unlisted" if isinstance(error, originals.Ignored) else "failed"
                    reasons += self._reject(source, key, how, str(error), counts)
                else:
                    texts |= {key: text} if text or not figures[key] else {}
            results = texts and transform(self.s3, self.chunker, source, job_id, texts, sidecars)
            for key, pictures in figures.items():
                result = results.get(key, [])
                if key in looked_at and not isinstance(result, Refused):
                    # The metadata is the function's, if the picture went through it.
                    metadata = result[0].metadata if result else sidecars[key] or {}
                    result = [self._copied(source, Chunk(looked_at[key], metadata))]
                if isinstance(result, Refused):
                    reasons += self._reject(source, key, "failed", str(result), counts)
                else:
                    counts["ModifiedDocumentsIndexed" if known.get(key) else "NewDocumentsIndexed"] += 1
                    is_hierarchy = source.chunking and source.chunking[0] == "HIERARCHICAL"
                    chunks = originals.with_parents(result) if is_hierarchy else result
                    self._accept(source, key, etags[key], [*chunks, *pictures])
        return reasons

    def _get(self, source, key):
        return self.s3.get_object(Bucket=source.bucket, Key=key)["Body"].read()

    def _parse(self, source, key, body, attributes):
        """What goes to the transformation, and the figures, which go past it."""
        if not source.chunking:
            return self.text_parser(body), []
        texts, pages = originals.parse(key, body, bool(source.parser) and not self.falls_back)
        figures = []
        for page in pages:
            name = f"aws/bedrock/knowledge_bases/{source.knowledge_base_id}/{source.id}/{uuid.uuid4()}.png"
            self.s3.put_object(Bucket=self.supplemental, Key=name, Body=b"picture")
            figure = checked(f"A picture of a chart, from leaf {page}.", dict(attributes))
            figure.metadata["x-amz-bedrock-kb-byte-content-source"] = f"s3://{self.supplemental}/{name}"
            if self.first_page is not None:
                figure.metadata[originals.PAGE] = page - 1 + self.first_page
            figures.append(figure)
        return originals.chunk(texts, source.chunking, self.first_page), figures

    def _look_at(self, source, body):
        """Return the words that stand for a picture's vector, unless it is refused."""
        look = looks.of_file(body, source.model)
        for text, (_, reason) in self._refusals.items():
            if text in look:
                raise Refused(reason)
        return look

    def _copied(self, source, picture):
        """Return the picture with the address of a new copy in supplemental storage, which Bedrock never deletes."""
        name = f"aws/bedrock/knowledge_bases/{source.knowledge_base_id}/{source.id}/{uuid.uuid4()}.jpeg"
        self.s3.put_object(Bucket=self.supplemental, Key=name, Body=b"picture")
        where = {"x-amz-bedrock-kb-byte-content-source": f"s3://{self.supplemental}/{name}"}
        return Chunk(picture.text, picture.metadata | where)

    def _name(self, source, key):
        return key if source.id == self.source.id else f"{source.id}/{key}"

    def _accept(self, source, key, etag, chunks):
        self._etags[source.id][key] = etag
        system = {"x-amz-bedrock-kb-source-uri": source.uri(key), "x-amz-bedrock-kb-data-source-id": source.id}
        stored = [
            Chunk(chunk.text, chunk.metadata | system | {"x-amz-bedrock-kb-chunk-id": str(uuid.uuid4())})
            for chunk in chunks
            if not any(text in chunk.text for text in self._lost_texts)
        ]
        self._change("retrieval", self.index.replace, self._name(source, key), stored)
        self._report(source, key, status="INDEXED")

    def _reject(self, source, key, how, reason, counts):
        """Returns the job's failure reasons for it. With no ETag kept, every later job tries the file again."""
        self._etags[source.id][key] = None
        if how == "ignored":
            self._report(source, key, status="IGNORED", statusReason=reason)
            return []
        if how == "unlisted":
            return [f"Ignored 1 files due to {reason} [Files: {source.uri(key)}]. {_TAIL}"]
        counts["DocumentsFailed"] += 1
        if how == "unnamed":
            return [f"Encountered error: {reason}. {_TAIL}"]
        self._change("retrieval", self.index.remove, self._name(source, key))
        self._report(source, key, status="FAILED")
        return [f"Encountered error: {reason}. Issue occurred while processing file: {key}. {_TAIL}"]

    def _report(self, source, key, **status):
        if self.has_times:
            status["updatedAt"] = _now()
        self._change("statuses", self._statuses[source.id].update, {source.uri(key): status})

    def _change(self, what, change, *arguments):
        with self._lock:
            if what in self._held_back:
                self._held_back[what].append((change, arguments))
            else:
                change(*arguments)


def _content_of(body):
    """What a file says, so that a test can name a published file by its words."""
    with suppress(UnicodeDecodeError, Hold):
        return unpack(body.decode()).encode()
    return body


def _result(passage):
    """Bedrock returns every number as a float, and does not always repeat the URI in the metadata."""
    metadata = {key: float(value) if type(value) is int else value for key, value in passage.metadata.items()}
    content = {"type": "TEXT", "text": passage.text}
    if "x-amz-bedrock-kb-byte-content-source" in metadata:
        content = {"type": "IMAGE", "byteContent": "data:image/png;base64,cGljdHVyZQ=="}
        if not looks.is_look(passage.text):  # only a parser describes a picture
            metadata["x-amz-bedrock-kb-description"] = passage.text
    return {
        "content": content,
        "location": {"type": "S3", "s3Location": {"uri": metadata.pop("x-amz-bedrock-kb-source-uri")}},
        "metadata": metadata,
        "score": passage.score,
    }


def _vector(match, with_metadata):
    """A chunk as Bedrock stores it in S3 Vectors, where its text is metadata and every number is a float."""
    metadata = {key: float(value) if type(value) is int else value for key, value in match.metadata.items()}
    metadata.pop(originals.PARENT, None)
    metadata |= {TEXT_KEY: "" if looks.is_look(match.text) else match.text, METADATA_KEY: json.dumps({"text": None})}
    return {"key": str(uuid.uuid4())} | ({"metadata": metadata} if with_metadata else {})


def _ids(request):
    return {name: request[name] for name in ("knowledgeBaseId", "dataSourceId")}


def _now():
    return datetime.now(UTC)
