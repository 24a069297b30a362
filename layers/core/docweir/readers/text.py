"""Turn bytes into text. chardet guesses the encoding, and a guess that it cannot vouch for holds the file."""

import codecs
import re

import chardet
from chardet.registry import lookup_encoding

from docweir.errors import Hold
from docweir.model.holds import HoldCode
from docweir.readers.limits import damaged, unsupported

# The encodings that people's editors save. If chardet may choose any, it takes short Western text for DOS or Mac text.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *(f"iso-8859-{part}" for part in (1, 2, 7, 15)),  # chardet honours a page's <meta charset> only if it is listed
    *("gb18030", "big5", "euc-jp", "shift_jis", "iso-2022-jp", "koi8-r"),
)
# As in browsers and mail programs, these labels stand for the larger sets of Windows.
_MEANT = {"ascii": None, "iso8859-1": "cp1252", "iso8859-9": "cp1254", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
_CODE_PAGE_NAMES = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp"}
_CODE_PAGE_NAMES |= {51949: "cp949", 54936: "gb18030", 65001: "utf-8"}
# Windows-1252 has its Icelandic letters where other code pages have common Turkish and Baltic ones.
_TURKISH_OR_BALTIC = frozenset("ðþýÐÞÝ".encode("cp1252"))
_FIGURES_AND_PUNCTUATION = re.compile(rb"[\0-?]+")  # no usual code page has these bytes inside a letter
_TWO_STRAY_BYTES = re.compile("[\udc80-\udcff]{2}")  # as "surrogateescape" shows them
_LATIN_CODE_PAGES = ("cp1250", "cp1252", "cp1254", "cp1257")
_CONTROL_CODE = re.compile("[\x80-\x9f]")

_Guesses = list[chardet.DetectionDict]


def decode(data: bytes, declared: str | None = None) -> str:
    """Return the text, with "\\n" for every line ending. `declared` is a charset that came with the bytes."""
    known = lookup_encoding(declared or "")
    text = _decode(data, _MEANT.get(known or "", known))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def code_page_name(number: int) -> str | None:
    """Return the encoding that Windows knows by this number, or None if Python has no such encoding."""
    name = _CODE_PAGE_NAMES.get(number, f"iso8859-{number - 28590}" if 28590 < number <= 28606 else f"cp{number}")
    try:
        return codecs.lookup(name).name
    except LookupError:
        return None


def _decode(data: bytes, declared: str | None) -> str:
    guesses = _guesses(data, declared)
    encoding = guesses[0]["encoding"] or declared
    if not encoding:
        raise unsupported("binary data of an unknown kind")
    if encoding in ("utf-8", "utf-8-sig") or (not declared and _is_utf8_with_stray_bytes(data, guesses[0])):
        return data.decode("utf-8-sig", _STRAY_BYTES)
    if declared:
        return data.decode(encoding, "replace")
    encoding = _trusted_encoding(data, guesses)
    if encoding == "cp1252" and _has_garbled_utf8(data):
        return data.decode("utf-8", _STRAY_BYTES)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise damaged(f"The text has a broken character at byte {error.start:,}.") from None


def _guesses(data: bytes, declared: str | None = None) -> _Guesses:
    """Return chardet's guesses, the best first."""
    return chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=(declared, "utf-8") if declared else _USUAL,
        no_match_encoding=declared,
        prefer_superset=True,
        compat_names=False,
    )


def _is_confident(guess: chardet.DetectionDict) -> bool:
    return guess["confidence"] > chardet.MINIMUM_THRESHOLD


def _trusted_encoding(data: bytes, guesses: _Guesses) -> str:
    """Return the encoding of text that does not declare one. Raises Hold if the text does not show it."""
    if not _is_confident(guesses[0]):
        guesses = _confident_guesses_for_words(data) or guesses
    best = guesses[0]
    encoding = best["encoding"] or ""
    if not _is_confident(best) and not _is_western(data, encoding):
        raise _unknown_encoding("has too few words to show which encoding it is in")
    rival = _equal_rival(data, guesses)
    if rival:
        raise _unknown_encoding(f"could be in {encoding} or in {rival}, which read differently")
    return encoding


def _is_western(data: bytes, encoding: str) -> bool:
    """Return whether a guess reads as Windows-1252. That is the usual code page, so the guess needs no confidence."""
    if encoding == "cp1252":
        return _TURKISH_OR_BALTIC.isdisjoint(data)
    # Another guess counts if it makes no difference. For example, é, ü and € are the same in every Latin code page.
    readings = {data.decode(name, "replace") for name in (encoding, *_LATIN_CODE_PAGES)}
    return len(readings) == 1


def _confident_guesses_for_words(data: bytes) -> _Guesses:
    """Guess again without the figures, which lower chardet's confidence in a table. Return [] if that does not help."""
    guesses = _guesses(_FIGURES_AND_PUNCTUATION.sub(b" ", data))
    return guesses if _is_confident(guesses[0]) else []


def _equal_rival(data: bytes, guesses: _Guesses) -> str | None:
    """Return an encoding that chardet rates as highly as its best guess, but that gives another text."""
    best, *others = guesses
    for other in others:
        if other["confidence"] == best["confidence"] and other["encoding"] and best["encoding"]:
            text = data.decode(other["encoding"], "replace")
            if not _CONTROL_CODE.search(text) and text != data.decode(best["encoding"], "replace"):
                return other["encoding"]
    return None


def _unknown_encoding(cause: str) -> Hold:
    reason = f"The text is not valid UTF-8, and {cause}."
    return Hold(HoldCode.UNKNOWN_ENCODING, reason, 'Save it as UTF-8, which Excel calls "CSV UTF-8".')


def _is_utf8_with_stray_bytes(data: bytes, guess: chardet.DetectionDict) -> bool:
    """Return whether the text is UTF-8 with some bytes from Windows-1252, as a paste or an old tool leaves them."""
    encoding = guess["encoding"] or ""
    if encoding == "ascii" or encoding.startswith("utf-"):
        return False
    valid = data.decode("utf-8", "ignore")
    utf8_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    stray_bytes = len(data) - len(valid.encode())
    if not utf8_characters or utf8_characters < stray_bytes:
        return False
    # A few words of Chinese, Japanese or Korean can look like UTF-8 by chance.
    is_two_byte = len(data.decode(encoding, "replace")) < len(data)
    has_broken_pair = _TWO_STRAY_BYTES.search(data.decode("utf-8", "surrogateescape")) is not None
    return not (is_two_byte and (has_broken_pair or _is_confident(guess)))


def _has_garbled_utf8(data: bytes) -> bool:
    """Return whether Windows-1252 text has UTF-8 in it, as when two programs wrote to one file."""
    if data.decode("utf-8", "ignore").isascii():
        return False
    from ftfy.badness import is_bad  # it is slow to import

    return is_bad(data.decode("cp1252", "replace"))


def _read_stray_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


_STRAY_BYTES = "docweir-stray-bytes"
codecs.register_error(_STRAY_BYTES, _read_stray_byte)
