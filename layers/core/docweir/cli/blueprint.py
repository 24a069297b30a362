"""`docweir blueprint`: try a schema beside the one that is LIVE, and promote it."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from docweir.cli.target import Target, json_option, with_target
from docweir.cli.terminal import Failure, one_line, say

if TYPE_CHECKING:
    from docweir.parsers.blueprint import Comparison, Found
    from docweir.ports import Ports

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def blueprint() -> None:
    """Try and promote the blueprints that extract fields."""


@blueprint.command("try")
@click.argument("schema", type=_FILE)
@click.argument("samples", nargs=-1, type=_FILE)
@click.option("--max-usd", default=5.0, show_default=True, help="Spend nothing if the trial would cost more.")
@json_option
@with_target
def try_(target: Target, schema: Path, samples: tuple[Path, ...], max_usd: float, as_json: bool) -> None:
    """Run SCHEMA as DEVELOPMENT, and compare it with LIVE.

    The right values of a sample may lie beside it in <sample>.labels.json. With no SAMPLES, it runs on the held files
    of the collections that use the blueprint.
    """
    from docweir.governance import blueprints

    candidate = blueprints.read_blueprint(schema)
    named_samples = blueprints.read_samples(samples)
    ports = _open_stack(target)
    rows = []
    with ExitStack() as files:
        chosen = named_samples or blueprints.held_samples(ports, candidate, files, on_note=say)
        trial = blueprints.Trial.plan(ports, candidate, chosen, max_usd)
        say(f"Trying {candidate.name} on {len(trial.jobs)} samples, for about ${trial.usd:.2f}.")
        for row in trial.run():
            rows.append(row)
            click.echo(json.dumps(row.model_dump()) if as_json else one_line(_line(row)))
    say(_total("DEVELOPMENT", [row.development for row in rows]))
    if "LIVE" in trial.stages:
        say(_total("LIVE", [row.live for row in rows if row.live]))
    if trial.failures:
        raise Failure(*trial.failures)


@blueprint.command()
@click.argument("schema", type=_FILE)
@json_option
@with_target
def promote(target: Target, schema: Path, as_json: bool) -> None:
    """Make SCHEMA the LIVE blueprint of its file's name.

    A schema for pictures or recordings has the key "modality", with the value "image", "audio" or "video".
    """
    from docweir.governance import blueprints

    candidate = blueprints.read_blueprint(schema)
    name = candidate.name
    version = blueprints.promote(_open_stack(target), candidate)
    if as_json:
        click.echo(json.dumps({"blueprint": name, "version": version}))
    else:
        click.echo(f"{name} is LIVE, as version {version}.")
    say(f"Files that were read keep their fields. To pay for reading them again, name {name}@{version} in the policy.")


def _open_stack(target: Target) -> "Ports":
    if not target.stack:
        raise click.UsageError("Blueprints run in Bedrock Data Automation, so give --stack.")
    return target.open()


def _line(row: "Comparison") -> str:
    """Return one field of one sample: what each stage found, and the label."""

    def shown(found: "Found") -> str:
        score = "" if found.confidence is None else f" ({found.confidence:.2f})"
        return f"{found.value!r}{score}{' WRONG' if found.right is False else ''}"

    live = f", LIVE {shown(row.live)}" if row.live else ""
    label = "" if row.label is None else f", label {row.label!r}"
    return f"{row.sample}  {row.field}: DEVELOPMENT {shown(row.development)}{live}{label}"


def _total(stage: str, found: list["Found"]) -> str:
    """Return how well one stage did on all samples."""
    filled = [each for each in found if each.value != ""]
    judged = [each.right for each in found if each.right is not None]
    scores = [each.confidence for each in filled if each.confidence is not None]
    right = f", {sum(judged)} of {len(judged)} labels right" if judged else ""
    weakest = f", weakest {min(scores):.2f}" if scores else ""
    return f"{stage}: {len(filled)} of {len(found)} fields filled{right}{weakest}."
