"""The request and the reply of a CloudFormation custom resource."""

import urllib.request
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal

MAX_REASON = 1000  # characters; the whole reply may have 4,096 bytes
REPLY_SECONDS = 20


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, populate_by_name=True)

    stack_id: str
    request_id: str
    logical_resource_id: str


class Request(_Message):
    request_type: Literal["Create", "Update", "Delete"]
    response_url: str = Field(alias="ResponseURL", pattern="^https?://")
    resource_properties: dict[str, Any] = {}
    old_resource_properties: dict[str, Any] = {}


class Reply(_Message):
    status: Literal["SUCCESS", "FAILED"]
    reason: str
    physical_resource_id: str


def send_reply(request: Request, failure: str | None) -> Reply:
    """Tell CloudFormation that the request has succeeded, or why it has failed."""
    reply = Reply(
        stack_id=request.stack_id,
        request_id=request.request_id,
        logical_resource_id=request.logical_resource_id,
        physical_resource_id=request.logical_resource_id,  # it never changes, so the resource is never replaced
        status="FAILED" if failure else "SUCCESS",
        reason=(failure or "")[:MAX_REASON],
    )
    body = reply.model_dump_json(by_alias=True).encode()
    # The URL is presigned for an empty content type.
    put = urllib.request.Request(request.response_url, body, {"Content-Type": ""}, method="PUT")
    urllib.request.urlopen(put, timeout=REPLY_SECONDS).close()
    return reply
