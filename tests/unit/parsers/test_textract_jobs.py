"""How a Textract job's results are collected, and how its failures are told apart."""

import json

import pytest

from docweir.parsers.stack import textract
from docweir.pipeline.extract import extract
from docweir.storage.readings import load_reading
from tests.doubles.jobs import scanned_words
from tests.doubles.server import ServiceError
from tests.media import pdf
from tests.world import collection

KEY = "in/a.pdf"
WIDTHS = range(501, 507)


@pytest.fixture
def fetches(aws):
    """Make Textract the parser, and return the list of the requests for results."""
    aws.apply(collection(parser="textract"))
    requests = []
    get = aws.textract.get_document_analysis
    aws.textract.get_document_analysis = lambda request: requests.append(request) or get(request)
    return requests


def write_own_files(aws, without=None):
    """Have each job write its results to the bucket, in more than nine numbered files."""

    def finish(job):
        aws.textract.finish(job)
        folder = f"{job.request['OutputConfig']['S3Prefix']}/{job.id}"
        files = dict(enumerate(aws.textract.replies(job, size=5), 1))
        assert len(files) > 9
        files.pop(without, None)
        aws.s3.put_object(Bucket="work", Key=f"{folder}/.s3_access_check", Body=b"")
        for number, reply in files.items():
            aws.s3.put_object(Bucket="work", Key=f"{folder}/{number}", Body=json.dumps(reply))

    aws.textract.on_start = finish


def read(aws):
    aws.upload(KEY, pdf(*WIDTHS))
    aws.read()
    return aws.document(KEY)


def assert_every_page_is_read(aws, document):
    blocks = load_reading(aws.ports, document.wanted.content.blocks).blocks
    assert [block.text for block in blocks] == [scanned_words(width) for width in WIDTHS]


def test_textracts_own_files_save_fetching_the_results(aws, fetches):
    write_own_files(aws)
    assert_every_page_is_read(aws, read(aws))
    assert len(fetches) == 1


def test_the_results_are_fetched_if_one_of_textracts_files_is_missing(aws, fetches):
    write_own_files(aws, without=3)
    assert_every_page_is_read(aws, read(aws))


def test_fetching_goes_on_over_several_turns_and_repeats_no_request(aws, fetches, monkeypatch):
    monkeypatch.setattr(textract, "RESULTS_PER_TURN", 2)
    assert_every_page_is_read(aws, read(aws))
    tokens = [request.get("NextToken") for request in fetches]
    assert len(tokens) == len(set(tokens)) > 2


def test_a_job_whose_results_expired_is_started_again(aws, fetches):
    aws.textract.on_start = lambda job: None
    assert extract(aws.ports, aws.upload(KEY, pdf(*WIDTHS)).work).until == "event"
    aws.textract.jobs.clear()
    aws.textract.on_start = aws.textract.finish
    aws.read()
    assert_every_page_is_read(aws, aws.document(KEY))


@pytest.mark.parametrize(("message", "code"), [("INVALID_IMAGE_TYPE", "parser-refused"), ("", "parser-failed")])
def test_a_failed_job_blames_the_file_only_if_its_message_does(aws, fetches, message, code):
    aws.textract.on_start = lambda job: aws.textract.finish(job, "FAILED", message)
    assert read(aws).held.code == code


def test_a_file_that_textract_refuses_at_the_start_is_held(aws, fetches):
    def refuse(request):
        raise ServiceError("BadDocumentException", "Unable to read the document.")

    aws.textract.start_document_analysis = refuse
    assert read(aws).held.code == "parser-refused"
