import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from botocore.httpsession import URLLib3Session
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

# Nothing in a test may reach AWS, a metadata address or a telemetry service. Port 9 on loopback refuses at once.
for name in [name for name in os.environ if name.startswith(("AWS_", "DOCWEIR_")) and name != "AWS_CA_BUNDLE"]:
    del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "SAM_CLI_TELEMETRY": "0",
}

# moto hooks only into the boto3 sessions that are made after its import, so it must come before any test makes one.
import moto.core.models  # noqa: E402, F401


def send_to_loopback_only(session, request, send=URLLib3Session.send):
    """Tests on moto use AWS's usual addresses. Stop a request that moto has missed before it leaves the process."""
    assert urlsplit(request.url).hostname in ("127.0.0.1", "localhost"), f"a test tried to reach {request.url}"
    return send(session, request)


URLLib3Session.send = send_to_loopback_only

untimed = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("quick", derandomize=True, database=None, max_examples=100, **untimed)
settings.load_profile("quick")
# It would also draw on the constants of whichever modules are imported, so that earlier tests decided the examples.
providers.HypothesisProvider._local_constants = providers.Constants()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark tests by what they use, so that `-m` can select them."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if item.path.parent.name == "deployed":
            item.add_marker("deployed")
        if "aws" in item.fixturenames or parameters.get("world") == "aws":
            item.add_marker("moto")


@pytest.fixture(scope="session")
def shared():
    """Other people's files, which stay outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the shared folder is absent")
    return folder


@pytest.fixture(params=["local", "aws"])
def world(request):
    from tests.world import WORLDS

    with WORLDS[request.param]() as made:
        yield made


@pytest.fixture
def local():
    from tests.world import local_world

    with local_world() as made:
        yield made


@pytest.fixture
def aws():
    from tests.world import aws_world

    with aws_world() as made:
        yield made
