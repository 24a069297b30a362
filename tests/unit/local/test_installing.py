"""The command as users get it: installed away from the checkout, and completed by their shell."""

import json
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from scripts.toolchain import ROOT, uv

pytestmark = pytest.mark.slow


def run(*command, cwd):
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    result = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wheel(folder):
    run(uv(), "build", "--out-dir", folder / "dist", cwd=ROOT)  # by way of the source archive
    return next(folder.glob("dist/*.whl"))


def git_url(folder):
    """Of the last commit."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a clone")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.soak)])
def test_an_install_with_no_extra_ingests_every_format_of_the_handbook_and_searches_it(source, tmp_path):
    run(uv(), "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(uv(), "pip", "install", "--python", "venv", source(tmp_path), cwd=tmp_path)
    shutil.copytree(ROOT / "examples/handbook", tmp_path / "handbook")
    home = run("venv/bin/python", "-c", "import docweir; print(docweir.__file__)", cwd=tmp_path)
    assert Path(home).is_relative_to(tmp_path)
    run("venv/bin/docweir", "ingest", "handbook", "--strict", cwd=tmp_path)
    found = run("venv/bin/docweir", "search", "hotel in Tokyo", "--limit", "1", "--json", cwd=tmp_path)
    assert json.loads(found)["key"] == "handbook/people/travel-and-expenses.pdf"


USE_EVERY_EXTRA = """
import asyncio, os, mcp
import docweir, docweir.langchain, docweir.llamaindex

question, client = "hotel in Tokyo", docweir.Client()

async def through_mcp():
    server = mcp.StdioServerParameters(command="venv/bin/docweir", args=["mcp"], env=dict(os.environ))
    async with mcp.Client(server) as session:
        return (await session.call_tool("search", {"query": question})).structured_content["hits"][0]["key"]

print(docweir.langchain.DocweirRetriever(client=client).invoke(question)[0].metadata["key"])
print(docweir.llamaindex.DocweirRetriever(client).retrieve(question)[0].metadata["key"])
print(asyncio.run(through_mcp()))
"""


@pytest.mark.soak
@pytest.mark.parametrize(
    ("options", "imports"),
    [
        pytest.param(
            ["--only-binary", ":all:", "--resolution", "lowest-direct", "--editable"], "", id="lowest versions"
        ),
        pytest.param(["langchain-aws", "strands-agents"], "import langchain_aws, strands", id="beside frameworks"),
    ],
)
def test_an_install_with_the_assistant_extras_ingests_and_serves_each_of_them(options, imports, tmp_path):
    run(uv(), "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(uv(), "pip", "install", "--python", "venv", *options, f"{ROOT}[mcp,langchain,llamaindex]", cwd=tmp_path)
    shutil.copytree(ROOT / "examples/handbook", tmp_path / "handbook")
    run("venv/bin/docweir", "ingest", "handbook", "--strict", cwd=tmp_path)
    found = run("venv/bin/python", "-c", imports + USE_EVERY_EXTRA, cwd=tmp_path)
    assert found.split() == ["handbook/people/travel-and-expenses.pdf"] * 3


SHELLS = {"bash": ["--norc"], "zsh": ["--no-rcs"], "fish": ["--no-config"]}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_documented_line_makes_tab_complete_commands_options_choices_and_folders(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    if shell == "bash" and run(shell, "-c", "echo $BASH_VERSINFO", cwd=tmp_path).strip() == "3":
        pytest.skip("macOS's own bash is too old")
    [setup] = re.findall(
        rf"^(.*_DOCWEIR_COMPLETE={shell}_source.*?) +#", (ROOT / "docs/reference/commands.md").read_text(), re.M
    )
    (tmp_path / "policies").mkdir()
    typed = "docweir esti\t--pars\teco\tpoli\t"
    # Ctrl-A goes to the start of the completed line, to have it written down and not run.
    keys = f"{setup}\r{typed}\x01echo >line \rexit\r"
    variables = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path)}
    ours, theirs = pty.openpty()
    command, variables["TERM"] = [shell, *SHELLS[shell], "-i"], "dumb"
    with subprocess.Popen(command, cwd=tmp_path, env=variables, preexec_fn=lambda: os.login_tty(theirs)) as process:
        try:
            assert select.select([ours], [], [], 60)[0]
            os.write(ours, keys.encode())
            deadline = time.monotonic() + 180
            while process.poll() is None and time.monotonic() < deadline:
                if select.select([ours], [], [], 0.1)[0]:
                    os.read(ours, 65536)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert (tmp_path / "line").read_text().strip().rstrip("/") == "docweir estimate --parser economy policies"
