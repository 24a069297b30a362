"""The result of reading a file. These are plain dataclasses, because the chunker builds millions of them."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Literal

from docweir.model.parser_specs import PARSERS, Parser

Kind = Literal["heading", "paragraph", "list", "table", "code", "figure", "utterance"]
Modality = Literal["document", "image", "audio", "video"]
Band = Literal["high", "medium", "low", "unscored"]
Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the page
Value = bool | int | float | str | list[str]
Metadata = dict[str, Value]

CONFIDENCE_BANDS = (0.85, 0.70)  # by default, the least confidence that counts as high, and as medium


def band(score: float | None, bands: tuple[float, float]) -> Band:
    """Return "high", "medium", "low" or "unscored" for a confidence. `bands` has the lowest high and medium scores."""
    if score is None:
        return "unscored"
    score = round(score, 6)  # 1 - 3/10 must not fall short of 0.7
    high, medium = bands
    if score >= high:
        return "high"
    return "medium" if score >= medium else "low"


@dataclass(slots=True)
class Block:
    """One heading, paragraph, table or other piece of a document.

    `text` is what a person sees, unescaped. For a table it is the caption. A list has one block for each item, and
    its text begins with the item's marker.
    """

    kind: Kind
    text: str = ""
    level: int = 0  # a heading's level from 1, or a list item's depth from 0
    rows: list[list[str]] | None = None  # a table's cells; every row has the same length
    header_rows: int = 0
    row_pages: list[int] | None = None  # each row's page, when a table runs over pages
    language: str | None = None  # of code
    page: int | None = None  # from 1; a slide is a page
    page_end: int | None = None  # only when the block runs on to a later page
    box: Box | None = None
    start_seconds: float | None = None
    end_seconds: float | None = None
    speaker: str | None = None
    confidence: float | None = None  # 0 to 1: the score of its page, as the gate judges it
    crop: str | None = None  # where a parser left a figure's picture
    # The path of the attachment or archive member that it is from. Such a block's page counts scans, and is not cited.
    member: str | None = None
    member_pages: list[int] | None = None  # its first and last page inside that member

    def with_text(self, text: str) -> "Block":
        """Return a copy with another text. This is several times faster than `dataclasses.replace`."""
        copy = Block(*_block_values(self))
        copy.text = text
        return copy

    def __reduce__(self) -> tuple[type["Block"], tuple[object, ...]]:
        """Pickle the values alone, which is three times faster. Readers send their blocks from a child process."""
        return Block, _block_values(self)

    @property
    def pages(self) -> range:
        """Return every page that the block touches."""
        if self.page is None:
            return range(0)
        return range(self.page, max(self.page_end or self.page, *self.row_pages or [0]) + 1)


_block_values = attrgetter(*(each.name for each in fields(Block)))


@dataclass(slots=True)
class HardPage:
    """A page that a parser would read better than our own reader did."""

    page: int
    reason: Literal[
        "scan", "garbled", "invisible-text", "lost-text", "doubtful-table", "figure", "formula", "lost-letters"
    ]
    read_by: Parser | None = None  # None while our own reading, if any, is all there is

    @property
    def has_usable_text(self) -> bool:
        return self.reason in ("doubtful-table", "figure", "formula", "lost-letters")


@dataclass(slots=True)
class Word:
    """A word that a parser was not sure of."""

    text: str  # empty for ink that yielded no text
    confidence: float
    box: Box | None = None
    start_seconds: float | None = None


@dataclass(slots=True)
class PageScore:
    """How sure a parser was of one page, or of one stretch of a recording."""

    page: int | None
    words: int  # the weak ones included
    weak: list[Word] = field(default_factory=list)
    start_seconds: float | None = None
    sound: list[Box] = field(default_factory=list, compare=False)  # where the confident words are; never stored
    lost_lines: int = 0  # lines of writing that yielded no text; `weak` has their places

    @property
    def score(self) -> float | None:
        """Return the share of words that the parser was sure of, or None if there are no words."""
        return 1 - len(self.weak) / self.words if self.words else None


@dataclass(slots=True)
class Field:
    """A blueprint's field, a form's key, a query's answer or a signature."""

    name: str  # a path, as in "seller.name" or "lines[2].amount"
    value: bool | int | float | str  # "" when it was not found
    confidence: float | None = None
    page: int | None = None
    box: Box | None = None


@dataclass(slots=True)
class Part:
    """One document in a file that holds several, or else the whole file, with the fields that a parser found in it."""

    parser: Parser
    document_type: str | None = None  # the blueprint's name; None when none matched
    confidence: float | None = None  # of that match
    pages: list[int] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)


@dataclass(slots=True)
class Harm:
    """A moderation label that a parser gave to a picture or a recording."""

    categories: list[str]  # from the most general one down to the label itself
    confidence: float | None = None  # the highest anywhere in the file
    start_seconds: float | None = None  # where it is highest
    page: int | None = None  # the same, in a TIFF of several pages

    @property
    def name(self) -> str:
        return self.categories[-1]


@dataclass(slots=True)
class Extraction:
    """A whole file as it was read. It does not depend on the file's key or sidecar."""

    blocks: list[Block]
    title: str | None = None
    modality: Modality = "document"
    pages: int | None = None
    hard_pages: list[HardPage] = field(default_factory=list)  # one entry a page, with its most serious reason
    notes: list[str] = field(default_factory=list)  # whatever was left unread, for `status`
    format: Literal[1] = 1
    seconds: float | None = None  # the length of a recording
    parser: Parser | None = None  # the last one that was given any of the file
    scores: list[PageScore] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    attributes: Metadata = field(default_factory=dict)  # `moderation`, `iab_categories` and `logos`, to filter on
    harms: list[Harm] = field(default_factory=list)
    has_omissions: bool = False  # the file holds hidden or skipped content, so nobody may be handed the whole file
    has_unread_parts: bool = False  # such as attached files and tracked deletions, so search does not link the original
    has_inner_scans: bool = False  # its pages are the scanned pages of its attachments or members, in one sequence
    scans_hash: str = ""  # names that sequence, so that a parser's reply is never taken for another one
    contexts: dict[str, str] = field(default_factory=dict)  # what a model wrote about each chunk, by its fingerprint

    @property
    def unread_pages(self) -> list[int]:
        """Return the pages with content, but no usable text, that no parser has read."""
        return [hard.page for hard in self.hard_pages if not hard.has_usable_text and not hard.read_by]

    @property
    def latin_only_pages(self) -> list[int]:
        """Return the pages whose only text came from a parser that cannot read every script."""
        parsed = (hard for hard in self.hard_pages if not hard.has_usable_text)
        return [hard.page for hard in parsed if hard.read_by and PARSERS[hard.read_by].letters]

    @property
    def crops(self) -> list[str]:
        """Return the keys of the figures' pictures."""
        return [block.crop for block in self.blocks if block.crop]

    @property
    def awaits_transcript(self) -> bool:
        return self.modality in ("audio", "video") and self.parser is None
