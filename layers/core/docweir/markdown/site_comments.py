"""Remove the comments of MDX, Jekyll and kramdown from Markdown. A published page does not show them."""

import re
from bisect import bisect_right
from typing import Any

import pyromark

from docweir.model import hidden


def _between(start: str, end: str) -> str:
    """Return a pattern from one mark to the other. It stops at a second start, so that a search stays quick."""
    return f"{start}(?:(?!{start}).)*?{end}"


def _jekyll(name: str) -> str:
    return _between(rf"\{{%-? *{name} *-?%\}}", rf"\{{%-? *end{name} *-?%\}}")


# "{/*.js}" is a pattern for file names. A comment starts with a space or a word.
_COMMENTS = [
    _between(r"\{/\*(?=[\s\w])", r"\*/\}"),
    _jekyll("comment"),
    _between(r"\{::comment\}", r"\{:/(?:comment)?\}"),
]
_RAW_OR_COMMENT = re.compile(f"{_jekyll('raw')}|(?P<comment>{'|'.join(_COMMENTS)})".encode(), re.DOTALL)
_END_MARKS = ("*/}", "endcomment", "{:/")


def without_site_comments(text: str) -> str:
    """Return the text without such comments. In code, their marks are only text."""
    if not any(mark in text for mark in _END_MARKS):
        return text
    source = text.encode()  # the parser gives places in bytes
    edges = _edges_of_code(text)
    kept = []
    kept_from = searched_from = 0
    while found := _RAW_OR_COMMENT.search(source, searched_from):
        is_in_code = bisect_right(edges, found.start()) % 2
        searched_from = found.start() + 1 if is_in_code else found.end()
        if found["comment"] and not is_in_code:
            hidden.mark_unread()
            # The line breaks stay, because notes give the file's own line numbers.
            kept += [source[kept_from : found.start()], b"\n" * found[0].count(b"\n")]
            kept_from = found.end()
    return b"".join([*kept, source[kept_from:]]).decode()


def _edges_of_code(text: str) -> list[int]:
    """Return where each piece of code starts and ends, in one ordered list."""
    edges = []
    events: Any = pyromark.events_with_range(text)
    for event, span in events:
        if isinstance(event, dict) and ("Code" in event or "CodeBlock" in event.get("Start", ())):
            edges += [span["start"], span["end"]]
    return edges
