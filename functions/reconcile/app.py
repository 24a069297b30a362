"""Compares inbox, ledger and index on a schedule, repairs them, and reports lag against each freshness target."""

from typing import Any, TypedDict

from aws_lambda_powertools.utilities.typing import LambdaContext

from docweir import metrics
from docweir.aws.telemetry import logger, observed
from docweir.model.measurements import Reconciled
from docweir.model.record import document_id
from docweir.recovery.failures import raise_if_any
from docweir.recovery.reconcile import reconcile_on_schedule
from docweir.runtime.stack import function_ports


class Counts(TypedDict):
    documents: int
    index_checks: int
    purged: int
    lost_events: int
    wrongly_published: int
    wrongly_indexed: int
    taken_down: int
    skipped: int
    strangers: int
    stale: int


@observed
def handler(event: dict[str, Any], context: LambdaContext) -> Counts:
    report = reconcile_on_schedule(function_ports())
    for collection in report.freshness:
        if collection.stale:
            logger.error("Collection is behind", extra=collection.model_dump())
        elif collection.waiting:
            logger.info("Collection is behind", extra=collection.model_dump())
    for key in report.taken_down:
        logger.info("Taken down", document=document_id(key))
    counts = Counts(
        documents=report.documents,
        index_checks=report.index_checks,
        purged=report.purged,
        lost_events=len(report.lost_events),
        wrongly_published=len(report.wrongly_published),
        wrongly_indexed=len(report.wrongly_indexed),
        taken_down=len(report.taken_down),
        skipped=report.skipped,
        strangers=len(report.strangers),
        stale=sum(collection.stale for collection in report.freshness),
    )
    lag = max((collection.lag_seconds for collection in report.freshness), default=0)
    repairs = sum(len(keys) for keys in report.repaired.values())
    metrics.report(Reconciled(stale=counts["stale"], lag=lag or None, repairs=repairs or None), **counts)
    raise_if_any(report.errors)
    return counts
