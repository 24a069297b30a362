"""Builds, updates or empties the standby index, and switches search to it when the time has come."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from docweir.aws.telemetry import observed
from docweir.reindex.feeding import Feeding, feed
from docweir.runtime.stack import function_ports


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Feeding:
    feeding = Feeding.model_validate(event)
    return feed(function_ports(), feeding)
