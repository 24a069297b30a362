"""Builds passages from ranked chunks: grows the best with their neighbours, joins those that touch, drops copies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from docweir.ports import Passage
from docweir.search import joining
from docweir.search.hit import Hit
from docweir.search.visibility import Visible

# Only the best hit takes neighbours that the ranking did not choose. For the others, that costs more than it gains.
GROWN_HITS = 1
MOST_CHARACTERS = 1500
REACH = 4  # how many chunks on each side of a hit are fetched
# So many passages are built even for a smaller limit, so that a hit is the same whether 1 or 20 are asked for.
LEAST_BUILT = 20

# Returns the chunks with these ids, as far as they pass the caller's filter.
Fetch = Callable[[Sequence[str]], list[Passage]]


@dataclass(frozen=True)
class Ranked:
    chunk: Visible
    score: float
    relevant: bool


@dataclass
class _Span:
    """Consecutive chunks of one section, around the best of them."""

    best: Ranked
    known: dict[int, Passage]  # all chunks of its revision that we have, by number
    first: int
    last: int

    @property
    def chunks(self) -> list[Passage]:
        return [self.known[number] for number in range(self.first, self.last + 1)]

    def has(self, other: "_Span") -> bool:
        return self.known is other.known and self.first <= other.first <= self.last

    def neighbours(self) -> list[int]:
        """Return the numbers of the chunks after and before the span that are in the same section."""
        numbers = []
        if self.last + 1 in self.known and joining.continues(self.known[self.last + 1]):
            numbers.append(self.last + 1)
        if self.first - 1 in self.known and joining.continues(self.known[self.first]):
            numbers.append(self.first - 1)
        return numbers

    def take(self, other: "_Span") -> bool:
        """Add another span to this one, if the two touch and fit. Return whether they did."""
        if self.known is not other.known or {other.first, other.last}.isdisjoint(self.neighbours()):
            return False
        both = replace(self, first=min(self.first, other.first), last=max(self.last, other.last))
        if len(joining.text(both.chunks)) > MOST_CHARACTERS:
            return False
        self.first, self.last = both.first, both.last
        return True


def build(ranked: list[Ranked], limit: int, fetch: Fetch) -> list[Hit]:
    """Return up to `limit` hits, best first."""
    # Chunks with the same text are handled together, so that the copies of a file grow into the same passage.
    by_text: dict[str, list[Ranked]] = defaultdict(list)
    for each in ranked:
        by_text[each.chunk.passage.text].append(each)
    groups = list(by_text.values())
    scores = {text: group[0].score for text, group in by_text.items()}
    known = _known_chunks(ranked, list(chain.from_iterable(groups[:GROWN_HITS])), fetch)

    spans: list[_Span] = []
    wanted = max(limit, LEAST_BUILT)
    for place, group in enumerate(groups):
        for each in group:
            span = _add(spans, _span_of(each, known))
            if place < GROWN_HITS:
                _grow(span, spans, scores)
        if len(spans) >= wanted and len({span.best.chunk.passage.text for span in spans}) >= wanted:
            break
    spans.sort(key=lambda span: -span.best.score)
    return without_copies(hit_of(span.best, span.chunks) for span in spans)[:limit]


def hit_of(best: Ranked, chunks: Sequence[Passage]) -> Hit:
    """Return one hit for these consecutive chunks."""
    return Hit(
        key=best.chunk.document.key,
        text=joining.text(chunks),
        score=best.score,
        metadata=joining.metadata(best.chunk.passage, chunks),
        relevant=best.relevant,
        figures=[chunk.figure for chunk in chunks if chunk.figure],
    )


def without_copies(hits: Iterable[Hit]) -> list[Hit]:
    """Keep the first hit with each text, and list in it the keys of the others."""
    kept: dict[tuple[str, ...], Hit] = {}
    for hit in hits:
        first = kept.setdefault((hit.text, *hit.figures), hit)
        if hit.key not in first.keys:
            first.copies.append(hit.key)
    return list(kept.values())


def _known_chunks(ranked: list[Ranked], to_grow: list[Ranked], fetch: Fetch) -> dict[str, dict[int, Passage]]:
    """Return the candidates and the neighbours of the hits that will grow, by revision and number."""
    known: dict[str, dict[int, Passage]] = defaultdict(dict)
    for each in ranked:
        if each.chunk.number is not None:
            known[each.chunk.revision.id][each.chunk.number] = each.chunk.passage

    missing: dict[str, tuple[str, int]] = {}
    for each in to_grow:
        revision, middle = each.chunk.revision, each.chunk.number
        if middle is None:
            continue
        reach_back = REACH if joining.continues(each.chunk.passage) else 0
        for number in range(max(middle - reach_back, 0), min(middle + REACH + 1, revision.chunks)):
            if number not in known[revision.id]:
                missing[f"{revision.id}-{number}"] = revision.id, number

    for passage in fetch(list(missing)):
        revision_id, number = missing.get(str(passage.metadata.get("chunk_id")), ("", 0))
        # The access check has passed this revision, and no other.
        if revision_id and passage.metadata.get("revision") == revision_id:
            known[revision_id][number] = passage
    return known


def _span_of(ranked: Ranked, known: dict[str, dict[int, Passage]]) -> _Span:
    chunk = ranked.chunk
    if chunk.number is None or known[chunk.revision.id][chunk.number] is not chunk.passage:
        return _Span(ranked, {0: chunk.passage}, 0, 0)  # it has no neighbours that we know of
    return _Span(ranked, known[chunk.revision.id], chunk.number, chunk.number)


def _add(spans: list[_Span], new: _Span) -> _Span:
    """Add a chunk to a better hit that it touches, or else as a hit of its own. Return the span that has it."""
    for span in spans:
        if span.has(new):
            return span
    for place, span in enumerate(spans):
        if span.take(new):
            # The chunk may have filled the gap between two hits.
            spans[place + 1 :] = [later for later in spans[place + 1 :] if not span.take(later)]
            return span
    spans.append(new)
    return new


def _grow(span: _Span, spans: list[_Span], scores: dict[str, float]) -> None:
    """Extend the span with neighbouring chunks that no other span has, while they fit.

    The neighbour with the better score goes first, or else the one that follows.
    """
    while True:
        numbers = sorted(span.neighbours(), key=lambda number: -scores.get(span.known[number].text, -1))
        free = []
        for number in numbers:
            neighbour = replace(span, first=number, last=number)
            if not any(other.has(neighbour) for other in spans):
                free.append(neighbour)
        if not any(span.take(each) for each in free):
            return
