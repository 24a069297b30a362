"""Finds the whole section around a chunk, for `search --expand`."""

from collections.abc import Iterable

from docweir.chunking.document import Chunk, citation, confidence_band, texts
from docweir.chunking.outline import Section
from docweir.chunking.packing import Draft
from docweir.markdown import Header, parse_published
from docweir.model.blocks import Block

PARENT_BYTES = 16_000  # the most that a parent section holds


def parent_sections(markdown: str, chunk_ids: Iterable[str]) -> dict[str, Chunk]:
    """Return the section around each chunk, subsections included, without prefixes or repeated table headers.

    A section of more than PARENT_BYTES gives the part around the chunk, with "…" where text is left out.
    Raises KeyError if the document has no such chunk.
    """
    header, blocks = parse_published(markdown)
    drafts = [draft for _, draft in texts(blocks, header)]
    return {chunk_id: _parent_section(header, drafts, chunk_id) for chunk_id in chunk_ids}


def _parent_section(header: Header, drafts: list[Draft], chunk_id: str) -> Chunk:
    revision, _, number = chunk_id.rpartition("-")
    if revision != header.metadata.get("revision", "") or not number.isdecimal() or int(number) >= len(drafts):
        raise KeyError(chunk_id)
    hit = drafts[int(number)]
    inside = [at for at, draft in enumerate(drafts) if _is_within(draft.section, hit.section)]
    start, end = inside[0], inside[-1]
    is_fixed = header.chunking.strategy == "fixed"
    if is_fixed:  # its windows cross headings, so the section can reach into one more on each side
        start, end = max(start - 1, 0), min(end + 1, len(drafts) - 1)
    first, last = _nearest_that_fit(drafts, int(number), start, end)

    parts = [drafts[first].body]
    cited: list[Block] = list(drafts[first].cited)
    for draft in drafts[first + 1 : last + 1]:
        parts.append(draft.body[draft.repeated :].lstrip("\n"))
        cited += draft.cited
    text = ("" if is_fixed else "\n").join(parts).rstrip()
    if first > start:
        text = f"…\n{text}"
    if last < end:
        text = f"{text}\n…"

    metadata = header.metadata | (hit.section.metadata or {}) | {"chunk_id": chunk_id}
    metadata |= citation(Draft(hit.section, text, cited, siblings=hit.siblings))
    metadata["confidence_band"] = confidence_band(cited, header.confidence_bands)
    return Chunk(text, metadata)


def _is_within(section: Section, parent: Section) -> bool:
    """Return whether the section is the parent, or one of its subsections."""
    if section is parent:
        return True
    depth = len(parent.path)
    return 0 < depth < len(section.path) and section.path[depth - 1] is parent.path[-1]


def _nearest_that_fit(drafts: list[Draft], hit: int, start: int, end: int) -> tuple[int, int]:
    """Return the first and the last index of the drafts around `drafts[hit]` that fit in PARENT_BYTES.

    Both lie in the range from `start` to `end`, inclusive.
    """
    first = last = hit
    room = PARENT_BYTES - len("…\n\n…".encode())
    for at in sorted(range(start, end + 1), key=lambda at: abs(at - hit)):
        room -= len(drafts[at].body.encode()) + 1
        if room < 0:
            break
        first, last = min(first, at), max(last, at)
    return first, last
