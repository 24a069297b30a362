"""Counts what the hourly check and the commands read of a large ledger. The counts must not grow with the ledger."""

from contextlib import suppress

from benchmarks.backfill import given
from benchmarks.backfill.stack import Stack
from benchmarks.backfill.storage import key_entry
from docweir.errors import UsageError
from docweir.governance.apply import apply, plan
from docweir.governance.golden import Golden
from docweir.governance.lookup import find
from docweir.governance.scheduled_check import run_scheduled_check
from docweir.model.policy import Policy
from docweir.model.record import document_id

FOLDER_FILES, CHANGED_FILES = 100, 10
MAX_RECORDS, MAX_INDEX_ENTRIES = 2 * FOLDER_FILES, 5000
FIRST = "docs/00000/000.pdf"
GOLDEN = {"golden.yaml": Golden(cases=[{"fields": {FIRST: {"tenant": "acme"}}}])}
COLLECTION = {
    "prefix": "docs/",
    "tenant": "acme",
    "audience": "staff",
    "owner": "owner@example.com",
    "purpose": "Counting reads",
    "trust": "reviewed",
    "retention": "forever",
    "golden": "golden.yaml",
    "on_failed_check": "rollback",
}


class CopiedRecord:
    """The `record` attribute of a copy. Its text is made when it is read, which saves a gigabyte."""

    def __init__(self, text, key):
        self._text, self._key = text, key

    def __getitem__(self, _):
        return self._text.replace(FIRST, self._key).replace(document_id(FIRST), document_id(self._key))


def ledger_reads(documents):
    """One accepted collection in folders of 100 files, of which ten have changed since the last check."""
    stack = Stack("us-east-1", "bda", has_batch=True)
    ports = stack.ports

    def apply_policy():
        apply(ports, plan(ports, Policy(collections=[COLLECTION]), GOLDEN), "benchmark")

    def mistype():
        with suppress(UsageError):
            find(ports, "docs/00001/01.pdf")

    def check():
        assert run_scheduled_check(ports).accepted == ["docs/"]

    _run(stack, lambda: ports.ledger.upgrade(lambda: True))
    _run(stack, apply_policy)
    stack.add(FIRST, given.File(12, "text"))
    stack.wait(900)
    assert not +stack.account.faults, +stack.account.faults
    changed = stack.table.items[document_id(FIRST)]
    _run(stack, check)
    _copy(stack, changed, range(1, 1 + CHANGED_FILES))
    _copy(stack, stack.table.items[document_id(FIRST)], range(1 + CHANGED_FILES, documents))

    tasks = {
        "the hourly check, ten files changed": check,
        "the hourly check, none changed": check,
        "apply of an unchanged policy": apply_policy,
        "a mistyped key": mistype,
        "listing a folder of 100": lambda: list(ports.ledger.documents("docs/00001/")),
    }
    found = {name: _run(stack, task) for name, task in tasks.items()}
    missed = [name for name, cost in found.items() if cost["items"] > MAX_RECORDS or cost["keys"] > MAX_INDEX_ENTRIES]
    found["one scan, for comparison"] = _run(stack, lambda: sum(1 for _ in stack.table.scan()))
    return {"scenario": "ledger-reads", "documents": documents, **found, "missed": missed}


def _copy(stack, item, numbers):
    table = stack.table
    text = item["record"]["S"]
    copies = []
    for number in numbers:
        key = f"docs/{number // FOLDER_FILES:05}/{number % FOLDER_FILES:03}.pdf"
        name = document_id(key)
        copies.append(item | {"id": {"S": name}, "key": {"S": key}, "record": CopiedRecord(text, key)})
        table.items[name] = copies[-1]
        table.sizes[name] = len(text)
    table.keys.update(map(key_entry, copies))


def _run(stack, task):
    """Return the items and the index entries that the task reads, and its dollars at DynamoDB."""
    account = stack.account
    account.counts.clear()
    account.plumbing.clear()
    running = stack.clock.spawn(task, "benchmark")
    stack.clock.run(lambda: running.is_done)
    stack.clock.join(running)
    cost = {"items": account.counts["records read"], "keys": account.counts["ids queried"]}
    cost["dollars"] = round(account.plumbing["DynamoDB"], 6)
    stack.wait(60)  # for the indexes to catch up
    return cost
