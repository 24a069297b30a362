"""From upload to live, held or deleted, over both sets of adapters."""

import json
from dataclasses import replace

import pytest

from docweir import readers
from docweir.indexing import publishing, sync
from docweir.model.record import STALL_SECONDS
from docweir.pipeline.intake import intake
from docweir.recovery.stalled import recover_stalled
from docweir.storage import revisions
from docweir.storage.readings import stored_keys
from tests.world import collection

KEY, SIDECAR = "in/leave.md", "in/leave.md.metadata.json"
BROKEN = b"%PDF-1.7 and nothing more"


def sidecar(**attributes):
    return json.dumps({"metadataAttributes": attributes})


def only_text(world, **caller):
    [text] = world.texts(**caller)
    return text


@pytest.fixture
def live(world):
    world.upload(KEY, "Leave is twenty days.")
    world.drain()
    return world


def test_an_upload_goes_live(live):
    assert live.document(KEY).state == "live"
    assert "twenty" in only_text(live)


def test_an_overwrite_replaces_the_text(live):
    live.upload(KEY, "Leave is thirty days.")
    assert (live.document(KEY).state, live.document(KEY).reason) == ("processing", "Waiting for reading.")
    live.drain()
    assert "thirty" in only_text(live)


def test_a_deletion_hides_the_text_before_any_sync(live):
    live.delete(KEY)
    assert live.texts() == []
    assert live.document(KEY).state == "processing"


def test_a_deletion_leaves_nothing_stored(live):
    live.delete(KEY)
    live.drain()
    assert live.document(KEY).state == "deleted"
    assert [*stored_keys(live.ports), *live.ports.objects.keys("published/")] == []


def test_a_repeated_event_changes_nothing(live):
    before = live.document(KEY)
    intake(live.ports, KEY)
    assert live.document(KEY) == before


def test_an_identical_upload_needs_no_sync(live):
    before = live.document(KEY)
    live.upload(KEY, "Leave is twenty days.")
    live.read()
    assert not live.agenda.woken
    assert (live.document(KEY).state, live.document(KEY).live) == ("live", before.live)


@pytest.mark.parametrize("states_run", range(4))
def test_a_slow_step_cannot_revive_a_deleted_file(world, states_run):
    slow = world.document_machine(world.upload(KEY, "Secret.").work)
    world.agenda.documents.clear()
    for _ in range(states_run):
        next(slow)
    world.delete(KEY)
    world.drain()
    list(slow)
    world.drain()
    assert world.document(KEY).state == "deleted"
    assert [*stored_keys(world.ports), *world.ports.objects.keys("published/")] == []


def test_a_deletion_during_reading_leaves_no_blocks(world, monkeypatch):
    read = readers.read

    def read_while_deleted(*arguments):
        world.delete(KEY)
        world.sync()
        return read(*arguments)

    monkeypatch.setattr(readers, "read", read_while_deleted)
    world.upload(KEY, "Secret.")
    world.drain()
    assert list(stored_keys(world.ports)) == []


def test_a_held_update_leaves_the_previous_content_live(live):
    live.upload(KEY, BROKEN)
    live.drain()
    assert live.document(KEY).state == "held"
    assert "twenty" in only_text(live)


def test_nothing_is_restored_across_a_deletion(live):
    live.delete(KEY)
    live.upload(KEY, BROKEN)
    live.drain()
    assert (live.document(KEY).state, live.texts()) == ("held", [])


def test_a_deletion_whose_event_came_late_still_counts(aws):
    aws.upload(KEY, "Secret.")
    aws.drain()
    aws.remove(KEY)
    aws.upload(KEY, BROKEN)
    aws.drain()
    assert aws.texts() == []


def test_a_sidecar_wakes_its_file_without_reading_it_again(live, monkeypatch):
    monkeypatch.setattr(readers, "read", None)
    live.upload(SIDECAR, sidecar(year=2026, trust="authoritative"))
    live.drain()
    metadata = live.document(KEY).live.metadata
    assert (metadata["year"], metadata["trust"]) == (2026, "unreviewed")
    assert '"trust"' in live.document(KEY).content.notes[0]
    assert live.texts(where={"equals": {"key": "year", "value": 2026}})
    live.delete(SIDECAR)
    live.drain()
    assert "year" not in live.document(KEY).live.metadata


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (sidecar(audience="everyone"), "sidecar-disagrees"),
        (sidecar(Tenant="other"), "sidecar-disagrees"),
        ("{", "bad-sidecar"),
        (sidecar(note="x" * 990), "metadata-too-large"),
    ],
)
def test_a_bad_sidecar_holds_its_file(world, body, code):
    world.upload(SIDECAR, body)
    assert world.document(KEY) is None
    world.upload(KEY, "Text.")
    world.drain()
    assert (world.document(KEY).held.code, world.texts()) == (code, [])


def test_a_policy_cannot_widen_access_past_what_the_sidecar_expects(world):
    world.apply(collection(audience="hr"))
    world.upload(SIDECAR, sidecar(audience="hr"))
    world.upload(KEY, "Salaries.")
    world.drain()
    world.apply(collection(audience="everyone"))
    world.drain()
    assert world.texts(tenant="acme", audiences=["hr", "everyone"]) == []


def test_held_files_go_on_once_the_policy_or_a_sidecar_allows(live, monkeypatch):
    monkeypatch.setattr(readers, "read", None)  # the blocks outlast every hold
    live.apply(collection("elsewhere/"))
    live.drain()
    assert live.document(KEY).held.code == "no-collection"
    live.apply(collection(sidecar="required"))
    live.drain()
    assert live.document(KEY).held.code == "sidecar-missing"
    live.upload(SIDECAR, sidecar(year=2026))
    live.drain()
    assert live.document(KEY).state == "live"


def test_a_job_takes_every_removal_and_a_bounded_amount_of_content(live, monkeypatch):
    monkeypatch.setattr(publishing, "JOB_DOCUMENTS", 2)
    keys = [f"in/{number}.md" for number in range(5)]
    for key in keys:
        live.upload(key, f"New in {key}.")
    live.delete(KEY)
    live.read()
    live.sync()
    assert live.document(KEY).state == "deleted"
    assert [live.document(key).state for key in keys] == ["live"] * 2 + ["processing"] * 3
    live.drain()
    assert len(live.texts()) == 5


def test_undoing_an_unconfirmed_widening_is_urgent(world):
    world.apply(collection(audience="hr"))
    world.upload(KEY, "Salaries.")
    world.drain()
    for audience in ("everyone", "hr"):
        world.apply(collection(audience=audience))
        world.read()
    assert world.document(KEY).queue[0] == "access"


def test_an_unconfirmed_revision_is_served_while_the_next_one_waits(live):
    live.upload(KEY, "Leave is thirty days.")
    live.read()
    next(live.sync_machine())
    live.upload(KEY, "Leave is forty days.")
    live.read()
    assert "thirty" in only_text(live)


def test_a_reading_that_never_ends_does_not_keep_the_old_audience(live):
    live.apply(collection(audience="hr"))
    live.agenda.documents.clear()
    live.wait(STALL_SECONDS + 1)
    recover_stalled(live.ports)
    live.sync()
    assert live.document(KEY).live.access.names == ["hr"]


def test_a_sidecar_is_never_a_document(world):
    world.write(SIDECAR, b"{}")
    assert world.upload(SIDECAR + ".metadata.json", "{}") is None


def test_the_lock_is_taken_only_from_an_ended_execution(world):
    world.upload(KEY, "Text.")
    world.read()
    world.ports.ledger.move_lock(None, "other")
    world.agenda.execution = "other"
    assert sync.publish(world.ports, "mine").locked_out
    assert list(world.ports.objects.keys("published/")) == []
    world.sync()
    assert world.document(KEY).state == "live"


def test_the_tick_restarts_a_dead_execution_once_it_has_stalled(world):
    world.upload(KEY, "Text.")
    world.agenda.documents.clear()
    recover_stalled(world.ports)
    assert not world.agenda.documents
    world.wait(STALL_SECONDS + 1)
    recover_stalled(world.ports)
    world.drain()
    assert world.document(KEY).state == "live"


def test_the_tick_repeats_a_lost_wake_of_sync(world):
    world.upload(KEY, "Text.")
    world.read()
    world.agenda.woken = False
    recover_stalled(world.ports)
    world.drain()
    assert world.document(KEY).state == "live"


def test_a_new_data_source_makes_every_document_pending(aws):
    aws.upload(KEY, "Text.")
    aws.drain()
    recover_stalled(aws.ports)
    assert aws.document(KEY).state == "live"
    recover_stalled(replace(aws.ports, knowledge_base=replace(aws.ports.knowledge_base, data_source="DSANOTHER1")))
    assert (aws.document(KEY).queue[0], aws.agenda.woken) == ("bulk", True)


def test_lost_blocks_are_read_again(world):
    world.upload(KEY, "Text.")
    world.read()
    world.ports.objects.delete(world.document(KEY).content.blocks)
    world.drain()
    recover_stalled(world.ports)
    world.drain()
    assert "Text." in only_text(world)


def test_markdown_past_bedrocks_limit_is_held(world, monkeypatch):
    monkeypatch.setattr(revisions, "MAX_PUBLISHED_BYTES", 2000)
    world.upload(KEY, "Words. " * 300)
    world.drain()
    assert world.document(KEY).held.code == "too-large"
    assert "Bedrock takes 50 MB" in world.document(KEY).reason
