"""`make chunker-package`: builds examples/chunker-only into a zip that deploys with SAM CLI alone, and no checkout."""

import argparse
import re
import shutil
import tempfile
import tomllib
from pathlib import Path

from scripts.build import build
from scripts.toolchain import ROOT

EXAMPLE = ROOT / "examples/chunker-only"


def package(architecture: str, folder: Path) -> Path:
    """Write the zip into `folder`, and return its path."""
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    name = f"docweir-chunker-{version}-{architecture}"
    with tempfile.TemporaryDirectory() as scratch:
        contents = build(Path(scratch), architecture, source=EXAMPLE).rename(Path(scratch) / name)
        _set_default_architecture(contents / "template.yaml", architecture)
        for path in (EXAMPLE / "README.md", EXAMPLE / "samconfig.toml", ROOT / "LICENSE"):
            shutil.copy(path, contents)
        return Path(shutil.make_archive(str(folder / name), "zip", root_dir=scratch, base_dir=name))


def _set_default_architecture(template: Path, architecture: str) -> None:
    """A package has one architecture, so its user should not have to name it."""
    text = template.read_text(encoding="utf-8")
    template.write_text(re.sub(r"Default: arm64\b", f"Default: {architecture}", text), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="make chunker-package", description=__doc__)
    parser.add_argument("architecture", choices=["arm64", "x86_64"])
    print(package(parser.parse_args().architecture, ROOT / "dist"))
