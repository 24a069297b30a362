"""A world with two indexes, and a look into each that goes past the access check."""

from dataclasses import replace

from docweir.model import filters
from docweir.model.embedding import MODELS
from docweir.model.indexes import SECOND_ROOT
from docweir.runtime.stack_slots import StackSlots
from docweir.settings import StackSettings
from tests.doubles.bedrock import Bedrock
from tests.doubles.direct import DirectBedrock
from tests.doubles.transformation import chunker_in_process


def deploy_second(world, route="chunker", model="titan2-256"):
    """Give an `aws` world a second index, as a deploy does. `route` is as for `aws_world`."""
    source = replace(
        world.bedrock.source,
        knowledge_base_id="KBSECOND01",
        id="DSSECOND01",
        prefix=f"{SECOND_ROOT}published/",
        model=MODELS[model].model_id,
    )
    second = (Bedrock if route == "chunker" else DirectBedrock)(source, world.s3, chunker_in_process, rates={})
    second.store = "managed" if route == "managed" else "s3vectors"
    second.index_arn += "-second"
    world.server.add(second, only=second.is_named_in)
    world.second = second
    world.stack |= {
        "SECOND_KNOWLEDGE_BASE_ID": source.knowledge_base_id,
        "SECOND_DATA_SOURCE_ID": source.id,
        "SECOND_EMBEDDING_MODEL": model,
        "SECOND_VECTOR_STORE": second.store,
        "SECOND_INDEX_ROUTE": "chunker" if route == "chunker" else "direct",
        "SECOND_VECTOR_INDEX_ARN": "" if route == "managed" else second.index_arn,
    }
    read_settings(world)


def read_settings(world):
    """Let the ports follow a change of `world.stack`."""
    slots = StackSlots(StackSettings.model_validate(world.stack))
    world.ports = replace(world.ports, slots=slots).under(world.ports.indexes)


def chunks_in(ports, slot, tenant="acme"):
    index = ports.slots.connect(ports, slot).knowledge_base
    return index.retrieve(filters.PROBE, filters.equals("tenant", tenant), filters.MAX_RESULTS)


def texts_in(ports, slot):
    return sorted(chunk.text for chunk in chunks_in(ports, slot))
