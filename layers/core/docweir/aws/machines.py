"""Starts and resumes the stack's state machines on Step Functions."""

import json
import time
from dataclasses import dataclass
from itertools import count

from botocore.exceptions import ClientError

from docweir.aws.client import client, error_code
from docweir.model.record import Work


@dataclass(frozen=True)
class StepFunctions:
    """Implements `Machines`. It holds the state machines' ARNs, and the length of a sync's time window."""

    document_machine: str
    sync_machine: str
    sync_seconds: int
    backfill_machine: str = ""

    def start_document(self, work: Work) -> None:
        _start_once(self.document_machine, f"{work.id}-{work.generation}", work.model_dump_json())

    def wake_sync(self) -> None:
        """Start a sync. All calls in one time window share one execution, which waits for that window to end."""
        now = int(time.time())
        window = now - now % self.sync_seconds
        payload = {"seconds": self.sync_seconds, "remaining": window + self.sync_seconds - now}
        _start_once(self.sync_machine, f"sync-{window}", json.dumps(payload))

    def is_running(self, execution: str) -> bool:
        try:
            found = client("stepfunctions").describe_execution(executionArn=execution)
        except ClientError as error:
            if error_code(error) == "ExecutionDoesNotExist":
                return False
            raise
        return bool(found["status"] == "RUNNING")

    def start_run(self, run: str) -> None:
        """Start the run's next execution, unless one is running. They are numbered, so two callers pick one name."""
        executions = self.backfill_machine.replace(":stateMachine:", ":execution:")
        for number in count(1):
            name = f"{run}-{number}"
            if _start_once(self.backfill_machine, name, json.dumps({"run": run})):
                return
            if self.is_running(f"{executions}:{name}"):
                return

    def resume(self, task_token: str) -> bool:
        try:
            client("stepfunctions").send_task_success(taskToken=task_token, output="{}")
        except ClientError as error:
            if error_code(error) not in ("TaskTimedOut", "TaskDoesNotExist", "InvalidToken"):
                raise
            return False
        return True


def _start_once(machine: str, name: str, payload: str) -> bool:
    """Start an execution. Return False if one of that name exists already."""
    try:
        client("stepfunctions").start_execution(stateMachineArn=machine, name=name, input=payload)
    except ClientError as error:
        if error_code(error) != "ExecutionAlreadyExists":
            raise
        return False
    return True
