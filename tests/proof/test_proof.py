"""Random histories, with kills between any two writes, keep the promise of access and lose nothing."""

import pytest

from tests.proof.histories import explore
from tests.proof.modes import direct_stack, laptop, laptop_with_threads, managed_stack, stack_on_moto, stack_on_sqlite

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("mode", "histories"),
    [(laptop, 8), (stack_on_sqlite, 8), (stack_on_moto, 1), (direct_stack, 1), (managed_stack, 1)],
)
def test_random_histories(mode, histories):
    explore(mode, range(histories))


@pytest.mark.soak
@pytest.mark.parametrize(
    ("mode", "histories"),
    [
        (laptop, 1000),
        (laptop_with_threads, 200),
        (stack_on_sqlite, 1000),
        (stack_on_moto, 30),
        (direct_stack, 30),
        (managed_stack, 30),
    ],
)
def test_many_random_histories(mode, histories):
    explore(mode, range(histories))
