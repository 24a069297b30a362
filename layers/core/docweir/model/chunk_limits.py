"""What Bedrock and S3 Vectors accept of a chunk, and how metadata is made to fit."""

import json
import math

from docweir.errors import Hold
from docweir.model.access import AUDIENCE_KEYS
from docweir.model.blocks import Metadata, Value
from docweir.model.holds import HoldCode

MAX_TEXT_BYTES = 8000
MAX_METADATA_BYTES = 1000
MAX_KEYS = 35
MAX_KEY_LENGTH = 100
MAX_LIST_LENGTH = 10
# Our own limits for one document, which keep the chunker within its memory.
MAX_CHUNKS = 550_000  # a table of figures at the limit of cells makes 500,000
MAX_TOTAL_CHARACTERS = 150_000_000

DOCUMENT_KEYS = frozenset(
    {"source_id", "source_key", "source_version", "revision", "updated_at"}
    | {"tenant", *AUDIENCE_KEYS, "sensitivity", "trust", "modality"}
)
# Only a chunk that continues the section of the chunk before it has this key. The value is where its new text
# starts, after the prefix and whatever else it repeats. Search needs both facts to join chunks into a passage.
CONTINUES_AT = "continues_at"
PICTURE_NUMBER = "docweir_picture"  # only a picture that is indexed by its look has it, counted from 0
CHUNK_KEYS = frozenset(
    {"chunk_id", "confidence_band", "section", "page_start", "page_end", "start_seconds", "end_seconds", "speaker"}
    | {"member_path", CONTINUES_AT, PICTURE_NUMBER}
)
RESERVED_KEYS = DOCUMENT_KEYS | CHUNK_KEYS
_BEDROCK_PREFIXES = ("x-amz-bedrock", "amazon_bedrock_")

# The steps for shortening metadata: a key, and the bytes that its value keeps at least. The least useful go first.
_SHORTENING = (
    *(("section", 160), ("speaker", 60), ("member_path", 160), ("source_key", 160)),
    *(("section", 40), ("member_path", 40), ("source_key", 40)),
)
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def is_reserved(key: str) -> bool:
    """Return whether the key belongs to docweir or to Bedrock, so that no attribute or record may set it."""
    return key.lower() in RESERVED_KEYS or is_bedrocks(key)


def is_bedrocks(key: str) -> bool:
    """Return whether the key has one of the prefixes that Bedrock keeps for itself."""
    return key.lower().startswith(_BEDROCK_PREFIXES)


def size(metadata: object) -> int:
    """Return the number of bytes as compact UTF-8 JSON."""
    return len(_encode(metadata).encode())


def as_strings(metadata: Metadata) -> Metadata:
    """Return the metadata with every value as a string, for the setting `strings_only`."""
    return {key: as_string(value) for key, value in metadata.items()}


def as_string(value: Value) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value)


def shorten(metadata: Metadata, limit: int = MAX_METADATA_BYTES) -> bool:
    """Replace the middle of long citation values with "…", in place. Return whether the metadata now fits."""
    excess = size(metadata) - limit
    for key, floor in _SHORTENING:
        if excess <= 0:
            break
        value = metadata.get(key)
        if isinstance(value, str) and len(value.encode()) > floor:
            metadata[key] = _cut_middle(value, max(len(value.encode()) - excess, floor))
            excess = size(metadata) - limit
    return excess <= 0


def _cut_middle(text: str, max_bytes: int) -> str:
    """Shorten the text to this size. A third comes from its start and the rest from its end, which says more."""
    encoded = text.encode()
    keep = max_bytes - len("…".encode())
    start = encoded[: keep // 3]
    end = encoded[len(encoded) - (keep - keep // 3) :]
    return f"{start.decode(errors='ignore')}…{end.decode(errors='ignore')}"


def fits(metadata: Metadata) -> bool:
    """Return whether the metadata is within the limits as it is."""
    return len(metadata) <= MAX_KEYS and size(metadata) <= MAX_METADATA_BYTES


def fit(metadata: Metadata) -> None:
    """Shorten the metadata's citation values in place. Raise Hold if it is still over a limit."""
    if len(metadata) > MAX_KEYS:
        raise Hold(
            HoldCode.METADATA_TOO_LARGE,
            f"A chunk would have {len(metadata)} metadata keys, and the limit is {MAX_KEYS}.",
            f"Remove {len(metadata) - MAX_KEYS} of the sidecar's attributes.",
        )
    if not shorten(metadata):
        raise Hold(
            HoldCode.METADATA_TOO_LARGE,
            f"A chunk would have {size(metadata):,} bytes of metadata, and the limit is {MAX_METADATA_BYTES:,}.",
            "Shorten or remove attributes in the sidecar, or named groups in the record pattern.",
        )


def check_totals(chunks: int, characters: int = 0) -> None:
    """Raise Hold if a document has made too many chunks, or too much text."""
    if chunks > MAX_CHUNKS or characters > MAX_TOTAL_CHARACTERS:
        reason = f"It makes more than {MAX_CHUNKS:,} chunks, or more than {MAX_TOTAL_CHARACTERS:,} characters of them."
        raise Hold(HoldCode.TOO_LARGE, reason, "Split it into smaller files, or raise the collection's max_tokens.")


def check_values(metadata: Metadata) -> None:
    """Raise Hold for an attribute that would make Bedrock refuse or skip the document."""
    for key, value in metadata.items():
        if is_bedrocks(key) or key in CHUNK_KEYS:
            problem = "has a reserved name"
        elif not 0 < len(key) <= MAX_KEY_LENGTH:
            problem = f"needs a name of 1 to {MAX_KEY_LENGTH} characters"
        elif isinstance(value, list) and (len(value) > MAX_LIST_LENGTH or "" in value):
            problem = f"must list at most {MAX_LIST_LENGTH} strings, none of them empty"
        elif isinstance(value, float) and not math.isfinite(value):
            problem = "is not a finite number"
        else:
            continue
        raise Hold(
            HoldCode.BAD_METADATA, f"The attribute {key[:MAX_KEY_LENGTH]!r} {problem}.", "Change it in the sidecar."
        )
