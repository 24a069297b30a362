"""A held document as JSON, for the review page and for `--json`. No I/O."""

from dataclasses import asdict, replace
from typing import Any

from docweir.model.blocks import Word
from docweir.model.record import Document
from docweir.review import decisions
from docweir.review.doubts import Position, WordFinder, doubtful_pages
from docweir.review.editor import CorrectionEditor, Entry

Json = dict[str, Any]

NOTHING_TO_EDIT: Json = {"pages": None, "seconds": None, "doubtful_pages": [], "entries": [], "weak": []}


def queue_row(document: Document) -> Json:
    """Return the document's state and hold, and in `can` the decisions that a reviewer may make."""
    held = document.held.model_dump() if document.held else {}
    return document.summary() | held | {"generation": document.generation, "can": decisions.decisions(document)}


def editable_text(editor: CorrectionEditor) -> Json:
    """Return the entries to edit, and the doubts about them."""
    extraction = editor.extraction
    return {
        "pages": extraction.pages,
        "seconds": extraction.seconds,
        "modality": extraction.modality,
        "doubtful_pages": doubtful_pages(editor),
        "entries": [_entry(entry, editor) for entry in editor.entries],
        "weak": _weak_words(editor),
    }


def _entry(entry: Entry, editor: CorrectionEditor) -> Json:
    field = None
    if entry.field:
        field = asdict(entry.field) | {"weak": editor.gate.is_doubtful(entry.field.confidence)}
    return {
        "label": entry.label,
        "text": entry.text,
        "page": entry.place.page,
        "page_end": entry.place.page_end,
        "start_seconds": entry.place.start_seconds,
        "end_seconds": entry.place.end_seconds,
        "field": field,
    }


def _weak_words(editor: CorrectionEditor) -> list[Json]:
    """Return the weak words in reading order. The gate lists a page's lost lines after its other words."""
    finder = WordFinder(editor.entries)
    words = []
    for score in editor.extraction.scores:
        found = [(word, finder.find(word, score.page)) for word in _with_lines_joined(score.weak)]
        for word, position in sorted(found, key=lambda pair: pair[1] or Position(0, 0, 0)):
            words.append(asdict(word) | {"page": score.page, "position": asdict(position) if position else None})
    return words


def _with_lines_joined(words: list[Word]) -> list[Word]:
    """Join the pieces of each unread line. The gate counts it in words, but a reviewer types it once."""
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else None
        if last and last.box and word.box and not last.text and not word.text:
            left, top, right, bottom = last.box
            if (right, top, bottom) == (word.box[0], word.box[1], word.box[3]):
                joined[-1] = replace(last, box=(left, top, word.box[2], bottom))
                continue
        joined.append(word)
    return joined
