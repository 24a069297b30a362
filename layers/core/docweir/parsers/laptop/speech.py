"""Local speech to text with Whisper, and OCR of what a video shows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from docweir.model import gate
from docweir.model.blocks import Block, Extraction, Word
from docweir.parsers.laptop.ocr import read_image
from docweir.parsers.laptop.ocr_engine import THREADS
from docweir.parsers.laptop.whisper import converted_model
from docweir.readers.lines import on_screen
from docweir.readers.media import damaged

RATE = 16_000  # samples a second, as Whisper needs
STRETCH_SECONDS = 300  # this much audio is in memory at once, and gets one score, like a page
FRAME_SECONDS = 10  # the least time between two frames that are read
_FRAME_PIXELS = 1280
_PREVIEW_SIZE = 160, 90
_FRAME_CHANGE = 24  # grey levels. A frame is read only if its preview differs this much from the last one read.
_LOOPING = 2.4  # text that compresses better than this is Whisper repeating itself
_Samples = NDArray[np.float32]


def transcribe(path: Path) -> Extraction:
    """Return the recording's speech and on-screen text, in order of time."""
    transcript = Extraction([], parser="speech")
    with _open(path) as container:
        if len(container.streams.audio) > 1:
            transcript.notes.append(f"Only the first of {len(container.streams.audio)} audio tracks is transcribed.")
        if container.streams.audio:
            for start, samples in _stretches(container):
                _add_speech(transcript, start, samples)
                transcript.seconds = start + len(samples) / RATE
    with _open(path) as container:
        if _has_video(container):
            transcript.blocks += on_screen(_frame_texts(container))
            transcript.notes.append(
                f"On-screen text is read from key frames, at most one every {FRAME_SECONDS} seconds."
            )
    transcript.blocks.sort(key=lambda block: block.start_seconds or 0)
    return transcript


@contextmanager
def _open(path: Path) -> Iterator[InputContainer]:
    try:
        # With no protocol allowed, a playlist in disguise cannot make FFmpeg fetch anything.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            yield container
    except av.FFmpegError:
        raise damaged() from None


def _has_video(container: InputContainer) -> bool:
    """Return whether the file has moving pictures. An audio file's cover is a video stream too, but does not count."""
    return any(not stream.disposition & stream.disposition.attached_pic for stream in container.streams.video)


@cache
def _model() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the voice detector imports onnxruntime
    folder = converted_model()
    from faster_whisper import WhisperModel

    return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=THREADS)


def _stretches(container: InputContainer) -> Iterator[tuple[float, _Samples]]:
    """Yield the audio in stretches of about STRETCH_SECONDS, each with the second at which it starts."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    pieces: list[_Samples] = []
    start = buffered = 0  # in samples
    for frame in container.decode(audio=0):
        for resampled in resampler.resample(frame):
            pieces.append(np.asarray(resampled.to_ndarray()[0], np.float32))
            buffered += resampled.samples
        # Wait for more than one stretch, so that the last stretch has enough words to be scored.
        if buffered > STRETCH_SECONDS * 1.2 * RATE:
            samples = np.concatenate(pieces)
            cut = _quietest_moment(samples)
            yield start / RATE, samples[:cut]
            pieces = [samples[cut:]]
            start += cut
            buffered -= cut
    if pieces:
        yield start / RATE, np.concatenate(pieces)


def _quietest_moment(samples: _Samples) -> int:
    """Return where to cut without splitting a word: the quietest quarter second in the last tenth of a stretch."""
    step = RATE // 4
    starts = range(int(STRETCH_SECONDS * 0.9 * RATE), STRETCH_SECONDS * RATE, step)
    quietest = min(starts, key=lambda start: float(np.abs(samples[start : start + step]).sum()))
    return quietest + step // 2


def _add_speech(transcript: Extraction, start: float, samples: _Samples) -> None:
    """Transcribe the stretch that starts at this second, and add its text and its score."""
    segments, _ = _model().transcribe(
        samples,
        temperature=0,  # the same file always gives the same text
        condition_on_previous_text=False,  # one mistake does not spread
        vad_filter=True,
        word_timestamps=True,
    )

    def in_recording(second: float) -> float:
        return round(float(start + second), 2)

    blocks, words = [], []
    for segment in segments:
        text = segment.text.strip()
        if not text:
            continue
        begins, ends = in_recording(segment.start), in_recording(segment.end)
        blocks.append(Block("utterance", text, start_seconds=begins, end_seconds=ends))
        for word in segment.words:
            confidence = 0 if segment.compression_ratio > _LOOPING else round(float(word.probability), 3)
            words.append(Word(word.word.strip(), confidence, start_seconds=in_recording(word.start)))
    score = gate.score_words("speech", words, None, start)
    gate.stamp(blocks, [score])
    transcript.blocks += blocks
    transcript.scores.append(score)


def _frame_texts(container: InputContainer) -> Iterator[tuple[float, list[str]]]:
    """Yield the second and the lines of text of each key frame that shows something new."""
    container.streams.video[0].codec_context.skip_frame = "NONKEY"
    next_second = 0.0
    last_preview = None
    for frame in container.decode(video=0):
        second = max(0, frame.time or 0)
        if second < next_second:
            continue
        image = frame.to_image()
        preview = np.asarray(image.convert("L").resize(_PREVIEW_SIZE), np.int16)
        if last_preview is not None and np.abs(preview - last_preview).max() <= _FRAME_CHANGE:
            continue
        next_second = second + FRAME_SECONDS
        last_preview = preview
        image.thumbnail((_FRAME_PIXELS, _FRAME_PIXELS))
        lines, words = read_image(image)
        # Scenery is sometimes read as text, so skip a frame that the gate would reject.
        score = gate.score_words("ocr", words, None).score or 0
        if score >= gate.REVIEW:
            yield round(second, 2), [line.text for line in lines]
