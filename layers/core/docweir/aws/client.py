"""boto3 clients that raise docweir's own kinds of error.

A failed call raises Retry or Misconfigured, with AWS's error code in `aws_code`. A ClientError is left only for a code
that an adapter expects as an answer, such as NoSuchKey, or one that the service's API model does not list.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from docweir.errors import NO_FREE_CALL, Misconfigured, Retry

_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": 6}, connect_timeout=5, read_timeout=60)
# A model is paid even if the client gives up, so its calls wait longer and are repeated less.
_MODEL_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": 2}, read_timeout=300)
# Without this, boto3 presigns S3 links with Signature Version 2, which newer buckets and KMS keys refuse.
_SERVICE_CONFIGS = {"bedrock-runtime": _MODEL_CONFIG, "s3": Config(signature_version="s3v4")}

_RETRY_CODES = {
    "ConflictException",  # a second ingestion job
    "ExecutionLimitExceeded",
    "InternalError",
    "InternalException",
    "InternalServerError",
    "KMSThrottling",
    "KmsThrottlingException",
    "LimitExceededException",
    "ModelErrorException",
    "ModelNotReadyException",
    "ModelTimeoutException",
    "ProvisionedThroughputExceededException",
    "ReplicatedWriteConflictException",
    "RequestLimitExceeded",
    "RequestTimeout",
    "ServiceQuotaExceededException",
    "SlowDown",
    "Throttled",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "TransactionConflictException",
    "TransactionInProgressException",
}
_MISCONFIGURED_CODES = {
    "AccessDenied",
    "AccessDeniedException",
    "AuthorizationError",
    "ExpiredToken",
    "ExpiredTokenException",
    "NoSuchBucket",
    "ResourceNotFoundException",
    "UnrecognizedClientException",
    "ValidationException",
}
# These are answers and not faults. The adapter that makes the call catches them as a ClientError.
EXPECTED_CODES = {
    "BadDocumentException",
    "ConditionalCheckFailedException",
    "DocumentTooLargeException",
    "ExecutionAlreadyExists",
    "ExecutionDoesNotExist",
    "InvalidJobIdException",
    "InvalidToken",
    "NoSuchKey",
    "TaskDoesNotExist",
    "TaskTimedOut",
    "TransactionCanceledException",
    "UnsupportedDocumentException",
}
# Bedrock reports these as a ValidationException, so only its own message tells them from a wrong request.
CONTENT_FILTERED = "ContentFiltered"
KNOWLEDGE_BASE_BUSY = "KnowledgeBaseBusy"
_VALIDATION_CASES = {
    "blocked by content filtering policy": CONTENT_FILTERED,
    "ongoing KnowledgeBaseDocuments": KNOWLEDGE_BASE_BUSY,
    "running ingestion job": KNOWLEDGE_BASE_BUSY,
    "requests can't exceed": NO_FREE_CALL,
}
_NETWORK_ERRORS = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)


@cache
def client(service: str) -> Any:
    """Return the process's one client for the service."""
    config = _CONFIG.merge(_SERVICE_CONFIGS.get(service, Config()))
    try:
        made = boto3.client(service, config=config)  # type: ignore[call-overload]
    except exceptions.BotoCoreError as error:
        raise _not_set_up(error) from error
    made.meta.events.register("after-call", _translate_reply)
    made.meta.events.register("after-call-error", _translate_exception)
    return made


def listed(service: str, operation: str, member: str, **arguments: str) -> Iterator[Any]:
    """Yield the items under `member`, from every page of a list operation."""
    for page in client(service).get_paginator(operation).paginate(**arguments):
        yield from page.get(member, ())


def error_code(error: exceptions.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def read_body(body: Any, size: int | None = None) -> bytes:
    """Read from a reply's stream. That happens after the call has returned, so it needs its own error handling."""
    try:
        return bytes(body.read(size))
    except _NETWORK_ERRORS as error:
        raise Retry(f"A download broke off: {error}") from error


def _translate_reply(http_response: Any, parsed: dict[str, Any], model: Any, **_: object) -> None:
    status = http_response.status_code
    if status < 300:
        return
    error = parsed.get("Error", {})
    code = str(error.get("Code", ""))
    # A validation message quotes the refused value, which may be a document's text.
    text = re.sub(r"(?s)Value '.*' at ", "Value at ", str(error.get("Message", "")))
    message = f"{model.name} failed with {code}: {text}"
    exact_code = _exact_code(code, text)

    if status >= 500 or status == 429 or code in _RETRY_CODES or exact_code in (KNOWLEDGE_BASE_BUSY, NO_FREE_CALL):
        raise Retry(message, aws_code=exact_code)
    if code in EXPECTED_CODES:
        return
    is_in_api_model = any(shape.error_code == code for shape in model.error_shapes)
    if status == 403 or code in _MISCONFIGURED_CODES or code.startswith("KMS") or is_in_api_model:
        raise Misconfigured(message, aws_code=exact_code)


def _exact_code(code: str, text: str) -> str:
    """Return AWS's code, or one of ours for the cases that AWS gives no code of their own."""
    for words, case in _VALIDATION_CASES.items():
        if words in text:
            return case
    return code


def _translate_exception(exception: Exception, **_: object) -> None:
    if isinstance(exception, _NETWORK_ERRORS):
        raise Retry(str(exception)) from exception
    if isinstance(exception, exceptions.BotoCoreError):
        raise _not_set_up(exception) from exception


def _not_set_up(error: exceptions.BotoCoreError) -> Misconfigured:
    message = f"AWS is not set up: {str(error).rstrip('.')}."
    if isinstance(error, exceptions.NoRegionError | exceptions.NoCredentialsError):
        message += " Run `aws configure`, or set AWS_PROFILE and AWS_DEFAULT_REGION."
    return Misconfigured(message)
