"""Checks an audio or video file against Bedrock Data Automation's limits, and prices its job. No I/O."""

from typing import TYPE_CHECKING

from docweir.errors import Hold
from docweir.model import prices
from docweir.model.parsing import ParseJob, ParseSettings, refused

if TYPE_CHECKING:
    from docweir.readers.media import Probe

MAX_MINUTES = 240
FORMATS = {
    "audio": ("amr", "flac", "m4a", "mp3", "ogg", "wav"),
    "video": ("avi", "mkv", "mov", "mp4", "webm"),
}
# In MediaInfo's spelling, where AVC is H.264.
VIDEO_CODECS = ("AVC", "HEVC", "VP8", "VP9", "AV1", "MPEG-4 Visual", "ProRes")


def recording_job(probe: "Probe", blueprint: str | None = None) -> ParseJob:
    """Return the job that reads the recording. Raises Hold if BDA would refuse it."""
    _check_file(probe)
    if probe.modality == "audio":
        _check_audio(probe)
    else:
        _check_video(probe)
    # A stream may not state its length. Pricing it as the longest keeps the spend cap safe.
    minutes = probe.seconds / 60 if probe.seconds else MAX_MINUTES
    job = ParseJob(parser="bda", file_format=probe.format, price=minutes * prices.BDA_MINUTE[probe.modality])
    if blueprint:
        job.settings = ParseSettings.with_blueprint(probe.modality, blueprint)
        job.price = minutes * prices.BDA_BLUEPRINT_MINUTE[probe.modality]
    return job


def _check_file(probe: "Probe") -> None:
    formats = FORMATS[probe.modality]
    if probe.format not in formats:
        raise _refused(f"it is {probe.format}", f"Convert it to one of {', '.join(formats)}.")
    if probe.seconds and probe.seconds > MAX_MINUTES * 60:
        raise _refused(f"it lasts over {MAX_MINUTES} minutes", "Cut it into shorter files.")
    if probe.seconds and probe.seconds < 0.5:
        raise _refused("it lasts under half a second", "Upload the whole recording, or delete it.")
    if probe.audio_tracks > 1:
        raise _refused(f"it has {probe.audio_tracks} audio tracks", "Keep one of them.")


def _check_audio(probe: "Probe") -> None:
    if probe.sample_rate and not 8000 <= probe.sample_rate <= 48_000:
        raise _refused(f"it is sampled at {probe.sample_rate:,} Hz", "Resample it to 8 to 48 kHz.")
    if probe.channels and probe.channels > 2:
        raise _refused(f"it has {probe.channels} channels", "Mix it down to stereo.")


def _check_video(probe: "Probe") -> None:
    if probe.video_codec and probe.video_codec not in VIDEO_CODECS:
        raise _refused(f"its codec is {probe.video_codec}", "Convert it to H.264.")
    if probe.width and probe.height and not (224 <= probe.width <= 7680 and 224 <= probe.height <= 7680):
        raise _refused(f"it is {probe.width} by {probe.height} pixels", "Scale each side to 224 to 7,680 pixels.")
    # A variable rate is stated as its average, which may be a little over a nominal 60.
    if probe.frame_rate and not 1 <= round(probe.frame_rate) <= 60:
        raise _refused(f"it has {probe.frame_rate:g} frames a second", "Convert it to 1 to 60 frames a second.")


def _refused(why: str, repair: str) -> Hold:
    return refused("bda", why, repair)
