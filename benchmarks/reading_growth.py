"""Time the reading of each format at a usual size and at ten times that, in CPU seconds.

Run `python -m benchmarks.reading_growth [--against PYTHON] [FORMAT ...]`. PYTHON is the interpreter of another
installation of docweir, which is then timed on the same files. The older Office formats and OpenDocument need
LibreOffice's `soffice` on PATH, and are left out without it.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import row, table
from benchmarks.reading_inputs import CONVERTED, FILES

USUAL = 500  # paragraphs, rows, cues or members
ROUNDS = 4  # the quickest counts
# A new interpreter runs this. It prints the time to the end of a first reading, which pays for the imports, and the
# time of a later reading of each file. Readers run in that process, so that their CPU time is counted.
_TIMER = """
import pkgutil, sys, time, timeit
from pathlib import Path
from docweir import readers
from docweir.readers import isolation
isolation.run = lambda reader, path, _, *more: pkgutil.resolve_name(reader)(path, *more)
paths = [Path(name) for name in sys.argv[1:]]
readers.read(paths[0], paths[0].name)
print(time.process_time())
for path in paths:
    print(timeit.timeit(lambda: readers.read(path, path.name), "import gc; gc.enable()", time.process_time, 1))
"""


def make_file(folder: Path, extension: str, count: int) -> Path:
    path = folder / f"{count}.{extension}"
    if path.exists():
        return path
    if extension in CONVERTED:
        source = make_file(folder, CONVERTED[extension], count)
        office = ["soffice", f"-env:UserInstallation={folder.as_uri()}/profile", "--headless"]
        subprocess.run(
            [*office, "--convert-to", extension, "--outdir", folder, source], check=True, capture_output=True
        )
    else:
        content = FILES[extension](count)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def time_once(python: str, paths: list[Path]) -> list[float]:
    """Return the three times, or [] if this installation cannot read the format."""
    # Both installations keep their compiled modules, as an installed package does.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(paths[0].parent / "compiled")}
    command = [python, "-P", "-c", _TIMER, *map(str, paths)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode and python == sys.executable:
        raise SystemExit(f"{paths[0].name} could not be read:\n{result.stderr}")
    return [] if result.returncode else [float(line) for line in result.stdout.split()]


def compare(pythons: list[str], paths: list[Path]) -> list[str]:
    """Return one cell for each of the three times, with the figure of each installation."""
    rounds: dict[str, list[list[float]]] = {python: [] for python in pythons}
    for _ in range(ROUNDS):
        for python in pythons:  # in turns, so that a busy machine slows all alike
            rounds[python].append(time_once(python, paths))
    figures = []
    for times in rounds.values():
        figures.append([f"{min(each):.3f}" for each in zip(*times, strict=True)] or ["held"] * 3)
    return [" / ".join(cell) for cell in zip(*figures, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=[*FILES, *(CONVERTED if shutil.which("soffice") else ())])
    parser.add_argument("--against", metavar="PYTHON", action="append", default=[])
    parser.add_argument("--folder", type=Path, help="keep the files here, and use them again in the next run")
    options = parser.parse_args()
    table("Format", "MB at ten times", "Start and first file", "Usual size", "Ten times")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).absolute()
        for extension in options.formats:
            paths = [make_file(folder, extension, count) for count in (USUAL, 10 * USUAL)]
            megabytes = f"{paths[1].stat().st_size / 1e6:.2f}"
            row(extension, megabytes, *compare([sys.executable, *options.against], paths))


if __name__ == "__main__":
    main()
