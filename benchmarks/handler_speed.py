"""Each built function under Lambda's runtime client: `python benchmarks/handler_speed.py [samples] [large] [limits]`.

CPU time and memory are the function's own, its reader process included. Wall time also has the stand-ins for AWS in
it, whose speed says nothing of AWS's.
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import boto3
import inputs
from measure import Cost, figures, row, seconds, table
from moto.moto_api._internal import moto_api_backend

from docweir.model.filters import batches
from docweir.model.record import document_id
from docweir.pipeline.intake import intake
from docweir.runtime.stack import function_ports
from scripts import local
from scripts.build import CAN_RUN_BUILDS, build
from scripts.invoke import NAMES, built_function, replying_to
from scripts.sandbox import Sandbox
from scripts.toolchain import ROOT
from tests.doubles.transformation import chunker_in_process

LARGE = {
    "a PDF of 500 pages": lambda: {"enrich/manual.pdf": inputs.pdf(500)},
    "50 small files": lambda: {f"many/{number}.md": inputs.prose(0.005) for number in range(50)},
}
# Past the gate formats no longer differ, only shapes. The fuzz tests read each format at its limits.
LIMITS = {
    "48 MB of prose": lambda: {"enrich/prose.md": inputs.prose(48)},
    "a list of 990,000 items": lambda: {"enrich/list.md": inputs.bullets(990_000)},
    "a CSV of 5,000,000 cells": lambda: {"enrich/table.csv": inputs.csv(5_000_000)},
}


class Functions:
    """One execution environment for each function, and what each call cost."""

    def __init__(self, built: Path) -> None:
        self._built, self._sandboxes = built, dict[str, Sandbox]()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._port, self._is_seeded = 0, False
        self.costs: dict[str, list[Cost]] = defaultdict(list)

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Fresh stand-ins at the old address, so that a warm function finds its sample's work undone."""
        self.costs.clear()
        with patch.object(local, "chunker_in_process", self._chunker), local.seeded(port=self._port) as endpoint:
            self._port, self._is_seeded = urlsplit(endpoint).port or 0, True
            yield
        self._is_seeded = False
        moto_api_backend.reset()

    def _chunker(self, event: object) -> Any:
        reply = self.call("chunker", event) if self._is_seeded else chunker_in_process(event)
        for file in reply["outputFiles"]:
            del file["contentBatches"][1:-1]  # the stand-in is slow, and only the first and last chunk are proved
        return reply

    def call(self, name: str, event: object) -> Any:
        start, sandbox = time.perf_counter(), self._sandboxes.get(name)
        before = _used(sandbox._process.pid)[0] if sandbox else 0
        if not sandbox:
            function = built_function(self._built, name, os.environ["AWS_ENDPOINT_URL"])
            sandbox = self._sandboxes[name] = Sandbox(function, self._log)
        peak = 0.0
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(sandbox.invoke, event)
            while not wait([call], timeout=0.1).done:  # a reader process may be gone by the end
                peak = max(peak, _used(sandbox._process.pid)[1])
        reply, wall = call.result(), time.perf_counter() - start
        if reply.is_error:
            raise SystemExit(f"{name} failed: {reply.payload}")
        cpu, megabytes = _used(sandbox._process.pid)
        self.costs[name].append(Cost(wall, cpu - before, max(peak, megabytes)))
        return reply.payload

    def memory(self, name: str) -> int:
        return self._sandboxes[name].function.memory

    def cool(self) -> None:
        while self._sandboxes:
            self._sandboxes.popitem()[1].close()


def _used(pid: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes of a process and its children. Adding their peaks errs on the high side."""
    cpu = megabytes = 0.0
    with suppress(OSError, IndexError):  # it has just ended
        ended_children = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        cpu = sum(map(int, ended_children)) / os.sysconf("SC_CLK_TCK")
        cpu += time.clock_gettime(~pid << 3 | 2)  # Linux's id for that process's CPU clock
        megabytes = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            more = _used(int(child))
            cpu, megabytes = cpu + more[0], megabytes + more[1]
    return cpu, megabytes


def samples(functions: Functions) -> None:
    rounds = []
    for _ in ("cold", "warm"):
        with functions.seeded():
            rounds.append({})
            for name in NAMES:
                functions.call(name, replying_to(os.environ["AWS_ENDPOINT_URL"], local.sample(name)))
                rounds[-1][name] = functions.costs[name][-1 if name != "chunker" else 0]
    table("Function, on its sample", "Cold, wall / CPU s", "Warm", "Peak MB", "MemorySize")
    for name in NAMES:
        row(name, seconds(rounds[0][name]), *figures(rounds[1][name]), functions.memory(name))


def _read(functions: Functions, files: dict[str, bytes]) -> list[dict[str, Any]]:
    """Upload, and go as far as the gate."""
    event = local.sample("intake")
    record = event["Records"][0]
    for key, body in files.items():
        boto3.client("s3").put_object(Bucket=local.VARIABLES["INBOX_BUCKET"], Key=key, Body=body)
    for keys in batches(list(files), 10):
        records = [record | {"body": json.dumps({"detail": {"object": {"key": key}}})} for key in keys]
        assert not functions.call("intake", {"Records": records})["batchItemFailures"]
    works = [function_ports().ledger.get(document_id(key)).work.model_dump() for key in files]
    for work in works:
        assert functions.call("admit", work)["admitted"]
        assert functions.call("extract", work)["until"] == "now"
        if len(files) == 1:  # under the prefix to which the stand-in policy gives attributes
            functions.call("enrich", work | {"task_token": "token"})
        assert functions.call("gate", work)["outcome"] == "auto_index", function_ports().ledger.get(work["id"])
    return works


def _index(functions: Functions, works: list[dict[str, Any]]) -> None:
    """On to live, then all that the other functions do with a live document."""
    for work in works:
        functions.call("stage", work)
    sync = functions.call("publish", local.sample("publish"))
    while function_ports().knowledge_base.is_busy():
        time.sleep(0.5)
    functions.call("confirm", functions.call("settle", sync))
    document = function_ports().ledger.get(works[0]["id"])
    assert document.state == "live", document.reason
    only = {"equals": {"key": "source_id", "value": document.id}}
    assert functions.call("search", local.sample("search") | {"filter": only, "expand": True})["hits"]
    for name in ("check", "reconcile", "tick"):
        functions.call(name, replying_to(os.environ["AWS_ENDPOINT_URL"], local.sample(name)))
    # A held update has its previous content relabelled.
    boto3.client("s3").put_object(Bucket=local.VARIABLES["INBOX_BUCKET"], Key=document.key, Body=b"")
    functions.call("hold", local.sample("hold") | intake(function_ports(), document.key).work.model_dump())


def _journeys(functions: Functions, documents: dict[str, Callable[[], dict[str, bytes]]]) -> None:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for label, make in documents.items():
        print(f"Running {label}", file=sys.stderr)
        with functions.seeded():
            _index(functions, _read(functions, make()))
        functions.cool()
        for function, costs in functions.costs.items():
            cells[function][label] = "{}, {} MB".format(*figures(Cost(*map(max, zip(*costs, strict=True)))))
    table("Dearest call, cold: wall / CPU s, peak", *documents)
    for function, by_input in cells.items():
        row(function, *(by_input.get(label, "") for label in documents))


def large(functions: Functions) -> None:
    _journeys(functions, LARGE)


def limits(functions: Functions) -> None:
    _journeys(functions, LIMITS)


if __name__ == "__main__":
    if not CAN_RUN_BUILDS:
        sys.exit("The built functions run only on Linux.")
    parts = {part.__name__: part for part in (samples, large, limits)}
    chosen = [parts[name] for name in sys.argv[1:] or ("samples", "large")]
    functions = Functions(build(ROOT / ".aws-sam/bench"))
    for part in chosen:
        try:
            part(functions)
        finally:
            functions.cool()
