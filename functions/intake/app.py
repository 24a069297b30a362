"""Starts work on the files that a batch of S3 events names."""

from datetime import datetime
from typing import Any, cast
from urllib.parse import unquote_plus

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import AliasPath, BaseModel, Field

from docweir.aws.s3 import S3Inbox
from docweir.aws.telemetry import failures_logged, logger, observed
from docweir.backfill.admission import start_manifest
from docweir.deployment.attachment import note_deletion
from docweir.pipeline.intake import intake
from docweir.runtime.stack import function_ports

# Raising for a whole batch would hide the kind of each error.
processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)


class ObjectEvent(BaseModel):
    key: str = Field(validation_alias=AliasPath("detail", "object", "key"))
    kind: str = Field(default="", alias="detail-type")
    version: str | None = Field(default=None, validation_alias=AliasPath("detail", "object", "version-id"))
    time: datetime | None = None
    deletion: str = Field(default="", validation_alias=AliasPath("detail", "deletion-type"))

    @property
    def deletes_current_file(self) -> bool:
        """Return whether the event deletes the file. Removing one version does not count, as it may be an old one."""
        return self.kind == "Object Deleted" and (not self.version or self.deletion == "Delete Marker Created")


@failures_logged()
def handle_record(record: SQSRecord) -> None:
    event = ObjectEvent.model_validate_json(record.body)
    ports = function_ports()
    key = cast(S3Inbox, ports.inbox).key_at(event.key)
    if event.deletes_current_file and event.time:
        note_deletion(ports, key, event.time.timestamp())
    # AWS does not say whether EventBridge encodes keys, so try both. Looking at the wrong one is harmless.
    for spelling in dict.fromkeys((key, unquote_plus(key))):
        if event.kind == "Object Created" and event.version:
            start_manifest(ports, spelling, event.version)
        document = intake(ports, spelling)
        if document:
            logger.info("Woken", document=document.id, generation=document.generation, state=document.state)


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    return process_partial_response(event, handle_record, processor, context)
