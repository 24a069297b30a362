"""Every combination of parameters that the template offers, resolved and judged with nothing deployed."""

import json
from itertools import product

import botocore.session
import pytest
from cfnlint import api

from docweir.deployment.setup import inbox, key
from docweir.deployment.setup.findings import PARAMETERS
from docweir.settings import BDA_QUOTAS_PATTERN
from scripts.toolchain import ROOT
from tests.deployed.resolver import Refused, Resolved, load
from tests.doubles.server import violations

KEY = "arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab"
DECLARED = load("template.yaml")["Parameters"]
INDEXING = {
    "VectorStore": ["s3vectors", "opensearch"],
    "ExistingKnowledgeBase": ["", "KBEXISTING:their-role"],
    "KmsKeyArn": ["", KEY],
}
DIRECT = INDEXING | {"IndexRoute": ["direct"], "VectorStore": DECLARED["VectorStore"]["AllowedValues"]}
MANAGED = {"IndexRoute": "direct", "VectorStore": "managed"}
OTHERS = {
    "ExistingInbox": ["", "their.files", "their-files:Our docs/2027/"],
    "Parser": ["auto", "textract"],  # with and without the BDA project
    "NativeSources": ["none", "bda+model"],
}
NATIVE = {
    "NativeSources": DECLARED["NativeSources"]["AllowedValues"][1:],
    "NativeChunking": [
        *("FIXED_SIZE-300-20", "FIXED_SIZE-20-1", "FIXED_SIZE-8000-99", "SEMANTIC-300-0-95", "SEMANTIC-8000-1-50"),
        *("HIERARCHICAL-1500-300-60", "HIERARCHICAL-1000-999-99"),
    ],
    "NativePrompt": ["", "v1: Transcribe."],
}
OPERATIONS = {"AWS::Bedrock::KnowledgeBase": "CreateKnowledgeBase", "AWS::Bedrock::DataSource": "CreateDataSource"}
LINTED = ("AWS::Bedrock", "AWS::S3Vectors", "AWS::OpenSearch", "AWS::S3::Bucket", "AWS::SQS::Queue", "AWS::DynamoDB")


def combinations(choices):
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def is_offered(each):
    is_too_large = each["NativeChunking"].startswith("HIERARCHICAL") and each["VectorStore"] == "s3vectors"
    return not is_too_large and not (each["NativePrompt"] and "model" not in each["NativeSources"])


@pytest.fixture(scope="module")
def made():
    """Each distinct resource of any combination. Resolving fails on a reference to something that is switched off."""
    found = []
    for each in combinations(INDEXING | OTHERS) + combinations(DIRECT):
        stack = Resolved(**each)
        assert stack.outputs()["InboxBucket"]
        assert stack.value(stack.template["Globals"])
        found += stack.resources()
    for each in filter(is_offered, combinations(INDEXING | NATIVE)):
        found += Resolved(**each).resources(("AWS::Bedrock::DataSource",))
    return list({json.dumps(resource): resource for resource in found}.values())


def as_request(shape, value):
    """CloudFormation's spelling in the API's: other capitals, and numbers that may come as strings."""
    if shape.type_name == "structure" and not shape.is_document_type:
        names = {name.lower(): name for name in shape.members}
        names |= {"supplementaldatastoragelocations": "storageLocations", "supplementaldatastoragelocationtype": "type"}
        members = ((names[name.lower()], member) for name, member in value.items())
        return {name: as_request(shape.members[name], member) for name, member in members}
    if shape.type_name == "list":
        return [as_request(shape.member, member) for member in value]
    return int(value) if shape.type_name == "integer" else value


def lint(resources):
    template = {
        "Resources": {f"R{n}": {"Type": kind, "Properties": each} for n, (_, kind, each) in enumerate(resources)}
    }
    matches = api.lint(json.dumps(template), config=api.ManualArgs(regions=["us-east-1"], ignore_checks=["W", "E3019"]))
    return [match.message for match in matches]


def test_every_combination_resolves_to_resources_that_pass_cfn_lint(made):
    resources = [each for each in made if each[1].startswith(LINTED)]
    assert {"AWS::OpenSearchServerless::CollectionIndex", "AWS::S3Vectors::Index"} < {each[1] for each in resources}
    assert lint(resources) == []
    assert lint([("Planted", "AWS::S3Vectors::VectorBucket", {"EncryptionConfiguration": {"SseType": "KMS"}})])


def test_the_nested_templates_pass_cfn_lint():
    for path in ROOT.glob("templates/*.yaml"):
        assert api.lint(path.read_text(), config=api.ManualArgs(regions=["us-east-1"])) == [], path.name


@pytest.mark.parametrize("kind", OPERATIONS)
def test_every_combination_gives_settings_that_fit_botocores_model(made, kind):
    shape = (
        botocore.session.get_session().get_service_model("bedrock-agent").operation_model(OPERATIONS[kind]).input_shape
    )
    settings = [as_request(shape, properties) for _, each, properties in made if each == kind]
    assert len(settings) >= 4
    assert [fault for each in settings for fault in violations(shape, each)] == []
    assert list(violations(shape, settings[0] | {"name": "two--dashes"}))


@pytest.mark.parametrize(
    "parameters",
    [
        *(
            {"ExistingInbox": each}
            for each in ("s3://files", "files/docs/", "files:docs", "files:/", "files:a*/", "Files")
        ),
        *({"ExistingKnowledgeBase": each} for each in ("KBEXISTING", "short:role", "KBEXISTING:path/role")),
        *({"KmsKeyArn": each} for each in ("alias/docs", KEY.rpartition("/")[2], KEY.replace("key/", "alias/"))),
        {"VectorStore": "aurora"},
        {"VectorStore": "managed"},
        MANAGED | {"NativeSources": "default"},
        MANAGED | {"EmbeddingModel": "titan2-512"},
        {"NativeSources": "default", "NativeChunking": "HIERARCHICAL-1500-300-60"},
        {"NativeSources": "default", "NativeChunking": "FIXED_SIZE-9000-20"},
        {"NativeSources": "default", "NativePrompt": "v1: Transcribe."},
        {"BdaQuotas": "pages=5"},
    ],
    ids=str,
)
def test_a_bad_value_or_combination_is_refused(parameters):
    with pytest.raises(Refused):
        list(Resolved(**parameters).resources())


def test_an_option_that_is_off_makes_nothing_that_is_billed_and_names_no_key():
    resources = list(Resolved().resources())
    assert not [kind for _, kind, _ in resources if "OpenSearch" in kind or "KMS" in kind]
    assert [name for name, kind, _ in resources if kind == "AWS::Bedrock::DataSource"] == ["DataSource"]
    assert "kms:" not in json.dumps([each for each in resources if each[0] != "GuardFunction"])  # for an earlier key


def test_a_replaced_knowledge_base_or_collection_gets_another_name():
    choices = {"VectorStore": INDEXING["VectorStore"], "KmsKeyArn": ["", KEY, KEY.replace("1234abcd", "9999abcd")]}
    kinds = ("AWS::Bedrock::KnowledgeBase", "AWS::OpenSearchServerless::Collection")
    found = (resource for each in combinations(choices) for resource in Resolved(**each).resources(kinds))
    names = [properties["Name"] for _, kind, properties in found if kind in kinds]
    assert len(set(names)) == len(names) == 9


@pytest.mark.parametrize("store", INDEXING["VectorStore"])
def test_the_key_covers_everything_that_stores_data(store):
    stores = {
        *("AWS::S3::Bucket", "AWS::SQS::Queue", "AWS::SNS::Topic", "AWS::DynamoDB::Table", "AWS::Logs::LogGroup"),
        "AWS::Bedrock::DataSource",
    }
    resources = list(Resolved(KmsKeyArn=KEY, VectorStore=store, NativeSources="bda+model").resources())
    assert stores < {kind for _, kind, _ in resources}
    covered = {name for name, _, properties in resources if KEY in json.dumps(properties)}
    assert {name for name, kind, _ in resources if kind in stores} <= covered
    assert {"s3vectors": "VectorBucket", "opensearch": "EncryptionPolicy"}[store] in covered


def test_a_managed_knowledge_base_has_the_key_and_keeps_our_chunks_whole():
    stack = Resolved(KmsKeyArn=KEY, **MANAGED)
    base, source = stack.properties("KnowledgeBase"), stack.properties("DataSource")
    settings = base["KnowledgeBaseConfiguration"]["ManagedKnowledgeBaseConfiguration"]
    assert settings["ServerSideEncryptionConfiguration"] == {"KmsKeyArn": KEY}
    # Bedrock refuses a chunking strategy with its built-in model, and a key or a store below a managed knowledge base.
    assert settings["EmbeddingModelType"] == "CUSTOM"
    assert source["VectorIngestionConfiguration"] == {"ChunkingConfiguration": {"ChunkingStrategy": "NONE"}}
    assert "StorageConfiguration" not in base
    assert "ServerSideEncryptionConfiguration" not in source


def test_each_opensearch_policy_is_json_that_names_the_collection():
    stack = Resolved(VectorStore="opensearch", KmsKeyArn=KEY)
    made = {name: properties for name, _, properties in stack.resources(("AWS::OpenSearchServerless",))}
    for name in ("EncryptionPolicy", "NetworkPolicy", "AccessPolicy"):
        assert f"/{made['Collection']['Name']}" in json.dumps(json.loads(made[name]["Policy"]))


def test_the_opensearch_index_fits_the_knowledge_base():
    stack = Resolved(VectorStore="opensearch")
    made = {name: properties for name, _, properties in stack.resources(("AWS::OpenSearchServerless",))}
    base, mappings = stack.properties("KnowledgeBase"), json.loads(made["Index"]["IndexSchema"])["mappings"]
    place = base["StorageConfiguration"]["OpensearchServerlessConfiguration"]
    vector, text, _ = (mappings["properties"][name] for name in place["FieldMapping"].values())
    assert place["VectorIndexName"] == made["Index"]["IndexName"]
    assert f'"Dimensions": {vector["dimension"]}' in json.dumps(base)
    assert (vector["method"]["engine"], text) == ("faiss", {"type": "text"})
    [strings] = [rule for each in mappings["dynamic_templates"] for rule in each.values() if "string" in rule.values()]
    assert strings["mapping"] == {"type": "keyword", "fields": {"keyword": {"type": "keyword"}}}


def test_the_setup_check_knows_the_templates_parameters():
    assert PARAMETERS.keys() == DECLARED.keys()
    assert all(DECLARED[name]["Default"] == default for name, default in PARAMETERS.items() if default)
    assert (DECLARED["ExistingInbox"]["AllowedPattern"], DECLARED["KmsKeyArn"]["AllowedPattern"]) == (
        inbox.PATTERN,
        key.PATTERN,
    )
    assert DECLARED["BdaQuotas"]["AllowedPattern"] == BDA_QUOTAS_PATTERN
