"""Reads files into blocks. It imports a format's library only when a file needs it, so the core layer is enough."""

from docweir.model.blocks import Extraction
from docweir.model.files import File, on_disk, size_of
from docweir.model.hidden import HiddenChoice, reading
from docweir.model.skipping import MemberPatterns
from docweir.readers.limits import MAX_FILE_BYTES

__all__ = ["MAX_FILE_BYTES", "READER_VERSION", "check_size", "read"]

READER_VERSION = 3  # raise it when a file would read differently: it is part of every revision


def check_size(file: File) -> None:
    """Raise Hold for a file that is too large to read. It looks only at the file's size and first bytes."""
    if size_of(file) > MAX_FILE_BYTES:
        from docweir.readers.large_files import check_large_file

        check_large_file(file)


def read(file: File, name: str, hidden: HiddenChoice = "omit", patterns: MemberPatterns | None = None) -> Extraction:
    """Read a file by its content, with `name`'s extension as a hint. Raises Hold, even if a native reader crashes.

    `hidden` says what to do with text that a person cannot see. `patterns` choose among the members of an archive.
    """
    if size_of(file) > MAX_FILE_BYTES:
        from docweir.readers.large_files import read_large_file

        return read_large_file(file)
    from docweir.readers.formats import read_file

    with reading(hidden):
        return read_file(on_disk(file), name, patterns)
