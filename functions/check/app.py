"""Runs the applied policy's golden cases on a schedule, and reports the metrics for their alarms."""

from typing import Any, TypedDict

from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext

from docweir import metrics
from docweir.aws.telemetry import logger, new_metrics, observed
from docweir.governance.results import Result, fields_by_type
from docweir.governance.scheduled_check import run_scheduled_check
from docweir.model.measurements import Checked
from docweir.runtime.stack import function_ports


class Outcome(TypedDict):
    cases: int
    failed: int
    drift: dict[str, int]  # wrong fields, by document type
    accepted: list[str]
    rolled_back: list[str]


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Outcome:
    run = run_scheduled_check(function_ports())
    failed = [result for result in run.results if not result.passed]
    for result in failed:
        # Do not log the failures' own words, which repeat what a document is expected to say.
        reasons = [f"{failure.kind}: {failure.key}" for failure in result.failures] + result.access_changes
        logger.error("Golden case failed", extra={"file": result.suite, "case": result.name, "reasons": reasons})
    for prefix, keys in run.rolled_back.items():
        logger.error("Rolled back", extra={"collection": prefix, "documents": len(keys)})
    drift = _report_drift(run.results)
    rolled_back = sum(len(keys) for keys in run.rolled_back.values())
    metrics.report(Checked(failed=len(failed), drifted=sum(drift.values()), rolled_back=rolled_back or None))
    return Outcome(
        cases=len(run.results),
        failed=len(failed),
        drift=drift,
        accepted=run.accepted,
        rolled_back=list(run.rolled_back),
    )


def _report_drift(results: list[Result]) -> dict[str, int]:
    """Send a metric for each document type, and return how many of its fields are wrong."""
    drift = {}
    for document_type, compared in fields_by_type(results).items():
        wrong = sum(finding.found is not None for finding in compared)
        drift[document_type] = wrong
        logger.info("Fields compared", document_type=document_type, compared=len(compared), drifted=wrong)
        by_type = new_metrics()
        by_type.add_dimension("document_type", document_type)
        by_type.add_metric("FieldDriftPercent", MetricUnit.Percent, 100 * wrong / len(compared))
        by_type.flush_metrics()
    return drift
