"""python -m benchmarks.backfill [SCENARIO:DOCUMENTS ...]. The status is 1 if a target is missed."""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.backfill.ledger_reads import ledger_reads
from benchmarks.backfill.reconciling import at_rest, unrecorded
from benchmarks.backfill.scenario import SCENARIOS, simulate
from benchmarks.backfill.uploads import uploads

RUNS = ["uploads:0", "mix:20000", "mix:200000", "at-rest:200000", "unrecorded:200000", "ledger-reads:200000"]
WITHOUT_BACKFILL = {"at-rest": at_rest, "unrecorded": unrecorded, "ledger-reads": ledger_reads}
UPLOADS = {
    "uploads": uploads,
    "cold-uploads": partial(uploads, is_cold=True),
    "shared-uploads": partial(uploads, others_calls=5),
}
MAX_RATIO, MAX_JOBS, MAX_PLUMBING, MAX_GROWTH = 1.25, 2, 0.50, 1.1
SCANNERS = {"scans by Reconcile", "scans by Tick", "scans by apply"}  # none of them runs for a document


def misses(result, smaller):
    """`smaller` is an earlier run of the same scenario, if there is one."""
    targets = {
        "none lost": not result["lost"] and "probes unfinished" not in result,
        "nothing paid for twice": not result["paid twice"],
        "no limit passed": not result["faults"],
        "no step scans the ledger": SCANNERS.issuperset(key for key in result["each"] if key.startswith("scans")),
        "deletion": result.get("deletion jobs", 0) <= MAX_JOBS,
        "time": result["ratio"] <= MAX_RATIO,
        "plumbing": sum(result["plumbing"].values()) < MAX_PLUMBING,
    }
    for what in ("requests", "records read") if smaller else ():
        targets[f"flat {what}"] = result["each"][what] <= MAX_GROWTH * smaller["each"][what]
    return [target for target, is_met in targets.items() if not is_met]


def show(result):
    def listed(figures, form):
        return ", ".join(f"{what} {value:{form}}" for what, value in figures.items())

    probes = {key: value for key, value in result.items() if key.startswith(("deletion", "upload"))}
    each = {what: result["each"][what] for what in ("requests", "records read")}
    print(f"{result['scenario']}, {result['route']} route, {result['documents']:,} documents, simulated")
    print(f"  {result['hours']:.2f} hours, {result['ratio']:.3f} times what the quota on {result['quota']} allows")
    print(f"  {result['hours'] * 1000 / result['documents']:.3f} hours for 1,000; lost {result['lost']}")
    print(f"  plumbing ${sum(result['plumbing'].values()):.3f} for 1,000: {listed(result['plumbing'], '.3f')}")
    print(f"  other dollars for 1,000: {listed(result['work'], '.2f')}")
    print(f"  for each document: {listed(each, '.1f')}")
    print(f"  in mid-run, at worst: {listed(probes, ',.0f')}")
    print(f"  peaks: {listed(result['peaks'], ',.0f')}")
    print(f"  missed: {', '.join([*result['missed'], *result['faults']]) or 'nothing'}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"Scenarios: {', '.join([*SCENARIOS, *WITHOUT_BACKFILL, *UPLOADS])}"
    )
    parser.add_argument("runs", nargs="*", default=RUNS)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--route", choices=("chunker", "direct", "managed"), default="chunker")
    options, earlier, has_missed = parser.parse_args(), {}, False
    for name, documents in (run.split(":") for run in options.runs):
        if name in WITHOUT_BACKFILL and options.route != "chunker":
            parser.error(f"{name} runs only on the route chunker")
        run = WITHOUT_BACKFILL.get(name) or partial(UPLOADS.get(name) or partial(simulate, name), route=options.route)
        with ProcessPoolExecutor(1) as process:
            result = process.submit(run, int(documents)).result()
        if name in SCENARIOS:
            result["missed"] = misses(result, earlier.get(name))
        earlier[name], has_missed = result, has_missed or bool(result["missed"])
        print(json.dumps(result), flush=True) if options.json or name not in SCENARIOS else show(result)
    sys.exit(has_missed)


if __name__ == "__main__":
    main()
