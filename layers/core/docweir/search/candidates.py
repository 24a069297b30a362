"""Asks the store for chunks. Nothing that this module returns has been checked for access yet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from docweir import metrics
from docweir.errors import Misconfigured, Retry, UsageError
from docweir.model import filters
from docweir.model.measurements import KeywordSearchFailed
from docweir.model.policy import Policy
from docweir.ports import Passage, Ports
from docweir.search.identifiers import Identifier
from docweir.search.matching import headings_of
from docweir.search.query import ImageQuery, Query, format_of
from docweir.search.terms import Terms, fold

# S3 Vectors allows 100 constraints in a filter, and counts each value of a list as one.
IDS_PER_REQUEST = 50
KEYWORD_CANDIDATES = 40  # more were measured to gain nothing, and each one costs a ledger read


def find(ports: Ports, policy: Policy, query: Query, terms: Terms) -> list[Passage]:
    """Return the chunks that are nearest by vector, then those found by keyword or identifier, which have no score."""
    nearest = by_vector(ports, policy, query)
    others = []
    if query.candidates == "all" and terms.keywords:
        others = _by_keywords(ports, policy, query, terms)
    if nearest and not others:
        others = _by_identifiers(ports, policy, query, terms, nearest)
    # Their scores are on other scales. A store's keyword score also depends on documents that the caller may not see.
    return _without_repeats([*nearest, *(replace(passage, score=None) for passage in others)])


def by_vector(ports: Ports, policy: Policy, query: Query, limit: int = filters.MAX_RESULTS) -> list[Passage]:
    """Return the chunks that are nearest by vector, best first. The limit is for each of the caller's filters."""
    passages = []
    for where in query.access_filters(policy):
        passages += ports.knowledge_base.retrieve(query.text, where, limit)
    return sorted(passages, key=lambda passage: -(passage.score or 0))


def by_image(ports: Ports, policy: Policy, query: ImageQuery) -> list[Passage]:
    """Return the pictures and chunks that are nearest to the image, best first."""
    if not ports.embedding.takes_images:
        raise UsageError(
            "This index cannot search by image. That needs a stack with EmbeddingModel=nova-multimodal. "
            "Search with words, which find a picture by its description and by the text in it."
        )
    image_format = format_of(query.image)
    passages = []
    for where in query.access_filters(policy):
        passages += ports.knowledge_base.retrieve_by_image(query.image, image_format, where, filters.MAX_RESULTS)
    return sorted(passages, key=lambda passage: -(passage.score or 0))


def by_id(ports: Ports, policy: Policy, query: Query, chunk_ids: Sequence[str]) -> list[Passage]:
    """Return those of these chunks that pass the caller's filter."""
    passages = []
    text = query.text or filters.PROBE
    for some in filters.batches(chunk_ids, IDS_PER_REQUEST):
        passages += _retrieve_narrowed(ports, policy, query, text, filters.one_of("chunk_id", some))
    return passages


def _by_keywords(ports: Ports, policy: Policy, query: Query, terms: Terms) -> list[Passage]:
    passages = []
    try:
        for where in query.access_filters(policy):
            passages += ports.knowledge_base.retrieve_by_keywords(terms.keywords, where, KEYWORD_CANDIDATES)
    except (Misconfigured, Retry) as error:
        metrics.report(KeywordSearchFailed(cause=str(error)))
    return passages


def _by_identifiers(ports: Ports, policy: Policy, query: Query, terms: Terms, nearest: list[Passage]) -> list[Passage]:
    """Without keyword search, look in the nearest document for the identifiers that no candidate has.

    Vectors find the right document, but they hardly tell 14.3 from 12.1.
    """
    missing = []
    for identifier in terms.identifiers:
        if not any(_has(passage, identifier) for passage in nearest):
            missing.append(identifier.typed)
    if not missing:
        return []
    text = " ".join(dict.fromkeys(missing))[: filters.MAX_QUERY_CHARACTERS]
    in_document = filters.equals("source_id", str(nearest[0].metadata.get("source_id")))
    return _retrieve_narrowed(ports, policy, query, text, in_document)


def _has(passage: Passage, identifier: Identifier) -> bool:
    if identifier.is_place:  # a reference to the clause is not enough
        return identifier.definition_strength(headings_of(str(passage.metadata.get("section", ""))), "") > 0
    return identifier.is_in(fold(passage.text))


def _retrieve_narrowed(ports: Ports, policy: Policy, query: Query, text: str, extra: filters.Filter) -> list[Passage]:
    """Retrieve under the caller's filter and one more condition. A filter with no room for that finds nothing."""
    passages = []
    for where in query.access_filters(policy):
        narrowed = filters.narrowed(where, extra)
        if narrowed:
            passages += ports.knowledge_base.retrieve(text, narrowed, filters.MAX_RESULTS)
    return passages


def _without_repeats(passages: Iterable[Passage]) -> list[Passage]:
    first: dict[tuple[object, ...], Passage] = {}
    for passage in passages:
        place = [passage.metadata.get(key) for key in ("source_id", "revision", "chunk_id")]
        first.setdefault((*place, passage.text, passage.figure), passage)
    return list(first.values())
