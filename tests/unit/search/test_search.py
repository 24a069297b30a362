from unittest.mock import Mock

import pytest
from pydantic import ValidationError

from docweir.chunking import parents as cutter
from docweir.model.filters import all_of, any_of, check, equals
from docweir.search.search import Query, search
from tests.world import collection, policy


def test_a_caller_sees_its_tenants_audiences_only_however_many(world):
    audiences = [f"team{number}" for number in range(7)]
    world.apply(
        *(collection(f"in/{name}/", audience=name) for name in audiences), collection("in/x/", "rival", "team0")
    )
    for name in [*audiences, "x"]:
        world.upload(f"in/{name}/a.md", f"Plan of {name}.")
    world.drain()
    hits = search(world.ports, Query(text="Plan of team6.", tenant="acme", audiences=audiences[1:], limit=20))
    assert sorted(hit.key for hit in hits) == [f"in/{name}/a.md" for name in audiences[1:]]
    assert world.texts() == []
    widening = any_of([equals("tenant", "rival"), equals("audience", "team3")])
    assert world.texts(tenant="acme", audiences=["team0"], where=widening) == []


def test_one_answer_never_mixes_two_revisions(world):
    world.upload("in/a.md", "Old words.")
    world.drain()
    world.upload("in/a.md", "New words.")
    world.read()
    document = world.document("in/a.md")
    world.plant("half-done", "New words.", document.wanted.metadata)
    assert world.texts() == ["New words."]


def test_hits_that_fail_the_check_leave_room_for_others(world):
    world.upload("in/gone.md", "Otters.")
    world.upload("in/kept.md", "Beavers.")
    world.drain()
    world.delete("in/gone.md")
    assert ["Beavers." in text for text in world.texts("Otters.", limit=1)] == [True]


def test_expand_returns_each_parent_section_once(world):
    paragraphs = [f"Otters rule {number}. {'Filler words go here. ' * 12}" for number in range(8)]
    world.upload("in/a.md", "# Rivers\n\n" + "\n\n".join(paragraphs) + "\n\n# Hills\n\n" + "Goats climb. " * 30)
    world.drain()
    assert world.document("in/a.md").live.chunks > 3
    rivers, hills = sorted(world.texts("Otters", expand=True), key=lambda text: "Goats" in text)
    assert all(f"Otters rule {number}." in rivers for number in range(8))
    assert "Otters" not in hills


def test_expand_cuts_a_document_once_however_many_hits_it_has(local, monkeypatch):
    local.upload("in/a.md", "".join(f"# River {number}\n\n{'Otters swim here. ' * 15}\n\n" for number in range(6)))
    local.drain()
    texts = Mock(wraps=cutter.texts)
    monkeypatch.setattr(cutter, "texts", texts)
    assert (len(local.texts("Otters", expand=True, limit=5)), texts.call_count) == (5, 1)


def test_expand_leaves_an_earlier_chunkers_hits_as_they_are(local, monkeypatch):
    local.upload("in/a.md", "# Rivers\n\n" + f"{'Otters swim here. ' * 15}\n\n" * 6)
    local.drain()
    assert local.texts(expand=True) != local.texts()
    monkeypatch.setattr("docweir.search.sections.CHUNKER_VERSION", 99)
    assert set(local.texts(expand=True)) == {chunk.text for chunk in local.index.search("all", None, 100)}


LEAF = equals("year", 2026)


def test_the_widest_flat_filter_fits_beside_access():
    query = Query(text="q", tenant="acme", audiences=["a", "b"], where=all_of([LEAF] * 5))
    [where] = query.access_filters(policy(collection(audience=["a", "b"])))
    check(where)
    assert str(where).count("year") == 5


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (any_of([LEAF, all_of([LEAF, LEAF])]), "too deep"),
        ({"andAll": [LEAF]}, "2 to 5"),
        ({"greaterThan": {"key": "year", "value": "2026"}}, "a number"),
        ({"in": {"key": "year", "value": [1]}}, "list of strings"),
        ({"stringContains": {"key": "a", "value": "b"}}, "no operator"),
        ({"equals": {"key": "year"}}, '"value"'),
        ({}, "one operator"),
    ],
)
def test_a_filter_that_bedrock_would_refuse_is_refused_with_its_cause(where, cause):
    with pytest.raises(ValidationError, match=cause):
        Query(text="q", where=where)


def test_a_folder_named_on_macos_does_not_fall_to_the_wider_collection(world):
    world.apply(collection(), collection("in/m\u00e9dical/", audience="doctors"))
    world.upload("in/me\u0301dical/a.md", "Measles.")
    world.drain()
    assert [world.texts(tenant="acme", audiences=[name]) for name in ("staff", "doctors")] == [[], ["Measles."]]


@pytest.mark.parametrize("value", [float("nan"), "\ud800"])
def test_a_filter_that_json_cannot_carry_is_refused(value):
    with pytest.raises(ValueError, match="finite numbers and whole characters"):
        Query(text="a", where={"equals": {"key": "k", "value": value}})
