"""Runs a blueprint's two stages on samples, outside the pipeline. Nothing is indexed, and nothing is kept."""

import time
import uuid
from dataclasses import dataclass
from itertools import chain

from docweir import readers
from docweir.aws.blueprints import Stage
from docweir.errors import DocweirError, Retry
from docweir.model.blocks import Field, Modality
from docweir.model.files import File
from docweir.model.parsing import ParseJob, ParseSettings, refused
from docweir.model.policy import NO_POLICY
from docweir.parsers.stack.bda import Bda
from docweir.ports import Parsers

TRIALS = "trials/"  # S3 empties it after a day, in case a trial was killed
MAX_PAGES = 20  # only a project can split a longer file
POLL_SECONDS = 2
TIMEOUT_SECONDS = 900
_SAMPLES = {
    "document": "Try a PDF, a DOCX or an image in a language that it reads.",
    "image": "Try a picture.",
    "audio": "Try an audio file.",
    "video": "Try a video.",
}


@dataclass(frozen=True)
class _Trial(Bda):
    arn: str
    stage: Stage

    def submit(self, job: ParseJob, key: str) -> str:
        return self.invoke(job, key, blueprints=[{"blueprintArn": self.arn, "stage": self.stage}])


def plan_trial(parsers: Parsers, file: File, file_name: str, blueprint: str, modality: Modality) -> ParseJob:
    """Return the job for one sample. Raises Hold for a sample that BDA would refuse."""
    settings = ParseSettings.with_blueprint(modality, blueprint)
    collection = NO_POLICY.policy.collections[0].model_copy(update={"parsing": settings})
    planned = parsers.plan(file, readers.read(file, file_name), collection)
    jobs = [job for job in planned.jobs if job.settings == settings]
    if not jobs:
        raise refused("bda", "the blueprint does not apply to this format or these letters", _SAMPLES[modality])
    if len(jobs[0].pages or []) > MAX_PAGES:
        raise refused("bda", f"a sample may have {MAX_PAGES} pages", "Try one document of the packet.")
    return jobs[0]


def run_trial(bda: Bda, planned: ParseJob, file: File, arn: str, stage: Stage) -> list[Field]:
    """Run the job on one stage of the blueprint, wait for it, and return the fields that it found."""
    engine = _Trial(bda.objects, bda.slots, bda.blueprints, bda.quotas, bda.kms_key, arn, stage)
    token = uuid.uuid4().hex
    deadline = time.monotonic() + TIMEOUT_SECONDS
    job = planned.model_copy(update={"folder": f"{TRIALS}{token}/", "token": token})
    try:
        while time.monotonic() < deadline:
            try:
                job.id = job.id or engine.start(job, file)
                state = engine.poll(job)
            except Retry:
                state = "running"
            if isinstance(state, DocweirError):
                raise state
            if state == "done":
                return list(chain.from_iterable(part.fields for part in engine.read(job).parts))
            time.sleep(POLL_SECONDS)
        raise Retry(f"BDA had not read the sample after {TIMEOUT_SECONDS // 60} minutes.")
    finally:
        for key in list(bda.objects.keys(job.folder)):
            bda.objects.delete(key)
