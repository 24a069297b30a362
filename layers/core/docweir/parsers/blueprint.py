"""Checks a blueprint's schema against BDA's limits, and compares its fields with a sample's labels. No I/O."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from docweir.model import blocks, fields

MAX_FIELDS = 100
MAX_LISTS = 30
MAX_CHARACTERS = 100_000
ENTITY = "bedrock-data-automation#/definitions/Entity"  # BDA's own type for a thing that is seen in a video
Label = bool | int | float | str


class _Property(BaseModel):
    ref: str | None = Field(default=None, alias="$ref")
    type: Literal["string", "number", "boolean", "array"] | None = None
    inferenceType: Literal["explicit", "inferred"] | None = None
    instruction: str | None = Field(default=None, max_length=600)
    items: "_Property | None" = None
    granularity: list[Literal["video", "chapter"]] = []

    @property
    def is_entities(self) -> bool:
        return self.items is not None and self.items.ref == ENTITY

    @property
    def group(self) -> str | None:
        """Return the reference to the definition of a group, or of a table's rows. Other properties give None."""
        if self.is_entities:
            return None
        return self.items.ref if self.items else self.ref

    @model_validator(mode="after")
    def _has_a_type(self) -> Self:
        if not (self.ref or self.type):
            raise ValueError("a field needs a type, or a $ref")
        return self


class _Group(BaseModel):
    properties: dict[Annotated[str, StringConstraints(max_length=60)], _Property] = Field(min_length=1)


class Schema(_Group):
    kind: str = Field(alias="class")
    description: str
    modality: blocks.Modality = "document"  # our own key. BDA is told it as the blueprint's type
    definitions: dict[str, _Group] = {}

    @model_validator(mode="before")
    @classmethod
    def _is_short(cls, schema: Any) -> Any:
        if len(json.dumps(schema)) > MAX_CHARACTERS:
            raise ValueError(f"BDA takes a schema of {MAX_CHARACTERS:,} characters")
        return schema

    @model_validator(mode="after")
    def _fits_bda(self) -> Self:
        leaves = dict(self._leaves())
        if len(leaves) > MAX_FIELDS:
            raise ValueError(f"it has {len(leaves)} fields, and BDA takes {MAX_FIELDS}")
        lists = sum(member.type == "array" for member in (self.properties | leaves).values())
        if lists > MAX_LISTS:
            raise ValueError(f"it has {lists} list fields, and BDA takes {MAX_LISTS}")
        for name, leaf in leaves.items():
            if leaf.group:
                raise ValueError(f"{name} is a group in a group, and BDA takes one level")
            if not leaf.instruction or not (leaf.inferenceType or leaf.is_entities):
                raise ValueError(f"{name} needs an inferenceType and an instruction")
            if (leaf.granularity or leaf.is_entities) and self.modality != "video":
                raise ValueError(f'{name} has a granularity or entities, so the file needs "modality": "video"')
        return self

    def _leaves(self) -> Iterator[tuple[str, _Property]]:
        """Yield each field that holds a value. One inside a group is named GROUP.FIELD."""
        for name, member in self.properties.items():
            if not member.group:
                yield name, member
                continue
            group = self.definitions.get(member.group.removeprefix("#/definitions/"))
            if group is None:
                raise ValueError(f"{name} refers to {member.group}, which is not defined")
            for inner_name, leaf in group.properties.items():
                yield f"{name}.{inner_name}", leaf


class Found(BaseModel):
    """What one stage of a blueprint found for a field."""

    value: Label = ""
    confidence: float | None = None
    right: bool | None = None  # None without a label


class Comparison(BaseModel):
    """One field of one sample. `live` is None for a blueprint that was never promoted."""

    sample: str
    field: str
    label: Label | None
    development: Found
    live: Found | None


def compare(
    sample: str, labels: Mapping[str, Label], development: list[blocks.Field], live: list[blocks.Field] | None
) -> Iterator[Comparison]:
    """Yield a comparison for each field that either stage found, or that has a label."""

    def found(name: str, among: list[blocks.Field]) -> Found:
        field = next((field for field in among if field.name == name), blocks.Field(name, ""))
        return Found(value=field.value, confidence=field.confidence, right=_matches_label(field, labels.get(name)))

    for name in dict.fromkeys([*(field.name for field in development + (live or [])), *labels]):
        before = None if live is None else found(name, live)
        yield Comparison(
            sample=sample, field=name, label=labels.get(name), development=found(name, development), live=before
        )


def _matches_label(field: blocks.Field, label: Label | None) -> bool | None:
    if label is None:
        return None
    if "" in (field.value, label):
        return field.value == label
    return fields.same(field, blocks.Field(field.name, label))
