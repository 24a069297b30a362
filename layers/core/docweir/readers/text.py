"""Turn bytes into text."""

import codecs
from contextlib import suppress

# Bytes that UTF-8 allows, but that point to UTF-16, to an encoding with escape codes, or to binary data.
_CONTROL_BYTES = bytes(code for code in range(0x20) if code not in b"\t\n\f\r")
_CODE_PAGE_NAMES = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp"}
_CODE_PAGE_NAMES |= {51949: "cp949", 54936: "gb18030", 65001: "utf-8"}


def decode(data: bytes, declared: str | None = None) -> str:
    """Return the text, with "\\n" for every line ending. `declared` is a charset that came with the bytes."""
    text = _as_clean_utf8(data) if (declared or "utf-8").lower() in ("utf-8", "us-ascii") else None
    if text is None:
        from docweir.readers.encodings import decode_by_guess  # chardet takes longer to load than most files to read

        text = decode_by_guess(data, declared)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def code_page_name(number: int) -> str | None:
    """Return the encoding that Windows knows by this number, or None if Python has no such encoding."""
    name = _CODE_PAGE_NAMES.get(number, f"iso8859-{number - 28590}" if 28590 < number <= 28606 else f"cp{number}")
    try:
        return codecs.lookup(name).name
    except LookupError:
        return None


def _as_clean_utf8(data: bytes) -> str | None:
    """Return the text if the bytes are valid UTF-8 without control codes, and else None."""
    if len(data.translate(None, _CONTROL_BYTES)) == len(data):
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    return None
