"""Checks that the Region has the services, and that the account may use the models."""

import re
from typing import get_args

from docweir.aws.client import client
from docweir.aws.model import resolve_model_id
from docweir.deployment.region_rules import RULES
from docweir.deployment.setup.findings import Checks, Messages, Note, Setup
from docweir.errors import Retry
from docweir.model import embedding
from docweir.model.indexes import IndexRoute
from docweir.model.parser_specs import StackParser
from docweir.model.regions import region_named

_PROFILE_PREFIXES = ("us.", "us-gov.", "eu.", "apac.", "jp.", "au.", "ca.", "global.")
_ALLOWED_VALUES = {
    "Parser": ("auto", *get_args(StackParser)),
    "EmbeddingModel": tuple(embedding.MODELS),
    "IndexRoute": get_args(IndexRoute),
    "SecondEmbeddingModel": tuple(embedding.MODELS),
    "SecondIndexRoute": get_args(IndexRoute),
}


def checks(setup: Setup) -> Checks:
    if setup.native or setup["NativePrompt"]:
        yield "the native settings go together", _native
    yield f"{setup.region} has what the parameters need", _region_rules
    if not setup["ExistingKnowledgeBase"]:
        yield f"{setup.region} has the vector store", _store
        yield "the account may use EmbeddingModel", _embedding_model
    second = setup.second
    if second:
        yield f"{setup.region} has the second vector store", lambda _: _store(second)
        yield "the account may use SecondEmbeddingModel", lambda _: _embedding_model(second)
    yield "the account may use ModelId", _chosen_model


def _region_rules(setup: Setup) -> Messages:
    """Apply the rules that CloudFormation will apply, and note what the stack will lack in this Region."""
    for name, allowed in _ALLOWED_VALUES.items():
        if setup[name] not in allowed:
            yield f"{name} must be one of {', '.join(allowed)}."
    region = region_named(setup.region)
    broken = [rule.message for rule in RULES.values() if rule.is_broken_by(setup.parameters, region)]
    if not region.has_knowledge_bases:
        yield broken[0]  # no parameter can help, so the other rules would only confuse
        return
    yield from broken
    if setup["Parser"] in ("textract", "model"):
        yield Note("Without Bedrock Data Automation, audio, video and collections with blueprints are held.")
    if setup["Parser"] == "textract":
        yield Note("AWS may keep what Textract is sent, unless your organization has an AI services opt-out policy.")
    if region.reranker is None:
        yield Note(f"Bedrock has no reranking model in {setup.region}, so `search --rerank` is refused.")


def _embedding_model(setup: Setup) -> Messages:
    return model_access(embedding.MODELS[setup["EmbeddingModel"]].model_id, setup)


def _chosen_model(setup: Setup) -> Messages:
    return model_access(resolve_model_id(setup["ModelId"]), setup)


def _native(setup: Setup) -> Messages:
    """Yield a message for each mistake in the parameters for Bedrock's own parsing and chunking.

    The template has these rules too, but in a nested stack, where they may fail only halfway through a deploy.
    """
    if setup["NativeChunking"].startswith("HIERARCHICAL") and setup["VectorStore"] == "s3vectors":
        yield "HIERARCHICAL puts each parent's text into metadata, which S3 Vectors limits. Use VectorStore=opensearch."
    model = embedding.MODELS.get(setup["EmbeddingModel"])
    if model and _native_chunk_tokens(setup["NativeChunking"]) > model.max_tokens:
        yield f"{model.title} takes {model.max_tokens} tokens. Set a smaller size in NativeChunking."
    if setup["NativePrompt"] and "model" not in setup.native:
        yield "Only the model parser takes a NativePrompt. Add model to NativeSources, or clear the prompt."


def _native_chunk_tokens(chunking: str) -> int:
    """Return the size of the chunks that Bedrock embeds, which in a hierarchy are the children."""
    found = re.match(r"(?:HIERARCHICAL-\d+|FIXED_SIZE|SEMANTIC)-(\d+)", chunking)
    return int(found[1]) if found else 0


def _store(setup: Setup) -> Messages:
    if setup["VectorStore"] == "opensearch":
        client("opensearchserverless").list_collections(maxResults=1)
        yield Note("OpenSearch Serverless costs about $175 a month even when idle.")
    elif setup["VectorStore"] == "s3vectors":
        try:
            client("s3vectors").list_vector_buckets(maxResults=1)
        except Retry:  # a Region that lacks a service has no address for it
            yield f"S3 Vectors does not answer in {setup.region}. Use another Region, or VectorStore=opensearch."
    elif setup["VectorStore"] == "managed":
        yield Note("A managed knowledge base bills each retrieval, also those that prove a change.")
    else:
        yield "VectorStore must be s3vectors, opensearch or managed."


def model_access(model: str, setup: Setup) -> Messages:
    """Check that the account may call the model, or the model behind an inference profile."""
    bedrock = client("bedrock")
    is_profile = model.startswith(_PROFILE_PREFIXES) or "inference-profile/" in model
    if is_profile:
        model = bedrock.get_inference_profile(inferenceProfileIdentifier=model)["models"][0]["modelArn"]
    name = model.rpartition("/")[2]
    found = bedrock.get_foundation_model_availability(modelId=name)
    if found["regionAvailability"] != "AVAILABLE" and not is_profile:
        yield f"{setup.region} does not offer {name}. Use another Region, or for ModelId an inference profile."
    elif found["authorizationStatus"] != "AUTHORIZED":
        yield f"The account is not authorized for {name}. Ask its administrator or AWS Support to allow the model."
    elif found["agreementAvailability"]["status"] != "AVAILABLE" or found["entitlementAvailability"] != "AVAILABLE":
        yield (
            f"The account has no access to {name} yet. Have someone who may subscribe in AWS Marketplace call it once "
            "in Bedrock's playground, and fill in the provider's form if it asks."
        )


PREREQUISITES = (_region_rules,)
