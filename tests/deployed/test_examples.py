"""The docs' examples that need a stack. The uploads that they make with the AWS CLI are made here with boto3."""

import json
import shlex

import boto3

from tests.backfill import ATTRIBUTES, paper, reads_papers
from tests.examples import PAGES, ROOT, blocks, commands, needs_aws
from tests.world import collection

# These need another account or would end this one. They are parsed in tests/docs, and run by the tests named here.
ELSEWHERE = {
    "--setup": "unit/deployment/test_setup.py",
    "teardown": "deployed/test_existing_resources.py",
    "--lifecycle": "deployed/test_governance.py",
    "blueprint": "deployed/test_parsers.py",
}


def test_the_examples_with_a_stack(stack, monkeypatch):
    everything = collection("", "default", "private")
    papers = everything | {"prefix": "papers/docs/", "start": "manifest", "attributes": ATTRIBUTES}
    policy = {"collections": [everything, papers, collection("staff/", "example", "staff")]}
    (path := stack.folder / "examples.yaml").write_text(json.dumps(policy))
    stack.apply(path)
    monkeypatch.setattr(stack.model, "answer", reads_papers)
    leave = (ROOT / "examples/handbook/people/leave.md").read_bytes()
    for key, body in {"handbook/leave.md": leave, "staff/leave.md": leave, "papers/docs/1.md": paper(1)}.items():
        stack.upload(key, body)
    for key in ("handbook/leave.md", "staff/leave.md", "papers/docs/1.md"):
        stack.settled(key)
    shown = dict.fromkeys(line for page in PAGES for line in commands(page) if needs_aws(line))
    here = [line for line in shown if not any(word in line for word in ELSEWHERE)]
    for line in sorted(here, key=lambda line: "backfill" not in line):  # the searches need its files
        arguments = shlex.split(line.replace("--stack docweir", ""))[1:]
        assert stack.docweir(*arguments, *["--yes"] * ("backfill" in arguments)), line

    monkeypatch.setenv("AWS_ENDPOINT_URL", stack.endpoint)
    session = boto3.Session()  # the default one may have kept moto's keys
    names = {"boto3": session, "json": json, "search_function": stack.outputs["SearchFunction"]}
    exec(blocks("control-access.md", "python")[0], names)
    assert "20 weeks" in names["hits"][0]["text"]
    assert all((ROOT / "tests" / path).exists() for path in ELSEWHERE.values())
