"""Keeps chunks within what an embedding model takes, because Bedrock refuses or cuts off a longer text."""

from docweir.chunking.cutting import TOKEN, Ruler, weigh
from docweir.chunking.document import texts
from docweir.chunking.strategies import ruler_for
from docweir.markdown import Header
from docweir.model.blocks import Block
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.embedding import InputLimit


def settings_within(limit: InputLimit | None, blocks: list[Block], header: Header) -> ChunkSettings:
    """Return the header's settings, with a lower `max_tokens` if a chunk of this document would be too long."""
    settings = header.chunking
    if not limit:
        return settings
    choices = [settings]
    if ruler_for(settings).aim > limit.tokens * TOKEN:
        choices.append(settings.model_copy(update={"max_tokens": limit.tokens}))
    for choice in choices:
        chunks = texts(blocks, header.model_copy(update={"chunking": choice}))
        if all(_fits(limit, text) for text, _ in chunks):
            return choice
    return settings.model_copy(update={"max_tokens": _always_fitting_tokens(limit)})


def cut_within(limit: InputLimit | None, text: str) -> list[str]:
    """Return the text of a chunk that Bedrock made: as one item if it fits the limit, or else cut into pieces."""
    if not limit or _fits(limit, text):
        return [text]
    tokens = _always_fitting_tokens(limit)
    ruler = Ruler(tokens, tokens)
    return list(ruler.cut(text, ruler.most))


def _fits(limit: InputLimit, text: str) -> bool:
    return len(text) <= limit.characters and weigh(text) <= limit.tokens * TOKEN


def _always_fitting_tokens(limit: InputLimit) -> int:
    """Return a `max_tokens` with which any text stays within the model's limits on tokens and on characters."""
    return min(limit.tokens, limit.characters // TOKEN)
