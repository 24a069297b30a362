"""What becomes of answers that have no room."""

import json

import pytest

from tests.backfill import ATTRIBUTES, paper, reads_papers
from tests.world import collection

KEY = "in/paper.md"


@pytest.fixture
def with_sidecar(aws):
    """Return a function that gives a sidecar of some size to a paper for which the model has one long answer."""
    address = {"code_repository_url": "https://example.com/" + "code/" * 20}
    aws.model.answer = lambda request: json.dumps(json.loads(reads_papers(request)) | address)
    aws.apply(collection(attributes=ATTRIBUTES))
    aws.upload(KEY, paper(1))

    def upload(size):
        aws.upload(f"{KEY}.metadata.json", json.dumps({"metadataAttributes": {"authors": "a" * size}}))
        aws.drain()
        return aws.document(KEY)

    return upload


def test_the_longest_answer_gives_way_to_a_large_sidecar(with_sidecar):
    crowded = with_sidecar(400)
    assert (crowded.state, crowded.live.metadata["has_code"]) == ("live", True)
    assert "code_repository_url" not in crowded.live.metadata
    assert ["code_repository_url" in note for note in crowded.content.notes] == [True]


def test_an_answer_that_gave_way_comes_back_with_no_new_question(aws, with_sidecar):
    with_sidecar(400)
    roomy = with_sidecar(10)
    assert "code_repository_url" in roomy.live.metadata
    assert (roomy.content.notes, len(aws.model.requests)) == ([], 1)


def test_a_sidecar_that_is_too_large_even_without_the_answers_holds_the_file(with_sidecar):
    assert with_sidecar(900).held.code == "metadata-too-large"
