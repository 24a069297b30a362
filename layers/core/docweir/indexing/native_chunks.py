"""Reads the chunks that Bedrock made of a native file: whether its parser failed, and where its figures are."""

from docweir.indexing.native import MOVE_IT
from docweir.indexing.target import IndexTarget
from docweir.model import filters
from docweir.model.blocks import Metadata
from docweir.model.holds import HoldCode
from docweir.model.native import CHUNK_COUNT, PAGE_KEY, Original, TextLayer
from docweir.model.record import Held, Revision
from docweir.ports import Passage

MAX_PAGES = 2**16
# How to ask for a page's chunks: the key that numbers the pages, and how many later pages to include.
# Bedrock's own key comes last, for the case that our chunker was not told the pages.
_PAGE_QUERIES = (("page_start", 30), ("page_start", 0), (PAGE_KEY, 0))


def first_counted(chunks: list[Passage]) -> Metadata | None:
    """Return the metadata of the first chunk to which our chunker has added the file's number of chunks, if any."""
    return next((chunk.metadata for chunk in chunks if {CHUNK_COUNT, "chunk_id"} <= chunk.metadata.keys()), None)


def says_no_text(chunk: Passage) -> bool:
    """Return whether our chunker made this chunk for a file in which Bedrock found nothing."""
    return chunk.text.startswith(f"No text was found in {chunk.metadata.get('source_id')}.")


def fallback_hold(target: IndexTarget, revision: Revision, original: Original, chunks: list[Passage]) -> Held | None:
    """Return a hold if a scan or figure is missing. When a paid parser fails, Bedrock still reports success."""
    is_approved = revision.verdict and revision.verdict.review
    if original.source == "default" or not revision.content.hard_pages or is_approved:
        return None
    stored = target.ports.objects.get(original.text_layer)
    if not stored:
        return None  # it was purged, so this change has been replaced
    lost = _lost_pages(target, revision, TextLayer.model_validate_json(stored), chunks)
    if not lost:
        return None
    reason = f"Bedrock's `{original.source}` parser lost the scan or figure on page {lost[0]}, as when it falls back."
    repair = f"{MOVE_IT}, or run `docweir retry`. If nothing there matters, approve it with `docweir review`."
    return Held(code=HoldCode.NATIVE_FALLBACK, reason=reason, repair=repair, weakest=f"page {lost[0]}")


def _lost_pages(target: IndexTarget, revision: Revision, layer: TextLayer, chunks: list[Passage]) -> list[int]:
    seen: set[int | None] = set()
    _add_pages_read_as_pictures(seen, layer, chunks)
    of_revision = filters.equals("revision", revision.id)
    # A retrieval stops at 100 results, so ask by page for the rest.
    for page in [*layer.scans, *layer.figures]:
        numbers = {page - 1, page}  # Bedrock may count pages from 0 or from 1
        for key, later_pages in _PAGE_QUERIES:
            if layer.lost(seen) and not numbers <= seen:
                nearby = target.candidates(of_revision, *filters.between(key, page - 1, page + later_pages))
                _add_pages_read_as_pictures(seen, layer, nearby)
        if page in layer.scans and numbers.isdisjoint(seen):
            break  # one lost scan is enough to hold the file
    return layer.lost(seen)


def _add_pages_read_as_pictures(seen: set[int | None], layer: TextLayer, chunks: list[Passage]) -> None:
    """Add to `seen` the page of each chunk that has more than the file's text layer. None is an unknown page."""
    for chunk in chunks:
        number = chunk.metadata.get("page_start")
        page = number if isinstance(number, int) else None
        if page in seen:
            continue
        if chunk.figure or (not says_no_text(chunk) and layer.lacks(chunk.text, page)):
            seen.add(page)


def figures_of(target: IndexTarget, document_id: str) -> set[str]:
    """Return the URIs of the document's figures in supplemental storage."""
    conditions = [filters.equals("source_id", document_id)]
    counted = first_counted(target.candidates(*conditions))
    if counted:
        conditions.append(filters.differs(CHUNK_COUNT, counted[CHUNK_COUNT]))  # only figures lack the count
    return _figures(target, conditions)


def _figures(target: IndexTarget, conditions: list[filters.Filter], pages: tuple[int, int] | None = None) -> set[str]:
    """Return the URIs of the figures in the chunks that meet the conditions, from the first to the last of `pages`.

    A full result may be cut off, so then each half of the pages is requested again.
    """
    on_pages = filters.between(PAGE_KEY, *pages) if pages else []
    chunks = target.candidates(*conditions, *on_pages)
    found = {chunk.figure for chunk in chunks if chunk.figure}
    first, last = pages or (0, MAX_PAGES)
    if len(chunks) == filters.MAX_RESULTS and first < last:
        middle = (first + last) // 2
        found |= _figures(target, conditions, (first, middle))
        found |= _figures(target, conditions, (middle + 1, last))
    return found
