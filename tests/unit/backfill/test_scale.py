"""What keeps a large backfill, and a large stack, inside their limits."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from docweir.backfill import runs
from docweir.backfill.submit import POLL_SECONDS, has_room, take_into_run
from docweir.indexing import publishing, sync
from docweir.indexing.confirm import confirm
from docweir.model.record import Ticket
from docweir.pipeline import intake as taking_in
from docweir.pipeline.intake import intake
from docweir.ports import Pace
from docweir.recovery import reconcile as reconciling
from docweir.recovery.failures import Failures
from docweir.recovery.freshness import measure_freshness
from docweir.recovery.reconcile import reconcile_on_schedule
from docweir.recovery.stalled import expects_progress
from docweir.storage.records import commit
from tests.backfill import waiting_papers
from tests.doubles.jobs import scanned_words
from tests.media import audio, pdf
from tests.world import collection

pytestmark = pytest.mark.slow


def make_bulk(world, key):
    document = world.document(key)
    document.change.urgency = "bulk"
    commit(world.ports, document, [])


def test_a_simulated_backfill_loses_nothing_and_does_a_fixed_amount_for_each_document():
    command = [sys.executable, "-m", "benchmarks.backfill", "--json", "mix:300"]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3], check=False)
    assert ran.stdout, ran.stderr
    result = json.loads(ran.stdout)
    assert (result["lost"], result["paid twice"], result["faults"], result["deletion jobs"] <= 2) == (0, 0, {}, True)
    assert [result["summary"][name] for name in ("state", "total", "live", "held")] == ["finished", 300, 299, 1]
    assert result["each"]["answers by batch"] > 0.9
    assert result["each"]["transitions of document"] < 10
    assert result["each"]["requests"] < 120
    # One batch job outlasts what the quotas ask for so few.
    assert ("time" in result["missed"], ran.returncode) == (True, 1)


def test_the_check_and_the_commands_do_not_read_the_whole_ledger():
    command = [sys.executable, "-m", "benchmarks.backfill", "ledger-reads:6000"]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3], check=False)
    assert ran.stdout, ran.stderr
    result = json.loads(ran.stdout)
    assert result["missed"] == []
    assert result["one scan, for comparison"]["items"] > 6000


@pytest.mark.parametrize("is_backfill", [True, False])
def test_only_a_backfills_job_may_run_for_hours_without_counting_as_stuck(local, is_backfill):
    assert not expects_progress(local.ports)
    local.write("in/a.md", b"Otters swim.")
    ticket = Ticket(run=runs.start(local.ports, "in/", ["in/a.md"], cap=1), batch=False) if is_backfill else None
    take_into_run(local.ports, "in/a.md", ticket) if ticket else intake(local.ports, "in/a.md")
    local.read()
    assert expects_progress(local.ports)
    sync.publish(local.ports, "execution")
    local.wait(2 * 3600)
    assert expects_progress(local.ports) != is_backfill
    local.wait(4 * 3600)
    assert expects_progress(local.ports)


def test_feeding_stops_at_the_parsers_jobs_and_at_its_rate_but_not_for_what_has_been_read(local):
    clock = [local.ports.now()]  # which stands still, however slow the machine is
    local.ports = replace(local.ports, pace=Pace(at_once=3, per_second=2 / POLL_SECONDS), now=lambda: clock[0])
    rooms = []
    for name in "abc":
        local.upload(f"in/{name}.md", name)
        rooms.append(has_room(local.ports))
        if name == "b":
            clock[0] += POLL_SECONDS + 1
            rooms.append(has_room(local.ports))
    local.read()
    assert [*rooms, has_room(local.ports)] == [True, False, True, False, True]


def test_a_job_with_an_ordinary_upload_takes_less_of_a_backfill(local, monkeypatch):
    monkeypatch.setattr(publishing, "JOB_DOCUMENTS", 2)
    monkeypatch.setattr(publishing, "BULK_GROWTH", 0)
    documents = [local.upload(f"in/{number}.md", "text") for number in range(9)]
    local.read()
    for document in documents[1:]:
        make_bulk(local, document.key)
    live = []
    for _ in range(2):
        local.sync()
        live.append(sum(local.document(document.key).state == "live" for document in documents))
    assert live[0] == 2
    assert 6 <= live[1] < 9


def test_a_backfills_job_grows_ever_less_with_the_index_and_stops_growing(local):
    def job(published):
        objects = SimpleNamespace(keys=lambda prefix: range(published // 256))
        return publishing._bulk_job_size(replace(local.ports, objects=objects))

    documents, sizes = zip(*map(job, (0, 200_000, 1_000_000, 10_000_000, 100_000_000)), strict=True)
    assert documents[0] < documents[1] < documents[2] < 2 * documents[1] < documents[3] == documents[4]
    assert len(set(sizes)) == 1


def test_lag_is_reported_without_reading_the_files_in_a_backfills_job(local, monkeypatch):
    local.apply(collection(freshness="15m"))
    ordinary, *bulk = [local.upload(f"in/{number}.md", "text") for number in range(4)]
    local.read()
    for document in bulk:
        make_bulk(local, document.key)
    sync.publish(local.ports, "execution")
    assert {local.document(document.key).queue[0] for document in (ordinary, *bulk)} == {"job"}
    local.wait(1000)
    ledger, read = type(local.ports.ledger), []
    get_many = ledger.get_many
    monkeypatch.setattr(ledger, "get_many", lambda self, ids: read.extend(ids) or get_many(self, ids))
    [lag] = measure_freshness(local.ports, Failures())
    assert (read, lag.waiting, lag.stale) == ([ordinary.id], 1, 1)


def test_a_sidecar_that_comes_and_goes_while_a_run_takes_its_file_is_not_kept(aws, monkeypatch):
    """The event of its deletion finds the record as it should be, so only the run's second look can tell."""
    [name] = waiting_papers(aws, 1)
    key = f"in/{name}"
    run = runs.start(aws.ports, "in/", [key], cap=1)
    aws.write(f"{key}.metadata.json", b'{"metadataAttributes": {"year": 2026}}')
    save, events = taking_in.commit, [f"{key}.metadata.json"]

    def late_save(*arguments):
        if events:
            aws.delete(events.pop())
        return save(*arguments)

    monkeypatch.setattr(taking_in, "commit", late_save)
    take_into_run(aws.ports, key, Ticket(run=run, batch=False))
    assert (aws.document(key).sidecar, aws.document(key).ticket.run) == (None, run)


def test_a_deletion_that_its_own_job_left_unconfirmed_is_taken_by_the_next(local):
    local.upload("in/a.md", "text")
    local.drain()
    local.delete("in/a.md")
    for _ in local.sync_machine():
        if local.document("in/a.md").index.lane == "confirm":
            break
    confirm(local.ports, "a later job")
    assert local.document("in/a.md").state == "deleted"


def test_a_large_stack_rests_between_passes_and_still_reports_lag(local, monkeypatch):
    monkeypatch.setattr(reconciling, "TURN_DOCUMENTS", 2)
    local.apply(collection(freshness="15m"))
    for number in range(4):
        local.upload(f"in/{number}.md", "text")
    reconcile_on_schedule(local.ports)
    local.write("in/unseen.md", b"text")
    local.wait(1000)
    reports = [reconcile_on_schedule(local.ports) for _ in range(3)]
    assert [report.lost_events for report in reports] == [[], [], ["in/unseen.md"]]
    assert [report.freshness[0].stale for report in reports[:2]] == [4, 4]


def test_a_pass_that_runs_out_of_time_takes_deletions_first_and_the_next_turn_goes_on(local, monkeypatch):
    local.upload("in/z.md", "text")
    local.drain()
    local.remove("in/z.md")
    for name in "abc":
        local.write(f"in/{name}.md", b"text")
    intake = reconciling.intake
    monkeypatch.setattr(reconciling, "TURN_DOCUMENTS", 1)
    monkeypatch.setattr(reconciling, "intake", lambda *given: local.wait(400) or intake(*given))
    reports = [reconcile_on_schedule(local.ports) for _ in range(2)]
    assert [report.lost_events for report in reports] == [["in/a.md", "in/z.md"], ["in/b.md", "in/c.md"]]
    assert not any(report.wrongly_published for report in reports)


def test_textracts_own_files_spare_the_fetching_unless_one_is_missing(aws):
    aws.apply(collection(parser="textract"))
    succeed, fetch, fetched = aws.textract._succeed, aws.textract.get_document_analysis, []

    def write_output(job):
        status = succeed(job)
        pages, blocks = aws.textract._results[job.id]
        folder = f"{job.request['OutputConfig']['S3Prefix']}/{job.id}/"
        aws.ports.objects.put(f"{folder}.s3_access_check", b"")
        for number, block in list(enumerate(blocks, 1))[lost:]:  # over ten, which a listing puts out of order
            reply = {"JobStatus": status, "DocumentMetadata": {"Pages": pages}, "NextToken": "more", "Warnings": None}
            body = reply | {"Blocks": [{"Relationships": None, "Text": None, "RowIndex": None} | block]}
            aws.ports.objects.put(f"{folder}{number}", json.dumps(body).encode())
        return status

    aws.textract._succeed = write_output
    aws.textract.get_document_analysis = lambda request: fetched.append("NextToken" in request) or fetch(request)
    for lost in (0, 1):
        aws.upload(f"in/{lost}.pdf", pdf(501, 502 + lost))
        aws.drain()
        assert any(scanned_words(502 + lost) in text for text in aws.texts(tenant="acme", audiences=["staff"]))
        assert any(fetched) == bool(lost)


def test_a_recording_has_slots_apart_from_a_backfills_documents(aws):
    slots = aws.ports.parsers.engine("bda").slots
    for number in range(slots.count):
        slots.take(f"document {number}")
    aws.upload("in/call.wav", audio(3))
    aws.drain()
    assert aws.document("in/call.wav").state == "live"
