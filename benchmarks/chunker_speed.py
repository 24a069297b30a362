"""CPU time of `docweir chunk` against chonkie with its tokenizer: `python benchmarks/chunker_speed.py SETS`.

The sets' documents are repeated to 14 MB. docweir is timed as users run it, with start-up, reading and JSON output.
The peer is timed on its splitting alone, with its tokenizer loaded and the text in memory. So is `chunk_markdown`.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["TOKENIZERS_PARALLELISM"] = "false"  # threads would add to the peer's CPU time

from chunkers import COMMAND, chonkie
from measure import row, table

import docweir

TARGET_BYTES, RUNS = 14_000_000, 3


def command_seconds(files: list[Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([COMMAND, "chunk", *files, "--json"], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def api_seconds(files: list[Path]) -> float:
    texts = [file.read_bytes().decode() for file in files]
    started = time.process_time()
    for text in texts:
        docweir.chunk_markdown(text)
    return time.process_time() - started


def peer_seconds(files: list[Path]) -> float:
    texts, seconds = [file.read_bytes().decode() for file in files], 0.0
    for text in texts:
        split = chonkie(300)  # a new one each time, or it would remember the repeats
        started = time.process_time()
        split(text)
        seconds += time.process_time() - started
    return seconds


def main(sets: Path) -> None:
    documents = sorted(sets.glob("*/documents/*"))
    everything = b"\n\n".join(document.read_bytes() for document in documents)
    copies = max(round(TARGET_BYTES / len(everything)), 1)
    layouts = {
        "as they are": [(document.name, document.read_bytes()) for document in documents] * copies,
        "joined": [("joined.md", everything)] * copies,
    }
    table("documents", "files", "chonkie, MB per CPU second", "`docweir chunk`", "ratio", "`chunk_markdown`", "ratio")
    for layout, contents in layouts.items():
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{number}-{name}") for number, (name, _) in enumerate(contents)]
            megabytes = sum(file.write_bytes(data) for file, (_, data) in zip(files, contents, strict=True)) / 1e6
            theirs = min(peer_seconds(files) for _ in range(RUNS))
            cells = [f"{megabytes / theirs:.1f}"]
            for timed in (command_seconds, api_seconds):
                ours = min(timed(files) for _ in range(RUNS))
                cells += [f"{megabytes / ours:.1f}", f"{theirs / ours:.1f}"]
        row(layout, f"{len(files):,}", *cells)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
