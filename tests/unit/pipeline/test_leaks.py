"""Text reaches only callers who could see it while it was current, and who can see its file now."""

import json

import pytest

from docweir.governance.apply import plan
from docweir.governance.rollback import roll_back_document
from docweir.model.policy import Policy, PolicyVersion
from docweir.pipeline.intake import intake
from docweir.recovery.reconcile import reconcile
from docweir.search.search import Query, search
from tests.world import collection, policy

KEY = "in/pay.md"
SIDECAR = f"{KEY}.metadata.json"
SECRET, REDACTED = "The password is swordfish.", "The password is removed."
DAMAGED = b"%PDF-1.7 and nothing more"


def found(world, *audiences):
    """Return the text that a caller gets from search, by key."""
    query = Query(text="password", tenant="acme", audiences=audiences, limit=100)
    return {key: hit.text.splitlines()[-1] for hit in search(world.ports, query) for key in hit.keys}


def indexed(world):
    """Return every chunk that a direct call of Retrieve could get."""
    return world.ports.knowledge_base.retrieve("password", {"equals": {"key": "tenant", "value": "acme"}}, 100)


def put(world, key, body):
    world.upload(key, body)
    world.drain()


def apply(world, *collections):
    world.apply(*collections)
    world.drain()


def sidecar(**attributes):
    return json.dumps({"metadataAttributes": attributes})


def save_without_apply(world, *collections):
    """Change the policy as an upgrade changes the rules: with no visit to any document."""
    version = world.ports.ledger.policy().version + 1
    world.ports.ledger.save_policy(PolicyVersion(version=version, policy=Policy(collections=collections)))


@pytest.fixture
def secret(world):
    apply(world, collection(audience="hr"))
    put(world, KEY, SECRET)
    return world


# Keys


@pytest.mark.parametrize("key", ["in/HR/pay.md", "in/h\u200br/pay.md", "in/hr\\pay.md"])
def test_a_near_miss_is_held_and_names_the_prefix(world, key):
    apply(world, collection(), collection("in/hr/", audience="hr"))
    put(world, key, SECRET)
    held = world.document(key).held
    assert (held.code, '"in/hr/"' in held.reason) == ("near-miss", True)
    assert indexed(world) == []


@pytest.mark.parametrize("folder", ["legal-team", "legal_team", "legal+team", "LegalTeam"])
def test_another_sign_between_two_words_is_a_near_miss(local, folder):
    apply(local, collection(), collection("in/legal team/", audience="legal"))
    put(local, f"in/{folder}/pay.md", SECRET)
    assert local.document(f"in/{folder}/pay.md").held.code == "near-miss"


@pytest.mark.parametrize(("prefix", "folder"), [("c", "c++"), ("1-11", "11-1")])
def test_a_sign_that_changes_the_meaning_is_no_near_miss(local, prefix, folder):
    apply(local, collection(), collection(f"in/{prefix}/", audience="legal"))
    put(local, f"in/{folder}/pay.md", SECRET)
    assert found(local, "staff") == {f"in/{folder}/pay.md": SECRET}


def test_a_near_miss_goes_live_once_its_spelling_has_a_collection(world):
    apply(world, collection(), collection("in/hr/", audience="hr"))
    put(world, "in/HR/pay.md", SECRET)
    apply(world, collection(), collection("in/hr/", audience="hr"), collection("in/HR/", audience="hr"))
    assert found(world, "hr") == {"in/HR/pay.md": SECRET}


def test_a_new_collection_takes_down_its_near_misses(world):
    apply(world, collection())
    put(world, "in/HR/pay.md", SECRET)
    apply(world, collection(), collection("in/hr/", audience="hr"))
    assert indexed(world) == []


@pytest.mark.parametrize("name", [".env", ".git/config", "desktop.ini", "__MACOSX/a.md", "~$plan.docx", "Thumbs.db"])
def test_a_system_file_is_neither_live_nor_held(world, name):
    put(world, f"in/{name}", SECRET)
    assert list(world.ports.ledger.documents()) == []


def test_reconcile_counts_skipped_files(aws):
    aws.write("in/.env", b"x")
    aws.write("in/.env.metadata.json", b"x")
    report = reconcile(aws.ports)
    assert (report.skipped, report.documents) == (1, 0)


def test_an_exclude_pattern_takes_a_live_file_down(secret):
    apply(secret, collection(audience="hr", exclude=["pay.*"]))
    assert indexed(secret) == []


def test_reconcile_takes_down_and_lists_a_live_file_that_is_now_excluded(aws):
    apply(aws, collection())
    put(aws, KEY, SECRET)
    put(aws, "in/other.md", REDACTED)
    save_without_apply(aws, collection(exclude=["pay.*"]))
    assert found(aws, "staff") == {"in/other.md": REDACTED}
    assert reconcile(aws.ports).taken_down == [KEY]


def test_reconcile_does_not_take_down_every_document(aws):
    apply(aws, collection())
    put(aws, KEY, SECRET)
    save_without_apply(aws, collection(exclude=["*"]))
    assert "none was taken down" in reconcile(aws.ports).errors["the inbox"]
    assert aws.document(KEY).state == "live"


@pytest.mark.parametrize(
    "collections",
    [[collection(audience="hr", exclude=["pay.*"])], [collection(""), collection("IN/", audience="hr")]],
    ids=["excluded", "near miss"],
)
def test_apply_lists_a_file_that_it_would_take_down(secret, collections):
    assert plan(secret.ports, policy(*collections)).taken_down == [KEY]


# Old text


def test_apply_lists_old_text_that_would_lose_all_of_its_audience(secret):
    put(secret, KEY, DAMAGED)
    assert plan(secret.ports, policy(collection(audience="staff"))).taken_down == [KEY]
    assert plan(secret.ports, policy(collection(audience=["hr", "staff"]))).taken_down == []


def test_a_wider_audience_does_not_get_the_text_behind_a_held_update(secret):
    put(secret, KEY, DAMAGED)
    apply(secret, collection(audience=["hr", "staff"]))
    assert (found(secret, "staff"), found(secret, "hr")) == ({}, {KEY: SECRET})


def test_the_text_behind_a_held_update_goes_down_when_none_of_its_audience_is_left(secret):
    put(secret, KEY, DAMAGED)
    apply(secret, collection(audience="staff"))
    assert indexed(secret) == []


def test_a_wider_audience_does_not_get_rolled_back_text(secret):
    put(secret, KEY, REDACTED)
    roll_back_document(secret.ports, KEY, "tester")
    apply(secret, collection(audience=["hr", "staff"]))
    assert (found(secret, "staff"), found(secret, "hr")) == ({}, {KEY: SECRET})


def test_a_rollback_after_a_widening_restores_text_for_its_old_audience_only(secret):
    put(secret, KEY, REDACTED)
    apply(secret, collection(audience=["hr", "staff"]))
    roll_back_document(secret.ports, KEY, "tester")
    secret.drain()
    assert (found(secret, "staff"), found(secret, "hr")) == ({}, {KEY: SECRET})


def test_a_file_that_was_replaced_while_it_was_read_does_not_get_the_newer_audience(world):
    apply(world, collection(audience="hr"))
    world.upload(KEY, SECRET)
    steps = world.document_machine(world.agenda.documents.pop())
    next(steps), next(steps)  # it is admitted and read
    world.write(KEY, DAMAGED)  # the event of this upload is late
    save_without_apply(world, collection(audience="staff"))
    list(steps)
    intake(world.ports, KEY)
    world.drain()
    assert found(world, "staff") == {}


def test_current_text_follows_a_new_audience_while_its_sidecar_is_broken(secret):
    put(secret, SIDECAR, "{")
    apply(secret, collection(audience="staff"))
    assert found(secret, "staff") == {KEY: SECRET}


@pytest.mark.parametrize("emptied", ["", " \n\n"])
def test_emptying_a_file_takes_its_text_down(secret, emptied):
    put(secret, KEY, emptied)
    assert (secret.document(KEY).state, indexed(secret)) == ("held", [])


def test_emptying_a_file_takes_its_text_down_although_its_sidecar_is_broken(secret):
    put(secret, SIDECAR, "{")
    put(secret, KEY, "")
    assert indexed(secret) == []


def test_a_rollback_restores_the_text_of_an_emptied_file(secret):
    put(secret, KEY, "")
    roll_back_document(secret.ports, KEY, "tester")
    secret.drain()
    assert found(secret, "hr") == {KEY: SECRET}


# Sidecars


@pytest.mark.parametrize(
    "body",
    [
        sidecar(audience="board"),
        sidecar(Tenant="other"),
        sidecar(sensitivity="restricted"),
        sidecar(audience="board", year=None),
        '{"audience": "board"}',
    ],
)
def test_a_sidecar_that_disagrees_takes_the_text_down(secret, body):
    put(secret, SIDECAR, body)
    assert (secret.document(KEY).held.code, indexed(secret)) == ("sidecar-disagrees", [])


def test_a_sidecar_that_repeats_the_policy_is_accepted(secret):
    put(secret, SIDECAR, sidecar(tenant="acme", audience=["hr"], sensitivity="Internal"))
    assert secret.document(KEY).state == "live"


def test_a_sidecar_whose_name_has_capitals_is_held_and_not_indexed(secret):
    misnamed = f"{KEY}.METADATA.json"
    put(secret, misnamed, sidecar(year=2026))
    assert (secret.document(misnamed).held.code, found(secret, "hr")) == ("near-miss", {KEY: SECRET})


def test_a_broken_sidecar_leaves_the_text_live(secret):
    put(secret, SIDECAR, "{")
    assert (secret.document(KEY).held.code, found(secret, "hr")) == ("bad-sidecar", {KEY: SECRET})


def test_a_rollback_restores_nothing_while_the_sidecar_disagrees(secret):
    put(secret, KEY, REDACTED)
    put(secret, SIDECAR, sidecar(audience="board"))
    roll_back_document(secret.ports, KEY, "tester")
    secret.drain()
    assert indexed(secret) == []


def test_removing_a_sidecar_that_disagrees_brings_the_text_back(secret):
    put(secret, SIDECAR, sidecar(audience="board"))
    secret.delete(SIDECAR)
    secret.drain()
    assert found(secret, "hr") == {KEY: SECRET}


@pytest.mark.parametrize(
    "body",
    [
        '{"metadataAttributes": {"audience": "board",}}',
        "{'metadataAttributes': {'audience': ['board']}}",
        "{“metadataAttributes”: {“sensitivity”: “secret”}}",
        '{"metadataAttributes": {audience: {"value": {"type": "STRING", "stringValue": "board"}}, "ye',
    ],
    ids=["trailing comma", "single quotes", "curly quotes", "cut off"],
)
def test_a_sidecar_that_is_not_json_but_plainly_names_other_access_takes_the_text_down(local, body):
    apply(local, collection(audience="hr"))
    put(local, KEY, SECRET)
    put(local, SIDECAR, body)
    assert (local.document(KEY).held.code, indexed(local)) == ("sidecar-disagrees", [])


def test_a_sidecar_that_is_not_json_and_names_the_same_access_leaves_the_text_live(local):
    apply(local, collection(audience="hr"))
    put(local, KEY, SECRET)
    put(local, SIDECAR, '{"metadataAttributes": {"audience": "hr", "target_audience": "all",}}')
    assert found(local, "hr") == {KEY: SECRET}


@pytest.mark.parametrize(("audience", "expected"), [("hr", {KEY: SECRET}), ("board", {})], ids=["narrows", "disagrees"])
def test_a_rollback_does_not_skip_a_sidecar_that_has_just_arrived(world, audience, expected):
    apply(world, collection(audience=["hr", "staff"], sidecar="required"))
    put(world, SIDECAR, sidecar(year=2026))
    put(world, KEY, SECRET)
    put(world, KEY, REDACTED)
    world.upload(SIDECAR, sidecar(audience=audience))
    roll_back_document(world.ports, KEY, "tester")
    world.drain()
    assert (found(world, "staff"), found(world, "hr")) == ({}, expected)
