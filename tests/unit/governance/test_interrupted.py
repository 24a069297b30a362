"""A command that is killed just before any of its writes is finished by running it again."""

import itertools
import json
from contextlib import ExitStack, suppress
from unittest import mock

import pytest
from click.testing import CliRunner

from docweir.cli import main
from docweir.governance.rollback import roll_back_collection
from tests.doubles.bedrock import WordEmbedder
from tests.proof.kills import Crash
from tests.world import WORLDS, collection

pytestmark = pytest.mark.slow

KEYS = ("in/a.md", "in/b.md")
GOOD, BAD = ["Good in/a.md", "Good in/b.md"], ["Bad in/a.md", "Bad in/b.md"]


def good_then_bad(world):
    world.apply(collection())
    for word in ("Good", "Bad"):
        for key in KEYS:
            world.upload(key, f"{word} {key}")
        world.drain()
        if word == "Good":
            world.accept("in/")


def rolled_back(world):
    good_then_bad(world)
    roll_back_collection(world.ports, "in/", "tester")
    world.drain()


def run(world, arguments, writes_before_kill=None):
    """Run the command. Returns None if it was killed."""
    writes = itertools.count()

    def dying(method):
        def write(*arguments):
            if next(writes) == writes_before_kill:
                raise Crash
            return method(*arguments)

        return write

    with ExitStack() as patches:
        if hasattr(world, "s3"):
            arguments = [*arguments, "--stack", "docweir"]
            patches.enter_context(mock.patch("docweir.runtime.stack.stack_ports", return_value=world.ports))
        else:
            arguments = [*arguments, "--store", str(world.ports.ledger._database.path.parent)]
            patches.enter_context(
                mock.patch("docweir.runtime.local_slots._remembered_embedder", return_value=WordEmbedder())
            )
        ledger, machines = type(world.ports.ledger), type(world.agenda)
        for owner, name in (
            (ledger, "save"),
            (ledger, "save_policy"),
            (machines, "start_document"),
            (machines, "wake_sync"),
        ):
            patches.enter_context(mock.patch.object(owner, name, dying(getattr(owner, name))))
        with suppress(Crash):
            return CliRunner().invoke(main, arguments, catch_exceptions=False)
    return None


@pytest.mark.parametrize("mode", ["local", pytest.param("aws", marks=pytest.mark.soak)])
@pytest.mark.parametrize(
    ("prepare", "arguments", "audience", "expected"),
    [
        (good_then_bad, ["rollback", "in/"], "staff", GOOD),
        (good_then_bad, ["rollback", "in/a.md"], "staff", [BAD[1], GOOD[0]]),
        (rolled_back, ["rollback", "in/", "--release"], "staff", BAD),
        (rolled_back, ["rollback", "in/a.md", "--release"], "staff", [BAD[0], GOOD[1]]),
        (good_then_bad, ["apply", "hr.yaml"], "hr", BAD),
        (good_then_bad, ["erase", "in/a.md", "--yes"], "staff", BAD[1:]),
    ],
    ids=["collection", "file", "release collection", "release file", "apply", "erase"],
)
def test_running_it_again_finishes_it(tmp_path, monkeypatch, mode, prepare, arguments, audience, expected):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hr.yaml").write_text(json.dumps({"collections": [collection(audience="hr")]}))
    kill_at_each_write(mode, prepare, arguments, audience, expected)


def test_a_killed_release_is_finished_on_a_stack():
    kill_at_each_write("aws", rolled_back, ["rollback", "in/a.md", "--release"], "staff", [BAD[0], GOOD[1]])


def kill_at_each_write(mode, prepare, arguments, audience, expected):
    for writes in itertools.count(1):
        with WORLDS[mode]() as world:
            prepare(world)
            if run(world, arguments, writes):
                break
            again = run(world, arguments)
            assert again.exit_code == 0, (writes, again.output)
            if mode == "aws":
                world.drain()  # only what the command has started, with no scheduled recovery
            assert sorted(world.texts(tenant="acme", audiences=[audience])) == expected, writes
            assert not any(world.document(key).queue for key in KEYS), writes
    assert writes > 1
