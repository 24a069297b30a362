"""The lifecycle drill: it uploads documents of its own in the ordinary way, and proves each outcome by a query."""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from docweir.errors import Retry
from docweir.governance.erase import erase
from docweir.governance.results import Finding, Result
from docweir.model import filters
from docweir.model.policy import DEFAULT_TENANT, DRILL_PREFIX, DRILL_TENANT
from docweir.model.record import Document, document_id, published_key
from docweir.ports import Ports
from docweir.search.search import Query, reach
from docweir.storage.readings import stored_keys

QUESTION = "What is the password of the drill?"
ABANDONED_SECONDS = 6 * 3600
_DRILL_KEY = re.compile(rf"{re.escape(DRILL_PREFIX)}(?:open|closed)/(?P<run>(?P<time>\d+)-[0-9a-f]{{8}})/\w+\.md")
_AUDIENCE_OF_FILE = {"approved": "open", "denied": "closed", "replaced": "open", "deleted": "open"}


class Uploader(Protocol):
    """Writes a drill's files to the inbox, and deletes its ledger records. The ports can do neither."""

    def put(self, key: str, text: str) -> None: ...

    def delete(self, key: str) -> None: ...

    def forget(self, document_id: str) -> None:
        """Delete the document's record from the ledger."""

    def pause(self) -> None:
        """Give the pipeline time to work before the drill looks again."""


class Drill:
    """One run of the drill. Each of its checks returns what is wrong, or None if all is well."""

    def __init__(self, ports: Ports, uploader: Uploader, timeout_seconds: float) -> None:
        """Prepare a drill. The timeout applies to each of the three syncs that it waits for."""
        self._ports = ports
        self._uploader = uploader
        self._timeout_seconds = timeout_seconds
        run = f"{int(ports.now())}-{secrets.token_hex(4)}"
        self._keys = {name: f"{DRILL_PREFIX}{audience}/{run}/{name}.md" for name, audience in _AUDIENCE_OF_FILE.items()}

    def run(self, report: Callable[[Result], None]) -> None:
        """Run the drill, and call `report` with each step's result. It cleans up even after an error."""
        try:
            for name, failure in self._steps():
                report(self._result(name, failure))
        finally:
            report(self._result("cleaned up", self._clean_up()))

    def _steps(self) -> Iterator[tuple[str, str | None]]:
        keys = list(self._keys.values())
        approved, denied, replaced, deleted = keys
        password = secrets.token_hex(8)
        for key in keys:
            self._upload(key, password)
        failure = self._wait_for(keys)
        if failure:
            yield "approved", failure
            return
        yield "approved", _first(self._check_shown(key, password) for key in (approved, replaced, deleted))
        leak = self._check_hidden(denied, DRILL_TENANT) or self._check_hidden(approved, DEFAULT_TENANT)
        yield "denied", self._check_shown(denied, password, "closed") or leak

        new_password = secrets.token_hex(8)
        self._upload(replaced, new_password)
        self._uploader.delete(deleted)
        failure = self._wait_for([replaced, deleted])
        yield "replaced", failure or self._check_shown(replaced, new_password)
        yield "deleted", failure or self._check_gone(deleted)

    def _result(self, name: str, failure: str | None) -> Result:
        finding = Finding(kind="drill", key=self._keys.get(name, DRILL_PREFIX), failure=failure)
        return Result(suite="lifecycle", name=name, findings=[finding])

    def _upload(self, key: str, password: str) -> None:
        self._uploader.put(key, f"# Drill\n\nThe password of the drill is {password}.\n")

    def _document(self, key: str) -> Document:
        return self._ports.ledger.get(document_id(key)) or Document(id=document_id(key), key=key)

    def _wait_for(self, keys: list[str]) -> str | None:
        """Wait until the records match the inbox and nothing is pending.

        Return None, or after the timeout a message.
        """
        deadline = self._ports.now() + self._timeout_seconds
        while True:
            try:
                self._uploader.pause()
                obstacle = _first(self._check_settled(key) for key in keys)
            except Retry as error:
                obstacle = str(error)
            if not obstacle:
                return None
            if self._ports.now() >= deadline:
                return f"Gave up after {self._timeout_seconds:g} seconds. {obstacle}"

    def _check_settled(self, key: str) -> str | None:
        document = self._document(key)
        source = self._ports.inbox.current(key)
        recorded_version = document.source.version if document.source else None
        if recorded_version != (source.version if source else None):
            return f"Intake has not heard of {key}. Does the inbox send its events to EventBridge?"
        return f"{key}: {document.reason}" if document.queue else None

    def _texts(self, key: str, tenant: str, audience: str) -> tuple[list[str], list[str]]:
        """Return what this caller gets of the document from search, and straight from the index."""
        # A copy is not validated, which is the only way to name the drill's reserved tenant.
        query = Query(text=QUESTION, audiences=[audience]).model_copy(update={"tenant": tenant})
        hits, passages = reach(self._ports, query, self._document(key))
        return [hit.text for hit in hits], [passage.text for passage in passages]

    def _check_shown(self, key: str, password: str, audience: str = "open") -> str | None:
        searched, indexed = self._texts(key, DRILL_TENANT, audience)
        if not searched:
            document = self._document(key)
            return f"Its own audience cannot retrieve {key}, which is {document.state}. {document.reason or ''}".strip()
        if any(password not in text for text in indexed):
            return f"The index has other text for {key}."
        return None

    def _check_hidden(self, key: str, tenant: str) -> str | None:
        searched, indexed = self._texts(key, tenant, "open")
        return f"A caller of another tenant or audience retrieved {key}." if searched or indexed else None

    def _check_gone(self, key: str) -> str | None:
        document = self._document(key)
        if self._ports.knowledge_base.retrieve(QUESTION, filters.equals("source_id", document.id), 1):
            return f"{key} can still be retrieved."
        if stored_keys(self._ports, f"{document.id}/") or any(self._ports.objects.keys(published_key(document.id))):
            return f"Text of {key} is still stored."
        return f"{key} has no deletion receipt." if document.writes and not document.receipt else None

    def _clean_up(self) -> str | None:
        keys = sorted({*self._keys.values(), *self._abandoned_keys()})
        for key in keys:
            erase(self._ports, key, "the drill")
        failure = self._wait_for(keys) or _first(self._check_gone(key) for key in keys)
        if failure:
            return f"{failure} The files are erased, and the pipeline removes the rest once it runs."
        for key in keys:
            self._uploader.forget(document_id(key))
        return None

    def _abandoned_keys(self) -> Iterator[str]:
        """Yield the keys that a killed or failed drill has left: those that are old, or whose drill has no files."""
        files = self._ports.inbox.sources(DRILL_PREFIX)
        runs_with_files = {match["run"] for match in map(_DRILL_KEY.fullmatch, files) if match}
        for key in {*files, *self._ports.ledger.keys(DRILL_PREFIX)}:
            match = _DRILL_KEY.fullmatch(key)
            if not match:
                continue
            is_old = int(match["time"]) < self._ports.now() - ABANDONED_SECONDS
            if is_old or match["run"] not in runs_with_files:
                yield key


def _first(failures: Iterable[str | None]) -> str | None:
    return next((failure for failure in failures if failure), None)
