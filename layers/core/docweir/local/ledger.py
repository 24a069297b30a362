"""The ledger on SQLite."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from docweir.errors import Misconfigured
from docweir.local.database import Database, under
from docweir.model.indexes import Indexes
from docweir.model.policy import NO_POLICY, PolicyVersion
from docweir.model.record import Document, Lane, load_document
from docweir.ports import OnDamaged

PAGE_ROWS = 1000


class SqliteLedger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._policy = lru_cache(maxsize=1)(self._read_policy)  # a version never changes

    # Documents

    def get(self, document_id: str) -> Document | None:
        body = self._database.value("SELECT body FROM ledger WHERE id = ?", document_id)
        return self._document(body) if body else None

    def get_many(self, document_ids: Sequence[str]) -> dict[str, Document]:
        sql = "SELECT id, body FROM ledger WHERE id IN (SELECT value FROM json_each(?))"
        bodies = dict(self._database.run(sql, json.dumps(list(document_ids))))
        return {each: self._document(bodies[each]) for each in document_ids if each in bodies}

    def save(self, document: Document) -> bool:
        lane, since = document.queue or (None, None)
        row = document.id, document.key, document.writes, lane, since, document.model_dump_json()
        with self._database.transaction():
            stored_writes = self._database.value("SELECT writes FROM ledger WHERE id = ?", document.id) or 0
            if stored_writes != document.writes - 1:
                return False
            self._database.run("REPLACE INTO ledger VALUES (?, ?, ?, ?, ?, ?)", *row)
        return True

    def pending(self, lane: Lane, due_by: float) -> Iterator[str]:
        rows = self._database.run("SELECT id FROM ledger WHERE lane = ? AND since <= ? ORDER BY since", lane, due_by)
        return (row[0] for row in rows)

    def documents(self, prefix: str = "", on_damaged: OnDamaged | None = None) -> Iterator[Document]:
        rows = self._database.run("SELECT id, body FROM ledger WHERE key BETWEEN ? AND ? ORDER BY key", *under(prefix))
        for document_id, body in rows:
            try:
                document = self._document(body)
            except Misconfigured as error:
                if not on_damaged:
                    raise
                on_damaged(document_id, error)
            else:
                yield document

    def keys(self, prefix: str = "", *, only_changed: bool = False) -> Iterator[str]:
        if only_changed:
            yield from (document.key for document in self.documents(prefix) if document.differs_from_accepted)
        else:
            yield from self.sorted_keys(prefix)

    def sorted_keys(self, prefix: str, after: str = "") -> Iterator[str]:
        # Read in pages, so that a caller who stops early does not pay for the rest.
        first, last = under(prefix)
        if after:
            first = max(first, after + "\x01")
        while True:
            query = "SELECT key FROM ledger WHERE key BETWEEN ? AND ? ORDER BY key LIMIT ?"
            keys = [row[0] for row in self._database.run(query, first, last, PAGE_ROWS)]
            yield from keys
            if len(keys) < PAGE_ROWS:
                return
            first = keys[-1] + "\x01"

    def upgrade(self, has_time: Callable[[], bool]) -> None:
        """Do nothing: the table has had its index on the key since the first release."""

    # Policies

    def policy(self, version: int | None = None) -> PolicyVersion:
        if version is None:
            version = self._newest_policy_version()
        return self._policy(version) if version else NO_POLICY

    def save_policy(self, policy: PolicyVersion) -> bool:
        with self._database.transaction():
            if policy.version != self._newest_policy_version() + 1:
                return False
            self._database.run("INSERT INTO policies VALUES (?, ?)", policy.version, policy.model_dump_json())
        return True

    def _newest_policy_version(self) -> int:
        return self._database.value("SELECT max(version) FROM policies") or 0

    def _read_policy(self, version: int) -> PolicyVersion:
        body = self._database.value("SELECT body FROM policies WHERE version = ?", version)
        try:
            return PolicyVersion.model_validate_json(body)
        except ValueError as error:
            raise self._unreadable() from error

    # Which index answers

    def indexes(self) -> Indexes:
        try:
            return Indexes.model_validate_json(self._database.setting("indexes") or "{}")
        except ValueError as error:
            raise self._unreadable() from error

    def save_indexes(self, indexes: Indexes) -> bool:
        with self._database.transaction():
            if self.indexes().writes != indexes.writes - 1:
                return False
            self._database.set("indexes", indexes.model_dump_json())
        return True

    # What backfill runs have spent

    def spend(self, run: str, charge_id: str, usd: float, cap: float) -> bool:
        with self._database.transaction():
            if self._database.setting(f"charge#{run}#{charge_id}"):
                return True
            total = round(self.spent(run) + usd, 9)
            if total > cap:
                return False
            self._database.set(f"spent#{run}", str(total))
            self._database.set(f"charge#{run}#{charge_id}", True)
        return True

    def forget_charge(self, run: str, charge_id: str) -> None:
        self._database.run("DELETE FROM settings WHERE name = ?", f"charge#{run}#{charge_id}")

    def spent(self, run: str) -> float:
        return float(self._database.setting(f"spent#{run}") or 0)

    # The sync lock

    def lock_holder(self) -> str | None:
        holder: str | None = self._database.setting("sync_lock")
        return holder

    def move_lock(self, holder: str | None, to: str | None) -> bool:
        with self._database.transaction():
            if self.lock_holder() != holder:
                return False
            self._database.set("sync_lock", to)
        return True

    def _document(self, body: str) -> Document:
        try:
            return load_document(body)
        except ValueError as error:
            raise self._unreadable() from error

    def _unreadable(self) -> Misconfigured:
        path = self._database.path
        return Misconfigured(f"A record in {path} cannot be read. Use the docweir that wrote it, or a new store.")
