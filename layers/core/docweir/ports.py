"""The interfaces through which the steps reach storage, the index and the parsers.

The packages `aws` and `local` implement them. Adapters raise Retry or Misconfigured in place of their service's errors.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Protocol, Self, TypeVar

from docweir.errors import DocweirError
from docweir.model.attributes import Question
from docweir.model.blocks import Extraction, Metadata
from docweir.model.embedding import DEFAULT, MODELS, EmbeddingModel, InputLimit
from docweir.model.files import File
from docweir.model.filters import Filter
from docweir.model.indexes import Indexes, IndexInfo, IndexRoute, Slot
from docweir.model.native import NATIVE_PREFIX, NativeSource
from docweir.model.parser_specs import Parser
from docweir.model.parsing import ParseJob, Plan
from docweir.model.policy import Collection, Policy, PolicyVersion
from docweir.model.record import Document, Lane, Notice, Source, Work, key_in_index
from docweir.model.record.events.base import Event
from docweir.model.regions import REGIONS, BdaQuotas
from docweir.model.runs import Summary

MIN_BATCH_RECORDS = 100
SAMPLED_A_DAY = 1000
SAMPLED_A_DAY_IF_MANAGED = 250  # each retrieval from a managed knowledge base costs a tenth of a cent
CLOCK_SKEW_SECONDS = 1  # between a function and another service

OnDamaged = Callable[[str, Exception], None]  # is given the id of a record that cannot be read, and the error


class Inbox(Protocol):
    """Where users put their files: an S3 bucket, or folders on a laptop."""

    def current(self, key: str) -> Source | None:
        """Return the key's current version, or None when the key is certainly absent."""

    def fetch(self, key: str, version: str) -> AbstractContextManager[File]:
        """Provide that version, on disk unless it is very large. Raises FileNotFoundError when the version is gone."""

    def sources(self, prefix: str) -> dict[str, Source]:
        """Return the current version of each file and sidecar under the prefix. `last_deletion` may be left out."""

    def erase(self, key: str) -> int:
        """Delete every version of the key permanently, and return how many there were."""

    def address(self, key: str) -> str | None:
        """Return where a person finds the file: its path, or its S3 URI. None means that it has no such place."""

    def link(self, key: str, version: str, *, exact: bool) -> str | None:
        """Return a URL that opens this version, if there is one. Unless `exact`, it may open a newer version."""


class Objects(Protocol):
    """Stores what docweir makes of files: `documents/<id>/…`, and `published/<id>.md` for the knowledge base."""

    def get(self, key: str) -> bytes | None:
        """Return the object's body, or None if it does not exist."""

    def put(self, key: str, body: bytes) -> None:
        """Store the object atomically. A reader sees the old body or the new one, never a part."""

    def delete(self, key: str) -> None:
        """Delete the object. It is no error if it does not exist."""

    def keys(self, prefix: str) -> Iterator[str]: ...


class Ledger(Protocol):
    """Stores one record for each document, the policy's versions, each backfill's spending, and the sync lock."""

    def get(self, document_id: str) -> Document | None:
        """Return the record, or None if there is none. The read is strongly consistent."""

    def get_many(self, document_ids: Sequence[str]) -> dict[str, Document]:
        """Return the records by id, as `get` does. Unknown ids are left out."""

    def save(self, document: Document) -> bool:
        """Store the record, or return False if someone else has changed it.

        It is stored only if the stored `writes` is one lower. For `writes` of 1, there must be no record yet.
        """

    def pending(self, lane: Lane, due_by: float) -> Iterator[str]:
        """Yield the ids of the documents in this lane (queue) that are due by this time, oldest first.

        The result may lag behind `save`.
        """

    def documents(self, prefix: str = "", on_damaged: OnDamaged | None = None) -> Iterator[Document]:
        """Yield every record whose key has the prefix, in any order. One that was just created may be missing.

        A record that cannot be read is passed to `on_damaged`. Without that callback, it raises Misconfigured.
        """

    def keys(self, prefix: str = "", *, only_changed: bool = False) -> Iterator[str]:
        """Yield the keys with this prefix, without reading the records.

        With `only_changed`, yield only those of documents that differ from their accepted state.
        """

    def sorted_keys(self, prefix: str, after: str = "") -> Iterator[str]:
        """Yield in order the keys with this prefix that sort after `after`. A caller who stops early pays less."""

    def upgrade(self, has_time: Callable[[], bool]) -> None:
        """Update what an earlier release stored, for as long as `has_time` allows. The ledger is usable meanwhile."""

    def policy(self, version: int | None = None) -> PolicyVersion:
        """Return that version, or the newest. Version 0 is NO_POLICY. Raises Misconfigured if it cannot be read."""

    def save_policy(self, policy: PolicyVersion) -> bool:
        """Store the policy if its version is the next one, or else return False. Earlier versions are kept."""

    def indexes(self) -> Indexes:
        """Return which index answers, and what the other one is for. The read is strongly consistent."""

    def save_indexes(self, indexes: Indexes) -> bool:
        """Store that state, or return False if someone else has changed it, as `save` does."""

    def spend(self, run: str, charge_id: str, usd: float, cap: float) -> bool:
        """Add a charge to the run's total atomically, or return False if that would pass the cap.

        A charge id that was added before is not added again.
        """

    def forget_charge(self, run: str, charge_id: str) -> None:
        """Delete a charge's id from the run, once the document's own record has it. The total stays."""

    def spent(self, run: str) -> float:
        """Return the dollars that the run has spent."""

    def lock_holder(self) -> str | None:
        """Return the execution that holds the sync lock, if any does."""

    def move_lock(self, holder: str | None, to: str | None) -> bool:
        """Give the sync lock to `to`, or return False if `holder` does not have it. Either may be None, for nobody."""


@dataclass(frozen=True)
class Job:
    """An ingestion job. `error` is set if the whole job failed. `failures` has the reasons by document id."""

    ended: bool
    error: str | None = None
    failures: dict[str, str] = field(default_factory=dict)
    transient: dict[str, str] = field(default_factory=dict)  # failures that another try may not have
    statistics: dict[str, int] = field(default_factory=dict)  # in Bedrock's words
    unnamed_failures: int = 0  # those that the job counted, and for which it named no document
    unfinished: frozenset[str] = frozenset()  # the documents that it has left for the next job


PARTIAL_STATUSES = ("PARTIALLY_INDEXED", "METADATA_PARTIALLY_INDEXED", "METADATA_UPDATE_FAILED")
FAILED_STATUSES = ("FAILED", "IGNORED", *PARTIAL_STATUSES)


@dataclass(frozen=True)
class Status:
    """A document as the knowledge base reports it, in Bedrock's words: INDEXED, FAILED, NOT_FOUND and so on."""

    status: str
    updated_at: float | None = None  # Bedrock may leave it out
    reason: str | None = None
    is_transient: bool = False  # it failed, and another try may not

    def is_older_than(self, time: float) -> bool:
        """Return whether the status is known to be older than this time. It allows for clocks that differ."""
        return self.updated_at is not None and self.updated_at < time - CLOCK_SKEW_SECONDS


@dataclass(frozen=True)
class Passage:
    """A chunk as the knowledge base returns it."""

    text: str
    score: float | None  # the similarity to the query, on the store's own scale
    metadata: Metadata
    figure: str | None = None  # where Bedrock keeps the picture that the text describes
    jpeg: bytes | None = None  # only in a picture that is sent to a custom data source


class DirectSource(Protocol):
    """A custom data source, which is sent chunks by name, ten to a call. A call returns before its work is done."""

    def ingest(self, chunks: Mapping[str, Passage]) -> dict[str, Status]:
        """Add the chunks, in place of any with the same names. Return the statuses that the reply has."""

    def delete_chunks(self, names: Sequence[str]) -> None:
        """Delete the chunks. It is no error if one does not exist."""

    def chunk_statuses(self, names: Sequence[str]) -> dict[str, Status]:
        """Return one entry for each name."""

    def other_revisions(self, revision_id: str) -> list[Filter]:
        """Return filters that together match every chunk that is not of this revision."""

    def reserves(self, key: str) -> bool:
        """Return whether no attribute may have this name here."""


class KnowledgeBase(Protocol):
    """One data source of a Bedrock knowledge base, or the local index."""

    @property
    def route(self) -> IndexRoute:
        """Return the route by which our chunks reach this knowledge base. The route selects the `IndexTarget`."""

    @property
    def direct(self) -> DirectSource | None:
        """Return its direct calls if it is a custom data source, which has no jobs and does not read `published/`."""

    @property
    def data_source(self) -> str:
        """Return its id, which changes whenever the index has to be filled again."""

    def is_busy(self) -> bool:
        """Return whether a job is reading `published/` now."""

    def start_job(self) -> str | None:
        """Start an ingestion job over `published/`, and return its id. None means that another job is running."""

    def job(self, job_id: str) -> Job: ...

    def statuses(self, document_ids: Sequence[str]) -> dict[str, Status]:
        """Return one entry for each id."""

    def filter_fault(self) -> str | None:
        """Return why a filtered retrieval may miss a chunk that matches, with the fix. None means that it cannot."""

    def retrieve(self, query: str, where: Filter, limit: int) -> list[Passage]:
        """Return the nearest chunks by vector alone, best first. Bedrock's limits apply to all three arguments."""

    def retrieve_by_image(self, image: bytes, image_format: str, where: Filter, limit: int) -> list[Passage]:
        """Return the chunks and pictures that are nearest to the image. The embedding model must take images."""

    def retrieve_by_keywords(self, keywords: Sequence[str], where: Filter, limit: int) -> list[Passage]:
        """Return chunks that have some of these words or phrases. A store with no keyword search returns none."""


AnyPorts = TypeVar("AnyPorts", bound="Ports")


class IndexSlots(Protocol):
    """The two places for an index that a stack or a local store has."""

    def connect(self, ports: AnyPorts, slot: Slot) -> AnyPorts:
        """Return the same ports, but with this slot's index and its published objects."""

    def describe(self, slot: Slot) -> IndexInfo:
        """Return what the slot has now."""

    def propose(self, slot: Slot, model: str | None) -> IndexInfo:
        """Return what `prepare` would put into the empty slot. Raises UsageError if it can have no such index."""

    def prepare(self, slot: Slot, model: str | None) -> None:
        """Make the empty slot ready for documents. `model` is the embedding model, and only a local store uses it."""


class Machines(Protocol):
    """Runs the steps in order: Step Functions on a stack, or the local loop."""

    def start_document(self, work: Work) -> None:
        """Start processing one generation of a document. Starting the same work twice is harmless."""

    def wake_sync(self) -> None:
        """Make sure that a sync looks at the ledger after this call."""

    def is_running(self, execution: str) -> bool: ...

    def start_run(self, run: str) -> None:
        """Make sure that the run has one execution of the backfill machine."""

    def resume(self, task_token: str) -> bool:
        """Resume the execution that waits with this token. False means that it no longer waits."""


# "running": the service sends an event when the job ends. "working": the job moves on only when it is polled.
# An error means that the job has failed. If the poll itself fails, it raises.
JobState = Literal["running", "working", "done"] | DocweirError


class Engine(Protocol):
    """Runs the jobs of one parser. It stores everything in the job's folder, and raises Retry when it is busy."""

    def start(self, job: ParseJob, file: File) -> str:
        """Start the job and return its id. Starting again with the same token costs nothing."""

    def poll(self, job: ParseJob) -> JobState:
        """Return the job's state, and store what has arrived of its reply."""

    def read(self, job: ParseJob) -> Extraction:
        """Return the blocks of the stored reply, at no cost. The pages that were sent are numbered from 1."""


class Parsers(Protocol):
    """The parsers that a stack or a laptop has, and the choice of which pages go to which."""

    @property
    def name(self) -> str:
        """Return a name for this set of parsers. When it changes, files that lacked a parser are tried again."""

    @property
    def repair(self) -> str:
        """Return the advice for a file that needs a parser that is not set up."""

    def plan(self, file: File, ours: Extraction, collection: Collection) -> Plan:
        """Return the jobs that the file needs, at no cost. Raises Hold for a file that a parser would refuse.

        `ours` is what docweir's own reader found in the file.
        """

    def second_look(self, path: Path, read: Extraction, collection: Collection) -> list[ParseJob]:
        """Return jobs for the pages on which the first jobs may have missed an alphabet. Planning costs nothing."""

    def engine(self, parser: Parser) -> Engine: ...


class Model(Protocol):
    """A language model that answers on demand."""

    @property
    def model_id(self) -> str: ...

    def ask(self, system: str, text: str) -> str:
        """Return the model's reply. Raises Hold if the reply was cut off or filtered."""


class Batches(Protocol):
    """Bedrock's batch inference. The caller names a batch, adds parts to it, and submits it as one job."""

    def add(self, batch: str, part: int, questions: Mapping[str, Question]) -> int:
        """Store one part, with its questions by document id, and return its size in bytes."""

    def submit(self, batch: str) -> str:
        """Start the batch's job and return its id. Submitting twice is harmless.

        Raises Misconfigured if Bedrock refuses batch inference.
        """

    def final_status(self, job: str) -> tuple[str, str] | None:
        """Return the status with which the job ended, as Bedrock names it, and its message. None while it runs."""

    def replies(self, batch: str, job: str, part: int) -> dict[str, str]:
        """Return the complete replies of one part, by document id."""

    def discard(self, batch: str) -> None:
        """Delete the batch's files, because they hold documents' text."""


class Admission(Protocol):
    """Decides whether a file may start, and which budget pays for it. This is all the pipeline knows of backfills."""

    @property
    def defers_upgrades(self) -> bool:
        """Return whether files wait for a backfill before a new reader or chunker processes them again."""

    def is_manifest(self, key: str, policy: Policy) -> bool:
        """Return whether the key holds a manifest, which lists the files of a backfill, and not a document."""

    def take_manifest(self, ports: "Ports", key: str, source: Source, policy: Policy) -> None:
        """Start a backfill for an uploaded manifest. Doing so twice for one version is harmless."""

    def waits_for(self, document: Document, source: Source, collection: Collection | None) -> str:
        """Return what the file must wait for, in words such as "a manifest", or "" if it may start."""

    def carry_over(self, document: Document, source: Source) -> Event | None:
        """Return the event that keeps the file in its backfill for its next generation, or None if it leaves."""

    def charge(self, ports: "Ports", document: Document, what: str, usd: float) -> bool:
        """Record a cost before it is paid. `what` names the cost, and each name is charged once.

        Return False if the work must stop, because of a spend cap or because newer work has replaced it.
        """

    def charge_question(self, ports: "Ports", document: Document, key: str, attempt: int, usd: float) -> bool:
        """Record the cost of one attempt at the model's question with this key, as `charge` does."""

    def may_defer_question(self, document: Document) -> bool:
        """Return whether the file's question for the model may wait for batch inference, which is cheaper."""

    def defer_question(
        self, ports: "Ports", document: Document, question: Question, key: str, usd: float, task_token: str
    ) -> bool:
        """Store the question and the task token until batch inference answers. False means that the work must stop."""


@dataclass(frozen=True)
class Pace:
    """How many files a backfill may have in progress at once, and how many it may start each second."""

    at_once: int = 200
    per_second: float = 100


@dataclass(frozen=True)
class Ports:
    """The adapters and settings that every step is given. `runtime` builds it for a stack or for a local store."""

    inbox: Inbox
    objects: Objects
    ledger: Ledger
    knowledge_base: KnowledgeBase
    machines: Machines
    admission: Admission
    slots: IndexSlots
    indexes: Indexes = field(default_factory=Indexes)  # as they were when these ports were connected
    parsers: Parsers | None = None
    model: Model | None = None
    batches: Batches | None = None
    pace: Pace = Pace()
    bda_quotas: BdaQuotas = REGIONS["us-east-1"].bda_quotas  # for estimates of time
    embedding: EmbeddingModel = MODELS[DEFAULT]  # of the index that these ports lead to
    input_limit: InputLimit | None = None  # of an embedding model that takes less than our longest chunk
    keeps_pictures: bool = False  # whether an index finds pictures by their look
    sampled_a_day: int = SAMPLED_A_DAY  # unchanged documents that reconcile checks by retrieval
    bulk_threads: int = 1  # for the many small writes of a backfill; they help only where storage is remote
    announce: Callable[[Summary], None] = lambda _: None  # tells subscribers that a backfill has ended
    now: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    notify: Callable[[Notice], None] = lambda _: None  # locally, the command itself reports what it held
    # The copies that outlast a deletion, and for how many days.
    retained_copies: Iterable[tuple[str, int | None]] = ()
    # Inside it, the index and the ledger do not change, if the store can promise that.
    snapshot: Callable[[], AbstractContextManager[object]] = nullcontext
    native: Mapping[NativeSource, KnowledgeBase] | None = None  # Bedrock's own routes; None where there is no Bedrock
    delete_figure: Callable[[str], None] = lambda _: None
    rerank: Callable[[str, Sequence[str]], list[float]] | None = None
    rerank_adds: bool = False  # a small model's score is added to the ranking's, where a large one's replaces it

    def answering(self) -> Self:
        """Return the ports of the index that answers now. Search may have switched since these were made."""
        indexes = self.ledger.indexes()
        return self if indexes.epoch == self.indexes.epoch else self.under(indexes)

    def under(self, indexes: Indexes) -> Self:
        """Return ports that use the index which `indexes` names as the one that answers searches."""
        return self.slots.connect(replace(self, indexes=indexes), indexes.answering)

    @property
    def data_sources(self) -> list[str]:
        """The ids of the index's data sources, the main one first."""
        return [source.data_source for source in (self.knowledge_base, *(self.native or {}).values())]

    def was_published_to(self, document: Document, data_source: str | None) -> bool:
        """Return whether the data source was given the document, by a sync or while its index was the standby."""
        return document.index.data_source in (data_source, *self.indexes.copied_from.get(data_source or "", ()))

    def source(self, key: str) -> KnowledgeBase | None:
        """Return the data source that reads the object with this key, or None if the stack no longer has it."""
        if not key.startswith(NATIVE_PREFIX):
            return self.knowledge_base
        for name, data_source in (self.native or {}).items():
            if key.split("/")[1] == name:  # native/<source>/<id>.<ext>
                return data_source
        return None

    def data_source_for(self, document: Document) -> str | None:
        """Return the id of the data source that should index this document, or None if the stack no longer has it."""
        source = self.source(key_in_index(document.id, document.wanted))
        return source.data_source if source else None
