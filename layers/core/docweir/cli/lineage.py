"""Prints the details of one document as labelled rows, for `status`, `review` and `erase`."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from docweir.cli.terminal import count, one_line

if TYPE_CHECKING:
    from docweir.governance.lineage import Lineage
    from docweir.model.blocks import Box, Part
    from docweir.model.record import Content, Document, Held, Receipt, Review, Revision, Verdict
    from docweir.ports import Ports

Row = tuple[str, object]  # a label and its value


def find(ports: "Ports", key: str) -> "Document":
    """Return the document with this key. The import waits until now, so that `--help` stays quick."""
    from docweir.governance import lookup

    return lookup.find(ports, key)


def print_rows(rows: Iterable[Row]) -> None:
    for label, value in rows:
        click.echo(f"{label:12}{one_line(value)}")


def timestamp(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"


def document_rows(lineage: "Lineage") -> Iterator[Row]:
    """Describe the file that is in the inbox, and then the revision, which may come from an earlier version."""
    document = lineage.document
    revision = lineage.revision
    yield "Id", document.id
    for label, source in (("Source", document.source), ("Sidecar", document.sidecar)):
        if source:
            yield label, f"version {source.version}, {count(source.size, 'byte')}, {timestamp(source.modified_at)}"
    if lineage.owner:
        yield "Owner", lineage.owner
    if document.run:
        yield "Backfill", document.run
    if document.content and (document.held or not revision):
        yield from _reading_rows(document.content)
    if document.held:
        yield "Held", f"{document.held.code}{_scores(document.held)}"
        yield from review_rows(document.current_review)
    pin = document.pin
    if pin:
        pinned = f"revision {pin.revision.id}" if pin.revision else "no revision"
        yield "Pinned", f"to {pinned} by {pin.by}, until the file changes or it is released"
    if revision:
        yield from _revision_rows(document, revision)
    others = {
        "Live": document.live,
        "Taken down": document.taken_down,
        "Previous": document.previous,
        "Accepted": document.accepted,
    }
    for label, other in others.items():
        if other and (other is not revision):
            yield label, f"revision {other.id}"
    if lineage.job:
        yield "Job", lineage.job
    if document.ingested_at:
        yield "Ingested", f"first on {timestamp(document.ingested_at)}"
    if document.receipt:
        yield from receipt_rows(document.receipt)


def _reading_rows(content: "Content") -> Iterator[Row]:
    """Describe how the file was read, with its notes and the pages that a parser would read better."""
    parser = f" and the parser {content.parser}" if content.parser else ""
    pages = f", {count(content.pages, 'page')}" if content.pages else ""
    yield "Read", f"by reader {content.reader_version}{parser}{pages}"
    for reason in dict.fromkeys(hard.reason for hard in content.hard_pages):
        numbers = (str(hard.page) for hard in content.hard_pages if hard.reason == reason)
        yield "Hard pages", f"{reason}: {', '.join(numbers)}"
    for note in content.notes:
        yield "Note", note


def _revision_rows(document: "Document", revision: "Revision") -> Iterator[Row]:
    """Describe a revision: its reading, the gate's verdict, its chunks, its access and its attributes."""
    content = revision.content
    label = "Live" if revision is document.live else "Not live"
    yield label, f"revision {revision.id} of version {content.source_version}, {timestamp(content.updated_at)}"
    yield from _reading_rows(content)
    verdict = revision.verdict
    if verdict:
        yield "Gate", f"{verdict.outcome}{_scores(verdict)}"
        yield from review_rows(verdict.review)
    changed_settings = revision.chunking.model_dump(exclude_defaults=True)
    settings = ", ".join(f"{name} {value}" for name, value in changed_settings.items())
    if content.original:
        yield "Chunks", f"{revision.chunks:,} by Bedrock, in the data source {content.original.source}"
    else:
        yield "Chunks", f"{revision.chunks:,} by chunker {revision.chunker_version} ({settings or 'default settings'})"
    policy = f"policy {revision.policy_version}" if revision.policy_version else "no policy"
    yield "Access", f"{revision.access} ({policy})"
    for name, value in content.attributes.items():
        yield "Attribute", f"{name} = {value}"
    for name, value in content.answers.items():
        if name not in content.attributes:  # the sidecar's value is the one that counts
            yield "Attribute", f"{name} = {value}  (by the model)"


def _scores(finding: "Held | Verdict") -> str:
    """Return what the gate measured, in brackets, or "" if it measured nothing."""
    score = None if finding.score is None else f"{finding.score:.2f}"
    facts = {"type": finding.document_type, "band": finding.band, "score": score, "weakest": finding.weakest}
    known = ", ".join(f"{name} {value}" for name, value in facts.items() if value)
    return f" ({known})" if known else ""


def review_rows(review: "Review | None") -> Iterator[Row]:
    if review:
        note = f": {review.note}" if review.note else ""
        yield "Review", f"{review.decision} by {review.by} on {timestamp(review.at)}{note}"


def field_rows(parts: list["Part"]) -> Iterator[Row]:
    """List the fields that a parser found, for each document in the file."""
    for part in parts:
        pages = f", pages {', '.join(map(str, part.pages))}" if part.pages else ""
        yield "Fields", f"{part.document_type or 'no blueprint'}, by {part.parser}{pages}"
        for field in part.fields:
            value = "(not found)" if field.value == "" else field.value
            yield "", f"{field.name} = {value}{where(field.confidence, field.page, field.box)}"


def where(confidence: float | None, page: int | None, box: "Box | None") -> str:
    """Return a value's confidence and its place on the page, in brackets, or "" if neither is known."""
    facts = []
    if confidence is not None:
        facts.append(f"confidence {confidence:.2f}")
    if page:
        facts.append(f"page {page}")
    if box:
        facts.append("box " + " ".join(f"{side:.3f}" for side in box))
    return f"  ({', '.join(facts)})" if facts else ""


def receipt_rows(receipt: "Receipt") -> Iterator[Row]:
    """Describe a deletion: how it was checked, what was removed, and which copies remain."""
    yield "Deleted", f"{timestamp(receipt.at)}. {receipt.check}"
    for what in receipt.removed:
        yield "Removed", what
    for copy in receipt.remains:
        yield "Remains", copy.what + (f", until {timestamp(copy.until)}" if copy.until else "")
