"""`docweir estimate`: what a folder would cost on AWS."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from docweir.api import DEFAULT_STORE
from docweir.cli.target import json_option, store_option
from docweir.cli.terminal import Failure, count, one_line, print_json, say
from docweir.model.embedding import DEFAULT, MODELS

if TYPE_CHECKING:
    from docweir.costs.bill import Bill
    from docweir.costs.estimate import Estimate
    from docweir.model.embedding import EmbeddingModel


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, readable=False, path_type=Path))
@click.option(
    "--parser", type=click.Choice(["auto", "economy"]), default="auto", show_default=True, help="As in a policy."
)
@click.option("--region", default="us-east-1", show_default=True, help="Whose Data Automation quotas the hours assume.")
@click.option(
    "--embedding-model",
    type=click.Choice(list(MODELS)),
    default=DEFAULT,
    show_default=True,
    help="As the stack's parameter EmbeddingModel.",
)
@click.option("--searches", type=click.IntRange(0, 10**12), default=0, metavar="N", help="Searches in a month.")
@click.option(
    "--files", type=click.IntRange(1, 10**9), metavar="N", help="Take the folder as a sample, and price N such files."
)
@click.option(
    "--totals", "only_totals", is_flag=True, help="Leave the files out. With --json, print each route's bill."
)
@store_option
@json_option
def estimate(
    folder: Path,
    parser: Literal["auto", "economy"],
    region: str,
    embedding_model: str,
    searches: int,
    files: int | None,
    only_totals: bool,
    store: Path | None,
    as_json: bool,
) -> None:
    """Price a folder on AWS, offline.

    Gives each file's pages, who reads it and whether it will be held. Then come the dollars and hours, beside those
    for sending everything to BDA, and the first load and the monthly cost on each route to a knowledge base.
    """
    from docweir.costs.bill import bills
    from docweir.costs.estimate import totals
    from docweir.local import inbox, walking
    from docweir.model.policy import NO_POLICY

    model = MODELS[embedding_model]
    _check_region(region)
    inbox.check_readable(folder)
    root = walking.Folder(inbox.folder_name(folder), folder.resolve())
    found = walking.walk(root, NO_POLICY.policy, (store or DEFAULT_STORE).resolve())
    for note in found.notes:
        say(one_line(note))
    if region not in model.regions:
        say(f"Knowledge bases in {region} cannot use {model.title}. Choose another --embedding-model or --region.")
    if not as_json and not only_totals:
        click.echo(f"{'read by':<13} {'pages':>6} {'paid':>6} {'USD':>9}  key")
    estimates = []
    for one in _estimate_each({key: Path(entry) for key, entry in found.files.items()}, parser, model):
        estimates.append(one)
        if not only_totals:
            _print_file(one, as_json)

    scale = files / len(estimates) if files and estimates else 1
    of_routes = bills(model, totals(estimates, scale), searches)
    click.echo(_first_load(estimates, region, scale), err=as_json)
    click.echo(_table(of_routes, model, searches), err=as_json)
    if as_json and only_totals:
        print_json(asdict(bill) | {"monthly_usd": bill.monthly_usd} for bill in of_routes)
    if found.problems:
        raise Failure(*found.problems.values())


def _check_region(region: str) -> None:
    from docweir.model.regions import region_named

    if not region_named(region).has_bda:
        raise click.BadParameter(f"{one_line(region)} has no Bedrock Data Automation.", param_hint="--region")


def _estimate_each(
    paths: dict[str, Path], parser: Literal["auto", "economy"], model: "EmbeddingModel"
) -> Iterator["Estimate"]:
    from docweir.costs.estimate import estimate_file
    from docweir.model.record import SIDECAR_SUFFIX

    for key, path in paths.items():
        if not key.endswith(SIDECAR_SUFFIX):
            yield estimate_file(key, path, paths.get(key + SIDECAR_SUFFIX), parser, embedding=model)
        elif key.removesuffix(SIDECAR_SUFFIX) not in paths:
            say(f"{one_line(key)} is not used: it is the sidecar of no file.")


def _print_file(one: "Estimate", as_json: bool) -> None:
    if as_json:
        print_json([asdict(one)])
        return
    length = f"{one.seconds:,.0f} s" if one.seconds else f"{one.pages or '-'}"
    click.echo(f"{one.route:<13} {length:>6} {one.paid_pages or '-':>6} {one.usd:>9.4f}  {one_line(one.key)}")
    if one.reason:
        click.echo(one_line(f"    {one.reason} {one.repair}"))


def _first_load(estimates: "list[Estimate]", region: str, scale: float) -> str:
    """Return the folder's dollars and hours with docweir, and with every file sent to BDA."""
    from docweir.costs.estimate import hours
    from docweir.model import prices
    from docweir.model.regions import region_named

    def total(name: str) -> float:
        return scale * float(sum(getattr(one, name) for one in estimates))

    quotas = region_named(region).bda_quotas
    files = count(round(scale * len(estimates)), "file")
    held = scale * sum(one.route == "held" for one in estimates)
    our_hours = hours(estimates, quotas, scale=scale)
    bda_hours = hours(estimates, quotas, all_bda=True, scale=scale)
    return (
        f"\n{files}, {held:,.0f} likely to be held. The parser gets {total('paid_pages'):,.0f} of "
        f"{count(round(total('pages')), 'page')} and {total('seconds') / 60:,.1f} minutes of recordings.\n"
        f"docweir            ${total('usd'):>10,.2f} {our_hours:>8,.2f} hours"
        f"   (${total('parser_usd'):,.2f} of it for the parser)\n"
        f"everything to BDA  ${total('all_bda_usd'):>10,.2f} {bda_hours:>8,.2f} hours\n"
        f"Prices are us-east-1's of {prices.AS_OF}, and hours rest on assumed speeds and {region}'s quotas."
    )


def _table(bills: "list[Bill]", model: "EmbeddingModel", searches: int) -> str:
    """Return each route's dollars: once, in each month, and the three parts of a month."""
    headings = ("first load", "a month", "stack", "storage", "searches")
    lines = [
        f"\nIn US dollars, with {model.title} and --searches {searches}:",
        f"{'route':<13}" + "".join(f"{heading:>11}" for heading in headings),
    ]
    for bill in bills:
        cells = "".join(f"{usd:>11,.2f}" for usd in bill.columns)
        lines.append(f"{bill.route:<13}{cells}  {bill.how}")
    return "\n".join(lines)
