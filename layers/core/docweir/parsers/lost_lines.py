"""Compares each scan with what a stack's parser read of it, so that the gate holds a page that lost a line.

Local OCR makes the same comparison itself, while it has the page's picture.
"""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from docweir.model import gate
from docweir.model.blocks import Extraction, PageScore
from docweir.parsers.words import all_text, words_of
from docweir.ports import Objects

_PAGE_PIXELS = 1600  # on the longer side. Body text must keep its strokes, or it would count as blurred.


class _Progress(BaseModel):
    """The pages that have been checked so far, saved between calls.

    Saved progress with no `format` key has no `done` key either. It loads as empty, and the check starts again.
    """

    format: Literal[1] = 1
    done: dict[int, PageScore | None] = {}  # by page: its new score, if it lost a line


def pages_to_check(before: Extraction, after: Extraction) -> list[int]:
    """Return the numbers of the scanned pages that a stack's parser has read in `after`, but had not in `before`."""
    earlier = {hard.page: hard.read_by for hard in before.hard_pages}
    scans = [hard for hard in after.hard_pages if not hard.has_usable_text]
    return [hard.page for hard in scans if hard.read_by not in (None, "ocr", earlier.get(hard.page))]


def check(
    objects: Objects, progress_key: str, path: Path, reading: Extraction, pages: list[int], deadline: float
) -> Extraction | None:
    """Return the reading with the lost lines of these pages in its scores.

    Thousands of scans take longer than a function may run. At the deadline, which is a time of `time.monotonic`, the
    progress is stored and None is returned. The next call continues from there.
    """
    from docweir.readers import pictures
    from docweir.readers.ink.lost_lines import with_lost_lines

    stored = objects.get(progress_key)
    progress = _Progress.model_validate_json(stored or "{}")
    done = progress.done
    left = [page for page in pages if page not in done]
    scores = _scores(reading, left)
    for page, image in zip(left, pictures.draw(path, left, _PAGE_PIXELS), strict=True):
        score = scores[page]
        gave_no_boxes = score.words > len(score.weak) and not score.sound
        score = with_lost_lines(score, image, None if gave_no_boxes else score.sound)
        done[page] = replace(score, sound=[]) if score.lost_lines else None
        if page != left[-1] and time.monotonic() > deadline:
            objects.put(progress_key, progress.model_dump_json().encode())
            return None
    return _with_scores(reading, [score for score in done.values() if score])


def _scores(reading: Extraction, pages: list[int]) -> dict[int, PageScore]:
    """Return each page's score. Where the parser scored no words, every word of the page's text counts as certain."""
    scores = {page: PageScore(page, 0) for page in pages}
    scores |= {score.page: score for score in reading.scores if score.page}
    words: Counter[int] = Counter()
    for block in reading.blocks:
        for page in block.pages:
            if page in scores and not scores[page].words:
                words[page] += len(words_of(all_text(block)))
    return {page: replace(scores[page], words=scores[page].words or words[page]) for page in pages}


def _with_scores(reading: Extraction, new: list[PageScore]) -> Extraction:
    """Return the reading with these scores in place of the old ones."""
    if not new:
        return reading
    old = {score.page: score for score in reading.scores}
    # The boxes of the sound words are kept, because the second look still needs them.
    updated = {score.page: replace(score, sound=old.get(score.page, score).sound) for score in new}
    scores = list((old | updated).values())
    gate.stamp([block for block in reading.blocks if block.page in updated], scores)
    return replace(reading, scores=scores)
