"""Odd arguments, odd file names and a full disk give a message, and never a traceback or a forged line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from docweir.cli import main
from tests.doubles.bedrock import WordEmbedder
from tests.world import collection

NOT_UTF_8 = b"caf\xe9".decode(errors="surrogateescape")
FORGED = "live        forged.md"


@pytest.fixture(autouse=True)
def _store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("docweir.runtime.local_slots._remembered_embedder", lambda *_: WordEmbedder())
    Path("in").mkdir()
    Path("in/a.md").write_text("Otters swim.")
    invoke("ingest", "in")


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    "arguments",
    [
        ["status", f"{NOT_UTF_8}/"],
        ["status", NOT_UTF_8],
        ["rollback", f"{NOT_UTF_8}/"],
        ["retry", f"{NOT_UTF_8}/"],
        ["erase", f"in/{NOT_UTF_8}", "--yes"],
        ["backfill", NOT_UTF_8],
        ["backfill", "--follow", NOT_UTF_8],
        ["review", "approve", NOT_UTF_8],
        ["apply", "policy.yaml", "--approved-by", NOT_UTF_8],
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_argument_that_is_not_utf_8_is_refused(arguments):
    result = invoke(*arguments)
    assert result.exit_code == 2
    assert "not UTF-8" in result.stderr


@pytest.mark.parametrize("digits", [30, 400, 5000])
def test_a_huge_timeout_is_refused(digits):
    assert invoke("check", "--lifecycle", "--timeout", "9" * digits).exit_code == 2


@pytest.mark.parametrize("digits", [30, 5000])
def test_a_huge_chunk_number_finds_nothing(digits):
    revision = json.loads(invoke("status", "in/a.md", "--json").stdout)["revision"]
    result = invoke("status", f"{revision}-{'9' * digits}")
    assert (result.exit_code, "No " in result.stderr) == (1, True)


@pytest.mark.parametrize("name", ["retention", "freshness"])
@pytest.mark.parametrize("digits", [400, 5000])
def test_a_huge_duration_leaves_the_store_usable(name, digits):
    for duration in ("9" * digits + "d", "30d"):
        Path("policy.yaml").write_text(json.dumps({"collections": [collection(**{name: duration})]}))
        applied = invoke("apply", "policy.yaml")
        assert invoke("check", "--reconcile").exit_code == 0
    assert applied.exit_code == 0


@pytest.mark.parametrize("line_break", ["\n", "\r", "\u2028"])
def test_a_line_break_in_a_name_forges_no_line(line_break):
    name = f"in/x{line_break}{FORGED}"
    Path(name).write_text("Text.")
    Path(f"{name}.gone.metadata.json").write_text("{}")
    commands = [("ingest", "in"), ("status",), ("status", "in/x"), ("rollback", name), ("retry", name), ("erase", name)]
    for arguments in commands:
        lines = invoke(*arguments).output.splitlines()
        assert not [line for line in lines if line.startswith(FORGED)], arguments


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
@pytest.mark.parametrize("arguments", [["status"], ["status", "--json"], ["--help"]], ids=" ".join)
def test_output_to_a_full_disk_gives_a_message(arguments):
    with Path("/dev/full").open("w") as full:
        command = [Path(sys.executable).with_name("docweir"), *arguments]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert ended.returncode == 1
    assert ended.stderr.splitlines()[-1].startswith("Error: No space left on device")
    assert "Traceback" not in ended.stderr
