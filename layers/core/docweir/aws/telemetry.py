"""What every function tells CloudWatch and X-Ray. The metrics are listed in `model/measurements.py`."""

import gc
import json
import logging
import os
import secrets
import socket
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import ClientError
from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from docweir import metrics
from docweir.errors import DocweirError, Hold, Misconfigured, Retry
from docweir.model.measurements import DeploymentFault, Measurement
from docweir.model.raised_hold import RaisedHold

TRACED_DOCUMENTS = 10  # for each call, as X-Ray indexes 50 annotations of a trace. Larger jobs are found by job id

# Every handler imports this module first. Imports, records and blocks leave almost no cycles to collect, and looking
# for them as often as Python does by default would take a tenth of a cold start.
gc.set_threshold(50_000)

logger = Logger(service="docweir")  # which makes it the parent of every `logging.getLogger(__name__)` in the package
logger.registered_handler.setLevel(logger.log_level)  # a higher level silences lines, but must not blind the alarms
logger.setLevel(min(logger.log_level, logging.INFO))


def new_metrics() -> EphemeralMetrics:
    return EphemeralMetrics(service="docweir", namespace=f"docweir/{os.environ.get('STACK_NAME', 'chunker-only')}")


class _Meter(logging.Handler):
    """Collects the metrics of one call, and the ids of the documents that its log lines name."""

    def __init__(self) -> None:
        super().__init__()
        self.metrics = new_metrics()
        self.documents: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        document = getattr(record, "document", None)
        if document:
            self.documents[document] = None

    def add(self, measurement: Measurement) -> None:
        for metric in measurement.metrics:
            value = getattr(measurement, metric.field) if metric.field else 1
            if value is not None:
                self.metrics.add_metric(metric.name, MetricUnit(metric.unit), value)


def observed(handler: Callable[[dict[str, Any], LambdaContext], object]) -> Callable[..., Any]:
    """Decorate a Lambda handler: put the event's ids on logs and the trace, send metrics, and serialize the result."""

    @logger.inject_lambda_context(clear_state=True)
    @wraps(handler)
    def run(event: dict[str, Any], context: LambdaContext) -> Any:
        ids, meter, started = _ids(event) if isinstance(event, dict) else {}, _Meter(), time.time()
        logger.remove_keys(["function_arn", "function_memory_size"])  # lines are billed by the byte
        logger.append_keys(**ids)
        logger.addHandler(meter)
        metrics.listeners.append(meter.add)
        try:
            with failures_logged():
                result = handler(event, context)
                return result.model_dump(by_alias=True) if isinstance(result, BaseModel) else result
        except Hold as hold:
            if "generation" not in ids:  # the caller is not the document machine, so a person reads the message
                raise
            raise _for_step_functions(hold) from None
        finally:
            logging.getLogger(logger.name).removeHandler(meter)
            metrics.listeners.remove(meter.add)
            if meter.metrics.metric_set:
                meter.metrics.flush_metrics()
            others = [{"document": each} for each in meter.documents if each != ids.get("document")]
            for annotations in filter(None, [ids, *others[:TRACED_DOCUMENTS]]):
                _annotate_trace(annotations, started)

    return run


def _for_step_functions(hold: Hold) -> Exception:
    """Return an error named Hold whose message is JSON. Step Functions passes on only an error's name and message."""
    return _error_named(Hold.__name__, RaisedHold.of(hold).model_dump_json(), base=DocweirError)


def _error_named(name: str, message: str, base: type[Exception] = Exception) -> Exception:
    error_class: type[Exception] = type(name, (base,), {})
    return error_class(message)


def _ids(event: dict[str, Any]) -> dict[str, Any]:
    found = {name: event.get(name) for name in ("generation", "execution", "job")}
    found |= {"document": "generation" in event and event.get("id"), "job": event.get("ingestionJobId", found["job"])}
    return {name: value for name, value in found.items() if value}


@contextmanager
def failures_logged() -> Iterator[None]:
    """Log any error of the `with` block, and raise it again.

    An unexpected error may quote a document, and Lambda logs its message. So it is replaced by an error with the same
    name, without the quoted input.
    """
    try:
        yield
    except (Hold, Retry) as error:
        logger.info(type(error).__name__, cause=error.code if isinstance(error, Hold) else str(error))
        raise
    except Misconfigured as error:
        metrics.report(DeploymentFault(cause=str(error)))
        raise
    except Exception as error:  # noqa: BLE001  its name, which the state machines match, is kept
        safe, place = _without_input(error), traceback.extract_tb(error.__traceback__)[-1]
        logger.error("Failed", kind=type(error).__name__, cause=str(safe), at=f"{place.filename}:{place.lineno}")
        raise safe.with_traceback(error.__traceback__) from None


def _without_input(error: Exception) -> Exception:
    if isinstance(error, DocweirError | ClientError | OSError):
        return error
    if isinstance(error, ValidationError):  # deeper parts of a location may be a document's own names
        problems = [
            InitErrorDetails(type=PydanticCustomError(each["type"], each["msg"]), loc=each["loc"][:1], input=None)
            for each in error.errors()
        ]
        return ValidationError.from_exception_data(error.title, problems, hide_input=True)
    return _error_named(type(error).__name__, "The message is withheld, since it may quote a document.")


def _annotate_trace(ids: dict[str, Any], started: float) -> None:
    """Add these ids to the X-Ray trace, by sending one datagram to Lambda's X-Ray daemon.

    The X-Ray SDK, and so Powertools' Tracer, loses support in 2027. OpenTelemetry would slow every cold start.
    """
    header = dict(part.partition("=")[::2] for part in os.environ.get("_X_AMZN_TRACE_ID", "").split(";"))
    host, _, port = os.environ.get("AWS_XRAY_DAEMON_ADDRESS", "").rpartition(":")
    if not host or header.get("Sampled") != "1":
        return
    span = {"type": "subsegment", "name": "docweir", "id": secrets.token_hex(8), "annotations": ids}
    span |= {"trace_id": header["Root"], "parent_id": header["Parent"]}
    body = json.dumps(span | {"start_time": started, "end_time": time.time()})
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as daemon:
        daemon.sendto(f'{{"format": "json", "version": 1}}\n{body}'.encode(), (host, int(port)))
