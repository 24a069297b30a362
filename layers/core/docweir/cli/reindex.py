"""`docweir reindex`: move to a new index, while the old one goes on answering."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from docweir.cli.acting import act
from docweir.cli.erase import is_confirmed
from docweir.cli.target import Target, json_option, with_target
from docweir.cli.terminal import Failure, count, one_line, print_json, say

if TYPE_CHECKING:
    from docweir.ports import Ports
    from docweir.reindex.planning import ReindexPlan
    from docweir.reindex.status import ReindexStatus

LISTED = 20
POLL_SECONDS = 5

yes_option = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
wait_option = click.option(
    "--wait", is_flag=True, help="On a stack, show the progress until the work ends or is stuck."
)


@click.group()
def reindex() -> None:
    """Change the embedding model, vector store, key or route, with no blank search.

    A second index is built from stored blocks, and every change reaches both until you drop one.
    """


@reindex.command()
@click.option("--model", metavar="NAME|DIR", help="The new embedding model of a local store. A stack has parameters.")
@click.option("--dry-run", is_flag=True, help="Only show the size and the cost.")
@yes_option
@wait_option
@json_option
@with_target
def start(model: str | None, dry_run: bool, yes: bool, wait: bool, as_json: bool, target: Target) -> None:
    """Show the cost of a new index, and build it.

    Search switches to it when every document is confirmed there and the golden cases pass. Run the command again to
    go on after an interruption.
    """
    from docweir.reindex import commands, planning

    ports = target.open()
    if dry_run or not commands.is_building(ports, model):
        plan = planning.plan(ports, model)
        if dry_run and as_json:
            print_json([plan.model_dump()])
        for line in _plan_lines(plan):
            say(line)
        if dry_run:
            return
        if not yes and not is_confirmed("Build it?"):
            raise Failure("Nothing was started. Answer yes, or pass --yes.")
    _run(target, ports, lambda changing: commands.start(changing, model), wait=wait, as_json=as_json)


@reindex.command()
@wait_option
@json_option
@with_target
def status(wait: bool, as_json: bool, target: Target) -> None:
    """Show which index answers, and how far the other one has come."""
    _print(_latest(target.open(), wait=wait and bool(target.stack)), as_json)


@reindex.command()
@click.option("--skip-golden-cases", is_flag=True, help="Switch even if golden cases fail on the other index.")
@wait_option
@json_option
@with_target
def switch(skip_golden_cases: bool, wait: bool, as_json: bool, target: Target) -> None:
    """Let the other index answer: go back to the old one, or try the new one's golden cases again."""
    from docweir.reindex import commands

    def step(ports: "Ports") -> None:
        commands.switch(ports, skip_golden_cases=skip_golden_cases)

    _run(target, target.open(), step, wait=wait, as_json=as_json)


@reindex.command()
@yes_option
@wait_option
@json_option
@with_target
def drop(yes: bool, wait: bool, as_json: bool, target: Target) -> None:
    """Empty the index that does not answer: the old one, or a new one that you give up."""
    from docweir.reindex import commands

    ports = target.open()
    standby = _latest(ports, wait=False).standby
    if standby:
        say(f"This removes every document from {standby}. Going back to it then needs a new build.")
        if standby.knowledge_base_id:
            say("An application that calls Retrieve on that knowledge base itself will find nothing.")
        if not yes and not is_confirmed("Drop it?"):
            raise Failure("Nothing was dropped. Answer yes, or pass --yes.")
    slot = standby.slot if standby else None
    _run(target, ports, lambda changing: commands.drop(changing, slot), wait=wait, as_json=as_json)
    if standby and standby.vector_store == "opensearch":
        change = "VectorStore=s3vectors" if slot == "first" else "SecondVectorStore=none"
        say(f"OpenSearch is billed by the hour even when it is empty. To end that, deploy with {change}.")


def _run(target: Target, ports: "Ports", step: "Callable[[Ports], None]", *, wait: bool, as_json: bool) -> None:
    """Run a command and print the state. Fail if the command has waited for work that is stuck."""
    act(target, step)
    latest = _latest(ports, wait=wait and bool(target.stack))
    _print(latest, as_json)
    if (wait or not target.stack) and latest.is_stuck:
        raise Failure(f"Search still uses {latest.answering}.")


def _latest(ports: "Ports", *, wait: bool) -> "ReindexStatus":
    from docweir.reindex.status import status as read_status

    latest = read_status(ports)
    shown = ""
    while wait and latest.is_working and not latest.is_stuck:
        if _progress_line(latest) != shown:
            shown = _progress_line(latest)
            say(shown)
        time.sleep(POLL_SECONDS)
        latest = read_status(ports)
    return latest


def _plan_lines(plan: "ReindexPlan") -> list[str]:
    lines = [
        f"From: {plan.answering}",
        f"To:   {plan.new}",
        f"{count(plan.documents, 'document')} with {count(plan.chunks, 'chunk')} are embedded again.",
    ]
    if not plan.new.knowledge_base_id:
        return [*lines, "No file is read again, and it costs only this computer's time."]
    lines.append(f"That costs about ${plan.usd:,.2f} once, and the new index about ${plan.monthly_usd:,.2f} a month.")
    if plan.native_usd:
        lines.append(f"${plan.native_usd:,.2f} of it is for the `native` collections, which Bedrock parses again.")
    return [*lines, "Until you drop one of the two, both are billed, and each upload is embedded twice."]


def _progress_line(state: "ReindexStatus") -> str:
    changes = f"{count(state.changes_waiting, 'change')} on the way."
    if state.phase == "kept":
        return f"It is kept up to date. {changes}"
    verb = "removed" if state.phase == "dropping" else "confirmed"
    return f"It is {state.phase}: {state.confirmed:,} of {count(state.documents, 'document')} {verb}. {changes}"


def _print(state: "ReindexStatus", as_json: bool) -> None:
    if as_json:
        print_json([state.model_dump()])
        return
    lines = [f"Answering: {state.answering}"]
    if state.standby:
        lines += [f"Standby:   {state.standby}", _progress_line(state)]
        lines += [f"  {key}: {reason}" for key, reason in list(state.failures.items())[:LISTED]]
        lines += [f"  {case}" for case in state.failed_cases[:LISTED]]
        lines.append(_advice(state))
    for line in lines:
        click.echo(one_line(line))


def _advice(state: "ReindexStatus") -> str:
    if state.failures:
        return f"It has failed on {count(len(state.failures), 'document')}, and tries again after a pause."
    if state.failed_cases:
        return (
            f"It fails {count(len(state.failed_cases), 'golden case')}. Fix them and run `docweir reindex switch`, "
            "add --skip-golden-cases to that, or run `docweir reindex drop`."
        )
    if state.will_switch:
        return "Search switches to it when every document is confirmed there and the golden cases pass."
    if state.phase == "kept":
        return "Go back to it with `docweir reindex switch`, or empty it with `docweir reindex drop`."
    return "The slot is free when every document is removed."
