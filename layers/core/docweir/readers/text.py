"""Turn bytes into text."""

import codecs
import re

_CODE_PAGE_NAMES = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp"}
_CODE_PAGE_NAMES |= {51949: "cp949", 54936: "gb18030", 65001: "utf-8"}
_NEEDS_TREE = re.compile(
    r"""(?i)</style|style ?= ?["'][^<>]{0,500}?"""
    r"(?:overflow(?:-[xy])? ?: ?(?:hidden|clip)|position ?: ?(?:absolute|fixed))"
)


def decode(data: bytes, declared: str | None = None) -> str:
    """Return the text, with "\\n" for every line ending. `declared` is a charset that came with the bytes."""
    from docweir.readers.encodings import decode_by_guess  # chardet is slow to load, and only text needs it

    text = decode_by_guess(data, declared)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_terminal_codes(text: str) -> str:
    """Return the text without NUL characters, which exports use as padding, and without a log's colour codes."""
    if "\0" in text or "\x1b" in text:
        return re.sub(r"\0+|\x1b\[[\d;]*m", "", text)
    return text


def needs_page_tree(markdown: str) -> bool:
    """Return whether Markdown needs the page's tree: for a <style> element, or a clipped or positioned box."""
    return "<" in markdown and _NEEDS_TREE.search(markdown) is not None


def code_page_name(number: int) -> str | None:
    """Return the encoding that Windows knows by this number, or None if Python has no such encoding."""
    name = _CODE_PAGE_NAMES.get(number, f"iso8859-{number - 28590}" if 28590 < number <= 28606 else f"cp{number}")
    try:
        return codecs.lookup(name).name
    except LookupError:
        return None
