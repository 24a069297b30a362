"""What `make local` tells the user. Docker's bridge is played by a stand-in for `ip`, and nothing binds to it."""

import json
import os
import subprocess
import sys

import pytest

from scripts.local import docker_bridge_address, instructions
from scripts.toolchain import ROOT

BRIDGE = "172.17.0.1"
IP_REPLY = [{"ifname": "docker0", "addr_info": [{"family": "inet", "local": BRIDGE, "prefixlen": 16}]}]


@pytest.fixture
def play_ip(tmp_path, monkeypatch):
    def play(script):
        (tmp_path / "ip").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "ip").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return play


@pytest.mark.slow
def test_with_docker_engine_it_binds_loopback_and_prints_the_command_for_the_bridge(play_ip):
    play_ip(f"echo '{json.dumps(IP_REPLY)}'")
    command = [sys.executable, "-m", "scripts.local", "--port", "0"]
    printed = ""
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        for line in server.stdout:
            printed += line
            if line.startswith("  sam local invoke"):
                server.kill()
    assert printed.startswith("Serving on http://127.0.0.1:")
    assert f"\n  make local BIND={BRIDGE}\n" in printed
    assert "Every container and every user on this machine" in printed


@pytest.mark.parametrize("script", ["echo 'Device \"docker0\" does not exist.' >&2; exit 1", "echo '[]'"])
def test_a_machine_without_an_address_on_docker0_has_no_bridge(play_ip, script):
    play_ip(script)
    assert docker_bridge_address() is None


def test_without_a_bridge_loopback_needs_no_warning():
    printed = instructions("http://127.0.0.1:4599", bridge=None)
    assert "BIND" not in printed
    assert "no login" not in printed


def test_on_the_bridge_it_says_who_can_reach_it():
    printed = instructions(f"http://{BRIDGE}:4599", BRIDGE)
    assert "BIND" not in printed
    assert "Every container" in printed


def test_on_any_other_address_it_says_that_anyone_can_reach_it():
    assert "Anyone who can reach" in instructions("http://192.0.2.1:4599", BRIDGE)
