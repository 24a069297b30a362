"""Opens a local store: an implementation of every port, with its data in one directory."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from docweir.backfill.admission import BackfillAdmission
from docweir.errors import Misconfigured, UsageError
from docweir.local.database import Database
from docweir.local.inbox import FolderInbox
from docweir.local.knowledge_base import LocalKnowledgeBase
from docweir.local.ledger import SqliteLedger
from docweir.model.record import Work
from docweir.parsers.laptop.engines import LocalParsers
from docweir.ports import Model, Ports
from docweir.runtime.local_slots import LocalSlots

if TYPE_CHECKING:
    from docweir.local.embedder import Embedder
    from docweir.local.reranker import CrossEncoder

DATABASE = "docweir.sqlite"


class Agenda:
    """Implements `Machines` for a local store. It notes the work that the steps request, and the local loop does it."""

    def __init__(self) -> None:
        self.documents: deque[Work] = deque()
        self.woken = False
        self.execution: str | None = None

    def start_document(self, work: Work) -> None:
        self.documents.append(work)

    def wake_sync(self) -> None:
        self.woken = True

    def is_running(self, execution: str) -> bool:
        return execution == self.execution  # only one loop runs on a store, so any other has ended

    def start_run(self, run: str) -> None:
        """Do nothing, because `docweir backfill` does its run's work itself."""

    def resume(self, task_token: str) -> bool:
        return False  # nothing here waits for a token


@dataclass(frozen=True, kw_only=True)
class Store(Ports):
    """The ports, with the types that the local loop needs."""

    inbox: FolderInbox
    knowledge_base: LocalKnowledgeBase
    machines: Agenda
    slots: LocalSlots
    database: Database


def open_store(
    directory: Path,
    *,
    create: bool = True,
    model: str | None = None,
    embedder: Embedder | None = None,
    now: Callable[[], float] = time.time,
) -> Store:
    """Return the store in this directory. `model` is for a store that has indexed nothing yet."""
    if create:
        make_directory(directory)
    elif not os.path.isfile(directory / DATABASE):  # noqa: PTH113  it never raises
        raise UsageError(f"There is no store in {directory}. Run `docweir ingest FOLDER`, or pass --store.")
    database = Database(directory / DATABASE)
    ledger = SqliteLedger(database)
    slots = LocalSlots(database, embedder)
    slots.require_files(ledger.indexes())
    if model and not embedder:
        slots.choose_model(ledger.indexes().answering, model)
    objects = slots.objects("first")
    store = Store(
        inbox=FolderInbox(database, lambda: ledger.policy().policy),
        objects=objects,
        ledger=ledger,
        knowledge_base=slots.knowledge_base("first"),
        slots=slots,
        machines=Agenda(),
        admission=BackfillAdmission(),
        database=database,
        parsers=LocalParsers(objects),
        model=_model(),
        rerank=partial(_rerank, os.environ.get("DOCWEIR_RERANKER")),
        rerank_adds=True,
        now=now,
        snapshot=partial(database.transaction, write=False),
    )
    return store.answering()


def make_directory(directory: Path) -> None:
    """Make the store's directory. It will hold every document's text, so keep other users and git out."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Write .gitignore only in a new directory. A killed run or a full disk may have left an empty one.
        if all(entry.name == ".gitignore" and not entry.stat().st_size for entry in directory.iterdir()):
            (directory / ".gitignore").write_text("*\n")
    except OSError as error:
        raise Misconfigured(f"Cannot make a store in {directory}: {error.strerror}.") from error


def _rerank(model: str | None, query: str, texts: Sequence[str]) -> list[float]:
    return _reranker(model)(query, texts)


@cache
def _reranker(model: str | None) -> CrossEncoder:
    from docweir.local.reranker import DEFAULT_RERANKER, CrossEncoder

    return CrossEncoder(model or DEFAULT_RERANKER)


def _model() -> Model | None:
    """Return the Bedrock model that fills in attributes and writes answers, if one is set."""
    model_id = os.environ.get("DOCWEIR_MODEL")
    if not model_id:
        return None
    from docweir.aws.model import BedrockModel  # boto3 is slow to import

    return BedrockModel(model_id)
