"""The two ways to run the product. Each takes the real commands, and can be killed before any write."""

import itertools
from concurrent.futures import Executor, Future
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from unittest import mock

from click.testing import CliRunner

from docweir.backfill import runs
from docweir.cli import main
from docweir.errors import Retry
from docweir.local.database import Database
from docweir.model.record import STALL_SECONDS
from docweir.pipeline.intake import intake
from docweir.recovery.reconcile import reconcile
from docweir.recovery.stalled import recover_stalled
from tests.backfill import ON_A_STACK, backfill_machine, drive
from tests.doubles.bedrock import WordEmbedder
from tests.proof.kills import Crashing, Fuse, crashing_stores
from tests.world import ROOT, aws_world, local_world


class InTurn(Executor):
    """Runs each task at once, so that a seed always gives the same order of writes."""

    def __init__(self, _workers):
        pass

    def submit(self, task, *arguments):
        future = Future()
        try:
            future.set_result(task(*arguments))
        except Exception as error:  # noqa: BLE001  the loop gets it from the future
            future.set_exception(error)
        return future


class Laptop:
    """The local loop on a folder. Nothing happens unless a command runs."""

    keeps_versions = False
    most_writes = 60  # of one command

    def __init__(self, world):
        self.world = world
        self.ports = world.ports
        self.fuse = Fuse()
        self.store = world.ports.ledger._database.path.parent
        self.folder = self.store.parent / ROOT

    def command(self, *arguments):
        with ExitStack() as exits:

            def open_database(path):
                return exits.enter_context(closing(Database(path)))  # a process closes it when it ends

            exits.enter_context(mock.patch("docweir.runtime.store.Database", open_database))
            exits.enter_context(crashing_stores(self.fuse))
            return CliRunner().invoke(main, [*arguments, "--store", str(self.store)], catch_exceptions=False)

    def finish_started_work(self):
        """A local command does its work itself."""


class Stack:
    """The steps as a stack runs them: events are late, repeated or lost, and executions overlap or die."""

    most_writes = 8

    def __init__(self, world, random, *, keeps_versions):
        self.world = world
        self.random = random
        self.keeps_versions = keeps_versions
        self.fuse = Fuse()
        self.ports = replace(world.ports, admission=ON_A_STACK)
        written = ("inbox", "ledger", "objects", "knowledge_base", "machines")
        world.ports = replace(self.ports, **{name: Crashing(getattr(self.ports, name), self.fuse) for name in written})
        self._readings, self._backfills, self._sync = [], [], None

    def command(self, *arguments):
        with ExitStack() as patches:
            patches.enter_context(mock.patch("docweir.runtime.stack.stack_ports", return_value=self.world.ports))
            for name in ("apply", "erase", "rollback"):
                patches.enter_context(mock.patch(f"docweir.cli.{name}.caller", return_value="tester"))
            return CliRunner().invoke(main, [*arguments, "--stack", "docweir"], catch_exceptions=False)

    def deliver_event(self, key):
        intake(self.world.ports, key)

    def advance_a_reading(self):
        waiting = self.world.agenda.documents
        while waiting:
            self._readings.append(self.world.document_machine(waiting.popleft()))
        if self._readings:
            with suppress(Retry):
                self._advance(self.random.choice(self._readings[-4:]), most_states=5)

    def advance_the_sync(self):
        if not self._sync or not self._sync.gi_frame:
            self._sync = self.world.sync_machine()
        try:
            self._advance(self._sync, most_states=3)
        finally:
            self.world.await_jobs()

    def advance_a_backfill(self, keys):
        if not self._backfills or self.random.random() < 0.5:
            run = runs.start(self.world.ports, ROOT, keys, cap=1)
            self._backfills.append(backfill_machine(self.world, run))
        self._advance(self._backfills[-1], most_states=4)

    def run_a_schedule(self):
        self.random.choice([recover_stalled, reconcile])(self.world.ports)

    def finish_started_work(self):
        self.world.drain()

    def recover(self):
        """Run only the scheduled repairs: no lost event is sent again, and no dead execution resumes."""
        if self._sync:
            self._sync.close()
        self._readings, self._backfills, self._sync = [], [], None
        self.world.wait(STALL_SECONDS + 1)
        for _ in range(2):  # a stalled reading shows only after the sync that it queued behind
            reconcile(self.world.ports)
            self.world.drain()
        for run in runs.ids(self.ports, "open"):  # as the tick has asked
            assert drive(self.world, run).state == "finished"

    def _advance(self, machine, most_states):
        list(itertools.islice(machine, self.random.randint(1, most_states)))


@contextmanager
def laptop(_random):
    with mock.patch("docweir.runtime.loop.ThreadPoolExecutor", InTurn), laptop_with_threads(_random) as mode:
        yield mode


@contextmanager
def laptop_with_threads(_random):
    with (
        local_world() as world,
        mock.patch("docweir.runtime.local_slots._remembered_embedder", return_value=WordEmbedder()),
    ):
        yield Laptop(world)


@contextmanager
def stack_on_sqlite(random):
    with local_world() as world:
        yield Stack(world, random, keeps_versions=False)


@contextmanager
def stack_on_moto(random, route="chunker"):
    with aws_world(route) as world:
        yield Stack(world, random, keeps_versions=True)


def direct_stack(random):
    return stack_on_moto(random, "direct")


def managed_stack(random):
    return stack_on_moto(random, "managed")
