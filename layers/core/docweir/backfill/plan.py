"""Begins a round of a run. The first round cuts the manifest into slices: groups of files that start together."""

import json
from collections import Counter

from docweir.backfill.runs import load_lines, load_progress, load_run, mark, object_key, save_progress
from docweir.errors import Hold
from docweir.model import manifest
from docweir.model.files import on_disk, size_of
from docweir.model.filters import batches
from docweir.model.holds import HoldCode
from docweir.model.runs import SLICE, Line, Progress, Run, Slice
from docweir.ports import MIN_BATCH_RECORDS, Ports

REFUSED = "refused"  # the part of the report for entries that name no new key


def plan(ports: Ports, run: str) -> list[int]:
    """Begin a round, and return the numbers of the slices (groups of files) that still have files to start."""
    progress = load_progress(ports, run) or _cut_into_slices(ports, load_run(ports, run))
    for number, part in enumerate(progress.slices):
        if part.stage == "counted" and part.totals.get("waiting"):
            ports.objects.delete(object_key("fed", run, number))
            part.stage = "feeding"
            part.batch = None
    progress.round_began_at = ports.now()
    progress.has_looked_again = False
    save_progress(ports, run, progress)

    submitted = set(ports.objects.keys(object_key("fed", run, "")))
    return [number for number in range(len(progress.slices)) if object_key("fed", run, number) not in submitted]


def slice_keys(ports: Ports, run: str, number: int) -> list[str]:
    keys: list[str] = json.loads(ports.objects.get(object_key("slice", run, number)) or b"")
    return keys


def save_lines(ports: Ports, run: str, part: int | str, lines: list[Line]) -> None:
    """Store one part of the run's report."""
    text = "".join(f"{line.model_dump_json()}\n" for line in lines)
    ports.objects.put(object_key("lines", run, part), text.encode())


def ended_lines(ports: Ports, run: str, number: int) -> dict[str, Line]:
    """Return the report's lines for the slice's files that ended in an earlier round, by key."""
    lines = load_lines(ports, object_key("lines", run, number))
    return {line.key: line for line in lines if line.outcome != "waiting"}


def _cut_into_slices(ports: Ports, run: Run) -> Progress:
    own_key = run.folder + manifest.NAME if run.version else None
    try:
        entries = list(manifest.read(_load_manifest(ports, run), run.folder, own_key))
    except Hold as error:
        return Progress(error=f"{error.reason} {error.repair}")
    keys = [entry for entry in entries if isinstance(entry, str)]
    refused = [entry for entry in entries if isinstance(entry, Line)]
    save_lines(ports, run.id, REFUSED, refused)

    progress = Progress(refused=Counter(line.outcome for line in refused))
    for number, some_keys in enumerate(batches(keys, SLICE)):
        ports.objects.put(object_key("slice", run.id, number), json.dumps(some_keys).encode())
        progress.slices.append(Slice(totals={"waiting": len(some_keys)}))
    if len(keys) < MIN_BATCH_RECORDS or not ports.batches:
        mark(ports, "on-demand", run.id)
    return progress


def _load_manifest(ports: Ports, run: Run) -> bytes:
    if run.version is None:
        return ports.objects.get(object_key("manifest", run.id)) or b""
    try:
        with ports.inbox.fetch(run.folder + manifest.NAME, run.version) as file:
            manifest.check_size(size_of(file))
            return on_disk(file).read_bytes()
    except FileNotFoundError:
        raise Hold(HoldCode.BAD_MANIFEST, "That version of the manifest is gone.", "Upload it again.") from None
