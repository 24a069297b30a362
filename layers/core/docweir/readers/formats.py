"""Call the reader of a file's format, in a child process where a crash or a hang is possible.

A format is called a "kind" here. To add one:

- Give its extensions, and its signature or look, in `detection.py`. An unknown extension is read as plain text.
- Name its reader in `_FILE_READERS` or `_TEXT_READERS`. A kind that is in neither is read as source code.
- If odd text can stall its reader, name it in `_SAFE_BYTES`, so that small files get a child process too.
- If it is text, name it in `_TEXT_EXTENSIONS` in `indexing/native.py`, or a collection with `native` holds the file.
  Name it also in `_save` in `containers/mail.py`, or an attachment's declared charset is ignored.
- If it is not text, give its size limit in `limits.check_format_size`.
- Raise `READER_VERSION` in this package's `__init__.py`, and add a row to `docs/reference/formats.md`.
- Give it a sample in `tests/unit/readers/fuzz/`.
"""

import pkgutil
import re
from itertools import islice
from pathlib import Path

from docweir.errors import Hold
from docweir.model import hidden
from docweir.model.blocks import Block, Extraction
from docweir.model.holds import HoldCode
from docweir.model.skipping import MemberPatterns
from docweir.readers import limits
from docweir.readers.detection import container_kind, detect
from docweir.readers.text import decode, needs_page_tree, without_terminal_codes

# These take a path. They use native code, or a parser that odd input can stall.
_FILE_READERS = {
    "pdf": "pdf:read_pdf",
    "zip": "office:read_zip",
    "ole": "office:read_ole",
    "rtf": "office:read_rtf_file",
    "flat-odf": "office:read_flat_opendocument",
    "media": "media:read_media",
    "html": "html:read_html_file",
}
# These take text. Any kind that is in neither table is the language of source code.
_TEXT_READERS = {
    "markdown": "markdown:parse",
    "plain": "chunking:read_plain",
    "table": "readers.delimited:read_delimited",
    "json": "readers.records:read_json",
    "json-or-plain": "readers.records:read_json_or_plain",
    "notebook": "readers.notebooks:read_notebook",
    "calendar": "readers.calendars:read_calendar",
    "transcript": "readers.transcripts:read_transcript",
}
_MAY_HOLD_FILES = ("eml", "mbox", "zip", "ole")
# How many bytes of text need no child process. An odd table or JSON file costs the square of its size.
_SAFE_BYTES = {"table": 50_000, "json": 50_000, "json-or-plain": 50_000, "notebook": 0, "calendar": 0}
_USUALLY_SAFE_BYTES = 1_000_000
_BLOCK_STARTS = {"plain": r"\n\n\S", "markdown": r"\n(?:\n|[-*] |#{1,6} )\S"}


def read_file(path: Path, name: str, patterns: MemberPatterns | None = None) -> Extraction:
    size = path.stat().st_size
    limits.check_size(size, limits.MAX_FILE_BYTES)
    kind = detect(path, name)
    limits.check_format_size(size, kind)
    with hidden.reading() as omissions:
        if kind in _MAY_HOLD_FILES:
            extraction = read_isolated("formats:read_container_or_office", path, name, kind, patterns)
        elif kind in _FILE_READERS:
            extraction = read_isolated(_FILE_READERS[kind], path)
        elif size > _SAFE_BYTES.get(kind, _USUALLY_SAFE_BYTES):
            extraction = read_isolated("formats:read_text", path, kind)
        else:
            extraction = read_text(path, kind)
        omissions.add_to(extraction)
    if not extraction.blocks and not extraction.hard_pages and kind != "media":
        raise _no_text(extraction) if extraction.notes else limits.empty()
    return extraction


def read_isolated(reader: str, path: Path, *arguments: object) -> Extraction:
    """Call a reader of this package, named as "module:function", in a child process."""
    from docweir.readers import isolation

    seconds = isolation.seconds_allowed(path.stat().st_size)
    return isolation.run(f"docweir.readers.{reader}", path, seconds, *arguments)


def read_container_or_office(path: Path, name: str, kind: str, patterns: MemberPatterns | None = None) -> Extraction:
    """Read a ZIP or OLE file, as an archive, an Outlook message or an Office document.

    They start with the same bytes, so the file must be opened to tell them apart.
    """
    container = container_kind(path, name)
    if container:
        from docweir.readers.containers import read_container

        return read_container(path, container, patterns=patterns)
    extraction: Extraction = pkgutil.resolve_name(f"docweir.readers.{_FILE_READERS[kind]}")(path)
    return extraction


def read_text(path: Path, kind: str) -> Extraction:
    data = path.read_bytes()
    if kind == "calendar":  # a long line may be folded in the middle of a character
        data = re.sub(rb"\r?\n[ \t]", b"", data)
    text = without_terminal_codes(decode(data))
    if not text or text.isspace():
        raise limits.empty()
    if kind in _BLOCK_STARTS:  # a quick refusal; the exact count follows
        starts = re.finditer(_BLOCK_STARTS[kind], text)
        limits.check_blocks(sum(1 for _ in islice(starts, limits.MAX_BLOCKS + 1)))
    if kind == "markdown" and needs_page_tree(text):
        return read_isolated("html.styled_markdown:read_styled_markdown_file", path)
    if kind not in _TEXT_READERS:
        return Extraction([Block("code", text.strip("\n"), language=kind)])
    # Readers are imported by name, so that each file pays only for its own.
    result = pkgutil.resolve_name(f"docweir.{_TEXT_READERS[kind]}")(text)
    return result if isinstance(result, Extraction) else Extraction(result)


def _no_text(extraction: Extraction) -> Hold:
    # A hold's reason is logged, so it takes no note that names a sheet or an attachment.
    safe_notes = " ".join(note for note in extraction.notes if re.match(r"Not read: \d|Left out: |Skipped: \d", note))
    reason = f"The file has no text that can be read. {safe_notes or 'No sheet, attachment or member could be read.'}"
    return Hold(HoldCode.NO_TEXT, reason, "Export it as PDF, so that a parser can read its pages.")
