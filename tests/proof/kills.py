"""Kills the product just before one of its writes."""

import threading
from contextlib import contextmanager, suppress
from unittest import mock

from docweir.local.database import Database
from docweir.local.inbox import FolderInbox

PORT_WRITES = {"save", "save_policy", "move_lock", "put", "delete", "erase", "start_job", "start_document", "wake_sync"}
PORT_WRITES |= {"ingest", "delete_chunks"}


class Crash(BaseException):
    """No handler in the product can catch it, as none can catch a killed process."""


class Fuse:
    """Allows a number of writes. After that every write raises Crash, in every thread."""

    def __init__(self):
        self._writes_left = None
        self._lock = threading.Lock()
        self.has_blown = False

    @contextmanager
    def allowing(self, writes):
        """Run the block until it has made so many writes. None lets it run to its end."""
        self._writes_left = writes
        self.has_blown = False
        try:
            with suppress(Crash):
                yield
        finally:
            self._writes_left = None

    def before_write(self):
        with self._lock:
            if self._writes_left == 0:
                self.has_blown = True
                raise Crash
            if self._writes_left:
                self._writes_left -= 1


class Crashing:
    """A port whose writes go through a fuse."""

    def __init__(self, port, fuse):
        self._port = port
        self._fuse = fuse

    def __getattr__(self, name):
        if name in PORT_WRITES:
            self._fuse.before_write()
        found = getattr(self._port, name)
        return Crashing(found, self._fuse) if name == "direct" and found else found


@contextmanager
def crashing_stores(fuse):
    """Send each write of a local store through the fuse: SQL statements, transactions and the erasing of files."""
    run, transaction, erase = Database.run, Database.transaction, FolderInbox.erase

    def crashing_run(database, sql, *values):
        if not sql.startswith("SELECT"):
            fuse.before_write()
        return run(database, sql, *values)

    def crashing_transaction(database, *, write=True):
        if write:
            fuse.before_write()
        return transaction(database, write=write)

    def crashing_erase(inbox, key):
        fuse.before_write()
        return erase(inbox, key)

    with (
        mock.patch.multiple(Database, run=crashing_run, transaction=crashing_transaction),
        mock.patch.object(FolderInbox, "erase", crashing_erase),
    ):
        yield
