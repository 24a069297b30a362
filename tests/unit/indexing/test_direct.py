"""What is special to the direct route: the account's limits, the order of calls, and functions that die."""

import itertools
from dataclasses import replace

import pytest

from docweir.aws.uploader import StackUploader
from docweir.errors import UsageError
from docweir.governance.drill import Drill
from docweir.indexing import direct_job, direct_target, outbox, transfer
from docweir.indexing.sync import poll_ingestion_job, publish
from docweir.model.filters import differs
from docweir.model.record import document_id
from docweir.pipeline.intake import mirror
from docweir.recovery.stalled import recover_stalled
from docweir.search.search import Query, search
from docweir.storage.records import commit
from tests.doubles.direct import DIRECT_RATES
from tests.proof.kills import Crashing, Fuse
from tests.world import aws_world, collection

pytestmark = pytest.mark.moto

KEY = "in/report.md"


@pytest.fixture
def world(request):
    with aws_world(getattr(request, "param", "managed")) as made:
        yield made


def sections(count, word="otter"):
    """Return Markdown that makes one chunk for each section."""
    return "".join(f"# Part {number}\n\n{f'The {word} lives by river {number}. ' * 12}\n\n" for number in range(count))


def make_live(world, key, text):
    world.upload(key, text)
    world.drain()
    assert world.document(key).state == "live"


def as_backfill(world, key, text):
    world.upload(key, text)
    world.read()
    document = world.document(key)
    document.change.urgency = "bulk"
    commit(world.ports, document, [])


def names(key, count):
    return sorted(f"{document_id(key)}-{number}" for number in range(count))


def indexed_names(world):
    world.wait(10)  # for the calls that are still running
    return world.direct.names()


def refusals(world, monkeypatch):
    """Return a list that gets the message of each direct call that Bedrock refuses from now on."""
    messages, start_call = [], world.direct._start_call

    def watched(*arguments):
        try:
            return start_call(*arguments)
        except Exception as error:
            messages.append(str(error))
            raise

    monkeypatch.setattr(world.direct, "_start_call", watched)
    return messages


# The account's limits


def test_a_long_document_goes_live_without_one_refused_call(world, monkeypatch):
    refused = refusals(world, monkeypatch)
    world.direct.rates = DIRECT_RATES
    make_live(world, KEY, sections(150))
    assert refused == []
    assert [len(sent) for _, _, sent in world.direct.log] == [10] * 15
    assert indexed_names(world) == names(KEY, 150)


def test_small_documents_share_a_call(world):
    for number in range(5):
        world.upload(f"in/{number}.md", sections(2))
    world.drain()
    assert [len(sent) for _, _, sent in world.direct.log] == [10]


@pytest.mark.parametrize("limit_counts_documents", [False, True])
def test_it_goes_on_beside_an_application_that_uses_most_of_the_limit(world, monkeypatch, limit_counts_documents):
    refused = refusals(world, monkeypatch)
    world.direct.others_calls, world.direct.limit_counts_documents = 8, limit_counts_documents
    make_live(world, KEY, sections(25))
    assert "can't exceed" in refused[0]
    assert indexed_names(world) == names(KEY, 25)


def test_throttled_calls_are_made_again(world, monkeypatch):
    refused = refusals(world, monkeypatch)
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    world.direct.rates = DIRECT_RATES | {"ingest": 0.5}  # another application has the rest
    make_live(world, KEY, sections(25))
    assert "Rate exceeded" in refused[0]
    assert indexed_names(world) == names(KEY, 25)


def test_someone_elses_ingestion_job_delays_a_file_for_hours_and_does_not_hold_it(world, monkeypatch):
    monkeypatch.setattr(direct_job, "JOB_SECONDS", 3)
    world.upload(KEY, sections(2))
    world.read()
    with world.direct.occupied():
        for _ in range(6):
            world.sync()
            world.wait(3600)
            recover_stalled(world.ports)
        assert (world.document(KEY).state, world.document(KEY).change.attempts) == ("processing", 0)
    world.drain()
    assert world.document(KEY).state == "live"


# The order of calls


def test_deletions_and_access_changes_go_before_uploads_and_those_before_a_backfill(world):
    world.apply(collection(), collection("in/secret/"))
    for key in ("in/deleted.md", "in/secret/a.md"):
        make_live(world, key, sections(10))
    world.direct.log.clear()

    as_backfill(world, "in/old.md", sections(10))
    world.upload("in/new.md", sections(10))
    world.apply(collection(), collection("in/secret/", audience="board"))
    world.delete("in/deleted.md")
    world.drain()
    order = ["in/deleted.md", "in/secret/a.md", "in/new.md", "in/old.md"]
    sent = dict.fromkeys(name.partition("-")[0] for _, _, some in world.direct.log for name in some)
    assert list(sent) == list(map(document_id, order))


def test_a_backfills_job_gives_way_to_an_upload(world):
    as_backfill(world, "in/old.md", sections(190))
    sync = publish(world.ports, "execution")
    world.upload("in/new.md", sections(1))
    world.read()
    poll_ingestion_job(world.ports, sync)
    world.sync()
    assert [world.document(key).state for key in ("in/new.md", "in/old.md")] == ["live", "processing"]
    world.drain()
    assert indexed_names(world) == sorted(names("in/old.md", 190) + names("in/new.md", 1))


# Statuses


def test_a_status_that_the_api_does_not_list_means_working(world):
    world.direct.pace = 4  # each chunk is TEXT_INDEXED for five seconds or more
    world.upload(KEY, sections(3))
    world.drain()
    world.wait(15)
    world.sync()
    assert world.document(KEY).state == "live"
    assert len(world.direct.log) == 1, "sending a working chunk again restarts it"


@pytest.mark.parametrize("has_times", [True, False])
def test_a_refused_chunk_holds_the_file_and_its_previous_content_is_whole_again(world, has_times):
    world.direct.has_times = has_times
    make_live(world, KEY, sections(2))
    world.direct.refuse("poison", "Too many input tokens.")
    world.upload(KEY, sections(3, "heron") + "# Last\n\n" + "It has poison in it. " * 20)
    world.drain()
    document = world.document(KEY)
    assert (document.state, "Too many input tokens." in document.reason) == ("held", True)
    assert indexed_names(world) == names(KEY, 2)
    assert {"otter" in chunk.text for chunk in world.index.search("river", None, 100)} == {True}


def test_a_chunk_that_never_ends_blocks_no_other_file(world):
    world.direct.stuck_texts.append("molasses")
    world.upload("in/stuck.md", sections(1, "molasses"))
    world.upload(KEY, sections(12))
    world.read()
    world.sync()
    assert [world.document(key).state for key in ("in/stuck.md", KEY)] == ["processing", "live"]


# Functions that die


def sync_until_killed(world, writes):
    """Run one sync, which dies before the write after this many. Return whether it did die."""
    fuse, ports = Fuse(), world.ports
    world.ports = replace(
        ports, objects=Crashing(ports.objects, fuse), knowledge_base=Crashing(ports.knowledge_base, fuse)
    )
    with fuse.allowing(writes):
        world.sync()
    world.ports = ports
    return fuse.has_blown


@pytest.fixture
def small_steps(monkeypatch):
    """Makes a few chunks take every path of a long document: several calls, stored parts and a moving window."""
    monkeypatch.setattr(direct_job, "CHUNKS_PER_CALL", 2)
    monkeypatch.setattr(direct_job, "STEP_SECONDS", 1)
    for module in (outbox, transfer):
        monkeypatch.setattr(module, "WINDOW", 4)
    for module in (outbox, transfer, direct_target):
        monkeypatch.setattr(module, "PART_CHUNKS", 3)


@pytest.mark.slow
def test_a_shorter_revision_leaves_no_chunk_of_a_longer_one_whose_function_died(world, small_steps):
    for writes in itertools.count():
        world.upload(KEY, sections(6, f"heron {writes}"))
        world.read()
        has_died = sync_until_killed(world, writes)
        make_live(world, KEY, sections(1, f"swan {writes}"))
        assert indexed_names(world) == names(KEY, 1), writes
        if not has_died:
            break
    assert writes > 8


@pytest.mark.slow
def test_a_shorter_revision_whose_function_died_is_finished_by_the_next(world, small_steps):
    for writes in itertools.count():
        make_live(world, KEY, sections(4, f"heron {writes}"))
        world.upload(KEY, sections(1, f"swan {writes}"))
        world.read()
        has_died = sync_until_killed(world, writes)
        world.agenda.wake_sync()  # as the tick does
        world.drain()
        assert (world.document(KEY).state, indexed_names(world)) == ("live", names(KEY, 1)), writes
        if not has_died:
            break
    assert writes > 5


def test_a_deletion_while_calls_are_running_leaves_no_chunk_and_no_stored_text(world, small_steps):
    world.upload(KEY, sections(6))
    world.read()
    assert sync_until_killed(world, 6)
    assert world.direct.log
    world.delete(KEY)
    world.drain()
    assert (world.document(KEY).state, indexed_names(world)) == ("deleted", [])
    assert [key for key in world.ports.objects.keys("") if document_id(KEY) in key] == []


def test_a_deletion_finds_the_chunks_even_if_the_outbox_was_lost(world):
    make_live(world, KEY, sections(4))
    for key in list(world.ports.objects.keys(outbox.DIRECT_PREFIX)):
        world.ports.objects.delete(key)
    world.delete(KEY)
    world.drain()
    assert (world.document(KEY).state, indexed_names(world)) == ("deleted", [])


# The drill, and what a managed knowledge base does not take


@pytest.mark.parametrize("world", ["direct", "managed"], indirect=True)
def test_the_drill_passes(world, monkeypatch):
    def pause(_):
        mirror(world.ports)
        world.drain()

    monkeypatch.setattr(StackUploader, "pause", pause)
    results = []
    Drill(world.ports, StackUploader.of(world.ports), timeout_seconds=60).run(results.append)
    assert [result.name for result in results if result.passed] == [result.name for result in results] != []
    assert indexed_names(world) == []


def test_a_filter_that_a_managed_knowledge_base_may_ignore_is_refused(world):
    with pytest.raises(UsageError, match="cannot use notEquals"):
        search(world.ports, Query(text="otters", where=differs("year", 2026)))


def test_an_attribute_with_a_name_that_a_managed_knowledge_base_reserves_holds_the_file(world):
    world.write(f"{KEY}.metadata.json", b'{"metadataAttributes": {"_data_source_id": "THEIRS"}}')
    world.upload(KEY, sections(1))
    world.drain()
    assert (world.document(KEY).held.code, world.direct.log) == ("bad-metadata", [])
