"""Searches for an application. IAM checks the application, which must name its user's tenant and audiences."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import Base64Bytes, BaseModel, Field

from docweir.aws.telemetry import logger, observed
from docweir.model.filters import Filter
from docweir.model.policy import Name, Tenant
from docweir.runtime.stack import function_ports
from docweir.search.answer import answer
from docweir.search.hit import Hit
from docweir.search.query import MAX_IMAGE_BYTES, ImageQuery, Query, QueryText
from docweir.search.search import search


class Request(Query):
    """A search request. It must name its tenant and audiences, because there is no default caller."""

    text: QueryText = Field(alias="query")
    tenant: Tenant
    audiences: list[Name] = Field(min_length=1)
    where: Filter | None = Field(default=None, alias="filter")
    answer: bool = False


class ImageRequest(Request, ImageQuery):
    text: str = Field(default="", alias="query")
    image: Base64Bytes = Field(max_length=MAX_IMAGE_BYTES, repr=False)


class Hits(BaseModel):
    hits: list[Hit]


class AnsweredHits(Hits):
    answer: str | None
    cited: list[int]


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Hits | AnsweredHits:
    request = (ImageRequest if "image" in event else Request).model_validate(event)
    result: Hits
    if request.answer:
        reply = answer(function_ports(), request)
        result = AnsweredHits(hits=reply.hits, answer=reply.text, cited=reply.cited)
    else:
        result = Hits(hits=search(function_ports(), request))
    chunks = [hit.metadata.get("chunk_id") for hit in result.hits]
    logger.info("Searched", extra={"tenant": request.tenant, "audiences": request.audiences, "chunks": chunks})
    return result
