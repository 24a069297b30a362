"""Connects the ports to a deployed stack. The functions and the `--stack` commands both get their ports here."""

import os
from dataclasses import replace
from functools import cache, partial

from botocore.exceptions import ClientError

from docweir.aws.batches import BedrockBatches
from docweir.aws.blueprints import Blueprints
from docweir.aws.client import client
from docweir.aws.knowledge_base import delete_figure, rerank
from docweir.aws.ledger import DynamoLedger
from docweir.aws.machines import StepFunctions
from docweir.aws.model import BedrockModel
from docweir.aws.notices import announce, notify
from docweir.aws.s3 import S3Inbox, S3Objects
from docweir.aws.slots import Slots
from docweir.backfill.admission import BackfillAdmission
from docweir.deployment.attachment import RetainedCopies, attached_at
from docweir.errors import UsageError
from docweir.model.indexes import Slot
from docweir.model.parser_specs import Parser
from docweir.model.record import INBOX_VERSIONS
from docweir.parsers.stack import page_model
from docweir.parsers.stack.bda import Bda
from docweir.parsers.stack.engines import StackParsers
from docweir.parsers.stack.textract import Textract, TextractExpenses
from docweir.ports import Engine, Pace, Ports
from docweir.runtime.stack_slots import StackSlots
from docweir.settings import StackSettings
from docweir.storage.threads import THREADS

# What may remain of a file after its deletion, and for how many days. Each receipt lists these.
RETAINED_COPIES = (
    (INBOX_VERSIONS, None),
    ("the text in the intermediate bucket", 2),  # S3 rounds an expiry of one day up to midnight
    ("what a parser's job that was still running writes, until its event or the next reconcile purges it", 2),
    ("an excerpt in a backfill's batch files, if it was waiting for one; they go when their job has been read", 15),
    ("Textract's own copy of its results, if it read the file", 7),
    ("any pages that were sent to Textract, unless your organization has an AI services opt-out policy", None),
    ("the key and sidecar attributes in the ledger's backups", 35),
)
# Many files need no parser, so a backfill keeps at least this many in flight, however small the parser's quota is.
MIN_FILES_IN_FLIGHT = 25


def function_ports() -> Ports:
    """Return the ports of the stack that this function belongs to, with the index that answers now."""
    return _answering(*function_wiring())


@cache
def function_wiring() -> tuple[StackSettings, Ports]:
    """Return the settings and the ports, which stay the same for all of a function's invocations."""
    settings = function_settings()
    return settings, build_ports(settings)


def function_settings() -> StackSettings:
    return StackSettings.read(os.environ, "The function's environment")


def stack_ports(name: str) -> Ports:
    """Return the ports of the stack with this name."""
    cloudformation = client("cloudformation")
    try:
        [stack] = cloudformation.describe_stacks(StackName=name)["Stacks"]
    except ClientError as error:
        raise UsageError(f"No stack named {name} was found. Check the name, the Region and the profile.") from error
    values = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
    values["AwsRegion"] = cloudformation.meta.region_name
    settings = StackSettings.read(values, f"Stack {name} is not a finished docweir stack: it")
    return _answering(settings, build_ports(settings))


def _answering(settings: StackSettings, ports: Ports) -> Ports:
    ports = ports.answering()
    return replace(ports, machines=_machines(settings, ports.indexes.answering))


def _machines(settings: StackSettings, answering: Slot) -> StepFunctions:
    window = settings.sync_window(answering)
    return StepFunctions(settings.document_machine, settings.sync_machine, window, settings.backfill_machine)


def build_ports(settings: StackSettings) -> Ports:
    """Return the ports with the first index."""
    inbox = S3Inbox(settings.inbox_bucket, settings.inbox_prefix)
    objects = S3Objects(settings.work_bucket)
    slots = StackSlots(settings)
    batches = BedrockBatches(objects, settings.stack_name, settings.model_id, settings.batch_role, settings.kms_key_arn)
    ports = Ports(
        inbox=inbox,
        objects=objects,
        ledger=DynamoLedger(settings.ledger_table),
        knowledge_base=slots.knowledge_base("first"),
        slots=slots,
        delete_figure=delete_figure,
        rerank=rerank,
        machines=_machines(settings, "first"),
        model=BedrockModel(settings.model_id) if settings.model_id else None,
        parsers=build_parsers(settings) if settings.textract_topic else None,
        notify=partial(notify, settings.held_topic) if settings.held_topic else Ports.notify,
        batches=batches if settings.batch_role else None,
        pace=_backfill_pace(settings),
        bda_quotas=settings.quotas if settings.bda_project else Ports.bda_quotas,
        admission=_admission(settings),
        bulk_threads=THREADS,
        announce=partial(announce, settings.backfill_topic) if settings.backfill_topic else Ports.announce,
        retained_copies=RetainedCopies(inbox, RETAINED_COPIES) if settings.inbox_attachment else RETAINED_COPIES,
    )
    return slots.connect(ports, "first")


def build_parsers(settings: StackSettings) -> StackParsers:
    """Make an engine for each parser that the stack and its Region have."""
    objects = S3Objects(settings.work_bucket)
    slots = partial(Slots, DynamoLedger(settings.ledger_table))
    engines: dict[Parser, Engine] = {}
    if settings.bda_project:
        blueprints = Blueprints(settings.bda_project, f"{settings.stack_name}-", settings.quotas.versions)
        document_slots = slots("bda", settings.quotas.documents)
        engines["bda"] = Bda(objects, document_slots, blueprints, settings.quotas, settings.kms_key_arn)
        engines["moderation"] = engines["bda"]
    if settings.region.textract:
        job_slots = slots("textract", settings.region.textract.open_jobs)
        setup = objects, job_slots, settings.textract_topic, settings.textract_role, settings.kms_key_arn
        engines["textract"] = Textract(*setup)
        engines["expenses"] = TextractExpenses(*setup)
    if settings.model_id:
        engines["model"] = page_model.PageModel(objects, slots("model", page_model.SLOTS), settings.model_id)
    return StackParsers(settings.default_parser, engines)


def _admission(settings: StackSettings) -> BackfillAdmission:
    """Return a stack's rules for which files wait for a backfill. Bulk work waits, because a backfill has a budget."""
    since = attached_at(settings.inbox_attachment) if settings.inbox_attachment else 0
    return BackfillAdmission(takes_manifests=True, defers_upgrades=True, attached_at=since)


def _backfill_pace(settings: StackSettings) -> Pace:
    """Return how fast a backfill may start files, given the quotas of the stack's parser."""
    textract = settings.region.textract
    if settings.default_parser == "textract" and textract:
        return Pace(at_once=textract.open_jobs, per_second=textract.starts_per_second)
    return Pace(at_once=max(settings.quotas.documents, MIN_FILES_IN_FLIGHT), per_second=10)
