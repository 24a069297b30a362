"""Each command on a local store and on a stack."""

import getpass
from dataclasses import replace

import pytest

from docweir.errors import Hold
from docweir.model.blocks import Block
from docweir.pipeline.stage import hold
from docweir.search.search import Query, search
from tests.unit.review.scans import KEY, READING, pdf, plant
from tests.world import collection

STAFF = {"tenant": "acme", "audiences": ["staff"]}


def upload(world, key, *texts):
    for text in texts:
        world.upload(key, text)
        world.drain()


def test_the_list_puts_files_to_decide_before_files_to_repair(world, cli):
    plant(world)
    upload(world, "in/a.txt", "")
    assert [(row["key"], bool(row["can"])) for row in cli.json("review", "list")] == [(KEY, True), ("in/a.txt", False)]


def test_show_prints_the_text_with_its_weak_words(world, cli):
    plant(world)
    shown = cli("review", "show", KEY).stdout
    assert "th1rty  (confidence 0.41, page 2, box 0.250" in shown and "Pay within th1rty days." in shown


def test_a_file_that_needs_a_repair_cannot_be_approved(world, cli):
    upload(world, "in/a.txt", "")
    assert "Upload it again" in cli("review", "approve", "in/a.txt", status=1).stderr


def test_an_approval_of_another_generation_is_refused(world, cli):
    plant(world)
    assert "has changed" in cli("review", "approve", KEY, "--generation", 7, status=1).stderr


def test_an_approval_records_who_decided(world, target, cli):
    plant(world)
    assert len(cli("review", "approve", KEY, "--note", "Fine.").stderr.splitlines()) == 1  # the target, named once
    by = world.document(KEY).live.verdict.review.by
    assert by.startswith("arn:aws:") if target.stack else by == getpass.getuser()
    assert f"approved by {by}" in cli("status", KEY).stdout


def test_show_does_not_save_over_a_file(world, cli, tmp_path):
    plant(world)
    file = tmp_path / "fix.md"
    file.write_text("My edits")
    assert "exists" in cli("review", "show", KEY, "--save", file, status=1).stderr
    assert file.read_text() == "My edits"


def test_a_correction_that_changes_nothing_is_refused(world, cli, tmp_path):
    plant(world)
    cli("review", "show", KEY, "--save", tmp_path / "fix.md")
    assert "changes nothing" in cli("review", "correct", KEY, tmp_path / "fix.md", status=1).stderr


def test_a_correction_from_a_file_keeps_its_pages(world, cli, tmp_path):
    world.apply(collection(field_metadata={"total": "total"}))
    plant(world)
    file = tmp_path / "fix.md"
    cli("review", "show", KEY, "--save", file)
    file.write_text(file.read_text().replace("th1rty", "thirty (dreißig)").replace("120.5", "128"), "utf-16")
    preview = cli.json("review", "correct", KEY, file, "--dry-run")
    assert world.document(KEY).held
    cli("review", "correct", KEY, file)
    hits = sorted(search(world.ports, Query(text="pay", **STAFF)), key=lambda hit: hit.metadata["chunk_id"])
    assert [hit.text for hit in hits] == [chunk["text"] for chunk in preview]
    assert "dreißig" in hits[-1].text
    assert (hits[-1].metadata["page_end"], hits[-1].metadata["total"]) == (2, 128)


def test_a_file_edited_for_another_version_or_document_is_refused(world, cli, tmp_path):
    plant(world)
    plant(world, "in/other.pdf")
    file = tmp_path / "fix.md"
    cli("review", "show", KEY, "--save", file)
    plant(world, body=pdf("second scan"))
    assert "has changed" in cli("review", "correct", KEY, file, status=1).stderr
    assert "not made for in/other.pdf" in cli("review", "correct", "in/other.pdf", file, status=1).stderr


def test_a_file_found_replaced_is_read_and_not_approved(world, cli):
    plant(world)
    world.write(KEY, pdf("clean copy"))
    assert "has changed" in cli("review", "approve", KEY, status=1).stderr
    assert (world.document(KEY).state, world.document(KEY).review) == ("live", None)


def test_show_cannot_drive_the_terminal(world, cli):
    plant(world, reading=replace(READING, blocks=[Block("paragraph", "a\x9b2Jb\u202ec", page=1)]))
    assert "a\\x9b2Jb\\u202ec" in cli("review", "show", KEY).stdout


def test_a_target_before_the_subcommand_is_not_ignored(cli):
    assert "Options go after" in cli("review", "--stack", "other", "list", status=2).stderr


def test_retry_does_what_can_help_and_names_the_rest(world, cli):
    upload(world, "in/empty.txt", "")
    hold(world.ports, world.upload("in/slow.txt", "Patience.").work, Hold("reader-timeout", "Slow.", "Retry."))
    result = cli("retry", "in/", status=1)
    assert "Nothing has changed, so in/empty.txt" in result.stderr and "in/slow.txt" in result.stdout
    assert world.document("in/slow.txt").state == "live"


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_erase_does_nothing_unconfirmed(world, cli, answer):
    upload(world, "in/a.txt", "Secret.")
    assert "Nothing was erased" in cli("erase", "in/a.txt", answer=answer, status=1).stderr
    assert world.ports.inbox.current("in/a.txt") and world.texts()


def test_erase_does_nothing_if_one_key_is_unknown(world, cli):
    upload(world, "in/a.txt", "Secret.")
    upload(world, "in/b.txt", "Public.")
    assert "Did you mean in/b.txt" in cli("erase", "in/a.txt", "b.txt", "--yes", status=1).stderr
    assert world.ports.inbox.current("in/a.txt")


def test_erase_removes_the_original_and_gives_a_receipt(world, target, cli):
    upload(world, "in/a.txt", "Secret.", "More secret.")
    printed = cli("erase", "in/a.txt", answer="y\n").stdout
    assert ("NOT_FOUND" in printed) == (not target.stack)  # a stack has none yet
    assert (world.ports.inbox.current("in/a.txt"), "ecret" in str(world.texts())) == (None, False)
    [line] = cli.json("status", "in/a.txt")
    assert f"versions in the inbox: {2 if target.stack else 1}" in line["receipt"]["removed"]


def test_a_second_erase_gives_a_new_receipt(world, cli):
    upload(world, "in/a.txt", "Secret.")
    cli("erase", "in/a.txt", "--yes")
    [first] = cli.json("status", "in/a.txt")
    [again] = cli.json("erase", "in/a.txt", "--yes")
    assert again["receipt"] != first["receipt"]


def test_a_dry_run_of_a_rollback_only_shows_its_plan(world, cli):
    upload(world, "in/a.txt", "First.", "Second.")
    before = world.document("in/a.txt")
    plan = cli("rollback", "in/a.txt", "--dry-run").stdout
    assert f"returns to version {before.previous.content.source_version}" in plan
    assert world.document("in/a.txt") == before


def test_a_rollback_pins_the_previous_revision(world, cli):
    upload(world, "in/a.txt", "First.", "Second.")
    previous = world.document("in/a.txt").previous
    cli("rollback", "in/a.txt")
    assert "First." in world.texts()[0] and "Pinned" in cli("status", "in/a.txt").stdout
    assert cli.json("status", "in/a.txt")[0]["pin"]["revision"] == previous.id


def test_a_release_ends_a_rollback(world, cli):
    upload(world, "in/a.txt", "First.", "Second.")
    cli("rollback", "in/a.txt")
    cli("rollback", "in/a.txt", "--release")
    assert "Second." in world.texts()[0]
    assert "no rollback" in cli("rollback", "in/a.txt", "--release", status=1).stderr


def test_a_collections_rollback_takes_files_down_only_when_allowed(world, cli):
    world.apply(collection())
    upload(world, "in/a.txt", "First.")
    world.accept("in/")
    upload(world, "in/a.txt", "Second.")
    upload(world, "in/new.txt", "New.")
    assert "in/new.txt: is taken out" in cli("rollback", "in/", status=1).stdout
    assert len(world.texts(**STAFF)) == 2
    assert [line["key"] for line in cli.json("rollback", "in/", "--yes")] == ["in/a.txt", "in/new.txt"]
    assert ["First." in text for text in world.texts(**STAFF)] == [True]
    cli("rollback", "in/", "--release")
    assert len(world.texts(**STAFF)) == 2


def test_status_groups_holds_by_cause(world, cli):
    world.apply(collection(gate={"required_fields": ["total"]}))
    plant(world)
    plant(world, "in/b.pdf")
    upload(world, "in/a.txt", "")
    table = [line.split() for line in cli("status").stdout.splitlines()]
    assert ["2", "weak-field", "invoice", "total"] in table and ["1", "empty", "-", "-"] in table


def test_status_shows_a_files_fields(world, cli):
    plant(world)
    assert "total = 120.5  (confidence 0.60, page 1, box 0.600 0.700 0.800 0.750)" in cli("status", KEY).stdout
    assert cli.json("status", KEY)[0]["parts"][0]["fields"][0]["box"] == [0.6, 0.7, 0.8, 0.75]


def test_a_chunk_id_leads_to_its_own_revision(world, cli):
    world.apply(collection())
    upload(world, "in/a.txt", "First.", "Second.")
    document = world.document("in/a.txt")
    [old] = cli.json("status", f"{document.previous.id}-0")
    assert (old["lineage"]["source_version"], old["lineage"]["job"]) == (document.previous.content.source_version, None)
    assert "No chunk has" in cli("status", f"{document.live.id}-1", status=1).stderr


def test_a_live_chunks_lineage_needs_no_scan_of_the_ledger(world, cli, monkeypatch):
    world.apply(collection())
    upload(world, "in/a.txt", "First.")
    document = world.document("in/a.txt")
    monkeypatch.delattr(type(world.ports.ledger), "documents")
    [line] = cli.json("status", f"{document.live.id}-0")
    facts = line["lineage"]
    assert (line["key"], facts["owner"], facts["policy_version"]) == ("in/a.txt", "owner@example.com", 1)
    assert (facts["gate"]["outcome"], facts["job"], facts["is_live"]) == ("auto_index", document.index.job, True)
    told = cli("status", f"{document.live.id}-0").stdout
    assert all(
        fact in told for fact in ("owner@example.com", "policy 1", "by reader", "by chunker", document.index.job)
    )


def test_the_list_counts_the_holds_that_a_review_can_lift(world, cli):
    plant(world)
    upload(world, "in/a.txt", "")
    assert "2 files held; a review can lift 1." in cli("review", "list").stdout


def test_a_file_that_needs_a_repair_has_no_text_to_save(world, cli, tmp_path):
    hold(world.ports, world.upload(KEY, "x").work, Hold("password", "It is locked.", "Remove the password."))
    error = cli("review", "show", KEY, "--save", tmp_path / "fix.md", status=1).stderr
    assert "no text to correct. Remove the password." in error


def test_a_dry_run_of_a_correction_prints_its_chunks(world, cli, tmp_path):
    plant(world)
    file = tmp_path / "fix.md"
    cli("review", "show", KEY, "--save", file)
    file.write_text(file.read_text().replace("th1rty", "thirty"))
    assert "Pay within thirty days." in cli("review", "correct", KEY, file, "--dry-run").stdout


def test_show_says_why_a_file_would_give_no_chunks(world, cli):
    plant(world, reading=replace(READING, blocks=[], parts=[]))
    assert "No chunks: " in cli("review", "show", KEY).stdout


def test_a_dry_run_of_a_correction_with_no_text_fails(world, cli, tmp_path):
    plant(world, reading=replace(READING, blocks=[], parts=[]))
    cli("review", "show", KEY, "--save", tmp_path / "fix.md")
    assert "no text" in cli("review", "correct", KEY, tmp_path / "fix.md", "--dry-run", status=1).stderr


def test_a_long_note_is_refused(cli):
    assert "at most 1,000 characters" in cli("review", "approve", KEY, "--note", "x" * 1001, status=2).stderr


def test_a_port_that_is_in_use_is_named(server, cli):
    assert f"Cannot listen on port {server.server_port}" in cli("review", "--port", server.server_port, status=1).stderr
