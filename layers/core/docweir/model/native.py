"""Rules for files that Bedrock parses itself: their keys, their sidecars, and how to tell that a scan was lost."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from pydantic_core import to_json

from docweir.errors import Hold
from docweir.model import chunk_limits as limits
from docweir.model.blocks import HardPage, Metadata, Value
from docweir.model.holds import HoldCode

NativeSource = Literal["default", "bda", "model"]  # named after its parser

NATIVE_PREFIX = "native/"
PAGE_KEY = "x-amz-bedrock-kb-document-page-number"
PUBLISHED_AT = "docweir_published_at"  # makes every sidecar differ, so that Bedrock cannot skip a file as unchanged
CHUNK_COUNT = "docweir_chunks"  # from our chunker, so that a file is judged only once all of it can be retrieved
MAX_SIDECAR_BYTES = 1024  # on S3 Vectors. Bedrock skips the file of a larger one, and reports no failure
# Kept free for what our chunker adds.
_CHUNK_BYTES = 150
_CHUNK_KEYS = 5
_TYPES = {str: "STRING", int: "NUMBER", float: "NUMBER", bool: "BOOLEAN", list: "STRING_LIST"}
FILE_QUOTA = 1000  # for each of the two paid parsers
FILE_WARNING = 800
_PIECE_LENGTH = 12  # texts are compared in pieces of so many characters, about two words
# A text is new if more than these shares of its pieces and of its words are not in the text layer.
_NEW_PIECES = 0.7
_NEW_WORDS = 0.05
_NOT_WRITING = re.compile(r"(?:https?://|mailto:)\S+|[\W_]+")  # the text parser adds the targets of links


class Original(BaseModel):
    """The stored copy of a file for Bedrock to parse. The inbox may no longer have that version when it is needed."""

    source: NativeSource
    key: str  # its extension is the one that tells Bedrock the format

    @property
    def text_layer(self) -> str:
        """Return the key of its stored `TextLayer`."""
        return f"{self.key}.layer.json"

    def published_key(self, document_id: str) -> str:
        """Return the key under which it is published."""
        extension = self.key.rpartition(".")[2]
        return f"{prefix_of(self.source)}{document_id}.{extension}"


def prefix_of(source: str) -> str:
    return f"{NATIVE_PREFIX}{source}/"


def sidecar(metadata: Metadata, embedded: Iterable[str], published_at: float = 9_999_999_999.999) -> bytes:
    """Return the smallest sidecar for this metadata. Raises Hold if it exceeds a limit.

    `embedded` names the attributes that Bedrock is to embed. The default `published_at` has the most digits that a time
    can have, so that the size can be checked before publishing.
    """
    values = {name: value for name, value in metadata.items() if value not in ("", [])}
    reserved = values.keys() & {PUBLISHED_AT, CHUNK_COUNT}
    if reserved:
        reason = f"The attribute {min(reserved)!r} has a reserved name."
        raise Hold(HoldCode.BAD_METADATA, reason, "Change it in the sidecar.")
    values[PUBLISHED_AT] = round(published_at, 3)
    limits.check_values(values)

    long_forms = {name: _long_form(values[name]) for name in embedded if name in values}
    overhead = limits.size({"metadataAttributes": values | long_forms}) - limits.size(values)
    max_bytes = min(MAX_SIDECAR_BYTES - overhead, limits.MAX_METADATA_BYTES - _CHUNK_BYTES)
    max_keys = limits.MAX_KEYS - _CHUNK_KEYS
    if len(values) > max_keys or not limits.shorten(values, max_bytes):
        reason = (
            f"Its published sidecar would have {limits.size(values):,} bytes in {len(values)} keys, "
            f"and there is room for {max(max_bytes, 0):,} in {max_keys}."
        )
        raise Hold(HoldCode.METADATA_TOO_LARGE, reason, "Shorten or remove attributes in the sidecar.")
    return to_json({"metadataAttributes": values | long_forms})


def _long_form(value: Value) -> dict[str, object]:
    """Return an attribute in the only form that can ask Bedrock to embed it."""
    kind = _TYPES[type(value)]
    return {"value": {"type": kind, to_camel(f"{kind.lower()}_value"): value}, "includeForEmbedding": True}


class TextLayer(BaseModel):
    """All that Bedrock's text parser can find in a file, and the pages on which there is more."""

    format: Literal[1] = 1
    pages: list[str] = []  # only the letters, since parsers differ in their spacing
    scans: list[int] = []
    figures: list[int] = []

    @classmethod
    def of(cls, hard_pages: list[HardPage], texts: Iterable[str]) -> Self:
        scans = [hard.page for hard in hard_pages if hard.reason in ("scan", "garbled")]
        figures = [hard.page for hard in hard_pages if hard.reason == "figure"]
        pages = list(map(_letters, texts)) if scans or figures else []
        return cls(pages=pages, scans=scans, figures=figures)

    def lacks(self, text: str, page: int | None) -> bool:
        """Return whether a chunk's text is not from this layer, so that a parser must have read a picture."""
        if page is not None and {page, page + 1}.isdisjoint(self.scans + self.figures):
            return False  # text parsers differ over formulas, and that says nothing about a figure elsewhere
        letters = _letters(text)
        known = self._letters_near(page, margin=len(letters))
        pieces = [letters[start : start + _PIECE_LENGTH] for start in range(0, len(letters), _PIECE_LENGTH)]
        # The words are compared too, because a table may only have its cells in another order.
        words = list(map(_letters, text.split()))
        return _share_not_in(known, pieces) > _NEW_PIECES and _share_not_in(known, words) > _NEW_WORDS

    def _letters_near(self, page: int | None, margin: int) -> str:
        """Return the letters around a page. The margin is for a chunk that runs on over nearly empty pages."""
        letters = "".join(self.pages)
        if page is None:
            return letters
        start = sum(map(len, self.pages[: max(page - 2, 0)]))
        end = sum(map(len, self.pages[: page + 1]))
        return letters[max(start - margin, 0) : end + margin]

    def lost(self, seen: set[int | None]) -> list[int]:
        """Return the pages whose scan or figure is missing.

        `seen` has the page of each chunk that was read from a picture, or None for such a chunk without a page.
        """
        if None in seen:
            return []  # Bedrock falls back for a whole file, so one such chunk shows that it did not
        # Bedrock does not say whether its parsers count pages from 0 or from 1.
        lost_if_from_1 = [page for page in self.scans if page not in seen]
        lost_if_from_0 = [page for page in self.scans if page - 1 not in seen]
        scans = min(lost_if_from_1, lost_if_from_0, key=len)
        # Parsers differ over what is a figure, so the figures count as lost only if nothing at all was seen.
        figures = [] if seen else self.figures
        return sorted(scans + figures)


def _share_not_in(known: str, pieces: list[str]) -> float:
    """Return the share of the pieces, by length, that the text lacks. Some parsers reverse right-to-left writing."""
    unknown = (piece for piece in pieces if piece not in known and piece[::-1] not in known)
    return sum(map(len, unknown)) / (sum(map(len, pieces)) or 1)


def _letters(text: str) -> str:
    return _NOT_WRITING.sub("", unicodedata.normalize("NFKC", text)).casefold()
