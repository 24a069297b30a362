"""Makes a document's chunks, with their metadata."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from docweir.chunking import strategies
from docweir.chunking.cutting import TOKEN, Ruler
from docweir.chunking.naming import Prefix
from docweir.chunking.packing import Draft
from docweir.errors import Hold
from docweir.markdown import Header, parse_published
from docweir.model import chunk_limits as limits
from docweir.model.blocks import Block, Metadata, band
from docweir.model.holds import HoldCode

_CITATION_BYTES = 260  # the most that a chunk's own keys and numbers take
_LEAST_CONTEXT = 12 * TOKEN  # a model's sentence that is cut shorter than this says nothing


@dataclass(slots=True)
class Chunk:
    text: str  # all that is embedded
    metadata: Metadata


def chunk_published(markdown: str) -> list[Chunk]:
    """Return the chunks of a document that docweir published. Raises Hold if one would pass a limit of Bedrock's."""
    header, blocks = parse_published(markdown)
    return chunk_blocks(blocks, header)


def chunk_blocks(blocks: list[Block], header: Header) -> list[Chunk]:
    """Return the same chunks as `chunk_published(write(blocks, header))`, without writing the Markdown."""
    shared = {key: value for key, value in header.metadata.items() if value not in ("", [])}
    limits.check_values(shared)
    strings_only = header.chunking.strings_only
    # Measuring each chunk's metadata is slow, so it is skipped when even the largest citation would fit.
    has_spare_keys = len(shared) + len(limits.CHUNK_KEYS) <= limits.MAX_KEYS
    taken_bytes = limits.size(shared) + limits.size(shared.get("revision")) + _CITATION_BYTES
    spare_bytes = limits.MAX_METADATA_BYTES - taken_bytes if has_spare_keys and not strings_only else -1

    chunks: list[Chunk] = []
    characters = 0
    section_before = None
    for text, draft in texts(blocks, header):
        characters += len(text)
        limits.check_totals(len(chunks) + 1, characters)
        cited = citation(draft)
        metadata = shared | {"chunk_id": f"{shared.get('revision', '')}-{len(chunks)}"} | cited
        metadata["confidence_band"] = confidence_band(draft.cited, header.confidence_bands)
        # A record's own value is more exact than its file's. The settings refuse a group with a reserved name.
        metadata |= draft.section.metadata or {}
        if strings_only:
            metadata = limits.as_strings(metadata)
        surely_fits = _is_small(cited, spare_bytes) and not draft.section.metadata
        if not surely_fits:
            limits.fit(metadata)
        if draft.section is section_before:
            start = len(text) - len(draft.body.rstrip()) + draft.repeated
            metadata[limits.CONTINUES_AT] = str(start) if strings_only else start
            # The user's attributes come first. Without the mark, search does not join this chunk to the one before.
            if not surely_fits and not limits.fits(metadata):
                del metadata[limits.CONTINUES_AT]
        section_before = draft.section
        chunks.append(Chunk(text, metadata))
    if not chunks:
        raise Hold(HoldCode.NO_TEXT, "The document has no text to index.", "Check that the right file was uploaded.")
    return chunks


def _is_small(cited: Metadata, spare_bytes: int) -> bool:
    """Return whether the citation `cited` surely fits in `spare_bytes`, by a quick estimate.

    It is False for a citation with a speaker or an archive member, which must be measured exactly.
    """
    section = str(cited.get("section", ""))
    # In JSON, a printable ASCII character takes at most two bytes, and any other character at most six.
    most_bytes = len(section) * (2 if section.isascii() and section.isprintable() else 6)
    return "speaker" not in cited and "member_path" not in cited and most_bytes <= spare_bytes


def texts(blocks: list[Block], header: Header) -> Iterator[tuple[str, Draft]]:
    """Yield each chunk's text, with the draft that it came from."""
    ruler = strategies.ruler_for(header.chunking)
    metadata = header.metadata
    attributes = [f"{key}: {limits.as_string(metadata[key])}" for key in header.embedded if key in metadata]
    prefix = Prefix(ruler, blocks, header.title, attributes)
    for draft in strategies.drafts(blocks, header.chunking, ruler, prefix):
        body = draft.body.rstrip()
        if body:
            text = prefix.text(draft.context, body)
            yield _with_model_context(text, header.contexts, ruler) if header.contexts else text, draft


def _with_model_context(text: str, contexts: dict[str, str], ruler: Ruler) -> str:
    """Return the chunk's text, with the sentence that a model wrote about it in front.

    `contexts` has these sentences by the chunk's fingerprint. The sentence is shortened or left out to stay within the
    limit, so it never moves a chunk's boundaries.
    """
    from docweir.model.contexts import fingerprint  # most cold starts do not need it

    sentence = contexts.get(fingerprint(text))
    room = ruler.most - ruler.size(f"[Context: ]\n{text}")
    if not sentence or room < _LEAST_CONTEXT:
        return text
    return f"[Context: {ruler.shorten(sentence, room)}]\n{text}"


def citation(draft: Draft) -> Metadata:
    """Return where the chunk is: its section, pages, times, speakers and archive member, as far as they are known."""
    cited: Metadata = {}
    if draft.section.path:
        section = " > ".join([heading.title for heading in draft.section.path])
        for sibling in draft.siblings:
            section += f"; {sibling.title}"
        cited["section"] = section
    pages: list[int] = []
    times: list[float] = []
    speakers: dict[str, None] = {}
    members: dict[str, None] = {}
    for block in draft.cited:
        if block.member:
            members[block.member] = None
            pages += block.member_pages or ()
        elif block.row_pages:
            pages += block.row_pages
        elif block.page is not None:
            pages += (block.page, block.page_end or block.page)
        if block.start_seconds is not None:
            times += (block.start_seconds, block.end_seconds or block.start_seconds)
        if block.speaker:
            speakers[block.speaker] = None
    paths = _member_paths(list(members)) if members else []
    if pages and len(paths) <= 1:  # a page number says nothing if the chunk has text from several members
        cited["page_start"] = min(pages)
        cited["page_end"] = max(pages)
    if times:
        cited["start_seconds"] = round(float(min(times)), 3)
        cited["end_seconds"] = round(float(max(times)), 3)
    if speakers:
        cited["speaker"] = ", ".join(speakers)
    if paths:
        cited["member_path"] = ", ".join(paths)
    return cited


def _member_paths(members: list[str]) -> list[str]:
    """Return the paths of archive members, without an inner archive that is followed by one of its own members."""
    return [path for path, after in pairwise([*members, ""]) if not after.startswith(f"{path}/")]


def confidence_band(blocks: list[Block], bands: tuple[float, float]) -> str:
    """Return the confidence band of the block with the lowest score, or "unscored" if no block has a score."""
    scores = [block.confidence for block in blocks if block.confidence is not None]
    return band(min(scores), bands) if scores else "unscored"
