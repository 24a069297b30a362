"""Decides whether a file may be indexed. A person's review overrules the scores, but not a limit."""

import logging
from dataclasses import asdict
from posixpath import dirname
from typing import Literal

from docweir.errors import Hold, Retry
from docweir.model import moderation
from docweir.model.blocks import Extraction
from docweir.model.gate import Decision, decide
from docweir.model.holds import HoldCode, Trait, has_trait
from docweir.model.policy import PolicyVersion
from docweir.model.record import Content, Document, Held, Review, Revision, Verdict, Work
from docweir.model.record.events.processing import Judged
from docweir.pipeline.contexts import with_contexts
from docweir.ports import Ports
from docweir.storage.readings import load_reading, release_from_quarantine, store_passed_reading, undo_if_deleted
from docweir.storage.records import running_document, update_work
from docweir.storage.revisions import covering, revise

Outcome = Literal["auto_index", "review", "reject", "superseded"]

_LEFT_TO_BEDROCK = Decision("auto_index", "passed", "Bedrock has yet to read it, so `confirm` is its gate.")

log = logging.getLogger(__name__)


def gate(ports: Ports, work: Work) -> Outcome:
    """Judge a file that has been read, and return the outcome.

    The record gets the revision, or the reason to hold it.

    If the file passes, its stored blocks leave the quarantine.
    """
    document = running_document(ports, work)
    if not document or not document.content:
        return "superseded"
    policy = ports.ledger.policy()
    if _access_has_changed(document, policy):
        return "superseded"
    review, content, extraction = reviewed(ports, document, document.content)
    if not extraction:
        raise Retry(f"The blocks of document {work.id} are missing.")
    try:
        outcome, result = _judge(ports, document, review, content, extraction, policy)
        if isinstance(result, Revision):
            result = _with_contexts(ports, document, result, extraction, policy)
    except Hold as error:
        outcome, result = "reject", Held.of(error)
    if not review and _has_stored_correction(ports, document, content):
        outcome, result = "review", _correction_outdated(result)

    stored = _stored_keys(content, extraction)
    if isinstance(result, Revision):
        for key in stored:
            release_from_quarantine(ports, key)
    elif result.code == HoldCode.NEEDS_PARSER and ports.parsers:
        result.repair = ports.parsers.repair

    if not update_work(ports, work, Judged(outcome, result)):
        for key in stored:
            undo_if_deleted(ports, document, key)
        return "superseded"
    _log(outcome, result, extraction)
    return outcome


def reviewed(ports: Ports, document: Document, content: Content) -> tuple[Review | None, Content, Extraction | None]:
    """Return the review that applies, if any, and the content and blocks with its correction."""
    review = document.current_review or _carried_over(ports, document, content)
    if review and review.correction:
        corrected = None if content.original else load_reading(ports, review.correction)
        if corrected:
            # A picture would still show what the reviewer has taken out of the text.
            return review, content.model_copy(update={"blocks": review.correction, "pictures": None}), corrected
        review = None  # Bedrock reads the original, or the correction was purged and now the old file is back
    return review, content, load_reading(ports, content.blocks)


def _earlier_review(document: Document, content: Content) -> Review | None:
    """Return a review that was made for other blocks from the same bytes, such as an older reader's, or None."""
    review = document.review
    if review and review.reading != content.blocks and dirname(review.reading) == dirname(content.blocks):
        return review
    return None


def _carried_over(ports: Ports, document: Document, content: Content) -> Review | None:
    """Return an earlier review if it still applies, because the text is the same or the file was rejected.

    Else None.
    """
    review = _earlier_review(document, content)
    if not review:
        return None
    before, now = load_reading(ports, review.reading), load_reading(ports, content.blocks)
    if before and now and _wording(before) == _wording(now):
        return review
    return review.model_copy(update={"correction": None}) if review.decision == "rejected" else None


def _wording(extraction: Extraction) -> object:
    """Return what a reviewer judges: the text and the fields, without boxes and scores."""
    return [(block.text, block.rows) for block in extraction.blocks], extraction.parts, extraction.unread_pages


def _has_stored_correction(ports: Ports, document: Document, content: Content) -> bool:
    review = _earlier_review(document, content)
    return bool(review and review.correction and not content.original and load_reading(ports, review.correction))


def _correction_outdated(result: Revision | Held) -> Held:
    """Return the hold for a corrected file that now reads differently, so that a person sees the new text first.

    If `result` is a hold that no review can lift, return that.
    """
    if isinstance(result, Held) and not has_trait(result.code, Trait.REVIEW):
        return result
    code = HoldCode.CORRECTION_OUTDATED
    reason = "A reviewer corrected this file. It now reads differently, and the new text lacks that correction."
    return Held(code=code, reason=reason, repair=code.repair)


def _access_has_changed(document: Document, policy: PolicyVersion) -> bool:
    """Return whether the policy gives other access than when intake saw this version of the file.

    The file may have been replaced before that change. Only intake can tell, and `apply` calls it next.
    """
    collection = policy.policy.collection(document.key)
    return bool(collection and document.granted and collection.access != document.granted)


def _with_contexts(
    ports: Ports, document: Document, revision: Revision, extraction: Extraction, policy: PolicyVersion
) -> Revision:
    """Return the revision with model-written context, if its collection asks for that."""
    collection = covering(policy.policy, document, ports.now())
    if not collection.chunk_context:
        return revision
    content, extraction = with_contexts(ports, collection, revision.content, extraction)
    store_passed_reading(ports, content.blocks, extraction)
    undo_if_deleted(ports, document, content.blocks)
    with_context = revise(document, content, extraction, policy, ports.now(), limit=ports.input_limit)
    with_context.verdict = revision.verdict
    return with_context


def _stored_keys(content: Content, extraction: Extraction) -> list[str]:
    """Return the keys of the objects that move out of `quarantine/` when the file passes."""
    pictures = content.pictures.keys if content.pictures else []
    keys = [*extraction.crops, *pictures, content.blocks]
    if content.original:
        return [content.original.key, content.original.text_layer, *keys]
    return keys


def _judge(
    ports: Ports,
    document: Document,
    review: Review | None,
    content: Content,
    extraction: Extraction,
    policy: PolicyVersion,
) -> tuple[Outcome, Revision | Held]:
    """Return the outcome, with the revision to index or the reason to hold the file."""
    now = ports.now()
    collection = covering(policy.policy, document, now)
    decision = _LEFT_TO_BEDROCK if content.original else decide(extraction, collection.gate)
    held = Held.model_validate(asdict(decision))
    is_rejected = review is not None and review.decision == "rejected"
    approved = review.categories if review and not is_rejected else []
    harm = moderation.judge(extraction, collection.moderation, approved)
    if harm:
        held = held.model_copy(update=asdict(harm))
        if harm.code == HoldCode.MODERATION_EXCLUDED:
            return "reject", held
        if decision.outcome != "auto_index":
            held.reason += f" {decision.reason}"  # an approval overrules this too, so the reviewer must see it
    if review and is_rejected:
        reason = f"{review.by} rejected it."
        if harm or decision.outcome != "auto_index":
            reason += f" Why it was held: {held.reason}"
        repair = "Upload a better copy, or approve it with `docweir review`."
        return "reject", held.model_copy(update={"code": HoldCode.REJECTED, "reason": reason, "repair": repair})
    if harm:
        return "review", held
    if decision.outcome != "auto_index" and not review:
        return decision.outcome, held
    revision = revise(document, content, extraction, policy, now, limit=ports.input_limit)
    revision.verdict = Verdict.model_validate(asdict(decision) | {"review": review})
    return "auto_index", revision


def _log(outcome: Outcome, result: Revision | Held, extraction: Extraction) -> None:
    finding = result.verdict if isinstance(result, Revision) else result
    facts = finding.model_dump(include={"code", "band", "score", "document_type", "weakest"}) if finding else {}
    log.info("Gate decision", extra={"outcome": outcome, "parser": extraction.parser, **facts})
