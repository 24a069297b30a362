"""Write formatting that changes the meaning as plain text: list numbers, and raised, lowered and crossed-out text."""

import re
from collections import Counter

from docweir.model import hidden

TICKED, UNTICKED = "☒", "☐"

# These hold more than the page shows. A picture or a menu does not.
_UNREAD_PARTS = ("embedded document", "embedded object", "recording", "deleted passage")

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}

_SIGNS = "0123456789+-−–=()"
_RAISED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
_ONLY_SIGNS = re.compile(rf"[{re.escape(_SIGNS)}, ]+")
# These are raised by custom, as in "21st", and mean the same on the line.
_RAISED_BY_CUSTOM = {"st", "nd", "rd", "th", "er", "re", "ère", "ème", "nde", "º", "ª"}
_NOTE_MARK = re.compile(r"\[[^\[\]]+\]")
_OUTSIDE_ADDRESS = re.compile(r"(?i)\s*(?:(?:https?|s?ftp)://|mailto:|tel:)")
_RECIPIENT = re.compile(r"(?i)(?:mailto|tel):([^?]*)")
_SCHEME = re.compile(r"^\w+://(?:www\.)?")

_PAGE = r"[\divx]{1,4}(?: ?(?:of|/) ?\d+)?"
_PAGE_NUMBER = re.compile(
    rf"(?i)[ |,–-]*\bpage (?:\w+[-–])?{_PAGE}\W*$|^page {_PAGE}(?!\S)\W*|^\W*(?:{_PAGE}|page)?[\W_]*$"
)
_STRUCK_RUNS = re.compile(r"(?:\[struck out: [^\]]*\] ?)+\[struck out: ")
_STRUCK_JOINT = re.compile(r"\]( ?)\[struck out: ")
_LINE_BREAK = re.compile(r" ?\n ?")
_SPACES = re.compile(r"[ \t\xa0]{2,}|[\t\xa0]")


def numeral(number: int, style: str) -> str:
    """Write a list number. `style` is the first numeral, as in HTML: "1", "a", "A", "i" or "I"."""
    if style.lower() not in ("a", "i") or not 0 < number < 4000:
        return str(number)
    text = _roman(number) if style.lower() == "i" else _letters(number)
    return text.upper() if style.isupper() else text


def _letters(number: int) -> str:
    """Count a to z, then aa, bb and so on, as word processors do."""
    repeats, position = divmod(number - 1, 26)
    return chr(ord("a") + position) * (repeats + 1)


def _roman(number: int) -> str:
    text = ""
    for letters, worth in _ROMAN.items():
        count, number = divmod(number, worth)
        text += letters * count
    return text


def raised(text: str) -> str:
    """Write superscript so that it cannot join the number before it: 10⁶, or 2^(n)."""
    if text.strip().lower() in _RAISED_BY_CUSTOM:
        return text
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    """Write subscript so that it cannot join the number before it: 1011₂, or V_(max)."""
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, small_forms: dict[int, int], sign: str) -> str:
    if _ONLY_SIGNS.fullmatch(text):
        return text.translate(small_forms)
    words = text.strip()
    if not any(map(str.isalnum, words)) or _NOTE_MARK.fullmatch(words):
        return text  # such as ®, * or [1], which already stand apart
    has_brackets = re.fullmatch(r"\([^()]*\)", words)
    return text.replace(words, sign + words if has_brackets else f"{sign}({words})")


def struck(text: str) -> str:
    """Mark crossed-out text, so that a cancelled price does not read as a valid one."""
    words = text.strip()
    return text.replace(words, f"[struck out: {words}]") if words else text


def leads_outside(address: str) -> bool:
    """Return whether a link leads to the web, to mail or to a telephone."""
    return bool(_OUTSIDE_ADDRESS.match(address))


def linked(text: str, address: str) -> str:
    """Return a link's text with its address added in brackets.

    The text stays as it is if it shows the address already, or if the link is not to the web, mail or a telephone.
    """
    words = text.strip()
    if not words or not leads_outside(address):
        return text
    shown = address.strip()
    recipient = _RECIPIENT.match(shown)
    if recipient:
        shown = recipient[1]
    if _SCHEME.sub("", shown).rstrip("/") in words:
        return text
    return text.replace(words, f"{words} ({shown})")


def tidy(text: str) -> str:
    """Drop invisible characters and extra spaces, and join neighbouring crossed-out passages."""
    if text.isprintable() and "  " not in text and "[" not in text:  # most text needs none of the steps below
        return text.strip()
    for invisible in "\xad\u200b\ufeff":
        text = text.replace(invisible, "")
    if "[struck out: " in text:  # editors cut one passage into several runs, even inside a word
        text = _STRUCK_RUNS.sub(lambda runs: _STRUCK_JOINT.sub(r"\1", runs[0]), text)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _SPACES.sub(" ", text)
    return _LINE_BREAK.sub("\n", text).strip()


def without_page_numbers(lines: list[str]) -> list[str]:
    """Return each line of the page headers and footers once, without its page number."""
    stripped = (_PAGE_NUMBER.sub("", line).strip() for line in lines)
    return list(dict.fromkeys(line for line in stripped if line))


def unread_notes(unread: Counter[str]) -> list[str]:
    """Return a note for each kind of thing that a reader could not turn into text, such as pictures.

    `unread` counts the things by kind. For some kinds, this also calls `hidden.mark_unread`.
    """
    if any(unread[thing] for thing in _UNREAD_PARTS):
        hidden.mark_unread()
    return [f"Not read: {count} {thing}{'s' if count > 1 else ''}." for thing, count in unread.items() if count]
