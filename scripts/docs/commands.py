"""The reference of commands and options, from their help texts."""

import inspect
import re

import click

from docweir.cli import main
from scripts.docs.tables import table

# The page explains these once.
_COMMON_OPTIONS = ("--store", "--stack", "--json")
_RANGE = re.compile(r" *\[\d+<=x<=\d+\]")  # Click's note on a number's range


def reference() -> str:
    root = click.Context(main, info_name="docweir")
    commands = _subcommands(root)
    contents = ", ".join(f"[{each.info_name}](#{each.info_name})" for each in commands)
    return "\n\n".join([contents, *map(_section, commands)])


def _subcommands(parent: click.Context) -> list[click.Context]:
    if not isinstance(parent.command, click.Group):
        return []
    found = []
    for name in parent.command.list_commands(parent):
        command = parent.command.get_command(parent, name)
        if command:
            found.append(click.Context(command, parent, info_name=name))
    return found


def _section(context: click.Context) -> str:
    command = context.command
    rows, common = [], []
    for parameter in command.params:
        record = parameter.get_help_record(context)
        if parameter.opts[0] in _COMMON_OPTIONS and not parameter.required:
            common.append(f"[{parameter.opts[0]}]")
        elif record and isinstance(parameter, click.Option):
            rows.append((f"`{record[0]}`", _escaped(_RANGE.sub("", record[1]))))

    title = context.command_path.removeprefix("docweir ")
    level = 3 + title.count(" ")
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != command.options_metavar]
    usage = " ".join([context.command_path, *arguments, *sorted(common, reverse=True)])
    parts = [f"{'#' * level} {title}", f"`{usage}`", _escaped(inspect.cleandoc(command.help or ""))]
    if rows:
        parts.append(table(("Option", "Meaning"), rows))
    parts.extend(map(_section, _subcommands(context)))
    return "\n\n".join(parts)


def _escaped(text: str) -> str:
    """Markdown would take a placeholder such as <name> for a tag."""
    return text.replace("<", r"\<")
