"""A stack whose embedding model takes 512 tokens indexes every document whole."""

from dataclasses import replace

from docweir.model.embedding import MODELS
from docweir.recovery.reconcile import reconcile
from tests.world import collection

COHERE = MODELS["cohere-multilingual"]
LONG = "\n\n".join(f"Rule {number} says how long the supplier keeps its records." for number in range(150))


def use_cohere(world):
    world.ports = replace(world.ports, embedding=COHERE, input_limit=COHERE.input_limit)
    if hasattr(world, "bedrock"):
        source = world.bedrock.source
        world.bedrock.source = world.bedrock.sources[source.id] = replace(source, model=COHERE.model_id)


def test_a_collection_with_large_chunks_goes_live_with_all_its_text(aws):
    use_cohere(aws)
    aws.apply(collection(chunking={"max_tokens": 2000}))
    aws.upload("in/rules.md", LONG)
    aws.drain()
    assert aws.document("in/rules.md").state == "live"
    indexed = " ".join(aws.texts("rule", tenant="acme", audiences=["staff"]))
    assert all(f"Rule {number} " in indexed for number in range(150))


def test_a_change_to_such_a_model_makes_a_new_revision_only_where_a_chunk_is_too_long(local):
    local.apply(collection(chunking={"strategy": "whole"}))
    local.upload("in/long.md", LONG)
    local.upload("in/short.md", "One rule.")
    local.drain()
    before = {key: local.document(key).live for key in ("in/long.md", "in/short.md")}
    use_cohere(local)
    reconcile(local.ports)
    local.drain()
    assert local.document("in/short.md").live.id == before["in/short.md"].id
    assert local.document("in/long.md").live.chunks > before["in/long.md"].chunks
