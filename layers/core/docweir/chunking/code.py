"""Splits source code into one section for each class or function. It uses indentation, so it needs no grammar."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from docweir.chunking.cutting import Ruler
from docweir.chunking.outline import Heading
from docweir.model.blocks import Block

_MODIFIERS = (
    r"(?:(?:export|default|public|private|protected|internal|static|final|abstract|sealed|partial|override|open|data"
    r"|async|unsafe|pub(?:\(\w{1,9}\))?) ){0,5}+"
)
_LONG_STRING = "|".join(rf"{quote * 3}(?s:.*?)(?:{quote * 3}|\Z)" for quote in "\"'")
_DEFINITION = re.compile(
    rf"{_LONG_STRING}|^[ \t]*+/\*(?s:.*?)(?:\*/|\Z)|"  # strings and comments are skipped
    rf"^(?P<indent>[ \t]*+){_MODIFIERS}(?:"
    r"(?:def|class|function\*?|func|fn|fun|sub|struct|enum|trait|impl|interface|module|namespace|object|record|type)"
    r"(?:<[^\n>]{0,80}>)? (?:\([^\n)]{0,80}\) )?(?P<keyword>[\w$.]++)"
    r"|(?:const|let|var) (?P<bound>[\w$]++) = (?:async )?(?:function\b|\([^\n]{0,200}=>)"
    r"|(?!(?:if|else|for|foreach|while|switch|catch|return|new|do|try|using|lock|match|with)\b)"
    r"(?:[\w<>\[\],*&?]{1,60}+ ){0,5}[*&]?(?P<typed>[\w$:~]{1,80}+) ?\([^\n;]{0,300}(?:\{|\)\n[ \t]{0,40}\{)$)",
    re.MULTILINE,
)
_PREAMBLE = ("@", "#", "//", "/*", "*", "--", "[")  # decorators and comments go with what they stand above
_CONTAINER = re.compile(r"\b(?:class|impl|trait|interface|module|namespace|object|struct)\b")
_TOP_LEVEL = 100  # below every heading of the text around the code
_MOST_NESTING = 4


def definitions(
    block: Block, ruler: Ruler, room: int, level: int = _TOP_LEVEL
) -> Iterator[tuple[Heading | None, Block]]:
    """Yield the text before the first definition, and then each outermost definition with its name as a heading.

    A definition that is too large is split again, at the definitions inside it. `room` is the largest size of a
    function, in the ruler's units. `level` is the level of the headings.
    """
    text = block.text
    found = [match for match in _DEFINITION.finditer(text) if match.lastgroup]
    if level > _TOP_LEVEL:
        found = found[1:]  # the first is the definition that is being split
    outermost = min((len(match["indent"]) for match in found), default=0)
    found = [match for match in found if len(match["indent"]) == outermost]

    starts = []
    end_before = 0
    for match in found:
        starts.append(_with_preamble(text, match.start(), end_before))
        end_before = match.end()
    starts.append(len(text))

    yield None, replace(block, text=text[: starts[0]])
    for match, (start, next_start) in zip(found, pairwise(starts), strict=True):
        heading = Heading(level, match["keyword"] or match["bound"] or match["typed"])
        end = _definition_end(text, match, next_start)
        part = replace(block, text=text[start:end])
        largest = ruler.aim if _CONTAINER.search(match[0]) else room  # a function is kept whole for longer than a class
        if level - _TOP_LEVEL < _MOST_NESTING and ruler.size(part.text) > largest:
            inner = definitions(part, ruler, room, level + 1)
            _, opening = next(inner)
            is_one_line = "\n" not in opening.text.strip()
            yield heading, replace(opening, kind="heading") if is_one_line else opening
            yield from inner
        else:
            yield heading, part
        if end < next_start:
            yield Heading(level, ""), replace(block, text=text[end:next_start])


def _definition_end(text: str, match: re.Match[str], limit: int) -> int:
    """Return the position where the definition in `match` ends, or `limit` if it does not end before that.

    It ends at a blank line that is followed by code with the definition's own indent.
    """
    places = re.compile(rf"{_LONG_STRING}|(\n\n){match['indent']}(?!end\b|\w++:\n)(?=[A-Za-z_$]|# |//)")
    resumed = next((place for place in places.finditer(text, match.end(), limit) if place[1]), None)
    if not resumed:
        return limit
    definition = text[match.start() : resumed.start()]
    has_open_brace = definition.count("{") > definition.count("}")
    return limit if has_open_brace else resumed.start() + 2


def _with_preamble(text: str, start: int, earliest: int) -> int:
    """Return the start of the decorators and comments directly above the definition at `start`.

    The result is never before `earliest`. It is `start` if there are none.
    """
    while start > earliest:
        line_above = text.rfind("\n", 0, start - 1) + 1
        if line_above < earliest or not text[line_above:start].lstrip().startswith(_PREAMBLE):
            break
        start = line_above
    return start
