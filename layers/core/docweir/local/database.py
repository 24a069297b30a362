"""The SQLite file of a local store. All data is in this one file, so a crash can lose only the newest writes."""

import os
import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from docweir.errors import Misconfigured, Retry

FORMAT = 1
BUSY_SECONDS = 60

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS folders (name TEXT PRIMARY KEY, path BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS policies (version INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS ledger (
    id TEXT PRIMARY KEY, key TEXT NOT NULL, writes INTEGER NOT NULL, lane TEXT, since REAL, body TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS ledger_by_key ON ledger (key);
CREATE INDEX IF NOT EXISTS ledger_by_lane ON ledger (lane, since) WHERE lane IS NOT NULL;
CREATE TABLE IF NOT EXISTS objects (key TEXT PRIMARY KEY, body BLOB NOT NULL);
-- Published objects that were written or deleted since a job last read them.
CREATE TABLE IF NOT EXISTS unread (serial INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS statuses (id TEXT PRIMARY KEY, status TEXT NOT NULL, updated_at REAL, reason TEXT);

CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, document TEXT NOT NULL, text TEXT, metadata TEXT);
CREATE INDEX IF NOT EXISTS chunks_by_document ON chunks (document);
CREATE TABLE IF NOT EXISTS vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
-- A row covers a run of chunks that share a value, so a filter on tenant reads one row for each document.
CREATE TABLE IF NOT EXISTS attributes (
    key TEXT, kind TEXT, value, first INTEGER, last INTEGER, PRIMARY KEY (key, kind, value, first)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS attributes_by_chunk ON attributes (first);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'");
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    """One connection, which threads use in turn. Other processes can read while this one writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.RLock()
        self._is_disk_full = False
        _make_private(path)
        with self._errors():
            try:
                stored_format = self._connect()
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_IOERR_SHM"):
                    raise
                # There is no room for the shared-memory file. A reader can do without it, and blocks nobody.
                self.close()
                self._is_disk_full = True
                stored_format = self._connect("?mode=ro&readonly_shm=1")
            if stored_format > FORMAT:
                raise Misconfigured(
                    f"{path} has format {stored_format}, and this docweir reads {FORMAT}. Upgrade docweir."
                )
            self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
            if not stored_format:
                self._connection.executescript(f"PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; {_SCHEMA}")

    def _connect(self, options: str = "") -> int:
        """Open the connection, and return the file's format. A new file has format 0."""
        uri = self.path.absolute().as_uri() + options
        self._connection = sqlite3.connect(uri, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turn SQLite's errors into ours."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if self._is_disk_full and name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise Retry(f"Cannot write to {self.path}: the disk is full. Nothing is lost. Make room.") from error
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")):
                advice = "Another program is using it" if "BUSY" in name else "Check the disk's free space"
                raise Retry(f"Cannot use {self.path}: {error}. Nothing is lost. {advice}, then run again.") from error
            if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_NOTADB", "SQLITE_CORRUPT")):
                raise Misconfigured(f"Cannot use {self.path}: {error}.") from error
            raise

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        """Run statements on one state of the data, all or none. An inner transaction is part of the outer one."""
        with self._turn, self._errors():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._connection

    def run(self, sql: str, *values: object) -> list[Any]:
        """Run one statement, and return its rows."""
        with self._turn, self._errors():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """Run one statement, and return the first value of its first row, if any."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def setting(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: object) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", name, value)

    def scrub(self) -> None:
        """Erase deleted text from the files. FTS5 keeps its words until a merge, and the log until a checkpoint."""
        if self.setting("unscrubbed"):
            with self.transaction() as connection:
                connection.execute("INSERT INTO words (words) VALUES ('optimize')")
                self.set("unscrubbed", False)
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")


def _make_private(path: Path) -> None:
    """Let only the owner use the database. SQLite gives the files that it adds later the same permissions."""
    # An error here either does no harm, or comes back with a better message when SQLite opens the file.
    with suppress(OSError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    for ending in ("", "-wal", "-shm"):
        file = path.with_name(path.name + ending)
        with suppress(OSError):
            mode = file.stat().st_mode
            if mode & (stat.S_IRWXG | stat.S_IRWXO):
                file.chmod(mode & stat.S_IRWXU)


def under(prefix: str) -> tuple[str, str]:
    """Return the bounds for `key BETWEEN ? AND ?`, which unlike LIKE uses an index and has no wildcards."""
    return prefix, prefix + "\U0010ffff"
