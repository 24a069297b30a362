"""Files that hold other files: messages, mailboxes and ZIP archives.

The scanned pages of all the files inside are numbered from 1, as if they were one PDF. `readers.scans` makes that PDF
for a parser or a reviewer, so a scan inside a container takes the same path as any other.
"""

import tempfile
from pathlib import Path

from docweir.errors import Hold
from docweir.model.blocks import Extraction
from docweir.model.skipping import MemberPatterns
from docweir.readers.containers.bundle import Bundle, PastLimit, Unpacking


def read_container(path: Path, kind: str, scans_pdf: str = "", patterns: MemberPatterns | None = None) -> Extraction:
    """Read a container of this kind. If `scans_pdf` is a path, also write the scanned pages there."""
    with tempfile.TemporaryDirectory(prefix="docweir-") as folder:
        bundle = Bundle(Unpacking(Path(folder)), patterns=patterns)
        try:
            bundle.read(path, kind)
        except PastLimit as error:
            hold: Hold = error.args[0]
            raise hold from None
        if scans_pdf:
            from docweir.readers.containers.scanned_pages import write_pdf

            write_pdf(bundle.scans, Path(scans_pdf))
        return bundle.extraction()
