"""What can be checked on Linux about the other platforms. The GitHub workflow runs the command on each of them."""

import ntpath
import os
import re
import subprocess
import sys

import pytest

from docweir.runtime.store import open_store
from scripts.toolchain import ROOT, uv

pytestmark = pytest.mark.slow

# Each is a platform as uv names it, and the oldest macOS that it must work on.
PLATFORMS = {
    "Intel Mac": ("x86_64-apple-darwin", "13.0"),
    "Apple silicon": ("aarch64-apple-darwin", "14.0"),
    "Windows": ("x86_64-pc-windows-msvc", ""),
    "Linux on x86_64": ("x86_64-manylinux_2_28", ""),
}
WANTED = {
    "every extra on Python 3.11": ["pyproject.toml", "--all-extras", "--python-version", "3.11"],
    "every extra on Python 3.13": ["pyproject.toml", "--all-extras", "--python-version", "3.13"],
    "the pins of `make install`": ["requirements/dev.txt", "--python-version", "3.13"],
}


@pytest.mark.parametrize("wanted", WANTED)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_it_resolves_from_wheels_alone(platform, wanted):
    target, macos = PLATFORMS[platform]
    variables = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    command = [uv(), "pip", "compile", "--only-binary", ":all:", "--python-platform", target, *WANTED[wanted]]
    result = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert re.search(r"^onnxruntime==", result.stdout, re.MULTILINE)


def test_the_scripts_behind_sam_build_import_nothing_that_windows_lacks():
    missing = "import sys; sys.modules.update(dict.fromkeys(['fcntl', 'pwd', 'resource', 'termios']))"
    result = subprocess.run([sys.executable, "-c", f"{missing}; import scripts.build_layer"], cwd=ROOT, check=False)
    assert result.returncode == 0


def test_output_that_goes_to_a_file_is_utf_8_under_a_windows_code_page(tmp_path):
    (tmp_path / "note.md").write_text("# Łódź\n\n東京 10⁵\n")
    command = [sys.executable, "-c", "from docweir.cli import main; main()", "extract", tmp_path / "note.md"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "東京 10⁵" in printed.decode()


@pytest.mark.parametrize("name", [r"..\secret.md", "C:secret.md"])
def test_a_key_cannot_leave_its_folder_by_the_path_rules_of_windows(tmp_path, monkeypatch, name):
    inbox = open_store(tmp_path / "store").inbox
    inbox.add(tmp_path / "docs")
    monkeypatch.setattr(os.path, "basename", ntpath.basename)
    assert inbox.address("docs/note.md")
    assert inbox.address(f"docs/{name}") is None
