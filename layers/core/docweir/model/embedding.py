"""The embedding models that the stack parameter `EmbeddingModel` can name.

The template, the chunker, `docweir check --setup` and `docweir estimate` all use this table. After a change, run
`python -m scripts.regions` and `make docs`, which write it into template.yaml and the docs.
"""

from dataclasses import dataclass

from docweir.model.regions import REGIONS

TITAN = "amazon.titan-embed-text-v2:0"
COHERE_ENGLISH = "cohere.embed-english-v3"
COHERE_MULTILINGUAL = "cohere.embed-multilingual-v3"
NOVA = "amazon.nova-2-multimodal-embeddings-v1:0"


_LONG_INPUT = 8192  # no chunk has so many bytes, and so none has so many tokens or characters
# The chunker has no tokenizer. Its estimate is high for real text, and this share leaves room for codes and noise.
_SAFE_SHARE = 400 / 512


@dataclass(frozen=True)
class InputLimit:
    """The most that one chunk may have."""

    tokens: int  # by the chunker's estimate
    characters: int


@dataclass(frozen=True)
class EmbeddingModel:
    model_id: str
    title: str
    dimensions: int
    max_tokens: int  # of one input
    max_characters: int
    regions: frozenset[str]  # where a knowledge base can use it
    million_tokens_usd: float
    image_usd: float | None = None  # None for a model that takes only text

    @property
    def takes_images(self) -> bool:
        return self.image_usd is not None

    @property
    def input_limit(self) -> InputLimit | None:
        """The limit for the chunker, or None if the model takes the longest chunk that it ever makes."""
        if min(self.max_tokens, self.max_characters) >= _LONG_INPUT:
            return None
        return InputLimit(round(self.max_tokens * _SAFE_SHARE), self.max_characters)


_TITAN_REGIONS = frozenset(name for name, region in REGIONS.items() if region.has_knowledge_bases) - {"ap-southeast-1"}
_COHERE_REGIONS = frozenset(
    {"us-east-1", "us-west-2", "ca-central-1", "sa-east-1", "eu-central-1", "eu-west-1", "eu-west-2", "eu-west-3"}
    | {"ap-northeast-1", "ap-south-1", "ap-southeast-1", "ap-southeast-2"}
)


def _titan(dimensions: int) -> EmbeddingModel:
    return EmbeddingModel(TITAN, "Titan Text Embeddings V2", dimensions, 8192, 50_000, _TITAN_REGIONS, 0.02)


def _cohere(model_id: str, title: str) -> EmbeddingModel:
    return EmbeddingModel(model_id, title, 1024, 512, 2048, _COHERE_REGIONS, 0.10)


# A key is part of the knowledge base's name, so renaming one would replace that knowledge base.
MODELS = {
    "titan2-1024": _titan(1024),
    "titan2-512": _titan(512),
    "titan2-256": _titan(256),
    "cohere-english": _cohere(COHERE_ENGLISH, "Cohere Embed English"),
    "cohere-multilingual": _cohere(COHERE_MULTILINGUAL, "Cohere Embed Multilingual"),
    "nova-multimodal": EmbeddingModel(
        NOVA, "Nova Multimodal Embeddings", 1024, 8192, 8192, frozenset({"us-east-1"}), 0.135, image_usd=0.00006
    ),
}
DEFAULT = "titan2-1024"
NAME_PATTERN = f"^({'|'.join(MODELS)})$"


def names_of(model_id: str) -> tuple[str, ...]:
    """Return the values of `EmbeddingModel` that use this Bedrock model. An ARN works too."""
    return tuple(name for name, model in MODELS.items() if model_id.endswith(model.model_id))
