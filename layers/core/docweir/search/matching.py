"""Finds which of a question's words and identifiers a candidate has, and where."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from docweir.search.identifiers import Identifier
from docweir.search.terms import Terms, fold


@dataclass(frozen=True)
class Candidate:
    key: str
    section: str  # the path, as in "Leave > Parental leave"
    text: str
    similarity: float | None  # on the store's own scale; None for a chunk that only keywords found


@dataclass(frozen=True)
class Match:
    """Which of the question's terms one candidate has, in its text, section path or key.

    A term is a word's stem or an identifier.
    """

    counts: dict[str, int]  # of the terms that it has
    length: int  # in words
    pairs: set[tuple[str, str]]  # words that are next to each other both in the question and in the text
    in_key: set[str]
    defines: dict[str, float]  # for an identifier: 1 if its section starts with it, and less if only a line does


def match_all(terms: Terms, candidates: Sequence[Candidate]) -> list[Match]:
    """Return what each candidate has of the question."""
    stems = set(terms.stems)
    pairs = set(pairwise(terms.stems))
    stems_of_name = cache(lambda name: set(terms.stems_of(fold(name))))  # many candidates share a key or a section

    def match(candidate: Candidate) -> Match:
        text = fold(candidate.text)
        words = terms.stems_of(text)
        in_key = stems & stems_of_name(candidate.key)
        counts = Counter(filter(stems.__contains__, words))
        counts.update([*in_key, *(stems & stems_of_name(candidate.section))])

        defines = _identifiers_in(candidate, text, terms.identifiers) if terms.identifiers else {}
        for identifier in defines:
            counts[identifier] = 1

        return Match(
            counts=counts,
            length=len(words),
            pairs=pairs.intersection(pairwise(words)) if len(counts) > 1 else set(),
            in_key=in_key,
            defines=defines,
        )

    return list(map(match, candidates))


def _identifiers_in(candidate: Candidate, text: str, identifiers: list[Identifier]) -> dict[str, float]:
    """Return the identifiers that the candidate has, each with its `definition_strength`.

    `text` is the candidate's text after `terms.fold`.
    """
    headings = headings_of(candidate.section)
    everything = f"{fold(candidate.key)}\n{headings}\n{text}"
    return {each.text: each.definition_strength(headings, text) for each in identifiers if each.is_in(everything)}


def headings_of(section: str) -> str:
    """Return a section path with one heading on each line, normalized by `terms.fold`."""
    return fold(section).replace(" > ", "\n").replace("; ", "\n")


def rarity(having: int, total: int) -> float:
    """Return BM25's weight for a term that `having` of the `total` candidates have."""
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def term_weights(terms: Terms, matches: Sequence[Match]) -> dict[str, float]:
    """Return each term's share of the question. A term that few candidates have tells them apart, so it weighs more.

    The square root keeps one rare word from outweighing all of the others.
    """
    weights = {}
    for term in terms.all:
        having = sum(term in match.counts for match in matches)
        weights[term] = math.sqrt(rarity(having, len(matches)))
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}


def coverage(match: Match, weights: dict[str, float]) -> float:
    """Return the share of the question that the candidate has, from 0 to 1."""
    return math.fsum(weights[term] for term in match.counts)
