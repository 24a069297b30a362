"""Where a document or a chunk came from: its file, its reading, its policy and its ingestion job."""

from dataclasses import asdict, dataclass

from docweir.errors import Misconfigured
from docweir.governance.lookup import trace
from docweir.model.blocks import Extraction, Part
from docweir.model.record import Document, Revision
from docweir.pipeline.gate import reviewed
from docweir.ports import Ports
from docweir.storage.readings import load_extraction


@dataclass(frozen=True)
class Lineage:
    """One document, and the revision that was asked about. `parts` has the fields that a parser found."""

    document: Document
    revision: Revision | None
    owner: str | None
    parts: list[Part]
    why_no_parts: str = ""  # set if the fields could not be loaded

    @property
    def job(self) -> str | None:
        """Return the id of the ingestion job, or None if the revision is not the live one.

        Only that job is recorded.
        """
        return self.document.index.job if self.revision is self.document.live else None

    def as_json(self) -> dict[str, object]:
        """Return what `docweir status KEY --json` prints."""
        document = self.document
        pin = None
        if document.pin:
            pinned = document.pin.revision
            pin = {"by": document.pin.by, "revision": pinned.id if pinned else None}
        return summary(document) | {
            "lineage": self._origin(),
            "parts": [asdict(part) for part in self.parts],
            "receipt": document.receipt.model_dump() if document.receipt else None,
            "pin": pin,
            "record": document.model_dump(mode="json"),
        }

    def _origin(self) -> dict[str, object]:
        """Return where the revision came from, or if there is none, where the latest reading came from."""
        document = self.document
        revision = self.revision
        content = revision.content if revision else document.content
        source = document.source
        verdict = revision.verdict if revision else None
        return {
            "revision": revision and revision.id,
            "is_live": bool(revision) and revision is document.live,
            "source_version": content.source_version if content else source and source.version,
            "updated_at": content.updated_at if content else source and source.modified_at,
            "ingested_at": document.ingested_at,
            "policy_version": revision and revision.policy_version,
            "reader_version": content and content.reader_version,
            "parser": content and content.parser,
            "chunker_version": revision and revision.chunker_version,
            "gate": verdict and verdict.model_dump(),
            "backfill": document.run,
            "answers": content.answers if content else {},
            "job": self.job,
            "owner": self.owner,
        }


def lineage_of(ports: Ports, name: str) -> Lineage:
    """Return the lineage of the document with this key, or of the chunk with this id."""
    document, revision = trace(ports, name)
    applied = ports.ledger.policy()
    collection = applied.policy.collection(document.key) if applied.version else None
    owner = collection.owner if collection else None
    try:
        extraction = _extraction(ports, document, revision, is_chunk=name != document.key)
    except Misconfigured as error:  # a caller who may read the ledger may lack permission for quarantine/
        return Lineage(document, revision, owner, parts=[], why_no_parts=str(error))
    return Lineage(document, revision, owner, parts=extraction.parts if extraction else [])


def summary(document: Document) -> dict[str, object]:
    """Return what `docweir status --json` prints for each document."""
    held = document.held
    return document.summary() | {
        "document_type": held and held.document_type,
        "weakest": held and held.weakest,
    }


def _extraction(ports: Ports, document: Document, revision: Revision | None, is_chunk: bool) -> Extraction | None:
    """Return the blocks of the revision. For a held file, return the held blocks with any correction."""
    if document.held and document.content and not is_chunk:
        _, _, extraction = reviewed(ports, document, document.content)
        return extraction
    return load_extraction(ports, revision.content.blocks) if revision else None
