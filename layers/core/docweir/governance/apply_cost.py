"""Estimates what applying a policy will cost: embedding again, a model's answers, and parsers for unread files."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from docweir import readers
from docweir.chunking.strategies import DEFAULT_TOKENS
from docweir.errors import Hold
from docweir.governance.apply import Plan
from docweir.model import contexts, prices
from docweir.model.attributes import SHOWN
from docweir.model.embedding import DEFAULT, MODELS, EmbeddingModel
from docweir.model.policy import Collection
from docweir.model.record import Document, document_id
from docweir.pipeline.extract import text_bytes
from docweir.ports import Ports
from docweir.storage.readings import load_reading

MEASURED = 50  # files that are fetched to count their pages; any others are assumed to be like them
TOKENS_PER_PAGE = 750


@dataclass
class Cost:
    tokens: int = 0
    to_read: int = 0  # files that were held before they were read, or whose parser changes
    measured: int = 0
    paid_pages: int = 0
    parser_usd: float = 0
    to_ask: int = 0  # files whose attributes change
    model_usd: float = 0
    embedding: EmbeddingModel = MODELS[DEFAULT]

    @property
    def embedding_usd(self) -> float:
        return prices.indexing_usd(self.tokens * prices.TOKEN_BYTES, self.embedding)


def cost(ports: Ports, plan: Plan) -> Cost:
    """Return the estimate for the plan. It pays nothing itself."""
    total = Cost(embedding=ports.embedding)
    unread = []
    ids = [document_id(key) for key, effect in plan.effects.items() if effect != "taken down"]
    # Ids are hashes, so the first files in this order are a fair sample.
    for _, document in sorted(ports.ledger.get_many(ids).items()):
        old = plan.replaces.policy.collection(document.key)
        new = plan.policy.collection(document.key)
        if not new or new.has_expired(document.ingested_at, ports.now()) or _is_paid_by_backfill(ports, document, new):
            continue
        _add_model_cost(ports, document, old, new, total)
        if _must_be_read(document, old, new):
            unread.append((document, new))
        else:
            total.tokens += _stored_tokens(ports, document)

    sample = Cost()
    for document, collection in unread[:MEASURED]:
        with suppress(Hold, FileNotFoundError):  # a file that will be held, or is gone, costs nothing
            _measure(ports, document, collection, sample)
    total.to_read = len(unread)
    total.measured = min(len(unread), MEASURED)
    scale = total.to_read / (total.measured or 1)
    total.tokens += round(sample.tokens * scale)
    total.paid_pages = round(sample.paid_pages * scale)
    total.parser_usd = sample.parser_usd * scale
    return total


def _is_paid_by_backfill(ports: Ports, document: Document, new: Collection) -> bool:
    will_wait = document.source is not None and bool(ports.admission.waits_for(document, document.source, new))
    return will_wait or (document.ticket is not None and not document.wanted)


def _add_model_cost(ports: Ports, document: Document, old: Collection | None, new: Collection, total: Cost) -> None:
    if not ports.model:
        return
    old = None if document.processing.awaits else old  # a file that still waits was never asked about
    chunks = document.wanted.chunks if document.wanted else -(-SHOWN // prices.CHUNK_BYTES)
    usd = 0.0
    if new.attributes and not (old and old.attributes == new.attributes):
        usd += prices.model_usd(ports.model.model_id, min(chunks * prices.CHUNK_BYTES, SHOWN), len(new.attributes))
    if new.chunk_context and not (old and old.chunk_context and old.chunking == new.chunking):
        usd += contexts.estimate_usd(ports.model.model_id, chunks)
    if usd:
        total.to_ask += 1
        total.model_usd += usd


def _must_be_read(document: Document, old: Collection | None, new: Collection) -> bool:
    if document.pin:
        return False
    reads_the_same = old and (old.parser, old.parsing, old.hidden) == (new.parser, new.parsing, new.hidden)
    if old and old.member_patterns(document.key) != new.member_patterns(document.key):
        return True
    # An expiry clears `content`, but the reading is still stored.
    is_read = document.content or (document.last_read and document.ingested_at is not None)
    return not (is_read and reads_the_same)


def _stored_tokens(ports: Ports, document: Document) -> int:
    revision = document.wanted
    if revision:
        return revision.chunks * (revision.chunking.max_tokens or DEFAULT_TOKENS)
    stored = load_reading(ports, document.last_read) if document.last_read else None
    return text_bytes(stored) // prices.TOKEN_BYTES if stored else 0


def _measure(ports: Ports, document: Document, collection: Collection, sample: Cost) -> None:
    """Read one file, and add its tokens and its parser's price to `sample`. This pays no parser."""
    if not document.source:
        return
    with ports.inbox.fetch(document.key, document.source.version) as path:
        patterns = collection.member_patterns(document.key)
        ours = readers.read(path, PurePosixPath(document.key).name, collection.hidden, patterns)
        jobs = ports.parsers.plan(path, ours, collection).jobs if ports.parsers else []
    paid_jobs = [job for job in jobs if job.price]
    sample.tokens += text_bytes(ours) // prices.TOKEN_BYTES + len(ours.unread_pages) * TOKENS_PER_PAGE
    sample.paid_pages += sum(len(job.pages or []) for job in paid_jobs)
    sample.parser_usd += sum(job.usd for job in paid_jobs)
