"""Finds the format and size of an image or a recording. Their text is left to a parser."""

import io
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from PIL import Image, ImageSequence, UnidentifiedImageError
from pymediainfo import MediaInfo

from docweir.errors import Hold
from docweir.model.blocks import Extraction, HardPage, Modality
from docweir.model.files import File, RemoteFile
from docweir.model.holds import HoldCode
from docweir.readers import limits
from docweir.readers.ink.sizes import is_too_small_for_a_word

IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP")
MAX_PIXELS = 80_000_000  # for each page. A3 at 600 dpi has 70 million
MAX_HEADER_BYTES = 64 * limits.MB  # read from a recording in S3. The index of a four-hour MP4 has about 20 MB
_LENGTH_IN_FIRST_HEADER = ("avi", "mkv", "webm")
_CONTAINERS = {"MPEG Audio": "mp3", "Wave": "wav", "Matroska": "mkv", "MPEG-4": "mp4", "QuickTime": "mov"}


@dataclass(frozen=True)
class Probe:
    """The facts about an image or a recording that a parser's limits are checked against."""

    modality: Modality
    format: str  # by content, in lower case: jpeg, png, tiff, mp3, wav, flac, ogg, m4a, mp4, mov, mkv, webm, avi…
    pages: int | None = None
    width: int | None = None  # in pixels, the largest of any page
    height: int | None = None
    seconds: float | None = None  # a streamed recording may not state its length
    audio_tracks: int = 0
    channels: int | None = None
    sample_rate: int | None = None
    title: str | None = None
    video_codec: str | None = None
    frame_rate: float | None = None
    tiny_pages: tuple[int, ...] = ()  # too small to hold a word


def read_media(file: File) -> Extraction:
    """Return an extraction with no text. Each page of an image is marked as a scan, for a parser to read."""
    found = probe(file)
    pages = [page for page in range(1, (found.pages or 0) + 1) if page not in found.tiny_pages]
    if found.tiny_pages and not pages:
        reason = f"The picture has {found.width} x {found.height} pixels, which is too small to hold a word."
        raise Hold(HoldCode.NO_TEXT, reason, "Delete it, or upload it at its full size.")
    scans = [HardPage(page, "scan") for page in pages]
    notes = [f"Page {page} is too small to hold a word, and was not read." for page in found.tiny_pages]
    return Extraction([], found.title, found.modality, found.pages, scans, notes, seconds=found.seconds)


def probe(file: File) -> Probe:
    """Return the file's format, size in pixels, length and so on.

    Raises Hold if it is damaged or has too many pixels.
    """
    return _probe_on_disk(file) if isinstance(file, Path) else _probe_by_range(file)


@lru_cache(maxsize=1)  # the reader and then the planner ask about the same file
def _probe_by_range(file: RemoteFile) -> Probe:
    with file.open() as stream:
        headers = _Headers(stream)
        found = _probe_recording(MediaInfo.parse(headers))
    # Other formats may state their length piece by piece, or at their end, so a part of the file would seem too short.
    if headers.is_used_up and found.format not in _LENGTH_IN_FIRST_HEADER:
        return replace(found, seconds=None)
    return found


class _Headers(io.RawIOBase):
    """A stream that reports its end once MAX_HEADER_BYTES have been read in total, from any positions.

    This stops MediaInfo from reading the whole of a large file.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._bytes_read = 0
        self.is_used_up = False

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if self._bytes_read >= MAX_HEADER_BYTES:
            self.is_used_up = True
            return b""
        data = self._stream.read(size)
        self._bytes_read += len(data)
        return data


def _probe_on_disk(path: Path) -> Probe:
    with path.open("rb") as file:
        try:
            with Image.open(file, formats=IMAGE_FORMATS) as image:
                return _probe_image(image)
        except UnidentifiedImageError:
            file.seek(0)
        except Image.DecompressionBombError:
            raise _too_many_pixels() from None
        except (OSError, EOFError, SyntaxError, TypeError, ValueError):  # Pillow raises all these for bad files
            raise damaged() from None
        return _probe_recording(MediaInfo.parse(file))


def damaged() -> Hold:
    return limits.damaged("The image or recording is damaged, cut short or in a format that cannot be read.")


def _too_many_pixels() -> Hold:
    reason = f"The image has more than {MAX_PIXELS:,} pixels."
    return Hold(HoldCode.TOO_LARGE, reason, "Scale it down, or scan at 300 dpi.")


def _probe_image(image: Image.Image) -> Probe:
    # Only a TIFF's frames are pages. Those of other formats are an animation, or a camera's previews.
    frames = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
    sizes = []
    for frame in frames:
        if frame.width * frame.height > MAX_PIXELS:
            raise _too_many_pixels()
        frame.load()  # a header alone does not show that the file is cut short
        sizes.append(frame.size)
    name = "jpeg" if image.format == "MPO" else str(image.format).lower()
    widths, heights = zip(*sizes, strict=True)
    tiny = [page for page, size in enumerate(sizes, 1) if is_too_small_for_a_word(size)]
    return Probe("image", name, len(sizes), max(widths), max(heights), tiny_pages=tuple(tiny))


def _probe_recording(info: MediaInfo) -> Probe:
    general, audio, video = info.general_tracks[0], info.audio_tracks, info.video_tracks
    if general.istruncated or not (audio or video):
        raise damaged()
    return Probe(
        modality="video" if video else "audio",
        format=_recording_format(info),
        width=video[0].width if video else None,
        height=video[0].height if video else None,
        seconds=float(general.duration) / 1000 if general.duration else None,
        video_codec=video[0].format if video else None,
        frame_rate=float(video[0].frame_rate) if video and video[0].frame_rate else None,
        audio_tracks=len(audio),
        channels=_first_number(audio[0].channel_s) if audio else None,
        sample_rate=_first_number(audio[0].sampling_rate) if audio else None,
        title=str(general.title) if general.title else None,
    )


def _recording_format(info: MediaInfo) -> str:
    """Return the usual file extension of the recording's container."""
    general = info.general_tracks[0]
    if general.format_profile == "QuickTime":
        return "mov"
    name = _CONTAINERS.get(general.format, str(general.format).lower())
    return "m4a" if name == "mp4" and not info.video_tracks else name


def _first_number(value: object) -> int | None:
    """Return the first number in a value. HE-AAC states two, as in "48000 / 24000"."""
    first = str(value).partition(" ")[0]
    return int(first) if first.isdigit() else None
