"""A scheduled reconcile checks by retrieval what has changed, and samples the rest within its budget."""

from dataclasses import replace

import pytest

from docweir.model.record import document_id
from docweir.model.sampling import MAX_CHECKS, Checks, spend_budget
from docweir.recovery import reconcile as reconciling
from docweir.recovery.reconcile import reconcile, reconcile_on_schedule

TURN = 900
KEYS = [f"in/{number}.md" for number in range(30)]


@pytest.fixture
def resting(local):
    """Thirty live documents after their first pass, with a budget of five for each hour."""
    local.ports = replace(local.ports, sampled_a_day=5 * 24)
    for key in KEYS:
        local.upload(key, f"Text of {key}")
    local.drain()
    local.wait(1)
    assert reconcile_on_schedule(local.ports).index_checks == len(KEYS)
    return local


def next_turn(world, seconds=TURN):
    world.wait(seconds)
    return reconcile_on_schedule(world.ports)


def test_unchanged_documents_are_checked_only_as_the_budget_allows(resting):
    assert [next_turn(resting).index_checks for _ in range(8)] == [0, 0, 0, 5] * 2


def test_the_samples_come_to_every_document(resting, monkeypatch):
    checked = []
    monkeypatch.setattr(reconciling, "retrieved_as", lambda _, wanted: checked.extend(wanted) or set(wanted))
    for _ in range(6):
        next_turn(resting, 3600)
    assert sorted(checked) == sorted(map(document_id, KEYS))


def test_a_changed_document_is_checked_at_the_next_turn_and_then_no_more(resting):
    resting.upload(KEYS[0], "New text")
    resting.drain()
    assert [next_turn(resting).index_checks for _ in range(2)] == [1, 0]


def test_a_deleted_document_that_comes_back_is_found_at_the_next_turn(resting):
    metadata = resting.document(KEYS[0]).live.metadata
    resting.delete(KEYS[0])
    resting.drain()
    resting.plant(document_id(KEYS[0]), "It came back.", metadata)
    assert next_turn(resting).wrongly_indexed == [KEYS[0]]


def test_a_fault_in_the_sample_widens_the_next_sample(resting):
    for key in KEYS:
        resting.index.remove(document_id(key))
    assert len(next_turn(resting, 3600).wrongly_indexed) == 5
    assert len(next_turn(resting).wrongly_indexed) == 25


def test_a_lost_first_chunk_is_found(local):
    local.upload("in/long.md", "\n\n".join(f"# Part {n}\n\n{'Words and more words. ' * 30}" for n in range(3)))
    local.drain()
    live = local.document("in/long.md").live
    local.plant(document_id("in/long.md"), "The end.", live.metadata | {"chunk_id": f"{live.id}-{live.chunks - 1}"})
    assert reconcile(local.ports).wrongly_indexed == ["in/long.md"]


def test_after_a_backfill_only_the_newest_changes_are_checked():
    changed, _ = Checks(changed_after=0, sample_size=0).choose({str(at): at for at in range(1, 2000)}, "")
    assert (len(changed), changed[0]) == (MAX_CHECKS, "1999")


def test_a_long_pause_saves_no_more_than_one_full_sample():
    assert spend_budget(0, 100 * 86_400, 1000) == (MAX_CHECKS, 0)
