"""`make local`: serves moto and the Bedrock double on one port, with everything that the samples in events/ need."""

import argparse
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3
from cfnlint.decode import cfn_yaml
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

from docweir.backfill import runs
from docweir.backfill.plan import plan as plan_run
from docweir.governance.apply import apply, plan
from docweir.governance.golden import Case, Golden
from docweir.indexing.sync import poll_ingestion_job, publish
from docweir.model import manifest
from docweir.model.attributes import Attribute
from docweir.model.policy import NO_POLICY, Policy
from docweir.model.record import Work
from docweir.model.runs import Run
from docweir.pipeline.extract import extract
from docweir.pipeline.gate import gate
from docweir.pipeline.intake import intake
from docweir.pipeline.stage import stage
from docweir.ports import Ports
from docweir.runtime.stack import function_ports
from scripts.build import ARCHITECTURE
from scripts.toolchain import ROOT
from tests.doubles.bda import Bda
from tests.doubles.bedrock import Bedrock
from tests.doubles.converse import Converse
from tests.doubles.server import Server
from tests.doubles.transformation import DataSource, chunker_in_process
from tests.media import picture

EVENTS = ROOT / "events"
HANDBOOK = {path.name: path for path in (ROOT / "examples/handbook").rglob("*")}
VARIABLES: dict[str, str] = json.loads((EVENTS / "env.json").read_text())["Parameters"]
ACCOUNT = {"AWS_ACCESS_KEY_ID": "local", "AWS_SECRET_ACCESS_KEY": "local", "AWS_DEFAULT_REGION": "us-east-1"}
LOOPBACK = "127.0.0.1"
_BRIDGE_WARNING = (
    "There is no login. Every container and every user on this machine can read and change the sample data, "
    "and so can a neighbour on your network that routes the bridge's address to this machine."
)


def sample(name: str) -> Any:
    """Return the event in events/<name>.json."""
    return json.loads((EVENTS / f"{name}.json").read_text())


@contextmanager
def seeded(host: str = LOOPBACK, port: int = 0) -> Iterator[str]:
    """Yield the endpoint. This replaces the process's AWS settings, so that nothing can reach a real account."""
    moto = DomainDispatcherApplication(create_backend_app)
    with Server(fallback=moto, host=host, port=port) as server:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull))
        os.environ.update(VARIABLES | ACCOUNT, AWS_ENDPOINT_URL=server.url, AWS_EC2_METADATA_DISABLED="true")
        os.environ["POWERTOOLS_LOG_LEVEL"] = "WARNING"
        source = DataSource(VARIABLES["WORK_BUCKET"], sample("chunker")["bucketName"])
        server.add(Bedrock(source, boto3.client("s3"), chunker_in_process, rates={}))
        bda = Bda(boto3.client("s3"))
        server.add(bda)
        server.add(Converse(lambda request: '{"is_policy": true}'))
        bda.on_start = lambda job: None  # the samples need jobs that are still running
        _create_resources()
        _seed_chunker()
        _seed_policy(function_ports())
        _seed_documents(function_ports())
        yield server.url


def _create_resources() -> None:
    """Create the stack's buckets, table, topic and state machines in moto."""
    s3 = boto3.client("s3")
    for bucket in (VARIABLES["INBOX_BUCKET"], VARIABLES["WORK_BUCKET"], sample("chunker")["bucketName"]):
        s3.create_bucket(Bucket=bucket)
    s3.put_bucket_versioning(Bucket=VARIABLES["INBOX_BUCKET"], VersioningConfiguration={"Status": "Enabled"})
    ledger = cfn_yaml.load(str(ROOT / "template.yaml"))["Resources"]["Ledger"]["Properties"]
    shape = {
        name: ledger[name] for name in ("AttributeDefinitions", "BillingMode", "GlobalSecondaryIndexes", "KeySchema")
    }
    boto3.client("dynamodb").create_table(TableName=VARIABLES["LEDGER_TABLE"], **shape)
    boto3.client("sns").create_topic(Name=VARIABLES["HELD_TOPIC"].rpartition(":")[2])
    for machine in ("document", "sync", "backfill"):  # moto records their executions, and runs none
        boto3.client("stepfunctions").create_state_machine(
            name=VARIABLES[f"{machine.upper()}_MACHINE"].rpartition(":")[2],
            definition=(ROOT / f"statemachine/{machine}.asl.json").read_text(),
            roleArn="arn:aws:iam::123456789012:role/docweir",
        )


def _seed_chunker() -> None:
    """Store the input files that the chunker's sample names, as Bedrock would have."""
    event = sample("chunker")
    for file in event["inputFiles"]:
        text = HANDBOOK[Path(file["originalFileLocation"]["s3_location"]["uri"]).name].read_text()
        body = json.dumps({"fileContents": [{"contentBody": text, "contentType": "PLAIN_TEXT", "contentMetadata": {}}]})
        boto3.client("s3").put_object(Bucket=event["bucketName"], Key=file["contentBatches"][0]["key"], Body=body)


def _seed_policy(ports: Ports) -> None:
    """Apply a policy with the default access, and one golden case for the check."""
    collections = [each.model_copy(update={"golden": "sample"}) for each in NO_POLICY.policy.collections]
    attributes = {"is_policy": Attribute(type="boolean", instruction="Does it set rules for staff?")}
    collections.append(collections[0].model_copy(update={"prefix": "enrich/", "attributes": attributes}))
    golden = Golden(cases=[Case(question=sample("search")["query"], must_find=["confirm/leave.md"], limit=20)])
    apply(ports, plan(ports, Policy(collections=collections), {"sample": golden}), "make local")


def _seed_documents(ports: Ports) -> None:
    """Give each sample its own document, in a folder of its name, stopped just before the sample's step."""

    def upload(key: str) -> None:
        body = picture() if key.endswith(".png") else HANDBOOK[Path(key).name].read_bytes()
        boto3.client("s3").put_object(Bucket=VARIABLES["INBOX_BUCKET"], Key=key, Body=body)

    def run_steps(key: str, *steps: Any) -> Work:
        upload(key)
        document = intake(ports, key)
        assert document
        for step in steps:
            step(ports, document.work)
        return document.work

    execution = sample("publish")["execution"]
    run_steps("confirm/leave.md", extract, gate, stage)
    sync = publish(ports, execution)
    while not poll_ingestion_job(ports, sync).ended:
        time.sleep(0.05)
    run_steps("settle/leave.md", extract, gate, stage)
    publish(ports, execution)
    while ports.knowledge_base.is_busy():
        time.sleep(0.05)
    run_steps("publish/leave.md", extract, gate, stage)
    run_steps("stage/security.html", extract, gate)
    run_steps("gate/working-from-home.docx", extract)
    run_steps("enrich/leave.md", extract)
    upload("backfill/leave.md")
    run = Run(id=sample("backfill")["run"], folder="backfill/", cap=1, started_at=time.time())
    ports.objects.put(runs.object_key("order", run.id), run.model_dump_json().encode())
    ports.objects.put(runs.object_key("manifest", run.id), manifest.write(["leave.md"]))
    plan_run(ports, run.id)
    for key in ("wait/photo.png", "resume/photo.png"):
        run_steps(key, extract)
    for key in ("extract/travel-and-expenses.pdf", "admit/leave.md", "hold/building.txt", "reasons/leave.md"):
        run_steps(key)
    upload("intake/leave.md")
    upload("reconcile/building.txt")


def docker_bridge_address() -> str | None:
    """Return the address at which containers see this machine, if it runs Docker Engine on Linux.

    Docker Desktop has no such bridge. It forwards a container's calls to loopback.
    """
    if not shutil.which("ip"):
        return None
    command = ["ip", "-json", "-4", "address", "show", "dev", "docker0"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        return None
    for interface in json.loads(result.stdout):
        for address in interface.get("addr_info", []):
            return str(address["local"])
    return None


def instructions(url: str, bridge: str | None) -> str:
    """Return what the user should do next, now that the stand-ins answer at this URL."""
    host = urlsplit(url).hostname
    lines = [f"Serving on {url} until Ctrl-C."]
    if bridge and host == LOOPBACK:
        lines += [
            "Docker's containers on this machine cannot reach loopback. For `sam local invoke`, stop this and run:",
            f"  make local BIND={bridge}",
            "That listens on Docker's bridge alone.",
            _BRIDGE_WARNING,
        ]
    elif host == bridge:
        lines.append(_BRIDGE_WARNING)
    elif host != LOOPBACK:
        lines.append("There is no login. Anyone who can reach that address can read and change the sample data.")
    lines.append("Then, in another terminal:")
    architecture = "" if ARCHITECTURE == "arm64" else f" --parameter-overrides Architecture={ARCHITECTURE}"
    lines.append(f"  sam build{architecture}")
    lines.append(f"  sam local invoke ChunkerFunction --event events/chunker.json{architecture}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default=LOOPBACK)
    parser.add_argument("--port", type=int, default=urlsplit(VARIABLES["AWS_ENDPOINT_URL"]).port)
    options = parser.parse_args()
    with seeded(options.host, options.port) as url, suppress(KeyboardInterrupt):
        print(instructions(url, docker_bridge_address()), flush=True)
        while True:
            time.sleep(60)


if __name__ == "__main__":
    main()
