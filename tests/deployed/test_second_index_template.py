"""The second index's template says the same as the first's, and is refused where that would be."""

import json
import re

import pytest

from tests.deployed.permissions import KEY, Deployed
from tests.deployed.resolver import Refused, Resolved

KINDS = [
    {"VectorStore": "s3vectors"},
    {"VectorStore": "s3vectors", "IndexRoute": "direct", "EmbeddingModel": "nova-multimodal", "KmsKeyArn": KEY},
    {"VectorStore": "opensearch", "EmbeddingModel": "cohere-english", "KmsKeyArn": KEY},
    {"VectorStore": "managed", "IndexRoute": "direct", "KmsKeyArn": KEY},
]
SECOND = {"SecondVectorStore": "s3vectors"}
NAMES = ("Name", "IndexName", "VectorIndexName", "Policy")  # an OpenSearch policy names its collection
INLINE_POLICY_CHARACTERS = 10_240  # IAM's limit for one role


def twins(kind):
    """Return the parameters of a stack whose two indexes are of the same kind."""
    others = {"EndpointIssuer": "https://login.example.com"}
    if kind["VectorStore"] != "managed":
        others["NativeSources"] = "bda+model"
    return kind | others | {f"Second{name}": value for name, value in kind.items()}


def as_first(value):
    return re.sub("second/?", "", json.dumps(value).replace("KBSECONDID", "KBRESOLVED"))


def without_names(value):
    if not isinstance(value, dict):
        return value
    return {name: without_names(member) for name, member in value.items() if name not in NAMES}


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_both_indexes_get_the_same_settings_under_other_names(kind):
    types = ("AWS::Bedrock::KnowledgeBase", "AWS::Bedrock::DataSource", "AWS::S3Vectors", "AWS::OpenSearch")
    made = {path: properties for path, _, properties in Resolved(**twins(kind)).resources_by_path(types)}
    second = {path: made.pop(path) for path in list(made) if path.startswith("Second/")}
    assert {re.sub("Second/?", "", path): as_first(without_names(each)) for path, each in second.items()} == {
        path: as_first(without_names(each)) for path, each in made.items()
    }
    assert second["Second/SecondKnowledgeBase"]["Name"] != made["KnowledgeBase"]["Name"]


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_each_function_may_do_to_the_second_index_just_what_it_may_do_to_the_first(kind):
    for function, grants in Deployed(**twins(kind)).function_grants().items():
        first = [each for each in grants if re.search("KBRESOLVED|/vectorindex|bucket/(published|native)/", each[1])]
        second = [each for each in grants if re.search("KBSECONDID|secondvectorindex|bucket/second/", each[1])]
        assert set(map(as_first, second)) == set(map(as_first, first)), function


def test_both_knowledge_bases_get_the_same_permissions():
    grants = Deployed(**twins(KINDS[1]) | {"NativeSources": "none"}).grants()
    assert set(map(as_first, grants["SecondKnowledgeBaseRole"])) == set(map(as_first, grants["KnowledgeBaseRole"]))


def test_the_largest_role_fits_the_limit_for_inline_policies():
    stack = Deployed(**twins(KINDS[1]))
    ours = [each for each in stack.of("IAM::Policy").values() if "ReindexFunctionRole" in each["Roles"]]
    text = json.dumps([each["PolicyDocument"] for each in ours], separators=(",", ":"))
    longest_bucket = text.replace("workbucket", "w" * 63)
    assert 3000 < len(longest_bucket) < INLINE_POLICY_CHARACTERS * 0.9


@pytest.mark.parametrize(
    "parameters",
    [
        {"SecondVectorStore": "managed"},
        {"SecondVectorStore": "managed", "SecondIndexRoute": "direct", "SecondEmbeddingModel": "titan2-256"},
        SECOND | {"SecondEmbeddingModel": "nova-multimodal", "region": "eu-west-1"},
        SECOND | {"KmsKeyArn": KEY},
        SECOND | {"SecondKmsKeyArn": "alias/docs"},
    ],
    ids=str,
)
def test_a_bad_second_index_is_refused(parameters):
    with pytest.raises(Refused, match="Second"):
        Resolved(**parameters)


def test_a_stack_with_a_key_can_have_a_second_index_without_one():
    made = Resolved(KmsKeyArn=KEY, SecondKmsKeyArn="none", **SECOND).resources(("AWS::S3Vectors::VectorBucket",))
    assert [properties["EncryptionConfiguration"]["SseType"] for _, _, properties in made] == ["aws:kms", "AES256"]


def test_a_second_index_can_stand_beside_someone_elses_knowledge_base():
    made = {name for name, _, _ in Resolved(ExistingKnowledgeBase="KBEXISTING:their-role", **SECOND).resources()}
    assert {"SecondKnowledgeBase", "SupplementalBucket"} <= made
    assert "KnowledgeBase" not in made
