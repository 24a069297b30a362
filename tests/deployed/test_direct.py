"""The direct route in a stack of its own."""

import pytest

from docweir.indexing.outbox import PART_CHUNKS
from docweir.model.record import document_id
from tests.deployed.permissions import Deployed, Recording, missing, unused
from tests.deployed.stack import deploy, eventually, note


@pytest.fixture(scope="module")
def deployment(built, tmp_path_factory):
    with deploy(built, tmp_path_factory.mktemp("direct"), IndexRoute="direct") as stack:
        yield stack


def sections(count):
    return "".join(f"# Part {number}\n\n{f'Otters live by river {number}. ' * 12}\n\n" for number in range(count))


def names(stack, key):
    return [name for name in stack.bedrock.names() if name.startswith(document_id(key))]


def hits(stack, words):
    return stack.invoke("SearchFunction", {"query": words, "tenant": "default", "audiences": ["private"]})["hits"]


def test_a_long_file_goes_live_with_no_job_shrinks_and_is_deleted(stack, monkeypatch):
    key = "long/report.md"
    monkeypatch.setattr(stack.bedrock, "pace", 0.2)
    stack.upload(key, sections(PART_CHUNKS + 1))
    assert stack.settled(key).live.chunks == len(names(stack, key)) == PART_CHUNKS + 1

    stack.upload(key, note("brevity"))
    assert stack.settled(key).state == "live"
    assert len(names(stack, key)) == 1
    assert [hit["key"] for hit in hits(stack, "brevity")] == [key]

    stack.delete(key)
    assert stack.settled(key).receipt
    assert names(stack, key) == stack.stored(key) == []
    assert stack.bedrock.jobs == {}

    stack.wait_until_idle()
    recordings = [Recording.read(stack.folder)]
    idle = set(unused(recordings, [Deployed(IndexRoute="direct")])) - set(unused(recordings, [Deployed()]))
    assert missing(recordings) == []
    assert [each for each in idle if each[0] != "ReindexFunction"] == [], "the route never uses these"


def test_an_upload_waits_for_someone_elses_job_and_then_goes_live(stack):
    key, refusal = "busy/note.md", ("IngestKnowledgeBaseDocuments", "ValidationException")
    with stack.bedrock.occupied():
        stack.upload(key, note("patience"))
        eventually(lambda: stack.doubles.calls.count(refusal) >= 2, "a second try")
    assert stack.settled(key).state == "live"
    assert stack.executions("SyncMachine", "FAILED") == []


def test_a_managed_knowledge_base_passes_the_drill_and_reconcile(built, tmp_path_factory):
    with deploy(built, tmp_path_factory.mktemp("managed"), IndexRoute="direct", VectorStore="managed") as stack:
        stack.bedrock.pace = 0.2
        assert stack.properties("KnowledgeBase")["KnowledgeBaseConfiguration"]["Type"] == "MANAGED"
        stack.upload("note.md", note("apples"))
        assert stack.settled("note.md").state == "live"
        assert [hit["key"] for hit in hits(stack, "apples")] == ["note.md"]
        stack.invoke("TickFunction", {})
        stack.invoke("ReconcileFunction", {})
        stack.docweir("check", "--lifecycle")
        stack.wait_until_idle()
        assert stack.bedrock.names() == [f"{document_id('note.md')}-0"]
        assert stack.errors() == []
