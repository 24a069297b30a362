"""What a command acts on: a deployed stack or the local store. Every command names it on stderr."""

import functools
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from docweir.api import DEFAULT_STORE, open_ports
from docweir.cli.terminal import Failure, say

if TYPE_CHECKING:
    from docweir.ports import Ports
    from docweir.runtime.store import Store

store_option = click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help=f"The local store.  [default: {DEFAULT_STORE}]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


@dataclass(frozen=True)
class Target:
    """The stack that a command acts on, or the local store if no stack is named."""

    store: Path
    stack: str | None = None

    def open(self) -> "Ports":
        """Open the target for reading. This never creates a store, and never waits for a run."""
        self._announce()
        return open_ports(self.store, self.stack)

    @contextmanager
    def local_run(self, model: str | None = None) -> Iterator["Store"]:
        """Open the local store for changes, once any other run on it has ended."""
        from docweir.runtime import loop

        self._announce()
        with loop.exclusive(self.store, model, lambda: say("Waiting for another run on this store to end.")) as store:
            yield store

    @contextmanager
    def previewing(self) -> Iterator["Ports"]:
        """Open the target for reading. A store that does not exist yet counts as an empty one."""
        from docweir.runtime.store import DATABASE, open_store

        if self.stack or os.path.isfile(self.store / DATABASE):  # noqa: PTH113  it never raises
            yield self.open()
            return
        self._announce()
        with tempfile.TemporaryDirectory() as folder:
            store = open_store(Path(folder))
            with closing(store.database):  # Windows cannot delete a file that is open
                yield store

    @contextmanager
    def changing(self) -> Iterator["Ports"]:
        """Open the target for calls that start work.

        A stack does that work by itself. For a local store, it is done when the `with` block ends.
        """
        if self.stack:
            yield self.open()
            return
        from docweir.cli.progress import progress_bars
        from docweir.recovery.interrupted import resume_interrupted
        from docweir.runtime import loop

        with self.local_run() as store:
            ports, listing = loop.listed(store)
            yield ports
            resume_interrupted(ports)  # no other run is alive, so any other pending work was left by a killed one
            with progress_bars() as progress:
                problems = loop.run(store, progress)
            if next(store.ledger.pending("read", float("inf")), None):
                problems += [*listing.problems.values(), "Some files wait to be read. Run `docweir ingest` on them."]
                raise Failure(*problems)

    def _announce(self) -> None:
        say(f"Stack: {self.stack}" if self.stack else f"Store: {self.store.absolute()}")


def with_target(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options --stack and --store to a command, and pass it their meaning as `target`."""

    @click.option("--stack", envvar="DOCWEIR_STACK", show_envvar=True, metavar="NAME", help="A deployed stack.")
    @store_option
    @functools.wraps(command)
    def wrapper(stack: str | None, store: Path | None, **options: Any) -> None:
        # --store wins over DOCWEIR_STACK, so only a typed --stack conflicts with it.
        stack_source = click.get_current_context().get_parameter_source("stack")
        if store and stack_source is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError("Give --stack or --store, not both.")
        target = Target(store) if store else Target(DEFAULT_STORE, stack)
        command(target=target, **options)

    return wrapper
