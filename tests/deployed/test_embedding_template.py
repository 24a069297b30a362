"""The template for each value of EmbeddingModel, with nothing deployed."""

import json
from itertools import combinations

import pytest

from docweir.model import embedding
from tests.deployed.replacement import fixed_properties
from tests.deployed.resolver import Resolved, load


def vector_settings(stack):
    return stack.properties("KnowledgeBase")["KnowledgeBaseConfiguration"]["VectorKnowledgeBaseConfiguration"]


def allowed(stack):
    """Return the actions that the knowledge base's role has on each resource."""
    [policy] = stack.properties("KnowledgeBaseRole")["Policies"]
    return {each["Resource"]: each["Action"] for each in policy["PolicyDocument"]["Statement"]}


def test_the_parameter_offers_the_models_of_the_table():
    parameter = load("template.yaml")["Parameters"]["EmbeddingModel"]
    assert (parameter["AllowedValues"], parameter["Default"]) == (list(embedding.MODELS), embedding.DEFAULT)


@pytest.mark.parametrize("name", embedding.MODELS)
def test_the_knowledge_base_uses_the_model_and_may_invoke_it(name):
    stack = Resolved(EmbeddingModel=name)
    arn = vector_settings(stack)["EmbeddingModelArn"]
    assert arn.endswith(f"::foundation-model/{embedding.MODELS[name].model_id}")
    assert allowed(stack)[arn] == "bedrock:InvokeModel"


@pytest.mark.parametrize("name", embedding.MODELS)
def test_both_stores_have_the_models_dimensions(name):
    dimensions = embedding.MODELS[name].dimensions
    assert Resolved(EmbeddingModel=name).properties("VectorIndex")["Dimension"] == dimensions
    opensearch = Resolved(EmbeddingModel=name, VectorStore="opensearch")
    [(_, _, index)] = opensearch.resources(("AWS::OpenSearchServerless::CollectionIndex",))
    assert (
        json.loads(index["IndexSchema"])["mappings"]["properties"]["AMAZON_BEDROCK_VECTOR"]["dimension"] == dimensions
    )


def test_a_model_with_one_size_is_given_no_dimensions():
    assert "EmbeddingModelConfiguration" not in vector_settings(Resolved(EmbeddingModel="cohere-english"))


def test_only_coheres_role_may_subscribe_in_the_marketplace():
    assert "aws-marketplace:Subscribe" in allowed(Resolved(EmbeddingModel="cohere-multilingual"))["*"]
    assert "*" not in allowed(Resolved())


@pytest.mark.parametrize(("store", "index"), [("s3vectors", "VectorIndex"), ("opensearch", "OpenSearch/Index")])
def test_two_models_never_share_an_index_or_a_knowledge_bases_name(store, index):
    stacks = [
        fixed_properties("template.yaml", {"EmbeddingModel": each, "VectorStore": store}) for each in embedding.MODELS
    ]
    for one, other in combinations(stacks, 2):
        assert one[index].get("IndexName") != other[index].get("IndexName")
    names = {Resolved(EmbeddingModel=each).properties("KnowledgeBase")["Name"] for each in embedding.MODELS}
    assert len(names) == len(embedding.MODELS)
