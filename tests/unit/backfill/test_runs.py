import itertools
from dataclasses import replace
from unittest.mock import Mock

import pytest

from docweir import chunking
from docweir.backfill import runs
from docweir.backfill.admission import start_manifest
from docweir.backfill.plan import plan
from docweir.backfill.submit import SliceState, submit_slice
from docweir.errors import Retry
from docweir.indexing import publishing
from docweir.model import manifest
from docweir.model.record import STALL_SECONDS
from docweir.pipeline.intake import intake
from docweir.ports import Pace
from docweir.recovery.reconcile import reconcile
from docweir.recovery.stalled import recover_stalled
from tests.backfill import ON_A_STACK, backfill_machine, drive, paper, totals, upload_manifest, waiting_papers
from tests.media import pdf
from tests.proof.kills import Crashing, Fuse
from tests.world import ROOT, collection


def test_new_files_wait_for_a_manifest(world):
    waiting_papers(world, 1)
    world.wait(STALL_SECONDS + 1)
    reconcile(world.ports)
    world.drain()
    assert world.document("in/paper-0.md").reason == "Waiting for a manifest."
    assert world.texts() == []


def test_the_report_has_one_outcome_for_each_name(world):
    names = waiting_papers(world, 4)
    world.upload("in/corrupt.pdf", b"%PDF-1.7 and no more")
    summary = drive(world, upload_manifest(world, [*names, "corrupt.pdf", "missing.pdf", names[0]]))
    assert totals(summary) == ("finished", 4, 1, 1, 1, 0)
    assert world.notices == [summary]
    assert len(world.texts()) == 4


def test_a_run_takes_only_the_files_that_its_manifest_names(world):
    names = waiting_papers(world, 2)
    drive(world, upload_manifest(world, names[:1]))
    assert world.document("in/paper-1.md").state == "processing"
    assert world.document("in/manifest.json") is None


def test_an_update_of_a_known_file_needs_no_manifest(world):
    drive(world, upload_manifest(world, waiting_papers(world, 1)))
    world.upload("in/paper-0.md", paper(10))
    world.drain()
    assert ["Paper 10" in text for text in world.texts()] == [True]


def test_a_deleted_file_that_comes_back_waits_again(world):
    drive(world, upload_manifest(world, waiting_papers(world, 1)))
    world.delete("in/paper-0.md")
    world.upload("in/paper-0.md", paper(11))
    world.drain()
    assert (world.texts(), world.document("in/paper-0.md").reason) == ([], "Waiting for a manifest.")


def test_with_no_policy_only_batch_takes_manifests(aws):
    for key in ("batch/a.md", "batch/manifest.json", "other/manifest.json"):
        aws.upload(key, paper(1) if key.endswith(".md") else manifest.write(["a.md"]))
    [run] = aws.agenda.runs
    assert totals(drive(aws, run)) == ("finished", 1, 0, 0, 0, 0)
    assert aws.document("other/manifest.json").state == "live"


def test_each_version_of_a_manifest_has_one_run_whatever_happens_to_its_event(aws):
    names = waiting_papers(aws, 2)
    first = aws.write("in/manifest.json", manifest.write(names[:1]))["VersionId"]
    aws.write("in/manifest.json", manifest.write(names[1:]))
    for _ in range(2):
        start_manifest(aws.ports, "in/manifest.json", first)
        start_manifest(aws.ports, "in/manifest.json", "not-a-version")
        intake(aws.ports, "in/manifest.json")
    assert [drive(aws, run).live for run in list(aws.agenda.runs)] == [1, 1]
    reconcile(aws.ports)
    assert len(aws.agenda.runs) == 2


def test_reconcile_starts_the_run_of_a_manifest_whose_event_was_lost(local):
    local.write("in/manifest.json", manifest.write(waiting_papers(local, 1)))
    reconcile(local.ports)
    assert drive(local, local.agenda.runs[0]).live == 1


def test_a_run_whose_execution_died_is_started_again(local):
    run = upload_manifest(local, waiting_papers(local, 1))
    local.agenda.runs.clear()
    recover_stalled(local.ports)
    assert local.agenda.runs == [run]


def test_a_broken_manifest_fails_its_run_with_a_notice(local):
    waiting_papers(local, 1)
    summary = drive(local, upload_manifest(local, b'[{"filename": '))
    assert (summary.state, local.notices) == ("failed", [summary])
    assert "line 1" in summary.reason


def test_waiting_files_flow_once_their_collection_no_longer_takes_manifests(local):
    waiting_papers(local, 1)
    local.apply(collection(tenant="default", audience="private"))
    local.drain()
    assert len(local.texts()) == 1


def test_files_that_were_held_for_no_collection_wait_when_one_that_takes_manifests_comes(local):
    local.apply(collection("elsewhere/"))
    local.upload("in/early.md", paper(1))
    local.drain()
    waiting_papers(local, 0)
    assert local.document("in/early.md").reason == "Waiting for a manifest."


def test_files_older_than_the_stack_wait_for_a_backfill(local):
    local.write("in/old.md", paper(1).encode())
    local.wait(60)
    local.ports = replace(local.ports, admission=replace(ON_A_STACK, attached_at=local.ports.now()))
    reconcile(local.ports)
    local.drain()
    assert "older than the stack" in local.document("in/old.md").reason
    assert drive(local, runs.start(local.ports, ROOT, ["in/old.md"], 1)).live == 1


def test_a_new_chunker_waits_for_a_backfill_which_pays_no_parser_again(aws, monkeypatch):
    aws.upload("in/scan.pdf", pdf(500))
    aws.drain()
    before = aws.document("in/scan.pdf").generation
    monkeypatch.setattr(chunking, "CHUNKER_VERSION", chunking.CHUNKER_VERSION + 1)
    reconcile(aws.ports)
    assert aws.document("in/scan.pdf").generation == before
    for outcome in ("live", "skipped"):
        assert getattr(drive(aws, runs.start(aws.ports, ROOT, ["in/scan.pdf"], 1)), outcome) == 1
        aws.wait(1)
    assert (aws.document("in/scan.pdf").generation, len(aws.bda.jobs)) == (before + 1, 1)


def start_four_scans_with_a_cap_for_two(aws):
    waiting_papers(aws, 0, run_cap=0.025)
    names = [f"scan-{number}.pdf" for number in range(4)]
    for number, name in enumerate(names):
        aws.upload(ROOT + name, pdf(500 + number))
    return upload_manifest(aws, names)


def test_the_cap_pauses_a_run_before_it_is_passed(aws):
    summary = drive(aws, start_four_scans_with_a_cap_for_two(aws))
    assert totals(summary) == ("paused", 2, 0, 0, 0, 2)
    assert "spend cap" in summary.reason
    assert (len(aws.bda.jobs), summary.usd) == (2, pytest.approx(0.021, abs=0.001))


def test_a_resumed_run_pays_for_nothing_twice(aws):
    run = start_four_scans_with_a_cap_for_two(aws)
    drive(aws, run)
    runs.resume(aws.ports, run, 1)
    assert totals(drive(aws, run)) == ("finished", 4, 0, 0, 0, 0)
    assert len(aws.bda.jobs) == 4
    assert [notice.state for notice in aws.notices] == ["paused", "finished"]


def test_a_stopped_run_finishes_what_it_began_and_resumes(local):
    run = upload_manifest(local, waiting_papers(local, 7))
    summary = drive(local, run, lambda: local.texts() and runs.halt(local.ports, run, "Stopped."))
    assert totals(summary) == ("paused", 3, 0, 0, 0, 4)
    runs.resume(local.ports, run)
    assert totals(drive(local, run)) == ("finished", 7, 0, 0, 0, 0)
    assert local.document("in/paper-0.md").generation == 2  # it waited, and was read once


def test_a_retry_takes_only_what_failed(aws):
    waiting_papers(aws, 0)
    aws.upload("in/scan.pdf", pdf(500))
    aws.upload("in/corrupt.pdf", b"%PDF-1.7 and no more")
    aws.bda.on_start = lambda job: aws.bda.finish(job, "ServiceError", "An internal error occurred.")
    keys = ["in/scan.pdf", "in/corrupt.pdf"]
    assert totals(drive(aws, runs.start(aws.ports, ROOT, keys, 1))) == ("finished", 0, 1, 1, 0, 0)
    aws.bda.on_start, corrupt = aws.bda.finish, aws.document("in/corrupt.pdf").generation
    aws.wait(1)
    assert totals(drive(aws, runs.start(aws.ports, ROOT, keys, 1, retry=True))) == ("finished", 1, 1, 0, 0, 0)
    assert aws.document("in/corrupt.pdf").generation == corrupt


def test_a_file_whose_reading_always_dies_neither_blocks_the_others_nor_keeps_the_run_open(local):
    run = upload_manifest(local, waiting_papers(local, 2))
    local.ports = replace(local.ports, pace=Pace(at_once=1))
    machine, poison = local.document_machine, local.document("in/paper-0.md").id
    local.document_machine = lambda work: [] if work.id == poison else machine(work)

    def let_time_pass():
        local.wait(700)
        recover_stalled(local.ports)

    assert totals(drive(local, run, let_time_pass)) == ("finished", 1, 0, 1, 0, 0)


def test_a_throttled_slice_continues_where_it_stopped(local, monkeypatch):
    run = upload_manifest(local, waiting_papers(local, 3))
    plan(local.ports, run)
    monkeypatch.setattr(local.agenda, "start_document", Mock(side_effect=[None, Retry("Throttled."), None, None]))
    state = submit_slice(local.ports, SliceState(run=run, slice=0))
    assert (state.offered, state.done) == (1, False)
    assert submit_slice(local.ports, state).done


def test_a_slice_starts_no_more_files_than_there_is_room_for(local):
    run = upload_manifest(local, waiting_papers(local, 3))
    local.ports = replace(local.ports, pace=Pace(at_once=2))
    plan(local.ports, run)
    state = SliceState(run=run, slice=0)
    for _ in range(5):
        state = submit_slice(local.ports, state)
    assert state.offered == 2


def test_an_ordinary_upload_is_published_before_a_backfills_files(local, monkeypatch):
    run = upload_manifest(local, waiting_papers(local, 3))
    plan(local.ports, run)
    submit_slice(local.ports, SliceState(run=run, slice=0))
    local.read()
    local.apply(collection(start="manifest", tenant="default", audience="private"), collection("in/now/"))
    local.upload("in/now/memo.md", paper(9))
    local.read()
    monkeypatch.setattr(publishing, "JOB_DOCUMENTS", 1)
    local.sync()
    assert [local.document(key).state for key in ("in/now/memo.md", "in/paper-0.md")] == ["live", "processing"]


@pytest.mark.parametrize("writes", [1, 2, 3, 5, 8])
def test_a_run_that_is_killed_again_and_again_loses_and_repeats_nothing(local, writes):
    run, plain, fuse = upload_manifest(local, waiting_papers(local, 7)), local.ports, Fuse()
    crashing = replace(plain, **{name: Crashing(getattr(plain, name), fuse) for name in ("ledger", "objects")})
    for attempt in range(12):
        local.ports = crashing
        with fuse.allowing(writes + attempt):
            list(itertools.islice(backfill_machine(local, run), 30))
        local.ports = plain
        local.drain()
    assert totals(drive(local, run)) == ("finished", 7, 0, 0, 0, 0)
    assert {document.generation for document in plain.ledger.documents()} == {2}


def test_a_run_whose_manifest_was_erased_says_so(aws):
    run = upload_manifest(aws, waiting_papers(aws, 2))
    aws.ports.inbox.erase(ROOT + manifest.NAME)
    summary = drive(aws, run)
    assert (summary.live, "That version of the manifest is gone" in summary.reason) == (0, True)


def test_a_run_that_is_resumed_while_it_closes_stays_open(local):
    run = upload_manifest(local, waiting_papers(local, 2, run_cap=0.0001))

    def resume_once(_):
        local.ports = replace(local.ports, announce=local.notices.append)
        runs.resume(local.ports, run, 1)

    local.ports = replace(local.ports, announce=resume_once)
    assert totals(drive(local, run)) == ("finished", 2, 0, 0, 0, 0)
