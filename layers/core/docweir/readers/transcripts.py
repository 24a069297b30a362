"""Read WebVTT and SRT transcripts as utterances, with their times and speakers."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from docweir.model.blocks import Block, Extraction
from docweir.readers import limits

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*$", re.MULTILINE)
_COMMENT = re.compile(r"(?:NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
_TAG = re.compile(r"<rt>[^<]*|</?(?:[biucv]|font|lang|ruby|rt)(?:[\s.][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
_NAME = re.compile(r"(?:>> ?|- ?)?(?:\[([^\W\d][^\[\]]{0,50})\]:?|([^\W\d][^:!?\"]{0,50}):)\s+(?=\S)")
_TIME_OF_WORD = re.compile(r"<\d[\d:.]+>")
_SENTENCE_END = (".", "?", "!", "。", "？", "！")
_LONGEST_PAUSE = 3  # seconds between two cues of one utterance
_SHORT, _LONG = (
    150,
    400,
)  # characters: an utterance ends with a sentence once it is not short, and always once it is long


class _Line(NamedTuple):
    start: float
    end: float
    text: str
    starts_cue: bool


def read_transcript(text: str) -> Extraction:
    limits.check_blocks(text.count("-->"))
    lines = list(_lines(text))
    if not lines and not text.startswith("WEBVTT") and not _TIMING.search(text):
        raise limits.damaged("The transcript has no line with times, such as 00:00:01,000 --> 00:00:04,000.")
    if _TIME_OF_WORD.search(text):
        lines = _without_repeats(lines)
    names = _speaker_names(lines)

    blocks: list[Block] = []
    speaker = None
    is_voice = False
    for line in lines:
        if line.starts_cue and is_voice:  # a voice tag holds for its cue, and a written name until the next name
            speaker = None
        for voice, words in _voices(line.text):
            named = _NAME.match(words)
            if voice:
                speaker, is_voice = voice, True
            elif named and (named[1] or named[2]) in names:
                speaker, is_voice = named[1] or named[2], False
                words = words[named.end() :]
            if words:
                _add(blocks, line, speaker, words)
    return Extraction(blocks)


def _lines(text: str) -> Iterator[_Line]:
    timings = list(_TIMING.finditer(text))
    for number, timing in enumerate(timings, 1):
        is_last = number == len(timings)
        body = text[timing.end() : None if is_last else timings[number].start()].removeprefix("\n")
        parts = re.split(r"\n\n+", body)
        if not is_last and len(parts) > 1:
            parts.pop()  # the next cue's number or name
        elif not is_last:
            parts = [re.sub(r"(?:^|\n)\s?\n?\d+ *\n$", "", body)]  # the same, with no empty line before it
        spoken = "\n".join([*parts[:1], *(part for part in parts[1:] if not _COMMENT.match(part))])
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        for place, line in enumerate(filter(str.strip, spoken.split("\n"))):
            yield _Line(start, max(start, end), line.strip(), place == 0)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return round(int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}"), 3)


def _without_repeats(lines: list[_Line]) -> list[_Line]:
    """Return the lines without any that repeats the one before. Automatic captions repeat each cue's last line."""
    kept = lines[:1]
    for line in lines[1:]:
        if _plain(line.text) != _plain(kept[-1].text):
            kept.append(line)
    return kept


def _speaker_names(lines: list[_Line]) -> set[str]:
    """Return the words before a colon that name a speaker: all of them if most cues have one, else those that recur."""
    names, bracketed = Counter[str](), Counter[str]()
    for line in lines:
        named = None if _VOICE.search(line.text) else _NAME.match(_plain(line.text))
        if named and named[1]:
            bracketed[named[1]] += 1  # this may also be a sound, as in [music]
        elif named and not named[2][0].islower() and len(named[2].split()) <= 5:
            names[named[2]] += 1
    if 2 * (names.total() + bracketed.total()) > sum(line.starts_cue for line in lines):
        return {*names, *bracketed}
    return {name for name, count in names.items() if count > 1 or name.isupper()}


def _voices(line: str) -> Iterator[tuple[str, str]]:
    """Yield each voice of a line with its words. Words before any voice tag have the voice ""."""
    parts = ["", *_VOICE.split(line)]
    for voice, words in zip(parts[::2], parts[1::2], strict=True):
        yield _plain(voice), _plain(words)


def _plain(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", text)).replace("\\N", " ").split())


def _add(blocks: list[Block], line: _Line, speaker: str | None, words: str) -> None:
    last = blocks[-1] if blocks else None
    if last and last.speaker == speaker and (last.start_seconds or 0) <= line.start:
        is_full = len(last.text) >= (_SHORT if last.text.endswith(_SENTENCE_END) else _LONG)
        if not is_full and line.start - (last.end_seconds or 0) <= _LONGEST_PAUSE:
            last.text += f" {words}"
            last.end_seconds = max(line.end, last.end_seconds or 0)
            return
    blocks.append(Block("utterance", words, start_seconds=line.start, end_seconds=line.end, speaker=speaker))
