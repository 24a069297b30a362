"""One run, from the uploads to the notice, with ordinary uploads and deletions in the middle of it."""

import gc
import json
import random
import statistics
import time
from collections import Counter
from dataclasses import dataclass

import yaml

from benchmarks.backfill import given
from benchmarks.backfill.account import ROOT
from benchmarks.backfill.stack import Stack
from docweir.governance.apply import apply, plan
from docweir.model import manifest, prices
from docweir.model.policy import Policy
from docweir.model.record import Document, document_id

PROBES_AT = (0.25, 0.5, 0.75)  # of the least time


@dataclass(frozen=True)
class Scenario:
    scans: float  # their share
    parser: str = "bda"
    region: str = "us-east-1"
    has_attributes: bool = False
    has_batch: bool = True


SCENARIOS = {
    "mix": Scenario(0.1, has_attributes=True),
    "no-batch": Scenario(0.1, has_attributes=True, has_batch=False),
    "text": Scenario(0, "textract", "eu-central-1"),
    "bda": Scenario(1),
    "textract-10": Scenario(1, "textract"),
    "textract-2": Scenario(1, "textract", "eu-central-1"),
}


def corpus(scenario, documents):
    draw = random.Random(documents)
    kinds = ["scan" if draw.random() < scenario.scans else "text" for _ in range(documents)]
    kinds[100::200] = ["corrupt"] * len(kinds[100::200])
    return {f"{number:07}-a-paper.pdf": given.File(draw.randint(1, 23), kind) for number, kind in enumerate(kinds)}


def least_seconds(scenario, files, route):
    """What each quota alone allows. Nothing here is docweir's own."""
    sound = [file for file in files if file.kind != "corrupt"]
    scans = [file for file in sound if file.kind == "scan"]
    starts, gets, jobs = given.TEXTRACT[scenario.region]
    bounds = {
        "embedding": sum(file.chunks for file in sound) / given.EMBEDDINGS_A_SECOND,
        "parser jobs": sum(file.parser_seconds for file in scans)
        / (given.BDA_JOBS if scenario.parser == "bda" else jobs),
    }
    if route != "chunker":
        calls = sum(file.chunks for file in sound) / given.DIRECT_DOCUMENTS
        bounds["direct calls"] = calls * statistics.mean(given.DIRECT_SECONDS) / given.DIRECT_CALLS_AT_ONCE
    if scenario.parser == "textract":
        bounds["Textract starts"] = len(scans) / starts
        bounds["Textract results"] = len(scans) / gets  # one call a job, as results can go to S3
    if scenario.has_attributes and not scenario.has_batch:
        tokens = sum(file.question_bytes for file in sound) / prices.TOKEN_BYTES
        bounds["model"] = max(len(sound) / given.MODEL_CALLS_A_SECOND, tokens / given.MODEL_TOKENS_A_SECOND)
    return bounds


def simulate(name, documents, route):
    gc.set_threshold(500_000, 50, 1000)  # the heap is large and lives to the end
    scenario = SCENARIOS[name]
    stack, files = Stack(scenario.region, scenario.parser, scenario.has_batch, route), corpus(scenario, documents)
    clock, account, bounds = stack.clock, stack.account, least_seconds(scenario, files.values(), route)
    least = max(bounds.values())
    apply_policy(stack, scenario)
    stack.start_schedules()
    for number in range(len(PROBES_AT)):
        stack.add(f"daily/old-{number}.pdf", given.File(3, "text"))
    for key, file in files.items():
        stack.add(f"papers/{key}", file)
    ready = clock.timer(120)
    clock.run(lambda: ready.is_done and not stack.pollers)
    began = clock.now
    stack.upload(f"papers/{manifest.NAME}", manifest.write(files))
    probes = [
        clock.drive(each(stack, *at)) for at in enumerate(least * share for share in PROBES_AT) for each in _PROBES
    ]
    clock.run(lambda: stack.notices.summary or clock.now > began + 10 * least + 86400)
    seconds, plumbing, counts = clock.now - began, dict(account.plumbing), dict(account.counts)
    clock.run(lambda: all(probe.is_done for probe in probes) or clock.now > began + seconds + 86400)
    found = [probe.result or {"probes unfinished": 1} for probe in probes]
    return {
        "scenario": name,
        "route": route,
        "documents": documents,
        "hours": seconds / 3600,
        "quota": max(bounds, key=bounds.get),
        "ratio": seconds / least,
        **_audit(stack, scenario, files),
        **{key: max(each.get(key, 0) for each in found) for key in sorted(set().union(*found))},
        "plumbing": {what: usd * 1000 / documents for what, usd in plumbing.items()},
        "work": {what: usd * 1000 / documents for what, usd in account.work.items()},
        "each": {what: count / documents for what, count in sorted(counts.items())},
        "ingestion jobs": len(stack.knowledge_base.ends),
        "peaks": dict(account.peaks),
        "faults": dict(+account.faults),
        "summary": stack.notices.summary,
        "cpu seconds": time.process_time(),
    }


def apply_policy(stack, scenario, daily_attributes=True):
    [papers] = yaml.safe_load((ROOT / "examples/research-papers.yaml").read_text())["collections"]
    papers |= {"run_cap": 1e6} | ({} if scenario.has_attributes else {"attributes": {}})
    daily = papers | {"prefix": "daily/", "start": "upload"} | ({} if daily_attributes else {"attributes": {}})
    policy = Policy(collections=[papers, daily])
    applied = stack.clock.spawn(lambda: apply(stack.ports, plan(stack.ports, policy), "benchmark"), "apply")
    stack.clock.run(lambda: applied.is_done)
    stack.clock.join(applied)


def record_of(stack, key):
    item = stack.table.items.get(document_id(key))
    return item and Document.model_validate_json(item["record"]["S"])


def until(stack, key, is_there):
    began = stack.clock.now
    while True:
        record = record_of(stack, key)
        if record and is_there(record):
            return stack.clock.now - began
        yield stack.clock.timer(5)


def _deletion(stack, number, after):
    yield stack.clock.timer(after)
    key = f"daily/old-{number}.pdf"
    stack.delete(key)
    began = stack.clock.now
    seconds = yield from until(stack, key, lambda record: record.state == "deleted")
    jobs = sum(began < end <= stack.clock.now for end in stack.knowledge_base.ends)
    return {"deletion seconds": seconds, "deletion jobs": jobs}


def _upload(stack, number, after):
    yield stack.clock.timer(after)
    key = f"daily/new-{number}.pdf"
    stack.add(key, given.File(12, "scan"))
    read = yield from until(stack, key, lambda record: record.wanted)
    live = yield from until(stack, key, lambda record: record.state == "live")
    return {"upload read seconds": read, "upload live seconds": read + live}


_PROBES = (_deletion, _upload)


def _audit(stack, scenario, files):
    """Count the files that were lost or paid for twice, from the index, the ledger and the report."""
    report = stack.s3.objects.get((stack.notices.summary or {}).get("report", ""), b"")
    lines = [json.loads(line) for line in report.splitlines()]
    outcomes, lost = {line["key"]: line["outcome"] for line in lines}, abs(len(lines) - len(files))
    for name, file in files.items():
        key = f"papers/{name}"
        record = record_of(stack, key)
        if file.kind == "corrupt":
            lost += not (record.held and outcomes.get(key) in ("held", "failed"))
        else:
            is_indexed = record.live and stack.knowledge_base.revision_of(record.id) == record.live.id
            is_described = is_indexed and ("has_code" in record.live.metadata) == scenario.has_attributes
            lost += not (is_described and outcomes.get(key) == "live")
    kinds, counts = Counter(file.kind for file in stack.account.files.values()), stack.account.counts
    sound, answers = kinds["text"] + kinds["scan"], counts["answers by batch"] + counts["answers on demand"]
    paid_twice = [counts["parser jobs"] - kinds["scan"], counts["files embedded"] - sound, answers - sound]
    return {"lost": lost, "paid twice": sum(max(0, each) for each in paid_twice)}
