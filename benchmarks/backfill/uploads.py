"""How long a ten-page text file takes from its upload until it is live: in a quiet stack, or during a backfill."""

import gc
import math
import statistics
import time

from benchmarks.backfill import given
from benchmarks.backfill.scenario import SCENARIOS, apply_policy, corpus, record_of, until
from benchmarks.backfill.stack import Stack
from docweir.model import manifest

UPLOADS = 100
MEAN_GAP_SECONDS = 30  # they arrive at random, so some meet
COLD_GAP_SECONDS = 600
HEAD_START_SECONDS = 1200  # by then the backfill's first batch job has ended, and thousands of files wait for the index
TARGET_SECONDS, TARGET_SECONDS_IN_A_BACKFILL = 20, 60  # for the 95th percentile, on the direct route


def uploads(documents, route, *, is_cold=False, others_calls=0):
    """With `documents`, a backfill of that many is under way. If `is_cold`, every function starts cold each time."""
    gc.set_threshold(500_000, 50, 1000)
    stack = Stack("us-east-1", "bda", has_batch=True, route=route)
    stack.knowledge_base.others_calls = others_calls
    apply_policy(stack, SCENARIOS["mix"], daily_attributes=False)
    stack.start_schedules()
    if documents:
        _start_backfill(stack, documents)
    waiting = sum(entry[0] == "bulk" for entry in stack.table.lanes)

    probes = []
    for number in range(UPLOADS):
        stack.wait(is_cold * COLD_GAP_SECONDS + stack.account.random.expovariate(1 / MEAN_GAP_SECONDS))
        for function in stack.functions.values() if is_cold else ():
            function.idle = 0
        probes.append(stack.clock.drive(_upload(stack, f"daily/{number}.pdf")))
    is_backfill_over = bool(stack.notices.summary)
    deadline = stack.clock.now + 6 * 3600
    stack.clock.run(lambda: (probes[-1].is_done and all(each.is_done for each in probes)) or stack.clock.now > deadline)

    seconds = sorted(probe.result if probe.is_done else math.inf for probe in probes)
    p95 = seconds[math.ceil(0.95 * UPLOADS) - 1]
    target = TARGET_SECONDS_IN_A_BACKFILL if documents else TARGET_SECONDS
    missed = {"95th percentile": route != "chunker" and p95 > target, "the backfill ended first": is_backfill_over}
    return {
        "route": route,
        "backfill": documents,
        "files waiting for the index at the first upload": waiting,
        "cold": is_cold,
        "calls of another application": others_calls,
        "seconds": {"median": statistics.median(seconds), "95th percentile": p95, "slowest": seconds[-1]},
        "missed": [*(what for what, is_missed in missed.items() if is_missed), *+stack.account.faults],
        "cpu seconds": time.process_time(),
    }


def _start_backfill(stack, documents):
    """The files are in the inbox already, as in a bucket that the stack was attached to."""
    files = corpus(SCENARIOS["mix"], documents)
    for name, file in files.items():
        stack.add(f"papers/{name}", file, is_announced=False)
    stack.upload(f"papers/{manifest.NAME}", manifest.write(files))
    stack.clock.run(lambda: stack.account.counts["files embedded"] or stack.notices.summary)
    stack.wait(HEAD_START_SECONDS)


def _upload(stack, key):
    began = stack.clock.now
    stack.add(key, given.File(10, "text"))
    yield from until(stack, key, lambda record: record.state == "live")
    return record_of(stack, key).history[-1].at - began
