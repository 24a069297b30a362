"""Decides whether a chunk is about the question, or only the nearest of many that are not.

A chunk is relevant if it has most of the question's words, or if it is close to the question in meaning. What counts
as close differs for each embedding model, so it is measured: by asking the store about something else entirely.
"""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from statistics import fmean

from docweir.search.ranking import Judgement

ENOUGH_COVERAGE = 0.5
CONTROL_QUESTIONS = ("Which knot did medieval sailors learn first?", "When will the comet be visible again?")
CONTROL_RESULTS = 20  # for each control question
_ENOUGH_SAMPLES = 10


def judge(
    ranked: Sequence[Judgement], similarities: Sequence[float | None], ask_controls: Callable[[], list[list[float]]]
) -> list[bool]:
    """Return for each candidate whether it is relevant. The candidates come best first.

    `ask_controls` returns the best similarities for each control question. It costs requests, so it is called only
    if the words leave the best candidate in doubt.
    """
    possible = [at for at, each in enumerate(ranked) if not each.lacks_identifier]
    if not possible:
        return [False] * len(ranked)
    best = possible[0]
    threshold = similarities[best]  # whatever is closer than a relevant chunk is relevant too
    if ranked[best].coverage < ENOUGH_COVERAGE:
        threshold = _threshold(ask_controls())

    verdicts = []
    for each, similarity in zip(ranked, similarities, strict=True):
        is_close = similarity is not None and threshold is not None and similarity > threshold
        verdicts.append(not each.lacks_identifier and (each.coverage >= ENOUGH_COVERAGE or is_close))
    return verdicts


def _threshold(controls: list[list[float]]) -> float | None:
    """Return a similarity that is clearly above what unrelated questions get, or None if they found nothing.

    `controls` has the best similarities for each unrelated question.
    """
    samples = list(chain.from_iterable(controls))
    if not samples:
        return None
    usual_best = fmean(max(similarities) for similarities in controls if similarities)
    # A store with very few chunks shows only a part of the range that chance can give.
    margin = (max(samples) - min(samples)) * math.sqrt(max(_ENOUGH_SAMPLES / len(samples), 1))
    return usual_best + margin
