"""docweir's own share of an upload's wait, in the emulator: `PYTHONPATH=. python benchmarks/upload_overhead.py`.

Bedrock's double takes no time here. What remains is the queue, the state machines' waits, the polls and the functions.
The emulator is slower than AWS at some of those and faster at others.
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

import inputs

from scripts.build import build
from tests.deployed.stack import Stack, deploy

UPLOADS = 8
PAGES = 10
SYNC_SECONDS = 10  # the template's default


def seconds_until_live(stack: Stack, key: str) -> float:
    body = inputs.pdf(PAGES)
    stack.wait_until_idle()
    time.sleep(random.uniform(0, SYNC_SECONDS))  # so that the uploads fall anywhere in the sync's window
    began = time.time()
    stack.upload(key, body)
    document = stack.settled(key)
    assert document.state == "live", document.reason
    return document.history[-1].at - began


def measure(stack: Stack, name: str) -> None:
    first, *warm = (seconds_until_live(stack, f"{name}/{number}.pdf") for number in range(1 + UPLOADS))
    print(f"{name}: median {statistics.median(warm):.1f} s, slowest {max(warm):.1f} s; cold {first:.1f} s", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        built = build(Path(name))
        for route in ("chunker", "direct"):
            folder = Path(name, route)
            folder.mkdir()
            with deploy(built, folder, SYNC_SECONDS, IndexRoute=route) as stack:
                stack.bedrock.pace = 0
                measure(stack, route)


if __name__ == "__main__":
    main()
