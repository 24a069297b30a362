"""Blocks to Markdown and back.

`write` and `parse_published` are exact inverses. `pack` wraps that Markdown for its way through Bedrock's parser.
`parse` reads anybody's Markdown and trusts no header or marker.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Header", "pack", "parse", "parse_published", "unpack", "write"]

# Each name is imported on first use. A reader that needs only `css` then does not wait for pydantic.
_MODULES = {
    "Header": "published",
    "pack": "envelope",
    "parse": "commonmark",
    "parse_published": "published",
    "unpack": "envelope",
    "write": "writer",
}

if TYPE_CHECKING:
    from docweir.markdown.commonmark import parse
    from docweir.markdown.envelope import pack, unpack
    from docweir.markdown.published import Header, parse_published
    from docweir.markdown.writer import write
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
