"""Native data sources, which need jobs, in one knowledge base with the direct route. Each refuses the other."""

import pytest

from docweir.indexing.sync import publish
from tests.originals import report
from tests.world import aws_world, collection

KEY = "in/native/report.pdf"


@pytest.fixture
def aws():
    with aws_world("direct") as world:
        yield world


def texts(world):
    return " ".join(world.texts(tenant="acme", audiences=["staff"]))


def test_a_job_waits_for_someone_elses_direct_call_and_no_file_is_held(stack):
    stack.apply(collection(), collection("in/native/", native="default"))
    stack.upload(KEY, report("otters", "text"))
    stack.upload("in/note.md", "Herons wade in the shallows.")
    stack.read()
    stack.ports.knowledge_base.direct.delete_chunks(["theirs"])
    assert publish(stack.ports, "by-hand").busy
    stack.wait(10)
    stack.drain()
    assert [stack.document(key).state for key in (KEY, "in/note.md")] == ["live", "live"]
    assert ("otters" in texts(stack), "Herons" in texts(stack)) == (True, True)


def test_a_document_moves_to_a_native_source_and_back_and_leaves_no_chunk_behind(stack):
    stack.apply(collection())
    stack.upload(KEY, report("otters", "text"))
    stack.drain()
    ours = stack.direct.names()

    stack.apply(collection(native="default"))
    stack.drain()
    assert (stack.document(KEY).state, stack.direct.names(), "otters" in texts(stack)) == ("live", [], True)

    stack.apply(collection())
    stack.drain()
    assert (stack.document(KEY).state, stack.direct.names()) == ("live", ours)
    assert len(stack.index.search("otters", None, 100)) == len(ours)
