import json

import pytest

from docweir.errors import Misconfigured, Retry


def schema(number):
    return json.dumps({"class": f"invoice {number}", "properties": {"total": {}}})


def test_a_promotion_past_the_quota_of_versions_leaves_live_unchanged(aws):
    blueprints = aws.ports.parsers.engine("bda").blueprints
    for number in range(10):
        blueprints.promote("invoice", schema(number))
    with pytest.raises(Misconfigured, match="has 10 versions"):
        blueprints.promote("invoice", schema(10))
    [stored] = aws.bda.blueprints.values()
    assert stored["LIVE"] == schema(9)


def test_a_blueprint_that_was_never_promoted_is_refused(aws):
    blueprints = aws.ports.parsers.engine("bda").blueprints
    blueprints.develop("invoice", schema(1))
    with pytest.raises(Misconfigured, match="is not LIVE"):
        blueprints.project("document", ["invoice"])


def test_a_blueprint_that_has_only_a_live_stage_can_be_developed(aws):
    blueprints = aws.ports.parsers.engine("bda").blueprints
    blueprints.promote("invoice", schema(1))
    [stored] = aws.bda.blueprints.values()
    del stored["DEVELOPMENT"]
    blueprints.develop("invoice", schema(2))
    assert (stored["LIVE"], stored["DEVELOPMENT"]) == (schema(1), schema(2))


@pytest.mark.parametrize(("status", "error"), [("IN_PROGRESS", Retry), ("FAILED", Misconfigured)])
def test_a_project_that_is_not_complete_is_not_used(aws, status, error):
    describe = aws.bda.get_data_automation_project
    aws.bda.get_data_automation_project = lambda request: {"project": describe(request)["project"] | {"status": status}}
    with pytest.raises(error, match="project"):
        aws.ports.parsers.engine("bda").blueprints.project("image", [])
