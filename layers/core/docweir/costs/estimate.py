"""Estimates what a stack would do with a file, and at what price, without calling AWS."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from docweir import readers
from docweir.costs.bill import DIRECT_CHUNKS_A_SECOND, Files
from docweir.errors import Hold
from docweir.model import contexts, gate, prices, visibility
from docweir.model.attributes import SHOWN
from docweir.model.blocks import Block, Extraction, Modality
from docweir.model.embedding import DEFAULT, MODELS, EmbeddingModel
from docweir.model.files import File, on_disk, size_of
from docweir.model.parsing import Plan
from docweir.model.pictures import MAX_PICTURES
from docweir.model.policy import NO_POLICY, Collection
from docweir.model.record import Content, Document, document_id
from docweir.model.regions import REGIONS, BdaQuotas
from docweir.parsers import planning, preflight
from docweir.ports import Model, Parsers
from docweir.readers.sidecar import Sidecar, read_sidecar
from docweir.storage import revisions

_DEFAULT_QUOTAS = REGIONS["us-east-1"].bda_quotas
# What benchmarks/backfill reaches: 22 of 25 parser jobs at once, and 85 of 100 chunks a second.
_QUOTA_SHARE = 22 / 25
_CHUNKS_A_SECOND = 85
# Assumptions. None has been measured on AWS.
_PAGE_CHARACTERS = 3000
_JOB_SECONDS = 30
_PAGE_SECONDS = 2
_RECORDING_SHARE = 0.5  # a parser needs half of a recording's length
_READERS = 10
_LAMBDA_GB = 3
_LAMBDA_SECONDS = 2  # a document's steps, without its reading
_SPOKEN_BYTES_A_SECOND = 15
_PROMPT_BYTES = 1500


@dataclass
class Estimate:
    """One file's route, price and time. `usd` covers parser, model, embedding, vectors and the stack's own requests."""

    key: str
    route: Literal["reader", "reader+parser", "parser", "held"] = "held"
    modality: Modality = "document"
    pages: int = 0  # 0 for a format without pages
    paid_pages: int = 0
    seconds: float = 0  # of a recording
    chunks: int = 0
    pictures: int = 0  # that the embedding model takes too
    file_bytes: int = 0
    text_bytes: int = 0
    usd: float = 0
    indexing_usd: float = 0  # the part of `usd` that depends on the route
    parser_usd: float = 0
    model_usd: float = 0
    all_bda_usd: float = 0
    monthly_usd: float = 0
    reason: str | None = None  # of a likely hold
    repair: str | None = None
    notes: list[str] = field(default_factory=list)
    reader_seconds: float = 0
    parser_seconds: float = 0
    all_bda_seconds: float = 0


def estimate_file(
    key: str,
    file: File,
    sidecar: Path | None,
    under: Literal["auto", "economy"] | Collection,
    *,
    parsers: Parsers | None = None,
    model: Model | None = None,
    embedding: EmbeddingModel = MODELS[DEFAULT],
) -> Estimate:
    """Estimate one file by reading it with our own reader.

    `under` is its collection, or the parser of a default one. The keyword arguments describe a given stack.
    """
    estimate = Estimate(key)
    document = Document(id=document_id(key), key=key)
    try:
        default = revisions.covering(NO_POLICY.policy, document, 0)
        collection = default.model_copy(update={"parser": under}) if isinstance(under, str) else under
        estimate.file_bytes = size_of(file)
        attributes = _read_sidecar(sidecar, collection)
        extraction = _read_file(estimate, file, collection)
        plan = parsers.plan(file, extraction, collection) if parsers else planning.plan(file, extraction, collection)
        estimate.notes = [*revisions.ignored_attributes(attributes.attributes, extraction), *attributes.notes]
        estimate.notes += extraction.notes + plan.notes
        if not plan.jobs:
            _check_gate(extraction, collection)
        _count_chunks(estimate, document, extraction, attributes, embedding)
        if embedding.takes_images and not extraction.awaits_transcript:
            estimate.pictures = _count_pictures(on_disk(file), extraction)
        _price_parsers(estimate, extraction, plan, _pages_bda_would_take(file, extraction, estimate.text_bytes))
        model_id = model.model_id if model else "auto"
        if collection.attributes:
            shown = min(estimate.text_bytes, SHOWN) + _PROMPT_BYTES
            estimate.model_usd = prices.model_usd(model_id, shown, len(collection.attributes))
        if collection.chunk_context:
            estimate.model_usd += contexts.estimate_usd(model_id, estimate.chunks)
        over_cap = preflight.over_cap(estimate.parser_usd, collection.spend_cap)
        if over_cap:
            raise over_cap  # it keeps its price, because it only waits for approval
    except Hold as error:
        estimate.route = "held"
        estimate.reason = f"{error.code}: {error.reason}"
        estimate.repair = error.repair
    except OSError as error:
        estimate.reason = f"unreadable: {error.strerror}."
        estimate.repair = "Make it readable."
    _add_totals(estimate, embedding)
    return estimate


def totals(estimates: Sequence[Estimate], scale: float = 1) -> Files:
    """Return what a bill needs to know of these files. Each estimate stands for `scale` files."""
    return Files(
        count=round(scale * len(estimates)),
        chunks=round(scale * sum(each.chunks for each in estimates)),
        text_bytes=scale * sum(each.text_bytes for each in estimates),
        file_bytes=scale * sum(each.file_bytes for each in estimates),
        pictures=round(scale * sum(each.pictures for each in estimates)),
        reading_usd=scale * sum(each.usd - each.indexing_usd for each in estimates),
    )


def hours(
    estimates: Sequence[Estimate],
    quotas: BdaQuotas = _DEFAULT_QUOTAS,
    *,
    all_bda: bool = False,
    is_direct: bool = False,
    scale: float = 1,
) -> float:
    """Return about how many hours these files take. Reading, parsing and indexing overlap, so the slowest counts.

    Each estimate stands for `scale` files. With `all_bda`, every file goes to BDA. `is_direct` selects the direct
    route.
    """
    reads = [0.0 if all_bda else each.reader_seconds + _LAMBDA_SECONDS for each in estimates]
    jobs = [each.all_bda_seconds if all_bda else each.parser_seconds for each in estimates]
    # BDA has a quota for each modality, so the modalities run beside each other.
    at_once = {"document": quotas.documents, "image": quotas.images, "video": quotas.video, "audio": quotas.audio}
    parsing = dict.fromkeys(at_once, 0.0)
    for each, seconds in zip(estimates, jobs, strict=True):
        parsing[each.modality] += seconds / (at_once[each.modality] * _QUOTA_SHARE)
    indexing = sum(each.chunks for each in estimates) / (DIRECT_CHUNKS_A_SECOND if is_direct else _CHUNKS_A_SECOND)
    slowest = scale * max(sum(reads) / _READERS, *parsing.values(), indexing)
    return (slowest + max(reads, default=0) + max(jobs, default=0)) / 3600


def _read_sidecar(path: Path | None, collection: Collection) -> Sidecar:
    sidecar = read_sidecar(path.read_bytes()) if path else Sidecar()
    disagreement = visibility.disagreement(sidecar.attributes, collection)
    if disagreement:
        raise disagreement
    return sidecar


def _read_file(estimate: Estimate, file: File, collection: Collection) -> Extraction:
    """Read the file and return the result. Set its length and the time of the reading on the estimate."""
    started = time.monotonic()
    extraction = readers.read(file, estimate.key, collection.hidden, collection.member_patterns(estimate.key))
    estimate.reader_seconds = time.monotonic() - started
    estimate.modality = extraction.modality
    estimate.pages = extraction.pages or 0
    estimate.seconds = extraction.seconds or 0
    return extraction


def _check_gate(extraction: Extraction, collection: Collection) -> None:
    decision = gate.decide(extraction, collection.gate)
    if decision.outcome != "auto_index":
        raise Hold(decision.code, decision.reason, decision.repair)


def _add_totals(estimate: Estimate, embedding: EmbeddingModel) -> None:
    """Set the estimate's totals, adding the costs that are the same whichever pages go to a parser."""
    gigabytes = prices.index_gb(embedding, estimate.chunks + estimate.pictures, estimate.text_bytes)
    writing = gigabytes * prices.VECTORS_GB_WRITTEN
    estimate.indexing_usd = prices.embedding_usd(embedding, estimate.text_bytes, estimate.pictures) + writing
    reading = _LAMBDA_GB * math.floor(estimate.reader_seconds) * prices.LAMBDA_GB_SECOND
    plumbing = prices.DOCUMENT_PLUMBING + (prices.PARSER_PLUMBING if estimate.parser_usd else 0)
    shared = estimate.indexing_usd + reading + plumbing + estimate.model_usd
    estimate.usd = estimate.parser_usd + shared
    estimate.all_bda_usd += shared
    estimate.monthly_usd = gigabytes * prices.VECTORS_GB_MONTH


def _count_chunks(
    estimate: Estimate, document: Document, extraction: Extraction, sidecar: Sidecar, embedding: EmbeddingModel
) -> None:
    """Set the estimate's chunks and text size. What was read is chunked, and what needs a parser is guessed."""
    content = Content(
        source_version="v" * 32,  # as long as S3's, since it counts towards a chunk's metadata
        updated_at=int(time.time()),
        size=0,
        blocks="",
        attributes=sidecar.attributes,
        embedded=sidecar.embedded,
        reader_version=readers.READER_VERSION,
    )
    known = replace(extraction, blocks=extraction.blocks or [Block("paragraph", "Unread")])  # to check its metadata
    revision = revisions.revise(document, content, known, NO_POLICY, 0, limit=embedding.input_limit)
    unread = len(extraction.unread_pages) * _PAGE_CHARACTERS + int(estimate.seconds * _SPOKEN_BYTES_A_SECOND)
    estimate.chunks = revision.chunks + unread // prices.CHUNK_BYTES
    estimate.text_bytes = len(revisions.render(revision, known).encode()) + unread


def _count_pictures(path: Path, extraction: Extraction) -> int:
    from docweir.readers import figures  # it loads Pillow and PDFium

    found = figures.of_file(path, planning.document_format(path), extraction)
    return len({jpeg for _, jpeg in islice(found, MAX_PICTURES)})


def _pages_bda_would_take(file: File, extraction: Extraction, text_bytes: int) -> int:
    """Return the pages that BDA would bill if it read everything. It takes only PDF, DOCX and images."""
    if extraction.modality != "document":
        return extraction.pages or 0
    kind = planning.document_format(on_disk(file))
    if kind == "docx":
        return math.ceil(text_bytes / preflight.CHARACTERS_PER_PAGE)
    return (extraction.pages or 0) if kind == "pdf" else 0


def _price_parsers(estimate: Estimate, extraction: Extraction, plan: Plan, all_pages: int) -> None:
    def job_seconds(pages: int) -> float:
        work = pages * _PAGE_SECONDS + estimate.seconds * _RECORDING_SHARE
        return _JOB_SECONDS + work if work else 0

    if not plan.jobs:
        estimate.route = "reader"
    else:
        estimate.route = "reader+parser" if extraction.blocks else "parser"
    estimate.paid_pages = sum(len(job.pages or ()) for job in plan.jobs)
    estimate.parser_usd = sum(job.usd for job in plan.jobs)
    estimate.all_bda_usd = prices.parser_usd(extraction.modality, all_pages, estimate.seconds)
    estimate.parser_seconds = job_seconds(estimate.paid_pages)
    estimate.all_bda_seconds = job_seconds(all_pages)
    if extraction.awaits_transcript and not estimate.seconds:
        estimate.notes.append("The recording does not state its length, so it is priced as the longest that BDA takes.")
