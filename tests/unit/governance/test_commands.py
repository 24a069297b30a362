"""`check`, `apply` and `search --answer` on the example, with the real embedding model."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import docweir
from docweir import readers
from docweir.aws.client import client
from tests.doubles.converse import MODEL_ID, Converse
from tests.doubles.server import Server
from tests.unit.local.test_commands import EXAMPLES, invoke, lines

pytestmark = pytest.mark.slow

POLICY = Path("examples/docweir.yaml")


@pytest.fixture(autouse=True)
def _example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLES, "examples")
    invoke("ingest", "examples/handbook")
    invoke("apply", POLICY, "--approved-by", "the board")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def test_a_leak_fails_the_candidate_and_changes_nothing(monkeypatch):
    edit(POLICY, "audience: hr", "audience: staff")
    monkeypatch.setattr(readers, "read", None)
    before = lines("status")
    tried = invoke("check", "--candidate", POLICY, status=1).stdout
    assert "This caller can retrieve handbook/hr/leave-exceptions.md." in tried
    assert (lines("status"), len(lines("apply", "--history"))) == (before, 1)
    assert all(line["passed"] for line in lines("check"))


def test_an_applied_leak_fails_the_check_in_its_junit_report():
    assert "Access: 4 of 4" in invoke("check", "--accept").stdout
    edit(POLICY, "audience: hr", "audience: staff")
    invoke("apply", POLICY)
    assert "not accepted" in invoke("check", "--accept", "--junit", "out/junit.xml", status=1).stderr
    report = ElementTree.parse("out/junit.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("6", "1")
    assert "can retrieve" in report.find("testsuite/testcase/failure").get("message")


def test_a_candidate_chunker_setting_that_splits_an_answer_fails():
    invoke("check", "--candidate", POLICY)
    edit("examples/golden.yaml", "[20 weeks on full pay]", "[20 weeks on full pay. You can take them in up to three]")
    invoke("check", "examples/golden.yaml")
    edit(POLICY, "    golden:", "    chunking: {strategy: records, record_pattern: You can}\n    golden:")
    assert "No passage that was found" in invoke("check", "--candidate", POLICY, status=1).stdout


def test_a_change_of_access_that_no_case_forbids_fails_until_it_is_accepted():
    caller = "{tenant: example, audiences: [it, all]}"
    Path("g.yaml").write_text(
        f"cases: [{{question: laptop, caller: {caller}, must_find: [handbook/it/security.html]}}]"
    )
    invoke("check", "g.yaml", "--accept")
    edit(POLICY, "audience: it", "audience: all")
    invoke("apply", POLICY)
    assert "run again with --accept" in invoke("check", "g.yaml", status=1).stderr
    invoke("check", "g.yaml", "--accept")
    invoke("check", "g.yaml")
    first, second = lines("apply", "--history")
    assert first["approved_by"].startswith("the board (applied by ")
    assert second["policy"]["collections"][2]["audience"] == "all"


def test_an_earlier_version_can_be_applied_again_with_its_cases():
    edit("examples/golden.yaml", "20 weeks", "26 weeks")
    invoke("apply", POLICY)
    first = lines("apply", "--history")[0]
    Path("old.yaml").write_text(json.dumps(first["policy"]))
    Path("golden.yaml").write_text(json.dumps(first["golden"]["golden.yaml"]))
    invoke("apply", "old.yaml")
    third = lines("apply", "--history")[2]
    assert (third["policy"], third["golden"]) == (first["policy"], first["golden"])


def test_a_dry_run_makes_no_store_and_names_a_prefix_that_matches_nothing():
    invoke("apply", POLICY, "--dry-run", "--store", "new")
    assert not Path("new").exists()
    edit(POLICY, "handbook/hr/", "handbook/HR/")
    assert 'No file belongs to "handbook/HR/"' in invoke("apply", POLICY, "--dry-run").stderr


def test_the_drill_passes_and_leaves_no_trace():
    before = lines("status"), sorted(Path("examples").rglob("*"))
    steps = [(line["name"], line["passed"]) for line in lines("check", "--lifecycle")]
    assert steps == [(name, True) for name in ("approved", "denied", "replaced", "deleted", "cleaned up")]
    assert (lines("status"), sorted(Path("examples").rglob("*"))) == before


def test_reconcile_finds_a_lost_change():
    Path("examples/handbook/office/building.txt").unlink()
    assert lines("check", "--reconcile")[0]["lost_events"] == ["handbook/office/building.txt"]
    assert "5 live, 1 deleted" in invoke("status").stdout


def test_reconcile_fails_for_a_folder_that_is_gone():
    Path("examples/handbook").rename("unmounted")
    assert "Cannot read" in invoke("check", "--reconcile", status=1).stdout


def test_a_run_that_breaks_off_replaces_the_last_report():
    invoke("check", "--junit", "junit.xml")
    for arguments in (["typo.yaml"], ["--reconcile", "--store", "typo"]):
        invoke("check", *arguments, "--junit", "junit.xml", status=1)
    assert ElementTree.parse("junit.xml").find("testsuite/testcase/error") is not None
    assert not Path("typo").exists()
    invoke("check", "--lifecycle", "--accept", status=2)


def test_an_answer_with_no_model_says_how_to_name_one():
    assert "DOCWEIR_MODEL" in invoke("search", "How long is parental leave?", "--answer", status=1).stderr


def test_an_answer_cites_through_the_command_and_the_api(monkeypatch):
    arguments = "How long is parental leave?", "--tenant", "example", "--audience", "staff", "--answer"
    model = Converse(lambda request: "Twenty weeks [1].\x1b]0;")
    with Server(model) as server:
        for name, value in (server.environment | {"DOCWEIR_MODEL": MODEL_ID}).items():
            monkeypatch.setenv(name, value)
        client.cache_clear()
        printed = invoke("search", *arguments).stdout
        reply = docweir.Client().answer(arguments[0], tenant="example", audiences=["staff"])
        cited = [line["key"] for line in lines("search", *arguments) if line["cited"]]
        client.cache_clear()
    assert printed.startswith("Twenty weeks [1].\\x1b]0;\n\n[1] handbook/people/leave.md | Leave")
    assert cited == [reply.hits[number - 1].key for number in reply.cited] == ["handbook/people/leave.md"]
    assert "32 weeks" not in json.dumps(model.requests)
