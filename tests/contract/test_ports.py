"""One suite for both sets of adapters."""

import pytest

from docweir.model.policy import NO_POLICY, PolicyVersion
from docweir.model.record import Document
from tests.records import in_reading
from tests.world import collection, policy

ID, OTHER = "a" * 32, "b" * 32


@pytest.mark.parametrize("key", ["in/a.md", "in/sub/two words+50% é.md"])
def test_the_inbox_tells_versions_apart(world, key):
    inbox = world.ports.inbox
    assert inbox.current(key) is None
    world.write(key + ".bak", b"a longer key")
    assert inbox.current(key) is None
    world.write(key, b"one")
    first = inbox.current(key)
    world.write(key, b"three")
    second = inbox.current(key)
    assert (first.size, second.size) == (3, 5)
    assert first.version != second.version
    assert inbox.sources("in/")[key].version == second.version
    with inbox.fetch(key, second.version) as path:
        assert path.read_bytes() == b"three"
    world.remove(key)
    assert inbox.current(key) is None
    assert list(inbox.sources("in/")) == [key + ".bak"]


def test_spending_stops_at_the_cap_and_runs_are_apart(world):
    ledger = world.ports.ledger
    assert [ledger.spend("a", str(usd), usd, 0.3) for usd in (0.4, 0.1, 0.2, 0.001)] == [False, True, True, False]
    assert (ledger.spent("a"), ledger.spent("b")) == (0.3, 0)
    assert list(ledger.documents()) == []


def test_a_charge_is_added_once_until_it_is_forgotten(world):
    ledger = world.ports.ledger
    assert [ledger.spend("a", "one", 1, 1.5) for _ in range(2)] == [True, True]
    assert ledger.spent("a") == 1
    ledger.forget_charge("a", "one")
    assert ledger.spend("a", "one", 1, 5)
    assert ledger.spent("a") == 2


def test_an_erased_version_cannot_be_fetched(world):
    inbox = world.ports.inbox
    world.write("in/a.md", b"one")
    world.write("in/a.md.txt", b"a neighbour")
    version = inbox.current("in/a.md").version
    assert inbox.erase("in/a.md") == 1
    assert inbox.erase("in/a.md") == 0
    with pytest.raises(FileNotFoundError), inbox.fetch("in/a.md", version):
        pass
    assert inbox.current("in/a.md.txt")


def test_objects(world):
    objects = world.ports.objects
    assert objects.get("documents/a/1") is None
    for key in ("documents/a/1", "documents/a/2", "documents/ab/1"):
        objects.put(key, b"old")
    objects.put("documents/a/1", b"")
    objects.delete("documents/a/2")
    objects.delete("documents/a/2")
    assert objects.get("documents/a/1") == b""
    assert list(objects.keys("documents/a/")) == ["documents/a/1"]


def test_the_ledger_refuses_a_write_that_missed_another(world):
    ledger = world.ports.ledger
    saved = [ledger.save(Document(id=ID, key="in/a", writes=writes, generation=writes)) for writes in (2, 1, 1, 3, 2)]
    assert saved == [False, True, False, False, True]
    assert ledger.get(ID).generation == 2
    assert ledger.get(OTHER) is None
    assert list(ledger.get_many([ID, OTHER, *(f"{number:032x}" for number in range(150))])) == [ID]


def test_lanes_list_the_oldest_first_and_forget_finished_work(world):
    ledger = world.ports.ledger
    ledger.save(in_reading(Document(id=ID, key="in/a", writes=1), since=20.5))
    ledger.save(in_reading(Document(id=OTHER, key="out/b", writes=1), since=10))
    assert list(ledger.pending("read", float("inf"))) == [OTHER, ID]
    assert list(ledger.pending("read", 20)) == [OTHER]
    assert list(ledger.pending("content", 99)) == []
    ledger.save(Document(id=OTHER, key="out/b", writes=2))
    assert list(ledger.pending("read", 99)) == [ID]
    assert [document.key for document in ledger.documents("in/")] == ["in/a"]


def test_policies_follow_one_another(world):
    ledger = world.ports.ledger
    assert ledger.policy() == NO_POLICY
    versions = [
        PolicyVersion(version=number, policy=policy(collection(tenant=f"t{number}"))) for number in (2, 1, 1, 2)
    ]
    assert [ledger.save_policy(version) for version in versions] == [False, True, False, True]
    assert ledger.policy().policy.collections[0].tenant == "t2"
    assert [ledger.policy(number) for number in (0, 1, 2)] == [NO_POLICY, versions[1], versions[3]]
    assert list(ledger.documents()) == []


def test_the_lock_moves_only_from_its_holder(world):
    ledger = world.ports.ledger
    moves = [(None, "one"), (None, "two"), ("two", None), ("one", "two")]
    assert [ledger.move_lock(*move) for move in moves] == [True, False, False, True]
    assert ledger.lock_holder() == "two"
    assert ledger.move_lock("two", None)
    assert ledger.lock_holder() is None
