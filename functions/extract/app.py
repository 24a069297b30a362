"""Reads a file into blocks, or says what it has to wait for."""

from typing import Any, Literal

from aws_lambda_powertools.utilities.typing import LambdaContext

from docweir.aws.telemetry import observed
from docweir.model.record import Work
from docweir.pipeline import enrich
from docweir.pipeline.extract import Pause, extract
from docweir.runtime.stack import function_ports


class Read(Work):
    until: Literal["now"] = "now"
    enrich: bool  # whether a model has to fill in attributes next


class Paused(Work, Pause):
    """The result that tells the state machine to wait, and then to call this function again."""


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Read | Paused:
    work = Work.model_validate(event)
    ports = function_ports()
    pause = extract(ports, work)
    if pause:
        return Paused(**work.model_dump(), **pause.model_dump())
    return Read(id=work.id, generation=work.generation, enrich=enrich.is_wanted(ports, work))
