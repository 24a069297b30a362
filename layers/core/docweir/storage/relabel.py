"""Gives earlier content the labels of today's policy, so that it can stay live or be restored."""

from docweir.errors import Hold
from docweir.model import moderation
from docweir.model.record import Document, Revision
from docweir.model.visibility import earlier_access
from docweir.ports import Ports
from docweir.storage.readings import load_extraction
from docweir.storage.revisions import revise


def under_todays_policy(ports: Ports, document: Document, earlier: Revision | None) -> Revision | None:
    """Return the earlier revision with the access that today's policy gives, or None if it may not stay in the index.

    It never gains an audience that it did not have while it was the file's current content.
    """
    if not earlier:
        return None
    policy = ports.ledger.policy()
    collection = policy.policy.collection(document.key)
    access = earlier_access(document, earlier, collection, ports.now()) if collection else None
    if not collection or not access:
        return None
    if collection.hidden == "omit" and earlier.content.hidden == "index":
        return None  # it may hold hidden content, which the policy no longer allows
    if collection.member_patterns(document.key) not in (None, earlier.content.member_patterns):
        return None  # it may hold a member of an archive that the policy now leaves out
    extraction = load_extraction(ports, earlier.content.blocks)
    if not extraction:
        return None
    review = earlier.verdict.review if earlier.verdict else None
    if moderation.judge(extraction, collection.moderation, approved=review.categories if review else []):
        return None
    try:
        # Keep the chunk settings that are known to work for this content.
        revision = revise(
            document,
            earlier.content,
            extraction,
            policy,
            ports.now(),
            earlier.chunking,
            access,
            limit=ports.input_limit,
        )
    except Hold:
        return None
    revision.verdict = earlier.verdict
    return revision
