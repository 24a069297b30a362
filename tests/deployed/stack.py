"""The real template, built and deployed by SAM CLI into ministack, with the doubles beside it."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import boto3
from botocore.config import Config

from docweir.model.embedding import DEFAULT, MODELS
from docweir.model.record import SIDECAR_SUFFIX, document_id, load_document
from scripts.build import ARCHITECTURE, run_sam
from scripts.toolchain import ROOT
from tests.deployed.launcher import running_ministack
from tests.deployed.layer.python import sitecustomize as hook
from tests.doubles.account import Account
from tests.doubles.batch import Batch
from tests.doubles.bda import PROJECT, Bda
from tests.doubles.bedrock import Bedrock
from tests.doubles.converse import Converse
from tests.doubles.direct import DirectBedrock
from tests.doubles.server import Server
from tests.doubles.textract import Textract
from tests.doubles.transformation import DataSource, chunker_on_lambda

NAME = "docweir"  # samconfig.toml's
PATIENCE_SECONDS = 300


def note(words):
    return f"# Note\n\nThis note is about {words}, and it is long enough to be worth indexing.\n"


def eventually(look, what, seconds=PATIENCE_SECONDS):
    """Call `look` until its result is true, and return that. `what`, a text or a function, describes a failed wait."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.25)
    return found


def whole_lines(path, start=0):
    """Return the lines of a file that other processes append to, without a last one that is half written."""
    if not path.exists():
        return []
    return [line.decode() for line in path.read_bytes()[start:].split(b"\n")[:-1]]


@contextmanager
def account(build, folder):
    """Yield an empty account, for a test that prepares it before `Stack.deploy`."""
    services = [name for double in (Bedrock, Bda, Textract, Converse, Batch, Account) for name in double.services]
    with Server(services=services) as doubles, running_ministack(folder, doubles.environment) as endpoint:
        yield Stack(build, folder, endpoint, doubles)


@contextmanager
def deploy(build, folder, sync_seconds=1, **parameters):
    with account(build, folder) as stack:
        stack.deploy(SyncSeconds=sync_seconds, **parameters)
        yield stack


class Stack:
    """A deployed stack, with what a user can do to it and what a test can see of it."""

    def __init__(self, build, folder, endpoint, doubles):
        self.build, self.folder, self.endpoint, self.doubles = build, folder, endpoint, doubles
        self.client = cache(self._client)
        self.may = cache(self._may)
        self.parameters = {"Architecture": ARCHITECTURE, "SyncSeconds": 1}
        self._versions = {}  # of each key's last upload, or None after its deletion
        self._is_stuck = False
        self.bedrock = None
        self.second = None  # the double of the second index
        self.bda = Bda(self.client("s3"), self._deliver)
        self.model = Converse()
        self.textract = Textract(self.client("s3"), lambda notice: self.client("sns").publish(**notice))
        self.account = Account(self.bda.projects)
        for double in (self.bda, self.textract, self.model, self.account):
            doubles.add(double)
        doubles.authorize = self.may

    def sam(self, *arguments):
        variables = {"AWS_ENDPOINT_URL": self.endpoint, "SAM_CLI_POLL_DELAY": "0.3"}
        return run_sam(*arguments, "--config-file", ROOT / "samconfig.toml", variables=variables)

    def deploy(self, **parameters):
        """Create the stack, or update it. Parameters that are not named keep their values."""
        self.parameters |= parameters
        overrides = [f'{name}="{value}"' for name, value in self.parameters.items()]
        template = self.build / "template.yaml"
        self.sam("deploy", "--template-file", template, "--no-progressbar", "--parameter-overrides", *overrides)
        [described] = self.client("cloudformation").describe_stacks(StackName=NAME)["Stacks"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in described["Outputs"]}
        self.ids = self._ids(NAME)
        self.inbox = self.outputs["InboxBucket"]
        hook.append(self.folder / "deployed.jsonl", parameters=self.parameters, ids=self.ids)
        self.may.cache_clear()
        self._serve_bedrock()
        self._serve_second_index()
        self._serve_bda_project()

    def _ids(self, name):
        """Physical ids by logical id, those of nested stacks included."""
        ids = {}
        for resource in self.client("cloudformation").describe_stack_resources(StackName=name)["StackResources"]:
            ids[resource["LogicalResourceId"]] = resource["PhysicalResourceId"]
            if resource["ResourceType"] == "AWS::CloudFormation::Stack":
                ids = self._ids(resource["PhysicalResourceId"]) | ids
        return ids

    def _deliver(self, event):
        """Only AWS may put an `aws.bedrock` event on the bus, so this follows the deployed rule to its targets."""
        events = self.client("events")
        envelope = {"id": "1", "account": "000000000000", "region": "us-east-1", "time": "2027-01-01T09:00:00Z"}
        body = json.dumps(envelope | {"resources": []} | event)
        for rule in map(self.rule, ("ResumeFunctionBda", "BackfillFunctionBatch")):
            pattern = events.describe_rule(Name=rule)["EventPattern"]
            if events.test_event_pattern(EventPattern=pattern, Event=body)["Result"]:
                for target in events.list_targets_by_rule(Rule=rule)["Targets"]:
                    self.client("lambda").invoke(FunctionName=target["Arn"], Payload=body)

    def _client(self, service, role=None):
        """Return a client that acts as the account's owner, or as the role of that name."""
        is_double = service in self.doubles.services
        keys = {"aws_access_key_id": role, "aws_secret_access_key": "testing", "aws_session_token": "testing"}
        return boto3.Session(**keys if role else {}).client(
            service, endpoint_url=self.doubles.url if is_double else self.endpoint, config=Config(read_timeout=900)
        )

    def _may(self, role, action, resource):
        if role == os.environ["AWS_ACCESS_KEY_ID"]:
            return True
        [result] = self.client("iam").simulate_principal_policy(
            PolicySourceArn=f"arn:aws:iam::000000000000:role/{role}", ActionNames=[action], ResourceArns=[resource]
        )["EvaluationResults"]
        return result["EvalDecision"] == "allowed"

    def rule(self, logical_id):
        return self.ids[logical_id].rpartition("/")[2]

    def recorded(self, kind=""):
        """The resources that ministack only records: each one's Type, LogicalId, resolved Properties and Attributes."""
        records = (json.loads(path.read_text()) for path in sorted(self.folder.glob("resources/*.json")))
        return [record for record in records if record["Type"].endswith(kind)]

    def properties(self, logical_id):
        [found] = [record["Properties"] for record in self.recorded() if record["LogicalId"] == logical_id]
        return found

    def _serve_bda_project(self):
        """Let the double know the stack's project, which an update may have replaced."""
        if "BdaProject" in self.outputs:
            self.bda.projects.setdefault(self.outputs["BdaProject"], self.bda.projects[PROJECT])

    def _serve_bedrock(self):
        """Let the double know the stack's knowledge base and data sources, which an update may have replaced."""
        if not self.bedrock or self.bedrock.source.knowledge_base_id != self.outputs["KnowledgeBaseId"]:
            self.bedrock = self._bedrock()
            self.batch = Batch(self.client("s3", self.ids["BatchRole"]), self.model, self._deliver)
            self.doubles.add(self.bedrock)
            self.doubles.add(self.batch)
        self.bedrock.store, self.bedrock.supplemental = self.outputs["VectorStore"], self.ids.get("SupplementalBucket")
        self.bedrock.account = self.account
        self.bedrock.index_arn = self.ids.get("VectorIndex", self.bedrock.index_arn)
        self.bedrock.follow(self._data_sources(self.outputs["KnowledgeBaseId"]))
        self.bedrock.rates["start"] = 1 / self.parameters["SyncSeconds"]  # at the default of 10, AWS's own rate

    def _serve_second_index(self):
        knowledge_base = self.outputs.get("SecondKnowledgeBaseId")
        if not knowledge_base:
            return
        if not self.second or self.second.source.knowledge_base_id != knowledge_base:
            self.second = self._bedrock("Second")
        self.second.store, self.second.rates = self.outputs["SecondVectorStore"], self.bedrock.rates
        self.second.index_arn = self.ids.get("SecondVectorIndex", "")
        self.second.follow(self._data_sources(knowledge_base))
        self.doubles.add(self.second, only=self.second.is_named_in)

    def _data_sources(self, knowledge_base):
        sources = self.recorded("::DataSource")
        return [each for each in sources if each["Properties"]["KnowledgeBaseId"] == knowledge_base]

    def _bedrock(self, which=""):
        """`which` is "Second" for the second index."""
        data_source = self.properties(f"{which}DataSource")
        if self.parameters.get(f"{which}IndexRoute") == "direct":
            return self._direct_bedrock(data_source, which)
        bucket = data_source["DataSourceConfiguration"]["S3Configuration"]
        ingestion = data_source["VectorIngestionConfiguration"]
        assert ingestion["ChunkingConfiguration"] == {"ChunkingStrategy": "NONE"}, (
            "the double has no chunker of its own"
        )
        custom = ingestion["CustomTransformationConfiguration"]
        [transformation] = custom["Transformations"]
        intermediate = urlsplit(custom["IntermediateStorage"]["S3Location"]["URI"])
        [prefix] = bucket["InclusionPrefixes"]
        source = DataSource(bucket["BucketArn"].rpartition(":")[2], intermediate.netloc, prefix, intermediate.path[1:])
        source_id = self.outputs[f"{which}DataSourceId"]
        source = replace(source, knowledge_base_id=data_source["KnowledgeBaseId"], id=source_id)
        source = replace(source, model=MODELS[self.parameters.get(f"{which}EmbeddingModel", DEFAULT)].model_id)
        role = self.ids.get(f"{which}KnowledgeBaseRole") or self.parameters["ExistingKnowledgeBase"].partition(":")[2]
        arn = transformation["TransformationFunction"]["TransformationLambdaConfiguration"]["LambdaArn"]
        return Bedrock(source, self.client("s3", role), chunker_on_lambda(self.client("lambda", role), arn))

    def _direct_bedrock(self, data_source, which):
        """A custom data source reads no bucket and calls no chunker."""
        is_managed = self.outputs[f"{which}VectorStore"] == "managed"
        kind = "MANAGED_KNOWLEDGE_BASE_CONNECTOR" if is_managed else "CUSTOM"
        assert data_source["DataSourceConfiguration"]["Type"] == kind
        assert data_source["VectorIngestionConfiguration"] == {"ChunkingConfiguration": {"ChunkingStrategy": "NONE"}}
        ids = {"knowledge_base_id": data_source["KnowledgeBaseId"], "id": self.outputs[f"{which}DataSourceId"]}
        model = MODELS[self.parameters.get(f"{which}EmbeddingModel", DEFAULT)].model_id
        return DirectBedrock(DataSource(self.ids["WorkBucket"], "none", model=model, **ids), s3=None, chunker=None)

    # What a user does

    def upload(self, key, body):
        s3 = self.client("s3")
        reply = s3.put_object(Bucket=self.inbox, Key=key, Body=body)
        version = reply.get("VersionId")
        if not version:
            modified = s3.head_object(Bucket=self.inbox, Key=key)["LastModified"]
            version = f"{reply['ETag'][1:-1]}@{modified.timestamp():.0f}"
        self._versions[key] = version
        return self._versions[key]

    def delete(self, key):
        self.client("s3").delete_object(Bucket=self.inbox, Key=key)
        self._versions[key] = None

    def docweir(self, command, *arguments, status=0):
        """Run a command with --stack, and return its JSON lines."""
        process = self._process(command, *arguments, "--json")
        result = subprocess.run(**process, capture_output=True, timeout=600, check=False)
        assert result.returncode == status, result.stderr + result.stdout
        return [json.loads(line) for line in result.stdout.splitlines()]

    @contextmanager
    def review_page(self):
        """Run `docweir review`, and yield the address that it prints."""
        with subprocess.Popen(**self._process("review"), stdout=subprocess.PIPE) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    def _process(self, command, *arguments):
        """Return the arguments for `subprocess` that run a command on this stack, with its calls to AWS recorded."""
        paths = filter(None, (str(Path(hook.__file__).parent), os.environ.get("PYTHONPATH")))
        caller = f"docweir {command}{' --setup' * ('--setup' in arguments)}"  # which needs other permissions
        hooked = {
            "DEPLOYMENT_FOLDER": str(self.folder),
            "DEPLOYMENT_CALLER": caller,
            "PYTHONPATH": os.pathsep.join(paths),
        }
        return {
            "args": [Path(sys.executable).with_name("docweir"), command, *arguments, "--stack", NAME],
            "env": os.environ | self.doubles.environment | hooked | {"AWS_ENDPOINT_URL": self.endpoint},
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "text": True,
        }

    def apply(self, policy):
        """Apply a policy, and wait until the files that it affects are read again, as they may be another test's."""
        self.docweir("apply", policy, "--yes")
        self.wait_until_idle()

    def invoke(self, logical_id, event):
        reply = self.client("lambda").invoke(FunctionName=self.ids[logical_id], Payload=json.dumps(event))
        payload = json.load(reply["Payload"])
        assert "FunctionError" not in reply, payload
        return payload

    @contextmanager
    def losing_events(self):
        rule = self.rule("InboxRule")
        self.client("events").disable_rule(Name=rule)
        try:
            yield
        finally:
            self.client("events").enable_rule(Name=rule)

    @contextmanager
    def faults(self, **plan):
        """See test_faults.py for a whole plan. `pace` scales back-offs, and timeouts unless `timeout_pace` does."""
        draft = self.folder / "faults.draft"
        draft.write_text(json.dumps(plan))
        path = draft.replace(self.folder / "faults.json")
        try:
            yield
        finally:
            path.unlink()

    # What there is to see

    def document(self, key):
        found = self.client("dynamodb").get_item(TableName=self.ids["Ledger"], Key={"id": {"S": document_id(key)}})
        return load_document(found["Item"]["record"]["S"]) if "Item" in found else None

    def wait(self, key, condition, seconds=PATIENCE_SECONDS):
        """Return the record, once it reflects the last `upload` or `delete` and meets the condition."""

        def look():
            document = self.document(key)
            seen = document and [source and source.version for source in (document.source, document.sidecar)]
            is_current = seen == [self._versions[key], self._versions[key] and self._versions.get(key + SIDECAR_SUFFIX)]
            return document if is_current and condition(document) else None

        return eventually(look, lambda: f"{key}: {self.document(key)!r}\n{self.errors()[-3:]}", seconds)

    def settled(self, key, seconds=PATIENCE_SECONDS):
        return self.wait(key, lambda document: not document.queue and not document.is_in_progress, seconds)

    def chunks(self, key):
        """Return a document's chunks straight from the index, in order."""
        found = self.bedrock.index.search("all", {"equals": {"key": "source_id", "value": document_id(key)}}, 100)
        return sorted(found, key=lambda chunk: int(chunk.metadata.get("chunk_id", "-0").rpartition("-")[2]))

    def text(self, key):
        return "\n".join(chunk.text for chunk in self.chunks(key))

    def stored(self, key):
        """The keys of a document's derived data."""
        pages = self.client("s3").get_paginator("list_objects_v2").paginate(Bucket=self.ids["WorkBucket"])
        return [
            found["Key"] for page in pages for found in page.get("Contents", ()) if document_id(key) in found["Key"]
        ]

    def executions(self, machine, status):
        listed = self.client("stepfunctions").list_executions(
            stateMachineArn=self.outputs[machine], statusFilter=status
        )
        return [execution["executionArn"] for execution in listed["executions"]]

    def messages(self, queue):
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        attributes = self.client("sqs").get_queue_attributes(QueueUrl=self.ids[queue], AttributeNames=names)[
            "Attributes"
        ]
        return sum(int(attributes[name]) for name in names)

    def unfinished(self):
        """Waiting messages and running executions, asked for in the order in which work flows."""
        count = self.messages("IntakeQueue")
        found = [f"{count} messages in the intake queue"] if count else []
        for machine in ("BackfillMachine", "DocumentMachine", "SyncMachine"):
            found += self.executions(machine, "RUNNING")
        return found

    def wait_until_idle(self):
        def described():
            keys = {document_id(key): key for key in self._versions}
            return [keys.get(each.rpartition(":")[2].partition("-")[0], each) for each in self.unfinished()]

        seconds = 0 if self._is_stuck else PATIENCE_SECONDS  # after one failed wait, later tests fail at once
        self._is_stuck = True
        eventually(lambda: not self.unfinished(), lambda: f"the end of {described()}", seconds)
        self._is_stuck = False

    def errors(self):
        """Every exception that a function has raised."""
        return self.lines("errors")

    def lines(self, name):
        return list(map(json.loads, whole_lines(self.folder / f"{name}.jsonl")))
