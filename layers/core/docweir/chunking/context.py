"""Adds to a chunk's prefix what it needs from elsewhere in its document, as far as the limit leaves room."""

import re
from collections.abc import Iterable, Iterator

from docweir.chunking.cutting import TOKEN, Ruler, sentence_end, weigh
from docweir.chunking.naming import Prefix
from docweir.chunking.packing import Draft
from docweir.model.blocks import Block

_LONGEST_LEAD = 70 * TOKEN
_SHORT_LINE = 60  # characters; wrapped prose has longer lines
_MOST_ABBREVIATIONS = 2
_FEW_ABBREVIATIONS = 6  # looking for each of these is quicker than finding all words in capitals

_LETTERED = re.compile(r"\(?\w{1,4}[.)]\s")
_INTRODUCED = re.compile(r"\(([A-Z]{2,6})s?\)")
_CAPITALS = re.compile(r"[A-Z][A-Z](?<!\w..)[A-Z]{0,4}+(?=s?\b)")
_WORD = re.compile(r"[^\W\d]+")


def added(drafts: Iterable[Draft], blocks: list[Block], ruler: Ruler, prefix: Prefix) -> Iterator[Draft]:
    """Add lines to each draft's `context`, in place, and yield the draft.

    The lines are the heading above a numbered clause, the sentence that introduces a list, and the meanings of
    abbreviations. A line is left out if it does not fit in the draft's `spare` room.
    """
    meanings = _abbreviations(blocks)
    before: Draft | None = None
    lead_ins: _LeadIns | None = None
    for draft in drafts:
        if before and before.section is draft.section:
            lead_ins = lead_ins or _LeadIns(before)
            lines = lead_ins.of(draft)
        else:
            lead_ins = None
            lines = [_article(draft, prefix)]
        if meanings:
            lines.append(_spelled_out(draft.body, meanings))
        for line in filter(None, lines):
            size = ruler.size(line) + ruler.gap
            if size <= draft.spare:
                draft.context = f"{draft.context}\n{line}".lstrip()
                draft.spare -= size
        before = draft
        yield draft


def _article(draft: Draft, prefix: Prefix) -> str:
    """Return the heading above a numbered clause, because the clause's own heading says little or nothing.

    Return "" for a section whose heading the file marks up, or if the body has that heading near its start.
    """
    path = draft.section.path
    if len(path) < 2 or not path[-1].is_found:
        return ""
    above = prefix.heading(path[:-1])
    is_in_body = above.rstrip("…") in " ".join(draft.body[:300].split())
    return "" if is_in_body else above


class _LeadIns:
    """Follows one section's chunks in order, to find the sentence that introduces each.

    Only list items and short lines get a lead-in. Prose is clear by itself, and is found less often with one.
    """

    def __init__(self, first: Draft) -> None:
        self._opening: Block | None = None  # the section's first block under its heading
        self._open: list[Block] = []  # a paragraph that ends in a colon, and the items that are open under it
        self._last: Block | None = None
        for block in first.cited:
            self._follow(block)

    def of(self, draft: Draft) -> list[str]:
        """Return the sentences that introduce this chunk. Call it for each of the section's chunks, in order."""
        opening = self._opening
        parent = None
        for block in draft.cited:
            if block is not self._last:
                self._follow(block)
            if block is draft.cited[0] and len(self._open) > 1:
                parent = self._open[-2]
        lines = []
        if opening and opening.kind == "paragraph" and _is_list_like(draft):
            lines.append(_first_sentence(opening))
        if parent:
            lines.append(_introduction(parent))
        return [line for line in dict.fromkeys(lines) if weigh(line) <= _LONGEST_LEAD]

    def _follow(self, block: Block) -> None:
        self._last = block
        if self._opening is None and block.kind != "heading":
            self._opening = block
        if _is_item(block):
            still_open = [above for above in self._open if above.level < block.level or not _is_item(above)]
            self._open = [*still_open, block]
        elif block.kind == "paragraph" and block.text.endswith(":"):
            self._open = [block]
        else:
            self._open = []


def _first_sentence(block: Block) -> str:
    text = " ".join(block.text[:400].split())
    return text[: sentence_end(f"{text} ", 0, len(text), 0)].rstrip()


def _introduction(parent: Block) -> str:
    """Return the last sentence of a block that ends in a colon, or else the whole of an outer list item."""
    text = " ".join(parent.text[-400:].split())
    if not text.endswith(":"):
        return text
    return text[sentence_end(text, 0, len(text) - 3, len(text)) :]


def _is_item(block: Block) -> bool:
    return block.kind == "list" or (block.kind == "paragraph" and _LETTERED.match(block.text) is not None)


def _is_list_like(draft: Draft) -> bool:
    """Return whether the chunk is list items or short lines, under a heading that the file marks up."""
    path = draft.section.path
    kinds = {block.kind for block in draft.cited}
    if not path or path[-1].is_found or not kinds <= {"list", "paragraph"}:
        return False
    return "list" in kinds or len(draft.body) < _SHORT_LINE * draft.body.count("\n")


def _abbreviations(blocks: list[Block]) -> dict[str, str]:
    """Return the abbreviations that the document introduces, as in "annual leave (AL)", with their meanings.

    One that it introduces with two meanings gets the meaning "".
    """
    meanings: dict[str, str] = {}
    for block in blocks:
        if "(" not in block.text or block.kind == "code":
            continue
        for found in _INTRODUCED.finditer(block.text):
            short = found[1]
            words = _WORD.findall(block.text, max(found.start() - 120, 0), found.start())[-len(short) :]
            if "".join(word[0] for word in words).upper() != short:
                continue
            meaning = " ".join(words)
            earlier = meanings.setdefault(short, meaning)
            if earlier.lower().rstrip("s") != meaning.lower().rstrip("s"):
                meanings[short] = ""
    return meanings


def _spelled_out(body: str, meanings: dict[str, str]) -> str:
    """Return a line that explains the first abbreviations that the body uses and does not explain itself."""
    if len(meanings) <= _FEW_ABBREVIATIONS and not any(short in body for short in meanings):
        return ""
    used = dict.fromkeys(filter(meanings.get, _CAPITALS.findall(body)))
    if not used:
        return ""
    lower_body = body.lower()
    unexplained = [short for short in used if meanings[short].lower() not in lower_body]
    return "; ".join(f"{short}: {meanings[short]}" for short in unexplained[:_MOST_ABBREVIATIONS])
