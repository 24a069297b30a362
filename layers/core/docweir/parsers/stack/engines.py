"""A stack's parsers behind one port, and the base class of the engines that run asynchronous jobs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from docweir.aws.s3 import S3Objects
from docweir.aws.slots import Slots
from docweir.errors import DocweirError, Misconfigured, Retry
from docweir.model.blocks import Extraction
from docweir.model.files import File, on_disk
from docweir.model.parser_specs import PARSERS, Parser, StackParser
from docweir.model.parsing import ParseJob, Plan, failed, refused
from docweir.model.policy import Collection
from docweir.parsers import planning
from docweir.ports import Engine, JobState

_THROTTLED = re.compile(r"(?i)throttl|too ?many ?requests|rate exceeded")
_PROJECT_GONE = re.compile(r"(?i)project.{0,200}(not found|not exist|deleted)")
_DENIED = re.compile(r"(?i)access ?denied|not authorized|permission|unable to (read|write|get).{0,30}S3")


@dataclass(frozen=True)
class StackParsers:
    """The Parsers port on a stack."""

    name: StackParser  # the parser for hard pages
    engines: Mapping[Parser, Engine]
    repair: str = PARSERS["bda"].how_to_get  # only recordings can lack a parser without a collection naming one

    def plan(self, file: File, ours: Extraction, collection: Collection) -> Plan:
        return planning.plan(file, ours, collection, self.name, self._missing)

    def second_look(self, path: Path, read: Extraction, collection: Collection) -> list[ParseJob]:
        return planning.second_look(path, read, collection, self._missing)

    def engine(self, parser: Parser) -> Engine:
        if parser not in self.engines:
            raise Misconfigured(f"The stack is not set up for {PARSERS[parser].title}. Run `docweir check --setup`.")
        return self.engines[parser]

    @property
    def _missing(self) -> set[Parser]:
        return PARSERS.keys() - self.engines.keys()


@dataclass(frozen=True)
class JobService(ABC):
    """An engine whose service runs asynchronous jobs. Each job holds a slot until it ends."""

    objects: S3Objects
    slots: Slots

    @abstractmethod
    def submit(self, job: ParseJob, key: str) -> str:
        """Start the job on the object at `key`, and return the service's id for it."""

    @abstractmethod
    def state(self, job: ParseJob) -> JobState:
        """Ask the service how the job is doing."""

    def slots_for(self, job: ParseJob) -> Slots:
        return self.slots

    def start(self, job: ParseJob, file: File) -> str:
        slots = self.slots_for(job)
        slots.take(job.token)
        try:
            return self.submit(job, self._store_input(job, file))
        except Exception:
            slots.free(job.token)
            raise

    def _store_input(self, job: ParseJob, file: File) -> str:
        """Store what the job is sent, and return its key.

        The job gets its own copy, because the inbox's object may change, or have a key that the service refuses.
        """
        from docweir.parsers.stack.inputs import as_file

        if not job.pages:
            key = f"{job.folder}input.{job.file_format}"
            self.objects.put_file(key, file)
            return key
        extension, body = as_file(job, on_disk(file))
        key = f"{job.folder}input.{extension}"
        self.objects.put(key, body)
        return key

    def poll(self, job: ParseJob) -> JobState:
        try:
            state = self.state(job)
        except Misconfigured:
            self.slots_for(job).free(job.token)  # the next poll that finds the job running takes it again
            raise
        if state == "running":
            self.slots_for(job).keep(job.token)
        elif state != "working":
            self.slots_for(job).free(job.token)
            for key in list(self.objects.keys(f"{job.folder}input.")):
                self.objects.delete(key)
        return state


def job_failure(parser: Parser, message: str, *, blames_file: bool) -> DocweirError:
    """Return the error for a failed job, chosen by its message, because the services give no error code.

    `blames_file` says whether the service reports the file as the cause.
    """
    title = PARSERS[parser].title
    if _THROTTLED.search(message):
        return Retry(f"A job of {title} was throttled.")
    if _PROJECT_GONE.search(message):
        return Retry(f"A job of {title} lost its project, which an update of the stack replaces.")
    if _DENIED.search(message):
        return Misconfigured(f"A job of {title} failed: {message}")
    if blames_file:
        return refused(parser, message)
    return failed(parser, message)
