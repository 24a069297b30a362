"""Asks the index, by retrieval, which documents it holds exactly as the ledger wants them."""

from collections.abc import Mapping
from dataclasses import dataclass

from docweir.indexing.targets import Targets
from docweir.model import filters
from docweir.model.filters import Filter
from docweir.model.record import Revision
from docweir.ports import Passage, Ports

Wanted = Mapping[str, Revision | None]  # by document id; None means that the index should have nothing of it


@dataclass(frozen=True)
class Evidence:
    proved: set[str]  # the documents whose required chunks were retrieved, and of which nothing else was
    leftovers: dict[str, Passage]  # by document id, a chunk that should not be there


def retrieved_as(ports: Ports, wanted: Wanted) -> set[str]:
    """Return the documents that the index still holds as wanted."""
    return gather_evidence(ports, Targets(ports), wanted).proved


def gather_evidence(ports: Ports, targets: Targets, wanted: Wanted) -> Evidence:
    """Look for each revision's required chunks, and for any chunk of the document that is not of that revision."""
    required: dict[str, list[Filter]] = {}
    unwanted: dict[str, Filter] = {}
    for document_id, revision in wanted.items():
        conditions = [filters.equals("source_id", document_id)]
        if revision:
            conditions.append(filters.differs("revision", revision.id))
            required[document_id] = targets.for_revision(document_id, revision).required_chunks(revision)
        unwanted[document_id] = filters.all_of(conditions)

    missing = _lacking_a_chunk(ports, required)
    leftovers = _first_matches(ports, unwanted)
    return Evidence(wanted.keys() - missing - leftovers.keys(), leftovers)


def _lacking_a_chunk(ports: Ports, required: dict[str, list[Filter]]) -> set[str]:
    """Return the documents of which a required chunk is not found. Each round asks for one chunk of each."""
    missing: set[str] = set()
    for number in range(max(map(len, required.values()), default=0)):
        asked = {
            document_id: chunks[number]
            for document_id, chunks in required.items()
            if number < len(chunks) and document_id not in missing
        }
        missing |= asked.keys() - _first_matches(ports, asked).keys()
    return missing


def _first_matches(ports: Ports, tests: dict[str, Filter]) -> dict[str, Passage]:
    """Return, by document id, one chunk that passes the document's filter. A document with none is left out."""
    found: dict[str, Passage] = {}
    for group in filters.batches(list(tests), filters.MAX_MEMBERS):
        unanswered = list(group)
        # Even a short result may be cut off, as when children merge into parents. So ask again about the rest.
        while unanswered:
            where = filters.any_of([tests[document_id] for document_id in unanswered])
            passages = ports.knowledge_base.retrieve(filters.PROBE, where, filters.MAX_RESULTS)
            if not passages:
                break
            by_document = {str(passage.metadata.get("source_id")): passage for passage in passages}
            answered = by_document.keys() & set(unanswered)
            # Chunks that name none of these documents could be of any, and asking again would give the same ones.
            for document_id in answered or unanswered:
                found[document_id] = by_document.get(document_id, passages[0])
            unanswered = [document_id for document_id in unanswered if document_id not in found]
    return found
