"""Printing. Keys, reasons and passages come from documents, so none may reach the terminal as a command."""

import json
import re
from collections.abc import Iterable, Mapping

import click

# Control characters, the marks that break or reorder a line, and the stand-ins for bytes that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """Return the text with control characters written as escapes, so that it cannot control the terminal."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text))


class Failure(click.ClickException):
    """An error that prints a message and exits with status 1. Each argument is one line, with line breaks escaped."""

    def __init__(self, *lines: object) -> None:
        super().__init__("\n".join(map(one_line, lines)))


def one_line(text: object) -> str:
    """Return the text as `plain` does, with its line breaks spelled out too."""
    return plain(text).replace("\n", "\\n")


def say(text: object) -> None:
    """Print one line that is not the command's result, on stderr."""
    click.echo(one_line(text), err=True)


def print_json(records: Iterable[Mapping[str, object]]) -> None:
    for record in records:
        click.echo(json.dumps(record))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
