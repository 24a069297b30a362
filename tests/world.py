"""The real steps over either set of adapters, with the machines and the clock in the test's hands."""

import itertools
import os
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import boto3
import time_machine
import yaml
from moto import mock_aws

from docweir.aws.client import client
from docweir.chunking import Chunk
from docweir.errors import Hold
from docweir.governance.acceptance import accept, snapshot
from docweir.governance.apply import apply, plan
from docweir.indexing import standby
from docweir.indexing.confirm import confirm
from docweir.indexing.sync import poll_ingestion_job, publish
from docweir.model.embedding import DEFAULT, MODELS
from docweir.model.policy import Policy
from docweir.model.record import document_id, published_key
from docweir.pipeline.admit import admit
from docweir.pipeline.enrich import enrich
from docweir.pipeline.extract import extract
from docweir.pipeline.gate import gate
from docweir.pipeline.intake import intake
from docweir.pipeline.stage import hold, stage
from docweir.ports import Ports
from docweir.reindex.feeding import Feeding, feed
from docweir.runtime.stack import build_ports
from docweir.runtime.store import Agenda, open_store
from docweir.search.search import Query, search
from docweir.settings import StackSettings
from tests.doubles.batch import Batch
from tests.doubles.bda import PROJECT, Bda
from tests.doubles.bedrock import Bedrock, WordEmbedder
from tests.doubles.converse import Converse
from tests.doubles.direct import RETRIEVABLE_SECONDS, DirectBedrock
from tests.doubles.server import Server
from tests.doubles.textract import Textract
from tests.doubles.transformation import DataSource, chunker_in_process

ROOT = "in/"  # every key starts with it, since a local key starts with its folder's name
CONTEXT = SimpleNamespace(function_name="f", memory_limit_in_mb=512, invoked_function_arn="arn", aws_request_id="1")


def collection(prefix=ROOT, tenant="acme", audience="staff", **more):
    required = {"owner": "owner@example.com", "purpose": "Testing", "trust": "reviewed", "retention": "forever"}
    return required | {"prefix": prefix, "tenant": tenant, "audience": audience} | more


def policy(*collections):
    return Policy(collections=list(collections))


class Machines(Agenda):
    """With the waits for a task token, which only a stack has."""

    def __init__(self):
        super().__init__()
        self.parked, self.resumed, self.runs = {}, [], []

    def start_run(self, run):
        self.runs.append(run)

    def resume(self, task_token):
        if work := self.parked.pop(task_token, None):
            self.resumed.append(work)
        return bool(work)


class World:
    def __init__(self, ports, write, remove, clock):
        self.write, self.remove = write, remove  # the inbox alone, with no event
        self.agenda, self._clock = Machines(), clock
        plain = Ports(**{field.name: getattr(ports, field.name) for field in fields(Ports)})
        self.ports = replace(plain, machines=self.agenda, sleep=self.wait)
        self.direct = None  # the double, on the direct route
        self.second = None  # the double of a stack's second index
        self._executions = itertools.count()

    def upload(self, key, body):
        self.write(key, body.encode() if isinstance(body, str) else body)
        return intake(self.ports, key)

    def delete(self, key):
        self.remove(key)
        return intake(self.ports, key)

    def apply(self, *collections):
        return apply(self.ports, plan(self.ports, policy(*collections)), "tester")

    def accept(self, prefix):
        """Accept what is live in the collection, as a check that passes does."""
        accept(self.ports, [], snapshot(self.ports, [prefix]))

    def wait(self, seconds):
        self._clock.shift(seconds)
        if self.direct:
            self.direct.catch_up()
        if isinstance(self.second, DirectBedrock):
            self.second.catch_up()

    def document(self, key):
        return self.ports.ledger.get(document_id(key))

    def plant(self, name, text, metadata):
        """Put a chunk into the index behind sync's back, in place of the chunks of the document with this id."""
        if self.direct:
            self.direct.plant_chunk(f"{name}-0", text, metadata)
            return
        if self.ports.knowledge_base.data_source != "local":
            name = published_key(name)
            metadata = metadata | {"x-amz-bedrock-kb-source-uri": self.bedrock.source.uri(name)}
            metadata["x-amz-bedrock-kb-data-source-id"] = self.bedrock.source.id
        self.index.replace(name, [Chunk(text, metadata)])

    def texts(self, text="anything", **query):
        return [hit.text for hit in search(self.ports, Query(text=text, **{"limit": 100} | query))]

    def document_machine(self, work):
        """It yields between states, so that a test can let other things happen there."""
        try:
            if not admit(self.ports, work):
                return
            yield
            for polls in itertools.count():
                if not (pause := extract(self.ports, work)):
                    break
                assert polls < 100, "the parser never ends"
                self.wait(pause.seconds)
                yield
            token = f"{work.id}-{work.generation}"
            if not enrich(self.ports, work, token):
                self.agenda.parked[token] = work
                return
            yield
            outcome = gate(self.ports, work)
        except Hold as error:
            yield
            return hold(self.ports, work, error)
        yield
        self._end(work, outcome)

    def _end(self, work, outcome):
        if outcome != "superseded":
            (stage if outcome == "auto_index" else hold)(self.ports, work)

    def sync_machine(self):
        execution = f"sync-{next(self._executions)}"
        self.agenda.woken, self.agenda.execution = False, execution
        try:
            sync = publish(self.ports, self.agenda.execution)
            while not sync.ended:
                self.await_jobs()
                yield
                sync = poll_ingestion_job(self.ports, sync)
        finally:
            self.agenda.execution = None
        yield
        if self.ports.knowledge_base.direct:
            self.wait(max(RETRIEVABLE_SECONDS))  # the machine would check again until then
        confirm(self.ports, None)
        if standby.has_work(self.ports):
            yield from self._feed_standby(execution)

    def _feed_standby(self, execution):
        feeding = Feeding(execution=execution)
        try:
            while not feeding.done:
                self.agenda.execution = execution
                feeding = feed(self.ports, feeding)
                self.ports = self.ports.answering()
                self.await_jobs()
                self.wait(10)
                yield
        finally:
            self.agenda.execution = None

    def await_jobs(self):
        both = [self.ports]
        if self.second:
            both.append(self.ports.slots.connect(self.ports, self.ports.indexes.standby_slot))
        for ports in both:
            while any(each.is_busy() for each in (ports.knowledge_base, *(ports.native or {}).values())):
                time.sleep(0.005)

    def read(self):
        while self.agenda.documents:
            list(self.document_machine(self.agenda.documents.popleft()))
        while self.agenda.resumed:
            work = self.agenda.resumed.pop()
            self._end(work, gate(self.ports, work))

    def sync(self):
        list(self.sync_machine())

    def drain(self):
        for _ in range(20):
            self.read()
            if not self.agenda.woken:
                return
            self.sync()
        raise AssertionError("sync never comes to rest")


@contextmanager
def local_world():
    with tempfile.TemporaryDirectory() as name, time_machine.travel(time.time()) as clock:
        folder = Path(name)
        (folder / ROOT).mkdir()
        store = open_store(folder / "store", embedder=WordEmbedder())
        store.inbox.add(folder / ROOT)
        ticks = itertools.count(time.time_ns(), 1000)

        def write(key, body):
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            (folder / key).write_bytes(body)
            os.utime(folder / key, ns=(next(ticks),) * 2)  # two writes can share a file system's clock tick

        world = World(store, write, lambda key: (folder / key).unlink(missing_ok=True), clock)
        world.index = store.knowledge_base.index
        yield world


@contextmanager
def aws_world(route="chunker", embedding=DEFAULT):
    """S3 and DynamoDB on moto, the double of Bedrock with the real chunker handler, and the parsers' doubles.

    `route` may also be "direct", or "managed" for the direct route to a managed knowledge base.
    """
    source = DataSource("work", "intermediate", model=MODELS[embedding].model_id)
    stack = {
        "INBOX_BUCKET": "inbox",
        "WORK_BUCKET": source.bucket,
        "LEDGER_TABLE": "ledger",
        "DOCUMENT_MACHINE": "unused",
        "SYNC_MACHINE": "unused",
        "SYNC_SECONDS": "1",
        "KNOWLEDGE_BASE_ID": source.knowledge_base_id,
        "DATA_SOURCE_ID": source.id,
        "PUBLISHED_URI": source.uri(source.prefix),
        "INDEX_ROUTE": "chunker" if route == "chunker" else "direct",
        "VECTOR_STORE": "managed" if route == "managed" else "s3vectors",
        "EMBEDDING_MODEL": embedding,
        "STACK_NAME": "docweir",
        "MODEL_ID": "auto",
        "BDA_PROJECT": PROJECT,
        "TEXTRACT_TOPIC": "arn:aws:sns:us-east-1:123456789012:AmazonTextract",
        "TEXTRACT_ROLE": "arn:aws:iam::123456789012:role/textract",
        "BATCH_ROLE": "arn:aws:iam::123456789012:role/batch",
    }
    with ExitStack() as exits:
        exits.enter_context(mock.patch.dict(os.environ, stack))
        del os.environ["AWS_ENDPOINT_URL"]  # moto answers in the process, and only for the usual addresses
        exits.enter_context(mock_aws(config={"core": {"reset_boto3_session": False}}))
        s3 = boto3.client("s3")
        _create_storage(s3, source)
        bedrock = (Bedrock if route == "chunker" else DirectBedrock)(source, s3, chunker_in_process, rates={})
        bedrock.store = stack["VECTOR_STORE"]
        if MODELS[embedding].takes_images:
            bedrock.supplemental = "supplemental"
            s3.create_bucket(Bucket=bedrock.supplemental)
        bda, textract, model = Bda(s3), Textract(s3), Converse()
        server = exits.enter_context(Server(bedrock, bda, textract, model, batch := Batch(s3, model)))
        os.environ |= server.environment
        stack["VECTOR_INDEX_ARN"] = os.environ["VECTOR_INDEX_ARN"] = bedrock.index_arn
        client.cache_clear()
        exits.callback(client.cache_clear)
        world = World(
            build_ports(StackSettings.model_validate(stack)),
            lambda key, body: s3.put_object(Bucket="inbox", Key=key, Body=body),
            lambda key: s3.delete_object(Bucket="inbox", Key=key),
            exits.enter_context(time_machine.travel(time.time())),
        )
        world.s3, world.bedrock, world.index = s3, bedrock, bedrock.index
        world.bda, world.textract, world.model, world.stack = bda, textract, model, stack
        world.batch, world.server = batch, server
        world.direct = None if route == "chunker" else bedrock
        world.ports.ledger.upgrade(lambda: True)  # as the first tick of a new stack does
        yield world
        client.cache_clear()  # a test may have left a canned reply on a client
        world.await_jobs()


def _create_storage(s3, source):
    for bucket in ("inbox", source.bucket, source.intermediate_bucket):
        s3.create_bucket(Bucket=bucket)
    s3.put_bucket_versioning(Bucket="inbox", VersioningConfiguration={"Status": "Enabled"})
    boto3.client("dynamodb").create_table(TableName="ledger", **_ledger_definition())


@cache
def _ledger_definition():
    template = yaml.load((Path(__file__).parents[1] / "template.yaml").read_text(), yaml.BaseLoader)
    wanted = ("BillingMode", "AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes")
    return {name: template["Resources"]["Ledger"]["Properties"][name] for name in wanted}


WORLDS = {"local": local_world, "aws": aws_world}
DIRECT_WORLDS = {route: partial(aws_world, route) for route in ("direct", "managed")}
