"""The parsers, the model and the knowledge base. Each refuses what passes its quota, and bills what it does."""

import json
import math
import operator
import re
from datetime import UTC, datetime
from types import SimpleNamespace

from benchmarks.backfill import given
from benchmarks.backfill.account import Service, refuse
from benchmarks.backfill.clock import Rate
from docweir.markdown import unpack
from docweir.model import prices

BUCKET = "work"

ANSWER = {
    "has_code": True,
    "has_dataset": False,
    "is_reproducible": True,
    "research_type": "empirical",
    "code_availability": "public",
    "dataset_availability": "none",
    "code_repository_url": "https://example.com/laboratory/experiments",
}
REPLY = {"stopReason": "end_turn", "output": {"message": {"content": [{"text": json.dumps(ANSWER)}]}}}


class Parsers(Service):
    """BDA and Textract. Past its concurrent jobs BDA is taken to refuse, although it may queue."""

    def __init__(self, account, s3, functions):
        super().__init__(account)
        self.s3, self.functions, self.jobs, self.open = s3, functions, {}, 0
        starts, gets, self.textract_jobs = given.TEXTRACT[account.region]
        account.rates |= {"start_document_analysis": Rate(self.clock, starts), "get_analysis": Rate(self.clock, gets)}

    def _start(self, token, key, most, price, event):
        if token not in self.jobs:
            if self.open >= most:
                self.account.counts["throttled parser jobs"] += 1
                refuse("LimitExceededException")
            file = self.account.files[key.split("/")[1]]
            self.jobs[token], self.open = (self.clock.now + file.parser_seconds, file), self.open + 1
            self.account.limit("parser jobs at once", self.open, most)
            self.account.counts["parser jobs"] += 1
            self.account.work["parser"] += file.pages * price
            self.s3.bill(reads=1)
            self.clock.after(file.parser_seconds, self._end, event)
        return token

    def _end(self, event):
        self.open -= 1
        self.account.plumbing["messages"] += given.SNS_PUBLISH
        if self.account.random.random() > given.LOST_EVENTS:
            self.account.plumbing["logs and traces"] += given.TRACE
            self.clock.after(given.EVENT_DELAY, self.functions["Resume"].invoke, event)

    def invoke_data_automation_async(self, clientToken, inputConfiguration, **_):
        self.account.call("invoke_data_automation_async")
        key = inputConfiguration["s3Uri"].split("/", 3)[3]
        event = {"detail": {"input_s3_object": {"name": key}}}
        self._start(clientToken, key, given.BDA_JOBS, prices.BDA_PAGE, event)
        output = f"{key.rpartition('/')[0]}/output/job_metadata.json"
        self.s3.objects[output] = b"{}"
        self.s3.bill(writes=3)  # an access check, a result and its metadata
        return {"invocationArn": f"{clientToken} s3://{BUCKET}/{output}"}

    def get_data_automation_status(self, invocationArn):
        self.account.call("get_data_automation_status")
        token, output = invocationArn.split()
        status = "InProgress" if self.clock.now < self.jobs[token][0] else "Success"
        return {"status": status, "outputConfiguration": {"s3Uri": output}}

    def start_document_analysis(self, ClientRequestToken, DocumentLocation, OutputConfig, **_):
        self.account.call("start_document_analysis")
        key = DocumentLocation["S3Object"]["Name"]
        event = {"Records": [{"Sns": {"Message": json.dumps({"DocumentLocation": {"S3ObjectName": key}})}}]}
        job = self._start(ClientRequestToken, key, self.textract_jobs, prices.TEXTRACT_PAGE["tables"], event)
        for number in range(self.jobs[job][1].textract_calls):
            self.s3.objects[f"{OutputConfig['S3Prefix']}/{job}/{number + 1}"] = b"{}"
            self.s3.bill(writes=1)
        return {"JobId": job}

    def get_document_analysis(self, JobId, NextToken=1):
        self.account.call("get_analysis")
        ends_at, file = self.jobs[JobId]
        if self.clock.now < ends_at:
            return {"JobStatus": "IN_PROGRESS"}
        return {"JobStatus": "SUCCEEDED"} | ({"NextToken": NextToken + 1} if NextToken < file.textract_calls else {})


class Model(Service):
    def __init__(self, account, s3, functions, has_batch):
        super().__init__(account)
        self.s3, self.functions, self.has_batch, self.jobs = s3, functions, has_batch, {}
        self.calls = Rate(self.clock, given.MODEL_CALLS_A_SECOND, burst=60)
        self.tokens = Rate(self.clock, given.MODEL_TOKENS_A_SECOND, burst=60)

    def _answer(self, file, route, share):
        self.account.counts[route] += 1
        self.account.work["model"] += share * prices.model_usd("auto", file.question_bytes, len(ANSWER))
        return REPLY

    def converse(self, messages, **_):
        file = given.File(int(re.search(r"(\d+) pages", messages[0]["content"][0]["text"])[1]), "text")
        tokens = file.question_bytes / prices.TOKEN_BYTES
        self.account.call("converse", lambda: self.calls.allows() and self.tokens.allows(tokens), retries=1)
        return self._answer(file, "answers on demand", 1)

    def create_model_invocation_job(self, jobName, inputDataConfig, **_):
        self.account.call("create_model_invocation_job")
        if not self.has_batch:
            refuse("ValidationException", "Your account is not authorized to perform this action.")
        if jobName not in self.jobs:
            if list(self.jobs.values()).count("InProgress") >= given.BATCH_JOBS:
                refuse("ServiceQuotaExceededException")
            folder = inputDataConfig["s3InputDataConfig"]["s3Uri"].split("/", 3)[3]
            parts = {
                key: [json.loads(line)["recordId"] for line in self.s3.objects[key].splitlines()]
                for key in self.s3.objects.irange(folder, f"{folder}~")
            }
            files = [self.account.files[name] for names in parts.values() for name in names]
            self.account.limit("bytes in a batch", sum(file.question_bytes for file in files), given.BATCH_BYTES)
            self.account.limit("records in a batch", len(files), given.BATCH_RECORDS[-1])
            self.account.faults["a batch had too few records"] += len(files) < given.BATCH_RECORDS[0]
            self.jobs[jobName] = "InProgress"
            self.clock.after(given.BATCH_QUEUE + given.BATCH_RECORD * len(files), self._end, jobName, parts)
        return {"jobArn": f"job/{jobName}"}

    def _end(self, job, parts):
        for key, names in parts.items():
            records = [{"recordId": name} for name in names]
            for record in records:
                if self.account.random.random() > given.FAILED_RECORDS:
                    file = self.account.files[record["recordId"]]
                    record["modelOutput"] = self._answer(file, "answers by batch", prices.BATCH_SHARE)
            self.s3.objects[key.replace("/in/", f"/out/{job}/") + ".out"] = "\n".join(map(json.dumps, records)).encode()
            self.s3.bill(writes=1, reads=1)
        self.jobs[job] = "Completed"
        self.clock.after(given.EVENT_DELAY, self.functions["Backfill"].invoke, {"detail": {"batchJobName": job}})

    def get_model_invocation_job(self, jobIdentifier):
        self.account.call("get_model_invocation_job")
        return {"status": self.jobs[jobIdentifier.removeprefix("job/")]}


class KnowledgeBase(Service):
    """A job scans every published file, then embeds the changed ones as fast as the quota allows."""

    def __init__(self, account, s3, functions):
        super().__init__(account)
        self.s3, self.functions, self.ends = s3, functions, []
        self.indexed_at, self.revisions, self.owners = {}, {}, {}

    def _status(self, number):
        return "IN_PROGRESS" if self.clock.now < self.ends[number] else "COMPLETE"

    def get_knowledge_base(self, **_):
        self.account.call("get_knowledge_base")
        return {"knowledgeBase": {}}

    def list_ingestion_jobs(self, **_):
        self.account.call("list_ingestion_jobs")
        return {"ingestionJobSummaries": [{"status": self._status(-1)}] if self.ends else []}

    def get_ingestion_job(self, ingestionJobId, **_):
        self.account.call("get_ingestion_job")
        return {"ingestionJob": {"status": self._status(int(ingestionJobId))}}

    def start_ingestion_job(self, **_):
        self.account.call("start_ingestion_job")
        if self.ends and self.clock.now < self.ends[-1]:
            refuse("ConflictException", "ConflictException")
        changes, chunks = {}, 0
        keys, self.s3.unsynced = sorted(self.s3.unsynced), set()
        for key in keys:
            name, body = key.removeprefix("published/").removesuffix(".md"), self.s3.objects.get(key)
            changes[name] = body and re.search(r'"revision": ?"(\w+)"', unpack(body.decode()))[1]
            if body:
                file = self.account.files[name]
                chunks += file.chunks
                self.account.counts["files embedded"] += 1
                self.account.work["embedding and vectors"] += prices.indexing_usd(file.text_bytes)
                self.s3.bill(writes=2, reads=3)  # the file, and the chunker's input and output
                self.functions["Chunker"].bill(0.1 + given.CHUNK_PAGE * file.pages)
                self.account.plumbing["logs and traces"] += given.TRACE + 5 * given.LOG_LINE_BYTES * given.LOG_BYTE
        self.s3.bill(writes=math.ceil(len(self.s3.published) / 1000))
        seconds = given.INGESTION_JOB + given.INGESTION_SCAN * len(self.s3.published)
        seconds += chunks / given.EMBEDDINGS_A_SECOND
        self.account.peaks["seconds in an ingestion job"] = max(
            self.account.peaks["seconds in an ingestion job"], seconds
        )
        self.ends.append(self.clock.now + seconds)
        self.clock.after(seconds + given.VECTOR_LAG, self._index, changes, self.ends[-1])
        return {"ingestionJob": {"ingestionJobId": f"{len(self.ends) - 1:010}"}}

    def _index(self, changes, at):
        for name, revision in changes.items():
            self.indexed_at[name], self.revisions[name], self.owners[revision] = revision and at, revision, name

    def get_knowledge_base_documents(self, documentIdentifiers, **_):
        self.account.call("get_knowledge_base_documents")
        self.account.limit("identifiers in a call", len(documentIdentifiers), given.STATUSES_A_CALL)
        details = []
        for identifier in documentIdentifiers:
            at = self.indexed_at.get(identifier["s3"]["uri"][-35:-3])
            if at:
                updated_at = datetime.fromtimestamp(at, UTC)
                details.append({"identifier": identifier, "status": "INDEXED", "updatedAt": updated_at})
        return {"documentDetails": details}

    def revision_of(self, name):
        return self.revisions.get(name)

    def retrieve(self, retrievalConfiguration, **_):
        self._bill_retrieval()
        [settings] = retrievalConfiguration.values()
        where = settings["filter"]
        names = {self.owners.get(each, each) for each in re.findall(r"[0-9a-f]{32}", str(where))}
        chunks = [chunk | SOURCE for name in sorted(names) for chunk in self._retrievable(name)]
        found = [{"content": {"text": "Text"}, "metadata": chunk} for chunk in chunks if _passes(where, chunk)]
        return SimpleNamespace(search=lambda member: {"retrievalResults": found}[member])  # as boto3's pages

    def _bill_retrieval(self):
        self.account.call("retrieve")
        self.account.plumbing["confirming queries"] += given.VECTOR_QUERY

    def _retrievable(self, name):
        """Yield the metadata of a document's first and last chunks, which stand for them all."""
        revision = self.revisions.get(name)
        for number in {0, self.account.files[name].chunks - 1} if revision else ():
            yield {"source_id": name, "revision": revision, "chunk_id": f"{revision}-{number}"}


SOURCE = {"x-amz-bedrock-kb-data-source-id": "SOURCE", "_data_source_id": "SOURCE"}  # the second if it is managed
_OPERATORS = {"equals": operator.eq, "notEquals": operator.ne, "lessThan": operator.lt, "greaterThan": operator.gt}


def _passes(where, chunk):
    [(name, operand)] = where.items()
    if name in ("andAll", "orAll"):
        return (all if name == "andAll" else any)(_passes(member, chunk) for member in operand)
    return _OPERATORS[name](chunk.get(operand["key"]), operand["value"])


class Notices(Service):
    def __init__(self, account):
        super().__init__(account)
        self.summary = None

    def publish(self, TopicArn, Message, **_):
        self.account.call("publish")
        self.account.plumbing["messages"] += given.SNS_PUBLISH
        if TopicArn == "backfill":
            self.summary = json.loads(Message)

    def put_events(self, Entries):
        self.account.call("put_events")
        self.account.plumbing["messages"] += given.EVENT
        return {"Entries": [{}]}
