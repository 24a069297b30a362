"""`docweir chunk`: prints the chunks that files would put into the index."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from docweir.api import chunk_file
from docweir.cli.terminal import Failure, one_line, plain, say
from docweir.errors import Hold

if TYPE_CHECKING:
    from docweir.chunking import Chunk
    from docweir.model.chunk_settings import ChunkSettings

_LINES_PER_WRITE = 500  # click flushes each write, which is slow for many chunks


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--strategy",
    type=click.Choice(["sections", "fixed", "records", "code", "whole"]),
    help="Where to cut.  [default: sections]",
)
@click.option("--max-tokens", type=int, help="A hard limit on each chunk, from 16 to 8192.")
@click.option("--overlap-percent", type=int, help="For `fixed`: how much of a chunk the next repeats.  [default: 20]")
@click.option("--heading-pattern", "heading_patterns", multiple=True, metavar="REGEX", help="Repeats, outermost first.")
@click.option("--record-pattern", metavar="REGEX", help="For `records`. Named groups become metadata.")
@click.option("--strings-only", is_flag=True, help="Write every metadata value as a string.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
def chunk(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Print the chunks of files. Needs no store, and uses a sidecar that lies beside a file."""
    settings = _settings(options)
    failures = []
    for name in files:
        try:
            chunks = chunk_file(name, settings, on_note=partial(_note, name))
        except (Hold, OSError) as error:
            failures.append(f"{one_line(name)}: {error}")
            continue
        if as_json:
            _print_json(name, chunks)
        else:
            _print_text(name, chunks)
    if failures:
        raise Failure(*failures)


def _settings(options: dict[str, Any]) -> "ChunkSettings":
    """Turn the command's options into chunk settings. An error names the option that is wrong."""
    from pydantic import ValidationError

    from docweir.model.chunk_settings import ChunkSettings

    options["strategy"] = options["strategy"] or ("records" if options["record_pattern"] else "sections")
    try:
        return ChunkSettings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        option = "".join(f"--{str(name).replace('_', '-')}: " for name in problem["loc"][:1])
        raise click.UsageError(plain(option + problem["msg"].removeprefix("Value error, "))) from None


def _note(name: str, note: str) -> None:
    say(f"{one_line(name)}: {note}")


def _print_json(name: str, chunks: list["Chunk"]) -> None:
    from pydantic_core import to_json

    document = name.encode(errors="backslashreplace").decode()
    for start in range(0, len(chunks), _LINES_PER_WRITE):
        lines = []
        for each in chunks[start : start + _LINES_PER_WRITE]:
            record = {"document": document, "text": each.text, "metadata": each.metadata}
            lines.append(to_json(record, ensure_ascii=True))
        click.echo(b"\n".join(lines))


def _print_text(name: str, chunks: list["Chunk"]) -> None:
    from docweir.cli.search import citation
    from docweir.search.search import Hit

    for number, each in enumerate(chunks):
        hit = Hit(key=plain(name), text=each.text, score=0, metadata=each.metadata)
        click.secho(one_line(f"[{number}] {citation(hit)}"), bold=True)
        click.echo(plain(each.text) + "\n")
