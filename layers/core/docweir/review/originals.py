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

    def recording(self, document: Document) -> tuple[bytes, str]:
        """Return a recording's bytes and media type. The type is never one that a browser would run."""
        media_type = mimetypes.guess_type(document.key)[0] or ""
        if not media_type.startswith(("audio/", "video/")):
            media_type = "video/mp4"
        with self._lock:
            return self._fetch(document).read(), media_type

    def forget(self) -> None:
        """Empty the copy."""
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
                    with pages_file(fetched, document.key, document.content.hidden) as pages, pages.open("rb") as file:
                        self._copy.seek(0)
                        shutil.copyfileobj(file, self._copy)
                        self._copy.truncate()
            except FileNotFoundError as error:
                raise UsageError("The version that was read is no longer in the inbox.") from error
            self._copied = wanted
        self._copy.seek(0)
        return self._copy
