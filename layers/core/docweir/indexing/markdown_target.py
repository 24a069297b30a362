"""The default target: one Markdown object for each document, which our chunker turns into chunks."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from posixpath import dirname

from docweir import markdown
from docweir.indexing.target import IndexTarget
from docweir.model.record import Revision, published_key
from docweir.ports import Status
from docweir.storage.readings import load_extraction
from docweir.storage.revisions import render


class MarkdownTarget(IndexTarget):
    def publish(self, document_id: str, revision: Revision, now: float) -> int | None:
        extraction = load_extraction(self.ports, revision.content.blocks)
        if not extraction:
            return None
        text = render(revision, extraction, now)
        self.publish_markdown(document_id, text, folder=dirname(revision.content.blocks))
        return len(text.encode())  # a job's time follows the text, not its packed size

    def publish_markdown(self, document_id: str, text: str, folder: str | None = None) -> None:
        """Write a document's Markdown. Any other copy of its text belongs in `folder`, which a deletion purges."""
        self.ports.objects.put(published_key(document_id), markdown.pack(text))

    def withdraw(self, document_id: str, key: str) -> None:
        self.ports.objects.delete(key)

    def status(self, keys: Sequence[str]) -> dict[str, Status]:
        keys_by_id = {PurePosixPath(key).stem: key for key in keys}
        statuses = self.ports.knowledge_base.statuses(list(keys_by_id))
        return {keys_by_id[document_id]: status for document_id, status in statuses.items()}

    def removed(self) -> str:
        return "its published Markdown"
