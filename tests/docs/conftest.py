import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME

from tests.examples import ROOT


@pytest.fixture
def run(tmp_path):
    """Run shell lines in a folder that has `examples/`, as a checkout does. Return all that a terminal would show."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path), "HF_HOME": HF_HOME, "PYTHONUNBUFFERED": "1"}

    def run(script, **variables):
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script.replace(".venv/bin/", "")],
            cwd=tmp_path,
            env=environment | variables,
            input="y\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return done.stdout.replace(str(tmp_path), "/home/you/docweir")

    return run
