"""Retention, receipts, erasure, rollback and reconciliation, over both sets of adapters."""

import pytest

from docweir import readers
from docweir.errors import UsageError
from docweir.governance.erase import check_erasable, erase
from docweir.governance.rollback import release, roll_back_collection, roll_back_document
from docweir.markdown import unpack
from docweir.model.record import INBOX_VERSIONS, document_id, published_key
from docweir.pipeline.intake import intake
from docweir.recovery import reconcile as reconciling
from docweir.recovery.reconcile import reconcile
from docweir.storage.readings import stored_keys
from tests.world import collection

KEY, DAY = "in/leave.md", 86400
STAFF = {"tenant": "acme", "audiences": ["staff"]}


def put(world, key, *texts):
    for text in texts:
        world.upload(key, text)
        world.drain()


def words(world, **caller):
    return sorted(text.split()[-1] for text in world.texts(**STAFF | caller))


@pytest.fixture
def governed(world):
    world.apply(collection())
    return world


def expire(world):
    world.apply(collection(retention="10d"))
    put(world, KEY, "one")
    world.wait(10 * DAY + 1)
    reconcile(world.ports)
    world.drain()


def test_retention_counts_from_first_ingestion(world):
    world.apply(collection(retention="10d"))
    put(world, KEY, "one")
    world.wait(9 * DAY)
    put(world, KEY, "two")
    assert words(world) == ["two"]
    world.wait(DAY + 1)
    assert words(world) == []  # before anything has run


def test_an_expired_file_leaves_the_index_but_not_the_inbox(world):
    expire(world)
    assert (world.document(KEY).held.code, list(world.ports.objects.keys("published/"))) == ("expired", [])
    assert world.ports.inbox.current(KEY)


def test_a_longer_retention_brings_an_expired_file_back(world):
    expire(world)
    world.apply(collection(retention="30d"))
    world.drain()
    assert words(world) == ["one"]


def test_a_deletion_gets_its_receipt_once_nothing_of_the_file_is_stored(world):
    put(world, KEY, "older", "newer")
    world.delete(KEY)
    assert world.document(KEY).receipt is None
    world.drain()
    document = world.document(KEY)
    assert "stored objects: 2" in document.receipt.removed
    assert stored_keys(world.ports, document.id) == []
    assert "leave" not in document.model_dump_json(exclude={"key"})


def test_a_deletion_leaves_another_tenants_identical_file(world):
    world.apply(collection(), collection("in/rival/", "rival"))
    put(world, KEY, "same")
    put(world, "in/rival/leave.md", "same")
    world.delete(KEY)
    world.drain()
    assert words(world, tenant="rival", expand=True) == ["same"]


def test_a_receipt_names_the_copies_that_outlast_a_deletion(aws):
    put(aws, KEY, "one")
    aws.delete(KEY)
    aws.drain()
    receipt = aws.document(KEY).receipt
    assert INBOX_VERSIONS in [remainder.what for remainder in receipt.remains]
    assert {round((each.until - receipt.at) / DAY) for each in receipt.remains if each.until} == {2, 7, 15, 35}


def test_erase_removes_every_version_and_says_so(aws):
    put(aws, KEY, "one", "two")
    aws.upload(KEY + ".metadata.json", '{"metadataAttributes": {"a": 1}}')
    aws.delete(KEY)
    aws.drain()
    erase(aws.ports, KEY, "tester")
    aws.drain()
    receipt = aws.document(KEY).receipt
    assert "versions in the inbox: 3" in receipt.removed
    assert INBOX_VERSIONS not in [remainder.what for remainder in receipt.remains]
    assert not {"Versions", "DeleteMarkers"} & aws.s3.list_object_versions(Bucket="inbox").keys()


def test_an_erasure_stays_urgent_and_gets_its_receipt_when_a_redacted_copy_follows(governed):
    put(governed, KEY, "secret")
    erase(governed.ports, KEY, "tester")
    for text in ("redacted", "again"):
        governed.upload(KEY, text)
        governed.read()
    assert governed.document(KEY).queue[0] == "removal"
    governed.drain()
    assert "versions in the inbox: 1" in governed.document(KEY).receipt.removed
    assert (words(governed), len(stored_keys(governed.ports))) == (["again"], 1)


def test_a_version_that_is_deleted_for_good_cannot_be_rolled_back_to(aws):
    aws.apply(collection())
    put(aws, KEY, "one", "secret")
    aws.s3.delete_object(Bucket="inbox", Key=KEY, VersionId=aws.document(KEY).source.version)
    intake(aws.ports, KEY)
    assert words(aws) == []
    aws.drain()
    assert (words(aws), aws.document(KEY).previous, len(stored_keys(aws.ports))) == (["one"], None, 1)


def test_a_rollback_hides_the_bad_version_at_once_and_skips_the_backlog(governed):
    put(governed, KEY, "good", "bad")
    assert roll_back_document(governed.ports, KEY, "tester").queue[0] == "access"
    assert words(governed) == []


def test_the_key_of_an_orphan_can_be_uploaded(governed):
    governed.ports.objects.put(published_key(document_id(KEY)), b"left behind")
    reconcile(governed.ports)
    put(governed, KEY, "real")
    assert words(governed) == ["real"]


def test_a_rollback_lasts_through_a_policy_change_until_it_is_released(governed, monkeypatch):
    put(governed, KEY, "one", "two", "three")
    assert len(list(governed.ports.objects.keys("documents/"))) == 2
    monkeypatch.setattr(readers, "read", None)
    roll_back_document(governed.ports, KEY, "tester")
    reconcile(governed.ports)
    governed.drain()
    assert (words(governed), governed.document(KEY).held.code) == (["two"], "rolled-back")
    governed.apply(collection(audience=["staff", "hr"]))
    governed.drain()
    assert (words(governed), words(governed, audiences=["hr"])) == (["two"], [])
    release(governed.ports, KEY)
    governed.drain()
    assert (words(governed, audiences=["hr"]), governed.document(KEY).state) == (["three"], "live")


def test_a_new_upload_ends_a_rollback(governed):
    put(governed, KEY, "one", "two")
    roll_back_document(governed.ports, KEY, "tester")
    put(governed, KEY, "three")
    assert words(governed) == ["three"]


def test_a_collection_returns_to_its_last_accepted_check(world):
    world.apply(collection(), collection("in/inner/"))
    for name in ("edited", "deleted", "untouched", "inner/edited"):
        put(world, f"in/{name}.md", name)
    with pytest.raises(UsageError, match="accepted check"):
        roll_back_collection(world.ports, "in/", "tester")
    world.accept("in/")
    put(world, "in/edited.md", "two", "three")
    put(world, "in/inner/edited.md", "inner")
    put(world, "in/added.md", "added")
    world.delete("in/deleted.md")
    moved = roll_back_collection(world.ports, "in/", "tester")
    world.drain()
    assert sorted(document.key for document in moved) == ["in/added.md", "in/edited.md"]
    assert words(world) == ["edited", "inner", "untouched"]


def repair(world):
    """Reconcile, and return the report. A second pass must then find nothing."""
    report = reconcile(world.ports)
    world.drain()
    second = reconcile(world.ports)
    assert not second.purged
    assert not any(second.repaired.values())
    return report


def test_reconcile_makes_up_for_lost_events(governed):
    put(governed, "in/removed.md", "removed")
    governed.write("in/unseen.md", b"unseen")
    governed.remove("in/removed.md")
    assert repair(governed).lost_events == ["in/removed.md", "in/unseen.md"]
    assert words(governed) == ["unseen"]


def test_reconcile_publishes_a_lost_object_again(governed):
    put(governed, KEY, "lost")
    key = published_key(governed.document(KEY).id)
    governed.ports.objects.delete(key)
    assert repair(governed).wrongly_published == [KEY]
    assert (words(governed), list(governed.ports.objects.keys("published/"))) == (["lost"], [key])


def test_reconcile_withdraws_a_published_object_that_has_no_record(governed):
    objects, orphan_id = governed.ports.objects, "f" * 32
    put(governed, KEY, "sound")
    sound_id = governed.document(KEY).id
    text = unpack(objects.get(published_key(sound_id)).decode())
    objects.put(published_key(orphan_id), text.replace(sound_id, orphan_id).encode())
    assert repair(governed).wrongly_published == [published_key(orphan_id)]
    assert list(objects.keys("published/")) == [published_key(sound_id)]


def test_reconcile_purges_stored_blocks_that_have_no_record(governed):
    governed.ports.objects.put(f"documents/{'e' * 32}/0/hash/blocks.json", b"{}")
    assert (repair(governed).purged, stored_keys(governed.ports)) == (1, [])


def test_reconcile_replaces_chunks_of_another_revision(governed):
    put(governed, KEY, "current")
    document = governed.document(KEY)
    governed.plant(document.id, "stale", document.live.metadata | {"revision": "old"})
    assert repair(governed).wrongly_indexed == [KEY]
    assert words(governed) == ["current"]


def test_reconcile_checks_the_whole_index_in_turns(governed, monkeypatch):
    monkeypatch.setattr(reconciling, "MAX_CHECKS", 2)
    for number in range(4):
        put(governed, f"in/{number}.md", "text")
    checked = []
    monkeypatch.setattr(reconciling, "retrieved_as", lambda _, wanted: checked.extend(wanted) or set(wanted))
    assert [reconcile(governed.ports).index_checks for _ in range(2)] == [2, 2]
    assert len(set(checked)) == 4


def test_reconcile_reports_lag_against_the_freshness_target(world):
    world.apply(collection(freshness="15m"))
    world.upload(KEY, "late")
    world.wait(1000)
    world.read()
    world.upload("in/recent.md", "recent")
    [freshness] = reconcile(world.ports).freshness
    assert (freshness.waiting, freshness.stale, freshness.target_seconds) == (2, 1, 900)
    assert freshness.lag_seconds == pytest.approx(1000, abs=60)


@pytest.mark.parametrize("key", ["in/", KEY + ".metadata.json"])
def test_a_folder_or_a_sidecar_cannot_be_erased(local, key):
    with pytest.raises(UsageError, match="is not a document"):
        check_erasable(local.ports, key)
