"""Starts, stops and describes backfill runs. All that a run stores is under `runs/<kind>/<run>` in the work bucket."""

from collections.abc import Iterator
from typing import Literal

from docweir.errors import UsageError
from docweir.model import manifest
from docweir.model.policy import Policy
from docweir.model.record import digest
from docweir.model.runs import Line, Progress, Run, RunState, Summary
from docweir.ports import Ports

Kind = Literal[
    "order",  # what was asked for
    "manifest",  # the names, if `docweir backfill` listed them
    "open",  # a marker: the run must have an execution
    "halt",  # a marker, with the reason: the run starts no more files
    "on-demand",  # a marker: the run does not use batch inference
    "progress",
    "slice",  # the keys of one slice
    "fed",  # how many files of one slice were submitted in this round
    "lines",  # one slice's part of the report
    "report",
    "token",  # the task token of an execution that waits for a batch job
]


def object_key(kind: Kind, run: str, part: int | str | None = None) -> str:
    """Return the key of one of a run's objects."""
    key = f"runs/{kind}/{run}"
    return key if part is None else f"{key}/{part}"


def ids(ports: Ports, kind: Kind) -> list[str]:
    """Return the ids of the runs that have an object of this kind."""
    return [key.rpartition("/")[2] for key in ports.objects.keys(object_key(kind, ""))]


def load_run(ports: Ports, run: str) -> Run:
    body = ports.objects.get(object_key("order", run))
    if not body:
        raise UsageError(f"There is no run {run}. `docweir backfill --list` shows them.")
    return Run.model_validate_json(body)


def load_progress(ports: Ports, run: str) -> Progress | None:
    body = ports.objects.get(object_key("progress", run))
    return Progress.model_validate_json(body) if body else None


def save_progress(ports: Ports, run: str, progress: Progress) -> None:
    ports.objects.put(object_key("progress", run), progress.model_dump_json().encode())


def is_marked(ports: Ports, kind: Kind, run: str) -> bool:
    return ports.objects.get(object_key(kind, run)) is not None


def mark(ports: Ports, kind: Kind, run: str) -> None:
    ports.objects.put(object_key(kind, run), b"")


def start_uploaded(ports: Ports, key: str, version: str, policy: Policy) -> None:
    """Start the run for one version of an uploaded manifest. A repeated event starts no second run."""
    run_id = digest(key, version)[:12]
    collection = policy.collection(key)
    if not collection or is_marked(ports, "open", run_id) or is_marked(ports, "progress", run_id):
        return
    run = Run(
        id=run_id,
        folder=key.removesuffix(manifest.NAME),
        version=version,
        cap=collection.run_cap,
        owner=collection.owner,
        started_at=ports.now(),
    )
    _save_run(ports, run)
    _open(ports, run_id)


def start(ports: Ports, folder: str, keys: list[str], cap: float, *, retry: bool = False) -> str:
    """Write a manifest for these keys, start a run on it, and return the run's id.

    `cap` is the most dollars that it may spend. With `retry`, files that failed before are tried again.
    """
    run_id = digest(folder, ports.now())[:12]
    names = (key.removeprefix(folder) for key in keys)
    ports.objects.put(object_key("manifest", run_id), manifest.write(names))
    collection = ports.ledger.policy().policy.collection(folder)
    owner = collection.owner if collection else None
    _save_run(ports, Run(id=run_id, folder=folder, cap=cap, owner=owner, retry=retry, started_at=ports.now()))
    _open(ports, run_id)
    return run_id


def halt(ports: Ports, run: str, reason: str) -> None:
    """Pause a run, so that it starts no more files. Those in progress are finished, because they are paid for."""
    ports.objects.put(object_key("halt", run), reason.encode())


def resume(ports: Ports, run: str, cap: float | None = None) -> None:
    """Continue a run, with a new cap if one is given."""
    order = load_run(ports, run)
    if cap is not None:
        order.cap = cap
    # Save the cap first, or the old one could halt the run again.
    _save_run(ports, order)
    ports.objects.delete(object_key("halt", run))
    _open(ports, run)


def open_run_for(ports: Ports, folder: str) -> str | None:
    """Return the id of a run over this folder that has not ended, or None if there is none."""
    for run in ids(ports, "open"):
        if load_run(ports, run).folder == folder:
            return run
    return None


def summaries(ports: Ports) -> list[Summary]:
    """Return the summary of every run, oldest first."""
    found = [summary(ports, run) for run in ids(ports, "order")]
    return sorted(found, key=lambda each: each.started_at)


def summary(ports: Ports, run: str, *, is_open: bool | None = None) -> Summary:
    """Return the run's state and totals. A run that is about to close passes `is_open=False`."""
    order = load_run(ports, run)
    if is_open is None:
        # Read the marker before the progress, so that a closed run's progress is its final one.
        is_open = is_marked(ports, "open", run)
    progress = load_progress(ports, run) or Progress()
    totals = progress.totals
    halt_reason = ""
    if is_open or totals["waiting"]:
        halt_reason = (ports.objects.get(object_key("halt", run)) or b"").decode()
    return Summary(
        run=run,
        folder=order.folder,
        owner=order.owner,
        started_at=order.started_at,
        state=_state(progress, is_open=is_open, is_halted=bool(halt_reason)),
        reason=progress.error or halt_reason or None,
        total=sum(totals.values()),
        live=totals["live"],
        held=totals["held"],
        failed=totals["failed"],
        skipped=totals["skipped"],
        waiting=totals["waiting"],
        usd=round(ports.ledger.spent(run), 6),
        cap=order.cap,
        notes=progress.notes,
        report=object_key("report", run),
    )


def report(ports: Ports, run: str) -> Iterator[Line]:
    """Return a line for each entry of the manifest, as of the run's last end or pause."""
    return load_lines(ports, object_key("report", run))


def load_lines(ports: Ports, key: str) -> Iterator[Line]:
    body = ports.objects.get(key) or b""
    return map(Line.model_validate_json, body.splitlines())


def _state(progress: Progress, *, is_open: bool, is_halted: bool) -> RunState:
    if is_open:
        return "pausing" if is_halted else "running"
    if progress.error:
        return "failed"
    return "paused" if progress.totals["waiting"] else "finished"


def _save_run(ports: Ports, run: Run) -> None:
    ports.objects.put(object_key("order", run.id), run.model_dump_json().encode())


def _open(ports: Ports, run: str) -> None:
    mark(ports, "open", run)
    ports.machines.start_run(run)
