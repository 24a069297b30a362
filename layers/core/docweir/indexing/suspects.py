"""Tells a file that keeps failing in the index from an outage, so that the file's retries end and an outage's do not.

Bedrock tries a failed file again in every job, and one timeout of the chunker fails the files beside it too. So:

1. A file that has failed twice is a suspect, and is taken out of the published files.
2. The next job indexes a control file. If that fails too, there is an outage, and no attempt is counted.
3. If it passes, the suspects are tried again in smaller jobs, and in the end each in a job of its own.
4. A file that has failed twice in a job of its own, while the control file passed, is held.
"""

import math

from docweir.indexing.lanes import waiting
from docweir.indexing.refusal import refuse
from docweir.indexing.targets import Targets
from docweir.markdown import Header, write
from docweir.model.blocks import Block
from docweir.model.holds import HoldCode
from docweir.model.record import Change, Document, Held, Revision, published_key
from docweir.model.record.events.index import ControlPassed, TakenOut
from docweir.model.record.keys import CONTROL_ID
from docweir.ports import Ports
from docweir.storage.records import update_change

MAX_FAILURES_ALONE = 2
JOBS_PER_ROUND = 10  # the suspects of one round are divided among this many jobs


def need_a_control(ports: Ports) -> bool:
    """Return whether the next job needs the control file.

    It does while a suspect is still among the published files.
    """
    return any(change.suspicion == "suspect" for _, change in waiting(ports, "retry"))


def take_all_out(ports: Ports, targets: Targets) -> bool:
    """Take the postponed suspects out of the published files. Return whether there were any."""
    taken = [take_out(ports, targets, *pending) for pending in waiting(ports, "retry")]
    return any(taken)


def take_out(ports: Ports, targets: Targets, document: Document, change: Change) -> bool:
    """Remove a suspect from the published files, where it could fail others. Return whether it was a suspect.

    Its live revision is published in its place, if that is allowed.
    """
    if change.suspicion != "suspect":
        return False
    targets.replace(document.id, change.places, None, ports.now())
    substitute = _substitute(document, change)
    if substitute:
        targets.replace(document.id, [], substitute, ports.now())
    update_change(ports, document.id, change, TakenOut())
    return True


def _substitute(document: Document, change: Change) -> Revision | None:
    """Return the live revision, if it may answer searches while the suspect is out."""
    live, suspect = document.live, change.revision
    if not live or not suspect or live not in document.retrievable:
        return None
    # Bedrock would parse an original again, at a price and with nobody to check the result.
    if live.content.original or live.id == suspect.id or live.access != suspect.access:
        return None
    return live


def publish_control(ports: Ports, targets: Targets) -> None:
    """Publish a small file that a working knowledge base always indexes. It has no tenant, so no search finds it."""
    header = Header(metadata={"source_id": CONTROL_ID, "revision": CONTROL_ID}, published_at=ports.now())
    blocks = [Block("paragraph", "docweir indexes this file to test the knowledge base, and then removes it.")]
    targets.main.publish_markdown(CONTROL_ID, write(blocks, header))


def withdraw_control(ports: Ports, targets: Targets) -> None:
    targets.main.withdraw(CONTROL_ID, published_key(CONTROL_ID))


def judge(ports: Ports, targets: Targets) -> None:
    """Decide on each suspect that was taken out, if the control file has been indexed since its failure.

    Its file is held if it has failed often enough in a job of its own. Otherwise its next try is in a smaller job.
    """
    suspects = [pending for pending in waiting(ports, "retry") if pending.change.suspicion == "taken-out"]
    if not suspects:
        return
    key = published_key(CONTROL_ID)
    control = targets.for_key(key).status([key]).get(key)
    if not control or control.status != "INDEXED":
        return
    for document, change in suspects:
        if control.is_older_than(change.published_at):
            continue
        failures_alone = change.failures_alone + (change.job_limit == 1)
        if failures_alone >= MAX_FAILURES_ALONE:
            refuse(ports, document.id, change, _hold(change))
            continue
        failed_together = min(len(suspects), change.job_limit or len(suspects))
        job_limit = math.ceil(failed_together / JOBS_PER_ROUND)
        update_change(ports, document.id, change, ControlPassed(job_limit, failures_alone))


def _hold(change: Change) -> Held:
    reason = f"It failed to be indexed {change.attempts} times, while a control file passed. Last: {change.delay}"
    repair = "Fix what Bedrock names. If the chunker timed out, split the file. Then run `docweir retry`."
    return Held(code=HoldCode.INDEX_REFUSED, reason=reason, repair=repair)
