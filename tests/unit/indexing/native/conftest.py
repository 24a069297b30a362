import itertools
from dataclasses import replace

import pytest

from docweir.runtime.stack import build_ports
from docweir.settings import StackSettings

PARSERS = {"default": None, "bda": "BEDROCK_DATA_AUTOMATION", "model": "BEDROCK_FOUNDATION_MODEL"}


@pytest.fixture
def stack(aws):
    """The `aws` world with native data sources. `stack.deploy` replaces them, as a stack update does."""
    numbers, bedrock = itertools.count(10), aws.bedrock
    aws.s3.create_bucket(Bucket="supplemental")
    bedrock.supplemental, aws.notices = "supplemental", []

    def deploy(*names, chunking=("FIXED_SIZE", 300), store="s3vectors"):
        for old in bedrock.sources.keys() - {bedrock.source.id}:
            bedrock.remove(old)
        ids = {name: f"DSNATIVE{next(numbers)}" for name in names}
        for name in names:
            settings = {"id": ids[name], "prefix": f"native/{name}/", "parser": PARSERS[name], "chunking": chunking}
            bedrock.add(replace(bedrock.source, **settings))
        listed = ",".join(f"{name}={ids.get(name, '')}" for name in PARSERS)
        ports = build_ports(
            StackSettings.model_validate(aws.stack | {"NATIVE_DATA_SOURCES": listed, "VECTOR_STORE": store})
        )
        aws.ports = replace(ports, machines=aws.agenda, notify=aws.notices.append, sleep=aws.wait)

    aws.deploy = deploy
    deploy("default", "bda")
    return aws
