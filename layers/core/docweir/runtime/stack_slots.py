"""The two indexes of a stack. The template makes each from its parameters, and the second only on request."""

from dataclasses import dataclass, replace
from operator import attrgetter

from docweir.aws.direct import knowledge_base_class
from docweir.aws.knowledge_base import BedrockKnowledgeBase
from docweir.aws.s3 import S3Objects
from docweir.errors import UsageError
from docweir.model.embedding import MODELS
from docweir.model.indexes import SECOND_ROOT, IndexInfo, Slot
from docweir.ports import SAMPLED_A_DAY, SAMPLED_A_DAY_IF_MANAGED, AnyPorts, Objects
from docweir.settings import NO_SECOND_INDEX, StackSettings
from docweir.storage.slot_objects import SlotObjects


@dataclass(frozen=True)
class StackSlots:
    """Implements `IndexSlots`."""

    settings: StackSettings

    def connect(self, ports: AnyPorts, slot: Slot) -> AnyPorts:
        index = self.settings.index(slot)
        knowledge_base = self.knowledge_base(slot)
        # Both indexes get the same revision, so it has to suit both models.
        models = [MODELS[self.settings.index(each).embedding_model] for each in ports.indexes.in_use]
        limits = [model.input_limit for model in models if model.input_limit]
        return replace(
            ports,
            objects=self.objects(slot),
            knowledge_base=knowledge_base,
            native=knowledge_base.native(),
            embedding=MODELS[index.embedding_model],
            input_limit=min(limits, key=attrgetter("tokens"), default=None),
            keeps_pictures=any(model.takes_images for model in models),
            sampled_a_day=SAMPLED_A_DAY_IF_MANAGED if index.vector_store == "managed" else SAMPLED_A_DAY,
        )

    def objects(self, slot: Slot) -> Objects:
        objects = S3Objects(self.settings.work_bucket)
        return objects if slot == "first" else SlotObjects(objects, objects, SECOND_ROOT)

    def knowledge_base(self, slot: Slot) -> BedrockKnowledgeBase:
        index = self.settings.index(slot)
        knowledge_base = knowledge_base_class(index.index_route, index.vector_store).of(
            index.knowledge_base_id,
            index.data_source_id,
            self.settings.work_bucket,
            index.native_data_sources,
            index.vector_store,
            index.vector_index_arn,
        )
        return knowledge_base if slot == "first" else replace(knowledge_base, root=SECOND_ROOT)

    def describe(self, slot: Slot) -> IndexInfo:
        index = self.settings.index(slot)
        return IndexInfo(
            slot=slot,
            model=index.embedding_model,
            vector_store=index.vector_store,
            route=index.index_route,
            knowledge_base_id=index.knowledge_base_id,
        )

    def propose(self, slot: Slot, model: str | None) -> IndexInfo:
        deployed = self.describe(slot)
        if deployed.vector_store == NO_SECOND_INDEX:
            raise UsageError(
                "The stack has no second index. Deploy it with SecondVectorStore, and with SecondEmbeddingModel, "
                "SecondIndexRoute and SecondKmsKeyArn as you want them. Then run this again."
            )
        if model and model != deployed.model:
            parameter = "EmbeddingModel" if slot == "first" else "SecondEmbeddingModel"
            raise UsageError(f"The stack's empty index has {deployed.model}. Deploy with {parameter}={model} first.")
        return deployed

    def prepare(self, slot: Slot, model: str | None) -> None:
        self.propose(slot, model)  # the deploy has made the index
