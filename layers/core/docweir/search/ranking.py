"""The one ranking, for every store.

It is a pure function of the question and of the candidates that the caller may see. All of its statistics come from
those candidates, so a score tells nothing about any other document.
docs/explanation/figures.md says how the weights were chosen. These signals were tried, and gained nothing: a preference
for the best document, a neighbour's score, and the wording of a heading.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from docweir.search.matching import Candidate, Match, coverage, match_all, rarity, term_weights
from docweir.search.terms import Terms

# Each signal runs from 0 to about 1.
WEIGHTS = {
    "meaning": 4.2,  # its place in the order by vector
    "words": 6.5,  # the share of the question's terms that it has
    "density": 2.0,  # BM25: it has them often, for its length
    "phrases": 6.0,  # it has them next to each other
    "definition": 5.0,  # it defines an identifier, and does not only refer to it
    "key": 4.0,  # its file's name has them
}
_WORD_SIGNALS = ("words", "density", "phrases", "key")
_TRUSTED_COVERAGE = 0.6
_PLACE_OFFSET = 3  # the larger, the less the very first places stand out
_LAST_PLACE = 100
_LARGEST_STEP = 4
_K1, _B = 1.2, 0.75  # BM25's usual constants


class Judgement(NamedTuple):
    score: float
    coverage: float  # the share of the question's terms that it has
    lacks_identifier: bool  # the question is about certain identifiers, and it has none of them


def rank(terms: Terms, candidates: Sequence[Candidate]) -> list[Judgement]:
    """Return a score for each candidate, in the order given. A higher score is better."""
    if not candidates:
        return []
    matches = match_all(terms, candidates)
    weights = term_weights(terms, matches)
    signals = {
        "meaning": _meaning(candidates),
        "words": [coverage(match, weights) for match in matches],
        "density": _density(matches, weights),
        "phrases": [_phrases(match, weights) for match in matches],
        "definition": _definition(terms, matches),
        "key": [_in_key(match, weights) for match in matches],
    }
    # If no candidate has most of the question's words, the asker is using other words than the documents do.
    # The few words that match are then mostly chance, so they count for less.
    trust_in_words = min(max(signals["words"]) / _TRUSTED_COVERAGE, 1) ** 2
    scores = [0.0] * len(candidates)
    for name, values in signals.items():
        weight = WEIGHTS[name] * (trust_in_words if name in _WORD_SIGNALS else 1)
        for at, value in enumerate(values):
            scores[at] += weight * value
    required = {identifier.text for identifier in terms.identifiers if identifier.is_required}
    lacking = [bool(required) and required.isdisjoint(match.counts) for match in matches]
    return list(map(Judgement, scores, signals["words"], lacking))


def _meaning(candidates: Sequence[Candidate]) -> list[float]:
    """Return a value from 0 to 1 for each candidate, by its place in the order of similarity.

    The similarities themselves are not used, because each store and each embedding model has its own scale.
    """
    known = [each.similarity for each in candidates if each.similarity is not None]
    similarities = sorted(set(known))
    # The second of 25 chunks is about as far from the first as the fifth of 100 is.
    step = min(max(_LAST_PLACE / max(len(known), 1), 1), _LARGEST_STEP)
    values = []
    for candidate in candidates:
        place: float = _LAST_PLACE
        if candidate.similarity is not None:
            better = len(similarities) - bisect_right(similarities, candidate.similarity)
            place = min(better * step, _LAST_PLACE)
        values.append(1 - math.log1p(place / _PLACE_OFFSET) / math.log1p(_LAST_PLACE / _PLACE_OFFSET))
    return values


def _density(matches: Sequence[Match], weights: dict[str, float]) -> list[float]:
    mean_length = fmean(match.length for match in matches) or 1
    values = []
    for match in matches:
        damping = _K1 * (1 - _B + _B * match.length / mean_length)
        values.append(math.fsum(weights[term] * count / (count + damping) for term, count in match.counts.items()))
    return values


def _in_key(match: Match, weights: dict[str, float]) -> float:
    return math.fsum(weights[term] for term in match.in_key)


def _phrases(match: Match, weights: dict[str, float]) -> float:
    return math.fsum(min(weights[first], weights[second]) for first, second in match.pairs)


def _definition(terms: Terms, matches: Sequence[Match]) -> list[float]:
    """Return for each candidate how strongly it defines the question's identifiers.

    An identifier that starts a line in many candidates, as a product's version can, counts for little.
    """
    values = [0.0] * len(matches)
    for identifier in terms.identifiers:
        strengths = [match.defines.get(identifier.text, 0.0) for match in matches]
        for at, strength in enumerate(strengths):
            if strength:
                as_strong = sum(other >= strength for other in strengths)
                share = rarity(as_strong, len(matches)) / rarity(1, len(matches))
                values[at] += strength * share / len(terms.identifiers)
    return values
