"""`make invoke`: runs the samples in events/ on the built functions, like `sam local invoke` but without Docker."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import boto3
import yaml

from scripts.build import CAN_RUN_BUILDS, build
from scripts.local import ACCOUNT, VARIABLES, sample, seeded
from scripts.sandbox import Function, Reply, Sandbox
from scripts.toolchain import ROOT

NAMES = sorted(path.parent.name for path in ROOT.glob("functions/*/app.py"))


def invoke(built: Path, name: str, event: object, endpoint: str) -> Reply:
    """Run one built function on one event, from a cold start."""
    sandbox = Sandbox(built_function(built, name, endpoint), log=sys.stderr)
    try:
        return sandbox.invoke(replying_to(endpoint, event))
    finally:
        sandbox.close()


def replying_to(endpoint: str, event: object) -> object:
    """Return the event with this endpoint in place of a container's. The guard sends its reply to such an address."""
    return json.loads(json.dumps(event).replace(VARIABLES["AWS_ENDPOINT_URL"], endpoint))


def built_function(built: Path, name: str, endpoint: str) -> Function:
    """Return functions/<name> as the built template describes it. Like SAM, set only the variables declared there."""
    template = yaml.safe_load((built / "template.yaml").read_text())
    logical_id = f"{name.title().replace('_', '')}Function"
    common = template["Globals"]["Function"]
    own = template["Resources"][logical_id]["Properties"]
    declared = common["Environment"]["Variables"] | own.get("Environment", {}).get("Variables", {})
    overrides = VARIABLES | {"AWS_ENDPOINT_URL": endpoint}
    variables = {}
    for key, value in declared.items():
        literal = value if isinstance(value, str) else ""  # anything else is an intrinsic function
        variables[key] = overrides.get(key, literal)
    settings = common | own
    return Function(
        arn=f"arn:aws:lambda:us-east-1:123456789012:function:{logical_id}",
        handler=settings["Handler"],
        code=built / logical_id,
        layers=[built / layer["Ref"] for layer in common["Layers"] + own.get("Layers", [])],
        variables=ACCOUNT | variables,
        timeout=settings["Timeout"],
        memory=settings["MemorySize"],
    )


def _chunks_written(bucket: str, reply: Any) -> Iterator[Any]:
    """Yield the chunks that the chunker wrote to the files that its reply names."""
    for file in reply["outputFiles"]:
        for batch in file["contentBatches"]:
            body = boto3.client("s3").get_object(Bucket=bucket, Key=batch["key"])["Body"]
            yield from json.load(body)["fileContents"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make invoke", description=__doc__)
    parser.add_argument("function", nargs="?", choices=NAMES, help="default: all of them")
    parser.add_argument("--event", type=Path, help="default: events/<function>.json")
    parser.add_argument("--built", type=Path, help="a folder that `sam build` has filled already")
    options = parser.parse_args()
    if not CAN_RUN_BUILDS:
        parser.error("the built functions run only on Linux; use `make local` and `sam local invoke`")
    if options.event and not options.function:
        parser.error("an event needs a function")
    try:
        own_event = options.event and json.loads(options.event.read_bytes())
    except (OSError, ValueError) as error:
        parser.error(f"{options.event} is not a readable JSON file: {error}")

    print("Building and seeding...", file=sys.stderr)
    built = options.built or build(ROOT / ".aws-sam/invoke")
    failed = False
    with seeded() as endpoint:
        for name in [options.function] if options.function else NAMES:
            event = own_event if options.event else sample(name)
            print(f"\n== {name}", flush=True)
            reply = invoke(built, name, event, endpoint)
            print(json.dumps(reply.payload, indent=2), flush=True)
            failed |= reply.is_error
            if name == "chunker" and not reply.is_error:
                for chunk in _chunks_written(event["bucketName"], reply.payload):
                    print(f"\n-- chunk {json.dumps(chunk['contentMetadata'])}\n{chunk['contentBody']}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
