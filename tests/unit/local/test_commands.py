"""The commands and the Python API, with the real model."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import docweir
from docweir.cli import main
from docweir.cli.search import citation
from docweir.local.embedder import DEFAULT_MODEL
from docweir.local.models import model_folder

EXAMPLES = Path(__file__).parents[3] / "examples"


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, color=True)
    assert result.exit_code == status, result.output
    return result


def lines(*arguments):
    return [json.loads(line) for line in invoke(*arguments, "--json").stdout.splitlines()]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def handbook_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    invoke("ingest", EXAMPLES / "handbook", "--store", store, "--strict")
    return store


@pytest.fixture
def handbook(handbook_store, tmp_path):
    return shutil.copytree(handbook_store, tmp_path / ".docweir")


@pytest.mark.parametrize(
    ("question", "file", "answer"),
    [
        ("Can I keep unused vacation for next year?", "people/leave.md", "five unused days"),
        ("How much can I spend on a hotel in Tokyo?", "people/travel-and-expenses.pdf", "24,000"),
        ("My computer was stolen", "it/security.html", "extension 4100"),
        ("Can I work from another country?", "people/working-from-home.docx", "20 working days"),
        ("Where is the bike store?", "office/building.txt", "basement"),
    ],
)
def test_the_handbook_answers_from_every_format(handbook, question, file, answer):
    [hit] = lines("search", question, "--limit", 1)
    assert (hit["key"], answer in hit["text"]) == (f"handbook/{file}", True)


def test_a_passage_cites_file_section_and_page(handbook):
    result = invoke("search", "hotel in Tokyo", "--limit", 1)
    assert "travel-and-expenses.pdf | Travel and expenses > Hotel and meal limits | page 2" in result.stdout


def test_a_search_names_its_store(handbook):
    assert invoke("search", "hotel in Tokyo", "--limit", 1).stderr == f"Store: {handbook}\n"


def test_a_recording_is_cited_by_time_and_speaker():
    metadata = {"start_seconds": 62.5, "end_seconds": 3723, "speaker": "spk_1"}
    assert citation(docweir.Hit(key="a.mp3", text="", score=1, metadata=metadata)) == "a.mp3 | 1:02-1:02:03 | spk_1"


def test_filters_and_expansion_agree_with_the_python_api(handbook):
    where = {"equals": {"key": "topic", "value": "leave"}}
    hits = lines("search", "hotel", "--filter", json.dumps(where), "--expand")
    assert {hit["key"] for hit in hits} == {"handbook/people/leave.md"}
    assert [hit.model_dump() for hit in docweir.Client().search("hotel", where=where, expand=True)] == hits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["q", "--filter", "{topic"], "--filter: it is not JSON"),
        (["q", "--filter", '{"startsWith": {}}'], "no operator startsWith"),
        (["q", "--filter", '{"equals": {"key": "a", "value": 1}, "equals": {"key": "b", "value": 1}}'], "andAll"),
        (["q", "--filter", "null"], "--filter"),
        (["q", "--limit", 101], "--limit"),
        (["q", "--tenant", ""], "--tenant"),
        ([" "], "QUERY"),
        (["q", "--stack", "a", "--store", "b"], "not both"),
    ],
)
def test_wrong_usage_names_the_option(arguments, message):
    assert message in invoke("search", *arguments, status=2).stderr


@pytest.mark.parametrize("arguments", [["search", "q"], ["status"], ["ingest", "typo"], ["apply", "typo.yaml"]])
def test_a_mistake_leaves_no_store_behind(tmp_path, arguments):
    invoke(*arguments, status=1)
    assert not list(tmp_path.iterdir())


def test_status_gives_totals(handbook):
    assert "6 live" in invoke("status").stdout


def test_status_of_a_prefix_lists_its_files(handbook):
    [line] = lines("status", "handbook/it/")
    assert (line["key"], line["state"]) == ("handbook/it/security.html", "live")


def test_status_of_a_file_gives_its_lineage(handbook):
    lineage = invoke("status", "handbook/people/leave.md").stdout
    assert all(fact in lineage for fact in ("tenant default, audience private", "topic = leave", "was retrieved"))


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("handbook/people", 'status "handbook/people/"'), ("leave.md", "Did you mean handbook/people/leave.md?")],
)
def test_status_of_an_unknown_key_suggests_what_was_meant(handbook, typed, hint):
    assert hint in invoke("status", typed, status=1).stderr


def test_a_held_file_is_reported_and_fails_only_a_strict_run(folder):
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7\n\x00\x01")
    assert "Repair: " in invoke("ingest", folder).stdout
    assert "1 file held" in invoke("ingest", folder, "--strict", status=1).stderr
    [held] = [line for line in lines("ingest", folder) if line["state"] == "held"]
    assert held["key"] == "docs/broken.pdf" and held["reason"]


def test_documents_cannot_drive_the_terminal(folder):
    (folder / "a\x1b]0;title\x07\n.md").write_text("# [red]Trap\n\nWipe \u202e the [/bold] screen.\n")
    invoke("ingest", folder)
    output = (
        invoke("search", "wipe the screen").output
        + invoke("status").output
        + invoke("status", "title", status=1).output
    )
    assert "[/bold]" in output and "a\\x1b]0;title\\x07\\n.md" in output
    assert not any(command in output for command in ("\x1b]", "\x07", "\u202e"))


def test_a_policy_changes_who_finds_what(handbook):
    assert "Access changes: 6 files" in invoke("apply", EXAMPLES / "docweir.yaml", "--dry-run").stdout
    assert lines("search", "laptop")
    invoke("apply", EXAMPLES / "docweir.yaml")
    assert "no collection is open to tenant default" in invoke("search", "laptop").stderr
    for audiences, finds_security in ((["staff"], False), (["staff", "--audience", "it"], True)):
        keys = {hit["key"] for hit in lines("search", "laptop", "--tenant", "example", "--audience", *audiences)}
        assert keys and ("handbook/it/security.html" in keys) == finds_security


def test_taking_files_down_needs_yes(handbook, tmp_path):
    shutil.copy(EXAMPLES / "golden.yaml", tmp_path)
    (tmp_path / "narrow.yaml").write_text((EXAMPLES / "docweir.yaml").read_text().replace("handbook/\n", "other/\n"))
    assert "takes down 4 live files" in invoke("apply", "narrow.yaml", status=1).stderr
    assert "6 live" in invoke("status").stdout
    invoke("apply", "narrow.yaml", "--yes")
    assert "2 live, 4 held" in invoke("status").stdout


def test_a_store_remembers_its_model(folder, tmp_path):
    (tmp_path / "model").mkdir()
    assert "needs tokenizer.json" in invoke("ingest", folder, "--model", "model", status=1).stderr
    shutil.copytree(
        model_folder(DEFAULT_MODEL), tmp_path / "model", dirs_exist_ok=True, ignore=lambda *_: ["model.onnx"]
    )
    invoke("ingest", folder, "--model", "model")
    assert lines("search", "bikes")[0]["key"] == "docs/office.md"
    assert str(tmp_path / "model") in invoke("ingest", folder, "--model", DEFAULT_MODEL, status=1).stderr


def test_the_api_chunks_as_the_command_does():
    path, settings = EXAMPLES / "handbook" / "people" / "leave.md", docweir.ChunkSettings(max_tokens=64)
    wanted = [line["text"] for line in lines("chunk", path, "--max-tokens", 64)]
    assert [chunk.text for chunk in docweir.chunk_file(path, settings)] == wanted
    assert [chunk.text for chunk in docweir.chunk_markdown(path.read_text(), settings)] == wanted


def test_importing_the_package_and_asking_for_help_load_nothing_heavy():
    script = "import sys; from docweir.cli import main; main(['-h'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "numpy", "boto3", "rich"} & set(loaded)
