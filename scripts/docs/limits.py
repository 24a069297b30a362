"""The table of limits. Each number is read from the constant that enforces it."""

from docweir.governance import apply
from docweir.indexing import native
from docweir.model import access, attributes, chunk_limits, contexts, filters, manifest, pictures
from docweir.parsers import recordings
from docweir.readers import limits as reading
from docweir.readers import media, pdf, sidecar
from docweir.search import fetch
from scripts.docs.tables import table

_REFUSED = "refused"

# What is limited, the limit, its unit, and what happens past it
_LIMITS = [
    ("A video", reading.MAX_RECORDING_BYTES["video"], "bytes", "`too-large`"),
    ("An audio file", reading.MAX_RECORDING_BYTES["audio"], "bytes", "`too-large`"),
    ("Any other file", reading.MAX_FILE_BYTES, "bytes", "`too-large`"),
    ("A mail message or a notebook", reading.MAX_MAIL_BYTES, "bytes", "`too-large`"),
    ("A text file, or the text of any file", reading.MAX_TEXT_BYTES, "bytes", "`too-large`"),
    ("An archive or a zipped format, unpacked", reading.MAX_UNPACKED_BYTES, "bytes", "`too-large`"),
    ("An archive, with the archives in it", reading.MAX_ARCHIVE_MEMBERS, "files", "`too-large`"),
    ("One XML part of a document or a presentation", reading.MAX_XML_BYTES, "bytes", "`too-large`"),
    ("A document's paragraphs, headings and list items", reading.MAX_BLOCKS, "", "`too-large`"),
    ("A document's chunks", chunk_limits.MAX_CHUNKS, "", "`too-large`"),
    ("The text of all its chunks", chunk_limits.MAX_TOTAL_CHARACTERS, "characters", "`too-large`"),
    ("An image", media.MAX_PIXELS, "pixels", "`too-large`"),
    ("Memory to read one file, on Linux", reading.MAX_MEMORY_BYTES, "bytes", "`too-large`"),
    ("A PDF", pdf.MAX_PAGES, "pages", "`too-many-pages`"),
    ("Cells, CSV lines or JSON fields", reading.MAX_CELLS, "", "`too-many-cells`"),
    ("Nesting in HTML or JSON", reading.MAX_NESTING, "levels", "`too-deep`"),
    ("Archives inside archives", reading.MAX_ARCHIVE_DEPTH, "levels", "`too-deep`"),
    ("Messages inside messages", reading.MAX_NESTED_MAIL, "levels", "a note"),
    ("A recording", recordings.MAX_MINUTES, "minutes", "`parser-refused`"),
    ("A file under `native`", native.MAX_BYTES, "bytes", "`too-large`"),
    ("A picture under `native`", native.MAX_IMAGE_BYTES, "bytes", "`too-large`"),
    ("A sidecar", sidecar.MAX_SIDECAR_BYTES, "bytes", "`bad-sidecar`"),
    ("A sidecar's attributes", sidecar.MAX_ATTRIBUTES, "", "`bad-sidecar`"),
    ("An attribute's name", chunk_limits.MAX_KEY_LENGTH, "characters", "`bad-sidecar`"),
    ("A string in a sidecar", sidecar.MAX_STRING, "characters", "`bad-sidecar`"),
    ("A list in a sidecar", chunk_limits.MAX_LIST_LENGTH, "strings", "`bad-sidecar`"),
    ("A chunk's text", chunk_limits.MAX_TEXT_BYTES, "bytes", "it is split"),
    ("A chunk's metadata", chunk_limits.MAX_METADATA_BYTES, "bytes", "`metadata-too-large`"),
    ("A chunk's metadata keys", chunk_limits.MAX_KEYS, "", "`metadata-too-large`"),
    ("A document's chunks that get `chunk_context`", contexts.MAX_CHUNKS, "", "a note"),
    ("A document's pictures that are indexed by their look", pictures.MAX_PICTURES, "", "a note"),
    ("A manifest", manifest.MAX_BYTES, "bytes", "`bad-manifest`"),
    ("A manifest's names", manifest.MAX_NAMES, "", "`bad-manifest`"),
    ("The policy, compressed", apply.MAX_PACKED_BYTES, "bytes", _REFUSED),
    ("A collection's audiences", access.MAX_AUDIENCES, "", _REFUSED),
    ("A collection's `attributes`", attributes.MAX_ATTRIBUTES, "", _REFUSED),
    ("Their longest possible values, together", attributes.MAX_BYTES, "bytes", _REFUSED),
    ("A query", filters.MAX_QUERY_CHARACTERS, "characters", _REFUSED),
    ("The hits of one search", filters.MAX_RESULTS, "", _REFUSED),
    ("A filter's values, with the caller's tenant and audiences", filters.MAX_CONSTRAINTS, "", _REFUSED),
    ("A filter group's members", filters.MAX_MEMBERS, "", _REFUSED),
    ("One piece from `fetch`", fetch.MAX_CHARACTERS, "characters", _REFUSED),
]


def limits() -> str:
    rows = [(subject, _amount(number, unit), result) for subject, number, unit, result in _LIMITS]
    return table(("What", "Limit", "Past the limit"), rows)


def _amount(number: float, unit: str) -> str:
    if unit == "bytes" and number >= reading.MB:
        return f"{number / reading.MB:,g} MB"
    return f"{number:,} {unit}"
