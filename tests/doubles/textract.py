"""Textract's asynchronous analysis. Results come a few blocks at a time, cut inside pages."""

import json
import uuid

from tests.doubles.jobs import Jobs, page_texts
from tests.doubles.server import ServiceError


class Textract(Jobs):
    services = ("textract",)
    REFUSED, FULL = "FAILED", "LimitExceededException"

    def __init__(self, s3, announce=lambda message: None):
        super().__init__(s3, announce)
        self.blocks_per_call = 7
        self.replay = None  # the path of a real response, whose blocks every job then returns
        self.failing_pages = []
        self.answers = {}  # by alias
        self._results = {}

    def resource(self, request):
        return "*"

    def start_document_analysis(self, request):
        if ("QUERIES" in request["FeatureTypes"]) != ("QueriesConfig" in request):
            raise ServiceError("InvalidParameterException", "QUERIES and QueriesConfig go together.")
        return self.start_expense_analysis(request)

    def start_expense_analysis(self, request):
        place = request["DocumentLocation"]["S3Object"]
        job = self._start(
            request["ClientRequestToken"], request, place["Bucket"], place["Name"], "InvalidS3ObjectException"
        )
        if job.request != request:
            raise ServiceError("IdempotentParameterMismatchException", "The token was used with other parameters.")
        return {"JobId": job.id}

    def get_document_analysis(self, request):
        return self._results_page(request, "StartDocumentAnalysis", "Blocks", self.blocks_per_call)

    def get_expense_analysis(self, request):
        return self._results_page(request, "StartExpenseAnalysis", "ExpenseDocuments", 1)

    def replies(self, job, size):
        """Return a finished job's results as Textract writes them to a bucket."""
        starts = range(0, len(self._results[job.id][1]), size)
        requests = [{"JobId": job.id, "NextToken": start} for start in starts]
        return [self._results_page(request, "StartDocumentAnalysis", "Blocks", size) for request in requests]

    def _results_page(self, request, api, member, size):
        job = self._job(request["JobId"], "InvalidJobIdException")
        if _api(job) != api:
            raise ServiceError("InvalidJobIdException", "Another operation started this job.")
        if job.status in (None, "FAILED"):
            return (
                {"JobStatus": job.status, "StatusMessage": job.message} if job.status else {"JobStatus": "IN_PROGRESS"}
            )
        pages, blocks = self._results[job.id]
        start = int(request.get("NextToken", 0))
        end = start + size
        reply = {"JobStatus": job.status, "DocumentMetadata": {"Pages": pages}, member: blocks[start:end]}
        if job.status == "PARTIAL_SUCCESS":
            reply["Warnings"] = [{"ErrorCode": "INTERNAL_ERROR", "Pages": self.failing_pages}]
        return reply | ({"NextToken": str(end)} if end < len(blocks) else {})

    def _announce(self, job):
        place = {"S3ObjectName": job.key, "S3Bucket": job.bucket}
        status = "FAILED" if job.status == "FAILED" else "SUCCEEDED"
        message = {"JobId": job.id, "Status": status, "API": _api(job), "DocumentLocation": place}
        self.announce({"TopicArn": job.request["NotificationChannel"]["SNSTopicArn"], "Message": json.dumps(message)})

    def _succeed(self, job):
        texts = dict(enumerate(page_texts(job.body), 1))
        read = [page for page in texts if page not in self.failing_pages]
        if _api(job) == "StartExpenseAnalysis":
            member, results = "ExpenseDocuments", [self._expense(page, texts[page]) for page in read]
        else:
            member, results = "Blocks", [block for page in read for block in self._page(job, page, texts[page])]
        if self.replay:
            results = json.loads(self.replay.read_bytes())[member]
        self._results[job.id] = len(texts), list(filter(None, results))
        return "PARTIAL_SUCCESS" if self.failing_pages else "SUCCEEDED"

    def _expense(self, page, text):
        """A page is a receipt if it has a total, as in "total: 12"."""
        _, found, rest = text.partition("total: ")
        if not found:
            return None
        value = {"Text": rest.split()[0], "Confidence": 100 * self.confidence}
        return {"SummaryFields": [{"Type": {"Text": "TOTAL"}, "ValueDetection": value, "PageNumber": page}]}

    def _page(self, job, page, text):
        def block(kind, children=(), link="CHILD", **more):
            box = {"BoundingBox": {"Left": 0.1, "Top": 0.1, "Width": 0.5, "Height": 0.02}}
            links = {"Relationships": [{"Type": link, "Ids": [child["Id"] for child in children]}]} if children else {}
            common = {"Id": str(uuid.uuid4()), "Page": page, "Confidence": 100 * self.confidence, "Geometry": box}
            return {"BlockType": kind} | common | links | more

        words = [block("WORD", Text=word) for word in text.split()]
        line = block("LINE", words, Text=text)
        layout = block("LAYOUT_TEXT", [line])
        queries, answers = [], []
        for query in job.request.get("QueriesConfig", {}).get("Queries", []):
            if page == 1 or query.get("Pages") == ["*"]:
                found = (
                    [block("QUERY_RESULT", Text=self.answers[query["Alias"]])] if query["Alias"] in self.answers else []
                )
                queries.append(block("QUERY", found, "ANSWER", Query=query))
                answers += found
        return [block("PAGE", [line, layout, *queries]), line, *words, layout, *queries, *answers]


def _api(job):
    return "StartDocumentAnalysis" if "FeatureTypes" in job.request else "StartExpenseAnalysis"
