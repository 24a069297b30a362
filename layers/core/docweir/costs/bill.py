"""What a set of files costs on each route: the first load, and then each month.

The quantities here are what the template makes and what the functions call. benchmarks/at_rest.py counts both, and a
test fails when the figures here no longer agree with it. The durations are assumed.
"""

import math
from dataclasses import dataclass
from typing import Literal

from docweir.model import prices
from docweir.model.embedding import EmbeddingModel
from docweir.model.filters import MAX_MEMBERS
from docweir.model.sampling import MAX_CHECKS, TURN_DOCUMENTS
from docweir.ports import SAMPLED_A_DAY, SAMPLED_A_DAY_IF_MANAGED

HOURS = 730  # of a month
MANAGED_DIMENSIONS = 1024

# What the default stack has, and what its schedules do while nothing changes.
_ALARM_METRICS = 26
_METRICS_AT_REST = 4
_EMPTY_POLLS = 5 * HOURS * 3600 / 20  # Lambda keeps five polls of 20 seconds open on the intake queue
_TICKS, _RECONCILES, _CHECKS = 12 * HOURS, 4 * HOURS, HOURS
_RUN_SECONDS = 1.7  # of a scheduled function, with a cold start
_RUN_LOG_BYTES = 1500
_RUN_READS = 12  # of DynamoDB
_RUN_LISTINGS = 3  # or writes, which S3 prices alike
_LAMBDA_GB = 3008 / 1024
# What reconcile needs for each document in each pass.
_RECORD_BYTES = 3000
_LISTED_KEYS = 3
_RECORD_SECONDS = 0.0011
# Retrievals.
_RETRIEVAL_SECONDS = 0.3
SEARCH_RETRIEVALS = 2.5  # the nearest chunks and their neighbours, and for one search in four two control questions
_SEARCH_SECONDS = 0.4  # beside its retrievals
_SEARCH_READS = 50  # the candidates' records
_QUERY_TOKENS = 20
# On the direct route a function of ours sends the chunks, and waits for Bedrock meanwhile.
DIRECT_CHUNKS_A_SECOND = 19  # in benchmarks/backfill, of the 23 that ten calls at once allow
_DIRECT_LAMBDA_GB = 0.5
_DIRECT_WRITES = 3  # to S3, for each document


@dataclass(frozen=True)
class Route:
    parameters: str  # those of the stack that choose it
    store: Literal["s3vectors", "opensearch", "managed"]
    is_direct: bool = False

    @property
    def proof_retrievals(self) -> float:
        """Return one document's share of the retrievals that prove a group of them."""
        # One each for the first chunk, the last, and any other revision. A managed index needs two for the latter.
        return (4 if self.store == "managed" else 3) / MAX_MEMBERS

    def takes(self, model: EmbeddingModel) -> bool:
        return self.store != "managed" or (model.dimensions == MANAGED_DIMENSIONS and not model.takes_images)


ROUTES = {
    "chunker": Route("the default", "s3vectors"),
    "direct": Route("IndexRoute=direct", "s3vectors", is_direct=True),
    "managed": Route("IndexRoute=direct VectorStore=managed", "managed", is_direct=True),
    "opensearch": Route("VectorStore=opensearch", "opensearch"),
}
PLAIN_MANAGED = "plain-managed"  # a managed knowledge base that reads the files itself, with no docweir


@dataclass(frozen=True)
class Files:
    """Totals over some files."""

    count: int
    chunks: int
    text_bytes: float
    file_bytes: float = 0
    pictures: int = 0  # that are embedded too
    reading_usd: float = 0  # parsers, models and the document machine, which are the same on every route


@dataclass(frozen=True)
class Bill:
    route: str
    how: str  # a user chooses the route
    first_load_usd: float
    # The parts of a month.
    stack_usd: float  # at rest: alarms, schedules and reconcile
    storage_usd: float
    searches_usd: float

    @property
    def monthly_usd(self) -> float:
        return self.stack_usd + self.storage_usd + self.searches_usd

    @property
    def columns(self) -> tuple[float, ...]:
        """Return the figures in the order in which tables show them."""
        return self.first_load_usd, self.monthly_usd, self.stack_usd, self.storage_usd, self.searches_usd


def bills(model: EmbeddingModel, files: Files, searches: int) -> list[Bill]:
    """Return the bill of each route that takes the model, and last that of a plain managed knowledge base."""
    found = []
    for name, route in ROUTES.items():
        if route.takes(model):
            found.append(
                Bill(
                    route=name,
                    how=route.parameters,
                    first_load_usd=files.reading_usd + indexing_usd(route, model, files),
                    stack_usd=stack_usd(route, model, files),
                    storage_usd=storage_usd(route, model, files),
                    searches_usd=searches * _search_usd(route, model, files),
                )
            )
    # Its own parser and embedding model are free, and it bills the size of the files themselves.
    stored = files.file_bytes / 1e9 * (prices.MANAGED_GB_MONTH + prices.S3_GB_MONTH)
    return [*found, Bill(PLAIN_MANAGED, "no docweir", 0, 0, stored, searches * prices.MANAGED_RETRIEVAL)]


def indexing_usd(route: Route, model: EmbeddingModel, files: Files) -> float:
    """Return the price of embedding the files' chunks, writing them to the index and proving them there."""
    usd = prices.embedding_usd(model, files.text_bytes, files.pictures)
    if route.store == "s3vectors":
        usd += _index_gb(model, files) * prices.VECTORS_GB_WRITTEN
    if route.is_direct:
        seconds = (files.chunks + files.pictures) / DIRECT_CHUNKS_A_SECOND
        usd += seconds * _DIRECT_LAMBDA_GB * prices.LAMBDA_GB_SECOND + files.count * _DIRECT_WRITES * prices.S3_WRITE
    # Confirmation proves each document, and the next reconcile does so again.
    return usd + files.count * 2 * route.proof_retrievals * _retrieval_usd(route, model, files)


def storage_usd(route: Route, model: EmbeddingModel, files: Files) -> float:
    """Return a month's price of the index, the ledger with its backups, and the buckets."""
    in_buckets = files.file_bytes + 3 * files.text_bytes  # the stored blocks and the published Markdown
    usd = in_buckets / 1e9 * prices.S3_GB_MONTH + files.count * _RECORD_BYTES / 1e9 * prices.DYNAMODB_GB_MONTH
    if route.store == "managed":
        return usd + files.text_bytes / 1e9 * prices.MANAGED_GB_MONTH  # it is sent only the text
    gb_month = prices.VECTORS_GB_MONTH if route.store == "s3vectors" else prices.OPENSEARCH_GB_MONTH
    return usd + _index_gb(model, files) * gb_month


def stack_usd(route: Route, model: EmbeddingModel, files: Files) -> float:
    """Return a month's price of a stack in which nothing changes and nobody searches, without its storage."""
    usd = prices.DASHBOARD_MONTH + _ALARM_METRICS * prices.ALARM_METRIC_MONTH + _METRICS_AT_REST * prices.METRIC_MONTH
    usd += _EMPTY_POLLS * prices.SQS_REQUEST
    run = _call_usd(_RUN_SECONDS) + _RUN_READS * prices.DYNAMODB_READ + _RUN_LISTINGS * prices.S3_WRITE
    usd += (_TICKS + _RECONCILES + _CHECKS) * run

    passes = _RECONCILES / (1 + files.count // TURN_DOCUMENTS)
    compared = _RECORD_BYTES / 4096 * prices.DYNAMODB_READ + _LISTED_KEYS / 1000 * prices.S3_WRITE
    usd += passes * files.count * (compared + _lambda_usd(_RECORD_SECONDS))
    budget = (SAMPLED_A_DAY_IF_MANAGED if route.store == "managed" else SAMPLED_A_DAY) * HOURS / 24
    sampled = min(budget, passes * min(files.count, MAX_CHECKS))
    usd += math.ceil(sampled * route.proof_retrievals) * _retrieval_usd(route, model, files)
    return usd + (HOURS * prices.OPENSEARCH_HOUR if route.store == "opensearch" else 0)


def _search_usd(route: Route, model: EmbeddingModel, files: Files) -> float:
    usd = _call_usd(_SEARCH_SECONDS) + _SEARCH_READS * prices.DYNAMODB_READ
    keyword_searches = 1 if route.store == "s3vectors" else 0
    return usd + (SEARCH_RETRIEVALS + keyword_searches) * _retrieval_usd(route, model, files)


def _retrieval_usd(route: Route, model: EmbeddingModel, files: Files) -> float:
    """Return the price of one retrieval, with the function that waits for it."""
    usd = _lambda_usd(_RETRIEVAL_SECONDS) + prices.embedding_usd(model, _QUERY_TOKENS * prices.TOKEN_BYTES)
    if route.store == "managed":
        return usd + prices.MANAGED_RETRIEVAL
    if route.store == "s3vectors":  # it bills the size of the whole index for each query
        return usd + prices.VECTOR_QUERY + _index_gb(model, files) * prices.VECTORS_GB_QUERIED
    return usd


def _index_gb(model: EmbeddingModel, files: Files) -> float:
    return prices.index_gb(model, files.chunks + files.pictures, files.text_bytes)


def _call_usd(seconds: float) -> float:
    return prices.LAMBDA_CALL + prices.TRACE + _RUN_LOG_BYTES * prices.LOG_BYTE + _lambda_usd(seconds)


def _lambda_usd(seconds: float) -> float:
    return seconds * _LAMBDA_GB * prices.LAMBDA_GB_SECOND
