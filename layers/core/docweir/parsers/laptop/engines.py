"""The Parsers port on a laptop. Whichever parser a collection names, OCR and speech to text do the work."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from docweir.errors import Retry
from docweir.model.blocks import Extraction
from docweir.model.files import File, on_disk
from docweir.model.filters import batches
from docweir.model.parser_specs import Parser
from docweir.model.parsing import ParseJob, Plan
from docweir.model.policy import Collection
from docweir.parsers.laptop import media
from docweir.ports import Objects

PAGES_PER_JOB = 50  # the most that an interrupted run loses
_REPLY = TypeAdapter(Extraction)


@dataclass(frozen=True)
class LocalParsers:
    """Implements `Parsers` and `Engine` with local OCR and speech to text. A job runs to its end inside `start`."""

    objects: Objects
    repair: str = f"Run {media.INSTALL}, then `docweir ingest` again."

    @property
    def name(self) -> str:
        return "media" if media.installed() else "none"

    def plan(self, file: File, ours: Extraction, collection: Collection) -> Plan:
        """Return jobs for the parts of the file that have no usable text."""
        if not (ours.unread_pages or ours.awaits_transcript) or not media.installed():
            return Plan()
        if ours.awaits_transcript:
            has_blueprints = bool(collection.parsing.blueprints_by_modality)
            notes = ["It gave no fields, because blueprints run only on a stack."] if has_blueprints else []
            return Plan(jobs=[ParseJob(parser="speech")], notes=notes)
        groups = batches(ours.unread_pages, PAGES_PER_JOB)
        return Plan(jobs=[ParseJob(parser="ocr", pages=list(pages), file_format=ours.modality) for pages in groups])

    def second_look(self, path: Path, read: Extraction, collection: Collection) -> list[ParseJob]:
        return []  # a laptop has no model to ask, and OCR itself reports the writing that it could not read

    def engine(self, parser: Parser) -> "LocalParsers":
        return self

    def start(self, job: ParseJob, file: File) -> str:
        reply = media.read(on_disk(file), job.pages, is_image=job.file_format == "image")
        self.objects.put(f"{job.folder}reply.json", _REPLY.dump_json(reply))
        return job.token

    def poll(self, job: ParseJob) -> Literal["done"]:
        return "done"

    def read(self, job: ParseJob) -> Extraction:
        body = self.objects.get(f"{job.folder}reply.json")
        if body is None:
            raise Retry("A parser's reply was purged while it was being read.")
        return _REPLY.validate_json(body)
