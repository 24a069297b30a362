"""A deployed stack's settings, checked at start-up.

A function reads them from its environment, and a command from the stack's outputs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Literal, Self

from pydantic import AliasChoices, AliasGenerator, BaseModel, ConfigDict, Field, PositiveInt, ValidationError
from pydantic.alias_generators import to_pascal

from docweir.errors import Misconfigured
from docweir.model import embedding
from docweir.model.indexes import IndexRoute, Slot
from docweir.model.parser_specs import StackParser
from docweir.model.regions import BdaQuotas, Region, region_named

_QUOTA = rf"({'|'.join(field.name for field in fields(BdaQuotas))})=[1-9][0-9]*"
BDA_QUOTAS_PATTERN = rf"^({_QUOTA}(,{_QUOTA})*)?$"
NO_SECOND_INDEX = "none"


@dataclass(frozen=True)
class IndexSettings:
    """The settings that each of a stack's two indexes has for itself."""

    knowledge_base_id: str
    data_source_id: str
    native_data_sources: str
    embedding_model: str
    vector_store: str
    index_route: IndexRoute
    vector_index_arn: str


def _variable_or_output(name: str) -> AliasChoices:
    return AliasChoices(name.upper(), to_pascal(name))


class StackSettings(BaseModel):
    """Each field has two spellings: `inbox_bucket` is the variable INBOX_BUCKET and the output InboxBucket."""

    model_config = ConfigDict(alias_generator=AliasGenerator(validation_alias=_variable_or_output))

    stack_name: str = ""
    aws_region: str = "us-east-1"  # Lambda sets it, and a command takes it from the stack's ARN
    kms_key_arn: str = ""

    inbox_bucket: str
    inbox_prefix: str = ""
    inbox_attachment: str = ""  # an SSM parameter, only for a bucket that the user already had
    work_bucket: str
    ledger_table: str
    held_topic: str = ""

    document_machine: str
    sync_machine: str
    sync_seconds: PositiveInt

    # Only the functions that call the knowledge base are given its ids.
    knowledge_base_id: str = ""
    data_source_id: str = ""
    native_data_sources: str = ""
    embedding_model: str = Field(default=embedding.DEFAULT, pattern=embedding.NAME_PATTERN)
    vector_store: str = "s3vectors"
    index_route: IndexRoute = "chunker"
    vector_index_arn: str = ""  # only for the stack's own S3 Vectors index
    # The same for the second index, if the stack has one.
    second_knowledge_base_id: str = ""
    second_data_source_id: str = ""
    second_native_data_sources: str = ""
    second_embedding_model: str = Field(default=embedding.DEFAULT, pattern=embedding.NAME_PATTERN)
    second_vector_store: str = NO_SECOND_INDEX
    second_index_route: IndexRoute = "chunker"
    second_vector_index_arn: str = ""

    parser: Literal["auto", StackParser] = "auto"
    model_id: str = ""
    bda_project: str = ""
    bda_quotas: str = Field(default="", pattern=BDA_QUOTAS_PATTERN)
    textract_topic: str = ""
    textract_role: str = ""

    backfill_machine: str = ""
    # Only the backfill function is given these two.
    backfill_topic: str = ""
    batch_role: str = ""

    @classmethod
    def read(cls, values: Mapping[str, str], source: str) -> Self:
        """Check the values. `source` says where they came from, as the subject of an error message."""
        given = {name: value for name, value in values.items() if value}  # an empty value means the default
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            names = ", ".join(str(problem["loc"][0]) for problem in error.errors())
            # The cause is hidden, because pydantic's message would quote the environment and its credentials.
            raise Misconfigured(f"{source} lacks a valid {names}.") from None

    @property
    def region(self) -> Region:
        return region_named(self.aws_region)

    def index(self, slot: Slot) -> IndexSettings:
        prefix = "second_" if slot == "second" else ""
        return IndexSettings(*(getattr(self, prefix + field.name) for field in fields(IndexSettings)))

    def sync_window(self, answering: Slot) -> int:
        """Return for how many seconds changes are gathered before a sync of the index in this slot.

        An ingestion job may start only every ten seconds. The direct route has no jobs, so it waits one second.
        """
        return 1 if self.index(answering).index_route == "direct" else self.sync_seconds

    @property
    def default_parser(self) -> StackParser:
        """Return the parser for pages that our own reader reads badly, in a collection that names no parser."""
        if self.parser != "auto":
            return self.parser
        # The template refuses `auto` where Data Automation is missing. A stack of 0.2.0 used Textract there.
        return "bda" if self.bda_project else "textract"

    @property
    def quotas(self) -> BdaQuotas:
        """The Region's quotas for Data Automation, with any that the user has had raised."""
        raised = {}
        for entry in filter(None, self.bda_quotas.split(",")):
            name, count = entry.split("=")
            raised[name] = int(count)
        return replace(self.region.bda_quotas, **raised)
