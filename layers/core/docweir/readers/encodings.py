"""Find the encoding of a text. A file whose encoding is not clear is held."""

from chardet.registry import lookup_encoding

from docweir.errors import Hold
from docweir.model.holds import HoldCode
from docweir.readers.code_pages import CODE_PAGES, find_code_page, guesses, is_confident
from docweir.readers.limits import damaged, unsupported
from docweir.readers.stray_bytes import decode_utf8, has_utf8

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# As in browsers and mail programs, these labels stand for the larger sets of Windows.
_MEANT = {"ascii": None, "iso8859-1": "cp1252", "iso8859-9": "cp1254", "shift_jis_2004": "cp932", "euc_kr": "cp949"}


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
    if has_utf8(data):
        return _utf8_text(data)
    if code_page := find_code_page(data, best):
        return data.decode(code_page)
    raise _unknown_encoding("its words do not show which encoding it is in")


def _marked_text(data: bytes, encoding: str | None) -> str:
    """Return the text of a file that shows its own encoding."""
    if not encoding:
        raise unsupported("binary data of an unknown kind")
    if encoding == "cp1252" and has_utf8(data):  # many pages declare Latin-1 wrongly
        return _utf8_text(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise damaged(f"The text has a broken character at byte {error.start:,}.") from None


def _utf8_text(data: bytes) -> str:
    text = decode_utf8(data)
    if text is None:
        raise _unknown_encoding("mixes UTF-8 with another encoding")
    return text


def _unknown_encoding(cause: str) -> Hold:
    reason = f"The text is not valid UTF-8, and {cause}."
    return Hold(HoldCode.UNKNOWN_ENCODING, reason, 'Save it as UTF-8, which Excel calls "CSV UTF-8".')
