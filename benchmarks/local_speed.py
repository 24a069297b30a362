"""Each command and the Python API: `python benchmarks/local_speed.py [ingest] [reindex] [files] [scans] [store]`.

Commands run as users run them, start-up included. docs/explanation/figures.md has the method.
"""

import json
import multiprocessing
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import inputs
import numpy as np
from measure import Cost, command, figures, middle, program, row, seconds, table, timed

import docweir
from docweir.local.cores import CORES
from docweir.local.embedder import OnnxEmbedder, Vectors
from docweir.runtime import loop
from docweir.runtime.store import open_store

SIZES = "Small, wall / CPU s", "Peak MB", "Large, wall / CPU s", "Peak MB"
SECOND_MODEL = "sentence-transformers/all-MiniLM-L12-v2"
Rows = Iterator[tuple[str, Cost]]


def python(code: str, *arguments: object) -> Cost:
    return program(sys.executable, "-c", f"import sys, docweir; {code}", *arguments)


def side_by_side(title: str, small: Rows, large: Rows) -> None:
    table(title, *SIZES)
    for (what, first), (_, second) in zip(small, large, strict=True):
        row(what, *figures(first), *figures(second))


def ingest(scratch: Path) -> None:
    table(f"`ingest` on {CORES} cores", "Embedding alone, wall / CPU s", "`ingest`", "Ratio", "Peak MB")
    for files, sections in ((4, 500), (500, 4)):
        store = scratch / f"store{files}"
        whole = command("ingest", inputs.notes(scratch / f"{files}", files, sections), "--store", store)
        texts = [text for (text,) in open_store(store).database.run("SELECT text FROM chunks")]
        alone = timed(lambda texts=texts: OnnxEmbedder().embed(texts))
        ratio = f"{whole.wall / alone.wall:.2f} / {whole.cpu / alone.cpu:.2f}"
        row(f"{len(texts):,} chunks in {files} files", seconds(alone), seconds(whole), ratio, f"{whole.megabytes:.0f}")


def reindex(scratch: Path) -> None:
    """A change of model embeds every chunk again, so it cannot be faster than that."""
    table(
        "A change of the local model", "Embedding alone, wall / CPU s", "`reindex start`", "Ratio", "`switch`", "`drop`"
    )
    for files in (25, 250):
        store = scratch / f"store{files}"
        command("ingest", inputs.notes(scratch / f"{files}", files, 4), "--store", store)
        texts = [text for (text,) in open_store(store).database.run("SELECT text FROM chunks")]
        alone = timed(lambda texts=texts: OnnxEmbedder(SECOND_MODEL).embed(texts))
        start = command("reindex", "start", "--model", SECOND_MODEL, "--yes", "--store", store)
        switch = command("reindex", "switch", "--store", store)
        drop = command("reindex", "drop", "--yes", "--store", store)
        ratio = f"{start.wall / alone.wall:.2f} / {start.cpu / alone.cpu:.2f}"
        row(f"{len(texts):,} chunks", seconds(alone), seconds(start), ratio, seconds(switch), seconds(drop))


def files(scratch: Path) -> None:
    side_by_side("With no store", _on_files(scratch / "small", 1), _on_files(scratch / "large", 200))


def _on_files(folder: Path, pages: int) -> Rows:
    folder.mkdir()
    made = {"md": inputs.prose(pages / 40), "pdf": inputs.pdf(pages), "docx": inputs.docx(pages / 40)}
    for kind, body in (made | {"xlsx": inputs.xlsx(1000 * pages)}).items():
        (folder / f"file.{kind}").write_bytes(body)
    yield "`--help`", middle(command("--help") for _ in range(3))
    for kind in ("pdf", "docx", "xlsx"):
        yield f"`extract`, {kind.upper()}", command("extract", folder / f"file.{kind}")
    archive = shutil.make_archive(f"{folder}-all", "zip", folder)
    yield "`extract`, a ZIP of those four files", command("extract", archive)
    yield "`chunk`, Markdown", command("chunk", folder / "file.md", "--json")
    yield "`estimate`, those four files", command("estimate", folder)
    yield "`import docweir`", python("")
    yield "`chunk_file`, PDF", python("docweir.chunk_file(sys.argv[1])", folder / "file.pdf")
    yield "`chunk_markdown`", python("docweir.chunk_markdown(open(sys.argv[1]).read())", folder / "file.md")


def scans(scratch: Path) -> None:
    side_by_side("On a scan of 1 page, or of 10", _on_scan(scratch / "small", 1), _on_scan(scratch / "large", 10))


def _on_scan(place: Path, pages: int) -> Rows:
    def run(*arguments: object) -> Cost:
        return command(*arguments, "--store", place / "store")

    folder = place / "docs"
    folder.mkdir(parents=True)
    (folder / "scan.pdf").write_bytes(inputs.scan_with_a_blurred_line(pages))
    yield "`ingest`, with OCR and the gate", run("ingest", folder)
    yield "`review show`", run("review", "show", "docs/scan.pdf")
    yield "`review approve`", run("review", "approve", "docs/scan.pdf")
    yield "`review undo`", run("review", "undo", "docs/scan.pdf")


class RandomVectors:
    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.random.default_rng().standard_normal((len(texts), 384), dtype=np.float32)


def _fill(place: Path, count: int) -> None:
    """A real store, but for its vectors. One file is empty, so that it is held."""
    folder = inputs.notes(place / "docs", count, 10)
    (folder / "held.md").touch()
    loop.ingest(open_store(place / "store", embedder=RandomVectors()), folder, loop.Progress())


def store(scratch: Path) -> None:
    side_by_side("On a store", _on_store(scratch / "small", 10), _on_store(scratch / "large", 10_000))


def _on_store(place: Path, count: int) -> Rows:
    def run(*arguments: object) -> Cost:
        return command(*arguments, "--store", place / "store")

    place.mkdir()
    (filling := multiprocessing.Process(target=_fill, args=(place, count))).start()  # its memory is not to count
    filling.join()
    folder = place / "docs"
    yield "`ingest`, nothing changed", run("ingest", folder)
    yield "`search`", middle(run("search", inputs.words(10)) for _ in range(3))
    yield "`search --expand`", run("search", inputs.words(10), "--expand")
    yield "`search --rerank`", middle(run("search", inputs.words(10), "--rerank") for _ in range(3))
    yield "`published KEY`", run("published", "docs/1.md")
    yield "`reindex start --dry-run`", run("reindex", "start", "--model", SECOND_MODEL, "--dry-run")
    yield from _on_client(docweir.Client(place / "store"))
    yield "`status`", run("status")
    yield "`status KEY`", run("status", "docs/1.md")
    with (folder / "1.md").open("a") as file:
        file.write(inputs.words(10))
    yield "`ingest`, one section edited", run("ingest", folder)
    yield "`rollback KEY`", run("rollback", "docs/1.md")
    yield "`erase KEY`", run("erase", "docs/2.md", "--yes")
    yield "`review list`", run("review", "list")
    (folder / "held.md").write_text(inputs.paragraph())
    yield "`retry KEY`", run("retry", "docs/held.md")
    golden, policy = _governance(place)
    yield "`check`, 10 cases", run("check", golden)
    yield "`check --reconcile`", run("check", "--reconcile")
    yield "`check --lifecycle`", run("check", "--lifecycle")
    (folder / "more").mkdir()
    inputs.notes(folder / "more/new", 10, 10)
    yield "`backfill`, 10 new files", run("backfill", "docs/more/", "--yes")
    yield "`apply --dry-run`, relabelling every file", run("apply", policy, "--dry-run")


def _on_client(client: docweir.Client) -> Rows:
    client.search("warm up")
    queries = [inputs.words(10) for _ in range(100)]
    costs = sorted(timed(lambda query=query: client.search(query)) for query in queries)
    yield "`Client.search`, warm: median of 100 queries", middle(costs)
    yield "the same, 95th percentile", costs[94]


def _governance(place: Path) -> tuple[Path, Path]:
    """JSON is YAML too."""
    caller = {"tenant": "default", "audiences": ["private"]}
    cases = [{"question": inputs.words(10), "caller": caller, "must_not_find": ["docs/2.md"]} for _ in range(10)]
    (golden := place / "golden.yaml").write_text(json.dumps({"format": 1, "cases": cases}))
    labels = {"tenant": "example", "audience": "staff", "trust": "reviewed", "retention": "forever"}
    collection = {"prefix": "docs/", "owner": "docs@example.com", "purpose": "Be timed", **labels}
    (policy := place / "docweir.yaml").write_text(json.dumps({"collections": [collection]}))
    return golden, policy


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ingest, reindex, files, scans, store)}
    for part in [parts[name] for name in sys.argv[1:] or parts]:
        with tempfile.TemporaryDirectory() as directory:
            part(Path(directory))
