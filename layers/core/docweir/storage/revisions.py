"""How content and a collection's settings make a revision, and the Markdown that is published for it."""

from docweir import markdown
from docweir.chunking import CHUNKER_VERSION, chunk_published, is_reserved, settings_within
from docweir.errors import Hold
from docweir.model import fields, moderation, native, pictures
from docweir.model.access import Access
from docweir.model.blocks import Extraction, Metadata
from docweir.model.chunk_limits import size
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.embedding import InputLimit
from docweir.model.holds import HoldCode
from docweir.model.policy import Collection, Policy, PolicyVersion
from docweir.model.record import SIDECAR_SUFFIX, Content, Document, Pin, Revision, digest
from docweir.model.record.keys import SOURCE_URL
from docweir.model.record.size import check_revision
from docweir.model.visibility import disagreement, file_access, label_named

MAX_PUBLISHED_BYTES = 50_000_000 - 100  # Bedrock's limit, less room for the time of publication


def covering(policy: Policy, document: Document, now: float) -> Collection:
    """Return the collection in which the document may be indexed today, or raise Hold."""
    collection = policy.collection(document.key)
    if not collection:
        raise _why_uncovered(policy, document.key)
    if document.key.lower().endswith(SIDECAR_SUFFIX):
        reason = f'It looks like a sidecar, but its name does not end in "{SIDECAR_SUFFIX}" in lower case.'
        raise Hold(HoldCode.NEAR_MISS, reason, "Rename it. Until then, nothing in it applies to its file.")
    if collection.has_expired(document.ingested_at, now):
        reason = f"Its retention of {collection.retention}, counted from first ingestion, is over."
        raise Hold(HoldCode.EXPIRED, reason, "Delete the file, or lengthen the collection's retention.")
    return collection


def _why_uncovered(policy: Policy, key: str) -> Hold:
    meant = policy.near_miss(key)
    if not meant:
        repair = "Move the file under a collection's prefix, or add a collection and run `docweir apply`."
        return Hold(HoldCode.NO_COLLECTION, "No collection in the policy covers this key.", repair)
    return Hold(
        HoldCode.NEAR_MISS,
        f'Its key nearly matches "{meant.prefix}", so it is not clear who may see it. '
        "Look for a difference in case, spaces, slashes or invisible characters.",
        f'Rename it to match "{meant.prefix}" exactly, or give this spelling a collection and run `docweir apply`.',
    )


def rolled_back(pin: Pin) -> Hold:
    """Return the hold of a file whose content is replaced by a rollback."""
    to = f"to source version {pin.revision.content.source_version}" if pin.revision else "to before it was added"
    repair = "Upload a new version, or `docweir rollback --release`."
    return Hold(HoldCode.ROLLED_BACK, f"{pin.by} rolled it back {to}.", repair)


def ignored_attributes(attributes: Metadata, extraction: Extraction) -> list[str]:
    """Return a note for each attribute that would replace one of our own keys."""
    ignored = [name for name in attributes if is_reserved(name) and not label_named(name)]
    ignored += [name for name in _moderation_labels(extraction) if name in attributes]
    return [f'The sidecar\'s "{name}" is not used, because docweir sets that key. Rename it.' for name in ignored]


def revise(
    document: Document,
    content: Content,
    extraction: Extraction,
    policy: PolicyVersion,
    now: float,
    chunking: ChunkSettings | None = None,
    access: Access | None = None,
    *,
    limit: InputLimit | None = None,
) -> Revision:
    """Make a revision, and run the chunker on it as Bedrock will. Raises Hold past any limit.

    `chunking` and `access` are for earlier content. The file's current content gets them from the policy.
    `limit` is the embedding model's. If a chunk would pass it, the revision gets settings for smaller chunks.
    """
    collection = covering(policy.policy, document, now)
    access = access or _current_access(document, content, collection, now)
    left_out: set[str] = set()
    while True:
        try:
            revision = _revise(document, content, extraction, collection, chunking, access, policy.version, left_out)
            fitting = _settings_within(limit, revision, extraction)
            if fitting == revision.chunking:
                return revision
            return _revise(document, content, extraction, collection, fitting, access, policy.version, left_out)
        except Hold as hold:
            if hold.code == HoldCode.METADATA_TOO_LARGE and SOURCE_URL in content.attributes and not left_out:
                left_out.add(SOURCE_URL)  # search takes the link from the ledger, so a chunk can do without it
                continue
            answers = {key: value for key, value in content.answers.items() if key not in content.attributes}
            if hold.code != HoldCode.METADATA_TOO_LARGE or not answers:
                raise
        # The metadata does not fit, so leave out the longest of the model's answers and try again.
        longest, _ = max(answers.items(), key=size)
        del answers[longest]
        note = f'The model\'s "{longest}" did not fit beside the other metadata, so it is left out.'
        content = content.model_copy(update={"answers": answers, "notes": [*content.notes, note]})


def _settings_within(limit: InputLimit | None, revision: Revision, extraction: Extraction) -> ChunkSettings:
    if revision.content.original:
        return revision.chunking  # Bedrock makes its chunks, and the chunker function cuts those that are too long
    return settings_within(limit, extraction.blocks, _header(revision, extraction))


def _current_access(document: Document, content: Content, collection: Collection, now: float) -> Access:
    error = disagreement(content.attributes, collection)
    if error:
        raise error
    access = file_access(document, collection, now)
    if not access:
        reason = "An earlier sidecar limited it to audiences that its collection no longer has."
        raise Hold(HoldCode.SIDECAR_DISAGREES, reason, "Upload a valid sidecar beside it.")
    return access


def _revise(
    document: Document,
    content: Content,
    extraction: Extraction,
    collection: Collection,
    chunking: ChunkSettings | None,
    access: Access,
    policy_version: int,
    left_out: set[str],
) -> Revision:
    chunking = chunking or collection.chunking
    labels = collection.labels_for(access)
    attributes = extraction.attributes | content.answers | _field_values(extraction, collection) | content.attributes
    attributes = {name: value for name, value in attributes.items() if not is_reserved(name)}
    attributes |= _moderation_labels(extraction)
    bands = collection.gate.auto_index, collection.gate.review
    reading = content.blocks.split("/")[-2:]
    settings = labels, bands, chunking.model_dump(mode="json")
    route = [content.original.source] if content.original else []
    with_pictures = [content.pictures.pages] if content.pictures else []
    parts = attributes, content.embedded, settings, CHUNKER_VERSION, *route, *with_pictures
    revision_id = digest(document.id, reading, *parts)
    revision = Revision(
        id=revision_id,
        content=content,
        metadata={
            "source_id": document.id,
            "source_key": document.key,
            "source_version": content.source_version,
            "revision": revision_id,
            "updated_at": content.updated_at,
            **labels,
            "modality": extraction.modality,
            **{name: value for name, value in attributes.items() if name not in left_out},
        },
        chunking=chunking,
        bands=bands,
        chunks=0,
        chunker_version=CHUNKER_VERSION,
        policy_version=policy_version,
        audiences=access.unlabelled_audiences,
    )
    check_revision(revision)
    if content.original:
        native.sidecar(revision.metadata, embedded(revision))  # only to see that it fits
        return revision  # its chunks are counted once Bedrock has made them
    if content.pictures:
        pictures.check_metadata(revision.metadata)
    published = render(revision, extraction)
    length = len(published.encode())
    if length > MAX_PUBLISHED_BYTES:
        reason = f"Its text comes to {length / 1e6:.1f} MB of Markdown, and Bedrock takes 50 MB."
        raise Hold(HoldCode.TOO_LARGE, reason, "Split the file into smaller ones.")
    revision.chunks = len(chunk_published(published))
    return revision


def _moderation_labels(extraction: Extraction) -> Metadata:
    """Return the parser's moderation attribute, if the file has one. No sidecar, field or model may replace it."""
    labels = extraction.attributes.get(moderation.ATTRIBUTE)
    return {moderation.ATTRIBUTE: labels} if labels else {}


def _field_values(extraction: Extraction, collection: Collection) -> Metadata:
    """Return the parser's fields that the collection wants as metadata. A field with several values becomes a list."""
    found = []
    for part in extraction.parts:
        found += [field for field in part.fields if field.value != ""]
    values: Metadata = {}
    for key, name in collection.field_metadata.items():
        distinct = list(dict.fromkeys(field.value for field in fields.named(found, name)))
        if distinct:
            values[key] = distinct[0] if len(distinct) == 1 else list(map(str, distinct))
    return values


def embedded(revision: Revision) -> list[str]:
    """Return the attributes whose values are added to each chunk's text."""
    return [name for name in revision.content.embedded if not is_reserved(name)]


def render(revision: Revision, extraction: Extraction, published_at: float = 0) -> str:
    """Return the Markdown to publish. It includes `published_at`, so that Bedrock cannot skip it as unchanged."""
    return markdown.write(extraction.blocks, _header(revision, extraction, published_at))


def _header(revision: Revision, extraction: Extraction, published_at: float = 0) -> markdown.Header:
    return markdown.Header(
        metadata=revision.metadata,
        embedded=embedded(revision),
        chunking=revision.chunking,
        title=extraction.title,
        published_at=published_at,
        confidence_bands=revision.bands,
        contexts=extraction.contexts,
    )
