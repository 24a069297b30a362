"""Error kinds, real replies and the handlers' own translation of events."""

import importlib
import json
from dataclasses import replace
from unittest.mock import Mock

import boto3
import pytest
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ClientError, EndpointConnectionError, NoCredentialsError

from docweir.aws.client import client
from docweir.aws.machines import StepFunctions
from docweir.aws.slots import Slots
from docweir.aws.telemetry import observed
from docweir.errors import Hold, Misconfigured, Retry, UsageError
from docweir.model.record import Work
from docweir.runtime import stack as wiring
from tests.world import CONTEXT


def reply_with(service, status, body):
    client(service).meta.events.register("before-call", lambda **_: (AWSResponse("", status, {}, None), body))


@pytest.mark.parametrize(
    ("status", "code", "message", "kind"),
    [
        (429, "ThrottlingException", "", Retry),
        (500, "InternalServerException", "", Retry),
        (400, "ServiceQuotaExceededException", "", Retry),
        (400, "ValidationException", "ongoing KnowledgeBaseDocuments API request", Retry),
        (400, "ValidationException", "Something else", Misconfigured),
        (403, "AccessDeniedException", "", Misconfigured),
        (404, "ResourceNotFoundException", "", Misconfigured),
        (400, "NeverSeenBefore", "", ClientError),
    ],
)
def test_each_failure_has_one_kind(aws, status, code, message, kind):
    reply_with("bedrock-agent", status, {"Error": {"Code": code, "Message": message}})
    with pytest.raises(kind):
        aws.ports.knowledge_base.job("JOBEXAMPL1")


@pytest.mark.parametrize(
    ("error", "kind", "words"),
    [
        (EndpointConnectionError(endpoint_url="s3"), Retry, "Could not connect"),
        (NoCredentialsError(), Misconfigured, "Run `aws configure`"),
    ],
)
def test_a_request_that_is_never_sent_has_a_kind_too(aws, error, kind, words):
    def fail(**_):
        raise error

    client("s3").meta.events.register("request-created", fail)
    with pytest.raises(kind, match=words):
        aws.ports.objects.put("a", b"")


@pytest.mark.parametrize("code", ["TaskTimedOut", "TaskDoesNotExist", "InvalidToken"])
def test_a_task_token_that_no_longer_works_resumes_nothing(aws, code):
    reply_with("stepfunctions", 400, {"Error": {"Code": code}})
    assert not StepFunctions("unused", "unused", 1).resume("token")


def test_a_slot_that_others_keep_taking_is_tried_again_later():
    ledger = Mock(**{"holder.return_value": None, "hand_over.return_value": False})
    with pytest.raises(Retry, match="keep changing"):
        Slots(ledger, "bda", 5).take("job")


def test_real_replies_are_understood(aws, shared):
    samples = shared / "aws/samples/knowledge-bases"
    reply_with("bedrock-agent-runtime", 200, json.loads((samples / "retrieve-text-score-above-one.json").read_text()))
    theirs = replace(aws.ports.knowledge_base, data_source="DSEXAMPLE1")
    passages = theirs.retrieve("q", {"equals": {"key": "a", "value": 1}}, 5)
    assert [(round(passage.score, 1), passage.metadata) for passage in passages] == [(1.4, {}), (1.3, {})]
    reasons = (samples / "failure-reasons-token-limit.json").read_text()
    reasons = json.loads(reasons.replace("bulk_chunks/1/example/chunk_p5_1.txt", f"published/{'a' * 32}.md"))
    reply_with("bedrock-agent", 200, {"ingestionJob": {"status": "COMPLETE", "failureReasons": reasons}})
    assert "Too many input tokens" in aws.ports.knowledge_base.job("JOBEXAMPL1").failures["a" * 32]


def test_an_unreadable_policy_is_not_no_policy(aws):
    boto3.client("dynamodb").put_item(TableName="ledger", Item={"id": {"S": "policy"}, "body": {"B": b"rubbish"}})
    with pytest.raises(Misconfigured):
        aws.upload("in/a.md", "Text.")


def test_repeated_starts_and_wakes_share_an_execution(aws):
    machines = boto3.client("stepfunctions")
    definition = json.dumps({"StartAt": "A", "States": {"A": {"Type": "Succeed"}}})
    role = "arn:aws:iam::123456789012:role/machine"
    arn = machines.create_state_machine(name="m", definition=definition, roleArn=role)["stateMachineArn"]
    port = StepFunctions(arn, arn, 10**9)
    for _ in range(2):
        port.start_document(Work(id="a" * 32, generation=1))
        port.wake_sync()
    executions = machines.list_executions(stateMachineArn=arn)["executions"]
    assert len(executions) == 2
    assert port.is_running(executions[0]["executionArn"])
    assert not port.is_running(executions[0]["executionArn"] + "0")


def test_a_missing_stack_or_variable_is_named_without_quoting_the_environment(aws, monkeypatch):
    with pytest.raises(UsageError, match="No stack named absent"):
        wiring.stack_ports("absent")
    monkeypatch.delenv("LEDGER_TABLE")
    wiring.function_wiring.cache_clear()
    with pytest.raises(Misconfigured, match=r"lacks a valid LEDGER_TABLE\.$"):
        wiring.function_ports()


def handle(name, event, world, monkeypatch):
    app = importlib.import_module(f"functions.{name}.app")
    monkeypatch.setattr(app, "function_ports", lambda: world.ports)
    return app.handler(event, CONTEXT)


def message(number, key):
    return {"messageId": str(number), "body": json.dumps({"detail": {"object": {"key": key}}})}


def test_intake_takes_raw_and_encoded_keys(aws, monkeypatch):
    for key in ("in/a+b 5%.md", "in/café menu.md", "in/folder/"):
        aws.write(key, b"" if key.endswith("/") else b"Text.")
    records = [message(1, "in/a+b 5%.md"), message(2, "in/caf%C3%A9+menu.md"), message(3, "in/folder/")]
    assert handle("intake", {"Records": records}, aws, monkeypatch) == {"batchItemFailures": []}
    assert sorted(document.key for document in aws.ports.ledger.documents()) == ["in/a+b 5%.md", "in/café menu.md"]


@pytest.mark.parametrize("others", [[], [message(1, "in/a.md")]])
def test_intake_fails_only_the_bad_message(aws, monkeypatch, others):
    records = [*others, {"messageId": "bad", "body": "{}"}]
    failures = handle("intake", {"Records": records}, aws, monkeypatch)["batchItemFailures"]
    assert failures == [{"itemIdentifier": "bad"}]


def test_a_hold_survives_its_trip_through_step_functions(aws, monkeypatch):
    error = Hold("some-code", "Line 2: it is wrong.", 'Rename "a Repair: b".')
    work = aws.upload("in/a.md", "Text.").work.model_dump()

    @observed
    def step(event, context):
        raise error

    with pytest.raises(Exception, match="some-code") as raised:
        step(work, Mock())
    assert type(raised.value).__name__ == "Hold"
    cause = json.dumps({"errorMessage": str(raised.value), "errorType": "Hold", "stackTrace": []})
    handle("hold", work | {"cause": cause}, aws, monkeypatch)
    assert tuple(aws.document("in/a.md").held.model_dump(exclude_defaults=True).values()) == error.args


def test_a_hold_from_an_execution_of_release_0_2_0_is_understood(aws, monkeypatch):
    error = Hold("some-code", "Line 2: it is wrong.", "Fix it.")
    cause = json.dumps({"errorMessage": "some-code: Line 2: it is wrong. Repair: Fix it.", "errorType": "Hold"})
    handle("hold", aws.upload("in/a.md", "Text.").work.model_dump() | {"cause": cause}, aws, monkeypatch)
    assert tuple(aws.document("in/a.md").held.model_dump(exclude_defaults=True).values()) == error.args
