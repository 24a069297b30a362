"""A month's bill of a stack at rest: `python -m benchmarks.at_rest [DOCUMENTS]`.

It prices the template's resources, runs the scheduled functions on the doubles at the template's rates, and prices
each call that they make. The times of calls, and so Lambda's part, are the assumptions of `backfill/given.py`.
"""

import importlib
import io
import json
import math
import re
import sys
from collections import Counter
from contextlib import contextmanager, redirect_stdout

import tests.conftest  # noqa: F401  it sets dummy keys and a loopback endpoint, so that nothing can reach AWS
from benchmarks.backfill import given
from docweir.aws.client import client
from docweir.costs import bill
from docweir.model import prices
from docweir.model.embedding import DEFAULT, MODELS
from docweir.runtime.stack import function_wiring
from tests.deployed.resolver import Resolved
from tests.world import CONTEXT, aws_world

# By route: the stack's parameters, the price of a retrieval, and the most that a month may cost with 500 documents.
STACKS = {
    "chunker": ({}, prices.VECTOR_QUERY, 10),
    "direct": ({"IndexRoute": "direct"}, prices.VECTOR_QUERY, 10),
    "managed": ({"IndexRoute": "direct", "VectorStore": "managed"}, prices.MANAGED_RETRIEVAL, 20),
}
TEXT = "\n\n".join(f"## Part {number}\n\n{'The supplier keeps the records. ' * 12}" for number in range(3))
MONTH = bill.HOURS * 3600
SERVICES = ("s3", "dynamodb", "bedrock-agent", "bedrock-agent-runtime", "s3vectors", "stepfunctions", "sns", "events")
POLLS_OF_A_QUEUE = 5 * MONTH / 20
# These types cost nothing by the hour, beside what is stored in them. A new type fails the test until it is priced.
FREE = (
    *("AWS::IAM::", "AWS::Serverless::", "AWS::S3::", "AWS::S3Vectors::"),
    *("AWS::Logs::", "AWS::Bedrock::", "AWS::SNS::", "AWS::CloudFormation::WaitConditionHandle"),
    *("AWS::SQS::", "AWS::DynamoDB::Table", "AWS::Events::Rule", "AWS::Lambda::Permission", "AWS::SSM::Parameter"),
)


def standing_charges(stack: Resolved):
    """Return the dollars that the template's resources cost by existing."""
    usd = Counter()
    for name, kind, properties in stack.resources(("AWS::CloudWatch::", "AWS::Lambda::EventSourceMapping")):
        if kind == "AWS::CloudWatch::Dashboard":
            usd["dashboard"] += prices.DASHBOARD_MONTH
        elif kind == "AWS::CloudWatch::Alarm":
            watched = sum("MetricStat" in each for each in properties.get("Metrics", ())) or 1
            usd["alarms"] += watched * prices.ALARM_METRIC_MONTH
        else:
            assert kind == "AWS::Lambda::EventSourceMapping", f"{name} has no price"
            usd["queue"] += POLLS_OF_A_QUEUE * prices.SQS_REQUEST
    priced = (*FREE, "AWS::CloudWatch::", "AWS::Lambda::EventSourceMapping")
    unpriced = [name for name, kind, _ in stack.resources() if not kind.startswith(priced)]
    assert not unpriced, f"{unpriced} have no price"
    return usd


def schedules(stack: Resolved):
    """Yield the handler, the seconds between calls and the gigabytes of each function that runs on a schedule."""
    default_memory = stack.template["Globals"]["Function"]["MemorySize"]
    for _, _, function in stack.resources(("AWS::Serverless::Function",)):
        for event in function.get("Events", {}).values():
            if event["Type"] == "Schedule":
                count, unit = re.fullmatch(r"rate\((\d+) (minute|hour)s?\)", event["Properties"]["Schedule"]).groups()
                handler = importlib.import_module(function["CodeUri"].replace("/", ".") + ".app").handler
                seconds = int(count) * (60 if unit == "minute" else 3600)
                yield handler, seconds, function.get("MemorySize", default_memory) / 1024


class Meter:
    """Prices each call to AWS, and adds up the time that the simulation assumes for it."""

    def __init__(self, retrieval_usd):
        self.usd, self.calls, self.seconds, self.retrieval_usd = Counter(), Counter(), 0, retrieval_usd

    @contextmanager
    def listening(self):
        for service in SERVICES:
            client(service).meta.events.register("after-call", self._count)
        yield self
        for service in SERVICES:
            client(service).meta.events.unregister("after-call", self._count)

    def _count(self, http_response, parsed, model, **_):
        operation = re.sub(r"(?<!^)(?=[A-Z])", "_", model.name).lower()
        service = model.service_model.service_name
        self.calls[operation] += 1
        self.seconds += given.SECONDS.get("list" if operation.startswith("list_") else operation, given.OTHER_CALL)
        if service == "s3":
            self.usd["S3"] += prices.S3_READ if operation.startswith(("get", "head")) else prices.S3_WRITE
            self.seconds += given.LISTED_KEY * len(parsed.get("Contents", parsed.get("Versions", ())))
        elif service == "dynamodb":
            self.usd["DynamoDB"] += _dynamodb_usd(operation, http_response, parsed)
            self.seconds += given.SCANNED_RECORD * len(parsed.get("Items", ()))
        else:
            assert operation in ("retrieve", "query_vectors"), f"{operation} has no price"
            self.usd["retrievals"] += self.retrieval_usd


def _dynamodb_usd(operation, http_response, parsed):
    """A read is billed in units of 4 KB, and a batch for each item. The reply's JSON is larger than the items are."""
    if operation.startswith(("put", "update")):
        return 4 * prices.DYNAMODB_WRITE
    items = [item for table in parsed.get("Responses", {}).values() for item in table]
    sizes = [len(str(item)) for item in items] or [len(http_response.content)]
    return sum(math.ceil(size / 4096) for size in sizes) * prices.DYNAMODB_READ


def files_of(count):
    """Return files of ten pages and 200 KB. Storage is priced for these, since the measured ones are tiny."""
    return bill.Files(count, chunks=60 * count, text_bytes=30_000 * count, file_bytes=200_000 * count)


def measure(route, count, hours):
    """Return a month's dollars by item, for a stack on this route with so many documents."""
    parameters, retrieval_usd, _ = STACKS[route]
    with aws_world(route) as world:
        with redirect_stdout(io.StringIO()):
            for number in range(count):
                world.upload(f"in/{number}.md", TEXT)
                if number % 50 == 49:
                    world.drain()
            world.drain()
        assert {document.state for document in world.ports.ledger.documents()} == {"live"}
        usd = _month_at_rest(world, Resolved(**parameters), retrieval_usd, hours)
    usd["storage"] = bill.storage_usd(bill.ROUTES[route], MODELS[DEFAULT], files_of(count))
    return usd


def estimated(route, count):
    """Return what `docweir estimate` says of the same month."""
    [found] = [each for each in bill.bills(MODELS[DEFAULT], files_of(count), searches=0) if each.route == route]
    return found.monthly_usd


def _month_at_rest(world, stack: Resolved, retrieval_usd, hours):
    """Run the real handlers on their schedules for some hours, and return a month's dollars by item."""
    function_wiring.cache_clear()
    scheduled = list(schedules(stack))
    world.wait(60)
    for handler, _, _ in scheduled:  # the first turn still sees the uploads as changes
        _call(handler, 0, Meter(0))
    meter, metrics = Meter(retrieval_usd), set()
    with meter.listening():
        for elapsed in range(60, hours * 3600 + 1, 60):
            world.wait(60)
            for handler, period, gigabytes in scheduled:
                if elapsed % period == 0:
                    metrics |= _call(handler, gigabytes, meter)
    function_wiring.cache_clear()
    usd = Counter({item: value * MONTH / (hours * 3600) for item, value in meter.usd.items()})
    usd["metrics"] = len(metrics) * prices.METRIC_MONTH
    return usd + standing_charges(stack)


def _call(handler, gigabytes, meter):
    """Price one call of a function, as a cold start. Return the names of the metrics that it sent."""
    meter.seconds = given.COLD_START + given.HANDLER
    with redirect_stdout(io.StringIO()) as printed:
        handler({}, CONTEXT)
    meter.usd["Lambda"] += prices.LAMBDA_CALL + meter.seconds * gigabytes * prices.LAMBDA_GB_SECOND
    log_bytes = given.CALL_LOG_BYTES + given.LOG_LINE_BYTES + len(printed.getvalue())
    meter.usd["logs and traces"] += prices.TRACE + log_bytes * prices.LOG_BYTE
    names = set()
    for line in printed.getvalue().splitlines():
        for group in json.loads(line).get("_aws", {}).get("CloudWatchMetrics", ()):
            names |= {metric["Name"] for metric in group["Metrics"]}
    return names


def main(count=500):
    measured = {route: measure(route, count, hours=2) for route in STACKS}
    rows = {item: [usd[item] for usd in measured.values()] for item, _ in measured["managed"].most_common()}
    rows["a month"] = [usd.total() for usd in measured.values()]
    rows["`docweir estimate`"] = [estimated(route, count) for route in STACKS]
    print(f"| {count:,} documents | {' | '.join(STACKS)} |")
    print("|---|" + "---:|" * len(STACKS))
    for item, values in rows.items():
        cells = " | ".join(f"${usd:.2f}" for usd in values)
        print(f"| {item} | {cells} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
