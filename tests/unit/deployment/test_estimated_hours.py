import pytest
from click.testing import CliRunner

from docweir.cli import main
from docweir.costs.estimate import Estimate, hours
from docweir.model.regions import REGIONS


@pytest.mark.parametrize(("modality", "times_slower"), [("document", 5), ("audio", 10)])
def test_the_hours_follow_the_regions_quota_for_the_modality(modality, times_slower):
    files = [Estimate("a", modality=modality, parser_seconds=600)]
    virginia, ireland = (hours(files, REGIONS[name].bda_quotas, scale=10**5) for name in ("us-east-1", "eu-west-1"))
    assert ireland / virginia == pytest.approx(times_slower, rel=0.01)


def test_an_estimate_for_a_region_without_bda_is_refused(tmp_path):
    result = CliRunner().invoke(main, ["estimate", str(tmp_path), "--region", "eu-north-1"])
    assert result.exit_code == 2
    assert "eu-north-1 has no Bedrock Data Automation" in result.stderr


def test_a_large_load_takes_several_times_as_long_on_the_direct_route():
    files = [Estimate("a", chunks=72)]
    assert 4 < hours(files, is_direct=True, scale=10**5) / hours(files, scale=10**5) < 5
