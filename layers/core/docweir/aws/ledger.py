"""The ledger on DynamoDB. It has an item for each document, policy version, lock and backfill run's spending."""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from pydantic import ValidationError

from docweir.aws.client import client
from docweir.aws.ledger_listing import Listing, listing_attributes
from docweir.aws.table import Item, Table, attribute_is, item_key, succeeds
from docweir.errors import Misconfigured, Retry
from docweir.model.filters import batches
from docweir.model.indexes import Indexes
from docweir.model.policy import NO_POLICY, PolicyVersion
from docweir.model.record import Document, Lane, load_document
from docweir.ports import OnDamaged

LANES_INDEX = "lanes"
# None of these can be a document's id.
LOCK = "lock"
POLICY = "policy"
INDEXES = "indexes"
BATCH_GET_ITEMS = 100
BATCH_GET_ATTEMPTS = 6
# DynamoDB has no infinity.
END_OF_TIME = 1e15
LARGEST_CAP = 1e12


@dataclass(frozen=True)
class DynamoLedger:
    table: str

    @property
    def _table(self) -> Table:
        return Table(self.table)

    # Documents

    def get(self, document_id: str) -> Document | None:
        item = self._table.get(document_id)
        return _document(item) if item else None

    def get_many(self, document_ids: Sequence[str]) -> dict[str, Document]:
        return {item["id"]["S"]: _document(item) for item in self._records(sorted(set(document_ids)))}

    def save(self, document: Document) -> bool:
        item = item_key(document.id) | listing_attributes(document)
        item["writes"] = {"N": str(document.writes)}
        item["record"] = {"S": document.model_dump_json()}
        if document.queue:
            lane, since = document.queue
            item["lane"] = {"S": lane}
            item["since"] = {"N": f"{since:.6f}"}
        return succeeds("put_item", TableName=self.table, Item=item, **_follows("writes", document.writes))

    def pending(self, lane: Lane, due_by: float) -> Iterator[str]:
        items = self._table.items(
            "query",
            IndexName=LANES_INDEX,
            KeyConditionExpression="lane = :lane AND since <= :due",
            ExpressionAttributeValues={":lane": {"S": lane}, ":due": {"N": f"{min(due_by, END_OF_TIME):.6f}"}},
        )
        return (item["id"]["S"] for item in items)

    def documents(self, prefix: str = "", on_damaged: OnDamaged | None = None) -> Iterator[Document]:
        for item in self._items_under(prefix):
            try:
                document = _document(item)
            except Misconfigured as error:
                if not on_damaged:
                    raise
                on_damaged(item["id"]["S"], error)
            else:
                yield document

    def keys(self, prefix: str = "", *, only_changed: bool = False) -> Iterator[str]:
        listing = Listing(self._table)
        if listing.is_complete():
            return (entry["key"]["S"] for entry in listing.entries(prefix, only_changed=only_changed))
        items = self._scan(prefix)
        return (item["key"]["S"] for item in items if not only_changed or _document(item).differs_from_accepted)

    def sorted_keys(self, prefix: str, after: str = "") -> Iterator[str]:
        listing = Listing(self._table)
        if listing.is_complete():
            return listing.sorted_keys(prefix, after)
        keys = (item["key"]["S"] for item in self._scan(prefix))
        return iter(sorted(key for key in keys if key > after))

    def upgrade(self, has_time: Callable[[], bool]) -> None:
        Listing(self._table).add_old_records(has_time)

    def _items_under(self, prefix: str) -> Iterator[Item]:
        listing = Listing(self._table)
        # For the whole table a scan is the cheaper read.
        if not prefix or not listing.is_complete():
            yield from self._scan(prefix)
            return
        ids = (entry["id"]["S"] for entry in listing.entries(prefix))
        while True:
            some_ids = list(islice(ids, BATCH_GET_ITEMS))
            if not some_ids:
                return
            yield from self._records(some_ids)

    def _scan(self, prefix: str) -> Iterator[Item]:
        # A FilterExpression would cost the same, because DynamoDB bills what it reads.
        items = self._table.items("scan", ConsistentRead=True)
        return (item for item in items if "record" in item and item["key"]["S"].startswith(prefix))

    def _records(self, ids: Sequence[str]) -> Iterator[Item]:
        for some_ids in batches(ids, BATCH_GET_ITEMS):
            yield from (item for item in self._get_batch(some_ids) if "record" in item)

    def _get_batch(self, ids: Sequence[str]) -> Iterator[Item]:
        request = {self.table: {"Keys": [item_key(item_id) for item_id in ids], "ConsistentRead": True}}
        for attempt in range(BATCH_GET_ATTEMPTS):
            reply = client("dynamodb").batch_get_item(RequestItems=request)
            yield from reply["Responses"].get(self.table, [])
            request = reply.get("UnprocessedKeys")
            if not request:
                return
            time.sleep(0.05 * 2**attempt)
        raise Retry("The ledger is throttled.")

    # Policies

    def policy(self, version: int | None = None) -> PolicyVersion:
        item = self._table.get(POLICY if version is None else f"{POLICY}#{version}") or {}
        if not item and not version:
            return NO_POLICY
        try:
            return _unpack_policy(item["body"]["B"])
        except (KeyError, zlib.error, ValidationError) as error:
            raise Misconfigured("The ledger's policy cannot be read. Was it applied by a newer docweir?") from error

    def save_policy(self, policy: PolicyVersion) -> bool:
        body = zlib.compress(policy.model_dump_json().encode())
        item: Item = {"version": {"N": str(policy.version)}, "body": {"B": body}}
        newest = {"TableName": self.table, "Item": item_key(POLICY) | item, **_follows("version", policy.version)}
        kept = {"TableName": self.table, "Item": item_key(f"{POLICY}#{policy.version}") | item}
        return succeeds("transact_write_items", TransactItems=[{"Put": newest}, {"Put": kept}])

    # Which index answers

    def indexes(self) -> Indexes:
        body = self._attribute(INDEXES, "body").get("S", "{}")
        try:
            return Indexes.model_validate_json(body)
        except ValidationError as error:
            raise Misconfigured("The ledger's indexes cannot be read. Did a newer docweir write them?") from error

    def save_indexes(self, indexes: Indexes) -> bool:
        item = item_key(INDEXES) | {"writes": {"N": str(indexes.writes)}, "body": {"S": indexes.model_dump_json()}}
        return succeeds("put_item", TableName=self.table, Item=item, **_follows("writes", indexes.writes))

    # What backfill runs have spent

    def spend(self, run: str, charge_id: str, usd: float, cap: float) -> bool:
        is_added = usd <= cap and succeeds(
            "update_item",
            TableName=self.table,
            Key=item_key(f"spent#{run}"),
            UpdateExpression="ADD usd :usd, charges :ids",
            ConditionExpression="NOT contains(charges, :id) AND (attribute_not_exists(usd) OR usd <= :room)",
            ExpressionAttributeValues={
                ":usd": {"N": f"{usd:.9f}"},
                ":room": {"N": f"{min(cap, LARGEST_CAP) - usd:.9f}"},
                ":id": {"S": charge_id},
                ":ids": {"SS": [charge_id]},
            },
        )
        return is_added or charge_id in self._attribute(f"spent#{run}", "charges").get("SS", ())

    def forget_charge(self, run: str, charge_id: str) -> None:
        client("dynamodb").update_item(
            TableName=self.table,
            Key=item_key(f"spent#{run}"),
            UpdateExpression="DELETE charges :ids",
            ExpressionAttributeValues={":ids": {"SS": [charge_id]}},
        )

    def spent(self, run: str) -> float:
        return float(self._attribute(f"spent#{run}", "usd").get("N", 0))

    # Locks

    def lock_holder(self) -> str | None:
        return self.holder(LOCK)

    def move_lock(self, holder: str | None, to: str | None) -> bool:
        return self.hand_over(LOCK, holder, to)

    def holder(self, lock: str) -> str | None:
        holder: str | None = self._attribute(lock, "holder").get("S")
        return holder

    def hand_over(self, lock: str, holder: str | None, to: str | None) -> bool:
        """Give the lock to `to` if `holder` has it. None stands for nobody."""
        item = item_key(lock)
        if to:
            item["holder"] = {"S": to}
        condition = attribute_is("holder", {"S": holder} if holder else None)
        return succeeds("put_item", TableName=self.table, Item=item, **condition)

    def _attribute(self, item_id: str, name: str) -> dict[str, Any]:
        item = self._table.get(item_id) or {}
        return item.get(name, {})


def _document(item: Item) -> Document:
    try:
        return load_document(item["record"]["S"])
    except ValueError:
        # Not chained, because pydantic's message would quote the record in the log.
        name = item["id"]["S"]
        raise Misconfigured(f"The ledger's record {name} cannot be read. Was it written by a newer docweir?") from None


@lru_cache(maxsize=2)
def _unpack_policy(body: bytes) -> PolicyVersion:
    """Decompress and parse a stored policy. The result is cached, because every step reads it."""
    return PolicyVersion.model_validate_json(zlib.decompress(body))


def _follows(name: str, number: int) -> dict[str, Any]:
    """Return the condition that the attribute `name` is one lower than `number`, or for 1 that it is absent."""
    return attribute_is(name, {"N": str(number - 1)} if number > 1 else None)
