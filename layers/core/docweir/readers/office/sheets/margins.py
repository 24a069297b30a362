"""Read the page headers and footers of Excel's files. Their formatting is in codes, such as "&B" for bold."""

import re

from docweir.readers.office.colours import UNKNOWN, from_hex
from docweir.readers.office.runs import PLAIN, Look, Run

_CODE = re.compile(r'(?i)(&&|(?:page )?&P(?: of &N)?|&"[^"]*"|&K[\w+-]{6}|&\d+|&[A-Z])')
_HAS_EVEN_PAGES, _HAS_FIRST_PAGE = 1, 2
_FIELDS = re.compile(r"(?i)(?:page )?&P.*|&[ADFGNTZ]")  # page numbers, dates, names and pictures
_THEME_WHITE = "00+000"


def margin_runs(stored: str) -> list[Run]:
    """Return the words of a header or a footer, without its fields."""
    runs = []
    look = PLAIN
    for index, part in enumerate(_CODE.split(stored)):
        is_code = index % 2
        if not is_code:
            runs.append(Run(part, look))
        elif part == "&&":
            runs.append(Run("&", look))
        elif part.upper() in ("&L", "&C", "&R"):  # the left, the middle and the right part each start afresh
            look = PLAIN
            runs.append(Run(" "))
        elif _FIELDS.fullmatch(part):
            runs.append(Run(" "))
        else:
            look = _changed(look, part[1:].upper())
    return runs


def _changed(look: Look, code: str) -> Look:
    if code == "S":
        return look._replace(is_struck=not look.is_struck)
    if code == "X":
        return look._replace(shift="" if look.shift == "raised" else "raised")
    if code == "Y":
        return look._replace(shift="" if look.shift == "lowered" else "lowered")
    if code.startswith("K"):
        colour = "FFFFFF" if code[1:] == _THEME_WHITE else code[1:]
        return look._replace(colour=from_hex(colour) if colour.isalnum() else UNKNOWN)
    return look


def used_margins(texts: list[str], flags: int) -> list[list[Run]]:
    """Return the headers and the footers that a sheet of an XLS or an XLSB shows.

    `texts` has a header and a footer for each of these: ordinary pages, even pages and the first page.
    """
    even = texts[2:4] if flags & _HAS_EVEN_PAGES else []
    first = texts[4:6] if flags & _HAS_FIRST_PAGE else []
    return [margin_runs(text) for text in [*first, *texts[:2], *even]]
