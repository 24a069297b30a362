"""Cut RTF into its groups, control words and text."""

import re
from functools import lru_cache

from docweir.readers import limits

Word = tuple[str, int | None]  # a control word, and its number if it has one
Group = list["Word | bytes | Group"]

_WORD = re.compile(rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?")
# Most of a file's control words are these: borders, spacing, languages, directions of writing and revision ids.
_LAYOUT = re.compile(
    rb"(?:cl|tr|ch)?brdr.*|(?:cl|tr)(?:pad|spd|ftsWidth|wWidth|vertal).*|a?lang.*|(?:ltr|rtl).*|(?:lo|hi|db)ch|.*rsid"
    rb"|a(?:f|fs|b|i)|fcs|s[ab]|slmult|[fr]i|[lr]in|q[lj]|t[xq].*|.*widctlpar|hyph.*|asp.*|faauto|adjustright|kerning"
)
_TOKEN = re.compile(
    rb"((?:\\(?!bin-?\d)[a-zA-Z]{1,32}+(?:-?\d{1,10})?+ ?)++)"  # control words that follow each other
    rb"|([^\\{}]+)"  # text
    rb"|([{}])"
    rb"|((?:\\'[0-9a-fA-F]{2})++)"  # bytes of text, in hexadecimal
    rb"|\\bin(-?\d{1,10}) ?"  # the length of the binary data that follows
    rb"|\\(.)",  # a control symbol
    re.DOTALL,
)


def parse(data: bytes) -> Group:
    """Return the document's outermost group. Whatever follows it is ignored, as Word ignores it."""
    group: Group = []
    outer_groups: list[Group] = []
    at = 0
    while True:
        token = _TOKEN.search(data, at)
        if not token:
            raise limits.damaged("The file is cut short.")
        at = token.end()
        words, text, brace, hexadecimal, binary_length, symbol = token.groups()
        if words:
            group += _words(words)
        elif text:
            text = text.translate(None, b"\r\n\0")
            if text:
                group.append(text)
        elif brace == b"{":
            outer_groups.append(group)
            limits.check_nesting(len(outer_groups) + 1)
            group = []
        elif brace:
            if len(outer_groups) <= 1:
                return group
            outer_groups[-1].append(group)
            group = outer_groups.pop()
        elif hexadecimal:
            group.append(bytes.fromhex(hexadecimal.replace(b"\\'", b"").decode()))
        elif binary_length:
            at += max(int(binary_length), 0)
        else:
            group.append(symbol if symbol in b"\\{}" else (symbol.decode("latin-1"), None))


@lru_cache(maxsize=1024)  # the same few rows of words fill most of a file
def _words(source: bytes) -> list[Word]:
    """Parse adjacent control words into (name, number) pairs. Most words that only set the layout are dropped."""
    words: list[Word] = []
    for name, digits in _WORD.findall(source):
        # The first word may name its group, and the word after \u stands in for that character.
        if not words or words[-1][0] == "u" or not _LAYOUT.fullmatch(name):
            words.append((name.decode(), int(digits) if digits else None))
    return words


def name_of(group: Group) -> str:
    """Return the control word that says what the group is for."""
    for token in group[:2]:
        if isinstance(token, tuple) and token[0] != "*":
            return token[0]
        if not isinstance(token, tuple):
            break
    return ""


def words_of(group: Group) -> dict[str, int | None]:
    return dict(token for token in group if isinstance(token, tuple))


def bytes_of(group: Group) -> bytes:
    return b"".join(token for token in group if isinstance(token, bytes))


def groups_in(group: Group, *names: str) -> list[Group]:
    """Return the groups directly inside this one that have one of these names. With no names, return them all."""
    return [token for token in group if isinstance(token, list) and (not names or name_of(token) in names)]
