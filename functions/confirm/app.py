"""Checks by retrieval that a job's documents are live or deleted."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from docweir.aws.telemetry import observed
from docweir.indexing import standby
from docweir.indexing.confirm import confirm
from docweir.indexing.sync import Sync
from docweir.runtime.stack import function_ports


class Result(Sync):
    unconfirmed: int  # how many documents the machine has to check again
    standby_has_work: bool


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Result:
    sync = Sync.model_validate(event)
    ports = function_ports()
    unconfirmed = confirm(ports, sync.job)
    return Result(**sync.model_dump(), unconfirmed=unconfirmed, standby_has_work=standby.has_work(ports))
