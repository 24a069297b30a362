"""Cuts blocks into chunks, with no model call.

The chunker is loaded on first use, because many steps need only its version.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from docweir.chunking.document import Chunk as Chunk
    from docweir.chunking.document import chunk_blocks as chunk_blocks
    from docweir.chunking.document import chunk_published as chunk_published
    from docweir.chunking.document import texts as texts
    from docweir.chunking.input_limit import settings_within as settings_within
    from docweir.chunking.parents import parent_sections as parent_sections
    from docweir.chunking.plain import read_plain as read_plain

from docweir.model.chunk_limits import RESERVED_KEYS as RESERVED_KEYS
from docweir.model.chunk_limits import is_reserved as is_reserved

CHUNKER_VERSION = 3  # raise it whenever the same blocks would give other chunks

_MODULES = {
    "Chunk": "document",
    "chunk_blocks": "document",
    "chunk_published": "document",
    "texts": "document",
    "settings_within": "input_limit",
    "parent_sections": "parents",
    "read_plain": "plain",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
