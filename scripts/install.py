"""`make install` and `make demo`: installs docweir into .venv, and repairs a .venv that is broken.

`python3 -m scripts.install product` installs the package alone. `everything` adds the extras and the test tools.
It uses the standard library only.
"""

import hashlib
import sys
from pathlib import Path

from scripts.toolchain import ROOT, output_of, program, run, uv

OLDEST_PYTHON = (3, 11)
VENV = ROOT / ".venv"
PINS = ROOT / "requirements/dev.txt"
# It is written last, so an installation that was interrupted has none.
RECEIPT = VENV / "installed.txt"


def install(what: str) -> None:
    """Make .venv hold the "product" or "everything". This does nothing if it holds that already."""
    if not _is_usable():
        _create()
    receipt = RECEIPT.read_text() if RECEIPT.exists() else ""
    if receipt in (_receipt(what), _receipt("everything")):
        return

    RECEIPT.unlink(missing_ok=True)
    pins_option = "--requirements" if what == "everything" else "--constraints"
    run(uv(), "pip", "install", "--quiet", "--compile-bytecode", "--python", VENV, pins_option, PINS, "--editable", ".")
    run(program(VENV, "python"), "-m", "compileall", "-q", "layers/core")
    RECEIPT.write_text(_receipt(what))


def _is_usable() -> bool:
    """Return whether .venv has a Python that runs, and still has what its receipt says."""
    prefix = output_of(program(VENV, "python"), "-c", "import sys; print(sys.prefix)")
    if not prefix or Path(prefix).resolve() != VENV.resolve():
        return False
    if not RECEIPT.exists():
        return True  # installing again finishes it
    # The programs in a virtual environment name its path, so they stop working when the checkout moves.
    has_moved = not RECEIPT.read_text().startswith(_digest(str(ROOT).encode()))
    return not has_moved and bool(output_of(program(VENV, "docweir"), "--version"))


def _create() -> None:
    if VENV.exists():
        print("The folder .venv is broken, so it is made again.", file=sys.stderr)
    run(uv(), "venv", "--quiet", "--clear", "--force", "--python", sys.executable, VENV)


def _receipt(what: str) -> str:
    """Return a line that changes with the checkout's place, its requirements, or what is installed."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()
    return f"{_digest(str(ROOT).encode())} {_digest(requirements)} {what}\n"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        raise SystemExit("docweir needs Python 3.11 or later. Name one, as in `make demo PYTHON=python3.13`.")
    install(sys.argv[1])
