"""Find the encoding of a text. A file whose encoding is not clear is held."""

import codecs
import re
from contextlib import suppress

from chardet.registry import lookup_encoding

from docweir.errors import Hold
from docweir.model.holds import HoldCode
from docweir.readers.code_pages import CODE_PAGES, find_code_page, guesses, is_confident, is_windows_1252
from docweir.readers.limits import damaged, unsupported

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# As in browsers and mail programs, these labels stand for the larger sets of Windows.
_MEANT = {"ascii": None, "iso8859-1": "cp1252", "iso8859-9": "cp1254", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
_STRAY = "[\udc80-\udcff]"  # what "surrogateescape" makes of a byte that is not UTF-8
# Bytes can be valid UTF-8 by chance, as ß“ is. Then the character does not fit the letters or bytes beside it.
_OTHER_SCRIPT, _LATIN_OR_STRAY = r"(?:[\u0234-\u1fff]|[^\W\0-\u0233])", "[A-Za-z\udc80-\udcff]"
_UTF8_BY_CHANCE = re.compile(
    f"{_OTHER_SCRIPT}{_LATIN_OR_STRAY}|{_LATIN_OR_STRAY}{_OTHER_SCRIPT}|[\x80-\u0233]{_STRAY}{_STRAY}"
)
# Chance does not make an accent inside a Latin word, a Western sign, or a long word in another script.
_UTF8_WORD = re.compile("[A-Za-z][À-ž]|[À-ž][a-z]|[\xa0-¿–-€]|[\x80-\ud7ff]{5}|[\u3040-\ud7a3]{2}")
_STRAY_BYTES = "docweir-stray-bytes"


def decode_by_guess(data: bytes, label: str | None) -> str:
    """Return the text of the bytes. Raises Hold if their encoding is not clear.

    `label` is the name of a charset that came with the bytes, if any.
    """
    known = lookup_encoding(label or "")
    declared = _MEANT.get(known or "", known)
    best, *others = guesses(data, (declared, "utf-8") if declared else _UNICODE + CODE_PAGES)
    encoding = best["encoding"]
    if encoding in ("utf-8", "utf-8-sig") or (not encoding and declared == "utf-8"):
        return _utf8_text(data)
    if declared:
        return data.decode(encoding or declared, "replace")
    # A byte order mark, a <meta charset> or the look of ASCII, UTF-16 or binary data leaves one confident guess.
    if is_confident(best) and not others:
        return _marked_text(data, encoding)
    if _has_utf8(data):
        return _utf8_text(data)
    if code_page := find_code_page(data, best):
        return data.decode(code_page)
    raise _unknown_encoding("its words do not show which encoding it is in")


def _marked_text(data: bytes, encoding: str | None) -> str:
    """Return the text of a file that shows its own encoding."""
    if not encoding:
        raise unsupported("binary data of an unknown kind")
    if encoding == "cp1252" and _has_utf8(data):  # many pages declare Latin-1 wrongly
        return _utf8_text(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise damaged(f"The text has a broken character at byte {error.start:,}.") from None


def _has_utf8(data: bytes) -> bool:
    """Return whether some characters were written in UTF-8, and are not just valid by chance."""
    valid = data.decode("utf-8", "ignore")
    characters = len(valid) - len(valid.encode("ascii", "ignore"))
    stray_bytes = len(data) - len(valid.encode())
    if not characters:
        return False
    if characters > stray_bytes:  # chance seldom makes most of a text valid
        return True
    text = data.decode("utf-8", "surrogateescape")
    if not _UTF8_BY_CHANCE.search(text):
        return characters == stray_bytes or bool(_UTF8_WORD.search(text))
    valid_lines = (line for line in text.split("\n") if not re.search(_STRAY, line))
    return any(_UTF8_WORD.search(line) for line in valid_lines)


def _utf8_text(data: bytes) -> str:
    """Return UTF-8 text, in which a paste or an old tool may have left bytes from Windows-1252.

    Raises Hold if the bytes that are not UTF-8 may be from another code page.
    """
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    text = data.decode("utf-8-sig", "surrogateescape")
    without_utf8 = re.sub("[^\0-\x7f\udc80-\udcff]+", " ", text).encode("ascii", "surrogateescape")
    strays = without_utf8.translate(None, delete=bytes(range(128)))
    is_accident = len(strays) == 1 and not _may_be_appended(text, strays)
    if is_accident or is_windows_1252(without_utf8):
        return data.decode("utf-8-sig", _STRAY_BYTES)
    raise _unknown_encoding("mixes UTF-8 with another encoding")


def _may_be_appended(text: str, stray: bytes) -> bool:
    """Return whether the one stray byte may be a letter of the text's own language, on a line in its code page."""
    (line,) = (line for line in text.split("\n") if re.search(_STRAY, line))
    if not re.sub(_STRAY, "", line).isascii():
        return False
    accented = "".join(letter for letter in set(text) if letter.isalpha() and not letter.isascii())
    for page in ("cp1250", "cp1254", "cp1257"):
        letter = stray.decode(page, "ignore")
        is_other_letter = letter.islower() and letter != stray.decode("cp1252", "ignore")
        if is_other_letter and len(accented.encode(page, "ignore")) > len(accented.encode("cp1252", "ignore")):
            return True
    return False


def _unknown_encoding(cause: str) -> Hold:
    reason = f"The text is not valid UTF-8, and {cause}."
    return Hold(HoldCode.UNKNOWN_ENCODING, reason, 'Save it as UTF-8, which Excel calls "CSV UTF-8".')


def _read_stray_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _read_stray_byte)
