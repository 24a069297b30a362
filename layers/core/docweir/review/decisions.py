"""What a person can decide about a held file: approve, correct or reject it, undo that, or try the file again."""

from dataclasses import asdict
from posixpath import dirname
from typing import Literal

from docweir.chunking import Chunk, chunk_published
from docweir.errors import UsageError
from docweir.model.blocks import Extraction
from docweir.model.holds import HoldCode, Trait, has_trait
from docweir.model.record import Content, Document, ProcessingPhase, Review, Revision, digest, document_id
from docweir.model.record.events.base import Event
from docweir.model.record.events.operator import Retried, Reviewed, ReviewUndone, SpendApproved
from docweir.pipeline.gate import reviewed
from docweir.pipeline.intake import intake
from docweir.ports import Ports
from docweir.storage.readings import quarantined, store_reading, undo_if_deleted
from docweir.storage.records import update
from docweir.storage.relabel import under_todays_policy
from docweir.storage.revisions import render, revise

Outcome = Literal["approved", "corrected", "rejected"]


def decisions(document: Document) -> tuple[str, ...]:
    """Return what a reviewer can do about a document's hold."""
    if not document.held:
        return ()
    if has_trait(document.held.code, Trait.REVIEW) and document.content:
        return "approve", "correct", "reject"
    return ("approve",) if has_trait(document.held.code, Trait.APPROVE) else ()


def reading_of(ports: Ports, document: Document) -> Extraction | None:
    """Return the text that a reviewer is shown: the latest blocks, with any correction. None if there are none."""
    if not document.content:
        return None
    _, _, extraction = reviewed(ports, document, document.content)
    return extraction


def chunks_of(ports: Ports, document: Document, extraction: Extraction) -> list[Chunk]:
    """Return the chunks that this text would put into the index. Raises Hold if it could not be indexed."""
    revision = revise(
        document, _reviewable_content(document), extraction, ports.ledger.policy(), ports.now(), limit=ports.input_limit
    )
    return chunk_published(render(revision, extraction))


def held(ports: Ports, key: str, generation: int | None = None) -> Document:
    """Return the held document with this key. Raises UsageError if it is not held.

    With `generation`, also raise if the file has changed since the reviewer saw it.
    """
    document = _known(ports, key)
    if generation not in (None, document.generation):
        raise _changed(key)
    if not document.held:
        raise UsageError(f"{key} is {document.state}, not held.")
    return document


def approve(ports: Ports, key: str, by: str, generation: int | None = None, note: str = "") -> Document:
    """Index a held file as it was read, or allow its cost."""
    document = _still_held(ports, key, generation)
    code = document.held.code if document.held else None
    if code == HoldCode.SPEND_CAP:
        return _record(ports, document, SpendApproved(by))
    if code == HoldCode.NATIVE_FALLBACK and document.content:
        review = _new_review(ports, document, document.content, "approved", by, note)
        return _record(ports, document, Reviewed(review, f"{by} approved it without its scans and figures"))
    return _review(ports, document, "approved", by, note)


def reject(ports: Ports, key: str, by: str, generation: int | None = None, note: str = "") -> Document:
    """Keep a held file out of the index."""
    return _review(ports, _still_held(ports, key, generation), "rejected", by, note)


def correct(
    ports: Ports, key: str, corrected: Extraction, by: str, generation: int | None = None, note: str = ""
) -> Document:
    """Index a held file with this text in place of what was read."""
    return _review(ports, _still_held(ports, key, generation), "corrected", by, note, corrected)


def undo(ports: Ports, key: str, by: str, note: str = "") -> Document:
    """Take back the last decision on a file. Its text leaves search at once, and the gate holds it again."""
    _known(ports, key)

    def undone(document: Document) -> ReviewUndone | None:
        review = document.review
        if not review or not _is_in_force(document, review):
            return None
        replaced = _revision_with_blocks(document, review.replaces)
        return ReviewUndone(review, by, note, restored=under_todays_policy(ports, document, replaced))

    document = update(ports, document_id(key), undone)
    if not document:
        raise UsageError(f'{key} has no review to undo. `docweir status "{key}"` shows its history.')
    return intake(ports, key) or document


def retry(ports: Ports, key: str) -> Document:
    """Start a held or stalled file again, if that can give another result."""
    before = _known(ports, key)
    document = intake(ports, key) or before
    if document.generation != before.generation:
        return document  # the file or its settings have changed, so it has started by itself
    if document.held and not has_trait(document.held.code, Trait.RETRY):
        hold = document.held
        raise UsageError(f"Nothing has changed, so {key} would be held again. {hold.reason} {hold.repair}")
    if not document.held and not document.is_in_progress:
        raise UsageError(f"{key} is {document.state}, so there is nothing to retry. {document.reason or ''}".strip())
    return _record(ports, document, Retried())


def _known(ports: Ports, key: str) -> Document:
    document = ports.ledger.get(document_id(key))
    if not document:
        raise UsageError(f"No document has the key {key}. `docweir status` lists the keys.")
    return document


def _still_held(ports: Ports, key: str, generation: int | None) -> Document:
    """Return the held document, after checking that the inbox has no newer file that the ledger has not seen yet."""
    document = held(ports, key, generation)
    latest = intake(ports, key) or document
    if latest.generation != document.generation:
        raise _changed(key)
    return document


def _changed(key: str) -> UsageError:
    return UsageError(f"{key} has changed since it was shown, so nothing was decided. Look at it again.")


def _reviewable_content(document: Document) -> Content:
    if not document.content or "correct" not in decisions(document):
        repair = document.held.repair if document.held else ""
        raise UsageError(f"A review cannot lift the hold of {document.key}. {repair}")
    return document.content


def _new_review(ports: Ports, document: Document, content: Content, outcome: Outcome, by: str, note: str) -> Review:
    replaces = document.wanted.content.blocks if document.wanted else None
    return Review(
        decision=outcome,
        by=by,
        at=ports.now(),
        note=note,
        reading=content.blocks,
        replaces=replaces,
        categories=document.held.categories if document.held else [],
    )


def _review(
    ports: Ports, document: Document, outcome: Outcome, by: str, note: str, corrected: Extraction | None = None
) -> Document:
    content = _reviewable_content(document)
    earlier_review, _, shown = reviewed(ports, document, content)
    extraction = corrected or shown
    if outcome != "rejected" and extraction:
        # Refuse text that cannot be indexed now. Later it would be held for a reason that no review can lift.
        chunks_of(ports, document, extraction)

    review = _new_review(ports, document, content, outcome, by, note)
    if corrected:
        review.correction = f"{dirname(review.reading)}/{digest(asdict(corrected))}.json"
        store_reading(ports, review.correction, corrected)
        undo_if_deleted(ports, document, quarantined(review.correction))
    elif earlier_review:
        review.correction = earlier_review.correction
    return _record(ports, document, Reviewed(review, f"{by} {outcome} it"))


def _record(ports: Ports, seen: Document, decision: Event) -> Document:
    """Save a decision and start the file again, unless someone else has decided first."""

    def if_undecided(latest: Document) -> Event | None:
        # Another person's decision changes the phase a moment before it raises the generation.
        is_unchanged = latest.generation == seen.generation and _is_restarting(latest) == _is_restarting(seen)
        return decision if is_unchanged else None

    if not update(ports, seen.id, if_undecided):
        raise _changed(seen.key)
    return intake(ports, seen.key) or seen


def _is_restarting(document: Document) -> bool:
    return document.processing.phase == ProcessingPhase.RESTARTING


def _is_in_force(document: Document, review: Review) -> bool:
    """Return whether the review still decides about the file, or its text is still in the index."""
    if document.is_in_progress or document.current_review:
        return True
    return any(review.covers(revision) for revision in document.retrievable)


def _revision_with_blocks(document: Document, blocks: str | None) -> Revision | None:
    for revision in (*document.retrievable, document.taken_down, document.previous):
        if revision and revision.content.blocks == blocks:
            return revision
    return None
