"""The target for a collection with `native`: the original file and a sidecar, which Bedrock parses and chunks."""

from collections.abc import Sequence
from functools import cached_property
from posixpath import basename

from docweir import metrics
from docweir.indexing import native, native_chunks
from docweir.indexing.target import IndexTarget
from docweir.model import filters
from docweir.model.filters import Filter
from docweir.model.holds import HoldCode
from docweir.model.measurements import NativeQuotaNear, PagesRead
from docweir.model.native import CHUNK_COUNT, FILE_QUOTA, NATIVE_PREFIX, Original, sidecar
from docweir.model.record import SIDECAR_SUFFIX, Change, Document, Held, Remainder, Revision
from docweir.parsers.preflight import over_cap
from docweir.ports import Status
from docweir.storage.revisions import embedded

FREE_ATTEMPTS = 3  # before the spend cap can end them
_FIGURES = "any figure in Bedrock's supplemental storage that no retrieval named, or that docweir may not delete"


class NativeTarget(IndexTarget):
    _has_new_files = False

    @property
    def source(self) -> str:
        """Return the name of its parser, as a collection's `native` gives it."""
        return self.prefix.removeprefix(NATIVE_PREFIX).removesuffix("/")

    def publish(self, document_id: str, revision: Revision, now: float) -> int | None:
        original = _original_of(revision)
        body = self.ports.objects.get(original.key)
        if body is None:
            return None
        key = original.published_key(document_id)
        # The old sidecar goes first, so that the new file never has the old file's access.
        self._delete_figures_and_sidecar(document_id, key)
        self.ports.objects.put(key, body)
        self.ports.objects.put(key + SIDECAR_SUFFIX, sidecar(revision.metadata, embedded(revision), now))
        if self._is_paid(key):  # Bedrock bills the file each time that it is published
            pages = revision.content.pages or 1
            usd = pages * native.PAGE_PRICES[self.source]
            metrics.report(PagesRead(route=f"native-{self.source}", pages=pages, usd=usd), document=document_id)
        return len(body)

    def published_keys(self, document_id: str, revision: Revision) -> tuple[str, ...]:
        key = _original_of(revision).published_key(document_id)
        return key, key + SIDECAR_SUFFIX

    def withdraw(self, document_id: str, key: str) -> None:
        self._delete_figures_and_sidecar(document_id, key)
        self.ports.objects.delete(key)

    def status(self, keys: Sequence[str]) -> dict[str, Status]:
        if not self.data_source:
            return {}
        statuses = self.data_source.statuses([basename(key) for key in keys])
        return {self.prefix + name: status for name, status in statuses.items()}

    def required_chunks(self, revision: Revision) -> list[Filter]:
        # Only the chunks say how many there are, so `examine` looks for the last one.
        return [filters.equals("revision", revision.id)]

    def examine(self, revision: Revision) -> Revision | Held | None:
        chunks = self.candidates(filters.equals("revision", revision.id))
        count = 0
        counted = native_chunks.first_counted(chunks)
        if counted:
            count = int(str(counted[CHUNK_COUNT]))
            stem = str(counted["chunk_id"]).rpartition("-")[0]
            if not self.candidates(filters.equals("chunk_id", f"{stem}-{count - 1}")):
                return None
        held = native_chunks.fallback_hold(self, revision, _original_of(revision), chunks)
        if held:
            return held
        if chunks and all(map(native_chunks.says_no_text, chunks)):
            return Held(code=HoldCode.INDEX_REFUSED, reason="Bedrock found no text in it.", repair=f"{native.MOVE_IT}.")
        return revision.model_copy(update={"chunks": count})

    def refusal(self, document: Document, change: Change) -> Held | None:
        if not change.revision:
            return None
        key = _original_of(change.revision).published_key(document.id)
        if not self.data_source:
            reason = f"The stack has no data source `{self.source}`."
            deploy = native.how_to_deploy(self.source)
            repair = f"{deploy} Then run `docweir retry`. Or remove `native` from its collection."
            return Held(code=HoldCode.NATIVE_MISSING, reason=reason, repair=repair)
        if self._would_pass_spend_cap(document, change.attempts, key, change.revision.content.pages or 1):
            reason = (
                f"Bedrock has failed to index it {change.attempts} times, "
                "and parsing it again would pass the spend_cap."
            )
            repair = "Fix what its last job reports in the Bedrock console, then run `docweir retry`."
            return Held(code=HoldCode.INDEX_REFUSED, reason=reason, repair=repair)
        return None if self.source == "default" else self._take_from_quota(key)

    def report_quota(self) -> None:
        warning = native.quota_warning(self.source, len(self._files)) if self._has_new_files else None
        if warning:
            metrics.report(NativeQuotaNear(warning))

    def removed(self) -> str:
        return "its published copy and sidecar"

    def remains(self, key: str) -> list[Remainder]:
        return [Remainder(what=_FIGURES)] if self._is_paid(key) else []

    def _is_paid(self, key: str) -> bool:
        """Return whether a paid parser reads the file. Only such a parser cuts out figures."""
        return self.source != "default" and key.endswith(native.PAID_FORMATS)

    def _would_pass_spend_cap(self, document: Document, attempts: int, key: str, pages: int) -> bool:
        if attempts < FREE_ATTEMPTS or not self._is_paid(key):
            return False
        collection = self.ports.ledger.policy().policy.collection(document.key)
        usd = (attempts + 1) * pages * native.PAGE_PRICES[self.source]
        return bool(collection and over_cap(usd, collection.spend_cap))

    @cached_property
    def _files(self) -> set[str]:
        return {key for key in self.ports.objects.keys(self.prefix) if not key.endswith(SIDECAR_SUFFIX)}

    def _take_from_quota(self, key: str) -> Held | None:
        self._has_new_files = True
        if key not in self._files and len(self._files) >= FILE_QUOTA:
            reason = f"Bedrock's `{self.source}` parser takes {FILE_QUOTA:,} files, and has as many."
            repair = f"{native.MOVE_IT}, or make room and run `docweir retry`."
            return Held(code=HoldCode.NATIVE_QUOTA, reason=reason, repair=repair)
        self._files.add(key)
        return None

    def _delete_figures_and_sidecar(self, document_id: str, key: str) -> None:
        # Bedrock does not promise to delete the figures that it cut out, and only their chunks say where they are.
        if self._is_paid(key) and any(self.ports.objects.keys(key)):
            for figure in native_chunks.figures_of(self, document_id):
                self.ports.delete_figure(figure)
        self.ports.objects.delete(key + SIDECAR_SUFFIX)


def _original_of(revision: Revision) -> Original:
    assert revision.content.original, "only a revision with an original has a key under native/"
    return revision.content.original
