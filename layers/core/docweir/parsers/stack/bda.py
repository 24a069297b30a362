"""Runs jobs on Bedrock Data Automation (BDA)."""

import json
from dataclasses import dataclass, replace
from typing import Any

from docweir.aws.blueprints import Blueprints
from docweir.aws.client import client
from docweir.aws.slots import Slots
from docweir.errors import Misconfigured, Retry
from docweir.model.blocks import Extraction
from docweir.model.parsing import ParseJob
from docweir.model.regions import BdaQuotas, region_named
from docweir.parsers import recordings
from docweir.parsers.stack.engines import JobService, job_failure
from docweir.ports import JobState
from docweir.storage.readings import DOCUMENTS, QUARANTINE

RUNTIME = "bedrock-data-automation-runtime"
_DOCUMENT_FORMATS = ("pdf", "tiff", "docx")


@dataclass(frozen=True)
class Bda(JobService):
    blueprints: Blueprints
    quotas: BdaQuotas
    kms_key: str

    def slots_for(self, job: ParseJob) -> Slots:
        """Return the slots for the job's modality. BDA has a quota for each, so recordings never wait for documents."""
        if job.file_format in _DOCUMENT_FORMATS:
            return self.slots
        if job.file_format in recordings.FORMATS["audio"]:
            return replace(self.slots, name="bda-audio", count=self.quotas.audio)
        if job.file_format in recordings.FORMATS["video"]:
            return replace(self.slots, name="bda-video", count=self.quotas.video)
        return replace(self.slots, name="bda-images", count=self.quotas.images)

    def submit(self, job: ParseJob, key: str) -> str:
        project = {"dataAutomationProjectArn": self._project_for(job), "stage": "LIVE"}
        events = {"eventBridgeConfiguration": {"eventBridgeEnabled": True}}
        return self.invoke(job, key, dataAutomationConfiguration=project, notificationConfiguration=events)

    def _project_for(self, job: ParseJob) -> str:
        by_modality = job.settings.blueprints_by_modality
        if by_modality:
            [(modality, names)] = by_modality.items()
            return self.blueprints.project(modality, names)
        if job.parser == "moderation":
            return self.blueprints.project("image", [])
        return self.blueprints.base_project

    def invoke(self, job: ParseJob, key: str, **configuration: object) -> str:
        """Start a job on the object at `key`, and return its ARN."""
        if self.kms_key:
            configuration["encryptionConfiguration"] = {"kmsKeyId": self.kms_key}
        reply = client(RUNTIME).invoke_data_automation_async(
            clientToken=job.token,
            inputConfiguration={"s3Uri": f"s3://{self.objects.bucket}/{key}"},
            outputConfiguration={"s3Uri": f"s3://{self.objects.bucket}/{job.folder}output"},
            dataAutomationProfileArn=profile_arn(self.blueprints.base_project),
            **configuration,
        )
        return str(reply["invocationArn"])

    def state(self, job: ParseJob) -> JobState:
        try:
            reply = client(RUNTIME).get_data_automation_status(invocationArn=job.id)
        except Misconfigured as error:
            if error.aws_code == "ResourceNotFoundException":
                return "running"  # either BDA does not know it yet, or it is so old that it will time out
            raise
        status = reply["status"]
        if status == "Success":
            return self._keep_metadata(job, reply["outputConfiguration"]["s3Uri"])
        if status in ("ClientError", "ServiceError"):
            message = f"{reply.get('errorType', '')} {reply.get('errorMessage', '')}".strip()
            return job_failure("bda", message or status, blames_file=status == "ClientError")
        return "running"

    def _keep_metadata(self, job: ParseJob, uri: str) -> JobState:
        """Copy the job's metadata to a known key, so that reading the result needs no call to BDA."""
        metadata = self.objects.get(_key_of(uri))
        if not metadata:
            return Retry("The token brought back a job whose output was purged with an earlier upload.")
        self.objects.put(_metadata_key(job), metadata)
        return "done"

    def read(self, job: ParseJob) -> Extraction:
        from docweir.readers.bda import output_paths, read_bda

        def load(uri: str | None) -> Any:
            return json.loads(self.objects.require(_key_of(uri))) if uri else None

        metadata = json.loads(self.objects.require(_metadata_key(job)))
        reply = read_bda((load(standard), load(custom)) for standard, custom in output_paths(metadata))
        for part in reply.parts:
            if part.document_type:
                part.document_type = part.document_type.removeprefix(self.blueprints.prefix)
        for block in reply.blocks:
            if block.crop:
                block.crop = DOCUMENTS + _key_of(block.crop).removeprefix(QUARANTINE)  # where the gate will move it
        return reply


def profile_arn(project_arn: str) -> str:
    """Return the ARN of the cross-Region profile that BDA needs in the project's Region."""
    _, partition, _, region, account, _ = project_arn.split(":")
    profile = region_named(region).bda_profile
    if profile is None:
        raise Misconfigured(f"{region} has no Bedrock Data Automation. Run `docweir check --setup` to choose a Parser.")
    return f"arn:{partition}:bedrock:{region}:{account}:data-automation-profile/{profile}.data-automation-v1"


def _metadata_key(job: ParseJob) -> str:
    return f"{job.folder}job_metadata.json"


def _key_of(uri: str) -> str:
    return uri.split("/", 3)[3]
