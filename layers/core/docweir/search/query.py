"""What a caller asks for, and the filters that limit a store to what this caller may see."""

import io
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from docweir.errors import Hold, UsageError
from docweir.model import filters
from docweir.model.access import Access, Caller, filters_for
from docweir.model.policy import DEFAULT_AUDIENCE, DEFAULT_TENANT, Name, Policy, Tenant

QueryText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=filters.MAX_QUERY_CHARACTERS)
]
# "all" takes candidates from vectors and, where the store can, from keywords too.
CandidateSource = Literal["all", "vectors"]
MAX_IMAGE_BYTES = 5 * 2**20


class Identity(BaseModel):
    """The caller that every request names."""

    # A function's errors are logged, and the log must not hold the user's question.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    tenant: Tenant = DEFAULT_TENANT
    audiences: list[Name] = Field(default=[DEFAULT_AUDIENCE], min_length=1)

    @property
    def caller(self) -> Caller:
        return Caller(self.tenant, frozenset(self.audiences))


class Query(Identity):
    text: QueryText
    where: filters.Filter | None = None
    limit: int = Field(default=5, ge=1, le=filters.MAX_RESULTS)
    expand: bool = False
    rerank: bool = False
    candidates: CandidateSource = "all"

    @model_validator(mode="after")
    def _fits_bedrock(self) -> Self:
        if self.where is None:
            return self
        filters.check(self.where)
        # The policy is not known yet, so try the filter for a collection that has exactly the caller's audiences.
        own_collection = Access(self.caller.tenant, self.caller.audiences)
        self._narrow(filters_for(self.caller, {"": own_collection}))
        return self

    def access_filters(self, policy: Policy) -> list[filters.Filter]:
        """Return the filters that together find the caller's chunks. The caller's own filter can only narrow them."""
        try:
            narrowed = self._narrow(policy.filters(self.caller))
        except ValueError as error:
            raise UsageError(f"The filter is too large: {error}.") from None
        values = max(map(filters.count_constraints, narrowed), default=0)
        if values > filters.MAX_CONSTRAINTS:
            raise UsageError(
                f"The filter is too large: with tenant and audience added it has {values} values, and S3 Vectors "
                f"takes {filters.MAX_CONSTRAINTS}. Split it, and search once for each part."
            )
        return narrowed

    def _narrow(self, access_filters: list[filters.Filter]) -> list[filters.Filter]:
        if self.where is None:
            return access_filters
        narrowed = [filters.all_of([each, self.where]) for each in access_filters]
        try:
            for each in narrowed:
                filters.check(each)
        except ValueError as error:
            raise ValueError(f"with tenant and audience added, {error}") from None
        return narrowed


class ImageQuery(Query):
    """Asks for what looks like an image. Bedrock takes an image or words, and never both."""

    text: str = ""
    image: bytes = Field(max_length=MAX_IMAGE_BYTES, repr=False)

    @field_validator("image")
    @classmethod
    def _has_a_known_format(cls, image: bytes) -> bytes:
        format_of(image)
        return image

    @model_validator(mode="after")
    def _needs_no_words(self) -> Self:
        if self.text:
            raise ValueError("search with words or with an image, not with both")
        if self.rerank:
            raise ValueError("a reranking model compares words, so it cannot be used with an image")
        return self


def format_of(image: bytes) -> str:
    """Return the image's format by its first bytes. Raises ValueError for one that Bedrock does not take."""
    if image.startswith(b"\x89PNG"):
        return "png"
    if image.startswith(b"\xff\xd8\xff"):
        return "jpeg"
    if image.startswith(b"GIF8"):
        return "gif"
    if image.startswith(b"RIFF") and image[8:12] == b"WEBP":
        return "webp"
    raise ValueError("the image must be a PNG, JPEG, GIF or WebP file")


def build_query(text: str, image: str | Path | bytes | None = None, **fields: object) -> Query:
    """Return the query for these words, or for an image's path or bytes. Raises ValueError for a wrong argument."""
    if image is None:
        return Query.model_validate(fields | {"text": text})
    return ImageQuery.model_validate(fields | {"text": text, "image": _as_jpeg(image)})


def _as_jpeg(image: str | Path | bytes) -> bytes:
    """Prepare an image as the indexed pictures were. A phone's photo is too large for Bedrock, and may lie sideways."""
    from docweir.readers import figures  # the search function has no Pillow, and never comes here

    body = image if isinstance(image, bytes) else Path(image).read_bytes()
    try:
        return figures.as_jpeg(io.BytesIO(body))
    except Hold:
        raise ValueError("The image cannot be read. Give a JPEG, PNG, TIFF, GIF, WebP or BMP file.") from None
