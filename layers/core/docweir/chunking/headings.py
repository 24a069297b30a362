"""Finds headings that are not marked up, in plain text. A wrong heading harms search, so each needs evidence."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from string import ascii_uppercase

from docweir.model.blocks import Block
from docweir.model.patterns import Matcher

# These levels are below all marked headings, so a marked heading ends every found section.
_PATTERN_LEVEL, _KEYWORD_LEVEL, _NUMBER_LEVEL, _UNNUMBERED_LEVEL = 20, 30, 40, 60
_ATTACHMENTS = ("exhibit", "schedule", "appendix", "annex", "attachment")
# How high a heading with this word stands: a part is above a chapter, and a chapter above an article.
_RANKS = dict.fromkeys(_ATTACHMENTS, 0) | {"part": 1, "编": 1, "編": 1, "chapter": 2, "章": 2, "节": 3, "節": 3}
_RANKS |= {"article": 4, "item": 4, "条": 4, "條": 4}
_KEYWORDS = [*filter(str.isascii, _RANKS), "section", "clause"]
_SPELLED = re.findall(
    r"\w+", "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
)
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_OPENERS = ('"', "“", "(a)")  # what a clause can start with, besides a capital
_LEAST_BODY = 120  # characters under a heading such as "3. Fees", which could otherwise be a step in a list

_DECIMAL = r"\d{1,3}(?:\.\d{1,2}){0,4}+"
# Where a label may start. The pattern begins with a set of first letters, so that other text is skipped quickly.
# The set lists the digits of the common scripts, because a set with `\d` in it takes twice as long to scan for.
_CANDIDATE = re.compile(
    r"[0-9٠-٩۰-۹०-९০-৯๐-๙０-９ACEIPS§第](?<!\S.)(?:(?<=\d)\d?\.|(?<=[§第])|"
    + "|".join(f"(?<={word[0].upper()})(?i:{word[1:]})\\s" for word in _KEYWORDS)
    + ")"
)
# "Section 4.2(a).", "4.2", or "第四条".
_LABEL = re.compile(
    rf"(?:(?P<keyword>(?i:{'|'.join(_KEYWORDS)})|§)[ \xa0]{{0,3}}"
    rf"(?P<named>{_DECIMAL}[A-Z]?|[IVXL]{{1,7}}|[A-Z]|(?i:{'|'.join(_SPELLED)}))|(?P<number>{_DECIMAL}))"
    r"(?P<letters>(?:\([a-z]{1,4}\)){0,3}+)(?:[.:]|[ ]?[-–—](?=\s))?(?:\s{1,40}+|\Z)"
    r"|第(?P<han>[\d一二三四五六七八九十百零〇]{1,6})(?P<unit>[编編章节節条條])(?:\s{1,9}+|\Z)"
)
_LETTERS = re.compile("[a-z]+")
_WORD = r"[A-ZÀ-Þ][\w'’/&-]{0,30}+"
_LINK = r"(?:of|and|or|to|the|for|in|on|by|with|a|an|at|from|upon|as|not|&|[-–/])"
_TITLE_CASE = rf"{_WORD}(?:[,;]?[ \xa0]{{1,3}}(?:{_LINK} ){{0,3}}(?!Section \d){_WORD}){{0,9}}+"
_SENTENCE_START = "(?:The|This|Each|Either|Neither|Any|All|No|Nothing|If|In|Except|Subject|During|Upon|Unless|We|You)"
_TITLE = re.compile(
    rf"{_TITLE_CASE}(?=[.:](?:\s|\Z)|[ \t]{{0,40}}(?:\n(?![a-z])|\Z)|\s{{1,9}}(?:\d{{1,2}}\.\d|\(a\)|Section \d))"
    r"|[A-Z]{3,30}(?:[,;]? [A-Z&-]{1,30}\b){0,9}(?=\s{1,9}[A-Z][a-z])"
    # In text that has lost its line breaks, only the capital of the first sentence shows where a title ends.
    rf"|(?!{_SENTENCE_START} ){_WORD}(?:[,;]? (?:{_LINK} ){{0,3}}{_WORD}){{0,5}}?(?=\s{{1,9}}{_SENTENCE_START} )"
)
_OWN_LINE = re.compile(r"[^\W\d_a-z][^\n.,;:。，；]{1,70}+(?=\n\s{0,9}[^\sa-z]|\Z)")
_DEFINED_TERM = re.compile(r"[\"“]([^\"”\n]{1,60})[\"”]")
_RUN_IN = re.compile(rf"({_TITLE_CASE})(?:(?<=\w{{3}})(?<!Mrs|Inc|Ltd|Fig)\.|(?<=[A-Z]{{4}}):)\s{{1,9}}[A-Z]")
_BEFORE_A_REFERENCE = re.compile(
    r"(?i:\b(?:sec|art|no|fig|eq|p|pp|v|cf|e\.g|i\.e)\.|\b(?:sections?|clauses?|articles?|paragraphs?|see|table|"
    r"figure|version|exhibit|schedule|and|or|in|of|to|under|with):?)\Z"
)


@dataclass(slots=True)
class Found:
    """A heading inside a block."""

    block: int  # the block's index
    start: int
    end: int  # of the heading in the block's text
    level: int
    title: str
    numbers: tuple[int, ...] = ()
    is_titled: bool = True  # False for a bare number, such as "4.2"
    is_certain: bool = False  # it needs no neighbour with the next or the previous number


def by_patterns(blocks: list[Block], patterns: tuple[str, ...]) -> list[Found]:
    """Return a heading for each match of the user's patterns. Its title is the group `title`, or the whole match."""
    matcher = Matcher()
    found: dict[tuple[int, int], Found] = {}
    for index, block in enumerate(blocks):
        if block.kind not in ("paragraph", "list"):
            continue
        for rank, pattern in enumerate(patterns):
            for match in matcher.matches(pattern, block.text):
                title = " ".join((match.groupdict().get("title") or match[0]).split())
                if title:  # where two patterns match at one place, the outer one counts
                    heading = Found(index, match.start(), match.end(), _PATTERN_LEVEL + rank, title)
                    found.setdefault((index, match.start()), heading)
    return [found[place] for place in sorted(found)]


def by_evidence(blocks: list[Block]) -> list[Found]:
    """Return the lines that look like numbered headings.

    If the file marks up one heading at most, also return those that look like headings without a number.
    """
    numbered = _in_sequence(_with_a_body(list(_numbered(blocks)), blocks))
    if sum(block.kind == "heading" for block in blocks) > 1:
        return numbered
    taken = {each.block for each in numbered if each.start == 0}
    return sorted(numbered + _unnumbered(blocks, taken), key=lambda each: (each.block, each.start))


def _numbered(blocks: list[Block]) -> Iterator[Found]:
    """Yield everything that looks like a numbered heading."""
    for index, block in enumerate(blocks):
        if block.kind not in ("paragraph", "list"):
            continue
        text = block.text
        last_end = 0
        for candidate in _CANDIDATE.finditer(text):
            start = candidate.start()
            label = _LABEL.match(text, start) if start >= last_end else None
            if not label:
                continue
            leading = text[max(start - 60, last_end) : start]
            before = leading.rstrip()
            starts_line = not start or "\n" in leading[len(before) :]
            if before and not _can_precede_heading(before, starts_line):
                continue
            found = _heading(index, block, label, starts_line)
            if found:
                last_end = found.end
                yield found


def _can_precede_heading(before: str, starts_line: bool) -> bool:
    """Return whether a heading can follow this text. What follows the middle of a sentence is a cross-reference."""
    if _BEFORE_A_REFERENCE.search(before[-12:]):
        return False
    ends_sentence = before[-1] in '.:;!?)]"”。'
    ends_with_name = before.rsplit(None, 1)[-1][0].isupper()
    ends_with_page_number = starts_line and before[-1].isdigit()
    return ends_sentence or ends_with_name or ends_with_page_number


def _heading(index: int, block: Block, label: re.Match[str], starts_line: bool) -> Found | None:
    """Return the heading that starts with `label`, such as "Section 4.2", or None if the text there is no heading.

    `index` is the block's position in the document.
    """
    text, end = block.text, label.end()
    keyword = (label["keyword"] or label["unit"] or "").lower()
    if keyword in _ATTACHMENTS and not (starts_line and index > 2):  # at the top, "Exhibit 10" labels the whole file
        return None
    title = _title_after(label, starts_line, has_keyword=bool(keyword))
    is_complete = bool(title or label["unit"] or end == len(text))
    if not (is_complete or text[end].isupper() or text.startswith(_OPENERS, end)):
        return None
    numbers = _numbers(label["named"] or label["number"] or "")
    for letters in _LETTERS.findall(label["letters"] or ""):
        numbers += (ord(letters[0]) - ord("a") + 1,)
    if not keyword and len(numbers) == 1 and not title:
        return None

    name = title[0] if title else _defined_term(text, end)
    level = _KEYWORD_LEVEL + _RANKS[keyword] if keyword in _RANKS else _NUMBER_LEVEL + len(numbers) + block.level
    stands_alone = starts_line and (is_complete or "\n" in label[0])
    is_in_capitals = bool(title) and label[0].isupper()
    return Found(
        block=index,
        start=label.start(),
        end=title.end() if title else end,
        level=level,
        title=" ".join(f"{label[0]} {name}".split()),
        numbers=numbers,
        is_titled=bool(name),
        is_certain=bool(keyword) and (stands_alone or is_in_capitals),
    )


def _title_after(label: re.Match[str], starts_line: bool, has_keyword: bool) -> re.Match[str] | None:
    """Return the title that follows a label such as "4.2" or "Section 4".

    Return None if there is none, or if those words start a reference or the next heading. `has_keyword` says whether
    the label has a word such as "Section".
    """
    text, end = label.string, label.end()
    title = _TITLE.match(text, end)
    if not title and starts_line:
        title = _OWN_LINE.match(text, end)
    if not title or title[0].endswith(("Section", "Sections", "Article", "Clause")):
        return None
    return None if has_keyword and _LABEL.match(text, end) else title


def _defined_term(text: str, start: int) -> str:
    """Return the quoted term with which a definition starts, or ""."""
    term = _DEFINED_TERM.match(text, start)
    return term[1] if term else ""


def _numbers(written: str) -> tuple[int, ...]:
    """Convert a heading's number to a tuple: "4.2" gives (4, 2), and "four" or "IV" gives (4,)."""
    if written[:1].isdigit():
        return tuple(map(int, written.rstrip(ascii_uppercase).split(".")))
    if written.lower() in _SPELLED:
        return (_SPELLED.index(written.lower()) + 1,)
    values = [_ROMAN.get(letter, 0) for letter in written]
    total = 0
    for value, following in pairwise([*values, 0]):
        total += -value if value < following else value
    return (total,)


def _with_a_body(found: list[Found], blocks: list[Block]) -> list[Found]:
    """Return the headings that have enough text under them. This drops a table of contents and the steps of a list."""
    if not found:
        return []
    lengths = (len(block.text) + (_LEAST_BODY if block.rows else 0) for block in blocks)
    offsets = [0, *accumulate(lengths)]
    body_starts = [offsets[each.block] + each.end for each in found]
    body_ends = [*(offsets[each.block] + each.start for each in found[1:]), offsets[-1]]
    bodies = [end - start for start, end in zip(body_starts, body_ends, strict=True)]

    kept: list[Found] = []
    for at in reversed(range(len(found))):  # backwards, because a heading is also kept for its subheadings
        each = found[at]
        has_children = bool(kept) and kept[-1] is found[at + 1] and kept[-1].level > each.level
        could_be_a_step = len(each.numbers) == 1 and not each.is_certain
        is_among_clauses = 0 < at < len(found) - 1 and sum(bodies[at - 1 : at + 3]) >= 3 * _LEAST_BODY
        least = _LEAST_BODY if could_be_a_step and not is_among_clauses else 12
        if has_children or bodies[at] >= least:
            kept.append(each)
    return kept[::-1]


def _in_sequence(found: list[Found]) -> list[Found]:
    """Return the headings that are certain, or whose number is in sequence with that of a heading nearby.

    It sets `is_certain` on the headings that are in sequence.
    """
    last_at_level: dict[int, Found] = {}
    for at, each in enumerate(found):
        for earlier in (*found[max(at - 2, 0) : at], last_at_level.get(each.level)):
            if earlier and _follows(earlier.numbers, each.numbers):
                earlier.is_certain = True
                each.is_certain = True
        last_at_level[each.level] = each
    return [each for each in found if each.is_certain]


def _follows(earlier: tuple[int, ...], later: tuple[int, ...]) -> bool:
    """Return whether the later number can come next, as 4.3, 5, 5.1 and 4.2.1 can after 4.2."""
    for depth, (old, new) in enumerate(zip(earlier, later, strict=False)):
        if old != new:
            return new == old + 1 and max(later[depth + 1 :], default=0) <= 1
    added = later[len(earlier) :]
    return bool(added) and max(added) <= 1


def _unnumbered(blocks: list[Block], taken: set[int]) -> list[Found]:
    """Return headings without a number: lines in capitals above prose, and titles that open a paragraph.

    Each kind counts only if the document has several. `taken` has the indexes of the blocks to skip.
    """
    capitals, run_in = [], []
    for index, block in enumerate(blocks):
        if block.kind != "paragraph" or index in taken:
            continue
        text = block.text
        line = _OWN_LINE.match(text) if text[:4].isupper() else None
        if line and line[0].isupper():
            next_block = blocks[index + 1].text if index + 1 < len(blocks) else ""
            below = text[line.end() :] or next_block
            if len(below) >= 40 and not below.isupper():
                capitals.append(Found(index, 0, line.end(), _UNNUMBERED_LEVEL, " ".join(line[0].split())))
            continue
        title = _RUN_IN.match(text) if len(text) >= 80 else None
        if title and title[1].count(" ") < 6:
            run_in.append(Found(index, 0, title.end(1), _UNNUMBERED_LEVEL + 1, title[1]))
    return _if_several(capitals, 2) + _if_several(run_in, 3)


def _if_several(found: list[Found], least: int) -> list[Found]:
    """Return the headings, or [] if there are fewer than `least`.

    A title that appears three times or more is dropped first, since it is a page header, a speaker or a warning.
    """
    repeats = Counter(each.title for each in found)
    distinct = [each for each in found if repeats[each.title] < 3]
    return distinct if len(distinct) >= least else []
