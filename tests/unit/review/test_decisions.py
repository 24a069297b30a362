import logging
from copy import deepcopy
from dataclasses import replace

import pytest

from docweir.errors import Hold, UsageError
from docweir.model.blocks import Block, Extraction
from docweir.review import decisions as review
from docweir.storage.readings import stored_keys
from tests.unit.review.scans import KEY, READING, pdf, plant
from tests.world import collection


def corrected(text="Pay within thirty days."):
    reading = deepcopy(READING)
    reading.blocks[-1].text = text
    return reading


def indexed(world, **caller):
    world.drain()
    return " ".join(world.texts(**caller))


def test_a_weak_reading_stays_in_quarantine(world):
    held = plant(world)
    assert (held.held.code, held.held.weakest, indexed(world)) == ("weak-words", "page 2", "")
    assert [key.split("/")[0] for key in stored_keys(world.ports)] == ["quarantine"]


def test_the_gate_logs_its_decision(world, caplog):
    caplog.set_level(logging.INFO, "docweir.pipeline.gate")
    plant(world)
    [line] = [record for record in caplog.records if record.msg == "Gate decision"]
    assert (line.outcome, line.document_type, line.weakest) == ("review", "invoice", "page 2")


def test_an_approval_takes_a_reading_out_of_quarantine(world):
    review.approve(world.ports, KEY, "ada", plant(world).generation, "Legible.")
    assert "th1rty" in indexed(world)
    verdict = world.document(KEY).live.verdict
    assert (verdict.outcome, verdict.review.by, verdict.review.note) == ("review", "ada", "Legible.")
    assert [key.split("/")[0] for key in stored_keys(world.ports)] == ["documents"]


def test_a_correction_outlasts_a_new_policy_but_not_a_new_file(world):
    plant(world)
    review.correct(world.ports, KEY, corrected(), "ada")
    world.apply(collection())
    assert "thirty" in indexed(world, tenant="acme", audiences=["staff"])
    assert plant(world, body=pdf("second scan")).held.code == "weak-words"
    assert "thirty" in indexed(world, tenant="acme", audiences=["staff"])


def test_a_file_that_comes_back_after_its_correction_was_purged_is_reviewed_again(world):
    plant(world)
    review.correct(world.ports, KEY, corrected(), "ada")
    world.drain()
    for name in ("second", "third"):
        plant(world, reading=Extraction([Block("paragraph", name)]), body=pdf(name))
    assert plant(world).held.code == "weak-words"
    review.approve(world.ports, KEY, "ada")
    assert "th1rty" in indexed(world)


def test_a_rejection_names_the_reviewer_and_can_be_reversed(world):
    plant(world)
    review.reject(world.ports, KEY, "ada")
    assert indexed(world) == ""
    assert world.document(KEY).reason == "ada rejected it. Why it was held: On page 2, 1 of 4 words are weak."
    review.approve(world.ports, KEY, "bo")
    assert "th1rty" in indexed(world)


@pytest.mark.parametrize("has_event", [True, False])
def test_a_decision_on_a_replaced_file_is_refused(world, has_event):
    shown = plant(world).generation
    if has_event:
        plant(world, body=pdf("second scan"))
    else:
        world.write(KEY, pdf("second scan"))
    with pytest.raises(UsageError, match="has changed"):
        review.approve(world.ports, KEY, "ada", shown)
    assert world.document(KEY).review is None


def test_of_two_reviewers_at_once_only_the_first_decides(world, monkeypatch):
    plant(world)

    def rival_comes_between(*_):
        with monkeypatch.context() as patch:
            patch.setattr(review, "intake", lambda *_: None)  # it has not yet raised the generation
            review.reject(world.ports, KEY, "bo")

    monkeypatch.setattr(review, "chunks_of", rival_comes_between)
    with pytest.raises(UsageError, match="has changed"):
        review.approve(world.ports, KEY, "ada")
    assert world.document(KEY).review.by == "bo"


def test_a_correction_that_a_deletion_overtakes_leaves_no_text(world, monkeypatch):
    plant(world)
    monkeypatch.setattr(review, "chunks_of", lambda *_: (world.delete(KEY), world.drain()))
    with pytest.raises(UsageError, match="has changed"):
        review.correct(world.ports, KEY, corrected(), "ada")
    assert stored_keys(world.ports) == []


def test_an_empty_reading_cannot_be_approved_but_can_be_typed_in(world):
    empty = Extraction([], pages=2, parser="bda")
    assert plant(world, reading=empty).held.code == "empty"
    with pytest.raises(Hold, match="no text"):
        review.approve(world.ports, KEY, "ada")
    review.correct(world.ports, KEY, replace(empty, blocks=[Block("paragraph", "Handwritten.", page=1)]), "ada")
    assert "Handwritten." in indexed(world)


def test_no_review_overrules_the_policy(world):
    world.apply(collection("in/hr/"))
    plant(world)
    for decide in (review.approve, review.reject):
        with pytest.raises(UsageError, match="add a collection"):
            decide(world.ports, KEY, "ada")


def test_retry_refuses_a_content_failure_until_the_file_changes(world):
    world.upload("in/a.txt", "")
    world.drain()
    with pytest.raises(UsageError, match="Nothing has changed"):
        review.retry(world.ports, "in/a.txt")
    world.write("in/a.txt", b"Now it has words.")
    review.retry(world.ports, "in/a.txt")
    assert "Now it has words." in indexed(world)
    with pytest.raises(UsageError, match="nothing to retry"):
        review.retry(world.ports, "in/a.txt")
