"""Search for one caller: find candidates, check access, rank them, and build passages.

A store only supplies candidates. Every step after the access check sees nothing that the caller may not see.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from docweir.errors import Misconfigured
from docweir.model import filters
from docweir.model.chunk_limits import PICTURE_NUMBER
from docweir.model.policy import Policy
from docweir.model.record import Document
from docweir.ports import Passage, Ports
from docweir.search import candidates, links, passages, ranking, relevance, visibility
from docweir.search.hit import Hit
from docweir.search.matching import Candidate
from docweir.search.passages import Ranked
from docweir.search.query import ImageQuery, Query
from docweir.search.terms import Terms
from docweir.search.visibility import Visible
from docweir.storage.readings import load_extraction

__all__ = ["Hit", "Query", "reach", "search"]


def search(ports: Ports, query: Query, *, with_links: bool = True) -> list[Hit]:
    """Return the passages that answer the query best, among those that its caller may see."""
    with ports.snapshot():  # without it, an update between the retrieval and the check would hide the document
        policy = ports.ledger.policy().policy  # for the filters; the check reads it again after the retrieval
        if isinstance(query, ImageQuery):
            visible = visibility.check(ports, query, candidates.by_image(ports, policy, query))
            # With no words to compare, similarity alone gives the order, and nothing tells what is relevant.
            ranked = [Ranked(chunk, chunk.passage.score or 0, relevant=True) for chunk in visible]
        else:
            terms = Terms(query.text)
            visible = visibility.check(ports, query, candidates.find(ports, policy, query, terms))
            ranked = _rank(terms, visible, ask_controls=partial(_ask_controls, ports, policy, query))
        if query.rerank:
            ranked = _rerank(ports, query, ranked)
        if query.expand:
            from docweir.search import sections  # it loads the chunker, which is slow to import

            hits = sections.expand(ports, ranked, query.limit)
        else:
            hits = passages.build(ranked, query.limit, fetch=partial(candidates.by_id, ports, policy, query))
        _add_figures(ports, hits, visible)
        if with_links:
            _add_links(ports, hits, visible)
    return hits


def reach(ports: Ports, query: Query, document: Document) -> tuple[list[Hit], list[Passage]]:
    """Return what the caller can get of one document at any rank: through search, and straight from the index."""
    policy = ports.ledger.policy().policy
    is_this_document = filters.equals("source_id", document.id)
    only_this = query.model_copy(update={"where": is_this_document})
    visible = visibility.check(ports, only_this, candidates.by_vector(ports, policy, only_this))
    hits = [passages.hit_of(Ranked(chunk, score=0, relevant=True), [chunk.passage]) for chunk in visible]
    direct = []
    for where in policy.direct_filters(query.caller):
        narrowed = filters.all_of([where, is_this_document])
        direct += ports.knowledge_base.retrieve(query.text, narrowed, filters.MAX_RESULTS)
    return hits, direct


def _rank(terms: Terms, visible: list[Visible], ask_controls: Callable[[], list[list[float]]]) -> list[Ranked]:
    """Return the chunks with their scores, best first."""
    # Chunks with equal scores stay in this order, which does not depend on the store.
    chunks = sorted(visible, key=lambda chunk: (chunk.document.key, chunk.number or 0))
    judgements = ranking.rank(terms, [_candidate(chunk) for chunk in chunks])
    order = sorted(range(len(chunks)), key=lambda at: -judgements[at].score)
    chunks = [chunks[at] for at in order]
    judgements = [judgements[at] for at in order]
    verdicts = relevance.judge(judgements, [chunk.passage.score for chunk in chunks], ask_controls)
    return list(map(Ranked, chunks, [judgement.score for judgement in judgements], verdicts))


def _candidate(chunk: Visible) -> Candidate:
    return Candidate(
        key=chunk.document.key,
        section=str(chunk.passage.metadata.get("section", "")),
        text=chunk.passage.text,
        similarity=chunk.passage.score,
    )


def _ask_controls(ports: Ports, policy: Policy, query: Query) -> list[list[float]]:
    """Return the similarities that this caller's chunks have to questions that are about something else."""
    similarities = []
    for question in relevance.CONTROL_QUESTIONS:
        control = query.model_copy(update={"text": question})
        found = candidates.by_vector(ports, policy, control, relevance.CONTROL_RESULTS)
        visible = visibility.check(ports, control, found)
        if len(visible) < len(found):
            # Chunks that the caller may not see have taken some places. They must not decide what is relevant.
            found = candidates.by_vector(ports, policy, control, filters.MAX_RESULTS)
            visible = visibility.check(ports, control, found)
        similarities.append([chunk.passage.score or 0.0 for chunk in visible[: relevance.CONTROL_RESULTS]])
    return similarities


def _rerank(ports: Ports, query: Query, ranked: list[Ranked]) -> list[Ranked]:
    """Return the best chunks in the order that a reranking model gives them, with its scores."""
    if not ports.rerank:
        raise Misconfigured("No reranking model is set up. Search without rerank.")
    best = ranked[: filters.MAX_RESULTS]
    scores = ports.rerank(query.text, [each.chunk.passage.text for each in best]) if best else []
    if ports.rerank_adds:
        scores = [score + each.score for score, each in zip(scores, best, strict=True)]
    rescored = [replace(each, score=score) for each, score in zip(best, scores, strict=True)]
    return sorted(rescored, key=lambda each: -each.score)


def _add_links(ports: Ports, hits: list[Hit], visible: list[Visible]) -> None:
    policy = ports.ledger.policy().policy
    chunks_by_key = {chunk.document.key: chunk for chunk in visible}
    for hit in hits:
        chunk = chunks_by_key[hit.key]
        collection = policy.collection(hit.key)
        if collection:
            url = links.document_url(ports.inbox, collection, chunk.document, chunk.revision)
            hit.url = links.at_passage(url, hit.key, hit.metadata)


def _add_figures(ports: Ports, hits: list[Hit], visible: list[Visible]) -> None:
    """List in each hit the stored pictures that are on its pages."""
    blocks_keys = {
        chunk.revision.id: chunk.revision.content.blocks for chunk in visible if chunk.revision.content.crops
    }
    load = cache(partial(load_extraction, ports))
    for hit in hits:
        if PICTURE_NUMBER in hit.metadata:
            continue  # it names its own picture
        first, last = hit.metadata.get("page_start"), hit.metadata.get("page_end")
        blocks_key = blocks_keys.get(str(hit.metadata.get("revision")))
        if not blocks_key or not isinstance(first, int | float) or not isinstance(last, int | float):
            continue
        extraction = load(blocks_key)
        if extraction:
            hit.figures = []
            for block in extraction.blocks:
                page = block.member_pages[0] if block.member_pages else block.page or 0
                if block.crop and first <= page <= last and block.member == hit.metadata.get("member_path"):
                    hit.figures.append(block.crop)
