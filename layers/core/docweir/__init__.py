"""Keeps an Amazon Bedrock knowledge base true to a bucket of documents.

Names load on first use, so importing the package costs a Lambda function nothing.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from docweir.api import Client, Reindex, chunk_file, chunk_markdown
    from docweir.chunking import Chunk
    from docweir.errors import DocweirError, Hold, Misconfigured, Retry, UsageError
    from docweir.model.chunk_settings import ChunkSettings
    from docweir.reindex.planning import ReindexPlan
    from docweir.reindex.status import ReindexStatus
    from docweir.search.answer import Answer
    from docweir.search.fetch import DocumentText
    from docweir.search.hit import Hit
    from docweir.search.listing import DocumentInfo

__all__ = [
    "Answer",
    "Chunk",
    "ChunkSettings",
    "Client",
    "DocumentInfo",
    "DocumentText",
    "DocweirError",
    "Hit",
    "Hold",
    "Misconfigured",
    "Reindex",
    "ReindexPlan",
    "ReindexStatus",
    "Retry",
    "UsageError",
    "chunk_file",
    "chunk_markdown",
]

_HOMES = {
    **dict.fromkeys(("Client", "Reindex", "chunk_file", "chunk_markdown"), "api"),
    **dict.fromkeys(("DocweirError", "Hold", "Misconfigured", "Retry", "UsageError"), "errors"),
    "Answer": "search.answer",
    "Chunk": "chunking",
    "ChunkSettings": "model.chunk_settings",
    "DocumentInfo": "search.listing",
    "DocumentText": "search.fetch",
    "Hit": "search.hit",
    "ReindexPlan": "reindex.planning",
    "ReindexStatus": "reindex.status",
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
