import json
import threading

import pytest
from click.testing import CliRunner

from docweir.cli import main
from docweir.cli.review import open_service
from docweir.cli.target import Target
from docweir.review.server import ReviewServer
from tests.doubles.bedrock import WordEmbedder


@pytest.fixture
def target(world, monkeypatch):
    """The world as a command finds it: a local store with its own loop, or a stack."""
    if world.ports.knowledge_base.data_source == "local":
        monkeypatch.setattr("docweir.local.embedder.OnnxEmbedder", _Words)
        return Target(world.ports.inbox.scratch.parent)
    monkeypatch.setattr("docweir.runtime.stack.stack_ports", {"prod": world.ports}.__getitem__)
    return Target(None, "prod")


class _Words(WordEmbedder):
    def __init__(self, model, use_prefixes=False):
        super().__init__()
        self.model = model


@pytest.fixture
def cli(world, target):
    def run(*arguments, status=0, answer=None):
        where = ["--stack", target.stack] if target.stack else ["--store", target.store]
        result = CliRunner().invoke(main, list(map(str, [*arguments, *where])), answer, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if target.stack:
            world.drain()
        return result

    run.json = lambda *arguments: [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]
    return run


@pytest.fixture
def server(target):
    with ReviewServer(open_service(target), "test", 0) as server:
        server.daemon_threads = False  # so that its last requests have ended before the store is removed
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
