"""Finds a document's name in its first blocks, for a file whose reader found no title."""

import re
from itertools import pairwise

from docweir.model.blocks import Block

_OPENING_CHARACTERS = 5000  # an agreement names its parties within these
_COVER_BLOCKS = 20
_LONGEST_NAME = 120
_LONGEST_LINE = 250

_FRONT_MATTER_TITLE = re.compile(r"^title ?[:=] *+[\"']?([^\n]*?)[\"']?$", re.MULTILINE)
# Lines that stand at the top of many documents, and so name none.
_GENERIC_LINE = re.compile(
    r"(?i)\W*(?:(?:back to |return to )?(?:table of )?contents|index|cover(?: page)?|title page|untitled|draft"
    r"|(?:strictly |private and )?confidential|(?:for )?internal use only|skip to (?:main )?content"
    r"|(?:page )?\d+(?: of \d+)?|inhalt(?:sverzeichnis)?|table des matières|sommaire|índice|目次|目录)?\W*"
)
# A cover says under the company's name what it is: "(Exact name of registrant)".
_NAME_CAPTION = re.compile(r"(?i)\((?:exact |full |legal )?name of [^()]{3,80}\)")
# Words with capitals on a line of their own, such as "Handbook for Trustees".
_NAME_LINE = re.compile(
    r"[A-Z][A-Za-z'’-]++(?: (?:(?:for|of|and|the|to|on|in|\d{1,4}) ){0,2}[A-Z][A-Za-z'’-]++){1,7}+"
    r"(?= *+(?:\Z|\n\s*+[^a-z]))"
)
_NAME_AND_VERSION = re.compile(r"[^\W\d][\w-]{2,30} v?\d+(?:\.\d+)+")  # "gnuplot 5.4"
_LABEL_LINE = re.compile(r"(?i:dear|hello|hi|exhibit|table|figure|article|chapter|part|section|version)\b")

_AGREEMENT_KIND = re.compile(
    r"\b(?:agreement|contract|lease|deed|amendment|addendum|indenture|licen[cs]e|memorandum)\b", re.IGNORECASE
)
_AGREEMENT_TITLE = re.compile(
    r"\b(?!(?i:this|the)\b)(?:[A-Z][A-Za-z-]{1,20} (?:and )?){1,5}?"
    r"(?:AGREEMENT|Agreement|CONTRACT|Contract|LEASE|Lease)\b"
)
_BETWEEN = re.compile(r" (?:between|Between|BETWEEN|among|Among|AMONG)\b")
_PARTY_WORD = r"[A-ZÀ-Þ][\w'’&.-]{0,30}+"
_PARTY = (
    rf"(?:\(?[12ab][.)] )?(?:[Tt]he |THE )?({_PARTY_WORD}(?: (?:of |& )?(?!(?i:and|dated)\b){_PARTY_WORD}"
    r"| \([A-Z]\w{1,20}\)|,(?= (?i:inc|ltd|llc|llp|l\.p|n\.a|s\.a|limited)\b)){0,8})"
)
_FIRST_PARTY = re.compile(rf"(?:[^.:A-Z]{{0,40}}(?:[A-Z][^.:,(]{{0,40}})?:)? ?{_PARTY}")
_NEXT_PARTY = re.compile(rf"\b(?:and|And|AND):? {_PARTY}")


def opening_text(blocks: list[Block]) -> str:
    """Return the start of the document on one line, without code."""
    text = ""
    for block in blocks[:60]:
        if len(text) >= _OPENING_CHARACTERS:
            break
        if block.kind != "code":
            text += f" {block.text[:_OPENING_CHARACTERS]}"
    return " ".join(text[:_OPENING_CHARACTERS].split())


def is_generic(line: str) -> bool:
    """Return whether a line could stand at the top of any document, as "Table of Contents" or a page number can."""
    return len(line) <= _LONGEST_NAME and _GENERIC_LINE.fullmatch(line) is not None


def find_title(blocks: list[Block], opening: str) -> str:
    """Return the document's name, or "" if nothing names it for certain."""
    if blocks and blocks[0].language == "front-matter":
        stated = _FRONT_MATTER_TITLE.search(blocks[0].text)
        if stated:
            return stated[1]
        blocks = blocks[1:]
    cover = [block for block in blocks[:_COVER_BLOCKS] if block.kind == "table" or not is_generic(block.text)]
    title = _captioned_name(cover) or _only_top_heading(cover, blocks) or _first_line(cover)
    if title:
        return title
    agreement = _AGREEMENT_TITLE.search(opening, 0, 120)
    return agreement[0] if agreement else ""


def _captioned_name(cover: list[Block]) -> str:
    for above, block in pairwise(cover):
        first_line = " ".join(block.rows[0]).strip() if block.rows else block.text
        if _NAME_CAPTION.match(first_line) and len(above.text) <= _LONGEST_NAME and any(map(str.isalpha, above.text)):
            return above.text
    return ""


def _only_top_heading(cover: list[Block], blocks: list[Block]) -> str:
    """Return the first heading if it names the whole document, or "" if it names only its own section.

    `cover` is the document's first few blocks.
    """
    first = next((block for block in cover[:3] if block.kind == "heading"), None)
    if not first:
        return ""
    peers = [block for block in blocks if block.kind == "heading" and block.level <= first.level]
    # A heading at the very top, with a peer straight under it, has no section of its own.
    stands_alone = first is cover[0] and len(cover) > 1 and len(peers) > 1 and cover[1] is peers[1]
    return first.text if len(peers) == 1 or stands_alone else ""


def _first_line(cover: list[Block]) -> str:
    """Return the first paragraph of `cover`, the document's first blocks, if it reads like a name. Otherwise return "".

    If only its first line reads like a name, return that line.
    """
    if len(cover) < 2 or cover[0].kind != "paragraph" or len(cover[0].text) >= _LONGEST_LINE:
        return ""
    text = cover[0].text
    named = _NAME_LINE.match(text) or _NAME_AND_VERSION.fullmatch(text)
    if named and not _LABEL_LINE.match(text):
        return named[0]
    has_several_words = text.count(" ") >= 2 or not text.isascii()
    is_phrase = text[:1].isalpha() and has_several_words and "\n" not in text
    return text if is_phrase and not text.endswith((".", ":", ",", "。")) else ""


def find_agreement(opening: str) -> tuple[str, str]:
    """Return an agreement's kind and its parties, or two empty strings for any other document."""
    for between in _BETWEEN.finditer(opening):
        first = _FIRST_PARTY.match(opening, between.end())
        if not first or not _AGREEMENT_KIND.search(opening, max(between.start() - 400, 0), between.start()):
            continue
        second = _second_party(opening, first.end())
        if second:
            kind = _AGREEMENT_TITLE.search(opening, 0, between.start())
            return kind[0] if kind else "", f"{_tidied(first[1])} and {_tidied(second)}"
    return "", ""


def _second_party(opening: str, start: int) -> str:
    """Return the name of an agreement's second party, or "". The first party's name ends at `start`.

    Prefer an "and" just after that name or after a closing bracket, since another may be part of an address.
    If there is no such "and", take the first one.
    """
    found = list(_NEXT_PARTY.finditer(opening, start, start + 700))
    for each in found:
        if each.start() - start < 16 or ")" in opening[each.start() - 4 : each.start()]:
            return each[1]
    return found[0][1] if found else ""


def _tidied(name: str) -> str:
    """Return the name without punctuation, and without the first word of the next sentence."""
    name = re.sub(r"(?<=[a-z]{4})\. .*|((?i:inc|ltd))\. .*", r"\1", name)
    return name.replace(",", "").replace(".", "")
