"""What a collection with `native` needs before publishing: a stored original, and a stack that has its parser."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath
from posixpath import dirname

from docweir.errors import Hold, Misconfigured
from docweir.model import prices
from docweir.model.blocks import Extraction
from docweir.model.files import File, on_disk
from docweir.model.holds import HoldCode
from docweir.model.native import FILE_QUOTA, FILE_WARNING, NativeSource, Original, TextLayer
from docweir.model.policy import Collection, Policy
from docweir.model.record import Document
from docweir.parsers.preflight import over_cap
from docweir.ports import Ports
from docweir.storage.readings import quarantined

MAX_BYTES = 50_000_000
MAX_IMAGE_BYTES = 3_750_000
PAGE_PRICES = {"default": 0, "bda": prices.BDA_PAGE, "model": prices.MODEL_PAGE}
LOCALLY = "Bedrock's own parsers and chunkers exist only in a stack, so here docweir's read and chunk it."
MOVE_IT = "Move it to a collection without `native`"

_IMAGES = ("png", "jpeg")
PAID_FORMATS = ("pdf", *_IMAGES)  # the paid parsers leave every other format to the default one
_TEXT_EXTENSIONS = {"markdown": "md", "plain": "txt", "json-or-plain": "txt", "html": "html"}  # by detected kind
_TEXT_EXTENSIONS |= {"transcript": "txt", "calendar": "txt"}
_OFFICE_EXTENSIONS = {"zip": ("docx", "xlsx"), "ole": ("doc", "xls"), "table": ("csv",)}


def store_original(
    ports: Ports, document: Document, collection: Collection, key: str, ours: Extraction, file: Callable[[], File]
) -> tuple[Extraction, Original | None]:
    """Store a copy of the file for Bedrock to parse. Raises Hold for a file that Bedrock would refuse.

    `ours` is docweir's own reading, and `key` is where that is stored. Return the reading with new notes, and the copy.
    There is no copy for a collection without `native`, or on a laptop.
    """
    source = collection.native
    if not source:
        return ours, None
    if ports.native is None:
        return replace(ours, notes=[LOCALLY, *ours.notes]), None
    if ours.has_omissions:
        reason = "The file has hidden content, and Bedrock's parser would index it."
        repair = f"{MOVE_IT}, or remove that content. To index it, set `hidden: index` on the collection."
        raise Hold(HoldCode.NATIVE_HIDDEN, reason, repair)

    path = on_disk(file())
    extension = _extension(path, PurePosixPath(document.key).name)
    _check_size(path, extension)
    if source == "default" and ours.unread_pages:
        reason = f"Page {ours.unread_pages[0]} has no usable text, and Bedrock's default parser reads nothing else."
        raise Hold(HoldCode.NATIVE_FORMAT, reason, f"{MOVE_IT}, or with `native: bda`.")
    if extension in PAID_FORMATS:
        _check_cost(document, collection, usd=(ours.pages or 0) * PAGE_PRICES[source])

    original = Original(source=source, key=f"{dirname(key)}/original.{extension}")
    ports.objects.put(quarantined(original.key), _body_for_bedrock(path, extension))
    layer = TextLayer.of(ours.hard_pages, _page_texts(path) if extension == "pdf" else ())
    ports.objects.put(quarantined(original.text_layer), layer.model_dump_json().encode())
    return replace(ours, notes=_notes(source, extension, ours)), original


def _check_size(path: Path, extension: str) -> None:
    size = path.stat().st_size
    limit = MAX_IMAGE_BYTES if extension in _IMAGES else MAX_BYTES
    if size > limit:
        raise Hold(HoldCode.TOO_LARGE, f"The file has {size:,} bytes, and Bedrock takes {limit:,}.", f"{MOVE_IT}.")


def _check_cost(document: Document, collection: Collection, usd: float) -> None:
    is_approved = document.source and document.spend_approved == document.source.version
    hold = over_cap(usd, collection.spend_cap)
    if hold and not is_approved:
        raise hold


def _notes(source: NativeSource, extension: str, ours: Extraction) -> list[str]:
    notes = [f"Bedrock parses and chunks it, in the data source `{source}`."]
    if source == "default" and any(hard.reason == "figure" for hard in ours.hard_pages):
        notes.append("Bedrock's default parser leaves its figures out.")
    if extension not in PAID_FORMATS and any("picture" in note for note in ours.notes):
        notes.append("Bedrock leaves out the pictures in such a file. It reads those of a PDF with `bda` or `model`.")
    return notes


def _extension(path: Path, name: str) -> str:
    """Return the extension that fits the file's content, because Bedrock chooses its parser by the extension."""
    from docweir.readers.detection import detect  # only the extract function has the formats layer
    from docweir.readers.media import probe

    kind = detect(path, name)
    found = probe(path).format if kind == "media" else kind
    if found in PAID_FORMATS:
        return found
    if found in _TEXT_EXTENSIONS:
        return _TEXT_EXTENSIONS[found]
    named = name.rpartition(".")[2].lower()
    if named in _OFFICE_EXTENSIONS.get(kind, ()):
        return named
    reason = "Bedrock's own parsers take only PDF, Word, Excel, CSV, HTML, Markdown, plain text, PNG and JPEG."
    raise Hold(HoldCode.NATIVE_FORMAT, reason, f"{MOVE_IT}, or export it as PDF.")


def _body_for_bedrock(path: Path, extension: str) -> bytes:
    """Return the file's bytes. Text is converted, because Bedrock reads only UTF-8."""
    from docweir.readers.text import decode

    body = path.read_bytes()
    return decode(body).encode() if extension in ("csv", *_TEXT_EXTENSIONS.values()) else body


def _page_texts(path: Path) -> Iterator[str]:
    """Yield each page's whole text layer, with the running headers and stamps that our reader leaves out."""
    import pypdfium2

    with closing(pypdfium2.PdfDocument(path)) as document:
        for page in document:
            with closing(page):
                yield page.get_textpage().get_text_bounded()


def check_policy(ports: Ports, policy: Policy, files: Mapping[NativeSource | None, int]) -> list[str]:
    """Return warnings about the policy's `native` collections.

    Raises Misconfigured for a parser that the stack lacks.

    `files` has the number of files that each of Bedrock's parsers would have.
    """
    sources = {collection.prefix: collection.native for collection in policy.collections if collection.native}
    if ports.native is None:
        return [f'"{prefix}" has `native: {source}`. {LOCALLY}' for prefix, source in sources.items()]
    for prefix, source in sources.items():
        if source not in ports.native:
            raise Misconfigured(f'"{prefix}" has `native: {source}`, which the stack lacks. {how_to_deploy(source)}')
    warnings = [quota_warning(source, count) for source, count in files.items() if source]
    return [warning for warning in warnings if warning]


def how_to_deploy(source: str) -> str:
    return f"Deploy it with {source} among its NativeSources."


def quota_warning(source: str, files: int) -> str | None:
    """Return a warning if a paid parser's data source is nearly full."""
    if source == "default" or files < FILE_WARNING:
        return None
    return f"Native parser quota: `{source}` has {files:,} files, and any past {FILE_QUOTA:,} are held."
