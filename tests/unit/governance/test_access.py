"""Retention, receipts, erasure, rollback and reconciliation, over both sets of adapters."""

import pytest

from docweir import readers
from docweir.errors import UsageError
from docweir.governance.erase import erase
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


def test_retention_counts_from_first_ingestion_and_spares_the_inbox(world):
    world.apply(collection(retention="10d"))
    put(world, KEY, "one")
    world.wait(9 * DAY)
    put(world, KEY, "two")
    assert words(world) == ["two"]
    world.wait(DAY + 1)
    assert words(world) == []  # before anything has run
    reconcile(world.ports)
    world.drain()
    assert (world.document(KEY).held.code, list(world.ports.objects.keys("published/"))) == ("expired", [])
    assert world.ports.inbox.current(KEY)
    world.apply(collection(retention="30d"))
    world.drain()
    assert words(world) == ["two"]


def test_a_deletion_leaves_a_receipt_and_another_tenants_identical_file(world):
    world.apply(collection(), collection("in/rival/", "rival"))
    put(world, KEY, "older", "same")
    put(world, "in/rival/leave.md", "same")
    world.delete(KEY)
    assert world.document(KEY).receipt is None
    world.drain()
    document = world.document(KEY)
    assert "stored objects: 2" in document.receipt.removed
    assert stored_keys(world.ports, document.id) == []
    assert "leave" not in document.model_dump_json(exclude={"key"})
    assert words(world, tenant="rival", expand=True) == ["same"]


def test_erase_removes_every_version_and_says_so(aws):
    put(aws, KEY, "one", "two")
    aws.upload(KEY + ".metadata.json", '{"metadataAttributes": {"a": 1}}')
    aws.delete(KEY)
    aws.drain()
    assert INBOX_VERSIONS in [remainder.what for remainder in aws.document(KEY).receipt.remains]
    erase(aws.ports, KEY, "tester")
    aws.drain()
    receipt = aws.document(KEY).receipt
    assert "versions in the inbox: 3" in receipt.removed
    assert {round((each.until - receipt.at) / DAY) for each in receipt.remains if each.until} == {2, 7, 15, 35}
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


def test_reconcile_repairs_lost_events_orphans_and_a_damaged_index(governed):
    world, objects = governed, governed.ports.objects
    for name in ("unpublished", "doubled", "removed", "sound"):
        put(world, f"in/{name}.md", name)
    world.write("in/unseen.md", b"unseen")
    world.remove("in/removed.md")
    objects.delete(published_key(world.document("in/unpublished.md").id))
    sound = unpack(objects.get(published_key(world.document("in/sound.md").id)).decode()).encode()
    objects.put(published_key("f" * 32), sound.replace(world.document("in/sound.md").id.encode(), b"f" * 32))
    objects.put(f"documents/{'e' * 32}/0/hash/blocks.json", b"{}")
    doubled = world.document("in/doubled.md")
    world.plant(doubled.id, "stale", doubled.live.metadata | {"revision": "old"})
    report = reconcile(world.ports)
    assert report.lost_events == ["in/removed.md", "in/unseen.md"]
    assert report.wrongly_published == ["in/unpublished.md", published_key("f" * 32)]
    assert (report.wrongly_indexed, report.purged) == (["in/doubled.md"], 2)
    world.drain()
    assert words(world) == ["doubled", "sound", "unpublished", "unseen"]
    assert len(list(objects.keys("published/"))) == 4
    report = reconcile(world.ports)
    assert (report.lost_events, report.wrongly_published, report.wrongly_indexed, report.purged) == ([], [], [], 0)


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
