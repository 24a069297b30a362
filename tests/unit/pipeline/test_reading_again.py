"""What happens to hidden content and to reviews when a file is read in another way."""

import io
from dataclasses import replace

import docx
import pytest

from docweir import readers
from docweir.model.blocks import Block
from docweir.model.policy import Collection
from docweir.parsers import preflight
from docweir.review import decisions as review
from tests.unit.readers.test_containers import zipped
from tests.unit.review.scans import KEY, READING, pdf, plant
from tests.world import collection

STAFF = {"tenant": "acme", "audiences": ["staff"]}
LETTER = "in/letter.docx"
NEW_READING = replace(READING, blocks=[*READING.blocks, Block("paragraph", "A footer.", page=2)], scores=[], parts=[])


def letter():
    document = docx.Document()
    document.add_paragraph("The price is 90.").add_run(" Our margin is 40.").font.hidden = True
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def indexed(world, **caller):
    world.drain()
    return " ".join(world.texts(**caller))


def correct(world):
    plant(world)
    blocks = [*READING.blocks[:-1], replace(READING.blocks[-1], text="Pay within thirty days.")]
    review.correct(world.ports, KEY, replace(READING, blocks=blocks), "ada")
    world.drain()


@pytest.fixture
def read_again(world, monkeypatch):
    def read_again(reading):
        monkeypatch.setattr(readers, "READER_VERSION", readers.READER_VERSION + 1)
        return plant(world, reading=reading)

    return read_again


def test_the_collection_chooses_whether_hidden_text_is_indexed(world):
    world.apply(collection(hidden="index"))
    world.upload(LETTER, letter())
    assert "margin" in indexed(world, **STAFF)
    assert not world.document(LETTER).live.content.has_omissions

    world.apply(collection())
    assert indexed(world, **STAFF).endswith("The price is 90.")
    assert world.document(LETTER).live.content.has_omissions


def test_hidden_text_leaves_the_index_even_if_the_new_policy_holds_the_file(world):
    world.apply(collection(hidden="index"))
    world.upload(LETTER, letter())
    world.drain()
    world.apply(collection(sidecar="required"))
    assert indexed(world, **STAFF) == ""


def test_a_word_file_with_hidden_text_goes_to_no_parser(tmp_path):
    (tmp_path / "a.docx").write_bytes(letter())
    ours = readers.read(tmp_path / "a.docx", "a.docx")
    plan = preflight.plan(ours, "docx", None, Collection.model_validate(collection(parser="bda")))
    assert plan.jobs == []
    assert "hidden content" in plan.notes[0]


def test_a_correction_stands_when_a_new_reader_reads_the_same(world, read_again):
    correct(world)
    assert read_again(READING).state == "live"
    assert "thirty" in indexed(world)


def test_a_corrected_file_that_now_reads_differently_waits_for_a_reviewer(world, read_again):
    correct(world)
    assert read_again(NEW_READING).held.code == "correction-outdated"
    assert "thirty" in indexed(world)
    review.approve(world.ports, KEY, "bo")
    assert "A footer." in indexed(world)


def test_an_old_reading_does_not_stay_live_once_hidden_content_is_found_in_the_file(world, read_again):
    correct(world)
    assert read_again(replace(NEW_READING, has_omissions=True)).held.code == "correction-outdated"
    assert indexed(world) == ""


def test_an_old_reading_goes_down_although_its_reader_found_some_of_the_hidden_content(world, read_again):
    partly_hidden = replace(READING, has_omissions=True)
    plant(world, reading=partly_hidden)
    review.correct(world.ports, KEY, replace(partly_hidden, blocks=[Block("paragraph", "Margin 40.", page=1)]), "ada")
    assert "Margin" in indexed(world)
    assert read_again(replace(NEW_READING, has_omissions=True)).held.code == "correction-outdated"
    assert indexed(world) == ""


@pytest.mark.parametrize(("first_reader", "stays_live"), [(1, False), (2, True)])
def test_hidden_content_in_a_held_update_takes_down_only_text_that_was_never_checked(
    world, monkeypatch, first_reader, stays_live
):
    monkeypatch.setattr(readers, "READER_VERSION", first_reader)
    correct(world)
    monkeypatch.setattr(readers, "READER_VERSION", 3)
    assert plant(world, reading=replace(READING, has_omissions=True), body=pdf("second copy")).held
    assert ("thirty" in indexed(world)) == stays_live


def test_a_rejection_outlasts_a_new_reader(world, read_again):
    plant(world)
    review.reject(world.ports, KEY, "ada")
    world.drain()
    assert read_again(NEW_READING).held.code == "rejected"


ARCHIVE = zipped({"final/terms.md": "Pay in ten days.", "drafts/terms.md": "Pay never.", "run.log": "Started."})


@pytest.mark.parametrize("patterns", [{"exclude": ["drafts/", "*.log"]}, {"include": ["*.zip", "final/"]}])
def test_the_collections_patterns_choose_the_members_of_an_archive(world, patterns):
    world.apply(collection(**patterns))
    world.upload("in/a.zip", ARCHIVE)
    text = indexed(world, **STAFF)
    assert ("ten days" in text, "never" in text, "Started" in text) == (True, False, False)


def test_a_new_exclude_pattern_takes_a_member_out_of_the_index(world):
    world.apply(collection())
    world.upload("in/a.zip", ARCHIVE)
    assert "never" in indexed(world, **STAFF)
    world.apply(collection(exclude=["drafts/"]))
    text = indexed(world, **STAFF)
    assert ("ten days" in text, "never" in text) == (True, False)


def test_an_excluded_member_leaves_the_index_even_if_the_new_policy_holds_the_archive(world):
    world.apply(collection())
    world.upload("in/a.zip", ARCHIVE)
    world.drain()
    world.apply(collection(exclude=["drafts/"], sidecar="required"))
    assert indexed(world, **STAFF) == ""
