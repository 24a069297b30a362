"""Reads BDA's standard output for images, audio and video."""

from collections import Counter
from collections.abc import Iterator

from docweir.model import gate, moderation
from docweir.model.blocks import Block, Extraction, Harm, Kind, Word
from docweir.readers.bda.shapes import Label, Scene, Standard, Timed
from docweir.readers.lines import on_screen

LIKELY = 0.5  # the least confidence of a label that is kept. Harmless speech scores up to 0.37 in every category.
MAX_LABELS = 5  # of each kind, because every chunk carries them in 1,000 bytes of metadata


def add_image(extraction: Extraction, image: Scene) -> None:
    """Set the extraction's blocks and scores from an image's summary and text, and add the image's labels."""
    blocks = [Block("figure", image.summary, page=1)] if image.summary else []
    blocks += [Block("paragraph", line.text, page=1, box=line.box) for line in image.text_lines if line.text]
    words = [Word(word.text, word.confidence, word.box) for word in image.text_words if word.confidence is not None]
    extraction.modality = "image"
    extraction.blocks = blocks
    extraction.scores = [gate.score_words("bda", words, 1)] if words else []
    gate.stamp(blocks, extraction.scores)
    _add_labels(extraction, [image])


def add_recording(extraction: Extraction, standard: Standard) -> None:
    """Add a recording's summary, chapters, speech, on-screen text and labels to the extraction."""
    whole = standard.video if extraction.modality == "video" else standard.audio
    chapters = standard.chapters + standard.topics
    frames = list(whole.frames)
    for chapter in chapters:
        frames += chapter.frames
    extraction.seconds = _seconds(standard.metadata.duration_millis)

    timeline = []
    for number, chapter in enumerate(chapters, 1):
        timeline.append(_timed("heading", f"Chapter {number}", chapter, level=1))
        if chapter.summary:
            timeline.append(_timed("paragraph", f"Generated summary: {chapter.summary}", chapter))
    timeline += _utterances(standard, whole, chapters)
    timeline += on_screen(map(_frame_text, frames))
    timeline.sort(key=lambda block: block.start_seconds or 0)

    if whole.summary:
        extraction.blocks.append(Block("heading", "Generated summary", 1))
        extraction.blocks.append(Block("paragraph", whole.summary, start_seconds=0, end_seconds=extraction.seconds))
        if timeline and timeline[0].kind != "heading":
            extraction.blocks.append(Block("heading", "Transcript", 1))
    if any(block.kind != "heading" for block in timeline):
        extraction.blocks += timeline
    _add_labels(extraction, [whole, *chapters, *frames])


def _frame_text(frame: Scene) -> tuple[float | None, list[str]]:
    return _seconds(frame.timestamp_millis), [line.text for line in frame.text_lines]


def _utterances(standard: Standard, whole: Scene, chapters: list[Scene]) -> Iterator[Block]:
    """Yield the speech from the finest level that the reply has: audio segments, chapters or the whole recording."""
    segments = list(standard.audio_segments)
    for chapter in chapters:
        segments += chapter.audio_segments
    if segments:
        # Speech that crosses a chapter's edge may be listed in both chapters.
        unique = {(speech.start_timestamp_millis, speech.text): speech for speech in segments if speech.text}
        for speech in unique.values():
            yield _timed("utterance", speech.text, speech, speaker=speech.speaker.speaker_label)
        return
    transcribed = [chapter for chapter in chapters if chapter.transcript.representation.text]
    for scene in transcribed or [whole]:
        text = scene.transcript.representation.text
        if text:
            yield _timed("utterance", text, scene)


def _add_labels(extraction: Extraction, scenes: list[Scene]) -> None:
    """Store the scenes' labels as attributes that a search can filter on."""
    categories: list[Label] = []
    logos: list[Label] = []
    for scene in scenes:
        categories += scene.iab_categories
        logos += scene.logos
    _add_harms(extraction, scenes)
    _add_attribute(extraction, "iab_categories", categories)
    _add_attribute(extraction, "logos", logos)


def _add_harms(extraction: Extraction, scenes: list[Scene]) -> None:
    """Add the scenes' moderation labels to the extraction, each once, with its highest confidence."""
    harms = list(extraction.harms)
    for scene in scenes:
        harms += moderation.most_specific(_likely_harms(scene))
    extraction.harms = moderation.each_once(harms)
    if harms:
        extraction.attributes[moderation.ATTRIBUTE] = moderation.attribute_values(extraction.harms)


def _likely_harms(scene: Scene) -> list[Harm]:
    """Return the scene's moderation labels whose confidence is at least LIKELY.

    A picture or a frame has one entry for each label. A stretch of speech has one entry with all its labels.
    """
    harms = []
    for entry in scene.content_moderation:
        times = entry.start_timestamp_millis, scene.timestamp_millis, scene.start_timestamp_millis
        start = _seconds(next((millis for millis in times if millis is not None), None))
        for label in [entry, *entry.moderation_categories]:
            name = label.category or label.name
            if name and label.confidence >= LIKELY:
                harms.append(Harm(moderation.with_parents(name, label.parent_category), label.confidence, start))
    return harms


def _add_attribute(extraction: Extraction, attribute: str, labels: list[Label]) -> None:
    """Set one of the extraction's attributes to the most frequent names among the labels that are likely."""
    names = [label.category or label.name for label in labels if label.confidence >= LIKELY]
    counts = Counter(name for name in names if name)
    if counts:
        extraction.attributes[attribute] = sorted(name for name, _ in counts.most_common(MAX_LABELS))
    if len(counts) > MAX_LABELS:
        extraction.notes.append(f"Of {len(counts)} values of {attribute}, the {MAX_LABELS} most frequent are kept.")


def _timed(kind: Kind, text: str, span: Timed, level: int = 0, speaker: str | None = None) -> Block:
    start, end = _seconds(span.start_timestamp_millis), _seconds(span.end_timestamp_millis)
    return Block(kind, text, level, start_seconds=start, end_seconds=end, speaker=speaker)


def _seconds(millis: float | None) -> float | None:
    return None if millis is None else millis / 1000
