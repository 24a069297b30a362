"""Reads on from a hit: a document's indexed text, in pieces of a bounded size."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Self

from pydantic import BaseModel, Field, PositiveInt, model_validator

from docweir.errors import UsageError
from docweir.model.record import Revision, document_id
from docweir.ports import Passage, Ports
from docweir.search import joining, links, visibility
from docweir.search.query import Identity
from docweir.storage.readings import load_extraction
from docweir.storage.revisions import render

DEFAULT_CHARACTERS = 20_000
MAX_CHARACTERS = 500_000  # a Lambda function's reply has at most 6 MB
SECTION_SEPARATOR = " > "
SECTIONS_IN_MESSAGE = 30
CACHED_DOCUMENTS = 4


class FetchRequest(Identity):
    key: str
    section: str | None = None
    pages: tuple[PositiveInt, PositiveInt] | None = None  # the first and the last
    cursor: str | None = Field(default=None, pattern=r"^[0-9a-f]{32}-[0-9]{1,9}$")
    max_characters: int = Field(default=DEFAULT_CHARACTERS, ge=1, le=MAX_CHARACTERS)

    @model_validator(mode="after")
    def _check_pages(self) -> Self:
        if self.pages and self.pages[0] > self.pages[1]:
            raise ValueError("the first page comes after the last")
        return self


class DocumentText(BaseModel):
    """One piece of a document."""

    key: str
    text: str
    url: str | None
    page_start: int | None = None
    page_end: int | None = None
    next_cursor: str | None = None  # pass it as `cursor` to get the next piece; None after the last one
    notes: list[str] = []  # what the file has that this text lacks


def fetch(ports: Ports, request: FetchRequest) -> DocumentText:
    """Return the next piece of the text that the request names."""
    # One error for both, so that a caller cannot find out whether a hidden document exists.
    not_found = UsageError(f"No document that you may see has the key {request.key!r}.")
    with ports.snapshot():
        policy = ports.ledger.policy().policy
        document = ports.ledger.get(document_id(request.key))
        collection = policy.collection(request.key)
        revision = visibility.indexed_revision(ports, policy, request, document) if document else None
        chunks = _chunks_of(ports, revision) if revision else None
    if not document or not collection or not revision or not chunks:
        raise not_found

    wanted = _select(chunks, request)
    start = _position(request, revision)
    piece, next_number = _take(chunks, [number for number in wanted if number >= start], request.max_characters)
    if not piece:
        raise UsageError("The cursor is past the end of the text. Fetch it again with no cursor.")

    passages = [chunks[number] for number in piece]
    metadata = joining.metadata(passages[0], passages)
    url = links.document_url(ports.inbox, collection, document, revision)
    fields = {
        "key": document.key,
        "text": _text(chunks, piece, follows_a_piece=start - 1 in wanted),
        "url": links.at_passage(url, document.key, metadata),
        "page_start": metadata.get("page_start"),
        "page_end": metadata.get("page_end"),
        "next_cursor": None if next_number is None else f"{revision.id}-{next_number}",
        "notes": _notes(revision),
    }
    return DocumentText.model_validate(fields)


def _chunks_of(ports: Ports, revision: Revision) -> list[Passage] | None:
    """Return the revision's chunks, cut from its stored blocks, or None if those have just been deleted."""
    cached = _cache_for(revision.id)
    if not cached:
        from docweir.chunking import chunk_published  # a search does not load the chunker

        extraction = load_extraction(ports, revision.content.blocks)
        if not extraction:
            return None
        chunks = chunk_published(render(revision, extraction))
        cached[:] = [Passage(chunk.text, None, chunk.metadata) for chunk in chunks]
    return cached


@lru_cache(maxsize=CACHED_DOCUMENTS)
def _cache_for(revision_id: str) -> list[Passage]:
    """Return the cached list for a revision's chunks, which is empty until the caller fills it.

    So reading a long document chunks it only once.
    """
    return []


def _select(chunks: list[Passage], request: FetchRequest) -> list[int]:
    """Return the numbers of the chunks in the wanted section and pages."""
    numbers = list(range(len(chunks)))
    if request.section is not None:
        numbers = [number for number in numbers if _is_in_section(chunks[number], request.section)]
        if not numbers:
            raise UsageError(f"{request.key} has no section {request.section!r}. {_list_sections(chunks)}")
    if request.pages:
        first, last = request.pages
        numbers = [number for number in numbers if _is_on_pages(chunks[number], first, last)]
        if not numbers:
            raise UsageError(f"{request.key} has no such text on pages {first} to {last}. Fetch it without pages.")
    return numbers


def _is_in_section(chunk: Passage, section: str) -> bool:
    """Return whether the chunk's section path has this heading, or this run of headings."""
    path = SECTION_SEPARATOR + str(chunk.metadata.get("section", "")) + SECTION_SEPARATOR
    return (SECTION_SEPARATOR + section.strip() + SECTION_SEPARATOR).casefold() in path.casefold()


def _is_on_pages(chunk: Passage, first: int, last: int) -> bool:
    if "page_start" not in chunk.metadata:
        return False
    start = float(str(chunk.metadata["page_start"]))
    end = float(str(chunk.metadata.get("page_end", start)))
    return start <= last and end >= first


def _list_sections(chunks: Iterable[Passage]) -> str:
    sections = list(dict.fromkeys(str(chunk.metadata["section"]) for chunk in chunks if chunk.metadata.get("section")))
    if not sections:
        return "It has no sections."
    more = f" and {len(sections) - SECTIONS_IN_MESSAGE} more" if len(sections) > SECTIONS_IN_MESSAGE else ""
    return f"Its sections are: {'; '.join(sections[:SECTIONS_IN_MESSAGE])}{more}."


def _position(request: FetchRequest, revision: Revision) -> int:
    """Return the number of the chunk at which the cursor stands."""
    if not request.cursor:
        return 0
    revision_id, _, number = request.cursor.partition("-")
    if revision_id != revision.id:
        raise UsageError(f"{request.key} has changed since the last piece. Fetch it again with no cursor.")
    return int(number)


def _take(chunks: list[Passage], numbers: list[int], max_characters: int) -> tuple[list[int], int | None]:
    """Return as many chunks as fit, but at least one, and the number of the chunk after them."""
    size = 0
    for count, number in enumerate(numbers):
        size += len(chunks[number].text) + 2  # with the line breaks between chunks
        if count and size > max_characters:
            return numbers[:count], number
    return numbers, None


def _text(chunks: list[Passage], numbers: list[int], follows_a_piece: bool) -> str:
    """Return the text of the chunks with these numbers.

    With `follows_a_piece`, the reader has the chunk before them, so a continued section does not repeat its prefix.
    """
    text = "\n\n".join(map(joining.text, _runs(chunks, numbers)))
    first = chunks[numbers[0]]
    if follows_a_piece and joining.continues(first):
        before = chunks[numbers[0] - 1]
        without_prefix = joining.text([before, first]).removeprefix(f"{before.text}\n")
        return without_prefix + text.removeprefix(first.text)
    return text


def _runs(chunks: list[Passage], numbers: list[int]) -> Iterator[list[Passage]]:
    """Yield the chunks in groups that continue each other, so that each group's prefix is printed once."""
    run = [chunks[numbers[0]]]
    for before, number in pairwise(numbers):
        if number != before + 1 or not joining.continues(chunks[number]):
            yield run
            run = []
        run.append(chunks[number])
    yield run


def _notes(revision: Revision) -> list[str]:
    if revision.content.original:
        return ["Bedrock parsed this file for search. This text is docweir's own reading, which has no scanned pages."]
    return []
