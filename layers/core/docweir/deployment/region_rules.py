"""Which parameters work in which Region, and which work together.

`docweir check --setup` evaluates these rules, and `scripts/regions.py` writes them into the template, so that
CloudFormation refuses the same parameters before it creates anything.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from docweir.model import embedding
from docweir.model.regions import DEFAULT_MODEL, Region


@dataclass(frozen=True)
class RegionRule:
    """If each parameter in `when` has one of its listed values, the Region must pass `needs`."""

    when: Mapping[str, tuple[str, ...]]
    needs: Callable[[Region], bool]
    message: str

    def is_broken_by(self, parameters: Mapping[str, str], region: Region) -> bool:
        return _has_values(parameters, self.when) and not self.needs(region)


@dataclass(frozen=True)
class ParameterRule:
    """If each parameter in `when` has one of its listed values, so must each parameter in `then`."""

    when: Mapping[str, tuple[str, ...]]
    then: Mapping[str, tuple[str, ...]]
    message: str

    def is_broken_by(self, parameters: Mapping[str, str], region: Region) -> bool:
        return _has_values(parameters, self.when) and not _has_values(parameters, self.then)


def _has_values(parameters: Mapping[str, str], allowed: Mapping[str, tuple[str, ...]]) -> bool:
    return all(parameters[name] in values for name, values in allowed.items())


def _embedding_rule(model_id: str) -> RegionRule:
    names = embedding.names_of(model_id)
    model = embedding.MODELS[names[0]]
    return RegionRule(
        when={"EmbeddingModel": names, "ExistingKnowledgeBase": ("",)},
        needs=lambda region: region.name in model.regions,
        message=(
            f"Knowledge bases in this Region cannot use {model.title}. "
            "Set EmbeddingModel to a model that the table of Regions in the docs lists for it."
        ),
    )


RULES: dict[str, RegionRule | ParameterRule] = {
    "RegionHasKnowledgeBases": RegionRule(
        when={},
        needs=lambda region: region.has_knowledge_bases,
        message="This Region has no Bedrock knowledge bases. Deploy in one that docs/reference/stack.md lists.",
    ),
    "RegionHasTitan": _embedding_rule(embedding.TITAN),
    "RegionHasCohereEnglish": _embedding_rule(embedding.COHERE_ENGLISH),
    "RegionHasCohereMultilingual": _embedding_rule(embedding.COHERE_MULTILINGUAL),
    "RegionHasNovaEmbeddings": _embedding_rule(embedding.NOVA),
    "RegionHasOpenSearchIndex": RegionRule(
        when={"VectorStore": ("opensearch",), "ExistingKnowledgeBase": ("",)},
        needs=lambda region: region.has_opensearch_index,
        message=(
            "CloudFormation cannot create an OpenSearch index in this Region. "
            "Set VectorStore=s3vectors, or create the knowledge base yourself and set ExistingKnowledgeBase."
        ),
    ),
    "RegionHasManagedKnowledgeBases": RegionRule(
        when={"VectorStore": ("managed",)},
        needs=lambda region: region.has_managed_knowledge_bases,
        message="This Region has no managed knowledge bases that take direct calls. Set VectorStore=s3vectors.",
    ),
    "ManagedIsDirect": ParameterRule(
        when={"VectorStore": ("managed",)},
        then={"IndexRoute": ("direct",), "NativeSources": ("none",)},
        message="A managed knowledge base cannot call the chunker. Set IndexRoute=direct and NativeSources=none.",
    ),
    "ManagedHasItsModel": ParameterRule(
        when={"VectorStore": ("managed",)},
        then={"EmbeddingModel": ("titan2-1024", "cohere-english", "cohere-multilingual")},
        message="VectorStore=managed needs a text model with 1,024 dimensions. Set EmbeddingModel=titan2-1024.",
    ),
    "RegionHasDefaultModel": RegionRule(
        when={"ModelId": ("auto",)},
        needs=lambda region: region.default_model is not None,
        message=(
            "The default model has no geographic inference profile in this Region. Set ModelId to a model that takes "
            f"images. Where docs/reference/stack.md lists it, global.{DEFAULT_MODEL} works, but it may process your "
            "documents in any Region."
        ),
    ),
    # Textract and a global profile each send documents where a user may not expect them, so `auto` picks neither.
    "RegionHasDefaultParser": RegionRule(
        when={"Parser": ("auto",)},
        needs=lambda region: region.has_geographic_bda,
        message=(
            "Bedrock Data Automation is missing in this Region, or may process documents in any Region. "
            "Set Parser=model, or another Parser that docs/reference/stack.md lists for this Region. "
            "With Parser=textract, AWS may keep your documents, "
            "unless your organization has an AI services opt-out policy."
        ),
    ),
    "RegionHasBda": RegionRule(
        when={"Parser": ("bda",)},
        needs=lambda region: region.has_bda,
        message="This Region has no Bedrock Data Automation. Set Parser=model, or deploy in a Region that has it.",
    ),
    "RegionHasTextract": RegionRule(
        when={"Parser": ("textract",)},
        needs=lambda region: region.textract is not None,
        message="This Region has no Textract. Set Parser=model, or deploy in a Region that has it.",
    ),
    "RegionHasNativeBda": RegionRule(
        when={"NativeSources": ("bda", "default+bda", "bda+model")},
        needs=lambda region: region.has_bda,
        message="This Region has no Bedrock Data Automation. Use model in place of bda in NativeSources.",
    ),
}

_INDEX_PARAMETERS = ("EmbeddingModel", "VectorStore", "IndexRoute")
_HAS_SECOND_INDEX = {"SecondVectorStore": ("s3vectors", "opensearch", "managed")}


def _for_second_index(rule: RegionRule | ParameterRule) -> RegionRule | ParameterRule:
    """Return the same rule for the second index, whose knowledge base is always the stack's own."""

    def renamed(values: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        return {f"Second{name}": allowed for name, allowed in values.items() if name in _INDEX_PARAMETERS}

    message = re.sub(r"(, or create the knowledge base| and NativeSources)[^.]*", "", rule.message)
    message = re.sub("|".join(_INDEX_PARAMETERS), r"Second\g<0>", message)
    rule = replace(rule, when=_HAS_SECOND_INDEX | renamed(rule.when), message=message)
    return replace(rule, then=renamed(rule.then)) if isinstance(rule, ParameterRule) else rule


RULES |= {
    f"Second{name}": _for_second_index(rule) for name, rule in RULES.items() if rule.when.keys() & _INDEX_PARAMETERS
}
RULES["SecondNamesItsKey"] = ParameterRule(
    when=_HAS_SECOND_INDEX | {"SecondKmsKeyArn": ("",)},
    then={"KmsKeyArn": ("",)},
    message="The stack has a key, and the second index does not inherit it. Set SecondKmsKeyArn to a key or none.",
)
