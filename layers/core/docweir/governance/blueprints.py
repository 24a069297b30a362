"""Tries a blueprint's schema on samples beside the LIVE one, and promotes it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from pydantic import TypeAdapter, ValidationError

from docweir.aws.blueprints import Stage
from docweir.errors import Hold, Misconfigured, UsageError
from docweir.model.blocks import Modality
from docweir.model.files import File
from docweir.model.parsing import BLUEPRINT_NAME, ParseJob
from docweir.parsers.blueprint import Comparison, Label, Schema, compare
from docweir.parsers.stack.bda import Bda
from docweir.parsers.stack.trials import plan_trial, run_trial
from docweir.ports import Ports

LABELS_SUFFIX = ".labels.json"

Loaded = TypeVar("Loaded")


class Blueprint(NamedTuple):
    """A checked schema file. The blueprint is named after the file."""

    name: str
    schema: str  # as BDA is sent it
    modality: Modality


@dataclass(frozen=True)
class Sample:
    """A file to try a blueprint on, with the correct values of its fields if they are known."""

    name: str
    file: File
    labels: dict[str, Label] = field(default_factory=dict)


def read_blueprint(path: Path) -> Blueprint:
    """Read a schema file. Raises UsageError if BDA would refuse its name or its content."""
    if not re.fullmatch(BLUEPRINT_NAME, path.stem, re.ASCII):
        raise UsageError(f"A blueprint is named after its file, so {path.stem} may have only letters, digits, - and _.")
    checked = _load_json(path, TypeAdapter(Schema))
    schema = json.loads(path.read_bytes())
    schema.pop("modality", None)
    return Blueprint(path.stem, json.dumps(schema), checked.modality)


def read_samples(paths: Iterable[Path]) -> list[Sample]:
    """Return the samples, each with the labels in <sample>.labels.json if that file exists."""
    samples = []
    for path in dict.fromkeys(paths):
        if path.name.endswith(LABELS_SUFFIX):
            continue  # a shell pattern such as samples/* matches the labels too
        labels_file = Path(f"{path}{LABELS_SUFFIX}")
        labels = _load_json(labels_file, TypeAdapter(dict[str, Label])) if labels_file.is_file() else {}
        samples.append(Sample(str(path), path, labels))
    return samples


def held_samples(ports: Ports, blueprint: Blueprint, files: ExitStack, on_note: Callable[[str], None]) -> list[Sample]:
    """Fetch the held files of the collections that use this blueprint. The copies last until `files` is closed."""
    policy = ports.ledger.policy().policy
    samples = []
    for document in sorted(ports.ledger.documents(), key=lambda document: document.key):
        collection = policy.collection(document.key)
        if not (collection and document.held and document.content and document.source):
            continue
        in_use = collection.parsing.blueprints_by_modality.get(blueprint.modality, [])
        if blueprint.name not in [versioned.partition("@")[0] for versioned in in_use]:
            continue
        try:
            file = files.enter_context(ports.inbox.fetch(document.key, document.source.version))
        except FileNotFoundError:
            on_note(f"{document.key} was deleted just now.")
        else:
            samples.append(Sample(document.key, file))
    if not samples:
        raise UsageError(f"No collection that uses {blueprint.name} holds a file. Name some samples.")
    return samples


@dataclass
class Trial:
    """A run of a blueprint's stages on samples. Planning is free, and only `run` costs money."""

    bda: Bda
    blueprint: Blueprint
    stages: list[Stage]
    jobs: list[tuple[Sample, ParseJob]]
    failures: list[str]  # one line for each sample that BDA refused or could not read

    @classmethod
    def plan(cls, ports: Ports, blueprint: Blueprint, samples: Iterable[Sample], max_usd: float) -> Self:
        """Plan a job for each sample. Raises UsageError if the trial would cost more than `max_usd`."""
        bda = _bda(ports)
        assert ports.parsers  # BDA is one of them
        trial = cls(bda, blueprint, stages=["DEVELOPMENT"], jobs=[], failures=[])
        for sample in samples:
            try:
                job = plan_trial(ports.parsers, sample.file, sample.name, blueprint.name, blueprint.modality)
                trial.jobs.append((sample, job))
            except Hold as error:
                trial.failures.append(f"{sample.name}: {error.reason} {error.repair}")
        if bda.blueprints.find(blueprint.name, "LIVE"):
            trial.stages.append("LIVE")
        if trial.usd > max_usd:
            raise UsageError(f"The trial would cost about ${trial.usd:.2f}. Name fewer samples, or raise --max-usd.")
        return trial

    @property
    def usd(self) -> float:
        return len(self.stages) * sum(job.usd for _, job in self.jobs)

    def run(self) -> Iterator[Comparison]:
        """Store the schema as DEVELOPMENT, and yield a comparison for each field of each sample."""
        arn = self.bda.blueprints.develop(self.blueprint.name, self.blueprint.schema, self.blueprint.modality)
        for sample, job in self.jobs:
            try:
                found = {stage: run_trial(self.bda, job, sample.file, arn, stage) for stage in self.stages}
            except Hold as error:
                self.failures.append(f"{sample.name}: {error.reason}")
                continue
            yield from compare(sample.name, sample.labels, found["DEVELOPMENT"], found.get("LIVE"))


def promote(ports: Ports, blueprint: Blueprint) -> str:
    """Make the schema the LIVE blueprint of its name, and return its new version."""
    return _bda(ports).blueprints.promote(blueprint.name, blueprint.schema, blueprint.modality)


def _bda(ports: Ports) -> Bda:
    engine = ports.parsers.engine("bda") if ports.parsers else None
    if not isinstance(engine, Bda):
        raise Misconfigured("The stack has no parsers. Deploy it again.")
    return engine


def _load_json(path: Path, shape: TypeAdapter[Loaded]) -> Loaded:
    """Read a JSON file of this shape. The error has one line for each problem."""
    try:
        return shape.validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            place = ".".join(map(str, problem["loc"])) or "the file"
            lines.append(f"{path}: {place}: {problem['msg']}")
        raise UsageError(*lines) from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} is not readable JSON: {error}") from None
