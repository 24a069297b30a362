"""The extra work that is needed when the inbox is a bucket that the user already had."""

from collections.abc import Iterator
from dataclasses import dataclass

from docweir.aws.client import client
from docweir.aws.s3 import S3Inbox, is_unversioned
from docweir.model.record import INBOX_VERSIONS, Document, document_id
from docweir.model.record.events.inbox import FileDeleted
from docweir.ports import Ports
from docweir.storage.records import update

RetainedCopy = tuple[str, int | None]  # what it is, and for how many days it stays


def attached_at(parameter: str) -> float:
    """Return when the stack was last pointed at a bucket and prefix, in whole seconds like S3's own times.

    That is when the SSM parameter with this name last changed.
    """
    found = client("ssm").get_parameter(Name=parameter)["Parameter"]
    return int(found["LastModifiedDate"].timestamp())


def note_deletion(ports: Ports, key: str, at: float) -> None:
    """Record a deletion that is known only from its event. Call intake next.

    In a bucket without versions, a new upload leaves no sign that the file was deleted in between.
    """

    def deletion(document: Document) -> FileDeleted | None:
        for version, modified_at in _known_versions(document):
            if is_unversioned(version) and modified_at < int(at):
                return FileDeleted()
        return None

    update(ports, document_id(key), deletion)


def _known_versions(document: Document) -> Iterator[tuple[str, int]]:
    """Yield each source version that the record refers to, with the time of its upload."""
    for revision in (*document.retrievable, *document.restorable):
        if revision:
            yield revision.content.source_version, revision.content.updated_at
    if document.source:
        yield document.source.version, int(document.source.modified_at)


@dataclass(frozen=True)
class RetainedCopies:
    """Lists the copies that may remain after a deletion. It asks S3 each time, as the owner may turn versioning on."""

    inbox: S3Inbox
    with_versioning: tuple[RetainedCopy, ...]

    def __iter__(self) -> Iterator[RetainedCopy]:
        for what, days in self.with_versioning:
            if what != INBOX_VERSIONS or self.inbox.keeps_versions():
                yield what, days
