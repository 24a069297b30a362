"""Finds the changes to a template that would make CloudFormation replace a released stack's data.

To freeze a release: python -m tests.deployed.replacement PATH/TO/template.yaml > tests/deployed/releases/VERSION.json
"""

import json
import sys
from pathlib import Path

from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from tests.deployed.resolver import ACCOUNT, Resolved

# The types that hold data, pending work, or an id that users and stored records refer to.
STATEFUL = (
    "AWS::Bedrock::DataSource",
    "AWS::Bedrock::KnowledgeBase",
    "AWS::DynamoDB::Table",
    "AWS::Logs::LogGroup",
    "AWS::OpenSearchServerless::Collection",
    "AWS::OpenSearchServerless::CollectionIndex",
    "AWS::S3::Bucket",
    "AWS::S3Vectors::Index",
    "AWS::S3Vectors::VectorBucket",
    "AWS::SNS::Topic",
    "AWS::SQS::Queue",
    "AWS::SSM::Parameter",
)
KEY = f"arn:aws:kms:us-east-1:{ACCOUNT}:key/1234abcd-12ab-34cd-56ef-1234567890ab"
VARIANTS = [
    {},
    {"KmsKeyArn": KEY, "NativeSources": "bda+model", "NativePrompt": "v1: Read."},
    {"VectorStore": "opensearch", "NativeSources": "default", "NativeChunking": "HIERARCHICAL-1500-300-60"},
    {"ExistingInbox": "their-files:docs/", "ExistingKnowledgeBase": "KBEXISTING:their-role"},
    {"region": "eu-west-1", "NativeSources": "model"},
    {"IndexRoute": "direct", "EmbeddingModel": "nova-multimodal"},
    {"IndexRoute": "direct", "VectorStore": "managed"},
    {"SecondVectorStore": "s3vectors", "SecondEmbeddingModel": "cohere-english"},
]


def fixed_properties(template, parameters):
    """Return, for each stateful resource, its type and the resolved properties that cannot change in place."""
    found = {}
    for path, kind, properties in Resolved(template, **parameters).resources_by_path():
        if kind in STATEFUL:
            found[path] = {"Type": kind} | _create_only(kind, properties) | _table_indexes(properties)
    return found


def _create_only(kind, properties):
    schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema("us-east-1", kind).schema
    found = {}
    for pointer in [*schema["createOnlyProperties"], *schema.get("conditionalCreateOnlyProperties", ())]:
        name = pointer.removeprefix("/properties/")
        value = properties
        for step in name.split("/"):
            value = value.get(step, {})
        if value != {}:
            found[name] = value
    return found


def _table_indexes(properties):
    """DynamoDB's schema does not say so, but an index cannot change, and a local one cannot be added."""
    found = {f"Index/{index['IndexName']}": index for index in properties.get("GlobalSecondaryIndexes", ())}
    if "LocalSecondaryIndexes" in properties:
        found["LocalSecondaryIndexes"] = properties["LocalSecondaryIndexes"]
    return found


def harmful_changes(released, current):
    """Return a sentence for each difference that would replace or delete a resource, or fail the update."""
    found = []
    for path, before in released.items():
        if path not in current:
            found.append(f"{path} would be deleted")
            continue
        after = current[path]
        new_indexes = {name for name in after.keys() - before.keys() if name.startswith("Index/")}
        if len(new_indexes) > 1:
            found.append(f"{path} gets {len(new_indexes)} new indexes, and one update can add only one")
        for name in sorted((before.keys() | after.keys()) - new_indexes):
            if before.get(name) != after.get(name):
                found.append(f"{path} cannot change its {name} in place")
    return found


if __name__ == "__main__":
    template = Path(sys.argv[1]).resolve()
    frozen = [{"parameters": each, "resources": fixed_properties(template, each)} for each in VARIANTS]
    print(json.dumps(frozen, indent=1))
