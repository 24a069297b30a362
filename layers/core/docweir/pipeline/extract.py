"""Reads a file's recorded version into blocks, with parser jobs where needed. The same content is read only once."""

import logging
import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import astuple, replace
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath
from posixpath import dirname
from typing import Literal, NamedTuple

from pydantic import BaseModel

from docweir import metrics, readers
from docweir.errors import Retry
from docweir.indexing import native
from docweir.model import prices
from docweir.model.blocks import Extraction
from docweir.model.files import File, on_disk
from docweir.model.measurements import PagesRead
from docweir.model.native import Original
from docweir.model.parser_specs import PARSERS
from docweir.model.parsing import ParseJob, Plan
from docweir.model.pictures import Pictures
from docweir.model.policy import Collection
from docweir.model.record import Content, Document, Parsing, Source, Work, digest
from docweir.model.record.events.processing import FileRead, OmissionsFound, ParserJobsPlanned, ParserPolled
from docweir.model.record.parts import file_hash_of
from docweir.parsers import jobs as parse
from docweir.parsers import lost_lines
from docweir.parsers.ordering import Ordering
from docweir.pipeline.admit import load_sidecar
from docweir.pipeline.pictures import store_pictures
from docweir.pipeline.pins import check_rollback, hash_of_file
from docweir.ports import Parsers, Ports
from docweir.readers.scans import pages_file
from docweir.storage.readings import load_reading, quarantined, store_reading
from docweir.storage.records import running_document, update_work
from docweir.storage.revisions import covering, ignored_attributes

LISTED = 100  # hard pages and notes in a record, which must fit a DynamoDB item; the extraction keeps them all
TURN_SECONDS = 240  # a call starts no more parser work after this time, because Lambda stops it at 900 seconds
CHECK_SECONDS = 180  # the longest that one call then compares scans with their text
MAX_PAUSE_SECONDS = 900

log = logging.getLogger(__name__)


class _Reading(NamedTuple):
    """An extraction, and the key under which it is stored."""

    key: str
    extraction: Extraction


class Pause(BaseModel):
    """Tells the caller to call `extract` again: when a job's event comes, or after some seconds."""

    until: Literal["event", "time"]
    wakes: int = 0  # the events counted before the jobs were looked at
    seconds: int = 0


def extract(ports: Ports, work: Work) -> Pause | None:
    """Read the file, or move its parser jobs forward. It is safe to call any number of times.

    Return a Pause while a parser is at work. None means that the file is read, or that newer work has replaced this.
    """
    document = running_document(ports, work)
    if not document or not document.source or document.content:
        return None
    try:
        return _read_and_record(ports, document, document.source)
    except FileNotFoundError:
        return None  # the version is gone, and the event of its deletion starts intake again
    finally:
        _clean_up_if_deleted(ports, document)


def _read_and_record(ports: Ports, document: Document, source: Source) -> Pause | None:
    with ExitStack() as files:

        @cache
        def file() -> File:
            """Fetch the file on first use. A call that only polls a job does not need it."""
            return files.enter_context(ports.inbox.fetch(document.key, source.version))

        @cache
        def parser_input() -> File:
            """Return what a parser is sent. It differs from the file for a message or an archive."""
            fetched = file()
            if not isinstance(fetched, Path):
                return fetched  # a recording
            collection = _collection(ports, document)
            patterns = collection.member_patterns(document.key)
            return files.enter_context(pages_file(fetched, document.key, collection.hidden, patterns))

        check_rollback(ports, document, file)
        reading = _read(ports, document, file, parser_input)
        if not isinstance(reading, _Reading):
            return reading
        collection = _collection(ports, document)
        extraction, original = native.store_original(ports, document, collection, reading.key, reading.extraction, file)
        pictures = None
        if ports.keeps_pictures and not original and extraction.modality not in ("audio", "video"):
            pictures, notes = store_pictures(ports, reading.key, extraction, on_disk(file()))
            extraction = replace(extraction, notes=[*notes, *extraction.notes])

    # The file is closed before the record is written, because closing it may show that it changed meanwhile.
    # Charge first. Once the content is recorded, a repeated call returns at once.
    if ports.admission.charge(ports, document, "indexing", _indexing_usd(ports, extraction, original, pictures)):
        _record(ports, document, source, _Reading(reading.key, extraction), original, pictures, collection)
    return None


def _collection(ports: Ports, document: Document) -> Collection:
    return covering(ports.ledger.policy().policy, document, ports.now())


def _indexing_usd(ports: Ports, extraction: Extraction, original: Original | None, pictures: Pictures | None) -> float:
    """Estimate the dollars that the document costs beside its parser jobs and model calls."""
    picture_count = len(pictures.pages) if pictures else 0
    usd = prices.DOCUMENT_PLUMBING + prices.indexing_usd(text_bytes(extraction), ports.embedding, picture_count)
    if extraction.parser:
        usd += prices.PARSER_PLUMBING
    if original:
        usd += (extraction.pages or 1) * native.PAGE_PRICES[original.source]
    return usd


def text_bytes(extraction: Extraction) -> int:
    """Return the size in UTF-8 of all text, including table cells."""
    total = 0
    for block in extraction.blocks:
        texts = chain([block.text], *block.rows or [])
        total += sum(len(text.encode(errors="replace")) for text in texts)
    return total


def _read(
    ports: Ports, document: Document, file: Callable[[], File], parser_input: Callable[[], File]
) -> _Reading | Pause | None:
    """Return the finished reading, or a Pause while parser jobs run. None means that the work has been replaced."""
    parsers = ports.parsers
    parsing = document.processing.parsing
    ours = None
    if not parsing:
        own = _own_reading(ports, document, file())
        _record_omissions(ports, document, own)
        parsing = _plan(ports, parsers, document, own, file()) if parsers else None
        if not parsing:
            return own
        stored = load_reading(ports, parsing.merged)
        if stored:
            return _Reading(parsing.merged, stored)
        if not update_work(ports, document.work, ParserJobsPlanned(parsing, own_reading=own.key)):
            return None
        ours = own.extraction

    assert parsers  # they made the plan
    pause = _advance_jobs(ports, parsers, document.work, parsing, parser_input)
    if pause:
        return pause

    ours = ours or load_reading(ports, parsing.ours)
    if not ours:
        raise Retry(f"The blocks of document {document.id} are missing.")
    jobs = [parse.load(ports, folder) for folder in parsing.jobs]
    with_notes = replace(ours, notes=ours.notes + parsing.notes)
    parsed = parse.merged(parsers, with_notes, jobs, parsing.fields_only)
    checked = _with_lost_lines(ports, parsing, ours, parsed, parser_input)
    if not checked:
        return Pause(until="time")
    merged = _Reading(parsing.merged, checked)
    is_first_round = not ours.parser
    if is_first_round and (merged.extraction.latin_only_pages or ours.modality == "image"):
        spent = sum(job.usd for job in jobs)
        second_round = _plan_second_look(ports, parsers, document, ours, merged, on_disk(parser_input()), spent)
        if second_round:
            update_work(ports, document.work, ParserJobsPlanned(second_round))
            return Pause(until="time")
    store_reading(ports, merged.key, merged.extraction)
    return merged


def _with_lost_lines(
    ports: Ports, parsing: Parsing, ours: Extraction, parsed: Extraction, parser_input: Callable[[], File]
) -> Extraction | None:
    """Return the parser's reading, with the lines of each scan that it missed marked in the scores.

    None means that time ran out, and the next call continues the check.
    """
    pages = lost_lines.pages_to_check(ours, parsed)
    if not pages:
        return parsed
    progress_key = quarantined(f"{dirname(parsing.merged)}/{digest(parsing.ours, parsing.jobs)}-lines.json")
    deadline = time.monotonic() + CHECK_SECONDS
    return lost_lines.check(ports.objects, progress_key, on_disk(parser_input()), parsed, pages, deadline)


def _own_reading(ports: Ports, document: Document, file: File) -> _Reading:
    """Read the file with docweir's own readers, unless the reading of the same content is stored already."""
    readers.check_size(file)  # before the hash, which takes long for a huge file
    content_hash = hash_of_file(file)
    collection = _collection(ports, document)
    patterns = collection.member_patterns(document.key)
    choices = [collection.hidden, astuple(patterns)] if patterns else [collection.hidden]
    key = f"{document.folder}{content_hash}/{digest(readers.READER_VERSION, *choices)}.json"
    extraction = load_reading(ports, key)
    if not extraction:
        extraction = readers.read(file, PurePosixPath(document.key).name, collection.hidden, patterns)
        store_reading(ports, key, extraction)
        pages = (extraction.pages or 1) - len(extraction.unread_pages)
        metrics.report(PagesRead(route="reader", pages=pages, usd=0))
    return _Reading(key, extraction)


def _record_omissions(ports: Ports, document: Document, own: _Reading) -> None:
    """Record hidden content at once, so that an older reader's text is taken down even if a parser then fails."""
    has_older_text = any(each.content.reader_version < readers.READER_VERSION for each in document.retrievable)
    if own.extraction.has_omissions and has_older_text:
        update_work(ports, document.work, OmissionsFound(file_hash_of(own.key)))


def _plan(ports: Ports, parsers: Parsers, document: Document, own: _Reading, file: File) -> Parsing | None:
    """Store and charge the parser jobs that the file needs. Return None if our own reading is enough."""
    collection = _collection(ports, document)
    if collection.native and ports.native is not None:
        return None  # Bedrock parses the file itself
    plan = parsers.plan(file, own.extraction, collection)
    if plan == Plan():
        return None
    content_folder = f"{dirname(own.key)}/"
    jobs = Ordering(ports, parsers, own.extraction, file, content_folder).jobs_for(plan.jobs)
    parse.commit(ports, document, jobs, collection.spend_cap)
    folders = [job.folder for job in jobs]
    merged = f"{content_folder}{digest(own.key, folders, plan.fields_only, plan.notes)}.json"
    return Parsing(
        ours=own.key, merged=merged, jobs=folders, fields_only=plan.fields_only, notes=plan.notes, since=ports.now()
    )


def _plan_second_look(
    ports: Ports, parsers: Parsers, document: Document, ours: Extraction, first: _Reading, path: Path, spent: float
) -> Parsing | None:
    """Store and charge a second round of jobs, or return None if no page needs one.

    Their replies are later merged into `first`, which is `ours` with the first round's replies. `spent` is what that
    round cost, in dollars.
    """
    collection = _collection(ports, document)
    wanted = parsers.second_look(path, first.extraction, collection)
    if not wanted:
        return None
    jobs = Ordering(ports, parsers, ours, path, f"{dirname(first.key)}/").jobs_for(wanted)
    parse.commit(ports, document, jobs, collection.spend_cap, spent)
    first_key = first.key.replace(".json", "-first.json")
    store_reading(ports, first_key, first.extraction)
    return Parsing(ours=first_key, merged=first.key, jobs=[job.folder for job in jobs], since=ports.now())


def _advance_jobs(
    ports: Ports, parsers: Parsers, work: Work, parsing: Parsing, file: Callable[[], File]
) -> Pause | None:
    """Start or poll each unfinished job. Return how to wait for them, or None when all are done."""
    deadline = time.monotonic() + TURN_SECONDS
    jobs = [parse.load(ports, folder) for folder in parsing.jobs]
    pauses: dict[str, Pause] = {}  # by what is being waited for, as `docweir status` shows it
    for job in jobs:
        if job.done:
            continue
        title = PARSERS[job.parser].title
        try:
            state = _advance_job(ports, parsers, work, job, file, deadline)
        except Retry as error:
            log.info("Parser is busy", extra={"parser": job.parser, "cause": str(error)})
            pauses[f"room at {title}"] = Pause(until="time", seconds=_backoff_seconds(ports.now() - parsing.since))
            continue
        if state:
            pauses[title] = Pause(until="event" if state == "running" else "time", wakes=parsing.wakes)
    if not pauses:
        return None
    # Work that is ready comes first. A running job comes next, because its poll also tries the jobs that wait for room.
    waiting_for = min(pauses, key=lambda name: (bool(pauses[name].seconds), pauses[name].until == "event"))
    update_work(ports, work, ParserPolled(waiting_for))
    return pauses[waiting_for]


def _advance_job(
    ports: Ports, parsers: Parsers, work: Work, job: ParseJob, file: Callable[[], File], deadline: float
) -> str | None:
    """Start or poll one job. Return None if it is done, and "running" if it runs at the service.

    Return "working" if it needs more calls, but the deadline has passed or the work has been replaced.
    """
    state: str | None = "working"
    while state == "working" and time.monotonic() < deadline and running_document(ports, work):
        state = parse.advance(ports, parsers, job, file)
    return state


def _backoff_seconds(waited: float) -> int:
    """Return how long to wait for a busy parser.

    The wait grows, so that a long queue costs little. It is random, so that the files do not all return at once.
    """
    return round(min(2 + waited / 2, MAX_PAUSE_SECONDS) * random.uniform(0.5, 1))


def _record(
    ports: Ports,
    document: Document,
    source: Source,
    reading: _Reading,
    original: Original | None,
    pictures: Pictures | None,
    collection: Collection,
) -> None:
    """Write the result of the reading into the ledger record."""
    key, extraction = reading
    sidecar = load_sidecar(ports, document)
    notes = [*sidecar.notes, *ignored_attributes(sidecar.attributes, extraction), *extraction.notes]
    if len(notes) > LISTED or len(extraction.hard_pages) > LISTED:
        total = f"Of {len(extraction.hard_pages)} hard pages and {len(notes)} notes, the first {LISTED} are listed."
        notes = [total, *notes[:LISTED]]
    content = Content(
        source_version=source.version,
        updated_at=int(source.modified_at),
        size=source.size,
        blocks=key,
        attributes=sidecar.attributes,
        embedded=sidecar.embedded,
        reader_version=readers.READER_VERSION,
        hidden=collection.hidden,
        member_patterns=collection.member_patterns(document.key),
        has_omissions=extraction.has_omissions,
        has_unread_parts=extraction.has_unread_parts,
        parser=extraction.parser,
        pages=extraction.pages,
        hard_pages=extraction.hard_pages[:LISTED],
        notes=notes,
        crops=len(extraction.crops),
        pictures=pictures,
        original=original,
    )
    update_work(ports, document.work, FileRead(content))


def _clean_up_if_deleted(ports: Ports, document: Document) -> None:
    """Delete what this call stored if the document was deleted meanwhile. The deletion may have missed it."""
    latest = ports.ledger.get(document.id)
    if latest and latest.epoch != document.epoch:
        for key in list(ports.objects.keys(quarantined(document.folder))):
            ports.objects.delete(key)
