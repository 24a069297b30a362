"""Shows the reviewer the version of a file that was read, as pictures of its pages or as a recording."""

import io
import mimetypes
import shutil
import tempfile
import threading
from pathlib import Path
from typing import IO

from docweir.errors import Hold, UsageError
from docweir.model.record import Document
from docweir.ports import Inbox
from docweir.readers.pictures import draw
from docweir.readers.scans import pages_file

LONGEST_SIDE = 2000  # pixels
PART_BYTES = 4 * 1024 * 1024  # the most of a recording that one request puts in memory


def recording_type(key: str) -> str:
    """Return a recording's media type. It is never one that a browser would run."""
    media_type = mimetypes.guess_type(key)[0] or ""
    return media_type if media_type.startswith(("audio/", "video/")) else "video/mp4"


class Originals:
    """Keeps a copy of one file at a time, so that turning a page does not download the file again."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        # The copy has no name on disk, so it cannot be left behind if the process is killed.
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115
        self._copied: tuple[str, str] | None = None  # the key and version that the copy holds
        self._lock = threading.Lock()  # it guards the copy, and PDFium, which is not thread-safe

    def page(self, document: Document, number: int) -> bytes:
        """Return one page as a JPEG."""
        with self._lock:
            try:
                [picture] = draw(self._fetch(document), [number], LONGEST_SIDE)
            except Hold as error:
                raise UsageError(f"Page {number} of this file cannot be shown as a picture.") from error
        picture.thumbnail((LONGEST_SIDE, 4 * LONGEST_SIDE))
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=90)
        return jpeg.getvalue()

    def recording(self, document: Document, start: int, end: int | None) -> tuple[bytes, int]:
        """Return a recording's bytes from `start`, at most up to `end`, and its whole size."""
        with self._lock:
            file = self._fetch(document)
            size = file.seek(0, io.SEEK_END)
            end = min(size, start + PART_BYTES, size if end is None else end)
            if start >= end:
                raise UsageError(f"The recording has {size:,} bytes, and the range is outside them.")
            file.seek(start)
            return file.read(end - start), size

    def forget(self) -> None:
        """Discard the local copy of the file."""
        with self._lock:
            self._copied = None
            self._copy.truncate(0)

    def close(self) -> None:
        self._copy.close()

    def _fetch(self, document: Document) -> IO[bytes]:
        if not document.content:
            raise UsageError(f"{document.key} has not been read.")
        wanted = document.key, document.content.source_version
        if wanted != self._copied:
            self._copied = None
            try:
                with self._inbox.fetch(*wanted) as fetched:
                    if not isinstance(fetched, Path):
                        return fetched.open()  # a very large recording, which is read from S3 by range
                    hidden, patterns = document.content.hidden, document.content.member_patterns
                    with pages_file(fetched, document.key, hidden, patterns) as pages, pages.open("rb") as file:
                        self._copy.seek(0)
                        shutil.copyfileobj(file, self._copy)
                        self._copy.truncate()
            except FileNotFoundError as error:
                raise UsageError("The version that was read is no longer in the inbox.") from error
            self._copied = wanted
        self._copy.seek(0)
        return self._copy
