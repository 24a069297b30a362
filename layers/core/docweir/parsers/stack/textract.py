"""Runs jobs on Textract.

Textract writes its results to the work bucket, because fetching them is limited to 5,000 blocks a second. If its files
are not there, the results are fetched and stored page by page.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

from docweir.aws.client import client, error_code
from docweir.errors import Retry
from docweir.model.blocks import Extraction
from docweir.model.parsing import ParseJob, ParseSettings, refused
from docweir.parsers.stack.engines import JobService, job_failure
from docweir.ports import JobState

RESULTS_PER_TURN = 50  # pages of results that one poll fetches
_BAD_FILE_CODES = ("BadDocumentException", "DocumentTooLargeException", "UnsupportedDocumentException")


@dataclass(frozen=True)
class Textract(JobService):
    topic: str
    role: str
    kms_key: str

    def submit(self, job: ParseJob, key: str) -> str:
        encryption = {"KMSKeyId": self.kms_key} if self.kms_key else {}
        try:
            reply = self._start(
                job,
                ClientRequestToken=job.token,
                DocumentLocation={"S3Object": {"Bucket": self.objects.bucket, "Name": key}},
                NotificationChannel={"SNSTopicArn": self.topic, "RoleArn": self.role},
                OutputConfig={"S3Bucket": self.objects.bucket, "S3Prefix": f"{job.folder}output"},
                **encryption,
            )
        except ClientError as error:
            if error_code(error) in _BAD_FILE_CODES:
                raise refused(job.parser, error_code(error)) from error
            raise
        return str(reply["JobId"])

    def state(self, job: ParseJob) -> JobState:
        fetched = self._fetched_keys(job)
        reply: Any = json.loads(self.objects.require(fetched[-1])) if fetched else None
        for number in range(len(fetched), len(fetched) + RESULTS_PER_TURN):
            if reply and not reply.get("NextToken"):
                return "done"
            if number == 1 and self._written_keys(job):  # the first reply showed that the job has ended
                return "done"
            next_page = {"NextToken": reply["NextToken"]} if reply else {}
            try:
                reply = self._get_results(JobId=job.id, **next_page)
            except ClientError as error:
                if error_code(error) == "InvalidJobIdException":
                    return Retry("Textract's results expired before they were fetched.")
                raise
            if reply["JobStatus"] == "IN_PROGRESS":
                return "running"
            if reply["JobStatus"] == "FAILED":
                message = reply.get("StatusMessage") or "FAILED"
                return job_failure(job.parser, message, blames_file="INVALID" in message or "UNSUPPORTED" in message)
            self.objects.put(f"{job.folder}{job.token}/{number:06}.json", json.dumps(reply).encode())
        return "working"

    def read(self, job: ParseJob) -> Extraction:
        from docweir.readers.textract import read_textract

        return read_textract(self._responses(job))

    def _start(self, job: ParseJob, **request: object) -> Any:
        return client("textract").start_document_analysis(**request, **_features(job.settings))

    def _get_results(self, **request: object) -> Any:
        return client("textract").get_document_analysis(**request)

    def _responses(self, job: ParseJob) -> Iterator[Any]:
        """Yield the pages of the job's results, one at a time."""
        written = self._written_keys(job)
        for key in written or self._fetched_keys(job):
            response = json.loads(self.objects.require(key))
            if written:
                response["NextToken"] = None  # the series is whole, whatever its last file says
            yield response

    def _written_keys(self, job: ParseJob) -> list[str]:
        """Return the keys of Textract's own files, which are numbered from 1, or none if the series has a gap."""
        folder = f"{job.folder}output/{job.id}/"
        found = {key for key in self.objects.keys(folder) if key.removeprefix(folder).isdigit()}
        series = [f"{folder}{number}" for number in range(1, len(found) + 1)]
        return series if found == set(series) else []

    def _fetched_keys(self, job: ParseJob) -> list[str]:
        return sorted(self.objects.keys(f"{job.folder}{job.token}/"))


class TextractExpenses(Textract):
    """Textract's analysis of invoices and receipts. Only its two calls and its reader differ."""

    def read(self, job: ParseJob) -> Extraction:
        from docweir.readers.textract import read_expenses

        return read_expenses(self._responses(job))

    def _start(self, job: ParseJob, **request: object) -> Any:
        return client("textract").start_expense_analysis(**request)

    def _get_results(self, **request: object) -> Any:
        return client("textract").get_expense_analysis(**request)


def _features(settings: ParseSettings) -> dict[str, Any]:
    """Return the parameters of StartDocumentAnalysis that say what to look for."""
    features = ["LAYOUT", "TABLES"]
    options: dict[str, Any] = {"FeatureTypes": features}
    if settings.forms:
        features.append("FORMS")
    if settings.queries:
        features.append("QUERIES")
        queries = [{"Text": text, "Alias": name, "Pages": ["*"]} for name, text in sorted(settings.queries.items())]
        options["QueriesConfig"] = {"Queries": queries}
    if settings.signatures:
        features.append("SIGNATURES")
    return options
