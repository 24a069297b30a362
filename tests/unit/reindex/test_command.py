"""`docweir reindex` and `docweir.Reindex` on a local store, whose models here differ in their number of dimensions."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from docweir import Client, Reindex, UsageError
from docweir.cli import main
from docweir.local.embedder import DEFAULT_MODEL
from tests.doubles.bedrock import WordEmbedder

DIMENSIONS = {DEFAULT_MODEL: 256, "small": 128, "tiny": 64}


class NamedEmbedder(WordEmbedder):
    def __init__(self, model, **_):
        self.model = model

    def load(self):
        if self.model not in DIMENSIONS:
            raise UsageError(f"There is no model {self.model}.")

    def embed(self, texts):
        return super().embed(texts).reshape(len(texts), -1, DIMENSIONS[self.model]).sum(axis=1)


def docweir(*arguments, status=0, answer=None):
    result = CliRunner().invoke(main, arguments, input=answer, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(*arguments):
    return json.loads(docweir("reindex", *arguments, "--json").stdout)


def best_key(client):
    return client.search("bicycle store", tenant="default", audiences=["private"])[0].key


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("docweir.local.embedder.OnnxEmbedder", NamedEmbedder)
    Path("docs").mkdir()
    Path("docs/leave.md").write_text("# Leave\n\nYou have 27 days of annual leave.\n")
    Path("docs/office.md").write_text("# Office\n\nThe bicycle store is in the basement.\n")
    docweir("ingest", "docs")


def test_a_dry_run_shows_the_size_and_starts_nothing():
    plan = as_json("start", "--model", "small", "--dry-run")
    assert (plan["documents"], plan["answering"]["model"], plan["new"]["model"]) == (2, DEFAULT_MODEL, "small")
    assert as_json("status")["standby"] is None


def test_it_asks_before_it_builds():
    output = docweir("reindex", "start", "--model", "small", answer="n\n", status=1).output
    assert "2 documents with 2 chunks" in output
    assert as_json("status")["standby"] is None


def test_start_ends_with_the_new_model_answering():
    state = as_json("start", "--model", "small", "--yes")
    assert (state["answering"]["model"], state["standby"]["model"], state["phase"]) == ("small", DEFAULT_MODEL, "kept")
    assert "docs/office.md" in docweir("search", "bicycle store").stdout


def test_a_mistyped_model_changes_nothing():
    assert "no model smal" in docweir("reindex", "start", "--model", "smal", "--yes", status=1).output
    assert as_json("status")["standby"] is None


def test_an_open_client_follows_two_changes_of_model():
    client, reindex = Client(), Reindex()
    for model in ("small", "tiny"):
        assert best_key(client) == "docs/office.md"
        assert reindex.start(model).answering.model == model
        assert reindex.drop().standby is None
    assert best_key(client) == "docs/office.md"


def test_ingest_with_another_model_names_the_command():
    assert "reindex start --model small" in docweir("ingest", "docs", "--model", "small", status=1).output


def test_an_erase_leaves_the_text_in_no_file_of_the_store():
    Reindex().start("small")
    docweir("erase", "docs/office.md", "--yes")
    files = [path for path in Path(".docweir").iterdir() if path.is_file()]
    assert len([path for path in files if b"annual leave" in path.read_bytes()]) == 2
    assert [path for path in files if b"basement" in path.read_bytes()] == []


def test_a_store_that_has_lost_its_second_file_says_so_and_does_not_search_an_empty_index():
    Reindex().start("small")
    Path(".docweir/second-index.sqlite").unlink()
    assert "second-index.sqlite is missing" in docweir("search", "bicycle store", status=1).output
