"""What the direct route has to send, and has sent. It is stored, so that any function can go on after one has died.

Chunk number N of a document is always sent under the name `<document id>-<N>`. So a new revision overwrites the old
one, and only the numbers past its end have to be deleted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from docweir import markdown
from docweir.chunking import chunk_published
from docweir.model.filters import batches
from docweir.model.record import published_key
from docweir.ports import Objects, Passage
from docweir.storage.threads import each

DIRECT_PREFIX = "direct/"
# No number is sent that is this far past the stored `done`. So the record always says which numbers may be in use.
WINDOW = 200
# A document with more chunks than this has them stored in parts, so that it is not cut again for every job.
PART_CHUNKS = 200

_PART = TypeAdapter(list[Passage])


class Delivery(BaseModel):
    """One revision of a document on its way into the data source, or with no revision its removal."""

    format: Literal[1] = 1
    document_id: str
    revision: str | None = None
    chunks: int = 0
    parts_folder: str | None = None
    started_at: float

    earlier_chunks: int = 0  # the numbers below this may hold chunks of earlier revisions
    # The numbers that an unfinished delivery may have calls running for. Bedrock promises no order, so those go first.
    earlier_calls: tuple[int, int] = (0, 0)

    sent: int = 0  # Bedrock has accepted a call for each number below this
    done: int = 0  # and has reported that it is indexed or deleted
    progressed_at: float = 0
    tries: int = 1  # of the number `done`
    failure: str | None = None  # empty if Bedrock gave no reason
    is_transient: bool = False

    @property
    def end(self) -> int:
        """Return one more than the highest chunk number to send.

        The numbers from `chunks` upward are sent as deletions.
        """
        return max(self.chunks, self.earlier_chunks)

    @property
    def awaits_earlier_calls(self) -> bool:
        return bool(range(*self.earlier_calls))

    @property
    def is_finished(self) -> bool:
        return self.failure is not None or (self.done == self.end and not self.awaits_earlier_calls)

    def name(self, number: int) -> str:
        """Return the name under which the data source has the chunk with this number."""
        return f"{self.document_id}-{number}"

    def follow(self, earlier: "Delivery") -> None:
        """Note in this delivery which chunks and running calls the earlier one may have left in the data source."""
        if earlier.is_finished and earlier.failure is None:
            self.earlier_chunks = earlier.chunks
            return
        window_end = min(earlier.done + WINDOW, earlier.end)
        self.earlier_chunks = max(earlier.earlier_chunks, window_end)
        self.earlier_calls = earlier.earlier_calls if earlier.awaits_earlier_calls else (earlier.done, window_end)


@dataclass(frozen=True)
class Outbox:
    """The deliveries of one data source. A finished one moves to `sent/`, where it says how many chunks there are."""

    objects: Objects
    data_source: str

    def waiting_ids(self) -> list[str]:
        return [PurePosixPath(key).stem for key in self.objects.keys(self._folder("outbox"))]

    def waiting(self, document_id: str) -> Delivery | None:
        return self._read("outbox", document_id)

    def latest(self, document_id: str) -> Delivery | None:
        return self.waiting(document_id) or self._read("sent", document_id)

    def save(self, delivery: Delivery) -> None:
        self.objects.put(self._key("outbox", delivery.document_id), delivery.model_dump_json().encode())

    def finish(self, delivery: Delivery) -> None:
        """Move a finished delivery to `sent/`, and delete its stored chunks.

        A removal that succeeded leaves no record.
        """
        self.save(delivery)  # if this function dies, the next one comes straight back here
        if delivery.parts_folder:
            each(self.objects.delete, list(self.objects.keys(self._parts_prefix(delivery))))
        sent_key = self._key("sent", delivery.document_id)
        if delivery.revision or delivery.failure is not None:
            self.objects.put(sent_key, delivery.model_dump_json().encode())
        else:
            self.objects.delete(sent_key)
        self.objects.delete(self._key("outbox", delivery.document_id))

    def store_parts(self, delivery: Delivery, chunks: Sequence[Passage]) -> None:
        def store(numbered_part: tuple[int, Sequence[Passage]]) -> None:
            number, part = numbered_part
            self.objects.put(self._part_key(delivery, number), _PART.dump_json(list(part)))

        each(store, list(enumerate(batches(chunks, PART_CHUNKS))))

    def load_part(self, delivery: Delivery, number: int) -> list[Passage] | None:
        """Return one part of the delivery's chunks, or None if a newer change has replaced or deleted them."""
        if delivery.parts_folder:
            body = self.objects.get(self._part_key(delivery, number))
            chunks = _PART.validate_json(body) if body else []
        else:
            body = self.objects.get(published_key(delivery.document_id))
            chunks = chunks_of(markdown.unpack(body.decode())) if body else []
        expected = min(delivery.chunks - number * PART_CHUNKS, PART_CHUNKS)
        is_intact = len(chunks) == expected and chunks[0].metadata.get("revision") == delivery.revision
        return chunks if is_intact else None

    def with_jpeg(self, chunk: Passage) -> Passage | None:
        """Return a chunk as it is, and a picture with its file. None means that the picture has been withdrawn."""
        if not chunk.figure:
            return chunk
        jpeg = self.objects.get(chunk.figure)
        return replace(chunk, jpeg=jpeg) if jpeg else None

    def _read(self, state: str, document_id: str) -> Delivery | None:
        body = self.objects.get(self._key(state, document_id))
        return Delivery.model_validate_json(body) if body else None

    def _folder(self, state: str) -> str:
        return f"{DIRECT_PREFIX}{self.data_source}/{state}/"

    def _key(self, state: str, document_id: str) -> str:
        return f"{self._folder(state)}{document_id}.json"

    def _parts_prefix(self, delivery: Delivery) -> str:
        # The parts have the document's text, so they are beside its blocks, where a deletion purges them.
        return f"{delivery.parts_folder}/chunks-{self.data_source}-"

    def _part_key(self, delivery: Delivery, number: int) -> str:
        return f"{self._parts_prefix(delivery)}{number}.json"


def chunks_of(published: str) -> list[Passage]:
    """Return the chunks of published Markdown, as the chunker function would make them."""
    return [Passage(chunk.text, None, chunk.metadata) for chunk in chunk_published(published)]
