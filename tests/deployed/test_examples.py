"""The docs' examples that need a stack. The uploads that they make with the AWS CLI are made here with boto3."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import boto3

from tests.backfill import ATTRIBUTES, paper, reads_papers
from tests.examples import GUIDES, ROOT, assert_shown, blocks, commands, needs_aws, steps
from tests.world import collection

# These need another account or stack, or would end this one. They are parsed in tests/docs, and run by these tests.
ELSEWHERE = {
    "--setup": "unit/deployment/test_setup.py",
    "teardown": "deployed/test_existing_resources.py",
    "blueprint": "deployed/test_parsers.py",
    "reindex": "deployed/test_reindex.py",
}


def upload_folder(stack, line):
    """Do what a line `aws s3 cp FOLDER s3://INBOX/PREFIX --recursive` does, and wait for the files."""
    _, _, _, folder, target, _ = line.split()
    keys = []
    for path in sorted((ROOT / folder).rglob("*.*")):
        keys.append(f"{target.removeprefix('s3://INBOX/')}{path.relative_to(ROOT / folder)}")
        stack.upload(keys[-1], path.read_bytes())
    for key in keys:
        if not key.endswith(".metadata.json"):
            stack.settled(key)


def printed_by(stack, line):
    """Run a line that calls docweir, and return all that a terminal would show."""
    done = subprocess.run(
        [Path(sys.executable).with_name("docweir"), *shlex.split(line)[1:]],
        env=os.environ | stack.doubles.environment | {"AWS_ENDPOINT_URL": stack.endpoint, "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_tutorial_of_a_first_deploy(stack):
    for script, shown in steps("first-deploy.md"):
        printed = ""
        for line in script.splitlines():
            if line.startswith("aws s3 cp"):
                upload_folder(stack, line)
            elif line != "sam build && sam deploy":  # the fixture has done that
                printed += printed_by(stack, line)
        if shown:
            assert_shown(shown, printed)


def test_the_examples_with_a_stack(stack, monkeypatch):
    everything = collection("", "default", "private")
    papers = everything | {"prefix": "papers/docs/", "start": "manifest", "attributes": ATTRIBUTES}
    policy = {"collections": [everything, papers, collection("staff/", "example", "staff")]}
    (path := stack.folder / "examples.yaml").write_text(json.dumps(policy))
    stack.apply(path)
    monkeypatch.setattr(stack.model, "answer", reads_papers)
    leave = (ROOT / "examples/handbook/people/leave.md").read_bytes()
    for key, body in {"staff/leave.md": leave, "papers/docs/1.md": paper(1)}.items():
        stack.upload(key, body)
    for key in ("staff/leave.md", "papers/docs/1.md"):
        stack.settled(key)
    shown = dict.fromkeys(line for page in GUIDES for line in commands(page) if needs_aws(line))
    here = [line for line in shown if not any(word in line for word in ELSEWHERE)]
    for line in sorted(here, key=lambda line: "backfill" not in line):  # the searches need its files
        arguments = shlex.split(line.replace("--stack docweir", ""))[1:]
        assert stack.docweir(*arguments, *["--yes"] * ("backfill" in arguments)), line

    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.endpoint)
    session = boto3.Session()  # the default one may have kept moto's keys
    names = {"boto3": session, "json": json, "search_function": stack.outputs["SearchFunction"]}
    exec(blocks("api.md#the-search-function", "python")[0], names)
    assert "20 weeks" in names["hits"][0]["text"]
    assert all((ROOT / "tests" / path).exists() for path in ELSEWHERE.values())
