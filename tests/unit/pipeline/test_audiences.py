"""Collections with several audiences, and sidecars that narrow them."""

import hashlib
import json

import pytest

from docweir.model.chunk_limits import MAX_METADATA_BYTES, size
from docweir.search.search import Query, search
from tests.examples import blocks
from tests.unit.pipeline.test_leaks import DAMAGED, KEY, SECRET, SIDECAR, apply, found, indexed, put, sidecar
from tests.world import collection

FIFTY = [f"group-{number:02}".ljust(64, "x") for number in range(50)]
THREE = ["board", "finance", "legal"]


def readers(world, names):
    return [name for name in names if found(world, name)]


@pytest.fixture
def narrowed(world):
    apply(world, collection(audience=THREE, sidecar="required"))
    world.upload(SIDECAR, sidecar(audience=["finance", "legal"]))
    put(world, KEY, SECRET)
    return world


@pytest.mark.parametrize("names", [THREE, FIFTY[:5], FIFTY[:6], FIFTY], ids=len)
def test_a_caller_in_any_of_the_audiences_finds_the_document(world, names):
    apply(world, collection(audience=names), collection("in/it/", audience="staff"))
    put(world, KEY, SECRET)
    assert readers(world, [names[0], "staff", names[-1]]) == [names[0], names[-1]]
    assert size(world.document(KEY).live.metadata) < MAX_METADATA_BYTES * 3 / 4


def test_a_document_with_one_audience_has_no_other_audience_key(world):
    apply(world, collection(audience=["hr"]))
    put(world, KEY, SECRET)
    [chunk] = indexed(world)
    assert {key: value for key, value in chunk.metadata.items() if "audience" in key} == {"audience": "hr"}


def test_a_caller_in_all_fifty_audiences_gets_the_document_once(world):
    apply(world, collection(audience=FIFTY))
    put(world, KEY, SECRET)
    assert len(world.texts(tenant="acme", audiences=FIFTY)) == 1


def test_groups_that_own_nothing_change_neither_the_hits_nor_the_requests(world, monkeypatch):
    apply(world, collection(audience=THREE))
    put(world, KEY, SECRET)
    requests = []
    knowledge_base = type(world.ports.knowledge_base)

    def retrieve(self, *arguments, real=knowledge_base.retrieve):
        requests[-1].append(arguments)
        return real(self, *arguments)

    def scores(audiences):
        requests.append([])
        return [hit.score for hit in search(world.ports, Query(text="password", tenant="acme", audiences=audiences))]

    monkeypatch.setattr(knowledge_base, "retrieve", retrieve)
    assert scores(["legal"]) == scores(["legal", *map(str, range(500))]) != []
    assert requests[0] == requests[1]


def test_those_who_stay_in_a_long_list_keep_the_document_while_the_index_catches_up(world):
    apply(world, collection(audience=FIFTY))
    put(world, KEY, SECRET)
    world.apply(collection(audience=[*FIFTY[1:], "new"]))
    assert readers(world, [*FIFTY[:2], "new"]) == [FIFTY[1]]


@pytest.mark.parametrize(
    ("example", "audience", "is_found"),
    [(0, "hr", True), (1, "hr", True), (1, ["a", "b", "c", "d", "staff"], True), (1, THREE, False)],
)
def test_the_documented_filters_work_without_docweir(world, example, audience, is_found):
    apply(world, collection(tenant="example", audience=audience))
    put(world, KEY, SECRET)
    where = json.loads(blocks("control-access.md", "json")[example])
    assert bool(world.ports.knowledge_base.retrieve("password", where, 5)) is is_found


def test_a_long_list_has_the_documented_label(world):
    apply(world, collection(audience=FIFTY[::-1]))
    put(world, KEY, SECRET)
    [chunk] = indexed(world)
    assert chunk.metadata["audience"] == "list-" + hashlib.sha256("\n".join(sorted(FIFTY)).encode()).hexdigest()


def test_a_sidecar_narrows_its_file(narrowed):
    assert readers(narrowed, THREE) == ["finance", "legal"]


def test_a_sidecar_narrows_a_long_list(world):
    apply(world, collection(audience=FIFTY, sidecar="required"))
    world.upload(SIDECAR, sidecar(audience=FIFTY[:25]))
    put(world, KEY, SECRET)
    assert readers(world, FIFTY[24:26]) == [FIFTY[24]]


def test_the_longest_list_fits_a_sidecar_and_a_record(world):
    names = [str(number).ljust(64, "x") for number in range(100)]
    apply(world, collection(audience=names, sidecar="required"))
    world.upload(SIDECAR, sidecar(audience=names[1:]))
    put(world, KEY, SECRET)
    assert readers(world, names[:2]) == [names[1]]


def test_a_narrower_sidecar_takes_effect_before_the_index_follows(narrowed):
    narrowed.upload(SIDECAR, sidecar(audience="legal"))
    next(narrowed.document_machine(narrowed.agenda.documents.pop()))
    assert readers(narrowed, THREE) == ["legal"]


def test_a_narrower_sidecar_applies_to_the_text_behind_a_held_update(narrowed):
    narrowed.upload(SIDECAR, sidecar(audience="legal"))
    put(narrowed, KEY, DAMAGED)
    assert [chunk.metadata.get("audience_2") for chunk in indexed(narrowed)] == [None]
    assert readers(narrowed, THREE) == ["legal"]


def test_a_wider_sidecar_does_not_apply_to_the_text_behind_a_held_update(narrowed):
    narrowed.upload(SIDECAR, sidecar(audience=THREE))
    put(narrowed, KEY, DAMAGED)
    assert readers(narrowed, THREE) == ["finance", "legal"]


def test_a_sidecar_cannot_widen_its_file(narrowed):
    put(narrowed, SIDECAR, sidecar(audience=["legal", "staff"]))
    assert (narrowed.document(KEY).held.code, indexed(narrowed)) == ("sidecar-disagrees", [])


def test_a_broken_sidecar_keeps_the_narrower_audiences(narrowed):
    put(narrowed, SIDECAR, "{")
    assert readers(narrowed, THREE) == ["finance", "legal"]


def test_a_removed_sidecar_keeps_the_narrower_audiences(narrowed):
    narrowed.delete(SIDECAR)
    narrowed.drain()
    assert readers(narrowed, THREE) == ["finance", "legal"]


def test_a_removed_sidecar_keeps_the_narrower_audiences_when_sidecars_become_optional(narrowed):
    narrowed.delete(SIDECAR)
    apply(narrowed, collection(audience=THREE))
    assert (narrowed.document(KEY).state, readers(narrowed, THREE)) == ("live", ["finance", "legal"])


def test_a_valid_sidecar_with_no_audience_ends_the_narrowing(narrowed):
    put(narrowed, SIDECAR, sidecar(year=2026))
    assert readers(narrowed, THREE) == THREE


def test_a_new_file_is_not_narrowed_by_the_sidecar_of_a_deleted_one(narrowed):
    narrowed.delete(KEY)
    narrowed.delete(SIDECAR)
    apply(narrowed, collection(audience=THREE))
    put(narrowed, KEY, SECRET)
    assert readers(narrowed, THREE) == THREE


def test_narrowing_is_held_where_sidecars_are_optional(world):
    apply(world, collection(audience=THREE))
    world.upload(SIDECAR, sidecar(audience="legal"))
    put(world, KEY, SECRET)
    assert "sidecar: required" in world.document(KEY).held.repair
    assert indexed(world) == []


def test_a_collection_of_one_file_gives_it_its_own_audiences(world):
    one_file = collection(file=KEY, audience=["finance", "legal"])
    del one_file["prefix"]
    apply(world, collection(), one_file)
    put(world, KEY, SECRET)
    assert readers(world, ["legal", "staff"]) == ["legal"]
