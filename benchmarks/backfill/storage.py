"""S3 and DynamoDB, as far as the adapters use them, with each request priced."""

import io
import math
from datetime import UTC, datetime
from itertools import islice, takewhile

from sortedcontainers import SortedDict, SortedList

from benchmarks.backfill import given
from benchmarks.backfill.account import Service, caller, refuse

PAGE_BYTES, INDEX_ENTRY_BYTES = 2**20, 70


class S3(Service):
    def __init__(self, account):
        super().__init__(account)
        self.inbox, self.objects = SortedDict(), SortedDict()
        self.unsynced, self.published = set(), set()

    def bill(self, writes=0, reads=0):
        self.account.plumbing["S3"] += writes * given.S3_WRITE + reads * given.S3_READ

    def upload(self, key, body):
        version = f"{self.account.random.getrandbits(128):032x}"
        self.inbox[key] = version, body, datetime.fromtimestamp(self.clock.now, UTC)
        return version

    def get_object(self, Bucket, Key, VersionId=None):
        self.account.call("get_object")
        self.bill(reads=1)
        body = self.inbox.get(Key, (None, None))[1] if Bucket == "inbox" else self.objects.get(Key)
        return refuse("NoSuchKey") if body is None else {"Body": io.BytesIO(body), "ContentLength": len(body)}

    def put_object(self, Bucket, Key, Body, **_):
        self.account.call("put_object")
        self.bill(writes=1)
        self.objects[Key] = Body
        if Key.startswith("published/"):
            self.unsynced.add(Key)
            self.published.add(Key)

    def delete_object(self, Bucket, Key):
        self.account.call("delete_object")
        if self.objects.pop(Key, None) is not None and Key.startswith("published/"):
            self.unsynced.add(Key)
            self.published.remove(Key)

    def list_objects_v2(self, Bucket, Prefix):
        return ({"Contents": [{"Key": key} for key in keys]} for keys, _ in self._pages(self.objects, Prefix, 1000))

    def list_object_versions(self, Bucket, Prefix, PaginationConfig):
        for keys, last in self._pages(self.inbox, Prefix, PaginationConfig["PageSize"]):
            versions = [
                {"Key": key, "VersionId": version, "Size": len(body), "LastModified": at, "IsLatest": True}
                for key in keys
                for version, body, at in [self.inbox[key]]
            ]
            yield {"Versions": versions, "NextKeyMarker": last}

    def _pages(self, bucket, prefix, size):
        start = prefix
        while start is not None:
            self.account.call("list")
            self.bill(writes=1)
            keys = list(islice(takewhile(lambda key: key.startswith(prefix), bucket.irange(start)), size + 1))
            if len(keys) > 10:
                self.clock.sleep(len(keys) * given.LISTED_KEY)
            self.account.counts["keys listed"] += len(keys)
            start = keys.pop() if len(keys) > size else None
            yield [key for key in keys if key in bucket], start and keys[-1]


class DynamoDB(Service):
    def __init__(self, account):
        super().__init__(account)
        self.items, self.sizes = {}, {}
        self.lanes, self.keys = SortedList(), SortedList()  # the two secondary indexes

    def _read(self, size, share=1.0):
        self.account.plumbing["DynamoDB"] += max(1, math.ceil(size / 4096)) * share * given.DYNAMODB_READ

    def _count(self, records):
        self.account.counts["records read"] += records
        self.account.counts[f"records read by {caller()}"] += records

    def _get(self, key):
        name = key["id"]["S"]
        self._read(self.sizes.get(name, 0))
        self._count(1)
        return self.items.get(name)

    def get_item(self, Key, **_):
        self.account.call("get_item")
        return {"Item": self._get(Key)}

    def batch_get_item(self, RequestItems):
        self.account.call("batch_get_item")
        [(table, request)] = RequestItems.items()
        self.account.limit("keys in a batch", len(request["Keys"]), 100)
        return {"Responses": {table: list(filter(None, map(self._get, request["Keys"])))}}

    def put_item(self, Item, ExpressionAttributeNames=None, ExpressionAttributeValues=None, **_):
        self.account.call("put_item")
        name = Item["id"]["S"]
        old = self.items.get(name, {})
        size = sum(len(key) + len(part) for key, value in Item.items() for part in value.values())
        self.account.limit("bytes in an item", size, given.ITEM_BYTES)
        self._write(math.ceil(max(size, self.sizes.get(name, 0)) / 1024))  # a refused write is billed too
        expected = (ExpressionAttributeValues or {}).get(":value")
        if ExpressionAttributeNames and old.get(ExpressionAttributeNames["#name"]) != expected:
            refuse("ConditionalCheckFailedException")
        self.items[name], self.sizes[name] = Item, size
        for index, entry_of in ((self.lanes, _lane_entry), (self.keys, key_entry)):
            before, after = entry_of(old), entry_of(Item)
            if before != after:
                self._write(bool(before) + bool(after))
                self.clock.after(given.INDEX_LAG, _update_index, index, before, after)
        return {}

    def transact_write_items(self, TransactItems):
        for each in TransactItems:
            self.put_item(**each["Put"])
        return {}

    def update_item(self, Key, UpdateExpression, ExpressionAttributeValues, **_):
        """Only a run's spending is updated."""
        self.account.call("update_item")
        self._write(1)
        item = self.items.setdefault(Key["id"]["S"], Key | {"usd": {"N": "0"}, "charges": {"SS": set()}})
        values, charges, spent = ExpressionAttributeValues, item["charges"]["SS"], float(item["usd"]["N"])
        [charge] = values[":ids"]["SS"]
        if UpdateExpression.startswith("DELETE"):
            charges.discard(charge)
            return {}
        if charge in charges or spent > float(values[":room"]["N"]):
            refuse("ConditionalCheckFailedException")
        charges.add(charge)
        item["usd"] = {"N": str(spent + float(values[":usd"]["N"]))}
        return {}

    def query(self, IndexName, ExpressionAttributeValues, PaginationConfig=None, **_):
        values = ExpressionAttributeValues
        size = (PaginationConfig or {}).get("PageSize", PAGE_BYTES // INDEX_ENTRY_BYTES)
        if IndexName == "lanes":
            lane = values[":lane"]["S"]
            for entries in self._pages(self.lanes, (lane,), (lane, float(values[":due"]["N"]), "~"), size):
                self._read(len(entries) * INDEX_ENTRY_BYTES, share=0.5)
                yield {"Items": ({"id": {"S": entry[2]}} for entry in entries)}
            return
        partition, prefix = values[":listed"]["S"], values.get(":start", {}).get("S", "")
        for entries in self._pages(self.keys, (partition, prefix), (partition, prefix + "\U0010ffff"), size):
            self._read(sum(INDEX_ENTRY_BYTES + len(entry[1]) for entry in entries), share=0.5)
            yield {"Items": ({"id": {"S": entry[2]}, "key": {"S": entry[1]}} for entry in entries)}

    def _pages(self, index, start, end, size):
        while start:
            entries = list(islice(index.irange(start, end), size + 1))
            self.account.call("query")
            self.clock.sleep(len(entries) * given.QUERIED_ID)
            self.account.counts["ids queried"] += len(entries)
            start = entries.pop() if len(entries) > size else None
            yield entries

    def scan(self, ExclusiveStartKey=None, **_):
        self.account.counts[f"scans by {caller()}"] += 1
        after = ExclusiveStartKey["id"]["S"] if ExclusiveStartKey else ""
        names = sorted((name for name in self.items if name > after), reverse=True)
        while names:
            page, size = [], 0
            while names and size < PAGE_BYTES:
                name = names.pop()
                page.append(self.items[name])
                size += self.sizes.get(name, 0)
            self.account.call("query")
            self.clock.sleep(len(page) * given.SCANNED_RECORD)
            self._read(size)
            self._count(len(page))
            yield {"Items": page}

    def _write(self, units):
        self.account.plumbing["DynamoDB"] += units * given.DYNAMODB_WRITE


def _update_index(index, before, after):
    if before:
        index.remove(before)
    if after:
        index.add(after)


def _lane_entry(item):
    return (item["lane"]["S"], float(item["since"]["N"]), item["id"]["S"]) if "lane" in item else None


def key_entry(item):
    return (item["listed"]["S"], item["key"]["S"], item["id"]["S"]) if "listed" in item else None
