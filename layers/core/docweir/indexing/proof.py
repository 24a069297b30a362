"""Asks the index, by retrieval, which documents it holds exactly as the ledger wants them."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from docweir.indexing.targets import Targets
from docweir.model import filters
from docweir.model.filters import Filter
from docweir.model.record import Revision
from docweir.ports import Passage, Ports
from docweir.storage.threads import each

Wanted = Mapping[str, Revision | None]  # by document id; None means that the index should have nothing of it


@dataclass(frozen=True)
class Evidence:
    proved: set[str]  # the documents whose required chunks were retrieved, and of which nothing else was
    leftovers: dict[str, Passage]  # by document id, a chunk that should not be there


def retrieved_as(ports: Ports, wanted: Wanted) -> set[str]:
    """Return the ids of the documents for which retrieval finds the wanted revision, and no other."""
    return gather_evidence(ports, Targets(ports), wanted).proved


def gather_evidence(ports: Ports, targets: Targets, wanted: Wanted, threads: int = 1) -> Evidence:
    """Look for each revision's required chunks, and for any chunk of the document that is not of that revision."""
    required: dict[str, list[Filter]] = {}
    unwanted: dict[str, list[Filter]] = {}
    for document_id, revision in wanted.items():
        of_document = filters.equals("source_id", document_id)
        unwanted[document_id] = [of_document]
        if revision:
            target = targets.for_revision(document_id, revision)
            required[document_id] = target.required_chunks(revision)
            unwanted[document_id] = [filters.all_of([of_document, other]) for other in target.other_revisions(revision)]

    searches = [partial(_matching_all, ports, required)]
    searches += [partial(_first_matches, ports, tests) for tests in _rounds(unwanted)]
    complete, *found = each(lambda search: search(), searches, threads)
    leftovers = dict(ChainMap(*found))
    missing = required.keys() - complete.keys()
    return Evidence(wanted.keys() - missing - leftovers.keys(), leftovers)


def _rounds(tests: dict[str, list[Filter]]) -> Iterator[dict[str, Filter]]:
    """Yield each document's first filter, then each one's second, and so on."""
    for number in range(max(map(len, tests.values()), default=0)):
        yield {document_id: some[number] for document_id, some in tests.items() if number < len(some)}


def _matching_all(ports: Ports, required: dict[str, list[Filter]]) -> dict[str, Passage]:
    """Return one chunk of each document that has all of its required chunks."""
    found: dict[str, Passage] = {}
    missing: set[str] = set()
    for tests in _rounds(required):
        asked = {document_id: test for document_id, test in tests.items() if document_id not in missing}
        matches = _first_matches(ports, asked)
        found |= matches
        missing |= asked.keys() - matches.keys()
    return {document_id: chunk for document_id, chunk in found.items() if document_id not in missing}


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
