"""The access check. The index can lag, so each chunk is checked against the current policy and ledger."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from docweir import metrics
from docweir.model.measurements import StaleResults
from docweir.model.policy import Policy
from docweir.model.record import Document, Revision
from docweir.model.visibility import may_see
from docweir.ports import Passage, Ports
from docweir.search.pictures import described
from docweir.search.query import Identity, Query


@dataclass(frozen=True, eq=False)
class Visible:
    """A chunk that the caller may see."""

    passage: Passage
    document: Document
    revision: Revision

    @cached_property
    def number(self) -> int | None:
        """Return its number among its revision's chunks. Return None for a picture, or a chunk that Bedrock has cut."""
        revision_id, _, number = str(self.passage.metadata.get("chunk_id")).rpartition("-")
        is_ours = revision_id == self.revision.id and not self.revision.content.original
        return int(number) if is_ours and number.isdecimal() else None


def check(ports: Ports, query: Query, passages: list[Passage]) -> list[Visible]:
    """Return the passages that this caller may see now, in the same order."""
    revisions_found: dict[str, set[object]] = defaultdict(set)
    for passage in passages:
        revisions_found[_document_id(passage)].add(passage.metadata.get("revision"))

    policy = ports.ledger.policy().policy
    allowed: dict[tuple[str, object], tuple[Document, Revision]] = {}
    for document in ports.ledger.get_many(sorted(revisions_found)).values():
        # Only the newest revision that was found, so that one answer never mixes two.
        for revision in _visible_revisions(ports, policy, query, document):
            if revision.id in revisions_found[document.id]:
                allowed[document.id, revision.id] = document, revision
                break

    visible, stale = [], []
    for passage in passages:
        owner = allowed.get((_document_id(passage), passage.metadata.get("revision")))
        if owner:
            visible.append(Visible(described(passage, *owner), *owner))
        else:
            stale.append(_document_id(passage))
    if stale:
        metrics.report(StaleResults(len(stale), documents=sorted(set(stale))))
    return visible


def indexed_revision(ports: Ports, policy: Policy, caller: Identity, document: Document) -> Revision | None:
    """Return the newest revision that a search by this caller could show now, or None if it could show none."""
    change = document.change
    is_unpublished = change is not None and not change.published_at
    for revision in _visible_revisions(ports, policy, caller, document):
        if not (is_unpublished and revision is document.wanted):
            return revision
    return None


def _visible_revisions(ports: Ports, policy: Policy, identity: Identity, document: Document) -> Iterator[Revision]:
    """Yield the revisions that the caller may see, newest first. Search, fetch and the list all ask here."""
    for revision in document.retrievable:
        if may_see(identity.caller, document, revision, policy, ports.now()) and _is_vetted(ports, document, revision):
            yield revision


def _document_id(passage: Passage) -> str:
    return str(passage.metadata.get("source_id"))


def _is_vetted(ports: Ports, document: Document, revision: Revision) -> bool:
    """Return whether the index holds a reading of this revision that we have checked.

    Bedrock's parser may fall back to a worse one whenever it reads a file, even a file that it read well before.
    """
    original, change = revision.content.original, document.change
    if not original or original.source == "default":
        return True
    if not document.live or document.live.id != revision.id:
        return False
    is_published = bool(change and change.published_at)
    source = ports.source(original.published_key(document.id))
    if not is_published and not ports.was_published_to(document, source.data_source if source else None):
        return False  # a new data source reads every file that it finds, also those that we have not sent yet
    if not change:
        return True
    being_read_again = [change.interim, change.revision if is_published else None]
    return not any(each and each.id == revision.id for each in being_read_again)
