"""Provide the file whose pages an extraction's page numbers refer to, for a parser or a reviewer."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from docweir.model.hidden import HiddenChoice, reading
from docweir.model.skipping import MemberPatterns


@contextmanager
def pages_file(
    path: Path, name: str, hidden: HiddenChoice = "omit", patterns: MemberPatterns | None = None
) -> Iterator[Path]:
    """Yield the file itself or, for a message or an archive, a PDF of the scanned pages inside it."""
    from docweir.readers import formats
    from docweir.readers.detection import container_kind

    kind = container_kind(path, PurePosixPath(name).name)
    if not kind:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="docweir-") as folder:
        pdf = Path(folder, "scans.pdf")
        with reading(hidden):
            extraction = formats.read_isolated("containers:read_container", path, kind, str(pdf), patterns)
        yield pdf if extraction.pages else path
