"""The estimate of one file."""

import pytest

from docweir.costs.estimate import estimate_file
from tests.backfill import ATTRIBUTES
from tests.world import collection, policy


@pytest.mark.parametrize("setting", [{"attributes": ATTRIBUTES}, {"chunk_context": True}])
def test_a_collections_questions_for_the_model_are_part_of_the_price(tmp_path, setting):
    path = tmp_path / "a.md"
    path.write_text("The supplier keeps the records. " * 200)
    plain = estimate_file("in/a.md", path, None, policy(collection()).collections[0])
    asked = estimate_file("in/a.md", path, None, policy(collection(**setting)).collections[0])
    assert asked.model_usd > 0
    assert asked.usd - plain.usd == pytest.approx(asked.model_usd)


def test_a_file_that_has_gone_is_named_as_unreadable(tmp_path):
    estimate = estimate_file("a.md", tmp_path / "a.md", None, "auto")
    assert (estimate.route, estimate.reason.partition(":")[0]) == ("held", "unreadable")
