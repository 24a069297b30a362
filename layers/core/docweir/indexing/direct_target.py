"""The direct target: it cuts the published Markdown itself, and sends the chunks to a custom data source.

Publishing and withdrawing only write to the outbox. The calls are made by `direct_job.py`, when the job is polled.
"""

import uuid
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from docweir.indexing.direct_job import DirectJob
from docweir.indexing.markdown_target import MarkdownTarget
from docweir.indexing.outbox import PART_CHUNKS, Delivery, Outbox, chunks_of
from docweir.model import filters
from docweir.model.filters import Filter
from docweir.model.holds import HoldCode
from docweir.model.record import Change, Document, Held, Revision
from docweir.model.record.keys import CONTROL_ID
from docweir.ports import DirectSource, Job, Passage, Status


class DirectTarget(MarkdownTarget):
    job_runs_when_polled = True
    # Enough to keep a job busy. Every job reads all that is in the outbox, so the rest waits in the ledger.
    lane_limit = 50

    @property
    def _source(self) -> DirectSource:
        source = self.ports.knowledge_base.direct
        assert source, "`targets.py` makes this target only for a custom data source"
        return source

    @cached_property
    def _outbox(self) -> Outbox:
        return Outbox(self.ports.objects, self.ports.knowledge_base.data_source)

    def publish_markdown(
        self, document_id: str, text: str, folder: str | None = None, with_pictures: Sequence[Passage] = ()
    ) -> None:
        chunks = [*chunks_of(text), *with_pictures]
        delivery = self._next_delivery(document_id, str(chunks[0].metadata["revision"]))
        delivery.chunks = len(chunks)
        if len(chunks) > PART_CHUNKS or with_pictures:  # the Markdown does not name the pictures
            delivery.parts_folder = folder
            self._outbox.store_parts(delivery, chunks)
        super().publish_markdown(document_id, text)
        self._outbox.save(delivery)

    def withdraw(self, document_id: str, key: str) -> None:
        if document_id == CONTROL_ID and not self._outbox.latest(CONTROL_ID):
            return  # every sync withdraws the control file, which is seldom there
        self._outbox.save(self._next_delivery(document_id, None))
        super().withdraw(document_id, key)

    def _next_delivery(self, document_id: str, revision_id: str | None) -> Delivery:
        now = self.ports.now()
        delivery = Delivery(document_id=document_id, revision=revision_id, started_at=now, progressed_at=now)
        earlier = self._outbox.latest(document_id)
        if earlier:
            delivery.follow(earlier)
        # The same change comes again when a retrieval has found chunks that the outbox does not know of.
        if revision_id == (earlier.revision if earlier else None):
            delivery.earlier_chunks = max(delivery.earlier_chunks, self._chunks_in_index(document_id, revision_id))
        return delivery

    def _chunks_in_index(self, document_id: str, wanted_revision: str | None) -> int:
        """Return one more than the highest number that a retrieval finds among the chunks of other revisions."""
        of_document = filters.equals("source_id", document_id)
        chunks = [] if wanted_revision else self.candidates(of_document)
        for is_other in self._source.other_revisions(wanted_revision) if wanted_revision else ():
            chunks += self.candidates(of_document, is_other)
        numbers = [str(chunk.metadata.get("chunk_id")).rpartition("-")[2] for chunk in chunks]
        return max((int(number) + 1 if number.isdecimal() else 1 for number in numbers), default=0)

    def status(self, keys: Sequence[str]) -> dict[str, Status]:
        return {key: _status_of(self._outbox.latest(PurePosixPath(key).stem)) for key in keys}

    def other_revisions(self, revision: Revision) -> list[Filter]:
        return self._source.other_revisions(revision.id)

    def refusal(self, document: Document, change: Change) -> Held | None:
        reserved = list(filter(self._source.reserves, change.revision.metadata if change.revision else ()))
        if not reserved:
            return None
        reason = f"The attribute {reserved[0]!r} has a name that a managed knowledge base reserves."
        return Held(code=HoldCode.BAD_METADATA, reason=reason, repair="Rename it in the sidecar.")

    def has_unfinished_work(self) -> bool:
        return bool(self._outbox.waiting_ids())

    def start_job(self) -> str:
        return f"direct-{uuid.uuid4().hex[:10]}"

    def job(self, job_id: str) -> Job:
        return DirectJob(self.ports, self._source, self._outbox).run()


def _status_of(delivery: Delivery | None) -> Status:
    """Return one status for all of a document's chunks, from those that Bedrock reported for each."""
    if not delivery:
        return Status("NOT_FOUND")
    if not delivery.is_finished:
        return Status("IN_PROGRESS")
    time = max(delivery.progressed_at, delivery.started_at)
    if delivery.failure is not None:
        return Status("FAILED", time, delivery.failure or None, delivery.is_transient)
    return Status("INDEXED" if delivery.revision else "NOT_FOUND", time)
