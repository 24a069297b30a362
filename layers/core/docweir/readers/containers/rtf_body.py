"""Unpack the RTF body of an Outlook message, and take out the HTML that it may wrap ([MS-OXRTFEX])."""

import importlib
import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from docweir.readers import limits
from docweir.readers.text import code_page_name

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,9})? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n]+)", re.DOTALL)
_FONT = re.compile(rb"\\f(\d{1,9})[^;{}]{0,80}?\\fcharset(\d{1,3})")
_CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
_CODE_PAGES |= {186: 1257, 204: 1251, 222: 874, 238: 1250}  # by a font's charset
_SKIPPED_GROUPS = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext")
_CHARACTERS = {b"par": "\n", b"line": "\n", b"tab": "\t", b"lquote": "‘", b"rquote": "’", b"ldblquote": "“"}
_CHARACTERS |= {b"rdblquote": "”", b"bullet": "•", b"endash": "–", b"emdash": "—", b"~": "\xa0", b"_": "-"}
_CHARACTERS |= {b"\\": "\\", b"{": "{", b"}": "}"}


def decompress(data: bytes) -> bytes:
    if not data:
        return b""
    compressed_rtf: Any = importlib.import_module("compressed_rtf")  # it has no types
    try:
        rtf: bytes = compressed_rtf.decompress(data)
    except Exception as error:  # the library has no error class of its own
        raise limits.damaged("The message's text is damaged.") from error
    return rtf


def wrapped_html(rtf: bytes) -> str:
    """Return the HTML that the RTF was made from, or "" if it was not made from HTML."""
    return _Unwrapper(rtf).html() if rb"\fromhtml" in rtf[:200] else ""


@dataclass
class _Group:
    code_page: int
    is_skipped: bool = False
    is_rtf_only: bool = False  # between \htmlrtf and \htmlrtf0
    fallback_length: int = 1  # how many characters follow a \u for readers that lack Unicode


class _Unwrapper:
    def __init__(self, rtf: bytes) -> None:
        self._rtf = rtf
        declared = re.search(rb"\\ansicpg(\d{1,5})", rtf[:200])
        self._default = int(declared[1]) if declared else 1252
        self._fonts = {int(font): _CODE_PAGES.get(int(charset)) for font, charset in _FONT.findall(rtf)}
        self._groups = [_Group(self._default)]
        self._pieces: list[tuple[str, bytes]] = []  # each with its encoding; one character can span two pieces
        self._to_skip = 0

    def html(self) -> str:
        for word, number, hexadecimal, symbol, brace, text in _TOKEN.findall(self._rtf):
            if brace == b"{":
                self._groups.append(replace(self._groups[-1]))
            elif brace and len(self._groups) > 1:
                self._groups.pop()
            elif word or symbol:
                self._control(word or symbol, int(number) if number else None)
            else:
                self._add_bytes(text or bytes.fromhex(hexadecimal.decode()))
        runs = groupby(self._pieces, lambda piece: piece[0])
        texts = []
        for encoding, run in runs:
            texts.append(b"".join(data for _, data in run).decode(encoding, "replace"))
        return "".join(texts)

    def _control(self, word: bytes, number: int | None) -> None:
        group = self._groups[-1]
        if word == b"*" or word in _SKIPPED_GROUPS:
            group.is_skipped = True
        elif word == b"htmltag":
            group.is_skipped = group.is_rtf_only = False
            group.code_page = self._default
        elif word == b"htmlrtf":
            group.is_rtf_only = number != 0
        elif word == b"f":
            group.code_page = self._fonts.get(number or 0) or self._default
        elif word == b"uc":
            group.fallback_length = max(number or 0, 0)
        elif word == b"u" and number is not None:
            self._add("utf-16-le", (number & 0xFFFF).to_bytes(2, "little"))
            self._to_skip = group.fallback_length
        elif word in _CHARACTERS:
            self._add("utf-8", _CHARACTERS[word].encode())

    def _add_bytes(self, data: bytes) -> None:
        kept = data[self._to_skip :]
        self._to_skip = max(self._to_skip - len(data), 0)
        if kept:
            self._add(code_page_name(self._groups[-1].code_page) or "cp1252", kept)

    def _add(self, encoding: str, data: bytes) -> None:
        if not self._groups[-1].is_skipped and not self._groups[-1].is_rtf_only:
            self._pieces.append((encoding, data))
