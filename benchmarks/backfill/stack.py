"""A stack in the simulated account. It patches the process for good, so each run needs its own."""

import json
import logging
import random
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import boto3

from benchmarks.backfill import direct, given, services
from benchmarks.backfill.account import TEMPLATE, Account, Function
from benchmarks.backfill.clock import Pool
from benchmarks.backfill.machines import StepFunctions
from benchmarks.backfill.storage import S3, DynamoDB
from docweir import readers
from docweir.indexing import outbox
from docweir.model.blocks import Block, Extraction, HardPage, PageScore
from docweir.model.record import document_id
from docweir.parsers import jobs as parse
from docweir.parsers import lost_lines, planning
from docweir.parsers.stack import inputs
from docweir.pipeline import extract
from docweir.readers import bda, textract
from docweir.readers.limits import damaged
from docweir.runtime import stack as wiring
from docweir.settings import StackSettings
from docweir.storage import revisions, threads

FUNCTIONS = (
    "Intake Admit Extract Wait Resume Enrich Gate Stage Hold Publish Settle Confirm Chunker Tick Reconcile Backfill"
)


class Stack:
    def __init__(self, region, parser, has_batch, route="chunker"):
        """`route` may also be "direct", or "managed" for the direct route to a managed knowledge base."""
        self.account = account = Account(region)
        self.clock, self.functions, self.queue, self.pollers = account.clock, {}, [], 0
        self.s3, self.notices = S3(account), services.Notices(account)
        self.knowledge_base = services.KnowledgeBase(account, self.s3, self.functions)
        if route != "chunker":
            self.knowledge_base = direct.DirectKnowledgeBase(account, self.s3, self.functions, route == "managed")
        parsers = services.Parsers(account, self.s3, self.functions)
        model = services.Model(account, self.s3, self.functions, has_batch)
        clients = {
            "s3": self.s3,
            "dynamodb": DynamoDB(account),
            "stepfunctions": StepFunctions(account, self.functions),
            "sns": self.notices,
            "events": self.notices,
            "bedrock": model,
            "bedrock-runtime": model,
            "bedrock-agent": self.knowledge_base,
            "bedrock-agent-runtime": self.knowledge_base,
            "bedrock-data-automation-runtime": parsers,
            "textract": parsers,
        }
        self.table = clients["dynamodb"]
        boto3.client = lambda service, **_: clients[service]
        time.time = time.monotonic = lambda: self.clock.now
        time.sleep = self.clock.sleep
        random.seed(1)
        settings = StackSettings.model_validate(_environment(region, parser, route))
        self.ports = replace(wiring.build_ports(settings), now=time.time, sleep=time.sleep)
        self.functions |= {name: Function(account, name, self.ports) for name in FUNCTIONS.split()}
        self.functions["Intake"].handler = self._take_events
        logging.getLogger("docweir").handlers = [account]
        self._replace_reading()
        threads.ThreadPoolExecutor = partial(Pool, self.clock)

    def upload(self, key, body):
        detail = {"object": {"key": key, "version-id": self.s3.upload(key, body)}}
        self._announce({"detail-type": "Object Created", "detail": detail})

    def add(self, key, file, is_announced=True):
        self.account.files[document_id(key)] = file
        upload = self.upload if is_announced else self.s3.upload
        upload(key, f"{file.pages} {file.kind}".encode())

    def wait(self, seconds):
        over = self.clock.timer(seconds)
        self.clock.run(lambda: over.is_done)

    def delete(self, key):
        del self.s3.inbox[key]
        self._announce({"detail-type": "Object Deleted", "detail": {"object": {"key": key}}})

    def start_schedules(self):
        schedules = {
            "Tick": TEMPLATE["Resources"]["TickFunction"]["Properties"]["Events"]["Schedule"]["Properties"]["Schedule"],
            "Reconcile": TEMPLATE["Parameters"]["ReconcileSchedule"]["Default"],
        }
        for name, rate in schedules.items():
            self._every(60 * int(rate.removeprefix("rate(").removesuffix(" minutes)")), self.functions[name])

    def _every(self, seconds, function):
        function.invoke({})
        self.clock.after(seconds, self._every, seconds, function)

    def _announce(self, event):
        self.account.plumbing["messages"] += given.EVENT + given.SQS_REQUEST
        self.queue.append(json.dumps(event))
        mapping = TEMPLATE["Resources"]["IntakeMapping"]["Properties"]
        if self.pollers < int(mapping["ScalingConfig"]["MaximumConcurrency"]):
            self.pollers += 1
            self.clock.drive(self._poll(int(mapping["BatchSize"])))

    def _poll(self, size):
        yield self.clock.timer(given.EVENT_DELAY)
        while self.queue:
            self.account.plumbing["messages"] += 2 * given.SQS_REQUEST
            self.account.plumbing["logs and traces"] += given.TRACE
            yield self.functions["Intake"].invoke([self.queue.pop() for _ in self.queue[-size:]])
        self.pollers -= 1

    def _take_events(self, bodies, _):
        """Powertools' batch processor is one object for the process, which calls here share."""
        for body in bodies:
            self.functions["Intake"].module.handle_record(SimpleNamespace(body=body))

    def _replace_reading(self):
        """Whatever looks inside a file or a parser's reply only takes the time that it would."""
        sleep = self.clock.sleep

        def text(pages):
            return [Block("paragraph", f"A paper of {pages} pages.", page=1)]

        def read(path, *_):
            pages, kind = path.read_text().split()
            pages = int(pages)
            sleep(given.READ_PAGE * pages)
            if kind == "corrupt":
                raise damaged("The PDF is damaged.")
            scans = [HardPage(page + 1, "scan") for page in range(pages)] if kind == "scan" else []
            return Extraction([] if scans else text(pages), pages=pages, hard_pages=scans)

        def merged(parsers, ours, jobs, fields_only):
            for job in jobs:
                parsers.engine(job.parser).read(job)
            sleep(given.READ_PAGE * ours.pages)
            scans = [replace(page, read_by=job.parser) for page in ours.hard_pages]
            scores = [PageScore(page.page, 500) for page in scans]
            return replace(ours, blocks=text(ours.pages), hard_pages=scans, scores=scores, parser=job.parser)

        def chunk(published, *_):
            pages = int(published.rpartition(" of ")[2].split()[0])
            sleep(given.CHUNK_PAGE * pages)
            return direct.chunks_of(published, pages)

        def check_pages(objects, key, path, reading, pages, deadline):
            sleep((given.DRAW_PAGE + given.CHECK_PAGE) * len(pages))
            return reading

        readers.read, parse.merged = read, merged
        revisions.chunk_published = outbox.chunk_published = chunk
        planning.document_format, planning._unfit_text = lambda _: "pdf", lambda *_: []
        planning.second_look = lambda path, read, *_: sleep(given.DRAW_PAGE * read.pages) or []
        extract.pages_file = lambda path, *_: nullcontext(path)
        lost_lines.check = check_pages
        inputs.as_file = lambda job, path: ("pdf", b"")
        bda.output_paths, bda.read_bda, textract.read_textract = lambda _: [], lambda _: Extraction([]), list


def _environment(region, parser, route):
    names = {name: name.partition("_")[0].lower() for name in ("INBOX_BUCKET", "WORK_BUCKET", "LEDGER_TABLE")}
    names |= {name: name.partition("_")[0].lower() for name in ("HELD_TOPIC", "BACKFILL_TOPIC", "BATCH_ROLE")}
    names |= {f"{name.upper()}_MACHINE": f"arn:stateMachine:{name}" for name in ("document", "sync", "backfill")}
    return names | {
        "KNOWLEDGE_BASE_ID": "BASE",
        "DATA_SOURCE_ID": "SOURCE",
        "INDEX_ROUTE": "chunker" if route == "chunker" else "direct",
        "VECTOR_STORE": "managed" if route == "managed" else "s3vectors",
        "TEXTRACT_TOPIC": "textract",
        "MODEL_ID": "auto",
        "AWS_REGION": region,
        "SYNC_SECONDS": TEMPLATE["Parameters"]["SyncSeconds"]["Default"],
        "BDA_PROJECT": f"arn:aws:bedrock:{region}:123456789012:data-automation-project/1" if parser == "bda" else "",
    }
