"""Cuts published documents into chunks. Bedrock calls it as the data source's POST_CHUNKING transformation."""

import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import BaseModel, Field

from docweir.aws.telemetry import logger, observed
from docweir.chunking.post_chunking import Event, File, Options, transform
from docweir.model.record.keys import document_id_in


class Result(BaseModel):
    output_files: list[File] = Field(serialization_alias="outputFiles")


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Result:
    request = Event.of(event)
    files = transform(request, Options.from_environment(os.environ))
    for file in files:
        logger.info("Chunked", document=document_id_in(file.uri), batches=len(file.content_batches))
    return Result(output_files=files)
