"""Read UTF-8 in which a paste or an old tool has left bytes from Windows-1252."""

import codecs
import re
from contextlib import suppress

from docweir.readers import misspelling
from docweir.readers.code_pages import is_windows_1252

_STRAY = "[\udc80-\udcff]"  # what "surrogateescape" makes of a byte that is not UTF-8
_OTHER_SCRIPT = r"(?:[\u0234-\u1fff]|[^\W\0-\u0233])"
_LATIN_OR_STRAY = "[A-Za-z\udc80-\udcff]"
# Bytes can be valid UTF-8 by chance, as ß“ is. Then the character does not fit the letters or bytes beside it.
_UTF8_BY_CHANCE = re.compile(
    f"{_OTHER_SCRIPT}{_LATIN_OR_STRAY}|{_LATIN_OR_STRAY}{_OTHER_SCRIPT}|[\x80-\u0233]{_STRAY}{_STRAY}"
)
# Chance seldom makes an accent inside a Latin word, a Western sign, or a whole word in another script.
_UTF8_WORD = re.compile("[A-Za-z][À-ž]|[À-ž][a-z]|[\xa0-¿–-€]|[\x80-\ud7ff]{5}|[\u3040-\ud7a3]{2}")
_ERROR_HANDLER = "docweir-stray-bytes"


def has_utf8(data: bytes) -> bool:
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
    # Lines in a code page have characters by chance, but other lines of the file may still be UTF-8.
    valid_lines = (line for line in text.split("\n") if not re.search(_STRAY, line))
    return any(_UTF8_WORD.search(line) for line in valid_lines)


def decode_utf8(data: bytes) -> str | None:
    """Return the text, or None if the bytes that are not UTF-8 may be from another code page than Windows-1252."""
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    text = data.decode("utf-8-sig", "surrogateescape")
    if _has_foreign_lines(text) or _has_broken_chinese(text):
        return None
    without_utf8 = re.sub("[^\0-\x7f\udc80-\udcff]+", " ", text).encode("ascii", "surrogateescape")
    is_one_accident = len(re.findall(_STRAY, text)) == 1  # it may land anywhere, so its spelling tells nothing
    if is_one_accident or is_windows_1252(without_utf8):
        return data.decode("utf-8-sig", _ERROR_HANDLER)
    return None


def _has_foreign_lines(text: str) -> bool:
    """Return whether the lines that have stray bytes, and no UTF-8, may be in another Latin code page."""
    old_lines = [line for line in text.split("\n") if not line.isascii() and re.sub(_STRAY, "", line).isascii()]
    old = "\n".join(old_lines).encode("ascii", "surrogateescape")
    old = old.replace(b"\xa3", b"")  # a stray £ is more usual than a Polish Ł
    western = old.decode("cp1252", "replace")
    letters = "".join(filter(str.isalpha, set(text)))
    for page in ("cp1250", "cp1254", "cp1257"):
        if not any(map(str.isalpha, set(old.decode(page, "ignore")) - set(western))):
            continue  # this page finds no other letters in them
        fits_language = len(letters.encode(page, "ignore")) > len(letters.encode("latin-1", "ignore"))
        if fits_language or not misspelling.is_western(western) or misspelling.may_be_turkish_or_baltic(western):
            return True
    return False


def _has_broken_chinese(text: str) -> bool:
    """Return whether a text with Chinese characters has what UTF-8 makes of them in a code page, such as ±ԭ."""
    by_chance = "[\u0100-\u07ff]"
    return bool(re.search("[\u4e00-\u9fff]", text) and re.search(f"{by_chance}{_STRAY}|{_STRAY}{by_chance}", text))


def _read_stray_byte(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_ERROR_HANDLER, _read_stray_byte)
