"""The examples in the how-to guides and the reference. tests/deployed/test_examples.py has those that need a stack."""

import json
import shlex
import shutil
from pathlib import Path

import click
import pytest
import yaml
from huggingface_hub import hf_hub_download

from docweir.cli import main
from docweir.governance.golden import Golden
from docweir.local.embedder import DEFAULT_MODEL
from docweir.model import filters
from docweir.model.policy import Collection, Policy
from docweir.model.record import document_id
from docweir.readers.sidecar import read_sidecar
from docweir.runtime.store import open_store
from docweir.storage.records import commit
from tests.examples import GUIDES, PAGES, ROOT, blocks, commands, needs_aws
from tests.media import pdf
from tests.world import collection

pytestmark = pytest.mark.slow

SERVES = "docweir review"  # until Ctrl-C; tests/unit/review/test_page.py drives it
NEEDS_A_HELD_SCAN = "review-scans.md"


def local_commands(page):
    return [command for command in commands(page) if not needs_aws(command) and command != SERVES]


@pytest.fixture
def handbook(run):
    """The example handbook in the default store, under the example policy."""
    run("docweir apply examples/docweir.yaml && docweir ingest examples/handbook && docweir check --accept")


@pytest.mark.parametrize("page", [page for page in GUIDES if local_commands(page) and page != NEEDS_A_HELD_SCAN])
def test_the_local_commands_run_in_their_order(page, run, handbook, tmp_path):
    # The placeholder for another model becomes a folder, so that nothing is downloaded.
    tokenizer = Path(hf_hub_download(DEFAULT_MODEL, "tokenizer.json", local_files_only=True))
    (tmp_path / "MODEL").symlink_to(tokenizer.parent)
    for command in local_commands(page):
        if "| jq " in command and not shutil.which("jq"):
            pytest.skip("the example needs jq")
        run(command)


@pytest.mark.parametrize("place", ["api.md#python", "api.md#langchain-and-llamaindex"])
def test_the_python_examples_find_the_answer(place, run, handbook):
    [script] = blocks(place, "python")
    assert "20 weeks" in run(f"python -c {shlex.quote(script)}")


def test_review_and_retry_each_on_a_held_scan(run, tmp_path):
    (tmp_path / "scans").mkdir()
    (tmp_path / "scans/note.pdf").write_bytes(pdf("Pay within thirty days.", 500))
    run("docweir ingest scans && mv .docweir held")
    for command in local_commands(NEEDS_A_HELD_SCAN):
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
        assert "scans/note.pdf" in run(command) or "--save" in command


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
