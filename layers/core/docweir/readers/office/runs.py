"""Turn formatted text into plain text. Every Office format goes through here, so they all follow the same rules."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple

from docweir.model import hidden
from docweir.model.marks import linked, lowered, raised, struck, tidy
from docweir.readers.office.colours import NO_COLOUR, UNKNOWN, blends
from docweir.readers.symbols import symbols

Shift = Literal["", "raised", "lowered"]

_UNREADABLE_SIZE = 1  # points
_UNREADABLE_WIDTH = 10  # percent
_LEAST_LIFT = 2  # points: a smaller move only adjusts the line
_LABEL_LENGTH = 40  # characters
_LIFTED_LENGTH = 4  # characters: longer text that is moved up or down is layout, and no exponent
_REDACTION_LABEL = re.compile(r"\W*(?:redacted|withheld|removed|x{3,})?\W*", re.IGNORECASE)


class Look(NamedTuple):
    """The formatting of a run (a piece of text with one formatting), after styles have been applied."""

    is_hidden: bool = False
    is_struck: bool = False
    is_bold: bool = False
    shift: Shift = ""
    lift: float = 0  # points above the line, which some authors use in place of superscript
    size: float = 0  # points, or 0 if it is not known
    width: float = 100  # of the letters, in percent
    font: str = ""
    colour: str = NO_COLOUR
    fill: str = NO_COLOUR  # its own highlight or shading
    link: str = ""


PLAIN = Look()


class Run(NamedTuple):
    text: str
    look: Look = PLAIN


class _Piece(NamedTuple):
    """Visible text, with the formatting that plain text has to show."""

    link: str
    is_struck: bool
    shift: Shift
    text: str


def why_unseen(look: Look, background: str) -> str:
    """Return why text with this formatting cannot be seen on this background, or "" if it can be seen."""
    if look.is_hidden:
        return "hidden text"
    if look.colour and blends(look.colour, look.fill or background):
        return "text in the colour of its background"
    if 0 < look.size <= _UNREADABLE_SIZE or 0 < look.width <= _UNREADABLE_WIDTH:
        return "text too small to read"
    return ""


def is_redaction_label(text: str) -> bool:
    """Return whether a shape's text is empty, or says only that the shape hides something."""
    return len(text) <= _LABEL_LENGTH and bool(_REDACTION_LABEL.fullmatch(text))


def write_runs(runs: Iterable[Run], unread: Counter[str], place: str = "", background: str = UNKNOWN) -> str:
    """Return the visible text of one paragraph, with links, superscripts and crossed-out text marked.

    Hidden text is reported as being at `place`. Unknown symbols are counted in `unread`. `background` is the colour
    behind the text.
    """
    pieces: list[_Piece] = []
    has_text_on_line = False
    is_plain = True
    for text, look in runs:
        kind = why_unseen(look, background)
        if kind and text.strip() and hidden.leave_out(kind, place):
            if look.is_hidden:
                continue
            text = " "  # it still takes up room, so its neighbours are separate words
        shift = look.shift
        if not look.lift:
            has_text_on_line = has_text_on_line or bool(text.strip())
        elif has_text_on_line:
            shift = shift or _shift_by_lift(text, look.lift)
        is_plain = is_plain and not (shift or look.is_struck or look.link)
        pieces.append(_Piece(look.link, look.is_struck, shift, symbols(text, look.font, unread)))
    if is_plain:
        return tidy("".join(piece.text for piece in pieces))
    by_link = groupby(pieces, itemgetter(0))
    return tidy("".join(linked(_with_marks(group), link) for link, group in by_link))


def _shift_by_lift(text: str, lift: float) -> Shift:
    if abs(lift) < _LEAST_LIFT or len(text.strip()) > _LIFTED_LENGTH:
        return ""
    return "raised" if lift > 0 else "lowered"


def _with_marks(pieces: Iterable[_Piece]) -> str:
    """Join the pieces into text, with superscripts, subscripts and crossed-out text marked.

    Neighbours with the same formatting get one mark, because editors split runs anywhere.
    """
    texts = []
    for (is_struck, shift), group in groupby(pieces, itemgetter(1, 2)):
        text = "".join(piece.text for piece in group)
        if shift:
            text = raised(text) if shift == "raised" else lowered(text)
        texts.append(struck(text) if is_struck else text)
    return "".join(texts)
