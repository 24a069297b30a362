"""`Client.fetch` and `Client.documents`."""

from pathlib import Path

import pytest

from docweir.api import Client
from docweir.errors import UsageError
from tests.world import collection

STAFF = {"tenant": "acme", "audiences": ["staff"]}
KEY = "in/guide.md"
SENTENCES = [f"Rule number {number} says that crate {number} stays dry." for number in range(300)]
RULES = "\n\n".join(SENTENCES)
GUIDE = f"# Guide\n\n## Storage\n\n{RULES}\n\n### Cold room\n\nKeep it at four degrees.\n\n## Transport\n\nUse the van."
CASES = Path(__file__).parents[2] / "fixtures/cases"


def client_for(world, **files):
    world.apply(collection(), collection("in/hr/", audience="hr"))
    for key, body in ({KEY: GUIDE, "in/hr/pay.md": "Pay is secret."} | files).items():
        world.upload(key, body)
    world.drain()
    return Client.from_ports(world.ports)


def pieces(client, **arguments):
    found = [client.fetch(KEY, **STAFF, **arguments)]
    while found[-1].next_cursor:
        found.append(client.fetch(KEY, **STAFF, **arguments, cursor=found[-1].next_cursor))
    return found


def refusal(client, key):
    with pytest.raises(UsageError) as raised:
        client.fetch(key, **STAFF)
    return str(raised.value).replace(key, "KEY")


def test_the_pieces_have_every_sentence_once_and_in_order(world):
    text = "\n".join(piece.text for piece in pieces(client_for(world), max_characters=2000))
    assert [line for line in text.splitlines() if line.startswith("Rule")] == SENTENCES


def test_no_piece_is_longer_than_asked(local):
    sizes = [len(piece.text) for piece in pieces(client_for(local), max_characters=2000)]
    assert len(sizes) > 5
    assert max(sizes) <= 2000


@pytest.mark.parametrize("section", ["storage", "Guide > Storage"])
def test_a_section_comes_with_its_subsections_and_no_other(local, section):
    text = "".join(piece.text for piece in pieces(client_for(local), section=section))
    assert "four degrees" in text
    assert "Use the van" not in text


def test_an_unknown_section_is_answered_with_the_sections(local):
    with pytest.raises(UsageError, match="Guide > Transport"):
        client_for(local).fetch(KEY, **STAFF, section="Sales")


def test_pages_select_the_text(local):
    client = client_for(local, **{"in/prices.pdf": (CASES / "price-list-over-two-pages.pdf").read_bytes()})
    whole, second = (client.fetch("in/prices.pdf", **STAFF, pages=pages) for pages in (None, 2))
    assert (whole.page_start, second.page_end) == (1, 2)
    assert "FX-301" in whole.text
    assert "FX-301" not in second.text


def test_a_forbidden_key_gets_the_same_reply_as_an_absent_one(world):
    client = client_for(world)
    assert refusal(client, "in/hr/pay.md") == refusal(client, "in/hr/absent.md") == refusal(client, "in/absent.md")


def test_a_narrowed_audience_applies_before_any_sync(world):
    client = client_for(world)
    client.fetch(KEY, **STAFF)
    world.apply(collection(audience="board"))
    assert "No document" in refusal(client, KEY)
    assert client.documents(**STAFF) == []


def test_a_deletion_applies_before_any_sync(world):
    client = client_for(world)
    client.fetch(KEY, **STAFF)
    world.delete(KEY)
    assert "No document" in refusal(client, KEY)


def test_an_update_that_is_not_published_yet_is_not_fetched(local):
    client = client_for(local)
    local.upload(KEY, "New text.")
    local.read()
    assert "Rule number 0" in client.fetch(KEY, **STAFF).text


def test_a_cursor_never_mixes_two_revisions(local):
    client = client_for(local)
    cursor = client.fetch(KEY, **STAFF, max_characters=1000).next_cursor
    local.upload(KEY, GUIDE.replace("dry", "cool"))
    local.drain()
    with pytest.raises(UsageError, match="has changed"):
        client.fetch(KEY, **STAFF, cursor=cursor)


@pytest.mark.parametrize("wrong", [{"pages": (3, 2)}, {"pages": 0}, {"cursor": "x"}, {"max_characters": 10**9}])
def test_a_bad_argument_is_a_value_error(local, wrong):
    with pytest.raises(ValueError, match="validation error"):
        client_for(local).fetch(KEY, **STAFF, **wrong)


def test_the_list_has_only_what_the_caller_may_see_and_is_live(world):
    client = client_for(world, **{"in/empty.md": " "})
    assert [each.key for each in client.documents(**STAFF)] == [KEY]
    assert [each.key for each in client.documents(tenant="acme", audiences=["hr"])] == ["in/hr/pay.md"]
    assert client.documents(tenant="other", audiences=["staff"]) == []


def test_the_list_comes_in_pages_by_key(world):
    client = client_for(world, **{f"in/notes/{name}.md": name for name in "cab"})
    first = client.documents("in/notes/", **STAFF, limit=2)
    rest = client.documents("in/notes/", **STAFF, after=first[-1].key)
    assert [[each.key[-4] for each in page] for page in (first, rest)] == [["a", "b"], ["c"]]


def test_the_pages_of_nested_collections_have_each_key_once_and_in_order(world):
    keys = ["in/a.md", "in/b/c/1.md", "in/b/d.md", "in/c.md", "in/c/1.md"]
    world.apply(*map(collection, ["in/c/", "in/b/c/", "in/"]))
    for key in keys:
        world.upload(key, f"About {key}")
    world.drain()
    client = Client.from_ports(world.ports)
    pages = [client.documents(**STAFF, after=after, limit=1) for after in ["", *keys]]
    assert [[each.key for each in page] for page in pages] == [*([key] for key in keys), []]


def test_a_cursor_past_the_end_is_refused(local):
    client = client_for(local)
    revision = client.fetch(KEY, **STAFF, max_characters=1000).next_cursor.partition("-")[0]
    with pytest.raises(UsageError, match="past the end"):
        client.fetch(KEY, **STAFF, cursor=f"{revision}-9999")


def test_pages_are_refused_for_a_file_that_has_none(local):
    with pytest.raises(UsageError, match="Fetch it without pages"):
        client_for(local).fetch(KEY, **STAFF, pages=1)


def test_a_section_is_refused_for_a_file_that_has_none(local):
    with pytest.raises(UsageError, match="It has no sections"):
        client_for(local, **{KEY: "Only one sentence."}).fetch(KEY, **STAFF, section="Sales")
