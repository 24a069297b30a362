"""How a collection is chunked."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from docweir.model.chunk_limits import is_reserved
from docweir.model.patterns import compile_pattern

Strategy = Literal["sections", "fixed", "records", "code", "whole"]


class ChunkSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    strategy: Strategy = Field(default="sections", description="Where the text is cut.")
    max_tokens: int | None = Field(
        default=None, ge=16, le=8192, description="A hard limit, prefix included. Chunks fill up to it."
    )
    overlap_percent: int = Field(20, ge=0, le=50, description="For `fixed`: how much of a chunk the next repeats.")
    heading_patterns: tuple[str, ...] = Field(
        default=(),
        max_length=9,
        description="For `sections`: regular expressions for headings, outermost first. They replace the headings "
        "that docweir would guess. A group named `title` names the section.",
    )
    record_pattern: str | None = Field(
        default=None, description="For `records`: each match starts a record. Named groups become metadata."
    )
    strings_only: bool = Field(
        default=False,
        description="Write every metadata value as a string, for a store that refuses other types. Range filters "
        "then match nothing.",
    )

    @model_validator(mode="after")
    def _patterns_are_usable(self) -> Self:
        for pattern in self.heading_patterns:
            compile_pattern(pattern)
        if (self.strategy == "records") != (self.record_pattern is not None):
            raise ValueError('the strategy "records" and a record pattern go together: give both or neither')
        if self.heading_patterns and self.strategy != "sections":
            raise ValueError('heading patterns need the strategy "sections"')
        if self.record_pattern is not None:
            for name in compile_pattern(self.record_pattern).groupindex:
                if is_reserved(name):
                    raise ValueError(f'the group name "{name}" is a reserved metadata key')
        return self
