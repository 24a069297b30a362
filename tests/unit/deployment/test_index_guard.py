"""Which deploys the guard refuses."""

import io
import json
from unittest import mock

import pytest

from docweir.aws.custom_resource import Request
from docweir.deployment import index_guard
from docweir.reindex import commands
from functions.guard.app import handler
from scripts.local import sample
from tests.deployed.resolver import Resolved
from tests.two_indexes import deploy_second
from tests.world import CONTEXT, collection

KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
SECOND = {"SecondVectorStore": "s3vectors"}
THEIRS = {"ExistingKnowledgeBase": "KBEXISTING:their-role"}
RESOURCES = {"Ledger": "ledger", "KnowledgeBase": "KB", "DataSource": "KB|DS", "VectorIndex": "index"}
REPLACING = [
    {"EmbeddingModel": "titan2-256"},
    {"VectorStore": "opensearch"},
    {"IndexRoute": "direct"},
    {"KmsKeyArn": KEY},
    THEIRS,
]


@pytest.fixture
def stack(aws, monkeypatch):
    """A stack with one live document. tests/deployed/test_reindex.py has CloudFormation's own answers."""
    monkeypatch.setattr(index_guard, "_resources", lambda _: RESOURCES)
    monkeypatch.setattr(index_guard, "_is_rolling_back", lambda _: False)
    deploy_second(aws)
    aws.apply(collection())
    aws.upload("in/a.md", "Apples are red.")
    aws.drain()
    return aws


def event(old, new):
    """With None for `old`, the stack is of release 0.2.0."""
    properties = {"RequestType": "Create", "ResourceProperties": Resolved(**new).properties("IndexGuard")}
    if old is not None:
        properties |= {"RequestType": "Update", "OldResourceProperties": Resolved(**old).properties("IndexGuard")}
    return sample("guard") | properties


def refusal(old, new):
    return index_guard.refusal(Request.model_validate(event(old, new)))


def run(world, command):
    command(world.ports)
    world.drain()


@pytest.mark.parametrize("old", [{}, None], ids=["update", "upgrade"])
def test_a_change_of_the_index_that_answers_is_refused_with_the_steps(stack, old):
    for change in REPLACING:
        reason = refusal(old, change)
        assert f"Changing {next(iter(change))} would" in reason
        assert "SecondEmbeddingModel" in reason
        assert "docweir reindex start" in reason


@pytest.mark.parametrize("old", [{}, None], ids=["update", "upgrade"])
def test_a_second_index_can_be_added(stack, old):
    assert refusal(old, SECOND | {"SecondEmbeddingModel": "cohere-english"}) is None


def test_what_only_describes_someone_elses_knowledge_base_can_change(stack):
    described = {"ExistingKnowledgeBase": "KBEXISTING:new-role", "EmbeddingModel": "cohere-english", "KmsKeyArn": KEY}
    assert refusal(THEIRS, described) is None


def test_a_stack_with_no_documents_can_change(stack):
    stack.delete("in/a.md")
    stack.drain()
    assert refusal({}, REPLACING[0]) is None


def test_the_old_index_can_change_only_after_it_is_dropped(stack):
    run(stack, commands.start)
    assert "reindex drop" in refusal(SECOND, SECOND | REPLACING[0])
    run(stack, commands.drop)
    assert refusal(SECOND, SECOND | REPLACING[0]) is None
    assert "with VectorStore, EmbeddingModel" in refusal(SECOND, SECOND | {"SecondEmbeddingModel": "titan2-256"})


def test_a_second_index_in_use_can_never_be_removed(stack):
    assert refusal(SECOND, {}) is None
    run(stack, commands.start)
    assert "would delete an index" in refusal(SECOND, {"AllowBlankSearch": "today"})


def test_an_allowance_counts_for_one_deploy(stack):
    allowed = {"AllowBlankSearch": "today"}
    assert refusal({}, allowed | REPLACING[0]) is None
    assert refusal(allowed, allowed | REPLACING[0])


def test_a_rollback_is_never_refused(stack, monkeypatch):
    monkeypatch.setattr(index_guard, "_is_rolling_back", lambda _: True)
    assert refusal(REPLACING[0], {}) is None


def test_cloudformation_gets_a_reply_when_the_check_itself_fails(stack, monkeypatch):
    monkeypatch.setattr(index_guard, "_resources", lambda _: {"Ledger": "no-such-table"})
    with mock.patch("urllib.request.urlopen", return_value=io.BytesIO()) as urlopen:
        handler(event({}, REPLACING[0]), CONTEXT)
    reply = json.loads(urlopen.call_args.args[0].data)
    assert (reply["Status"], reply["PhysicalResourceId"]) == ("FAILED", "IndexGuard")
    assert "could not check" in reply["Reason"]
