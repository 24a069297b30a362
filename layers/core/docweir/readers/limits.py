"""The limits on a file's size and content, and the `Hold` errors that every reader shares."""

from docweir.errors import Hold
from docweir.model.blocks import Block
from docweir.model.files import MAX_COPIED_BYTES
from docweir.model.holds import HoldCode

MB = 1_000_000
MAX_FILE_BYTES = MAX_COPIED_BYTES
MAX_RECORDING_BYTES = {"audio": 2048 * MB, "video": 10_240 * MB}  # Bedrock Data Automation's limits
MAX_TEXT_BYTES = 50 * MB  # Bedrock takes no larger file, so more text than this could not be published
MAX_MAIL_BYTES = 150 * MB  # the most that Exchange sends; parsing it takes nine times as much memory
MAX_UNPACKED_BYTES = 1000 * MB  # of an archive or a zipped format
MAX_XML_BYTES = 100 * MB  # of one part that is held in memory, where it takes ten times as much
MAX_CELLS = 5_000_000
MAX_BLOCKS = 1_000_000  # the gate takes 1.4 GB for this many
MAX_MEMORY_BYTES = 2400 * MB  # of a reader's process, which shares a function's 3,008 MB with its caller
MAX_NESTING = 200
MAX_NESTED_MAIL = 10
MAX_ARCHIVE_DEPTH = 5
MAX_ARCHIVE_MEMBERS = 10_000


def check_size(size: int, limit: int, what: str = "The file") -> None:
    if size > limit:
        raise too_large(f"{what} takes {size:,} bytes, and the limit is {limit // MB:,} MB.")


def check_format_size(size: int, kind: str) -> None:
    """Raise Hold if `size`, in bytes, is over the limit for this kind of file."""
    if kind in ("eml", "msg", "notebook"):  # most of such a file is usually pictures and attachments
        check_size(size, MAX_MAIL_BYTES, "The notebook" if kind == "notebook" else "The message")
    elif kind in ("pdf", "zip", "ole", "rtf", "media", "mbox", "archive"):
        check_size(size, MAX_FILE_BYTES)
    else:
        check_size(size, MAX_TEXT_BYTES, "The text")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        reason = f"The file's tables have more than {MAX_CELLS:,} cells."
        raise Hold(HoldCode.TOO_MANY_CELLS, reason, "Split it into smaller files, or remove unused rows and columns.")


def check_blocks(count: int) -> None:
    if count > MAX_BLOCKS:
        raise too_large(f"The file has more than {MAX_BLOCKS:,} paragraphs, headings and list items.")


def check_reading(blocks: list[Block]) -> None:
    """Raise Hold if a reader made too many blocks or too much text.

    A small file can make much text, by repeating a long key or a shared string.
    """
    check_blocks(len(blocks))
    check_characters(count_characters(blocks))


def count_characters(blocks: list[Block]) -> int:
    count = 0
    for block in blocks:
        count += len(block.text)
        for row in block.rows or ():
            count += sum(map(len, row))
    return count


def check_characters(count: int) -> None:
    if count > MAX_TEXT_BYTES:
        raise too_large(f"The file's text comes to more than {MAX_TEXT_BYTES // MB} MB.")


def check_nesting(depth: int, limit: int = MAX_NESTING) -> None:
    if depth > limit:
        raise too_deep()


def too_large(reason: str) -> Hold:
    return Hold(HoldCode.TOO_LARGE, reason, "Split it into smaller files.")


def too_deep() -> Hold:
    repair = "Flatten its structure and upload it again."
    return Hold(HoldCode.TOO_DEEP, "The file's parts are nested too deeply.", repair)


def empty() -> Hold:
    return Hold(HoldCode.EMPTY, "The file has no content.", "Upload it again with its content, or delete it.")


def damaged(reason: str = "The file is cut short or damaged.") -> Hold:
    return Hold(HoldCode.DAMAGED, reason, "Check that it opens, save it again and upload the whole file.")


def encrypted() -> Hold:
    return Hold(HoldCode.PASSWORD, "The file needs a password.", "Upload a copy saved without a password.")


def unsupported(what: str) -> Hold:
    repair = "Export it as PDF, DOCX, XLSX or text."
    return Hold(HoldCode.UNSUPPORTED, f"The file is {what}, which cannot be read.", repair)
