"""The scheduled reconcile and the tick on a large stack with no backfill."""

import resource
import sys

from benchmarks.backfill import given
from benchmarks.backfill.scenario import SCENARIOS, apply_policy
from benchmarks.backfill.stack import Stack
from docweir.model.record import digest, document_id
from docweir.recovery.reconcile import TURN_DOCUMENTS

TURN_SECONDS, MAX_MEGABYTES, MAX_DOLLARS_A_DAY = 900, 3008, 1


def at_rest(documents):
    """One pass and the turns that it skips, over copies of a live scan's record and objects."""
    stack, key = _stack(), "daily/0000000-a-paper.pdf"
    stack.add(key, given.File(12, "scan"))
    stack.wait(TURN_SECONDS)
    name, table, index = document_id(key), stack.table, stack.knowledge_base
    item, revision = table.items[name], index.revisions[name]
    objects = {place: body for place, body in stack.s3.objects.items() if name in place}
    for number in range(1, documents):
        other = f"daily/{number:07}-a-paper.pdf"
        copy = document_id(other)
        record = item["record"]["S"].replace(key, other).replace(name, copy).replace(revision, digest(copy))
        table.items[copy] = item | {"id": {"S": copy}, "key": {"S": other}, "record": {"S": record}}
        table.sizes[copy], stack.s3.inbox[other] = table.sizes[name], stack.s3.inbox[key]
        stack.s3.objects.update({place.replace(name, copy): body for place, body in objects.items()})
        index.revisions[copy], index.owners[digest(copy)] = digest(copy), copy
    stack.s3.objects["state/data-source"], stack.s3.objects["state/parsers"] = b"SOURCE", b"bda and a model"
    jobs, found = len(index.ends), _measure(stack, 1 + documents // TURN_DOCUMENTS)
    found["missed"] += ["dollars"] * (found["dollars a day"] > MAX_DOLLARS_A_DAY)
    found["missed"] += ["needless repairs"] * (len(index.ends) > jobs)
    return {"scenario": "at-rest", "documents": documents, "record bytes": table.sizes[name]} | found


def unrecorded(documents):
    """Two turns over files whose events never came."""
    stack = _stack()
    for number in range(documents):
        stack.s3.upload(f"papers/{number:07}-a-paper.pdf", b"1 text")
    found = _measure(stack, 2)
    taken = sum("record" in item for item in stack.table.items.values())
    found["missed"] += ["progress"] * (taken < min(documents, 5000))
    return {"scenario": "unrecorded", "documents": documents, "taken in two turns": taken} | found


def _stack():
    stack = Stack("us-east-1", "bda", has_batch=True)
    apply_policy(stack, SCENARIOS["mix"])
    return stack


def _megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _measure(stack, turns):
    account, before = stack.account, _megabytes()
    account.plumbing.clear()
    stack.start_schedules()
    stack.wait(turns * TURN_SECONDS - 1)
    megabytes = _megabytes() - before
    return {
        "seconds": account.peaks["seconds in a function"],
        "megabytes": megabytes,
        "dollars a day": sum(account.plumbing.values()) * 86400 / TURN_SECONDS / turns,
        "missed": [*+account.faults, *["memory"] * (megabytes > MAX_MEGABYTES)],
    }
