"""Find the encoding of a text. chardet guesses the encoding, and a doubtful guess holds the file."""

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
# What text in another code page turns into when it is read as Windows-1252, and Western text never has.
_NOT_WESTERN = re.compile(
    r"[ðþýÐÞÝ\ufffd]"  # an Icelandic letter in place of a Turkish or Baltic one, or an unused byte
    r"|[‚ƒ][^\0-\x7f]"  # a Japanese syllable
    r"|[A-Za-zÀ-ÿ][¡-¨¬¯±²³¶¸¹¼-¿][a-zß-ÿ]"  # a sign inside a word
    r"|[^\0-\x7f]{2}(?:[À-ÿ][^\0-\x7f]|[^\0-\x7f][À-ÿ])"  # a word without one plain letter
)
_FIGURES_AND_PUNCTUATION = re.compile(rb"[\0-?]+")  # no usual code page has these bytes inside a letter
_LONE_SIGN = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80-\xbf\xd7](?![A-Za-z\x80-\xff])")
_MORE_THAN_AN_ACCENT = re.compile(rb"[\0\x1b\x80-\xbf]|[\xc0-\xff]{2}")  # every other script needs these
_LATIN_9_EURO = b"\xa4"
_STRAY_BYTE = "[\udc80-\udcff]"  # as "surrogateescape" shows it
_OTHER_SCRIPT = "[^\0-\u017f\u2000-\u2122\udc80-\udcff]"  # not a Latin letter, punctuation or a currency sign
_TWO_STRAY_BYTES = re.compile(_STRAY_BYTE * 2)
_STRAY_BYTE_BESIDE_OTHER_SCRIPT = re.compile(f"{_STRAY_BYTE}{_OTHER_SCRIPT}|{_OTHER_SCRIPT}{_STRAY_BYTE}")
_CONTROL_CODE = re.compile("[\x80-\x9f]")

_Guesses = list[chardet.DetectionDict]


def decode_by_guess(data: bytes, label: str | None) -> str:
    """Decode the bytes in the encoding that chardet finds. Raises Hold if the encoding is not clear.

    `label` is the name of a charset that came with the bytes, if any.
    """
    known = lookup_encoding(label or "")
    declared = _MEANT.get(known or "", known)
    guesses = _guesses(data, declared)
    encoding = guesses[0]["encoding"] or declared
    if encoding in ("utf-8", "utf-8-sig") or (not declared and _is_utf8_with_stray_bytes(data, guesses[0])):
        return data.decode("utf-8-sig", _STRAY_BYTES)
    if not encoding:
        raise unsupported("binary data of an unknown kind")
    if declared:
        return data.decode(encoding, "replace")
    has_two_encodings = _has_garbled_utf8(data)
    if has_two_encodings and encoding == "cp1252" and not _NOT_WESTERN.search(data.decode("utf-8", _STRAY_BYTES)):
        return data.decode("utf-8", _STRAY_BYTES)
    encoding = _trusted_encoding(data, guesses)
    if has_two_encodings and encoding == "cp1252":
        raise _unknown_encoding("seems to be written in two encodings")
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
        for_words = _confident_guesses_for_words(data)
        if for_words and not _reads_as_guessed(data, "cp1252", for_words) and _is_western(data):
            raise _unknown_encoding(f"could be in cp1252 or in {for_words[0]['encoding']}, which read differently")
        guesses = for_words or guesses
    best = guesses[0]
    encoding = best["encoding"] or ""
    is_from_statistics = len(guesses) > 1  # a byte order mark or a <meta charset> leaves one guess
    # ISO 8859-15 is rare, and has œ where Windows-1252 has ½. So only its euro sign, or œ in a word, shows it.
    if encoding == "iso8859-15" and is_from_statistics and _LATIN_9_EURO not in data and _may_be_western(data):
        return "cp1252"
    if not _is_confident(best):
        if _is_western(data):
            return "cp1252"
        if not _is_clearly_in(data, encoding):
            raise _unknown_encoding("has too few words to show which encoding it is in")
    has_only_accents = not _MORE_THAN_AN_ACCENT.search(data)
    if is_from_statistics and has_only_accents and re.search(_OTHER_SCRIPT, data.decode(encoding, "replace")):
        raise _unknown_encoding(f"could be in {encoding} or have Latin letters with accents")
    rival = _equal_rival(data, guesses)
    if rival:
        raise _unknown_encoding(f"could be in {encoding} or in {rival}, which read differently")
    return encoding


def _may_be_western(data: bytes) -> bool:
    return not _NOT_WESTERN.search(data.decode("cp1252", "replace"))


def _is_western(data: bytes) -> bool:
    """Return whether short text is in Windows-1252. That is the usual code page, so a weak guess is enough."""
    words = _LONE_SIGN.sub(b" ", data)  # chardet may take the £ of a price for a Polish letter
    if not _may_be_western(data):
        return False
    for guess in _guesses(words):  # each guess that beats Windows-1252 must give the same text
        if not _reads_as_guessed(words, "cp1252", [guess]):
            return False
        if guess["encoding"] == "cp1252":
            break
    return True


def _is_clearly_in(data: bytes, encoding: str) -> bool:
    """Return whether the bytes are clearly in this encoding, although chardet's confidence is low.

    It is always False for Windows-1252, which `_is_western` checks.
    """
    if _may_be_western(data) or encoding == "cp1252":
        return False  # chardet often takes "Genève" for the Czech "Genčve"
    # English words and figures sway the guess. It must stay the same without them.
    words = [word for word in _FIGURES_AND_PUNCTUATION.split(data) if not word.isascii()]
    guesses = _guesses(b" ".join(words))
    text = data.decode(encoding, "replace")
    as_chinese = data.decode("gb2312", "replace")
    could_be_chinese = encoding != "gb18030" and len(text) < len(data) and "\ufffd" not in as_chinese
    if could_be_chinese and not _is_confident(guesses[0]):
        return False  # a Chinese word or two can look more like Korean or Japanese
    return _reads_as_guessed(data, encoding, guesses) and not _is_garbled(text)


def _reads_as_guessed(data: bytes, encoding: str, guesses: _Guesses) -> bool:
    """Return whether the encoding gives the same text as the best guess."""
    guessed = guesses[0]["encoding"]
    return guessed is not None and data.decode(guessed, "replace") == data.decode(encoding, "replace")


def _confident_guesses_for_words(data: bytes) -> _Guesses:
    """Return chardet's guesses for the text without its numbers and punctuation, or [] if they are not confident.

    Numbers lower chardet's confidence in a table.
    """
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
    encoding = guess["encoding"] or "cp1252"
    is_binary = not guess["encoding"] and _is_confident(guess)
    if is_binary or encoding == "ascii" or encoding.startswith("utf-"):
        return False
    valid = data.decode("utf-8", "ignore")
    utf8_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    stray_bytes = len(data) - len(valid.encode())
    if not utf8_characters or utf8_characters < stray_bytes:
        return False
    # A few words of Chinese, Japanese, Korean or Thai can look like UTF-8 by chance.
    marked = data.decode("utf-8", "surrogateescape")
    if utf8_characters == stray_bytes and _STRAY_BYTE_BESIDE_OTHER_SCRIPT.search(marked):
        return False
    is_two_byte = len(data.decode(encoding, "replace")) < len(data)
    has_broken_pair = _TWO_STRAY_BYTES.search(marked) is not None
    is_surely_shift_jis = encoding == "cp932" and _is_confident(guess)
    return not (is_two_byte and has_broken_pair) and not is_surely_shift_jis


def _has_garbled_utf8(data: bytes) -> bool:
    """Return whether Windows-1252 text has UTF-8 in it, as when two programs wrote to one file."""
    return not data.decode("utf-8", "ignore").isascii() and _is_garbled(data.decode("cp1252", "replace"))


def _is_garbled(text: str) -> bool:
    from ftfy.badness import is_bad  # it is slow to import

    return is_bad(text)


def _read_stray_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


_STRAY_BYTES = "docweir-stray-bytes"
codecs.register_error(_STRAY_BYTES, _read_stray_byte)
