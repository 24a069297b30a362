"""The monthly cost of a stack at rest, as measured on the doubles."""

from functools import cache

import pytest

from benchmarks.at_rest import STACKS, estimated, measure

pytestmark = [pytest.mark.moto, pytest.mark.slow]

DOCUMENTS = 15  # enough to use up the budget for retrievals, so only the ledger's size is left to the estimate


@cache
def measured(route):
    return measure(route, DOCUMENTS, hours=2).total()


@pytest.mark.parametrize("route", ["chunker", "managed"])
def test_the_estimate_agrees_with_the_template_and_the_functions_calls(route):
    assert estimated(route, DOCUMENTS) == pytest.approx(measured(route), rel=0.06)


@pytest.mark.parametrize("route", ["chunker", "managed"])
def test_500_documents_stay_within_the_target(route):
    _, _, target = STACKS[route]
    growth = estimated(route, 500) - estimated(route, DOCUMENTS)
    assert measured(route) + growth <= target
