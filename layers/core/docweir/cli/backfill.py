"""`docweir backfill`: load files that are already in the inbox, within a budget, and follow the run."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from docweir.cli.runs import print_report, print_runs, wait_for
from docweir.cli.target import Target, json_option, with_target
from docweir.cli.terminal import count, print_json, say

if TYPE_CHECKING:
    from docweir.ports import Ports


@click.command()
@click.argument("prefix", required=False)
@click.option("--cap", type=click.FloatRange(0, 10**9), metavar="USD", help="Pause the run before it spends more.")
@click.option("--yes", is_flag=True, help="Start without asking.")
@click.option("--dry-run", is_flag=True, help="Only show the estimate.")
@click.option("--no-wait", is_flag=True, help="Leave a stack's run to itself.")
@click.option("--follow", metavar="RUN", help="Follow a run, and show its report.")
@click.option("--stop", metavar="RUN", help="Start no more of its files.")
@click.option("--resume", metavar="RUN", help="Go on with a paused run, perhaps with a higher --cap.")
@click.option("--retry", metavar="RUN", help="Start a run on the files that failed in that one.")
@click.option("--list", "listing", is_flag=True, help="List the runs.")
@json_option
@with_target
def backfill(
    prefix: str | None,
    cap: float | None,
    yes: bool,
    dry_run: bool,
    no_wait: bool,
    follow: str | None,
    stop: str | None,
    resume: str | None,
    retry: str | None,
    listing: bool,
    as_json: bool,
    target: Target,
) -> None:
    """Load the files under a prefix, within quotas and a budget.

    It takes files that wait for a manifest or are older than the stack, and those that an earlier reader or chunker
    made. PREFIX is a folder of the inbox, or "" for all of it.
    """
    from docweir.backfill import runs

    if sum(choice is not None for choice in (prefix, follow, stop, resume, retry)) + listing != 1:
        raise click.UsageError("Give one of PREFIX, --follow, --stop, --resume, --retry and --list.")
    if "" in (follow, stop, resume, retry):  # perhaps an unset variable; it must not mean the whole inbox
        raise click.UsageError("RUN is empty. `docweir backfill --list` shows the runs.")
    if cap is not None and (math.isnan(cap) or listing or follow or stop):
        raise click.UsageError("--cap is a number of dollars, for PREFIX, --retry or --resume.")
    if dry_run and prefix is None and not retry:
        raise click.UsageError("--dry-run is for PREFIX or --retry.")

    ports = target.open()
    if listing:
        print_runs(runs.summaries(ports), as_json)
        return
    run = follow or stop or resume
    if run:
        runs.load_run(ports, run)  # this refuses an unknown run
    if stop:
        runs.halt(ports, stop, "Someone stopped it.")
        say(f"Run {stop} starts no more files. Those under way will finish.")
        return
    if not run and not target.stack and not dry_run:
        run = resume = _interrupted_run(ports, prefix, retry)
    if resume:
        runs.resume(ports, resume, cap)
    if not run:
        options = _Start(cap=cap, yes=yes, dry_run=dry_run, as_json=as_json, on_stack=bool(target.stack))
        run = _start(ports, prefix or "", retry, options)
    if not run:
        return

    if not target.stack and not follow:
        _drive_locally(target, run)
    elif target.stack and not no_wait:
        wait_for(ports, run)
    print_report(ports, runs.summary(ports, run), as_json)


@dataclass(frozen=True)
class _Start:
    cap: float | None
    yes: bool
    dry_run: bool
    as_json: bool
    on_stack: bool


def _interrupted_run(ports: "Ports", prefix: str | None, retry: str | None) -> str | None:
    """Return the id of the local run that the same command started and did not finish, or None."""
    from docweir.backfill import runs
    from docweir.backfill.survey import as_folder

    folder = runs.load_run(ports, retry).folder if retry else as_folder(prefix or "")
    run = runs.open_run_for(ports, folder)
    if not run or run == retry or runs.is_marked(ports, "halt", run):
        return None
    say(f"Run {run} of this folder has not ended, so it goes on.")
    return run


def _start(ports: "Ports", prefix: str, retry: str | None, options: _Start) -> str | None:
    """Show the estimate, and start a run if there is work and the user agrees. Return its id, or None.

    `retry` is the id of an earlier run whose failed files are to be tried again.
    """
    from docweir.backfill import runs, survey

    if retry:
        found = survey.survey_failures(ports, retry, on_stack=options.on_stack)
        nothing_to_do = "No failed file is there to try again."
    else:
        found = survey.survey_folder(ports, survey.as_folder(prefix), on_stack=options.on_stack)
        nothing_to_do = f"Nothing to do: {count(len(found.keys), 'file')} there, none waiting or outdated."
    if not found.to_do:
        say(nothing_to_do)
        return None

    cap = found.default_cap if options.cap is None else options.cap
    about = "About" if options.on_stack else "On a stack, about"
    say(f"To do: {found.to_do:,} of {count(len(found.keys), 'file')}. By a sample of {found.measured:,}:")
    say(
        f"{about} ${found.usd:,.2f} and {found.hours:,.1f} hours, with "
        f"{count(found.paid_pages, 'page')} for a parser and ${found.model_usd:,.2f} for the model."
    )
    say(f"The run pauses at ${cap:,.2f}.")
    if options.dry_run:
        if options.as_json:
            print_json([{**vars(found), "keys": len(found.keys), "cap": cap}])
        return None
    if not options.yes and not click.confirm("Start it?", err=True):
        raise click.Abort
    run = runs.start(ports, found.folder, found.keys, cap, retry=bool(retry))
    say(f"Run {run} has started.")
    return run


def _drive_locally(target: Target, run: str) -> None:
    from docweir.cli.progress import progress_bars
    from docweir.runtime import local_backfill, loop

    with loop.exclusive(target.store) as store, progress_bars() as progress:
        local_backfill.drive(store, run, progress)
