import json
from unittest import mock

import pytest
from click.testing import CliRunner

from docweir import chunking
from docweir.cli import main, target
from tests.backfill import EXAMPLE, drive, paper, reads_papers, waiting_papers
from tests.doubles.bedrock import WordEmbedder
from tests.doubles.converse import Converse
from tests.doubles.server import Server
from tests.media import pdf
from tests.proof.kills import Crash


@pytest.fixture
def docweir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("docweir.runtime.local_slots._remembered_embedder", lambda _: WordEmbedder())
    (tmp_path / "papers").mkdir()
    for number in range(4):
        (tmp_path / f"papers/{number}.md").write_text(paper(number))

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return run


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def outdated(docweir, monkeypatch):
    """Four live files, which a new chunker has yet to cut."""
    docweir("ingest", "papers")
    monkeypatch.setattr(chunking, "CHUNKER_VERSION", chunking.CHUNKER_VERSION + 1)


def test_a_folder_that_is_up_to_date_needs_no_run(docweir):
    docweir("ingest", "papers")
    assert "Nothing to do" in docweir("backfill", "papers").stderr


@pytest.mark.usefixtures("outdated")
def test_a_dry_run_only_counts(docweir):
    assert lines(docweir("backfill", "papers", "--dry-run", "--json"))[0]["to_do"] == 4
    assert lines(docweir("backfill", "--list", "--json")) == []


@pytest.mark.usefixtures("outdated")
def test_nothing_starts_if_the_user_says_no(docweir):
    assert "To do: 4 of 4 files" in docweir("backfill", "papers/", input="n\n", status=1).stderr
    assert lines(docweir("backfill", "--list", "--json")) == []


@pytest.mark.usefixtures("outdated")
def test_a_run_that_paused_at_its_cap_resumes_with_a_higher_one(docweir):
    assert "spend cap" in docweir("backfill", "papers/", "--cap", 0.0011, input="y\n", status=1).stderr
    [run] = lines(docweir("backfill", "--list", "--json"))
    assert (run["state"], run["live"], run["waiting"]) == ("paused", 2, 2)
    resumed = docweir("backfill", "--resume", run["run"], "--cap", 1, "--json")
    assert [line["outcome"] for line in lines(resumed)] == ["live"] * 4


@pytest.mark.usefixtures("outdated")
def test_a_run_with_no_failures_has_nothing_to_retry(docweir):
    docweir("backfill", "papers/", "--yes")
    [run] = lines(docweir("backfill", "--list", "--json"))
    assert "No failed file" in docweir("backfill", "--retry", run["run"]).stderr


def test_the_same_command_continues_a_killed_run(docweir, monkeypatch):
    docweir("ingest", "papers")
    monkeypatch.setattr(chunking, "CHUNKER_VERSION", chunking.CHUNKER_VERSION + 1)
    with mock.patch("docweir.runtime.loop.run", side_effect=Crash), pytest.raises(Crash):
        docweir("backfill", "papers", "--yes")
    docweir("backfill", "papers", "--yes")
    [run] = lines(docweir("backfill", "--list", "--json"))
    assert (run["state"], run["live"]) == ("finished", 4)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "Give one of"),
        (["papers", "--list"], 2, "Give one of"),
        (["papers", "--cap", "nan"], 2, "--cap"),
        (["--retry", "", "--yes"], 2, "RUN is empty"),
        (["Papers"], 1, "no file under"),
        (["--stop", "nothing"], 1, "no run nothing"),
    ],
)
def test_a_mistake_is_named(docweir, arguments, status, cause):
    docweir("ingest", "papers")
    assert cause in docweir("backfill", *arguments, status=status).stderr


def test_local_mode_asks_bedrock_once_it_is_told_to_and_never_waits_for_a_manifest(docweir, monkeypatch):
    from docweir.aws.client import client

    docweir("apply", EXAMPLE)
    assert {line["state"] for line in lines(docweir("ingest", "papers", "--json"))} == {"held"}
    with Server(Converse(reads_papers)) as server:
        for name, value in (server.environment | {"DOCWEIR_MODEL": "auto"}).items():
            monkeypatch.setenv(name, value)
        client.cache_clear()
        docweir("ingest", "papers", "--strict")
        client.cache_clear()
    hits = lines(docweir("search", "study", "--filter", '{"equals": {"key": "has_code", "value": true}}', "--json"))
    assert sorted(hit["key"] for hit in hits) == ["papers/1.md", "papers/3.md"]


def test_a_stacks_run_is_stopped_resumed_followed_and_retried(docweir, aws, monkeypatch):
    waiting_papers(aws, 2)
    aws.upload("in/scan.pdf", pdf(500))
    monkeypatch.setattr(target, "open_ports", lambda *_: aws.ports)

    def after(*arguments, status):
        docweir("backfill", *arguments, "--no-wait", "--stack", "docweir")
        run = aws.agenda.runs[-1]
        drive(aws, run)
        report = docweir("backfill", "--follow", run, "--json", "--stack", "docweir", status=status)
        return [line["outcome"] for line in lines(report)]

    aws.bda.on_start = lambda job: aws.bda.finish(job, "ServiceError", "An internal error occurred.")
    docweir("backfill", "in/", "--yes", "--no-wait", "--stack", "docweir")
    [run] = aws.agenda.runs
    assert after("--stop", run, status=1) == ["waiting"] * 3
    assert after("--resume", run, status=1) == ["live", "live", "failed"]
    aws.bda.on_start = aws.bda.finish
    assert after("--retry", run, "--yes", status=0) == ["live"]
