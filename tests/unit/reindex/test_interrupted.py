"""Work on the standby is killed before each of its writes in turn. Search stays whole, and the work is finished."""

import itertools
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest

from docweir.aws.direct import DirectKnowledgeBase
from docweir.aws.knowledge_base import BedrockKnowledgeBase
from docweir.aws.ledger import DynamoLedger
from docweir.aws.s3 import S3Objects
from docweir.recovery.stalled import recover_stalled
from docweir.reindex import commands
from docweir.reindex.status import status
from tests.proof.kills import Fuse, crashing_stores
from tests.two_indexes import deploy_second, texts_in
from tests.world import DIRECT_WORLDS, WORLDS, Machines, collection

pytestmark = pytest.mark.slow

APPLES, BANANAS = "Apples are red.", "Bananas are yellow."
STACK_WRITES = {
    S3Objects: ("put", "delete"),
    DynamoLedger: ("save", "save_indexes", "move_lock"),
    BedrockKnowledgeBase: ("start_job",),
    DirectKnowledgeBase: ("ingest", "delete_chunks"),
    Machines: ("wake_sync",),
}


@contextmanager
def crashing_stack(fuse):
    def through_fuse(method):
        def write(*arguments):
            fuse.before_write()
            return method(*arguments)

        return write

    with ExitStack() as patches:
        for owner, names in STACK_WRITES.items():
            for name in names:
                patches.enter_context(mock.patch.object(owner, name, through_fuse(getattr(owner, name))))
        yield


class Run:
    """Takes one world through a whole change of index, and kills each stage after the same number of writes."""

    def __init__(self, world, writes):
        self.world, self.writes = world, writes
        self.fuse = Fuse()
        self.kills = 0

    def stage(self, begin, has_begun, visible):
        world = self.world
        crashing = crashing_stack if world.second else crashing_stores
        with crashing(self.fuse), self.fuse.allowing(self.writes):
            begin()
            world.drain()
        self.kills += self.fuse.has_blown
        world.agenda.execution = None
        world.ports = world.ports.answering()
        if not has_begun():
            begin()  # the user runs a killed command again
        assert self.found() == visible
        world.await_jobs()
        recover_stalled(world.ports)  # the stack's tick, or the next local run
        world.drain()
        assert self.found() == visible

    def found(self):
        return sorted(self.world.texts(tenant="acme", audiences=["staff"]))

    def state(self):
        return status(self.world.ports)

    def indexes(self):
        return [texts_in(self.world.ports, slot) for slot in ("first", "second")]


def change_the_index(world, writes):
    """Return how many of the stages were killed."""
    world.apply(collection())
    world.upload("in/a.md", APPLES)
    world.upload("in/b.md", BANANAS)
    world.drain()
    run = Run(world, writes)

    run.stage(lambda: commands.start(world.ports, "titan2-256"), lambda: run.state().standby, [APPLES, BANANAS])
    assert (run.state().answering.slot, run.indexes()) == ("second", [[APPLES, BANANAS]] * 2)

    run.stage(lambda: world.delete("in/a.md"), lambda: not world.document("in/a.md").source, [BANANAS])
    assert world.document("in/a.md").receipt
    assert run.indexes() == [[BANANAS]] * 2

    def is_going_back():
        return run.state().will_switch or run.state().answering.slot == "first"

    run.stage(lambda: commands.switch(world.ports), is_going_back, [BANANAS])
    assert run.state().answering.slot == "first"

    run.stage(lambda: commands.drop(world.ports), lambda: run.state().phase != "kept", [BANANAS])
    assert (run.state().standby, run.indexes()) == (None, [[BANANAS], []])
    assert not list(world.ports.objects.keys("standby/"))
    return run.kills


@pytest.mark.parametrize(
    ("old", "new", "stride"),
    [
        ("local", None, 1),
        ("aws", "chunker", 5),
        pytest.param("aws", "chunker", 1, marks=pytest.mark.soak),
        pytest.param("aws", "direct", 1, marks=pytest.mark.soak),
        pytest.param("managed", "chunker", 1, marks=pytest.mark.soak),
    ],
)
def test_a_kill_before_any_write_leaves_search_whole_and_the_change_is_finished(old, new, stride):
    for writes in itertools.count(step=stride):
        with (WORLDS | DIRECT_WORLDS)[old]() as world:
            if new:
                deploy_second(world, new)
            if not change_the_index(world, writes):
                break
    assert writes > 10
