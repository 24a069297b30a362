"""Every CloudWatch metric of docweir, as a typed measurement. `docweir.metrics.report` sends one.

A measurement is also one log line with its fields, which the dashboard and the runbook query.
No metric here has a dimension, because CloudWatch bills each value of a dimension as a metric of its own.
A metric is billed for each hour in which it is sent, so a schedule sends None in place of a zero that no alarm needs.
"""

import logging
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple


class Metric(NamedTuple):
    name: str
    field: str | None = None  # the field that holds its value; without one, each measurement counts as 1
    unit: Literal["Count", "Seconds", "Percent", "None"] = "Count"


@dataclass(frozen=True)
class Measurement:
    message: ClassVar[str]
    level: ClassVar[int] = logging.INFO
    metrics: ClassVar[tuple[Metric, ...]] = ()


@dataclass(frozen=True)
class PagesRead(Measurement):
    """Our reader, a parser or a model has worked on a file, at this price."""

    route: str
    pages: int
    usd: float

    message = "Pages read"
    metrics = (Metric("Pages", "pages"), Metric("Dollars", "usd", "None"))


@dataclass(frozen=True)
class Decided(Measurement):
    """A file has passed the gate, or is held."""

    quarantined: int
    code: str
    document_type: str
    score: float | None
    parser: str | None
    parser_failed: int
    reason: str | None

    message = "Decided"
    metrics = (
        Metric("Quarantined", "quarantined"),
        Metric("Confidence", "score", "None"),
        Metric("ParserFailures", "parser_failed"),
    )


@dataclass(frozen=True)
class Published(Measurement):
    message = "Published"


@dataclass(frozen=True)
class JobEnded(Measurement):
    job: str | None

    message = "Job ended"


@dataclass(frozen=True)
class JobStatistics(Measurement):
    """An ingestion job has ended, with these counts."""

    job: str
    statistics: dict[str, int]
    unnamed_failures: int

    message = "Job statistics"
    metrics = (Metric("UnnamedFailures", "unnamed_failures"),)


@dataclass(frozen=True)
class FileNotChunked(Measurement):
    """The chunker gave Bedrock a placeholder for one file."""

    uri: str
    reason: str

    message = "Not chunked"
    level = logging.ERROR


@dataclass(frozen=True)
class WentLive(Measurement):
    """A revision was confirmed. The last three fields compare its time with its collection's freshness target."""

    job: str | None
    chunks: int
    seconds: float | None
    collection: str | None = None
    target: int | None = None
    percent: float | None = None

    message = "Live"
    metrics = (
        Metric("Live"),
        Metric("UploadToLive", "seconds", "Seconds"),
        Metric("FreshnessUsed", "percent", "Percent"),
    )


@dataclass(frozen=True)
class Removed(Measurement):
    job: str | None

    message = "Removed"
    metrics = (Metric("Removed"),)


@dataclass(frozen=True)
class Refused(Measurement):
    job: str | None
    code: str

    message = "Refused"
    metrics = (Metric("Refused"),)


@dataclass(frozen=True)
class Postponed(Measurement):
    attempts: int
    why: str

    message = "Indexing is postponed"
    level = logging.WARNING
    metrics = (Metric("Postponed"),)


@dataclass(frozen=True)
class BedrockWarning(Measurement):
    job: str
    status: str
    reason: str

    message = "Bedrock reported"
    level = logging.WARNING
    metrics = (Metric("BedrockWarnings"),)


@dataclass(frozen=True)
class NativeQuotaNear(Measurement):
    """One of Bedrock's own parsers is close to its limit of files."""

    warning: str

    message = "Native parser quota"
    level = logging.WARNING
    metrics = (Metric("NativeQuotaWarnings"),)


@dataclass(frozen=True)
class StaleResults(Measurement):
    """The index returned chunks that the ledger or the policy no longer allows, and search dropped them."""

    dropped: int
    documents: list[str]

    message = "Stale results"
    metrics = (Metric("StaleResults", "dropped"),)


@dataclass(frozen=True)
class KeywordSearchFailed(Measurement):
    """The store refused a keyword search, so a search went on with vectors alone."""

    cause: str

    message = "Keyword search failed, so vectors alone were used"
    level = logging.WARNING
    metrics = (Metric("KeywordSearchFailures"),)


@dataclass(frozen=True)
class RecoveryRan(Measurement):
    sync_waiting: int  # 1 if changes wait that should reach the index within the hour

    message = "Ticked"
    metrics = (Metric("SyncWaiting", "sync_waiting"),)


@dataclass(frozen=True)
class DeploymentFault(Measurement):
    """A function raised `Misconfigured`."""

    cause: str

    message = "Misconfigured"
    level = logging.ERROR
    metrics = (Metric("Misconfigured"),)


@dataclass(frozen=True)
class Checked(Measurement):
    failed: int
    drifted: int
    rolled_back: int | None

    message = "Checked"
    metrics = (Metric("FailedCases", "failed"), Metric("DriftedFields", "drifted"), Metric("RolledBack", "rolled_back"))


@dataclass(frozen=True)
class Reconciled(Measurement):
    stale: int
    lag: float | None
    repairs: int | None

    message = "Reconciled"
    metrics = (Metric("StaleDocuments", "stale"), Metric("SyncLag", "lag", "Seconds"), Metric("Repairs", "repairs"))
