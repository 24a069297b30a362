"""Find the encoding of a text. chardet guesses it, and guesses that disagree hold the file."""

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
# Bytes can be valid UTF-8 by chance, as ß“ is. Then another script stands beside a Latin letter or a stray byte.
_OTHER_SCRIPT, _LATIN_OR_STRAY = r"(?:[\u0234-\u1fff]|[^\W\0-\u0233])", "[A-Za-z\udc80-\udcff]"
_UTF8_BY_CHANCE = re.compile(f"{_OTHER_SCRIPT}{_LATIN_OR_STRAY}|{_LATIN_OR_STRAY}{_OTHER_SCRIPT}")
# Figures, punctuation, and signs that stand alone. chardet would take the £ of a price for a Polish letter.
_BETWEEN_WORDS = re.compile(rb"[\0-?]+|(?<![@-\xff])[\x80-\xbf\xd7](?![@-\xff])")
_RARELY_WESTERN = re.compile("[ðþýÐÞÝ‚ƒ]")  # Turkish, Baltic, Czech and Japanese letters, if read as Windows-1252
_NOT_TEXT = re.compile("[\x80-\x9f\ufffd]")
_STRAY_BYTES = "docweir-stray-bytes"


def decode_by_guess(data: bytes, label: str | None) -> str:
    """Decode the bytes in the encoding that chardet finds. Raises Hold if the encoding is not clear.

    `label` is the name of a charset that came with the bytes, if any.
    """
    known = lookup_encoding(label or "")
    declared = _MEANT.get(known or "", known)
    guesses = _guesses(data, (declared, "utf-8") if declared else _USUAL)
    encoding = guesses[0]["encoding"] or declared
    # A byte order mark, a <meta charset> or the look of UTF-16 or of binary data leaves one confident guess.
    is_known = bool(declared) or (len(guesses) == 1 and _is_confident(guesses[0]))
    may_be_utf8 = not is_known or (not declared and encoding == "cp1252")  # many pages declare Latin-1 wrongly
    if encoding in ("utf-8", "utf-8-sig") or (may_be_utf8 and _is_mostly_utf8(data)):
        return data.decode("utf-8-sig", _STRAY_BYTES)
    if not is_known:
        return _agreed_text(data, guesses[0])
    if not encoding:
        raise unsupported("binary data of an unknown kind")
    try:
        return data.decode(encoding, "replace" if declared else "strict")
    except UnicodeDecodeError as error:
        raise damaged(f"The text has a broken character at byte {error.start:,}.") from None


def _guesses(data: bytes, encodings: tuple[str, ...]) -> list[chardet.DetectionDict]:
    """Return chardet's guesses, the best first."""
    return chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=encodings,
        no_match_encoding=None,
        prefer_superset=True,
        compat_names=False,
    )


def _is_mostly_utf8(data: bytes) -> bool:
    """Return whether the text is UTF-8 with some bytes from Windows-1252, as a paste or an old tool leaves them."""
    valid = data.decode("utf-8", "ignore")
    characters = len(valid) - len(valid.encode("ascii", "ignore"))
    stray_bytes = len(data) - len(valid.encode())
    return characters >= 2 * stray_bytes or (characters >= stray_bytes and _has_utf8(data))


def _has_utf8(data: bytes) -> bool:
    """Return whether some characters were written in UTF-8."""
    if data.decode("utf-8", "ignore").isascii():
        return False
    return not _UTF8_BY_CHANCE.search(data.decode("utf-8", "surrogateescape"))


def _agreed_text(data: bytes, guess: chardet.DetectionDict) -> str:
    """Return the text of a file in an old code page. Raises Hold unless its words point to one reading."""
    words = _BETWEEN_WORDS.split(data)
    telling_words = list(dict.fromkeys(word for word in words if not word.isascii()))
    scores = _scores(words)
    western = data.decode("utf-8", _STRAY_BYTES) if _has_utf8(data) else data.decode("cp1252", "replace")
    if _has_no_rival(telling_words, scores, is_in_capitals=data.isupper()) and _looks_western(western):
        return western
    encodings = _best(scores)
    has_a_word = any(len(word) > 1 for word in telling_words)  # a French à alone is also a Russian word
    is_sure = has_a_word and _is_confident(guess) and guess["encoding"] in encodings
    if not is_sure:  # then each half of the words must show the encoding by itself
        if len(telling_words) < 2 or western in _readings(data, encodings):
            raise _unknown_encoding("has too few words to show which encoding it is in")
        encodings |= _best(_scores(telling_words[::2])) | _best(_scores(telling_words[1::2]))
    texts = _readings(data, encodings)
    if len(texts) > 1:
        raise _unknown_encoding(f"could be in {' or in '.join(sorted(encodings))}, which read differently")
    if not texts or (not is_sure and _is_garbled(*texts)):
        raise _unknown_encoding("fits no usual encoding")
    return western if texts == _readings(data, {"cp1252"}) else texts.pop()


def _has_no_rival(words: list[bytes], scores: dict[str, float], is_in_capitals: bool) -> bool:
    """Return whether every guess that is as good as Windows-1252 reads these words as it does.

    That is the usual code page, so it needs no more proof.
    """
    rivals = {name for name, score in scores.items() if score >= scores.get("cp1252", 0)}
    if is_in_capitals:  # chardet knows little about capitals
        rivals |= {"cp1250", "cp1257"}
    return len(_readings(b" ".join(words), {"cp1252", *rivals})) == 1


def _scores(words: list[bytes]) -> dict[str, float]:
    """Return chardet's confidence in each encoding that these words may be in."""
    guesses = _guesses(b" ".join(words), tuple(name for name in _USUAL if not name.startswith("utf")))
    return {guess["encoding"] or "ascii": guess["confidence"] for guess in guesses}


def _best(scores: dict[str, float]) -> set[str]:
    return {name for name, score in scores.items() if score == max(scores.values())}


def _readings(data: bytes, encodings: set[str]) -> set[str]:
    """Return the different texts that these encodings give."""
    texts = {data.decode(encoding, "replace") for encoding in encodings}
    return {text for text in texts if not _NOT_TEXT.search(text)}


def _looks_western(text: str) -> bool:
    return not _NOT_TEXT.search(text) and not _RARELY_WESTERN.search(text) and not _is_garbled(text)


def _is_garbled(text: str) -> bool:
    from ftfy.badness import is_bad  # it is slow to import

    return is_bad(text)


def _is_confident(guess: chardet.DetectionDict) -> bool:
    return guess["confidence"] > chardet.MINIMUM_THRESHOLD


def _unknown_encoding(cause: str) -> Hold:
    reason = f"The text is not valid UTF-8, and {cause}."
    return Hold(HoldCode.UNKNOWN_ENCODING, reason, 'Save it as UTF-8, which Excel calls "CSV UTF-8".')


def _read_stray_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _read_stray_byte)
