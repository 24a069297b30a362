"""Today's template against the frozen properties of each release, with nothing deployed."""

import json
import shutil
from pathlib import Path

import pytest

from scripts.toolchain import ROOT
from tests.deployed.replacement import fixed_properties, harmful_changes
from tests.deployed.resolver import Resolved

RELEASES = {path.stem: json.loads(path.read_text()) for path in Path(__file__).with_name("releases").glob("*.json")}
INDEX = "        - {{IndexName: {}, KeySchema: [{{AttributeName: lane, KeyType: HASH}}]}}\n"
INDEXES = "      GlobalSecondaryIndexes:\n"


@pytest.mark.parametrize("release", RELEASES)
def test_an_upgrade_replaces_nothing_that_holds_data(release):
    for variant in RELEASES[release]:
        current = fixed_properties("template.yaml", variant["parameters"])
        assert harmful_changes(variant["resources"], current) == [], variant["parameters"]


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("WorkBucket", "DataBucket", "WorkBucket would be deleted"),
        ("DistanceMetric: cosine", "DistanceMetric: euclidean", "VectorIndex cannot change its DistanceMetric"),
        ("Default: titan2-1024", "Default: titan2-512", "KnowledgeBase cannot change its KnowledgeBaseConfiguration"),
        ("ChunkingStrategy: NONE", "ChunkingStrategy: SEMANTIC", "DataSource cannot change its VectorIngestion"),
        ("      BillingMode:", "      TableName: ledger\n      BillingMode:", "Ledger cannot change its TableName"),
        ("ProjectionType: KEYS_ONLY", "ProjectionType: ALL", "Ledger cannot change its Index/lanes"),
        (INDEXES, INDEXES + INDEX.format("one") + INDEX.format("two"), "new indexes"),
    ],
)
def test_a_change_that_would_harm_a_released_stack_is_found(tmp_path, old, new, found):
    shutil.copytree(ROOT / "templates", tmp_path / "templates")
    shutil.copytree(ROOT / "layers/arm64", tmp_path / "layers/arm64")
    (tmp_path / "template.yaml").write_text((ROOT / "template.yaml").read_text().replace(old, new))
    changes = harmful_changes(RELEASES["0.2.0"][0]["resources"], fixed_properties(tmp_path / "template.yaml", {}))
    assert found in " ".join(changes)


def test_canadas_native_model_source_gets_a_new_name_with_its_new_profile():
    """In 0.2.0 it used the global profile. Its replacement is made while it still exists, so the names must differ."""
    resources = Resolved(region="ca-central-1", NativeSources="model").resources()
    [name] = [properties["Name"] for logical_id, _, properties in resources if logical_id == "ModelSource"]
    assert name == "Docs-model-FIXED_SIZE-300-20-us-amazon-nova-2-lite-v1"
