"""The docs' examples, as they are written. tests/deployed/test_examples.py has those that need a stack."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml
from huggingface_hub.constants import HF_HOME

from docweir.cli import main
from docweir.governance.golden import Golden
from docweir.model import filters
from docweir.model.policy import Collection, Policy
from docweir.model.record import document_id
from docweir.readers.sidecar import read_sidecar
from docweir.runtime.store import open_store
from docweir.storage.records import commit
from tests.examples import PAGES, ROOT, blocks, commands, needs_aws
from tests.media import pdf
from tests.world import collection

pytestmark = pytest.mark.slow

SERVES = "docweir review"  # until Ctrl-C; tests/unit/review/test_page.py drives it


def local_commands(page):
    return [command for command in commands(page) if not needs_aws(command) and command != SERVES]


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path), "HF_HOME": HF_HOME}

    def run(command):
        shell = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(shell, cwd=tmp_path, env=environment, input="y\n", capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    return run


def test_every_page_with_local_commands_is_run_below():
    assert {page for page in PAGES if local_commands(page)} == {
        *("README.md", "chunks.md", "commands.md", "policy.md", "review-scans.md", "how-it-works.md")
    }


def test_the_readme(run, tmp_path):
    shutil.copytree(ROOT / "examples/handbook", tmp_path / "Documents/policies")
    assert "20 weeks" in "".join(map(run, local_commands("README.md")))


def test_commands_and_python_and_then_the_policys_history(run):
    printed = "".join(map(run, local_commands("commands.md#commands-and-the-python-api")[:-1]))
    for shown in blocks("commands.md#commands-and-the-python-api", "text"):
        assert shown in printed
    [script] = blocks("commands.md#commands-and-the-python-api", "python")
    assert "handbook/people/leave.md" in run(f"python -c {shlex.quote(script)}")
    run(local_commands("commands.md#commands-and-the-python-api")[-1])
    if not shutil.which("jq"):
        pytest.skip("the policy's examples need jq")
    assert "No document changes" in "".join(map(run, local_commands("policy.md#the-policy")))


def test_the_scripts_on_the_page_about_assistants(run):
    run("docweir apply examples/docweir.yaml --yes && docweir ingest examples/handbook")
    for script in blocks("api.md#assistants", "python"):
        assert "20 weeks" in run(f"python -c {shlex.quote(script)}")


def test_search(run):
    assert "20 weeks" in "".join(map(run, local_commands("how-it-works.md#search")))


def test_chunking(run):
    assert all(map(run, local_commands("chunks.md#chunking")))


def test_review_and_retry_each_on_a_held_scan(run, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/note.pdf").write_bytes(pdf("Pay within thirty days.", 500))
    run("docweir ingest scans && mv .docweir held")
    for command in local_commands("review-scans.md#quarantine-review-and-retry"):
        run("rm -rf .docweir && cp -r held .docweir")
        if "retry" in command:
            store = open_store(tmp_path / ".docweir")
            document = store.ledger.get(document_id("scans/note.pdf"))
            document.held.code = "reader-timeout"
            commit(store, document, [])
            store.database.close()
        if "undo" in command:
            run("docweir review approve scans/note.pdf")
        if "correct" in command:
            run("echo 'A line that was missed.' >> note.md")
        assert run(command) or "--save" in command


@pytest.mark.parametrize("page", PAGES)
def test_every_command_has_the_options_that_it_is_shown_with(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: value)
    for line in filter(needs_aws, commands(page)):
        command, arguments = main, shlex.split(line)[1:]
        while isinstance(command, click.Group):
            command = command.get_command(None, arguments.pop(0))
        assert command.make_context("docweir", arguments).params


@pytest.mark.parametrize("page", PAGES)
def test_policies_golden_files_sidecars_and_filters_are_valid(page):
    for example in map(yaml.safe_load, blocks(page, "yaml")):
        if "collections" in example or "cases" in example:
            (Golden if "cases" in example else Policy).model_validate(example)
        else:
            Collection.model_validate(collection() | (example[0] if isinstance(example, list) else example))
    for text in blocks(page, "json"):
        if "metadataAttributes" in (example := json.loads(text)):
            assert read_sidecar(text.encode()).attributes
        elif "andAll" in example:
            filters.check(example)


@pytest.mark.parametrize("page", PAGES)
def test_links_and_make_targets_exist(page):
    text = PAGES[page].read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
    assert set(re.findall(r"(?m)(?:^|`)make ([a-z-]+)", text)) <= set(
        re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    )
