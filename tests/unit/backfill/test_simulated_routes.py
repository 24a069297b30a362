"""The simulation on the direct route. Its clock is simulated, so the machine's speed changes no figure."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def simulate(route, run):
    command = [sys.executable, "-m", "benchmarks.backfill", "--json", "--route", route, run]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3], check=False)
    assert ran.stdout, ran.stderr
    return json.loads(ran.stdout)


def test_an_upload_is_live_within_its_target():
    result = simulate("managed", "uploads:0")
    assert result["missed"] == []
    assert result["seconds"]["95th percentile"] <= 20


def test_a_backfill_loses_nothing_and_keeps_the_accounts_calls_busy_without_passing_the_limit():
    result = simulate("direct", "text:150")
    assert (result["lost"], result["paid twice"], result["faults"]) == (0, 0, {})
    assert "refused direct calls" not in result["each"]
    assert result["ratio"] < 1.5
