"""One suite for every kind of index: local, fed by jobs, and fed by direct calls, managed or not."""

import pytest

from docweir import markdown
from docweir.errors import DocweirError
from docweir.governance.rollback import roll_back_document
from docweir.indexing.targets import Targets
from docweir.model.blocks import Block
from docweir.model.filters import all_of, any_of, equals
from docweir.model.record import document_id, published_key
from docweir.recovery.reconcile import reconcile
from docweir.search.search import Query, search
from tests.world import DIRECT_WORLDS, WORLDS, collection

ID = "a" * 32
KEY = "in/animals.md"
YES = equals("a", 1)


@pytest.fixture(params=[*WORLDS, *(pytest.param(name, marks=pytest.mark.moto) for name in DIRECT_WORLDS)])
def world(request):
    with (WORLDS | DIRECT_WORLDS)[request.param]() as made:
        yield made


def run_job(world, target):
    job_id = target.start_job()
    world.await_jobs()
    job = target.job(job_id)
    world.wait(3)
    return job


def sections(*animals):
    return "".join(f"# {animal}\n\n{f'The {animal} lives by the river. ' * 12}\n\n" for animal in animals)


def make_live(world, *animals):
    world.upload(KEY, sections(*animals))
    world.drain()
    assert world.document(KEY).state == "live"


def indexed(world):
    """Return the sections of the document's chunks, straight from the index."""
    found = world.ports.knowledge_base.retrieve("river", equals("source_id", document_id(KEY)), 100)
    return sorted(passage.metadata.get("section") for passage in found)


def test_a_job_brings_the_index_into_line_with_what_is_published(world):
    base, target = world.ports.knowledge_base, Targets(world.ports).main
    metadata = {"source_id": ID, "source_key": "in/a.md", "revision": "r1", "year": 2026, "is_new": True, "tags": ["a"]}
    blocks = [Block("paragraph", "Otters hold hands.", page=3)]
    target.publish_markdown(ID, markdown.write(blocks, markdown.Header(metadata=metadata)))
    job = run_job(world, target)
    assert (job.ended, job.error, job.failures, job.unfinished) == (True, None, {}, set())
    keys = list(map(published_key, [ID, *(f"{number:032x}" for number in range(11))]))
    statuses = target.status(keys)
    assert [statuses[key].status for key in keys] == ["INDEXED", *["NOT_FOUND"] * 11]

    [passage] = base.retrieve("nothing alike", equals("chunk_id", "r1-0"), 5)
    assert "Otters hold hands." in passage.text
    of_the_chunk = {"chunk_id": "r1-0", "page_start": 3, "page_end": 3, "confidence_band": "unscored"}
    assert repr(sorted(passage.metadata.items())) == repr(sorted((metadata | of_the_chunk).items()))
    assert base.retrieve("otters", equals("year", 2025), 5) == []

    target.withdraw(ID, keys[0])
    run_job(world, target)
    assert target.status(keys[:1])[keys[0]].status == "NOT_FOUND"
    assert base.retrieve("otters", equals("source_id", ID), 5) == []


@pytest.mark.parametrize("world", ["local", "aws"], indirect=True)  # the direct route reads nothing by itself
def test_nothing_of_a_file_without_a_header_can_be_retrieved(world):
    world.ports.objects.put(published_key(ID), b"Otters, and no header.")
    assert run_job(world, Targets(world.ports).main).error is None
    assert "Otters" not in str(world.index.search("Otters", None, 5))


def test_retrieval_has_bedrocks_limits(world):
    for query, where, limit in [
        ("q", YES, 101),
        ("q" * 1001, YES, 5),
        ("q", any_of([YES] * 6), 5),
        ("q", all_of([YES, any_of([YES, all_of([YES, YES])])]), 5),
        ("q", {"startsWith": {"key": "a", "value": "b"}}, 5),
    ]:
        with pytest.raises((ValueError, DocweirError)):
            world.ports.knowledge_base.retrieve(query, where, limit)


def test_search_ranks_the_right_section_first_and_only_for_its_audience(world):
    world.apply(collection())
    make_live(world, "otter", "heron", "beaver")
    query = Query(text="Where does the heron live?", tenant="acme", audiences=["staff"])
    best = search(world.ports, query)[0]
    assert (best.key, best.metadata["section"], best.relevant) == (KEY, "heron", True)
    assert world.texts(tenant="acme", audiences=["guests"]) == []


def test_a_shorter_revision_leaves_no_chunk_of_the_longer_one(world):
    make_live(world, "otter", "heron", "beaver")
    make_live(world, "swan")
    assert indexed(world) == ["swan"]


def test_a_change_of_access_reaches_every_chunk(world):
    world.apply(collection())
    make_live(world, "otter", "heron")
    world.apply(collection(audience="board"))
    world.drain()
    assert [each.metadata["audience"] for each in world.index.search("river", None, 100)] == ["board", "board"]


def test_a_deletion_empties_the_index_and_gets_a_receipt(world):
    make_live(world, "otter", "heron")
    world.delete(KEY)
    world.drain()
    assert "reported NOT_FOUND" in world.document(KEY).receipt.check
    assert indexed(world) == []
    assert [key for key in world.ports.objects.keys("") if document_id(KEY) in key] == []


def test_a_rollback_restores_the_previous_chunks(world):
    make_live(world, "otter", "heron")
    make_live(world, "swan", "duck", "goose")
    roll_back_document(world.ports, KEY, "tester")
    world.drain()
    assert indexed(world) == ["heron", "otter"]


def test_reconcile_repairs_a_chunk_that_was_replaced(world):
    make_live(world, "otter", "heron")
    world.plant(document_id(KEY), "A river of nonsense.", {"source_id": document_id(KEY), "revision": "other"})
    world.wait(86400)
    assert reconcile(world.ports).wrongly_indexed == [KEY]
    world.drain()
    assert indexed(world) == ["heron", "otter"]
