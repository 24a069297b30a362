"""One document's error ends neither the scheduled recovery nor a reconcile, and neither keeps an old policy."""

from dataclasses import replace

import boto3
import pytest

from docweir.errors import Misconfigured, Retry
from docweir.model.record import STALL_SECONDS, document_id, published_key
from docweir.recovery.failures import raise_if_any
from docweir.recovery.reconcile import reconcile
from docweir.recovery.stalled import recover_stalled
from tests.backfill import ON_A_STACK
from tests.world import collection

KEYS = ["in/a.md", "in/b.md", "in/c.md"]
ERRORS = [Retry("Throttled."), Misconfigured("The item is too large."), KeyError("secret text")]


class Spy:
    """A port that calls a function before one of its methods."""

    def __init__(self, port, method, before):
        self._port, self._method, self._before = port, method, before

    def __getattr__(self, name):
        method = getattr(self._port, name)
        if name != self._method:
            return method

        def spied(first, *rest):
            self._before(first)
            return method(first, *rest)

        return spied


def failing_to_save(world, key, error):
    def fail(document):
        if document.key == key:
            raise error

    return replace(world.ports, ledger=Spy(world.ports.ledger, "save", fail))


def damage_record(world, key):
    if hasattr(world, "s3"):
        table = boto3.resource("dynamodb").Table("ledger")
        table.put_item(Item=table.get_item(Key={"id": document_id(key)})["Item"] | {"record": "{"})
    else:
        world.ports.ledger._database.run("UPDATE ledger SET body = '{' WHERE key = ?", key)


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: type(error).__name__)
def test_the_other_stalled_files_restart(world, error):
    for key in KEYS:
        world.upload(key, f"Text of {key}")
    world.agenda.documents.clear()
    world.wait(STALL_SECONDS + 1)
    recovery = recover_stalled(failing_to_save(world, KEYS[0], error))
    world.drain()
    assert [world.document(key).state for key in KEYS] == ["processing", "live", "live"]
    assert list(recovery.errors) == [document_id(KEYS[0])]
    assert "secret" not in str(recovery.errors)


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: type(error).__name__)
def test_reconcile_takes_in_the_other_files(world, error):
    for key in KEYS:
        world.write(key, b"Some text.")
    report = reconcile(failing_to_save(world, KEYS[0], error))
    assert (report.lost_events, list(report.errors)) == (KEYS[1:], KEYS[:1])


def test_a_damaged_record_is_reported_and_its_text_is_left_alone(world):
    for key in KEYS:
        world.upload(key, f"Text of {key}")
    world.drain()
    damage_record(world, KEYS[0])
    world.remove(KEYS[1])
    report = reconcile(world.ports)
    assert report.lost_events == [KEYS[1]]
    assert document_id(KEYS[0]) in report.errors
    assert world.ports.objects.get(published_key(document_id(KEYS[0])))
    assert list(world.ports.objects.keys(f"documents/{document_id(KEYS[0])}/"))


def test_a_policy_that_is_applied_during_a_reconcile_holds_for_the_next_file(world):
    world.ports = replace(world.ports, admission=ON_A_STACK)
    world.apply(collection())
    for key in KEYS:
        world.write(key, b"Some text.")

    def apply_after_the_first_file(work):
        if work.id == document_id(KEYS[0]):
            world.apply(collection(start="manifest"))

    reconcile(replace(world.ports, machines=Spy(world.agenda, "start_document", apply_after_the_first_file)))
    world.drain()
    assert [world.document(key).reason for key in KEYS] == [None, *["Waiting for a manifest."] * 2]


def test_a_scheduled_function_fails_with_the_count_and_the_first_error():
    with pytest.raises(Retry, match=r"^2 could not be recovered.*The first: Throttled\.$"):
        raise_if_any({"in/a.md": "Throttled.", "in/b.md": "Too large."})
