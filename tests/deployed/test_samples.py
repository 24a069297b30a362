"""Each sample in events/ does real work on its built function, against what `make local` serves."""

import json
import re
import subprocess
import sys

import boto3
import pytest

from docweir.model.record import Document
from scripts.invoke import NAMES, invoke
from scripts.local import EVENTS, VARIABLES, sample
from scripts.toolchain import ROOT, environment
from tests.examples import assert_shown, steps

# In an order in which no sample does another's work. Each is given the reply, and the record under its own name.
EFFECTS = {
    "intake": lambda reply, document: reply == {"batchItemFailures": []} and document.queue[0] == "read",
    "admit": lambda reply, document: reply["admitted"],
    "extract": lambda reply, document: document.content.pages > 0,
    "wait": lambda reply, document: document.processing.parsing.task_token == "a-task-token",
    "resume": lambda reply, document: document.processing.parsing.wakes == 1,
    "enrich": lambda reply, document: document.content.answers == {"is_policy": True},
    "backfill": lambda reply, document: reply["done"] and document.run == reply["run"],
    "reasons": lambda reply, document: "RESOURCE_IGNORED" in document.history[-1].what,
    "gate": lambda reply, document: reply["outcome"] == "auto_index" and document.processing.candidate.chunks > 1,
    "hold": lambda reply, document: document.held.code == "too-large",
    "confirm": lambda reply, document: reply["unconfirmed"] == 0 and document.state == "live",
    "settle": lambda reply, document: reply["ended"] and document.queue[0] == "confirm",
    "publish": lambda reply, document: reply["job"] and document.queue[0] == "job",
    "stage": lambda reply, document: document.queue[0] == "content",
    "tick": lambda reply, document: reply is None,
    "search": lambda reply, document: "20 weeks" in reply["hits"][0]["text"],
    "endpoint": lambda reply, document: "https://login.example.com" in reply["body"],
    "check": lambda reply, document: (reply["cases"], reply["failed"]) == (1, 0),
    "reconcile": lambda reply, document: reply["lost_events"] > 0 and document.queue[0] == "read",
    "reindex": lambda reply, document: reply["done"],
    "guard": lambda reply, document: reply["Status"] == "SUCCESS",
    "chunker": lambda reply, document: reply["outputFiles"][0]["contentBatches"],
}

# SAM CLI's own code, up to the point where it would need Docker.
SAM_VARIABLES = """
import json, sys
from samcli.commands.local.lib.local_lambda import LocalLambdaRunner
from samcli.lib.providers.sam_function_provider import SamFunctionProvider
from samcli.lib.providers.sam_stack_provider import SamLocalStackProvider

provider = SamFunctionProvider(SamLocalStackProvider.get_stacks(sys.argv[1])[0])
runner = LocalLambdaRunner(None, provider, ".", ".", env_vars_values=json.load(open(sys.argv[2])))
print(json.dumps([runner._make_env_vars(function).resolve() for function in provider.get_all()]))
"""


@pytest.fixture(scope="module")
def endpoint():
    command = [sys.executable, "-m", "scripts.local", "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def test_every_function_has_a_sample():
    assert sorted(path.stem for path in EVENTS.glob("*.json") if path.stem != "env") == NAMES == sorted(EFFECTS)


@pytest.mark.parametrize("name", EFFECTS)
def test_the_sample_runs(built, endpoint, name):
    reply = invoke(built, name, sample(name), endpoint)
    assert not reply.is_error, reply.payload
    items = boto3.client("dynamodb", endpoint_url=endpoint).scan(TableName=VARIABLES["LEDGER_TABLE"])["Items"]
    records = (item["record"]["S"] for item in items if "key" in item and item["key"]["S"].startswith(f"{name}/"))
    assert EFFECTS[name](reply.payload, next(map(Document.model_validate_json, records), None))


def test_a_failing_function_reports_its_error_as_lambda_does(built, endpoint):
    reply = invoke(built, "admit", {"generation": "first"}, endpoint)
    assert reply.is_error
    assert reply.payload["errorType"] == "ValidationError"


def test_make_invoke_runs_every_sample_without_an_error(built):
    result = subprocess.run(["make", "invoke", f"BUILT={built}"], cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
    assert re.findall(r"^== (\w+)$", result.stdout, re.MULTILINE) == NAMES


def test_make_invoke_prints_the_chunks_that_the_tutorial_shows(built):
    command = ["make", "invoke", "FUNCTION=chunker", f"BUILT={built}"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert_shown(dict(steps("chunker-alone.md"))["make invoke FUNCTION=chunker\n"], printed)


def test_the_seeded_bucket_answers_to_the_host_name_that_a_container_uses(endpoint):
    def as_container(request, **_):
        request.headers["Host"] = VARIABLES["AWS_ENDPOINT_URL"].removeprefix("http://")

    s3 = boto3.client("s3", endpoint_url=endpoint)
    s3.meta.events.register("before-send", as_container)
    assert s3.get_object(Bucket=VARIABLES["INBOX_BUCKET"], Key="intake/leave.md")["ContentLength"] > 0


def test_sam_hands_every_function_the_local_environment(built):
    command = [environment("sam") / "bin/python", "-c", SAM_VARIABLES, built / "template.yaml", EVENTS / "env.json"]
    environments = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert [variables["AWS_ENDPOINT_URL"] for variables in environments] == [VARIABLES["AWS_ENDPOINT_URL"]] * len(NAMES)
    assert {item for variables in environments for item in variables.items()} >= VARIABLES.items()
