"""Decide what happens to content that a file's author hid, and report what was left out.

A reader that finds hidden content calls `leave_out`. The collection's choice and the findings travel in a context
variable, so they also reach a file inside another file, and no reader can forget to pass them on.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from docweir.model.blocks import Extraction

HiddenChoice = Literal["omit", "index"]

_LISTED_PLACES = 10  # in one note


@dataclass(slots=True)
class Omissions:
    """What has been left out of the file that is being read."""

    choice: HiddenChoice
    places: dict[str, dict[str, None]] = field(default_factory=dict)  # by kind; the inner dict is an ordered set
    has_any: bool = False  # also true when the omission is in an attachment, which has its own notes
    has_unread_parts: bool = False

    def add_to(self, extraction: Extraction) -> None:
        """Give the extraction one note for each kind of hidden content, and set its flags."""
        for kind, places in self.places.items():
            extraction.notes.append(_note(kind, [place for place in places if place]))
        self.has_any = extraction.has_omissions = self.has_any or extraction.has_omissions
        self.has_unread_parts = extraction.has_unread_parts = self.has_unread_parts or extraction.has_unread_parts


_current: ContextVar[Omissions | None] = ContextVar("omissions", default=None)


@contextmanager
def reading(choice: HiddenChoice | None = None) -> Iterator[Omissions]:
    """Collect what is left out of one file while the `with` block reads it.

    `choice` says whether hidden content is indexed. With None, a file inside another file uses that file's choice.
    """
    outer = _current.get()
    omissions = Omissions(choice or current_choice())
    token = _current.set(omissions)
    try:
        yield omissions
    finally:
        _current.reset(token)
        if outer and omissions.has_any:
            outer.has_any = True
        if outer and omissions.has_unread_parts:
            outer.has_unread_parts = True


def current_choice() -> HiddenChoice:
    omissions = _current.get()
    return omissions.choice if omissions else "omit"


def leave_out(kind: str, place: str = "") -> bool:
    """Report hidden content, and return whether the reader must drop it.

    `kind` is like "hidden text", and `place` like "page 3". Neither may quote the file: notes are shown to people who
    may not see what was hidden. Do not report hidden content that is empty.
    """
    if current_choice() == "index":
        return False
    omissions = _current.get()
    if omissions:
        omissions.places.setdefault(kind, {})[place] = None
        omissions.has_any = True
    return True


def mark_skipped() -> None:
    """Record that a part of the file is left out, even if hidden content is indexed. The caller writes the note."""
    omissions = _current.get()
    if omissions:
        omissions.has_any = True


def mark_unread() -> None:
    """Report a part that is not read, but that whoever opens the file can find, such as a tracked deletion.

    Search then gives no link to the original. The file may still go to a parser, since the part is not hidden.
    """
    omissions = _current.get()
    if omissions:
        omissions.has_unread_parts = True


def mark_comment(markup: str) -> None:
    """Report an HTML comment, given with its `<!--`. An empty one holds nothing, and `[if …]` is for old browsers."""
    text = markup.removeprefix("<!--").removesuffix("-->").strip()
    if text and not text.startswith(("[if ", "[endif]", "<![endif]")):
        mark_unread()


def _note(kind: str, places: list[str]) -> str:
    listed = "; ".join(places[:_LISTED_PLACES])
    if len(places) > _LISTED_PLACES:
        listed += f"; and {len(places) - _LISTED_PLACES} more"
    return f"Left out: {kind} ({listed})." if listed else f"Left out: {kind}."
