"""`make install` in a checkout whose .venv is broken. The project in it is a small one, so that it installs quickly."""

import os
import shutil
import subprocess
import sys

import pytest

from scripts.toolchain import ROOT, uv

pytestmark = pytest.mark.slow

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "docweir"
version = "1"
scripts = {docweir = "docweir:main"}

[tool.hatch.build.targets.wheel]
packages = ["layers/core/docweir"]
"""


def make_install(checkout):
    variables = os.environ | {"PATH": f"{uv().parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["make", "--no-print-directory", "install", f"PYTHON={sys.executable}"]
    result = subprocess.run(command, cwd=checkout, env=variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stderr


def command_output(checkout):
    return subprocess.check_output([checkout / ".venv/bin/docweir"], text=True).strip()


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my checkout"
    for name in ("scripts", "requirements", "layers/core/docweir"):
        (folder / name).mkdir(parents=True)
    for name in ("Makefile", "scripts/install.py", "scripts/toolchain.py"):
        shutil.copy(ROOT / name, folder / name)
    (folder / "pyproject.toml").write_text(PROJECT)
    (folder / "requirements/dev.txt").touch()
    (folder / "layers/core/docweir/__init__.py").write_text("def main():\n    print('it works')\n")
    make_install(folder)
    return folder


def lose_the_interpreter(venv):
    (venv / "bin/python").unlink()
    (venv / "bin/python").symlink_to(venv / "uninstalled/python3")


def leave_an_empty_folder(venv):
    shutil.rmtree(venv)
    (venv / "lib").mkdir(parents=True)


def stop_before_the_packages(venv):
    for name in ("installed.txt", "bin/docweir"):
        (venv / name).unlink()


def lose_the_packages(venv):
    shutil.rmtree(next(venv.glob("lib/*/site-packages")))


def lose_the_configuration(venv):
    (venv / "pyvenv.cfg").unlink()


@pytest.mark.parametrize(
    "damage",
    [lose_the_interpreter, leave_an_empty_folder, stop_before_the_packages, lose_the_packages, lose_the_configuration],
)
def test_a_broken_venv_repairs_itself(checkout, damage):
    damage(checkout / ".venv")
    make_install(checkout)
    assert command_output(checkout) == "it works"


def test_a_checkout_that_has_moved_gets_a_new_venv(checkout):
    moved = checkout.rename(checkout.with_name("elsewhere"))
    assert "made again" in make_install(moved)
    assert command_output(moved) == "it works"


def test_a_good_venv_is_left_alone(checkout):
    written = (checkout / ".venv/installed.txt").stat().st_mtime_ns
    assert make_install(checkout) == ""
    assert (checkout / ".venv/installed.txt").stat().st_mtime_ns == written
