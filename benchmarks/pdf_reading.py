"""Measure the PDF reader: the share of pages routed, speed beside its peers, and growth with a file's length.

python benchmarks/pdf_reading.py FOLDER [--peers PYTHON [--files N]] [--growth LONG.pdf]

PYTHON is an interpreter that has pymupdf4llm. That library is AGPL, so it gets an environment of its own.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from docweir.errors import Hold
from docweir.parsers.routing import pages_for_parser
from docweir.readers.pdf import read_pdf

# Each script reads its first file once before the clock starts, so that loading a model is not counted.
TIME_READER = """
import pathlib, sys, time
{setup}
paths = [pathlib.Path(name) for name in sys.argv[1:]]
read(paths[0])
start = time.process_time()
for path in paths:
    read(path)
print(time.process_time() - start)
"""
OURS = "from docweir.readers.pdf import read_pdf as read"
PYMUPDF4LLM = "import pymupdf4llm; read = lambda path: pymupdf4llm.to_markdown(str(path), use_ocr=False)"

TIME_AND_PEAK = """
import pathlib, sys, time
from docweir.readers.pdf import read_pdf
start = time.process_time()
read_pdf(pathlib.Path(sys.argv[1]))
peak = pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(f"{time.process_time() - start:.1f} CPU seconds, peak {int(peak) / 1024:.0f} MB")
"""


def report_routing(folder: Path) -> list[Path]:
    """Print how many pages go to a parser, and return the files that could be read."""
    readable = []
    reasons: Counter[str] = Counter()
    pages = economy_pages = 0
    start = time.process_time()
    for path in sorted(folder.glob("*.pdf")):
        try:
            extraction = read_pdf(path)
        except Hold as hold:
            print(f"{path.name}: held, {hold.code}")
            continue
        readable.append(path)
        pages += extraction.pages or 0
        reasons.update(hard.reason for hard in extraction.hard_pages)
        economy_pages += len(pages_for_parser(extraction.hard_pages, "economy"))
    print(f"{pages} pages, {pages / (time.process_time() - start):.0f} for each CPU second")
    print(f"auto routes {reasons.total() / pages:.1%} {dict(reasons)}; economy routes {economy_pages / pages:.1%}")
    return readable


def report_speed_beside_peer(paths: list[Path], peer_python: str) -> None:
    pages = sum(len(pypdfium2.PdfDocument(path)) for path in paths)
    speeds = []
    for name, python, setup in (("docweir", sys.executable, OURS), ("pymupdf4llm", peer_python, PYMUPDF4LLM)):
        output = subprocess.check_output([python, "-c", TIME_READER.format(setup=setup), *paths], text=True)
        speeds.append(pages / float(output.split()[-1]))
        print(f"{name}: {speeds[-1]:.2f} pages for each CPU second, on {pages} pages")
    print(f"ratio {speeds[0] / speeds[1]:.1f}")


def report_growth(source: Path) -> None:
    """Read the source's pages over and over, in a new process for each length. This works on Linux only."""
    original = pypdfium2.PdfDocument(source)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.pdf")
        for count in (300, 3000):
            document = pypdfium2.PdfDocument.new()
            document.import_pages(original, [page % len(original) for page in range(count)])
            document.save(path)
            result = subprocess.check_output([sys.executable, "-c", TIME_AND_PEAK, path], text=True)
            print(f"{count} pages: {result.strip()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--files", type=int, metavar="N", help="time only the first N, since the peer is slow")
    parser.add_argument("--growth", type=Path, metavar="LONG.pdf")
    options = parser.parse_args()
    files = report_routing(options.folder)
    if options.peers:
        report_speed_beside_peer(files[: options.files], options.peers)
    if options.growth:
        report_growth(options.growth)
