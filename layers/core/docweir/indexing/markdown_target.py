"""The default target: one Markdown object for each document, which our chunker turns into chunks."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from posixpath import dirname

from docweir import markdown
from docweir.indexing import pictures
from docweir.indexing.target import IndexTarget
from docweir.model.filters import Filter
from docweir.model.record import Remainder, Revision, published_key
from docweir.ports import Passage, Status
from docweir.storage.readings import load_extraction
from docweir.storage.revisions import render

_COPIES = "any picture in Bedrock's supplemental storage that no retrieval named, or that docweir may not delete"


class MarkdownTarget(IndexTarget):
    def publish(self, document_id: str, revision: Revision, now: float) -> int | None:
        extraction = load_extraction(self.ports, revision.content.blocks)
        if not extraction:
            return None
        if self.ports.embedding.takes_images:
            pictures.withdraw(self, document_id)  # those of an earlier revision
        published = pictures.publish(self.ports, document_id, revision, extraction, now)
        if published is None:
            return None
        text = render(revision, extraction, now)
        self.publish_markdown(document_id, text, dirname(revision.content.blocks), published)
        return len(text.encode())  # a job's time follows the text, not its packed size

    def publish_markdown(
        self, document_id: str, text: str, folder: str | None = None, with_pictures: Sequence[Passage] = ()
    ) -> None:
        """Write a document's Markdown. Any other copy of its text belongs in `folder`, which a deletion empties."""
        self.ports.objects.put(published_key(document_id), markdown.pack(text))

    def published_keys(self, document_id: str, revision: Revision) -> tuple[str, ...]:
        return published_key(document_id), *pictures.published_keys(self.ports, document_id, revision)

    def withdraw(self, document_id: str, key: str) -> None:
        pictures.withdraw(self, document_id)
        self.ports.objects.delete(key)

    def status(self, keys: Sequence[str]) -> dict[str, Status]:
        keys_by_id = {PurePosixPath(key).stem: key for key in keys}
        statuses = self.ports.knowledge_base.statuses(list(keys_by_id))
        return {keys_by_id[document_id]: status for document_id, status in statuses.items()}

    def required_chunks(self, revision: Revision) -> list[Filter]:
        return [*super().required_chunks(revision), *pictures.required(self.ports, revision)]

    def examine(self, revision: Revision) -> Revision | None:
        return revision if pictures.are_all_indexed(self, revision) else None

    def removed(self) -> str:
        return "its published Markdown and pictures" if self.ports.embedding.takes_images else "its published Markdown"

    def remains(self, key: str) -> list[Remainder]:
        return [Remainder(what=_COPIES)] if self.ports.embedding.takes_images else []
