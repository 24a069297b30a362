"""The text and the citation of consecutive chunks, as one passage."""

from collections.abc import Sequence

from docweir.model.blocks import Metadata
from docweir.model.chunk_limits import CONTINUES_AT
from docweir.model.native import CHUNK_COUNT
from docweir.ports import Passage

_EARLIEST = ("page_start", "start_seconds")
_LATEST = ("page_end", "end_seconds")
_BANDS = ("low", "medium", "high")


def continues(chunk: Passage) -> bool:
    """Return whether the chunk is in the same section, or the same record, as the chunk before it."""
    return CONTINUES_AT in chunk.metadata


def text(chunks: Sequence[Passage]) -> str:
    """Return their text, with the prefix and any repeated table header only once."""
    return "\n".join([chunks[0].text, *map(_new_text, chunks[1:])])


def _new_text(chunk: Passage) -> str:
    start = int(str(chunk.metadata[CONTINUES_AT]))
    # New text starts at a space or a line break. If the store has changed the text, repeat the prefix and lose nothing.
    is_boundary = any(character.isspace() for character in chunk.text[max(start - 1, 0) : start + 1])
    return chunk.text[start:].lstrip("\n") if is_boundary else chunk.text


def metadata(best: Passage, chunks: Sequence[Passage]) -> Metadata:
    """Return the best chunk's metadata, with pages, times, speakers and confidence that cover all of the chunks."""
    merged = {key: value for key, value in best.metadata.items() if key not in (CHUNK_COUNT, CONTINUES_AT)}
    if len(chunks) == 1:
        return merged

    def values(key: str) -> list[str]:
        return [str(chunk.metadata[key]) for chunk in chunks if key in chunk.metadata]

    for key in (*_EARLIEST, *_LATEST):
        found = [chunk.metadata[key] for chunk in chunks if key in chunk.metadata]
        if found:
            choose = min if key in _EARLIEST else max
            merged[key] = choose(found, key=lambda value: float(str(value)))  # a collection may store them as strings
    speakers = []
    for names in values("speaker"):
        speakers += names.split(", ")
    if speakers:
        merged["speaker"] = ", ".join(dict.fromkeys(speakers))
    bands = [band for band in _BANDS if band in values("confidence_band")]
    if bands:
        merged["confidence_band"] = bands[0]
    return merged
