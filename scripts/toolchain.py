"""Finds the tools that building and testing need, or installs them under .tools/. Standard library only.

`python3 -m scripts.toolchain NAME` prints where uv, python3.13 or sam is.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools"
LAMBDA_PYTHON = "3.13"
UV = "uv==0.14.0"
IS_WINDOWS = sys.platform == "win32"
_LOCK_WAIT_SECONDS = 3600


def run(*command: str | Path) -> None:
    """Run an installer. Its output goes to stderr, because the Makefile reads stdout."""
    subprocess.run(command, check=True, stdout=sys.__stderr__, cwd=ROOT)


def program(environment: Path, name: str) -> Path:
    """Return where a virtual environment keeps one of its programs."""
    if IS_WINDOWS:
        return environment / "Scripts" / f"{name}.exe"
    return environment / "bin" / name


def uv() -> Path:
    """Return uv, after installing it if this machine has none."""
    own = program(TOOLS, "uv")
    with _lock("uv"):
        if output_of(own, "--version"):
            return own
        found = shutil.which("uv")
        if found and output_of(found, "--version"):
            return Path(found)
        run(sys.executable, "-m", "venv", TOOLS)
        run(program(TOOLS, "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", UV)
    return own


def lambda_python() -> Path:
    """Return Python in Lambda's version. No other version can write or run the layers' bytecode."""
    with _lock("python"):
        for candidate in _pythons():
            if output_of(candidate, "--version").startswith(f"Python {LAMBDA_PYTHON}."):
                return Path(candidate)
    raise SystemExit(f"Python {LAMBDA_PYTHON} was not found and could not be installed. Put it on PATH and try again.")


def environment(name: str) -> Path:
    """Return a virtual environment with requirements/<name>.txt. Each tool has one, as their boto3 pins conflict."""
    folder = TOOLS / name
    wanted = ROOT / f"requirements/{name}.txt"
    installed = folder / "installed.txt"
    with _lock(name):
        is_current = installed.exists() and installed.read_text() == wanted.read_text()
        if not (is_current and program(folder, "python").exists()):
            run(uv(), "venv", "--quiet", "--clear", "--python", lambda_python(), folder)
            run(uv(), "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, "--requirements", wanted)
            shutil.copy(wanted, installed)
    return folder


def sam() -> Path:
    """Return the SAM CLI, after installing it if needed."""
    return program(environment("sam"), "sam")


def _pythons() -> Iterator[str | Path]:
    """Yield interpreters to try: first those that are here already, then one from each installer."""
    from_conda = TOOLS / "conda" / ("python.exe" if IS_WINDOWS else "bin/python")
    find = (uv(), "python", "find", "--system", "--no-project", LAMBDA_PYTHON)
    yield output_of(*find)
    yield from_conda
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    yield from pyenv.glob(f"versions/{LAMBDA_PYTHON}.*/bin/python")  # uv sees only pyenv's active versions

    print(f"Installing Python {LAMBDA_PYTHON}", file=sys.stderr)
    output_of(uv(), "python", "install", "--no-bin", LAMBDA_PYTHON)
    yield output_of(*find)
    for conda in ("micromamba", "mamba", "conda"):
        channel = ("--override-channels", "--channel", "conda-forge")
        output_of(conda, "create", "--yes", "--prefix", TOOLS / "conda", *channel, f"python={LAMBDA_PYTHON}")
        yield from_conda


def output_of(*command: str | Path) -> str:
    """Return what the command prints, or nothing if it is missing or fails."""
    if not shutil.which(command[0]):
        return ""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""


@contextmanager
def _lock(name: str) -> Iterator[None]:
    """Let one process install at a time. SAM builds the layers in parallel, and two test runs may start at once."""
    TOOLS.mkdir(exist_ok=True)
    # SQLite has the standard library's only file lock that works on every platform.
    with closing(sqlite3.connect(TOOLS / f"{name}.lock", timeout=_LOCK_WAIT_SECONDS)) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


if __name__ == "__main__":
    finders = {"uv": uv, f"python{LAMBDA_PYTHON}": lambda_python, "sam": sam}
    find_tool = finders[sys.argv[1]]
    print(find_tool())
