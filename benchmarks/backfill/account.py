"""An AWS account: its bill, its limits, how it refuses a call, and Lambda."""

import inspect
import logging
import random
from collections import Counter, defaultdict
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

import yaml
from botocore.exceptions import ClientError
from greenlet import getcurrent
from pydantic import BaseModel

from benchmarks.backfill import given
from benchmarks.backfill.clock import Clock, Rate, TimedOut
from docweir.aws.client import _translate_reply
from docweir.errors import DocweirError
from docweir.model import prices

ROOT = Path(__file__).parents[2]
TEMPLATE = yaml.load((ROOT / "template.yaml").read_text(), yaml.BaseLoader)
START = 1_800_000_000
SDK_RETRIES = 5


class Account(logging.Handler):
    def __init__(self, region):
        super().__init__()
        self.region, self.clock, self.random = region, Clock(START), random.Random(1)
        self.plumbing, self.work = Counter(), Counter()  # dollars
        self.counts, self.peaks, self.faults = Counter(), defaultdict(float), Counter()
        self.rates = {name: Rate(self.clock, a_second) for name, a_second in given.RATES.items()}
        self.files = {}  # by document id

    def emit(self, record):
        self.plumbing["logs and traces"] += given.LOG_LINE_BYTES * given.LOG_BYTE

    def limit(self, what, value, most):
        if value > self.peaks[what]:
            self.peaks[what] = value
        if value > most:
            self.faults[f"{what} passed {most:,}"] += 1

    def call(self, operation, allows=None, retries=SDK_RETRIES, code="ThrottlingException"):
        """A request's time. While a quota refuses it, the SDK backs off as in its standard mode."""
        allows = allows or (operation in self.rates and self.rates[operation].allows)
        for attempt in range(retries + 1):
            self.counts["requests"] += 1
            if not allows or allows():
                return self.clock.sleep(given.SECONDS.get(operation, given.OTHER_CALL))
            self.counts[f"throttled {operation}"] += 1
            self.clock.sleep(0.02 + (attempt < retries) * self.random.random() * 2**attempt)
        return refuse(code)


def refuse(code, message=""):
    reply = {"Error": {"Code": code, "Message": message}}
    operation = SimpleNamespace(name="The call", error_shapes=[SimpleNamespace(error_code=code)])
    _translate_reply(SimpleNamespace(status_code=400), reply, operation)
    raise ClientError(reply, "The call")


class Service:
    """What `boto3.client` returns."""

    def __init__(self, account):
        self.account, self.clock = account, account.clock
        self.meta = SimpleNamespace(events=SimpleNamespace(register=lambda *_: None), region_name=account.region)

    def get_paginator(self, operation):
        return SimpleNamespace(paginate=getattr(self, operation))


class Function:
    """One of the template's functions, with its memory and timeout. Its telemetry is priced, not run."""

    def __init__(self, account, name, ports):
        settings = TEMPLATE["Globals"]["Function"] | TEMPLATE["Resources"][f"{name}Function"]["Properties"]
        self.account, self.name, self.idle = account, name, 0
        self.gigabytes, self.timeout = int(settings["MemorySize"]) / 1024, int(settings["Timeout"])
        spec = spec_from_file_location(name, ROOT / settings["CodeUri"] / "app.py")
        self.module = module_from_spec(spec)
        spec.loader.exec_module(self.module)
        self.module.function_ports = lambda: ports
        self.handler = inspect.unwrap(self.module.handler)

    def invoke(self, event):
        return self.account.clock.spawn(partial(self._run, event), self.name, self.account.clock.now + self.timeout)

    def _run(self, event):
        account, began = self.account, self.account.clock.now
        account.counts["running"] += 1
        account.limit("functions at once", account.counts["running"], given.LAMBDA_CONCURRENCY)
        is_cold, self.idle = not self.idle, max(0, self.idle - 1)
        try:
            account.clock.sleep(given.HANDLER + is_cold * given.COLD_START)
            result = self.handler(event, None)
            return result.model_dump(mode="json", by_alias=True) if isinstance(result, BaseModel) else result
        except TimedOut:
            account.faults[f"{self.name} timed out"] += 1
            raise
        except Exception as error:
            if not isinstance(error, DocweirError):
                account.faults[f"{self.name} raised {error!r}"] += 1
            raise
        finally:
            self.idle += 1
            account.counts["running"] -= 1
            account.limit("seconds in a function", account.clock.now - began, 900)
            self.bill(account.clock.now - began)

    def bill(self, seconds):
        account = self.account
        account.counts[f"calls of {self.name}"] += 1
        account.counts[f"GB-seconds of {self.name}"] += seconds * self.gigabytes
        account.plumbing["Lambda"] += given.LAMBDA_CALL + seconds * self.gigabytes * prices.LAMBDA_GB_SECOND
        account.plumbing["logs and traces"] += given.CALL_LOG_BYTES * given.LOG_BYTE


def caller():
    return getcurrent().name
