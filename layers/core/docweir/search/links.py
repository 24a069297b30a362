"""Makes the link for a hit. Links are made at search time, so changing one embeds nothing again."""

from urllib.parse import quote, urlsplit

from docweir.model.blocks import Metadata
from docweir.model.policy import Collection
from docweir.model.record import Document, Revision
from docweir.model.record.keys import SOURCE_URL
from docweir.ports import Inbox

ORIGINAL = "original"


def document_url(inbox: Inbox, collection: Collection, document: Document, revision: Revision) -> str | None:
    """Return the link for a document that the caller may see, or None if no link is safe to give."""
    from_sidecar = revision.content.attributes.get(SOURCE_URL)
    if isinstance(from_sidecar, str) and _is_web_address(from_sidecar.strip()):
        return from_sidecar.strip()
    if collection.link and collection.link != ORIGINAL:
        return collection.link.replace("{path}", quote(collection.path(document.key)))

    version = _newest_version_of(document, revision)
    if collection.link == ORIGINAL:
        return inbox.link(document.key, version, exact=False)
    return inbox.link(document.key, version, exact=True) if _is_indexed_whole(revision) else None


def at_passage(url: str | None, key: str, metadata: Metadata) -> str | None:
    """Return the URL with the passage's first page for a PDF, or its time for a recording. None stays None."""
    if not url:
        return None
    if "start_seconds" in metadata:
        fragment = f"t={_whole_number(metadata['start_seconds'])}"
    elif "page_start" in metadata and key.lower().endswith(".pdf"):
        fragment = f"page={_whole_number(metadata['page_start'])}"
    else:
        return url
    return f"{url.partition('#')[0]}#{fragment}"


def _newest_version_of(document: Document, revision: Revision) -> str:
    """Return the newest version that has the indexed bytes. Saving the same bytes again makes no new revision."""
    newest = document.content
    if newest and newest.file_hash == revision.content.file_hash:
        return newest.source_version
    return revision.content.source_version


def _is_web_address(text: str) -> bool:
    """Return whether a browser would load this as http or https. A sidecar must not bring a `javascript:` link."""
    if not text.isprintable():
        return False
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def _is_indexed_whole(revision: Revision) -> bool:
    """Return whether the original holds nothing that the index leaves out."""
    content = revision.content
    if content.has_omissions or content.has_unread_parts or not content.was_checked_for_omissions:
        return False
    review = revision.verdict.review if revision.verdict else None
    return not (review and review.correction)  # a reviewer may have taken text out


def _whole_number(value: object) -> int:
    return int(float(str(value)))  # a store may return a number as a float, and a collection may store it as a string
