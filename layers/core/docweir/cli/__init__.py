"""The `docweir` command. Each command lives in the module of its name and imports its work only when it runs."""

import atexit
import gc
import importlib
import io
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from docweir.cli.terminal import Failure, one_line, say
from docweir.errors import DocweirError

COMMANDS = (
    *("apply", "backfill", "blueprint", "check", "chunk", "erase", "estimate", "extract"),
    *("ingest", "mcp", "published", "reindex", "retry", "review", "rollback", "search", "status", "teardown"),
)


class _Text(click.types.StringParamType):
    """Text that can be stored and sent. Unlike a path, it cannot hold bytes that are not UTF-8."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = super().convert(value, param, ctx)
        try:
            text.encode()
        except UnicodeEncodeError:
            self.fail(f'"{one_line(text)}" is not UTF-8.', param, ctx)
        return text


class _Commands(click.Group):
    """Loads each command when it is needed, and turns errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"docweir.cli.{cmd_name}"), cmd_name)
        _require_utf_8(command)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except DocweirError as error:
            raise Failure(*error.lines) from error

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            _exit_after(error)


def _require_utf_8(command: click.Command) -> None:
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _Text()
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _require_utf_8(subcommand)


def _exit_after(error: OSError) -> NoReturn:
    """Report an error of the operating system, such as a full disk, and exit with status 1."""
    where = f": {error.filename}" if error.filename else ""
    with suppress(OSError):  # stderr may be on the same disk
        say(f"Error: {error.strerror or error}{where}. The output may be incomplete. Fix that, and run it again.")
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python flushes again when it exits, and would print the error a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="docweir")
def main() -> None:
    """Keep an Amazon Bedrock knowledge base, or a local index, true to your documents."""
    # Records, blocks and chunks form no cycles, and looking for cycles would take a third of the time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or Python would look for cycles in every module as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8. Windows would give it a code page that lacks most of the world's letters.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
