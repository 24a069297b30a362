"""`docweir check --setup`, on moto and a double of the account, with no stack."""

import json
import os
from unittest import mock

import boto3
import pytest
from click.testing import CliRunner
from moto import mock_aws

from docweir.aws.client import client
from docweir.cli import main
from tests.doubles.account import BASE_ID, MODELS, NOVA, OPENSEARCH, ROLE, TITAN, Account
from tests.doubles.server import Server
from tests.examples import blocks

pytestmark = pytest.mark.slow

BASE = f"{BASE_ID}:{ROLE}"
COHERE = "cohere.embed-english-v3"
ON_MANAGED = {"VectorStore": "managed", "IndexRoute": "direct"}
MANAGED = {
    "type": "MANAGED",
    "managedKnowledgeBaseConfiguration": {"embeddingModelType": "CUSTOM", "embeddingModelArn": MODELS + TITAN},
}


def report_eventbridge(http_response, parsed, **_):
    """moto leaves the setting out of its reply."""
    if "files" in http_response.url:
        parsed["EventBridgeConfiguration"] = {}


@pytest.fixture
def account():
    double = Account()
    with (
        mock.patch.dict(os.environ),
        mock_aws(config={"core": {"reset_boto3_session": False}}),
        Server(double) as server,
    ):
        del os.environ["AWS_ENDPOINT_URL"]
        os.environ |= server.environment
        client.cache_clear()
        boto3.client("iam").create_role(RoleName=ROLE, Path="/service-role/", AssumeRolePolicyDocument="{}")
        double.s3, double.kms = boto3.client("s3"), boto3.client("kms")
        double.s3.create_bucket(Bucket="files")
        client("s3").meta.events.register("after-call.s3.GetBucketNotificationConfiguration", report_eventbridge)
        yield double
    client.cache_clear()


def check(**parameters):
    """Its failures and its notes."""
    options = [f"--parameter={name}={value}" for name, value in parameters.items()]
    result = CliRunner().invoke(main, ["check", "--setup", "--json", *options], catch_exceptions=False)
    results = [json.loads(line) for line in result.stdout.splitlines()]
    failures = [finding["failure"] for each in results for finding in each["findings"]]
    assert result.exit_code == bool(failures), result.stderr
    return failures, " ".join(note for each in results for note in each["notes"])


def fault(**parameters):
    [failure], _ = check(**parameters)
    return failure


def documented_statements():
    [text] = blocks("manage-stack.md#use-your-own-key", "json")
    return json.loads(text.replace("ACCOUNT", "123456789012").replace("REGION", "us-east-1"))


def make_key(account, statements, **settings):
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    return account.kms.create_key(Policy=policy, **settings)["KeyMetadata"]["Arn"]


def test_a_sound_account_passes_with_the_documented_key_policy(account):
    assert check() == ([], "")
    assert check(KmsKeyArn=make_key(account, documented_statements())) == ([], "")
    failures, notes = check(ExistingInbox="files:docs/", ExistingKnowledgeBase=BASE)
    assert failures == []
    assert all(words in notes for words in ("Versioning is off", "no file under", "without a filter"))


def test_each_missing_statement_of_the_key_policy_is_given_in_full(account):
    statements = documented_statements()
    assert len(statements) == 5
    for missing in statements:
        failure = fault(KmsKeyArn=make_key(account, [each for each in statements if each != missing]))
        assert json.loads(failure.partition("Add this statement: ")[2]) == missing


def test_a_statement_with_too_few_actions_fails_and_one_with_another_condition_is_noted(account):
    first, events, *rest = documented_statements()
    assert "events.amazonaws.com" in fault(
        KmsKeyArn=make_key(account, [first, events | {"Action": "kms:Decrypt"}, *rest])
    )
    narrow = events | {"Condition": {"ArnLike": {"aws:SourceArn": "arn:aws:events:*:*:rule/other"}}}
    failures, notes = check(KmsKeyArn=make_key(account, [first, narrow, *rest]))
    assert (failures, "not evaluated" in notes) == ([], True)


def test_an_unusable_key_is_named(account):
    key = make_key(account, documented_statements())
    assert fault(KmsKeyArn=key.rpartition("/")[2]).endswith(f"KmsKeyArn={key}")
    account.kms.disable_key(KeyId=key)
    assert "Enable it" in fault(KmsKeyArn=key)
    assert "symmetric" in fault(KmsKeyArn=make_key(account, [], KeySpec="RSA_2048", KeyUsage="ENCRYPT_DECRYPT"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("s3://files/docs/2027", "files:docs/2027/"), ("files/", "files"), ("files:docs", "files:docs/")],
)
def test_a_bucket_typed_another_way_gets_the_right_spelling(account, typed, meant):
    assert fault(ExistingInbox=typed).endswith(f"ExistingInbox={meant}")


def test_a_bucket_that_is_absent_elsewhere_silent_or_under_a_closed_key_is_named(account):
    assert "has no bucket absent" in fault(ExistingInbox="absent")
    account.s3.create_bucket(Bucket="far", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
    assert "Deploy in eu-west-1" in fault(ExistingInbox="far")
    account.s3.create_bucket(Bucket="silent")
    assert fault(ExistingInbox="silent").startswith("EventBridge is off")
    default = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": make_key(account, [])}
    rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": default}]}
    account.s3.put_bucket_encryption(Bucket="files", ServerSideEncryptionConfiguration=rules)
    assert "does not let in arn:aws:iam::123456789012:root" in fault(ExistingInbox="files")


@pytest.mark.parametrize(
    ("change", "parameters", "words"),
    [
        ({"configuration": {"type": "KENDRA"}}, {}, "a kendra knowledge base"),
        ({"configuration": {"type": "MANAGED"}}, ON_MANAGED, "built-in embedding model"),
        ({"configuration": MANAGED}, {}, "VectorStore=managed IndexRoute=direct"),
        ({"configuration": MANAGED}, {"VectorStore": "managed"}, "Set IndexRoute=direct"),
        ({}, ON_MANAGED, "VectorStore=s3vectors"),
        ({"status": "FAILED"}, {}, "It is FAILED"),
        ({"non_filterable": []}, {}, "non-filterable keys AMAZON_BEDROCK_TEXT, AMAZON_BEDROCK_METADATA"),
        ({"non_filterable": ["AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA", "tenant"]}, {}, "filter on tenant"),
        ({"index_mode": "CLASSIC"}, {}, "UpdateIndexMode is free"),
        ({"storage": {"type": "PINECONE"}}, {}, "not PINECONE"),
        ({"storage": OPENSEARCH}, {}, "VectorStore=opensearch"),
        (
            {"storage": OPENSEARCH, "fields": {"vector": {"method": {"engine": "nmslib"}}}},
            {"VectorStore": "opensearch"},
            "faiss",
        ),
        ({"data_sources": dict.fromkeys("abcde", "other")}, {}, "5 data sources of 5"),
        ({}, {"NativeSources": "bda"}, "supplemental storage"),
        ({}, {"ExistingKnowledgeBase": BASE_ID}, f"ExistingKnowledgeBase={BASE}"),
        ({}, {"ExistingKnowledgeBase": "KBMISSPELT:role"}, "was not found"),
        ({}, {"ExistingKnowledgeBase": "my base"}, "must be ID:ROLE"),
    ],
)
def test_a_knowledge_base_that_would_fail_is_named_with_its_repair(account, change, parameters, words):
    vars(account).update(change)
    assert words in fault(**{"ExistingKnowledgeBase": BASE} | parameters)


def test_a_managed_knowledge_base_with_its_own_model_passes_and_has_room_for_many_data_sources(account):
    account.configuration = MANAGED
    account.data_sources = dict.fromkeys("abcde", "other")
    failures, notes = check(ExistingKnowledgeBase=BASE, **ON_MANAGED)
    assert failures == []
    assert "Changes then wait" in notes


def test_an_opensearch_field_that_would_match_by_words_is_named(account):
    account.storage = OPENSEARCH
    account.fields |= {"tenant": {"type": "text"}, "audience": {"type": "text", "fields": {"keyword": {}}}}
    assert "The field tenant is text" in fault(ExistingKnowledgeBase=BASE, VectorStore="opensearch")
    for kind, is_noted in (("text", True), ("keyword", False)):
        account.fields |= {key: {"type": kind, "fields": {"keyword": {}}} for key in ("tenant", "audience")}
        failures, notes = check(ExistingKnowledgeBase=BASE, VectorStore="opensearch")
        assert (failures, "HR-south" in notes) == ([], is_noted)


def test_native_settings_that_would_roll_a_deploy_back_are_named(account):
    assert check(NativeSources="model", NativePrompt="v1: Read.") == ([], "")
    assert "S3 Vectors limits" in fault(NativeSources="default", NativeChunking="HIERARCHICAL-1500-300-60")
    assert "Add model" in fault(NativePrompt="v1: Read.")


def test_a_second_reader_of_the_bucket_is_noted(account):
    account.data_sources = {"wiki": "other", "legacy": "files"}
    failures, notes = check(ExistingKnowledgeBase=BASE, ExistingInbox="files")
    assert (failures, "legacy" in notes, "wiki" in notes) == ([], True, False)


def test_the_parameter_must_name_an_attached_knowledge_bases_embedding_model(account):
    account.models[COHERE] = {}
    account.configuration["vectorKnowledgeBaseConfiguration"]["embeddingModelArn"] = MODELS + COHERE
    assert "Write EmbeddingModel=cohere-english" in fault(ExistingKnowledgeBase=BASE)
    assert check(ExistingKnowledgeBase=BASE, EmbeddingModel="cohere-english")[0] == []


def test_an_embedding_model_that_the_region_lacks_is_refused(account, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-west-2")
    assert "cannot use Nova Multimodal Embeddings" in fault(EmbeddingModel="nova-multimodal")


def test_the_second_indexs_model_is_checked_too(account):
    account.models[COHERE] = {"authorizationStatus": "NOT_AUTHORIZED"}
    assert check(SecondEmbeddingModel="cohere-english")[0] == []
    assert f"not authorized for {COHERE}" in fault(SecondVectorStore="s3vectors", SecondEmbeddingModel="cohere-english")


def test_an_unknown_embedding_model_is_refused_with_the_choices(account):
    assert "must be one of titan2-1024, " in fault(EmbeddingModel="titan")


@pytest.mark.parametrize(
    ("model", "reply", "words"),
    [
        (TITAN, {"regionAvailability": "NOT_AVAILABLE"}, f"does not offer {TITAN}"),
        (NOVA, {"authorizationStatus": "NOT_AUTHORIZED"}, f"not authorized for {NOVA}"),
        (NOVA, {"agreementAvailability": {"status": "NOT_AVAILABLE"}}, "Marketplace"),
    ],
)
def test_a_model_that_the_account_may_not_use_is_named(account, model, reply, words):
    account.models[model] = reply
    assert words in fault()


def test_a_region_with_no_parser_service_is_not_told_to_use_textract(account, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-north-1")
    assert "Set Parser=model" in fault()
    assert "has no Textract" in fault(Parser="textract")
    assert check(Parser="model")[0] == []


def test_choosing_textract_notes_what_aws_may_keep(account):
    failures, notes = check(Parser="textract")
    assert failures == []
    assert "opt-out policy" in notes


def test_a_region_without_knowledge_bases_gets_one_fault(account, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "af-south-1")
    assert "no Bedrock knowledge bases" in fault()


@pytest.mark.parametrize(
    "arguments", [["--setup", "--parameter", "KmsKey=a"], ["--setup", "--store", "x"], ["--parameter", "Parser=auto"]]
)
def test_a_mistyped_parameter_or_a_local_store_is_wrong_usage(arguments):
    assert CliRunner().invoke(main, ["check", *arguments]).exit_code == 2


def test_a_mistyped_stack_does_not_pass(account):
    result = CliRunner().invoke(main, ["check", "--setup", "--stack", "absent"])
    assert (result.exit_code, "No stack named absent" in result.stderr) == (1, True)


def test_native_chunks_must_fit_the_embedding_model(account):
    account.models[COHERE] = {}
    native = {"NativeSources": "default", "EmbeddingModel": "cohere-english"}
    assert "takes 512 tokens" in fault(NativeChunking="FIXED_SIZE-800-20", **native)
    assert check(NativeChunking="FIXED_SIZE-300-20", **native)[0] == []
