"""`docweir search`: prints the passages that answer a question, with their citations."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from docweir.cli.target import Target, json_option, with_target
from docweir.cli.terminal import one_line, plain, print_json, say

if TYPE_CHECKING:
    from docweir.ports import Ports
    from docweir.search.hit import Hit
    from docweir.search.query import Query

_OPTIONS = {"text": "QUERY", "tenant": "--tenant", "audiences": "--audience", "limit": "--limit"}


@click.command()
@click.argument("text", metavar="QUERY", required=False)
@click.option(
    "--image",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Find what looks like this picture, in place of QUERY. It needs EmbeddingModel=nova-multimodal.",
)
@click.option("--tenant", metavar="NAME", help="The caller's tenant.  [default: default]")
@click.option(
    "--audience", "audiences", multiple=True, metavar="NAME", help="The caller's; repeats.  [default: private]"
)
@click.option("--filter", "where", metavar="JSON", help="Bedrock's filter JSON, on any metadata key.")
@click.option("--limit", type=int, default=5, show_default=True, help="How many passages, up to 100.")
@click.option("--expand", is_flag=True, help="Print each passage's whole section.")
@click.option("--rerank", is_flag=True, help="Have a reranking model order the best candidates again.")
@click.option(
    "--candidates",
    type=click.Choice(["all", "vectors"]),
    default="all",
    show_default=True,
    help="With vectors, use no keyword search, like a knowledge base that has none.",
)
@click.option("--answer", is_flag=True, help="Have a Bedrock model answer from the passages, with citations.")
@json_option
@with_target
def search(answer: bool, as_json: bool, target: Target, **options: Any) -> None:
    """Find passages, each with its file, section and page or time."""
    query = _query(**options)
    ports = target.open()
    print_results = _print_answer if answer else _print_passages
    hits = print_results(ports, query, as_json)
    if not hits:
        say(_why_nothing(ports, query))
    elif not any(hit.relevant for hit in hits):
        no_answer = " No model was asked for an answer." if answer else ""
        say(f"Nothing relevant was found. The passages above are only the nearest.{no_answer}")


def _print_passages(ports: "Ports", query: "Query", as_json: bool) -> list["Hit"]:
    from docweir.search.search import search

    hits = search(ports, query)
    if as_json:
        print_json(hit.model_dump() for hit in hits)
    else:
        _print_hits(hits)
    return hits


def _print_hits(hits: list["Hit"]) -> None:
    for rank, hit in enumerate(hits, 1):
        heading = click.style(f"{rank}. {one_line(citation(hit))}", bold=True)
        click.echo(f"\n{heading}\n{textwrap.indent(plain(hit.text), '   ')}")
        if hit.url:
            click.echo(f"   Link: {one_line(hit.url)}")
        for figure in hit.figures:
            click.echo(f"   Figure: {one_line(figure)}")
        for key in hit.copies:
            click.echo(f"   Also in: {one_line(key)}")


def _print_answer(ports: "Ports", query: "Query", as_json: bool) -> list["Hit"]:
    from docweir.search.answer import answer

    reply = answer(ports, query)
    if as_json:
        for number, hit in enumerate(reply.hits, 1):
            print_json([hit.model_dump() | {"answer": reply.text, "number": number, "cited": number in reply.cited}])
    elif reply.text is None:
        _print_hits(reply.hits)
    else:
        click.echo(f"{plain(reply.text)}\n")
        for number in reply.cited:
            hit = reply.hits[number - 1]
            click.echo(f"[{number}] {one_line(citation(hit))}")
            if hit.url:
                click.echo(f"    {one_line(hit.url)}")
    if reply.text is not None and not reply.cited:
        say("The answer cites no passage, so do not rely on it.")
    return reply.hits


def _query(text: str | None, image: Path | None, where: str | None, **options: Any) -> "Query":
    """Return the query for these options. A wrong value is reported under its option's name."""
    from pydantic import ValidationError

    from docweir.search.query import build_query

    if (text is None) == (image is None):
        raise click.UsageError("Give either QUERY or --image.")
    if image and options["rerank"]:
        raise click.UsageError("A reranking model compares words, so --rerank cannot be used with --image.")
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if where is not None:
        given["where"] = _filter(where)
    try:
        return build_query(text or "", image, **given)
    except ValidationError as error:
        first = error.errors()[0]
        field = first["loc"][0] if first["loc"] else "where"
        option = _OPTIONS.get(str(field), "--filter")
        raise click.BadParameter(first["msg"].removeprefix("Value error, "), param_hint=option) from error
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--image") from error


def _filter(text: str) -> object:
    try:
        # `null` must be refused like any other wrong filter, and not be taken for no filter.
        return json.loads(text, object_pairs_hook=_without_repeats) or {}
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}", param_hint="--filter") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse an object that repeats a name. JSON would keep only the last one, and so drop a condition."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise click.BadParameter('an object repeats a name. Join conditions with "andAll".', param_hint="--filter")
    return members


def citation(hit: "Hit") -> str:
    """Return where a hit is from: its key, the file inside it, its section, pages or times, and speaker."""
    facts: dict[str, Any] = hit.metadata
    section, member = facts.get("section", ""), facts.get("member_path", "")
    parts = [hit.key, member, section.removeprefix(member).removeprefix(" > ") if member else section]
    if "page_start" in facts:
        first, last = int(facts["page_start"]), int(facts.get("page_end", facts["page_start"]))
        parts.append(f"page {first}" if first == last else f"pages {first}-{last}")
    if "start_seconds" in facts:
        parts.append("-".join(_clock(facts[end]) for end in ("start_seconds", "end_seconds") if end in facts))
    return " | ".join(filter(None, [*parts, facts.get("speaker")]))


def _clock(time: float | str) -> str:
    minutes, seconds = divmod(int(float(time)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _why_nothing(ports: "Ports", query: "Query") -> str:
    if not ports.ledger.policy().policy.filters(query.caller):
        return f"No passages: no collection is open to {query.caller}. Pass --tenant and --audience as in the policy."
    return "No passages match the filter." if query.where else "No passages. `docweir status` shows what is live."
