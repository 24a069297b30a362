"""Works out what a second index would cost, from the ledger alone."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from docweir.costs import bill
from docweir.errors import UsageError
from docweir.indexing import native
from docweir.model import prices
from docweir.model.embedding import EmbeddingModel
from docweir.model.indexes import Indexes, IndexInfo
from docweir.model.record import Revision
from docweir.ports import Ports
from docweir.reindex.writing import may_need_new_chunks


class ReindexPlan(BaseModel):
    """What `start` would build. The prices are estimates in US dollars, and a local store has none."""

    answering: IndexInfo
    new: IndexInfo
    documents: int
    chunks: int
    usd: float = 0  # once
    native_usd: float = 0  # the part of `usd` for files that Bedrock parses itself, which have no stored blocks
    monthly_usd: float = 0  # for the new index; the old one is billed too until it is dropped


def plan(ports: Ports, model: str | None = None) -> ReindexPlan:
    """Return what a new index would hold and cost. Raises UsageError if none can be started now."""
    ports = ports.answering()
    indexes = ports.ledger.indexes()
    require_empty_slot(indexes)
    new = ports.slots.propose(indexes.standby_slot, model)
    answering = ports.slots.describe(indexes.answering)
    other = ports.slots.connect(ports, new.slot) if new.vector_store else None

    sizes, chunked_again = _Sizes(), _Sizes()
    for document in ports.ledger.documents():
        if document.wanted:
            sizes.add(document.wanted)
            if other and may_need_new_chunks(other, document):
                chunked_again.add(document.wanted)
    result = ReindexPlan(answering=answering, new=new, documents=sizes.documents, chunks=sizes.chunks)
    if not other:
        return result  # a local index has no price

    _require_native_sources(other, sorted(sizes.native_usd))
    result.native_usd = sum(sizes.native_usd.values())
    result.usd = result.native_usd + _indexing_usd(other, new, sizes)
    result.usd += _indexing_usd(ports, answering, chunked_again)  # both indexes get a new revision
    if _processes_files_again(ports.embedding, other.embedding):
        result.usd += sizes.documents * prices.DOCUMENT_PLUMBING
    result.monthly_usd = _monthly_usd(other, new, sizes)
    return result


def require_empty_slot(indexes: Indexes) -> None:
    """Raise UsageError if there is a standby already."""
    if not indexes.standby:
        return
    messages = {
        "building": "Another index is being built. Wait for it, or give it up with `docweir reindex drop`.",
        "kept": "The old index is still kept. Run `docweir reindex drop` first, or `reindex switch` to go back.",
        "dropping": "An index is being dropped. Start again when `docweir reindex status` shows no standby.",
    }
    raise UsageError(messages[indexes.standby.phase])


class _Sizes:
    """Totals over some revisions."""

    def __init__(self) -> None:
        self.documents = 0
        self.chunks = 0
        self.pictures = 0
        self.native_usd: dict[str, float] = {}  # by native data source

    def add(self, revision: Revision) -> None:
        content = revision.content
        self.documents += 1
        self.chunks += revision.chunks
        self.pictures += len(content.pictures.pages) if content.pictures else content.crops
        if content.original:
            source = content.original.source
            is_paid = source != "default" and content.original.key.endswith(native.PAID_FORMATS)
            usd = (content.pages or 1) * native.PAGE_PRICES[source] if is_paid else 0
            self.native_usd[source] = self.native_usd.get(source, 0) + usd

    def files(self, index: Ports) -> bill.Files:
        pictures = self.pictures if index.embedding.takes_images else 0
        return bill.Files(self.documents, self.chunks, self.chunks * prices.CHUNK_BYTES, pictures=pictures)


def _processes_files_again(old: EmbeddingModel, new: EmbeddingModel) -> bool:
    """Return whether every file goes through the document machine once more, from its stored reading."""
    return (old.input_limit, old.takes_images) != (new.input_limit, new.takes_images)


def _indexing_usd(index: Ports, info: IndexInfo, sizes: _Sizes) -> float:
    return bill.indexing_usd(_route(info), index.embedding, sizes.files(index))


def _monthly_usd(index: Ports, info: IndexInfo, sizes: _Sizes) -> float:
    """Return the index's price for a month. It is a little high, because it includes the ledger and the blocks."""
    hourly = bill.HOURS * prices.OPENSEARCH_HOUR if info.vector_store == "opensearch" else 0
    return hourly + bill.storage_usd(_route(info), index.embedding, sizes.files(index))


def _route(info: IndexInfo) -> bill.Route:
    on_this_store = next(route for route in bill.ROUTES.values() if route.store == info.vector_store)
    return replace(on_this_store, is_direct=info.route == "direct")


def _require_native_sources(other: Ports, needed: Sequence[str]) -> None:
    missing = [source for source in needed if source not in (other.native or {})]
    if missing:
        raise UsageError(
            f"The new index has no data source for the native parser `{missing[0]}`, which some documents use. "
            "Remove `native` from their collection, and run `docweir apply` first."
        )
