"""The table of Regions against AWS's own data, and the template and the functions against the table."""

import json
from itertools import product

import botocore.session
import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from docweir.aws.client import client
from docweir.aws.model import resolve_model_id
from docweir.deployment.region_rules import RULES
from docweir.deployment.setup.findings import PARAMETERS
from docweir.errors import Misconfigured
from docweir.model import embedding
from docweir.model.parsing import ParseJob
from docweir.model.regions import REGIONS, region_named
from docweir.runtime.stack import build_parsers, build_ports
from docweir.settings import StackSettings
from scripts.regions import TEMPLATE, regenerated
from scripts.toolchain import ROOT
from tests.deployed.resolver import Refused, Resolved, load

SUPPORTED = [name for name, region in REGIONS.items() if region.has_knowledge_bases]
VARIABLES = json.loads((ROOT / "events/env.json").read_text())["Parameters"]
CHOICES = {
    "Parser": ["auto", "bda", "textract", "model"],
    "ModelId": ["auto", "amazon.nova-pro-v1:0"],
    "VectorStore": ["s3vectors", "opensearch"],
    "ExistingKnowledgeBase": ["", "KBEXISTING:their-role"],
    "NativeSources": ["none", "bda+model"],
}
COMBINATIONS = [dict(zip(CHOICES, values, strict=True)) for values in product(*CHOICES.values())]


def regions_with(service):
    session = botocore.session.get_session()
    return {*session.get_available_regions(service), *session.get_available_regions(service, "aws-us-gov")}


def types_in(region):
    return set(PROVIDER_SCHEMA_MANAGER.get_resource_types(region))


def is_accepted(region, parameters):
    try:
        Resolved(region=region, **parameters)
    except Refused:
        return False
    return True


def settings_in(region, **variables):
    return StackSettings.model_validate(VARIABLES | {"AWS_REGION": region} | variables)


@pytest.fixture
def move_to(monkeypatch):
    client.cache_clear()
    yield lambda region: monkeypatch.setenv("AWS_DEFAULT_REGION", region)
    client.cache_clear()


def test_the_table_has_textract_where_botocore_has_an_endpoint():
    assert {name for name, region in REGIONS.items() if region.textract} == regions_with("textract")


def test_the_table_has_every_region_with_knowledge_bases():
    # cfn-lint has no data for Bahrain, and gives it the types of us-east-1.
    candidates = regions_with("bedrock") - {"me-south-1"}
    assert {name for name in candidates if "AWS::Bedrock::KnowledgeBase" in types_in(name)} == set(SUPPORTED)


@pytest.mark.parametrize("name", SUPPORTED)
def test_the_table_agrees_with_cloudformations_types(name):
    assert REGIONS[name].has_bda == ("AWS::Bedrock::DataAutomationProject" in types_in(name))
    assert REGIONS[name].has_opensearch_index == ("AWS::OpenSearchServerless::CollectionIndex" in types_in(name))


def test_the_template_has_the_current_table():
    assert regenerated(TEMPLATE.read_text()) == TEMPLATE.read_text(), "run `python -m scripts.regions`"


@pytest.mark.parametrize("name", SUPPORTED)
def test_an_accepted_stack_names_no_type_that_its_region_lacks(name):
    """A type counts even when its condition is false, unless its whole nested stack is off."""
    paths = {"template.yaml"}
    root = load("template.yaml")["Resources"]
    nested = [logical for logical, each in root.items() if each["Type"] == "AWS::CloudFormation::Stack"]
    for parameters in COMBINATIONS:
        if is_accepted(name, parameters):
            stack = Resolved(region=name, **parameters)
            paths |= {stack.value(root[each]["Properties"]["TemplateURL"]) for each in nested if stack.makes(each)}
    assert len(paths) > 1, "no combination is accepted"
    for path in paths:
        types = {each["Type"] for each in load(path)["Resources"].values() if "::Serverless::" not in each["Type"]}
        assert types - {"Custom::IndexGuard"} <= types_in(name), path


@pytest.mark.parametrize("name", [*REGIONS, "af-south-1"])
def test_the_template_refuses_what_the_setup_check_refuses(name):
    models = [{"EmbeddingModel": model, "ModelId": "a.b", "Parser": "model"} for model in embedding.MODELS]
    for parameters in COMBINATIONS + models:
        is_broken = any(rule.is_broken_by(PARAMETERS | parameters, region_named(name)) for rule in RULES.values())
        assert is_accepted(name, parameters) != is_broken, parameters


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("eu-west-3", {}),  # it would be Textract, unasked
        ("eu-north-1", {"Parser": "textract"}),
        ("eu-west-2", {}),  # only the global model
        ("eu-central-2", {"Parser": "textract"}),
        ("ca-central-1", {"VectorStore": "opensearch"}),
        ("ap-southeast-1", {"Parser": "bda", "ModelId": "a.b"}),  # no Titan
        ("us-east-2", {"EmbeddingModel": "cohere-english"}),
        ("us-west-2", {"EmbeddingModel": "nova-multimodal"}),
        ("ap-southeast-1", {"ModelId": "a.b", "ExistingKnowledgeBase": "KBEXISTING:role"}),  # only the global BDA
        ("eu-west-3", {"Parser": "model", "NativeSources": "bda"}),
    ],
)
def test_parameters_that_cannot_work_in_a_region_are_refused(name, parameters):
    assert not is_accepted(name, parameters)


@pytest.mark.parametrize(
    ("name", "profile"), [("us-west-2", "us"), ("ca-central-1", "us"), ("eu-west-1", "eu"), ("ap-northeast-1", "jp")]
)
def test_the_functions_and_the_native_parser_use_the_regions_geographic_profile(move_to, name, profile):
    move_to(name)
    model = f"{profile}.amazon.nova-2-lite-v1:0"
    assert resolve_model_id("auto") == model
    sources = Resolved(region=name, NativeSources="model").resources(("AWS::Bedrock::DataSource",))
    assert f"inference-profile/{model}" in json.dumps(list(sources))


@pytest.mark.parametrize("name", ["eu-west-2", "ap-south-1", "sa-east-1", "us-gov-west-1", "af-south-1"])
def test_the_default_model_is_refused_where_it_has_no_geographic_profile(move_to, name):
    move_to(name)
    with pytest.raises(Misconfigured, match="Set ModelId"):
        resolve_model_id("auto")


def test_reranking_is_refused_without_a_call_where_there_is_no_reranker(move_to):
    move_to("eu-west-1")
    with pytest.raises(Misconfigured, match="no reranking model in eu-west-1"):
        build_ports(settings_in("eu-west-1")).rerank("otters", ["Otters swim."])


@pytest.mark.parametrize(
    ("name", "raised", "counts"),
    [
        ("us-east-1", "", [25, 20, 20, 20]),
        ("eu-west-1", "", [5, 5, 3, 2]),
        ("eu-west-1", "documents=40,audio=4", [40, 5, 3, 4]),
    ],
)
def test_bda_gets_the_slots_of_its_region_or_of_a_raised_quota(name, raised, counts):
    engine = build_parsers(settings_in(name, BDA_QUOTAS=raised)).engine("bda")
    slots = [engine.slots_for(ParseJob(parser="bda", file_format=each)) for each in ("pdf", "png", "mp4", "wav")]
    assert [each.count for each in slots] == counts
    assert len({each.name for each in slots}) == 4


def test_a_backfills_estimate_gets_the_stacks_quotas():
    quotas = build_ports(settings_in("eu-west-1", BDA_QUOTAS="audio=4")).bda_quotas
    assert (quotas.documents, quotas.audio) == (5, 4)
