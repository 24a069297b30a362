"""What each AWS Region offers. The template's rules, `docweir check --setup` and the functions all use this table.

After a change, run `python -m scripts.regions` and `make docs`, which write it into template.yaml and the docs.
"""

from dataclasses import dataclass, field, replace

DEFAULT_MODEL = "amazon.nova-2-lite-v1:0"
AMAZON_RERANKER = "amazon.rerank-v1:0"
COHERE_RERANKER = "cohere.rerank-v3-5:0"
GLOBAL = "global"  # the profile that may process a request in any Region of the world


@dataclass(frozen=True)
class BdaQuotas:
    """Bedrock Data Automation's adjustable quotas. The first four count jobs that run at the same time."""

    documents: int = 5
    images: int = 5
    video: int = 3
    audio: int = 2
    versions: int = 10  # of one blueprint


@dataclass(frozen=True)
class TextractQuotas:
    open_jobs: int = 100
    # Lower than the quota of starts, because each job also needs at least two status calls, which have a quota too.
    starts_per_second: int = 2


@dataclass(frozen=True)
class Region:
    """One row of the table. A profile is the prefix of a cross-Region inference profile, or None if there is none."""

    model_profile: str | None = None
    bda_profile: str | None = None
    bda_quotas: BdaQuotas = field(default_factory=BdaQuotas)
    textract: TextractQuotas | None = None
    reranker: str | None = None
    has_knowledge_bases: bool = True
    has_opensearch_index: bool = False  # the CloudFormation type that makes the index
    name: str = ""

    @property
    def has_bda(self) -> bool:
        return self.bda_profile is not None

    @property
    def has_managed_knowledge_bases(self) -> bool:
        """Whether it has them with the custom connector, which GovCloud lacks."""
        return self.name in _MANAGED_KNOWLEDGE_BASES

    @property
    def has_geographic_bda(self) -> bool:
        """Whether Data Automation keeps documents inside this Region's part of the world."""
        return self.has_bda and self.bda_profile != GLOBAL

    @property
    def default_model(self) -> str | None:
        """Return the inference profile that `ModelId=auto` stands for, or None. A global profile is never used."""
        if self.model_profile in (None, GLOBAL):
            return None
        return f"{self.model_profile}.{DEFAULT_MODEL}"


_LARGE_BDA = BdaQuotas(documents=25, images=20, video=20, audio=20)
_LARGE_TEXTRACT = TextractQuotas(open_jobs=600, starts_per_second=4)
_TEXTRACT = TextractQuotas()
_MANAGED_KNOWLEDGE_BASES = (
    *("us-east-1", "us-west-2", "eu-west-1", "eu-west-2", "eu-central-1"),
    *("ap-northeast-1", "ap-southeast-2"),
)

# The first two values of a row are the model's profile and Data Automation's profile.
_ROWS = {
    "us-east-1": Region("us", "us", _LARGE_BDA, _LARGE_TEXTRACT, COHERE_RERANKER, has_opensearch_index=True),
    "us-east-2": Region("us", "us", textract=TextractQuotas(starts_per_second=4), has_opensearch_index=True),
    "us-west-1": Region("us", textract=_TEXTRACT, has_knowledge_bases=False),
    "us-west-2": Region("us", "us", _LARGE_BDA, _LARGE_TEXTRACT, AMAZON_RERANKER, has_opensearch_index=True),
    "ca-central-1": Region("us", "na", textract=_TEXTRACT, reranker=AMAZON_RERANKER),
    "sa-east-1": Region(),
    "eu-central-1": Region("eu", "eu", textract=_TEXTRACT, reranker=AMAZON_RERANKER, has_opensearch_index=True),
    "eu-central-2": Region(textract=_TEXTRACT),
    "eu-north-1": Region("eu", has_opensearch_index=True),
    "eu-south-1": Region("eu"),
    "eu-south-2": Region("eu", "eu", textract=_TEXTRACT, has_opensearch_index=True),
    "eu-west-1": Region("eu", "eu", textract=_TEXTRACT, has_opensearch_index=True),
    "eu-west-2": Region(GLOBAL, "eu", textract=_TEXTRACT),
    "eu-west-3": Region("eu", textract=_TEXTRACT),
    "ap-northeast-1": Region("jp", "apac", textract=_TEXTRACT, reranker=AMAZON_RERANKER, has_opensearch_index=True),
    "ap-northeast-2": Region(GLOBAL, textract=_TEXTRACT),
    "ap-northeast-3": Region(),
    "ap-south-1": Region(GLOBAL, "apac", textract=_TEXTRACT, has_opensearch_index=True),
    "ap-south-2": Region(),
    "ap-southeast-1": Region(GLOBAL, GLOBAL, textract=_TEXTRACT, has_opensearch_index=True),
    "ap-southeast-2": Region(GLOBAL, "apac", textract=_TEXTRACT, has_opensearch_index=True),
    "us-gov-east-1": Region(textract=_TEXTRACT),
    "us-gov-west-1": Region(bda_profile="us-gov", textract=_TEXTRACT),
}
REGIONS = {name: replace(row, name=name) for name, row in _ROWS.items()}
_UNLISTED = Region(has_knowledge_bases=False)


def region_named(name: str) -> Region:
    """Return the Region's row. A Region that is not in the table has nothing."""
    return REGIONS.get(name, _UNLISTED)
