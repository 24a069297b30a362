"""The parts of a ledger record. All but `Work` and `Notice` are stored, so a change needs a default or a migration."""

from posixpath import basename, dirname
from typing import Literal, Self

from pydantic import BaseModel, Field

from docweir.errors import Hold
from docweir.model.access import Access
from docweir.model.blocks import HardPage, Metadata
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.hidden import HiddenChoice
from docweir.model.native import Original
from docweir.model.parser_specs import Parser
from docweir.model.pictures import Pictures
from docweir.model.record.keys import published_key
from docweir.model.skipping import MemberPatterns

INBOX_VERSIONS = "earlier versions in the inbox, which `docweir erase` removes"

# A lane is a queue in the ledger. `read` belongs to the document machine. Sync serves the others, in this order.
Lane = Literal["read", "removal", "access", "content", "bulk", "job", "confirm", "retry"]
PUBLISH_LANES: tuple[Lane, ...] = ("removal", "access", "content", "bulk")
CONTENT_LANES: tuple[Lane, ...] = ("content", "bulk")  # one job takes a limited amount from these


class Source(BaseModel):
    """One version of an inbox object."""

    version: str
    size: int
    modified_at: float
    last_deletion: str | None = None  # the newest delete marker, which shows a deletion whose event came late
    others: list[str] | None = Field(default=None, exclude=True)  # the key's other versions, where any are kept

    def follows_a_deletion_of(self, earlier: "Source") -> bool:
        """Return whether the key was deleted between the `earlier` version and this one."""
        is_gone = self.others is not None and earlier.version not in (self.version, *self.others)
        return is_gone or self.last_deletion not in (None, earlier.last_deletion)


class SidecarAccess(BaseModel):
    """What the file's sidecars have said about access. It stands until a valid sidecar says otherwise."""

    audiences: list[str] = []  # if there are any, the file is narrowed to these
    disagrees: bool = False  # it expects other access than the policy gives, so nobody may see the file


class Work(BaseModel):
    """Names one generation of a document. The document machine passes it from state to state."""

    id: str
    generation: int


class Content(BaseModel):
    """A file and its sidecar as they were read: all that a revision needs, apart from the policy."""

    source_version: str
    updated_at: int
    size: int
    blocks: str  # the key of the stored extraction, which names the content's hash and how it was read
    attributes: Metadata = {}
    embedded: list[str] = []  # the attributes marked includeForEmbedding
    answers: Metadata = {}  # the attributes that a model has filled in
    reader_version: int
    hidden: HiddenChoice = "omit"  # the collection's choice when the file was read
    member_patterns: MemberPatterns | None = None  # those that chose an archive's members when it was read
    has_omissions: bool = False  # the file holds hidden or skipped content
    has_unread_parts: bool = False  # such as attached files and tracked deletions
    parser: str | None = None
    pages: int | None = None
    hard_pages: list[HardPage] = []
    notes: list[str] = []
    crops: int = 0  # figures whose picture is stored
    pictures: Pictures | None = None  # set when the embedding model finds pictures by their look
    original: Original | None = None  # set when Bedrock parses and chunks the file itself

    @property
    def file_hash(self) -> str:
        """Return the hash of the file's bytes."""
        return file_hash_of(self.blocks)

    @property
    def was_checked_for_omissions(self) -> bool:
        """Return whether its reader looked for hidden content. The first version did not."""
        return self.reader_version > 1


def file_hash_of(blocks_key: str) -> str:
    """Return the hash of the file from which these blocks were read. Their folder is named for it."""
    return basename(dirname(blocks_key))


class Parsing(BaseModel):
    """The parser jobs that a generation waits for. The jobs themselves are stored with the content."""

    ours: str  # the key of our own reading
    merged: str  # the key that the whole reading will have
    jobs: list[str]  # their folders
    fields_only: list[Parser] = []
    notes: list[str] = []
    since: float
    waits_for: str | None = None
    wakes: int = 0  # events so far, which shows one that came before the task token was stored
    task_token: str | None = None


class Ticket(BaseModel):
    """Says which backfill run pays for processing a file, and what it has paid for so far."""

    run: str
    batch: bool  # whether its question for the model may wait for batch inference
    retry: bool = False
    paid: list[str] = []  # what the run has been charged for
    question: str | None = None  # the key of the stored question, while the document is parked
    task_token: str | None = None

    def after(self, earlier: "Ticket | None") -> "Ticket":
        """Return this ticket with the earlier ticket's charges, if both belong to the same run.

        It may wait for batch inference only if the earlier one could too.
        """
        paid = earlier.paid if earlier and earlier.run == self.run else []
        may_wait_for_batch = self.batch and (not earlier or earlier.batch)
        return Ticket(run=self.run, batch=may_wait_for_batch, retry=self.retry, paid=paid)


class Failures(BaseModel):
    """How often a step has failed on the same file and settings. See `pipeline/failures.py`."""

    tries: int = 0
    started_at: float = 0  # of the last try that failed
    # Those that count against the file, because there was no sign of an outage.
    crashes: int = 0
    service_errors: int = 0


class Review(BaseModel):
    """A person's decision on the text that was read from a file. It no longer applies when the file changes."""

    decision: Literal["approved", "corrected", "rejected"]
    by: str
    at: float
    note: str = Field(default="", max_length=1000)
    reading: str  # the key of the blocks that were judged
    correction: str | None = None  # the key of the blocks that replace them
    replaces: str | None = None  # the key of the blocks that were live then, to which an undo returns
    categories: list[str] = []  # the moderation labels that the hold named. An approval covers no others

    def covers(self, revision: "Revision | None") -> bool:
        """Return whether this review is what let the revision's text through the gate."""
        verdict = revision.verdict if revision else None
        if not verdict or not verdict.review:
            return False
        return (verdict.review.by, verdict.review.at) == (self.by, self.at)


class Verdict(BaseModel):
    """What the gate found, and who overruled it."""

    outcome: str
    band: str
    score: float | None = None
    document_type: str | None = None
    weakest: str | None = None
    review: Review | None = None


class Revision(BaseModel):
    """Content that has passed the gate under one collection's settings."""

    id: str
    content: Content
    metadata: Metadata
    chunking: ChunkSettings
    bands: tuple[float, float]
    verdict: Verdict | None = None
    chunks: int
    chunker_version: int
    policy_version: int
    audiences: list[str] = []  # only when they are too many for the metadata to name

    @property
    def recipe(self) -> tuple[object, ...]:
        """Return everything that decides its chunks, except the policy's labels such as tenant and audience."""
        content = self.content
        attributes = content.answers | content.attributes
        return content.blocks, content.original, attributes, content.embedded, self.chunking, content.pictures

    @property
    def picture_count(self) -> int:
        return len(self.content.pictures.pages) if self.content.pictures else 0

    @property
    def access(self) -> Access:
        return Access.from_labels(self.metadata, self.audiences)


def key_in_index(document_id: str, revision: Revision | None) -> str:
    """Return the key of the published original, on a native route. Otherwise, also for None, that of the Markdown."""
    original = revision and revision.content.original
    return original.published_key(document_id) if original else published_key(document_id)


class Pin(BaseModel):
    """A rollback in force: the revision that stays in the index in place of the file's current content.

    With no revision, the document stays out of the index, because none of its revisions was accepted.
    """

    revision: Revision | None
    by: str
    # The file that was in the inbox then. The rollback lasts until the inbox has other bytes.
    source_version: str | None = None
    file_hash: str | None = None


class Remainder(BaseModel):
    """A copy that remains after a deletion, and until when. With no time, it stays until someone removes it."""

    what: str
    until: float | None = None


class Receipt(BaseModel):
    """The evidence of a deletion: how it was checked, what was removed, and which copies remain."""

    at: float
    job: str | None
    check: str
    removed: list[str]
    remains: list[Remainder]


class Change(BaseModel):
    """A pending change of the index: add this revision, or with None remove the document."""

    serial: int  # tells this change from a later one, which sync must not mark as done
    revision: Revision | None
    urgency: Lane  # the lane in which it is published
    since: float  # when it became due in its present phase
    attempts: int = 0  # those that failed, perhaps through no fault of the document
    delay: str | None = None  # why it is not done yet
    # How far `indexing/suspects.py` has come in finding out whether the failures are the document's own.
    suspicion: Literal["none", "suspect", "taken-out"] = "none"
    job_limit: int | None = None  # the most documents in its next job, all of them suspects
    failures_alone: int = 0  # in a job of its own, while the control file passed
    interim: Revision | None = None  # an unconfirmed revision that this one replaces, and the index may hold
    published_at: float = 0
    job: str | None = None
    is_deletion: bool = False
    erased: int | None = None  # the inbox versions that went with it, if it was an erasure
    failure: str | None = None  # the job's reason for refusing it
    places: list[str] = []  # every key under which the index holds the document, or is to
    unsynced: list[str] = []  # the prefixes whose data source has yet to run a job


class Held(BaseModel):
    """Why a file is held, and what a person can do about it."""

    code: str
    reason: str
    repair: str
    document_type: str | None = None
    weakest: str | None = None  # a field, a page or a second
    band: str | None = None
    score: float | None = None
    categories: list[str] = []  # the moderation labels that hold it

    @classmethod
    def of(cls, error: Hold) -> Self:
        return cls(code=error.code, reason=error.reason, repair=error.repair)


class Notice(BaseModel):
    """The message that tells a collection's owner that a file is held. It may arrive twice."""

    id: str
    key: str
    owner: str | None  # None when no collection covers the file
    held: Held


class HistoryEntry(BaseModel):
    """One line of a document's history."""

    at: float
    generation: int
    event: str | None = None  # the name of the event's class; entries from format 1 have none
    what: str
