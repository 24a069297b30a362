"""Refuses a deploy that would replace or delete an index which is in use, because its successor would start empty.

The stack's storage depends on this check, so a refused deploy has changed none of it.
"""

from collections.abc import Mapping

from docweir.aws.client import client
from docweir.aws.custom_resource import Request
from docweir.aws.ledger import DynamoLedger
from docweir.model import embedding
from docweir.model.indexes import Indexes, Slot
from docweir.settings import NO_SECOND_INDEX

Parameters = Mapping[str, str]  # of one slot: those whose change replaces its index

# The resource's properties.
PROPERTY_OF: dict[Slot, str] = {"first": "FirstIndex", "second": "SecondIndex"}
ALLOWANCE = "AllowBlankSearch"


def refusal(request: Request) -> str | None:
    """Return why the deploy must not go on, or None if it may."""
    if request.request_type == "Delete":
        return None
    new, old = request.resource_properties, request.old_resource_properties
    resources = _resources(request.stack_id)
    if "Ledger" not in resources or _is_rolling_back(request.stack_id):
        return None  # a new stack has no index yet, and a rollback must never fail
    if request.request_type == "Create":
        old = {PROPERTY_OF["first"]: _made_by_release_0_2_0(resources)}
    # CloudFormation keeps a parameter's value for later deploys, so only a new value counts as permission.
    is_allowed = new.get(ALLOWANCE, "") not in ("", old.get(ALLOWANCE))

    ledger = DynamoLedger(resources["Ledger"])
    indexes = ledger.indexes()
    for slot in indexes.in_use:
        wanted = new[PROPERTY_OF[slot]]
        changes = _changes(old.get(PROPERTY_OF[slot], {}), wanted)
        if wanted.get("SecondVectorStore") == NO_SECOND_INDEX:
            return f"SecondVectorStore=none would delete an index that is in use. {_how_to_free(indexes, slot)}"
        if changes and not is_allowed and any(document.wanted for document in ledger.documents()):
            return (
                f"Changing {', '.join(changes)} would replace an index that is in use with an empty one. "
                f"{_how_to_change(indexes, slot)} "
                f"To replace it all the same, give {ALLOWANCE} a new value, such as today's date."
            )
    return None


def _changes(old: Parameters, new: Parameters) -> list[str]:
    return [name for name, value in new.items() if old.get(name, value) != value]


def _how_to_change(indexes: Indexes, slot: Slot) -> str:
    if slot != indexes.answering:
        return _how_to_free(indexes, slot)
    prefix = "Second" if slot == "first" else ""
    names = f"{prefix}VectorStore, {prefix}EmbeddingModel, {prefix}IndexRoute and {prefix}KmsKeyArn"
    drop = "Run `docweir reindex drop`. " if indexes.standby else ""
    return f"{drop}Describe the new index with {names} instead. Deploy, and run `docweir reindex start`."


def _how_to_free(indexes: Indexes, slot: Slot) -> str:
    if slot == indexes.answering:
        return "Move search to the other index with `docweir reindex`, and drop this one first."
    return "Run `docweir reindex drop --wait` first."


def _resources(stack_id: str) -> dict[str, str]:
    """Return the physical ids of what the stack has so far, by logical id."""
    pages = client("cloudformation").get_paginator("list_stack_resources").paginate(StackName=stack_id)
    made = pages.search("StackResourceSummaries[?PhysicalResourceId]")
    return {resource["LogicalResourceId"]: resource["PhysicalResourceId"] for resource in made}


def _is_rolling_back(stack_id: str) -> bool:
    [stack] = client("cloudformation").describe_stacks(StackName=stack_id)["Stacks"]
    return bool(stack["StackStatus"] == "UPDATE_ROLLBACK_IN_PROGRESS")


def _made_by_release_0_2_0(resources: Mapping[str, str]) -> Parameters:
    """Return the parameters of a stack from release 0.2.0, which had no guard. They are inferred from its resources."""
    encryption = client("dynamodb").describe_table(TableName=resources["Ledger"])["Table"].get("SSEDescription", {})
    knowledge_base = resources["DataSource"].partition("|")[0]
    return {
        "ExistingKnowledgeBase": "" if "KnowledgeBase" in resources else knowledge_base,
        "IndexRoute": "chunker",
        "EmbeddingModel": embedding.DEFAULT,
        "VectorStore": "s3vectors" if "VectorIndex" in resources else "opensearch",
        "KmsKeyArn": encryption.get("KMSMasterKeyArn", ""),
    }
