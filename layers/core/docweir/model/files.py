"""What the inbox hands to a step: a file on disk, or a very large one that stays in S3."""

from collections.abc import Hashable
from pathlib import Path
from typing import BinaryIO, Protocol

from docweir.errors import Hold
from docweir.model.holds import HoldCode

MAX_COPIED_BYTES = 500_000_000  # the inbox makes no copy of a larger file. Only a recording may be that large


class RemoteFile(Hashable, Protocol):
    """One version of an S3 object that must never pass through a function's memory or disk."""

    @property
    def size(self) -> int: ...

    @property
    def etag(self) -> str:
        """Return S3's tag for the bytes. Other bytes have another tag, but the same bytes may have one too."""

    def open(self) -> BinaryIO:
        """Return a stream that fetches only the ranges that are read."""

    def copy_to(self, bucket: str, key: str) -> None:
        """Copy the object inside S3."""


File = Path | RemoteFile


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.size


def open_file(file: File) -> BinaryIO:
    return file.open("rb") if isinstance(file, Path) else file.open()


def on_disk(file: File) -> Path:
    """Return the file's path, for a step that needs all of it. Raises Hold if it was too large to fetch."""
    if isinstance(file, Path):
        return file
    reason = f"The file has {file.size:,} bytes, and the limit is {MAX_COPIED_BYTES:,}."
    raise Hold(HoldCode.TOO_LARGE, reason, "Split it into smaller files.")
