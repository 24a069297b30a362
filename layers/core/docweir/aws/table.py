"""The requests that the ledger makes of its DynamoDB table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

from docweir.aws.client import client, error_code

Item = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Table:
    name: str

    def get(self, item_id: str) -> Item | None:
        """Return the item by a strongly consistent read, or None if there is none."""
        reply = client("dynamodb").get_item(TableName=self.name, Key=item_key(item_id), ConsistentRead=True)
        item: Item | None = reply.get("Item")
        return item

    def items(self, operation: str, **arguments: object) -> Iterator[Item]:
        """Yield the items of a scan or a query. A page is requested only when the caller reaches it."""
        for page in client("dynamodb").get_paginator(operation).paginate(TableName=self.name, **arguments):
            yield from page["Items"]


def item_key(item_id: str) -> Item:
    return {"id": {"S": item_id}}


def attribute_is(name: str, value: dict[str, str] | None) -> dict[str, Any]:
    """Return the condition that an attribute has this value, or with None that it is absent."""
    names = {"ExpressionAttributeNames": {"#name": name}}
    if value is None:
        return {"ConditionExpression": "attribute_not_exists(#name)", **names}
    return {"ConditionExpression": "#name = :value", "ExpressionAttributeValues": {":value": value}, **names}


def succeeds(operation: str, **arguments: object) -> bool:
    """Make a conditional request, and return whether its condition held."""
    try:
        getattr(client("dynamodb"), operation)(**arguments)
    except ClientError as error:
        if error_code(error) in ("ConditionalCheckFailedException", "TransactionCanceledException"):
            return False
        raise
    return True
