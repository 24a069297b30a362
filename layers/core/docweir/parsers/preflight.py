"""Decides which pages go to which paid parser, at what price, and what a parser would refuse. No I/O."""

from collections.abc import Set
from typing import TYPE_CHECKING

from docweir.errors import Hold
from docweir.model.blocks import Extraction
from docweir.model.filters import batches
from docweir.model.holds import HoldCode
from docweir.model.parser_specs import PARSERS, Parser, StackParser
from docweir.model.parsing import ParseJob, ParseSettings, Plan, refused
from docweir.model.policy import Collection
from docweir.parsers.alphabets import can_read, unreadable_pages
from docweir.parsers.recordings import recording_job
from docweir.parsers.routing import pages_for_parser
from docweir.parsers.words import all_text

if TYPE_CHECKING:
    from docweir.readers.media import Probe

MAX_JOB_BYTES = 500_000_000
CHARACTERS_PER_PAGE = 2000  # to price a DOCX, which the parser lays out itself
NOT_MODERATED = "It was not moderated, because only Bedrock Data Automation does that."


def needs_parser(ours: Extraction, collection: Collection) -> bool:
    return bool(_named_parsers(collection) or ours.hard_pages or ours.awaits_transcript)


def plan(
    ours: Extraction,
    file_format: str,
    probe: "Probe | None",
    collection: Collection,
    default: StackParser = "bda",
    missing: Set[Parser] = frozenset(),
) -> Plan:
    """Return the jobs for a file. Raises Hold for a file that a parser would refuse.

    `file_format` is "pdf", "docx" or the probe's format. `default` is the stack's parser for hard pages, and `missing`
    has the parsers that the stack lacks.
    """
    if probe and ours.awaits_transcript:
        return _plan_recording(probe, collection, default)
    named = _named_parsers(collection)
    docx_parser = next((parser for parser in named if PARSERS[parser].takes_docx), None)
    if file_format == "docx" and docx_parser:
        _require([docx_parser], missing)
        return _plan_docx(ours, docx_parser, collection.parsing)
    if file_format != "pdf" and not probe:
        return Plan(notes=[_own_reading(parser, "does not take this format") for parser in named])
    _require(named, missing)
    planned = _plan_pages(ours, file_format, probe, collection, default)
    if probe and probe.pages == 1 and collection.parsing.image_blueprint:
        _require(["bda"], missing)
        _add_image_blueprint(planned, probe, collection.parsing)
    if probe and not can_moderate(collection, missing):
        planned.notes.append(NOT_MODERATED)
    return planned


def jobs_for(parser: Parser, settings: ParseSettings, file_format: str, pages: list[int]) -> list[ParseJob]:
    """Return as many jobs as the parser needs for these pages."""
    spec = PARSERS[parser]
    job_pages = spec.job_pages
    if file_format == "tiff":  # each page becomes a JPEG, which may be many times its size
        job_pages = min(job_pages, MAX_JOB_BYTES // spec.image_bytes)
    price = _page_price(parser, settings)
    job = ParseJob(parser=parser, settings=settings.of(parser), file_format=file_format, price=price)
    return [job.model_copy(update={"pages": list(some)}) for some in batches(pages, job_pages)]


def image_job(probe: "Probe", settings: ParseSettings) -> ParseJob:
    """Return the job in which BDA reads a picture as an image, to moderate it and to apply its blueprint."""
    file_format = "png" if probe.format == "png" else "jpeg"  # any other format is sent as a JPEG
    [job] = jobs_for("moderation", settings, file_format, [1])
    return job


def can_moderate(collection: Collection, missing: Set[Parser]) -> bool:
    return collection.allows_bda and "moderation" not in missing


def over_cap(usd: float, cap: float) -> Hold | None:
    """Return the hold for a file that would cost more than its collection's cap, or None if it would not."""
    if round(usd, 6) <= cap:
        return None
    reason = f"Parsing it would cost about ${max(usd, 0.01):,.2f}, and its collection's cap is ${cap:,.2f}."
    repair = "Approve the cost with `docweir review`, or raise the collection's spend_cap."
    return Hold(HoldCode.SPEND_CAP, reason, repair)


def _named_parsers(collection: Collection) -> list[Parser]:
    """Return the parsers that the collection asks for. They get whole files, and only one's text is used."""
    named = collection.parsing.field_parsers
    if collection.parser in ("auto", "economy"):
        return named
    return [collection.parser, *(parser for parser in named if parser != collection.parser)]


def _require(parsers: list[Parser], missing: Set[Parser]) -> None:
    for parser in parsers:
        if parser in missing:
            reason = f"Its collection asks for {PARSERS[parser].title}, which the stack lacks."
            raise Hold(HoldCode.NEEDS_PARSER, reason, PARSERS[parser].how_to_get)


def _plan_pages(
    ours: Extraction, file_format: str, probe: "Probe | None", collection: Collection, default: StackParser
) -> Plan:
    named = _named_parsers(collection)
    all_pages = list(range(1, (ours.pages or 0) + 1))
    wanted = dict.fromkeys(named, all_pages)
    text_parser = next((parser for parser in named if PARSERS[parser].gives_text), None)
    if not text_parser:
        text_parser = default
        wanted[default] = pages_for_parser(ours.hard_pages, "economy" if collection.parser == "economy" else "auto")

    routes: dict[Parser, list[int]] = {}
    for_model: set[int] = set()  # the model reads every script
    for parser, pages in wanted.items():
        beyond = _pages_beyond(parser, ours)
        routes[parser] = [page for page in pages if page not in beyond]
        for_model |= beyond
    routes.setdefault("model", [page for page in wanted[text_parser] if page in for_model])

    jobs, notes = [], []
    longest_side = max(probe.width or 0, probe.height or 0) if probe else 0
    for parser, sent in routes.items():
        jobs += jobs_for(parser, collection.parsing, file_format, sent)
        spec = PARSERS[parser]
        if sent and longest_side > spec.image_side:
            notes.append(f"It was scaled to {spec.image_side:,} pixels for {spec.title}.")
    if collection.parsing.field_parsers and for_model:
        notes.append(f"{len(for_model)} pages have letters that only the model reads, so they gave no fields.")
    return Plan(jobs=jobs, fields_only=[parser for parser in named if parser != text_parser], notes=notes)


def _add_image_blueprint(planned: Plan, probe: "Probe", settings: ParseSettings) -> None:
    """Add the job that applies a picture's blueprint. If BDA is to read the picture anyway, one job does both."""
    job = image_job(probe, settings)
    others = [other for other in planned.jobs if other.parser != "bda" or other.settings.blueprints]
    if others != planned.jobs:
        job.parser = "bda"
    planned.jobs = [*others, job]


def _pages_beyond(parser: Parser, ours: Extraction) -> set[int]:
    """Return the pages whose script or language the parser cannot read.

    Pages with no usable text are included if it cannot read most of the others.
    """
    with_text = set().union(*(block.pages for block in ours.blocks))
    beyond = unreadable_pages(parser, ours.blocks)
    if 2 * len(beyond) > len(with_text):
        beyond.update(ours.unread_pages)
    return beyond


def _plan_docx(ours: Extraction, parser: Parser, settings: ParseSettings) -> Plan:
    spec = PARSERS[parser]
    text = " ".join(map(all_text, ours.blocks))
    if not can_read(parser, text):
        return Plan(notes=[_own_reading(parser, "lacks its letters")])
    if ours.has_omissions:
        return Plan(notes=[_own_reading(parser, "would be given its hidden content")])
    pages = len(text) // CHARACTERS_PER_PAGE + 1
    if pages > spec.job_pages:
        why = f"it has about {pages:,} pages, and the limit is {spec.job_pages:,}"
        raise refused(parser, why, "Split it, or export it as PDF.")
    price = pages * _page_price(parser, settings)
    job = ParseJob(parser=parser, settings=settings.of(parser), file_format="docx", price=price)
    return Plan(jobs=[job], notes=[f"{spec.title} lays out a DOCX itself, so its pages may differ from Word's."])


def _plan_recording(probe: "Probe", collection: Collection, default: StackParser) -> Plan:
    if not PARSERS[default].takes_recordings:
        return Plan()  # the gate holds it until the stack has a parser for it
    blueprints = collection.parsing.blueprints_by_modality
    if probe.modality in blueprints:
        return Plan(jobs=[recording_job(probe, blueprints[probe.modality][0])])
    if collection.parser not in ("auto", "economy") and not PARSERS[collection.parser].takes_recordings:
        raise refused(collection.parser, "it is a recording", "Move it to a collection whose parser is auto or bda.")
    notes = []
    if blueprints:
        key = f"parsing.{probe.modality}_blueprint"
        notes.append(f"It gave no fields, because its collection has no blueprint for {probe.modality}. Set `{key}`.")
    return Plan(jobs=[recording_job(probe)], notes=notes)


def _page_price(parser: Parser, settings: ParseSettings) -> float:
    spec = PARSERS[parser]
    return spec.page_price + sum(price for name, price in spec.extra_page_prices.items() if getattr(settings, name))


def _own_reading(parser: Parser, why: str) -> str:
    return f"docweir read it alone, as {PARSERS[parser].title} {why}."
