"""The reference of commands and options, from their help texts."""

import inspect

import click

from docweir.cli import main
from scripts.docs.tables import code_list, table

# The page explains these once.
_COMMON_OPTIONS = ("--store", "--stack", "--json")


def reference() -> str:
    root = click.Context(main, info_name="docweir")
    commands = _subcommands(root)
    rows = [(f"[`{each.info_name}`](#{each.info_name})", each.command.get_short_help_str(200)) for each in commands]
    sections = [_section(each) for each in commands]
    return "\n\n".join([table(("Command", "What it does"), rows), *sections])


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
    title = context.command_path.removeprefix("docweir ")
    level = 3 + title.count(" ")
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    # Markdown would take a placeholder such as <name> for a tag.
    description = inspect.cleandoc(command.help or "").replace("<", r"\<")
    parts = [f"{'#' * level} {title}", f"`{usage}`", description]

    rows, common = [], []
    for parameter in command.params:
        record = parameter.get_help_record(context)
        if parameter.opts[0] in _COMMON_OPTIONS and not parameter.required:
            common.append(parameter.opts[0])
        elif record and isinstance(parameter, click.Option):
            rows.append((f"`{record[0]}`", record[1].replace("<", r"\<")))
    if rows:
        parts.append(table(("Option", "Meaning"), rows))
    if common:
        parts.append(f"Common options: {code_list(common)}.")
    parts.extend(_section(each) for each in _subcommands(context))
    return "\n\n".join(parts)
