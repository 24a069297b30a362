"""Read Outlook's .msg files. The layout and the property ids are those of Microsoft's [MS-OXMSG] and [MS-OXPROPS]."""

import importlib
import locale
import struct
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from pathlib import Path
from typing import Any

from docweir.errors import Hold
from docweir.model import hidden
from docweir.model.blocks import Extraction
from docweir.readers import formats, limits
from docweir.readers.containers.bundle import Bundle
from docweir.readers.containers.mail import add_head, hidden_content_ids, read_body, read_signed_content
from docweir.readers.containers.rtf_body import decompress, wrapped_html
from docweir.readers.text import code_page_name, decode

_SUBJECT, _BODY, _RTF_BODY, _HTML_BODY, _MESSAGE_CLASS = 0x0037, 0x1000, 0x1009, 0x1013, 0x001A
_SENT, _DELIVERED, _SHOWN_TO, _SHOWN_CC = 0x0039, 0x0E06, 0x0E04, 0x0E03
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_DISPLAY_NAME, _RECIPIENT_ADDRESSES, _RECIPIENT_TYPE = 0x3001, (0x39FE, 0x3003), 0x0C15
_SHOWN_BCC = 0x0E02
_TO, _CC, _BCC = 1, 2, 3  # Bcc is not shown to those who get the message
_FILE_NAMES, _FILE_DATA, _FILE_TYPE, _CONTENT_ID = (0x3707, 0x3704, _DISPLAY_NAME), 0x3701, 0x370E, 0x3712
_CODE_PAGE, _INTERNET_CODE_PAGE, _LOCALE = 0x3FFD, 0x3FDE, 0x3FF1
_LOCATION, _START, _END = 0x8208, 0x820D, 0x820E  # of a meeting; each file gives these ids of its own
_DUE, _CONTACT_EMAIL = 0x8105, 0x8083  # and these
_CONTACT = {"Company": 0x3A16, "Department": 0x3A18, "Job title": 0x3A17, "Address": 0x3A15}
_CONTACT |= {"Business phone": 0x3A08, "Mobile phone": 0x3A1C, "Home phone": 0x3A09}
_UNICODE, _EIGHT_BIT, _BINARY, _STORAGE = "001F", "001E", "0102", "000D"
_HEADER_BYTES = {"message": 32, "embedded": 24, "entry": 8}  # before the properties of fixed length
_LANGUAGES_BY_CODE_PAGE = {
    874: "th",
    932: "ja",
    949: "ko",
    1250: "cs hr hu pl ro sk sl sq",
    1251: "be bg kk mk ru uk",
    1253: "el",
    1254: "tr",
    1255: "he",
    1256: "ar fa ur",
    1257: "et lt lv",
    1258: "vi",
}


def read_msg(bundle: Bundle, path: Path) -> None:
    olefile: Any = importlib.import_module("olefile")  # it has no types
    try:
        with olefile.OleFileIO(str(path)) as file:
            _read_message(bundle, _Properties(_File(file), "", "message"))
    except OSError as error:
        if error.errno:  # the disk failed; olefile's own errors have no number
            raise
        raise limits.damaged() from None
    except (ValueError, LookupError, ArithmeticError, struct.error):
        raise limits.damaged() from None


class _File:
    def __init__(self, file: Any) -> None:
        self._file = file
        self.children: dict[str, set[str]] = defaultdict(set)  # names in upper case, by their folder
        for path in file.listdir(streams=True, storages=True):
            self.children["".join(f"{name}/" for name in path[:-1]).upper()].add(path[-1].upper())
        entries = self.read("__NAMEID_VERSION1.0/", "__SUBSTG1.0_00030102")
        self.named_ids = {name: 0x8000 + index for name, _, index in _records("<IHH", entries)}

    def read(self, folder: str, name: str) -> bytes:
        if name not in self.children[folder]:
            return b""
        data: bytes = self._file.openstream(folder + name).read()
        if len(data) < self._file.get_size(folder + name):
            raise limits.damaged()
        return data


class _Properties:
    """The properties of one message, recipient or attachment."""

    def __init__(self, file: _File, folder: str, kind: str, outer_charset: str | None = None) -> None:
        self.file, self._folder = file, folder
        fixed = file.read(folder, "__PROPERTIES_VERSION1.0")[_HEADER_BYTES[kind] :]
        self._numbers = {key: value for _, key, _, value in _records("<HHIQ", fixed)}
        self.charset = self._own_charset() or outer_charset

    def number(self, key: int) -> int:
        return int(self._numbers.get(key, 0)) & 0xFFFFFFFF

    def time(self, key: int) -> str:
        ticks = self._numbers.get(key, 0)  # of 100 nanoseconds
        if not 0 < ticks < 2**59:  # Outlook writes "no date" as the year 4501
            return ""
        return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10))

    def data(self, key: int, kind: str = _BINARY) -> bytes:
        return self.file.read(self._folder, f"__SUBSTG1.0_{key:04X}{kind}")

    def text(self, *keys: int) -> str:
        """Return the text of the first of these properties that has a value, or "". The keys are property ids."""
        for key in keys:
            text = self.data(key, _UNICODE).decode("utf-16-le", "replace").rstrip("\0")
            eight_bit = self.data(key, _EIGHT_BIT).rstrip(b"\0")
            if text or eight_bit:
                return text or decode(eight_bit, self.charset)
        return ""

    def entries(self, prefix: str) -> list["_Properties"]:
        names = sorted(name for name in self.file.children[self._folder] if name.startswith(prefix))
        return [_Properties(self.file, f"{self._folder}{name}/", "entry", self.charset) for name in names]

    def embedded_message(self) -> "_Properties | None":
        folder = f"{self._folder}__SUBSTG1.0_{_FILE_DATA:04X}{_STORAGE}/"
        if "__PROPERTIES_VERSION1.0" not in self.file.children[folder]:
            return None
        return _Properties(self.file, folder, "embedded", self.charset)

    def _own_charset(self) -> str | None:
        """Return the charset of eight-bit text. Old files name only the language of the Windows that wrote them."""
        if self.number(_CODE_PAGE):
            return code_page_name(self.number(_CODE_PAGE))
        region = locale.windows_locale.get(self.number(_LOCALE), "")
        if region.startswith("zh"):
            return "gb18030" if region in ("zh_CN", "zh_SG") else "cp950"
        for code_page, languages in _LANGUAGES_BY_CODE_PAGE.items():
            if region[:2] in languages.split():
                return code_page_name(code_page)
        internet = self.number(_INTERNET_CODE_PAGE)
        if 0 < internet <= max(_LANGUAGES_BY_CODE_PAGE):
            return code_page_name(internet)
        return "cp1252" if region else None


def _records(layout: str, data: bytes) -> list[tuple[Any, ...]]:
    return list(struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)]))


def _read_message(bundle: Bundle, message: _Properties) -> None:
    limits.check_nesting(bundle.depth, limits.MAX_NESTED_MAIL)
    if message.text(_MESSAGE_CLASS).lower() in ("ipm.note.smime", "ipm.note.rpmsg.microsoft.voicemail"):
        raise limits.encrypted()
    add_head(bundle, message.text(_SUBJECT), _fields(message))
    attachments = message.entries("__ATTACH_")
    is_signed = [attachment.text(_FILE_TYPE) for attachment in attachments] == ["multipart/signed"]
    if is_signed and message.text(_MESSAGE_CLASS).lower().endswith("multipartsigned"):
        read_signed_content(bundle, attachments[0].data(_FILE_DATA))
        return
    rtf = decompress(message.data(_RTF_BODY))
    html = _html(message) or wrapped_html(rtf)
    bundle.add_text(_body(bundle, message, html, rtf), below=1)

    hidden_ids = hidden_content_ids(html)
    for number, attachment in enumerate(attachments, 1):
        content_id = attachment.text(_CONTENT_ID)
        if not (content_id in hidden_ids and hidden.leave_out("hidden picture")):
            _add_attachment(bundle, attachment, number, is_inline=bool(content_id) and f"cid:{content_id}" in html)


def _fields(message: _Properties) -> dict[str, str]:
    recipients = defaultdict(list)
    for recipient in message.entries("__RECIP_"):
        person = _person(recipient, (_DISPLAY_NAME,), _RECIPIENT_ADDRESSES)
        recipients[recipient.number(_RECIPIENT_TYPE) & 0xF].append(person)
    if recipients[_BCC] or message.text(_SHOWN_BCC).strip():
        hidden.mark_unread()
    named = message.file.named_ids
    fields = {
        "From": _person(message, _SENDER_NAMES, _SENDER_ADDRESSES),
        "To": ", ".join(recipients[_TO]) or message.text(_SHOWN_TO),
        "Cc": ", ".join(recipients[_CC]) or message.text(_SHOWN_CC),
        "Date": message.time(_SENT) or message.time(_DELIVERED),
        "Start": message.time(named.get(_START, 0)),
        "End": message.time(named.get(_END, 0)),
        "Location": message.text(named.get(_LOCATION, 0)),
        "Due": message.time(named.get(_DUE, 0)).removesuffix(" 00:00:00 +0000"),  # a task has only a day
    }
    if message.text(_MESSAGE_CLASS).lower().startswith("ipm.contact"):
        fields |= {label: message.text(key) for label, key in _CONTACT.items()}
        fields["Email"] = _person(message, (), (named.get(_CONTACT_EMAIL, 0),))
    return fields


def _person(properties: _Properties, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
    name = properties.text(*names)
    # Exchange's own addresses, such as /O=ORG/CN=NAME, mean nothing to a reader.
    address = next((text for text in map(properties.text, addresses) if "@" in text and text[0] != "/"), "")
    return f"{name} <{address}>" if name and address and name.strip("'") != address else address or name


def _html(message: _Properties) -> str:
    data = message.data(_HTML_BODY).rstrip(b"\0")
    return decode(data, code_page_name(message.number(_INTERNET_CODE_PAGE))) if data else message.text(_HTML_BODY)


def _body(bundle: Bundle, message: _Properties, html: str, rtf: bytes) -> Extraction:
    """Read the message's HTML body, or else its RTF body, or else its plain text.

    The plain one comes last, because it also has the text that the others hide.
    """
    if html:
        body = read_body(html, is_html=True)
        if body.blocks or body.has_omissions:
            return body
    elif rtf and rb"\fromtext" not in rtf[:200]:
        path = bundle.unpacking.new_path()
        path.write_bytes(rtf)
        try:
            return formats.read_isolated("office:read_rtf_file", path)
        except Hold:
            raise limits.damaged("The message's text is damaged.") from None
    return read_body(message.text(_BODY), is_html=False)


def _add_attachment(bundle: Bundle, attachment: _Properties, number: int, is_inline: bool) -> None:
    name = attachment.text(*_FILE_NAMES) or f"part {number}"
    message = attachment.embedded_message()
    data = attachment.data(_FILE_DATA)
    if message:
        bundle.add_part(name, partial(_read_message, message=message), "attachment")
    elif data:
        kind = "eml" if attachment.text(_FILE_TYPE) == "multipart/signed" else None  # it holds the whole signed message
        bundle.add_file(name, lambda path: path.write_bytes(data), "attachment", kind, is_inline)
    else:
        hidden.mark_unread()
        bundle.notes.append(f"Not read: attachment {number}, which is a link or an embedded object.")
