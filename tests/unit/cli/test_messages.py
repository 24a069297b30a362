"""What the commands say in their less common cases, on a local store."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from docweir.cli import main
from tests.doubles.bedrock import WordEmbedder
from tests.media import pdf, picture

LABELS = {"tenant": "default", "audience": "private", "owner": "a@example.com", "purpose": "Testing"}
COLLECTION = LABELS | {"prefix": "", "trust": "unreviewed", "retention": "forever"}
MAIL = b"""Subject: Lease
Content-Type: multipart/mixed; boundary=part

--part

The lease starts in March.
--part
Content-Type: image/png
Content-Disposition: attachment; filename=icon.png
Content-Transfer-Encoding: binary

%b
--part--
"""


def docweir(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def lines(*arguments):
    return [json.loads(line) for line in docweir(*arguments, "--json").stdout.splitlines()]


def ingest(name="a.md", body=b"First."):
    Path("docs", name).write_bytes(body)
    return docweir("ingest", "docs")


def write_policy(**settings):
    Path("policy.yaml").write_text(json.dumps({"collections": [COLLECTION | settings]}))
    return "policy.yaml"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("docweir.runtime.local_slots._remembered_embedder", lambda _: WordEmbedder())
    Path("docs").mkdir()


@pytest.fixture
def rolled_back():
    ingest()
    ingest(body=b"The second.")
    docweir("rollback", "docs/a.md")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ingets"], "No such command"),
        (["apply"], "Give a POLICY file, or --history."),
        (["published"], "Give either a KEY or --file."),
    ],
)
def test_wrong_usage_is_named(arguments, message):
    assert message in docweir(*arguments, status=2).stderr


def test_ingest_counts_the_files_that_it_skips():
    Path("docs/.hidden.md").write_text("Hidden.")
    assert "1 file skipped" in ingest().stderr


def test_ingest_points_to_the_notes_on_what_was_not_read():
    assert "1 file with notes" in ingest("a.eml", MAIL % picture((16, 16))).stdout


def test_status_of_a_folder_shows_each_files_first_note():
    ingest("a.eml", MAIL % picture((16, 16)))
    listed = docweir("status", "docs/").stdout
    assert "Note: " in listed and "icon.png" in listed


def test_status_says_how_many_files_it_leaves_out(monkeypatch):
    monkeypatch.setattr("docweir.cli.status.LISTED", 1)
    ingest()
    ingest("b.md", b"Other.")
    assert "... and 1 more." in docweir("status", "docs/").stdout


def test_retry_of_a_folder_with_no_holds_says_so():
    ingest()
    assert "Nothing there is held." in docweir("retry", "docs/").stderr


def test_a_file_that_was_never_ingested_is_erased_without_a_receipt():
    ingest()
    Path("docs/new.md").write_text("New.")
    assert "there is no receipt" in docweir("erase", "docs/new.md", "--yes").stderr
    assert not Path("docs/new.md").exists()


def test_a_second_rollback_does_nothing(rolled_back):
    assert "is rolled back already" in docweir("rollback", "docs/a.md").stderr


def test_a_dry_run_of_a_release_keeps_the_rollback(rolled_back):
    assert [line["key"] for line in lines("rollback", "docs/a.md", "--release", "--dry-run")] == ["docs/a.md"]
    assert "Pinned" in docweir("status", "docs/a.md").stdout


def test_a_dry_run_of_a_policy_makes_no_store():
    assert "The policy is valid" in docweir("apply", write_policy(), "--dry-run").stderr
    assert not Path(".docweir").exists()


def test_the_history_says_when_no_policy_was_applied():
    ingest()
    assert "No policy has been applied." in docweir("apply", "--history").stderr


def test_the_history_names_who_approved_each_policy():
    docweir("apply", write_policy(), "--approved-by", "ada")
    assert "1 collection, approved by ada" in docweir("apply", "--history").stdout


def test_extract_names_a_page_that_it_did_not_read(monkeypatch):
    monkeypatch.setattr("docweir.parsers.laptop.media.complete", lambda _, reading: reading)  # as with no OCR
    Path("a.pdf").write_bytes(pdf("The lease starts in March.", 501))
    assert "Page 2 is hard (scan): not read." in docweir("extract", "a.pdf").stderr


def test_a_store_that_is_no_database_is_named():
    ingest()
    for file in Path(".docweir").glob("*.sqlite*"):
        file.unlink()
        file.write_bytes(b"Not a database. " * 100)
    assert "Cannot use " in docweir("status", status=1).stderr
