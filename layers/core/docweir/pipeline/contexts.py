"""Connects model-written context to a document's chunks."""

from dataclasses import replace

from docweir import chunking, markdown
from docweir.model.blocks import Extraction
from docweir.model.contexts import context_questions
from docweir.model.policy import Collection
from docweir.model.record import Content, digest
from docweir.ports import Ports
from docweir.storage.answers import answer_key, load_answer


def chunk_texts(ports: Ports, collection: Collection, content: Content, extraction: Extraction) -> list[str]:
    """Return the texts that the document's chunks have without a context."""
    header = markdown.Header(
        metadata=content.attributes,
        embedded=[name for name in content.embedded if not chunking.is_reserved(name)],
        chunking=collection.chunking,
        title=extraction.title,
    )
    settings = chunking.settings_within(ports.input_limit, extraction.blocks, header)
    header = header.model_copy(update={"chunking": settings})
    return [text for text, _ in chunking.texts(extraction.blocks, header)]


def with_contexts(
    ports: Ports, collection: Collection, content: Content, extraction: Extraction
) -> tuple[Content, Extraction]:
    """Return copies of the content and the extraction, with the contexts that the model has written.

    The content names a new key for its blocks, so that each revision keeps its contexts, also for a rollback.
    """
    written: dict[str, str] = {}
    for question, fingerprints in context_questions(chunk_texts(ports, collection, content, extraction)):
        values = load_answer(ports, answer_key(content, question)).values or {}
        written |= {fingerprints[key]: str(sentence) for key, sentence in values.items()}
    key = f"{content.blocks.removesuffix('.json')}-{digest(written)}.json"
    return content.model_copy(update={"blocks": key}), replace(extraction, contexts=written)
