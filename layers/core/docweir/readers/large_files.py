"""Reads the headers of a file that is too large to read whole. Only a recording may be that large."""

from pathlib import Path

from docweir.model.blocks import Extraction
from docweir.model.files import File, open_file, size_of
from docweir.readers import limits
from docweir.readers.detection import starts_like_recording
from docweir.readers.formats import read_isolated

_SIGNATURE_BYTES = 16


def check_large_file(file: File) -> None:
    """Raise Hold unless the file starts like a recording, and could be a video that is small enough."""
    with open_file(file) as stream:
        is_recording = starts_like_recording(stream.read(_SIGNATURE_BYTES))
    limits.check_size(size_of(file), limits.MAX_RECORDING_BYTES["video"] if is_recording else limits.MAX_FILE_BYTES)


def read_large_file(file: File) -> Extraction:
    """Return a recording's extraction, which has no text until it is transcribed. Raises Hold for any other file."""
    check_large_file(file)
    if isinstance(file, Path):
        extraction = read_isolated("media:read_media", file)
    else:
        from docweir.readers.media import read_media

        extraction = read_media(file)  # a reader's child process cannot reach S3
    limit = limits.MAX_RECORDING_BYTES.get(extraction.modality, limits.MAX_FILE_BYTES)
    limits.check_size(size_of(file), limit, f"The {extraction.modality} file")
    return extraction
