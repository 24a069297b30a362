"""Chunks files that docweir did not publish, as Bedrock's parser delivers them.

A chunk's metadata overrides its file's, and we cannot know which keys decide access. So a document's text can set one
of the user's keys only through a named group in the user's record pattern. Our citation keys never replace a key of the
file.
"""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise
from typing import Any

from docweir import markdown
from docweir.chunking import strategies, verbatim
from docweir.chunking.cutting import Ruler
from docweir.chunking.document import Chunk, citation, texts
from docweir.chunking.input_limit import cut_within, settings_within
from docweir.chunking.outline import Section
from docweir.model import chunk_limits as limits
from docweir.model.blocks import Block, Metadata
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.embedding import InputLimit

_CITATION_KEYS = ("chunk_id", "section", "page_start", "page_end")  # when room is short, the last one goes first
_MARKDOWN_NAMES = (".md", ".markdown")
_STARTS_A_BLOCK = re.compile(r"[^#\n]\0#{1,6} |[.!?]\0[A-Z]")  # \0 stands where two pieces meet
_FLATTENED_BREAK = re.compile(r" (?: ++|(?=#{1,6} ))")
_LONGEST_FLATTENED_HEADING = 80

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Piece:
    """One item of a batch from Bedrock."""

    text: str
    page: int | None
    metadata: dict[str, Any]


@dataclass(slots=True)
class Source:
    """One file from Bedrock."""

    location: str
    metadata: dict[str, Any]
    pieces: list[Piece]

    @property
    def is_markdown(self) -> bool:
        return self.location.lower().endswith(_MARKDOWN_NAMES)


@dataclass(slots=True)
class _Unlabelled:
    """A chunk's text, and the metadata that it would have if there were no limits."""

    text: str
    cited: Metadata = field(default_factory=dict)
    groups: Metadata = field(default_factory=dict)  # of its record
    from_bedrock: dict[str, Any] = field(default_factory=dict)


def chunk(source: Source, settings: ChunkSettings, limit: InputLimit | None = None) -> Iterator[Chunk]:
    """Join the pieces, and chunk the whole document again."""
    blocks = []
    for page, pieces in groupby(source.pieces, lambda piece: piece.page):
        for block in _read(source, _join(pieces), settings):
            if page is not None:
                block.page = page
            blocks.append(block)
    settings = settings_within(limit, blocks, markdown.Header(chunking=settings))
    chunks = (
        _Unlabelled(text, citation(draft), draft.section.metadata or {})
        for text, draft in texts(blocks, markdown.Header(chunking=settings))
    )
    return _add_metadata(source, settings, chunks)


def enrich(source: Source, settings: ChunkSettings, limit: InputLimit | None = None) -> Iterator[Chunk]:
    """Keep Bedrock's chunks, and label each with the section or record that has most of its text.

    A chunk that is too long for the embedding model's `limit` is cut into pieces.
    """
    return _add_metadata(source, settings, _bedrocks_chunks(source, settings, limit))


def _bedrocks_chunks(source: Source, settings: ChunkSettings, limit: InputLimit | None) -> Iterator[_Unlabelled]:
    sections = _main_sections(source, settings)
    ruler = Ruler(limits.MAX_TEXT_BYTES, limits.MAX_TEXT_BYTES)
    for number, piece in enumerate(source.pieces):
        section = sections.get(number, Section((), []))
        cited: Metadata = {}
        if section.path:
            cited["section"] = " > ".join(heading.title for heading in section.path)
        if piece.page is not None:
            cited |= {"page_start": piece.page, "page_end": piece.page}
        from_bedrock = {key: value for key, value in piece.metadata.items() if not limits.is_bedrocks(key)}
        parts = [cut_within(limit, part) for part in ruler.cut(piece.text, ruler.aim)]
        for text in chain.from_iterable(parts):
            if text.strip():
                yield _Unlabelled(text, cited, section.metadata or {}, from_bedrock)


def _main_sections(source: Source, settings: ChunkSettings) -> dict[int | None, Section]:
    """Return, by a piece's number, the section or record that has most of that piece's text."""
    blocks = []
    for number, piece in enumerate(source.pieces):
        for block in _read(source, _restore_line_breaks(piece.text), settings):
            block.page = number  # a block keeps its page when it is split, so the piece's number travels there
            if block.kind == "heading" and len(block.text) > _LONGEST_FLATTENED_HEADING:  # it ran into its text
                block.text = " ".join(block.text.split()[:6]) + "…"
            blocks.append(block)

    pattern = settings.record_pattern
    main: dict[int | None, Section] = {}
    most: defaultdict[int | None, int] = defaultdict(int)
    for section in strategies.records(blocks, pattern) if pattern else strategies.sections(blocks, settings):
        for piece_number, its_blocks in groupby(section.blocks, lambda block: block.page):
            length = sum(map(_length, its_blocks))
            if length > most[piece_number]:
                most[piece_number] = length
                main[piece_number] = section
    return main


def _length(block: Block) -> int:
    return len(block.text) + sum(map(len, chain.from_iterable(block.rows or ())))


def _join(pieces: Iterable[Piece]) -> str:
    """Join the pieces' texts. Put a blank line between two only where a heading or a sentence clearly starts."""
    parts = []
    for before, text in pairwise(["", *(piece.text for piece in pieces if piece.text)]):
        if _STARTS_A_BLOCK.match(f"{before[-1:]}\0{text[:7]}"):
            parts.append("\n\n")
        parts.append(text)
    return "".join(parts)


def _restore_line_breaks(text: str) -> str:
    """Turn runs of spaces back into paragraph breaks, in a text that has no line break.

    Bedrock's own chunking replaces line breaks with spaces.
    """
    return text if "\n" in text.strip() else _FLATTENED_BREAK.sub("\n\n", text)


def _read(source: Source, text: str, settings: ChunkSettings) -> list[Block]:
    if source.is_markdown:
        return markdown.parse(text)
    if settings.strategy == "code":
        return [Block("code", text)]
    blocks = verbatim.read_verbatim(text)
    return list(map(verbatim.unmarked, blocks)) if settings.record_pattern else blocks


def _add_metadata(source: Source, settings: ChunkSettings, chunks: Iterator[_Unlabelled]) -> Iterator[Chunk]:
    revision = _revision_of(source, settings)
    # Bedrock refuses a blank chunk, and what it does with a file that has no chunk is unknown.
    name = source.location.rpartition("/")[2][:200]
    first = next(chunks, _Unlabelled(f"No text was found in {name}."))
    left_out: set[str] = set()
    for number, each in enumerate(chain([first], chunks)):
        cited: Metadata = {"chunk_id": f"{revision}-{number}", **each.cited}
        if "section" in cited and not source.is_markdown:
            cited["section"] = verbatim.without_marks(str(cited["section"]))
        groups = each.groups
        if settings.strings_only:
            cited = limits.as_strings(cited)
            groups = limits.as_strings(groups)

        existing = source.metadata | each.from_bedrock
        fitting = _groups_that_fit(groups, existing)
        left_out |= groups.keys() - fitting.keys()
        yield Chunk(each.text, each.from_bedrock | fitting | _citation_that_fits(cited, existing | fitting))
    if left_out:
        facts = {"uri": source.location, "groups": sorted(left_out)}
        log.warning("Some records have groups that do not fit in a chunk's metadata", extra=facts)


def _revision_of(source: Source, settings: ChunkSettings) -> str:
    digest = hashlib.sha256(f"{source.location}\0{settings.model_dump_json()}\0".encode())
    for piece in source.pieces:
        digest.update(piece.text.encode())
    return digest.hexdigest()[:32]


def _counted_against_limits(existing: dict[str, Any]) -> dict[str, Any]:
    """Return the existing metadata, or none if it is past the limits of S3 Vectors and so meant for another store."""
    return existing if _is_within_limits(existing) else {}


def _is_within_limits(metadata: dict[str, Any]) -> bool:
    return len(metadata) <= limits.MAX_KEYS and limits.size(metadata) <= limits.MAX_METADATA_BYTES


def _groups_that_fit(groups: Metadata, existing: dict[str, Any]) -> Metadata:
    """Return the record pattern's named groups that fit in the metadata limits, beside the file's `existing` keys.

    The longest groups are dropped first. No value is shortened.
    """
    fitting = {key: value for key, value in groups.items() if len(key) <= limits.MAX_KEY_LENGTH}
    while fitting and not _is_within_limits(_counted_against_limits(existing) | fitting):
        longest, _ = max(fitting.items(), key=limits.size)
        del fitting[longest]
    return fitting


def _citation_that_fits(cited: Metadata, existing: dict[str, Any]) -> Metadata:
    """Return as much of the citation as fits in the metadata limits, beside the file's `existing` keys.

    It is shortened and then loses keys, because a citation that is too large must not make the file fail.
    """
    fitting = {key: cited[key] for key in _CITATION_KEYS if key in cited and key not in existing}
    counted = _counted_against_limits(existing)
    free_bytes = limits.MAX_METADATA_BYTES - limits.size(counted)
    free_keys = limits.MAX_KEYS - len(counted)
    while fitting and not (len(fitting) <= free_keys and limits.shorten(fitting, free_bytes)):
        fitting.popitem()
    return fitting
