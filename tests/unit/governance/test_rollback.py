"""A rollback restores the previous content, and lasts until the file's bytes change."""

import os

import pytest

from docweir.errors import UsageError
from docweir.governance.rollback import release, roll_back_collection, roll_back_document
from docweir.pipeline.intake import intake
from tests.frozen import frozen_aws_world
from tests.world import collection

KEY = "in/prices.md"
SIDECAR = KEY + ".metadata.json"
STAFF = {"tenant": "acme", "audiences": ["staff"]}


@pytest.fixture
def bad(world):
    """A good text that a bad one has replaced."""
    world.apply(collection())
    for text in ("Good.", "Bad."):
        put(world, KEY, text)
    return world


def put(world, key, text):
    world.upload(key, text)
    world.drain()


def roll_back(world):
    roll_back_document(world.ports, KEY, "tester")
    world.drain()


def change_chunking(world):
    world.apply(collection(chunking={"max_tokens": 100}))


def add_sidecar(world):
    world.upload(SIDECAR, '{"metadataAttributes": {"year": 2026}}')


def break_sidecar(world):
    world.upload(SIDECAR, "{")


def write_same_bytes(world):
    world.upload(KEY, "Bad.")


@pytest.mark.parametrize("change", [change_chunking, add_sidecar, write_same_bytes])
@pytest.mark.parametrize("is_confirmed", [True, False])
def test_the_previous_revision_is_the_previous_content(bad, change, is_confirmed):
    change(bad)
    bad.drain() if is_confirmed else bad.read()
    roll_back(bad)
    assert bad.texts(**STAFF) == ["Good."]


def test_new_settings_alone_are_nothing_to_roll_back(world):
    world.apply(collection())
    put(world, KEY, "Good.")
    change_chunking(world)
    world.drain()
    with pytest.raises(UsageError, match="no other live content"):
        roll_back(world)


@pytest.mark.parametrize("change", [change_chunking, add_sidecar, break_sidecar, write_same_bytes])
def test_a_rollback_outlasts_a_change_that_leaves_the_bytes_alone(bad, change):
    roll_back(bad)
    change(bad)
    bad.drain()
    assert (bad.texts(**STAFF), bad.document(KEY).held.code) == (["Good."], "rolled-back")


def test_a_rollback_outlasts_chmod(local):
    local.apply(collection())
    for text in ("Good.", "Bad."):
        put(local, KEY, text)
    roll_back(local)
    version = local.document(KEY).source.version
    os.utime(local.ports.ledger._database.path.parents[1] / KEY)  # like chmod, it moves the change time
    assert intake(local.ports, KEY).source.version != version
    local.drain()
    assert local.texts(**STAFF) == ["Good."]


def test_new_bytes_end_a_rollback_and_can_be_rolled_back_in_turn(bad):
    roll_back(bad)
    put(bad, KEY, "Fixed.")
    assert (bad.texts(**STAFF), bad.document(KEY).pin) == (["Fixed."], None)
    roll_back(bad)
    assert bad.texts(**STAFF) == ["Good."]


def test_a_release_ends_a_rollback(bad):
    roll_back(bad)
    write_same_bytes(bad)
    bad.drain()
    release(bad.ports, KEY)
    bad.drain()
    assert bad.texts(**STAFF) == ["Bad."]


def test_a_second_rollback_changes_nothing(bad):
    roll_back(bad)
    writes = bad.document(KEY).writes
    roll_back(bad)
    assert (bad.texts(**STAFF), bad.document(KEY).writes) == (["Good."], writes)


def rewrite_a_file_that_was_rolled_back_unread(world, **options):
    world.apply(collection())
    put(world, KEY, "Good.")
    world.accept("in/")
    world.upload(KEY, "Bad.")
    roll_back_collection(world.ports, "in/", "tester", **options)
    put(world, KEY, "Bad.")
    return world.texts(**STAFF)


def test_a_file_that_was_rolled_back_before_it_was_read_stays_so(world):
    assert rewrite_a_file_that_was_rolled_back_unread(world) == ["Good."]


def test_the_same_holds_for_the_scheduled_check_which_cannot_read_the_inbox(aws):
    assert rewrite_a_file_that_was_rolled_back_unread(aws, may_read_inbox=False) == ["Good."]


def test_a_rollback_made_by_0_2_0_outlasts_the_same_bytes():
    with frozen_aws_world() as world:
        world.upload("in/rolled-back.md", "# Prices\n\nThe price of a plank is 1200 euros.")
        world.read()
        assert world.document("in/rolled-back.md").held.code == "rolled-back"


def test_an_unknown_key_is_named(local):
    with pytest.raises(UsageError, match="No document has the key"):
        roll_back_document(local.ports, "in/unknown.md", "tester")


def test_a_prefix_that_is_no_collection_is_named(local):
    local.apply(collection())
    with pytest.raises(UsageError, match="No collection has the prefix"):
        roll_back_collection(local.ports, "in/folder/", "tester")


def test_a_deleted_file_stays_deleted_when_its_collection_is_rolled_back(bad):
    put(bad, "in/other.md", "Other.")
    bad.accept("in/")
    bad.delete(KEY)
    roll_back_collection(bad.ports, "in/", "tester")
    bad.drain()
    assert (bad.document(KEY).state, bad.texts(**STAFF)) == ("deleted", ["Other."])


def test_a_second_rollback_before_a_new_upload_is_read_keeps_the_restored_text(bad):
    roll_back(bad)
    bad.upload(KEY, "Worse.")
    roll_back(bad)
    assert bad.texts(**STAFF) == ["Good."]


def test_a_rollback_does_not_skip_a_sidecar_that_has_yet_to_be_checked(bad):
    bad.upload(SIDECAR, '{"metadataAttributes": {"tenant": "rival"}}')
    roll_back(bad)
    assert bad.texts(**STAFF) == []
