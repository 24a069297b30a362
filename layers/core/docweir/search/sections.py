"""`expand`: each hit becomes the whole section that it is in."""

from docweir.chunking import CHUNKER_VERSION, Chunk
from docweir.ports import Ports
from docweir.search.hit import Hit
from docweir.search.passages import Ranked, hit_of, without_copies
from docweir.storage.readings import load_extraction
from docweir.storage.revisions import render


def expand(ports: Ports, ranked: list[Ranked], limit: int) -> list[Hit]:
    """Return up to `limit` sections, best first."""
    sections: dict[str, Chunk] = {}
    hits: list[Hit] = []
    chunk_texts: set[str] = set()
    for each in ranked:
        passage, revision = each.chunk.passage, each.chunk.revision
        # With enough hits, only a copy of one of them still matters.
        if len({(hit.text, *hit.figures) for hit in hits}) >= limit and passage.text not in chunk_texts:
            continue
        chunk_texts.add(passage.text)
        hit = hit_of(each, [passage])
        # Bedrock's chunks, and an earlier chunker's, are not parts of the sections that we would cut now.
        is_foreign = revision.content.original or revision.chunker_version != CHUNKER_VERSION
        if is_foreign or passage.figure:
            hits.append(hit)
            continue
        chunk_id = str(passage.metadata["chunk_id"])
        if chunk_id not in sections:
            sections |= _sections_of_document(ports, each, ranked)
        section = sections.get(chunk_id)
        # A section includes its subsections, so an earlier hit may have this text already.
        if section and not any(other.key == hit.key and section.text in other.text for other in hits):
            hit.text, hit.metadata = section.text, section.metadata
            hits.append(hit)
    return without_copies(hits)[:limit]


def _sections_of_document(ports: Ports, one: Ranked, ranked: list[Ranked]) -> dict[str, Chunk]:
    """Return the sections for all candidates from one document, so that it is loaded and cut only once."""
    from docweir.chunking import parent_sections  # a search without `expand` does not load the chunker

    revision = one.chunk.revision
    extraction = load_extraction(ports, revision.content.blocks)
    if not extraction:
        return {}  # the file was replaced or deleted after the access check
    passages = [each.chunk.passage for each in ranked if each.chunk.revision is revision]
    chunk_ids = {str(passage.metadata["chunk_id"]) for passage in passages if not passage.figure}
    return parent_sections(render(revision, extraction), chunk_ids)
